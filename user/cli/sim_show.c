// SPDX-License-Identifier: MIT
/* pmukit sim list, seen and watch. */
#include <json-c/json.h>

#include "cli/events.h"
#include "cli/sim.h"
#include "event/attr.h"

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

static const char *error_name(const struct pmukit_sim_event *event)
{
	return event->error ? strerrorname_np(event->error) ?: "an unknown errno" : NULL;
}

static struct json_object *event_json(const struct pmukit_sim_event *event)
{
	struct json_object *json = json_object_new_object(), *fields = json_object_new_object();
	struct json_object *stray = json_object_new_object();

	cli_json_add(json, "pmu", cli_json_text(event->pmu));
	add_count(json, "sequence", event->sequence);
	cli_json_add(json, "pid", event->pid ? json_object_new_uint64(event->pid) : NULL);
	add_count(json, "uid", event->uid);
	cli_json_add(json, "cpu", event->cpu < 0 ? NULL : json_object_new_int(event->cpu));
	cli_json_add(json, "error", cli_json_text(error_name(event)));
	add_count(json, "period", event->period);
	for (size_t i = 0; i < ARRAY_SIZE(event->config); i++) {
		cli_json_add(json, attr_word_name(attr_configs[i]), cli_json_hex(event->config[i]));
		cli_json_add(stray, attr_word_name(attr_configs[i]), cli_json_hex(event->stray[i]));
	}
	for (size_t i = 0; i < event->nr_fields; i++)
		cli_json_add(fields, event->fields[i].name, cli_json_hex(event->fields[i].value));
	cli_json_add(json, "fields", fields);
	cli_json_add(json, "stray", stray);
	return json;
}

static void print_opener(const struct pmukit_sim_event *event)
{
	printf("%s: open %" PRIu64 " by pid %" PRIu32, event->pmu, event->sequence, event->pid);
	if (event->cpu >= 0)
		printf(" on CPU %" PRId32, event->cpu);
	if (event->error)
		printf(", refused with %s", error_name(event));
}

static void print_event(const struct pmukit_sim_event *event)
{
	size_t width = strlen("config1");

	for (size_t i = 0; i < event->nr_fields; i++)
		width = max(width, strlen(event->fields[i].name));
	print_opener(event);
	putchar('\n');
	for (size_t i = 0; i < ARRAY_SIZE(event->config); i++) {
		printf("  %-*s  0x%" PRIx64, (int)width, attr_word_name(attr_configs[i]),
		       event->config[i]);
		if (event->stray[i])
			printf("  (0x%" PRIx64 " is outside every field)", event->stray[i]);
		putchar('\n');
	}
	for (size_t i = 0; i < event->nr_fields; i++)
		printf("  %-*s  0x%" PRIx64 "\n", (int)width, event->fields[i].name,
		       event->fields[i].value);
}

int sim_seen(struct pmukit_sim *sim, const struct sim_args *args)
{
	const struct pmukit_sim_event *event;
	struct pmukit_error err;

	if (pmukit_sim_seen(sim, args->operands[0], &event, &err))
		return cli_fail(&err);
	if (args->json)
		return cli_print_json(event_json(event));
	print_event(event);
	return STATUS_OK;
}

static void print_event_line(const struct pmukit_sim_event *event, bool as_json)
{
	if (as_json) {
		struct json_object *json = event_json(event);

		puts(json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN) ?: "null");
		json_object_put(json);
		return;
	}
	print_opener(event);
	putchar(':');
	for (size_t i = 0; i < event->nr_fields; i++)
		printf(" %s=0x%" PRIx64, event->fields[i].name, event->fields[i].value);
	for (size_t i = 0; i < ARRAY_SIZE(event->stray); i++) {
		if (event->stray[i])
			printf(" stray:%s=0x%" PRIx64, attr_word_name(attr_configs[i]),
			       event->stray[i]);
	}
	putchar('\n');
}

int sim_watch(struct pmukit_sim *sim, const struct sim_args *args)
{
	const char *name = args->nr_operands ? args->operands[0] : NULL;
	const struct pmukit_sim_event *event;
	struct pmukit_error err;
	int status = STATUS_OK;

	if (pmukit_sim_watch(sim, name, &err))
		return cli_fail(&err);
	/* A script waits for this line before it starts the tool. */
	cli_warn("watching %s", name ?: "every test PMU");
	for (u64 shown = 0; (!args->count || shown < args->count) && !fflush(stdout);) {
		int got = pmukit_sim_next(sim, -1, &event, &err);

		if (got == -ENODEV && !args->count) {
			cli_warn("%s", err.message);
			break;
		}
		if (got > 0) {
			print_event_line(event, args->json);
			shown++;
		} else if (got == -ENOBUFS) {
			status = cli_fail(&err);
		} else if (got != -EINTR) {
			return cli_fail(&err);
		}
	}
	return status;
}
