// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/events.h"
#include "event/check.h"
#include "event/sysfs.h"

struct listing {
	const char *pattern; /* or NULL */
	bool check;
	struct json_object *json; /* NULL for text */
	size_t nr_pmus;
	size_t nr_faults;
};

static int name_width(const struct pmukit_pmu *pmu)
{
	size_t width = 0;

	array_for_each(field, &pmu->fields)
		width = max(width, strlen(field->name));
	array_for_each(alias, &pmu->aliases)
		width = max(width, strlen(alias->name));
	array_for_each(cap, &pmu->caps)
		width = max(width, strlen(cap->name));
	return (int)min(width, 40);
}

static void print_heading(const struct pmukit_pmu *pmu)
{
	struct bytes buffer = {};
	const char *cpus = cli_cpus_text(&pmu->cpus, &buffer);

	cli_print("%s: type %" PRIu32 "%s", pmu->name, pmu->type, pmu->is_core ? ", core" : "");
	if (pmu->second_name)
		cli_print(", also named %s", pmu->second_name);
	cli_print("%s%s\n", cpus ? ", CPUs " : "", cpus ?: "");
	array_free(&buffer);
}

static void print_alias(const struct pmukit_pmu *pmu, struct pmu_alias *alias, int width)
{
	cli_print("  alias  %-*s  ", width, alias->name);
	if (pmu_load_alias(pmu, alias, NULL)) {
		puts("unusable; --check says why");
		return;
	}
	cli_print("%s", alias->terms);
	if (alias->scale != 1 || alias->unit)
		cli_print("  (one count is %g%s%s)", alias->scale, alias->unit ? " " : "",
			  alias->unit ?: "");
	putchar('\n');
}

static void print_pmu(const struct pmukit_pmu *pmu)
{
	int width = name_width(pmu);

	print_heading(pmu);
	array_for_each(field, &pmu->fields) {
		unsigned int bits = format_width(&field->format);

		if (bits)
			cli_print("  field  %-*s  %2u bit%c  %s\n", width, field->name, bits,
				  bits > 1 ? 's' : ' ', field->text);
		else
			cli_print("  field  %-*s  unusable; --check says why\n", width,
				  field->name);
	}
	array_for_each(alias, &pmu->aliases)
		print_alias(pmu, alias, width);
	array_for_each(cap, &pmu->caps)
		cli_print("  cap    %-*s  %s\n", width, cap->name, cap->value ?: "(unreadable)");
}

static struct json_object *field_json(const struct pmu_field *field)
{
	const struct format *format = &field->format;
	struct json_object *json = json_object_new_object();

	cli_json_add(json, "format", cli_json_text(field->text));
	cli_json_add(json, "word",
		     cli_json_text(format->mask ? attr_word_name(format->word) : NULL));
	cli_json_add(json, "mask", format->mask ? cli_json_hex(format->mask) : NULL);
	cli_json_add(json, "width",
		     format->mask ? json_object_new_uint64(format_width(format)) : NULL);
	return json;
}

static struct json_object *alias_json(const struct pmukit_pmu *pmu, struct pmu_alias *alias)
{
	struct json_object *json;

	if (pmu_load_alias(pmu, alias, NULL))
		return NULL;
	json = json_object_new_object();
	cli_json_add(json, "terms", cli_json_text(alias->terms));
	cli_json_add(json, "scale", json_object_new_double(alias->scale));
	cli_json_add(json, "unit", cli_json_text(alias->unit));
	cli_json_add(json, "per_pkg", json_object_new_boolean(alias->per_pkg));
	cli_json_add(json, "snapshot", json_object_new_boolean(alias->snapshot));
	return json;
}

static struct json_object *pmu_json(const struct pmukit_pmu *pmu)
{
	struct json_object *json = json_object_new_object(), *fields = json_object_new_object();
	struct json_object *aliases = json_object_new_object(), *caps = json_object_new_object();
	struct bytes buffer = {};

	array_for_each(field, &pmu->fields)
		cli_json_add(fields, field->name, field_json(field));
	array_for_each(alias, &pmu->aliases)
		cli_json_add(aliases, alias->name, alias_json(pmu, alias));
	array_for_each(cap, &pmu->caps)
		cli_json_add(caps, cap->name, cli_json_text(cap->value));
	cli_json_add(json, "name", cli_json_text(pmu->name));
	cli_json_add(json, "second_name", cli_json_text(pmu->second_name));
	cli_json_add(json, "type", json_object_new_uint64(pmu->type));
	cli_json_add(json, "core", json_object_new_boolean(pmu->is_core));
	cli_json_add(json, "cpus", cli_json_text(cli_cpus_text(&pmu->cpus, &buffer)));
	cli_json_add(json, "fields", fields);
	cli_json_add(json, "aliases", aliases);
	cli_json_add(json, "caps", caps);
	array_free(&buffer);
	return json;
}

