// SPDX-License-Identifier: MIT
/* A program's source lines, as one DWARF 4 unit. No library that we use writes DWARF. */
#include <dwarf.h>

#include "asm/program.h"

#define DWARF_VERSION 4

struct encoder {
	struct bytes *out;
	bool ok;
};

struct file_name {
	u64 key; /* a hash */
};

static void put(struct encoder *e, const void *data, size_t size)
{
	e->ok = e->ok && bytes_append(e->out, data, size);
}

static void put_le(struct encoder *e, u64 value, unsigned int size)
{
	put(e, &(u64){ htole64(value) }, size);
}

/* Signed, which for a value that is not negative is also valid as unsigned. */
static void put_leb128(struct encoder *e, s64 value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put_le(e, value | 0x80, 1);
	put_le(e, value & 0x7f, 1);
}

static void put_operation(struct encoder *e, u8 operation, s64 operand)
{
	put_le(e, operation, 1);
	put_leb128(e, operand);
}

/* Sets the length at @offset to cover all that follows it. */
static void close_length(struct encoder *e, size_t offset)
{
	if (e->ok)
		put_le32(e->out->items + offset, e->out->nr - offset - 4);
}

static void put_unit(struct encoder *e, const struct program *program)
{
	const char *name = program->lines.items[0].file;

	put_le(e, 0, 4);
	put_le(e, DWARF_VERSION, 2);
	put_le(e, 0, 4); /* where its abbreviations are */
	put_le(e, sizeof(u64), 1);
	put_leb128(e, 1);
	put(e, name, strlen(name) + 1);
	put_le(e, program->text, 8);
	put_le(e, program->code.nr, 8);
	put_le(e, 0, 4); /* where its lines are */
	close_length(e, 0);
}

/* Files are numbered from 1, in the order of their first use. */
static size_t file_number(struct encoder *e, struct map *files, const char *name)
{
	struct file_name *file = map_get(files, &(u64){ hash_bytes(name, strlen(name)) });

	e->ok = e->ok && file;
	return file ? map_index(files, file) + 1 : 0;
}

static void put_line_header(struct encoder *e, const struct program *program, struct map *files)
{
	/* Byte-sized instructions, no special or unusual opcodes, and no directories. */
	static const u8 rules[] = { 1, 1, 1, 0, 1, DW_LNS_set_file + 1, 0, 1, 1, 1, 0 };

	put_le(e, 0, 4);
	put_le(e, DWARF_VERSION, 2);
	put_le(e, 0, 4);
	put(e, rules, sizeof(rules));
	array_for_each(line, &program->lines) {
		size_t known = files->nr;

		if (file_number(e, files, line->file) > known) {
			put(e, line->file, strlen(line->file) + 1);
			put_le(e, 0, 3); /* directory, time, size */
		}
	}
	put_le(e, 0, 1);
	close_length(e, 6);
}

static void put_lines(struct encoder *e, const struct program *program)
{
	struct map files = MAP_OF(struct file_name);
	struct line last = { .address = program->text, .number = 1 };

	put_line_header(e, program, &files);
	put(e, (u8[]){ 0, 1 + sizeof(u64), DW_LNE_set_address }, 3);
	put_le(e, last.address, 8);
	array_for_each(line, &program->lines) {
		put_operation(e, DW_LNS_set_file, file_number(e, &files, line->file));
		put_operation(e, DW_LNS_advance_pc, line->address - last.address);
		put_operation(e, DW_LNS_advance_line, (s64)line->number - last.number);
		put_le(e, DW_LNS_copy, 1);
		last = *line;
	}
	put_operation(e, DW_LNS_advance_pc, program->text + program->code.nr - last.address);
	put(e, (u8[]){ 0, 1, DW_LNE_end_sequence }, 3);
	close_length(e, 0);
	map_free(&files);
}

bool program_to_dwarf(const struct program *program, struct dwarf_sections *sections)
{
	static const u8 attributes[][2] = {
		{ DW_AT_name, DW_FORM_string },
		{ DW_AT_low_pc, DW_FORM_addr },
		{ DW_AT_high_pc, DW_FORM_data8 },
		{ DW_AT_stmt_list, DW_FORM_sec_offset },
	};
	struct encoder e = { &sections->abbrev, true };

	put(&e, (u8[]){ 1, DW_TAG_compile_unit, DW_CHILDREN_no }, 3);
	put(&e, attributes, sizeof(attributes));
	put_le(&e, 0, 3); /* no more attributes, and no more abbreviations */
	e.out = &sections->info;
	put_unit(&e, program);
	e.out = &sections->line;
	put_lines(&e, program);
	return e.ok;
}
