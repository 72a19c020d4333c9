// SPDX-License-Identifier: MIT
#include "trace/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "trace/etm_plan.h"

#define MAX_DEVICES 1024
#define MAX_ENTRIES 200000 /* of all devices */

/* A DSTREAM probe ends each block with a footer of its own. */
#define DSTREAM_BLOCK  512
#define DSTREAM_FOOTER 8

void snapshot_free(struct snapshot *s)
{
	if (!s)
		return;
	if (s->dir >= 0)
		close(s->dir);
	array_for_each(device, &s->devices)
		ini_file_free(&device->ini);
	array_for_each(file, &s->files)
		file_unmap(&file->bytes);
	array_for_each(copy, &s->copies)
		free(*copy);
	array_free(&s->devices);
	array_free(&s->files);
	array_free(&s->copies);
	ini_file_free(&s->index);
	ini_file_free(&s->metadata);
	free(s->path);
	free(s);
}

int snapshot_map_file(struct snapshot *s, const char *name, struct mapped_file *bytes,
		      struct pmukit_error *err)
{
	struct snapshot_file *file;
	int ret;

	array_for_each(known, &s->files) {
		if (!strcmp(known->name, name)) {
			*bytes = known->bytes;
			return 0;
		}
	}
	if (s->files.nr == SNAPSHOT_MAX_FILES)
		return error_set(err, EFBIG, "it has more than %d files", SNAPSHOT_MAX_FILES);
	if (!array_reserve(&s->files, 1))
		return error_nomem(err);
	ret = file_map(bytes, s->dir, name, err);
	if (ret)
		return ret;
	file = &s->files.items[s->files.nr++];
	*file = (struct snapshot_file){ name, *bytes };
	return 0;
}

static int read_devices(struct snapshot *s, struct pmukit_error *err)
{
	size_t nr_entries = 0;
	s32 nr_cores = 0;

	ini_for_each(entry, &s->index, "device_list") {
		struct snapshot_device *device = array_add(&s->devices);
		int ret;

		if (!device)
			return error_nomem(err);
		ret = ini_file_read(&device->ini, s->dir, entry->value, err);
		if (ret)
			return ret;
		nr_entries += device->ini.entries.nr;
		if (s->devices.nr > MAX_DEVICES || nr_entries > MAX_ENTRIES)
			return error_set(
				err, EFBIG,
				"it has more than %d devices, or %d entries in their files",
				MAX_DEVICES, MAX_ENTRIES);
		device->name = ini_get(&device->ini, "device", "name");
		device->type = ini_get(&device->ini, "device", "type") ?: "an unnamed kind";
		if (!device->name)
			return ini_lacks(&device->ini, "device", "name", err);
		device->cpu = -1;
		if (!strcasecmp(ini_get(&device->ini, "device", "class") ?: "", "core"))
			device->cpu = nr_cores++;
	}
	return 0;
}

static const struct snapshot_device *find_device(const struct snapshot *s, const char *name)
{
	array_for_each(device, &s->devices)
		if (!strcasecmp(device->name, name))
			return device;
	return NULL;
}

struct register_name {
	const char *name;
	u32 *value;
	bool required;
};

static int read_registers(const struct snapshot_device *device, const struct register_name *names,
			  size_t nr, struct pmukit_error *err)
{
	for (size_t i = 0; i < nr; i++) {
		u64 value = *names[i].value;
		int ret = ini_get_number(&device->ini, "regs", names[i].name, names[i].required,
					 &value, err);

		if (ret)
			return ret;
		*names[i].value = value;
	}
	return 0;
}

static bool has_type(const struct snapshot_device *device, const char *prefix)
{
	return !strncasecmp(device->type, prefix, strlen(prefix));
}

static int read_tracer(const struct snapshot_device *device, struct etm_tracer *t, u32 *id,
		       struct pmukit_error *err)
{
	const struct register_name v4[] = {
		{ "TRCCONFIGR", &t->config, true },	 { "TRCTRACEIDR", id, true },
		{ "TRCIDR0", &t->trcidr0, true },	 { "TRCIDR1", &t->trcidr1, false },
		{ "TRCIDR2", &t->trcidr2, true },	 { "TRCIDR8", &t->trcidr8, false },
		{ "TRCDEVARCH", &t->trcdevarch, false },
	};
	const struct register_name v3[] = {
		{ "ETMCR", &t->config, true },
		{ "ETMTRACEIDR", id, true },
		{ "ETMIDR", &t->etmidr, true },
		{ "ETMCCER", &t->etmccer, true },
	};
	/* Both have their ID in bits 22:16. */
	const struct register_name other[] = { { "STMTCSR", id, false }, { "ITMTCR", id, false } };
	int ret;

