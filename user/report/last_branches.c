// SPDX-License-Identifier: MIT
/* The last branches before the trace ends. Those of all streams are among the last of each. */
#include "report/phases.h"
#include "report/views.h"

struct branch {
	struct context context;
	u64 order;
	u64 number; /* rises along its stream */
	u64 time;
	u64 when;
	u64 pc;
	u64 target;
	u64 exception_pc; /* of an exception that came before the next branch */
	u32 stream;
	u16 exception;
	u8 kind;
	bool taken;
	u8 then; /* SAMPLE_EXCEPTION, SAMPLE_GAP or 0 */
};

struct branch_list {
	struct branch *items;
	size_t nr;
	size_t room;
};

/* One worker's. */
struct tail {
	u32 stream;
	struct branch_list ring; /* of that stream */
	size_t next; /* in the ring, once it is full */
	struct branch *latest; /* NULL unless the stream's latest branch is in the ring */
	u64 seen;
	u64 start; /* the earliest time */
	struct branch_list kept; /* from earlier streams */
	u8 apart[64]; /* keeps the next worker's off this cache line */
};

struct last_branches {
	struct table table;
	const struct trace *trace;
	size_t wanted;
	struct branch_list branches;
	struct tail tails[MAX_WORKERS];
};

static const struct column columns[] = {
	{ "time", "Time", CELL_TIME, IN_ALL, .spare = 5 },
	{ "cpu", "CPU", CELL_NUMBER, IN_ALL, .spare = 6 },
	{ "pid", "PID", CELL_NUMBER, IN_DATA, .spare = 0 },
	{ "tid", "TID", CELL_NUMBER, IN_ALL, .spare = 2 },
	{ "comm", "Thread", CELL_TEXT, IN_ALL, .spare = 7 },
	{ "pc", "Address", CELL_HEX, IN_ALL, .spare = 0 },
	{ "symbol", "Symbol", CELL_FUNCTION, IN_ALL, .spare = 0 },
	{ "dso", "Program", CELL_TEXT, IN_ALL, .spare = 8 },
	{ "branch", "Branch", CELL_TEXT, IN_ALL, .spare = 0 },
	{ "taken", "Taken", CELL_NUMBER, IN_ALL, .spare = 1 },
	{ "target", "Target", CELL_HEX, IN_ALL, .spare = 3 },
	{ "target_symbol", "Target symbol", CELL_FUNCTION, IN_ALL, .spare = 0 },
	{ "then", "Then", CELL_TEXT, IN_ALL, .spare = 2 },
	{ "exception_name", "Exception", CELL_TEXT, IN_ALL, .spare = 1, .appended = true },
	{ "exception_pc", "At", CELL_HEX, IN_ALL, .spare = 4 },
	{ "exception", "Number", CELL_NUMBER, IN_DATA, .appended = true },
};

static u64 symbol_cell(const struct mapping *mapping, u64 address)
{
	const struct symbol *symbol = mapping_symbol(mapping, address);

	return cell_of_text(symbol ? symbol_name(symbol) : NULL);
}

static bool fill(struct table *table, unsigned int worker __maybe_unused, size_t row,
		 unsigned int where __maybe_unused, u64 *cells)
{
	static const char *const thens[] = {
		[SAMPLE_EXCEPTION] = "exception", [SAMPLE_GAP] = "gap"
	};
	const struct last_branches *last = container_of(table, struct last_branches, table);
	const struct source *source = &last->trace->source;
	const struct branch *branch = &last->branches.items[row];
	const struct context *context = &branch->context;
	bool stopped = branch->then == SAMPLE_EXCEPTION;
	const struct mapping *target = NULL;

	if (branch->target != NO_ADDRESS)
		target = source_find_mapping(source, context, branch->when, branch->target).mapping;
	*cells++ = branch->time;
	*cells++ = cell_of_id(context->cpu);
	*cells++ = cell_of_id(context->pid);
	*cells++ = cell_of_id(context->tid);
	*cells++ = cell_of_text(context->comm);
	*cells++ = branch->pc;
	*cells++ = symbol_cell(context->mapping, branch->pc);
	*cells++ = cell_of_text(context->mapping ? image_name(context->mapping->image) : NULL);
	*cells++ = cell_of_text(branch_name(branch->kind));
	*cells++ = branch->taken;
	*cells++ = branch->target;
	*cells++ = symbol_cell(target, branch->target);
	*cells++ = cell_of_text(thens[branch->then]);
	*cells++ = cell_of_text(stopped && source->type->exception_name ?
					source->type->exception_name(source, branch->exception) :
					NULL);
	*cells++ = cell_if(stopped, branch->exception_pc);
	*cells = cell_if(stopped, branch->exception);
	return true;
}

