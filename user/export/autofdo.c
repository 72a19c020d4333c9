// SPDX-License-Identifier: MIT
/* AutoFDO's text profile: ranges, then single addresses, then branches. */
#include "export/exporter.h"

static u64 location(const struct exporter *e, const struct profile *profile, u64 address)
{
	u64 offset = 0;

	if (e->options->first_segment)
		return address - export_segment_address(profile, false);
	image_address_to_offset(profile->image, address, &offset);
	return offset;
}

static bool is_inside(const struct flow *flow)
{
	return flow->key.from != OUTSIDE && flow->key.to != OUTSIDE;
}

static void put_section(const struct exporter *e, const struct profile *profile,
			const struct flow_list *flows, const char *joint, FILE *out)
{
	size_t nr = 0;

	array_for_each(flow, flows)
		nr += is_inside(flow);
	fprintf(out, "%zu\n", nr);
	array_for_each(flow, flows) {
		if (is_inside(flow))
			export_print_flow(out, location(e, profile, flow->key.from), joint,
					  location(e, profile, flow->key.to), flow->count);
	}
}

static int write_autofdo(struct exporter *e, struct profile *profile, FILE *out)
{
	put_section(e, profile, &profile->runs, "-", out);
	fputs("0\n", out);
	put_section(e, profile, &profile->branches, "->", out);
	return 0;
}

const struct export_format autofdo_format = {
	.suffix = ".autofdo",
	.takes_spe = true,
	.collect = export_collect_flow,
	.obstacle = export_flow_obstacle,
	.write = write_autofdo,
};
