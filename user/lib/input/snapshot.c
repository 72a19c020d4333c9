// SPDX-License-Identifier: MIT
#include "input/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

#include <wire/frame.h>

#include "base/text.h"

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
	array_free(&s->buffers);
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

const struct snapshot_device *snapshot_device(const struct snapshot *s, const char *name)
{
	array_for_each(device, &s->devices)
		if (!strcasecmp(device->name, name))
			return device;
	return NULL;
}

/* Leaves bare frames: a trace port has frame syncs among them. */
static bool strip_dstream(struct snapshot *s, struct snapshot_buffer *buffer, struct tally *tally)
{
	u8 **copy = array_add(&s->copies);
	size_t size = 0;

	if (!copy)
		return false;
	*copy = malloc(buffer->size + 1);
	if (!*copy)
		return false;
	for (size_t at = 0; at < buffer->size; at += sizeof(u32)) {
		size_t word = min(buffer->size - at, sizeof(u32));

		if (at % DSTREAM_BLOCK >= DSTREAM_BLOCK - DSTREAM_FOOTER ||
		    (word == sizeof(u32) && get_le32(buffer->data + at) == CS_FRAME_SYNC))
			continue;
		memcpy(*copy + size, buffer->data + at, word);
		size += word;
	}
	tally->padding += buffer->size - size;
	buffer->data = *copy;
	buffer->size = size;
	return true;
}

static int add_buffer(struct input *input, const char *section, const char *name,
		      struct pmukit_error *err)
{
	struct snapshot *s = input->snapshot;
	const char *file = ini_get(&s->metadata, section, "file");
	const char *format = ini_get(&s->metadata, section, "format") ?: "coresight";
	struct snapshot_buffer *buffer;
	struct mapped_file bytes;
	int ret;

	if (!file)
		return ini_lacks(&s->metadata, section, "file", err);
	ret = snapshot_map_file(s, file, &bytes, err);
	if (ret)
		return ret;
	buffer = array_add(&s->buffers);
	if (!buffer)
		return error_nomem(err);
	*buffer = (struct snapshot_buffer){ name, bytes.data, bytes.size,
					    strcasecmp(format, "source_data") != 0 };
	input->trace_bytes += bytes.size;
	if (buffer->framed && !strcasestr(format, "coresight") &&
	    !input_note(
		    input,
		    "%s gives %s the unknown format '%s', so it is read as CoreSight frames; bytes with no frames are source_data",
		    s->metadata.name, name, format))
		return error_nomem(err);
	if (!strcasecmp(format, "dstream_coresight") && !strip_dstream(s, buffer, &input->tally))
		return error_nomem(err);
	return 0;
}

/* Leaves the names of those that are not @wanted in @others. */
static int add_buffers(struct input *input, const char *wanted, char *sections,
		       struct bytes *others, struct pmukit_error *err)
{
	const struct ini_file *metadata = &input->snapshot->metadata;
	int ret = 0;

	for (char *item; !ret && (item = strsep(&sections, ","));) {
		const char *section = text_trim(item), *name = ini_get(metadata, section, "name");

		if (!*section)
			continue;
		if (!name)
			ret = ini_lacks(metadata, section, "name", err);
		else if (!wanted || !strcasecmp(name, wanted))
			ret = add_buffer(input, section, name, err);
		else if (!bytes_printf(others, "%s%s", others->nr ? ", " : "", name))
			ret = error_nomem(err);
	}
	return ret;
}

static int read_buffers(struct input *input, const char *wanted, struct pmukit_error *err)
{
	const struct ini_file *metadata = &input->snapshot->metadata;
	const char *list = ini_get(metadata, "trace_buffers", "buffers");
	struct bytes others = {};
	char *sections;
	int ret;

	if (!list)
		return ini_lacks(metadata, "trace_buffers", "buffers", err);
	sections = strdup(list);
	ret = sections ? add_buffers(input, wanted, sections, &others, err) : error_nomem(err);
	if (!ret && wanted && !input->snapshot->buffers.nr)
		ret = error_set(err, ENOENT, "it has no buffer '%s'; its buffers are: %s", wanted,
				others.nr ? (char *)others.items : "none");
	free(sections);
	array_free(&others);
	return ret;
}

static bool has_buffer(const struct snapshot *s, const char *name)
{
	array_for_each(entry, &s->metadata.entries) {
		if (!strcasecmp(entry->key, "name") && !strcasecmp(entry->value, name))
			return true;
	}
	return false;
}

/* Debuggers leave such entries for buffers that they did not save, so they are no error. */
static bool note_stray_names(struct input *input)
{
	const struct snapshot *s = input->snapshot;

	ini_for_each(entry, &s->metadata, "source_buffers") {
		bool has_source = snapshot_device(s, entry->key);

		if (has_source && has_buffer(s, entry->value))
			continue;
		return input_note(input, "%s has %s=%s in [source_buffers], but no %s is named %s",
				  s->metadata.name, entry->key, entry->value,
				  has_source ? "buffer" : "device",
				  has_source ? entry->value : entry->key);
	}
	return true;
}

static int read_snapshot(struct input *input, const char *wanted, struct pmukit_error *err)
{
	struct snapshot *s = input->snapshot;
	int ret = ini_file_read(&s->index, s->dir, "snapshot.ini", err);
	const char *metadata;

	if (ret)
		return ret;
	metadata = ini_get(&s->index, "trace", "metadata");
	if (!metadata)
		return ini_lacks(&s->index, "trace", "metadata", err);
	ret = ini_file_read(&s->metadata, s->dir, metadata, err);
	if (!ret)
		ret = read_devices(s, err);
	if (!ret)
		ret = read_buffers(input, wanted, err);
	if (!ret)
		ret = snapshot_add_dumps(input, s, err);
	if (!ret && !note_stray_names(input))
		ret = error_nomem(err);
	return ret;
}

int snapshot_open(struct input *input, const char *dir, const char *buffer,
		  struct pmukit_error *err)
{
	struct snapshot *s = calloc(1, sizeof(*s));
	int ret;

	if (!s)
		return error_nomem(err);
	input->snapshot = s;
	s->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (s->dir >= 0)
		s->path = realpath(dir, NULL);
	if (!s->path)
		return error_errno(err, "cannot open %s", dir);
	ret = read_snapshot(input, buffer, err);
	if (ret)
		error_prefix(err, "snapshot %s: ", input->name);
	return ret;
}
