/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What an A64 instruction does with data: its kind of access, and the address. */
#ifndef WIRE_A64_ACCESS_H
#define WIRE_A64_ACCESS_H

#include <wire/a64.h>

#define A64_LOAD      0x001
#define A64_STORE     0x002 /* with A64_LOAD for an atomic that returns the old value */
#define A64_VECTOR    0x004 /* to or from SIMD and floating-point registers */
#define A64_SVE	      0x008
#define A64_EXCLUSIVE 0x010
#define A64_ATOMIC    0x020
#define A64_ORDERED   0x040 /* acquire or release */
#define A64_TAGS      0x080
#define A64_BLOCK     0x100 /* the memory copy and set instructions */

struct a64_access {
	unsigned int flags; /* 0 if there is no access; a prefetch is none */
	unsigned int size; /* bytes for each register or element; 0 if @address is not known */
	__u64 address; /* the lowest */
};

static inline bool a64_is_exclusive(__u32 insn)
{
	return (insn & 0x3fa00000) == 0x08000000 || (insn & 0xbfa00000) == 0x88200000;
}

static inline bool a64_is_clrex(__u32 insn)
{
	return (insn & 0xfffff0ff) == 0xd503305f;
}

static inline bool a64_is_conditional_select(__u32 insn)
{
	return (insn & 0x1fe00000) == 0x1a800000 || (insn & 0x1fe00000) == 0x1a400000;
}

static inline bool a64_is_scalar_float(__u32 insn)
{
	return (insn & 0x5e000000) == 0x1e000000;
}

static inline bool a64_is_advanced_simd(__u32 insn)
{
	return (insn & 0x0e000000) == 0x0e000000 && !a64_is_scalar_float(insn);
}

static inline bool a64_is_sve(__u32 insn)
{
	return (insn & 0x1e000000) == 0x04000000;
}

static inline unsigned int a64_direction(__u32 insn)
{
	return a64_bits(insn, 22, 22) ? A64_LOAD : A64_STORE;
}

/* In these helpers, an access's address is its offset from the base register. */
static inline struct a64_access a64_at(unsigned int flags, unsigned int log_size, __s64 offset)
{
	return (struct a64_access){ flags, 1u << log_size, (__u64)offset };
}

static inline struct a64_access a64_synchronising_access(__u32 insn)
{
	unsigned int ordered = a64_bits(insn, 15, 15) ? A64_ORDERED : 0, size = insn >> 30;

	if (a64_is_exclusive(insn))
		return a64_at(a64_direction(insn) | A64_EXCLUSIVE | ordered, size, 0);
	if (!a64_bits(insn, 21, 21))
		return a64_at(a64_direction(insn) | A64_ORDERED, size, 0);
	if (a64_bits(insn, 22, 22))
		ordered = A64_ORDERED;
	/* CAS, CASP */
	return a64_at(A64_LOAD | A64_STORE | A64_ATOMIC | ordered,
		      a64_bits(insn, 23, 23) ? size : size + 2, 0);
}

static inline struct a64_access a64_atomic_access(__u32 insn)
{
	unsigned int flags = A64_STORE | A64_ATOMIC;

	if (a64_bits(insn, 15, 12) == 0xc) /* LDAPR */
		return a64_at(A64_LOAD | A64_ORDERED, insn >> 30, 0);
	if (a64_bits(insn, 4, 0) != A64_ZR)
		flags |= A64_LOAD;
	return a64_at(a64_bits(insn, 23, 22) ? flags | A64_ORDERED : flags, insn >> 30, 0);
}

static inline struct a64_access a64_pair_access(__u32 insn)
{
	unsigned int opc = insn >> 30, flags = a64_direction(insn), size = 2 + opc / 2, scale;
	__s64 offset = a64_bits(insn, 24, 23) == 1 ? 0 : a64_signed_bits(insn, 21, 15);

	if (a64_bits(insn, 26, 26))
		return a64_at(flags | A64_VECTOR, 2 + opc, offset * (4 << opc));
	scale = opc == 1 && flags == A64_STORE ? 4 : size; /* STGP */
	return a64_at(flags, scale, offset * (1 << scale));
}

static inline __u64 a64_index(__u32 insn, const struct a64_regs *regs, unsigned int log_size)
{
	__u64 index = a64_reg(regs, a64_bits(insn, 20, 16));

	if (!a64_bits(insn, 13, 13))
		index = a64_bits(insn, 15, 15) ? (__u64)(__s32)index : (__u32)index;
	return a64_bits(insn, 12, 12) ? index << log_size : index;
}

