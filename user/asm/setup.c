// SPDX-License-Identifier: MIT
/* The traced machine: the statements that describe it, and the metadata that they become. */
#include <stdio.h>

#include <wire/etm.h>

#include "asm/assembler.h"

#define PMU_TYPE	 9
#define EVENT_ID	 1
#define PERIOD		 1024
#define NEOVERSE_N1	 0x413fd0c1
#define SPE_EVENT_FILTER 0xffff0000ff00f0aa
#define ETM3_ETMIDR	 0x410cf250
#define ETM3_ETMCCER	 0x344008f2
#define PTM_ETMIDR	 0x411cf312
#define PTM_ETMCCER	 0x34c01ac2
#define TS_VIRTUAL	 1

struct words {
	u64 *items;
	size_t nr;
};

struct asm_cpu *asm_cpu(struct assembler *a)
{
	return &a->setup.cpus[a->cpu];
}

static void describe_kind(struct assembler *a, struct asm_cpu *cpu)
{
	bool ptm = take_flag(a, "ptm");

	if (ptm || take_flag(a, "etm3")) {
		cpu->magic = CS_MAGIC_ETM3;
		cpu->etmidr = ptm ? PTM_ETMIDR : ETM3_ETMIDR;
		cpu->etmccer = ptm ? PTM_ETMCCER : ETM3_ETMCCER;
	} else if (take_flag(a, "ete")) {
		cpu->magic = CS_MAGIC_ETE;
		cpu->registers[CS_ETM4_TRCIDR1] = ETE_DEFAULT_TRCIDR1;
	} else if (take_flag(a, "etm4") || !cpu->magic) {
		cpu->magic = CS_MAGIC_ETM4;
		cpu->registers[CS_ETM4_TRCIDR1] = ETM_DEFAULT_TRCIDR1;
	}
}

