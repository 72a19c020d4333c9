// SPDX-License-Identifier: MIT
#include "base/decompress.h"
#include "input/simpleperf.h"
#include "input/spool.h"

/* perf and our recorder never compress trace, and write the feature that simpleperf leaves out. */
static bool has_compressed_trace(const struct recording *recording)
{
	const struct aux_buffer *first = recording->buffers.items;

	return recording->file.is_compressed &&
	       !recording->file.features[FEATURE_COMPRESSED].data && recording->buffers.nr &&
	       is_compressed(first->data, first->size);
}

/* Each buffer is one zstd frame. Leaves its unpacked size in the buffer. */
static int unpack_buffers(struct recording *recording, struct spool *spool, struct tally *tally)
{
	array_for_each(buffer, &recording->buffers) {
		u64 start = spool->size;
		int ret = decompress_each(buffer->data, buffer->size, spool_put, spool);

		if (ret == -EBADMSG)
			tally_lose_file(tally, "its compressed trace is cut or damaged");
		else if (ret)
			return ret == -ENOMEM ? error_nomem(spool->err) : ret;
		buffer->size = spool->size - start;
	}
	return 0;
}

int simpleperf_unpack_trace(struct recording *recording, const char *name, struct tally *tally,
			    struct pmukit_error *err)
{
	struct spool spool;
	size_t kept = 0;
	const u8 *at;
	int ret;

	if (!has_compressed_trace(recording))
		return 0;
	ret = spool_open(&spool, name, recording->file.bytes.size, err);
	if (ret)
		return ret;
	ret = spool_finish(&spool, &recording->unpacked, unpack_buffers(recording, &spool, tally));
	if (ret)
		return ret;
	at = recording->unpacked.data;
	array_for_each(buffer, &recording->buffers) {
		buffer->data = at;
		at += buffer->size;
		if (buffer->size)
			recording->buffers.items[kept++] = *buffer;
	}
	recording->buffers.nr = kept;
	return 0;
}
