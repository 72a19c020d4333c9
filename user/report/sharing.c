// SPDX-License-Identifier: MIT
/* Who touches each shared cache line, at which offset, and whether the line is fought over. */
#include <stdio.h>

#include "process/data.h"
#include "report/data_names.h"
#include "report/shared_lines.h"
#include "report/views.h"
#include "symbols/access.h"

/* The words of an access. A group keeps the lowest of the last three. */
enum {
	VA,
	PA,
	TRACE,
	FIRST_WRITE,
	LAST_WRITE_INVERTED,
	FIRST_WHEN,
	NR_WORDS
};

/* The first columns of the profile. The table has two more before the offset. */
enum {
	LINE,
	PHYSICAL_LINE,
	OFFSET,
	NR_LINE_COLUMNS = 2
};

enum verdict {
	UNCONTENDED,
	FALSE_SHARING,
	TRUE_SHARING,
	BOTH_KINDS
};

/* For programs, and for people. */
static const char *const verdicts[][2] = {
	[FALSE_SHARING] = { "false", "false sharing" },
	[TRUE_SHARING] = { "true", "true sharing" },
	[BOTH_KINDS] = { "both", "true and false sharing" },
};

struct use {
	size_t row; /* in the profile */
	size_t line; /* its index among the shared lines */
	u64 offset;
	u64 tid;
	u64 count;
	struct span writes; /* their times; .first is NO_TIME if there are none */
	bool is_write, write_missed, from_peer;
	u8 verdict; /* on its line */
};

#define NR_HINTS 4096

struct sharing {
	struct table table;
	struct sharing_options options;
	const struct trace *trace; /* of the pass in hand */
	struct shared_lines shared;
	bool may_be_shared[NR_HINTS]; /* by hint_of(); it spares most samples a search */
	struct profile *profile;
	struct profile_reader *reader;
	ARRAY(struct use) accesses;
	struct bytes variable; /* of the row in hand */
};

DEFINE_KEY_OF_SAMPLES(access_words, {
	bool timed_write = sample_is(sample, TRAIT_WRITE) && sample->time != NO_TIME;

	words[VA] = cell_if(sample->flags & SAMPLE_HAS_VA, sample->va);
	words[PA] = cell_if(sample->flags & SAMPLE_HAS_PA, sample->pa);
	words[TRACE] = (uintptr_t)context->trace;
	words[FIRST_WRITE] = cell_if(timed_write, sample->time);
	words[LAST_WRITE_INVERTED] = cell_if(timed_write, ~sample->time);
	words[FIRST_WHEN] = sample->when;
})

static void describe_access(const struct key_options *options, const u64 *words, u64 *cells)
{
	cells[LINE] = cell_if(words[VA] != CELL_EMPTY, words[VA] & -options->line_size);
	cells[PHYSICAL_LINE] = cell_if(words[PA] != CELL_EMPTY, words[PA] & -options->line_size);
	cells[OFFSET] = words[words[PA] == CELL_EMPTY ? VA : PA] % options->line_size;
}

static const struct key access_key = {
	.names = { "cacheline" },
	.columns = { { "cacheline", "Cache line", CELL_HEX, IN_ALL, .spare = 0 },
		     { "physical_line", "Physical", CELL_HEX, IN_ALL, .spare = 8 },
		     { "offset", "Offset", CELL_HEX, IN_ALL, .spare = 0 } },
	.nr_words = FIRST_WRITE,
	.nr_lowest = NR_WORDS - FIRST_WRITE,
	.needs = NEED_DETAILS | NEED_CLOCK,
	.of_samples = access_words,
	.describe = describe_access,
};

static size_t hint_of(const struct line_id *id)
{
	return id->address / 64 % NR_HINTS;
}

static bool is_on_shared_line(const void *arg, const struct sample *sample)
{
	const struct sharing *sharing = arg;
	struct line_id id;

	if (!sample_has_line(sample))
		return false;
	id = line_id_of_sample(sharing->trace, sample, sharing->options.key_options.line_size);
	return sharing->may_be_shared[hint_of(&id)] && map_find(&sharing->shared.lines, &id);
}

static struct use access_of(const struct sharing *sharing, size_t row)
{
	const u64 *words = profile_words(sharing->profile, row, &access_key);
	const u64 *thread = profile_words(sharing->profile, row, &thread_key);
	const u64 *traits = profile_figures(sharing->reader, row)->traits;
	u64 line_size = sharing->options.key_options.line_size, cells[KEY_MAX_COLUMNS];
	struct line_id id = line_id_of((const void *)(uintptr_t)words[TRACE], words[VA], words[PA],
				       thread[0], line_size);
	const struct map *lines = &sharing->shared.lines;

