/* SPDX-License-Identifier: MIT */
/* The call stacks of several recordings, merged by name and program. */
#ifndef EXPORT_STACKS_H
#define EXPORT_STACKS_H

#include <sys/types.h>

#include "export/exporter.h"

/* As a parent: the stack's only frame is a thread's name. */
#define NO_STACK UINT64_MAX

struct stack {
	struct stack_key {
		u64 parent; /* an index below this stack's */
		const char *name;
		struct export_program *program; /* NULL for a thread, and in no mapping */
	} key;
	u64 weight;
	bool shown;
};

/*
 * The index in @stacks of @parent with one more frame, or -ENOMEM. A frame with no @name takes that
 * of @image, which may be NULL too.
 */
ssize_t stacks_add(struct exporter *e, struct map *stacks, u64 parent, const char *name,
		   struct image *image);
/* Mark the stacks that pass through @program as shown, or all of them if it is NULL. */
void stacks_show(struct map *stacks, const struct export_program *program);

static inline struct stack *stack_at(const struct map *stacks, size_t index)
{
	return (struct stack *)stacks->entries + index;
}

#endif /* EXPORT_STACKS_H */
