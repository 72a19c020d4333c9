// SPDX-License-Identifier: MIT
#include <wchar.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/parquet_pages.h"
#include "output/thrift.h"
#include "output/varint.h"

/* Packed numbers gain little from more than a quick search for repeats, but text gains much. */
#define DATA_LEVEL	 (-7)
#define DICTIONARY_LEVEL 1
/* Names lie all over the heap, so they are fetched this many ahead. */
#define TEXTS_AHEAD 8

#define DELTA_BLOCK	 128
#define DELTA_MINIBLOCKS 4
#define DELTA_MINIBLOCK	 (DELTA_BLOCK / DELTA_MINIBLOCKS)

/* A data page at its largest: a bit and a word for each row, and the headers of runs and blocks. */
#define PAGE_ROOM (PARQUET_GROUP_ROWS * 9)

#define SLOT_BITS 17
#define NR_SLOTS  (1 << SLOT_BITS)
_Static_assert(NR_SLOTS >= 2 * PARQUET_GROUP_ROWS, "a dictionary must leave free slots");

enum page_type {
	DATA_PAGE = 0,
	DICTIONARY_PAGE = 2,
};

struct page_encoder {
	ZSTD_CCtx *zstd;
	struct bytes dictionary, compressed;
	/* The distinct texts of a column, and a hash table that finds them by pointer. */
	u64 texts[1 + PARQUET_GROUP_ROWS]; /* from 1; the first stays 0, which no cell is */
	u32 used_slots[PARQUET_GROUP_ROWS];
	u32 slots[NR_SLOTS]; /* indexes of @texts; 0 if free */
	u8 page[PAGE_ROOM];
};

struct page_encoder *page_encoder_new(void)
{
	struct page_encoder *encoder = calloc(1, sizeof(*encoder));

	if (encoder)
		encoder->zstd = ZSTD_createCCtx();
	if (encoder && encoder->zstd)
		return encoder;
	free(encoder);
	return NULL;
}

void page_encoder_free(struct page_encoder *encoder)
{
	if (!encoder)
		return;
	ZSTD_freeCCtx(encoder->zstd);
	array_free(&encoder->dictionary);
	array_free(&encoder->compressed);
	free(encoder);
}

/* The bits that put_bits() should give each of the values that have no bit outside @all. */
static unsigned int width_of(u64 all)
{
	if (all >> 56)
		return 64;
	return all ? 64 - __builtin_clzll(all) : 0;
}

struct bit_writer {
	u8 *p;
	u64 held;
	unsigned int nr_held;
};

/* From the lowest bit up; at most 56 of them. This may scribble on a word past the end. */
static inline void add_bits(struct bit_writer *writer, u64 bits, unsigned int nr)
{
	writer->held |= bits << writer->nr_held;
	writer->nr_held += nr;
	put_le64(writer->p, writer->held);
	writer->p += writer->nr_held / 8;
	writer->held >>= writer->nr_held & ~7U;
	writer->nr_held %= 8;
}

/* Each value less @base. Most are narrow, and those go four at a time. */
static u8 *put_bits(u8 *p, const u64 *values, size_t nr, u64 base, unsigned int width)
{
	struct bit_writer writer = { .p = p };
	const u64 *end = values + nr;

	if (!width)
		return p;
	if (width == 64) {
		for (; values < end; p += sizeof(u64))
			put_le64(p, *values++ - base);
		return p;
	}
	if (4 * width <= 56) {
		/* Multiplying by a variable is quicker than shifting by one. */
		u64 one = BIT(width), two = one * one, three = two * one;
		u64 bases = base * (1 + one + two + three);

		for (; end - values >= 4; values += 4)
			add_bits(&writer,
				 values[0] + values[1] * one + values[2] * two + values[3] * three -
					 bases,
				 4 * width);
	}
	while (values < end)
		add_bits(&writer, *values++ - base, width);
	return writer.p + !!writer.nr_held;
}

/* These two start the kinds of run that the RLE encoding has. */
static u8 *put_repeated_run(u8 *p, size_t nr, u8 value)
{
	p = put_varint(p, 2 * nr);
	*p = value;
	return p + 1;
}

static u8 *start_packed_run(u8 *p, size_t nr)
{
	return put_varint(p, 2 * DIV_ROUND_UP(nr, 8) + 1);
}

/* The C library's search is the quickest. A false alarm only costs a longer encoding. */
static bool may_have_empty(const u64 *cells, size_t nr)
{
	return wmemchr((const wchar_t *)cells, (wchar_t)CELL_EMPTY,
		       nr * sizeof(*cells) / sizeof(wchar_t));
}

