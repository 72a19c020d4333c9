// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/events.h"
#include "event/event.h"

struct default_value {
	const char *field;
	u64 value;
};

struct request {
	const char *text;
	const char *root;
	bool json;
	ARRAY(struct default_value) defaults;
};

static const char *const setters[] = {
	[PMUKIT_SET_BY_DEFAULT] = "default",
	[PMUKIT_SET_BY_ALIAS] = "alias",
	[PMUKIT_SET_BY_USER] = "user",
};

static void draw_field(const struct pmukit_event *event, const char *name,
		       const struct format *format, u64 value)
{
	enum pmukit_setter setter = event_setter_of(event, format);
	const char *digits = setter ? "01" : "--";

	fputs("    ", stdout);
	for (int bit = 63; bit >= 0; bit--) {
		bool is_set = event->attr.words[format->word] & BIT(bit);

		putchar(format->mask & BIT(bit) ? digits[is_set] : '.');
		if (bit % 16 == 0)
			putchar(' ');
	}
	if (!setter)
		cli_print(" %s  not set\n", name);
	else if (setter == PMUKIT_SET_BY_ALIAS && event->alias)
		cli_print(" %s=0x%" PRIx64 "  alias %s\n", name, value, event->alias->name);
	else
		cli_print(" %s=0x%" PRIx64 "  %s\n", name, value, setters[setter]);
}

static void draw_word(const struct pmukit_event *event, unsigned int word)
{
	u64 value = event->attr.words[word], in_fields = pmu_bits_in_fields(event->pmu, word);
	struct format rest = { .word = word, .mask = ~in_fields };

	rest.mask &= event->user_bits[word] | event->default_bits[word];
	if (!in_fields && !(rest.mask && (value || memchr(attr_configs, (int)word, NR_CONFIGS))))
		return;
	printf("  %s = 0x%" PRIx64 "\n", attr_word_name(word), value);
	puts("    63            48 47            32 31            16 15             0");
	array_for_each(field, &event->pmu->fields) {
		if (field->format.mask && field->format.word == word)
			draw_field(event, field->name, &field->format,
				   format_get(&field->format, &event->attr));
	}
	if (rest.mask)
		draw_field(event, "(no field)", &rest, value & rest.mask);
}

static void draw_event(const struct pmukit_event *event)
{
	struct bytes buffer = {};
	const char *cpus = cli_cpus_text(event->cpus, &buffer);

	cli_print("%s\n", event->name);
	cli_print("  PMU %s, type %" PRIu32 ", attribute of %" PRIu32 " bytes\n", event->pmu->name,
		  event->attr.perf.type, event->attr.perf.size);
	if (event->in_group)
		cli_print("  in the group led by %s\n", event->leader->name);
	if (event->sink)
		cli_print("  sink %s\n", event->sink);
	if (cpus)
		printf("  on CPUs %s\n", cpus);
	if (event->scale != 1 || *event->unit)
		cli_print("  one count is %g %s\n", event->scale, event->unit);
	for (size_t i = 0; i < NR_CONFIGS; i++)
		draw_word(event, attr_configs[i]);
	for (unsigned int word = 0; word < ATTR_WORDS; word++) {
		if (!memchr(attr_configs, (int)word, NR_CONFIGS))
			draw_word(event, word);
	}
	array_free(&buffer);
}

static struct json_object *add_configs(struct json_object *json, const u64 *words)
{
	for (size_t i = 0; i < NR_CONFIGS; i++)
		cli_json_add(json, attr_word_name(attr_configs[i]),
			     cli_json_hex(words[attr_configs[i]]));
	return json;
}

static void add_bits(struct json_object *json, const struct pmukit_event *event)
{
	struct json_object *fields = json_object_new_object(), *set_by = json_object_new_object();
	struct json_object *attr = json_object_new_array();

	array_for_each(field, &event->pmu->fields) {
		const struct format *format = &field->format;

		if (!format->mask)
			continue;
		cli_json_add(fields, field->name, cli_json_hex(format_get(format, &event->attr)));
		cli_json_add(set_by, field->name,
			     cli_json_text(setters[event_setter_of(event, format)]));
	}
	for (size_t i = 0; i < ATTR_WORDS; i++)
		json_object_array_add(attr, cli_json_hex(event->attr.words[i]));
	add_configs(json, event->attr.words);
	cli_json_add(json, "user_bits", add_configs(json_object_new_object(), event->user_bits));
	cli_json_add(json, "fields", fields);
	cli_json_add(json, "set_by", set_by);
	cli_json_add(json, "attr", attr);
}

/* @leader is the index of the event's leader. */
static struct json_object *event_json(const struct pmukit_event *event, size_t leader)
{
	char *string = pmukit_event_string(event->pmu, &event->attr.perf, NULL);
	struct json_object *json = json_object_new_object();
	struct bytes buffer = {};

