// SPDX-License-Identifier: MIT
#include "export/stacks.h"

ssize_t stacks_add(struct exporter *e, struct map *stacks, u64 parent, const char *name,
		   struct image *image)
{
	struct stack_key key = { .parent = parent };
	struct stack *stack;

	if (!name)
		name = image ? image_name(image) : "[unknown]";
	key.name = intern(&e->names, name);
	key.program = image ? export_program(e, image) : NULL;
	if (!key.name || (image && !key.program))
		return -ENOMEM;
	stack = map_get(stacks, &key);
	return stack ? (ssize_t)map_index(stacks, stack) : -ENOMEM;
}

void stacks_show(struct map *stacks, const struct export_program *program)
{
	map_for_each(struct stack, stack, stacks) {
		u64 parent = stack->key.parent;

		stack->shown = !program || stack->key.program == program ||
			       (parent != NO_STACK && stack_at(stacks, parent)->shown);
	}
}
