// SPDX-License-Identifier: MIT
/* All compressed records form one zstd stream, and a record within it may straddle two of them. */
#include <zstd.h>

#include "perfdata/reader_private.h"

struct perfdata_inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer in;
	u64 allowance;
	size_t at, end;
	u8 window[2 * (UINT16_MAX + 1)];
};

struct perfdata_inflater *inflater_new(u64 limit)
{
	struct perfdata_inflater *inflater = calloc(1, sizeof(*inflater));

	if (!inflater)
		return NULL;
	inflater->allowance = limit;
	inflater->stream = ZSTD_createDStream();
	if (inflater->stream)
		return inflater;
	free(inflater);
	return NULL;
}

void inflater_free(struct perfdata_inflater *inflater)
{
	if (inflater)
		ZSTD_freeDStream(inflater->stream);
	free(inflater);
}

void inflater_feed(struct perfdata_inflater *inflater, struct perfdata_blob packed)
{
	inflater->in = (ZSTD_inBuffer){ .src = packed.data, .size = packed.size };
}

bool inflater_is_midway(const struct perfdata_inflater *inflater)
{
	return inflater->at < inflater->end;
}

static int refill(struct perfdata_inflater *inflater, const char **damage)
{
	size_t kept = inflater->end - inflater->at;
	ZSTD_outBuffer out = { inflater->window, sizeof(inflater->window), kept };

	memmove(inflater->window, inflater->window + inflater->at, kept);
	inflater->at = 0;
	inflater->end = kept;
	if (ZSTD_isError(ZSTD_decompressStream(inflater->stream, &out, &inflater->in))) {
		*damage = "its compressed data is damaged";
		return -1;
	}
	if (out.pos - kept > inflater->allowance) {
		*damage = "its compressed data unpacks to more than the limit";
		return -1;
	}
	inflater->allowance -= out.pos - kept;
	inflater->end = out.pos;
	return 0;
}

int inflater_next(struct perfdata_inflater *inflater, struct perfdata_blob *record,
		  const char **damage)
{
	for (;;) {
		const u8 *start = inflater->window + inflater->at;
		size_t held = inflater->end - inflater->at;
		struct perf_event_header header = { .size = sizeof(header) };

		if (held >= sizeof(header))
			memcpy(&header, start, sizeof(header));
		if (header.size < sizeof(header)) {
			*damage = "a compressed record has an impossible size";
			return -1;
		}
		if (held >= header.size) {
			*record = (struct perfdata_blob){ start, header.size };
			inflater->at += header.size;
			return 1;
		}
		if (!inflater->in.src)
			return 0;
		if (refill(inflater, damage))
			return -1;
		/* zstd may hold output back until a call finds room for it. */
		if (inflater->end == held && inflater->in.pos == inflater->in.size)
			inflater->in = (ZSTD_inBuffer){};
	}
}
