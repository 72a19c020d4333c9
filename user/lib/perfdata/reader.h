/* SPDX-License-Identifier: MIT */
/* Reading a perf.data of any age and layout from memory, one record after another. */
#ifndef PERFDATA_READER_H
#define PERFDATA_READER_H

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "perfdata/format.h"

/* Names are found by searching lists, so the lists have an end, far above any real machine's. */
#define PERFDATA_MAX_PMUS      4096
#define PERFDATA_MAX_CAPS      65536
#define PERFDATA_MAX_DESCRIBED 1000 /* events whose PMU anyone should look up */

struct perfdata_blob {
	const u8 *data;
	size_t size;
};

/* These move the start of @blob on; or, if it is too short, return false or NULL. */
static inline bool blob_skip(struct perfdata_blob *blob, u64 size)
{
	if (!blob->data || size > blob->size)
		return false;
	blob->data += size;
	blob->size -= size;
	return true;
}

static inline bool blob_take(struct perfdata_blob *blob, void *value, size_t size)
{
	if (!blob_skip(blob, size))
		return false;
	memcpy(value, blob->data - size, size);
	return true;
}

const char *blob_string(struct perfdata_blob *blob);

struct perfdata_event {
	const u8 *attr; /* at least PERF_ATTR_SIZE_VER0 bytes */
	u32 attr_size;
	u32 type;
	u64 sample_type;
	bool has_trailer;
	const char *name; /* NULL if the file has none */
	u64 samples; /* for whoever walks the records to count */
};

struct perfdata_pmu_cap {
	const char *pmu;
	const char *name;
	const char *value;
};

struct perfdata_pmu_type {
	const char *name;
	u32 type;
};

struct perfdata {
	bool is_pipe;
	bool is_unfinished; /* its writer never closed it */
	bool is_compressed;
	/* The first sign that the file is not whole, and where; else NULL. */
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
	struct perfdata_blob index;
	size_t at, end;
	struct perfdata_section data_to_come; /* while the records of a feature are read */
	struct bytes split; /* the parts of a large record so far */
	bool is_cut, lacks_features, trailers_differ;
	struct perfdata_inflater *inflater;
};

/* Valid until the next record is read; @payload, as long as the file's bytes. */
struct perfdata_record {
	u32 type;
	u16 misc;
	struct perfdata_blob body; /* all that follows the header */
	struct perfdata_blob payload; /* what follows an AUXTRACE record */
	/* From the trailer; all ones where it does not say. */
	u64 time;
	s32 cpu, pid, tid;
};

/* 0 if the @size bytes at @data can be the start of a perf.data. @name is for messages. */
int perfdata_check_magic(const u8 *data, size_t size, const char *name, struct pmukit_error *err);

/* Borrows @bytes, and its strings point there. Call perfdata_close() after a failure too. */
int perfdata_open(struct perfdata *file, const struct mapped_file *bytes, const char *name,
		  struct pmukit_error *err);
void perfdata_close(struct perfdata *file);

/* 1 with the next record, unpacked if it was compressed; 0, once, at the end; or -ENOMEM. */
int perfdata_next(struct perfdata *file, struct perfdata_record *record);

/* The index of the event that has this ID; or -1. */
ssize_t perfdata_event_of_id(const struct perfdata *file, u64 id);

/* A feature that is one string, such as FEATURE_ARCH; NULL if it is absent or damaged. */
const char *perfdata_string(const struct perfdata *file, enum perfdata_feature feature);
/* NULL if the file does not say. */
const char *perfdata_pmu_name(const struct perfdata *file, u32 type);
const char *perfdata_pmu_cap(const struct perfdata *file, const char *pmu, const char *name);

#endif /* PERFDATA_READER_H */
