// SPDX-License-Identifier: MIT
/* DWARF line tables, made into one sorted list of runs. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "symbols/catalog.h"

struct unit {
	struct image *image;
	const char *directory;
	/* Most rows have the file of the row before. */
	const char *last_name;
	const char *last_path;
};

static const char *source_path(struct unit *unit, const char *name)
{
	bool relative = name[0] != '/' && unit->directory && unit->directory[0] == '/';
	struct bytes path = {};

	if (name == unit->last_name)
		return unit->last_path;
	unit->last_name = name;
	unit->last_path = NULL;
	while (relative && !strncmp(name, "./", 2))
		name += 2;
	if (bytes_printf(&path, "%s%s%s", relative ? unit->directory : "", relative ? "/" : "",
			 name))
		unit->last_path = intern(&unit->image->names, (const char *)path.items);
	array_free(&path);
	return unit->last_path;
}

static void add_run(struct unit *unit, Dwarf_Line *row, Dwarf_Line *next)
{
	struct image *image = unit->image;
	const char *name = dwarf_linesrc(row, NULL, NULL);
	const struct segment *segment;
	struct source_line run;
	bool ends;
	int line;

	if (!name || dwarf_lineendsequence(row, &ends) || ends || dwarf_lineno(row, &line) ||
	    line <= 0 || dwarf_lineaddr(row, &run.start) || dwarf_lineaddr(next, &run.end))
		return;
	/* The linker leaves the rows of code that it discarded at address 0. */
	segment = elf_file_segment(&image->elf, run.start);
	if (!run.start || run.start >= run.end || !segment || !segment->executable)
		return;
	run.line = line;
	run.file = source_path(unit, name);
	if (run.file && array_reserve(&image->lines, 1))
		image->lines.items[image->lines.nr++] = run;
}

static void read_units(struct image *image, Dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	u8 type;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL)) {
		struct unit unit = { .image = image };
		Dwarf_Attribute attribute;
		Dwarf_Lines *rows;
		size_t nr;

		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    dwarf_getsrclines(&die, &rows, &nr))
			continue;
		if (dwarf_attr(&die, DW_AT_comp_dir, &attribute) &&
		    (attribute.form != DW_FORM_GNU_strp_alt || dwarf_getalt(dwarf) != dwarf))
			unit.directory = dwarf_formstring(&attribute);
		for (size_t i = 0; i + 1 < nr; i++)
			add_run(&unit, dwarf_onesrcline(rows, i), dwarf_onesrcline(rows, i + 1));
	}
}

static int compare_runs(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;

	return cmp_int(a->start, b->start) ?: cmp_int(a->line, b->line) ?: strcmp(a->file, b->file);
}

static void finish(struct image *image)
{
	struct source_line *last = NULL;
	size_t nr = 0;

	array_sort(&image->lines, compare_runs);
	array_for_each(run, &image->lines) {
		if (last && run->start < last->end)
			continue;
		if (last && run->start == last->end && run->file == last->file &&
		    run->line == last->line) {
			last->end = run->end;
			continue;
		}
		last = &image->lines.items[nr++];
		*last = *run;
	}
	image->lines.nr = nr;
}

/*
 * dwz moves what packages share to a further file. libdw would open that by itself, even if it
 * were a FIFO, so it is always given one: failing the real file, the main one, at the cost of
 * the directories of relative names.
 */
static Dwarf *open_shared(struct image *image, Dwarf *dwarf, struct elf_file *file)
{
	struct bytes path = {};
	const char *name;
	const void *id;

	if (dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0 &&
	    bytes_printf(&path, "%s%s", search_root(image), name))
		elf_file_open(file, (const char *)path.items, NULL);
	array_free(&path);
	return file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
}

void lines_read(struct image *image)
{
	struct elf_file shared_file = {};
	Dwarf *dwarf, *shared;

	dwarf = image->elf.elf ? dwarf_begin_elf(search_debug(image, ".debug_line")->elf,
						 DWARF_C_READ, NULL) :
				 NULL;
	if (!dwarf) {
		problem_set(image, IMAGE_PART_LINES, IMAGE_CAUSE_NO_DEBUG_DATA,
			    "%s has no line table, and no debug file was found", image->path);
		return;
	}
	shared = open_shared(image, dwarf, &shared_file);
	dwarf_setalt(dwarf, shared ?: dwarf);
	read_units(image, dwarf);
	dwarf_end(dwarf);
	dwarf_end(shared);
	elf_file_close(&shared_file);
	finish(image);
}
