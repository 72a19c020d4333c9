/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The generic netlink protocol of the test_pmu module. Numbers here never change.
 *
 * Attributes are listed with each command: [optional], and repeated*. A request is one message,
 * and takes effect wholly or not at all. Extended ACK text is short, so a refusal is preceded by a
 * reply that holds its whole REASON. CREATE, DESTROY, LOAD, FAULT and ADD need CAP_SYS_ADMIN.
 * Without it, SEEN and WATCH report only events that the caller's user opened.
 *
 * CREATE	NAME [MODEL] FORMAT* ALIAS* CAP* OPTION* EVENT_RATE* FILE* [COUNTERS] [CPUS] [SEED]
 *		[STRICT]
 *		SEED scrambles the layout.
 * DESTROY	NAME
 * LIST		A dump. Each PMU gives NAME MODEL TYPE EVENTS [SEED] [STRICT] [COUNTERS] LOADED
 *		PRODUCED DELIVERED DROPPED CHUNKS FAULTS OVERSIZED.
 * SEEN		NAME [SEQUENCE]
 *		The reply is the last open, or the last before SEQUENCE: NAME SEQUENCE PID UID [CPU]
 *		ERROR [REASON] PERIOD CONFIG STRAY ATTR VALUE*, with a VALUE for each field.
 * WATCH	[NAME]
 *		Until it closes, the socket gets a SEEN message for each open, and a DESTROY
 *		message when PMU NAME or the module goes.
 * LOAD		NAME TRACE [CPU] [RATE] [CHUNK] [LOOP] TRACER* (DATA | BREAK)*
 *		The DATA attributes are joined in order; BREAK starts a new AUX record. A large
 *		message needs SO_SNDBUFFORCE. With NAME alone, it unloads every CPU.
 * FAULT	NAME FAULT [AT | ONE_IN] [SEED] [ERROR]
 *		With NAME alone, it clears every fault.
 * ADD		NAME TERMS NUMBER [CPU]
 *		Adds NUMBER to each running event that matches. The reply, EVENTS, counts them.
 */
#ifndef UAPI_TEST_PMU_H
#define UAPI_TEST_PMU_H

#define TEST_PMU_GENL_NAME    "test_pmu"
#define TEST_PMU_GENL_VERSION 1
/* A request that gives this as its version asks for the REASON of a refusal in a reply. */
#define TEST_PMU_VERSION_WITH_REASON 2

/* config, then config1 to config4 */
#define TEST_PMU_NR_WORDS 5

#define TEST_PMU_MAX_PMUS	  256
#define TEST_PMU_MAX_NAME	  63 /* characters in any name */
#define TEST_PMU_MAX_TEXT	  1023 /* characters in any other string */
#define TEST_PMU_MAX_FIELDS	  320
#define TEST_PMU_MAX_ITEMS	  2048 /* aliases; and likewise caps, options, rates and files */
#define TEST_PMU_MAX_RATE	  1000000 /* counts in a microsecond */
#define TEST_PMU_MAX_TRACERS	  1024
#define TEST_PMU_MAX_LOAD	  (64 << 20) /* bytes in one load */
#define TEST_PMU_MAX_LOADED	  (256 << 20) /* bytes in all */
#define TEST_PMU_MAX_USER_WATCHES 64

enum test_pmu_command {
	TEST_PMU_CMD_UNSPEC,
	TEST_PMU_CMD_CREATE,
	TEST_PMU_CMD_DESTROY,
	TEST_PMU_CMD_LIST,
	TEST_PMU_CMD_SEEN,
	TEST_PMU_CMD_WATCH,
	TEST_PMU_CMD_LOAD,
	TEST_PMU_CMD_FAULT,
	TEST_PMU_CMD_ADD,
};

