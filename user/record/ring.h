/* SPDX-License-Identifier: MIT */
/* A data ring and the AUX ring that goes with it, and copying both to a perf.data. */
#ifndef RECORD_RING_H
#define RECORD_RING_H

#include "perfdata/writer.h"
#include "record/build_ids.h"
#include "record/record.h"

struct ring {
	struct perf_event_mmap_page *control;
	const u8 *data;
	u64 data_size;
	const u8 *aux; /* or NULL */
	u64 aux_size;
	struct perfdata_auxtrace where; /* its offset is how far the trace has been read */
	ARRAY(int) tracers; /* the descriptors of the events that fill @aux */

	bool is_tracing; /* the recorder wants the tracers on, so it may restart them */
	bool may_have_stopped;
	bool restarted_empty; /* the last restart brought no trace */
	bool is_coresight;
	u64 older_tail; /* how far the trace had been read before the last drain */
	pid_t running_tid; /* as the switch records have it; 0 for none, -1 if unknown */
	u32 running_cpu;
	u64 largest_record; /* of trace, since the sink's timer last looked */

	/* Since the last snapshot: the sizes of the AUX records, and whether some went missing. */
	u64 reported;
	bool reports_lost;
};

/* Where the contents of rings go. */
struct ring_sink {
	struct writer *writer;
	struct build_ids *build_ids;
	struct record_totals *totals;
};

/* Each returns 0 or a negative errno. With @overwrite the trace is read by snapshots alone. */
int ring_map(struct ring *ring, int fd, u64 size);
int ring_map_aux(struct ring *ring, int fd, u64 size, bool overwrite);
void ring_free(struct ring *ring);

/* Copy the new records, and with @trace the new trace. True if there was any. */
bool ring_drain(struct ring *ring, const struct ring_sink *sink, bool trace);
/* Call now and then: restarts the tracers if they may have stopped unnoticed. */
void ring_revive(struct ring *ring);
u64 ring_unread_trace(const struct ring *ring);

/* Copy up to @size of the latest trace that no snapshot has. The tracers must be disabled. */
void ring_snapshot(struct ring *ring, const struct ring_sink *sink, enum record_trace trace,
		   u64 size);

/* How the kernel turns the hardware's counter into its own clock. False if it does not say. */
bool ring_time_conv(const struct ring *ring, struct perfdata_time_conv *conv);

#endif /* RECORD_RING_H */
