/* SPDX-License-Identifier: MIT */
/* A sysfs root: its PMUs, and reading any file under it. */
#ifndef EVENT_SYSFS_H
#define EVENT_SYSFS_H

#include "event/name.h"
#include "event/pmu.h"

#define SYSFS_PMUS	  "bus/event_source/devices"
#define SYSFS_ONLINE_CPUS "devices/system/cpu/online"
#define SYSFS_MAX_FILE	  65536

struct pmukit_sysfs {
	char *root;
	/* In perf's order but for core PMUs. Only names, until pmu_load(). */
	ARRAY(struct pmukit_pmu *) pmus;
};

struct names {
	char **items;
	size_t nr;
	size_t room;
};

/* $SYSFS_PATH, or else /sys. */
const char *sysfs_default_root(void);

/* By name or second name, and perhaps not loaded; NULL if there is none. */
struct pmukit_pmu *sysfs_find_exactly(struct pmukit_sysfs *sysfs, const char *name);
/* Likewise into @found; fails if several match. */
int sysfs_find_in_any_case(struct pmukit_sysfs *sysfs, const char *name, struct pmukit_pmu **found,
			   struct pmukit_error *err);
/* Say that there is no such PMU, and suggest one; returns -ENOENT. */
int sysfs_no_pmu(const struct pmukit_sysfs *sysfs, const char *name, struct pmukit_error *err);

/* Whether @pattern is a glob for the PMU, or its name without a number. */
bool pmu_matches(const struct pmukit_pmu *pmu, const char *pattern, bool any_case);

/* In these, the printf arguments give a path under the root. A missing one is ENOENT. */

/* The file's text without white space around it, for the caller to free. */
__printf(3, 4) char *sysfs_read(const struct pmukit_sysfs *sysfs, struct pmukit_error *err,
				const char *path, ...);
/* Decimal, or hex after 0x. */
__printf(4, 5) int sysfs_read_u64(const struct pmukit_sysfs *sysfs, u64 *value,
				  struct pmukit_error *err, const char *path, ...);
__printf(4, 5) int sysfs_read_cpus(const struct pmukit_sysfs *sysfs, struct cpus *cpus,
				   struct pmukit_error *err, const char *path, ...);
__printf(2, 3) bool sysfs_exists(const struct pmukit_sysfs *sysfs, const char *path, ...);
/* A directory's entries but for hidden ones, sorted. Release them with names_free(). */
__printf(4, 5) int sysfs_list(const struct pmukit_sysfs *sysfs, struct names *names,
			      struct pmukit_error *err, const char *path, ...);
void names_free(struct names *names);

/* The same for a file of @pmu: pmu_read_u64(pmu, &id, err, "cpu%d/trcidr/trcidr0", cpu). */
#define pmu_read(pmu, err, path, ...) \
	sysfs_read((pmu)->sysfs, err, SYSFS_PMUS "/%s/" path, (pmu)->name, ##__VA_ARGS__)
#define pmu_read_u64(pmu, value, err, path, ...) \
	sysfs_read_u64((pmu)->sysfs, value, err, SYSFS_PMUS "/%s/" path, (pmu)->name, ##__VA_ARGS__)
#define pmu_has_file(pmu, path, ...) \
	sysfs_exists((pmu)->sysfs, SYSFS_PMUS "/%s/" path, (pmu)->name, ##__VA_ARGS__)
#define pmu_list(pmu, names, err, path, ...) \
	sysfs_list((pmu)->sysfs, names, err, SYSFS_PMUS "/%s/" path, (pmu)->name, ##__VA_ARGS__)

#endif /* EVENT_SYSFS_H */
