/* SPDX-License-Identifier: MIT */
/*
 * Keeping copies of programs in perf's build-ID cache, so that a recording outlives them. A file is
 * held open from when it is first seen, because its path may not last, and is copied after the
 * recording, which the copying would disturb. Nothing here can fail a recording.
 */
#ifndef RECORD_CACHE_H
#define RECORD_CACHE_H

#include "base/map.h"
#include "record/command.h"
#include "symbols/image.h"

/* The most that one recording adds. */
#define CACHE_MAX_BYTES (UINT64_C(1) << 30)

struct cache {
	char *directory; /* NULL if nothing is to be kept */
	struct map files; /* by build ID */
	u64 bytes;
};

/* With a NULL @directory, $PERF_BUILDID_DIR or else ~/.debug. A zeroed cache keeps nothing. */
void cache_init(struct cache *cache, const char *directory);
void cache_free(struct cache *cache);

/* Whether the file of @id, which was mapped as @path, is yet to be found. */
bool cache_wants(struct cache *cache, const struct build_id *id, const char *path);
/* @fd, which is now the cache's, is that file; or it is kallsyms, if the path is the kernel's. */
void cache_hold(struct cache *cache, const struct build_id *id, int fd);

/* Copy what is held, until the user asks to stop. Returns how many files could not be kept. */
size_t cache_fill(struct cache *cache, struct signals *signals, struct pmukit_error *first_failure);

#endif /* RECORD_CACHE_H */
