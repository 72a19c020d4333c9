// SPDX-License-Identifier: MIT
#include <pmukit/trace.h>

#include "profile/frames.h"
#include "profile/trace.h"

static struct trace *trace_new(const struct trace_options *options, struct pmukit_error *err)
{
	struct trace *trace = calloc(1, sizeof(*trace));

	if (!trace) {
		error_nomem(err);
		return NULL;
	}
	trace->options = *options;
	trace->options.workers = options->workers ? min(options->workers, MAX_WORKERS) :
						    jobs_default_workers();
	tally_init(&trace->summary.tally);
	return trace;
}

static int check_filter(const struct trace *trace, struct pmukit_error *err)
{
	const struct filter *filter = &trace->options.filter;
	const char *what = trace_offers(trace, OFFERS_PERIODS) ? "these samples have" :
								 "ETM trace has";

	if (trace_is_empty(trace))
		return 0;
	if ((filter->operations || filter->events || filter->min_latency) &&
	    !trace_offers(trace, OFFERS_OPERATIONS))
		return error_set(err, EINVAL, "%s no operations, events or latencies to filter by",
				 what);
	if (filter->events && !trace_offers(trace, OFFERS_EVENTS))
		return error_set(err, EINVAL, "%s no event bits to filter by", what);
	return 0;
}

/* @ret is that of opening the input. */
static struct trace *open_source(struct trace *trace, int ret, struct pmukit_error *err)
{
	if (!ret && !source_open(&trace->source, &trace->input, &trace->options.source, err) &&
	    !check_filter(trace, err))
		return trace;
	trace_close(trace);
	return NULL;
}

struct trace *trace_open(const char *path, const struct trace_options *options,
			 struct pmukit_error *err)
{
	struct trace *trace = trace_new(options, err);

	if (!trace)
		return NULL;
	return open_source(trace, input_open(&trace->input, path, &options->input, err), err);
}

struct trace *trace_open_live(const struct pmukit_etm_source *etm, struct pmukit_error *err)
{
	const struct trace_options options = {
		.source.opencsd = etm && etm->flags & PMUKIT_TRACE_OPENCSD, .workers = 1
	};
	struct trace *trace = trace_new(&options, err);

	if (!trace)
		return NULL;
	return open_source(trace, input_open_live(&trace->input, etm, err), err);
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	frame_table_free(trace->frames);
	source_close(&trace->source);
	input_close(&trace->input);
	trace_summary_free(&trace->summary);
	free(trace);
}
