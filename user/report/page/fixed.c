// SPDX-License-Identifier: MIT
/* The tables that no selection changes: findings, disassembly, the layouts of types, and loss. */
#include <stdio.h>

#include "report/findings.h"
#include "report/page/contents.h"
#include "symbols/access.h"

#define MOST_FUNCTIONS 100
#define MOST_BYTES     100000 /* no further function is started after so much code */
/* Each program takes a run of the disassembler. */
#define MOST_PROGRAMS 8

static struct sheet *new_sheet(struct page *page, const char *name, const struct column *columns,
			       size_t nr_columns)
{
	struct sheet *sheet = array_reserve(&page->fixed, 1) ? calloc(1, sizeof(*sheet)) : NULL;

	if (!sheet)
		return NULL;
	page->fixed.items[page->fixed.nr++] = sheet;
	snprintf(sheet->name, sizeof(sheet->name), "%s", name);
	sheet->role = "fixed";
	for (; sheet->nr_columns < nr_columns; sheet->nr_columns++)
		sheet->columns[sheet->nr_columns] = columns[sheet->nr_columns];
	return sheet;
}

bool fixed_copy(struct page *page, const char *name, struct table *table)
{
	struct sheet *sheet = new_sheet(page, name, NULL, 0);

	return sheet && sheet_copy_table(sheet, &page->texts, table);
}

int fixed_add(struct page *page, const char *name, struct table *table, struct pmukit_error *err)
{
	bool ok;

	if (!table)
		return -err->code;
	ok = fixed_copy(page, name, table);
	table_free(table);
	return ok ? 0 : error_nomem(err);
}

static bool has_finding(const struct hot_function *function, struct table *findings)
{
	u64 cells[MAX_COLUMNS];

	for (size_t row = 0; function->program && row < findings->nr_rows; row++) {
		if (findings->fill(findings, 0, row, IN_PAGE, cells) &&
		    span_holds(&function->addresses, cells[FINDING_ADDRESS]) &&
		    !cell_compare(cells[FINDING_DSO], cell_of_text(image_name(function->program)),
				  CELL_TEXT))
			return true;
	}
	return false;
}

static void choose_functions(struct annotation *annotation, struct table *findings)
{
	const struct image *programs[MOST_PROGRAMS];
	size_t kept = 0, nr_programs = 0;
	u64 bytes = 0;

	array_for_each(function, &annotation->functions) {
		size_t i = 0;

		while (i < nr_programs && programs[i] != function->program)
			i++;
		if (i == nr_programs && i < MOST_PROGRAMS)
			programs[nr_programs++] = function->program;
		if ((kept >= MOST_FUNCTIONS || bytes >= MOST_BYTES || i == MOST_PROGRAMS) &&
		    !has_finding(function, findings))
			continue;
		bytes += function->addresses.last - function->addresses.first;
		annotation->functions.items[kept++] = *function;
	}
	annotation->functions.nr = kept;
}

struct table *fixed_code(const struct page *page, struct annotation *annotation,
			 struct table *findings, struct pmukit_error *err)
{
	struct table *table;

	if (annotation_finish(annotation, err))
		return NULL;
	choose_functions(annotation, findings);
	table = annotation_table(annotation, SIZE_MAX, &page->options->annotation, err);
	/* The figures come from the cubes. */
	for (size_t i = ANNOTATION_COUNT; table && i < table->nr_columns; i++)
		table->columns[i].where = 0;
	return table;
}

struct table *fixed_findings(const struct page *page, struct pmukit_error *err)
{
	const struct findings_options options = { .arguments = page->options->arguments,
						  .line_size = page->key_options.line_size,
						  .quick = true };

	return findings_table(page->traces->items[0], &options, err);
}

/* A filter on "member" or "offset" must not take these for the sample's own. */
static const struct column layout_columns[] = {
	{ "type", .type = CELL_TEXT },
	{ "start", "Offset", .type = CELL_NUMBER },
	{ "size", "Size", .type = CELL_NUMBER },
	{ "slot", "Member", CELL_TEXT, .absent = "[hole]" },
	{ "slot_type", "Type", .type = CELL_TEXT },
};

/* Programs may differ on a type of one name. The first by its path has the say, in every run. */
struct type_owner {
	u64 key; /* the number of the type's name */
	struct image *program;
};

