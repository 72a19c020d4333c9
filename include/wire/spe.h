/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Packets of the Arm Statistical Profiling Extension. A record is a run of packets closed by End
 * or Timestamp. Each encoder writes one packet at @p and returns its end.
 */
#ifndef WIRE_SPE_H
#define WIRE_SPE_H

#include <wire/types.h>

#define SPE_PACKET_MAX 10

/* Headers. The payload is little-endian, of 1 << SPE_HDR_SIZE bytes. */
#define SPE_HDR_SIZE	  GENMASK_ULL(5, 4)
#define SPE_HDR_PAD	  0x00
#define SPE_HDR_END	  0x01
#define SPE_HDR_EXTENDED  0x20 /* + index / 8; an address or counter header follows */
#define SPE_HDR_EVENTS	  0x42 /* + size */
#define SPE_HDR_SOURCE	  0x43 /* + size */
#define SPE_HDR_OPERATION 0x48 /* + class */
#define SPE_HDR_CONTEXT	  0x64 /* + index */
#define SPE_HDR_TIMESTAMP 0x71
#define SPE_HDR_COUNTER	  0x98 /* + index % 8 */
#define SPE_HDR_ADDRESS	  0xb0 /* + index % 8 */

#define SPE_INDEX_MAX 31

enum spe_address_index {
	SPE_ADDR_PC,
	SPE_ADDR_TARGET,
	SPE_ADDR_VA,
	SPE_ADDR_PA,
	SPE_ADDR_PREV_TARGET,
};

#define SPE_ADDR_BITS	 GENMASK_ULL(55, 0)
#define SPE_ADDR_EL	 GENMASK_ULL(62, 61) /* code addresses */
#define SPE_ADDR_NS	 BIT_ULL(63) /* code and physical addresses */
#define SPE_ADDR_VA_TAG	 GENMASK_ULL(63, 56)
#define SPE_ADDR_PA_TAG	 GENMASK_ULL(59, 56)
#define SPE_ADDR_CHECKED BIT_ULL(62) /* physical addresses */

enum spe_counter_index {
	SPE_COUNTER_TOTAL,
	SPE_COUNTER_ISSUE,
	SPE_COUNTER_XLAT,
};

enum spe_context_index {
	SPE_CONTEXT_EL1,
	SPE_CONTEXT_EL2,
};

enum spe_class {
	SPE_CLASS_OTHER,
	SPE_CLASS_LDST,
	SPE_CLASS_BRANCH,
};

/* Operation payloads. Where X has an X_MASK, a payload is of kind X if (payload & X_MASK) == X. */
#define SPE_OTHER_PLAIN	     0x00
#define SPE_OTHER_PLAIN_MASK 0xf8
#define SPE_OTHER_SVE	     0x08
#define SPE_OTHER_SVE_MASK   0x89
#define SPE_OTHER_SME	     0x88
#define SPE_OTHER_SME_MASK   0x89
#define SPE_OTHER_COND	     0x01
#define SPE_OTHER_FP	     0x02
#define SPE_OTHER_ASE	     0x04

#define SPE_SVE_PRED 0x04
#define SPE_SVE_EVL  0x70 /* the vector has 32 << this many bits */
#define SPE_SVE_SG   0x80 /* loads and stores only */

#define SPE_LDST_STORE	       0x01
#define SPE_LDST_KIND_MASK     0xfe /* for the next six */
#define SPE_LDST_GP	       0x00
#define SPE_LDST_SIMD_FP       0x04
#define SPE_LDST_UNSPEC	       0x10
#define SPE_LDST_MTE_TAG       0x14
#define SPE_LDST_MEMCPY	       0x20
#define SPE_LDST_NV_SYSREG     0x30
#define SPE_LDST_MEMSET	       0x25 /* the whole payload */
#define SPE_LDST_EXTENDED      0x02
#define SPE_LDST_EXTENDED_MASK 0xe2
#define SPE_LDST_ATOMIC	       0x04
#define SPE_LDST_EXCL	       0x08
#define SPE_LDST_ACQ_REL       0x10
#define SPE_LDST_SVE	       0x08
#define SPE_LDST_SVE_MASK      0x0a
#define SPE_LDST_GCS	       0x40
#define SPE_LDST_GCS_MASK      0xfa
#define SPE_LDST_GCS_COMM      0x04

#define SPE_BRANCH_COND	    0x01
#define SPE_BRANCH_INDIRECT 0x02
#define SPE_BRANCH_GCS	    0x04
#define SPE_BRANCH_CR_MASK  0x18 /* for the next three */
#define SPE_BRANCH_CALL	    0x08
#define SPE_BRANCH_RETURN   0x10
#define SPE_BRANCH_JUMP	    0x18 /* known to be neither */

