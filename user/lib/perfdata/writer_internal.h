/* SPDX-License-Identifier: MIT */
/* What the writer's files share. */
#ifndef PERFDATA_WRITER_INTERNAL_H
#define PERFDATA_WRITER_INTERNAL_H

#include "base/array.h"
#include "perfdata/writer.h"

#define WRITER_FEATURES (FEATURE_PMU_CAPS + 1)

struct writer_event {
	struct bytes attr;
	struct bytes ids;
	char *name;
};

struct writer {
	int fd;
	const char *name;
	bool pipe;
	bool started;
	struct pmukit_error failure;

	struct bytes pending;
	u64 size; /* with @pending */
	struct ZSTD_CCtx_s *packer; /* or NULL */
	struct bytes unpacked; /* records that wait for it */

	ARRAY(struct writer_event) events;
	size_t attr_size;
	u64 trailer; /* the PERF_SAMPLE_* items that end a kernel record */
	u64 first_id;

	struct bytes features[WRITER_FEATURES];
	struct bytes pmu_name; /* the latest PMU's, as a string, until its caps are closed */
	size_t caps_at; /* where their count is in FEATURE_PMU_CAPS; 0 before its first cap */

	struct perfdata_file_header header;
	u64 nr_buffers;
	u64 last_buffer; /* the file offset of the latest AUXTRACE record */
};

/* Append to @to, or mark @w as failed. */
void writer_append(struct writer *w, struct bytes *to, const void *data, size_t size);
void writer_pad(struct writer *w, struct bytes *to, size_t size);

/* Settle the attribute size and the features that are built piece by piece. */
void writer_close_description(struct writer *w);

#endif /* PERFDATA_WRITER_INTERNAL_H */
