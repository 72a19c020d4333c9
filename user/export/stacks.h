/* SPDX-License-Identifier: MIT */
/* The call stacks of several recordings, merged by the names and programs of their frames. */
#ifndef EXPORT_STACKS_H
#define EXPORT_STACKS_H

#include <sys/types.h>

#include "export/exporter.h"

/* As a parent: the stack's only frame is a thread's name. */
#define NO_STACK UINT64_MAX

struct stack {
	struct stack_key {
		u64 parent; /* an index below this stack's */
		/* The innermost frame. */
		const char *name;
		struct export_program *program; /* NULL for a thread, and in no mapping */
		u64 address; /* of its instruction; 0 if it stands for the whole function */
	} key;
	u32 depth; /* 0 for a thread */
	bool shown;
	u64 values[]; /* the format's; 0 at first */
};

/* Each stack has @nr_values. */
void stacks_init(struct map *stacks, size_t nr_values);
/*
 * The index of @parent with one more frame, or -ENOMEM. A frame with no @name takes that of its
 * program, which may be NULL too.
 */
ssize_t stacks_add(struct exporter *e, struct map *stacks, u64 parent, const char *name,
		   struct location location);
/* Mark the stacks that pass through @program as shown, or all of them if it is NULL. */
void stacks_show(struct map *stacks, const struct export_program *program);
/*
 * The indexes of all the stacks, each followed by those that extend it, in the order of their names.
 * The caller frees the result, which is NULL if memory ran out.
 */
u32 *stacks_order(const struct map *stacks);

static inline struct stack *stack_at(const struct map *stacks, size_t index)
{
	return map_at(stacks, index);
}

#endif /* EXPORT_STACKS_H */
