/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and the kernel's "0-3,8" text for them. A zeroed set is empty. */
#ifndef EVENT_CPUS_H
#define EVENT_CPUS_H

#include "base/array.h"
#include "base/error.h"

#define CPUS_MAX 8192

struct cpus {
	u64 bits[CPUS_MAX / 64];
};

/* Add the CPUs that @text lists to @cpus. An empty list is valid. */
int cpus_parse(struct cpus *cpus, const char *text, struct pmukit_error *err);
/* Append the list to @out. False if memory ran out. */
bool cpus_print(const struct cpus *cpus, struct bytes *out);

void cpus_add(struct cpus *cpus, unsigned int cpu);
bool cpus_has(const struct cpus *cpus, unsigned int cpu);
unsigned int cpus_count(const struct cpus *cpus);
void cpus_and(struct cpus *cpus, const struct cpus *other);
void cpus_or(struct cpus *cpus, const struct cpus *other);

/* The first CPU above @cpu, which may be -1; or -1. */
int cpus_next(const struct cpus *cpus, int cpu);

/* Declares @cpu, an int. */
#define cpus_for_each(cpu, cpus) \
	for (int cpu = cpus_next(cpus, -1); cpu >= 0; cpu = cpus_next(cpus, cpu))

#endif /* EVENT_CPUS_H */
