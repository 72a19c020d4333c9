/* SPDX-License-Identifier: MIT */
/*
 * PMUs, their named bit fields, and perf's event strings.
 *
 * A sysfs object owns its PMUs and must outlive the events parsed from it. It reads each PMU on
 * first use, so one thread at a time may use it and what came from it; separate sysfs objects
 * share nothing. Returned strings belong to the object that was asked, unless stated.
 * <pmukit/error.h> says how calls fail; any of them can fail with ENOMEM.
 */
#ifndef PMUKIT_EVENT_H
#define PMUKIT_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <pmukit/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;
struct pmukit_sysfs;
struct pmukit_pmu;
struct pmukit_events;
struct pmukit_event;

/* Who set a field. If its bits have several setters, the answer is the highest of them. */
enum pmukit_setter {
	PMUKIT_SET_BY_NOBODY,
	PMUKIT_SET_BY_DEFAULT,
	PMUKIT_SET_BY_ALIAS,
	PMUKIT_SET_BY_USER,
};

/**
 * pmukit_sysfs_open() - find the PMUs under @root/bus/event_source/devices
 * @root: NULL means $SYSFS_PATH, or else /sys
 *
 * PMUs that appear later are not seen. Fails as opendir() does.
 * Release the result with pmukit_sysfs_close(), which accepts NULL.
 */
struct pmukit_sysfs *pmukit_sysfs_open(const char *root, struct pmukit_error *err);
void pmukit_sysfs_close(struct pmukit_sysfs *sysfs);

/* The name of PMU number @index, from 0; NULL past the last. */
const char *pmukit_sysfs_pmu_name(const struct pmukit_sysfs *sysfs, size_t index);

/* The PMU with this name or second name. ENOENT: none; otherwise its type cannot be read. */
struct pmukit_pmu *pmukit_sysfs_pmu(struct pmukit_sysfs *sysfs, const char *name,
				    struct pmukit_error *err);

const char *pmukit_pmu_name(const struct pmukit_pmu *pmu);
uint32_t pmukit_pmu_type(const struct pmukit_pmu *pmu);

enum pmukit_pmu_kind {
	PMUKIT_PMU_OTHER,
	PMUKIT_PMU_CORE, /* a CPU's own, which serves the generic events */
	PMUKIT_PMU_CPUMASK, /* has a cpumask file: open one event on each of its CPUs */
};

enum pmukit_pmu_kind pmukit_pmu_kind(const struct pmukit_pmu *pmu);

/* Its CPU number @index, from 0; -1 past the last. A PMU that names none serves every CPU. */
int pmukit_pmu_cpu(const struct pmukit_pmu *pmu, size_t index);

/* The name of field, or event alias, number @index, from 0; NULL past the last. */
const char *pmukit_pmu_field_name(const struct pmukit_pmu *pmu, size_t index);
const char *pmukit_pmu_alias_name(const struct pmukit_pmu *pmu, size_t index);

/* The number of bits in @field; 0 if the PMU has no such field or its format is unusable. */
unsigned int pmukit_pmu_field_width(const struct pmukit_pmu *pmu, const char *field);

/* The bits of @field in config (@word 0) or in config1 to config4; 0 if it has none there. */
uint64_t pmukit_pmu_field_mask(const struct pmukit_pmu *pmu, const char *field, unsigned int word);

/* The text of caps/@name, or NULL. */
const char *pmukit_pmu_cap(const struct pmukit_pmu *pmu, const char *name);

/**
 * pmukit_events_parse() - turn a string such as "a/x=1/u,{b//,cycles}" into one or more events
 *
 * Errors carry the column. EINVAL: bad syntax, or a field whose format is unusable.
 * ENOENT: no such PMU, event or field. ERANGE: a value is too wide. EOPNOTSUPP: a tracepoint or
 * breakpoint. E2BIG: over 65,536 bytes or 16,384 events.
 * Release the result, and its events with it, with pmukit_events_free(), which accepts NULL.
 */
