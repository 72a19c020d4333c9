// SPDX-License-Identifier: MIT
/*
 * Cache lines that threads fight over. Most lines have one user, so a first pass keeps only a few
 * bytes for each, and a second gathers the detail of those that turned out to be shared.
 */
#include "report/ranking.h"
#include "report/views.h"

/* In place of a pid: the address spaces that all processes have in common. */
#define SPACE_PHYSICAL (-2)
#define SPACE_KERNEL   (-3)

/* Who used a line, or an offset in it. */
struct users {
	s32 first_tid;
	bool any;
	bool several;
	bool written;
};

struct line {
	struct line_key {
		u64 address;
		u64 space;
	} key;
	struct users users;
};

struct census {
	u64 line_size;
	struct map lines[TRACE_MAX_WORKERS]; /* merged into the first */
};

/* The cells of a detail row's key. */
enum {
	LINE,
	PHYSICAL_LINE,
	OFFSET,
	PID,
	TID,
	COMM,
	PC,
	SYMBOL,
	SYMBOL_OFFSET,
	DSO,
	NR_CELLS
};

static const u8 detail_fields[NR_CELLS] = {
	FIELD_CACHE_LINE,    FIELD_PHYSICAL_LINE, FIELD_LINE_OFFSET, FIELD_PID,
	FIELD_TID,	     FIELD_COMM,	  FIELD_PC,	     FIELD_SYMBOL,
	FIELD_SYMBOL_OFFSET, FIELD_DSO,
};

struct detail {
	struct line_key line;
	const u64 *key;
	u64 count;
	u64 line_count;
	const char *verdict;
};

struct sharing {
	struct table table;
	struct ranking *ranking;
	struct detail *details; /* in the order of the ranking's rows */
};

/* Equal virtual addresses in two processes are not the same memory. */
static struct line_key line_key(u64 line, u64 physical_line, s32 pid)
{
	if (physical_line != CELL_EMPTY)
		return (struct line_key){ physical_line, SPACE_PHYSICAL };
	return (struct line_key){ line, line & BIT(63) ? SPACE_KERNEL : pid };
}

static bool line_of(const struct census *census, const struct trace_row *row, struct line_key *key)
{
	const struct spe_record *record = &row->spe;
	u64 mask = ~(census->line_size - 1);

	*key = line_key(record->va & mask,
			record->has & SPE_HAS_PA ? record->pa & mask : CELL_EMPTY, row->place.pid);
	return (record->has & (SPE_HAS_VA | SPE_HAS_PA)) && row->place.tid >= 0;
}

static void users_add(struct users *users, struct users more)
{
	users->several |= more.several || (users->any && users->first_tid != more.first_tid);
	users->written |= more.written;
	users->first_tid = more.first_tid;
	users->any = true;
}

static bool is_contended(const struct users *users)
{
	return users->several && users->written;
}

static struct line *line_at(const struct map *lines, size_t index)
{
	return map_at(lines, index);
}

/* At most MAP_BATCH at a time. */
static bool add_lines(struct map *lines, const struct line *more, size_t nr)
{
	u32 indexes[MAP_BATCH];

	if (!map_get_batch(lines, more, sizeof(*more), nr, indexes))
		return false;
	for (size_t i = 0; i < nr; i++)
		users_add(&line_at(lines, indexes[i])->users, more[i].users);
	return true;
}

static int take_census(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr)
{
	struct census *census = arg;
	struct line lines[MAP_BATCH];
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++) {
		lines[kept].users = (struct users){ .first_tid = rows[i].place.tid,
						    .written = record_writes(&rows[i].spe) };
		kept += line_of(census, &rows[i], &lines[kept].key);
		if (kept < MAP_BATCH && i + 1 < nr)
			continue;
		if (!add_lines(&census->lines[worker], lines, kept))
			return -ENOMEM;
		kept = 0;
	}
	return 0;
}