	cli_json_add(json, "name", cli_json_text(event->name));
	cli_json_add(json, "pmu", cli_json_text(event->pmu->name));
	cli_json_add(json, "type", json_object_new_uint64(event->attr.perf.type));
	cli_json_add(json, "size", json_object_new_uint64(event->attr.perf.size));
	add_bits(json, event);
	cli_json_add(json, "string", cli_json_text(string));
	cli_json_add(json, "leader", event->in_group ? json_object_new_uint64(leader) : NULL);
	cli_json_add(json, "group", cli_json_text(event->leader->group_name));
	cli_json_add(json, "alias", cli_json_text(event->alias ? event->alias->name : NULL));
	cli_json_add(json, "scale", json_object_new_double(event->scale));
	cli_json_add(json, "unit", cli_json_text(*event->unit ? event->unit : NULL));
	cli_json_add(json, "sink", cli_json_text(event->sink));
	cli_json_add(json, "metric_id", cli_json_text(event->metric_id));
	cli_json_add(json, "cpus", cli_json_text(cli_cpus_text(event->cpus, &buffer)));
	array_free(&buffer);
	free(string);
	return json;
}

static int print_events(const struct pmukit_events *events, bool as_json)
{
	struct json_object *json = as_json ? json_object_new_array() : NULL;
	size_t leader = 0;

	for (size_t i = 0; i < events->list.nr; i++) {
		const struct pmukit_event *event = events->list.items[i];

		if (event->leader == event)
			leader = i;
		if (as_json) {
			json_object_array_add(json, event_json(event, leader));
			continue;
		}
		if (i)
			putchar('\n');
		draw_event(event);
	}
	return as_json ? cli_print_json(json) : STATUS_OK;
}

static void warn_of_stray_bits(const struct pmukit_event *event)
{
	if (!event->pmu->fields.nr || event->attr.perf.type != event->pmu->type)
		return;
	for (size_t i = 0; i < NR_CONFIGS; i++) {
		unsigned int word = attr_configs[i];
		u64 stray = event->attr.words[word] & ~pmu_bits_in_fields(event->pmu, word);

		if (stray)
			cli_warn("warning: no field of PMU '%s' covers bits 0x%" PRIx64 " of %s",
				 event->pmu->name, stray, attr_word_name(word));
	}
}

static int apply_default(const struct pmukit_events *events, const struct default_value *given,
			 struct pmukit_error *err)
{
	bool known = false;

	array_for_each(event, &events->list) {
		int ret = pmukit_event_set_if_unset(*event, given->field, given->value, err);

		if (ret < 0) {
			error_prefix(err, "--default: ");
			return ret;
		}
		known = known || pmukit_event_setter(*event, given->field, err) >= 0;
	}
	if (!known)
		cli_warn("warning: --default has no effect: %s", err->message);
	return 0;
}

static int explain(const struct request *request, struct pmukit_sysfs *sysfs)
{
	struct pmukit_error err;
	struct pmukit_events *events = pmukit_events_parse(sysfs, request->text, &err);
	int status = STATUS_OK;

	if (!events)
		return cli_event_fail(request->text, &err);
	for (size_t i = 0; !status && i < request->defaults.nr; i++) {
		if (apply_default(events, &request->defaults.items[i], &err))
			status = cli_fail(&err);
	}
	if (!status) {
		array_for_each(event, &events->list)
			warn_of_stray_bits(*event);
		status = print_events(events, request->json);
	}
	pmukit_events_free(events);
	return status;
}

static int add_default(struct request *request, char *text)
{
	struct default_value *given = array_add(&request->defaults);
	char *equals = strchr(text, '=');

	if (!given)
		return cli_error("out of memory");
	if (!equals || equals == text || text_to_u64(equals + 1, &given->value))
		return cli_usage("--default takes FIELD=NUMBER, of up to 64 bits, not '%s'", text);
	*equals = '\0';
	given->field = text_trim(text);
	return STATUS_OK;
}

static int read_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "default", required_argument, NULL, 'd' },
		{ "json", no_argument, NULL, 'j' },
		{ "sysfs", required_argument, NULL, 's' },
		{},
	};
	int option, status = STATUS_OK;

	while (!status && (option = cli_option(argc, argv, "", options)) != -1) {
		if (option == 'd')
			status = add_default(request, optarg);
		else if (option == 's')
			request->root = optarg;
		else
			request->json = true;
	}
	if (!status && argc - optind != 1)
		return cli_usage(
			"parse takes one event string; quote it if it has spaces or braces");
	request->text = argv[optind];
	return status;
}

static int run_parse(int argc, char **argv)
{
	struct request request = {};
	int status = read_request(&request, argc, argv);

	if (!status) {
		struct pmukit_error err;
		struct pmukit_sysfs *sysfs = pmukit_sysfs_open(request.root, &err);

		status = sysfs ? explain(&request, sysfs) : cli_fail(&err);
		pmukit_sysfs_close(sysfs);
	}
	array_free(&request.defaults);
	return status;
}

const struct command parse_command = {
	.name = "parse",
	.summary = "Show what an event string means, and who set each field",
	.help = "Usage: pmukit parse EVENTS [--default FIELD=VALUE]... [--json] [--sysfs DIR]\n"
		"\n"
		"Build the attribute of each event in EVENTS, a string as perf's -e takes it, and\n"
		"draw the bits of each word with the field that owns them and who set it: the user,\n"
		"an alias or a default. No event is opened.\n"
		"\n"
		"Options:\n"
		"  --default FIELD=VALUE  set FIELD unless the string set any of its bits, even to 0;\n"
		"                         a later default may replace an earlier one\n"
		"  --json                 print JSON\n" SYSFS_HELP,
	.run = run_parse,
};
