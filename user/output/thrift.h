/* SPDX-License-Identifier: MIT */
/*
 * Writes Thrift's compact protocol, in which Parquet has its headers. The fields of a structure must
 * come in rising order of their IDs, at most 15 apart. An element of a list has THRIFT_ELEMENT for
 * its ID, and so has the outermost structure.
 */
#ifndef OUTPUT_THRIFT_H
#define OUTPUT_THRIFT_H

#include "base/array.h"

#define THRIFT_ELEMENT	 0
#define THRIFT_MAX_DEPTH 8

enum thrift_type {
	THRIFT_TRUE = 1,
	THRIFT_FALSE = 2,
	THRIFT_I8 = 3,
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

/* Set @out, and zero the rest. */
struct thrift {
	struct bytes *out;
	bool out_of_memory;
	u8 depth;
	u8 last_ids[THRIFT_MAX_DEPTH];
};

void thrift_bool(struct thrift *thrift, int id, bool value);
void thrift_i8(struct thrift *thrift, int id, u8 value);
void thrift_i32(struct thrift *thrift, int id, s32 value);
void thrift_i64(struct thrift *thrift, int id, s64 value);
void thrift_binary(struct thrift *thrift, int id, const void *data, size_t size);
void thrift_string(struct thrift *thrift, int id, const char *text);
/* The @nr elements follow, and nothing ends the list. */
void thrift_list(struct thrift *thrift, int id, enum thrift_type type, size_t nr);
/* A structure or a union. */
void thrift_begin(struct thrift *thrift, int id);
void thrift_end(struct thrift *thrift);

#endif /* OUTPUT_THRIFT_H */
