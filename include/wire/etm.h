/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Instruction trace packets of ETMv4 and ETE. Each encoder writes one packet at @p and returns its
 * end. They keep no state: choosing the shortest form of an address is the caller's job.
 */
#ifndef WIRE_ETM_H
#define WIRE_ETM_H

#include <wire/types.h>

#define ETM_PACKET_MAX 24
#define ETM_ASYNC_SIZE 12

#define ETM_TRCIDR0_BRANCH_BROADCAST BIT_ULL(5)
#define ETM_TRCIDR0_CYCLE_COUNT	     BIT_ULL(7)
#define ETM_TRCIDR0_RETURN_STACK     BIT_ULL(9)
#define ETM_TRCIDR0_QSUPP	     GENMASK_ULL(16, 15)
#define ETM_TRCIDR0_TSSIZE	     GENMASK_ULL(28, 24)
#define ETM_TRCIDR0_COMMOPT	     BIT_ULL(29) /* cycle counts have no commit field */
#define ETM_TRCIDR1_MINOR	     GENMASK_ULL(7, 4)
#define ETM_TRCIDR1_MAJOR	     GENMASK_ULL(11, 8)
#define ETM_TRCIDR2_CIDSIZE	     GENMASK_ULL(9, 5) /* in bytes */
#define ETM_TRCIDR2_VMIDSIZE	     GENMASK_ULL(14, 10) /* in bytes */
#define ETM_TRCIDR2_VMIDOPT	     GENMASK_ULL(30, 29)
#define ETM_TRCIDR2_WFXMODE	     BIT_ULL(31) /* WFI and WFE take an atom */
#define ETM_TRCDEVARCH_ARCHID	     GENMASK_ULL(15, 0)
#define ETM_ARCHID_ETMV4	     0x4a13
#define ETM_ARCHID_ETE		     0x5a13

/* A tracer without speculation (TRCIDR8 is 0), with 4-byte context IDs and VMIDs. */
#define ETM_DEFAULT_TRCIDR0	  0x28000ea1
#define ETM_DEFAULT_TRCIDR1	  0x4100f443
#define ETE_DEFAULT_TRCIDR1	  0x4100fff0
#define ETM_DEFAULT_TRCIDR2	  0x20001088
#define ETM_DEFAULT_TRCAUTHSTATUS 0xcc
#define ETM_DEFAULT_TRCDEVARCH	  0x47704a13
#define ETE_DEFAULT_TRCDEVARCH	  0x47705a13

#define ETM_TRCCONFIGR_BRANCH_BROADCAST BIT_ULL(3)
#define ETM_TRCCONFIGR_CYCLE_COUNT	BIT_ULL(4)
#define ETM_TRCCONFIGR_CONTEXT_ID	BIT_ULL(6)
#define ETM_TRCCONFIGR_VMID		BIT_ULL(7)
#define ETM_TRCCONFIGR_TIMESTAMP	BIT_ULL(11)
#define ETM_TRCCONFIGR_RETURN_STACK	BIT_ULL(12)
#define ETM_TRCCONFIGR_VMIDOPT		BIT_ULL(15) /* the VMID is CONTEXTIDR_EL2 */

/* ETMv3 and PTM */
#define ETM_ETMCR_CYCLE_COUNT  BIT_ULL(12)
#define ETM_ETMCR_CONTEXT_ID   GENMASK_ULL(15, 14)
#define ETM_ETMCR_TIMESTAMP    BIT_ULL(28)
#define ETM_ETMCR_RETURN_STACK BIT_ULL(29)
#define ETM_ETMIDR_PTM	       GENMASK_ULL(9, 8) /* both set */

