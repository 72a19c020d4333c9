// SPDX-License-Identifier: GPL-2.0
/*
 * AUX buffers. All trace, live or replayed, is written here, so faults and the byte counters
 * see all of it. An open AUX record is ev->used bytes at the handle's head, which the reader
 * cannot see yet.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core.h"

/* What SPE hardware asks of a buffer: an aligned start, and room for its largest record. */
#define SPE_ALIGNMENT  64
#define SPE_MAX_RECORD 128

static DEFINE_PER_CPU(struct hlist_head, writers);

static void *map_twice(void **pages, int nr_pages)
{
	struct page **twice = kvmalloc_array(nr_pages, 2 * sizeof(*twice), GFP_KERNEL);
	void *base;

	if (!twice)
		return NULL;
	for (int i = 0; i < nr_pages; i++) {
		twice[i] = virt_to_page(pages[i]);
		twice[nr_pages + i] = twice[i];
	}
	base = vmap(twice, 2U * nr_pages, VM_MAP, PAGE_KERNEL);
	kvfree(twice);
	return base;
}

void *tpmu_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct tpmu_event *ev = to_tpmu_event(event);
	const struct tpmu_model *model = ev->tpmu->model;
	struct tpmu_fault fault;
	struct tpmu_ring *ring;

	if (model->accepts_ring && !model->accepts_ring(ev, nr_pages, overwrite))
		return NULL;
	if (tpmu_fault_fires(to_tpmu_device(ev->tpmu), TEST_PMU_FAULT_REFUSE_BUFFER, &fault))
		return NULL;
	ring = kzalloc_obj(*ring);
	if (!ring)
		return NULL;
	ring->base = map_twice(pages, nr_pages);
	if (!ring->base) {
		kfree(ring);
		return NULL;
	}
	ring->size = (size_t)nr_pages << PAGE_SHIFT;
	ring->overwrite = overwrite;
	ring->stream = tpmu_stream_for(ev);
	return ring;
}

void tpmu_free_aux(void *private)
{
	struct tpmu_ring *ring = private;

	tpmu_stream_put(ring->stream);
	vunmap(ring->base);
	kfree(ring);
}

/*
 * perf keeps one byte of a normal ring free, and we keep another: on a ring with no room at all,
 * perf_aux_output_begin() disables the event without a record to say why.
 */
size_t tpmu_ring_capacity(const struct tpmu_ring *ring)
{
	return ring->overwrite ? ring->size : ring->size - 2;
}

static enum test_pmu_trace trace_of(const struct tpmu_event *ev)
{
	return ev->ring->stream ? ev->ring->stream->trace : ev->trace;
}

static size_t record_offset(const struct tpmu_event *ev)
{
	return ev->handle.head & (ev->ring->size - 1);
}

/* Events that are not exclusive may share a ring, and perf allows it one open record. */
static bool buffer_is_busy(const void *buffer)
{
	struct tpmu_event *writer;

	hlist_for_each_entry(writer, this_cpu_ptr(&writers), writer) {
		if (writer->buffer == buffer)
			return true;
	}
	return false;
}

bool tpmu_aux_open(struct tpmu_event *ev)
{
	struct perf_event *owner = ev->event->parent ?: ev->event;

	lockdep_assert_irqs_disabled();
	if (ev->ring)
		return true;
	if (ev->truncated || buffer_is_busy(READ_ONCE(owner->rb)))
		return false;
	ev->ring = perf_aux_output_begin(&ev->handle, ev->event);
	if (!ev->ring)
		return false;
	ev->buffer = ev->handle.rb;
	hlist_add_head(&ev->writer, this_cpu_ptr(&writers));
	return true;
}

size_t tpmu_aux_room(struct tpmu_event *ev)
{
	if (!tpmu_aux_open(ev))
		return 0;
	if (ev->ring->overwrite)
		return ev->ring->size - ev->used;
	return ev->handle.size > ev->used ? ev->handle.size - ev->used - 1 : 0;
}

bool tpmu_aux_due(struct tpmu_event *ev)
{
	if (!ev->used)
		return false;
	/* Nobody is woken in overwrite mode, but a snapshot should hold several whole records. */
	if (ev->ring->overwrite)
		return ev->used >= ev->ring->size / 4;
	return (long)(ev->handle.head + ev->used - ev->handle.wakeup) >= 0;
}

bool tpmu_aux_overwrites(const struct tpmu_event *ev)
{
	return ev->ring && ev->ring->overwrite;
}

void tpmu_aux_drop(struct tpmu_event *ev, size_t size)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);

	atomic64_add(size, &td->produced);
	atomic64_add(size, &td->dropped);
	tpmu_aux_end(ev, PERF_AUX_FLAG_TRUNCATED);
}

bool tpmu_aux_write(struct tpmu_event *ev, const void *data, size_t size)
{
	if (tpmu_aux_room(ev) < size) {
		tpmu_aux_drop(ev, size);
		return false;
	}
	if (size) {
		memcpy(ev->ring->base + record_offset(ev) + ev->used, data, size);
		ev->used += size;
		atomic64_add(size, &to_tpmu_device(ev->tpmu)->produced);
	}
	return true;
}

