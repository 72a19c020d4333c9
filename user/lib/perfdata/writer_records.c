// SPDX-License-Identifier: MIT
/* Shorthands for the records that surround a trace. */
#include "perfdata/writer.h"

void writer_comm(struct writer *w, const struct writer_origin *origin, const char *comm, bool exec)
{
	struct perfdata_comm body = { origin->pid, origin->tid };

	writer_record(w, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0, &body,
		      sizeof(body), comm, origin);
}

void writer_mmap2(struct writer *w, const struct writer_origin *origin, u16 misc,
		  const struct perfdata_mmap2 *map, const char *path)
{
	writer_record(w, PERF_RECORD_MMAP2, misc, map, sizeof(*map), path, origin);
}

void writer_fork(struct writer *w, const struct writer_origin *origin, u32 pid, u32 tid)
{
	struct perfdata_task body = { pid, origin->pid, tid, origin->tid, origin->time };

	writer_record(w, PERF_RECORD_FORK, 0, &body, sizeof(body), NULL, origin);
}

void writer_exit(struct writer *w, const struct writer_origin *origin, u32 ppid)
{
	struct perfdata_task body = { origin->pid, ppid, origin->tid, ppid, origin->time };

	writer_record(w, PERF_RECORD_EXIT, 0, &body, sizeof(body), NULL, origin);
}

void writer_switch(struct writer *w, const struct writer_origin *origin, bool out,
		   const struct perfdata_comm *other)
{
	writer_record(w, other ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
		      out ? PERF_RECORD_MISC_SWITCH_OUT : 0, other, other ? sizeof(*other) : 0,
		      NULL, origin);
}

void writer_aux(struct writer *w, const struct writer_origin *origin, u64 offset, u64 size,
		u64 flags)
{
	struct perfdata_aux body = { offset, size, flags };

	writer_record(w, PERF_RECORD_AUX, 0, &body, sizeof(body), NULL, origin);
}

void writer_hw_id(struct writer *w, const struct writer_origin *origin, u64 hw_id)
{
	writer_record(w, PERF_RECORD_AUX_OUTPUT_HW_ID, 0, &hw_id, sizeof(hw_id), NULL, origin);
}

void writer_time_conv(struct writer *w, const struct perfdata_time_conv *conv)
{
	writer_record(w, PERFDATA_TIME_CONV, 0, conv, sizeof(*conv), NULL, NULL);
}

void writer_finished_round(struct writer *w)
{
	writer_record(w, PERFDATA_FINISHED_ROUND, 0, NULL, 0, NULL, NULL);
}

void writer_untraced(struct writer *w, enum perfdata_untraced why, int cpu, u64 ns,
		     const char *message)
{
	struct perfdata_auxtrace_error body = {
		.type = 1, .code = why, .cpu = cpu, .pid = -1, .tid = -1, .format = 1, .ip = ns
	};

	writer_record(w, PERFDATA_AUXTRACE_ERROR, 0, &body, sizeof(body), message, NULL);
}
