// SPDX-License-Identifier: MIT
/* The header of a perf.data, and the walk over its records. */
#include "perfdata/reader_private.h"

/* Real recordings unpack to 5 to 30 times their size. */
#define INFLATE_RATIO 256
#define INFLATE_EXTRA (16 << 20)

/* The only record that simpleperf splits holds kallsyms, which has some tens of MiB. */
#define MAX_SPLIT_RECORD (256 << 20)

/* When its output and its messages share a pipe, perf leaves its last words after the records. */
#define PERF_FAREWELL "[ perf record:"

static void note_damage(struct perfdata *file, u64 offset, const char *why)
{
	if (file->damage)
		return;
	file->damage = why;
	file->damage_offset = offset;
}

/* .data is NULL if @section is not all within the file. */
static struct perfdata_blob blob_of(const struct perfdata *file, struct perfdata_section section)
{
	if (section.offset > file->bytes.size || section.size > file->bytes.size - section.offset)
		return (struct perfdata_blob){};
	return (struct perfdata_blob){ file->bytes.data + section.offset, section.size };
}

/* The size that the attribute at the start of @blob gives itself; 0 if that cannot be. */
static size_t attr_size(struct perfdata_blob blob)
{
	size_t size;

	if (blob.size < PERF_ATTR_SIZE_VER0)
		return 0;
	size = get_le32(blob.data + offsetof(struct perf_event_attr, size)) ?: PERF_ATTR_SIZE_VER0;
	return size >= PERF_ATTR_SIZE_VER0 && size <= blob.size ? size : 0;
}

static int read_attrs(struct perfdata *file, const struct perfdata_file_header *header,
		      const char *name, struct pmukit_error *err)
{
	struct perfdata_blob table = blob_of(file, header->attrs);
	size_t ids_allowed = file->bytes.size;
	struct perfdata_section section;
	u64 step = header->attr_entry_size;

	if (!table.data || step < PERF_ATTR_SIZE_VER0 + sizeof(section))
		return error_set(err, EINVAL, "%s is cut or damaged: its events cannot be read",
				 name);
	for (const u8 *entry = table.data; blob_skip(&table, step); entry += step) {
		size_t room = step - sizeof(section);
		size_t size = attr_size((struct perfdata_blob){ entry, room }) ?: room;
		struct perfdata_blob ids;

		memcpy(&section, entry + size, sizeof(section));
		ids = blob_of(file, section);
		/* Lists that overlap could otherwise cost more than the file's size. */
		ids.size = min(ids.size, ids_allowed);
		ids_allowed -= ids.size;
		if (perfdata_add_event(file, entry, size, ids))
			return error_nomem(err);
	}
	return 0;
}

static void find_features(struct perfdata *file, const struct perfdata_file_header *header)
{
	struct perfdata_blob table = { file->bytes.data + file->end, file->bytes.size - file->end };

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		struct perfdata_section section;

		if (!(header->features[bit / 64] & BIT(bit % 64)))
			continue;
		if (blob_take(&table, &section, sizeof(section)))
			file->features[bit] = blob_of(file, section);
		file->lacks_features |= !file->features[bit].data;
	}
	/* The index should open with a count, but simpleperf's does not. */
	file->index = file->features[FEATURE_AUXTRACE];
	blob_skip(&file->index, file->index.size % sizeof(struct perfdata_section));
}

/* These records are older than those of the data, so the walk starts with them. */
static void start_at_first_maps(struct perfdata *file)
{
	struct perfdata_blob maps = file->features[FEATURE_SIMPLEPERF_MAPS];

	if (!maps.size)
		return;
	file->data_to_come = (struct perfdata_section){ file->at, file->end - file->at };
	file->at = maps.data - file->bytes.data;
	file->end = file->at + maps.size;
}

static int open_file_layout(struct perfdata *file, const char *name, struct pmukit_error *err)
{
	const size_t oldest = offsetof(struct perfdata_file_header, features);
	u64 size = get_le64(file->bytes.data + offsetof(struct perfdata_file_header, size));
	struct perfdata_file_header header = {};

	if (size < oldest || size > file->bytes.size)
		return error_set(err, EINVAL, "%s is cut or damaged: its header cannot be read",
				 name);
	memcpy(&header, file->bytes.data, min(size, sizeof(header)));
	if (header.data.offset < oldest || header.data.offset > file->bytes.size)
		return error_set(err, EINVAL,
				 "%s is cut or damaged: it ends before its data starts", name);
	file->at = header.data.offset;
	file->is_unfinished = !header.data.size;
	file->is_cut = !blob_of(file, header.data).data;
	if (!file->is_unfinished && !file->is_cut) {
		file->end = file->at + header.data.size;
		find_features(file, &header);
		start_at_first_maps(file);
	}
	return read_attrs(file, &header, name, err);
}

