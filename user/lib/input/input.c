// SPDX-License-Identifier: MIT
/* Telling the shapes of input apart, and opening each. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tar.h"
#include "base/text.h"
#include "input/archive.h"
#include "input/file.h"
#include "input/input.h"
#include "input/live.h"
#include "input/snapshot.h"

/* A file lists every PMU of its machine, so only those that an event used count. */
static const char *pmu_of_event(const struct perfdata *file, size_t index)
{
	return perfdata_pmu_name(file, file->events.items[index].type);
}

bool input_used_pmu(const struct input *input, const char *prefix)
{
	const struct perfdata *file = &input->recording.file;

	for (size_t i = 0; i < min(file->events.nr, PERFDATA_MAX_DESCRIBED); i++) {
		const char *pmu = pmu_of_event(file, i);

		if (pmu && !strncmp(pmu, prefix, strlen(prefix)))
			return true;
	}
	return false;
}

/* The text may quote the input, which must not be able to start a line of its own. */
bool input_note(struct input *input, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return bytes_printf(&input->notes, "note: ") &&
	       text_escape(&input->notes, text, TEXT_TERMINAL) && bytes_printf(&input->notes, "\n");
}

static bool is_simulated(const struct perfdata *file)
{
	for (size_t i = 0; i < min(file->events.nr, PERFDATA_MAX_DESCRIBED); i++) {
		const char *pmu = pmu_of_event(file, i);
		const char *cap = pmu ? perfdata_pmu_cap(file, pmu, "simulated") : NULL;
		u64 value;

		if (cap && !text_to_u64(cap, &value) && value)
			return true;
	}
	return false;
}

static int map_file(struct input *input, const char *path, bool raw, struct pmukit_error *err)
{
	file_unmap(&input->file);
	return input_map(&input->file, path, input->name, raw, &input->tally, err);
}

static int read_recording(struct input *input, struct pmukit_error *err)
{
	int ret = recording_read(&input->recording, &input->file, input->name, input->processes,
				 &input->tally, err);

	if (ret)
		return ret;
	if (process_commit(input->processes, PROCESS_LATEST))
		return error_nomem(err);
	input->simulated = is_simulated(&input->recording.file);
	array_for_each(buffer, &input->recording.buffers)
		input->trace_bytes += buffer->size;
	return 0;
}

static int open_raw(struct input *input, const char *path, const struct input_options *options,
		    struct pmukit_error *err)
{
	int ret = map_file(input, path, true, err);
	struct aux_buffer *buffer;

	if (ret)
		return ret;
	if (!perfdata_check_magic(input->file.data, input->file.size, path, NULL))
		return error_set(err, EINVAL,
				 "%s is a perf.data, not bare bytes; read it as a recording",
				 input->name);
	if (options->raw != INPUT_RAW_SPE)
		return snapshot_open_bare(input, options, err);
	buffer = array_add(&input->recording.buffers);
	if (!buffer)
		return error_nomem(err);
	*buffer = (struct aux_buffer){
		.data = input->file.data, .size = input->file.size, .cpu = -1, .tid = -1
	};
	input->recording.aux_kind = AUXTRACE_SPE;
	input->trace_bytes = buffer->size;
	return 0;
}

/* Leaves the path of @dir's @name in @path, which has PATH_MAX bytes. */
static bool directory_has(char *path, const char *dir, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", dir, name) < PATH_MAX && !access(path, F_OK);
}

/* Leaves either a snapshot or the bytes of a file in @input. */
static int reach(struct input *input, const char *path, const char *buffer,
		 struct pmukit_error *err)
{
	char inside[PATH_MAX];
	struct stat st;