enum etm_header {
	ETM_HDR_EXTENSION = 0x00,
	ETM_HDR_TRACE_INFO = 0x01,
	ETM_HDR_TIMESTAMP = 0x02,
	ETM_HDR_TIMESTAMP_CYCLES = 0x03,
	ETM_HDR_TRACE_ON = 0x04,
	ETM_HDR_EXCEPTION = 0x06,
	ETM_HDR_EXCEPTION_RETURN = 0x07, /* not in ETE */
	ETM_HDR_CYCLES_2 = 0x0c,
	ETM_HDR_CYCLES_1 = 0x0e,
	ETM_HDR_CYCLES_UNKNOWN = 0x0f,
	ETM_HDR_CYCLES_3 = 0x10,
	ETM_HDR_COMMIT = 0x2d,
	ETM_HDR_CANCEL = 0x2e,
	ETM_HDR_MISPREDICT = 0x30,
	ETM_HDR_IGNORE = 0x70,
	ETM_HDR_EVENT = 0x70, /* + a mask of 1 to 15 */
	ETM_HDR_CONTEXT_SAME = 0x80,
	ETM_HDR_CONTEXT = 0x81,
	ETM_HDR_ADDR_CONTEXT_32 = 0x82, /* like all addresses, + 1 for Thumb */
	ETM_HDR_ADDR_CONTEXT_64 = 0x85,
	ETM_HDR_ADDR_MATCH = 0x90, /* + age */
	ETM_HDR_ADDR_SHORT = 0x95,
	ETM_HDR_ADDR_32 = 0x9a,
	ETM_HDR_ADDR_64 = 0x9d,
	ETM_HDR_ATOM_6 = 0xc0,
	ETM_HDR_ATOM_5 = 0xd5,
	ETM_HDR_ATOM_2 = 0xd8,
	ETM_HDR_ATOM_4 = 0xdc,
	ETM_HDR_ATOM_6_N = 0xe0,
	ETM_HDR_ATOM_5_NEEEE = 0xf5,
	ETM_HDR_ATOM_1 = 0xf6,
	ETM_HDR_ATOM_3 = 0xf8,
};

/* The byte after ETM_HDR_EXTENSION */
#define ETM_EXT_ASYNC	 0x00
#define ETM_EXT_DISCARD	 0x03
#define ETM_EXT_OVERFLOW 0x05
#define ETM_ASYNC_LAST	 0x80

/* The sections of a trace info packet, and the one bit of its first that matters here */
#define ETM_INFO_HAS_INFO      0x01
#define ETM_INFO_HAS_KEY       0x02
#define ETM_INFO_HAS_SPEC      0x04
#define ETM_INFO_HAS_THRESHOLD 0x08
#define ETM_INFO_CYCLES_ON     0x01

/* The first byte of a context */
#define ETM_CONTEXT_EL	       0x03
#define ETM_CONTEXT_AARCH64    0x10
#define ETM_CONTEXT_NON_SECURE 0x20
#define ETM_CONTEXT_HAS_VMID   0x40
#define ETM_CONTEXT_HAS_ID     0x80

#define ETM_MORE	    0x80 /* another byte of this field follows */
#define ETM_ADDRESS_HISTORY 3
#define ETM_ATOMS_MAX	    24 /* in one packet */
#define ETM_TIMESTAMP_MAX   9 /* bytes */
#define ETM_NO_COMMIT	    (-1) /* for tracers with ETM_TRCIDR0_COMMOPT */

enum etm_exception {
	ETM_EXC_RESET = 0,
	ETM_EXC_DEBUG_HALT = 1,
	ETM_EXC_CALL = 2,
	ETM_EXC_TRAP = 3,
	ETM_EXC_SYSTEM_ERROR = 4,
	ETM_EXC_INSN_DEBUG = 6,
	ETM_EXC_DATA_DEBUG = 7,
	ETM_EXC_ALIGNMENT = 10,
	ETM_EXC_INSN_FAULT = 11,
	ETM_EXC_DATA_FAULT = 12,
	ETM_EXC_IRQ = 14,
	ETM_EXC_FIQ = 15,
	ETM_EXC_MAX = 31,
};

/* Instruction set 0 is A64 or A32. */
enum etm_isa {
	ETM_IS0,
	ETM_IS1_THUMB,
};

struct etm_context {
	u8 info; /* the EL, and ETM_CONTEXT_* */
	u8 vmid_size;
	u32 vmid;
	u32 id;
};

static inline u8 *etm_put_varint(u8 *p, u32 value)
{
	for (; value >= ETM_MORE; value >>= 7)
		*p++ = (u8)value | ETM_MORE;
	return wire_put_le(p, value, 1);
}

/* Trace on, exception return, ignore, unchanged context, mispredict and events are one byte. */
static inline u8 *etm_put_header(u8 *p, u8 header)
{
	return wire_put_le(p, header, 1);
}

/* @kind is ETM_EXT_DISCARD or ETM_EXT_OVERFLOW. */
static inline u8 *etm_put_extension(u8 *p, u8 kind)
{
	return etm_put_header(etm_put_header(p, ETM_HDR_EXTENSION), kind);
}

