// SPDX-License-Identifier: MIT
/* The frame of a perf.data, and the way its bytes reach the file. */
#include "perfdata/writer_internal.h"

#include <unistd.h>
#include <zstd.h>

/* Smaller writes are gathered; larger ones go from the caller's memory to the kernel. */
#define GATHER_SIZE 32768

/* This much goes into one compressed record, which then always fits in 64 KiB. */
#define PACK_SIZE ((size_t)32768)

#define IDS_PER_RECORD 8000

#define AUXTRACE_SIZE (sizeof(struct perf_event_header) + sizeof(struct perfdata_auxtrace))

static const u8 zeros[sizeof(u64)];

struct writer *writer_new(int fd, const char *name, bool pipe, struct pmukit_error *err)
{
	struct writer *w = calloc(1, sizeof(*w));

	if (!w) {
		error_nomem(err);
		return NULL;
	}
	w->fd = fd;
	w->name = name;
	w->pipe = pipe;
	return w;
}

void writer_free(struct writer *w)
{
	if (!w)
		return;
	array_for_each(event, &w->events) {
		array_free(&event->attr);
		array_free(&event->ids);
		free(event->name);
	}
	array_free(&w->events);
	for (size_t i = 0; i < WRITER_FEATURES; i++)
		array_free(&w->features[i]);
	array_free(&w->pmu_name);
	array_free(&w->pending);
	array_free(&w->unpacked);
	ZSTD_freeCCtx(w->packer);
	free(w);
}

u64 writer_size(const struct writer *w)
{
	return w->size;
}

void writer_append(struct writer *w, struct bytes *to, const void *data, size_t size)
{
	if (!w->failure.code && size && !bytes_append(to, data, size))
		error_nomem(&w->failure);
}

void writer_pad(struct writer *w, struct bytes *to, size_t size)
{
	for (; size > sizeof(zeros); size -= sizeof(zeros))
		writer_append(w, to, zeros, sizeof(zeros));
	writer_append(w, to, zeros, size);
}

static void fail_to_write(struct writer *w)
{
	error_errno(&w->failure, "cannot write %s", w->name);
}

/* What is pending, then @data. */
static void write_out(struct writer *w, const void *data, size_t size)
{
	struct iovec parts[] = { { w->pending.items, w->pending.nr }, { (void *)data, size } };

	while (!w->failure.code && (parts[0].iov_len || parts[1].iov_len)) {
		ssize_t done = writev(w->fd, parts, ARRAY_SIZE(parts));

		if (done < 0 && errno != EINTR)
			fail_to_write(w);
		for (struct iovec *part = parts; done > 0 && part < parts + 2; part++) {
			size_t step = min((size_t)done, part->iov_len);

			if (step)
				part->iov_base = (u8 *)part->iov_base + step;
			part->iov_len -= step;
			done -= (ssize_t)step;
		}
	}
	w->size -= parts[0].iov_len + parts[1].iov_len;
	w->pending.nr = 0;
}

static void put_now(struct writer *w, const void *data, size_t size)
{
	if (w->failure.code)
		return;
	w->size += size;
	if (w->pending.nr + size > GATHER_SIZE)
		write_out(w, data, size);
	else
		writer_append(w, &w->pending, data, size);
}

void writer_compress(struct writer *w, int level)
{
	/* Version, type (zstd), level, ratio, and the size of a reader's buffer. */
	u32 feature[] = { 0, 1, level, 0, 4 * PACK_SIZE };

	w->packer = ZSTD_createCCtx();
	if (!w->packer) {
		error_nomem(&w->failure);
		return;
	}
	ZSTD_CCtx_setParameter(w->packer, ZSTD_c_compressionLevel, level);
	writer_set_feature(w, FEATURE_COMPRESSED, feature, sizeof(feature));
}

