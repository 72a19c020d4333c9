// SPDX-License-Identifier: MIT
#include "profile/match.h"

/* Columns that take no part in a match: always, or where the column @named_by has a value. */
static const struct {
	const char *name;
	const char *named_by;
} unstable[] = {
	{ "pid", NULL },
	{ "tid", NULL },
	{ "build_id", NULL },
	{ "recording", NULL },
	{ "pc", "file_address" },
	{ "file_address", "symbol" },
	{ "target", "target_symbol" },
	{ "source", "source_name" },
};

/* What a compiler adds to the name of a copy of a function. Another build may choose another. */
static const char *const clone_marks[] = { " [clone ", ".isra.",     ".constprop.",
					   ".part.",   ".lto_priv.", ".llvm." };

struct seen_text {
	const char *key;
	u64 sides; /* a bit for each */
};

struct matcher {
	struct matches *matches;
	const struct profile_shape *shape;
	struct map seen;
	int named_by[MAX_COLUMNS]; /* the column that makes this one needless, itself, or -1 */
	int dso; /* that column, or -1 */
};

static int key_column(const struct profile_shape *shape, const char *name)
{
	for (size_t i = 0; i < shape->nr_key_columns; i++) {
		if (!strcmp(shape->columns[i].name, name))
			return i;
	}
	return -1;
}

static void study_columns(struct matcher *m)
{
	memset(m->named_by, 0xff, sizeof(m->named_by));
	for (size_t i = 0; i < ARRAY_SIZE(unstable); i++) {
		int column = key_column(m->shape, unstable[i].name);

		if (column >= 0)
			m->named_by[column] = key_column(m->shape,
							 unstable[i].named_by ?: unstable[i].name);
	}
	m->dso = key_column(m->shape, "dso");
}

static bool has_text(const struct matcher *m, const u64 *cells, size_t column)
{
	return cell_is_text(m->shape->columns[column].type) && cells[column] != CELL_EMPTY;
}

static struct seen_text *find_text(struct matcher *m, u64 cell)
{
	const char *text = intern(&m->matches->texts, cell_text(cell));

	return text ? map_get(&m->seen, &text) : NULL;
}

static bool note_texts(struct matcher *m, enum diff_side side, size_t row)
{
	u64 cells[MAX_COLUMNS];

	profile_key_cells(m->matches->profiles[side], row, cells);
	for (size_t i = 0; i < m->shape->nr_key_columns; i++) {
		struct seen_text *seen;

		if (!has_text(m, cells, i))
			continue;
		seen = find_text(m, cells[i]);
		if (!seen)
			return false;
		seen->sides |= BIT(side);
	}
	return true;
}

/* A name that only one side has may have changed with the build. NULL if memory ran out. */
static const char *loosen(struct matcher *m, const char *text, enum cell_type type)
{
	size_t length = strlen(text);
	char *copy;

	if (type == CELL_PATH)
		return intern(&m->matches->texts, basename(text));
	for (size_t i = 0; type == CELL_FUNCTION && i < ARRAY_SIZE(clone_marks); i++) {
		const char *mark = strstr(text, clone_marks[i]);

		if (mark)
			length = min(length, (size_t)(mark - text));
	}
	if (!text[length])
		return text;
	copy = strndup(text, length);
	text = copy ? intern(&m->matches->texts, copy) : NULL;
	free(copy);
	return text;
}

/* Replace a row's @cells with those that it is matched by. */
static bool make_key(struct matcher *m, enum diff_side side, u64 *cells)
{
	bool lone_program = false, has_other_name = false;
	u64 row[MAX_COLUMNS];

	memcpy(row, cells, m->matches->map.key_size);
	for (size_t i = 0; i < m->shape->nr_key_columns; i++) {
		enum cell_type type = m->shape->columns[i].type;
		struct seen_text *seen;
		const char *text;

		if (m->named_by[i] >= 0 && row[m->named_by[i]] != CELL_EMPTY)
			cells[i] = CELL_EMPTY;
		if (!has_text(m, cells, i))
			continue;
		seen = find_text(m, cells[i]);
		if (!seen)
			return false;
		text = seen->key;
		if ((int)i == m->dso)
			lone_program = seen->sides == BIT(side);
		else if (seen->sides == BIT(side))
			text = loosen(m, text, type);
		if (!text)
			return false;
		has_other_name |= (int)i != m->dso;
		cells[i] = cell_of_text(text);
	}
	/* The two builds of a program often have two names. */
	if (lone_program && has_other_name)
		cells[m->dso] = CELL_EMPTY;
	return true;
}

