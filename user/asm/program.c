// SPDX-License-Identifier: MIT
/* Statements that define programs: just enough A64 to give a trace something to follow. */
#include <stdio.h>

#include "asm/program.h"

#define PROGRAMS_MAX 256
#define CODE_MAX     (UINT64_C(64) << 20)
#define DEFAULT_BASE 0x400000

#define INSN_NOP 0xd503201f

struct definition {
	const char *name;
	size_t length;
	struct program *program;
	u64 address;
	size_t earlier; /* with the same hash: an index + 1, or 0 */
};

struct name {
	u64 key; /* a hash */
	size_t latest;
};

/* A direct branch, which waits for the end of its program because it may go forwards. */
struct branch {
	const struct statement *statement;
	const char *target;
	size_t offset;
};

struct programs {
	struct program items[PROGRAMS_MAX];
	size_t nr;
	struct program *open;
	u64 age;
	struct map names;
	ARRAY(struct definition) definitions;
	ARRAY(struct branch) branches;
};

struct programs *programs_new(void)
{
	struct programs *programs = calloc(1, sizeof(*programs));

	if (programs)
		programs->names = MAP_OF(struct name);
	return programs;
}

void programs_free(struct programs *programs)
{
	if (!programs)
		return;
	for (size_t i = 0; i < programs->nr; i++) {
		struct program *program = &programs->items[i];

		free(program->path);
		array_free(&program->code);
		array_free(&program->functions);
		array_free(&program->lines);
	}
	map_free(&programs->names);
	array_free(&programs->definitions);
	array_free(&programs->branches);
	free(programs);
}

struct program *program_find(struct assembler *a, const char *name)
{
	for (size_t i = 0; i < a->programs->nr; i++) {
		if (!strcmp(a->programs->items[i].name, name))
			return &a->programs->items[i];
	}
	return NULL;
}

void program_load(struct assembler *a, struct program *program, u64 base, struct perfdata_mmap *map)
{
	u64 slack = program->text % PROGRAM_PAGE;

	program->bias = base - program->base;
	program->age = ++a->programs->age;
	map->start = program->text - slack + program->bias;
	map->size = ALIGN(slack + program->code.nr, PROGRAM_PAGE);
	map->offset = PROGRAM_PAGE;
}

static const struct definition *find_definition(const struct programs *programs, const char *name,
						size_t length)
{
	const struct name *entry = map_find(&programs->names, &(u64){ hash_bytes(name, length) });
	const struct definition *best = NULL, *d;

	for (size_t i = entry ? entry->latest : 0; i; i = d->earlier) {
		d = &programs->definitions.items[i - 1];
		if (d->length == length && !memcmp(d->name, name, length) &&
		    (!best || d->program->age > best->program->age))
			best = d;
	}
	return best;
}

bool program_find_symbol(struct assembler *a, const char *name, size_t length, u64 *address)
{
	const struct definition *d = find_definition(a->programs, name, length);

	if (d)
		*address = d->address + d->program->bias;
	return d;
}

static u64 here(const struct program *program)
{
	return program->text + program->code.nr;
}

static void define(struct assembler *a, const char *name, size_t length)
{
	struct programs *programs = a->programs;
	const struct definition *old = find_definition(programs, name, length);
	struct definition *d;
	struct name *entry;

	if (old && old->program == programs->open) {
		asm_fail(a, "this program already has a '%.*s'", (int)length, name);
		return;
	}
	entry = map_get(&programs->names, &(u64){ hash_bytes(name, length) });
	d = array_add(&programs->definitions);
	if (!asm_allocated(a, entry && d))
		return;
	*d = (struct definition){ name, length, programs->open, here(programs->open),
				  entry->latest };
	entry->latest = programs->definitions.nr;
}

static struct program *open_program(struct assembler *a)
{
	if (!a->programs->open)
		asm_fail(a, "'%s' belongs in a program", a->statement->name);
	return a->programs->open;
}