	if (!strcmp(path, "-") || stat(path, &st) || !S_ISDIR(st.st_mode))
		return map_file(input, path, false, err);
	if (directory_has(inside, path, "snapshot.ini"))
		return snapshot_open(input, path, buffer, err);
	if (directory_has(inside, path, "kcore_dir") &&
	    process_set_search(input->processes, IMAGE_KCORE_DIR, inside))
		return error_nomem(err);
	if (directory_has(inside, path, "data"))
		return map_file(input, inside, false, err);
	return error_set(
		err, EISDIR,
		"%s is a directory, but neither a recording (with a file named data) nor a snapshot (with snapshot.ini)",
		path);
}

/* If the caller has a root of its own, the archive still gives the programs that have build IDs. */
static int search_archive(struct input *input, const struct input_options *options)
{
	const char *folder = input->archive->folder;
	char path[PATH_MAX];

	if (directory_has(path, folder, ARCHIVE_KCORE_DIR) &&
	    process_set_search(input->processes, IMAGE_KCORE_DIR, path))
		return -ENOMEM;
	if (!options->search[IMAGE_SYMFS] && directory_has(path, folder, ARCHIVE_SYMFS))
		return process_set_search(input->processes, IMAGE_SYMFS, path);
	if (!options->search[IMAGE_BUILD_ID_DIR] &&
	    directory_has(path, folder, ARCHIVE_SYMFS "/.debug"))
		return process_set_search(input->processes, IMAGE_BUILD_ID_DIR, path);
	return 0;
}

static int open_archive(struct input *input, const struct input_options *options,
			struct pmukit_error *err)
{
	int ret = archive_unpack(&input->archive, &input->file, input->name, &input->tally, err);

	if (ret)
		return ret;
	file_unmap(&input->file);
	if (search_archive(input, options))
		return error_nomem(err);
	return reach(input, input->archive->input, options->buffer, err);
}

static int open_by_shape(struct input *input, const char *path, const struct input_options *options,
			 struct pmukit_error *err)
{
	int ret;

	if (options->raw)
		return open_raw(input, path, options, err);
	ret = reach(input, path, options->buffer, err);
	if (!ret && is_tar(input->file.data, input->file.size))
		ret = open_archive(input, options, err);
	if (ret || input->snapshot)
		return ret;
	if (options->buffer)
		return error_set(err, EINVAL,
				 "a buffer's name is for snapshot directories, and %s is none",
				 input->name);
	return read_recording(input, err);
}

static int start(struct input *input, const char *name, struct pmukit_error *err)
{
	*input = (struct input){ .name = strdup(name), .processes = process_table_new() };
	input->recording.clock = (struct counter_clock){ .whole = 1, .mask = UINT64_MAX };
	tally_init(&input->tally);
	return input->name && input->processes ? 0 : error_nomem(err);
}

int input_open(struct input *input, const char *path, const struct input_options *options,
	       struct pmukit_error *err)
{
	int ret = start(input, input_name(path), err);

	if (ret)
		return ret;
	for (int hint = 0; hint < NR_IMAGE_HINTS; hint++) {
		const char *value = options->search[hint];

		if (value && process_set_search(input->processes, hint, value))
			return error_nomem(err);
	}
	if (options->share_programs &&
	    process_share_programs(input->processes, options->share_programs))
		return error_nomem(err);
	return open_by_shape(input, path, options, err);
}

int input_open_live(struct input *input, const struct pmukit_etm_source *etm,
		    struct pmukit_error *err)
{
	int ret = start(input, "the live ring", err);

	if (ret)
		return ret;
	input->live = live_ring_new(etm);
	input->recording.aux_kind = etm ? AUXTRACE_CORESIGHT : AUXTRACE_SPE;
	return input->live ? 0 : error_nomem(err);
}

void input_close(struct input *input)
{
	if (input->processes)
		process_table_free(input->processes);
	live_ring_free(input->live);
	snapshot_free(input->snapshot);
	recording_free(&input->recording);
	file_unmap(&input->file);
	archive_free(input->archive);
	tally_free(&input->tally);
	array_free(&input->notes);
	free(input->name);
}
