// SPDX-License-Identifier: MIT
/* llvm-profgen's unsymbolized profile: ranges, then branches. */
#include "export/flow.h"

/* It rounds the code segment's address down to this, whatever the page size. */
#define PROFGEN_PAGE 0x1000
/* Its own address for code in other programs. A branch from there counts a function's entries. */
#define PROFGEN_OUTSIDE 1

static void put_section(const struct edge_list *edges, u64 base, const char *joint, FILE *out)
{
	size_t nr = 0;

	array_for_each(edge, edges)
		nr += edge->to != OUTSIDE;
	fprintf(out, "%zu\n", nr);
	array_for_each(edge, edges) {
		u64 from = edge->from == OUTSIDE ? PROFGEN_OUTSIDE : edge->from;

		if (edge->to != OUTSIDE)
			print_edge(out, from - base, joint, edge->to - base, edge->count);
	}
}

static int write_profgen(struct exporter *e, const struct export_program *program, FILE *out)
{
	u64 base = first_segment_address(program->image, true) / PROFGEN_PAGE * PROFGEN_PAGE;
	const struct program_flow *flow = flow_finish(e, program);

	if (!flow)
		return -ENOMEM;
	put_section(&flow->runs, base, "-", out);
	put_section(&flow->branches, base, "->", out);
	return 0;
}

const struct export_format profgen_format = {
	.name = "llvm-profgen",
	.suffix = ".profgen",
	.write = write_profgen,
	COMPILER_FORMAT,
};
