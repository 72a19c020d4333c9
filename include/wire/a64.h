/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Control flow of A64 instructions, from the opcode and the registers alone. */
#ifndef WIRE_A64_H
#define WIRE_A64_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

#define A64_INSN_SIZE 4
#define A64_LR	      30
#define A64_ZR	      31 /* the stack pointer, where it is a base address */

/* Laid out as the kernel's struct user_pt_regs. */
struct a64_regs {
	__u64 x[31];
	__u64 sp;
	__u64 pc;
	__u64 pstate;
};

enum a64_kind {
	A64_PLAIN,
	A64_DIRECT,
	A64_INDIRECT,
	A64_ISB,
	A64_WAIT, /* WFI, WFE, WFIT, WFET */
	A64_TSTART,
	A64_SVC,
	A64_BRK,
};

struct a64_flow {
	enum a64_kind kind;
	__s32 offset; /* of a direct branch's target */
	bool conditional;
	bool link;
	bool returns; /* RET and its authenticating forms */
	bool exception_return;
	bool authenticates;
};

static inline __u32 a64_bits(__u32 insn, unsigned int high, unsigned int low)
{
	return (insn >> low) & ((2u << (high - low)) - 1);
}

static inline __s32 a64_signed_bits(__u32 insn, unsigned int high, unsigned int low)
{
	return (__s32)(insn << (31 - high)) >> (31 - high + low);
}

static inline __u64 a64_reg(const struct a64_regs *regs, unsigned int n)
{
	return n == A64_ZR ? 0 : regs->x[n];
}

/* False for most instructions, and for A64_PLAIN ones only: a quick test for scanning loops. */
static inline bool a64_may_change_flow(__u32 insn)
{
	return (insn & 0x1c000000) == 0x14000000;
}

static inline struct a64_flow a64_direct(__u32 insn, unsigned int high, unsigned int low)
{
	return (struct a64_flow){
		.kind = A64_DIRECT,
		.offset = a64_signed_bits(insn, high, low) * A64_INSN_SIZE,
		.conditional = low != 0,
		.link = low == 0 && insn >> 31,
	};
}

static inline struct a64_flow a64_indirect(__u32 insn)
{
	struct a64_flow flow = { .kind = A64_INDIRECT, .authenticates = a64_bits(insn, 11, 11) };

	if ((insn & 0xffdffc1f) == 0xd61f0000 || /* BR, BLR */
	    (insn & 0xffdff81f) == 0xd61f081f || /* BRAAZ, BLRAAZ and the B key's */
	    (insn & 0xffdff800) == 0xd71f0800) /* BRAA, BLRAA and the B key's */
		flow.link = a64_bits(insn, 21, 21);
	else if ((insn & 0xfffffc1f) == 0xd65f0000 || (insn & 0xfffffbe0) == 0xd65f0be0)
		flow.returns = true;
	else if (insn == 0xd69f03e0 || (insn & 0xfffffbff) == 0xd69f0bff)
		flow.exception_return = true;
	else
		return (struct a64_flow){ .kind = A64_PLAIN };
	return flow;
}

static inline enum a64_kind a64_system_kind(__u32 insn)
{
	if ((insn & 0xfffff0ff) == 0xd50330df)
		return A64_ISB;
	if ((insn & 0xffffffdf) == 0xd503205f || (insn & 0xffffffc0) == 0xd5031000)
		return A64_WAIT;
	if ((insn & 0xffffffe0) == 0xd5233060)
		return A64_TSTART;
	if ((insn & 0xffe0001f) == 0xd4000001)
		return A64_SVC;
	if ((insn & 0xffe0001f) == 0xd4200000)
		return A64_BRK;
	return A64_PLAIN;
}

/* CB<cc>, CBB<cc> and CBH<cc> of Armv9.6, which older trace decoders take for plain. */
static inline bool a64_is_compare_branch(__u32 insn)
{
	if ((insn & 0x00c00000) == 0x00800000)
		return false;
	return (insn & 0x7e004000) == 0x74000000 ? (insn & 0x81008000) != 0x80008000 :
						   (insn & 0xff00c000) == 0x7400c000;
}

