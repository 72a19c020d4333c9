// SPDX-License-Identifier: MIT
/* The last branches before the trace ends. A branch's target is where its stream goes on. */
#include "report/cells.h"
#include "report/views.h"
#include "trace/walk.h"

struct branch {
	struct trace_place place;
	const struct mapping *target_mapping;
	u64 order;
	u64 number; /* rises along its stream */
	u32 stream;
	u64 time;
	u64 pc;
	u64 target;
	u64 stopped_at; /* the address of an exception that came before the next branch */
	u8 kind;
	bool taken;
	bool awaits_target;
	u8 then; /* ROW_EXCEPTION, ROW_GAP or 0 */
};

struct branch_list {
	struct branch *items;
	size_t nr;
	size_t room;
};

/* The last branches of all are among the last of each stream, so workers take a stream each. */
struct tail {
	struct branch_list ring; /* of the current stream */
	size_t next; /* in the ring, once it is full */
	struct branch *latest; /* NULL before the stream's first */
	u64 seen;
	struct branch_list kept; /* from earlier streams */
	u8 apart[64]; /* keeps the next worker's off this cache line */
};

struct last_branches {
	struct table table;
	size_t wanted;
	struct branch_list branches;
	struct tail tails[TRACE_MAX_WORKERS];
};

static const struct table_column columns[] = {
	{ "time", "Time", CELL_NUMBER, IN_ALL, 5, NULL },
	{ "cpu", "CPU", CELL_NUMBER, IN_ALL, 6, NULL },
	{ "pid", "PID", CELL_NUMBER, IN_DATA, 0, NULL },
	{ "tid", "TID", CELL_NUMBER, IN_ALL, 2, NULL },
	{ "comm", "Thread", CELL_TEXT, IN_ALL, 7, NULL },
	{ "pc", "Address", CELL_HEX, IN_ALL, 0, NULL },
	{ "symbol", "Symbol", CELL_TEXT, IN_ALL, 0, NULL },
	{ "dso", "Program", CELL_TEXT, IN_ALL, 8, NULL },
	{ "branch", "Branch", CELL_TEXT, IN_ALL, 0, NULL },
	{ "taken", "Taken", CELL_NUMBER, IN_ALL, 1, NULL },
	{ "target", "Target", CELL_HEX, IN_ALL, 3, NULL },
	{ "target_symbol", "Target symbol", CELL_TEXT, IN_ALL, 0, NULL },
	{ "then", "Then", CELL_TEXT, IN_ALL, 1, NULL },
	{ "exception_pc", "At", CELL_HEX, IN_ALL, 4, NULL },
};

static u64 symbol_cell(const struct mapping *mapping, u64 address)
{
	const struct symbol *symbol = mapping_symbol(mapping, address);

	return cell_of_text(symbol ? symbol_name(symbol) : NULL);
}

static void fill(struct table *table, size_t row, u64 *cells)
{
	const struct last_branches *last = container_of(table, struct last_branches, table);
	const struct branch *branch = &last->branches.items[row];
	const struct trace_place *place = &branch->place;

	*cells++ = branch->time;
	*cells++ = cell_of_id(place->cpu);
	*cells++ = cell_of_id(place->pid);
	*cells++ = cell_of_id(place->tid);
	*cells++ = cell_of_text(place->comm);
	*cells++ = branch->pc;
	*cells++ = symbol_cell(place->mapping, branch->pc);
	*cells++ = cell_of_text(place->mapping ? image_name(place->mapping->image) : NULL);
	*cells++ = cell_of_text(branch_kind_names[branch->kind]);
	*cells++ = branch->taken;
	*cells++ = branch->target;
	*cells++ = symbol_cell(branch->target_mapping, branch->target);
	*cells++ = cell_of_text(!branch->then		? NULL :
				branch->then == ROW_GAP ? "gap" :
							  "exception");
	*cells = branch->stopped_at;
}

static void release(struct table *table)
{
	struct last_branches *last = container_of(table, struct last_branches, table);

	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++) {
		array_free(&last->tails[i].ring);
		array_free(&last->tails[i].kept);
	}
	array_free(&last->branches);
	free(last);
}

