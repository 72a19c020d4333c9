// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graphs: the frames from the outermost, then their weight. */
#include "base/text.h"
#include "export/stacks.h"
#include "profile/tree.h"

static void init_folded(struct exporter *e)
{
	stacks_init(e->state, 1);
}

static void free_folded(struct exporter *e)
{
	map_free(e->state);
}

static bool add_tree(struct exporter *e, const struct call_tree *tree)
{
	u64 *stacks = calloc(tree->nodes.nr, sizeof(*stacks));
	ssize_t index = stacks ? 0 : -ENOMEM;

	for (size_t i = 1; index >= 0 && i < tree->nodes.nr; i++) {
		const struct call_node *node = call_tree_at(tree, i);
		u64 parent = node->key.parent ? stacks[node->key.parent] : NO_STACK;

		if (!node->total)
			continue;
		index = stacks_add(e, e->state, parent, node->key.name,
				   (struct location){ .program = node->program });
		stacks[i] = index;
		/* Periods vary when perf samples at a frequency, so they are the fair weight. */
		if (index >= 0)
			stack_at(e->state, index)->values[0] += node->self_period ?: node->self;
	}
	free(stacks);
	return index >= 0;
}

static int collect_folded(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct call_tree tree;
	int ret = call_tree_init(&tree) ? call_tree_add(&tree, trace, err) : error_nomem(err);

	if (!ret && !add_tree(e, &tree))
		ret = error_nomem(err);
	call_tree_free(&tree);
	return ret;
}

/* @line holds the stack before this one. @ends says where its frame of each depth ends. */
static bool put_stack(const struct stack *stack, struct bytes *line, size_t *ends, FILE *out)
{
	size_t start;

	line->nr = stack->depth ? ends[stack->depth - 1] : 0;
	if (stack->depth && !bytes_append(line, ";", 1))
		return false;
	start = line->nr;
	if (!text_escape(line, stack->key.name, TEXT_TERMINAL))
		return false;
	for (char *c = (char *)line->items + start; (c = strchr(c, ';'));)
		*c = ':';
	ends[stack->depth] = line->nr;
	if (stack->shown && stack->values[0])
		fprintf(out, "%s %" PRIu64 "\n", line->items, stack->values[0]);
	return true;
}

static int write_folded(struct exporter *e, const struct export_program *program, FILE *out)
{
	struct map *stacks = e->state;
	size_t *ends = calloc(stacks->nr, sizeof(*ends));
	u32 *order = stacks_order(stacks);
	bool ok = ends && order;
	struct bytes line = {};

	stacks_show(stacks, program);
	for (size_t i = 0; ok && i < stacks->nr; i++)
		ok = put_stack(stack_at(stacks, order[i]), &line, ends, out);
	array_free(&line);
	free(order);
	free(ends);
	return ok ? 0 : -ENOMEM;
}

const struct export_format folded_format = {
	.name = "folded",
	.suffix = ".folded",
	.offers = OFFERS_STACKS,
	.needs = "call stacks",
	.combines = true,
	.state_size = sizeof(struct map),
	.init = init_folded,
	.free = free_folded,
	.collect = collect_folded,
	.write = write_folded,
};
