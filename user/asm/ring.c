// SPDX-License-Identifier: MIT
/* How packets become frames, AUX records and buffers. */
#include <wire/etm.h>
#include <wire/spe.h>

#include "asm/assembler.h"

#define PAD_MAX	  (1 << 20)
#define RING_COST 512 /* about the memory that an empty one takes */

static bool is_framed(const struct assembler *a, const struct asm_ring *ring)
{
	return a->setup.is_etm && !a->setup.cpus[ring->cpu].unframed;
}

/* Room for @size more bytes at the end of the buffer, or NULL. */
static u8 *buffer_end(struct assembler *a, struct asm_ring *ring, size_t size)
{
	if (!asm_allocated(a, array_reserve(&ring->buffer, size + 1)))
		return NULL;
	return ring->buffer.items + ring->buffer.nr;
}

/* Moves the pending bytes to the buffer; with @whole, an unfinished frame too. */
static void settle(struct assembler *a, struct asm_ring *ring, bool whole)
{
	struct bytes *pending = &ring->pending;
	u8 *end = buffer_end(a, ring, CS_FRAMED_MAX(pending->nr));

	if (!end)
		return;
	if (is_framed(a, ring))
		end = cs_frame_put(&ring->framer, end, ring->trace_id, pending->items, pending->nr);
	else if (pending->nr)
		end = mempcpy(end, pending->items, pending->nr);
	if (whole)
		end = cs_frame_flush(&ring->framer, end);
	ring->buffer.nr = end - ring->buffer.items;
	pending->nr = 0;
}

static struct asm_ring *current_ring(struct assembler *a)
{
	size_t known = a->rings.nr;
	struct asm_ring *ring = map_get(&a->rings, a->setup.per_thread ? &a->tid : &a->cpu);

	if (!asm_allocated(a, ring))
		return NULL;
	if (a->rings.nr > known)
		asm_charge(a, RING_COST);
	if (ring->pending.nr && (ring->trace_id != a->trace_id || ring->cpu != a->cpu))
		settle(a, ring, false);
	ring->trace_id = a->trace_id;
	ring->cpu = a->cpu;
	ring->tid = a->tid;
	return ring;
}

void asm_emit(struct assembler *a, u8 *start, u8 *end)
{
	struct asm_ring *ring = current_ring(a);

	if (ring && asm_charge(a, end - start))
		asm_allocated(a, bytes_append(&ring->pending, start, end - start));
}

/* Adds bytes that bypass the framing. */
static void emit_raw(struct assembler *a, u8 *start, u8 *end)
{
	struct asm_ring *ring = current_ring(a);

	if (!ring || !asm_charge(a, end - start))
		return;
	settle(a, ring, true);
	asm_allocated(a, bytes_append(&ring->buffer, start, end - start));
}

static void write_aux(struct assembler *a, struct asm_ring *ring, u64 flags)
{
	struct writer_origin origin = asm_origin(a, ring->tid, ring->cpu);
	size_t at = flags & PERF_AUX_FLAG_OVERWRITE ? ring->buffer.nr : ring->covered;

	if (a->setup.is_etm && !is_framed(a, ring))
		flags |= PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
	writer_aux(asm_writer(a), &origin, ring->offset + at, ring->buffer.nr - ring->covered,
		   flags);
}

static void write_buffer(struct assembler *a, struct asm_ring *ring, s32 tid)
{
	const struct iovec part = { ring->buffer.items, ring->buffer.nr };
	const struct perfdata_auxtrace where = {
		.offset = ring->offset,
		.ring = a->setup.per_thread ? map_index(&a->rings, ring) : ring->cpu,
		.tid = a->setup.per_thread ? (s32)ring->key : tid,
		.cpu = a->setup.per_thread ? -1 : (s32)ring->cpu,
	};

	if (a->options->layout == ASM_BARE) {
		asm_allocated(a, bytes_append(&a->result->output, part.iov_base, part.iov_len));
		return;
	}
	writer_auxtrace(asm_writer(a), &where, &part, 1);
	/* The writer counts these bytes from now on. */
	a->made -= min(a->made, part.iov_len);
}

