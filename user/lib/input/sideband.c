// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "input/sideband.h"

static bool is_guest(u16 misc)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

static struct build_id make_build_id(const u8 *bytes, size_t size)
{
	struct build_id id = { .size = min(size, BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

static int take_mmap(struct walk *walk, struct perfdata_blob body)
{
	bool second = walk->record.type == PERF_RECORD_MMAP2;
	u16 misc = walk->record.misc;
	struct perfdata_mmap2 map = {};
	struct process_mmap mmap;

	if (!blob_take(&body, &map, second ? sizeof(map) : sizeof(map.map)) || is_guest(misc))
		return 0;
	mmap = (struct process_mmap){ .pid = map.map.pid,
				      .time = walk->when,
				      .start = map.map.start,
				      .size = map.map.size,
				      .offset = map.map.offset,
				      .path = name_in(body) };
	/* simpleperf maps this over all of memory, where it would claim unknown user code too. */
	if (!mmap.path || (!strcmp(mmap.path, "[bpf]") && !mmap.start))
		return 0;
	mmap.is_data = second ? !(map.prot & PROT_EXEC) : misc & PERF_RECORD_MISC_MMAP_DATA;
	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		mmap.pid = PROCESS_KERNEL;
	else if (process_add_thread(walk->processes, walk->when, map.map.pid, map.map.tid))
		return -ENOMEM;
	if (second && misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		mmap.build_id = make_build_id(map.build_id, map.build_id_size);
	return process_add_mmap(walk->processes, &mmap);
}

static int take_comm(struct walk *walk, struct perfdata_blob body)
{
	bool exec = walk->record.misc & PERF_RECORD_MISC_COMM_EXEC;
	u64 *first_exec = &walk->recording->first_exec;
	struct perfdata_comm comm;

	if (!blob_take(&body, &comm, sizeof(comm)) || !name_in(body))
		return 0;
	if (exec && walk->when && (!*first_exec || walk->when < *first_exec))
		*first_exec = walk->when;
	return process_add_comm(walk->processes, walk->when, comm.pid, comm.tid, name_in(body),
				exec);
}

static int take_task(struct walk *walk, struct perfdata_blob body)
{
	struct perfdata_task task;

	if (!blob_take(&body, &task, sizeof(task)))
		return 0;
	if (walk->record.type == PERF_RECORD_EXIT)
		return process_add_thread(walk->processes, walk->when, task.pid, task.tid);
	return process_add_fork(walk->processes, walk->when, task.pid, task.tid, task.ppid,
				task.ptid);
}

static int take_build_id(struct process_table *processes, u16 misc, struct perfdata_blob body)
{
	struct perfdata_build_id entry;
	struct build_id id;

	if (!blob_take(&body, &entry, sizeof(entry)) || !name_in(body) || is_guest(misc))
		return 0;
	id = make_build_id(entry.id,
			   misc & PERFDATA_MISC_BUILD_ID_SIZE ? entry.size : BUILD_ID_MAX);
	return process_add_build_id(processes, name_in(body), &id);
}

/* A freed address is simply used again, so removals are ignored. */
static int take_ksymbol(struct walk *walk, struct perfdata_blob body)
{
	struct perfdata_ksymbol symbol;

	if (!blob_take(&body, &symbol, sizeof(symbol)) || !name_in(body) ||
	    symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return 0;
	return process_add_ksymbol(walk->processes, walk->when, symbol.start, symbol.size,
				   name_in(body));
}

static int take_kallsyms(struct walk *walk, struct perfdata_blob body)
{
	u32 size;

	if (!blob_take(&body, &size, sizeof(size)))
		return 0;
	return process_add_kallsyms(walk->processes, body.data, min(size, body.size));
}

static int add_switch(struct walk *walk, struct perfdata_comm previous, struct perfdata_comm next)
{
	struct cpu_switch change = { .time = walk->when,
				     .left = previous.tid == next.tid ? walk->when : UINT64_MAX,
				     .tid = next.tid,
				     .previous = previous.tid };
	bool starts_tracer = walk->record.type == PERF_RECORD_ITRACE_START;

	if (change.tid >= 0 && process_add_thread(walk->processes, walk->when, next.pid, next.tid))
		return -ENOMEM;
	if (walk->record.cpu >= 0 &&
	    !switches_add(&walk->recording->switches, walk->record.cpu, change, starts_tracer))
		return -ENOMEM;
	return 0;
}

static int take_switch(struct walk *walk, struct perfdata_blob body)
{
	const struct perfdata_comm nobody = { UINT32_MAX, UINT32_MAX };
	struct perfdata_comm self = { walk->record.pid, walk->record.tid };
	bool out = walk->record.misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct perfdata_comm other;

	/* A task's own record names no successor, and its trace runs on for a moment. */
	if (walk->record.type == PERF_RECORD_SWITCH)
		return add_switch(walk, out ? self : nobody, self);
	if (!blob_take(&body, &other, sizeof(other)))
		return 0;
	if (walk->record.type == PERF_RECORD_ITRACE_START)
		return add_switch(walk, nobody, other);
	if (out) {
		walk->switch_out = (typeof(walk->switch_out)){ walk->number, walk->record.cpu,
							       self.tid, other.tid };
		return add_switch(walk, self, other);
	}
	/* A switch in usually says only what the record before it did. */
	if (walk->switch_out.number && walk->switch_out.cpu == walk->record.cpu &&
	    walk->switch_out.number + 1 == walk->number && walk->switch_out.from == other.tid &&
	    walk->switch_out.to == self.tid)
		return 0;
	return add_switch(walk, other, self);
}

int sideband_take_record(struct walk *walk)
{
	struct perfdata_blob body = walk->record.body;

	switch (walk->record.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_mmap(walk, body);
	case PERF_RECORD_COMM:
		return take_comm(walk, body);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_task(walk, body);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		return take_switch(walk, body);
	case PERFDATA_BUILD_ID:
		return take_build_id(walk->processes, walk->record.misc, body);
	case PERF_RECORD_KSYMBOL:
		return take_ksymbol(walk, body);
	case PERFDATA_KALLSYMS:
		return take_kallsyms(walk, body);
	default:
		return 0;
	}
}

int sideband_take_features(const struct perfdata *file, struct process_table *processes)
{
	struct perfdata_blob kernel = file->features[FEATURE_OSRELEASE];
	struct perfdata_blob files = file->features[FEATURE_SIMPLEPERF_FILES];
	struct perfdata_blob ids = file->features[FEATURE_BUILD_ID];
	const char *arch = perfdata_string(file, FEATURE_ARCH);
	const char *release = blob_string(&kernel);
	struct perf_event_header header;
	int ret = 0;
	u64 size;

	while (!ret && blob_take(&ids, &header, sizeof(header)) && header.size >= sizeof(header)) {
		struct perfdata_blob body = { ids.data, header.size - sizeof(header) };

		if (!blob_skip(&ids, body.size))
			break;
		ret = take_build_id(processes, header.misc, body);
	}
	if (!ret && files.size)
		ret = process_add_simpleperf_files(processes, files.data, files.size);
	if (!ret && arch)
		ret = process_set_search(processes, IMAGE_ARCH, arch);
	if (ret || !release)
		return ret;
	if (blob_take(&kernel, &size, sizeof(size)) && size && size <= kernel.size)
		ret = process_add_vdso(processes, kernel.data, size);
	return ret ?: process_set_search(processes, IMAGE_RELEASE, release);
}