/* Put a bit for each cell, and move those that are not empty to the front. */
static u8 *put_mixed_levels(u8 *p, u64 *cells, size_t nr, size_t *nr_values)
{
	size_t kept = 0;

	p = start_packed_run(p, nr);
	for (size_t first = 0; first < nr; first += 64) {
		size_t nr_here = min(nr - first, 64);
		u64 levels = 0;

		for (size_t i = 0; i < nr_here; i++) {
			u64 cell = cells[first + i];

			cells[kept] = cell;
			kept += cell != CELL_EMPTY;
			levels |= (u64)(cell != CELL_EMPTY) << i;
		}
		put_le64(p, levels);
		p += DIV_ROUND_UP(nr_here, 8);
	}
	*nr_values = kept;
	return p;
}

/* The definition levels say which cells have a value. Those end up at the front of @cells. */
static u8 *put_levels(u8 *start, u64 *cells, size_t nr, bool varies, size_t *nr_values)
{
	u8 *p = start + sizeof(u32);

	*nr_values = cells[0] == CELL_EMPTY ? 0 : nr;
	if (!varies || !may_have_empty(cells, nr))
		p = put_repeated_run(p, nr, !!*nr_values);
	else
		p = put_mixed_levels(p, cells, nr, nr_values);
	put_le32(start, p - start - sizeof(u32));
	return p;
}

/* The @nr values that follow @values[0]. */
static u8 *put_delta_block(u8 *p, const u64 *values, size_t nr)
{
	s64 least = INT64_MAX, mosts[DELTA_MINIBLOCKS];
	u64 deltas[DELTA_BLOCK];
	u8 *widths;

	for (size_t first = 0; first < nr; first += DELTA_MINIBLOCK) {
		s64 most = INT64_MIN;

		for (size_t i = first, end = min(first + DELTA_MINIBLOCK, nr); i < end; i++) {
			s64 delta = values[i + 1] - values[i];

			deltas[i] = delta;
			least = min(least, delta);
			most = max(most, delta);
		}
		mosts[first / DELTA_MINIBLOCK] = most;
	}
	for (size_t i = nr; i % DELTA_MINIBLOCK; i++)
		deltas[i] = least;

	widths = put_zigzag(p, least);
	p = (u8 *)memset(widths, 0, DELTA_MINIBLOCKS) + DELTA_MINIBLOCKS;
	for (size_t i = 0; i * DELTA_MINIBLOCK < nr; i++) {
		widths[i] = width_of((u64)mosts[i] - least);
		p = put_bits(p, deltas + i * DELTA_MINIBLOCK, DELTA_MINIBLOCK, least, widths[i]);
	}
	return p;
}

static u8 *put_deltas(u8 *p, const u64 *values, size_t nr)
{
	p = put_varint(put_varint(put_varint(p, DELTA_BLOCK), DELTA_MINIBLOCKS), nr);
	p = put_zigzag(p, values[0]);
	for (size_t i = 0; i + 1 < nr; i += DELTA_BLOCK)
		p = put_delta_block(p, values + i, min(nr - i - 1, DELTA_BLOCK));
	return p;
}

/* Rows are in the order of their times, so only the bounds of those let a reader skip any. */
static void find_bounds(const u64 *times, size_t nr, struct column_chunk *chunk)
{
	s64 least = INT64_MAX, most = INT64_MIN;

	for (size_t i = 0; i < nr; i++) {
		least = min(least, (s64)times[i]);
		most = max(most, (s64)times[i]);
	}
	chunk->has_bounds = nr;
	chunk->least = least;
	chunk->most = most;
}

/* Replace each pointer with its index among the distinct ones, and count those. */
static size_t index_texts(struct page_encoder *encoder, u64 *values, size_t nr)
{
	u64 *texts = encoder->texts;
	u32 *slots = encoder->slots;
	size_t nr_texts = 0;

	for (size_t i = 0; i < nr; i++) {
		size_t at = values[i] * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);

		while (unlikely(texts[slots[at]] != values[i])) {
			if (slots[at]) {
				at = (at + 1) % NR_SLOTS;
				continue;
			}
			encoder->used_slots[nr_texts++] = at;
			slots[at] = nr_texts;
			texts[nr_texts] = values[i];
		}
		values[i] = slots[at] - 1;
	}
	for (size_t i = 0; i < nr_texts; i++)
		slots[encoder->used_slots[i]] = 0;
	return nr_texts;
}

