// SPDX-License-Identifier: MIT
/* One type's members in order, with its holes and cache lines, and the accesses to each member. */
#include <stdio.h>

#include "report/ranking.h"
#include "report/views.h"
#include "symbols/access.h"

#define NO_ROW SIZE_MAX

enum {
	CACHE_LINE,
	OFFSET,
	SIZE,
	MEMBER,
	TYPE,
	NR_OWN_COLUMNS
};

static const struct column own_columns[NR_OWN_COLUMNS] = {
	{ "line_number", "Line", CELL_NUMBER, IN_ALL, .spare = 0 },
	{ "offset", "Offset", CELL_NUMBER, IN_ALL, .spare = 0 },
	{ "size", "Size", CELL_NUMBER, IN_ALL, .spare = 0 },
	{ "member", "Member", CELL_TEXT, IN_ALL, .spare = 0 },
	{ "type", "Type", CELL_FUNCTION, IN_ALL, .spare = 4 },
};

struct layout_view {
	struct table table;
	struct table *ranking; /* by type, offset and program */
	struct type_layout layout;
	size_t *ranks; /* each member's row in the ranking, or NO_ROW */
	u64 line_size;
};

struct program_count {
	u64 key[2]; /* a type's cell and its program */
	u64 count;
};

/* "node" stands for "struct node" too. */
static bool is_called(const char *type, const char *wanted)
{
	static const char *const keywords[] = { "", "struct ", "class ", "union " };

	for (size_t i = 0; type && i < ARRAY_SIZE(keywords); i++) {
		size_t length = strlen(keywords[i]);

		if (!strncmp(type, keywords[i], length) && !strcmp(type + length, wanted))
			return true;
	}
	return false;
}

/* Programs may each have their own type of one name, so the one with the most accesses is shown. */
static bool choose_type(const struct profile *profile, const char *wanted,
			struct program_count *best)
{
	struct map counts = MAP_OF(struct program_count);

	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		const u64 *words = profile_words(profile, row, &type_offset_key);
		const u64 key[] = { words[TYPE_OFFSET_TYPE], words[TYPE_OFFSET_PROGRAM] };
		struct program_count *found;

		if (!is_called(cell_text(key[0]), wanted))
			continue;
		found = map_get(&counts, key);
		if (!found) {
			map_free(&counts);
			return false;
		}
		found->count += profile_count(profile, row);
		if (found->count > best->count)
			*best = *found;
	}
	map_free(&counts);
	return true;
}

static int compare_offsets(const void *offset, const void *member)
{
	return cmp_int(*(const u64 *)offset, ((const struct layout_member *)member)->offset);
}

static bool match_members(struct layout_view *view, const struct program_count *chosen)
{
	const struct profile *profile = ranking_profile(view->ranking);
	const struct layout_member *members = view->layout.members.items, *member;
	size_t nr = view->layout.members.nr;

	view->ranks = calloc(nr, sizeof(*view->ranks));
	if (!view->ranks)
		return false;
	for (size_t i = 0; i < nr; i++)
		view->ranks[i] = NO_ROW;
	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		const u64 *words = profile_words(profile, row, &type_offset_key);

		if (words[TYPE_OFFSET_TYPE] != chosen->key[0] ||
		    words[TYPE_OFFSET_PROGRAM] != chosen->key[1])
			continue;
		member = bsearch(&words[TYPE_OFFSET_OFFSET], members, nr, sizeof(*members),
				 compare_offsets);
		if (member)
			view->ranks[member - members] = row;
	}
	return true;
}

static size_t nr_key_columns(const struct layout_view *view)
{
	return profile_shape(ranking_profile(view->ranking))->nr_key_columns;
}

static bool fill(struct table *table, unsigned int worker, size_t row, unsigned int where,
		 u64 *cells)
{
	struct layout_view *view = container_of(table, struct layout_view, table);
	const struct layout_member *member = &view->layout.members.items[row];
	u64 *figures = cells + NR_OWN_COLUMNS;

	/* The ranking's cells for its keys land on our own, which are set afterwards. */
	if (view->ranks[row] != NO_ROW) {
		if (!view->ranking->fill(view->ranking, worker, view->ranks[row], where,
					 figures - nr_key_columns(view)))
			return false;
	} else {
		for (u64 *cell = figures; cell < cells + table->nr_columns; cell++)
			*cell = CELL_EMPTY;
		figures[0] = cell_if(member->name, 0);
	}
	cells[CACHE_LINE] = member->offset / view->line_size;
	cells[OFFSET] = member->offset;
	cells[SIZE] = member->size;
	cells[MEMBER] = cell_of_text(member->name ?: "[hole]");
	cells[TYPE] = cell_of_text(member->type);
	return true;
}

static void release(struct table *table)
{
	struct layout_view *view = container_of(table, struct layout_view, table);

	table_free(view->ranking);
	array_free(&view->layout.members);
	free(view->ranks);
	free(view);
}

static void add_columns(struct layout_view *view)
{
	struct table *table = &view->table;

	table_add_columns(table, own_columns, NR_OWN_COLUMNS);
	table_add_columns(table, view->ranking->columns + nr_key_columns(view),
			  view->ranking->nr_columns - nr_key_columns(view));
	for (struct column *column = table->columns; column < table->columns + table->nr_columns;
	     column++) {
		if (!strcmp(column->name, "loads") || !strcmp(column->name, "writes"))
			column->where = IN_ALL;
	}
	table->nr_heading = 1;
}

static bool make_table(struct layout_view *view, const char *wanted, size_t limit)
{
	struct program_count chosen = {};
	struct image *program;

	add_columns(view);
	if (!choose_type(ranking_profile(view->ranking), wanted, &chosen))
		return false;
	program = (struct image *)(uintptr_t)chosen.key[1];
	view->table.why_empty =
		"No sampled load or store is known to reach that type. --by type lists those that are reached.";
	if (!program)
		return true;
	view->table.why_empty = "That type has no members, or too many.";
	if (!image_type_layout(program, cell_text(chosen.key[0]), &view->layout))
		return true;
	snprintf(view->table.title, sizeof(view->table.title), "Layout of %s (%" PRIu64 " bytes)",
		 cell_text(chosen.key[0]), view->layout.size);
	table_limit(&view->table, view->layout.members.nr, limit);
	return match_members(view, &chosen);
}

struct table *layout_table(const struct trace_list *traces, const char *type,
			   const struct key_options *key_options, size_t limit,
			   struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &type_offset_key }, 1 },
						 .key_options = *key_options };
	struct table *ranking = ranking_table(profile_make(&options, traces->items, traces->nr,
							   NULL, PROFILE_ALL_ROWS, err),
					      1, err);
	struct layout_view *view;

	if (!ranking)
		return NULL;
	view = calloc(1, sizeof(*view));
	if (!view) {
		table_free(ranking);
		error_nomem(err);
		return NULL;
	}
	view->table = (struct table){ .title = "Layout", .fill = fill, .free = release };
	view->ranking = ranking;
	view->line_size = key_options->line_size;
	if (make_table(view, type, limit))
		return &view->table;
	release(&view->table);
	error_nomem(err);
	return NULL;
}
