// SPDX-License-Identifier: MIT
#include "base/digits.h"
#include "spe/describe.h"
#include "spe/record.h"

#define DUMP_CELLS 16

#define put_if(p, condition, text) ((condition) ? put_literal(p, text) : (p))
#define is_kind(payload, kind)	   (((payload)&kind##_MASK) == (kind))

static char *put_event_names(char *p, u64 events, u64 midr, u64 *unnamed)
{
	for (; events; events &= events - 1) {
		unsigned int bit = __builtin_ctzll(events);
		const char *name = spe_event_name(bit, midr);

		if (name)
			p = stpcpy(put_literal(p, " "), name);
		else
			*unnamed |= BIT(bit);
	}
	return p;
}

char *spe_describe_events(char *p, u64 events, u64 midr)
{
	u64 unnamed = 0;

	/* The names that every CPU shares come first. */
	p = put_event_names(p, events & ~SPE_EV_LATE_PREFETCH, midr, &unnamed);
	p = put_event_names(p, events & SPE_EV_LATE_PREFETCH, midr, &unnamed);
	p = put_if(p, unnamed, " IMPDEF:");
	for (; unnamed; unnamed &= unnamed - 1) {
		p = put_decimal(p, __builtin_ctzll(unnamed));
		p = put_if(p, unnamed & (unnamed - 1), ",");
	}
	return p;
}

static char *put_vector_length(char *p, u8 payload)
{
	p = put_literal(p, " EVLEN ");
	return put_decimal(p, 32U << wire_get(SPE_SVE_EVL, payload));
}

/* These three return NULL for a reserved payload. */
static char *put_other(char *p, u8 payload)
{
	if (is_kind(payload, SPE_OTHER_SVE)) {
		p = put_vector_length(put_literal(p, " SVE-OTHER"), payload);
		p = put_if(p, payload & SPE_OTHER_FP, " FP");
		return put_if(p, payload & SPE_SVE_PRED, " PRED");
	}
	if (is_kind(payload, SPE_OTHER_SME)) {
		unsigned int scale = 2 * wire_get(SPE_SVE_EVL, payload) + (payload >> 2 & 1);

		p = put_decimal(put_literal(p, " SME-OTHER ETS "), 128U << scale);
		return put_if(p, payload & SPE_OTHER_FP, " FP");
	}
	if (!is_kind(payload, SPE_OTHER_PLAIN))
		return NULL;
	p = put_if(p, payload & SPE_OTHER_ASE, " ASE");
	p = put_if(p, payload & SPE_OTHER_FP, " FP");
	return stpcpy(p, payload & SPE_OTHER_COND ? " COND-SELECT" : " INSN-OTHER");
}

static char *put_load_store(char *p, u8 payload)
{
	switch (payload & SPE_LDST_KIND_MASK) {
	case SPE_LDST_GP:
		return put_literal(p, " GP-REG");
	case SPE_LDST_SIMD_FP:
		return put_literal(p, " SIMD-FP");
	case SPE_LDST_UNSPEC:
		return put_literal(p, " UNSPEC-REG");
	case SPE_LDST_NV_SYSREG:
		return put_literal(p, " NV-SYSREG");
	case SPE_LDST_MTE_TAG:
		return put_literal(p, " MTE-TAG");
	case SPE_LDST_MEMCPY:
		return put_literal(p, " MEMCPY");
	}
	if (payload == SPE_LDST_MEMSET)
		return put_literal(p, " MEMSET");
	if (is_kind(payload, SPE_LDST_EXTENDED)) {
		p = put_if(p, payload & SPE_LDST_ATOMIC, " AT");
		p = put_if(p, payload & SPE_LDST_EXCL, " EXCL");
		return put_if(p, payload & SPE_LDST_ACQ_REL, " AR");
	}
	if (is_kind(payload, SPE_LDST_SVE)) {
		p = put_vector_length(put_literal(p, " SVE-SME-REG"), payload);
		p = put_if(p, payload & SPE_SVE_PRED, " PRED");
		return put_if(p, payload & SPE_SVE_SG, " SG");
	}
	if (!is_kind(payload, SPE_LDST_GCS))
		return NULL;
	p = put_literal(p, " GCS");
	return put_if(p, payload & SPE_LDST_GCS_COMM, " COMM");
}

static char *put_branch(char *p, u8 payload)
{
	u8 link = payload & SPE_BRANCH_CR_MASK;

	p = put_if(p, payload & SPE_BRANCH_COND, " COND");
	p = put_if(p, payload & SPE_BRANCH_INDIRECT, " IND");
	p = put_if(p, payload & SPE_BRANCH_GCS, " GCS");
	p = put_if(p, link == SPE_BRANCH_CALL, " CR-BL");
	p = put_if(p, link == SPE_BRANCH_RETURN, " CR-RET");
	return put_if(p, link == SPE_BRANCH_JUMP, " CR-NON-BL-RET");
}

static char *put_raw(char *p, u64 payload, unsigned int index)
{
	p = put_literal(put_hex(p, payload), " (");
	return put_literal(put_decimal(p, index), ")");
}

char *spe_describe_subclass(char *p, unsigned int class, u8 payload)
{
	char *end = NULL;

	if (class == SPE_CLASS_OTHER)
		end = put_other(p, payload);
	else if (class == SPE_CLASS_LDST)
		end = put_load_store(p, payload);
	else if (class == SPE_CLASS_BRANCH)
		end = put_branch(p, payload);
	return end ?: put_raw(put_literal(p, " OP-TYPE "), payload, class);
}

