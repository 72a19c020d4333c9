// SPDX-License-Identifier: MIT
/* The call tree as a table: each node, then its callees from the largest down. */
#include "profile/tree.h"
#include "report/views.h"

struct tree_view {
	struct table table;
	struct call_tree tree;
	bool counts_calls;
	u32 *rows; /* of nodes */
};

enum {
	NR_NAME_COLUMNS = 5,
	NR_PERIOD_COLUMNS = 2,
};

static const struct column columns[] = {
	{ "depth", "Depth", CELL_NUMBER, IN_DATA | IN_PAGE, .spare = 0 },
	{ "symbol", "Thread and calls", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" },
	{ "dso", "Program", CELL_TEXT, IN_ALL, .spare = 3 },
	{ "entry", "Entry", CELL_HEX, IN_ALL, .spare = 0 },
	{ "inlined", "Inlined", CELL_FLAG, IN_ALL, .spare = 4, .appended = true },
	{ "count", "Inclusive", CELL_AMOUNT, IN_ALL, .spare = 0 },
	{ "share_pct", "Share", CELL_PERCENT, IN_ALL, .spare = 1 },
	{ "self", "Self", CELL_AMOUNT, IN_ALL, .spare = 1 },
	{ "calls", "Calls", CELL_AMOUNT, IN_ALL, .spare = 2 },
	{ "period", "Period", CELL_AMOUNT, IN_DATA, .spare = 0 },
	{ "period_pct", "Of period", CELL_PERCENT, IN_ALL, .spare = 2 },
};

static bool fill(struct table *table, unsigned int worker __maybe_unused, size_t row,
		 unsigned int where, u64 *cells)
{
	const struct tree_view *view = container_of(table, struct tree_view, table);
	const struct call_node *node = call_tree_at(&view->tree, view->rows[row]);
	const struct call_node *root = call_tree_at(&view->tree, 0);

	*cells++ = node->depth - 1;
	*cells++ = cell_of_text(node->key.name);
	*cells++ = cell_of_text(node->program_name);
	*cells++ = cell_if(node->key.entry, node->key.entry);
	*cells++ = cell_if(node->inlined || where != IN_TEXT, node->inlined);
	*cells++ = node->total;
	*cells++ = cell_of_percent(node->total, root->total);
	*cells++ = node->self;
	*cells++ = cell_if(view->counts_calls && node->depth > 1 && !node->inlined, node->calls);
	if (table->nr_columns == ARRAY_SIZE(columns)) {
		*cells++ = node->total_period;
		*cells = cell_of_percent(node->total_period, root->total_period);
	}
	return true;
}

static void release(struct table *table)
{
	struct tree_view *view = container_of(table, struct tree_view, table);

	call_tree_free(&view->tree);
	free(view->rows);
	free(view);
}

static int grow(struct tree_view *view, const struct trace_list *traces, size_t limit,
		struct pmukit_error *err)
{
	size_t nr, nr_all;

	if (!call_tree_init(&view->tree))
		return error_nomem(err);
	array_for_each(trace, traces) {
		int ret = call_tree_add(&view->tree, *trace, err);

		if (ret)
			return ret;
	}
	view->rows = call_tree_order(&view->tree, limit, &nr, &nr_all);
	table_limit(&view->table, nr_all, nr);
	return view->rows ? 0 : error_nomem(err);
}

struct table *tree_table(const struct trace_list *traces, size_t limit, struct pmukit_error *err)
{
	bool has_periods = trace_offers(traces->items[0], OFFERS_PERIODS);
	struct tree_view *view = calloc(1, sizeof(*view));

	if (!view) {
		error_nomem(err);
		return NULL;
	}
	view->counts_calls = trace_offers(traces->items[0], OFFERS_RANGES);
	view->table = (struct table){ .title = "Call tree",
				      .why_empty = "No instructions were decoded.",
				      .nr_workers = traces->items[0]->options.workers,
				      .nr_moved = NR_NAME_COLUMNS,
				      .is_tree = true,
				      .fill = fill,
				      .free = release };
	table_add_columns(&view->table, columns,
			  ARRAY_SIZE(columns) - (has_periods ? 0 : NR_PERIOD_COLUMNS));
	if (!grow(view, traces, limit, err))
		return &view->table;
	release(&view->table);
	return NULL;
}
