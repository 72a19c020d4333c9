/* SPDX-License-Identifier: MIT */
/* The programs that a recording maps: finding their build IDs, listing them, and caching them. */
#ifndef RECORD_BUILD_IDS_H
#define RECORD_BUILD_IDS_H

#include "perfdata/writer.h"
#include "record/cache.h"

struct build_ids {
	struct map files; /* by device and inode */
	struct map listed; /* by build ID and path */
	struct cache cache;
};

/* The cache keeps nothing until cache_init(). */
void build_ids_init(struct build_ids *ids);
void build_ids_free(struct build_ids *ids);

/* That of the code that @map names by its device and inode; NULL if there is none. */
const struct build_id *build_ids_find(struct build_ids *ids, const struct perfdata_mmap2 *map,
				      const char *path);
/* Add the code that a mapping record names to the recording's list, and to the cache. */
void build_ids_add(struct build_ids *ids, struct writer *writer, u16 misc,
		   const struct perfdata_mmap2 *map, const char *path);
/* Likewise for the running kernel, whose symbols are cached only @with_symbols. */
void build_ids_add_kernel(struct build_ids *ids, struct writer *writer, bool with_symbols);

#endif /* RECORD_BUILD_IDS_H */