static void release(struct table *table)
{
	struct last_branches *last = container_of(table, struct last_branches, table);

	for (size_t i = 0; i < MAX_WORKERS; i++) {
		array_free(&last->tails[i].ring);
		array_free(&last->tails[i].kept);
	}
	array_free(&last->branches);
	free(last);
}

/* Of several exceptions after a branch, the last is the one that stopped the program. */
static void note_mark(struct branch *branch, const struct sample *mark)
{
	if (mark->kind == SAMPLE_EXCEPTION) {
		branch->exception_pc = mark->address;
		branch->exception = mark->exception;
	}
	if (branch->then != SAMPLE_EXCEPTION)
		branch->then = mark->kind;
}

static bool add_branch(struct tail *tail, size_t wanted, const struct sample *range)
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
	branch->context = range->context;
	branch->order = range->order;
	branch->number = tail->seen++;
	branch->time = range->time;
	branch->when = range->when;
	branch->pc = range->end - range->last_size;
	branch->target = range->target;
	branch->stream = range->stream;
	branch->kind = range->branch;
	branch->taken = sample_is(range, TRAIT_TAKEN);
	branch->then = 0;
	tail->latest = branch;
	return true;
}

/* The order in which a cursor gives samples. */
static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->order != b->order)
		return cmp_int(a->order, b->order);
	return cmp_int(a->stream, b->stream) ?: cmp_int(a->number, b->number);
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

/* What follows a branch is taken from the whole trace, so excluded samples come here too. */
static int add_samples(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	struct last_branches *last = arg;
	struct tail *tail = &last->tails[worker];

	if (tail->stream != samples->stream) {
		tail->stream = samples->stream;
		tail->latest = NULL;
		tail->next = 0;
		if (!move_branches(&tail->kept, &tail->ring, last->wanted))
			return -ENOMEM;
	}
	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		if (unlikely(!sample_ran(sample)) && tail->latest)
			note_mark(tail->latest, sample);
		if (unlikely(sample->time < tail->start) && sample_ran(sample))
			tail->start = sample->time;
		if (!sample_is(sample, TRAIT_BRANCH))
			continue;
		tail->latest = NULL;
		if (!(sample->flags & SAMPLE_EXCLUDED) && !add_branch(tail, last->wanted, sample))
			return -ENOMEM;
	}
	return 0;
}

static int gather(struct last_branches *last, struct pmukit_error *err)
{
	u64 start = NO_TIME;

	for (size_t i = 0; i < MAX_WORKERS; i++) {
		start = min(start, last->tails[i].start);
		if (!move_branches(&last->branches, &last->tails[i].kept, last->wanted) ||
		    !move_branches(&last->branches, &last->tails[i].ring, last->wanted))
			return error_nomem(err);
	}
	keep_last(&last->branches, last->wanted);
	show_times_from(&last->table, last->trace, start, 1);
	return 0;
}

struct table *last_branches_table(struct trace *trace, size_t nr, struct pmukit_error *err)
{
	struct last_branches *last = calloc(1, sizeof(*last));
	const struct sink sink = { .needs = NEED_STREAM_ORDER | NEED_EXCLUDED,
				   .add = add_samples,
				   .arg = last };

	if (!last) {
		error_nomem(err);
		return NULL;
	}
	last->table = (struct table){ .title = "Last branches, oldest first",
				      .why_empty = "There are no branches.",
				      .nr_workers = trace->options.workers,
				      .fill = fill,
				      .free = release };
	table_add_columns(&last->table, columns, ARRAY_SIZE(columns));
	last->trace = trace;
	last->wanted = nr;
	for (size_t i = 0; i < MAX_WORKERS; i++)
		last->tails[i].start = NO_TIME;
	if (trace_count(trace, &sink, 1, err) || gather(last, err)) {
		release(&last->table);
		return NULL;
	}
	last->table.nr_rows = last->branches.nr;
	return &last->table;
}
