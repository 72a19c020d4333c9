/* SPDX-License-Identifier: MIT */
/* One PMU: read from sysfs, or built from the format definitions in a recording. */
#ifndef EVENT_PMU_H
#define EVENT_PMU_H

#include <pmukit/event.h>

#include "event/cpus.h"
#include "event/format.h"

#define PMU_MAX_FIELDS 1024

struct pmu_field {
	char *name;
	char *text; /* the format file, trimmed */
	struct format format; /* no bits if @text does not parse */
};

struct pmu_alias {
	char *name;
	bool loaded; /* the rest is read by pmu_load_alias() */
	char *terms;
	char *unit; /* or NULL */
	double scale;
	bool per_pkg;
	bool snapshot;
};

struct pmu_cap {
	char *name;
	char *value;
};

struct pmukit_pmu {
	struct pmukit_sysfs *sysfs; /* NULL if made by pmu_new() */
	char *name;
	bool loaded; /* the rest is read by pmu_load() */
	struct pmukit_error *failure; /* why that failed, or NULL */
	u32 type;
	bool is_core;
	bool off_sysfs; /* made for one event, which owns it, because sysfs has none */
	char *second_name; /* its "alias" file, or NULL */
	struct cpus cpus; /* from "cpumask" or "cpus"; empty if it names none */
	bool has_cpumask;
	/* Each is sorted by name, ignoring case. */
	ARRAY(struct pmu_field) fields;
	ARRAY(struct pmu_alias) aliases;
	ARRAY(struct pmu_cap) caps;
};

/* A PMU with no fields and no sysfs. NULL if memory ran out. */
struct pmukit_pmu *pmu_new(const char *name, u32 type);
/* E2BIG past PMU_MAX_FIELDS. A @text that does not parse gives a field with no bits. */
int pmu_add_field(struct pmukit_pmu *pmu, const char *name, const char *text,
		  struct pmukit_error *err);
void pmu_free(struct pmukit_pmu *pmu);

/* These do nothing the second time. PMUs from the public calls and from events are loaded. */
int pmu_load(struct pmukit_pmu *pmu, struct pmukit_error *err);
int pmu_load_alias(const struct pmukit_pmu *pmu, struct pmu_alias *alias, struct pmukit_error *err);

/* By exact name, or else the only one that differs just in case; or NULL. */
const struct pmu_field *pmu_field(const struct pmukit_pmu *pmu, const char *name);
struct pmu_alias *pmu_alias(const struct pmukit_pmu *pmu, const char *name);
const struct pmu_field *pmu_exact_field(const struct pmukit_pmu *pmu, const char *name);

/* 0, or -EINVAL and the reason if @field has no bits. */
int pmu_field_check(const struct pmukit_pmu *pmu, const struct pmu_field *field,
		    struct pmukit_error *err);

/* The bits of a word of the attribute that belong to some field. */
u64 pmu_bits_in_fields(const struct pmukit_pmu *pmu, unsigned int word);

/* By name, as perf tells them: "arm_spe_*" and "cs_etm". */
bool pmu_is_spe(const struct pmukit_pmu *pmu);
bool pmu_is_etm(const struct pmukit_pmu *pmu);

#endif /* EVENT_PMU_H */
