// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a perf.data, through every pass. Each must account for every byte of the trace. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/contents.h"
#include "report/listing.h"
#include "report/overview.h"
#include "report/views.h"

static int discard(void *arg, const void *text, size_t size)
{
	return 0;
}

static void check_sum(const struct trace *trace, int ret)
{
	const struct trace_summary *summary = &trace->summary;
	const struct tally *tally = &summary->tally;

	assert(ret ||
	       tally->decoded + tally->padding + tally->undecodable == trace->input.trace_bytes);
}

static void decode(struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;
	static const struct writer *const writers[] = { &text_writer, &csv_writer, &jsonl_writer };
	const struct text_sink output = { .write = discard };
	struct table *table;
	struct bytes lines = {};
	u64 records;

	check_sum(trace, contents_survey(trace, NULL));
	records = summary->tally.records;
	for (size_t i = 0; i < trace->input.recording.file.events.nr; i++)
		free(contents_event(trace, i));
	table = listing_table(trace, NULL, LISTING_WITH_LOCATIONS, NULL);
	check_sum(trace,
		  table_write(table, writers[trace->input.file.size % 3], NULL, &output, NULL));
	table_free(table);
	assert(records == summary->tally.records);
	check_sum(trace, trace_dump(trace, &output, NULL));
	table_free(tree_table(&(struct trace_list){ &trace, 1, 1 }, SIZE_MAX, NULL));
	overview_warnings(&lines, trace);
	array_free(&lines);
}

/* The sanitizer sees a read past the end of these bytes, but not past the end of a mapped file. */
static void walk(const u8 *data, size_t size)
{
	struct process_table *processes = process_table_new();
	struct recording recording = {};
	struct tally tally;

	tally_init(&tally);
	recording_read(&recording, &(struct mapped_file){ data, size }, "input", processes, &tally,
		       NULL);
	recording_free(&recording);
	tally_free(&tally);
	process_table_free(processes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("perf.data", 0);
	ssize_t written = write(fd, data, size);
	struct trace *trace;
	char path[32];

	assert(written == size);
	walk(data, size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	trace = trace_open(path, &(struct trace_options){ .source.samples = true, .workers = 1 },
			   NULL);
	if (trace)
		decode(trace);
	trace_close(trace);
	close(fd);
	return 0;
}
