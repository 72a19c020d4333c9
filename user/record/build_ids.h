/* SPDX-License-Identifier: MIT */
/* The build IDs of mapped files, read once each, for mappings that came without one. */
#ifndef RECORD_BUILD_IDS_H
#define RECORD_BUILD_IDS_H

#include "base/map.h"
#include "perfdata/writer.h"
#include "symbols/image.h"

struct build_ids {
	struct map files;
};

void build_ids_init(struct build_ids *ids);
void build_ids_free(struct build_ids *ids);

/* That of the code that @map names by its device and inode; NULL if there is none. */
const struct build_id *build_ids_find(struct build_ids *ids, const struct perfdata_mmap2 *map,
				      const char *path);
/* Add it to the recording's list, once. */
void build_ids_list(struct build_ids *ids, struct writer *writer, const struct perfdata_mmap2 *map,
		    const char *path);

#endif /* RECORD_BUILD_IDS_H */