	if (has_type(device, "ETM4") || has_type(device, "ETE")) {
		t->trcidr1 = has_type(device, "ETE") ? ETE_DEFAULT_TRCIDR1 : ETM_DEFAULT_TRCIDR1;
		t->trcdevarch = has_type(device, "ETE") ? ETE_DEFAULT_TRCDEVARCH : 0;
		ret = read_registers(device, v4, ARRAY_SIZE(v4), err);
		etm_tracer_v4(t);
	} else if (has_type(device, "ETM3") || has_type(device, "PTM") || has_type(device, "PFT")) {
		ret = read_registers(device, v3, ARRAY_SIZE(v3), err);
		etm_tracer_v3(t);
	} else {
		ret = read_registers(device, other, ARRAY_SIZE(other), err);
		*id >>= 16;
	}
	return ret;
}

static s32 cpu_of(const struct snapshot *s, const struct snapshot_device *source)
{
	ini_for_each(entry, &s->metadata, "core_trace_sources") {
		if (!strcasecmp(entry->value, source->name)) {
			const struct snapshot_device *core = find_device(s, entry->key);

			return core ? core->cpu : -1;
		}
	}
	return -1;
}

static int add_source(struct etm_plan *plan, struct etm_chunk *chunk,
		      const struct snapshot_device *device, struct pmukit_error *err)
{
	struct etm_source *source = array_add(&plan->sources);
	u32 index = plan->sources.nr - 1, id = 0, holder;
	int ret;

	if (!source)
		return error_nomem(err);
	if (plan->sources.nr > MAX_DEVICES)
		return error_set(err, EFBIG, "it has more than %d trace sources", MAX_DEVICES);
	ret = read_tracer(device, &source->tracer, &id, err);
	if (ret)
		return ret;
	source->kind = device->type;
	source->cpu = cpu_of(plan->snapshot, device);
	source->trace_id = id % CS_NR_IDS;
	source->sink = chunk->sink;
	chunk->source = min(chunk->source, index);
	if (!chunk->framed || source->trace_id < CS_ID_MIN || source->trace_id > CS_ID_MAX)
		return 0;
	holder = etm_plan_claim(plan, chunk->sink, source->trace_id, index);
	if (holder == ETM_NO_SOURCE)
		return error_nomem(err);
	if (holder != index)
		return error_set(
			err, EINVAL,
			"conflicting trace IDs: %s has ID %#x, as another source in its buffer does",
			device->ini.name, source->trace_id);
	return 0;
}

/* Leaves bare frames: a trace port has frame syncs among them. */
static bool strip_dstream(struct snapshot *s, struct etm_chunk *chunk, struct tally *tally)
{
	u8 **copy = array_add(&s->copies);
	size_t size = 0;

	if (!copy)
		return false;
	*copy = malloc(chunk->size + 1);
	if (!*copy)
		return false;
	for (size_t at = 0; at < chunk->size; at += sizeof(u32)) {
		size_t word = min(chunk->size - at, sizeof(u32));

		if (at % DSTREAM_BLOCK >= DSTREAM_BLOCK - DSTREAM_FOOTER ||
		    (word == sizeof(u32) && get_le32(chunk->data + at) == CS_FRAME_SYNC))
			continue;
		memcpy(*copy + size, chunk->data + at, word);
		size += word;
	}
	tally->padding += chunk->size - size;
	chunk->data = *copy;
	chunk->size = size;
	return true;
}