static void show_finding(const struct pmukit_pmu *pmu, const struct finding *finding, void *context)
{
	const char *kind = finding->is_fault ? "fault" : "note";
	struct listing *listing = context;
	struct json_object *json;

	listing->nr_faults += finding->is_fault;
	if (!listing->json) {
		cli_print("%s/%s: %s: %s\n", pmu->name, finding->file, kind, finding->text);
		return;
	}
	json = json_object_new_object();
	cli_json_add(json, "pmu", cli_json_text(pmu->name));
	cli_json_add(json, "file", cli_json_text(finding->file));
	cli_json_add(json, "kind", cli_json_text(kind));
	cli_json_add(json, "text", cli_json_text(finding->text));
	json_object_array_add(listing->json, json);
}

static void show_pmu(struct listing *listing, struct pmukit_pmu *pmu)
{
	struct pmukit_error err;

	listing->nr_pmus++;
	if (listing->check) {
		pmu_check(pmu, show_finding, listing);
	} else if (pmu_load(pmu, &err)) {
		cli_warn("%s", err.message);
		/* One odd PMU does not fail a list of all of them. */
		listing->nr_faults += !!listing->pattern;
	} else if (listing->json) {
		json_object_array_add(listing->json, pmu_json(pmu));
	} else {
		print_pmu(pmu);
	}
}

static void show_matches(struct listing *listing, struct pmukit_sysfs *sysfs, bool any_case)
{
	array_for_each(pmu, &sysfs->pmus) {
		pmu_load(*pmu, NULL);
		if (pmu_matches(*pmu, listing->pattern ?: "*", any_case))
			show_pmu(listing, *pmu);
	}
}

static int list_pmus(struct listing *listing, struct pmukit_sysfs *sysfs)
{
	struct pmukit_pmu *pmu = sysfs_find_exactly(sysfs, listing->pattern ?: "/");
	struct pmukit_error err;

	if (pmu)
		show_pmu(listing, pmu);
	for (int any_case = 0; any_case <= 1 && !listing->nr_pmus; any_case++)
		show_matches(listing, sysfs, any_case);
	if (!listing->nr_pmus && listing->pattern) {
		sysfs_no_pmu(sysfs, listing->pattern, &err);
		return cli_fail(&err);
	}
	if (!listing->nr_pmus)
		cli_warn("there are no PMUs in %s/" SYSFS_PMUS, sysfs->root);
	if (listing->json && cli_print_json(json_object_get(listing->json)))
		return STATUS_FAILED;
	if (listing->check && !listing->json)
		printf("%zu fault%s in %zu PMU%s\n", listing->nr_faults,
		       listing->nr_faults == 1 ? "" : "s", listing->nr_pmus,
		       listing->nr_pmus == 1 ? "" : "s");
	return listing->nr_faults ? STATUS_FAILED : STATUS_OK;
}

static int run_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "check", no_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "sysfs", required_argument, NULL, 's' },
		{},
	};
	struct listing listing = {};
	struct pmukit_sysfs *sysfs;
	struct pmukit_error err;
	const char *root = NULL;
	bool json = false;
	int option, status;

	while ((option = cli_option(argc, argv, "", options)) != -1) {
		listing.check |= option == 'c';
		json |= option == 'j';
		if (option == 's')
			root = optarg;
	}
	if (argc - optind > 1)
		return cli_usage("list takes one PMU, or a quoted pattern such as 'arm_*'");
	if (optind < argc)
		listing.pattern = text_trim(argv[optind]);
	sysfs = pmukit_sysfs_open(root, &err);
	if (!sysfs)
		return cli_fail(&err);
	listing.json = json ? json_object_new_array() : NULL;
	status = list_pmus(&listing, sysfs);
	json_object_put(listing.json);
	pmukit_sysfs_close(sysfs);
	return status;
}

const struct command list_command = {
	.name = "list",
	.summary = "Show PMUs with their fields, aliases and capabilities",
	.help = "Usage: pmukit list [PMU] [--check] [--json] [--sysfs DIR]\n"
		"\n"
		"Show each PMU's fields with their widths, its event aliases and its capabilities.\n"
		"PMU is a name, a name without its number (arm_spe), or a pattern ('uncore_*').\n"
		"\n"
		"Options:\n"
		"  --check                review what the drivers publish; a fault gives status 1\n"
		"  --json                 print JSON\n" SYSFS_HELP,
	.run = run_list,
};