/* The records form one zstd stream. Their type is the older of two, which every perf reads. */
static void pack(struct writer *w)
{
	u8 packed[ZSTD_COMPRESSBOUND(PACK_SIZE)];
	ZSTD_inBuffer in = { w->unpacked.items, w->unpacked.nr, 0 };
	ZSTD_outBuffer out = { packed, sizeof(packed), 0 };
	struct perf_event_header header = { .type = PERFDATA_COMPRESSED };

	if (!w->unpacked.nr)
		return;
	w->unpacked.nr = 0;
	if (ZSTD_compressStream2(w->packer, &out, &in, ZSTD_e_flush) && !w->failure.code)
		error_set(&w->failure, ENOMEM, "cannot compress %s", w->name);
	header.size = sizeof(header) + out.pos;
	put_now(w, &header, sizeof(header));
	put_now(w, packed, out.pos);
}

static void put(struct writer *w, const void *data, size_t size)
{
	pack(w);
	put_now(w, data, size);
}

static void put_packed(struct writer *w, const void *data, size_t size)
{
	if (!w->packer) {
		put_now(w, data, size);
		return;
	}
	for (size_t done = 0, step; done < size && !w->failure.code; done += step) {
		step = min(size - done, PACK_SIZE - w->unpacked.nr);
		writer_append(w, &w->unpacked, (const u8 *)data + done, step);
		if (w->unpacked.nr == PACK_SIZE)
			pack(w);
	}
}

static void put_at(struct writer *w, u64 offset, const void *data, size_t size)
{
	errno = ENOSPC; /* the reason for a short write */
	if (!w->failure.code && pwrite(w->fd, data, size, (off_t)offset) != (ssize_t)size)
		fail_to_write(w);
}

/* A record made of @parts, padded; then @trailer. */
static void put_record(struct writer *w, u32 type, u16 misc, const struct iovec parts[2],
		       const u64 *trailer, size_t trailer_size)
{
	size_t body = parts[0].iov_len + parts[1].iov_len;
	size_t size = sizeof(struct perf_event_header) + ALIGN(body, sizeof(u64)) + trailer_size;
	struct perf_event_header header = { .type = type, .misc = misc, .size = size };
	typeof(put) *put_part = writer_may_pack(type) ? put_packed : put;

	if (size > UINT16_MAX && !w->failure.code)
		error_set(
			&w->failure, E2BIG,
			"cannot write %s: a record of type %u needs %zu bytes, and the limit is %u",
			w->name, type, size, UINT16_MAX);
	put_part(w, &header, sizeof(header));
	put_part(w, parts[0].iov_base, parts[0].iov_len);
	put_part(w, parts[1].iov_base, parts[1].iov_len);
	put_part(w, zeros, -body % sizeof(u64));
	put_part(w, trailer, trailer_size);
}

static void put_feature_records(struct writer *w)
{
	for (u64 feature = 0; feature < WRITER_FEATURES; feature++) {
		const struct bytes *body = &w->features[feature];
		struct iovec parts[] = { { &feature, sizeof(feature) }, { body->items, body->nr } };

		/* One that is too large for a record, such as a huge command line, is no loss. */
		if (body->nr && body->nr < UINT16_MAX - 3 * sizeof(u64))
			put_record(w, PERFDATA_FEATURE, 0, parts, NULL, 0);
	}
}

/* Many threads on many CPUs have more IDs than fit in a record; the event is then repeated. */
static void put_attr_records(struct writer *w, const struct writer_event *event)
{
	size_t done = 0;

	do {
		size_t size = min(event->ids.nr - done, IDS_PER_RECORD * sizeof(u64));
		struct iovec parts[] = { { event->attr.items, event->attr.nr },
					 { size ? event->ids.items + done : NULL, size } };

		put_record(w, PERFDATA_ATTR, 0, parts, NULL, 0);
		done += size;
	} while (done < event->ids.nr);
}

static void start_pipe(struct writer *w)
{
	struct perfdata_pipe_header header = { PERFDATA_MAGIC, sizeof(header) };

	put(w, &header, sizeof(header));
	array_for_each(event, &w->events)
		put_attr_records(w, event);
}