/* Gives the number of contended lines, or -1 if memory ran out. */
static ssize_t merge_census(struct census *census)
{
	ssize_t contended = 0;

	for (struct map *from = census->lines + 1; from < census->lines + TRACE_MAX_WORKERS;
	     from++) {
		for (size_t i = 0; i < from->nr; i += MAP_BATCH) {
			if (!add_lines(census->lines, line_at(from, i),
				       min(from->nr - i, MAP_BATCH)))
				return -1;
		}
		map_free(from);
	}
	for (size_t i = 0; i < census->lines->nr; i++)
		contended += is_contended(&line_at(census->lines, i)->users);
	return contended;
}

static bool is_on_contended_line(const void *arg, const struct trace_row *row)
{
	const struct census *census = arg;
	const struct line *line = NULL;
	struct line_key key;

	if (line_of(census, row, &key))
		line = map_find(census->lines, &key);
	return line && is_contended(&line->users);
}

static struct ranking *gather(struct trace *trace, struct census *census, struct pmukit_error *err)
{
	struct groups_options options = { .line_size = census->line_size,
					  .accept = is_on_contended_line,
					  .arg = census };
	struct trace_sink sink = { .records = take_census, .arg = census };
	ssize_t contended;

	if (trace_count(trace, &sink, err))
		return NULL;
	contended = merge_census(census);
	for (size_t i = 0; i < NR_CELLS; i++)
		keys_add_field(&options.keys, detail_fields[i]);
	sink.records = groups_add_records;
	sink.arg = contended < 0 ? NULL : groups_new(trace, &options);
	if (!sink.arg) {
		error_nomem(err);
		return NULL;
	}
	if (contended && trace_count(trace, &sink, err)) {
		groups_free(sink.arg);
		return NULL;
	}
	return ranking_new(sink.arg, err);
}

static int compare_lines(const struct line_key *a, const struct line_key *b)
{
	return cmp_int(a->address, b->address) ?: cmp_int(a->space, b->space);
}

static int compare_details(const void *left, const void *right, void *ranking)
{
	const struct detail *a = left, *b = right;
	int order = cmp_int(b->line_count, a->line_count) ?: compare_lines(&a->line, &b->line);

	order = order ?: cmp_int(a->key[OFFSET], b->key[OFFSET]);
	order = order ?: cmp_int(a->key[TID], b->key[TID]);
	order = order ?: cmp_int(b->count, a->count);
	return order ?: ranking_compare_keys(ranking, a->key, b->key);
}

static size_t line_end(const struct sharing *sharing, size_t first)
{
	size_t end = first;

	while (end < sharing->ranking->nr &&
	       !compare_lines(&sharing->details[first].line, &sharing->details[end].line))
		end++;
	return end;
}

static bool writes(struct ranking *ranking, const struct detail *detail)
{
	samples_figures(&group_of(&ranking->groups->merged, detail->key)->samples,
			&ranking->groups->classes, ranking->scratch, &ranking->figures);
	return ranking->figures.traits[TRAIT_WRITE];
}

/* Sharing is true at an offset that is itself contended. SPE does not give an access's size. */
static void judge_line(struct sharing *sharing, struct detail *first, struct detail *end)
{
	bool truly = false, falsely = false;
	struct users users = {};
	u64 count = 0;

	for (const struct detail *detail = first; detail < end; detail++) {
		count += detail->count;
		users_add(&users, (struct users){ .first_tid = detail->key[TID],
						  .written = writes(sharing->ranking, detail) });
		if (detail + 1 == end || detail[1].key[OFFSET] != detail->key[OFFSET]) {
			*(is_contended(&users) ? &truly : &falsely) = true;
			users = (struct users){};
		}
	}
	for (struct detail *detail = first; detail < end; detail++) {
		detail->line_count = count;
		detail->verdict = !truly ? "false" : falsely ? "both" : "true";
	}
}

static void arrange(struct sharing *sharing, size_t limit)
{
	struct ranking *ranking = sharing->ranking;
	struct detail *details = sharing->details;
	size_t shown = 0;

	for (size_t i = 0; i < ranking->nr; i++) {
		const u64 *key = ranking->ranks[i].key;

		details[i].line = line_key(key[LINE], key[PHYSICAL_LINE], key[PID]);
		details[i].key = key;
		details[i].count = ranking_count(ranking, key);
	}
	qsort_r(details, ranking->nr, sizeof(*details), compare_details, ranking);
	for (size_t i = 0, end; i < ranking->nr; i = end) {
		end = line_end(sharing, i);
		judge_line(sharing, details + i, details + end);
	}
	qsort_r(details, ranking->nr, sizeof(*details), compare_details, ranking);
	for (size_t i = 0; i < ranking->nr; i++)
		ranking->ranks[i].key = details[i].key;
	for (size_t lines = 0; lines < limit && shown < ranking->nr; lines++)
		shown = line_end(sharing, shown);
	table_limit(&sharing->table, ranking->nr, shown);
}