static void put_code(struct assembler *a, struct program *program, u32 insn, u64 count)
{
	if (count > (CODE_MAX - program->code.nr) / 4)
		asm_fail(a, "a program has at most %" PRIu64 " MiB of code", CODE_MAX >> 20);
	if (a->status || !asm_charge(a, 4 * count) ||
	    !asm_allocated(a, array_reserve(&program->code, 4 * count)))
		return;
	for (; count; count--, program->code.nr += 4)
		put_le32(program->code.items + program->code.nr, insn);
}

/* Where a direct branch keeps its distance, in instructions. */
static u32 distance_mask(u32 insn)
{
	if ((insn & 0x7c000000) == 0x14000000) /* b, bl */
		return GENMASK(25, 0);
	if ((insn & 0x7e000000) == 0x36000000) /* tbz */
		return GENMASK(18, 5);
	return GENMASK(23, 5);
}

static void resolve(struct assembler *a, struct program *program, const struct branch *branch)
{
	u32 insn = branch->statement->keyword->variant, mask = distance_mask(insn);
	u64 reach = BIT(__builtin_popcount(mask) + 1), distance;

	a->statement = branch->statement;
	distance = asm_evaluate(a, branch->target) - (program->text + branch->offset);
	if (distance % 4 || distance + reach >= 2 * reach)
		asm_fail(a, "'%s' cannot reach %s", a->statement->name, branch->target);
	put_le32(program->code.items + branch->offset, insn | wire_prep(mask, distance / 4));
}

static void end_function(struct program *program)
{
	if (program->functions.nr)
		program->functions.items[program->functions.nr - 1].end = here(program);
}

void program_close(struct assembler *a)
{
	struct program *program = a->programs->open;
	struct asm_program *file;

	if (!program || a->status)
		return;
	a->programs->open = NULL;
	end_function(program);
	array_for_each(branch, &a->programs->branches)
		resolve(a, program, branch);
	a->programs->branches.nr = 0;
	if (program->missing || a->status)
		return;
	file = array_add(&a->result->programs);
	if (file)
		file->name = strdup(program->name + (*program->name == '/'));
	if (asm_allocated(a, file && file->name))
		a->status = program_to_elf(program, &file->elf, a->err);
}

/* A text must not write outside the output's directory. */
static bool is_plain_path(const char *path)
{
	for (path += *path == '/';; path++) {
		size_t length = strcspn(path, "/");

		if (length <= 2 && strspn(path, ".") == length)
			return false;
		path += length;
		if (!*path)
			return true;
	}
}

static void run_program(struct assembler *a)
{
	const char *name, *id = option_text(a, "build-id");
	struct programs *programs = a->programs;
	struct program *program;

	name = take_text(a, "name");
	if (!is_plain_path(name))
		asm_fail(a, "no part of a program's name may be empty, '.' or '..'");
	if (program_find(a, name))
		asm_fail(a, "there is already a program '%s'", name);
	if (programs->nr == PROGRAMS_MAX)
		asm_fail(a, "a trace has at most %d programs", PROGRAMS_MAX);
	if (a->status)
		return;
	program = &programs->items[programs->nr++];
	programs->open = program;
	program->name = name;
	program->age = ++programs->age;
	program->pie = take_flag(a, "pie");
	program->missing = take_flag(a, "missing");
	program->base = option_number(a, "base", program->pie ? 0 : DEFAULT_BASE, -2 * CODE_MAX);
	program->text = option_number(a, "text", program->base + PROGRAM_PAGE, -2 * CODE_MAX);
	if (program->base % PROGRAM_PAGE || program->text % 4 ||
	    program->text < program->base + PROGRAM_PAGE)
		asm_fail(a, "'base=' must start a page, and 'text=' be a word of a later page");
	if (id)
		program->build_id_size = asm_hex(a, id, program->build_id, PERFDATA_BUILD_ID_MAX);
	if (asprintf(&program->path, "%s%s%s", *name == '/' ? "" : a->options->directory,
		     *name == '/' ? "" : "/", name) < 0) {
		program->path = NULL;
		asm_allocated(a, false);
	}
}

