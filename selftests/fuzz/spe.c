// SPDX-License-Identifier: GPL-2.0
/* Any bytes as SPE: cached layouts, cuts and split points must change nothing. */
#include <assert.h>
#include <stdlib.h>

#include "base/map.h"
#include "spe/decoder.h"
#include "spe/describe.h"

struct outcome {
	struct spe_counts counts;
	u64 records, digest;
};

/* Pieces of one byte never meet a layout. */
static void decode(struct outcome *outcome, struct spe_bytes bytes, size_t piece)
{
	static struct spe_layouts layouts;
	struct spe_decoder decoder = { .counts = outcome->counts };

	memset(&layouts, 0, sizeof(layouts));
	while (bytes.at < bytes.end) {
		struct spe_bytes part = bytes;
		struct spe_record record;
		struct spe_output output = { .records = &record, .room = 1 };

		part.end = bytes.at + min(piece, (size_t)(bytes.end - bytes.at));
		memset(&record, 0, sizeof(record));
		if (spe_decode(&decoder, &layouts, &part, output)) {
			outcome->records++;
			outcome->digest = outcome->digest * 31 +
					  hash_bytes(&record, sizeof(record));
		}
		bytes.at = part.at;
	}
	spe_decoder_break(&decoder);
	outcome->counts = decoder.counts;
}

/* An alignment packet's padding ends where its piece does, so a cut would change it. */
static bool may_align(const u8 *data, size_t size)
{
	for (size_t i = 1; i < size; i++) {
		if (spe_header_types[data[i - 1]] == SPE_PACKET_EXTENDED && !data[i])
			return true;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct spe_bytes bytes = { data, data, data + size };
	const u8 *split = spe_find_boundary((struct spe_bytes){ data, data + size / 2, bytes.end },
					    bytes.end);
	struct outcome whole = {}, halves = {}, bytewise = {};
	char line[SPE_TEXT_MAX];

	decode(&whole, bytes, size);
	assert(size == whole.counts.decoded + whole.counts.padding + whole.counts.damaged.bytes +
			       whole.counts.unfinished.bytes);
	if (split) {
		decode(&halves, (struct spe_bytes){ data, data, split }, size);
		decode(&halves, (struct spe_bytes){ data, split, bytes.end }, size);
		assert(!memcmp(&whole, &halves, sizeof(whole)));
	}
	decode(&bytewise, bytes, 1);
	assert(may_align(data, size) || !memcmp(&whole, &bytewise, sizeof(whole)));
	while (bytes.at < bytes.end)
		spe_dump_packet(line, &bytes, SPE_NEOVERSE_N1);
	return 0;
}
