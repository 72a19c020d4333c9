// SPDX-License-Identifier: MIT
/* BOLT's pre-aggregated profile. It takes the file's own addresses, whatever its type. */
#include "base/digits.h"
#include "export/flow.h"

static char *put_location(char *p, u64 address)
{
	if (address == OUTSIDE)
		return put_literal(p, "X:0 ");
	return put_literal(put_bare_hex(p, address), " ");
}

static void put_line(FILE *out, const struct edge *edge, bool is_branch)
{
	char line[5 * PUT_ROOM], *p = stpcpy(line, is_branch ? "B " : "F ");

	p = put_decimal(put_location(put_location(p, edge->from), edge->to), edge->count);
	if (is_branch)
		p = put_decimal(put_literal(p, " "), edge->mispredicts);
	fwrite_unlocked(line, put_literal(p, "\n") - line, 1, out);
}

/* Runs arrive in order, and @held waits in case the next is the same one. */
static void put_run(FILE *out, struct edge *held, u64 first, u64 last, u64 count)
{
	if (held->from == first && held->to == last) {
		held->count += count;
		return;
	}
	if (held->count)
		put_line(out, held, false);
	*held = (struct edge){ .from = first, .to = last, .count = count };
}

static int by_start(const void *address, const void *run)
{
	return cmp_int(*(const u64 *)address, ((const struct edge *)run)->from);
}

/*
 * BOLT counts the edges between blocks that a run crosses. So a run that went on, past an untaken
 * branch or a call that came back, must reach the next instruction for that edge to count.
 */
static u64 times_onward(struct image *image, const struct edge_list *runs, const struct edge *run)
{
	if (!run->falls && !run->calls)
		return 0;
	if (image_find_symbol(image, run->to) != image_find_symbol(image, run->next))
		return 0;
	if (run->calls && bsearch(&run->next, runs->items, runs->nr, sizeof(*run), by_start))
		return run->falls + run->calls;
	return run->falls;
}

static int write_bolt(struct exporter *e, const struct export_program *program, FILE *out)
{
	const struct program_flow *flow = flow_finish(e, program);
	struct edge held = {};

	if (!flow)
		return -ENOMEM;
	array_for_each(branch, &flow->branches)
		put_line(out, branch, true);
	array_for_each(run, &flow->runs) {
		u64 onward = times_onward(program->image, &flow->runs, run);

		put_run(out, &held, run->from, run->to, run->count - onward);
		put_run(out, &held, run->from, run->next, onward);
	}
	put_run(out, &held, OUTSIDE, OUTSIDE, 0);
	return 0;
}

const struct export_format bolt_format = {
	.name = "bolt",
	.suffix = ".bolt",
	.write = write_bolt,
	COMPILER_FORMAT,
};
