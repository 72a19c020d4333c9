// SPDX-License-Identifier: MIT
/* llvm-profgen's unsymbolized profile: ranges, then branches. */
#include "export/exporter.h"

/* It rounds the code segment's address down to this, whatever the page size. */
#define PROFGEN_PAGE 0x1000
/* Its own address for code in other programs. A branch from there counts a function's entries. */
#define PROFGEN_OUTSIDE 1

static void put_section(const struct flow_list *flows, u64 base, const char *joint, FILE *out)
{
	size_t nr = 0;

	array_for_each(flow, flows)
		nr += flow->key.to != OUTSIDE;
	fprintf(out, "%zu\n", nr);
	array_for_each(flow, flows) {
		u64 from = flow->key.from == OUTSIDE ? PROFGEN_OUTSIDE : flow->key.from;

		if (flow->key.to != OUTSIDE)
			export_print_flow(out, from - base, joint, flow->key.to - base,
					  flow->count);
	}
}

static int write_profgen(struct exporter *e __maybe_unused, struct profile *profile, FILE *out)
{
	u64 base = export_segment_address(profile, true) / PROFGEN_PAGE * PROFGEN_PAGE;

	put_section(&profile->runs, base, "-", out);
	put_section(&profile->branches, base, "->", out);
	return 0;
}

const struct export_format profgen_format = {
	.suffix = ".profgen",
	.takes_spe = true,
	.collect = export_collect_flow,
	.obstacle = export_flow_obstacle,
	.write = write_profgen,
};
