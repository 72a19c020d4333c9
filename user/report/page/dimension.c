// SPDX-License-Identifier: MIT
/* The page's dimensions: the key of each, and the list of its values that all cubes share. */
#include <stdio.h>

#include "base/ranks.h"
#include "profile/times.h"
#include "report/page/contents.h"
#include "symbols/inline.h"

#define NUMBER_COLUMN(id, text, cell_type)                   \
	{                                                    \
		.name = id, .title = text, .type = cell_type \
	}

/* What follows the keys' words in a dimension's map. */
enum {
	ROW, /* from 1 */
	LOWEST,
	NR_KNOWN
};

DEFINE_KEY_OF_SAMPLES(latency_words,
		      words[0] = cell_if(sample_is(sample, TRAIT_LATENCY), sample->latency))

static const struct key latency_key = {
	.names = { "latency" },
	.columns = { NUMBER_COLUMN("latency", "Latency", CELL_NUMBER) },
	.nr_words = 1,
	.offers = OFFERS_OPERATIONS,
	.of_samples = latency_words,
};

DEFINE_KEY_OF_SAMPLES(offset_words, {
	u64 address = sample->flags & SAMPLE_HAS_VA ? sample->va : sample->pa;

	words[0] = cell_if(sample->flags & (SAMPLE_HAS_VA | SAMPLE_HAS_PA),
			   address % context->options->line_size);
})

static const struct key offset_key = {
	.names = { "offset" },
	.columns = { NUMBER_COLUMN("offset", "Offset", CELL_HEX) },
	.nr_words = 1,
	.needs = NEED_DETAILS,
	.of_samples = offset_words,
};

DEFINE_KEY_OF_SAMPLES(location_words, {
	words[0] = (uintptr_t)sample->location.program;
	words[1] = sample->location.address;
})

/* The page has no use for an instruction's address at run time. key_location() reads the words. */
const struct key location_key = {
	.names = { "instruction" },
	.nr_words = 2,
	.needs = NEED_LOCATIONS,
	.within_function = true,
	.per_instruction = true,
	.of_samples = location_words,
};

/* An instruction names all that it is a part of, so that the script can add it to each. */
static const struct column instruction_columns[] = {
	{ "dso", "Program", CELL_TEXT, .absent = "[unknown]" },
	NUMBER_COLUMN("address", "File address", CELL_HEX),
	{ "symbol", "Symbol", CELL_FUNCTION, .absent = "[unknown]" },
	NUMBER_COLUMN("symbol_offset", "At", CELL_HEX),
	{ .name = "function", .type = CELL_FUNCTION },
	{ .name = "file", .title = "File", .type = CELL_PATH },
	NUMBER_COLUMN("line", "Line", CELL_NUMBER),
	{},
};

static bool describe_instruction(struct page *page __maybe_unused, const u64 *words, u64 *cells)
{
	struct location at = key_location(words);
	const struct inline_frame *inlined;
	struct span same = { 0, UINT64_MAX };
	const struct source_line *line;
	const struct symbol *symbol;

	memset(cells, 0xff, (ARRAY_SIZE(instruction_columns) - 1) * sizeof(*cells));
	cells[1] = at.address;
	if (!at.program)
		return true;
	symbol = image_find_symbol(at.program, at.address);
	line = image_find_line(at.program, at.address);
	inlined = line ? image_inline_span(at.program, at.address, &same) : NULL;
	cells[0] = cell_of_text(image_name(at.program));
	if (symbol) {
		cells[2] = cells[4] = cell_of_text(symbol_name(symbol));
		cells[3] = at.address - symbol->start;
	}
	if (inlined && inlined->caller)
		cells[4] = cell_of_text(symbol_name(inlined->function));
	if (line) {
		cells[5] = cell_of_text(line->file);
		cells[6] = line->line;
	}
	return true;
}

