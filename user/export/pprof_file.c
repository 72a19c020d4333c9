// SPDX-License-Identifier: MIT
/*
 * pprof's file: one Profile message of profile.proto, in gzip. Its fields may come in any order, so
 * each string, function, mapping and location is written when a sample first needs it. The numbers
 * that put_number() and put_message() take are the fields' own.
 */
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "export/pprof.h"
#include "output/varint.h"
#include "symbols/inline.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

/* Anything that has been given a number. */
struct numbered {
	struct numbered_key {
		u64 field;
		const void *first, *second;
		u64 address;
	} key;
	u64 id;
};

struct encoder {
	const struct pprof *pprof;
	gzFile file;
	struct map numbered;
	u64 last_ids[PROFILE_STRING + 1];
	struct bytes fields; /* of the profile, on their way to the file */
	bool out_of_memory;
};

static void put_bytes(struct encoder *enc, struct bytes *message, const void *data, size_t size)
{
	if (size && !bytes_append(message, data, size))
		enc->out_of_memory = true;
}

static void put_bare_number(struct encoder *enc, struct bytes *message, u64 value)
{
	u8 bytes[VARINT_MAX];

	put_bytes(enc, message, bytes, put_varint(bytes, value) - bytes);
}

static void put_number(struct encoder *enc, struct bytes *message, unsigned int field, u64 value)
{
	put_bare_number(enc, message, field << 3 | WIRE_VARINT);
	put_bare_number(enc, message, value);
}

/* Also for a string or a list of numbers. This frees @inner. */
static void put_message(struct encoder *enc, struct bytes *message, unsigned int field,
			struct bytes *inner)
{
	put_bare_number(enc, message, field << 3 | WIRE_BYTES);
	put_bare_number(enc, message, inner->nr);
	put_bytes(enc, message, inner->items, inner->nr);
	array_free(inner);
}

/* gzclose() reports a failure to write. */
static void flush_fields(struct encoder *enc)
{
	gzfwrite(enc->fields.items, 1, enc->fields.nr, enc->file);
	enc->fields.nr = 0;
}

static void write_field(struct encoder *enc, enum profile_field field, struct bytes *message)
{
	put_message(enc, &enc->fields, field, message);
	flush_fields(enc);
}

/* Set *@id, counting from 1 for each field. True if it is new, and so has yet to be written. */
static bool is_new(struct encoder *enc, struct numbered_key key, u64 *id)
{
	struct numbered *numbered = map_get(&enc->numbered, &key);
	bool fresh = numbered && !numbered->id;

	enc->out_of_memory |= !numbered;
	if (fresh)
		numbered->id = ++enc->last_ids[key.field];
	*id = numbered ? numbered->id : 0;
	return fresh;
}

static u64 write_string(struct encoder *enc, const char *text)
{
	struct bytes string = {};

	enc->out_of_memory |= !text_escape(&string, text, TEXT_UTF8);
	write_field(enc, PROFILE_STRING, &string);
	return enc->last_ids[PROFILE_STRING];
}

/* For text whose pointer will not stand for another. NULL is string 0, which is empty. */
static u64 string_id(struct encoder *enc, const char *text)
{
	u64 id = 0;

	if (text && is_new(enc, (struct numbered_key){ PROFILE_STRING, text, NULL, 0 }, &id))
		write_string(enc, text);
	return id;
}

static u64 new_string_id(struct encoder *enc, const char *text)
{
	enc->last_ids[PROFILE_STRING]++;
	return write_string(enc, text);
}

static u64 function_id(struct encoder *enc, const char *name, const char *file)
{
	struct bytes function = {};
	u64 id;

	if (!is_new(enc, (struct numbered_key){ PROFILE_FUNCTION, name, file, 0 }, &id))
		return id;
	put_number(enc, &function, 1, id);
	put_number(enc, &function, 2, string_id(enc, name));
	put_number(enc, &function, 4, string_id(enc, file));
	write_field(enc, PROFILE_FUNCTION, &function);
	return id;
}