/* What @row adds to the branch before it in its stream. */
static void complete(struct branch *branch, const struct trace_row *row)
{
	if (branch->awaits_target && row->kind != ROW_GAP) {
		branch->target = row->range.start;
		branch->target_mapping = row->place.mapping;
	}
	branch->awaits_target = false;
	if (row->kind == ROW_EXCEPTION)
		branch->stopped_at = row->range.start;
	if (row->kind != ROW_RANGE && branch->then != ROW_EXCEPTION)
		branch->then = row->kind;
}

static bool add_branch(struct tail *tail, size_t wanted, u32 stream, const struct trace_row *row)
{
	struct branch *branch;

	if (tail->ring.nr < wanted) {
		branch = array_add(&tail->ring);
		if (!branch)
			return false;
	} else {
		branch = &tail->ring.items[tail->next];
		tail->next = tail->next + 1 < wanted ? tail->next + 1 : 0;
	}
	/* One by one, since GCC would clear the whole with a slow string instruction. */
	branch->place = row->place;
	branch->target_mapping = NULL;
	branch->order = row->order;
	branch->number = tail->seen++;
	branch->stream = stream;
	branch->time = row->time;
	branch->pc = row->range.end - row->range.last_size;
	branch->target = TRACE_NO_ADDRESS;
	branch->stopped_at = TRACE_NO_ADDRESS;
	branch->kind = row->range.branch;
	branch->taken = row->range.taken;
	branch->awaits_target = row->range.taken;
	branch->then = 0;
	tail->latest = branch;
	return true;
}

/* The order in which a trace cursor gives rows. */
static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	int order;

	order = cmp_int(a->order, b->order);
	order = order ?: cmp_int(a->stream, b->stream);
	return order ?: cmp_int(a->number, b->number);
}

static void keep_last(struct branch_list *list, size_t wanted)
{
	array_sort(list, compare_branches);
	if (list->nr <= wanted)
		return;
	memmove(list->items, list->items + list->nr - wanted, wanted * sizeof(*list->items));
	list->nr = wanted;
}

static bool move_branches(struct branch_list *to, struct branch_list *from, size_t wanted)
{
	if (from->nr && !array_reserve(to, from->nr))
		return false;
	array_for_each(branch, from)
		to->items[to->nr++] = *branch;
	array_free(from);
	if (to->nr / 2 > wanted)
		keep_last(to, wanted);
	return true;
}

static bool is_branch(const struct trace_row *row)
{
	return row->kind == ROW_RANGE && row->range.branch != BRANCH_NONE;
}

/* The first of the last @wanted branches among @rows, or else the first row. */
static const struct trace_row *first_wanted(const struct trace_row *rows, size_t nr, size_t wanted)
{
	while (nr && wanted)
		wanted -= is_branch(&rows[--nr]);
	return rows + nr;
}

static int add_rows(void *arg, unsigned int worker, u32 stream, const struct trace_row *rows,
		    size_t nr)
{
	struct last_branches *last = arg;
	struct tail *tail = &last->tails[worker];

	if (tail->latest && tail->latest->stream != stream) {
		tail->latest = NULL;
		tail->next = 0;
		if (!move_branches(&tail->kept, &tail->ring, last->wanted))
			return -ENOMEM;
	}
	for (const struct trace_row *row = first_wanted(rows, nr, last->wanted); row < rows + nr;
	     row++) {
		if (tail->latest)
			complete(tail->latest, row);
		if (is_branch(row) && !add_branch(tail, last->wanted, stream, row))
			return -ENOMEM;
	}
	return 0;
}

static int gather(struct last_branches *last, struct pmukit_error *err)
{
	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++) {
		if (!move_branches(&last->branches, &last->tails[i].kept, last->wanted) ||
		    !move_branches(&last->branches, &last->tails[i].ring, last->wanted))
			return error_nomem(err);
	}
	keep_last(&last->branches, last->wanted);
	return 0;
}

struct table *last_branches_table(struct trace *trace, size_t nr, struct pmukit_error *err)
{
	struct last_branches *last = calloc(1, sizeof(*last));

	if (!last) {
		error_nomem(err);
		return NULL;
	}
	last->table = (struct table){ .title = "Last branches, oldest first",
				      .why_empty = "There are no branches.",
				      .fill = fill,
				      .free = release };
	table_add_columns(&last->table, columns, ARRAY_SIZE(columns));
	last->wanted = nr;
	if (trace_walk_streams(trace, (struct stream_visitor){ add_rows, last }, err) ||
	    gather(last, err)) {
		release(&last->table);
		return NULL;
	}
	last->table.nr_rows = last->branches.nr;
	return &last->table;
}