	describe_access(&sharing->options.key_options, words, cells);
	return (struct use){
		.row = row,
		.line = map_index(lines, map_find(lines, &id)),
		.offset = cells[OFFSET],
		.tid = thread[1],
		.count = profile_count(sharing->profile, row),
		.writes = { words[FIRST_WRITE], ~words[LAST_WRITE_INVERTED] },
		.is_write = traits[TRAIT_WRITE],
		.write_missed = traits[TRAIT_WRITE] && traits[TRAIT_L1_MISS],
		.from_peer = traits[TRAIT_PEER],
	};
}

static int compare_rows(const struct profile *profile, size_t a, size_t b)
{
	const struct profile_shape *shape = profile_shape(profile);
	u64 x[MAX_COLUMNS], y[MAX_COLUMNS];
	int order = 0;

	profile_key_cells(profile, a, x);
	profile_key_cells(profile, b, y);
	for (size_t i = 0; !order && i < shape->nr_key_columns; i++)
		order = cell_compare(x[i], y[i], shape->columns[i].type);
	return order;
}

/* The order of the table. */
static int by_place(const void *left, const void *right, void *profile)
{
	const struct use *a = left, *b = right;

	if (a->line != b->line)
		return cmp_int(a->line, b->line);
	if (a->offset != b->offset)
		return cmp_int(a->offset, b->offset);
	if (a->tid != b->tid)
		return cmp_int(a->tid, b->tid);
	return cmp_int(b->count, a->count) ?: compare_rows(profile, a->row, b->row);
}

static int by_count(const void *left, const void *right, void *profile)
{
	const struct use *a = left, *b = right;

	return cmp_int(b->count, a->count) ?: by_place(a, b, profile);
}

static int by_first_write(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return cmp_int(a->writes.first, b->writes.first);
}

/*
 * Whether the line moved between caches: a load came from a peer's, or two threads' writes both
 * missed and interleaved. If any two spans of time overlap, so do some span and the latest-ending
 * one of another thread that starts before it.
 */
static bool is_contended(struct use *first, struct use *end)
{
	const struct use *latest = NULL;

	for (const struct use *access = first; access < end; access++) {
		if (access->from_peer)
			return true;
	}
	qsort(first, end - first, sizeof(*first), by_first_write);
	for (const struct use *access = first; access < end; access++) {
		if (!access->write_missed || access->writes.first == NO_TIME)
			continue;
		if (latest && latest->tid != access->tid &&
		    access->writes.first < latest->writes.last)
			return true;
		if (!latest || access->writes.last > latest->writes.last)
			latest = access;
	}
	return false;
}

/* Sharing is true at an offset that is itself shared. SPE does not give an access's size. */
static enum verdict kind_of_sharing(const struct use *first, const struct use *end)
{
	bool truly = false, falsely = false;

	for (const struct use *next; first < end; first = next) {
		bool written = false;

		for (next = first; next < end && next->offset == first->offset; next++)
			written |= next->is_write;
		*(written && next[-1].tid != first->tid ? &truly : &falsely) = true;
	}
	if (!truly)
		return FALSE_SHARING;
	return falsely ? BOTH_KINDS : TRUE_SHARING;
}

/* Gives how many of the line's rows are to be shown, which it leaves first. */
static size_t judge_line(struct sharing *sharing, struct use *first, struct use *end)
{
	size_t nr = min((size_t)(end - first), sharing->options.max_rows_a_line);
	enum verdict kind = kind_of_sharing(first, end);

	if (!is_contended(first, end))
		kind = UNCONTENDED;
	if (first + nr < end)
		qsort_r(first, end - first, sizeof(*first), by_count, sharing->profile);
	qsort_r(first, nr, sizeof(*first), by_place, sharing->profile);
	for (size_t i = 0; i < nr; i++)
		first[i].verdict = kind;
	return nr;
}