static bool find_types(struct page *page, struct map *types)
{
	const struct map *instructions = &page->dimensions[DIM_INSTRUCTION].by_words;

	for (size_t i = 0; i < instructions->nr; i++) {
		struct location at = key_location(map_at(instructions, i));
		struct access access = at.program ? image_access(at.program, at.address) :
						    (struct access){};
		struct type_owner *owner;

		if (access.kind != ACCESS_TYPED)
			continue;
		owner = map_get(types,
				&(u64){ texts_add(&page->texts, cell_of_text(access.type), true) });
		if (!owner)
			return false;
		if (!owner->program ||
		    strcmp(image_path(at.program), image_path(owner->program)) < 0)
			owner->program = at.program;
	}
	return !page->texts.out_of_memory;
}

static bool add_layout(struct page *page, struct sheet *sheet, const struct type_owner *owner)
{
	struct type_layout layout = {};
	bool ok = true;

	image_type_layout(owner->program, page->texts.list.items[owner->key], &layout);
	array_for_each(member, &layout.members) {
		u64 *cells = ok ? sheet_add_row(sheet) : NULL;

		ok = cells;
		if (!ok)
			break;
		*cells++ = owner->key;
		*cells++ = member->offset;
		*cells++ = member->size;
		*cells++ = texts_add(&page->texts, cell_of_text(member->name), false);
		*cells = texts_add(&page->texts, cell_of_text(member->type), false);
	}
	array_free(&layout.members);
	return ok;
}

static int compare_types(const void *left, const void *right, void *texts)
{
	const char *const *names = ((const struct texts *)texts)->list.items;

	return strcmp(names[*(const u64 *)left], names[*(const u64 *)right]);
}

bool fixed_add_layouts(struct page *page)
{
	struct map types = MAP_OF(struct type_owner);
	struct sheet *sheet;
	bool ok;

	if (!page_has(page, DIM_TYPE))
		return true;
	sheet = new_sheet(page, "layout", layout_columns, ARRAY_SIZE(layout_columns));
	if (!sheet)
		return false;
	/* The script groups by it, as it does by a function. */
	sheet->role = "dimension";
	ok = find_types(page, &types);
	if (ok && types.nr)
		qsort_r(types.entries, types.nr, types.entry_size, compare_types, &page->texts);
	map_for_each(struct type_owner, owner, &types)
		ok = ok && add_layout(page, sheet, owner);
	map_free(&types);
	return ok;
}

static const struct column loss_columns[] = {
	{ "time", .type = CELL_TIME },
	{ "cpu", .type = CELL_NUMBER },
	{ "what", .type = CELL_TEXT },
};

/* The timeline marks each cause once for each step and CPU. */
struct loss_mark {
	u64 key[ARRAY_SIZE(loss_columns)];
};

static bool mark_losses(struct page *page, const struct trace *trace, struct map *marks)
{
	u64 step = page->key_options.interval;

	array_for_each(loss, &trace->summary.losses) {
		/* The kernel reports loss a moment after the last sample. */
		u64 time = max(loss->time, trace->times.first) - trace->times.first;
		u64 what = cell_of_text(loss_texts[loss->key.reason].what);
		const struct filter *filter = &trace->options.filter;

		/* Loss has the time of its AUX record, which is never in ticks. */
		if (trace->source.in_ticks || !loss->time || loss->time == NO_TIME ||
		    (filter->has_times && !span_holds(&filter->times, loss->time)))
			continue;
		time = max(min(time, page->span.last), page->span.first) / step * step;
		if (!map_get(marks, &(struct loss_mark){ { time, cell_of_id(loss->key.cpu),
							   texts_add(&page->texts, what, true) } }))
			return false;
	}
	return true;
}

bool fixed_add_losses(struct page *page)
{
	struct sheet *sheet = new_sheet(page, "loss", loss_columns, ARRAY_SIZE(loss_columns));
	struct map marks = MAP_OF(struct loss_mark);
	bool ok = sheet;

	for (size_t i = 0; ok && page->nr_steps && i < page->traces->nr; i++)
		ok = mark_losses(page, page->traces->items[i], &marks);
	map_for_each(struct loss_mark, mark, &marks) {
		u64 *cells = ok ? sheet_add_row(sheet) : NULL;

		ok = cells;
		if (ok)
			memcpy(cells, mark->key, sizeof(mark->key));
	}
	map_free(&marks);
	return ok;
}