static int add_buffer(struct trace *trace, struct etm_plan *plan, const char *section,
		      const char *name, struct pmukit_error *err)
{
	struct snapshot *s = plan->snapshot;
	const char *file = ini_get(&s->metadata, section, "file");
	const char *format = ini_get(&s->metadata, section, "format") ?: "coresight";
	struct mapped_file bytes;
	struct etm_chunk *chunk;
	int ret;

	if (!file)
		return ini_lacks(&s->metadata, section, "file", err);
	ret = snapshot_map_file(s, file, &bytes, err);
	if (ret)
		return ret;
	chunk = array_add(&plan->chunks);
	if (!chunk)
		return error_nomem(err);
	*chunk = (struct etm_chunk){
		.data = bytes.data,
		.size = bytes.size,
		.framed = strcasecmp(format, "source_data") != 0,
		.sink = plan->chunks.nr,
		.source = ETM_NO_SOURCE,
		.ring_cpu = -1,
		.ring_tid = -1,
		.cpu = -1,
		.tid = -1,
		.time = TRACE_NO_TIME,
		.when = plan->chunks.nr - 1,
	};
	trace->summary.trace_bytes += bytes.size;
	if (!strcasecmp(format, "dstream_coresight") && !strip_dstream(s, chunk, &trace->opened))
		return error_nomem(err);
	ini_for_each(entry, &s->metadata, "source_buffers") {
		const struct snapshot_device *device = strcasecmp(entry->value, name) ?
							       NULL :
							       find_device(s, entry->key);

		if (!ret && device)
			ret = add_source(plan, chunk, device, err);
	}
	return ret;
}

/* Leaves the names of those that --buffer did not ask for in @others. */
static int add_buffers(struct trace *trace, struct etm_plan *plan, char *sections,
		       struct bytes *others, struct pmukit_error *err)
{
	const struct ini_file *metadata = &plan->snapshot->metadata;
	const char *wanted = trace->options.buffer;
	int ret = 0;

	for (char *item; !ret && (item = strsep(&sections, ","));) {
		const char *section = text_trim(item), *name = ini_get(metadata, section, "name");

		if (!*section)
			continue;
		if (!name)
			ret = ini_lacks(metadata, section, "name", err);
		else if (!wanted || !strcasecmp(name, wanted))
			ret = add_buffer(trace, plan, section, name, err);
		else if (!bytes_printf(others, "%s%s", others->nr ? ", " : "", name))
			ret = error_nomem(err);
	}
	return ret;
}

static int read_buffers(struct trace *trace, struct etm_plan *plan, struct pmukit_error *err)
{
	const struct ini_file *metadata = &plan->snapshot->metadata;
	const char *list = ini_get(metadata, "trace_buffers", "buffers");
	struct bytes others = {};
	char *sections;
	int ret;

	if (!list)
		return ini_lacks(metadata, "trace_buffers", "buffers", err);
	sections = strdup(list);
	ret = sections ? add_buffers(trace, plan, sections, &others, err) : error_nomem(err);
	if (!ret && trace->options.buffer && !plan->chunks.nr)
		ret = error_set(err, ENOENT, "it has no buffer '%s'; its buffers are: %s",
				trace->options.buffer, others.nr ? (char *)others.items : "none");
	free(sections);
	array_free(&others);
	return ret;
}

static int read_snapshot(struct trace *trace, struct etm_plan *plan, struct pmukit_error *err)
{
	struct snapshot *s = plan->snapshot;
	int ret = ini_file_read(&s->index, s->dir, "snapshot.ini", err);
	const char *metadata;

	if (ret)
		return ret;
	metadata = ini_get(&s->index, "trace", "metadata");
	if (!metadata)
		return ini_lacks(&s->index, "trace", "metadata", err);
	ret = ini_file_read(&s->metadata, s->dir, metadata, err);
	ret = ret ?: read_devices(s, err);
	ret = ret ?: read_buffers(trace, plan, err);
	return ret ?: snapshot_add_dumps(trace, s, err);
}

int snapshot_open(struct trace *trace, const char *dir, struct pmukit_error *err)
{
	struct etm_plan *plan = etm_plan_new(trace);
	int ret;

	if (plan)
		plan->snapshot = calloc(1, sizeof(*plan->snapshot));
	if (!plan || !plan->snapshot)
		return error_nomem(err);
	plan->snapshot->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (plan->snapshot->dir >= 0)
		plan->snapshot->path = realpath(dir, NULL);
	if (!plan->snapshot->path)
		return error_errno(err, "cannot open %s", dir);
	ret = read_snapshot(trace, plan, err);
	if (ret) {
		error_prefix(err, "snapshot %s: ", dir);
		return ret;
	}
	return etm_cut_pieces(trace, plan, err);
}
