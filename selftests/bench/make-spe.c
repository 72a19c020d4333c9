// SPDX-License-Identifier: GPL-2.0
/*
 * make-spe RECORDS PROGRAM PROGRAM 1<>FILE: a seeded SPE recording for benchmarks. Two processes
 * take turns on four CPUs. Each program has 2,000 functions of 256 bytes from 0x401000 on, and a few
 * of those get most of the 64-byte records.
 */
#include "spe_recording.h"

#define CPUS	      4
#define FIRST_PID     4100
#define FUNCTIONS     2000
#define FUNCTION_SIZE 256

static unsigned int random_source(void)
{
	unsigned int dice = random_below(&seed, 100);

	if (dice < 94)
		return dice < 85 ? SPE_SOURCE_L1 : SPE_SOURCE_L2;
	return dice < 98 ? SPE_SOURCE_SYSTEM_CACHE : SPE_SOURCE_DRAM;
}

static void add_record(u32 cpu)
{
	u64 function = FUNCTIONS * pow(random_fraction(), 6);
	u64 pc = TEXT + FUNCTION_SIZE * function + 4 * random_below(&seed, FUNCTION_SIZE / 4);
	unsigned int dice = random_below(&seed, 100), source = dice < 50 ? random_source() : 0;
	u8 *p = start_record(cpu, pc, source * source);

	if (dice < 50)
		put_access(p, dice < 15, 0xffff80000000 + 8 * random_below(&seed, 1 << 18), source);
	else if (dice < 70)
		put_branch(p, pc, FUNCTION_SIZE);
	else
		put_other(p);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: make-spe RECORDS PROGRAM PROGRAM 1<>FILE");
	start_recording(CPUS);
	for (u32 i = 0; i < 2; i++) {
		switch_to(0, FIRST_PID + i, FIRST_PID + i);
		writer_comm(w, origin_on(0), basename(argv[2 + i]), true);
		map_program(0, argv[2 + i], TEXT, FUNCTIONS * FUNCTION_SIZE);
	}
	for (u64 i = 0, nr = strtoull(argv[1], NULL, 0); i < nr; i++) {
		u32 cpu = i % CPUS, pid = rings[cpu].running.pid;

		if (!pid || !random_below(&seed, 500))
			switch_to(cpu, FIRST_PID + (pid == FIRST_PID),
				  FIRST_PID + (pid == FIRST_PID));
		add_record(cpu);
		if (rings[CPUS - 1].size == sizeof(rings->bytes))
			flush_rings();
	}
	finish_recording();
	return 0;
}
