/* SPDX-License-Identifier: MIT */
/* Reading a perf.data of any age and layout from memory, one record after another. */
#ifndef PERFDATA_READER_H
#define PERFDATA_READER_H

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "perfdata/format.h"

struct perfdata_blob {
	const u8 *data;
	size_t size;
};

struct perfdata_event {
	u8 *attr; /* a copy; at least PERF_ATTR_SIZE_VER0 bytes */
	u32 attr_size;
	u32 type;
	u64 sample_type;
	bool has_trailer;
	char *name; /* NULL if the file has none */
};

struct perfdata_pmu_cap {
	char *pmu;
	char *name;
	char *value;
};

struct perfdata_pmu_type {
	char *name;
	u32 type;
};

struct perfdata {
	bool is_pipe;
	bool is_unfinished; /* its writer never closed it */
	bool is_compressed;
	/* Why the walk ended before the data did, and where; NULL if it did not. */
	const char *damage;
	u64 damage_offset;

	/* Complete only at the end of the walk, since a pipe has these among its records. */
	ARRAY(struct perfdata_event) events;
	struct perfdata_blob features[FEATURE_BITS]; /* .data is NULL if absent */
	ARRAY(struct perfdata_pmu_type) pmu_types;
	ARRAY(struct perfdata_pmu_cap) pmu_caps;

	/* private */
	struct mapped_file bytes;
	struct map ids;
	size_t at, end;
	struct perfdata_inflater *inflater;
};

/* Valid until the next record is read; @payload, as long as the file's bytes. */
struct perfdata_record {
	u32 type;
	u16 misc;
	struct perfdata_blob body; /* after the header, and without the trailer */
	struct perfdata_blob payload; /* what follows an AUXTRACE record */
	/* From the trailer; all ones where it does not say. */
	u64 time;
	s32 cpu, pid, tid;
};

/* Borrows @bytes. @name is for messages. Call perfdata_close() after a failure too. */
int perfdata_open(struct perfdata *file, const struct mapped_file *bytes, const char *name,
		  struct pmukit_error *err);
void perfdata_close(struct perfdata *file);

/* 1 with the next record, unpacked if it was compressed; 0 at the end or at damage; or -ENOMEM. */
int perfdata_next(struct perfdata *file, struct perfdata_record *record);

/* A feature that is one string, such as FEATURE_ARCH; NULL if it is absent or damaged. */
const char *perfdata_string(const struct perfdata *file, enum perfdata_feature feature);
/* NULL if the file does not say. */
const char *perfdata_pmu_name(const struct perfdata *file, u32 type);
const char *perfdata_pmu_cap(const struct perfdata *file, const char *pmu, const char *name);

#endif /* PERFDATA_READER_H */
