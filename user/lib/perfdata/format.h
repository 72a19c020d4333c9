/* SPDX-License-Identifier: MIT */
/*
 * The layout of perf.data, shared by the reader and the writer. Integers have the writer's byte
 * order, and records in a file need not be aligned. Kernel records and flags that Linux 6.1 knows
 * keep their PERF_* names from <linux/perf_event.h>.
 */
#ifndef PERFDATA_FORMAT_H
#define PERFDATA_FORMAT_H

#include <linux/perf_event.h>

#include "base/base.h"

#define PERFDATA_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

struct perfdata_section {
	u64 offset;
	u64 size;
};

/* The pipe layout: this header, then only records. */
struct perfdata_pipe_header {
	u64 magic;
	u64 size;
};

/*
 * The file layout. An attribute entry is a perf_event_attr, then a section that holds its u64 IDs.
 * After the data comes one section for each feature bit that is set, in bit order.
 *
 * A data size of 0 marks a recording that was never finished: its records run to the end of the
 * file. In such a file of ours they open with the features, as PERFDATA_FEATURE records.
 */
struct perfdata_file_header {
	u64 magic;
	u64 size;
	u64 attr_entry_size;
	struct perfdata_section attrs;
	struct perfdata_section data;
	struct perfdata_section unused;
	u64 features[4];
};

/* A string is a u32 length, then that many bytes: the text, and NULs up to a multiple of 64. */
#define PERFDATA_STRING_ALIGN 64

enum perfdata_feature {
	FEATURE_BUILD_ID = 2, /* struct perfdata_build_id entries */
	FEATURE_HOSTNAME = 3, /* string */
	FEATURE_OSRELEASE =
		4, /* string; in our files, then u64 size and that kernel's vDSO image */
	FEATURE_VERSION = 5, /* string */
	FEATURE_ARCH = 6, /* string, as uname -m */
	FEATURE_NRCPUS = 7, /* u32 available, u32 online */
	FEATURE_CPUDESC = 8, /* string */
	FEATURE_CPUID = 9, /* string; on arm64 the MIDR in hex */
	FEATURE_TOTAL_MEM = 10, /* u64 KiB */
	FEATURE_CMDLINE = 11, /* u32 count, strings */
	FEATURE_EVENT_DESC = 12, /* u32 count, u32 attr size; each: attr, u32 IDs, name, u64 IDs */
	FEATURE_NUMA_TOPOLOGY =
		14, /* u32 count; each: u32 node, u64 total and free KiB, CPU list */
	FEATURE_BRANCH_STACK = 15, /* only its presence counts */
	FEATURE_PMU_MAPPINGS = 16, /* u32 count; each: u32 type, name */
	FEATURE_AUXTRACE = 18, /* u64 count; each: the section of a struct perfdata_auxtrace */
	FEATURE_DIR_FORMAT = 24, /* u64 version */
	FEATURE_COMPRESSED = 27, /* u32 version, type, level, ratio, buffer size */
	FEATURE_CLOCK_DATA = 29, /* u32 version, u32 clock, u64 wall ns, u64 that clock's ns */
	FEATURE_PMU_CAPS = 31, /* u32 count; each: u32 caps, a name and value for each, PMU name */
	/* simpleperf's own */
	FEATURE_SIMPLEPERF_FILES = 132, /* the symbols that were hit, as protobuf messages */
	FEATURE_SIMPLEPERF_MAPS =
		134, /* records of what ran before a system-wide recording began */
	FEATURE_BITS = 256,
};

/*
 * A PMU's format definitions travel among its FEATURE_PMU_CAPS, which perf carries along as plain
 * text: the name is this prefix and the field, and the value is the format file's line. No real
 * capability can clash, since a file name holds no slash.
 */
#define PERFDATA_FORMAT_CAP "format/"

/*
 * Likewise on a trace PMU: the recorder ran inside a PID namespace. The records then have that
 * namespace's thread IDs, and any context IDs in the trace have the host's.
 */
#define PERFDATA_PID_NAMESPACE_CAP "record/pid_namespace"

