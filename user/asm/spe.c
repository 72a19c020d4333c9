// SPDX-License-Identifier: MIT
/* SPE statements: whole records, and single packets. */
#include <wire/spe.h>

#include "asm/assembler.h"

#define RECORD_PACKETS 16

enum operation {
	LOAD,
	STORE,
	BRANCH,
	OTHER,
};

static const struct named_value event_names[] = {
	{ "exception-gen", SPE_EV_EXCEPTION },
	{ "retired", SPE_EV_RETIRED },
	{ "l1d-access", SPE_EV_L1D_ACCESS },
	{ "l1d-refill", SPE_EV_L1D_REFILL },
	{ "tlb-access", SPE_EV_TLB_ACCESS },
	{ "tlb-refill", SPE_EV_TLB_REFILL },
	{ "not-taken", SPE_EV_NOT_TAKEN },
	{ "mispred", SPE_EV_MISPRED },
	{ "llc-access", SPE_EV_LLC_ACCESS },
	{ "llc-refill", SPE_EV_LLC_REFILL },
	{ "remote-access", SPE_EV_REMOTE_ACCESS },
	{ "alignment", SPE_EV_ALIGNMENT },
	{ "txn", SPE_EV_TXN },
	{ "sve-partial-pred", SPE_EV_PARTIAL_PRED },
	{ "sve-empty-pred", SPE_EV_EMPTY_PRED },
	{ "l2d-access", SPE_EV_L2D_ACCESS },
	{ "l2d-miss", SPE_EV_L2D_MISS },
	{ "hitm", SPE_EV_HITM },
	{ "lfb", SPE_EV_LFB },
	{ "snooped", SPE_EV_SNOOPED },
	{ "streaming-sve", SPE_EV_STREAMING_SVE },
	{ "smcu", SPE_EV_SMCU },
	{},
};

static const struct named_value access_names[] = {
	{ "simd-fp", SPE_LDST_SIMD_FP },
	{ "unspec-reg", SPE_LDST_UNSPEC },
	{ "nv-sysreg", SPE_LDST_NV_SYSREG },
	{ "mte-tag", SPE_LDST_MTE_TAG },
	{ "memcpy", SPE_LDST_MEMCPY },
	{ "memset", SPE_LDST_MEMSET },
	{ "atomic", SPE_LDST_EXTENDED | SPE_LDST_ATOMIC },
	{ "excl", SPE_LDST_EXTENDED | SPE_LDST_EXCL },
	{ "acq-rel", SPE_LDST_EXTENDED | SPE_LDST_ACQ_REL },
	{ "sve", SPE_LDST_SVE },
	{ "pred", SPE_SVE_PRED },
	{ "sg", SPE_SVE_SG },
	{ "gcs", SPE_LDST_GCS },
	{ "comm", SPE_LDST_GCS_COMM },
	{},
};

static const struct named_value branch_names[] = {
	{ "cond", SPE_BRANCH_COND },
	{ "indirect", SPE_BRANCH_INDIRECT },
	{ "gcs", SPE_BRANCH_GCS },
	{ "call", SPE_BRANCH_CALL },
	{ "return", SPE_BRANCH_RETURN },
	{ "jump", SPE_BRANCH_JUMP },
	{},
};

static const struct named_value other_names[] = {
	{ "cond", SPE_OTHER_COND },
	{ "fp", SPE_OTHER_FP },
	{ "ase", SPE_OTHER_ASE },
	{ "sve", SPE_OTHER_SVE },
	{ "sme", SPE_OTHER_SME },
	{ "pred", SPE_SVE_PRED },
	{},
};

static const struct {
	enum spe_class class;
	u8 payload;
	const struct named_value *names;
} operations[] = {
	[LOAD] = { SPE_CLASS_LDST, 0, access_names },
	[STORE] = { SPE_CLASS_LDST, SPE_LDST_STORE, access_names },
	[BRANCH] = { SPE_CLASS_BRANCH, 0, branch_names },
	[OTHER] = { SPE_CLASS_OTHER, 0, other_names },
};

/* Addresses in the upper half are the kernel's. */
static unsigned int usual_el(u64 address)
{
	return address >> 63;
}

static unsigned int size_for(u64 value, unsigned int least)
{
	while (least < 8 && value >> (8 * least))
		least *= 2;
	return least;
}

static u8 *put_operation(struct assembler *a, u8 *p)
{
	enum operation op = a->statement->keyword->variant;
	const char *list = option_text(a, "op");
	u8 payload = list ? asm_named_bits(a, list, operations[op].names, UINT8_MAX) : 0;

	return spe_put_operation(p, operations[op].class, operations[op].payload | payload);
}

static u8 *put_counters(struct assembler *a, u8 *p)
{
	static const char *const keys[] = { "lat", "issue", "xlat" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (has_option(a, keys[i]))
			p = spe_put_counter(p, i, option_number(a, keys[i], 0, UINT16_MAX));
	}
	return p;
}

