// SPDX-License-Identifier: MIT
#include "output/thrift.h"
#include "output/varint.h"

#define LONG_LIST 15

static void put_bytes(struct thrift *thrift, const void *data, size_t size)
{
	if (!bytes_append(thrift->out, data, size))
		thrift->out_of_memory = true;
}

static void put_byte(struct thrift *thrift, u8 byte)
{
	put_bytes(thrift, &byte, 1);
}

static void put_size(struct thrift *thrift, size_t size)
{
	u8 bytes[VARINT_MAX];

	put_bytes(thrift, bytes, put_varint(bytes, size) - bytes);
}

static void put_field(struct thrift *thrift, int id, enum thrift_type type)
{
	if (id == THRIFT_ELEMENT)
		return;
	put_byte(thrift, (id - thrift->last_ids[thrift->depth]) << 4 | type);
	thrift->last_ids[thrift->depth] = id;
}

static void put_integer(struct thrift *thrift, int id, enum thrift_type type, s64 value)
{
	u8 bytes[VARINT_MAX];

	put_field(thrift, id, type);
	put_bytes(thrift, bytes, put_zigzag(bytes, value) - bytes);
}

void thrift_bool(struct thrift *thrift, int id, bool value)
{
	put_field(thrift, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_i8(struct thrift *thrift, int id, u8 value)
{
	put_field(thrift, id, THRIFT_I8);
	put_byte(thrift, value);
}

void thrift_i32(struct thrift *thrift, int id, s32 value)
{
	put_integer(thrift, id, THRIFT_I32, value);
}

void thrift_i64(struct thrift *thrift, int id, s64 value)
{
	put_integer(thrift, id, THRIFT_I64, value);
}

void thrift_binary(struct thrift *thrift, int id, const void *data, size_t size)
{
	put_field(thrift, id, THRIFT_BINARY);
	put_size(thrift, size);
	put_bytes(thrift, data, size);
}

void thrift_string(struct thrift *thrift, int id, const char *text)
{
	thrift_binary(thrift, id, text, strlen(text));
}

void thrift_list(struct thrift *thrift, int id, enum thrift_type type, size_t nr)
{
	put_field(thrift, id, THRIFT_LIST);
	put_byte(thrift, min(nr, LONG_LIST) << 4 | type);
	if (nr >= LONG_LIST)
		put_size(thrift, nr);
}

void thrift_begin(struct thrift *thrift, int id)
{
	put_field(thrift, id, THRIFT_STRUCT);
	thrift->last_ids[++thrift->depth] = 0;
}

void thrift_end(struct thrift *thrift)
{
	put_byte(thrift, 0);
	thrift->depth--;
}
