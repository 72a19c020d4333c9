// SPDX-License-Identifier: MIT
/* DWARF line tables, made into sorted lists of runs. */
#include "base/radix.h"
#include "symbols/debug.h"

struct table {
	struct debug *debug;
	Dwarf_Die *unit;
	Dwarf_Lines *rows;
	size_t nr;
	/* Most rows have the file of the row before. */
	const char *last_name;
	const char *last_path;
};

const char *debug_source_path(struct debug *debug, Dwarf_Die *unit, const char *name)
{
	const char *directory = NULL;
	Dwarf_Attribute attribute;

	if (name[0] != '/' && dwarf_attr(unit, DW_AT_comp_dir, &attribute) &&
	    (attribute.form != DW_FORM_GNU_strp_alt || !debug->lacks_shared))
		directory = dwarf_formstring(&attribute);
	if (!directory || directory[0] != '/')
		return intern(&debug->image->names, name);
	while (!strncmp(name, "./", 2))
		name += 2;
	return debug_text(debug, "%s/%s", directory, name);
}

static struct table open_table(struct debug *debug, struct unit *unit)
{
	struct table table = { .debug = debug, .unit = &unit->die };

	if (dwarf_hasattr(&unit->die, DW_AT_stmt_list) &&
	    dwarf_getsrclines(&unit->die, &table.rows, &table.nr)) {
		table.nr = 0;
		debug_damaged(debug);
	}
	return table;
}

static u64 address_of(const struct table *table, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(table->rows, index), &address);
	return address;
}

/* Add row @index, as reaching to @end. */
static void add_row(struct table *table, size_t index, u64 end, struct source_lines *lines)
{
	Dwarf_Line *row = dwarf_onesrcline(table->rows, index);
	const char *name = dwarf_linesrc(row, NULL, NULL);
	u64 start = address_of(table, index);
	bool ends;
	int line;

	if (!name || dwarf_lineendsequence(row, &ends) || ends || dwarf_lineno(row, &line) ||
	    line <= 0 || !debug_is_code(table->debug, start, end))
		return;
	if (name != table->last_name)
		table->last_path = debug_source_path(table->debug, table->unit, name);
	table->last_name = name;
	if (table->last_path && array_reserve(lines, 1))
		lines->items[lines->nr++] = (struct source_line){ start, end, table->last_path,
								  line };
}

/* Join neighbours from one line, and drop a run that overlaps an earlier one. */
static void join_runs(struct source_lines *lines)
{
	struct source_line *last = NULL;
	size_t nr = 0;

	if (!array_radix_sort(lines))
		array_free(lines);
	array_for_each(run, lines) {
		if (last && run->start < last->end)
			continue;
		if (last && run->start == last->end && run->file == last->file &&
		    run->line == last->line) {
			last->end = run->end;
			continue;
		}
		last = &lines->items[nr++];
		*last = *run;
	}
	lines->nr = nr;
}

static void add_runs(struct debug *debug, struct unit *unit, struct source_lines *lines)
{
	struct table table = open_table(debug, unit);

	for (size_t i = 0; i + 1 < table.nr; i++)
		add_row(&table, i, address_of(&table, i + 1), lines);
}

void unit_read_lines(struct debug *debug, struct unit *unit)
{
	if (unit->has_lines)
		return;
	add_runs(debug, unit, &unit->lines);
	join_runs(&unit->lines);
	__atomic_store_n(&unit->has_lines, true, __ATOMIC_RELEASE);
}

bool image_has_lines(struct image *image)
{
	image = image_holder(image, IMAGE_PART_DEBUG);
	return image->debug || image->lines.nr;
}

const struct source_line *image_line_span(struct image *image, u64 address, struct span *span)
{
	struct unit *unit;

	image = image_holder(image, IMAGE_PART_DEBUG);
	if (!image->debug)
		return array_find_range(&image->lines, address, span);
	unit = debug_unit(image->debug, address, span);
	if (!unit)
		return NULL;
	if (unlikely(!__atomic_load_n(&unit->has_lines, __ATOMIC_ACQUIRE))) {
		pthread_mutex_lock(&image->lock);
		unit_read_lines(image->debug, unit);
		pthread_mutex_unlock(&image->lock);
	}
	return array_find_range(&unit->lines, address, span);
}

const struct source_line *image_lines(struct image *image, size_t *nr)
{
	struct debug *debug;

	image = image_holder(image, IMAGE_PART_DEBUG);
	debug = image->debug;
	pthread_mutex_lock(&image->lock);
	if (debug && !debug->has_all_lines) {
		array_for_each(unit, &debug->units)
			add_runs(debug, unit, &image->lines);
		join_runs(&image->lines);
		debug->has_all_lines = true;
	}
	pthread_mutex_unlock(&image->lock);
	*nr = image->lines.nr;
	return image->lines.items;
}

/* Each reaches to the next row that has a higher address. */
static void add_statements(struct debug *debug, struct unit *unit)
{
	struct table table = open_table(debug, unit);
	size_t next = 0;

	for (size_t i = 0; i < table.nr; i++) {
		bool is_statement = false;

		while (next < table.nr && address_of(&table, next) <= address_of(&table, i))
			next++;
		dwarf_linebeginstatement(dwarf_onesrcline(table.rows, i), &is_statement);
		if (is_statement && next < table.nr)
			add_row(&table, i, address_of(&table, next), &debug->statements);
	}
}

const struct source_line *image_statements(struct image *image, size_t *nr)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;

	if (!debug)
		return image_lines(image, nr);
	pthread_mutex_lock(&debug->image->lock);
	if (!debug->has_statements) {
		array_for_each(unit, &debug->units)
			add_statements(debug, unit);
		if (!array_radix_sort(&debug->statements))
			array_free(&debug->statements);
		debug->has_statements = true;
	}
	pthread_mutex_unlock(&debug->image->lock);
	*nr = debug->statements.nr;
	return debug->statements.items;
}