static void start_file(struct writer *w)
{
	struct perfdata_file_header *header = &w->header;
	struct perfdata_section ids = { sizeof(*header), 0 };

	header->magic = PERFDATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_entry_size = w->attr_size + sizeof(ids);
	header->attrs.offset = sizeof(*header);
	array_for_each(event, &w->events)
		header->attrs.offset += event->ids.nr;
	header->attrs.size = w->events.nr * header->attr_entry_size;
	header->data.offset = header->attrs.offset + header->attrs.size;

	put(w, header, sizeof(*header));
	array_for_each(event, &w->events)
		put(w, event->ids.items, event->ids.nr);
	array_for_each(event, &w->events) {
		ids.size = event->ids.nr;
		put(w, event->attr.items, event->attr.nr);
		put(w, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

/*
 * A file gets its features as records too, so that it describes itself even if it is never
 * finished. The final header leaves those records outside the data section.
 */
static void start(struct writer *w)
{
	if (w->started)
		return;
	w->started = true;
	writer_close_description(w);
	if (w->pipe)
		start_pipe(w);
	else
		start_file(w);
	put_feature_records(w);
	w->header.data.offset = w->size;
}

void writer_raw(struct writer *w, const void *data, size_t size)
{
	start(w);
	put(w, data, size);
}

void writer_ring(struct writer *w, const struct iovec parts[2], bool may_pack)
{
	typeof(put) *put_part = may_pack ? put_packed : put;

	start(w);
	put_part(w, parts[0].iov_base, parts[0].iov_len);
	put_part(w, parts[1].iov_base, parts[1].iov_len);
}

static u64 pair(u32 first, u32 second)
{
	u32 halves[] = { first, second };
	u64 word;

	memcpy(&word, halves, sizeof(word));
	return word;
}

void writer_record(struct writer *w, u32 type, u16 misc, const void *body, size_t size,
		   const char *name, const struct writer_origin *origin)
{
	struct iovec parts[] = { { (void *)body, size },
				 { (void *)name, name ? strlen(name) + 1 : 0 } };
	u64 trailer[6];
	size_t nr = 0;

	if (origin) {
		u64 id = origin->id ?: w->first_id;

		if (w->trailer & PERF_SAMPLE_TID)
			trailer[nr++] = pair(origin->pid, origin->tid);
		if (w->trailer & PERF_SAMPLE_TIME)
			trailer[nr++] = origin->time;
		if (w->trailer & PERF_SAMPLE_ID)
			trailer[nr++] = id;
		if (w->trailer & PERF_SAMPLE_STREAM_ID)
			trailer[nr++] = id;
		if (w->trailer & PERF_SAMPLE_CPU)
			trailer[nr++] = pair(origin->cpu, 0);
		if (w->trailer & PERF_SAMPLE_IDENTIFIER)
			trailer[nr++] = id;
	}
	start(w);
	put_record(w, type, misc, parts, trailer, nr * sizeof(u64));
}

void writer_auxtrace_info(struct writer *w, enum perfdata_auxtrace_kind kind, const u64 *words,
			  size_t nr_words)
{
	struct perfdata_auxtrace_info info = { .kind = kind };
	struct iovec parts[] = { { &info, sizeof(info) },
				 { (void *)words, nr_words * sizeof(*words) } };

	start(w);
	put_record(w, PERFDATA_AUXTRACE_INFO, 0, parts, NULL, 0);
}

/*
 * The reference only has to be unique, so it holds the file offset of the buffer before. The index
 * is rebuilt from that chain, and takes no memory however long the recording runs.
 */
void writer_auxtrace(struct writer *w, const struct perfdata_auxtrace *where,
		     const struct iovec *parts, size_t nr_parts)
{
	struct perfdata_auxtrace record = *where;
	u64 size = 0;

	for (size_t i = 0; i < nr_parts; i++)
		size += parts[i].iov_len;
	record.size = ALIGN(size, sizeof(u64));
	record.reference = w->last_buffer;

	start(w);
	pack(w);
	w->last_buffer = w->size;
	w->nr_buffers++;
	writer_record(w, PERFDATA_AUXTRACE, 0, &record, sizeof(record), NULL, NULL);
	for (size_t i = 0; i < nr_parts; i++)
		put(w, parts[i].iov_base, parts[i].iov_len);
	put(w, zeros, record.size - size);
}

/* Fill the index at @offset from its end, a batch at a time. */
static void put_index(struct writer *w, u64 offset)
{
	const size_t link_at = sizeof(struct perf_event_header) +
			       offsetof(struct perfdata_auxtrace, reference);
	struct perfdata_section batch[256];
	u64 at = w->last_buffer;

	put_at(w, offset, &w->nr_buffers, sizeof(w->nr_buffers));
	offset += sizeof(w->nr_buffers);
	for (u64 left = w->nr_buffers; left && !w->failure.code;) {
		size_t nr = min(left, ARRAY_SIZE(batch));

		for (size_t i = nr; i--;) {
			batch[i] = (struct perfdata_section){ at, AUXTRACE_SIZE };
			errno = EIO; /* the reason for a short read */
			if (pread(w->fd, &at, sizeof(at), (off_t)(at + link_at)) != sizeof(at))
				error_errno(&w->failure, "cannot read back %s", w->name);
		}
		left -= nr;
		put_at(w, offset + left * sizeof(batch[0]), batch, nr * sizeof(batch[0]));
	}
}

/* The index lies last, after the bodies that are in memory. */
static void finish_file(struct writer *w)
{
	struct perfdata_section index = { 0, sizeof(u64) + w->nr_buffers * sizeof(index) };
	struct perfdata_section body = { 0 };
	u64 *present = &w->header.features[0];

	/* An empty data section would read as an unfinished file. */
	if (w->size == w->header.data.offset)
		writer_finished_round(w);
	w->header.data.size = w->size - w->header.data.offset;

	*present = w->nr_buffers ? BIT(FEATURE_AUXTRACE) : 0;
	for (size_t i = 0; i < WRITER_FEATURES; i++) {
		*present |= w->features[i].nr ? BIT(i) : 0;
		index.offset += w->features[i].nr;
	}
	body.offset = w->size + __builtin_popcountll(*present) * sizeof(body);
	index.offset += body.offset;

	for (size_t i = 0; i < WRITER_FEATURES; i++) {
		body.size = w->features[i].nr;
		if (*present & BIT(i))
			put(w, body.size ? &body : &index, sizeof(body));
		body.offset += body.size;
	}
	for (size_t i = 0; i < WRITER_FEATURES; i++)
		put(w, w->features[i].items, w->features[i].nr);
	write_out(w, NULL, 0);
	if (w->nr_buffers)
		put_index(w, index.offset);

	put_at(w, 0, &w->header, sizeof(w->header));
	if (w->failure.code)
		return;
	w->size += w->nr_buffers ? index.size : 0;
}

static int status(const struct writer *w, struct pmukit_error *err)
{
	if (w->failure.code && err)
		*err = w->failure;
	return -w->failure.code;
}

int writer_flush(struct writer *w, struct pmukit_error *err)
{
	start(w);
	pack(w);
	write_out(w, NULL, 0);
	return status(w, err);
}

int writer_finish(struct writer *w, struct pmukit_error *err)
{
	int ret = writer_flush(w, err);

	if (ret || w->pipe)
		return ret;
	finish_file(w);
	/* The records of an unfinished file run to its end, so take back half a feature table. */
	if (w->failure.code) {
		w->size = w->header.data.offset + w->header.data.size;
		if (ftruncate(w->fd, (off_t)w->size))
			fail_to_write(w);
	}
	return status(w, err);
}