static inline struct a64_access a64_single_access(__u32 insn, const struct a64_regs *regs)
{
	unsigned int size = insn >> 30, opc = a64_bits(insn, 23, 22), mode = a64_bits(insn, 11, 10);
	unsigned int flags = opc ? A64_LOAD : A64_STORE;

	if ((insn & 0x01200c00) == 0x00200000)
		return a64_atomic_access(insn);
	if ((insn & 0x01200400) == 0x00200400) /* LDRAA, LDRAB: the base is still signed */
		return (struct a64_access){ .flags = A64_LOAD };
	if (a64_bits(insn, 26, 26)) {
		flags = a64_direction(insn) | A64_VECTOR;
		size = opc & 2 ? 4 : size;
	} else if (size == 3 && opc == 2) {
		return (struct a64_access){ 0 };
	}
	if (a64_bits(insn, 24, 24))
		return a64_at(flags, size, a64_bits(insn, 21, 10) << size);
	if (a64_bits(insn, 21, 21))
		return a64_at(flags, size, a64_index(insn, regs, size));
	return a64_at(flags, size, mode == 1 ? 0 : a64_signed_bits(insn, 20, 12));
}

/* The group that later revisions have filled: tags, block moves and more orderings. */
static inline struct a64_access a64_extension_access(__u32 insn)
{
	unsigned int opc = a64_bits(insn, 23, 22), mode = a64_bits(insn, 11, 10);
	__s64 offset = a64_signed_bits(insn, 20, 12);

	if ((insn & 0xff200000) == 0xd9200000)
		return a64_at(A64_TAGS | (!mode && opc & 1 ? A64_LOAD : A64_STORE), 4,
			      mode == 1 ? 0 : offset * 16);
	if ((insn & 0x3b200c00) == 0x19000400)
		return (struct a64_access){ .flags = A64_BLOCK | A64_STORE |
						     (opc < 3 ? A64_LOAD : 0) };
	if ((insn & 0x3f200c00) == 0x19000000) /* LDAPUR, STLUR */
		return a64_at(A64_ORDERED | (opc ? A64_LOAD : A64_STORE), insn >> 30, offset);
	return (struct a64_access){ .flags = a64_direction(insn) };
}

/* Only a contiguous LD1 or ST1 gets an address. */
static inline struct a64_access a64_sve_access(__u32 insn, const struct a64_regs *regs,
					       unsigned int vector_size)
{
	unsigned int in_memory = a64_bits(insn, 24, 23), in_vector = a64_bits(insn, 22, 21);
	unsigned int flags = A64_SVE | (insn >> 29 == 7 ? A64_STORE : A64_LOAD);
	__s64 vectors = a64_signed_bits(insn, 19, 16);

	if (flags & A64_LOAD && in_vector < in_memory) { /* the loads that extend a sign */
		in_memory ^= 3;
		in_vector ^= 3;
	}
	if (in_vector >= in_memory && (insn & 0xbe00e000) == 0xa4004000)
		return a64_at(flags, in_memory, a64_reg(regs, a64_bits(insn, 20, 16)) << in_memory);
	if (in_vector >= in_memory &&
	    ((insn & 0xfe10e000) == 0xa400a000 || (insn & 0xfe10e000) == 0xe400e000))
		return a64_at(flags, in_memory, vectors * (vector_size >> (in_vector - in_memory)));
	return (struct a64_access){ .flags = flags };
}

static inline struct a64_access a64_literal_access(__u32 insn)
{
	unsigned int opc = insn >> 30;
	__s64 offset = (__s64)a64_signed_bits(insn, 23, 5) * A64_INSN_SIZE;

	if (a64_bits(insn, 26, 26))
		return a64_at(A64_LOAD | A64_VECTOR, 2 + opc, offset);
	return opc == 3 ? (struct a64_access){ 0 } : a64_at(A64_LOAD, 2 + opc % 2, offset);
}

/* The access of @insn, about to run with @regs and SVE vectors of @vector_size bytes. */
static inline struct a64_access a64_access(__u32 insn, const struct a64_regs *regs,
					   unsigned int vector_size)
{
	unsigned int n = a64_bits(insn, 9, 5);
	__u64 base = n == A64_ZR ? regs->sp : regs->x[n];
	struct a64_access access = { 0 };

	if ((insn & 0x3b000000) == 0x18000000) {
		access = a64_literal_access(insn);
		base = regs->pc;
	} else if ((insn & 0x3a000000) == 0x38000000) {
		access = a64_single_access(insn, regs);
	} else if ((insn & 0x3a000000) == 0x28000000) {
		access = a64_pair_access(insn);
	} else if ((insn & 0x3f000000) == 0x08000000) {
		access = a64_synchronising_access(insn);
	} else if ((insn & 0xbe000000) == 0x0c000000) { /* LD1 to LD4, ST1 to ST4 */
		access = a64_at(a64_direction(insn) | A64_VECTOR, 0, 0);
	} else if ((insn & 0x3b000000) == 0x19000000) {
		access = a64_extension_access(insn);
	} else if (a64_is_sve(insn) && insn >> 31) {
		access = a64_sve_access(insn, regs, vector_size);
	}
	if (access.size)
		access.address += base;
	return access;
}

#endif /* WIRE_A64_ACCESS_H */
