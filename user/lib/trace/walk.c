// SPDX-License-Identifier: MIT
#include "trace/walk.h"

#define BATCH 128 /* stays in the first-level cache */

int trace_walk(struct trace *trace,
	       int (*visit)(void *arg, const struct trace_row *rows, size_t nr), void *arg,
	       struct pmukit_error *err)
{
	struct trace_cursor *cursor = trace_cursor_open(trace, err);
	struct trace_row rows[BATCH];
	int ret;

	if (!cursor)
		return err ? -err->code : -ENOMEM;
	while ((ret = trace_cursor_read(cursor, rows, BATCH, err)) > 0) {
		ret = visit(arg, rows, ret);
		if (ret) {
			error_raise(err, -ret, true, "cannot take the trace's rows");
			break;
		}
	}
	trace_cursor_close(cursor);
	return ret;
}
