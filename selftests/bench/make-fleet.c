// SPDX-License-Identifier: GPL-2.0
/*
 * make-fleet RECORDS SERVICE LIBRARY... 1<>FILE: a seeded SPE recording of a busy server with 192
 * CPUs. A service with two threads for each CPU takes four records in five. The rest are of short
 * jobs, each of which maps every library at a random address. Functions have 64 bytes: the service
 * has 23,080 and each library 64. For each thousand records there are one job and 50 context
 * switches, and for each two records one cache line.
 */
#include "spe_recording.h"

#define SERVICE_PID	   1000
#define FIRST_JOB_PID	   100000
#define FUNCTION_SIZE	   64
#define SERVICE_SIZE	   (23080 * FUNCTION_SIZE)
#define LIBRARY_SIZE	   (64 * FUNCTION_SIZE)
#define LIBRARY_STRIDE	   0x10000
#define HEAP		   0xfff000000000
#define RECORDS_PER_JOB	   1000
#define RECORDS_PER_SWITCH 20
#define RECORDS_PER_ROUND  (MAX_CPUS * 2048UL)

static struct {
	u32 pid;
	u32 cpu;
	u64 base;
} job = { .pid = FIRST_JOB_PID };

static char **libraries;
static u64 nr_libraries, nr_lines;

/*
 * A number below @size, from a hot head or a long tail. A share @tail of the draws walks through all
 * the numbers, in an order that *@step keeps.
 */
static u64 skewed(u64 size, double tail, u64 *step)
{
	if (random_fraction() < tail)
		return (*step)++ * 2654435761 % size;
	return (u64)pow(size, random_fraction()) - 1;
}

static void run_service(u32 cpu)
{
	u32 first = SERVICE_PID + 2 * cpu;

	switch_to(cpu, SERVICE_PID, first + (rings[cpu].running.tid == first));
}

static void next_job(void)
{
	if (job.base) {
		writer_exit(w, origin_on(job.cpu), 1);
		run_service(job.cpu);
	}
	job.pid++;
	job.cpu = random_below(&seed, MAX_CPUS);
	job.base = 0xffff00000000 + random_below(&seed, 1 << 15) * LIBRARY_STRIDE;
	writer_fork(w, &(struct writer_origin){ 1, 1, ++now, job.cpu, 0 }, job.pid, job.pid);
	switch_to(job.cpu, job.pid, job.pid);
	writer_comm(w, origin_on(job.cpu), "job", true);
	for (u64 i = 0; i < nr_libraries; i++)
		map_program(job.cpu, libraries[i], job.base + i * LIBRARY_STRIDE, LIBRARY_SIZE);
}

/* Every second instruction is sampled. */
static u64 random_pc(bool of_job)
{
	static u64 service_step, library_step;
	u64 offset;

	if (!of_job)
		return TEXT + 8 * skewed(SERVICE_SIZE / 8, 0.13, &service_step);
	offset = 8 * skewed(nr_libraries * LIBRARY_SIZE / 8, 0.05, &library_step);
	return job.base + offset / LIBRARY_SIZE * LIBRARY_STRIDE + offset % LIBRARY_SIZE;
}

static void add_record(u32 cpu)
{
	static const u8 sources[10] = { [5] = SPE_SOURCE_L2,
					SPE_SOURCE_L2,
					SPE_SOURCE_PEER_CORE,
					SPE_SOURCE_SYSTEM_CACHE,
					SPE_SOURCE_DRAM };
	static u64 line_step;
	unsigned int dice = random_below(&seed, 100);
	unsigned int source = dice < 70 ? sources[random_below(&seed, ARRAY_SIZE(sources))] : 0;
	u64 pc = random_pc(cpu == job.cpu), line = 0;
	u8 *p = start_record(cpu, pc, source * source * (1 + 3 * pow(random_fraction(), 8)));

	if (dice < 70 && cpu != job.cpu)
		line = skewed(nr_lines, 0.9, &line_step);
	if (dice < 70)
		put_access(p, dice < 20, HEAP + 64 * line + 8 * random_below(&seed, 8), source);
	else if (dice < 85)
		put_branch(p, pc, FUNCTION_SIZE);
	else
		put_other(p);
	if (rings[cpu].size == sizeof(rings->bytes))
		flush_ring(cpu);
}

int main(int argc, char **argv)
{
	u64 nr;

	if (argc < 4)
		errx(2, "usage: make-fleet RECORDS SERVICE LIBRARY... 1<>FILE");
	nr = strtoull(argv[1], NULL, 0);
	nr_lines = nr / 2 + 1;
	libraries = argv + 3;
	nr_libraries = argc - 3;

	start_recording(MAX_CPUS);
	run_service(0);
	writer_comm(w, origin_on(0), basename(argv[2]), true);
	map_program(0, argv[2], TEXT, SERVICE_SIZE);
	for (u32 tid = SERVICE_PID + 1; tid < SERVICE_PID + 2 * MAX_CPUS; tid++)
		writer_fork(w, origin_on(0), SERVICE_PID, tid);
	for (u32 cpu = 1; cpu < MAX_CPUS; cpu++)
		run_service(cpu);

	for (u64 i = 0; i < nr; i++) {
		u32 cpu = random_below(&seed, MAX_CPUS);

		if (i % RECORDS_PER_JOB == 0)
			next_job();
		if (i % RECORDS_PER_SWITCH == 0 && cpu != job.cpu)
			run_service(cpu);
		add_record(random_below(&seed, 5) ? random_below(&seed, MAX_CPUS) : job.cpu);
		if ((i + 1) % RECORDS_PER_ROUND == 0)
			flush_rings();
	}
	finish_recording();
	return 0;
}
