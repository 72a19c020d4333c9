/* SPDX-License-Identifier: MIT */
/*
 * Writing perf.data, in the file or the pipe layout.
 *
 * Describe the events, the PMUs and the machine first; then write records; then finish. Records go
 * out in the order given, unchecked, so a caller can make an odd file on purpose. The first failure
 * sticks and turns later calls into no-ops: writer_flush() and writer_finish() report it.
 */
#ifndef PERFDATA_WRITER_H
#define PERFDATA_WRITER_H

#include <sys/uio.h>

#include "base/error.h"
#include "perfdata/format.h"

struct writer;

/*
 * @fd stays the caller's. For the file layout it is an empty regular file, open for reading and
 * writing. @name is for messages, and must outlive the writer.
 */
struct writer *writer_new(int fd, const char *name, bool pipe, struct pmukit_error *err);
/* Hand all that was written to the kernel, so that it survives this process. */
int writer_flush(struct writer *w, struct pmukit_error *err);
/* Add the index and the feature table, and mark the file as complete. */
int writer_finish(struct writer *w, struct pmukit_error *err);
void writer_free(struct writer *w);
/* The bytes written so far. */
u64 writer_size(const struct writer *w);

/* Before the first record. */

/*
 * @attr is a perf_event_attr as long as its own size field says. It is stored at the smallest size
 * that loses nothing, as perf refuses one larger than its own. The first event decides the trailer
 * of the kernel records that are built below. With a NULL @name there is no FEATURE_EVENT_DESC.
 */
void writer_add_event(struct writer *w, const void *attr, const char *name, const u64 *ids,
		      size_t nr_ids);
void writer_add_pmu(struct writer *w, const char *name, u32 type);
/* These two describe the PMU that was added last. @spec is a format file's line. */
void writer_add_cap(struct writer *w, const char *name, const char *value);
void writer_add_format(struct writer *w, const char *field, const char *spec);

void writer_set_feature(struct writer *w, enum perfdata_feature feature, const void *body,
			size_t size);
/* For HOSTNAME, OSRELEASE, VERSION, ARCH, CPUDESC and CPUID. */
void writer_set_string(struct writer *w, enum perfdata_feature feature, const char *text);
/* Sets OSRELEASE, with the vDSO after the string, where perf does not look. */
void writer_set_kernel(struct writer *w, const char *release, const void *vdso, size_t size);
void writer_set_cpus(struct writer *w, u32 available, u32 online);
void writer_set_cmdline(struct writer *w, char *const *argv);
/* A NUMA node, without which perf c2c reads nothing. @cpus is a list such as "0-3,8". */
void writer_add_node(struct writer *w, u32 node, u64 total_kib, u64 free_kib, const char *cpus);
/* From now on, pack the kernel's records with zstd at @level. Trace is not packed. */
void writer_compress(struct writer *w, int level);

/* At any time. @cpumode is PERF_RECORD_MISC_USER or _KERNEL. */
void writer_add_build_id(struct writer *w, const char *path, u16 cpumode, const u8 *id,
			 size_t size);

/* Records. */

/* The trailer of a kernel record: who was running, when and where. ID 0 is the first event's. */
struct writer_origin {
	u32 pid, tid;
	u64 time;
	u32 cpu;
	u64 id;
};

/* Bytes as they are. */
void writer_raw(struct writer *w, const void *data, size_t size);
/* Whole kernel records in two parts, as a ring has them. They are compressed if @may_pack. */
void writer_ring(struct writer *w, const struct iovec parts[2], bool may_pack);

/* perf looks for the records that describe CoreSight trace only outside compressed ones. */
static inline bool writer_may_pack(u32 type)
{
	return type < PERFDATA_ATTR && type != PERF_RECORD_AUX &&
	       type != PERF_RECORD_AUX_OUTPUT_HW_ID;
}

/*
 * Any record: @body, then @name unless it is NULL, padding to a multiple of 8, and the trailer
 * unless @origin is NULL. The rest are shorthands for this one.
 */
void writer_record(struct writer *w, u32 type, u16 misc, const void *body, size_t size,
		   const char *name, const struct writer_origin *origin);

/* Names the thread in @origin. */
void writer_comm(struct writer *w, const struct writer_origin *origin, const char *comm, bool exec);
/* @misc is the cpumode, with PERF_RECORD_MISC_MMAP_BUILD_ID if @map holds one. */
void writer_mmap2(struct writer *w, const struct writer_origin *origin, u16 misc,
		  const struct perfdata_mmap2 *map, const char *path);
/* The thread in @origin makes the thread @tid of process @pid. */
void writer_fork(struct writer *w, const struct writer_origin *origin, u32 pid, u32 tid);
/* The thread in @origin, a child of @ppid, ends. */
void writer_exit(struct writer *w, const struct writer_origin *origin, u32 ppid);
/*
 * The thread in @origin leaves or enters its CPU. With @other, the thread that comes next or went
 * before, the record is a SWITCH_CPU_WIDE.
 */
void writer_switch(struct writer *w, const struct writer_origin *origin, bool out,
		   const struct perfdata_comm *other);
void writer_aux(struct writer *w, const struct writer_origin *origin, u64 offset, u64 size,
		u64 flags);
/* @hw_id comes from CS_HW_ID(). */
void writer_hw_id(struct writer *w, const struct writer_origin *origin, u64 hw_id);

/* perf needs this before writer_auxtrace_info(), and that before any trace. */
void writer_time_conv(struct writer *w, const struct perfdata_time_conv *conv);
void writer_auxtrace_info(struct writer *w, enum perfdata_auxtrace_kind kind, const u64 *words,
			  size_t nr_words);
/*
 * A buffer of trace, in @nr_parts pieces. The writer works out the size and the reference, so
 * @where gives only the offset, ring, thread and CPU.
 */
void writer_auxtrace(struct writer *w, const struct perfdata_auxtrace *where,
		     const struct iovec *parts, size_t nr_parts);
/* Say that @ns of CPU time went unrecorded, on @cpu or with -1 on all. perf shows @message. */
void writer_untraced(struct writer *w, enum perfdata_untraced why, int cpu, u64 ns,
		     const char *message);
void writer_finished_round(struct writer *w);

#endif /* PERFDATA_WRITER_H */