static u8 *put_indexes(u8 *p, const u64 *indexes, size_t nr, size_t nr_texts)
{
	unsigned int width = width_of((nr_texts - 1) | 1);
	size_t size = DIV_ROUND_UP(nr, 8) * width;

	*p++ = width;
	if (nr_texts == 1)
		return put_repeated_run(p, nr, 0);
	p = start_packed_run(p, nr);
	memset(p + size - width, 0, width);
	put_bits(p, indexes, nr, 0, width);
	return p + size;
}

static bool put_page(struct page_encoder *encoder, enum page_type type, const u8 *body, size_t size,
		     size_t nr, struct column_chunk *chunk, struct bytes *out)
{
	struct bytes *compressed = &encoder->compressed;
	struct thrift thrift = { .out = out };
	size_t start = out->nr, packed;

	if (size > INT32_MAX / 2 || !array_reserve(compressed, ZSTD_compressBound(size)))
		return false;
	packed = ZSTD_compressCCtx(encoder->zstd, compressed->items, compressed->room, body, size,
				   type == DATA_PAGE ? DATA_LEVEL : DICTIONARY_LEVEL);
	if (ZSTD_isError(packed))
		return false;

	thrift_begin(&thrift, THRIFT_ELEMENT); /* PageHeader */
	thrift_i32(&thrift, 1, type);
	thrift_i32(&thrift, 2, size);
	thrift_i32(&thrift, 3, packed);
	thrift_begin(&thrift,
		     type == DATA_PAGE ? 5 : 7); /* DataPageHeader or DictionaryPageHeader */
	thrift_i32(&thrift, 1, nr);
	thrift_i32(&thrift, 2, type == DATA_PAGE ? chunk->encoding : PARQUET_PLAIN);
	if (type == DATA_PAGE) {
		thrift_i32(&thrift, 3, PARQUET_RLE); /* of the definition levels */
		thrift_i32(&thrift, 4, PARQUET_RLE); /* of the repetition levels */
	}
	thrift_end(&thrift);
	thrift_end(&thrift);

	chunk->uncompressed_size += out->nr - start + size;
	chunk->size += out->nr - start + packed;
	return !thrift.out_of_memory && bytes_append(out, compressed->items, packed);
}

static bool put_dictionary(struct page_encoder *encoder, size_t nr, struct column_chunk *chunk,
			   struct bytes *out)
{
	struct bytes *body = &encoder->dictionary;

	body->nr = 0;
	for (size_t i = 1; i <= nr; i++) {
		size_t start = body->nr + sizeof(u32);

		prefetch(cell_text(encoder->texts[min(i + TEXTS_AHEAD, nr)]));
		if (!array_reserve(body, sizeof(u32)))
			return false;
		body->nr = start;
		if (!text_escape(body, cell_text(encoder->texts[i]), TEXT_UTF8))
			return false;
		put_le32(body->items + start - sizeof(u32), body->nr - start);
	}
	if (!put_page(encoder, DICTIONARY_PAGE, body->items, body->nr, nr, chunk, out))
		return false;
	chunk->dictionary_size = chunk->size;
	return true;
}

bool pages_encode(struct page_encoder *encoder, enum cell_type type, u64 *cells, size_t nr,
		  bool varies, struct column_chunk *chunk, struct bytes *out)
{
	size_t nr_values;
	u8 *p = put_levels(encoder->page, cells, nr, varies, &nr_values);

	*chunk = (struct column_chunk){ .nr_nulls = nr - nr_values, .encoding = PARQUET_PLAIN };
	for (size_t i = 1; !varies && !cell_is_text(type) && i < nr_values; i++)
		cells[i] = cells[0];
	if (!nr_values || type == CELL_FLAG) {
		p = put_bits(p, cells, nr_values, 0, 1);
	} else if (cell_is_text(type)) {
		size_t nr_texts = index_texts(encoder, cells, varies ? nr_values : 1);

		if (!put_dictionary(encoder, nr_texts, chunk, out))
			return false;
		chunk->encoding = PARQUET_RLE_DICTIONARY;
		p = put_indexes(p, cells, nr_values, nr_texts);
	} else {
		chunk->encoding = PARQUET_DELTA_BINARY_PACKED;
		p = put_deltas(p, cells, nr_values);
		if (type == CELL_TIME)
			find_bounds(cells, nr_values, chunk);
	}
	return put_page(encoder, DATA_PAGE, encoder->page, p - encoder->page, nr, chunk, out);
}
