// SPDX-License-Identifier: MIT
/* ETMv4 and ETE statements. */
#include <ctype.h>

#include <wire/etm.h>

#include "asm/assembler.h"

#define CYCLES_MAX GENMASK(19, 0)

/* @put writes to "packet". */
#define EMIT(a, put)                       \
	do {                               \
		u8 packet[ETM_PACKET_MAX]; \
		asm_emit(a, packet, put);  \
	} while (0)

static const struct named_value exception_names[] = {
	{ "reset", ETM_EXC_RESET },
	{ "debug-halt", ETM_EXC_DEBUG_HALT },
	{ "call", ETM_EXC_CALL },
	{ "trap", ETM_EXC_TRAP },
	{ "system-error", ETM_EXC_SYSTEM_ERROR },
	{ "instruction-debug", ETM_EXC_INSN_DEBUG },
	{ "data-debug", ETM_EXC_DATA_DEBUG },
	{ "alignment", ETM_EXC_ALIGNMENT },
	{ "instruction-fault", ETM_EXC_INSN_FAULT },
	{ "data-fault", ETM_EXC_DATA_FAULT },
	{ "irq", ETM_EXC_IRQ },
	{ "fiq", ETM_EXC_FIQ },
	{},
};

/* @traced has the TRCCONFIGR bits of the IDs that are the current thread's unless given. */
static struct etm_context take_context(struct assembler *a, unsigned int el, u64 traced)
{
	u64 vmid_size = wire_get(ETM_TRCIDR2_VMIDSIZE, asm_cpu(a)->registers[CS_ETM4_TRCIDR2]);
	struct etm_context context = {
		.info = option_number(a, "el", el, ETM_CONTEXT_EL),
		.vmid_size = min(vmid_size, sizeof(context.vmid)),
	};

	if (!take_flag(a, "aarch32"))
		context.info |= ETM_CONTEXT_AARCH64;
	if (!take_flag(a, "secure"))
		context.info |= ETM_CONTEXT_NON_SECURE;
	if (has_option(a, "id") || (traced & ETM_TRCCONFIGR_CONTEXT_ID))
		context.info |= ETM_CONTEXT_HAS_ID;
	if (has_option(a, "vmid") || (traced & ETM_TRCCONFIGR_VMID))
		context.info |= ETM_CONTEXT_HAS_VMID;
	context.id = option_number(a, "id", a->tid, UINT32_MAX);
	context.vmid = option_number(a, "vmid", a->tid, BIT(8 * context.vmid_size) - 1);
	return context;
}

static enum etm_isa take_isa(struct assembler *a, u64 address)
{
	enum etm_isa isa = take_flag(a, "thumb") ? ETM_IS1_THUMB : ETM_IS0;

	if (address % (4 >> isa))
		asm_fail(a, "no instruction can start at %#" PRIx64, address);
	return isa;
}

static void emit_address(struct assembler *a, u64 address, bool with_context, u64 traced)
{
	enum etm_isa isa = take_isa(a, address);
	unsigned int size = option_size(a, 8);
	struct etm_context context;

	if (!with_context) {
		EMIT(a, size < 4 ? etm_put_address_short(packet, address, size, isa) :
				   etm_put_address_long(packet, address, size, isa));
	} else if (size < 4) {
		asm_fail(a, "an address with a context has 4 or 8 bytes");
	} else {
		context = take_context(a, address >> 63, traced);
		EMIT(a, etm_put_address_context(packet, address, size, isa, &context));
	}
}

static void run_address(struct assembler *a)
{
	u64 address = take_number(a, "address", 0, UINT64_MAX);

	emit_address(a, address,
		     has_option(a, "el") || has_option(a, "id") || has_option(a, "vmid"), 0);
}

static void run_sync(struct assembler *a)
{
	EMIT(a, etm_put_async(packet));
}

static void run_info(struct assembler *a)
{
	EMIT(a, etm_put_trace_info(packet, option_number(a, "threshold", 0, CYCLES_MAX)));
}

static void run_start(struct assembler *a)
{
	run_sync(a);
	run_info(a);
	EMIT(a, etm_put_header(packet, ETM_HDR_TRACE_ON));
	emit_address(a, take_number(a, "address", 0, UINT64_MAX), true,
		     asm_cpu(a)->registers[CS_ETM4_TRCCONFIGR]);
}

