// SPDX-License-Identifier: MIT
/* The call tree as a table: each node, then its callees from the largest down. */
#include "report/views.h"
#include "trace/calls.h"
#include "trace/walk.h"

struct tree {
	struct table table;
	struct calls calls;
	struct activity *timeline;
	u32 *rows; /* of nodes */
};

static const struct table_column columns[] = {
	{ "depth", "Depth", CELL_NUMBER, IN_DATA | IN_PAGE, 0, NULL },
	{ "symbol", "Thread and calls", CELL_TEXT, IN_ALL, 0, "[unknown]" },
	{ "dso", "Program", CELL_TEXT, IN_ALL, 3, NULL },
	{ "entry", "Entry", CELL_HEX, IN_ALL, 0, NULL },
	{ "count", "Inclusive", CELL_NUMBER, IN_ALL, 0, NULL },
	{ "share_pct", "Share", CELL_PERCENT, IN_ALL, 1, NULL },
	{ "self", "Self", CELL_NUMBER, IN_ALL, 1, NULL },
	{ "calls", "Calls", CELL_NUMBER, IN_ALL, 2, NULL },
};

static void fill(struct table *table, size_t row, u64 *cells)
{
	const struct tree *tree = container_of(table, struct tree, table);
	const struct call_node *node = calls_node(&tree->calls, tree->rows[row]);

	*cells++ = node->depth - 1;
	*cells++ = cell_of_text(node->symbol ? symbol_name(node->symbol) : node->comm);
	*cells++ = cell_of_text(node->image ? image_name(node->image) : NULL);
	*cells++ = node->key.entry ?: CELL_EMPTY;
	*cells++ = node->total;
	*cells++ = cell_of_percent(node->total, calls_node(&tree->calls, 0)->total);
	*cells++ = node->self;
	*cells = node->depth > 1 ? node->calls : CELL_EMPTY;
}

static void release(struct table *table)
{
	struct tree *tree = container_of(table, struct tree, table);

	calls_free(&tree->calls);
	free(tree->rows);
	free(tree);
}

/* A caller is at least as large as its callees, and older, so it comes before them. */
static int compare_nodes(const void *left, const void *right, void *calls)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return cmp_int(calls_node(calls, b)->total, calls_node(calls, a)->total) ?: cmp_int(a, b);
}

/*
 * @by_size has the root, then the @nr nodes to show. @next is zeroed, and by node. It first holds
 * the rows that each subtree needs, and once a node is placed, the row for its next child.
 */
static void place_nodes(struct tree *tree, const u32 *by_size, size_t nr, u32 *next)
{
	for (size_t i = nr; i; i--)
		next[calls_node(&tree->calls, by_size[i])->key.parent] += ++next[by_size[i]];
	next[0] = 0;
	for (size_t i = 1; i <= nr; i++) {
		u32 node = by_size[i],
		    *free_row = &next[calls_node(&tree->calls, node)->key.parent];
		u32 row = *free_row;

		tree->rows[row] = node;
		*free_row += next[node];
		next[node] = row + 1;
	}
}

static bool arrange(struct tree *tree)
{
	size_t nr = tree->calls.nodes.nr;
	u32 *by_size = calloc(2 * nr, sizeof(u32));

	tree->rows = calloc(nr, sizeof(u32));
	if (!by_size || !tree->rows) {
		free(by_size);
		return false;
	}
	for (size_t i = 0; i < nr; i++)
		by_size[i] = i;
	qsort_r(by_size, nr, sizeof(u32), compare_nodes, &tree->calls);
	place_nodes(tree, by_size, tree->table.nr_rows, by_size + nr);
	free(by_size);
	return true;
}

static int add_rows(void *arg, const struct trace_row *rows, size_t nr)
{
	struct tree *tree = arg;

	if (tree->timeline && !activity_add_rows(tree->timeline, rows, nr))
		return -ENOMEM;
	return calls_add(&tree->calls, rows, nr);
}

static int grow(struct tree *tree, struct trace *trace, size_t limit, struct pmukit_error *err)
{
	int ret = calls_init(&tree->calls, NULL) ? error_nomem(err) :
						   trace_walk(trace, add_rows, tree, err);

	if (ret)
		return ret;
	calls_finish(&tree->calls);
	table_limit(&tree->table, tree->calls.nodes.nr - 1, limit);
	return arrange(tree) ? 0 : error_nomem(err);
}

struct table *tree_table(struct trace *trace, struct activity *timeline, size_t limit,
			 struct pmukit_error *err)
{
	struct tree *tree = calloc(1, sizeof(*tree));

	if (!tree) {
		error_nomem(err);
		return NULL;
	}
	tree->timeline = timeline;
	tree->table = (struct table){ .title = "Call tree",
				      .why_empty = "No instructions were decoded.",
				      .nr_moved = 4,
				      .is_tree = true,
				      .fill = fill,
				      .free = release };
	table_add_columns(&tree->table, columns, ARRAY_SIZE(columns));
	if (!grow(tree, trace, limit, err))
		return &tree->table;
	release(&tree->table);
	return NULL;
}