/* Records made by the tool. They have no sample_id trailer, and take effect at once. */
enum perfdata_record_type {
	PERFDATA_ATTR = 64, /* a perf_event_attr, then u64 IDs */
	PERFDATA_TRACING_DATA = 66, /* u32 size, u32 spare; that many bytes follow the record */
	PERFDATA_BUILD_ID = 67,
	PERFDATA_FINISHED_ROUND = 68,
	PERFDATA_ID_INDEX = 69, /* u64 count, then struct perfdata_id_entry */
	PERFDATA_AUXTRACE_INFO = 70,
	PERFDATA_AUXTRACE = 71,
	PERFDATA_AUXTRACE_ERROR = 72,
	PERFDATA_TIME_CONV = 79,
	PERFDATA_FEATURE = 80, /* u64 feature, then its body */
	PERFDATA_COMPRESSED = 81, /* zstd bytes */
	PERFDATA_FINISHED_INIT = 82,
	PERFDATA_COMPRESSED2 = 83, /* u64 size, zstd bytes, padding */
	/* simpleperf's own */
	PERFDATA_KALLSYMS = 32769, /* u32 size, text */
	PERFDATA_SPLIT = 32772, /* part of a record that is too large for a header's size */
	PERFDATA_SPLIT_END = 32773,
};

/*
 * The bodies of records: each follows a struct perf_event_header. A name, where there is one,
 * comes next, padded with NULs to a multiple of 8; and last, in a kernel record, the trailer.
 */

struct perfdata_comm { /* and a name; also all of ITRACE_START and SWITCH_CPU_WIDE */
	u32 pid, tid;
};

struct perfdata_task { /* FORK and EXIT */
	u32 pid, ppid, tid, ptid;
	u64 time;
};

struct perfdata_mmap { /* and a name */
	u32 pid, tid;
	u64 start, size, offset;
};

#define PERFDATA_BUILD_ID_MAX 20

struct perfdata_mmap2 { /* and a name */
	struct perfdata_mmap map;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size;
			u8 spare[3];
			u8 build_id[PERFDATA_BUILD_ID_MAX];
		};
	};
	u32 prot, flags;
};

struct perfdata_lost {
	u64 id, count;
};

struct perfdata_ksymbol { /* and a name */
	u64 start;
	u32 size;
	u16 kind, flags;
};

struct perfdata_aux {
	u64 offset; /* with PERF_AUX_FLAG_OVERWRITE, of the end of the data */
	u64 size;
	u64 flags;
};

/* Without this bit in misc, @size is not valid and the ID is padded with zeros. */
#define PERFDATA_MISC_BUILD_ID_SIZE (1 << 15)

struct perfdata_build_id { /* and a name */
	s32 pid; /* -1 for the host */
	u8 id[PERFDATA_BUILD_ID_MAX];
	u8 size;
	u8 spare[3];
};

struct perfdata_id_entry {
	u64 id, ring, cpu, tid;
};

/* @size bytes of trace, padded with zeros to a multiple of 8, follow outside the record. */
struct perfdata_auxtrace {
	u64 size;
	u64 offset; /* in the ring, as a running count: the scale of struct perfdata_aux */
	u64 reference; /* unique */
	u32 ring;
	s32 tid; /* -1 for any */
	s32 cpu; /* -1 for a ring that follows a thread */
	u32 spare;
};

struct perfdata_auxtrace_error { /* and a message of under 64 bytes */
	u32 type; /* 1 */
	u32 code;
	s32 cpu, pid, tid;
	u32 format; /* 1 */
	u64 ip;
	u64 time;
};

/* Our codes for time that was not recorded. In place of @ip is its length, in ns of CPU time. */
enum perfdata_untraced {
	PERFDATA_UNTRACED_DRAIN = 0x100, /* every tracer was stopped, to drain a sink */
	PERFDATA_UNTRACED_CPU, /* @cpu came online during the recording */
};

struct perfdata_time_conv {
	u64 shift, mult, zero;
	/* Old files end here. */
	u64 cycles, mask;
	u8 cap_user_time_zero;
	u8 cap_user_time_short;
	u8 spare[6];
};

