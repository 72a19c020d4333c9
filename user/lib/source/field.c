// SPDX-License-Identifier: MIT
#include "source/field.h"

/* A text and what it was made from. */
struct text {
	struct text_key {
		char *(*put)(char *p, u64 first, u64 second);
		u64 first, second;
	} key;
	char *text;
};

void field_state_init(struct field_state *state, const struct source *source)
{
	*state = (struct field_state){ .source = source, .texts = MAP_OF(struct text) };
}

void field_state_free(struct field_state *state)
{
	map_for_each(struct text, text, &state->texts)
		free(text->text);
	map_free(&state->texts);
	code_cache_free(&state->functions);
	code_cache_free(&state->lines);
}

u64 field_make_text(struct field_state *state, struct recent_text *recent)
{
	struct text_key key = { recent->put, recent->first, recent->second };
	struct text *text = map_get(&state->texts, &key);
	char buffer[FIELD_TEXT_MAX];

	if (text && !text->text)
		text->text = strndup(buffer, key.put(buffer, key.first, key.second) - buffer);
	state->out_of_memory |= !text || !text->text;
	recent->cell = cell_of_text(text ? text->text : NULL);
	return recent->cell;
}

/* Each span keeps its function's name as a cell, so that a row touches no symbol. */
static void fill_symbol(struct field_state *state, const struct sample *samples, size_t nr,
			u64 *cells, size_t stride)
{
	struct code_cache *cache = &state->functions;
	u32 indexes[SAMPLE_BATCH];

	if ((!cache->slots && !code_cache_init(cache, 0, 1)) ||
	    !code_find_batch(cache, samples, nr, indexes)) {
		state->out_of_memory = true;
		return;
	}
	for (size_t i = 0; i < nr; i++) {
		struct code_span *span = code_at(cache, indexes[i]);

		if (unlikely(!span->words[0]))
			span->words[0] = cell_of_text(span->symbol ? symbol_name(span->symbol) :
								     NULL);
		cells[i * stride] = span->words[0];
	}
}

const struct field symbol_field = {
	{ "symbol", "symbol", CELL_FUNCTION, IN_ALL, .absent = "-", .width = 28 },
	NEED_LOCATIONS,
	fill_symbol,
};

static const struct source_line *line_of(struct field_state *state, const struct sample *sample)
{
	static const struct source_line none;
	const struct code_span *span = NULL;

	if (state->lines.slots || code_cache_init(&state->lines, CODE_LINE, 0))
		span = code_find(&state->lines, sample->location);
	state->out_of_memory |= !span;
	return span && span->line ? span->line : &none;
}

static u64 line_cell(const struct source_line *line)
{
	return cell_if(line->file, line->line);
}

static char *put_build_id(char *p, u64 program, u64 unused __maybe_unused)
{
	return strchr(build_id_text(image_build_id((struct image *)(uintptr_t)program), p), '\0');
}

static u64 build_id_cell(struct field_state *state, struct image *program)
{
	u64 cell = program ? field_text(state, put_build_id, (uintptr_t)program, 0) : CELL_EMPTY;

	return cell_if(cell != CELL_EMPTY && *cell_text(cell), cell);
}

static char *put_program(char *p, u64 image, u64 unused __maybe_unused)
{
	const char *name = image_name((struct image *)(uintptr_t)image);

	return mempcpy(p, name, strnlen(name, FIELD_TEXT_MAX));
}

static u64 program_cell(struct field_state *state, const struct mapping *mapping)
{
	return mapping ? field_text(state, put_program, (uintptr_t)mapping->image, 0) : CELL_EMPTY;
}

static void fill_host(struct field_state *state, const struct sample *samples __maybe_unused,
		      size_t nr, u64 *cells, size_t stride)
{
	const struct perfdata *file = &state->source->input->recording.file;
	u64 cell = cell_of_text(perfdata_string(file, FEATURE_HOSTNAME));

	for (size_t i = 0; i < nr; i++)
		cells[i * stride] = cell;
}

static const struct field host_field = {
	{ "host", "host", CELL_TEXT, IN_ALL, .absent = "-", .width = 16 },
	0,
	fill_host,
};

DEFINE_FIELD(time, CELL_TIME, 15, 0, sample->time);
DEFINE_FIELD(cpu, CELL_NUMBER, 3, 0, cell_of_id(sample->context.cpu));
DEFINE_FIELD(pid, CELL_NUMBER, 7, 0, cell_of_id(sample->context.pid));
DEFINE_FIELD(tid, CELL_NUMBER, 7, 0, cell_of_id(sample->context.tid));
DEFINE_FIELD(comm, CELL_TEXT, 15, 0, cell_of_text(sample->context.comm));
DEFINE_FIELD(pc, CELL_HEX, 18, 0, sample->address);
DEFINE_FIELD(el, CELL_NUMBER, 2, 0, cell_if(sample->el != NO_EL, sample->el));
DEFINE_FIELD(dso, CELL_TEXT, 20, 0, program_cell(state, sample->context.mapping));
DEFINE_FIELD(op, CELL_TEXT, 6, 0, cell_of_text(operation_names[sample_operation(sample)]));
DEFINE_FIELD(total_lat, CELL_NUMBER, 9, 0,
	     cell_if(sample_is(sample, TRAIT_LATENCY), sample->latency));
DEFINE_FIELD(issue_lat, CELL_NUMBER, 9, 0,
	     cell_if(sample_is(sample, TRAIT_ISSUE_LATENCY), sample->issue_latency));
DEFINE_FIELD(va, CELL_HEX, 18, NEED_DETAILS, cell_if(sample->flags &SAMPLE_HAS_VA, sample->va));
DEFINE_FIELD(pa, CELL_HEX, 16, NEED_DETAILS, cell_if(sample->flags &SAMPLE_HAS_PA, sample->pa));
DEFINE_FIELD(source_name, CELL_TEXT, 13, 0, cell_of_text(sample_source_name(sample)));

DEFINE_FIELD(recording, CELL_PATH, 16, 0, cell_of_text(state->source->input->name));
DEFINE_FIELD(build_id, CELL_TEXT, 40, NEED_LOCATIONS,
	     build_id_cell(state, sample->location.program));
DEFINE_FIELD(file_address, CELL_HEX, 18, NEED_LOCATIONS,
	     cell_if(sample->flags &SAMPLE_IN_FILE, sample->location.address));
DEFINE_FIELD(file, CELL_PATH, 40, NEED_LOCATIONS, cell_of_text(line_of(state, sample)->file));
DEFINE_FIELD(line, CELL_NUMBER, 5, NEED_LOCATIONS, line_cell(line_of(state, sample)));

const struct field *const location_fields[] = {
	&host_field,
	&recording_field,
	&build_id_field,
	&file_address_field,
	&file_field,
	&line_field,
	NULL,
};
