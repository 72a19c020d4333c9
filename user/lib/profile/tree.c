// SPDX-License-Identifier: MIT
#include "base/ranks.h"
#include "profile/frames.h"
#include "profile/profile.h"
#include "profile/tree.h"

/* What a frame, a function or a program of the trace in hand stands for in the tree. */
struct known {
	const void *key;
	union {
		size_t node;
		const char *name;
	};
	const void *program_id;
};

bool call_tree_init(struct call_tree *tree)
{
	const struct call_key root = { .parent = UINT64_MAX };

	*tree = (struct call_tree){ .nodes = MAP_OF(struct call_node),
				    .frames = MAP_OF(struct known) };
	interned_init(&tree->names);
	return map_get(&tree->nodes, &root);
}

void call_tree_free(struct call_tree *tree)
{
	map_free(&tree->nodes);
	map_free(&tree->frames);
	interned_free(&tree->names);
}

void call_tree_forget_frames(struct call_tree *tree)
{
	map_free(&tree->frames);
}

/* Many frames have one function, so its name is copied only once. False if memory ran out. */
static bool name_function(struct call_tree *tree, const struct frame *frame, const char **name)
{
	const void *key = frame->inlined ?: frame->symbol;
	struct known *known;

	if (!key && !frame->comm)
		return true;
	key = key ?: frame->comm;
	known = map_get(&tree->frames, &key);
	if (known && !known->name)
		known->name = intern(&tree->names, frame_name(frame));
	*name = known ? known->name : NULL;
	return *name;
}

static bool name_program(struct call_tree *tree, struct image *program, struct call_node *node)
{
	struct known *known = map_get(&tree->frames, &program);
	const struct build_id *id;
	char text[2 * BUILD_ID_MAX + 1];

	if (known && !known->name) {
		id = image_build_id(program);
		known->name = intern(&tree->names, image_name(program));
		known->program_id = intern(&tree->names, id->size ? build_id_text(id, text) :
								    image_path(program));
	}
	if (!known)
		return false;
	node->program_name = known->name;
	node->key.program_id = known->program_id;
	return known->name && known->program_id;
}

static ssize_t add_node(struct call_tree *tree, const struct frame *frame, size_t parent)
{
	struct call_node like = { .key = { .parent = parent, .entry = frame->entry },
				  .program = frame->program,
				  .address = frame->symbol ? frame->symbol->start : frame->entry,
				  .inlined = frame->inlined,
				  .depth = frame->depth + 1 };
	struct call_node *node;
	struct known *known;

	if (!name_function(tree, frame, &like.key.name) ||
	    (frame->program && !name_program(tree, frame->program, &like)))
		return -ENOMEM;
	node = map_get(&tree->nodes, &like.key);
	known = map_get(&tree->frames, &frame);
	if (!node || !known)
		return -ENOMEM;
	if (!node->depth)
		*node = like;
	/* Frames come in no fixed order, and those of one name must always give the same node. */
	node->address = min(node->address, like.address);
	node->inlined &= like.inlined;
	known->node = node - call_tree_at(tree, 0);
	return known->node;
}

ssize_t call_tree_node(struct call_tree *tree, const struct frame *frame)
{
	const struct frame *path[MAX_STACK_DEPTH + 1];
	const struct known *known = NULL;
	size_t nr = 0;
	ssize_t node;

	for (; frame && !(known = map_find(&tree->frames, &frame)); frame = frame->caller)
		path[nr++] = frame;
	for (node = known ? known->node : 0; nr && node >= 0;)
		node = add_node(tree, path[--nr], node);
	return node;
}

static bool add_row(struct call_tree *tree, const struct frame *frame,
		    const struct figures *figures)
{
	ssize_t index = call_tree_node(tree, frame);

	if (index < 0)
		return false;
	call_tree_at(tree, index)->self += figures->count;
	call_tree_at(tree, index)->self_period += figures->period;
	/* A function may begin with code that was inlined into it. */
	for (; frame->inlined; frame = frame->caller)
		index = call_tree_at(tree, index)->key.parent;
	call_tree_at(tree, index)->calls += figures->called;
	return true;
}

