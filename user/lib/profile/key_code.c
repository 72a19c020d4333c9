// SPDX-License-Identifier: MIT
/* The keys of code, from a whole program down to one instruction. */
#include "profile/key.h"

#define UNKNOWN "[unknown]"

#define SYMBOL_COLUMN                                                        \
	{                                                                    \
		"symbol", "Symbol", CELL_FUNCTION, IN_ALL, .absent = UNKNOWN \
	}
#define PROGRAM_COLUMN(by)                                                            \
	{                                                                             \
		"dso", "Program", CELL_TEXT, IN_ALL, .spare = (by), .absent = UNKNOWN \
	}

static const char *name_of(const struct symbol *symbol)
{
	return symbol ? symbol_name(symbol) : NULL;
}

static const char *program_name(const struct image *program)
{
	return program ? image_name(program) : NULL;
}

/* Static functions of one name share a row, and so do programs of one name. */
static void symbol_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	words[0] = key_intern(context, name_of(code->symbol));
	words[1] = key_intern_program(context, code->key.program);
}

const struct key symbol_key = {
	.names = { "symbol", "sym", "function" },
	.columns = { SYMBOL_COLUMN, PROGRAM_COLUMN(4) },
	.nr_words = 2,
	.of_code = symbol_words,
};

static void program_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	words[0] = key_intern_program(context, code->key.program);
}

const struct key program_key = {
	.names = { "program", "dso", "binary" },
	.columns = { PROGRAM_COLUMN(0) },
	.nr_words = 1,
	.of_code = program_words,
};

static void build_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	const struct build_id *id = code->key.program ? image_build_id(code->key.program) : NULL;
	char text[2 * BUILD_ID_MAX + 1];

	words[0] = key_intern(context, id && id->size ? build_id_text(id, text) : NULL);
}

const struct key build_key = {
	.names = { "build", "buildid" },
	.columns = { { "build_id", "Build ID", CELL_TEXT, IN_ALL, 12, .appended = true } },
	.nr_words = 1,
	.of_code = build_words,
};

static void line_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	words[0] = key_intern(context, code->line ? code->line->file : NULL);
	words[1] = code->line ? code->line->line : CELL_EMPTY;
	words[2] = key_intern_program(context, code->key.program);
}

const struct key line_key = {
	.names = { "line", "srcline", "sourceline" },
	.columns = { { "file", "File", CELL_PATH, IN_ALL, .absent = UNKNOWN },
		     { "line", "Line", CELL_NUMBER, IN_ALL, .absent = NULL },
		     PROGRAM_COLUMN(4) },
	.nr_words = 3,
	.within_function = true,
	.of_code = line_words,
	.detail = CODE_LINE,
};

/* A location's words. The program's pointer leaves its lowest bit for SAMPLE_IN_FILE. */
enum {
	PROGRAM,
	FILE_ADDRESS,
	RUN_TIME_ADDRESS
};

struct location key_location(const u64 *words)
{
	return (struct location){ (struct image *)(uintptr_t)(words[PROGRAM] & ~BIT(0)),
				  words[FILE_ADDRESS] };
}

static const struct symbol *symbol_at(struct location location)
{
	return location.program ? image_find_symbol(location.program, location.address) : NULL;
}

DEFINE_KEY_OF_SAMPLES(instruction_words, {
	words[PROGRAM] = (uintptr_t)sample->location.program | !!(sample->flags & SAMPLE_IN_FILE);
	words[FILE_ADDRESS] = sample->location.address;
	words[RUN_TIME_ADDRESS] = sample->address;
})

static void describe_instruction(const struct key_options *options __maybe_unused, const u64 *words,
				 u64 *cells)
{
	struct location location = key_location(words);
	const struct symbol *symbol = symbol_at(location);
	bool in_file = words[PROGRAM] & 1;

	*cells++ = words[RUN_TIME_ADDRESS];
	*cells++ = cell_of_text(name_of(symbol));
	*cells++ = symbol ? location.address - symbol->start : CELL_EMPTY;
	*cells++ = cell_if(in_file && !symbol, location.address);
	*cells++ = cell_of_text(program_name(location.program));
	*cells = cell_if(in_file, location.address);
}

/* People see the file's address only where there is no symbol to go by. */
#define INSTRUCTION_KEY                                                                    \
	.columns = { { "pc", "Address", CELL_HEX, IN_ALL, .absent = UNKNOWN },             \
		     SYMBOL_COLUMN,                                                        \
		     { "symbol_offset", "At", CELL_HEX, IN_ALL, .spare = 4 },              \
		     { "in_file", "In file", CELL_HEX, IN_TEXT | IN_PAGE, .spare = 0 },    \
		     PROGRAM_COLUMN(4),                                                    \
		     { "file_address", "In file", CELL_HEX, IN_DATA, .appended = true } }, \
	.nr_words = 2, .nr_lowest = 1, .first_cell = 1 + RUN_TIME_ADDRESS,                 \
	.needs = NEED_LOCATIONS, .within_function = true, .of_samples = instruction_words, \
	.describe = describe_instruction

const struct key instruction_key = {
	.names = { "instruction", "pc", "insn" },
	INSTRUCTION_KEY,
	.per_instruction = true,
};

/* The code from where execution arrived to the next branch. */
const struct key block_key = {
	.names = { "block" },
	INSTRUCTION_KEY,
	.offers = OFFERS_RANGES,
};

#define OF_BRANCHES                                                                       \
	.offers = OFFERS_BRANCHES, .only_traits = BIT(TRAIT_BRANCH), .of_branches = true, \
	.why_empty = "There are no branches."

const struct key branch_key = {
	.names = { "branch" },
	INSTRUCTION_KEY,
	OF_BRANCHES,
};

DEFINE_KEY_OF_SAMPLES(target_words, {
	words[PROGRAM] = (uintptr_t)sample->target_location.program;
	words[FILE_ADDRESS] = sample->target_location.address;
	words[RUN_TIME_ADDRESS] = cell_if(sample->flags & SAMPLE_HAS_TARGET, sample->target);
})

static void describe_target(const struct key_options *options __maybe_unused, const u64 *words,
			    u64 *cells)
{
	cells[0] = words[RUN_TIME_ADDRESS];
	cells[1] = cell_of_text(name_of(symbol_at(key_location(words))));
}

const struct key target_key = {
	.names = { "target" },
	.columns = { { "target", "Target", CELL_HEX, IN_ALL, .absent = "-" },
		     { "target_symbol", "Target symbol", CELL_FUNCTION, IN_ALL, .spare = 1 } },
	.nr_words = 2,
	.nr_lowest = 1,
	.first_cell = 1 + RUN_TIME_ADDRESS,
	.needs = NEED_TARGETS,
	.within_function = true,
	OF_BRANCHES,
	.of_samples = target_words,
	.describe = describe_target,
};

DEFINE_KEY_OF_SAMPLES(stack_words, words[0] = (uintptr_t)sample->stack)

const struct key stack_key = {
	.names = { "stack" },
	.nr_words = 1,
	.offers = OFFERS_STACKS,
	.needs = NEED_STACKS,
	.of_samples = stack_words,
};