struct perfdata_auxtrace_info { /* and u64 words */
	u32 kind;
	u32 spare;
};

enum perfdata_auxtrace_kind {
	AUXTRACE_INTEL_PT = 1,
	AUXTRACE_INTEL_BTS = 2,
	AUXTRACE_CORESIGHT = 3,
	AUXTRACE_SPE = 4,
};

/* SPE, version 1: exactly these words. The MIDR is in FEATURE_CPUID. */
enum {
	SPE_INFO_V1_PMU_TYPE,
	SPE_INFO_V1_PER_CPU,
	SPE_INFO_V1_WORDS
};

/* SPE, version 2: a header, then blocks of one size, a CPU each. */
enum {
	SPE_INFO_VERSION,
	SPE_INFO_HEADER_WORDS,
	SPE_INFO_PMU_TYPE,
	SPE_INFO_CPUS,
	SPE_INFO_WORDS
};

enum {
	SPE_CPU_MAGIC,
	SPE_CPU_NUMBER,
	SPE_CPU_COUNT, /* of the words that follow */
	SPE_CPU_MIDR,
	SPE_CPU_PMU_TYPE, /* all ones if no SPE PMU covers the CPU */
	SPE_CPU_MIN_INTERVAL,
	SPE_CPU_EVENT_FILTER,
	SPE_CPU_WORDS,
};

#define SPE_INFO_MAGIC UINT64_C(0x1010101010101010)

/* CoreSight: a header, then a block for each CPU. Version 2 lets HW_ID records give trace IDs. */
enum {
	CS_INFO_VERSION,
	CS_INFO_TYPE_CPUS /* type << 32 | CPUs */,
	CS_INFO_SNAPSHOT,
	CS_INFO_WORDS
};

/* A block opens with these, but version 0 has no count. Registers follow, as the magic says. */
enum {
	CS_CPU_MAGIC,
	CS_CPU_NUMBER,
	CS_CPU_COUNT,
	CS_CPU_WORDS
};

#define CS_MAGIC_ETM3 UINT64_C(0x3030303030303030) /* PTM too */
#define CS_MAGIC_ETM4 UINT64_C(0x4040404040404040)
#define CS_MAGIC_ETE  UINT64_C(0x5050505050505050)

enum {
	CS_ETM3_ETMCR,
	CS_ETM3_TRACEIDR,
	CS_ETM3_ETMCCER,
	CS_ETM3_ETMIDR,
	CS_ETM3_WORDS
};

enum {
	CS_ETM4_TRCCONFIGR,
	CS_ETM4_TRCTRACEIDR,
	CS_ETM4_TRCIDR0,
	CS_ETM4_TRCIDR1,
	CS_ETM4_TRCIDR2,
	CS_ETM4_TRCIDR8,
	CS_ETM4_TRCAUTHSTATUS,
	CS_ETM4_TS_SOURCE, /* signed; older files end before it */
	CS_ETM4_WORDS,
};

/* ETE has the words of ETMv4 up to TRCAUTHSTATUS. */
enum {
	CS_ETE_TRCDEVARCH = CS_ETM4_TS_SOURCE,
	CS_ETE_TS_SOURCE,
	CS_ETE_WORDS
};

/* The ID that the driver prefers for a CPU; there are only 48 such. */
#define CS_LEGACY_TRACE_ID(cpu) (0x10 + 2 * ((cpu) % 48))

/* The u64 of a PERF_RECORD_AUX_OUTPUT_HW_ID record. Version 0.0 has no sink. */
#define CS_HW_ID_TRACE_ID(v)		((u8)(v))
#define CS_HW_ID_SINK(v)		((u32)((v) >> 8))
#define CS_HW_ID_MINOR(v)		((u8)((v) >> 56 & 0xf))
#define CS_HW_ID_MAJOR(v)		((u8)((v) >> 60))
#define CS_HW_ID(trace_id, sink, minor) ((u64)(minor) << 56 | (u64)(sink) << 8 | (trace_id))

#endif /* PERFDATA_FORMAT_H */
