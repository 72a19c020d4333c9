// SPDX-License-Identifier: GPL-2.0
/* A snapshot directory, given as its files one after another, in the order of their names below. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "profile/trace.h"

#define SEPARATOR "\n--next file--\n"

static const char *const names[] = {
	"snapshot.ini", "trace.ini", "cpu.ini", "etm.ini", "other.ini", "code.bin", "trace.bin",
};

static char path[32] = "snapshot-XXXXXX";
static int dir = -1;

static void remove_directory(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlinkat(dir, names[i], 0);
	rmdir(path);
}

static void write_files(const u8 *data, const u8 *end)
{
	if (dir < 0 && mkdtemp(path)) {
		dir = open(path, O_DIRECTORY);
		atexit(remove_directory);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const u8 *next = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR));
		int fd = openat(dir, names[i], O_WRONLY | O_CREAT | O_TRUNC, 0600);

		if (fd < 0 || write(fd, data, (next ?: end) - data) < 0 || close(fd))
			abort();
		data = next ? next + strlen(SEPARATOR) : end;
	}
}

static void check_sum(const struct trace *trace, u64 *ranges)
{
	const struct trace_summary *summary = &trace->summary;
	const struct tally *tally = &summary->tally;

	if (tally->decoded + tally->padding + tally->undecodable != trace->input.trace_bytes)
		abort();
	*ranges = tally->ranges;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct trace_options options = { .workers = 1 };
	struct pmukit_error err = {};
	struct trace_cursor *cursor;
	struct sample rows[64];
	struct trace *trace;
	u64 counted, listed;

	write_files(data, data + size);
	trace = trace_open(path, &options, &err);
	if (!trace && !*err.message)
		abort();
	if (!trace)
		return 0;
	if (trace_count(trace, NULL, 0, &err))
		abort();
	check_sum(trace, &counted);
	cursor = trace_cursor_open(trace, NEED_STACKS | NEED_TARGETS, &err);
	while (trace_cursor_read(cursor, rows, ARRAY_SIZE(rows), &err) > 0)
		;
	trace_cursor_close(cursor);
	check_sum(trace, &listed);
	if (counted != listed)
		abort();
	trace_close(trace);
	return 0;
}