static void run_match(struct assembler *a)
{
	EMIT(a, etm_put_address_match(packet, take_number(a, "age", 0, ETM_ADDRESS_HISTORY - 1)));
}

static void run_context(struct assembler *a)
{
	struct etm_context context;

	if (take_flag(a, "same")) {
		EMIT(a, etm_put_header(packet, ETM_HDR_CONTEXT_SAME));
		return;
	}
	context = take_context(a, 0, 0);
	EMIT(a, etm_put_context(packet, &context));
}

static void emit_atoms(struct assembler *a, const char *text)
{
	if (text[strspn(text, "ENen")])
		asm_fail(a, "'%s' is not a run of E (taken) and N (not taken)", text);
	while (*text) {
		unsigned int count = 0;
		u64 atoms = 0;

		for (; *text && count < 2 * ETM_ATOMS_MAX; text++)
			atoms |= (u64)(toupper((u8)*text) == 'E') << count++;
		EMIT(a, etm_put_atoms(packet, atoms, count));
	}
}

static void run_atoms(struct assembler *a)
{
	for (const char *text = take_text(a, "atoms"); text; text = take_optional_text(a))
		emit_atoms(a, text);
}

static void run_timestamp(struct assembler *a)
{
	unsigned int size = option_number(a, "bytes", ETM_TIMESTAMP_MAX, ETM_TIMESTAMP_MAX);
	bool counted = has_option(a, "cycles");
	u32 cycles = option_number(a, "cycles", 0, CYCLES_MAX);

	if (!size)
		asm_fail(a, "a timestamp has 1 to %d bytes", ETM_TIMESTAMP_MAX);
	a->time = take_optional_number(a, a->time + 1, 0, UINT64_MAX);
	EMIT(a, counted ? etm_put_timestamp_cycles(packet, a->time, size, cycles) :
			  etm_put_timestamp(packet, a->time, size));
}

static void run_cycles(struct assembler *a)
{
	bool commits = has_option(a, "commit");
	int commit = commits ? (int)option_number(a, "commit", 0, INT32_MAX) : ETM_NO_COMMIT;
	u32 excess;

	if (take_flag(a, "unknown")) {
		EMIT(a, etm_put_cycles_header(packet, ETM_HDR_CYCLES_UNKNOWN, commit));
		return;
	}
	excess = take_number(a, "count", 0, CYCLES_MAX);
	EMIT(a,
	     commits ? etm_put_cycles_1(packet, excess, commit) : etm_put_cycles(packet, excess));
}

static void run_exception(struct assembler *a)
{
	u32 type = asm_named_bits(a, take_text(a, "type"), exception_names, ETM_EXC_MAX);

	EMIT(a, etm_put_exception(packet, type, take_flag(a, "at-target")));
	run_address(a);
}

static void run_header(struct assembler *a)
{
	EMIT(a, etm_put_header(packet, a->statement->keyword->variant));
}

static void run_extension(struct assembler *a)
{
	EMIT(a, etm_put_extension(packet, a->statement->keyword->variant));
}

static void run_event(struct assembler *a)
{
	EMIT(a, etm_put_header(packet, ETM_HDR_EVENT + take_number(a, "mask", 1, 15)));
}

static void run_resolution(struct assembler *a)
{
	EMIT(a, etm_put_resolution(packet, a->statement->keyword->variant,
				   take_number(a, "count", 0, UINT32_MAX)));
}

const struct keyword etm_keywords[] = {
	{ "atoms", run_atoms, 0 },
	{ "address", run_address, 0 },
	{ "start", run_start, 0 },
	{ "sync", run_sync, 0 },
	{ "info", run_info, 0 },
	{ "on", run_header, ETM_HDR_TRACE_ON },
	{ "match", run_match, 0 },
	{ "context", run_context, 0 },
	{ "timestamp", run_timestamp, 0 },
	{ "cycles", run_cycles, 0 },
	{ "exception", run_exception, 0 },
	{ "exception-return", run_header, ETM_HDR_EXCEPTION_RETURN },
	{ "overflow", run_extension, ETM_EXT_OVERFLOW },
	{ "discard", run_extension, ETM_EXT_DISCARD },
	{ "ignore", run_header, ETM_HDR_IGNORE },
	{ "event", run_event, 0 },
	{ "commit", run_resolution, ETM_HDR_COMMIT },
	{ "cancel", run_resolution, ETM_HDR_CANCEL },
	{ "mispredict", run_header, ETM_HDR_MISPREDICT },
	{},
};
