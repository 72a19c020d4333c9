// SPDX-License-Identifier: MIT
/* A row for each instruction: its text, where it came from in the source, and its figures. */
#include <elf.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "report/annotation.h"
#include "report/data_names.h"
#include "report/disassembly.h"
#include "report/grid.h"
#include "report/source_files.h"
#include "symbols/inline.h"

#define WORD_SIZE 4

static const struct column columns[ANNOTATION_COUNT] = {
	{ "symbol", "Symbol", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" },
	{ "dso", "Program", CELL_TEXT, IN_ALL, .absent = "[unknown]" },
	{ .name = "address", .title = "Address", .type = CELL_HEX, .where = IN_ALL },
	{ .name = "instruction", .title = "Instruction", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "file", .title = "File", .type = CELL_PATH, .where = IN_ALL },
	{ .name = "line", .title = "Line", .type = CELL_NUMBER, .where = IN_ALL },
	{ .name = "inlined", .title = "Inlined", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "target", .title = "Target", .type = CELL_HEX, .where = IN_ALL },
	{ .name = "is_target", .title = "Is target", .type = CELL_FLAG, .where = IN_ALL },
	{ .name = "member", .title = "Member", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "source", .title = "Source", .type = CELL_TEXT, .where = IN_ALL },
};

struct program_code {
	struct image *key;
	struct disassembly disassembly;
};

struct lister {
	struct annotation *annotation;
	const struct annotation_options *options;
	size_t nr_functions;
	struct grid *grid;
	struct profile_reader *reader;
	struct map programs;
	struct source_files sources;
	struct bytes text;
};

/* Each note is made once, however many functions it is true of. */
static __printf(2, 3) void add_note(struct lister *l, const char *format, ...)
{
	struct bytes *notes = &l->annotation->notes;
	va_list arguments;
	char line[1024];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	for (char *newline = line; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	if (!notes->nr || !strstr((const char *)notes->items, line))
		l->grid->out_of_memory |= !bytes_printf(notes, "%s\n", line);
}

static struct code_bytes code_of(const struct hot_function *function)
{
	struct code_bytes code = { .address = function->addresses.first };

	code.bytes = image_bytes(function->program, code.address, &code.size);
	code.size = code.bytes ? min(code.size, function->addresses.last - code.address + 1) : 0;
	return code;
}

/* Code that is in no ELF file is for the machine that was traced. */
static unsigned int machine_of(const struct lister *l, struct image *program)
{
	const char *arch = perfdata_string(&l->annotation->trace->input.recording.file,
					   FEATURE_ARCH);

	if (image_elf_machine(program))
		return image_elf_machine(program);
	if (!arch || !strcmp(arch, "aarch64") || !strcmp(arch, "arm64"))
		return EM_AARCH64;
	return strcmp(arch, "x86_64") ? EM_NONE : EM_X86_64;
}

static void disassemble_program(struct lister *l, struct program_code *program)
{
	ARRAY(struct code_bytes) code = {};
	struct pmukit_error err;

	for (size_t i = 0; i < l->nr_functions; i++) {
		const struct hot_function *function = &l->annotation->functions.items[i];

		if (function->program != program->key || !code_of(function).size)
			continue;
		if (array_reserve(&code, 1))
			code.items[code.nr++] = code_of(function);
		else
			l->grid->out_of_memory = true;
	}
	if (code.nr && disassemble(&program->disassembly, l->options->objdump,
				   machine_of(l, program->key), code.items, code.nr, &err))
		add_note(l, "no disassembly of %s: %s", image_name(program->key), err.message);
	array_free(&code);
}

/*
 * A recording does not say whether code with no file is AArch32. Read as AArch64, its samples would
 * lie inside instructions, and its branches would not be branches.
 */
static bool fits_trace(struct lister *l, const struct hot_function *function,
		       const struct disassembly *code)
{
	for (size_t i = function->first; i < function->end; i++) {
		const struct counted_address *counted = &l->annotation->counted.items[i];
		size_t at = disassembly_find(code, counted->location.address);
		const struct figures *figures = profile_figures(l->reader, counted->row);

		if (at == code->instructions.nr ||
		    code->instructions.items[at].address != counted->location.address)
			return false;
		if (figures->taken && !instruction_may_branch(&code->instructions.items[at]))
			return false;
	}
	return true;
}

/* NULL, after a note, if there is none. */
static const struct disassembly *disassembly_of(struct lister *l,
						const struct hot_function *function)
{
	size_t nr = l->programs.nr;
	struct program_code *program;

	if (!function->program) {
		add_note(l, "no disassembly of code that lies in no known mapping");
		return NULL;
	}
	if (!code_of(function).size) {
		add_note(l, "no disassembly of %s: %s", image_name(function->program),
			 image_problem(function->program) ?: "its code is not at hand");
		return NULL;
	}
	program = map_get(&l->programs, &function->program);
	if (!program) {
		l->grid->out_of_memory = true;
		return NULL;
	}
	if (l->programs.nr > nr)
		disassemble_program(l, program);
	if (!program->disassembly.instructions.nr)
		return NULL;
	if (image_elf_machine(function->program) || fits_trace(l, function, &program->disassembly))
		return &program->disassembly;
	add_note(l, "no disassembly of some of %s: it does not fit the trace, and may be AArch32",
		 image_name(function->program));
	return NULL;
}

static u64 source_cell(struct lister *l, struct image *program, const struct source_line *line)
{
	size_t nr = l->sources.files.nr;
	const struct source_file *file = source_files_get(&l->sources, line->file);
	bool is_new = l->sources.files.nr > nr;
	struct stat st;

	if (!file) {
		l->grid->out_of_memory = true;
		return CELL_EMPTY;
	}
	if (is_new && !file->text)
		add_note(l, "no source: cannot read %s; --source-dir says where to look",
			 line->file);
	else if (is_new && image_file(program) && !stat(image_file(program), &st) &&
		 file->changed > st.st_mtime)
		add_note(l, "%s is newer than %s, so its lines may have moved", line->file,
			 image_name(program));
	return grid_text(l->grid, source_file_line(file, line->line));
}

static u64 inlined_cell(struct lister *l, struct image *program, u64 address)
{
	struct span same = { 0, UINT64_MAX };

	l->text.nr = 0;
	for (const struct inline_frame *frame = image_inline_span(program, address, &same);
	     frame && frame->caller; frame = frame->caller) {
		if (!bytes_printf(&l->text, "%s%s", l->text.nr ? " < " : "",
				  symbol_name(frame->function)))
			l->grid->out_of_memory = true;
	}
	return l->text.nr ? grid_text(l->grid, (const char *)l->text.items) : CELL_EMPTY;
}

static u64 *add_instruction(struct lister *l, const struct hot_function *function, u64 address)
{
	struct image *program = function->program;
	u64 *cells = grid_add_row(l->grid);
	const struct source_line *line;

	cells[ANNOTATION_ADDRESS] = address;
	cells[ANNOTATION_COUNT] = 0;
	cells[ANNOTATION_SHARE] = 0;
	if (!program)
		return cells;
	if (function->symbol)
		cells[ANNOTATION_SYMBOL] = cell_of_text(symbol_name(function->symbol));
	cells[ANNOTATION_DSO] = cell_of_text(image_name(program));
	cells[ANNOTATION_INLINED] = inlined_cell(l, program, address);
	line = image_find_line(program, address);
	if (!line)
		return cells;
	cells[ANNOTATION_FILE] = cell_of_text(line->file);
	cells[ANNOTATION_LINE] = line->line;
	if (l->options->with_source)
		cells[ANNOTATION_SOURCE] = source_cell(l, program, line);
	return cells;
}

static void add_figures(struct lister *l, const struct hot_function *function,
			const struct counted_address *counted, u64 *cells)
{
	const struct table *table = &l->grid->table;
	u64 row[MAX_COLUMNS];

	profile_figure_cells(l->reader, counted->row, IN_ALL, row);
	memcpy(cells + ANNOTATION_COUNT,
	       row + profile_shape(l->annotation->profile)->nr_key_columns,
	       (table->nr_columns - ANNOTATION_COUNT) * sizeof(*row));
	cells[ANNOTATION_SHARE] = cell_of_percent(cells[ANNOTATION_COUNT], function->count);
	for (size_t i = ANNOTATION_COUNT; i < table->nr_columns; i++) {
		if (cell_is_text(table->columns[i].type))
			cells[i] = grid_text(l->grid, cell_text(cells[i]));
	}
	l->text.nr = 0;
	if (put_member_name(&l->text, counted->location))
		cells[ANNOTATION_MEMBER] = grid_text(l->grid, (const char *)l->text.items);
}

static void set_text(struct lister *l, const struct hot_function *function,
		     const struct instruction *instruction, u64 *cells)
{
	const struct symbol *callee = NULL;
	u64 target = instruction->target;

	cells[ANNOTATION_IS_TARGET] = 0;
	if (span_holds(&function->addresses, target))
		cells[ANNOTATION_TARGET] = target;
	else if (target != NO_BRANCH_TARGET)
		callee = image_find_symbol(function->program, target);
	if (!callee)
		cells[ANNOTATION_INSTRUCTION] = grid_text(l->grid, instruction->text);
	else if (callee->start == target)
		cells[ANNOTATION_INSTRUCTION] = grid_printf(l->grid, "%s <%s>", instruction->text,
							    symbol_name(callee));
	else
		cells[ANNOTATION_INSTRUCTION] = grid_printf(l->grid, "%s <%s+0x%" PRIx64 ">",
							    instruction->text, symbol_name(callee),
							    target - callee->start);
}

/* With no disassembler, the words of an AArch64 file are the best that can be shown. */
static void set_word(struct lister *l, struct image *program, u64 *cells)
{
	const u8 *bytes = NULL;
	size_t size = 0;

	if (program && image_elf_machine(program) == EM_AARCH64)
		bytes = image_bytes(program, cells[ANNOTATION_ADDRESS], &size);
	if (bytes && size >= WORD_SIZE)
		cells[ANNOTATION_INSTRUCTION] = grid_printf(l->grid, ".inst 0x%08x",
							    get_le32(bytes));
}

static int compare_address(const void *address, const void *row)
{
	return cmp_int(*(const u64 *)address, ((const u64 *)row)[ANNOTATION_ADDRESS]);
}

static void mark_targets(struct grid *grid, size_t first)
{
	const struct table *table = &grid->table;

	for (size_t row = first; row < table->nr_rows; row++) {
		u64 *target = bsearch(grid_row(grid, row) + ANNOTATION_TARGET,
				      grid_row(grid, first), table->nr_rows - first,
				      table->nr_columns * sizeof(u64), compare_address);

		if (target)
			target[ANNOTATION_IS_TARGET] = 1;
	}
}

/* Merges the counted addresses with the disassembled ones, so that no count is ever dropped. */
static void add_function(struct lister *l, struct hot_function *function)
{
	const struct counted_address *counted = l->annotation->counted.items + function->first;
	const struct counted_address *counted_end = l->annotation->counted.items + function->end;
	const struct disassembly *code = disassembly_of(l, function);
	size_t at = code ? disassembly_find(code, function->addresses.first) : 0;
	size_t first_row = l->grid->table.nr_rows;

	for (;;) {
		const struct instruction *next = NULL;
		u64 address, *cells;

		if (code && at < code->instructions.nr &&
		    code->instructions.items[at].address <= function->addresses.last)
			next = &code->instructions.items[at];
		if (!next && counted == counted_end)
			break;
		if (next && counted < counted_end && counted->location.address < next->address)
			next = NULL;
		address = next ? next->address : counted->location.address;
		cells = add_instruction(l, function, address);
		if (next)
			set_text(l, function, next, cells);
		else
			set_word(l, function->program, cells);
		at += !!next;
		if (counted < counted_end && counted->location.address == address)
			add_figures(l, function, counted++, cells);
	}
	mark_targets(l->grid, first_row);
	function->nr_rows = l->grid->table.nr_rows - first_row;
}

static void add_columns(struct table *table, const struct profile_shape *shape)
{
	table_add_columns(table, shape->columns + shape->nr_key_columns,
			  shape->nr_columns - shape->nr_key_columns);
	for (size_t i = 0; i < table->nr_columns; i++) {
		table->columns[i].appended = false;
		table->columns[i].transient = false;
	}
	strcpy(table->title, "Instructions");
	table->why_empty = "There is nothing to count.";
}

struct table *annotation_table(struct annotation *annotation, size_t nr,
			       const struct annotation_options *options, struct pmukit_error *err)
{
	const char *root = annotation->trace->options.input.search[IMAGE_SYMFS];
	struct lister l = { .annotation = annotation,
			    .options = options,
			    .nr_functions = min(nr, annotation->functions.nr),
			    .grid = grid_new(columns, ARRAY_SIZE(columns)),
			    .reader = profile_reader_new(annotation->profile),
			    .programs = MAP_OF(struct program_code),
			    .sources = SOURCE_FILES_INIT(options->source_dir, root) };

	annotation->notes.nr = 0;
	if (l.grid) {
		l.grid->out_of_memory = !l.reader;
		add_columns(&l.grid->table, profile_shape(annotation->profile));
	}
	for (size_t i = 0; l.grid && !l.grid->out_of_memory && i < l.nr_functions; i++)
		add_function(&l, &annotation->functions.items[i]);
	map_for_each(struct program_code, program, &l.programs)
		disassembly_free(&program->disassembly);
	map_free(&l.programs);
	source_files_free(&l.sources);
	profile_reader_free(l.reader);
	array_free(&l.text);
	return grid_finish(l.grid, err);
}
