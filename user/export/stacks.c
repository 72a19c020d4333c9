// SPDX-License-Identifier: MIT
/* The call stacks of several recordings, merged by name. */
#include "export/exporter.h"
#include "trace/walk.h"

static int add_node(struct exporter *e, const struct call_node *node)
{
	struct stack_key key = { .name = intern(&e->names, call_node_name(node)) };
	struct stack *stack;

	if (!key.name || !array_reserve(&e->node_stacks, 1))
		return -ENOMEM;
	key.parent = node->depth ? e->node_stacks.items[node->key.parent] : UINT64_MAX;
	key.profile = node->image ? export_profile(e, node->image) : NULL;
	stack = map_get(&e->stacks, &key);
	if (!stack || (node->image && !key.profile))
		return -ENOMEM;
	e->node_stacks.items[e->node_stacks.nr++] = map_index(&e->stacks, stack);
	return 0;
}

int export_stack_of(struct exporter *e, const struct calls *calls, size_t node, u32 *stack)
{
	while (e->node_stacks.nr <= node) {
		if (add_node(e, calls_node(calls, e->node_stacks.nr)))
			return -ENOMEM;
	}
	*stack = e->node_stacks.items[node];
	return 0;
}

static int visit(void *calls, const struct trace_row *rows, size_t nr)
{
	return calls_add(calls, rows, nr);
}

int export_follow_calls(struct exporter *e, struct trace *trace, struct calls *calls,
			struct pmukit_error *err)
{
	u32 stack;
	int ret;

	e->node_stacks.nr = 0;
	ret = trace_walk(trace, visit, calls, err);
	if (ret)
		return ret;
	calls_finish(calls);
	for (size_t i = 0; i < calls->nodes.nr; i++) {
		if (export_stack_of(e, calls, i, &stack))
			return error_nomem(err);
		export_stack(e, stack)->instructions += calls_node(calls, i)->self;
	}
	return 0;
}

void export_show_stacks(struct exporter *e, const struct profile *profile)
{
	for (size_t i = 1; i < e->stacks.nr; i++) {
		struct stack *stack = export_stack(e, i);

		stack->shown = !profile || stack->key.profile == profile ||
			       export_stack(e, stack->key.parent)->shown;
	}
}
