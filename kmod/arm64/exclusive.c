// SPDX-License-Identifier: GPL-2.0
#include <asm/asm-extable.h>

#include <wire/a64_access.h>

#include "breakpoint.h"
#include "exclusive.h"

#define PAIR	   BIT(21)
#define SHAPE_BITS (GENMASK(31, 30) | PAIR)

static unsigned int data_size(u32 insn)
{
	return (insn & PAIR ? 2 : 1) << (insn >> 30);
}

/* The data registers of @insn, as they would lie in memory. */
static void read_data(u32 insn, const struct pt_regs *regs, u64 data[2])
{
	data[0] = pt_regs_read_reg(regs, a64_bits(insn, 4, 0));
	data[1] = insn & PAIR ? pt_regs_read_reg(regs, a64_bits(insn, 14, 10)) : 0;
	if (insn & PAIR && data_size(insn) == sizeof(u64))
		data[0] = (u32)data[0] | data[1] << 32;
}

/* The bits of the loaded value that the program kept: none of what went to the zero register. */
static void kept_bits(u32 load, u64 kept[2])
{
	kept[0] = a64_bits(load, 4, 0) == A64_ZR ? 0 : U64_MAX;
	kept[1] = a64_bits(load, 14, 10) == A64_ZR ? 0 : U64_MAX;
	if (load & PAIR && data_size(load) == sizeof(u64))
		kept[0] = (u32)kept[0] | kept[1] << 32;
}

static u64 address_of(u32 insn, const struct pt_regs *regs)
{
	return untagged_addr(a64_access(insn, to_a64_regs(regs), 0).address);
}

void exclusive_before_load(struct exclusive_monitor *m, u32 insn, const struct pt_regs *regs)
{
	m->state = MONITOR_LOADING;
	m->load = insn;
	m->address = address_of(insn, regs);
}

void exclusive_after_load(struct exclusive_monitor *m, const struct pt_regs *regs)
{
	m->state = MONITOR_HELD;
	read_data(m->load, regs, m->value);
}

/* One attempt, since the program has its own loop: 0 if stored, 1 if not, or -EFAULT. */
/* clang-format off */
#define TRY_STORE(load, store)									\
({												\
	asm volatile("1:	" load ", [%[address]]\n"					\
		     "	eor	%[low], %[low], %[old0]\n"					\
		     "	eor	%[high], %[high], %[old1]\n"					\
		     "	tst	%[low], %[kept0]\n"						\
		     "	b.ne	3f\n"								\
		     "	tst	%[high], %[kept1]\n"						\
		     "	b.ne	3f\n"								\
		     "2:	" store ", [%[address]]\n"					\
		     "	b	3f\n"								\
		     "4:	mov	%w[status], %[fault]\n"					\
		     "3:\n"									\
		     _ASM_EXTABLE_UACCESS_ERR(1b, 4b, wzr)					\
		     _ASM_EXTABLE_UACCESS_ERR(2b, 4b, wzr)					\
		     : [status] "+&r"(status), [low] "=&r"(low), [high] "+&r"(high)		\
		     : [address] "r"(address), [old0] "r"(old[0]), [old1] "r"(old[1]),		\
		       [kept0] "r"(kept[0]), [kept1] "r"(kept[1]),				\
		       [new0] "r"(new[0]), [new1] "r"(new[1]), [fault] "i"(-EFAULT)		\
		     : "cc", "memory");								\
})
/* clang-format on */

static int swap_if_equal(void __user *address, unsigned int size, const u64 *old, const u64 *kept,
			 const u64 *new)
{
	u64 low, high = old[1];
	int status = 1;

	if (size == 1)
		TRY_STORE("ldaxrb %w[low]", "stlxrb %w[status], %w[new0]");
	else if (size == 2)
		TRY_STORE("ldaxrh %w[low]", "stlxrh %w[status], %w[new0]");
	else if (size == 4)
		TRY_STORE("ldaxr %w[low]", "stlxr %w[status], %w[new0]");
	else if (size == 8)
		TRY_STORE("ldaxr %[low]", "stlxr %w[status], %[new0]");
	else
		TRY_STORE("ldaxp %[low], %[high]", "stlxp %w[status], %[new0], %[new1]");
	return status;
}

static int try_store(const struct exclusive_monitor *m, const u64 *new)
{
	void __user *address = (void __user *)m->address;
	unsigned int size = data_size(m->load);
	u64 kept[2];
	int status;

	if (!access_ok(address, size))
		return -EFAULT;
	kept_bits(m->load, kept);
	pagefault_disable();
	uaccess_enable_privileged();
	status = swap_if_equal(uaccess_mask_ptr(address), size, m->value, kept, new);
	uaccess_disable_privileged();
	pagefault_enable();
	return status;
}

int exclusive_store(struct exclusive_monitor *m, u32 insn, struct pt_regs *regs)
{
	u64 new[2];
	int status;

	if (!((insn ^ m->load) & SHAPE_BITS) && address_of(insn, regs) == m->address) {
		read_data(insn, regs, new);
		status = try_store(m, new);
		if (status < 0)
			return status;
		pt_regs_write_reg(regs, a64_bits(insn, 20, 16), status);
		regs->pc += A64_INSN_SIZE;
	}
	m->state = MONITOR_OPEN;
	return 0;
}