static void flush(struct assembler *a, struct asm_ring *ring, s32 tid, bool keep)
{
	settle(a, ring, true);
	if (ring->covered < ring->buffer.nr)
		write_aux(a, ring, 0);
	if (keep && ring->buffer.nr)
		write_buffer(a, ring, tid);
	ring->offset += ring->buffer.nr;
	ring->buffer.nr = 0;
	ring->covered = 0;
}

void asm_flush_rings(struct assembler *a)
{
	a->time++;
	map_for_each(struct asm_ring, ring, &a->rings)
		flush(a, ring, -1, true);
}

void asm_free_rings(struct assembler *a)
{
	map_for_each(struct asm_ring, ring, &a->rings) {
		array_free(&ring->pending);
		array_free(&ring->buffer);
	}
	map_free(&a->rings);
}

static void run_aux(struct assembler *a)
{
	static const struct named_value names[] = {
		{ "truncated", PERF_AUX_FLAG_TRUNCATED },
		{ "overwrite", PERF_AUX_FLAG_OVERWRITE },
		{ "partial", PERF_AUX_FLAG_PARTIAL },
		{ "collision", PERF_AUX_FLAG_COLLISION },
	};
	struct asm_ring *ring = current_ring(a);
	u64 flags = 0;

	if (!ring)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		flags |= take_flag(a, names[i].name) ? names[i].value : 0;
	asm_tick(a);
	settle(a, ring, true);
	if (!take_flag(a, "missing"))
		write_aux(a, ring, flags);
	ring->covered = ring->buffer.nr;
}

static void run_flush(struct assembler *a)
{
	struct asm_ring *ring = current_ring(a);
	s32 tid = (s32)option_number(a, "tid", UINT32_MAX, INT32_MAX);

	asm_tick(a);
	if (!ring)
		return;
	ring->offset = option_number(a, "offset", ring->offset, UINT64_MAX);
	flush(a, ring, tid, !take_flag(a, "missing"));
}

static void run_bytes(struct assembler *a)
{
	struct bytes bytes = {};

	take_bytes(a, &bytes);
	if (!bytes.nr)
		asm_fail(a, "'%s' lacks its hex digits", a->statement->name);
	else if (a->statement->keyword->variant)
		emit_raw(a, bytes.items, bytes.items + bytes.nr);
	else
		asm_emit(a, bytes.items, bytes.items + bytes.nr);
	array_free(&bytes);
}

static void run_cut(struct assembler *a)
{
	struct asm_ring *ring = current_ring(a);

	if (ring)
		ring->pending.nr -= take_number(a, "count", 0, ring->pending.nr);
}

static void run_pad(struct assembler *a)
{
	bool frames = a->setup.is_etm && !asm_cpu(a)->unframed;
	size_t size = take_optional_number(a, 1, 0, PAD_MAX) * (frames ? CS_FRAME_SIZE : 1);
	u8 *padding = malloc(size + 1);

	if (!asm_allocated(a, padding))
		return;
	memset(padding, a->setup.is_etm ? ETM_HDR_IGNORE : SPE_HDR_PAD, size);
	for (u8 *p = padding; frames && p < padding + size;)
		p = cs_put_padding_frame(p);
	emit_raw(a, padding, padding + size);
	free(padding);
}

static void need_frames(struct assembler *a)
{
	if (!a->setup.is_etm || asm_cpu(a)->unframed)
		asm_fail(a, "'%s' needs a framed ETM trace", a->statement->name);
}

static void run_barrier(struct assembler *a)
{
	u8 frame[CS_FRAME_SIZE];

	need_frames(a);
	emit_raw(a, frame, cs_put_barrier(frame));
}

static void run_trace_id(struct assembler *a)
{
	need_frames(a);
	a->trace_id = take_number(a, "trace ID", 0, 0x7f);
}

const struct keyword ring_keywords[] = {
	{ "aux", run_aux, 0 },
	{ "flush", run_flush, 0 },
	{ "bytes", run_bytes, false },
	{ "raw", run_bytes, true },
	{ "cut", run_cut, 0 },
	{ "pad", run_pad, 0 },
	{ "barrier", run_barrier, 0 },
	{ "trace-id", run_trace_id, 0 },
	{},
};
