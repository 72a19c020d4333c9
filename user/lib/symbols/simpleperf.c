// SPDX-License-Identifier: MIT
/*
 * The symbols that simpleperf stores in a recording, for the files that were hit. Each file is a
 * u32 size and a protocol buffer. They give names when the file itself cannot be found.
 */
#include "symbols/catalog.h"

enum {
	FILE_PATH = 1,
	FILE_MIN_ADDRESS = 3,
	FILE_SYMBOL = 4,
	FILE_ELF = 6, /* holds the lowest code address's offset in the file */
	FILE_MODULE = 7, /* holds its offset in the module's memory */
};

enum {
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME,
};

#define FIELD_OFFSET 1
#define WIRE_NUMBER  0
#define WIRE_BYTES   2

struct message {
	const u8 *at;
	const u8 *end;
};

struct field {
	u64 id;
	u64 number;
	struct message bytes;
};

static bool take_varint(struct message *message, u64 *value)
{
	*value = 0;
	for (int shift = 0; shift < 64 && message->at < message->end; shift += 7) {
		*value |= (u64)(*message->at & 0x7f) << shift;
		if (!(*message->at++ & 0x80))
			return true;
	}
	return false;
}

static bool take_field(struct message *message, struct field *field)
{
	u64 tag;

	if (!take_varint(message, &tag) || !take_varint(message, &field->number))
		return false;
	field->id = tag >> 3;
	field->bytes = (struct message){ message->at, message->at };
	if ((tag & 7) != WIRE_BYTES)
		return (tag & 7) == WIRE_NUMBER;
	if (field->number > (u64)(message->end - message->at))
		return false;
	message->at += field->number;
	field->bytes.end = message->at;
	return true;
}

/* A field that is 0 or empty is not stored. */
static struct field find_field(struct message message, u64 id)
{
	struct field field;

	while (take_field(&message, &field)) {
		if (field.id == id)
			return field;
	}
	return (struct field){ .bytes = { message.end, message.end } };
}

static const char *intern_field(struct interned *names, struct message message, u64 id)
{
	struct message bytes = find_field(message, id).bytes;
	char *text = strndup((const char *)bytes.at, bytes.end - bytes.at);
	const char *kept = text ? intern(names, text) : NULL;

	free(text);
	return kept;
}

int simpleperf_add_files(struct catalog *catalog, const void *data, size_t size)
{
	struct bytes *copy = &catalog->simpleperf_data;
	size_t at = copy->nr;

	if (size && !bytes_append(copy, data, size))
		return -ENOMEM;
	while (copy->nr - at >= sizeof(u32)) {
		size_t length = get_le32(copy->items + at);
		struct message file;
		struct path_facts *facts;

		at += sizeof(u32);
		if (length > copy->nr - at)
			break;
		file = (struct message){ copy->items + at, copy->items + at + length };
		facts = catalog_facts(catalog, intern_field(&catalog->paths, file, FILE_PATH));
		if (!facts)
			return -ENOMEM;
		facts->simpleperf_offset = at;
		facts->simpleperf_size = length;
		at += length;
	}
	return 0;
}

static bool find_file(const struct image *image, struct message *file)
{
	const struct path_facts *facts = map_find(&image->catalog->facts, &image->path);

	if (!facts || !facts->simpleperf_size)
		return false;
	file->at = image->catalog->simpleperf_data.items + facts->simpleperf_offset;
	file->end = file->at + facts->simpleperf_size;
	return true;
}

bool simpleperf_read_symbols(struct image *image)
{
	struct message file;
	struct field field;
	bool any = false;

	if (!find_file(image, &file))
		return false;
	while (take_field(&file, &field)) {
		struct symbol symbol = { .rank = RANK_WEAK };

		if (field.id != FILE_SYMBOL)
			continue;
		symbol.start = find_field(field.bytes, SYMBOL_ADDRESS).number;
		symbol.end = symbol.start + find_field(field.bytes, SYMBOL_SIZE).number;
		symbol.raw_name = intern_field(&image->names, field.bytes, SYMBOL_NAME);
		symbols_add(image, symbol);
		any = true;
	}
	return any;
}

void simpleperf_search(struct image *image)
{
	struct segment *segment;
	struct message file;
	u64 address, offset;

	if (!find_file(image, &file) || !simpleperf_read_symbols(image))
		return;
	image->status = IMAGE_NO_CODE;
	address = find_field(file, FILE_MIN_ADDRESS).number;
	if (image->kind == IMAGE_KIND_KERNEL)
		return;
	if (image->kind == IMAGE_KIND_MODULE) {
		offset = find_field(find_field(file, FILE_MODULE).bytes, FIELD_OFFSET).number;
		image->slide = image->start + offset - address;
		return;
	}
	offset = find_field(find_field(file, FILE_ELF).bytes, FIELD_OFFSET).number;
	segment = array_add(&image->elf.segments);
	if (segment)
		*segment = (struct segment){ .address = address,
					     .offset = offset,
					     .size = UINT64_MAX - max(address, offset),
					     .executable = true };
}