static bool arrange(struct sharing *sharing)
{
	size_t nr = profile_shape(sharing->profile)->nr_rows, shown = 0;
	struct use *accesses;

	sharing->reader = profile_reader_new(sharing->profile);
	if (!sharing->reader || !array_reserve(&sharing->accesses, nr + 1))
		return false;
	accesses = sharing->accesses.items;
	for (size_t row = 0; row < nr; row++)
		accesses[row] = access_of(sharing, row);
	qsort_r(accesses, nr, sizeof(*accesses), by_place, sharing->profile);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		struct shared_line *line = map_at(&sharing->shared.lines, accesses[first].line);
		size_t kept;

		line->count = 0;
		while (end < nr && accesses[end].line == accesses[first].line)
			line->count += accesses[end++].count;
		kept = judge_line(sharing, accesses + first, accesses + end);
		memmove(accesses + shown, accesses + first, kept * sizeof(*accesses));
		shown += kept;
	}
	table_limit(&sharing->table, nr + sharing->shared.nr_hidden, shown);
	snprintf(sharing->table.left_out, sizeof(sharing->table.left_out),
		 "%zu more lines, and %zu more rows of these", sharing->shared.nr_hidden,
		 nr - shown);
	return !profile_reader_failed(sharing->reader);
}

static const struct column line_columns[NR_LINE_COLUMNS] = {
	{ "sharing", "Sharing", CELL_TEXT, IN_ALL, .absent = "no contention seen" },
	{ "line_count", "In line", CELL_AMOUNT, IN_ALL, .spare = 5 },
};

/* The last columns. They are looked up only for the rows that are shown. */
static const struct column name_columns[] = {
	{ "variable", "Variable", CELL_TEXT, IN_TEXT | IN_PAGE, .transient = true },
	{ "object", "Object", CELL_TEXT, IN_DATA, .appended = true },
	{ "member", "Member", CELL_TEXT, IN_DATA, .appended = true },
	{ "type", "Type", CELL_TEXT, IN_DATA, .appended = true },
	{ "type_member", "Type's member", CELL_TEXT, IN_DATA, .appended = true },
	{ "file", "File", CELL_PATH, IN_ALL, .spare = 2, .appended = true },
	{ "line", "Line", CELL_NUMBER, IN_ALL, .spare = 2, .paired = true, .appended = true },
};

/* A variable is named by its address, and other memory by the type that the instruction reaches. */
static void fill_names(struct sharing *sharing, size_t row, unsigned int where, u64 *cells)
{
	const u64 *words = profile_words(sharing->profile, row, &access_key);
	const struct trace *trace = (const void *)(uintptr_t)words[TRACE];
	struct location code = key_location(profile_words(sharing->profile, row, &instruction_key));
	const struct source_line *line = NULL;
	struct bytes *text = &sharing->variable;
	struct data_name data = {};
	struct access typed = {};
	bool named;

	if (words[VA] != CELL_EMPTY)
		data = process_find_data(trace->input.processes,
					 *profile_words(sharing->profile, row, &thread_key),
					 words[FIRST_WHEN], words[VA]);
	if (code.program) {
		line = image_find_line(code.program, code.address);
		typed = image_access(code.program, code.address);
	}
	if (typed.kind != ACCESS_TYPED)
		typed = (struct access){};
	text->nr = 0;
	if (typed.type && !data.is_variable)
		named = put_data_name(text, typed.type, typed.member);
	else
		named = put_data_name(text, data.object, data.member);
	*cells++ = cell_of_text(named ? (const char *)text->items : NULL);
	*cells++ = cell_of_text(data.object);
	*cells++ = cell_of_text(data.member);
	*cells++ = cell_of_text(typed.type);
	*cells++ = cell_of_text(typed.member);
	cells[0] = cells[1] = CELL_EMPTY;
	if (!line)
		return;
	/* Text has no room for directories. */
	cells[0] = cell_of_text(where == IN_TEXT ? basename(line->file) : line->file);
	cells[1] = line->line;
}

static bool fill(struct table *table, unsigned int worker __maybe_unused, size_t row,
		 unsigned int where, u64 *cells)
{
	struct sharing *sharing = container_of(table, struct sharing, table);
	const struct use *access = &sharing->accesses.items[row];
	const struct shared_line *line = map_at(&sharing->shared.lines, access->line);

	profile_cells(sharing->reader, access->row, where, cells + NR_LINE_COLUMNS);
	memmove(cells, cells + NR_LINE_COLUMNS, OFFSET * sizeof(*cells));
	cells[OFFSET] = cell_of_text(verdicts[access->verdict][where != IN_DATA]);
	cells[OFFSET + 1] = line->count;
	if (where)
		fill_names(sharing, access->row, where,
			   cells + table->nr_columns - ARRAY_SIZE(name_columns));
	return !profile_reader_failed(sharing->reader);
}

const struct line_id *sharing_line_id(const struct table *table, size_t row)
{
	const struct sharing *sharing = container_of(table, struct sharing, table);

	return map_at(&sharing->shared.lines, sharing->accesses.items[row].line);
}

