/* SPDX-License-Identifier: MIT */
/*
 * Address-space layouts that share structure. A layout is the root of a treap, 0 if empty. Mapping
 * something copies only one path of it, so every earlier layout stays readable and a fork is free.
 */
#ifndef PROCESS_LAYOUT_H
#define PROCESS_LAYOUT_H

#include "base/array.h"
#include "process/process.h"

/* From @start up to the next node's, addresses belong to @mapping, or to nothing. */
struct layout_node {
	u64 start;
	const struct mapping *mapping;
	u32 left;
	u32 right;
};

struct layouts {
	ARRAY(struct layout_node) nodes;
	size_t nr_shared; /* the nodes below this are in finished layouts, and must not change */
	bool failed;
};

/* Replace *@root by a layout that also has @mapping; false if memory ran out. */
bool layout_map(struct layouts *layouts, u32 *root, const struct mapping *mapping);

/* What is at @address, or NULL. Narrows @addresses to where that is so. */
const struct mapping *layout_find(const struct layouts *layouts, u32 root, u64 address,
				  struct span *addresses);

#endif /* PROCESS_LAYOUT_H */
