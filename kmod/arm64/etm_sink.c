// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "etm_sink.h"
#include "etm_unit.h"

/* The formatter repeats the trace ID this often, so that a decoder can start after a wrap. */
#define ID_PERIOD (8 * CS_FRAME_SIZE)

struct etm_sink {
	raw_spinlock_t lock; /* innermost: it is taken under the run queue's lock */
	unsigned int nr_tracers;
	pid_t owner; /* the recorder, while there are tracers */
	const struct perf_event *thread; /* the per-thread event whose buffer is in use, or NULL */
	struct cs_framer framer;
	size_t size;
	u64 written;
	u8 frames[CS_FRAMED_MAX(ETM_STEP_MAX)];
	u8 buffer[ETM_MAX_SINK_SIZE];
};

static DEFINE_MUTEX(pools_lock);

/* NULL if the event's sinks have an interrupt. */
static struct etm_sink_pool *pool_of(const struct tpmu_event *ev)
{
	const struct etm_event *ee = ev->priv;
	struct etm_pmu *etm = ev->tpmu->priv;

	if (!etm->no_watermark || !ee->sink_kind->size)
		return NULL;
	return &etm->pools[ee->sink_kind - etm_sink_kinds];
}

static struct etm_sink *make_sinks(const struct etm_sink_kind *kind)
{
	struct etm_sink *sinks = vcalloc(etm_nr_sinks(kind), sizeof(*sinks));

	for (unsigned int i = 0; sinks && i < etm_nr_sinks(kind); i++) {
		raw_spin_lock_init(&sinks[i].lock);
		sinks[i].size = kind->size;
	}
	return sinks;
}

int etm_sinks_get(struct tpmu_event *ev)
{
	struct etm_sink_pool *pool = pool_of(ev);
	const struct etm_event *ee = ev->priv;
	int err = 0;

	if (!pool)
		return 0;
	mutex_lock(&pools_lock);
	if (!pool->nr_events)
		pool->sinks = make_sinks(ee->sink_kind);
	if (pool->sinks)
		pool->nr_events++;
	else
		err = -ENOMEM;
	mutex_unlock(&pools_lock);
	return err;
}

void etm_sinks_put(struct tpmu_event *ev)
{
	struct etm_sink_pool *pool = pool_of(ev);

	if (!pool)
		return;
	mutex_lock(&pools_lock);
	if (!--pool->nr_events)
		vfree(pool->sinks);
	mutex_unlock(&pools_lock);
}

/* A recorder's per-CPU events share one buffer, and each per-thread event has its own. */
static const struct perf_event *thread_of(const struct tpmu_event *ev)
{
	if (ev->event->cpu >= 0)
		return NULL;
	return ev->event->parent ?: ev->event;
}

struct etm_sink *etm_sink_enable(struct tpmu_event *ev)
{
	struct etm_sink_pool *pool = pool_of(ev);
	const struct etm_event *ee = ev->priv;
	struct etm_sink *sink;
	bool ours;

	if (!pool)
		return NULL;
	sink = &pool->sinks[smp_processor_id() / ee->sink_kind->nr_cpus];
	raw_spin_lock(&sink->lock);
	if (!sink->nr_tracers) {
		sink->owner = ee->owner;
		sink->thread = thread_of(ev);
		sink->written = 0;
	}
	ours = sink->owner == ee->owner;
	sink->nr_tracers += ours;
	raw_spin_unlock(&sink->lock);
	return ours ? sink : ERR_PTR(-EBUSY);
}

/* Store sink->frames, which end at @end. */
static void store_frames(struct etm_sink *sink, const u8 *end)
{
	for (const u8 *frame = sink->frames; frame < end; frame += CS_FRAME_SIZE) {
		memcpy(sink->buffer + (sink->written & (sink->size - 1)), frame, CS_FRAME_SIZE);
		sink->written += CS_FRAME_SIZE;
		if (sink->written % ID_PERIOD == 0)
			sink->framer.id_byte = 0;
	}
}

void etm_sink_write(struct etm_sink *sink, u8 trace_id, const u8 *packets, size_t size)
{
	raw_spin_lock(&sink->lock);
	store_frames(sink, cs_frame_put(&sink->framer, sink->frames, trace_id, packets, size));
	raw_spin_unlock(&sink->lock);
}

/* Copy as many of the newest frames as @room takes. Returns the bytes that are lost. */
static u64 copy_newest(struct etm_sink *sink, struct tpmu_event *ev, size_t room)
{
	size_t size = min_t(u64, sink->written, min(sink->size, round_down(room, CS_FRAME_SIZE)));
	u64 lost = sink->written - size;
	size_t start = lost & (sink->size - 1);
	size_t first = min(size, sink->size - start);

	if (lost)
		cs_put_barrier(sink->buffer + start);
	tpmu_aux_write(ev, sink->buffer + start, first);
	tpmu_aux_write(ev, sink->buffer, size - first);
	return lost;
}

void etm_sink_disable(struct etm_sink *sink, struct tpmu_event *ev)
{
	size_t room = tpmu_aux_room(ev);
	u64 lost = 0;

	raw_spin_lock(&sink->lock);
	if (!--sink->nr_tracers) {
		store_frames(sink, cs_frame_flush(&sink->framer, sink->frames));
		/* The driver drops trace that went to the buffer of another thread's event. */
		lost = copy_newest(sink, ev, sink->thread == thread_of(ev) ? room : 0);
	}
	raw_spin_unlock(&sink->lock);
	if (lost && !tpmu_aux_overwrites(ev))
		tpmu_aux_drop(ev, lost);
}