/* With @columns, @describe takes the place of the key's own. It gives false for "no row". */
static const struct definition {
	const char *name;
	const struct key *key;
	const struct column *columns;
	bool (*describe)(struct page *page, const u64 *words, u64 *cells);
} definitions[NR_DIMENSIONS] = {
	[DIM_LATENCY] = { .name = "latency", .key = &latency_key },
	[DIM_SYMBOL] = { .name = "symbol", .key = &symbol_key },
	[DIM_INSTRUCTION] = { "instruction", &location_key, instruction_columns,
			      describe_instruction },
	[DIM_INLINE] = { .name = "inline", .key = &inline_key },
	[DIM_LINE] = { .name = "line", .key = &line_key },
	[DIM_PROGRAM] = { .name = "program", .key = &program_key },
	[DIM_PROCESS] = { .name = "process", .key = &process_key },
	[DIM_THREAD] = { .name = "thread", .key = &thread_key },
	[DIM_CPU] = { .name = "cpu", .key = &cpu_key },
	[DIM_OPERATION] = { .name = "operation", .key = &operation_key },
	[DIM_SOURCE] = { .name = "source", .key = &source_key },
	[DIM_DATA] = { .name = "data", .key = &data_key },
	[DIM_TYPE] = { .name = "type", .key = &type_key },
	[DIM_SHARED_LINE] = { "shared_line", &shared_line_key, shared_line_columns, NULL },
	[DIM_OFFSET] = { .name = "offset", .key = &offset_key },
	[DIM_TIME] = { .name = "time", .key = &time_key },
	[DIM_STACK] = { "stack", &stack_key, stack_columns, stacks_describe },
	[DIM_RECORDING] = { .name = "recording", .key = &recording_key },
};

/* Some keys leave samples out. The subsample keeps them all, and marks those dimensions here. */
DEFINE_KEY_OF_SAMPLES(absent_words, {
	words[0] = 0;
	for (enum dimension_id id = DIM_SOURCE; id <= DIM_TYPE; id++) {
		const struct key *key = definitions[id].key;

		if (!((sample->traits & key->only_traits) | (sample->flags & key->only_flags)))
			words[0] |= BIT(id);
	}
})

static const struct key absent_key = {
	.names = { "absent" },
	.nr_words = 1,
	.of_samples = absent_words,
};

static void add_columns(struct sheet *sheet, const struct column *columns, size_t most)
{
	for (size_t i = 0; i < most && columns[i].name; i++)
		sheet->columns[sheet->nr_columns++] = columns[i];
}

/* As in a report: what tells the rows of several recordings apart. */
static const struct key *second_key(const struct page *page, enum dimension_id id)
{
	if (page->traces->nr < 2)
		return NULL;
	if (definitions[id].key->per_recording)
		return &recording_key;
	return id >= DIM_SYMBOL && id <= DIM_PROGRAM ? &build_key : NULL;
}

void dimension_init(struct page *page, enum dimension_id id)
{
	const struct definition *definition = &definitions[id];
	struct dimension *dimension = &page->dimensions[id];
	const struct key *second = second_key(page, id);
	struct sheet *sheet = &dimension->sheet;

	for (size_t i = 0; i < page->traces->nr; i++) {
		if (!trace_offers(page->traces->items[i], definition->key->offers))
			return;
	}
	snprintf(sheet->name, sizeof(sheet->name), "%s", definition->name);
	sheet->role = "dimension";
	key_list_add(&dimension->keys, definition->key);
	add_columns(sheet, definition->columns ?: definition->key->columns, KEY_MAX_COLUMNS);
	if (second) {
		key_list_add(&dimension->keys, second);
		add_columns(sheet, second->columns, 1);
	}
	dimension->by_words.key_size = (definition->key->nr_words + !!second) * sizeof(u64);
	dimension->by_words.entry_size = dimension->by_words.key_size + NR_KNOWN * sizeof(u64);
}

void dimension_free(struct dimension *dimension)
{
	sheet_free(&dimension->sheet);
	map_free(&dimension->by_words);
	free(dimension->places);
}

static bool accept_all(const void *arg __maybe_unused, const struct sample *sample __maybe_unused)
{
	return true;
}

void dimensions_set_keys(const struct page *page, u32 dimensions, bool is_subsample,
			 struct profile_options *options)
{
	for_each_dimension(id, dimensions)
	{
		for (size_t i = 0; i < page->dimensions[id].keys.nr; i++)
			key_list_add(&options->keys, page->dimensions[id].keys.items[i]);
	}
	if (is_subsample && page_has(page, DIM_SOURCE)) {
		key_list_add(&options->keys, &absent_key);
		options->accept = accept_all;
	}
}

static void set_row(struct page *page, struct sheet *sheet, size_t row, const u64 *cells)
{
	u64 *copy = sheet_row(sheet, row);

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		copy[i] = cells[i];
		if (cell_is_text(sheet->columns[i].type))
			copy[i] = texts_add(&page->texts, cells[i], true);
	}
}

