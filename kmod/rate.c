// SPDX-License-Identifier: GPL-2.0
/* How fast each event counts, and which events are levels. */
#include <linux/slab.h>

#include "core.h"

#define SNAPSHOT ".snapshot"

static int add_rate(struct tpmu_device *td, const char *item)
{
	struct tpmu_rate *rate = &td->rates[td->nr_rates++];
	const char *colon = strrchr(item, ':');
	char text[32];
	u64 number;

	if (!colon || strscpy(text, colon + 1, sizeof(text)) < 0 ||
	    tpmu_parse_u64(strim(text), &number) || number > TEST_PMU_MAX_RATE)
		return tpmu_explain(td->why, -EINVAL,
				    "rate '%.80s' is not TERMS:N, with a whole N from 0 to %d",
				    item, TEST_PMU_MAX_RATE);
	rate->rate = number;
	return tpmu_terms_parse(td, item, colon - item, &rate->match, td->why);
}

/* The length of NAME if @file is NAME.snapshot; otherwise 0. */
static size_t snapshot_alias(const char *file)
{
	const char *dot = strrchr(file, '.');

	return dot && !strcmp(dot, SNAPSHOT) ? dot - file : 0;
}

static int count_level(struct tpmu_device *td, const char *file)
{
	if (snapshot_alias(file))
		td->nr_rates++;
	return 0;
}

static int add_level(struct tpmu_device *td, const char *file)
{
	struct tpmu_rate *level = &td->rates[td->nr_rates];
	size_t length = snapshot_alias(file);
	struct tpmu_refusal ignored;

	/* Aliases are not checked, so that tools can be tried with bad ones. */
	if (length && !tpmu_terms_parse(td, file, length, &level->match, &ignored)) {
		level->is_level = true;
		td->nr_rates++;
	}
	return 0;
}

/* Needs the final layout and the aliases. */
int tpmu_rates_init(struct tpmu_device *td)
{
	unsigned int nr = td->description->lists[TPMU_RATES].nr;
	bool has_levels = td->tpmu.model->is_core || td->tpmu.model->is_uncore;

	tpmu_files_for_each(td, "events", count_level);
	td->rates = kvzalloc_objs(*td->rates, nr + td->nr_rates);
	if (!td->rates)
		return -ENOMEM;
	td->nr_rates = 0;
	for (int i = 0; i < nr; i++) {
		int err = add_rate(td, td->description->lists[TPMU_RATES].items[i]);

		if (err)
			return err;
	}
	return has_levels ? tpmu_files_for_each(td, "events", add_level) : 0;
}

static unsigned int match_width(const struct tpmu_match *match)
{
	unsigned int bits = 0;

	for (int word = 0; word < TEST_PMU_NR_WORDS; word++)
		bits += hweight64(match->mask[word]);
	return bits;
}

/* The rate that tests the most bits wins, and of those the last. With none, it counts ns. */
void tpmu_rate_choose(const struct tpmu_device *td, struct tpmu_counter *counter)
{
	unsigned int widest = 0;

	counter->rate = NSEC_PER_USEC;
	for (int i = 0; i < td->nr_rates; i++) {
		const struct tpmu_rate *rate = &td->rates[i];

		if (!tpmu_matches(&rate->match, counter->config))
			continue;
		if (rate->is_level) {
			counter->is_level = true;
		} else if (match_width(&rate->match) >= widest) {
			widest = match_width(&rate->match);
			counter->rate = rate->rate;
		}
	}
}