int perfdata_check_magic(const u8 *data, size_t size, const char *name, struct pmukit_error *err)
{
	u64 magic = size >= sizeof(magic) ? get_le64(data) : 0;

	if (magic == PERFDATA_MAGIC)
		return 0;
	if (!size)
		return error_set(err, EINVAL, "%s is empty, so it is not a recording", name);
	if (magic == __builtin_bswap64(PERFDATA_MAGIC))
		return error_set(err, ENOTSUP,
				 "%s is a big-endian perf.data, which is not supported", name);
	return error_set(
		err, EINVAL,
		"%s is not a perf.data recording; for bare trace bytes, say which kind they are",
		name);
}

int perfdata_open(struct perfdata *file, const struct mapped_file *bytes, const char *name,
		  struct pmukit_error *err)
{
	struct perfdata_pipe_header header;
	int ret = perfdata_check_magic(bytes->data, bytes->size, name, err);

	*file = (struct perfdata){ .bytes = *bytes, .end = bytes->size };
	if (ret)
		return ret;
	if (bytes->size < sizeof(header))
		return error_set(err, EINVAL, "%s is cut: it ends inside its header", name);
	memcpy(&header, bytes->data, sizeof(header));
	if (header.size != sizeof(header))
		return open_file_layout(file, name, err);
	file->is_pipe = true;
	file->at = sizeof(header);
	return 0;
}

void perfdata_close(struct perfdata *file)
{
	array_free(&file->events);
	array_free(&file->pmu_types);
	array_free(&file->pmu_caps);
	array_free(&file->split);
	map_free(&file->ids);
	inflater_free(file->inflater);
	file->inflater = NULL;
}

static inline void unpack_record(const struct perfdata *file, struct perfdata_blob bytes,
				 struct perfdata_record *record)
{
	struct perf_event_header header = {};

	blob_take(&bytes, &header, sizeof(header));
	*record = (struct perfdata_record){ .type = header.type,
					    .misc = header.misc,
					    .body = bytes,
					    .time = UINT64_MAX,
					    .cpu = -1,
					    .pid = -1,
					    .tid = -1 };
	if (header.type < PERFDATA_ATTR && header.type != PERF_RECORD_SAMPLE)
		perfdata_read_trailer(file, record);
}

/* Records have no marker to look for, but the index says where later trace starts. */
static void skip_damage(struct perfdata *file, const char *why)
{
	struct perfdata_section entry;

	note_damage(file, file->at, why);
	while (!file->data_to_come.size && blob_take(&file->index, &entry, sizeof(entry))) {
		if (entry.offset > file->at && entry.offset < file->end - sizeof(u32) &&
		    get_le32(file->bytes.data + entry.offset) == PERFDATA_AUXTRACE) {
			file->at = entry.offset;
			return;
		}
	}
	file->at = file->end;
}

/* False if the bytes at the walk's position are no record; it has then moved on. */
static bool take_record(struct perfdata *file, struct perfdata_record *record)
{
	const u8 *start = file->bytes.data + file->at;
	size_t left = file->end - file->at;
	struct perf_event_header header = { .size = sizeof(header) };

	if (left >= sizeof(header))
		memcpy(&header, start, sizeof(header));
	if (likely(header.size <= left && header.size >= sizeof(header) && header.type &&
		   header.type <= UINT16_MAX)) {
		unpack_record(file, (struct perfdata_blob){ start, header.size }, record);
		file->at += header.size;
		return true;
	}
	if (left >= strlen(PERF_FAREWELL) && !memcmp(start, PERF_FAREWELL, strlen(PERF_FAREWELL)))
		file->at = file->end;
	else
		skip_damage(file, header.size > left ? "it ends inside a record" :
						       "a record's header is damaged");
	return false;
}

