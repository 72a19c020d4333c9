// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graphs: the frames from the outermost, then their weight. */
#include "base/text.h"
#include "export/stacks.h"
#include "profile/tree.h"

static void init_folded(struct exporter *e)
{
	*(struct map *)e->state = MAP_OF(struct stack);
}

static void free_folded(struct exporter *e)
{
	map_free(e->state);
}

/* The tree's own order, unlike that of its nodes, does not depend on the threads that made it. */
static bool add_tree(struct exporter *e, const struct call_tree *tree)
{
	size_t nr, nr_all;
	u32 *order = call_tree_order(tree, SIZE_MAX, &nr, &nr_all);
	u64 *stacks = calloc(tree->nodes.nr, sizeof(*stacks));
	bool ok = order && stacks;

	if (ok)
		stacks[0] = NO_STACK;
	for (size_t i = 0; ok && i < nr; i++) {
		const struct call_node *node = call_tree_at(tree, order[i]);
		ssize_t index = stacks_add(e, e->state, stacks[node->key.parent], node->key.name,
					   node->program);

		ok = index >= 0;
		stacks[order[i]] = index;
		/* Periods vary when perf samples at a frequency, so they are the fair weight. */
		if (ok)
			stack_at(e->state, index)->weight += node->self_period ?: node->self;
	}
	free(order);
	free(stacks);
	return ok;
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

struct line {
	struct bytes text;
	/* The stacks whose frames the text has now, and where each ends. */
	ARRAY(struct line_frame {
		u64 stack;
		size_t end;
	})
	frames;
	ARRAY(u64) missing;
};

/* Make @line hold the frames of a stack. It mostly shares all but one with the stack before. */
static bool move_line(struct line *line, const struct map *stacks, u64 index)
{
	/* A parent's index is below its child's, so the higher of the two is no shared frame. */
	for (;;) {
		u64 top = line->frames.nr ? line->frames.items[line->frames.nr - 1].stack :
					    NO_STACK;

		if (top == index)
			break;
		if (top + 1 > index + 1) {
			line->frames.nr--;
			continue;
		}
		if (!array_reserve(&line->missing, 1))
			return false;
		line->missing.items[line->missing.nr++] = index;
		index = stack_at(stacks, index)->key.parent;
	}
	line->text.nr = line->frames.nr ? line->frames.items[line->frames.nr - 1].end : 0;
	while (line->missing.nr) {
		size_t start = line->text.nr + 1;

		index = line->missing.items[--line->missing.nr];
		if (!bytes_append(&line->text, ";", 1) || !array_reserve(&line->frames, 1) ||
		    !text_escape(&line->text, stack_at(stacks, index)->key.name, TEXT_TERMINAL))
			return false;
		for (char *c = (char *)line->text.items + start; (c = strchr(c, ';'));)
			*c = ':';
		line->frames.items[line->frames.nr++] = (struct line_frame){ index, line->text.nr };
	}
	return true;
}

static int write_folded(struct exporter *e, const struct export_program *program, FILE *out)
{
	struct map *stacks = e->state;
	struct line line = {};
	bool ok = true;

	stacks_show(stacks, program);
	for (size_t i = 0; ok && i < stacks->nr; i++) {
		const struct stack *stack = stack_at(stacks, i);

		if (!stack->shown || !stack->weight)
			continue;
		ok = move_line(&line, stacks, i);
		if (!ok)
			break;
		fwrite_unlocked(line.text.items + 1, 1, line.text.nr - 1, out);
		fprintf(out, " %" PRIu64 "\n", stack->weight);
	}
	array_free(&line.text);
	array_free(&line.frames);
	array_free(&line.missing);
	return ok ? 0 : -ENOMEM;
}

const struct export_format folded_format = {
	.name = "folded",
	.suffix = ".folded",
	.offers = OFFERS_STACKS,
	.needs = "ETM trace, or samples with call chains",
	.combines = true,
	.state_size = sizeof(struct map),
	.init = init_folded,
	.free = free_folded,
	.collect = collect_folded,
	.write = write_folded,
};