static inline struct a64_flow a64_classify(__u32 insn)
{
	if (!a64_may_change_flow(insn))
		return (struct a64_flow){ .kind = A64_PLAIN };
	if ((insn & 0x7c000000) == 0x14000000) /* B, BL */
		return a64_direct(insn, 25, 0);
	if ((insn & 0xff000000) == 0x54000000 || /* B.cond, BC.cond */
	    (insn & 0x7e000000) == 0x34000000) /* CBZ, CBNZ */
		return a64_direct(insn, 23, 5);
	if ((insn & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
		return a64_direct(insn, 18, 5);
	if ((insn & 0xfe000000) == 0xd6000000)
		return a64_indirect(insn);
	if (a64_is_compare_branch(insn))
		return a64_direct(insn, 13, 5);
	if ((insn & 0xffc0001f) == 0x5500001f) /* RETAASPPC, RETABSPPC */
		return (struct a64_flow){ .kind = A64_INDIRECT,
					  .returns = true,
					  .authenticates = true };
	return (struct a64_flow){ .kind = a64_system_kind(insn) };
}

static inline bool a64_is_branch(const struct a64_flow *flow)
{
	return flow->kind == A64_DIRECT || flow->kind == A64_INDIRECT;
}

static inline bool a64_condition_holds(unsigned int condition, __u64 pstate)
{
	bool n = pstate >> 31 & 1, z = pstate >> 30 & 1, c = pstate >> 29 & 1, v = pstate >> 28 & 1;
	const bool holds[] = { z, c, n, v, c && !z, n == v, n == v && !z };

	return condition >= 14 || holds[condition / 2] != (condition & 1);
}

static inline bool a64_comparison_holds(__u32 insn, const struct a64_regs *regs)
{
	bool immediate = a64_bits(insn, 24, 24), narrow = !immediate && a64_bits(insn, 15, 15);
	unsigned int width = narrow ? 8 << a64_bits(insn, 14, 14) : 32 << (insn >> 31);
	unsigned int test = a64_bits(insn, 23, 21);
	__u64 a = a64_reg(regs, a64_bits(insn, 4, 0));
	__u64 b = immediate ? a64_bits(insn, 20, 15) : a64_reg(regs, a64_bits(insn, 20, 16));
	__u64 sign = test < 2 ? 1ull << 63 : 0; /* flipping it turns signed order into unsigned */

	a = a << (64 - width) ^ sign;
	b = b << (64 - width) ^ sign;
	if (test >= 6)
		return (a == b) != (test & 1);
	if (!(test & 1))
		return a > b;
	return immediate ? a < b : a >= b;
}

/* Whether the branch @insn, about to run with @regs, will be taken. */
static inline bool a64_branch_taken(__u32 insn, const struct a64_regs *regs)
{
	__u64 tested = a64_reg(regs, a64_bits(insn, 4, 0));
	bool if_set = a64_bits(insn, 24, 24);

	if ((insn & 0xff000000) == 0x54000000)
		return a64_condition_holds(a64_bits(insn, 3, 0), regs->pstate);
	if ((insn & 0x7e000000) == 0x34000000)
		return ((insn >> 31 ? tested : (__u32)tested) != 0) == if_set;
	if ((insn & 0x7e000000) == 0x36000000)
		return (tested >> (insn >> 31 << 5 | a64_bits(insn, 23, 19)) & 1) == if_set;
	return !a64_is_compare_branch(insn) || a64_comparison_holds(insn, regs);
}

/* Removes a pointer's tag and authentication code. Bit 55 says which half it points into. */
static inline __u64 a64_strip_pointer(__u64 pointer, unsigned int va_bits)
{
	__u64 high = ~0ull << va_bits;

	return pointer >> 55 & 1 ? pointer | high : pointer & ~high;
}

/* Where the branch @insn goes if taken. An exception return's target is not in @regs. */
static inline __u64 a64_branch_target(__u32 insn, const struct a64_regs *regs, unsigned int va_bits)
{
	struct a64_flow flow = a64_classify(insn);
	unsigned int n = flow.returns && flow.authenticates ? A64_LR : a64_bits(insn, 9, 5);

	if (flow.kind == A64_DIRECT)
		return regs->pc + flow.offset;
	return a64_strip_pointer(a64_reg(regs, n), flow.authenticates ? va_bits : 56);
}

#endif /* WIRE_A64_H */