static inline u8 *etm_put_async(u8 *p)
{
	memset(p, 0, ETM_ASYNC_SIZE - 1);
	return etm_put_header(p + ETM_ASYNC_SIZE - 1, ETM_ASYNC_LAST);
}

/* A @threshold of 0 says that cycles are not counted. */
static inline u8 *etm_put_trace_info(u8 *p, u32 threshold)
{
	*p++ = ETM_HDR_TRACE_INFO;
	if (!threshold)
		return etm_put_varint(p, 0);
	*p++ = ETM_INFO_HAS_INFO | ETM_INFO_HAS_THRESHOLD;
	*p++ = ETM_INFO_CYCLES_ON;
	return etm_put_varint(p, threshold);
}

/* How many bytes a timestamp needs after @previous, which is 0 after trace info. */
static inline unsigned int etm_timestamp_size(u64 ticks, u64 previous)
{
	unsigned int size = 1;

	while (size < ETM_TIMESTAMP_MAX && (ticks ^ previous) >> (7 * size))
		size++;
	return size;
}

/* Replaces the low 7 * @size bits of the time, or all 64 if @size is ETM_TIMESTAMP_MAX. */
static inline u8 *etm_put_timestamp(u8 *p, u64 ticks, unsigned int size)
{
	*p++ = ETM_HDR_TIMESTAMP;
	for (unsigned int i = 1; i < size; i++, ticks >>= 7)
		*p++ = (u8)ticks | ETM_MORE;
	return wire_put_le(p, size == ETM_TIMESTAMP_MAX ? ticks : ticks & 0x7f, 1);
}

static inline u8 *etm_put_timestamp_cycles(u8 *p, u64 ticks, unsigned int size, u32 cycles)
{
	u8 *end = etm_put_timestamp(p, ticks, size);

	*p = ETM_HDR_TIMESTAMP_CYCLES;
	return etm_put_varint(end, cycles);
}

/*
 * An address packet with the preferred return address must follow. With @at_target, that address
 * is also the target of the branch before.
 */
static inline u8 *etm_put_exception(u8 *p, unsigned int type, bool at_target)
{
	*p++ = ETM_HDR_EXCEPTION;
	return wire_put_le(p, type << 1 | (at_target ? 0x40 : 0x01), 1);
}

/* @header is ETM_HDR_COMMIT or ETM_HDR_CANCEL. */
static inline u8 *etm_put_resolution(u8 *p, u8 header, u32 count)
{
	return etm_put_varint(etm_put_header(p, header), count);
}

/* @header is ETM_HDR_CYCLES_1 or ETM_HDR_CYCLES_UNKNOWN. */
static inline u8 *etm_put_cycles_header(u8 *p, u8 header, int commit)
{
	*p++ = header;
	return commit == ETM_NO_COMMIT ? p : etm_put_varint(p, commit);
}

/* In all three formats @excess is the count less the threshold: here below 1 << 20. */
static inline u8 *etm_put_cycles_1(u8 *p, u32 excess, int commit)
{
	return etm_put_varint(etm_put_cycles_header(p, ETM_HDR_CYCLES_1, commit), excess);
}

/* @excess is below 16, and @commit from 1 to 16. */
static inline u8 *etm_put_cycles_2(u8 *p, u32 excess, int commit)
{
	*p++ = ETM_HDR_CYCLES_2;
	return wire_put_le(p, (commit == ETM_NO_COMMIT ? 0 : commit - 1) << 4 | excess, 1);
}

/* @excess is below 4, and @commit from 1 to 4. */
static inline u8 *etm_put_cycles_3(u8 *p, u32 excess, int commit)
{
	u8 committed = commit == ETM_NO_COMMIT ? 0 : commit - 1;

	return etm_put_header(p, ETM_HDR_CYCLES_3 | committed << 2 | excess);
}

/* The shortest format, for tracers with ETM_TRCIDR0_COMMOPT. */
static inline u8 *etm_put_cycles(u8 *p, u32 excess)
{
	if (excess < 4)
		return etm_put_cycles_3(p, excess, ETM_NO_COMMIT);
	if (excess < 16)
		return etm_put_cycles_2(p, excess, ETM_NO_COMMIT);
	return etm_put_cycles_1(p, excess, ETM_NO_COMMIT);
}

