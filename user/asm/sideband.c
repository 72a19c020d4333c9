// SPDX-License-Identifier: MIT
/* The records around the trace: threads, switches, mappings, trace IDs and losses. */
#include <sys/mman.h>

#include "asm/program.h"

u64 asm_tick(struct assembler *a)
{
	a->time = option_number(a, "time", a->time + 1, UINT64_MAX);
	return a->time;
}

static u32 pid_of(struct assembler *a, u32 tid)
{
	const struct asm_thread *thread = map_find(&a->threads, &tid);

	return thread ? thread->pid : tid;
}

struct writer_origin asm_origin(struct assembler *a, u32 tid, u32 cpu)
{
	const struct perfdata_time_conv *clock = &a->setup.clock;
	u64 low = a->time & (BIT(clock->shift) - 1);

	return (struct writer_origin){
		.pid = pid_of(a, tid),
		.tid = tid,
		.cpu = cpu,
		.time = clock->zero + (a->time >> clock->shift) * clock->mult +
			((low * clock->mult) >> clock->shift),
	};
}

/* The origin of a new record of the current thread. */
static struct writer_origin now(struct assembler *a)
{
	asm_tick(a);
	return asm_origin(a, a->tid, a->cpu);
}

static void note_thread(struct assembler *a, u32 tid, u32 pid, u32 parent)
{
	struct asm_thread *thread = map_get(&a->threads, &tid);

	if (asm_allocated(a, thread))
		*thread = (struct asm_thread){ tid, pid, parent ?: thread->parent };
}

static u32 take_tid(struct assembler *a)
{
	return take_number(a, "thread ID", 0, INT32_MAX);
}

static void write_comm(struct assembler *a, const char *name, bool exec)
{
	struct writer_origin origin = now(a);

	writer_comm(asm_writer(a), &origin, name, exec);
}

static void run_thread(struct assembler *a)
{
	const char *name;

	a->tid = take_tid(a);
	if (has_option(a, "pid"))
		note_thread(a, a->tid, option_number(a, "pid", 0, INT32_MAX), 0);
	name = take_optional_text(a);
	if (name)
		write_comm(a, name, false);
}

static void run_exec(struct assembler *a)
{
	write_comm(a, take_text(a, "name"), true);
}

static void run_fork(struct assembler *a)
{
	struct writer_origin origin = now(a);
	u32 tid = take_tid(a), pid = a->statement->keyword->variant ? origin.pid : tid;

	note_thread(a, tid, pid, origin.pid);
	writer_fork(asm_writer(a), &origin, pid, tid);
}

static void run_exit(struct assembler *a)
{
	const struct asm_thread *thread = map_find(&a->threads, &a->tid);
	struct writer_origin origin = now(a);

	writer_exit(asm_writer(a), &origin, thread && thread->parent ? thread->parent : 1);
}

static void write_switch(struct assembler *a, u32 tid, u32 other, bool out, bool per_task)
{
	struct writer_origin origin = asm_origin(a, tid, a->cpu);
	struct perfdata_comm peer = { pid_of(a, other), other };

	if (tid || !per_task)
		writer_switch(asm_writer(a), &origin, out, per_task ? NULL : &peer);
}

static void run_switch(struct assembler *a)
{
	u32 previous = asm_cpu(a)->running, next = take_tid(a);
	bool per_task = take_flag(a, "per-task");

	asm_tick(a);
	write_switch(a, previous, next, true, per_task);
	write_switch(a, next, previous, false, per_task);
	asm_cpu(a)->running = next;
	a->tid = next;
}

static void run_itrace_start(struct assembler *a)
{
	struct writer_origin origin = now(a);
	struct perfdata_comm body = { origin.pid, origin.tid };

	writer_record(asm_writer(a), PERF_RECORD_ITRACE_START, 0, &body, sizeof(body), NULL,
		      &origin);
}

