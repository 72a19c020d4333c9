// SPDX-License-Identifier: MIT
/* Opening an input of any shape, and choosing the protocol that decodes it. */
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "trace/backend.h"
#include "trace/input.h"

/* For a recording with nothing that we decode: it has no chunks and no streams. */
static const struct trace_protocol no_protocol;

static const char *other_kind_name(u32 kind)
{
	static const char *const names[] = {
		[AUXTRACE_INTEL_PT] = "Intel PT",
		[AUXTRACE_INTEL_BTS] = "Intel BTS",
		[5] = "s390 CPU-MF",
		[6] = "HiSilicon PTT",
		[7] = "PowerPC VPA DTL",
	};

	return kind && kind < ARRAY_SIZE(names) ? names[kind] : "an unknown kind of AUX trace";
}

static void skip_buffers(struct trace *trace)
{
	struct loss loss = { .key = { .subject = other_kind_name(trace->recording.aux_kind),
				      .reason = LOSS_UNSUPPORTED },
			     .count = 1,
			     .time = TRACE_NO_TIME };

	if (!trace->recording.aux_kind)
		loss.key = (struct loss_key){ .reason = LOSS_NO_METADATA };
	array_for_each(buffer, &trace->recording.buffers) {
		loss.key.cpu = buffer->cpu;
		loss.bytes = buffer->size;
		tally_lose(&trace->opened, &loss);
	}
	loss = (struct loss){ .key = { .cpu = -1, .reason = LOSS_NO_AUX_DATA }, .count = 1 };
	array_for_each(aux, &trace->recording.aux_records) {
		loss.time = aux->time;
		if (aux->size && !trace->recording.buffers.nr)
			tally_lose(&trace->opened, &loss);
	}
}

static bool is_spe(__maybe_unused const struct perfdata *file, const char *pmu)
{
	return !strncmp(pmu, "arm_spe", strlen("arm_spe"));
}

static bool is_simulated(const struct perfdata *file, const char *pmu)
{
	const char *cap = perfdata_pmu_cap(file, pmu, "simulated");
	u64 value;

	return cap && !text_to_u64(cap, &value) && value;
}

/* A file lists every PMU of its machine, so only those that an event used count. */
static bool any_recorded_pmu(const struct perfdata *file,
			     bool (*test)(const struct perfdata *file, const char *pmu))
{
	for (size_t i = 0; i < min(file->events.nr, PERFDATA_MAX_DESCRIBED); i++) {
		const char *pmu = perfdata_pmu_name(file, file->events.items[i].type);

		if (pmu && test(file, pmu))
			return true;
	}
	return false;
}

static int open_protocol(struct trace *trace, struct pmukit_error *err)
{
	const struct recording *recording = &trace->recording;

	array_for_each(buffer, &trace->recording.buffers)
		trace->summary.trace_bytes += buffer->size;
	/* SPE needs no metadata, so a recording that lost it can still be read. */
	if (recording->aux_kind == AUXTRACE_SPE ||
	    (!recording->aux_kind && any_recorded_pmu(&recording->file, is_spe))) {
		trace->summary.kind = TRACE_SPE;
		return spe_trace_open(trace, err);
	}
	if (recording->aux_kind == AUXTRACE_CORESIGHT) {
		trace->summary.kind = TRACE_ETM;
		return etm_trace_open(trace, err);
	}
	skip_buffers(trace);
	return 0;
}

static int open_recording(struct trace *trace, const char *path, struct pmukit_error *err)
{
	int ret = input_map(&trace->input, path, false, err);

	if (!ret)
		ret = recording_read(&trace->recording, &trace->input, input_name(path),
				     trace->processes, &trace->opened, err);
	if (ret)
		return ret;
	if (process_commit(trace->processes, PROCESS_LATEST))
		return error_nomem(err);
	trace->summary.simulated = any_recorded_pmu(&trace->recording.file, is_simulated);
	return open_protocol(trace, err);
}

static int open_raw(struct trace *trace, const char *path, struct pmukit_error *err)
{
	struct aux_buffer *buffer;
	int ret = input_map(&trace->input, path, true, err);

	if (ret)
		return ret;
	if (!perfdata_check_magic(trace->input.data, trace->input.size, path, NULL))
		return error_set(err, EINVAL, "%s is a perf.data, not bare bytes; leave out --raw",
				 input_name(path));
	buffer = array_add(&trace->recording.buffers);
	if (!buffer)
		return error_nomem(err);
	*buffer = (struct aux_buffer){
		.data = trace->input.data, .size = trace->input.size, .cpu = -1, .tid = -1
	};
	trace->recording.aux_kind = AUXTRACE_SPE;
	trace->recording.time_conv.mult = 1;
	return open_protocol(trace, err);
}

