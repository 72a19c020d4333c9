// SPDX-License-Identifier: MIT
#include "base/save.h"
#include "input/spool.h"

int spool_open(struct spool *spool, const char *name, u64 packed, struct pmukit_error *err)
{
	*spool = (struct spool){ .file = temporary_file(err), .name = name, .err = err };
	spool->limit = packed ? SPOOL_UNPACK_RATIO * packed + SPOOL_UNPACK_EXTRA : UINT64_MAX;
	return spool->file ? 0 : -EIO;
}

static int write_failed(const struct spool *spool)
{
	return error_errno(spool->err, "cannot keep a copy of %s (set TMPDIR to a larger disk)",
			   spool->name);
}

int spool_put(void *arg, const void *data, size_t size)
{
	struct spool *spool = arg;

	if (size > spool->limit - spool->size)
		return error_set(
			spool->err, EFBIG,
			"%s unpacks to more than the limit, which is %d times its size plus %d GiB; if you trust it, unpack it yourself",
			spool->name, SPOOL_UNPACK_RATIO, (int)(SPOOL_UNPACK_EXTRA >> 30));
	if (size && !fwrite(data, size, 1, spool->file))
		return write_failed(spool);
	spool->size += size;
	return 0;
}

int spool_finish(struct spool *spool, struct mapped_file *file, int ret)
{
	if (!ret && fflush(spool->file))
		ret = write_failed(spool);
	if (!ret)
		ret = file_map_fd(file, fileno(spool->file), spool->name, spool->err);
	fclose(spool->file);
	return ret;
}
