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

int trace_find_times(struct trace *trace, struct pmukit_error *err)
{
	const struct filter filter = trace->options.filter;
	struct span times[MAX_WORKERS];
	const struct sink sink = { .needs = NEED_TIMES, .add = widen, .arg = times };
	int ret;

	if (trace->has_times)
		return 0;
	for (size_t i = 0; i < MAX_WORKERS; i++)
		times[i] = (struct span){ .first = UINT64_MAX };
	trace->options.filter = (struct filter){};
	ret = trace_count(trace, &sink, 1, err);
	trace->options.filter = filter;
	if (ret)
		return ret;
	for (size_t i = 1; i < MAX_WORKERS; i++) {
		times->first = min(times->first, times[i].first);
		times->last = max(times->last, times[i].last);
	}
	if (times->first > times->last)
		return error_set(err, ENODATA, "nothing in %s has a time; record with timestamps",
				 trace->input.name);
	trace->times = *times;
	trace->has_times = true;
	return 0;
}
