// SPDX-License-Identifier: MIT
/* The dimension "stack": the call tree's largest nodes, each followed by its callees. */
#include "report/page/contents.h"

#define MOST_NODES 50000

enum {
	PLACE,
	DEPTH,
	KIND,
	NAME,
	PROGRAM,
	ENTRY,
	NR_COLUMNS
};

/* A filter on "symbol" or "dso" must not take these for the sample's own, so their names differ. */
const struct column stack_columns[NR_COLUMNS + 1] = {
	[PLACE] = { "place", .type = CELL_NUMBER },	[DEPTH] = { "depth", .type = CELL_NUMBER },
	[KIND] = { "kind", .type = CELL_TEXT },		[NAME] = { "frame", .type = CELL_FUNCTION },
	[PROGRAM] = { "frame_dso", .type = CELL_TEXT }, [ENTRY] = { "entry", .type = CELL_HEX },
};

static const char *kind_of(const struct call_node *node)
{
	if (node->depth == 1)
		return "thread";
	return node->inlined ? "inlined" : "function";
}

/* All that is left out under a node becomes one callee of it, so no function gains a count. */
static void describe_node(const struct page *page, size_t index, u64 *cells)
{
	const struct call_node *node = call_tree_at(&page->tree, index);
	bool is_kept = page->node_places[index] != NO_ROW;

	while (page->node_places[index] == NO_ROW) {
		index = node->key.parent;
		node = call_tree_at(&page->tree, index);
	}
	cells[PLACE] = page->node_places[index];
	cells[DEPTH] = node->depth - is_kept;
	cells[KIND] = cell_of_text(is_kept ? kind_of(node) : "rest");
	cells[NAME] = cell_of_text(is_kept ? node->key.name : NULL);
	cells[PROGRAM] = cell_of_text(is_kept ? node->program_name : NULL);
	cells[ENTRY] = cell_if(is_kept && node->key.entry, node->key.entry);
}

bool stacks_describe(struct page *page, const u64 *words, u64 *cells)
{
	/* The exact cube has met every frame before, so this needs no memory. */
	ssize_t index = call_tree_node(&page->tree, (const struct frame *)(uintptr_t)words[0]);

	if (index <= 0)
		return false;
	describe_node(page, index, cells);
	return true;
}

static bool count_nodes(struct call_tree *tree, const struct profile *profile)
{
	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		const u64 *words = profile_words(profile, row, &stack_key);
		ssize_t index = call_tree_node(tree, (const struct frame *)(uintptr_t)words[0]);

		if (index < 0)
			return false;
		call_tree_at(tree, index)->total += profile_count(profile, row);
	}
	for (size_t i = tree->nodes.nr - 1; i; i--) {
		const struct call_node *node = call_tree_at(tree, i);

		call_tree_at(tree, node->key.parent)->total += node->total;
	}
	return true;
}

bool stacks_build(struct page *page, const struct cube *cube)
{
	size_t limit = page->options->limit == SIZE_MAX ? SIZE_MAX : MOST_NODES, nr = 0, nr_all = 0;
	bool ok = count_nodes(&page->tree, cube->profile);
	u32 *order = ok ? call_tree_order(&page->tree, limit, &nr, &nr_all) : NULL;
	u64 cells[NR_COLUMNS];

	page->node_places = calloc(page->tree.nodes.nr, sizeof(*page->node_places));
	ok = order && page->node_places;
	for (size_t i = 1; ok && i < page->tree.nodes.nr; i++)
		page->node_places[i] = NO_ROW;
	for (size_t i = 0; ok && i < nr; i++) {
		page->node_places[order[i]] = 1 + i;
		describe_node(page, order[i], cells);
		ok = dimension_add(page, DIM_STACK, cells);
	}
	page->dimensions[DIM_STACK].sheet.nr_hidden = nr_all - nr;
	free(order);
	return ok;
}
