// SPDX-License-Identifier: MIT
/*
 * A row of the upward tree is a set of paths through the call tree, which have all met the same
 * functions so far. Moving each to its caller, and grouping them again, gives the row's children.
 * Only rows that are shown are expanded, largest first, so a limit bounds the work.
 */
#include <fnmatch.h>
#include <stdio.h>

#include "report/callers.h"
#include "report/grid.h"

enum {
	DEPTH,
	SYMBOL,
	DSO,
	ENTRY,
	COUNT,
	SHARE,
	CALLS,
	NR_COLUMNS
};

static const struct column columns[NR_COLUMNS] = {
	{ .name = "depth", .title = "Depth", .type = CELL_NUMBER, .where = IN_DATA | IN_PAGE },
	{ "symbol", "Function and callers", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" },
	{ "dso", "Program", CELL_TEXT, IN_ALL, .spare = 3 },
	{ .name = "entry", .title = "Entry", .type = CELL_HEX, .where = IN_ALL },
	{ .name = "count", .title = "Count", .type = CELL_AMOUNT, .where = IN_ALL },
	{ "share_pct", "Share", CELL_PERCENT, IN_ALL, .spare = 1 },
	{ "calls", "Calls", CELL_AMOUNT, IN_ALL, .spare = 2 },
};

struct path {
	u32 origin; /* the node whose count it carries */
	u32 at;
};

struct row {
	size_t first, end; /* of its paths, until it is expanded */
	u32 node; /* one of those that it stands for */
	u32 depth;
	u64 count;
	u64 calls;
	u32 parent, first_child, last_child, next; /* only rows that are shown are linked */
};

struct upward {
	const struct call_tree *tree;
	const struct callers_options *options;
	/* By node. Its subtree has the places from @place up to @place + @size in a walk. */
	u32 *place, *size;
	ARRAY(struct path) paths;
	ARRAY(struct row) rows; /* row 0 is above all the others */
	ARRAY(u32) heap; /* the rows that are not shown yet, with the largest on top */
};

static const struct call_node *node_at(const struct upward *up, u32 index)
{
	return call_tree_at(up->tree, index);
}

static bool is_function(const struct call_node *node)
{
	return node->depth > 1;
}

static int compare_texts(const char *a, const char *b)
{
	return cell_compare(cell_of_text(a), cell_of_text(b), CELL_TEXT);
}

/* All threads are equal here: each stands for a caller that is not known. */
static int compare_functions(const struct call_node *a, const struct call_node *b)
{
	int order;

	if (!is_function(a) || !is_function(b))
		return cmp_int(is_function(b), is_function(a));
	order = compare_texts(a->key.name, b->key.name);
	if (!order)
		order = compare_texts(a->program_name, b->program_name);
	return order ?: cmp_int(a->key.entry, b->key.entry);
}

static int compare_paths(const void *left, const void *right, void *arg)
{
	const struct path *a = left, *b = right;
	const struct upward *up = arg;
	int order = compare_functions(node_at(up, a->at), node_at(up, b->at));

	return order ?: cmp_int(up->place[a->origin], up->place[b->origin]);
}

static void number_nodes(struct upward *up, u32 *next_place)
{
	size_t nr = up->tree->nodes.nr;

	for (size_t i = nr - 1; i; i--)
		up->size[node_at(up, i)->key.parent] += ++up->size[i];
	for (size_t i = 1; i < nr; i++) {
		u32 *next = &next_place[node_at(up, i)->key.parent];

		up->place[i] = *next;
		*next += up->size[i];
		next_place[i] = up->place[i] + 1;
	}
}

/* Of rows with equal counts, the older goes first. */
static bool goes_before(const struct upward *up, u32 a, u32 b)
{
	u64 first = up->rows.items[a].count, second = up->rows.items[b].count;

	return first > second || (first == second && a < b);
}

static void heap_push(struct upward *up, u32 row)
{
	u32 *heap = up->heap.items;
	size_t at = up->heap.nr++;

	for (; at && goes_before(up, row, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = row;
}

static u32 heap_pop(struct upward *up)
{
	u32 *heap = up->heap.items, top = heap[0], last = heap[--up->heap.nr];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < up->heap.nr; at = child) {
		child += child + 1 < up->heap.nr && goes_before(up, heap[child + 1], heap[child]);
		if (!goes_before(up, heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return top;
}

/* In a recursion one origin lies under another, whose total already includes it. */
static void add_up(const struct upward *up, struct row *row)
{
	u32 counted_until = 0;

	for (size_t i = row->first; i < row->end; i++) {
		u32 origin = up->paths.items[i].origin;
		const struct call_node *node = node_at(up, origin);

		row->calls += node->calls;
		if (!up->options->function) {
			row->count += node->self;
		} else if (up->place[origin] >= counted_until) {
			row->count += node->total;
			counted_until = up->place[origin] + up->size[origin];
		}
	}
}

/* Group the paths of @parent by the function that they are at, and queue a row for each group. */
static bool add_children(struct upward *up, u32 parent)
{
	const struct row above = up->rows.items[parent];
	struct path *paths = up->paths.items;

	if (above.end > above.first)
		qsort_r(paths + above.first, above.end - above.first, sizeof(*paths), compare_paths,
			up);
	for (size_t first = above.first, end; first < above.end; first = end) {
		const struct call_node *node = node_at(up, paths[first].at);
		struct row *row;

		end = first + 1;
		while (end < above.end && !compare_functions(node, node_at(up, paths[end].at)))
			end++;
		/* That a stack ends is worth a row only among a chosen function's own callers. */
		if (!is_function(node) && (above.depth != 1 || !up->options->function))
			continue;
		row = array_add(&up->rows);
		if (!row || !array_reserve(&up->heap, 1))
			return false;
		*row = (struct row){ first, end, paths[first].at, above.depth + 1,
				     .parent = parent };
		add_up(up, row);
		heap_push(up, up->rows.nr - 1);
	}
	return true;
}

static bool show(struct upward *up, u32 index)
{
	struct row *row = &up->rows.items[index], *parent = &up->rows.items[row->parent];

	if (parent->first_child)
		up->rows.items[parent->last_child].next = index;
	else
		parent->first_child = index;
	parent->last_child = index;
	if (!is_function(node_at(up, row->node)) || (up->options->direct_only && row->depth > 1))
		return true;
	for (size_t i = row->first; i < row->end; i++)
		up->paths.items[i].at = node_at(up, up->paths.items[i].at)->key.parent;
	return add_children(up, index);
}

static bool is_origin(const struct call_node *node, const char *function, bool as_glob)
{
	if (!is_function(node))
		return false;
	if (!function)
		return node->self;
	if (!node->total || !node->key.name)
		return false;
	return as_glob ? !fnmatch(function, node->key.name, 0) : !strcmp(function, node->key.name);
}

static bool add_origins(struct upward *up, bool as_glob)
{
	for (u32 i = 1; i < up->tree->nodes.nr; i++) {
		if (!is_origin(node_at(up, i), up->options->function, as_glob))
			continue;
		if (!array_reserve(&up->paths, 1))
			return false;
		up->paths.items[up->paths.nr++] = (struct path){ i, i };
	}
	return true;
}

static bool grow(struct upward *up)
{
	bool flat = up->options->direct_only;
	size_t shown = 0;

	if (!add_origins(up, false) || (!up->paths.nr && !add_origins(up, true)) ||
	    !array_add(&up->rows))
		return false;
	up->rows.items[0].end = up->paths.nr;
	/* A flat table takes all the functions that match as one. */
	if (flat) {
		up->rows.items[0].depth = 1;
		array_for_each(path, &up->paths)
			path->at = node_at(up, path->at)->key.parent;
	}
	if (!add_children(up, 0))
		return false;
	for (; up->heap.nr && shown < up->options->limit; shown++) {
		if (!show(up, heap_pop(up)))
			return false;
	}
	return true;
}

static void put_row(const struct upward *up, const struct row *row, struct grid *grid)
{
	const struct call_node *node = node_at(up, row->node);
	u64 *cells = grid_add_row(grid);

	cells[DEPTH] = row->depth - 1;
	if (is_function(node)) {
		cells[SYMBOL] = grid_text(grid, node->key.name);
		cells[DSO] = grid_text(grid, node->program_name);
		cells[ENTRY] = node->key.entry ?: CELL_EMPTY;
	}
	cells[COUNT] = row->count;
	cells[SHARE] = cell_of_percent(row->count, node_at(up, 0)->total);
	/* Samples show no calls, and no call leads into inlined code. */
	cells[CALLS] = row->calls ?: CELL_EMPTY;
}

static void put_rows(const struct upward *up, struct grid *grid)
{
	const struct row *rows = up->rows.items;

	for (u32 at = rows[0].first_child; at;) {
		put_row(up, &rows[at], grid);
		if (rows[at].first_child) {
			at = rows[at].first_child;
			continue;
		}
		while (at && !rows[at].next)
			at = rows[at].parent;
		at = rows[at].next;
	}
}

static void describe(struct grid *grid, const struct callers_options *options)
{
	struct table *table = &grid->table;

	table->nr_moved = COUNT;
	table->is_tree = !options->direct_only;
	if (options->direct_only)
		table->columns[DEPTH].where = 0;
	table->columns[COUNT].title = options->function ? "Inclusive" : "Self";
	if (!options->function) {
		strcpy(table->title, "Inverted call tree");
		table->why_empty = "There is nothing to count.";
		return;
	}
	snprintf(table->title, sizeof(table->title), "Callers of %s", options->function);
	table->why_empty = cell_text(
		grid_printf(grid, "No stack has a function called '%s'.", options->function));
}

struct table *callers_table(const struct call_tree *tree, const struct callers_options *options,
			    struct pmukit_error *err)
{
	size_t nr = tree->nodes.nr;
	u32 *numbers = calloc(3 * nr, sizeof(*numbers));
	struct upward up = { .tree = tree, .options = options };
	struct grid *grid = NULL;

	if (numbers) {
		up.place = numbers;
		up.size = numbers + nr;
		number_nodes(&up, numbers + 2 * nr);
		grid = grow(&up) ? grid_new(columns, NR_COLUMNS) : NULL;
	}
	if (grid) {
		describe(grid, options);
		put_rows(&up, grid);
		grid->table.nr_hidden = up.heap.nr;
	}
	free(numbers);
	array_free(&up.paths);
	array_free(&up.rows);
	array_free(&up.heap);
	return grid_finish(grid, err);
}
