// SPDX-License-Identifier: MIT
/* BOLT's pre-aggregated profile. It takes the file's own addresses, whatever its type. */
#include "export/exporter.h"

static void put_location(FILE *out, u64 address)
{
	if (address == OUTSIDE)
		fputs(" X:0", out);
	else
		fprintf(out, " %" PRIx64, address);
}

/* Runs arrive in order, and @held waits in case the next is the same one. */
static void put_run(FILE *out, struct flow *held, u64 first, u64 last, u64 count)
{
	if (held->key.from == first && held->key.to == last) {
		held->count += count;
		return;
	}
	if (held->count)
		fprintf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", held->key.from,
			held->key.to, held->count);
	*held = (struct flow){ .key = { first, last }, .count = count };
}

static int by_start(const void *address, const void *run)
{
	return cmp_int(*(const u64 *)address, ((const struct flow *)run)->key.from);
}

/*
 * BOLT counts the edges between blocks that a run crosses. So a run that went on, past an untaken
 * branch or a call that came back, must reach the next instruction for that edge to count.
 */
static u64 times_onward(const struct profile *profile, const struct flow *run)
{
	const struct flow_list *runs = &profile->runs;

	if (image_find_symbol(profile->image, run->key.to) !=
	    image_find_symbol(profile->image, run->next))
		return 0;
	if (run->calls && bsearch(&run->next, runs->items, runs->nr, sizeof(*run), by_start))
		return run->falls + run->calls;
	return run->falls;
}

static int write_bolt(struct exporter *e __maybe_unused, struct profile *profile, FILE *out)
{
	struct flow held = {};

	array_for_each(branch, &profile->branches) {
		fputc('B', out);
		put_location(out, branch->key.from);
		put_location(out, branch->key.to);
		fprintf(out, " %" PRIu64 " %" PRIu64 "\n", branch->count, branch->mispredicts);
	}
	array_for_each(run, &profile->runs) {
		u64 onward = times_onward(profile, run);

		put_run(out, &held, run->key.from, run->key.to, run->count - onward);
		put_run(out, &held, run->key.from, run->next, onward);
	}
	put_run(out, &held, OUTSIDE, OUTSIDE, 0);
	return 0;
}

const struct export_format bolt_format = {
	.suffix = ".bolt",
	.takes_spe = true,
	.collect = export_collect_flow,
	.obstacle = export_flow_obstacle,
	.write = write_bolt,
};