static void run_function(struct assembler *a)
{
	struct program *program = open_program(a);
	const char *name = take_text(a, "name");
	struct function *function;
	u64 start;

	if (!program)
		return;
	end_function(program);
	start = option_number(a, "at", here(program), UINT64_MAX);
	if (start < here(program) || start % 4)
		asm_fail(a, "'at=' must be a multiple of 4, from %#" PRIx64, here(program));
	put_code(a, program, INSN_NOP, (start - here(program)) / 4);
	define(a, name, strlen(name));
	function = array_add(&program->functions);
	if (asm_allocated(a, function))
		*function = (struct function){ name, start, start };
}

static void run_label(struct assembler *a)
{
	if (open_program(a))
		define(a, a->statement->name, strlen(a->statement->name) - 1);
}

static void run_line(struct assembler *a)
{
	struct program *program = open_program(a);
	u32 number = take_number(a, "number", 1, INT32_MAX);
	const char *file = take_optional_text(a);
	struct line *line;

	if (!program)
		return;
	if (!file && program->lines.nr)
		file = program->lines.items[program->lines.nr - 1].file;
	if (!file || !*file) {
		asm_fail(a, "this 'line' must name its file");
		return;
	}
	line = array_add(&program->lines);
	if (asm_allocated(a, line) && asm_charge(a, sizeof(*line) + strlen(file)))
		*line = (struct line){ here(program), file, number };
}

static void run_instruction(struct assembler *a)
{
	struct program *program = open_program(a);

	if (program)
		put_code(a, program, a->statement->keyword->variant,
			 take_optional_number(a, 1, 0, UINT64_MAX));
}

static void run_word(struct assembler *a)
{
	struct program *program = open_program(a);

	if (program)
		put_code(a, program, take_number(a, "value", 0, UINT32_MAX), 1);
}

static void run_branch(struct assembler *a)
{
	struct program *program = open_program(a);
	struct branch *branch = array_add(&a->programs->branches);

	if (!program || !asm_allocated(a, branch) || !asm_charge(a, sizeof(*branch)))
		return;
	*branch = (struct branch){ a->statement, take_text(a, "target"), program->code.nr };
	put_code(a, program, 0, 1);
}

const struct keyword label_keyword = { ":", run_label, 0 };

const struct keyword code_keywords[] = {
	{ "program", run_program, 0 },
	{ "function", run_function, 0 },
	{ "line", run_line, 0 },
	{ "word", run_word, 0 },
	{ "nop", run_instruction, INSN_NOP },
	{ "ldr", run_instruction, 0xf9400020 },
	{ "str", run_instruction, 0xf9000020 },
	{ "br", run_instruction, 0xd61f0000 },
	{ "blr", run_instruction, 0xd63f0000 },
	{ "ret", run_instruction, 0xd65f03c0 },
	{ "eret", run_instruction, 0xd69f03e0 },
	{ "svc", run_instruction, 0xd4000001 },
	{ "isb", run_instruction, 0xd5033fdf },
	{ "wfi", run_instruction, 0xd503207f },
	{ "b", run_branch, 0x14000000 },
	{ "bl", run_branch, 0x94000000 },
	{ "b.eq", run_branch, 0x54000000 },
	{ "b.ne", run_branch, 0x54000001 },
	{ "cbz", run_branch, 0xb4000000 },
	{ "tbz", run_branch, 0x36000000 },
	{},
};

bool is_code_keyword(const struct keyword *keyword)
{
	return keyword->run == run_instruction || keyword->run == run_branch ||
	       keyword->run == run_word || keyword->run == run_label ||
	       keyword->run == run_function || keyword->run == run_line;
}
