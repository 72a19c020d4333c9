// SPDX-License-Identifier: MIT
#include "record/ring.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <wire/frame.h>

#include "spe/packet.h"

/* The kernel stores a head after the bytes, and loads a tail before it overwrites them. */
#define load_head(head)		__atomic_load_n(head, __ATOMIC_ACQUIRE)
#define store_tail(tail, value) __atomic_store_n(tail, value, __ATOMIC_RELEASE)

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

int ring_map(struct ring *ring, int fd, u64 size)
{
	u8 *base = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -errno;
	ring->control = (struct perf_event_mmap_page *)base;
	ring->data = base + page_size();
	ring->data_size = size;
	return 0;
}

int ring_map_aux(struct ring *ring, int fd, u64 size, bool overwrite)
{
	u64 offset = page_size() + ring->data_size;
	u8 *aux;

	ring->control->aux_offset = offset;
	ring->control->aux_size = size;
	aux = mmap(NULL, size, PROT_READ | (overwrite ? 0 : PROT_WRITE), MAP_SHARED, fd,
		   (off_t)offset);
	if (aux == MAP_FAILED)
		return -errno;
	ring->aux = aux;
	ring->aux_size = size;
	return 0;
}

void ring_free(struct ring *ring)
{
	if (ring->aux)
		munmap((void *)ring->aux, ring->aux_size);
	if (ring->control)
		munmap(ring->control, page_size() + ring->data_size);
	array_free(&ring->tracers);
}

/* The @size bytes from the running count @from, which may wrap. */
static void find_parts(struct iovec parts[2], const u8 *base, u64 ring_size, u64 from, u64 size)
{
	u64 offset = from & (ring_size - 1);
	u64 first = min(size, ring_size - offset);

	parts[0] = (struct iovec){ (void *)(base + offset), first };
	parts[1] = (struct iovec){ (void *)base, size - first };
}

static void copy_out(void *to, const u8 *base, u64 ring_size, u64 from, u64 size)
{
	struct iovec parts[2];

	find_parts(parts, base, ring_size, from, size);
	memcpy(to, parts[0].iov_base, parts[0].iov_len);
	memcpy((u8 *)to + parts[0].iov_len, parts[1].iov_base, parts[1].iov_len);
}

/*
 * The CoreSight driver reports a failure to start just as it does a full ring: with an empty record
 * that is marked as truncated. The kernel may have seen the tail from before the last drain.
 */
static bool failed_to_start(const struct ring *ring, const struct perfdata_aux *aux)
{
	return ring->is_coresight && !aux->size &&
	       (aux->flags & PERF_AUX_FLAG_OVERWRITE ||
		aux->offset - ring->older_tail < ring->aux_size / 2);
}

static bool count_trace(struct ring *ring, struct record_totals *totals,
			const struct perfdata_aux *aux)
{
	ring->reported += aux->size;
	ring->largest_record = max(ring->largest_record, aux->size);
	totals->collisions += !!(aux->flags & PERF_AUX_FLAG_COLLISION);
	totals->partial_records += !!(aux->flags & PERF_AUX_FLAG_PARTIAL);
	if (!(aux->flags & PERF_AUX_FLAG_TRUNCATED))
		return false;
	if (failed_to_start(ring, aux))
		totals->failed_starts++;
	else
		totals->truncations++;
	return true;
}

static void follow_switch(struct ring *ring, const struct perf_event_header *header, u64 at)
{
	bool leaves = header->type == PERF_RECORD_EXIT ||
		      header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct {
		u32 pid, tid;
		u64 time;
		u32 cpu, spare;
		u64 id;
	} trailer;

	copy_out(&trailer, ring->data, ring->data_size, at + header->size - sizeof(trailer),
		 sizeof(trailer));
	ring->running_tid = leaves ? 0 : (pid_t)trailer.tid;
	ring->running_cpu = trailer.cpu;
}

/* Keep count of the record at @at. True if it means that the tracers may have been disabled. */
static bool inspect(struct ring *ring, const struct ring_sink *sink,
		    const struct perf_event_header *header, u64 at)
{
	union {
		struct perfdata_aux aux;
		struct perfdata_lost lost;
		struct {
			struct perfdata_mmap2 map;
			char path[PATH_MAX];
		};
	} body;

	sink->totals->samples += header->type == PERF_RECORD_SAMPLE;
	sink->totals->throttles += header->type == PERF_RECORD_THROTTLE;
	if (ring->is_coresight &&
	    (header->type == PERF_RECORD_ITRACE_START || header->type == PERF_RECORD_EXIT ||
	     header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_SWITCH_CPU_WIDE))
		follow_switch(ring, header, at);
	if (header->type != PERF_RECORD_AUX && header->type != PERF_RECORD_LOST &&
	    header->type != PERF_RECORD_MMAP2)
		return false;
	copy_out(&body, ring->data, ring->data_size, at + sizeof(*header),
		 min(header->size - sizeof(*header), sizeof(body)));

	if (header->type == PERF_RECORD_MMAP2) {
		build_ids_add(sink->build_ids, sink->writer, header->misc, &body.map, body.path);
		return false;
	}
	if (header->type == PERF_RECORD_LOST) {
		sink->totals->lost_records += body.lost.count;
		ring->reports_lost = true;
		ring->running_tid = -1;
		return true;
	}
	return count_trace(ring, sink->totals, &body.aux);
}

static void write_records(const struct ring *ring, struct writer *writer, u64 from, u64 to,
			  bool may_pack)
{
	struct iovec parts[2];

	find_parts(parts, ring->data, ring->data_size, from, to - from);
	writer_ring(writer, parts, may_pack);
}

