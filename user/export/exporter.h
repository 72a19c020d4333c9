/* SPDX-License-Identifier: MIT */
/*
 * What the formats share. A format collects either the flow of control within each program, or
 * call stacks, and then writes what was collected.
 */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include <stdio.h>

#include "export/export.h"
#include "base/intern.h"
#include "trace/calls.h"

/* One end of a branch that lies in another program. */
#define OUTSIDE UINT64_MAX

/* A run's first and last instruction, or a branch and its target: the program's own addresses. */
struct flow {
	struct flow_key {
		u64 from, to;
	} key;
	u64 count;
	u64 mispredicts; /* of a branch */
	u64 falls; /* of a run: the times that it went on at @next */
	u64 calls; /* the times that it was, or ended in, a call */
	u64 next; /* of a run: the instruction after it */
};

struct flow_list {
	struct flow *items;
	size_t nr;
	size_t room;
	size_t nr_settled; /* when it was last sorted */
};

/* A program as all the recordings know it: by its build ID, or else by its path. */
struct profile {
	struct image *image;
	bool chosen;
	bool has_content;
	/* Sorted, with each key once, only after export_settle_flow(). */
	struct flow_list runs, branches;
};

/* Stack 0 is empty, and the first frame of the others is a thread's name. */
struct stack {
	struct stack_key {
		u64 parent; /* an index below this stack's */
		const char *name;
		struct profile *profile; /* NULL for a thread, and for code in no mapping */
	} key;
	u64 instructions;
	bool shown; /* set by export_show_stacks() */
};

struct export_format {
	const char *suffix;
	bool takes_spe;
	bool combines; /* one file can hold several programs */
	int (*collect)(struct exporter *e, struct trace *trace, struct pmukit_error *err);
	/* Why a program in which code ran still has no profile, or NULL. May itself be NULL. */
	const char *(*obstacle)(struct profile *profile);
	/* Returns 0 or a negative errno. With @combines, a NULL @profile means them all. */
	int (*write)(struct exporter *e, struct profile *profile, FILE *out);
};

extern const struct export_format bolt_format, autofdo_format, profgen_format, lcov_format;
extern const struct export_format folded_format, perfetto_format;

struct exporter {
	const struct export_options *options;
	const struct export_format *format;
	enum trace_kind kind;
	unsigned int inputs;

	ARRAY(struct profile *) profiles;
	struct map identities; /* finds them by build ID or path */
	struct map images; /* and by the images of the current trace */
	bool needs_trace;
	ARRAY(struct trace *) traces;

	struct interned names;
	struct map stacks;
	ARRAY(u32) node_stacks; /* for each call node of the current trace */
	struct timeline *timeline;
};

static inline struct stack *export_stack(const struct exporter *e, size_t index)
{
	return map_at(&e->stacks, index);
}

/* exporter.c. NULL if memory ran out. */
struct profile *export_profile(struct exporter *e, struct image *image);

/* flow.c */
int export_collect_flow(struct exporter *e, struct trace *trace, struct pmukit_error *err);
/* Sort, and add the branches by which other programs called @profile. 0 or -ENOMEM. */
int export_settle_flow(struct profile *profile, enum trace_kind kind);
const char *export_flow_obstacle(struct profile *profile);
/* Where the first segment starts, or the first that holds code. */
u64 export_segment_address(const struct profile *profile, bool executable);
/* Hex digits with no prefix. Otherwise as put_hex(). */
char *export_put_address(char *p, u64 address);
/* A line of the form "FROM-TO:COUNT", with @joint for the dash. */
void export_print_flow(FILE *out, u64 from, const char *joint, u64 to, u64 count);

/* stacks.c. The calls that return an int give 0 or -ENOMEM. */
/* Feeds all of @trace to @calls, and adds up its stacks. */
int export_follow_calls(struct exporter *e, struct trace *trace, struct calls *calls,
			struct pmukit_error *err);
int export_stack_of(struct exporter *e, const struct calls *calls, size_t node, u32 *stack);
/* Choose the stacks that pass through @profile, or all of them if it is NULL. */
void export_show_stacks(struct exporter *e, const struct profile *profile);

/* perfetto.c */
void timeline_free(struct timeline *timeline);

#endif /* EXPORT_EXPORTER_H */
