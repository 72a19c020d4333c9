// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/decompress.h"

#define PART_SIZE	 (32 << 10)
#define XZ_MEMORY_MAX	 (1 << 30)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

typedef int put_fn(void *arg, const void *data, size_t size);

/* A gzip file may be several streams, one after another. */
static int unpack_gzip(const u8 *data, size_t size, put_fn *put, void *arg)
{
	z_stream stream = { .next_in = (u8 *)data };
	u8 part[PART_SIZE];
	int ret, status;

	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		return -ENOMEM;
	do {
		stream.avail_in = min((size_t)(data + size - stream.next_in), UINT_MAX);
		stream.next_out = part;
		stream.avail_out = sizeof(part);
		status = inflate(&stream, Z_NO_FLUSH);
		ret = put(arg, part, sizeof(part) - stream.avail_out);
		if (status == Z_STREAM_END && stream.avail_in && *stream.next_in == *data)
			status = inflateReset(&stream);
	} while (!ret && status == Z_OK);
	inflateEnd(&stream);
	return ret || status == Z_STREAM_END ? ret : -EBADMSG;
}

static int unpack_xz(const u8 *data, size_t size, put_fn *put, void *arg)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	u8 part[PART_SIZE];
	lzma_ret status;
	int ret;

	if (lzma_stream_decoder(&stream, XZ_MEMORY_MAX, LZMA_CONCATENATED) != LZMA_OK)
		return -ENOMEM;
	do {
		stream.next_out = part;
		stream.avail_out = sizeof(part);
		status = lzma_code(&stream, LZMA_FINISH);
		ret = put(arg, part, sizeof(part) - stream.avail_out);
	} while (!ret && status == LZMA_OK);
	lzma_end(&stream);
	return ret || status == LZMA_STREAM_END ? ret : -EBADMSG;
}

static int unpack_zstd(const u8 *data, size_t size, put_fn *put, void *arg)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { .src = data, .size = size };
	u8 part[PART_SIZE];
	size_t pending = 1;
	int ret = stream ? 0 : -ENOMEM;

	while (!ret && (pending || in.pos < in.size)) {
		ZSTD_outBuffer out = { .dst = part, .size = sizeof(part) };

		pending = ZSTD_decompressStream(stream, &out, &in);
		if (ZSTD_isError(pending) || (pending && in.pos == in.size && !out.pos))
			ret = -EBADMSG;
		else
			ret = put(arg, part, out.pos);
	}
	ZSTD_freeDStream(stream);
	return ret;
}

static const struct format {
	const char *magic;
	int (*unpack)(const u8 *data, size_t size, put_fn *put, void *arg);
} formats[] = {
	{ "\x1f\x8b\x08", unpack_gzip },
	{ "\3757zXZ", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
};

static const struct format *format_of(const void *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size >= length && !memcmp(data, formats[i].magic, length))
			return &formats[i];
	}
	return NULL;
}

bool is_compressed(const void *data, size_t size)
{
	return format_of(data, size);
}

int decompress_each(const void *data, size_t size, put_fn *put, void *arg)
{
	const struct format *format = format_of(data, size);

	return format ? format->unpack(data, size, put, arg) : -EBADMSG;
}

struct limited {
	struct bytes *out;
	size_t limit;
};

static int append(void *arg, const void *data, size_t size)
{
	struct limited *to = arg;

	if (to->out->nr + size > to->limit)
		return -EFBIG;
	return !size || bytes_append(to->out, data, size) ? 0 : -ENOMEM;
}

int decompress(const void *data, size_t size, size_t limit, struct bytes *out)
{
	return decompress_each(data, size, append, &(struct limited){ out, limit });
}
