// SPDX-License-Identifier: MIT
#include "event/cpus.h"
#include "event/range.h"

int cpus_parse(struct cpus *cpus, const char *text, struct pmukit_error *err)
{
	if (!text[strspn(text, " \t\r\n")])
		return 0;
	return ranges_parse(cpus->bits, CPUS_MAX, text, "CPU", err);
}

bool cpus_print(const struct cpus *cpus, struct bytes *out)
{
	return ranges_print(cpus->bits, CPUS_MAX, out);
}

void cpus_add(struct cpus *cpus, unsigned int cpu)
{
	if (cpu < CPUS_MAX)
		cpus->bits[cpu / 64] |= BIT(cpu % 64);
}

bool cpus_has(const struct cpus *cpus, unsigned int cpu)
{
	return cpu < CPUS_MAX && cpus->bits[cpu / 64] & BIT(cpu % 64);
}

unsigned int cpus_count(const struct cpus *cpus)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cpus->bits); i++)
		count += __builtin_popcountll(cpus->bits[i]);
	return count;
}

void cpus_and(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->bits); i++)
		cpus->bits[i] &= other->bits[i];
}

void cpus_or(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->bits); i++)
		cpus->bits[i] |= other->bits[i];
}

int cpus_next(const struct cpus *cpus, int cpu)
{
	for (cpu++; cpu < CPUS_MAX; cpu = (cpu | 63) + 1) {
		u64 rest = cpus->bits[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}