static u16 take_cpumode(struct assembler *a)
{
	return take_flag(a, "kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void map_program(struct assembler *a, struct program *program, struct perfdata_mmap2 *map)
{
	program_load(a, program, option_number(a, "at", program->base, UINT64_MAX), &map->map);
	if (take_flag(a, "no-build-id"))
		return;
	map->build_id_size = program->build_id_size;
	memcpy(map->build_id, program->build_id, sizeof(map->build_id));
}

static void run_map(struct assembler *a)
{
	const char *name = take_text(a, "program or path"), *id = option_text(a, "build-id");
	struct program *program = program_find(a, name);
	struct writer_origin origin = now(a);
	struct perfdata_mmap2 map = { .prot = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE };
	u16 misc = take_cpumode(a);

	if (program) {
		map_program(a, program, &map);
		name = option_text(a, "path") ?: program->path;
	} else if (has_option(a, "at") && has_option(a, "size")) {
		map.map.start = option_number(a, "at", 0, UINT64_MAX);
	} else {
		asm_fail(a, "'%s' is not a program above, so it needs 'at=' and 'size='", name);
	}
	map.map.size = option_number(a, "size", map.map.size, UINT64_MAX);
	map.map.offset = option_number(a, "offset", map.map.offset, UINT64_MAX);
	map.map.pid = misc == PERF_RECORD_MISC_KERNEL ? UINT32_MAX : origin.pid;
	map.map.tid = misc == PERF_RECORD_MISC_KERNEL ? 0 : origin.tid;
	if (id) {
		memset(map.build_id, 0, sizeof(map.build_id));
		map.build_id_size = asm_hex(a, id, map.build_id, sizeof(map.build_id));
	}
	if (map.build_id_size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	writer_mmap2(asm_writer(a), &origin, misc, &map, name);
}

static void run_build_id(struct assembler *a)
{
	const char *name = take_text(a, "program or path");
	const struct program *program = program_find(a, name);
	u8 id[PERFDATA_BUILD_ID_MAX];
	size_t size = asm_hex(a, take_text(a, "ID"), id, sizeof(id));

	writer_add_build_id(asm_writer(a), program ? program->path : name, take_cpumode(a), id,
			    size);
}

static void run_hw_id(struct assembler *a)
{
	struct writer_origin origin = now(a);
	u8 id = take_number(a, "trace ID", 0, UINT8_MAX);
	u64 minor = option_number(a, "minor", has_option(a, "sink"), 15);
	u64 major = option_number(a, "major", 0, 15);
	u64 sink = option_number(a, "sink", 0, UINT32_MAX);

	asm_cpu(a)->trace_id = id & 0x7f;
	a->trace_id = id & 0x7f;
	writer_hw_id(asm_writer(a), &origin, major << 60 | CS_HW_ID(id, sink, minor));
}

static void run_lost(struct assembler *a)
{
	struct writer_origin origin = now(a);
	struct perfdata_lost body = { .count = take_number(a, "count", 0, UINT64_MAX) };

	writer_record(asm_writer(a), PERF_RECORD_LOST, 0, &body, sizeof(body), NULL, &origin);
}

static void run_round(struct assembler *a)
{
	writer_finished_round(asm_writer(a));
}

static void run_record(struct assembler *a)
{
	u32 type = take_number(a, "type", 0, UINT32_MAX);
	struct writer_origin origin = now(a);
	struct bytes body = {};

	take_bytes(a, &body);
	writer_record(asm_writer(a), type, option_number(a, "misc", 0, UINT16_MAX),
		      body.items ?: (u8 *)"", body.nr, NULL, type < PERFDATA_ATTR ? &origin : NULL);
	array_free(&body);
}

const struct keyword sideband_keywords[] = {
	{ "thread", run_thread, 0 },
	{ "exec", run_exec, 0 },
	{ "fork", run_fork, false },
	{ "clone", run_fork, true },
	{ "exit", run_exit, 0 },
	{ "switch", run_switch, 0 },
	{ "itrace-start", run_itrace_start, 0 },
	{ "map", run_map, 0 },
	{ "build-id", run_build_id, 0 },
	{ "hw-id", run_hw_id, 0 },
	{ "lost", run_lost, 0 },
	{ "round", run_round, 0 },
	{ "record", run_record, 0 },
	{},
};