/* In overwrite mode the driver moves the head. SPE's is an offset; CoreSight's counts on. */
static void advance_overwrite_head(struct tpmu_event *ev, size_t size)
{
	ev->handle.head += size;
	if (size && trace_of(ev) == TEST_PMU_TRACE_SPE)
		ev->handle.head = ((ev->handle.head - 1) & (ev->ring->size - 1)) + 1;
}

void tpmu_aux_end(struct tpmu_event *ev, u64 flags)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	size_t size = ev->used;

	if (!ev->ring)
		return;
	if (size)
		flags |= tpmu_fault_chunk(td, trace_of(ev), ev->ring->base + record_offset(ev),
					  &size);
	atomic64_add(size, &td->delivered);
	atomic64_add(ev->used - size, &td->dropped);
	/* On some kernels the format flag alone would make perf write an empty record. */
	if (size || flags) {
		atomic64_inc(&td->chunks);
		if (trace_of(ev) == TEST_PMU_TRACE_ETM_RAW)
			flags |= PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
		perf_aux_output_flag(&ev->handle, flags);
	}
	if (ev->ring->overwrite)
		advance_overwrite_head(ev, size);
	/* The bytes before the head; pairs with the reader's barrier after it loads aux_head. */
	smp_wmb();
	perf_aux_output_end(&ev->handle, size);
	hlist_del(&ev->writer);
	ev->ring = NULL;
	ev->used = 0;
	ev->truncated = flags & PERF_AUX_FLAG_TRUNCATED;
}

/* The bytes before the next place that no SPE record crosses: the end, or also the middle. */
static size_t unbroken(const struct tpmu_event *ev)
{
	size_t span = ev->ring->overwrite ? ev->ring->size / 2 : ev->ring->size;

	return span - ((ev->handle.head + ev->used) & (span - 1));
}

/* Padding lies between AUX records, so the open one must be empty. */
static void pad(struct tpmu_event *ev, size_t size)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);

	memset(ev->ring->base + record_offset(ev), 0, size);
	atomic64_add(size, &td->produced);
	atomic64_add(size, &td->delivered);
	/* As in tpmu_aux_end(): skipping publishes the head. */
	smp_wmb();
	if (ev->ring->overwrite)
		advance_overwrite_head(ev, size);
	else
		perf_aux_output_skip(&ev->handle, size);
}

static bool record_fits(struct tpmu_event *ev, size_t size)
{
	return tpmu_aux_room(ev) >= size && unbroken(ev) >= size;
}

void tpmu_aux_put_record(struct tpmu_event *ev, const void *record, size_t size)
{
	if (!record_fits(ev, size)) {
		/* A new AUX record sees how far the reader has got. */
		tpmu_aux_end(ev, 0);
		if (tpmu_aux_open(ev) && unbroken(ev) < size &&
		    tpmu_aux_room(ev) >= unbroken(ev) + size)
			pad(ev, unbroken(ev));
	}
	if (!record_fits(ev, size))
		tpmu_aux_drop(ev, size);
	else if (tpmu_aux_write(ev, record, size) && tpmu_aux_due(ev))
		tpmu_aux_end(ev, 0);
}

/*
 * The bytes from the start of the open record to the SPE hardware's limit. That is a page boundary:
 * the last in the free space, or the first after the reader's wake-up if that comes sooner.
 */
static size_t bytes_to_limit(const struct tpmu_event *ev)
{
	unsigned long head = ev->handle.head, to_wakeup = ev->handle.wakeup - head;
	size_t offset = record_offset(ev);
	size_t limit = min(ev->ring->size, round_down(offset + ev->handle.size, PAGE_SIZE));

	if (to_wakeup < ev->handle.size)
		limit = min(limit, round_up(offset + to_wakeup, PAGE_SIZE));
	return limit > offset ? limit - offset : 0;
}

/* Pad up to where the hardware can write. If there is no such place, pad all and truncate. */
static void place_limit(struct tpmu_event *ev)
{
	if (!tpmu_aux_open(ev) || ev->used)
		return;
	pad(ev, min(-record_offset(ev) % SPE_ALIGNMENT, ev->handle.size));
	if (bytes_to_limit(ev) < SPE_MAX_RECORD)
		pad(ev, bytes_to_limit(ev));
	if (bytes_to_limit(ev))
		return;
	pad(ev, ev->handle.size);
	tpmu_aux_end(ev, PERF_AUX_FLAG_TRUNCATED);
}

void tpmu_aux_put_record_paged(struct tpmu_event *ev, const void *record, size_t size)
{
	if (tpmu_aux_open(ev) && ev->ring->overwrite) {
		tpmu_aux_put_record(ev, record, size);
		return;
	}
	place_limit(ev);
	if (!tpmu_aux_write(ev, record, size) || bytes_to_limit(ev) - ev->used >= SPE_MAX_RECORD)
		return;
	/* The interrupt handler starts the next AUX record before any reader can have run. */
	tpmu_aux_end(ev, 0);
	place_limit(ev);
}
