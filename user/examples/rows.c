// SPDX-License-Identifier: MIT
/*
 * Print the rows of a recording; or, with no argument, of SPE bytes as they come on standard input:
 *
 *	cc rows.c $(pkg-config --cflags --libs pmukit) -o rows && ./rows perf.data
 */
#include <inttypes.h>
#include <stdio.h>

#include <pmukit/trace.h>

static int print_rows(struct pmukit_trace *trace, struct pmukit_error *err)
{
	const struct pmukit_row *row;
	int ret;

	while ((ret = pmukit_trace_next(trace, &row, err)) > 0) {
		const char *symbol = pmukit_trace_symbol(trace);

		if (row->kind == PMUKIT_ROW_SPE)
			printf("%#" PRIx64 " %s: latency %d\n", row->address, symbol ? symbol : "?",
			       row->total_latency);
		if (row->kind == PMUKIT_ROW_RANGE)
			printf("%#" PRIx64 " %s: %" PRId64 " instructions\n", row->address,
			       symbol ? symbol : "?", row->instructions);
	}
	return ret;
}

/* A program with a ring of its own would feed the bytes between aux_tail and aux_head. */
static int print_live(struct pmukit_trace *trace, struct pmukit_error *err)
{
	char bytes[4096];
	size_t size;
	int ret;

	do {
		size = fread(bytes, 1, sizeof(bytes), stdin);
		ret = pmukit_trace_feed(trace, bytes, size, !size, err);
		if (!ret)
			ret = print_rows(trace, err);
	} while (size && !ret);
	return ret;
}

int main(int argc, char **argv)
{
	const struct pmukit_loss *loss;
	struct pmukit_trace *trace;
	struct pmukit_error err;

	trace = argc > 1 ? pmukit_trace_open(argv[1], NULL, &err) :
			   pmukit_trace_open_live(NULL, &err);
	if (!trace || (argc > 1 ? print_rows(trace, &err) : print_live(trace, &err))) {
		fprintf(stderr, "rows: %s\n", err.message);
		pmukit_trace_close(trace);
		return 1;
	}
	for (size_t i = 0; (loss = pmukit_trace_loss(trace, i)); i++)
		fprintf(stderr, "rows: %s, %" PRIu64 " bytes: %s\n", loss->reason, loss->bytes,
			loss->cure);
	pmukit_trace_close(trace);
	return 0;
}