enum test_pmu_attribute {
	TEST_PMU_A_UNSPEC,
	TEST_PMU_A_PAD,
	TEST_PMU_A_NAME, /* string */
	TEST_PMU_A_MODEL, /* string */
	TEST_PMU_A_FORMAT, /* string, FIELD=SPEC */
	TEST_PMU_A_ALIAS, /* string, NAME=TERMS */
	TEST_PMU_A_CAP, /* string, NAME=TEXT */
	TEST_PMU_A_OPTION, /* string, KEY=VALUE */
	TEST_PMU_A_CPUS, /* string, a CPU list */
	TEST_PMU_A_SEED, /* u64 */
	TEST_PMU_A_STRICT, /* flag */
	TEST_PMU_A_TYPE, /* u32, for perf_event_attr */
	TEST_PMU_A_EVENTS, /* u32, open now */
	TEST_PMU_A_LOADED, /* u64, bytes */
	TEST_PMU_A_PRODUCED, /* u64, bytes */
	TEST_PMU_A_DELIVERED, /* u64, bytes */
	TEST_PMU_A_DROPPED, /* u64, bytes */
	TEST_PMU_A_CHUNKS, /* u64, AUX records */
	TEST_PMU_A_FAULTS, /* u64, that fired */
	TEST_PMU_A_OVERSIZED, /* u64, replayed chunks that were larger than their ring */
	TEST_PMU_A_SEQUENCE, /* u64, from 1 for each PMU */
	TEST_PMU_A_PID, /* u32 */
	TEST_PMU_A_UID, /* u32 */
	TEST_PMU_A_CPU, /* u32 */
	TEST_PMU_A_ERROR, /* u32, a positive errno value or 0 */
	TEST_PMU_A_PERIOD, /* u64 */
	TEST_PMU_A_CONFIG, /* binary, a u64 for each word */
	TEST_PMU_A_STRAY, /* binary, likewise: the bits set outside every field */
	TEST_PMU_A_VALUE, /* nest: NAME NUMBER */
	TEST_PMU_A_NUMBER, /* u64 */
	TEST_PMU_A_TRACE, /* u32, enum test_pmu_trace */
	TEST_PMU_A_RATE, /* u64, bytes a second */
	TEST_PMU_A_CHUNK, /* u32, bytes */
	TEST_PMU_A_LOOP, /* flag */
	TEST_PMU_A_TRACER, /* nest: [CPU] VALUE*, with a VALUE for each register */
	TEST_PMU_A_DATA, /* binary */
	TEST_PMU_A_BREAK, /* flag */
	TEST_PMU_A_FAULT, /* u32, enum test_pmu_fault */
	TEST_PMU_A_AT, /* u64, from 1 */
	TEST_PMU_A_ONE_IN, /* u32 */
	TEST_PMU_A_EVENT_RATE, /* string, TERMS:N */
	TEST_PMU_A_FILE, /* string, PATH=TEXT */
	TEST_PMU_A_COUNTERS, /* u32, for each CPU */
	TEST_PMU_A_TERMS, /* string, such as "event=3,umask=1" */
	TEST_PMU_A_ATTR, /* binary, struct perf_event_attr */
	TEST_PMU_A_REASON, /* string */

	__TEST_PMU_A_COUNT,
	TEST_PMU_A_MAX = __TEST_PMU_A_COUNT - 1
};

enum test_pmu_trace {
	TEST_PMU_TRACE_NONE,
	TEST_PMU_TRACE_SPE,
	TEST_PMU_TRACE_ETM_FRAMES,
	TEST_PMU_TRACE_ETM_RAW,
};

enum test_pmu_fault {
	TEST_PMU_FAULT_NONE,
	TEST_PMU_FAULT_TRUNCATE, /* drop the chunk's second half; TRUNCATED */
	TEST_PMU_FAULT_COLLISION, /* COLLISION, with the chunk intact */
	TEST_PMU_FAULT_PARTIAL, /* cut the chunk's last record short; PARTIAL and TRUNCATED */
	TEST_PMU_FAULT_DAMAGE, /* change some of the chunk's bytes; no flag */
	TEST_PMU_FAULT_REFUSE_OPEN, /* perf_event_open() fails with ERROR */
	TEST_PMU_FAULT_REFUSE_BUFFER, /* mmap() of the AUX area fails with ENOMEM */
	TEST_PMU_FAULT_NEVER_SCHEDULE, /* the event gets no counter */
	TEST_PMU_FAULT_UNPLUG, /* the PMU goes at once, and perf revokes its events */

	__TEST_PMU_FAULT_COUNT,
	TEST_PMU_FAULT_MAX = __TEST_PMU_FAULT_COUNT - 1
};

#endif /* UAPI_TEST_PMU_H */