static void describe_tracer(struct assembler *a, struct asm_cpu *cpu)
{
	static const struct {
		const char *name;
		u32 trcconfigr, etmcr;
	} features[] = {
		{ "broadcast", ETM_TRCCONFIGR_BRANCH_BROADCAST, 0 },
		{ "cycles", ETM_TRCCONFIGR_CYCLE_COUNT, ETM_ETMCR_CYCLE_COUNT },
		{ "context", ETM_TRCCONFIGR_CONTEXT_ID, ETM_ETMCR_CONTEXT_ID },
		{ "vmid", ETM_TRCCONFIGR_VMID | ETM_TRCCONFIGR_VMIDOPT, 0 },
		{ "timestamps", ETM_TRCCONFIGR_TIMESTAMP, ETM_ETMCR_TIMESTAMP },
		{ "return-stack", ETM_TRCCONFIGR_RETURN_STACK, ETM_ETMCR_RETURN_STACK },
	};
	static const char *const registers[CS_ETE_WORDS] = {
		"trcconfigr", "trctraceidr",   "trcidr0",    "trcidr1",	  "trcidr2",
		"trcidr8",    "trcauthstatus", "trcdevarch", "ts-source",
	};

	describe_kind(a, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (take_flag(a, features[i].name)) {
			cpu->registers[CS_ETM4_TRCCONFIGR] |= features[i].trcconfigr;
			cpu->etmcr |= features[i].etmcr;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		cpu->registers[i] = option_number(a, registers[i], cpu->registers[i], UINT64_MAX);
	cpu->etmcr = option_number(a, "etmcr", cpu->etmcr, UINT32_MAX);
	cpu->etmccer = option_number(a, "etmccer", cpu->etmccer, UINT32_MAX);
	cpu->etmidr = option_number(a, "etmidr", cpu->etmidr, UINT32_MAX);
	cpu->unframed |= take_flag(a, "unframed");
}

static void describe(struct assembler *a, struct asm_cpu *cpu)
{
	cpu->midr = option_number(a, "midr", cpu->midr, UINT64_MAX);
	if (a->setup.is_etm)
		describe_tracer(a, cpu);
}

static void run_trace(struct assembler *a)
{
	struct asm_setup *setup = &a->setup;
	struct asm_cpu model = {
		.midr = NEOVERSE_N1,
		.registers = {
			[CS_ETM4_TRCIDR0] = ETM_DEFAULT_TRCIDR0,
			[CS_ETM4_TRCIDR2] = ETM_DEFAULT_TRCIDR2,
			[CS_ETM4_TRCAUTHSTATUS] = ETM_DEFAULT_TRCAUTHSTATUS,
			[CS_ETE_TRCDEVARCH] = ETE_DEFAULT_TRCDEVARCH,
			[CS_ETE_TS_SOURCE] = TS_VIRTUAL,
		},
	};

	if (setup->cpus) {
		asm_fail(a, "there can be only one 'trace'");
		return;
	}
	take_text(a, "protocol");
	setup->version = option_number(a, "version", 2, UINT32_MAX);
	setup->nr_cpus = option_number(a, "cpus", 1, ASM_CPUS_MAX);
	setup->per_thread = take_flag(a, "per-thread");
	setup->timeless = take_flag(a, "timeless");
	setup->snapshot = setup->is_etm && take_flag(a, "snapshot");
	setup->context = !setup->is_etm && take_flag(a, "context");
	setup->simulated = take_flag(a, "simulated");
	setup->clock = (struct perfdata_time_conv){ .mult = 1, .cap_user_time_zero = 1 };
	describe(a, &model);
	if (!setup->nr_cpus) {
		asm_fail(a, "a trace needs at least one CPU");
		return;
	}
	setup->cpus = calloc(setup->nr_cpus, sizeof(model));
	if (!asm_allocated(a, setup->cpus))
		return;
	for (u32 i = 0; i < setup->nr_cpus; i++) {
		struct asm_cpu *cpu = &setup->cpus[i];

		*cpu = model;
		cpu->trace_id = CS_ID_LEGACY(i);
		if (!cpu->registers[CS_ETM4_TRCTRACEIDR])
			cpu->registers[CS_ETM4_TRCTRACEIDR] = cpu->trace_id;
	}
	a->trace_id = setup->cpus[0].trace_id;
}

static void refuse_if_late(struct assembler *a)
{
	if (a->setup.written)
		asm_fail(a, "describe the machine before the first record");
}

static void run_cpu(struct assembler *a)
{
	struct asm_cpu *cpu;

	a->cpu = take_number(a, "number", 0, a->setup.nr_cpus - 1);
	cpu = asm_cpu(a);
	if (a->statement->nr_words > 1) {
		refuse_if_late(a);
		if (a->setup.is_etm && has_option(a, "id")) {
			cpu->trace_id = option_number(a, "id", 0, 0x7f);
			cpu->registers[CS_ETM4_TRCTRACEIDR] = cpu->trace_id;
		}
		cpu->absent |= take_flag(a, "absent");
		describe(a, cpu);
	}
	a->trace_id = cpu->trace_id;
}

static void run_clock(struct assembler *a)
{
	struct perfdata_time_conv *clock = &a->setup.clock;

	refuse_if_late(a);
	clock->shift = option_number(a, "shift", 0, 32);
	clock->mult = option_number(a, "mult", 1, UINT32_MAX);
	clock->zero = option_number(a, "zero", 0, UINT64_MAX);
}

const struct keyword setup_keywords[] = {
	{ "trace", run_trace, 0 },
	{ "cpu", run_cpu, 0 },
	{ "clock", run_clock, 0 },
	{},
};

static void add_words(struct words *words, const u64 *values, size_t nr)
{
	memcpy(words->items + words->nr, values, nr * sizeof(*values));
	words->nr += nr;
}

static void add_spe_block(struct words *words, const struct asm_cpu *cpu, u32 number)
{
	const u64 block[SPE_CPU_WORDS] = {
		[SPE_CPU_MAGIC] = SPE_INFO_MAGIC,
		[SPE_CPU_NUMBER] = number,
		[SPE_CPU_COUNT] = SPE_CPU_WORDS - SPE_CPU_MIDR,
		[SPE_CPU_MIDR] = cpu->midr,
		[SPE_CPU_PMU_TYPE] = PMU_TYPE,
		[SPE_CPU_MIN_INTERVAL] = PERIOD,
		[SPE_CPU_EVENT_FILTER] = SPE_EVENT_FILTER,
	};

	add_words(words, block, ARRAY_SIZE(block));
}

static void add_etm_block(struct words *words, const struct asm_cpu *cpu, u32 number, u32 version)
{
	u64 head[CS_CPU_WORDS] = { cpu->magic, number, CS_ETE_WORDS };
	u64 registers[CS_ETE_WORDS];

	memcpy(registers, cpu->registers, sizeof(registers));
	if (cpu->magic == CS_MAGIC_ETM3) {
		head[CS_CPU_COUNT] = CS_ETM3_WORDS;
		registers[CS_ETM3_ETMCR] = cpu->etmcr;
		registers[CS_ETM3_ETMCCER] = cpu->etmccer;
		registers[CS_ETM3_ETMIDR] = cpu->etmidr;
	} else if (cpu->magic == CS_MAGIC_ETM4) {
		head[CS_CPU_COUNT] = version ? CS_ETM4_WORDS : CS_ETM4_TS_SOURCE;
		registers[CS_ETM4_TS_SOURCE] = registers[CS_ETE_TS_SOURCE];
	}
	add_words(words, head, version ? CS_CPU_WORDS : CS_CPU_COUNT);
	add_words(words, registers, head[CS_CPU_COUNT]);
}

static void add_metadata(const struct asm_setup *setup, struct words *words)
{
	u64 present = 0;

	for (u32 i = 0; i < setup->nr_cpus; i++)
		present += !setup->cpus[i].absent;
	if (!setup->is_etm && setup->version == 1) {
		add_words(words, (u64[]){ PMU_TYPE, !setup->per_thread }, SPE_INFO_V1_WORDS);
		return;
	}
	if (setup->is_etm)
		add_words(words,
			  (u64[]){ setup->version, (u64)PMU_TYPE << 32 | present, setup->snapshot },
			  CS_INFO_WORDS);
	else
		add_words(words, (u64[]){ setup->version, SPE_INFO_WORDS, PMU_TYPE, present },
			  SPE_INFO_WORDS);
	for (u32 i = 0; i < setup->nr_cpus; i++) {
		if (setup->cpus[i].absent)
			continue;
		if (setup->is_etm)
			add_etm_block(words, &setup->cpus[i], i, setup->version);
		else
			add_spe_block(words, &setup->cpus[i], i);
	}
}

static void write_features(const struct asm_setup *setup, struct writer *w)
{
	const struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = PERF_ATTR_SIZE_VER5,
		.sample_period = setup->is_etm ? 1 : PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_IDENTIFIER | (setup->timeless ? 0 : PERF_SAMPLE_TIME) |
			       (setup->is_etm ? 0 : PERF_SAMPLE_DATA_SRC),
		.read_format = PERF_FORMAT_ID,
		.mmap = 1,
		.comm = 1,
		.task = 1,
		.sample_id_all = 1,
		.mmap2 = 1,
		.comm_exec = 1,
		.context_switch = 1,
	};
	char cpuid[sizeof("0x") + 16], cpus[16];

	writer_add_event(w, &attr, setup->is_etm ? "cs_etm//" : "arm_spe_0//", (u64[]){ EVENT_ID },
			 1);
	writer_add_pmu(w, setup->is_etm ? "cs_etm" : "arm_spe_0", PMU_TYPE);
	if (setup->simulated)
		writer_add_cap(w, "simulated", "1");
	snprintf(cpuid, sizeof(cpuid), "0x%016" PRIx64, setup->cpus[0].midr);
	writer_set_string(w, FEATURE_HOSTNAME, "text-trace");
	writer_set_string(w, FEATURE_ARCH, "aarch64");
	writer_set_string(w, FEATURE_CPUID, cpuid);
	writer_set_cpus(w, setup->nr_cpus, setup->nr_cpus);
	snprintf(cpus, sizeof(cpus), "0-%u", (unsigned int)setup->nr_cpus - 1);
	writer_add_node(w, 0, 0, 0, cpus);
}

struct writer *asm_writer(struct assembler *a)
{
	struct asm_setup *setup = &a->setup;
	struct words words = {};

	if (setup->written)
		return a->writer;
	setup->written = true;
	write_features(setup, a->writer);
	writer_time_conv(a->writer, &setup->clock);
	words.items = calloc(setup->nr_cpus + 1, (CS_CPU_WORDS + CS_ETE_WORDS) * sizeof(u64));
	if (asm_allocated(a, words.items)) {
		add_metadata(setup, &words);
		writer_auxtrace_info(a->writer, setup->is_etm ? AUXTRACE_CORESIGHT : AUXTRACE_SPE,
				     words.items, words.nr);
	}
	free(words.items);
	return a->writer;
}
