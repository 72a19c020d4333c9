// SPDX-License-Identifier: MIT
#include "source/field.h"

/* A text and what it was made from. */
struct text {
	struct text_key {
		char *(*put)(char *p, u64 first, u64 second);
		u64 first, second;
	} key;
	const char *text;
};

void field_state_init(struct field_state *state, const struct source *source,
		      struct shared_names *names)
{
	*state = (struct field_state){ .source = source,
				       .names = names,
				       .texts = MAP_OF(struct text) };
}

void field_state_free(struct field_state *state)
{
	map_free(&state->texts);
	code_cache_free(&state->code);
}

bool fields_fill(struct field_state *state, const struct field *const *fields, size_t nr_fields,
		 const struct sample *samples, size_t nr, u64 *cells)
{
	state->has_spans = false;
	for (size_t i = 0; i < nr_fields; i++)
		state->detail |= fields[i]->detail;
	for (size_t i = 0; i < nr_fields; i++)
		fields[i]->fill(state, samples, nr, cells + i, nr_fields);
	return !state->out_of_memory;
}

u64 field_make_text(struct field_state *state, struct recent_text *recent)
{
	struct text_key key = { recent->put, recent->first, recent->second };
	struct text *text = map_get(&state->texts, &key);
	char buffer[FIELD_TEXT_MAX + 1];

	if (text && !text->text) {
		*key.put(buffer, key.first, key.second) = '\0';
		text->text = shared_names_add(state->names, buffer);
	}
	state->out_of_memory |= !text || !text->text;
	recent->cell = cell_of_text(text ? text->text : NULL);
	return recent->cell;
}

/* A span keeps these cells in its words, so that a row touches no symbol and no line table. */
enum {
	SPAN_SYMBOL,
	SPAN_FILE,
	SPAN_LINE,
	NR_SPAN_WORDS
};

static noinline void describe_span(struct code_span *span, bool with_line)
{
	span->words[SPAN_SYMBOL] = cell_of_text(span->symbol ? symbol_name(span->symbol) : NULL);
	if (!with_line)
		return;
	span->words[SPAN_FILE] = span->line ? cell_of_text(span->line->file) : CELL_EMPTY;
	span->words[SPAN_LINE] = span->line ? span->line->line : CELL_EMPTY;
}

static void fill_from_spans(struct field_state *state, const struct sample *samples, size_t nr,
			    u64 *cells, size_t stride, size_t word)
{
	struct code_cache *cache = &state->code;

	if (!cache->slots &&
	    !code_cache_init(cache, state->detail, state->detail ? NR_SPAN_WORDS : 1))
		state->out_of_memory = true;
	if (!state->out_of_memory && !state->has_spans)
		state->out_of_memory = !code_find_batch(cache, samples, nr, state->spans);
	state->has_spans = true;
	for (size_t i = 0; i < nr && !state->out_of_memory; i++) {
		struct code_span *span = code_at(cache, state->spans[i]);

		if (unlikely(!span->words[SPAN_SYMBOL]))
			describe_span(span, state->detail);
		cells[i * stride] = span->words[word];
	}
}

#define DEFINE_SPAN_FIELD(id, cell_type, text_width, word, code_detail)                           \
	static void fill_##id(struct field_state *state, const struct sample *samples, size_t nr, \
			      u64 *cells, size_t stride)                                          \
	{                                                                                         \
		fill_from_spans(state, samples, nr, cells, stride, word);                         \
	}                                                                                         \
	const struct field id##_field = { { #id, #id, cell_type, IN_ALL, .absent = "-",           \
					    .width = (text_width) },                              \
					  NEED_LOCATIONS,                                         \
					  fill_##id,                                              \
					  code_detail }

DEFINE_SPAN_FIELD(symbol, CELL_FUNCTION, 28, SPAN_SYMBOL, 0);
DEFINE_SPAN_FIELD(file, CELL_PATH, 40, SPAN_FILE, CODE_LINE);
DEFINE_SPAN_FIELD(line, CELL_NUMBER, 5, SPAN_LINE, CODE_LINE);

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
	.fill = fill_host,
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

const struct field *const location_fields[] = {
	&host_field,
	&recording_field,
	&build_id_field,
	&file_address_field,
	&file_field,
	&line_field,
	NULL,
};
