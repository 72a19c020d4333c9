/* SPDX-License-Identifier: MIT */
/*
 * The bytes of one AUX ring, as its owner hands them over. They wait in a queue, and become the
 * input's only buffer a portion at a time. The source then reads that as it would a file's.
 */
#ifndef INPUT_LIVE_H
#define INPUT_LIVE_H

#include <pmukit/trace.h>

#include "base/array.h"

struct live_ring {
	bool is_etm;
	struct pmukit_etm_source etm;

	/* The portion in hand starts at @start, which keeps its alignment within the ring. */
	struct bytes portion;
	size_t start;
	bool follows_on; /* from the portion before it, which may have ended anywhere */
	bool goes_on; /* in the next portion */

	/* private */
	struct bytes queue;
	size_t taken; /* of the queue's bytes */
	ARRAY(size_t) ends; /* the places in the queue that later bytes do not follow on from */
	size_t ends_taken;
};

/* SPE if @etm is NULL. NULL if memory ran out. */
struct live_ring *live_ring_new(const struct pmukit_etm_source *etm);
void live_ring_free(struct live_ring *ring);

/* Queue a copy of the bytes. With @last, later ones do not follow on. False if memory ran out. */
bool live_ring_feed(struct live_ring *ring, const void *bytes, size_t size, bool last);
/* Take the next portion: 1, 0 if there is none yet, or -ENOMEM. ETM waits for a whole AUX record. */
int live_ring_advance(struct live_ring *ring);

#endif /* INPUT_LIVE_H */
