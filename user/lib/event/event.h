/* SPDX-License-Identifier: MIT */
/* A parsed event: its attribute, who set each bit, and what the attribute cannot hold. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include <pmukit/event.h>

#include "event/pmu.h"

/* Modifiers and terms that ask something of the tool, not of the kernel. */
struct event_options {
	bool max_precise; /* P */
	bool sample_read; /* S */
	bool weak_group; /* W */
	bool bpf_counter; /* b */
	bool retire_latency; /* R */
	bool no_regroup; /* X */
	bool percore;
	bool has_ratio; /* ratio-to-prev= */
	u64 max_events; /* nr=, or 0 */
};

struct pmukit_event {
	struct pmukit_pmu *pmu;
	struct pmukit_event *leader; /* itself, unless it follows one in a group */
	bool in_group; /* written in braces, even alone */
	char *name;
	char *group_name; /* on a leader, or NULL */
	char *metric_id; /* or NULL */
	char *sink; /* or NULL */
	struct cpus *cpus; /* cpu= terms, or NULL */
	const struct pmu_alias *alias; /* or NULL */
	double scale;
	const char *unit;
	struct event_options options;
	char modifiers[20]; /* each letter once, but 'p' up to three times */
	/* Who gave period= or freq=; perf lets -c and -F beat an alias but not the user. */
	enum pmukit_setter period_setter;

	/* Modifiers and built-in terms are in here too, and count as set by the user. */
	union event_attr attr;
	u64 user_bits[ATTR_WORDS]; /* typed, or from an alias */
	u64 typed_bits[ATTR_WORDS];
	u64 default_bits[ATTR_WORDS];
};

struct pmukit_events {
	ARRAY(struct pmukit_event *) list;
};

enum pmukit_setter event_setter_of(const struct pmukit_event *event, const struct format *format);

/* A field's value, or 0 if the PMU lacks it. */
u64 event_value(const struct pmukit_event *event, const char *field);

/*
 * For a tool that fills in a copy of the attribute: put back into @attr every bit that the event
 * string or a default set. With @keep_period, the period and the freq flag stay as they are.
 */
void event_restore_bits(const struct pmukit_event *event, union event_attr *attr, bool keep_period);

/*
 * perf_event_open() of @attr, after giving it its least size; a close-on-exec descriptor or a
 * negative errno. @pmu, which may be NULL, names the field if the kernel is too old for it.
 */
int attr_open(union event_attr *attr, const struct pmukit_pmu *pmu, pid_t pid, int cpu,
	      int group_fd, struct pmukit_error *err);
/* Likewise, with the system call's PERF_FLAG_* @flags. */
int attr_open_with(union event_attr *attr, const struct pmukit_pmu *pmu, pid_t pid, int cpu,
		   int group_fd, unsigned long flags, struct pmukit_error *err);

/*
 * "pmu/field=value,.../modifiers" for people: as pmukit_event_string(), but without what a
 * recorder fills in (sample_type and the like). The caller frees it; NULL if memory ran out.
 */
char *attr_describe(const struct pmukit_pmu *pmu, const union event_attr *attr);

#endif /* EVENT_EVENT_H */
