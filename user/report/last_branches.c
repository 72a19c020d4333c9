// SPDX-License-Identifier: MIT
/* The last branches before the trace ends. A branch's target is where its stream goes on. */
#include "report/cells.h"
#include "report/views.h"
#include "trace/walk.h"

struct branch {
	struct trace_place place;
	const struct mapping *target_mapping;
	u64 time;
	u64 pc;
	u64 target;
	u64 stopped_at; /* the address of an exception that came before the next branch */
	u8 kind;
	bool taken;
	bool awaits_target;
	u8 then; /* ROW_EXCEPTION, ROW_GAP or 0 */
};

struct stream {
	u32 key;
	u64 last; /* the number of its last branch, from 1 */
	size_t slot; /* where that is in the ring, if it still is */
};

struct last_branches {
	struct table table;
	ARRAY(struct branch) ring;
	size_t wanted;
	size_t next; /* in the ring, once it is full */
	u64 seen;
	struct map streams;
	struct stream *stream; /* of the row before */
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
	const struct branch *branch = &last->ring.items[(last->next + row) % last->ring.nr];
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

	array_free(&last->ring);
	map_free(&last->streams);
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

static bool add_branch(struct last_branches *last, const struct trace_row *row)
{
	struct branch *branch;

	if (last->ring.nr < last->wanted) {
		branch = array_add(&last->ring);
		if (!branch)
			return false;
	} else {
		branch = &last->ring.items[last->next];
		last->next = last->next + 1 < last->wanted ? last->next + 1 : 0;
	}
	*branch = (struct branch){ .place = row->place,
				   .time = row->time,
				   .pc = row->range.end - row->range.last_size,
				   .target = TRACE_NO_ADDRESS,
				   .stopped_at = TRACE_NO_ADDRESS,
				   .kind = row->range.branch,
				   .taken = row->range.taken,
				   .awaits_target = row->range.taken };
	last->stream->last = ++last->seen;
	last->stream->slot = branch - last->ring.items;
	return true;
}

static int add_rows(void *arg, const struct trace_row *rows, size_t nr)
{
	struct last_branches *last = arg;

	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		if (!last->stream || last->stream->key != row->stream)
			last->stream = map_get(&last->streams, &row->stream);
		if (!last->stream)
			return -ENOMEM;
		if (last->stream->last && last->seen - last->stream->last < last->wanted)
			complete(&last->ring.items[last->stream->slot], row);
		if (row->kind == ROW_RANGE && row->range.branch != BRANCH_NONE &&
		    !add_branch(last, row))
			return -ENOMEM;
	}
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
	last->streams = MAP_OF(struct stream);
	if (trace_walk(trace, add_rows, last, err)) {
		release(&last->table);
		return NULL;
	}
	last->table.nr_rows = last->ring.nr;
	return &last->table;
}