/* A program is mapped at its own addresses, so a location's is what objdump shows. */
static u64 mapping_id(struct encoder *enc, const struct export_program *program)
{
	u64 id = 0, start = 0, end = UINT64_MAX, offset = 0;
	char build_id[2 * BUILD_ID_MAX + 1];
	const struct segment *segments;
	struct bytes mapping = {};
	size_t nr;

	if (!program ||
	    !is_new(enc, (struct numbered_key){ PROFILE_MAPPING, program, NULL, 0 }, &id))
		return id;
	segments = image_segments(program->image, &nr);
	for (const struct segment *segment = segments; segment < segments + nr; segment++) {
		if (segment->executable && end == UINT64_MAX) {
			start = segment->address;
			offset = segment->offset;
		}
		if (segment->executable)
			end = segment->address + segment->size;
	}
	put_number(enc, &mapping, 1, id);
	put_number(enc, &mapping, 2, start);
	put_number(enc, &mapping, 3, end);
	put_number(enc, &mapping, 4, offset);
	put_number(enc, &mapping, 5, string_id(enc, image_path(program->image)));
	put_number(enc, &mapping, 6,
		   new_string_id(enc, build_id_text(image_build_id(program->image), build_id)));
	/* It has functions, files, lines and inlined frames, so pprof need not look for the program. */
	for (unsigned int flag = 7; flag <= 10; flag++)
		put_number(enc, &mapping, flag, true);
	write_field(enc, PROFILE_MAPPING, &mapping);
	return id;
}

static void put_line(struct encoder *enc, struct bytes *location, const char *name,
		     const char *file, u32 number)
{
	struct bytes line = {};

	put_number(enc, &line, 1, function_id(enc, name, file));
	put_number(enc, &line, 2, number);
	put_message(enc, location, 4, &line);
}

/* A line for each function at the frame's instruction, from the innermost inlined one. */
static void put_lines(struct encoder *enc, struct bytes *location, const struct stack_key *frame)
{
	struct image *image = frame->address && frame->program ? frame->program->image : NULL;
	const struct source_line *line = image ? image_find_line(image, frame->address) : NULL;
	const char *file = line ? line->file : NULL;
	const struct inline_frame *inlined = NULL;
	struct span span = { 0, UINT64_MAX };
	u32 number = line ? line->line : 0;

	if (line)
		inlined = image_inline_span(image, frame->address, &span);
	for (; inlined && inlined->caller; inlined = inlined->caller) {
		put_line(enc, location, symbol_name(inlined->function), file, number);
		file = inline_call_file(image, inlined);
		number = inlined->call_line;
	}
	put_line(enc, location, frame->name, file, number);
}

static u64 location_id(struct encoder *enc, const struct stack_key *frame)
{
	const struct numbered_key key = { PROFILE_LOCATION, frame->name, frame->program,
					  frame->address };
	struct bytes location = {};
	u64 id;

	if (!is_new(enc, key, &id))
		return id;
	put_number(enc, &location, 1, id);
	put_number(enc, &location, 2, mapping_id(enc, frame->program));
	put_number(enc, &location, 3, frame->address);
	put_lines(enc, &location, frame);
	write_field(enc, PROFILE_LOCATION, &location);
	return id;
}

/* @path has the thread's name, as a string's ID, and then the location of each frame. */
static void write_sample(struct encoder *enc, const struct stack *stack, const u64 *path)
{
	struct bytes sample = {}, inner = {};

	for (size_t depth = stack->depth; depth; depth--)
		put_bare_number(enc, &inner, path[depth]);
	put_message(enc, &sample, 1, &inner);
	for (size_t i = 0; i < PPROF_NR_VALUES; i++) {
		if (enc->pprof->types[i].name)
			put_bare_number(enc, &inner, stack->values[i]);
	}
	put_message(enc, &sample, 2, &inner);
	put_number(enc, &inner, 1, string_id(enc, "thread"));
	put_number(enc, &inner, 2, path[0]);
	put_message(enc, &sample, 3, &inner); /* a label */
	write_field(enc, PROFILE_SAMPLE, &sample);
}

