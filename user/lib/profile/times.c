// SPDX-License-Identifier: MIT
#include "profile/key.h"
#include "profile/times.h"

static u64 interval_of(const struct key_context *context, u64 time)
{
	if (time == NO_TIME)
		return CELL_EMPTY;
	return (time - context->trace->times.first) / context->options->interval;
}

DEFINE_KEY_OF_SAMPLES(of_times, *words = interval_of(context, sample->time))

static void describe_time(const struct key_options *options, const u64 *words, u64 *cells)
{
	*cells = cell_if(*words != CELL_EMPTY, options->origin + *words * options->interval);
}

const struct key time_key = {
	.names = { "time", "phase" },
	.columns = { { "time", "From", CELL_TIME, IN_ALL, .absent = "?" } },
	.nr_words = 1,
	.needs = NEED_TIMES,
	.of_samples = of_times,
	.describe = describe_time,
};

static int widen(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	struct span *shared = (struct span *)arg + worker, times = *shared;

	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		if (sample->time == NO_TIME || !sample_ran(sample))
			continue;
		times.first = min(times.first, sample->time);
		times.last = max(times.last, sample->time);
	}
	*shared = times;
	return 0;
}

/* One pass for @sinks, which also finds the times of all that it sees. */
static int count_and_time(struct trace *trace, const struct sink *sinks, size_t nr,
			  struct pmukit_error *err)
{
	struct sink *all = calloc(nr + 1, sizeof(*all));
	struct span times[MAX_WORKERS];
	int ret;

	if (!all)
		return error_nomem(err);
	for (size_t i = 0; i < nr; i++)
		all[i] = sinks[i];
	all[nr] = (struct sink){ .needs = NEED_TIMES, .add = widen, .arg = times };
	for (size_t i = 0; i < MAX_WORKERS; i++)
		times[i] = (struct span){ .first = UINT64_MAX };
	ret = trace_count(trace, all, nr + 1, err);
	free(all);
	if (ret)
		return ret;
	for (size_t i = 1; i < MAX_WORKERS; i++) {
		times->first = min(times->first, times[i].first);
		times->last = max(times->last, times[i].last);
	}
	trace->times = *times;
	trace->has_times = times->first <= times->last;
	trace->source.untimed = !trace->has_times;
	return 0;
}

int trace_count_timing(struct trace *trace, const struct sink *sinks, size_t nr,
		       struct pmukit_error *err)
{
	if (trace->has_times || filter_is_set(&trace->options.filter) ||
	    trace_offers(trace, OFFERS_RANGES))
		return trace_count(trace, sinks, nr, err);
	return count_and_time(trace, sinks, nr, err);
}

int trace_find_times(struct trace *trace, struct pmukit_error *err)
{
	const struct filter filter = trace->options.filter;
	int ret = 0;

	trace->options.filter = (struct filter){};
	if (!trace->has_times && !trace->source.untimed)
		ret = count_and_time(trace, NULL, 0, err);
	trace->options.filter = filter;
	if (ret || trace->has_times)
		return ret;
	return error_set(err, ENODATA, "nothing in %s has a time; record with timestamps",
			 trace->input.name);
}
