/* SPDX-License-Identifier: MIT */
/*
 * One column of a Parquet row group, as compressed pages. Text gets a dictionary, a flag one bit,
 * and a number its difference from the one before. That leaves zstd little to do, which is quick.
 */
#ifndef OUTPUT_PARQUET_PAGES_H
#define OUTPUT_PARQUET_PAGES_H

#include "base/array.h"
#include "base/cell.h"

#define PARQUET_GROUP_ROWS 65536

enum parquet_encoding {
	PARQUET_PLAIN = 0,
	PARQUET_RLE = 3,
	PARQUET_DELTA_BINARY_PACKED = 5,
	PARQUET_RLE_DICTIONARY = 8,
};

/* What the file's footer says of such a column. Sizes include the pages' headers. */
struct column_chunk {
	u64 size;
	u64 uncompressed_size;
	u64 dictionary_size; /* 0 if it has none */
	s64 least, most;
	u32 nr_nulls;
	bool has_bounds; /* @least and @most are set */
	u8 encoding; /* of the values */
};

/* It belongs to one thread. NULL if memory ran out. */
struct page_encoder *page_encoder_new(void);
void page_encoder_free(struct page_encoder *encoder);

/*
 * Append the pages of @nr cells, which this overwrites, to @out. Unless the column @varies, only the
 * first cell need be set. False if memory ran out.
 */
bool pages_encode(struct page_encoder *encoder, enum cell_type type, u64 *cells, size_t nr,
		  bool varies, struct column_chunk *chunk, struct bytes *out);

#endif /* OUTPUT_PARQUET_PAGES_H */