#define SPE_EV_EXCEPTION     BIT_ULL(0)
#define SPE_EV_RETIRED	     BIT_ULL(1)
#define SPE_EV_L1D_ACCESS    BIT_ULL(2)
#define SPE_EV_L1D_REFILL    BIT_ULL(3)
#define SPE_EV_TLB_ACCESS    BIT_ULL(4)
#define SPE_EV_TLB_REFILL    BIT_ULL(5)
#define SPE_EV_NOT_TAKEN     BIT_ULL(6)
#define SPE_EV_MISPRED	     BIT_ULL(7)
#define SPE_EV_LLC_ACCESS    BIT_ULL(8)
#define SPE_EV_LLC_REFILL    BIT_ULL(9)
#define SPE_EV_REMOTE_ACCESS BIT_ULL(10)
#define SPE_EV_ALIGNMENT     BIT_ULL(11)
#define SPE_EV_LATE_PREFETCH BIT_ULL(12) /* Neoverse N1; implementation defined elsewhere */
#define SPE_EV_TXN	     BIT_ULL(16)
#define SPE_EV_PARTIAL_PRED  BIT_ULL(17)
#define SPE_EV_EMPTY_PRED    BIT_ULL(18)
#define SPE_EV_L2D_ACCESS    BIT_ULL(19)
#define SPE_EV_L2D_MISS	     BIT_ULL(20)
#define SPE_EV_HITM	     BIT_ULL(21)
#define SPE_EV_LFB	     BIT_ULL(22)
#define SPE_EV_SNOOPED	     BIT_ULL(23)
#define SPE_EV_STREAMING_SVE BIT_ULL(24)
#define SPE_EV_SMCU	     BIT_ULL(25)

/* Data sources as Arm's own cores number them. */
enum spe_common_source {
	SPE_SOURCE_L1 = 0x0,
	SPE_SOURCE_L2 = 0x8,
	SPE_SOURCE_PEER_CORE = 0x9,
	SPE_SOURCE_LOCAL_CLUSTER = 0xa,
	SPE_SOURCE_SYSTEM_CACHE = 0xb,
	SPE_SOURCE_PEER_CLUSTER = 0xc,
	SPE_SOURCE_REMOTE = 0xd,
	SPE_SOURCE_DRAM = 0xe,
};

static inline unsigned int spe_payload_size(u8 header)
{
	return 1U << wire_get(SPE_HDR_SIZE, header);
}

/* The payload of a PC, branch target or previous target packet. */
static inline u64 spe_code_address(u64 address, unsigned int el, bool non_secure)
{
	return (address & SPE_ADDR_BITS) | wire_prep(SPE_ADDR_EL, el) |
	       wire_prep(SPE_ADDR_NS, non_secure);
}

static inline u8 *spe_put_packet(u8 *p, u8 header, u64 payload)
{
	*p++ = header;
	return wire_put_le(p, payload, spe_payload_size(header));
}

static inline u8 *spe_put_indexed(u8 *p, u8 header, unsigned int index, u64 payload)
{
	if (index >= 8)
		*p++ = SPE_HDR_EXTENDED + index / 8;
	return spe_put_packet(p, header + index % 8, payload);
}

static inline u8 *spe_put_sized(u8 *p, u8 header, u64 payload, unsigned int size)
{
	return spe_put_packet(p, header | wire_prep(SPE_HDR_SIZE, __builtin_ctz(size)), payload);
}

static inline u8 *spe_put_pad(u8 *p, size_t size)
{
	memset(p, SPE_HDR_PAD, size);
	return p + size;
}

static inline u8 *spe_put_end(u8 *p)
{
	return wire_put_le(p, SPE_HDR_END, 1);
}

static inline u8 *spe_put_timestamp(u8 *p, u64 ticks)
{
	return spe_put_packet(p, SPE_HDR_TIMESTAMP, ticks);
}

static inline u8 *spe_put_address(u8 *p, unsigned int index, u64 payload)
{
	return spe_put_indexed(p, SPE_HDR_ADDRESS, index, payload);
}

static inline u8 *spe_put_counter(u8 *p, unsigned int index, u16 count)
{
	return spe_put_indexed(p, SPE_HDR_COUNTER, index, count);
}

static inline u8 *spe_put_context(u8 *p, unsigned int index, u32 id)
{
	return spe_put_packet(p, SPE_HDR_CONTEXT + index, id);
}

static inline u8 *spe_put_operation(u8 *p, unsigned int class, u8 payload)
{
	return spe_put_packet(p, SPE_HDR_OPERATION + class, payload);
}

/* Here and for the data source, @size is 1, 2, 4 or 8. */
static inline u8 *spe_put_events(u8 *p, u64 events, unsigned int size)
{
	return spe_put_sized(p, SPE_HDR_EVENTS, events, size);
}

static inline u8 *spe_put_source(u8 *p, u64 source, unsigned int size)
{
	return spe_put_sized(p, SPE_HDR_SOURCE, source, size);
}

#endif /* WIRE_SPE_H */
