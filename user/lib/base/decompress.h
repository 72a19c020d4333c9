/* SPDX-License-Identifier: MIT */
/* Unpacking gzip, xz and zstd data, which are told apart by their first bytes. */
#ifndef BASE_DECOMPRESS_H
#define BASE_DECOMPRESS_H

#include "base/array.h"

bool is_compressed(const void *data, size_t size);

/*
 * Pass the unpacked bytes to @put, a part at a time. Returns 0, -EBADMSG if the data is damaged,
 * cut short or in another format, -ENOMEM, or the first result of @put that is not 0.
 */
int decompress_each(const void *data, size_t size, int (*put)(void *arg, const void *, size_t),
		    void *arg);

/* Likewise, appending to @out. Returns -EFBIG if @out would grow past @limit bytes. */
int decompress(const void *data, size_t size, size_t limit, struct bytes *out);

#endif /* BASE_DECOMPRESS_H */
