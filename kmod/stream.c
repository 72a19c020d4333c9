// SPDX-License-Identifier: GPL-2.0
/* Bytes loaded for replay, and which CPU holds which. */
#include <linux/slab.h>
#include <wire/frame.h>

#include "core.h"

static atomic_long_t charged;

static void release_stream(struct kref *ref)
{
	struct tpmu_stream *stream = container_of(ref, struct tpmu_stream, ref);

	atomic_long_sub(stream->charge, &charged);
	kvfree(stream->data);
	kvfree(stream->breaks);
	kvfree(stream->sources);
	kfree(stream);
}

void tpmu_stream_put(struct tpmu_stream *stream)
{
	if (stream)
		kref_put(&stream->ref, release_stream);
}

static struct tpmu_stream *stream_get(struct tpmu_stream *stream)
{
	if (stream)
		kref_get(&stream->ref);
	return stream;
}

static int check_limits(size_t size, size_t nr_breaks, size_t nr_sources, struct tpmu_refusal *why)
{
	if (!size)
		return tpmu_explain(why, -EINVAL, "there are no bytes to load");
	if (size > TEST_PMU_MAX_LOAD)
		return tpmu_explain(why, -E2BIG, "one load takes at most %d MiB, not %zu bytes",
				    TEST_PMU_MAX_LOAD >> 20, size);
	if (nr_breaks > size)
		return tpmu_explain(why, -E2BIG, "the load has more breaks than bytes");
	if (nr_sources > TEST_PMU_MAX_TRACERS)
		return tpmu_explain(why, -E2BIG, "one load takes at most %d tracers",
				    TEST_PMU_MAX_TRACERS);
	return 0;
}

/* An empty stream with room for this much; the caller fills it in. */
struct tpmu_stream *tpmu_stream_new(size_t size, size_t nr_breaks, size_t nr_sources,
				    struct tpmu_refusal *why)
{
	struct tpmu_stream *stream;

	if (check_limits(size, nr_breaks, nr_sources, why))
		return NULL;
	stream = kzalloc_obj(*stream);
	if (!stream)
		goto no_memory;
	kref_init(&stream->ref);
	stream->charge = size + nr_breaks * sizeof(*stream->breaks);
	if (atomic_long_add_return(stream->charge, &charged) > TEST_PMU_MAX_LOADED) {
		tpmu_explain(why, -ENOSPC, "the module holds at most %d MiB; unload some first",
			     TEST_PMU_MAX_LOADED >> 20);
		goto put;
	}
	stream->data = kvmalloc(size, GFP_KERNEL);
	stream->breaks = kvcalloc(nr_breaks, sizeof(*stream->breaks), GFP_KERNEL);
	stream->sources = kvcalloc(nr_sources, sizeof(*stream->sources), GFP_KERNEL);
	if (stream->data && stream->breaks && stream->sources)
		return stream;
no_memory:
	tpmu_explain(why, -ENOMEM, "no memory for %zu bytes", size);
put:
	tpmu_stream_put(stream);
	return NULL;
}

static bool is_spe(enum test_pmu_trace trace)
{
	return trace == TEST_PMU_TRACE_SPE;
}

/* What a new ring replays: its CPU's stream, or for a per-thread ring the first that suits. */
struct tpmu_stream *tpmu_stream_for(struct tpmu_event *ev)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	struct tpmu_stream *found = NULL;

	mutex_lock(&td->streams_lock);
	for (int cpu = 0; cpu < nr_cpu_ids && ev->trace && !found; cpu++) {
		struct tpmu_stream *stream = td->streams[cpu];

		if (stream && (ev->event->cpu < 0 || ev->event->cpu == cpu) &&
		    is_spe(stream->trace) == is_spe(ev->trace))
			found = stream_get(stream);
	}
	mutex_unlock(&td->streams_lock);
	return found;
}