static u64 drain_data(struct ring *ring, const struct ring_sink *sink, bool *stopped)
{
	u64 head = load_head(&ring->control->data_head);
	u64 tail = ring->control->data_tail, written = tail;

	for (u64 at = tail; at < head;) {
		/* Records are aligned, so a header never wraps. */
		const struct perf_event_header *header =
			(const void *)(ring->data + (at & (ring->data_size - 1)));

		*stopped |= inspect(ring, sink, header, at);
		if (!writer_may_pack(header->type)) {
			write_records(ring, sink->writer, written, at, true);
			written = at + header->size;
			write_records(ring, sink->writer, at, written, false);
		}
		at += header->size;
	}
	write_records(ring, sink->writer, written, head, true);
	store_tail(&ring->control->data_tail, head);
	return head - tail;
}

/* Write the @size bytes before @head, and count all up to there as read. */
static void write_trace(struct ring *ring, const struct ring_sink *sink, u64 head, u64 size)
{
	struct iovec parts[2];

	if (size) {
		ring->where.offset = head - size;
		find_parts(parts, ring->aux, ring->aux_size, head - size, size);
		writer_auxtrace(sink->writer, &ring->where, parts, ARRAY_SIZE(parts));
		sink->totals->trace_bytes += size;
	}
	ring->where.offset = head;
}

static void restart(const struct ring *ring)
{
	if (!ring->is_tracing)
		return;
	array_for_each(fd, &ring->tracers)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}

/*
 * The kernel disables an event that truncates or finds its ring full. Restart it at once, unless
 * that brought nothing the last time: a driver that can only truncate would keep us spinning.
 * The disabling is deferred and can land after the restart, so ring_revive() tries once more.
 */
static void restart_if_stopped(struct ring *ring, bool stopped, u64 size)
{
	if (size)
		ring->restarted_empty = false;
	if (stopped && !ring->restarted_empty) {
		restart(ring);
		ring->restarted_empty = !size;
	}
	ring->may_have_stopped |= stopped || size;
}

bool ring_drain(struct ring *ring, const struct ring_sink *sink, bool trace)
{
	/* The head comes first, so that all the trace written here has its AUX records before it. */
	u64 tail = ring->where.offset;
	u64 head = trace && ring->aux ? load_head(&ring->control->aux_head) : tail;
	bool stopped = false;
	u64 records = drain_data(ring, sink, &stopped);

	ring->older_tail = tail;
	if (head != tail) {
		write_trace(ring, sink, head, min(head - tail, ring->aux_size));
		/* A ring can fill up with no record to say so. */
		stopped |= load_head(&ring->control->aux_head) - tail + page_size() >=
			   ring->aux_size;
		store_tail(&ring->control->aux_tail, head);
	}
	restart_if_stopped(ring, stopped, head - tail);
	return records || head != tail;
}

void ring_revive(struct ring *ring)
{
	if (ring->may_have_stopped)
		restart(ring);
	ring->may_have_stopped = false;
}

u64 ring_unread_trace(const struct ring *ring)
{
	return ring->aux ? load_head(&ring->control->aux_head) - ring->where.offset : 0;
}

/*
 * In overwrite mode the SPE driver's head is only an offset in the ring, so the AUX records have
 * to tell how often it went round. They leave out padding, which makes their sum a lower bound.
 */
static u64 running_head(const struct ring *ring, u64 head)
{
	u64 reported = ring->reports_lost ? max(ring->reported, ring->aux_size) : ring->reported;
	u64 step = (head - ring->where.offset) & (ring->aux_size - 1);

	if (reported > step)
		step += ALIGN(reported - step, ring->aux_size);
	return ring->where.offset + step;
}

/* A snapshot that lacks older trace starts anywhere. Shorten it to start with a record. */
static u64 whole_records(const struct ring *ring, u64 head, u64 size)
{
	u8 first[4096];
	struct spe_bytes bytes = { first, first, first + min(size, sizeof(first)) };
	const u8 *boundary;

	copy_out(first, ring->aux, ring->aux_size, head - size, bytes.end - first);
	boundary = spe_find_boundary(bytes, bytes.end);
	return boundary ? size - (boundary - first) : size;
}

void ring_snapshot(struct ring *ring, const struct ring_sink *sink, enum record_trace trace,
		   u64 size)
{
	u64 head;

	/* The snapshot is followed by a restart in any case. */
	drain_data(ring, sink, &(bool){ false });
	if (!ring->aux)
		return;
	head = load_head(&ring->control->aux_head);
	if (trace == RECORD_SPE)
		head = running_head(ring, head);

	if (head - ring->where.offset <= size)
		size = head - ring->where.offset;
	else if (trace == RECORD_ETM)
		size -= size % CS_FRAME_SIZE;
	else
		size = whole_records(ring, head, size);
	write_trace(ring, sink, head, size);
	ring->reported = 0;
	ring->reports_lost = false;
}

bool ring_time_conv(const struct ring *ring, struct perfdata_time_conv *conv)
{
	const volatile struct perf_event_mmap_page *page = ring->control;
	u32 sequence;

	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		*conv = (struct perfdata_time_conv){
			.shift = page->time_shift,
			.mult = page->time_mult,
			.zero = page->time_zero,
			.cycles = page->time_cycles,
			.mask = page->time_mask,
			.cap_user_time_zero = page->cap_user_time_zero,
			.cap_user_time_short = page->cap_user_time_short,
		};
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence & 1 || sequence != page->lock);
	return conv->cap_user_time_zero;
}
