/* SPDX-License-Identifier: MIT */
/* The whole perf_event_attr of Linux 7.3, however old the system's header is. */
#ifndef EVENT_ATTR_H
#define EVENT_ATTR_H

#include <linux/perf_event.h>

#include "base/base.h"

/* Indexes of the attribute's u64s: the N of "attrN". */
enum {
	ATTR_TYPE_AND_SIZE = 0,
	ATTR_CONFIG = 1,
	ATTR_PERIOD = 2,
	ATTR_SAMPLE_TYPE = 3,
	ATTR_FLAGS = 5,
	ATTR_CONFIG1 = 7,
	ATTR_CONFIG2 = 8,
	ATTR_AUX = 14, /* aux_sample_size, then aux_action */
	ATTR_CONFIG3 = 16,
	ATTR_CONFIG4 = 17,
	ATTR_WORDS = 22,
};

#define NR_CONFIGS 5
#define ATTR_NAMES "config to config4, and attr0 to attr21"

union event_attr {
	u64 words[ATTR_WORDS];
	struct perf_event_attr perf;
};

/* The indexes of config to config4. */
extern const u8 attr_configs[NR_CONFIGS];

/* "config" to "config4" for those words, else "attrN". */
const char *attr_word_name(unsigned int word);

/* The index that "configN" or "attrN" names. -ENOENT: neither; -ERANGE: there is no such word. */
int attr_word_parse(const char *name, size_t length);

/* The size of the first version of the attribute that holds all of its non-zero words. */
u32 attr_min_size(const union event_attr *attr);

/* Copy @size bytes and zero the rest. False if non-zero bytes did not fit. */
bool attr_import(union event_attr *attr, const void *bytes, size_t size);

#endif /* EVENT_ATTR_H */
