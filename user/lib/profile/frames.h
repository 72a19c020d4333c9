/* SPDX-License-Identifier: MIT */
/*
 * Turns locations on a stack into frames. All the threads of a trace share one table, so that equal
 * stacks are equal pointers, and memory follows the distinct stacks.
 */
#ifndef PROFILE_FRAMES_H
#define PROFILE_FRAMES_H

#include "source/code.h"

/* Deeper calls count as part of the function at this depth. */
#define MAX_STACK_DEPTH 1024

/* NULL if memory ran out. */
struct frame_table *frame_table_new(void);
void frame_table_free(struct frame_table *table);

/* One thread's way into the table. A lack of memory is remembered, and gives some other frame. */
struct frame_cache {
	struct frame_table *table;
	struct code_cache code;
	const struct frame **recent;
	bool out_of_memory;
};

/* False if memory ran out; free the cache even so. */
bool frame_cache_init(struct frame_cache *cache, struct frame_table *table);
void frame_cache_free(struct frame_cache *cache);

/* As code_find(), but never NULL. */
const struct code_span *frame_code(struct frame_cache *cache, struct location location);
const struct frame *frame_of_thread(struct frame_cache *cache, const char *comm);

/*
 * The frame for code in @span, under @caller. Between the two come the function that a cold part
 * belongs to, and those that the code was inlined into. @entry and @call_site are the new frame's.
 */
const struct frame *frame_of_code(struct frame_cache *cache, const struct frame *caller,
				  const struct code_span *span, u64 entry, u64 call_site);

#endif /* PROFILE_FRAMES_H */
