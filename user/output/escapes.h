/* SPDX-License-Identifier: MIT */
/*
 * The escaped forms of text cells. A long table repeats a few thousand names, so each is escaped
 * once and then found again by its pointer. A cache belongs to one thread.
 */
#ifndef OUTPUT_ESCAPES_H
#define OUTPUT_ESCAPES_H

#include "base/cell.h"
#include "base/text.h"

/* This many bytes may be read past the end of any escaped text. */
#define ESCAPED_BLOCK 64

/* Set @style, and zero the rest. */
struct escape_cache {
	enum text_style style;
	struct escape_slot *slots;
	size_t nr_used;
	struct bytes store;
	size_t nr_bytes; /* the total size of the cells that were escaped since the last start */
};

/* These two return false if memory ran out. Start each batch with this, which may forget the last. */
bool escape_start(struct escape_cache *cache);
/*
 * Replace @nr cells of @column, which are @stride apart, with handles on their escaped text. That of
 * an empty cell is "null" in JSON, and else empty.
 */
bool escape_cells(struct escape_cache *cache, const struct column *column, u64 *cells, size_t nr,
		  size_t stride);
void escape_cache_free(struct escape_cache *cache);

/* It ends with a NUL, and moves when more cells are escaped. */
static inline const char *escaped_text(const struct escape_cache *cache, u64 handle)
{
	return (const char *)cache->store.items + (u32)handle;
}

static inline size_t escaped_size(u64 handle)
{
	return handle >> 32;
}

#endif /* OUTPUT_ESCAPES_H */
