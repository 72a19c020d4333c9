/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test PMU that belongs to one test, made and steered through the driver's netlink family.
 * Functions that return int give 0 or a negative errno.
 */
#ifndef PERF_CORE_PMU_H
#define PERF_CORE_PMU_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <uapi/test_pmu.h>

struct pmu {
	char name[32];
	__u32 type;
};

/* What a generic PMU writes to its AUX buffer; this is the value of attr.config. */
enum stream {
	STREAM_NONE,
	STREAM_SAMPLES, /* a record for each timer tick that passes the address filters */
	STREAM_LOADED,
};

/* @option is KEY=VALUE, or NULL. A PMU of the "etm" model is exclusive, and can be paused. */
int pmu_create(struct pmu *pmu, const char *model, const char *option);
/* Waits for the events of processes that are still exiting. */
int pmu_destroy(const struct pmu *pmu);

/*
 * Each AUX buffer that is mapped from now on receives @size bytes of pattern(), @chunk bytes to a
 * record. The driver waits while the buffer has no room for a whole chunk.
 */
int pmu_load(const struct pmu *pmu, size_t size, size_t chunk);
/* The same, but the bytes never end. */
int pmu_load_endless(const struct pmu *pmu, size_t chunk);
__u8 pattern(__u64 position);

/* The fault fires at its @at-th chance from now, or at once if it needs no chance and @at is 0. */
int pmu_fault(const struct pmu *pmu, enum test_pmu_fault fault, __u64 at);
/* The config words of the last event that reached the driver. */
int pmu_last_config(const struct pmu *pmu, __u64 config[TEST_PMU_NR_WORDS]);
/* The bytes that the driver has written, by its own count. */
__u64 pmu_delivered(const struct pmu *pmu);

/* An attribute for a disabled event that traces user code with the loaded bytes. */
struct perf_event_attr pmu_attr(const struct pmu *pmu);

/*
 * Calls @run with the driver loaded, and unloads it afterwards unless it was there before.
 * Skips without root, or without the driver.
 */
int run_with_driver(int (*run)(int argc, char **argv), int argc, char **argv);

#endif /* PERF_CORE_PMU_H */
