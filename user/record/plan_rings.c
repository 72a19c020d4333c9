// SPDX-License-Identifier: MIT
/* The sizes of the rings: what the user asks for, the driver can use, and locked memory allows. */
#include <unistd.h>

#include "record/plan.h"

#define KIB(n) ((u64)(n) << 10)

/* perf's defaults for a user who may lock any amount of memory. */
#define LARGE_DATA_SIZE KIB(512)
#define LARGE_AUX_SIZE	KIB(4096)

/*
 * The SPE driver hands trace over at the watermark, by default half the ring. A lower one leaves
 * more room for a slow reader, and less to lose if it is killed. It would cost ETM a gap each time.
 */
#define SPE_WATERMARK KIB(256)

static u64 ring_size(u64 bytes, u64 least_pages)
{
	u64 size = least_pages * sysconf(_SC_PAGESIZE);

	while (size < bytes)
		size *= 2;
	return size;
}

static u64 least_aux_pages(const struct plan *plan)
{
	if (!plan->tracer->uses_whole_pages)
		return 1;
	/* Nothing has to stay unread in a ring that overwrites itself. */
	return plan->options->snapshot ? 2 : RECORD_LEAST_AUX_PAGES;
}

static void set_watermarks(struct plan *plan)
{
	array_for_each(event, &plan->events)
		if (event->trace == RECORD_SPE && !plan->options->snapshot &&
		    !event->source->attr.perf.aux_watermark)
			event->attr.perf.aux_watermark = min(plan->aux_size / 4, SPE_WATERMARK);
}

static int size_aux_ring(struct plan *plan, struct pmukit_error *err)
{
	const struct record_options *options = plan->options;
	u64 usual = plan->conditions->may_lock_memory ? LARGE_AUX_SIZE : RECORD_SMALL_AUX_SIZE;
	u64 asked = options->aux_size ?: options->snapshot_size;

	plan->aux_size = ring_size(asked ?: usual, least_aux_pages(plan));
	if (options->aux_size && plan->aux_size > ring_size(asked, 1))
		plan_note(plan,
			  "using an AUX ring of %" PRIu64 " KiB: the driver needs %" PRIu64
			  " pages",
			  plan->aux_size >> 10, least_aux_pages(plan));
	set_watermarks(plan);
	if (options->snapshot)
		plan->snapshot_size = options->snapshot_size ?: plan->aux_size;
	if (plan->snapshot_size > plan->aux_size)
		return error_set(err, EINVAL,
				 "a snapshot of %" PRIu64
				 " bytes does not fit in an AUX ring of %" PRIu64
				 "; raise -m or lower -S",
				 plan->snapshot_size, plan->aux_size);
	return 0;
}

int plan_rings(struct plan *plan, struct pmukit_error *err)
{
	const struct record_options *options = plan->options;
	u64 usual = plan->conditions->may_lock_memory ? LARGE_DATA_SIZE : RECORD_SMALL_DATA_SIZE;

	plan->data_size = ring_size(options->data_size ?: usual, 1);
	if (plan->tracer)
		return size_aux_ring(plan, err);
	if (options->snapshot || options->filter)
		return error_set(err, EINVAL, "%s needs an event that writes trace",
				 options->snapshot ? "-S" : "--filter");
	return 0;
}

bool plan_shrink_rings(struct plan *plan)
{
	const struct record_options *options = plan->options;
	bool data = !options->data_size && plan->data_size > RECORD_LEAST_RING_SIZE &&
		    plan->data_size > ring_size(0, 1);
	bool aux = plan->tracer && !options->aux_size && !options->snapshot_size &&
		   plan->aux_size > ring_size(RECORD_LEAST_RING_SIZE, least_aux_pages(plan));

	if (data && (!aux || plan->data_size >= plan->aux_size)) {
		plan->data_size /= 2;
		return true;
	}
	if (!aux)
		return false;
	plan->aux_size /= 2;
	plan->snapshot_size /= 2;
	set_watermarks(plan);
	return true;
}
