// SPDX-License-Identifier: MIT
#include <errno.h>

#include "input/live.h"

/* SPE's alignment packets pad to a multiple of at most this. */
#define ALIGNMENT 16

struct live_ring *live_ring_new(const struct pmukit_etm_source *etm)
{
	struct live_ring *ring = calloc(1, sizeof(*ring));

	if (ring && etm) {
		ring->is_etm = true;
		ring->etm = *etm;
	}
	return ring;
}

void live_ring_free(struct live_ring *ring)
{
	if (!ring)
		return;
	array_free(&ring->portion);
	array_free(&ring->queue);
	array_free(&ring->ends);
	free(ring);
}

/* Drop what was taken, once that is at least half of the queue. */
static void compact(struct live_ring *ring)
{
	size_t kept = 0;

	if (!ring->taken || ring->taken < ring->queue.nr / 2)
		return;
	ring->queue.nr -= ring->taken;
	memmove(ring->queue.items, ring->queue.items + ring->taken, ring->queue.nr);
	while (ring->ends_taken < ring->ends.nr)
		ring->ends.items[kept++] = ring->ends.items[ring->ends_taken++] - ring->taken;
	ring->ends.nr = kept;
	ring->ends_taken = 0;
	ring->taken = 0;
}

bool live_ring_feed(struct live_ring *ring, const void *bytes, size_t size, bool last)
{
	compact(ring);
	if (!array_reserve(&ring->ends, 1) || !array_reserve(&ring->queue, 1) ||
	    !bytes_append(&ring->queue, bytes, size))
		return false;
	if (last)
		ring->ends.items[ring->ends.nr++] = ring->queue.nr;
	return true;
}

int live_ring_advance(struct live_ring *ring)
{
	bool has_end = ring->ends_taken < ring->ends.nr;
	size_t size = (has_end ? ring->ends.items[ring->ends_taken] : ring->queue.nr) - ring->taken;

	if (!has_end && (ring->is_etm || !size))
		return 0;
	ring->start = ring->portion.nr % ALIGNMENT;
	ring->portion.nr = 0;
	if (!array_reserve(&ring->portion, ALIGNMENT + size))
		return -ENOMEM;
	memcpy(ring->portion.items + ring->start, ring->queue.items + ring->taken, size);
	ring->portion.nr = ring->start + size;
	ring->taken += size;
	ring->ends_taken += has_end;
	ring->follows_on = ring->goes_on;
	ring->goes_on = !has_end;
	return 1;
}
