// SPDX-License-Identifier: GPL-2.0
/*
 * Delivering a loaded stream. Each ring gets the whole stream from its start. Unlike hardware,
 * replay waits for a slow reader, so only a chunk that could never fit is lost.
 */
#include <linux/sizes.h>

#include "core.h"

/* Bounds the time with interrupts off, and the AUX records that the data ring must take. */
#define CHUNKS_PER_TICK 16
/* With a rate, SPE goes out in about this many chunks a second. */
#define PACED_CHUNKS 100

static size_t spe_chunk_limit(const struct tpmu_ring *ring)
{
	const struct tpmu_stream *stream = ring->stream;
	u64 limit = stream->chunk;

	if (!limit)
		limit = stream->rate ? max_t(u64, div_u64(stream->rate, PACED_CHUNKS), 256) : SZ_1M;
	/* Half a ring always comes free, because the reader is woken at that much. */
	return min_t(u64, limit, ring->size / 2 - 2);
}

static size_t next_chunk(struct tpmu_ring *ring)
{
	const struct tpmu_stream *stream = ring->stream;
	size_t limit = stream->trace == TEST_PMU_TRACE_SPE ? spe_chunk_limit(ring) : stream->chunk;
	size_t end;

	while (ring->next_break < stream->nr_breaks &&
	       stream->breaks[ring->next_break] <= ring->replayed)
		ring->next_break++;
	end = ring->next_break < stream->nr_breaks ? stream->breaks[ring->next_break] :
						     stream->size;
	if (!limit || end - ring->replayed <= limit)
		return end - ring->replayed;
	return tpmu_cut_clean(stream->trace, stream->data + ring->replayed, limit);
}

/*
 * perf assumes the legacy trace IDs unless told otherwise. But once told, it decodes only the
 * CPUs that it was told of, so a stream with several tracers must stay silent.
 */
static void report_trace_id(struct tpmu_event *ev, struct tpmu_ring *ring)
{
	const struct tpmu_source *source = ring->stream->sources;

	if (ring->id_reported || ring->stream->nr_sources != 1)
		return;
	ring->id_reported = true;
	if (source->given & BIT(TPMU_TRACE_ID) && (source->cpu < 0 || source->cpu == ev->cpu))
		perf_report_aux_output_id(ev->event, source->registers[TPMU_TRACE_ID]);
}

static void deliver_oversized(struct tpmu_event *ev, const u8 *data, size_t size)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	size_t part = tpmu_cut_clean(ev->ring->stream->trace, data, tpmu_aux_room(ev));

	atomic64_inc(&td->oversized);
	tpmu_aux_write(ev, data, part);
	tpmu_aux_drop(ev, size - part);
}

/* False if the chunk must wait. Ending the record may free the ring, so that comes last. */
static bool deliver_chunk(struct tpmu_event *ev, struct tpmu_ring *ring, u64 now)
{
	const struct tpmu_stream *stream = ring->stream;
	const u8 *data = stream->data + ring->replayed;
	bool oversized;
	size_t size;

	if (now < ring->next_time)
		return false;
	size = next_chunk(ring);
	oversized = size > tpmu_ring_capacity(ring);
	if (!oversized && size > tpmu_aux_room(ev))
		return false;
	report_trace_id(ev, ring);
	ring->replayed += size;
	if (stream->loop && ring->replayed == stream->size) {
		ring->replayed = 0;
		ring->next_break = 0;
	}
	/* A late tick is made up for; a long absence is not. */
	if (stream->rate)
		ring->next_time = max(ring->next_time, now - 2 * TPMU_REPLAY_TICK) +
				  div64_u64((u64)size * NSEC_PER_SEC, stream->rate);
	if (oversized) {
		deliver_oversized(ev, data, size);
	} else {
		tpmu_aux_write(ev, data, size);
		tpmu_aux_end(ev, 0);
	}
	return true;
}

/* Returns the nanoseconds until it should run again, or 0 when the stream has ended. */
u64 tpmu_replay(struct tpmu_event *ev)
{
	u64 now = ktime_get_mono_fast_ns(), next = TPMU_REPLAY_TICK;

	/* Trace must not precede the records of the new program's mappings. */
	if (current->in_execve)
		return next;
	for (int i = 0; i < CHUNKS_PER_TICK && tpmu_aux_open(ev); i++) {
		struct tpmu_ring *ring = ev->ring;

		if (!ring->stream || ring->replayed == ring->stream->size)
			next = 0;
		if (!next || !deliver_chunk(ev, ring, now) ||
		    ktime_get_mono_fast_ns() - now > 2 * TPMU_REPLAY_TICK)
			break;
	}
	tpmu_aux_end(ev, 0);
	/* Leave the task at least half of the CPU. */
	return next ? max(next, ktime_get_mono_fast_ns() - now) : 0;
}
