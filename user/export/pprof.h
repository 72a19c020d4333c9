/* SPDX-License-Identifier: MIT */
/* What pprof.c collects, and pprof_file.c writes out. */
#ifndef EXPORT_PPROF_H
#define EXPORT_PPROF_H

#include "export/stacks.h"

#define PPROF_NR_VALUES 7

struct value_type {
	const char *name; /* NULL if no recording could measure it, so that it is left out */
	const char *unit;
};

struct pprof {
	struct map stacks; /* each has PPROF_NR_VALUES */
	struct value_type types[PPROF_NR_VALUES];
	size_t default_type;
	struct bytes comments; /* each ends with a newline */
};

/* A format's write(), for a state that is a struct pprof. */
int pprof_write(struct exporter *e, const struct export_program *program, FILE *out);

#endif /* EXPORT_PPROF_H */
