/* SPDX-License-Identifier: MIT */
/* The running kernel: its symbols, where it and its modules lie, and a copy of their code. */
#ifndef RECORD_KERNEL_H
#define RECORD_KERNEL_H

#include <stdio.h>

#include "base/array.h"
#include "perfdata/writer.h"
#include "symbols/kallsyms.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* A walk through the code symbols of /proc/kallsyms. Hidden addresses are 0. */
struct kallsyms {
	FILE *file;
	char line[1024];
	struct kallsyms_symbol symbol;
};

int kallsyms_open(struct kallsyms *symbols, struct pmukit_error *err);
bool kallsyms_next(struct kallsyms *symbols);
void kallsyms_close(struct kallsyms *symbols);

struct kernel_area {
	char name[80]; /* as a mapping has it */
	u64 start;
	u64 end;
};

struct kernel_areas {
	struct kernel_area *items;
	size_t nr;
	size_t room;
};

/*
 * The kernel and its modules, by address; none if their addresses are hidden from this user.
 * Finding the end of the kernel's code means reading all of its symbols, so without @exact the
 * kernel reaches as far as it can. The caller frees @areas, after a failure too.
 */
int kernel_find_areas(struct kernel_areas *areas, bool exact, struct pmukit_error *err);
void kernel_describe(const struct kernel_areas *areas, struct writer *writer);
/* The BPF programs that are loaded, if this user may list them. */
void kernel_describe_bpf(struct writer *writer);

/* Fill @dir with kallsyms, modules, and a kcore that holds only @areas. */
int kcore_copy(int dir, const struct kernel_areas *areas, struct pmukit_error *err);

#endif /* RECORD_KERNEL_H */