static int check_frames(const struct tpmu_stream *stream, struct tpmu_refusal *why)
{
	size_t offsets = stream->size;

	for (size_t i = 0; i < stream->nr_breaks; i++)
		offsets |= stream->breaks[i];
	if (offsets % CS_FRAME_SIZE)
		return tpmu_explain(why, -EINVAL, "framed trace must be whole frames of %d bytes",
				    CS_FRAME_SIZE);
	if (stream->chunk && stream->chunk < CS_FRAME_SIZE)
		return tpmu_explain(why, -EINVAL,
				    "a chunk must hold at least one frame of %d bytes",
				    CS_FRAME_SIZE);
	return 0;
}

static int check_stream(struct tpmu_device *td, const struct tpmu_stream *stream, int cpu,
			struct tpmu_refusal *why)
{
	bool spe = is_spe(stream->trace);

	if (!(td->tpmu.model->traces & BIT(stream->trace)))
		return tpmu_explain(why, -EOPNOTSUPP,
				    "'%s' is of the %s model, which cannot carry %s", td->name,
				    td->tpmu.model->name, spe ? "SPE" : "ETM");
	if (!(td->tpmu.pmu.capabilities & PERF_PMU_CAP_ITRACE))
		return tpmu_explain(why, -EOPNOTSUPP,
				    "'%s' only counts; to carry trace it needs a field named stream",
				    td->name);
	if (cpu >= 0 && (cpu >= nr_cpu_ids || !cpumask_test_cpu(cpu, &td->cpus)))
		return tpmu_explain(why, -EINVAL, "'%s' has no CPU %d; it has %*pbl", td->name, cpu,
				    cpumask_pr_args(&td->cpus));
	if (spe && stream->nr_sources)
		return tpmu_explain(why, -EINVAL, "registers describe ETM trace, not SPE");
	return stream->trace == TEST_PMU_TRACE_ETM_FRAMES ? check_frames(stream, why) : 0;
}

static void swap_streams(struct tpmu_device *td, struct tpmu_stream **streams)
{
	mutex_lock(&td->streams_lock);
	for (int cpu = 0; cpu < nr_cpu_ids; cpu++)
		swap(td->streams[cpu], streams[cpu]);
	mutex_unlock(&td->streams_lock);
}

static void put_streams(struct tpmu_stream **streams)
{
	for (int cpu = 0; cpu < nr_cpu_ids; cpu++)
		tpmu_stream_put(streams[cpu]);
}

/* Gives @stream, which may be NULL, to @cpu, or to all for -1. Mapped rings keep what they had. */
int tpmu_stream_load(struct tpmu_device *td, struct tpmu_stream *stream, int cpu,
		     struct tpmu_refusal *why)
{
	struct tpmu_stream **streams;
	int err = -ENOMEM;

	if (stream && check_stream(td, stream, cpu, why))
		return why->err;
	streams = kcalloc(nr_cpu_ids, sizeof(*streams), GFP_KERNEL);
	if (!streams)
		goto out;
	for (int i = 0; i < nr_cpu_ids; i++) {
		if (cpumask_test_cpu(i, &td->cpus))
			streams[i] = stream_get(cpu < 0 || cpu == i ? stream : td->streams[i]);
	}
	for (size_t i = 0; stream && i < stream->nr_sources; i++)
		td->nr_tracers = max_t(int, td->nr_tracers, stream->sources[i].cpu + 1);
	swap_streams(td, streams);
	err = tpmu_tracers_publish(td);
	if (err) {
		swap_streams(td, streams);
		tpmu_tracers_publish(td);
	}
	put_streams(streams);
	kfree(streams);
out:
	return err ? tpmu_explain(why, err, "no memory for the load") : 0;
}

/* The bytes that the PMU holds, counting once a stream that several CPUs share. */
u64 tpmu_streams_size(struct tpmu_device *td)
{
	u64 size = 0;

	for (int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		int first = 0;

		while (td->streams[first] != td->streams[cpu])
			first++;
		if (first == cpu && td->streams[cpu])
			size += td->streams[cpu]->size;
	}
	return size;
}

void tpmu_streams_release(struct tpmu_device *td)
{
	put_streams(td->streams);
}
