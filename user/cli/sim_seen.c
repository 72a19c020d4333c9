// SPDX-License-Identifier: MIT
/* pmukit sim seen and watch. */
#include <json-c/json.h>

#include "cli/events.h"
#include "cli/sim.h"
#include "event/members.h"

static void add_count(struct json_object *json, const char *key, u64 count)
{
	cli_json_add(json, key, json_object_new_uint64(count));
}

static union event_attr attr_of(const struct pmukit_sim_event *event)
{
	union event_attr attr = {};

	if (event->attr)
		attr_import(&attr, event->attr, event->attr_size);
	return attr;
}

/* A member that the running kernel lacks is null. */
static struct json_object *attr_json(const struct pmukit_sim_event *event)
{
	union event_attr attr = attr_of(event);
	struct json_object *json;

	if (!event->attr)
		return NULL;
	json = json_object_new_object();
	for (const struct attr_member *member = attr_members; member->name; member++) {
		u64 value = format_get(&member->format, &attr);

		if (member->format.word * sizeof(u64) >= event->attr_size)
			cli_json_add(json, member->name, NULL);
		else if (member->is_signed)
			cli_json_add(json, member->name, json_object_new_int((s32)value));
		else
			add_count(json, member->name, value);
	}
	return json;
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
	cli_json_add(json, "reason", cli_json_text(event->reason));
	cli_json_add(json, "period", NULL);
	cli_json_add(json, "frequency", NULL);
	add_count(json, attr_of(event).perf.freq ? "frequency" : "period", event->period);
	for (size_t i = 0; i < ARRAY_SIZE(event->config); i++) {
		cli_json_add(json, attr_word_name(attr_configs[i]), cli_json_hex(event->config[i]));
		cli_json_add(stray, attr_word_name(attr_configs[i]), cli_json_hex(event->stray[i]));
	}
	for (size_t i = 0; i < event->nr_fields; i++)
		cli_json_add(fields, event->fields[i].name, cli_json_hex(event->fields[i].value));
	cli_json_add(json, "fields", fields);
	cli_json_add(json, "stray", stray);
	cli_json_add(json, "attr", attr_json(event));
	return json;
}

static void print_opener(const struct pmukit_sim_event *event)
{
	printf("%s: open %" PRIu64 " by pid %" PRIu32, event->pmu, event->sequence, event->pid);
	if (event->cpu >= 0)
		printf(" on CPU %" PRId32, event->cpu);
	if (event->error)
		printf(", refused with %s", error_name(event));
	if (event->reason)
		cli_print(" (%s)", event->reason);
}

/* The members that are set, apart from the config words, which have lines of their own. */
static void print_attr(const struct pmukit_sim_event *event, int width)
{
	union event_attr attr = attr_of(event);
	const char *unused = attr.perf.freq ? "sample_period" : "sample_freq";

	if (!event->attr)
		return;
	printf("  %-*s ", width, "attr");
	for (const struct attr_member *member = attr_members; member->name; member++) {
		u64 value = format_get(&member->format, &attr);

		if (!value || member->is_second_name || !strcmp(member->name, unused))
			continue;
		if (memchr(attr_configs, member->format.word, NR_CONFIGS))
			continue;
		printf(member->is_mask ? " %s=0x%" PRIx64 : " %s=%" PRIu64, member->name, value);
	}
	putchar('\n');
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
	print_attr(event, (int)width);
}

struct sequences {
	u64 *items;
	size_t nr;
	size_t room;
};

/* Newest first: the last open, then all the earlier ones or only its process's refused ones. */
static int choose_opens(struct pmukit_sim *sim, const struct sim_args *args,
			struct sequences *chosen, struct pmukit_error *err)
{
	const struct pmukit_sim_event *event;
	int ret = pmukit_sim_seen(sim, args->operands[0], &event, err);
	u32 pid = ret ? 0 : event->pid;

	if (ret)
		return ret;
	do {
		if (!chosen->nr || args->all || (event->error && pid && event->pid == pid)) {
			if (!array_reserve(chosen, 1))
				return error_nomem(err);
			chosen->items[chosen->nr++] = event->sequence;
		}
	} while (!pmukit_sim_seen_before(sim, args->operands[0], event->sequence, &event, NULL));
	return 0;
}

/* NULL if newer opens have pushed it out of the module's history. */
static const struct pmukit_sim_event *find_open(struct pmukit_sim *sim, const char *name,
						u64 sequence)
{
	const struct pmukit_sim_event *event;

	if (!pmukit_sim_seen(sim, name, &event, NULL) && event->sequence != sequence)
		pmukit_sim_seen_before(sim, name, sequence + 1, &event, NULL);
	return event;
}

static void print_opens(struct pmukit_sim *sim, const struct sim_args *args,
			const struct sequences *chosen)
{
	for (size_t i = chosen->nr; i--;) {
		const struct pmukit_sim_event *event = find_open(sim, args->operands[0],
								 chosen->items[i]);

		if (!event)
			continue;
		if (args->all || !i) {
			print_event(event);
			continue;
		}
		print_opener(event);
		putchar('\n');
	}
}

static struct json_object *opens_json(struct pmukit_sim *sim, const struct sim_args *args,
				      const struct sequences *chosen)
{
	struct json_object *list = json_object_new_array(), *last = NULL;

	for (size_t i = chosen->nr; i--;) {
		const struct pmukit_sim_event *event = find_open(sim, args->operands[0],
								 chosen->items[i]);

		if (event && (args->all || i))
			json_object_array_add(list, event_json(event));
		else if (event)
			last = event_json(event);
	}
	if (args->all)
		return list;
	cli_json_add(last, "refused_before", list);
	return last;
}

int sim_seen(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct sequences chosen = {};
	struct pmukit_error err;
	int status = STATUS_OK;

	if (choose_opens(sim, args, &chosen, &err))
		status = cli_fail(&err);
	else if (args->json)
		status = cli_print_json(opens_json(sim, args, &chosen));
	else
		print_opens(sim, args, &chosen);
	array_free(&chosen);
	return status;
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