static inline u8 *etm_put_context_fields(u8 *p, const struct etm_context *context)
{
	*p++ = context->info;
	if (context->info & ETM_CONTEXT_HAS_VMID)
		p = wire_put_le(p, context->vmid, context->vmid_size);
	if (context->info & ETM_CONTEXT_HAS_ID)
		p = wire_put_le(p, context->id, 4);
	return p;
}

static inline u8 *etm_put_context(u8 *p, const struct etm_context *context)
{
	return etm_put_context_fields(etm_put_header(p, ETM_HDR_CONTEXT), context);
}

/* @size is 4 or 8. */
static inline u8 *etm_put_address_long(u8 *p, u64 address, unsigned int size, enum etm_isa isa)
{
	*p++ = (size == 8 ? ETM_HDR_ADDR_64 : ETM_HDR_ADDR_32) + isa;
	*p++ = (address >> (2 - isa)) & 0x7f;
	*p++ = isa == ETM_IS0 ? (address >> 9) & 0x7f : (u8)(address >> 8);
	return wire_put_le(p, address >> 16, size - 2);
}

static inline u8 *etm_put_address_context(u8 *p, u64 address, unsigned int size, enum etm_isa isa,
					  const struct etm_context *context)
{
	u8 *end = etm_put_address_long(p, address, size, isa);

	*p = (size == 8 ? ETM_HDR_ADDR_CONTEXT_64 : ETM_HDR_ADDR_CONTEXT_32) + isa;
	return etm_put_context_fields(end, context);
}

/* How many low bits of the latest address a short address of @size bytes, 1 or 2, replaces. */
static inline unsigned int etm_short_address_bits(unsigned int size, enum etm_isa isa)
{
	return 8 * size + 1 - isa;
}

static inline u8 *etm_put_address_short(u8 *p, u64 address, unsigned int size, enum etm_isa isa)
{
	*p++ = ETM_HDR_ADDR_SHORT + isa;
	*p++ = ((address >> (2 - isa)) & 0x7f) | (size == 2 ? ETM_MORE : 0);
	return wire_put_le(p, address >> (9 - isa), size - 1);
}

/* @age is 0 for the latest address, and below ETM_ADDRESS_HISTORY. */
static inline u8 *etm_put_address_match(u8 *p, unsigned int age)
{
	return etm_put_header(p, ETM_HDR_ADDR_MATCH + age);
}

/*
 * The header that holds exactly these @count atoms, or 0 if there is none. Bit 0 of @atoms is the
 * oldest, and 1 means taken. There is always one for 1 to 3 atoms.
 */
static inline u8 etm_atom_header(u32 atoms, unsigned int count)
{
	static const u8 any[] = { ETM_HDR_ATOM_1, ETM_HDR_ATOM_2, ETM_HDR_ATOM_3 };
	static const u8 four[16] = {
		[0x0e] = ETM_HDR_ATOM_4,
		[0x00] = ETM_HDR_ATOM_4 + 1,
		[0x0a] = ETM_HDR_ATOM_4 + 2,
		[0x05] = ETM_HDR_ATOM_4 + 3,
	};
	static const u8 five[32] = {
		[0x00] = ETM_HDR_ATOM_5,
		[0x0a] = ETM_HDR_ATOM_5 + 1,
		[0x15] = ETM_HDR_ATOM_5 + 2,
		[0x1e] = ETM_HDR_ATOM_5_NEEEE,
	};
	u32 all = (1U << count) - 1;

	atoms &= all;
	if (count <= 3)
		return any[count - 1] + atoms;
	if (atoms == all)
		return ETM_HDR_ATOM_6 + count - 4;
	if (atoms == all >> 1)
		return ETM_HDR_ATOM_6_N + count - 4;
	if (count == 4)
		return four[atoms];
	return count == 5 ? five[atoms] : 0;
}

/* Writes 1 to 64 atoms, longest packets first: at most one byte for every three, rounded up. */
static inline u8 *etm_put_atoms(u8 *p, u64 atoms, unsigned int count)
{
	while (count) {
		unsigned int n = count < ETM_ATOMS_MAX ? count : ETM_ATOMS_MAX;

		while (n > 3 && !etm_atom_header((u32)atoms, n))
			n--;
		*p++ = etm_atom_header((u32)atoms, n);
		atoms >>= n;
		count -= n;
	}
	return p;
}

#endif /* WIRE_ETM_H */