bool dimension_add(struct page *page, enum dimension_id id, const u64 *cells)
{
	struct sheet *sheet = &page->dimensions[id].sheet;

	if (!sheet_add_row(sheet))
		return false;
	set_row(page, sheet, sheet->nr_rows - 1, cells);
	return true;
}

static bool describe(struct page *page, enum dimension_id id, const u64 *words, u64 *cells)
{
	const struct key *key = definitions[id].key;

	if (definitions[id].describe)
		return definitions[id].describe(page, words, cells);
	if (key->describe)
		key->describe(&page->key_options, words, cells);
	else
		memcpy(cells, words, key->nr_words * sizeof(*cells));
	return id != DIM_LATENCY || cells[0] != CELL_EMPTY;
}

/* A name in the words is one profile's own, so a row may be added twice. Sorting merges those. */
bool dimension_find(struct page *page, enum dimension_id id, const struct cube *cube, size_t row,
		    u32 *found)
{
	struct dimension *dimension = &page->dimensions[id];
	const struct key_list *keys = &dimension->keys;
	const u64 *words = profile_words(cube->profile, row, keys->items[0]);
	u64 identity[KEY_MAX_WORDS + 1], cells[KEY_MAX_COLUMNS + 1];
	size_t nr_words = keys->items[0]->nr_words;
	u64 *known;

	*found = NO_ROW;
	if (cube->weight && id >= DIM_SOURCE && id <= DIM_TYPE &&
	    *profile_words(cube->profile, row, &absent_key) & BIT(id))
		return true;
	if (id == DIM_SHARED_LINE) {
		*found = shared_line_row(page, words);
		return true;
	}
	memcpy(identity, words, nr_words * sizeof(*words));
	if (keys->nr > 1)
		identity[nr_words] = *profile_words(cube->profile, row, keys->items[1]);
	known = map_get(&dimension->by_words, identity);
	if (!known)
		return false;
	known += nr_words + keys->nr - 1;
	/* A process is named by the lowest word of all its threads' groups. */
	if (known[ROW] && (id != DIM_PROCESS || words[nr_words] >= known[LOWEST])) {
		*found = known[ROW] - 1;
		return true;
	}
	if (id == DIM_PROCESS)
		known[LOWEST] = words[nr_words];
	if (!describe(page, id, words, cells)) {
		known[ROW] = NO_ROW + 1ULL;
		return true;
	}
	if (keys->nr > 1)
		cells[dimension->sheet.nr_columns - 1] = identity[nr_words];
	if (!known[ROW] && !sheet_add_row(&dimension->sheet))
		return false;
	known[ROW] = known[ROW] ?: dimension->sheet.nr_rows;
	*found = known[ROW] - 1;
	set_row(page, &dimension->sheet, *found, cells);
	return true;
}

static int compare_rows(const void *left, const void *right, void *sheet)
{
	const u64 *a = ((const struct rank *)left)->key, *b = ((const struct rank *)right)->key;

	for (size_t i = 0; i < ((const struct sheet *)sheet)->nr_columns; i++) {
		if (a[i] != b[i])
			return cmp_int(a[i], b[i]);
	}
	return 0;
}

/* Any order will do that never varies. By their cells, rows also compress best. */
bool dimension_sort(struct dimension *dimension)
{
	struct sheet *sheet = &dimension->sheet;
	size_t nr = sheet->nr_rows, width = sheet->nr_columns, kept = 0;
	struct rank *ranks = calloc(nr + 1, sizeof(*ranks));
	u64 *sorted = malloc((nr * width + 1) * sizeof(*sorted));
	bool ok;

	dimension->places = calloc(nr + 1, sizeof(*dimension->places));
	ok = ranks && sorted && dimension->places;
	for (size_t i = 0; ok && i < nr; i++) {
		const u64 *cells = sheet_row(sheet, i);

		ranks[i] = (struct rank){ ~cells[0], width > 1 ? cells[1] : 0, cells };
	}
	ok = ok && ranks_sort(ranks, nr, nr, compare_rows, sheet);
	for (size_t i = 0; ok && i < nr; i++) {
		if (!i || compare_rows(&ranks[i - 1], &ranks[i], sheet))
			memcpy(sorted + kept++ * width, ranks[i].key, width * sizeof(*sorted));
		dimension->places[(ranks[i].key - sheet->cells.items) / width] = kept - 1;
	}
	free(ok ? sheet->cells.items : sorted);
	if (ok) {
		sheet->cells = (typeof(sheet->cells)){ sorted, kept * width, nr * width };
		sheet->nr_rows = kept;
	}
	free(ranks);
	return ok;
}