static bool add_row(struct matcher *m, enum diff_side side, size_t row)
{
	struct matches *matches = m->matches;
	u64 cells[MAX_COLUMNS];
	struct match *match;
	void *entry;

	profile_key_cells(matches->profiles[side], row, cells);
	entry = make_key(m, side, cells) ? map_get(&matches->map, cells) : NULL;
	if (!entry)
		return false;
	match = match_at(matches, map_index(&matches->map, entry));
	matches->next[side][row] = match->first[side];
	match->first[side] = row + 1;
	match->count[side] += profile_count(matches->profiles[side], row);
	return true;
}

static bool for_each_row(struct matcher *m, bool (*visit)(struct matcher *, enum diff_side, size_t))
{
	for (enum diff_side side = 0; side < NR_SIDES; side++) {
		for (size_t row = 0; row < profile_shape(m->matches->profiles[side])->nr_rows;
		     row++) {
			if (!visit(m, side, row))
				return false;
		}
	}
	return true;
}

bool matches_find(struct matches *matches)
{
	struct matcher m = { .matches = matches,
			     .shape = profile_shape(matches->profiles[AFTER]),
			     .seen = MAP_OF(struct seen_text) };
	bool ok;

	interned_init(&matches->texts);
	matches->map.key_size = m.shape->nr_key_columns * sizeof(u64);
	matches->map.entry_size = matches->map.key_size + sizeof(struct match);
	for (enum diff_side side = 0; side < NR_SIDES; side++) {
		matches->next[side] = calloc(profile_shape(matches->profiles[side])->nr_rows + 1,
					     sizeof(u32));
		if (!matches->next[side])
			return false;
	}
	study_columns(&m);
	ok = for_each_row(&m, note_texts) && for_each_row(&m, add_row);
	map_free(&m.seen);
	return ok;
}

void matches_free(struct matches *matches)
{
	map_free(&matches->map);
	free(matches->next[BEFORE]);
	free(matches->next[AFTER]);
	interned_free(&matches->texts);
}

void match_cells(const struct matches *matches, size_t index, u64 *cells)
{
	const struct match *match = match_at(matches, index);
	enum diff_side side = match->first[AFTER] ? AFTER : BEFORE;
	size_t row = match->first[side] - 1;

	if (matches->next[side][row])
		memcpy(cells, map_at(&matches->map, index), matches->map.key_size);
	else
		profile_key_cells(matches->profiles[side], row, cells);
}

int match_compare(const struct matches *matches, size_t a, size_t b)
{
	const struct profile_shape *shape = profile_shape(matches->profiles[AFTER]);
	const u64 *first = map_at(&matches->map, a), *second = map_at(&matches->map, b);
	int order = 0;

	for (size_t i = 0; !order && i < shape->nr_key_columns; i++)
		order = cell_compare(first[i], second[i], shape->columns[i].type);
	return order;
}

void match_figures(const struct matches *matches, size_t index, enum diff_side side,
		   struct profile_reader *reader, struct figures *sum)
{
	*sum = (struct figures){};
	for (u32 at = match_at(matches, index)->first[side]; at; at = matches->next[side][at - 1]) {
		const struct figures *figures = profile_figures(reader, at - 1);

		sum->count += figures->count;
		sum->period += figures->period;
		sum->cycles += figures->cycles;
		sum->latency_sum += figures->latency_sum;
		for (size_t i = 0; i < NR_TRAITS; i++)
			sum->traits[i] += figures->traits[i];
		for (size_t i = 0; i < LATENCY_BUCKETS; i++)
			sum->buckets[i] += figures->buckets[i];
	}
}
