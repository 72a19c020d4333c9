// SPDX-License-Identifier: MIT
#include <json-c/json.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/events.h"
#include "record/doctor.h"

static const char *const titles[NR_DOCTOR_TRACES] = { [DOCTOR_SPE] = "SPE", [DOCTOR_ETM] = "ETM" };
static const char *const keys[NR_DOCTOR_TRACES] = { [DOCTOR_SPE] = "spe", [DOCTOR_ETM] = "etm" };

static void print_diagnosis(const char *title, const struct diagnosis *diagnosis)
{
	unsigned int number = 0;

	if (diagnosis->command) {
		printf("%s: can be recorded%s. Put your program in place of 'true':\n", title,
		       diagnosis->simulated ? ", from a simulated PMU" : "");
		cli_print("  %s\n", diagnosis->command);
	} else {
		printf("%s: cannot be recorded. The causes, likeliest first:\n", title);
	}
	array_for_each(cause, &diagnosis->causes) {
		if (!cause->blocks)
			continue;
		cli_print("  %u. Cause: %s.\n", ++number, cause->problem);
		cli_print("     Cure: %s.\n", cause->cure);
	}
	array_for_each(cause, &diagnosis->causes) {
		if (cause->blocks)
			continue;
		cli_print("  Limit: %s.\n", cause->problem);
		cli_print("     Cure: %s.\n", cause->cure);
	}
}

static struct json_object *diagnosis_json(const struct diagnosis *diagnosis)
{
	struct json_object *json = json_object_new_object(), *causes = json_object_new_array();

	array_for_each(cause, &diagnosis->causes) {
		struct json_object *item = json_object_new_object();

		cli_json_add(item, "id", cli_json_text(cause->id));
		cli_json_add(item, "blocks", json_object_new_boolean(cause->blocks));
		cli_json_add(item, "problem", cli_json_text(cause->problem));
		cli_json_add(item, "cure", cli_json_text(cause->cure));
		json_object_array_add(causes, item);
	}
	cli_json_add(json, "command", cli_json_text(diagnosis->command));
	cli_json_add(json, "simulated", json_object_new_boolean(diagnosis->simulated));
	cli_json_add(json, "causes", causes);
	return json;
}

/* @json is NULL for text. */
static int examine(struct pmukit_sysfs *sysfs, const char *proc, struct json_object *json)
{
	bool can_record = false;

	for (enum doctor_trace trace = 0; trace < NR_DOCTOR_TRACES; trace++) {
		struct diagnosis diagnosis;
		struct pmukit_error err;
		int ret = doctor_examine(&diagnosis, sysfs, proc, trace, &err);

		if (!ret && json)
			cli_json_add(json, keys[trace], diagnosis_json(&diagnosis));
		else if (!ret)
			print_diagnosis(titles[trace], &diagnosis);
		can_record |= !!diagnosis.command;
		diagnosis_free(&diagnosis);
		if (ret)
			return cli_fail(&err);
	}
	if (json && cli_print_json(json_object_get(json)))
		return STATUS_FAILED;
	return can_record ? STATUS_OK : STATUS_FAILED;
}

static int run_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "proc", required_argument, NULL, 'p' },
		{ "sysfs", required_argument, NULL, 's' },
		{},
	};
	const char *root = NULL, *proc = NULL;
	struct pmukit_sysfs *sysfs;
	struct json_object *json;
	struct pmukit_error err;
	bool as_json = false;
	int option, status;

	while ((option = cli_option(argc, argv, "", options)) != -1) {
		if (option == 'p')
			proc = optarg;
		else if (option == 's')
			root = optarg;
		else
			as_json = true;
	}
	if (optind < argc)
		return cli_usage("doctor takes no operands");
	if (proc && access(proc, X_OK))
		return cli_error("cannot read %s: %s", proc, strerror(errno));
	sysfs = pmukit_sysfs_open(root, &err);
	if (!sysfs)
		return cli_error(
			"%s; sysfs must be mounted, and the kernel needs CONFIG_PERF_EVENTS",
			err.message);
	json = as_json ? json_object_new_object() : NULL;
	status = examine(sysfs, proc, json);
	json_object_put(json);
	pmukit_sysfs_close(sysfs);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say whether SPE or ETM can be recorded here, and if not, why",
	.help = "Usage: pmukit doctor [--json] [--sysfs DIR] [--proc DIR]\n"
		"\n"
		"For each of SPE and ETM, give a command that will record it on this machine as this\n"
		"user, or else the causes in order of likelihood, each with its cure.\n"
		"The status is 1 if neither can be recorded.\n"
		"\n"
		"Options:\n"
		"  --json                 print JSON\n"
		"  --proc DIR             read procfs from DIR (default: /proc)\n" SYSFS_HELP,
	.run = run_doctor,
};
