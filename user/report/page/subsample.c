// SPDX-License-Identifier: MIT
#include <math.h>

#include "report/page/subsample.h"

/* Steele, Lea and Flood's SplitMix64. */
static u64 next_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

/* Gaps between independent choices are geometric, so what is passed over costs nothing. */
static u64 next_gap(const struct subsample *subsample, struct chooser *chooser)
{
	double uniform = ldexp((next_random(&chooser->random) >> 11) + 1, -53);

	return log(uniform) / log1p(-1.0 / subsample->weight);
}

static void start(void *arg, unsigned int worker, size_t chunk)
{
	struct subsample *subsample = arg;
	struct chooser *chooser = &subsample->choosers[worker];
	u64 seed = subsample->seed << 40 | chunk;

	chooser->random = next_random(&seed);
	chooser->skip = next_gap(subsample, chooser);
}

static int pass_on(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	const struct subsample *subsample = arg;
	int ret = 0;

	for (size_t i = 0; !ret && nr && i < subsample->nr_sinks; i++)
		ret = subsample->sinks[i].add(subsample->sinks[i].arg, worker, samples, nr);
	return ret;
}

/* Narrow @sample to one run of its instruction number @index. */
static void take_instruction(struct sample *sample, u64 index)
{
	struct sample rest;

	sample->count = 1;
	if (sample->kind != SAMPLE_RANGE)
		return;
	while (sample_split(sample, sample->location.address, &rest) && index--)
		*sample = rest;
}

static int choose(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	struct subsample *subsample = arg;
	struct chooser *chooser = &subsample->choosers[worker];
	struct sample chosen[SAMPLE_BATCH];
	u64 skip = chooser->skip;
	size_t nr_chosen = 0;

	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		u64 weight = sample_weight(sample);

		for (; unlikely(skip < weight); skip += 1 + next_gap(subsample, chooser)) {
			int ret = 0;

			chosen[nr_chosen] = *sample;
			take_instruction(&chosen[nr_chosen], skip % sample->instructions);
			nr_chosen = (nr_chosen + 1) % SAMPLE_BATCH;
			if (!nr_chosen)
				ret = pass_on(arg, worker, chosen, SAMPLE_BATCH);
			if (ret)
				return ret;
		}
		skip -= weight;
	}
	chooser->skip = skip;
	return pass_on(arg, worker, chosen, nr_chosen);
}

static int finish(void *arg, unsigned int worker)
{
	const struct subsample *subsample = arg;
	int ret = 0;

	for (size_t i = 0; !ret && i < subsample->nr_sinks; i++) {
		if (subsample->sinks[i].finish)
			ret = subsample->sinks[i].finish(subsample->sinks[i].arg, worker);
	}
	return ret;
}

struct sink subsample_sink(struct subsample *subsample)
{
	/* Without times, ranges are counted together in ways that differ from run to run. */
	struct sink sink = {
		.needs = NEED_TIMES, .add = pass_on, .finish = finish, .arg = subsample
	};

	for (size_t i = 0; i < subsample->nr_sinks; i++)
		sink.needs |= subsample->sinks[i].needs;
	if (subsample->weight > 1) {
		sink.start = start;
		sink.add = choose;
	}
	return sink;
}
