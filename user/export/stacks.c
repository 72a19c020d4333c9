// SPDX-License-Identifier: MIT
#include "export/stacks.h"

void stacks_init(struct map *stacks, size_t nr_values)
{
	*stacks = MAP_OF(struct stack);
	stacks->entry_size += nr_values * sizeof(u64);
}

ssize_t stacks_add(struct exporter *e, struct map *stacks, u64 parent, const char *name,
		   struct location location)
{
	struct stack_key key = { .parent = parent, .address = location.address };
	struct image *image = location.program;
	struct stack *stack;

	if (!name)
		name = image ? image_name(image) : "[unknown]";
	key.name = intern(&e->names, name);
	key.program = image ? export_program(e, image) : NULL;
	stack = key.name && (key.program || !image) ? map_get(stacks, &key) : NULL;
	if (!stack)
		return -ENOMEM;
	stack->depth = parent == NO_STACK ? 0 : stack_at(stacks, parent)->depth + 1;
	return map_index(stacks, stack);
}

void stacks_show(struct map *stacks, const struct export_program *program)
{
	for (size_t i = 0; i < stacks->nr; i++) {
		struct stack *stack = stack_at(stacks, i);

		stack->shown = !program || stack->key.program == program ||
			       (stack->depth && stack_at(stacks, stack->key.parent)->shown);
	}
}

/* Parents before their children, and the children of one parent together. */
static int compare_stacks(const void *left, const void *right, void *stacks)
{
	const struct stack_key *a = &stack_at(stacks, *(const u32 *)left)->key;
	const struct stack_key *b = &stack_at(stacks, *(const u32 *)right)->key;

	if (a->parent != b->parent)
		return cmp_int(a->parent + 1, b->parent + 1);
	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (a->program == b->program)
		return cmp_int(a->address, b->address);
	if (!a->program || !b->program)
		return a->program ? 1 : -1;
	return export_compare_programs(&a->program, &b->program);
}

u32 *stacks_order(const struct map *stacks)
{
	size_t nr = stacks->nr;
	u32 *sorted = calloc(nr + 1, sizeof(*sorted)), *order = calloc(nr + 1, sizeof(*order));
	/* By index + 1. First how many stacks extend each, and then where the next of those goes. */
	u32 *places = calloc(nr + 1, sizeof(*places));

	if (!sorted || !order || !places) {
		free(order);
		order = NULL;
		nr = 0;
	}
	for (size_t i = nr; i--;) {
		sorted[i] = i;
		if (stack_at(stacks, i)->depth)
			places[stack_at(stacks, i)->key.parent + 1] += places[i + 1] + 1;
	}
	if (nr)
		qsort_r(sorted, nr, sizeof(*sorted), compare_stacks, (void *)stacks);
	for (size_t i = 0; i < nr; i++) {
		u32 *next = &places[stack_at(stacks, sorted[i])->key.parent + 1], place = *next;

		order[place] = sorted[i];
		*next += places[sorted[i] + 1] + 1;
		places[sorted[i] + 1] = place + 1;
	}
	free(sorted);
	free(places);
	return order;
}