static u8 *put_addresses(struct assembler *a, u8 *p, u64 pc, unsigned int el, bool non_secure)
{
	static const char *const keys[] = { NULL, "target", "va", "pa", "prev" };

	for (size_t i = SPE_ADDR_TARGET; i < ARRAY_SIZE(keys); i++) {
		u64 value;

		if (!has_option(a, keys[i]))
			continue;
		value = option_number(a, keys[i], 0, UINT64_MAX);
		if (i == SPE_ADDR_PA)
			value |= wire_prep(SPE_ADDR_NS, non_secure);
		else if (i != SPE_ADDR_VA)
			value = spe_code_address(value,
						 usual_el(value) == usual_el(pc) ? el :
										   usual_el(value),
						 non_secure);
		p = spe_put_address(p, i, value);
	}
	return p;
}

static void run_record(struct assembler *a)
{
	u64 pc = take_number(a, "address", 0, UINT64_MAX);
	const char *list = option_text(a, "events") ?: "retired";
	u64 events = asm_named_bits(a, list, event_names, UINT64_MAX);
	unsigned int el = option_number(a, "el", usual_el(pc), 3);
	bool non_secure = !take_flag(a, "secure");
	u8 record[RECORD_PACKETS * SPE_PACKET_MAX], *p = record;

	p = spe_put_address(p, SPE_ADDR_PC, spe_code_address(pc, el, non_secure));
	if (a->setup.context || has_option(a, "context"))
		p = spe_put_context(p, SPE_CONTEXT_EL1,
				    option_number(a, "context", a->tid, UINT32_MAX));
	p = put_operation(a, p);
	p = spe_put_events(p, events, size_for(events, 2));
	p = put_counters(a, p);
	p = put_addresses(a, p, pc, el, non_secure);
	if (has_option(a, "source")) {
		u64 source = option_number(a, "source", 0, UINT64_MAX);

		p = spe_put_source(p, source, size_for(source, 1));
	}
	if (take_flag(a, "untimed") || a->setup.timeless)
		p = spe_put_end(p);
	else
		p = spe_put_timestamp(p, asm_tick(a));
	asm_emit(a, record, p);
}

static u8 *put_pc(struct assembler *a, u8 *p)
{
	u64 pc = take_number(a, "address", 0, UINT64_MAX);
	unsigned int el = option_number(a, "el", usual_el(pc), 3);

	return spe_put_address(p, SPE_ADDR_PC, spe_code_address(pc, el, !take_flag(a, "secure")));
}

static u8 *put_indexed(struct assembler *a, u8 *p, u8 header)
{
	unsigned int index = take_number(a, "index", 0, SPE_INDEX_MAX);
	u64 most = GENMASK(8 * spe_payload_size(header) - 1, 0);

	return spe_put_indexed(p, header, index, take_number(a, "value", 0, most));
}

static u8 *put_sized(struct assembler *a, u8 *p, u8 header, u64 value)
{
	unsigned int size = option_size(a, size_for(value, 1));

	if (size < size_for(value, 1))
		asm_fail(a, "%#" PRIx64 " does not fit in 'bytes=%u'", value, size);
	return spe_put_sized(p, header, value, size);
}

static u8 *put_packet(struct assembler *a, u8 *p, u8 header)
{
	u64 value;

	switch (header) {
	case SPE_HDR_ADDRESS:
	case SPE_HDR_COUNTER:
		return put_indexed(a, p, header);
	case SPE_HDR_CONTEXT:
		value = take_number(a, "ID", 0, UINT32_MAX);
		return spe_put_context(p, option_number(a, "index", 0, 3), value);
	case SPE_HDR_OPERATION:
		value = take_number(a, "class", 0, 3);
		return spe_put_operation(p, value, take_number(a, "payload", 0, UINT8_MAX));
	case SPE_HDR_EVENTS:
		value = asm_named_bits(a, take_text(a, "list"), event_names, UINT64_MAX);
		return put_sized(a, p, header, value);
	case SPE_HDR_SOURCE:
		return put_sized(a, p, header, take_number(a, "value", 0, UINT64_MAX));
	case SPE_HDR_TIMESTAMP:
		a->time = take_optional_number(a, a->time + 1, 0, UINT64_MAX);
		return spe_put_timestamp(p, a->time);
	default:
		return spe_put_end(p);
	}
}

static void run_packet(struct assembler *a)
{
	u8 packet[SPE_PACKET_MAX];

	asm_emit(a, packet, put_packet(a, packet, a->statement->keyword->variant));
}

static void run_pc(struct assembler *a)
{
	u8 packet[SPE_PACKET_MAX];

	asm_emit(a, packet, put_pc(a, packet));
}

const struct keyword spe_keywords[] = {
	{ "load", run_record, LOAD },
	{ "store", run_record, STORE },
	{ "branch", run_record, BRANCH },
	{ "other", run_record, OTHER },
	{ "pc", run_pc, 0 },
	{ "address", run_packet, SPE_HDR_ADDRESS },
	{ "counter", run_packet, SPE_HDR_COUNTER },
	{ "context", run_packet, SPE_HDR_CONTEXT },
	{ "operation", run_packet, SPE_HDR_OPERATION },
	{ "events", run_packet, SPE_HDR_EVENTS },
	{ "source", run_packet, SPE_HDR_SOURCE },
	{ "timestamp", run_packet, SPE_HDR_TIMESTAMP },
	{ "end", run_packet, SPE_HDR_END },
	{},
};
