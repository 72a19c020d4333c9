// SPDX-License-Identifier: MIT
/* The names of what a sample can be. */
#include "source/sample.h"

/* Data sources that have no name keep their number up to here, and the rest are "other". */
#define NUMBERED_SOURCES 32
#define FIRST_NUMBERED	 23

const char *const operation_names[] = { "other", "load", "store", "branch", NULL };

/* clang-format off */
const char *const data_source_names[NR_DATA_SOURCES] = {
	NULL, "any-cache", "cxl", "device", "dram", "fill-buffer", "l1", "l2", "l2-hitm", "l3",
	"l3-hitm", "l4", "local-cluster", "peer-cluster", "peer-cluster-hitm", "peer-core",
	"peer-core-hitm", "persistent", "remote", "remote-dram", "remote-hitm", "system-cache",
	"uncached",
	[FIRST_NUMBERED] =
	"source_0", "source_1", "source_2", "source_3", "source_4", "source_5", "source_6",
	"source_7", "source_8", "source_9", "source_10", "source_11", "source_12", "source_13",
	"source_14", "source_15", "source_16", "source_17", "source_18", "source_19", "source_20",
	"source_21", "source_22", "source_23", "source_24", "source_25", "source_26", "source_27",
	"source_28", "source_29", "source_30", "source_31", "other",
};
/* clang-format on */

u32 data_source_traits(const char *name)
{
	/* As in perf c2c, the cluster's and a remote chip's caches count as those of other cores. */
	bool from_peer = strstr(name, "peer") || strstr(name, "hitm") ||
			 !strcmp(name, "local-cluster") || !strcmp(name, "remote");

	for (u32 i = 1; i < FIRST_NUMBERED; i++) {
		if (!strcmp(data_source_names[i], name))
			return i << DATA_SOURCE_SHIFT | (u32)from_peer << TRAIT_PEER;
	}
	return 0;
}

u32 unnamed_data_source_traits(u64 number)
{
	return (FIRST_NUMBERED + min(number, NUMBERED_SOURCES)) << DATA_SOURCE_SHIFT;
}

const char *sample_source_name(const struct sample *sample)
{
	u32 index = sample->traits >> DATA_SOURCE_SHIFT;

	return data_source_names[index < FIRST_NUMBERED ? index : 0];
}

const char *frame_name(const struct frame *frame)
{
	const struct symbol *function = frame->inlined ?: frame->symbol;

	return function ? symbol_name(function) : frame->comm;
}

int location_compare(struct location a, struct location b)
{
	int order;

	if (a.program == b.program)
		return cmp_int(a.address, b.address);
	if (!a.program || !b.program)
		return cmp_int(!a.program, !b.program);
	order = cmp_int(image_index(a.program), image_index(b.program));
	return order ?: cmp_int(a.address, b.address);
}
