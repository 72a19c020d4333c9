// SPDX-License-Identifier: GPL-2.0
/*
 * make-samples PROGRAM SAMPLE... 1<>FILE: a recording of cpu-clock samples in a program that
 * "pmukit asm" wrote. A SAMPLE is a list of offsets into its code, as in "20,12,4 8>16 0>8": the call
 * chain from the innermost, then the branches from the newest. Each has a period of 1,000.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perfdata/writer.h"

#define TEXT	  0x401000
#define PID	  100
#define MAX_WORDS 256

static void put_sample(struct writer *w, char *text, u64 time)
{
	u64 words[MAX_WORDS] = { 0, (u64)PID << 32 | PID, time, 1000, 1, PERF_CONTEXT_USER };
	u64 *nr = &words[4], *next = &words[6];

	if (strlen(text) > MAX_WORDS / 2)
		errx(1, "the sample is too long");
	do {
		*next++ = TEXT + strtoull(text, &text, 0);
		++*nr;
	} while (*text == ',' && text++);
	words[0] = words[6];
	for (nr = next++; *text == ' '; ++*nr, next += 3) {
		next[0] = TEXT + strtoull(text + 1, &text, 0);
		next[1] = TEXT + strtoull(text + !!*text, &text, 0);
	}
	writer_record(w, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words,
		      (next - words) * sizeof(u64), NULL, NULL);
}

int main(int argc, char **argv)
{
	const struct writer_origin origin = { .pid = PID, .tid = PID, .time = 1 };
	const struct perfdata_mmap2 map = { .map = { PID, PID, TEXT, 0x1000, 0x1000 },
					    .prot = PROT_READ | PROT_EXEC };
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
		.sample_id_all = 1,
	};
	struct pmukit_error error = { .message = "usage: make-samples PROGRAM SAMPLE... 1<>FILE" };
	struct writer *w = argc > 2 ? writer_new(STDOUT_FILENO, "the output", false, &error) : NULL;

	if (!w)
		errx(1, "%s", error.message);
	writer_add_event(w, &attr, "cpu-clock", &(u64){ 1 }, 1);
	writer_set_string(w, FEATURE_ARCH, "aarch64");
	writer_comm(w, &origin, basename(argv[1]), true);
	writer_mmap2(w, &origin, PERF_RECORD_MISC_USER, &map, argv[1]);
	for (int i = 2; i < argc; i++)
		put_sample(w, argv[i], 1000L * i);
	if (writer_finish(w, &error))
		errx(1, "%s", error.message);
	writer_free(w);
	return 0;
}