static void write_samples(struct encoder *enc)
{
	const struct map *stacks = &enc->pprof->stacks;
	u64 *path = calloc(stacks->nr, sizeof(*path));
	u32 *order = stacks_order(stacks);

	enc->out_of_memory |= !path || !order;
	for (size_t i = 0; path && order && i < stacks->nr; i++) {
		const struct stack *stack = stack_at(stacks, order[i]);

		path[stack->depth] = 0;
		if (!stack->shown || !stack->values[0])
			continue;
		/* A frame gets its location only once a sample needs it. */
		for (const struct stack *frame = stack; !path[frame->depth];) {
			if (!frame->depth) {
				path[0] = string_id(enc, frame->key.name);
				break;
			}
			path[frame->depth] = location_id(enc, &frame->key);
			frame = stack_at(stacks, frame->key.parent);
		}
		write_sample(enc, stack, path);
	}
	free(order);
	free(path);
}

/* pprof takes the first mapping for the main program. That is the one with the most samples. */
static void write_main_mapping(struct encoder *enc, const struct exporter *e)
{
	const struct map *stacks = &enc->pprof->stacks;
	u64 *counts = calloc(e->programs.nr, sizeof(*counts));
	const struct export_program *busiest = NULL;

	enc->out_of_memory |= !counts;
	if (!counts)
		return;
	for (size_t i = 0; i < stacks->nr; i++) {
		const struct stack *stack = stack_at(stacks, i);

		if (stack->key.program)
			counts[stack->key.program->index] += stack->values[0];
	}
	array_for_each(program, &e->programs) {
		if (!busiest || counts[(*program)->index] > counts[busiest->index])
			busiest = *program;
	}
	mapping_id(enc, busiest);
	free(counts);
}

static void write_description(struct encoder *enc)
{
	const struct pprof *pprof = enc->pprof;
	char *lines = strdup(pprof->comments.nr ? (const char *)pprof->comments.items : "");
	u64 id;

	for (size_t i = 0; i < PPROF_NR_VALUES; i++) {
		struct bytes type = {};

		if (!pprof->types[i].name)
			continue;
		put_number(enc, &type, 1, string_id(enc, pprof->types[i].name));
		put_number(enc, &type, 2, string_id(enc, pprof->types[i].unit));
		write_field(enc, PROFILE_SAMPLE_TYPE, &type);
	}
	id = string_id(enc, pprof->types[pprof->default_type].name);
	put_number(enc, &enc->fields, PROFILE_DEFAULT_SAMPLE_TYPE, id);
	enc->out_of_memory |= !lines;
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && rest;) {
		id = new_string_id(enc, line);
		put_number(enc, &enc->fields, PROFILE_COMMENT, id);
	}
	flush_fields(enc);
	free(lines);
}

int pprof_write(struct exporter *e, const struct export_program *program, FILE *out)
{
	struct pprof *pprof = e->state;
	struct encoder enc = { .pprof = pprof, .numbered = MAP_OF(struct numbered) };
	int fd = dup(fileno(out)), ret = 0;

	if (fd < 0)
		return -errno;
	enc.file = gzdopen(fd, "w1");
	if (!enc.file) {
		close(fd);
		return -ENOMEM;
	}
	stacks_show(&pprof->stacks, program);
	write_string(&enc, "");
	write_description(&enc);
	if (program)
		mapping_id(&enc, program);
	else
		write_main_mapping(&enc, e);
	write_samples(&enc);
	errno = EIO;
	if (gzclose(enc.file) != Z_OK)
		ret = -errno;
	map_free(&enc.numbered);
	array_free(&enc.fields);
	return enc.out_of_memory ? -ENOMEM : ret;
}