/* These go between the line's two columns and the rest of the ranking's. */
static const struct table_column line_columns[] = {
	{ "sharing", "Sharing", CELL_TEXT, IN_ALL, 0, NULL },
	{ "line_count", "In line", CELL_NUMBER, IN_ALL, 5, NULL },
};

static void fill(struct table *table, size_t row, u64 *cells)
{
	struct sharing *sharing = container_of(table, struct sharing, table);
	struct table *inner = &sharing->ranking->table;

	inner->reader = table->reader;
	inner->fill(inner, row, cells + ARRAY_SIZE(line_columns));
	memmove(cells, cells + ARRAY_SIZE(line_columns), OFFSET * sizeof(*cells));
	cells[OFFSET] = cell_of_text(sharing->details[row].verdict);
	cells[OFFSET + 1] = sharing->details[row].line_count;
}

static void release(struct table *table)
{
	struct sharing *sharing = container_of(table, struct sharing, table);

	table_free(&sharing->ranking->table);
	free(sharing->details);
	free(sharing);
}

static void add_columns(struct table *table, const struct table *inner)
{
	static const struct {
		const char *name;
		u8 spare;
	} for_people[] = {
		{ "count", 0 }, { "writes", 0 }, { "mean_lat", 3 }, { "sources", 9 },
		{ "pid", 8 },	{ "comm", 2 },	 { "pc", 6 },	    { "dso", 7 },
	};

	table_add_columns(table, inner->columns, OFFSET);
	table_add_columns(table, line_columns, ARRAY_SIZE(line_columns));
	table->nr_heading = table->nr_columns;
	table_add_columns(table, inner->columns + OFFSET, inner->nr_columns - OFFSET);
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct table_column *column = &table->columns[i];

		if (i >= NR_CELLS + ARRAY_SIZE(line_columns))
			column->where &= IN_DATA;
		for (size_t j = 0; j < ARRAY_SIZE(for_people); j++) {
			if (!strcmp(column->name, for_people[j].name)) {
				column->where |= IN_TEXT | IN_PAGE;
				column->spare = for_people[j].spare;
			}
		}
	}
}

static struct ranking *find_shared(struct trace *trace, u64 line_size, struct pmukit_error *err)
{
	struct census census = { .line_size = line_size };
	struct ranking *ranking;

	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++)
		census.lines[i] = MAP_OF(struct line);
	ranking = gather(trace, &census, err);
	if (ranking && census.lines[0].nr)
		ranking->table.why_empty =
			"No cache line was touched by several threads and written by one. Processes are compared only by physical address: record with pa_enable=1.";
	else if (ranking)
		ranking->table.why_empty = "No record has both a data address and a known thread.";
	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++)
		map_free(&census.lines[i]);
	return ranking;
}

struct table *sharing_table(struct trace *trace, u64 line_size, size_t limit,
			    struct pmukit_error *err)
{
	struct ranking *ranking = find_shared(trace, line_size, err);
	struct sharing *sharing;

	if (!ranking)
		return NULL;
	sharing = calloc(1, sizeof(*sharing));
	if (sharing)
		sharing->details = calloc(ranking->nr + 1, sizeof(*sharing->details));
	if (!sharing || !sharing->details) {
		table_free(&ranking->table);
		free(sharing);
		error_nomem(err);
		return NULL;
	}
	sharing->ranking = ranking;
	sharing->table = (struct table){ .title = "Shared cache lines",
					 .why_empty = ranking->table.why_empty,
					 .fill = fill,
					 .free = release };
	add_columns(&sharing->table, &ranking->table);
	arrange(sharing, limit);
	return &sharing->table;
}
