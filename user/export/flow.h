/* SPDX-License-Identifier: MIT */
/*
 * The flow of control within each program: how often each run of instructions ran, and how often
 * each branch was taken. The compilers' profiles and coverage are made from it.
 */
#ifndef EXPORT_FLOW_H
#define EXPORT_FLOW_H

#include "export/exporter.h"

/* One end of a branch that lies in another program. */
#define OUTSIDE UINT64_MAX

/* A run's first and last instruction, or a branch and its target, as addresses in the file. */
struct edge {
	u64 from, to;
	u64 count;
	u64 mispredicts; /* of a branch */
	u64 falls; /* of a run: the times that it went on at @next */
	u64 calls; /* the times that it was, or ended in, a call */
	u64 next; /* of a run: the instruction after it */
};

struct edge_list {
	struct edge *items;
	size_t nr;
	size_t room;
	size_t nr_merged; /* how many there were when it was last sorted */
};

struct program_flow {
	struct edge_list runs, branches;
};

/* The state of such a format, by the program's index. */
struct flows {
	struct program_flow *items;
	size_t nr;
	size_t room;
};

int flow_collect(struct exporter *e, struct trace *trace, struct pmukit_error *err);
const char *flow_obstacle(const struct exporter *e, const struct export_program *program);
void flow_free(struct exporter *e);

/* The members that the compilers' formats have in common. */
#define COMPILER_FORMAT                                                                 \
	.offers = OFFERS_BRANCHES, .needs = "branches, from ETM, SPE or 'record -b'",   \
	.state_size = sizeof(struct flows), .free = flow_free, .collect = flow_collect, \
	.obstacle = flow_obstacle

/* @program's edges, sorted and each once. Call it once for a program. NULL if memory ran out. */
const struct program_flow *flow_finish(struct exporter *e, const struct export_program *program);

/* Where the first segment starts, or the first that holds code. */
u64 first_segment_address(struct image *image, bool executable);
/* Hex digits with no prefix. Otherwise as put_hex(). */
char *put_bare_hex(char *p, u64 address);
/* A line of the form "FROM-TO:COUNT", with @joint for the dash. */
void print_edge(FILE *out, u64 from, const char *joint, u64 to, u64 count);

#endif /* EXPORT_FLOW_H */
