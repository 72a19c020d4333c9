/* SPDX-License-Identifier: MIT */
/* A bit field of the attribute, as a file in a PMU's format/ directory describes it. */
#ifndef EVENT_FORMAT_H
#define EVENT_FORMAT_H

#include "base/error.h"
#include "event/attr.h"

struct format {
	unsigned int word;
	u64 mask;
};

#define FORMAT_OF_WORD(index) ((struct format){ .word = (index), .mask = UINT64_MAX })

/* Where a member of struct perf_event_attr is, even if it is a bit-field. */
#define FORMAT_OF(member) format_of_bits(&(const union event_attr){ .perf.member = -1 })
struct format format_of_bits(const union event_attr *attr);

/* Reads "config1:1,6-10,44" or "attr5:23". On failure @format has no bits. */
int format_parse(struct format *format, const char *text, struct pmukit_error *err);

unsigned int format_width(const struct format *format);
u64 format_max(const struct format *format);

/* @value's bits, spread over the mask from its lowest bit up; any excess is dropped. */
u64 format_pack(const struct format *format, u64 value);
u64 format_get(const struct format *format, const union event_attr *attr);

#endif /* EVENT_FORMAT_H */
