// SPDX-License-Identifier: MIT
/* Telling the shapes of input apart, and opening each. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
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

static int open_recording(struct input *input, const char *path, struct pmukit_error *err)
{
	int ret = input_map(&input->file, path, false, err);

	if (ret)
		return ret;
	ret = recording_read(&input->recording, &input->file, input_name(path), input->processes,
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

static int open_raw(struct input *input, const char *path, struct pmukit_error *err)
{
	int ret = input_map(&input->file, path, true, err);
	struct aux_buffer *buffer;

	if (ret)
		return ret;
	if (!perfdata_check_magic(input->file.data, input->file.size, path, NULL))
		return error_set(err, EINVAL, "%s is a perf.data, not bare bytes; leave out --raw",
				 input->name);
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

/* Leaves the path of @dir's @name in @path. */
static bool directory_has(struct bytes *path, const char *dir, const char *name)
{
	path->nr = 0;
	return bytes_printf(path, "%s/%s", dir, name) && !access((char *)path->items, F_OK);
}

static int open_perf_directory(struct input *input, const char *dir, struct pmukit_error *err)
{
	struct bytes path = {};
	int ret;

	if (directory_has(&path, dir, "kcore_dir") &&
	    process_set_search(input->processes, IMAGE_KCORE_DIR, (char *)path.items))
		ret = error_nomem(err);
	else if (directory_has(&path, dir, "data"))
		ret = open_recording(input, (char *)path.items, err);
	else
		ret = error_set(
			err, EISDIR,
			"%s is a directory, but neither a recording (with a file named data) nor a snapshot (with snapshot.ini)",
			dir);
	array_free(&path);
	return ret;
}

static int open_by_shape(struct input *input, const char *path, const struct input_options *options,
			 struct pmukit_error *err)
{
	struct bytes ini = {};
	struct stat st;
	bool directory = strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode);
	bool snapshot = directory && directory_has(&ini, path, "snapshot.ini");

	array_free(&ini);
	if (options->raw_spe)
		return open_raw(input, path, err);
	if (snapshot)
		return snapshot_open(input, path, options->buffer, err);
	if (options->buffer)
		return error_set(err, EINVAL,
				 "--buffer is for snapshot directories, and %s is none",
				 input->name);
	if (directory)
		return open_perf_directory(input, path, err);
	return open_recording(input, path, err);
}

static int start(struct input *input, const char *name, struct pmukit_error *err)
{
	*input = (struct input){ .name = strdup(name), .processes = process_table_new() };
	input->recording.time_conv.mult = 1;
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
	tally_free(&input->tally);
	free(input->name);
}
