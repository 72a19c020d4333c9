/* SPDX-License-Identifier: GPL-2.0 */
/* What the makers of seeded SPE recordings share. Records have 64 bytes, as on a Neoverse core. */
#ifndef BENCH_SPE_RECORDING_H
#define BENCH_SPE_RECORDING_H

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wire/spe.h>

#include "perfdata/writer.h"
#include "selftests/random.h"

#define MAX_CPUS       192
#define PMU_TYPE       9
#define TEXT	       0x401000
#define TEXT_OFFSET    0x1000
#define RECORD_SIZE    64
#define BUFFER_RECORDS 4096

struct ring {
	u8 bytes[BUFFER_RECORDS * RECORD_SIZE];
	size_t size;
	u64 offset;
	struct perfdata_comm running;
};

static struct ring rings[MAX_CPUS];
static struct writer *w;
static u64 seed = 1, now = 1000;

static inline double random_fraction(void)
{
	return random_next(&seed) / 0x1.0001p64;
}

static inline u8 *put_access(u8 *p, bool store, u64 address, unsigned int source)
{
	u64 events = SPE_EV_RETIRED | SPE_EV_L1D_ACCESS | SPE_EV_TLB_ACCESS;

	events |= source >= SPE_SOURCE_L2 ? SPE_EV_L1D_REFILL : 0;
	events |= source >= SPE_SOURCE_SYSTEM_CACHE ? SPE_EV_LLC_ACCESS : 0;
	events |= source == SPE_SOURCE_DRAM ? SPE_EV_LLC_REFILL : 0;
	p = spe_put_events(spe_put_operation(p, SPE_CLASS_LDST, store), events, 2);
	p = spe_put_address(p, SPE_ADDR_VA, address);
	return spe_put_source(spe_put_counter(p, SPE_COUNTER_XLAT, 1), source, 1);
}

/* A branch stays in its function, whose size is a power of two. */
static inline u8 *put_branch(u8 *p, u64 pc, u64 function_size)
{
	unsigned int dice = random_below(&seed, 100);
	u64 events = dice < 35 ? SPE_EV_NOT_TAKEN : dice < 40 ? SPE_EV_MISPRED : 0;
	u64 target = pc - pc % function_size + 4 * random_below(&seed, function_size / 4);

	p = spe_put_operation(p, SPE_CLASS_BRANCH, SPE_BRANCH_COND);
	p = spe_put_events(p, SPE_EV_RETIRED | events, 2);
	return spe_put_address(p, SPE_ADDR_TARGET,
			       spe_code_address(dice < 35 ? pc + 4 : target, 0, true));
}

static inline u8 *put_other(u8 *p)
{
	return spe_put_events(spe_put_operation(p, SPE_CLASS_OTHER, 0), SPE_EV_RETIRED, 2);
}

/* Add a record to @cpu's ring. Returns where the packets of its operation go. */
static inline u8 *start_record(u32 cpu, u64 pc, unsigned int extra_latency)
{
	struct ring *ring = &rings[cpu];
	u8 *p = memset(ring->bytes + ring->size, 0, RECORD_SIZE);

	ring->size += RECORD_SIZE;
	spe_put_timestamp(p + RECORD_SIZE - 9, now += 100);
	p = spe_put_address(p, SPE_ADDR_PC, spe_code_address(pc, 0, true));
	p = spe_put_context(p, SPE_CONTEXT_EL1, ring->running.tid);
	p = spe_put_counter(p, SPE_COUNTER_ISSUE, 1 + random_below(&seed, 19));
	return spe_put_counter(p, SPE_COUNTER_TOTAL, 20 + random_below(&seed, 40) + extra_latency);
}

/* The origin of the next sideband record of the thread on @cpu. */
static inline const struct writer_origin *origin_on(u32 cpu)
{
	static struct writer_origin origin;

	origin = (struct writer_origin){ rings[cpu].running.pid, rings[cpu].running.tid, ++now, cpu,
					 0 };
	return &origin;
}

static inline void switch_to(u32 cpu, u32 pid, u32 tid)
{
	struct perfdata_comm from = rings[cpu].running, to = { pid, tid };

	writer_switch(w, origin_on(cpu), true, &to);
	rings[cpu].running = to;
	writer_switch(w, origin_on(cpu), false, &from);
}

static inline void map_program(u32 cpu, const char *path, u64 start, u64 size)
{
	struct perfdata_comm thread = rings[cpu].running;
	struct perfdata_mmap2 map = { .map = { thread.pid, thread.tid, start, size, TEXT_OFFSET },
				      .prot = PROT_READ | PROT_EXEC,
				      .flags = MAP_PRIVATE };

	writer_mmap2(w, origin_on(cpu), PERF_RECORD_MISC_USER, &map, path);
}

static inline void flush_ring(u32 cpu)
{
	struct ring *ring = &rings[cpu];
	struct perfdata_auxtrace where = {
		.offset = ring->offset, .ring = cpu, .tid = -1, .cpu = cpu
	};

	if (!ring->size)
		return;
	writer_aux(w, origin_on(cpu), ring->offset, ring->size, 0);
	writer_auxtrace(w, &where, &(struct iovec){ ring->bytes, ring->size }, 1);
	ring->offset += ring->size;
	ring->size = 0;
}

static inline void flush_rings(void)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		flush_ring(cpu);
	writer_finished_round(w);
}

/* The recording goes to standard output. */
static inline void start_recording(u32 nr_cpus)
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
	struct pmukit_error error;

	w = writer_new(STDOUT_FILENO, "the output", false, &error);
	if (!w)
		errx(1, "%s", error.message);
	writer_add_event(w, &attr, NULL, &id, 1);
	writer_add_pmu(w, "arm_spe_0", PMU_TYPE);
	writer_set_string(w, FEATURE_ARCH, "aarch64");
	writer_set_string(w, FEATURE_CPUID, "0x00000000413fd0c1");
	writer_set_cpus(w, nr_cpus, nr_cpus);
	writer_time_conv(w, &(struct perfdata_time_conv){ .mult = 1, .cap_user_time_zero = 1 });
	writer_auxtrace_info(w, AUXTRACE_SPE, info, ARRAY_SIZE(info));
}

static inline void finish_recording(void)
{
	struct pmukit_error error;

	flush_rings();
	if (writer_finish(w, &error))
		errx(1, "%s", error.message);
	writer_free(w);
}

#endif /* BENCH_SPE_RECORDING_H */
