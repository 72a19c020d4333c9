// SPDX-License-Identifier: MIT
/* The keys of who ran the code, and where. */
#include "profile/key.h"

DEFINE_KEY_OF_SAMPLES(thread_words, {
	words[0] = cell_of_id(sample->context.pid);
	words[1] = cell_of_id(sample->context.tid);
	words[2] = cell_of_text(sample->context.comm);
})

const struct key thread_key = {
	.names = { "thread", "tid" },
	.columns = { PID_COLUMN,
		     { "tid", "TID", CELL_NUMBER, IN_ALL, .absent = "?" },
		     { "comm", "Thread", CELL_TEXT, IN_ALL, .absent = NULL } },
	.nr_words = 3,
	.per_recording = true,
	.of_samples = thread_words,
};

DEFINE_KEY_OF_SAMPLES(process_words, {
	words[0] = cell_of_id(sample->context.pid);
	words[1] = (uintptr_t)context->trace->input.processes;
	words[2] = ~sample->when;
})

/* A process has the name that its main thread had at the time of its last sample. */
static void describe_process(const struct key_options *options __maybe_unused, const u64 *words,
			     u64 *cells)
{
	const struct process_table *processes = (const void *)(uintptr_t)words[1];
	const struct thread *thread = NULL;
	struct span times;

	if (words[0] != CELL_EMPTY)
		thread = process_find_thread(processes, words[0], ~words[2], &times);
	cells[0] = words[0];
	cells[1] = cell_of_text(thread ? thread->comm : NULL);
}

const struct key process_key = {
	.names = { "process", "pid" },
	.columns = { PID_COLUMN, { "comm", "Process", CELL_TEXT, IN_ALL, .appended = true } },
	.nr_words = 2,
	.nr_lowest = 1,
	.first_cell = 1,
	.needs = NEED_CLOCK,
	.per_recording = true,
	.of_samples = process_words,
	.describe = describe_process,
};

DEFINE_KEY_OF_SAMPLES(cpu_words, words[0] = cell_of_id(sample->context.cpu))

const struct key cpu_key = {
	.names = { "cpu" },
	.columns = { { "cpu", "CPU", CELL_NUMBER, IN_ALL, .absent = "?" } },
	.nr_words = 1,
	.per_recording = true,
	.of_samples = cpu_words,
};

DEFINE_KEY_OF_SAMPLES(recording_words, words[0] = cell_of_text(context->trace->input.name))

const struct key recording_key = {
	.names = { "recording", "input" },
	.columns = { { "recording", "Recording", CELL_PATH, IN_ALL, .appended = true } },
	.nr_words = 1,
	.of_samples = recording_words,
};