static void add_totals(struct call_tree *tree)
{
	map_for_each(struct call_node, node, &tree->nodes) {
		node->total = node->self;
		node->total_period = node->self_period;
	}
	for (size_t i = tree->nodes.nr - 1; i; i--) {
		const struct call_node *node = call_tree_at(tree, i);
		struct call_node *parent = call_tree_at(tree, node->key.parent);

		parent->total += node->total;
		parent->total_period += node->total_period;
	}
}

static bool add_profile(struct call_tree *tree, const struct profile *profile)
{
	struct profile_reader *reader = profile_reader_new(profile);
	size_t nr = profile_shape(profile)->nr_rows;
	bool ok = reader && map_reserve(&tree->nodes, nr) && map_reserve(&tree->frames, nr);

	for (size_t row = 0; ok && row < nr; row++) {
		uintptr_t frame = *profile_words(profile, row, &stack_key);

		ok = add_row(tree, (const struct frame *)frame, profile_figures(reader, row));
	}
	profile_reader_free(reader);
	call_tree_forget_frames(tree);
	add_totals(tree);
	return ok;
}

int call_tree_add(struct call_tree *tree, struct trace *trace, struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &stack_key }, 1 },
						 .counts_only = true };
	struct pmukit_error own;
	struct profile *profile = profile_new(&options, trace, err ?: &own);
	int ret;

	if (!profile)
		return -(err ?: &own)->code;
	ret = profile_add(profile, trace, err);
	if (!ret)
		ret = profile_list(profile, err);
	if (!ret && !add_profile(tree, profile))
		ret = error_nomem(err);
	profile_free(profile);
	return ret;
}

static int compare_names(const char *a, const char *b)
{
	return cell_compare(cell_of_text(a), cell_of_text(b), CELL_TEXT);
}

/* Of two nodes with one total and depth. Indexes differ from run to run, so they never decide. */
static int compare_nodes(const void *left, const void *right, void *tree)
{
	const struct call_node *a = (const void *)((const struct rank *)left)->key;
	const struct call_node *b = (const void *)((const struct rank *)right)->key;

	while (a != b) {
		int order = cmp_int(a->address, b->address);

		if (!order)
			order = compare_names(a->key.name, b->key.name);
		if (!order)
			order = compare_names(a->key.program_id, b->key.program_id);
		if (order || a->key.parent == b->key.parent)
			return order;
		a = call_tree_at(tree, a->key.parent);
		b = call_tree_at(tree, b->key.parent);
	}
	return 0;
}

/*
 * A caller is at least as large as its callees and less deep, so @ranks has it before them. @next is
 * zeroed, and by node. It first holds the rows that each subtree needs; and once a node is placed,
 * the row for its next child.
 */
static void place_nodes(const struct call_tree *tree, const struct rank *ranks, size_t nr,
			u32 *next, u32 *rows)
{
	const struct call_node *nodes = call_tree_at(tree, 0);

	for (size_t i = nr; i--;) {
		const struct call_node *node = (const void *)ranks[i].key;

		next[node->key.parent] += ++next[node - nodes];
	}
	next[0] = 0;
	for (size_t i = 0; i < nr; i++) {
		const struct call_node *node = (const void *)ranks[i].key;
		u32 row = next[node->key.parent];

		rows[row] = node - nodes;
		next[node->key.parent] += next[node - nodes];
		next[node - nodes] = row + 1;
	}
}

u32 *call_tree_order(const struct call_tree *tree, size_t limit, size_t *nr, size_t *nr_all)
{
	struct rank *ranks = alloc_large(tree->nodes.nr * sizeof(*ranks));
	u32 *next = calloc(tree->nodes.nr, sizeof(*next)), *rows = NULL;

	*nr_all = 0;
	for (size_t i = 1; ranks && i < tree->nodes.nr; i++) {
		const struct call_node *node = call_tree_at(tree, i);

		if (node->total)
			ranks[(*nr_all)++] = (struct rank){ node->total,
							    (u64)node->depth << 32 |
								    min(node->address, UINT32_MAX),
							    (const u64 *)node };
	}
	*nr = min(*nr_all, limit);
	if (ranks && next && ranks_sort(ranks, *nr_all, limit, compare_nodes, (void *)tree))
		rows = calloc(*nr + 1, sizeof(*rows));
	if (rows)
		place_nodes(tree, ranks, *nr, next, rows);
	free(ranks);
	free(next);
	return rows;
}
