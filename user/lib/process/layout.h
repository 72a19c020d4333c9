/* SPDX-License-Identifier: MIT */
/*
 * What an address space holds at one time. A layout is one mapping, laid over the layout before it,
 * so every earlier layout stays readable and a fork copies nothing. NULL is the empty layout.
 *
 * Most processes have few mappings, and a lookup walks back through them. A long chain is indexed
 * by a tree (a treap), which shares its unchanged nodes with the tree of an earlier layout.
 */
#ifndef PROCESS_LAYOUT_H
#define PROCESS_LAYOUT_H

#include "base/array.h"
#include "process/process.h"

struct layout {
	struct mapping mapping;
	struct layout *before;
	u32 tree; /* if not 0, the root of a tree of all the layout's mappings */
	u16 depth; /* the mappings that a lookup walks through before it reaches a tree */
	bool is_data;
};

/* From @start up to the next node's, addresses belong to @mapping, or to nothing. */
struct layout_node {
	u64 start;
	const struct mapping *mapping;
	u32 left;
	u32 right;
};

struct layouts {
	ARRAY(struct layout_node) nodes;
	size_t nr_shared; /* the nodes below this are in finished trees, and must not change */
	bool failed;
};

/* Lay @layout's mapping over @before. These two return false if memory ran out. */
bool layout_add(struct layouts *layouts, struct layout *layout, struct layout *before);
/* Get @layout ready for a child process to build on. */
bool layout_share(struct layouts *layouts, struct layout *layout);

/* What is at @address, or NULL. Narrows @addresses to where that is so. */
const struct mapping *layout_find(const struct layouts *layouts, const struct layout *layout,
				  u64 address, struct span *addresses);

static inline bool mapping_is_data(const struct mapping *mapping)
{
	return container_of(mapping, const struct layout, mapping)->is_data;
}

#endif /* PROCESS_LAYOUT_H */
