// SPDX-License-Identifier: GPL-2.0
/*
 * make-spe RECORDS PROGRAM PROGRAM 1<>FILE: a seeded SPE recording for benchmarks. Two processes
 * take turns on four CPUs. Each program has 2,000 functions of 256 bytes from 0x401000 on, and a few
 * of those get most of the 64-byte records.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wire/spe.h>

#include "perfdata/writer.h"
#include "selftests/random.h"

#define CPUS	       4
#define FIRST_PID      4100
#define PMU_TYPE       9
#define TEXT	       0x401000
#define FUNCTIONS      2000
#define FUNCTION_SIZE  256
#define RECORD_SIZE    64
#define BUFFER_RECORDS 4096

static u64 seed = 1, now = 1000;

static struct ring {
	u8 bytes[BUFFER_RECORDS * RECORD_SIZE];
	size_t size;
	u64 offset;
	u32 pid;
} rings[CPUS];

static u8 *put_access(u8 *p, bool store)
{
	unsigned int dice = random_below(&seed, 100);
	unsigned int source = dice < 85 ? SPE_SOURCE_L1 :
			      dice < 94 ? SPE_SOURCE_L2 :
			      dice < 98 ? SPE_SOURCE_SYSTEM_CACHE :
					  SPE_SOURCE_DRAM;
	u64 events = SPE_EV_RETIRED | SPE_EV_L1D_ACCESS | SPE_EV_TLB_ACCESS;

	events |= source >= SPE_SOURCE_L2 ? SPE_EV_L1D_REFILL : 0;
	events |= source >= SPE_SOURCE_SYSTEM_CACHE ? SPE_EV_LLC_ACCESS : 0;
	events |= source == SPE_SOURCE_DRAM ? SPE_EV_LLC_REFILL : 0;
	p = spe_put_events(spe_put_operation(p, SPE_CLASS_LDST, store), events, 2);
	p = spe_put_counter(p, SPE_COUNTER_TOTAL, 20 + random_below(&seed, 40) + source * source);
	p = spe_put_address(p, SPE_ADDR_VA, 0xffff80000000 + 8 * random_below(&seed, 1 << 18));
	return spe_put_source(spe_put_counter(p, SPE_COUNTER_XLAT, 1), source, 1);
}

static u8 *put_branch(u8 *p, u64 pc)
{
	unsigned int dice = random_below(&seed, 100);
	u64 events = dice < 35 ? SPE_EV_NOT_TAKEN : dice < 40 ? SPE_EV_MISPRED : 0;
	u64 target = dice < 35 ? pc + 4 : pc - pc % FUNCTION_SIZE + 4 * random_below(&seed, 64);

	p = spe_put_operation(p, SPE_CLASS_BRANCH, SPE_BRANCH_COND);
	p = spe_put_events(p, SPE_EV_RETIRED | events, 2);
	p = spe_put_counter(p, SPE_COUNTER_TOTAL, 20 + random_below(&seed, 40));
	return spe_put_address(p, SPE_ADDR_TARGET, spe_code_address(target, 0, true));
}

static void add_record(struct ring *ring)
{
	u64 function = FUNCTIONS * pow(random_next(&seed) / 0x1.0001p64, 6);
	u64 pc = TEXT + FUNCTION_SIZE * function + 4 * random_below(&seed, FUNCTION_SIZE / 4);
	u8 *p = memset(ring->bytes + ring->size, 0, RECORD_SIZE);
	unsigned int dice = random_below(&seed, 100);

	spe_put_timestamp(p + RECORD_SIZE - 9, now);
	p = spe_put_address(p, SPE_ADDR_PC, spe_code_address(pc, 0, true));
	p = spe_put_context(p, SPE_CONTEXT_EL1, ring->pid);
	p = spe_put_counter(p, SPE_COUNTER_ISSUE, 1 + random_below(&seed, 19));
	if (dice < 50) {
		put_access(p, dice < 15);
	} else if (dice < 70) {
		put_branch(p, pc);
	} else {
		p = spe_put_events(spe_put_operation(p, SPE_CLASS_OTHER, 0), SPE_EV_RETIRED, 2);
		spe_put_counter(p, SPE_COUNTER_TOTAL, 20 + random_below(&seed, 40));
	}
	ring->size += RECORD_SIZE;
}

static void switch_process(struct writer *w, u32 cpu)
{
	u32 from = rings[cpu].pid, to = from == FIRST_PID ? FIRST_PID + 1 : FIRST_PID;

	writer_switch(w, &(struct writer_origin){ from, from, now - 51, cpu, 0 }, true,
		      &(struct perfdata_comm){ to, to });
	writer_switch(w, &(struct writer_origin){ to, to, now - 50, cpu, 0 }, false,
		      &(struct perfdata_comm){ from, from });
	rings[cpu].pid = to;
}

static void flush_rings(struct writer *w)
{
	for (u32 cpu = 0; cpu < CPUS && rings[cpu].size; cpu++) {
		struct ring *ring = &rings[cpu];
		struct perfdata_auxtrace where = {
			.offset = ring->offset, .ring = cpu, .tid = -1, .cpu = cpu
		};

		writer_aux(w, &(struct writer_origin){ ring->pid, ring->pid, now + 1, cpu, 0 },
			   ring->offset, ring->size, 0);
		writer_auxtrace(w, &where, &(struct iovec){ ring->bytes, ring->size }, 1);
		ring->offset += ring->size;
		ring->size = 0;
	}
	writer_finished_round(w);
}

static void describe_machine(struct writer *w)
{
	const u64 id = 77, info[SPE_INFO_V1_WORDS] = { PMU_TYPE, 1 };
	struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = sizeof(attr),
		.sample_period = 1024,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_DATA_SRC,
		.sample_id_all = 1,
		.context_switch = 1,
	};

	writer_add_event(w, &attr, NULL, &id, 1);
	writer_add_pmu(w, "arm_spe_0", PMU_TYPE);
	writer_set_string(w, FEATURE_ARCH, "aarch64");
	writer_set_string(w, FEATURE_CPUID, "0x00000000413fd0c1");
	writer_set_cpus(w, CPUS, CPUS);
	writer_time_conv(w, &(struct perfdata_time_conv){ .mult = 1, .cap_user_time_zero = 1 });
	writer_auxtrace_info(w, AUXTRACE_SPE, info, ARRAY_SIZE(info));
}

static void start_process(struct writer *w, u32 pid, const char *path)
{
	struct writer_origin origin = { .pid = pid, .tid = pid, .time = 1 };
	struct perfdata_mmap2 map = { .map = { pid, pid, TEXT, FUNCTIONS * FUNCTION_SIZE, 0x1000 },
				      .prot = PROT_READ | PROT_EXEC,
				      .flags = MAP_PRIVATE };

	writer_comm(w, &origin, basename(path), true);
	origin.time++;
	writer_mmap2(w, &origin, PERF_RECORD_MISC_USER, &map, path);
}

int main(int argc, char **argv)
{
	struct pmukit_error err = { .message = "usage: make-spe RECORDS PROGRAM PROGRAM 1<>FILE" };
	struct writer *w = argc == 4 ? writer_new(STDOUT_FILENO, "the output", false, &err) : NULL;
	int ret = 1;

	if (w) {
		describe_machine(w);
		start_process(w, FIRST_PID, argv[2]);
		start_process(w, FIRST_PID + 1, argv[3]);
		for (u64 i = 0, nr = strtoull(argv[1], NULL, 0); i < nr; i++) {
			now += 100;
			if (!rings[i % CPUS].pid || !random_below(&seed, 500))
				switch_process(w, i % CPUS);
			add_record(&rings[i % CPUS]);
			if (i + 1 == nr || rings[CPUS - 1].size == sizeof(rings->bytes))
				flush_rings(w);
		}
		ret = writer_finish(w, &err);
		writer_free(w);
	}
	if (ret)
		fprintf(stderr, "make-spe: %s\n", err.message);
	return !!ret;
}
