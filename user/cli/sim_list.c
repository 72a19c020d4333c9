// SPDX-License-Identifier: MIT
/* pmukit sim list. */
#include <json-c/json.h>

#include "cli/events.h"
#include "cli/sim.h"

static void add_count(struct json_object *json, const char *key, u64 count)
{
	cli_json_add(json, key, json_object_new_uint64(count));
}

static struct json_object *pmu_json(const struct pmukit_sim_pmu *pmu)
{
	struct json_object *json = json_object_new_object();

	cli_json_add(json, "name", cli_json_text(pmu->name));
	cli_json_add(json, "model", cli_json_text(pmu->model));
	add_count(json, "type", pmu->type);
	cli_json_add(json, "scramble", pmu->scramble ? cli_json_hex(pmu->seed) : NULL);
	cli_json_add(json, "strict", json_object_new_boolean(pmu->strict));
	cli_json_add(json, "counters",
		     pmu->counters ? json_object_new_uint64(pmu->counters) : NULL);
	add_count(json, "events", pmu->events);
	add_count(json, "loaded", pmu->loaded);
	add_count(json, "produced", pmu->produced);
	add_count(json, "delivered", pmu->delivered);
	add_count(json, "dropped", pmu->dropped);
	add_count(json, "chunks", pmu->chunks);
	add_count(json, "faults", pmu->faults);
	add_count(json, "oversized", pmu->oversized);
	return json;
}

static void print_pmu(const struct pmukit_sim_pmu *pmu, int width)
{
	printf("%-*s  %-7s  %6" PRIu32 "  %9" PRIu64 "  %10" PRIu64 "  %10" PRIu64 "  %9" PRIu64
	       "  %7" PRIu64 "  %6" PRIu64,
	       width, pmu->name, pmu->model, pmu->events, pmu->loaded, pmu->produced,
	       pmu->delivered, pmu->dropped, pmu->chunks, pmu->faults);
	if (pmu->scramble)
		printf("  scramble=%" PRIu64, pmu->seed);
	if (pmu->counters)
		printf("  counters=%" PRIu64, pmu->counters);
	puts(pmu->strict ? "  strict" : "");
	if (pmu->oversized)
		cli_warn(
			"%s: %" PRIu64
			" replayed chunks were larger than their ring; map a larger one, or load with --chunk",
			pmu->name, pmu->oversized);
}

static void print_table(const struct pmukit_sim_pmu *first, const struct pmukit_sim_pmu *end)
{
	size_t width = strlen("NAME");

	for (const struct pmukit_sim_pmu *pmu = first; pmu != end; pmu = pmu->next)
		width = max(width, strlen(pmu->name));
	printf("%-*s  MODEL    EVENTS     LOADED    PRODUCED   DELIVERED    DROPPED   CHUNKS  FAULTS\n",
	       (int)width, "NAME");
	for (const struct pmukit_sim_pmu *pmu = first; pmu != end; pmu = pmu->next)
		print_pmu(pmu, (int)width);
}

int sim_list(struct pmukit_sim *sim, const struct sim_args *args)
{
	const struct pmukit_sim_pmu *pmu, *end = NULL;
	struct pmukit_error err;
	struct json_object *json;

	if (pmukit_sim_list(sim, &pmu, &err))
		return cli_fail(&err);
	if (args->nr_operands) {
		while (pmu && strcmp(pmu->name, args->operands[0]) != 0)
			pmu = pmu->next;
		if (!pmu)
			return cli_error("there is no test PMU '%s'", args->operands[0]);
		end = pmu->next;
	}
	if (!pmu)
		cli_warn("there are no test PMUs; 'pmukit sim create NAME' makes one");
	if (!args->json) {
		print_table(pmu, end);
		return STATUS_OK;
	}
	for (json = json_object_new_array(); pmu != end; pmu = pmu->next)
		json_object_array_add(json, pmu_json(pmu));
	return cli_print_json(json);
}
