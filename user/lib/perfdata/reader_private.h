/* SPDX-License-Identifier: MIT */
/* Between the parts of the reader. The calls that return an int give 0 or -ENOMEM. */
#ifndef PERFDATA_READER_PRIVATE_H
#define PERFDATA_READER_PRIVATE_H

#include "perfdata/reader.h"

/* The attribute is the first @attr_size bytes of @attr. */
int perfdata_add_event(struct perfdata *file, const u8 *attr, size_t attr_size,
		       struct perfdata_blob ids);
/* Fill in what the trailer of a kernel record says. */
void perfdata_read_trailer(const struct perfdata *file, struct perfdata_record *record);
/* Take event names, PMU types and capabilities from the features. */
int perfdata_read_features(struct perfdata *file);

struct perfdata_inflater *inflater_new(u64 limit);
void inflater_free(struct perfdata_inflater *inflater);
/* @packed is borrowed until inflater_next() returns 0. */
void inflater_feed(struct perfdata_inflater *inflater, struct perfdata_blob packed);
/* 1 with a whole record, header included; 0 if it needs more; or -1 with the reason in @damage. */
int inflater_next(struct perfdata_inflater *inflater, struct perfdata_blob *record,
		  const char **damage);
/* Whether it holds the start of a record. */
bool inflater_is_midway(const struct perfdata_inflater *inflater);

#endif /* PERFDATA_READER_PRIVATE_H */
