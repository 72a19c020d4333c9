/* SPDX-License-Identifier: MIT */
/*
 * The call tree: a profile by stack, in which each frame also counts what ran under it. Frames of
 * several traces are one node if their names and programs are equal. Names are copied, but programs
 * point into the traces.
 */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include "base/intern.h"
#include "profile/trace.h"

/* Node 0 is the root. Its children are thread names, and theirs are functions. */
struct call_node {
	struct call_key {
		u64 parent; /* a node's index, which is always below its children's */
		const char *name; /* NULL if it is not known */
		const void *program_id; /* equal for equal builds, or else for equal paths */
		u64 entry; /* as in struct frame */
	} key;
	struct image *program; /* NULL for a thread, and in no mapping */
	const char *program_name;
	u64 address; /* of the function, in its file; or 0 */
	bool inlined;
	u32 depth; /* 0 for the root, 1 for a thread */
	/* Instructions or samples with exactly this stack, and with all that start with it. */
	u64 self, total;
	u64 self_period, total_period;
	u64 calls; /* as "called" in struct figures */
};

struct call_tree {
	struct map nodes;
	struct interned names;
	struct map frames; /* private */
};

/* False if memory ran out; free the tree even so. */
bool call_tree_init(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Make a pass over @trace, and add its samples. Fails with the reason if it has no stacks. */
int call_tree_add(struct call_tree *tree, struct trace *trace, struct pmukit_error *err);

/*
 * For a consumer with a pass of its own: the node for @frame, made if need be, with no counts; or
 * -ENOMEM. Call call_tree_forget_frames() before the frames' trace is closed.
 */
ssize_t call_tree_node(struct call_tree *tree, const struct frame *frame);
void call_tree_forget_frames(struct call_tree *tree);

/*
 * The indexes of the @limit largest nodes that have a total, but for the root. Each is followed by
 * its callees, from the largest down. Sets *@nr, and *@nr_all to what it would be with no limit.
 * The caller frees the result, which is NULL if memory ran out.
 */
u32 *call_tree_order(const struct call_tree *tree, size_t limit, size_t *nr, size_t *nr_all);

static inline struct call_node *call_tree_at(const struct call_tree *tree, size_t index)
{
	return (struct call_node *)tree->nodes.entries + index;
}

#endif /* PROFILE_TREE_H */
