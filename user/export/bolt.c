// SPDX-License-Identifier: MIT
/* BOLT's pre-aggregated profile. It takes the file's own addresses, whatever its type. */
#include "base/digits.h"
#include "export/exporter.h"

static char *put_location(char *p, u64 address)
{
	return address == OUTSIDE ? put_literal(p, "X:0 ") :
				    put_literal(export_put_address(p, address), " ");
}

static void put_line(FILE *out, const struct flow *flow, bool is_branch)
{
	char line[5 * PUT_ROOM], *p = stpcpy(line, is_branch ? "B " : "F ");

	p = put_decimal(put_location(put_location(p, flow->key.from), flow->key.to), flow->count);
	if (is_branch)
		p = put_decimal(put_literal(p, " "), flow->mispredicts);
	fwrite(line, put_literal(p, "\n") - line, 1, out);
}

/* Runs arrive in order, and @held waits in case the next is the same one. */
static void put_run(FILE *out, struct flow *held, u64 first, u64 last, u64 count)
{
	if (held->key.from == first && held->key.to == last) {
		held->count += count;
		return;
	}
	if (held->count)
		put_line(out, held, false);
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

	if (!run->falls && !run->calls)
		return 0;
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

	array_for_each(branch, &profile->branches)
		put_line(out, branch, true);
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
