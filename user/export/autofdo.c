// SPDX-License-Identifier: MIT
/* AutoFDO's text profile: ranges, then single addresses, then branches. */
#include "export/flow.h"

static u64 offset_of(const struct exporter *e, struct image *image, u64 address)
{
	u64 offset = 0;

	if (e->options->first_segment)
		return address - first_segment_address(image, false);
	image_address_to_offset(image, address, &offset);
	return offset;
}

static bool is_inside(const struct edge *edge)
{
	return edge->from != OUTSIDE && edge->to != OUTSIDE;
}

static void put_section(const struct exporter *e, struct image *image,
			const struct edge_list *edges, const char *joint, FILE *out)
{
	size_t nr = 0;

	array_for_each(edge, edges)
		nr += is_inside(edge);
	fprintf(out, "%zu\n", nr);
	array_for_each(edge, edges) {
		if (is_inside(edge))
			print_edge(out, offset_of(e, image, edge->from), joint,
				   offset_of(e, image, edge->to), edge->count);
	}
}

static int write_autofdo(struct exporter *e, const struct export_program *program, FILE *out)
{
	const struct program_flow *flow = flow_finish(e, program);

	if (!flow)
		return -ENOMEM;
	put_section(e, program->image, &flow->runs, "-", out);
	fputs("0\n", out);
	put_section(e, program->image, &flow->branches, "->", out);
	return 0;
}

const struct export_format autofdo_format = {
	.name = "autofdo",
	.suffix = ".autofdo",
	.write = write_autofdo,
	COMPILER_FORMAT,
};
