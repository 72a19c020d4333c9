// SPDX-License-Identifier: MIT
/* The names of the kernel's own hardware, cache and software events. */
#include <strings.h>

#include "event/build.h"
#include "event/sysfs.h"

static const struct {
	const char *name;
	struct common_event event;
} named_events[] = {
	{ "cycles", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES } },
	{ "cpu-cycles", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES } },
	{ "instructions", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS } },
	{ "cache-references", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES } },
	{ "cache-misses", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES } },
	{ "branches", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS } },
	{ "branch-instructions", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS } },
	{ "branch-misses", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES } },
	{ "bus-cycles", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES } },
	{ "stalled-cycles-frontend",
	  { PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND } },
	{ "idle-cycles-frontend", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND } },
	{ "stalled-cycles-backend", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND } },
	{ "idle-cycles-backend", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND } },
	{ "ref-cycles", { PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES } },
	{ "cpu-clock", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK } },
	{ "task-clock", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK } },
	{ "page-faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS } },
	{ "faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS } },
	{ "context-switches", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES } },
	{ "cs", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES } },
	{ "cpu-migrations", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS } },
	{ "migrations", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS } },
	{ "minor-faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN } },
	{ "major-faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ } },
	{ "alignment-faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS } },
	{ "emulation-faults", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS } },
	{ "dummy", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY } },
	{ "bpf-output", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT } },
	{ "cgroup-switches", { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES } },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each row holds the spellings of its index. */
#define SPELLINGS 4

static const char *const caches[][SPELLINGS] = {
	{ "L1-dcache", "L1-data", "l1-d", "l1d" },
	{ "L1-icache", "L1-instruction", "l1-i", "l1i" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};

static const char *const operations[][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static const char *const results[][SPELLINGS] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

/* The row that @text starts with, which is then skipped along with a hyphen; or -1. */
static int take_part(const char **text, const char *const (*rows)[SPELLINGS], int nr_rows)
{
	for (int row = 0; row < nr_rows; row++) {
		for (int i = 0; i < SPELLINGS && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);
			const char *rest;

			if (strncasecmp(*text, rows[row][i], length))
				continue;
			rest = *text + length;
			if (!*rest || (*rest == '-' && rest[1])) {
				*text = rest + !!*rest;
				return row;
			}
		}
	}
	return -1;
}

static bool find_cache_event(const char *name, struct common_event *common)
{
	int cache = take_part(&name, caches, ARRAY_SIZE(caches));
	int operation, result;

	if (cache < 0)
		return false;
	operation = take_part(&name, operations, ARRAY_SIZE(operations));
	result = take_part(&name, results, ARRAY_SIZE(results));
	common->type = PERF_TYPE_HW_CACHE;
	common->config = cache | max(operation, 0) << 8 | max(result, 0) << 16;
	return !*name;
}

bool common_event_find(const char *name, struct common_event *common)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		if (!strcasecmp(name, named_events[i].name)) {
			*common = named_events[i].event;
			return true;
		}
	}
	return find_cache_event(name, common);
}

const char *common_event_name(const struct common_event *common)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		if (named_events[i].event.type == common->type &&
		    named_events[i].event.config == common->config)
			return named_events[i].name;
	}
	return NULL;
}

void common_event_offer(struct nearest *nearest)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++)
		nearest_offer(nearest, named_events[i].name);
}

bool common_event_suits(const struct common_event *common, const struct pmukit_pmu *pmu)
{
	return common->type == PERF_TYPE_SOFTWARE ? !strcmp(pmu->name, "software") : pmu->is_core;
}

static bool has_several_cores(struct pmukit_sysfs *sysfs)
{
	unsigned int cores = 0;

	array_for_each(pmu, &sysfs->pmus)
		cores += !pmu_load(*pmu, NULL) && (*pmu)->is_core;
	return cores > 1;
}

void common_event_apply(struct pmukit_event *event, const struct common_event *common,
			enum pmukit_setter setter)
{
	u64 config = common->config;

	/* With two kinds of core, the type alone would not say whose event is meant. */
	if (common->type != PERF_TYPE_SOFTWARE && has_several_cores(event->pmu->sysfs))
		config |= (u64)event->pmu->type << PERF_PMU_TYPE_SHIFT;
	event->attr.perf.type = common->type;
	event_write(event, FORMAT_OF_WORD(ATTR_CONFIG), config, setter);
	if (common->type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK) {
		event->scale = 1e-6;
		event->unit = "msec";
	}
}