struct pmukit_events *pmukit_events_parse(struct pmukit_sysfs *sysfs, const char *text,
					  struct pmukit_error *err);
void pmukit_events_free(struct pmukit_events *events);

/* Event number @index, from 0; NULL past the last. */
struct pmukit_event *pmukit_events_at(const struct pmukit_events *events, size_t index);

/* Never NULL: a common event such as "cpu-clock" gets a PMU even if sysfs lists none for it. */
struct pmukit_pmu *pmukit_event_pmu(const struct pmukit_event *event);
/* Its name= term, or else its own part of the string. */
const char *pmukit_event_name(const struct pmukit_event *event);
/* The first event of its group; itself if it is in none. */
struct pmukit_event *pmukit_event_leader(const struct pmukit_event *event);
/* The text of its @sink term, or NULL. */
const char *pmukit_event_sink(const struct pmukit_event *event);
/* A count times the scale is in this unit. They are 1 and "" unless an alias gives them. */
double pmukit_event_scale(const struct pmukit_event *event);
const char *pmukit_event_unit(const struct pmukit_event *event);
/* Whether its alias says to count it once in each package. */
bool pmukit_event_is_per_package(const struct pmukit_event *event);
/* Whether its alias says that its value is a level, so that readings must not be subtracted. */
bool pmukit_event_is_snapshot(const struct pmukit_event *event);
/* Its modifier letters, then any others of its group, such as "uppW"; "" if it has none. */
const char *pmukit_event_modifiers(const struct pmukit_event *event);

/*
 * In the next four calls @field is one of the PMU's, or a whole word: "config" to "config4", or
 * "attrN". ENOENT: no such field. EINVAL: its format is unusable. ERANGE: @value is too wide.
 * A call that fails changes nothing.
 */

/* Read the field's bits, whoever set them. Returns 0. */
int pmukit_event_get(const struct pmukit_event *event, const char *field, uint64_t *value,
		     struct pmukit_error *err);

/* Replace the field's bits, as the user. Returns 0. */
int pmukit_event_set(struct pmukit_event *event, const char *field, uint64_t value,
		     struct pmukit_error *err);

/*
 * Offer a default. Returns 1 after replacing the field's bits, or 0 without a change if the user
 * or an alias set any of them, even to 0. A field that the PMU lacks also gives 0, not ENOENT,
 * so that one list of defaults serves old and new drivers.
 */
int pmukit_event_set_if_unset(struct pmukit_event *event, const char *field, uint64_t value,
			      struct pmukit_error *err);

/* Returns an enum pmukit_setter. */
int pmukit_event_setter(const struct pmukit_event *event, const char *field,
			struct pmukit_error *err);

/*
 * The event's own attribute, which the caller may change. It has room for Linux 7.3's 176 bytes,
 * whatever <linux/perf_event.h> says, so do not copy it by assignment. Each call sets its size to
 * the smallest version that holds everything in use.
 */
struct perf_event_attr *pmukit_event_attr(struct pmukit_event *event);

/*
 * perf_event_open() with that attribute. Returns a close-on-exec descriptor for the caller to
 * close, or the kernel's error. E2BIG: the kernel is too old for a field, which the message names.
 */
int pmukit_event_open(struct pmukit_event *event, pid_t pid, int cpu, int group_fd,
		      struct pmukit_error *err);

/**
 * pmukit_event_string() - the way back: an event string for an attribute of @pmu
 * @attr: is read up to its own size
 *
 * Parsing the result gives the same attribute. What no field, modifier or period= term covers is
 * written as a whole word. The caller frees the result with free().
 * E2BIG: @attr is larger than this library knows, and uses the excess.
 */
char *pmukit_event_string(const struct pmukit_pmu *pmu, const struct perf_event_attr *attr,
			  struct pmukit_error *err);

#ifdef __cplusplus
}
#endif

#endif /* PMUKIT_EVENT_H */