static void release(struct table *table)
{
	struct sharing *sharing = container_of(table, struct sharing, table);

	profile_reader_free(sharing->reader);
	profile_free(sharing->profile);
	map_free(&sharing->shared.lines);
	array_free(&sharing->accesses);
	array_free(&sharing->variable);
	free(sharing);
}

static void add_columns(struct table *table, const struct profile_shape *shape)
{
	static const struct {
		const char *name;
		u8 spare;
	} for_people[] = {
		{ "count", 0 }, { "writes", 0 }, { "mean_lat", 3 }, { "sources", 9 },
		{ "pid", 8 },	{ "comm", 4 },	 { "pc", 6 },	    { "dso", 7 },
	};

	table_add_columns(table, shape->columns, OFFSET);
	table_add_columns(table, line_columns, NR_LINE_COLUMNS);
	table->nr_heading = table->nr_columns;
	table_add_columns(table, shape->columns + OFFSET, shape->nr_columns - OFFSET);
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (i >= shape->nr_key_columns + NR_LINE_COLUMNS)
			column->where &= IN_DATA;
		for (size_t j = 0; j < ARRAY_SIZE(for_people); j++) {
			if (!strcmp(column->name, for_people[j].name)) {
				column->where |= IN_TEXT | IN_PAGE;
				column->spare = for_people[j].spare;
			}
		}
	}
	table_add_columns(table, name_columns, ARRAY_SIZE(name_columns));
}

static void limit_samples(const struct trace_list *traces, u64 limit)
{
	array_for_each(trace, traces)
		(*trace)->options.sample_limit = limit;
}

static int find_lines(struct sharing *sharing, const struct trace_list *traces,
		      struct pmukit_error *err)
{
	const struct sharing_options *options = &sharing->options;
	struct profile_options counting = {
		.keys = { { &access_key, &thread_key, &instruction_key }, 3 },
		.key_options = options->key_options,
		.accept = is_on_shared_line,
		.arg = sharing
	};
	int ret;

	if (options->sample_limit)
		limit_samples(traces, options->sample_limit);
	ret = shared_lines_find(&sharing->shared, traces, &options->key_options, options->max_lines,
				err);
	if (options->sample_limit)
		limit_samples(traces, 0);
	if (ret)
		return ret;
	map_for_each(struct shared_line, line, &sharing->shared.lines)
		sharing->may_be_shared[hint_of(&line->key)] = true;
	if (sharing->shared.any_address)
		sharing->table.why_empty =
			"No cache line was touched by several threads and written by one. Processes are compared only by physical address: record with pa_enable=1.";
	if (traces->nr > 1)
		key_list_add(&counting.keys, &recording_key);
	sharing->profile = profile_new(&counting, traces->items[0], err);
	return sharing->profile ? 0 : -EINVAL;
}

struct table *sharing_start(const struct trace_list *traces, const struct sharing_options *options,
			    struct pmukit_error *err)
{
	struct sharing *sharing = calloc(1, sizeof(*sharing));

	if (!sharing) {
		error_nomem(err);
		return NULL;
	}
	sharing->options = *options;
	sharing->table = (struct table){
		.title = "Shared cache lines",
		.why_empty = "No record has both a data address and a known thread.",
		.fill = fill,
		.free = release,
	};
	if (!find_lines(sharing, traces, err))
		return &sharing->table;
	release(&sharing->table);
	return NULL;
}

int sharing_sink(struct table *table, const struct trace *trace, struct sink *sink,
		 struct pmukit_error *err)
{
	struct sharing *sharing = container_of(table, struct sharing, table);

	sharing->trace = trace;
	return profile_sink(sharing->profile, trace, sink, err);
}

int sharing_finish(struct table *table, struct pmukit_error *err)
{
	struct sharing *sharing = container_of(table, struct sharing, table);
	int ret = profile_list(sharing->profile, err);

	if (ret)
		return ret;
	add_columns(table, profile_shape(sharing->profile));
	return arrange(sharing) ? 0 : error_nomem(err);
}

struct table *sharing_table(const struct trace_list *traces, const struct sharing_options *options,
			    struct pmukit_error *err)
{
	struct table *table = sharing_start(traces, options, err);
	struct sink sink;
	int ret = 0;

	if (!table)
		return NULL;
	array_for_each(trace, traces) {
		if (!ret && container_of(table, struct sharing, table)->shared.lines.nr)
			ret = sharing_sink(table, *trace, &sink, err) ?:
				      trace_count(*trace, &sink, 1, err);
	}
	if (!ret && !sharing_finish(table, err))
		return table;
	release(table);
	return NULL;
}