static void take_payload(struct perfdata *file, struct perfdata_record *record, u64 size)
{
	size_t left = file->end - file->at;

	if (size > left)
		note_damage(file, file->end, "it ends inside a buffer");
	record->payload = (struct perfdata_blob){ file->bytes.data + file->at, min(size, left) };
	file->at += record->payload.size;
}

static int start_inflating(struct perfdata *file, const struct perfdata_record *record)
{
	struct perfdata_blob packed = record->body;
	u64 size;

	if (record->type == PERFDATA_COMPRESSED2 && blob_take(&packed, &size, sizeof(size)))
		packed.size = min(size, packed.size);
	if (!file->is_compressed) {
		file->is_compressed = true;
		file->inflater = inflater_new(INFLATE_RATIO * file->bytes.size + INFLATE_EXTRA);
		if (!file->inflater)
			return -ENOMEM;
	}
	if (file->inflater)
		inflater_feed(file->inflater, packed);
	return 0;
}

/* Act on the records that shape the file itself. */
static int follow_record(struct perfdata *file, struct perfdata_record *record)
{
	struct perfdata_blob body = record->body;
	size_t size;
	u64 word = 0;

	switch (record->type) {
	case PERFDATA_ATTR:
		size = attr_size(body);
		blob_skip(&body, size);
		return size ? perfdata_add_event(file, record->body.data, size, body) : 0;
	case PERFDATA_FEATURE:
		if (blob_take(&body, &word, sizeof(word)) && word < FEATURE_BITS && body.size)
			file->features[word] = body;
		return 0;
	case PERFDATA_TRACING_DATA:
		if (body.size >= sizeof(u32))
			take_payload(file, record, get_le32(body.data));
		return 0;
	case PERFDATA_AUXTRACE:
		blob_take(&body, &word, sizeof(word));
		take_payload(file, record, word);
		return 0;
	case PERFDATA_COMPRESSED:
	case PERFDATA_COMPRESSED2:
		return start_inflating(file, record);
	default:
		return 0;
	}
}

static bool take_inflated(struct perfdata *file, struct perfdata_record *record)
{
	struct perfdata_blob bytes;
	const char *damage;
	int ret = inflater_next(file->inflater, &bytes, &damage);

	if (ret > 0)
		unpack_record(file, bytes, record);
	if (ret < 0) {
		/* The stream cannot be joined again, but trace is never inside it. */
		note_damage(file, file->at, damage);
		inflater_free(file->inflater);
		file->inflater = NULL;
	}
	return ret > 0;
}

static int finish_walk(struct perfdata *file)
{
	if (file->is_cut)
		note_damage(file, file->end, "it ends before its last record");
	if (file->is_unfinished)
		note_damage(file, file->end, "its writer never finished it");
	if (file->inflater && inflater_is_midway(file->inflater))
		note_damage(file, file->end, "it ends inside a compressed record");
	if (file->lacks_features)
		note_damage(file, file->end, "the features after its records are cut or damaged");
	return perfdata_read_features(file);
}

static int next_stored(struct perfdata *file, struct perfdata_record *record)
{
	if (file->inflater && take_inflated(file, record))
		return 1;
	while (file->at < file->end || file->data_to_come.size) {
		if (file->at == file->end) {
			file->at = file->data_to_come.offset;
			file->end = file->at + file->data_to_come.size;
			file->data_to_come.size = 0;
		}
		if (take_record(file, record))
			return follow_record(file, record) ?: 1;
	}
	return finish_walk(file);
}

/* The closing record gives way to the whole, unless that is of a kind that is never split. */
static int join_split(struct perfdata *file, struct perfdata_record *record)
{
	struct perfdata_blob whole = { file->split.items, file->split.nr };

	if (record->type == PERFDATA_SPLIT_END) {
		if (whole.size >= sizeof(struct perf_event_header) &&
		    get_le32(whole.data) >= PERFDATA_KALLSYMS)
			unpack_record(file, whole, record);
		file->split.nr = 0;
	} else if (whole.size > MAX_SPLIT_RECORD) {
		note_damage(file, file->at, "a split record is larger than the limit");
	} else if (!bytes_append(&file->split, record->body.data, record->body.size)) {
		return -ENOMEM;
	}
	return 1;
}

int perfdata_next(struct perfdata *file, struct perfdata_record *record)
{
	int ret = next_stored(file, record);

	if (ret > 0 && (record->type == PERFDATA_SPLIT || record->type == PERFDATA_SPLIT_END))
		return join_split(file, record);
	return ret;
}