static char *put_operation(char *p, unsigned int class, u8 payload)
{
	if (class == SPE_CLASS_LDST) {
		p = stpcpy(p, payload & SPE_LDST_STORE ? " ST" : " LD");
		return put_load_store(p, payload) ?: p;
	}
	p = put_if(p, class == SPE_CLASS_BRANCH, " B");
	p = put_if(p, class == SPE_CLASS_OTHER && is_kind(payload, SPE_OTHER_PLAIN), " OTHER");
	return spe_describe_subclass(p, class, payload);
}

static char *put_digit(char *p, u64 mask, u64 payload)
{
	*p = "0123456789abcdef"[wire_get(mask, payload)];
	return p + 1;
}

static char *put_code_address(char *p, u64 payload)
{
	p = put_hex(p, payload & SPE_ADDR_BITS);
	p = put_digit(put_literal(p, " el"), SPE_ADDR_EL, payload);
	return put_digit(put_literal(p, " ns="), SPE_ADDR_NS, payload);
}

static char *put_address(char *p, unsigned int index, u64 payload)
{
	switch (index) {
	case SPE_ADDR_PC:
		return put_code_address(put_literal(p, " PC "), payload);
	case SPE_ADDR_TARGET:
		return put_code_address(put_literal(p, " TGT "), payload);
	case SPE_ADDR_PREV_TARGET:
		return put_code_address(put_literal(p, " PBT "), payload);
	case SPE_ADDR_VA:
		return put_hex(put_literal(p, " VA "), payload);
	case SPE_ADDR_PA:
		p = put_hex(put_literal(p, " PA "), payload & SPE_ADDR_BITS);
		p = put_digit(put_literal(p, " ns="), SPE_ADDR_NS, payload);
		p = put_digit(put_literal(p, " ch="), SPE_ADDR_CHECKED, payload);
		return put_digit(put_literal(p, " pat="), SPE_ADDR_PA_TAG, payload);
	default:
		return put_raw(put_literal(p, " ADDR "), payload, index);
	}
}

static char *put_counter(char *p, unsigned int index, u64 payload)
{
	p = put_literal(put_decimal(put_literal(p, " LAT "), payload), " ");
	p = put_if(p, index == SPE_COUNTER_TOTAL, "TOT");
	p = put_if(p, index == SPE_COUNTER_ISSUE, "ISSUE");
	return put_if(p, index == SPE_COUNTER_XLAT, "XLAT");
}

static char *put_packet(char *p, const struct spe_packet *packet, u64 midr)
{
	switch (packet->type) {
	case SPE_PACKET_PAD:
		return put_literal(p, " PAD");
	case SPE_PACKET_END:
		return put_literal(p, " END");
	case SPE_PACKET_TIMESTAMP:
		return put_signed(put_literal(p, " TS "), packet->payload);
	case SPE_PACKET_EVENTS:
		return spe_describe_events(put_literal(p, " EV"), packet->payload, midr);
	case SPE_PACKET_SOURCE:
		return put_signed(put_literal(p, " DATA-SOURCE "), packet->payload);
	case SPE_PACKET_CONTEXT:
		p = put_hex(put_literal(p, " CONTEXT "), packet->payload);
		return put_decimal(put_literal(p, " el"), packet->index + 1);
	case SPE_PACKET_OPERATION:
		return put_operation(p, packet->index, packet->payload);
	case SPE_PACKET_ADDRESS:
		return put_address(p, packet->index, packet->payload);
	case SPE_PACKET_COUNTER:
		return put_counter(p, packet->index, packet->payload);
	default:
		return put_literal(p, " Bad packet!");
	}
}

#define CELLS(high)                                                                             \
	" " #high "0 " #high "1 " #high "2 " #high "3 " #high "4 " #high "5 " #high "6 " #high  \
	"7 " #high "8 " #high "9 " #high "a " #high "b " #high "c " #high "d " #high "e " #high \
	"f"

static char *put_cells(char *p, const u8 *bytes, size_t size)
{
	/* clang-format off */
	static const char cells[] =
		CELLS(0) CELLS(1) CELLS(2) CELLS(3) CELLS(4) CELLS(5) CELLS(6) CELLS(7)
		CELLS(8) CELLS(9) CELLS(a) CELLS(b) CELLS(c) CELLS(d) CELLS(e) CELLS(f) " ";
	/* clang-format on */

	memset(p, ' ', 3 * DUMP_CELLS);
	/* Four bytes are one store, and the fourth is always a space. */
	for (size_t i = 0; i < size; i++)
		memcpy(p + 3 * i, cells + 3 * bytes[i], 4);
	return p + 3 * DUMP_CELLS;
}

char *spe_dump_packet(char *p, struct spe_bytes *bytes, u64 midr)
{
	struct spe_packet packet = spe_parse(bytes);
	size_t left = bytes->end - bytes->at;
	size_t size = packet.size;

	if (packet.type == SPE_PACKET_PAD) {
		while (size < min(left, DUMP_CELLS) && bytes->at[size] == SPE_HDR_PAD)
			size++;
	}
	p = put_literal(p, ".  ");
	put_hex_digits(p, (u64)(bytes->at - bytes->start) << 32);
	p = put_cells(put_literal(p + 8, ": "), bytes->at, size);
	bytes->at += size;
	return put_literal(put_packet(p, &packet, midr), "\n");
}