/* Leaves the path of @dir's @name in @path. */
static bool directory_has(struct bytes *path, const char *dir, const char *name)
{
	path->nr = 0;
	return bytes_printf(path, "%s/%s", dir, name) && !access((char *)path->items, F_OK);
}

static int open_perf_directory(struct trace *trace, const char *dir, struct pmukit_error *err)
{
	struct bytes path = {};
	int ret = 0;

	if (directory_has(&path, dir, "kcore_dir") &&
	    process_set_search(trace->processes, IMAGE_KCORE_DIR, (char *)path.items))
		ret = error_nomem(err);
	else if (directory_has(&path, dir, "data"))
		ret = open_recording(trace, (char *)path.items, err);
	else
		ret = error_set(
			err, EISDIR,
			"%s is a directory, but neither a recording (with a file named data) nor a snapshot (with snapshot.ini)",
			dir);
	array_free(&path);
	return ret;
}

static int open_input(struct trace *trace, const char *path, struct pmukit_error *err)
{
	struct bytes ini = {};
	struct stat st;
	bool directory = strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode);
	bool snapshot = directory && directory_has(&ini, path, "snapshot.ini");

	array_free(&ini);
	if (trace->options.raw_spe)
		return open_raw(trace, path, err);
	if (snapshot) {
		trace->summary.kind = TRACE_ETM;
		return snapshot_open(trace, path, err);
	}
	if (trace->options.buffer)
		return error_set(err, EINVAL,
				 "--buffer is for snapshot directories, and %s is none",
				 input_name(path));
	return directory ? open_perf_directory(trace, path, err) : open_recording(trace, path, err);
}

static int start_processes(struct trace *trace, struct pmukit_error *err)
{
	trace->processes = process_table_new();
	if (!trace->processes)
		return error_nomem(err);
	for (int hint = 0; hint < NR_IMAGE_HINTS; hint++) {
		const char *value = trace->options.search[hint];

		if (value && process_set_search(trace->processes, hint, value))
			return error_nomem(err);
	}
	return 0;
}

static int check_filter(const struct trace *trace, struct pmukit_error *err)
{
	const struct trace_filter *filter = &trace->options.filter;

	if (trace->summary.kind == TRACE_ETM &&
	    (filter->operations || filter->events || filter->min_latency))
		return error_set(err, EINVAL,
				 "ETM trace has no operations, events or latencies to filter by");
	return 0;
}

static unsigned int usable_cpus(void)
{
	cpu_set_t cpus;

	/* The call fails on a machine with more CPUs than the set holds. */
	return sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
}

struct trace *trace_open(const char *path, const struct trace_options *options,
			 struct pmukit_error *err)
{
	struct trace *trace = calloc(1, sizeof(*trace));

	if (!trace) {
		error_nomem(err);
		return NULL;
	}
	trace->options = *options;
	if (!options->workers) {
		unsigned int cpus = usable_cpus();

		trace->options.workers = min(cpus, TRACE_DEFAULT_MAX_WORKERS);
	}
	trace->protocol = &no_protocol;
	tally_init(&trace->opened);
	tally_init(&trace->summary.tally);
	if (start_processes(trace, err) || open_input(trace, path, err) ||
	    check_filter(trace, err)) {
		trace_close(trace);
		return NULL;
	}
	return trace;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->protocol->close)
		trace->protocol->close(trace);
	if (trace->processes)
		process_table_free(trace->processes);
	recording_free(&trace->recording);
	file_unmap(&trace->input);
	tally_free(&trace->opened);
	tally_free(&trace->summary.tally);
	array_free(&trace->summary.losses);
	array_free(&trace->summary.totals);
	free(trace);
}

const struct trace_summary *trace_summary(const struct trace *trace)
{
	return &trace->summary;
}

const struct recording *trace_recording(const struct trace *trace)
{
	return &trace->recording;
}

struct process_table *trace_processes(const struct trace *trace)
{
	return trace->processes;
}

unsigned int trace_workers(const struct trace *trace)
{
	return min(trace->options.workers, TRACE_MAX_WORKERS);
}

u64 trace_midr(const struct trace *trace, s32 cpu)
{
	return trace->summary.kind == TRACE_SPE ? spe_trace_midr(trace, cpu) : 0;
}
