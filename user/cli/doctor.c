// SPDX-License-Identifier: MIT
#include <json-c/json.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/events.h"
#include "record/collect.h"
#include "record/doctor.h"
#include "record/trial.h"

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

struct arguments {
	struct machine machine;
	const char *collection;
	bool as_json;
};

static int save_collection(const struct arguments *args, struct json_object *json)
{
	const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY);
	struct pmukit_error err;

	if (collect(&args->machine, text, args->collection, &err))
		return cli_fail(&err);
	cli_warn(
		"wrote %s, a .tar.gz file; it has the host's name and the kernel's command line, so look before you send it",
		args->collection);
	return STATUS_OK;
}

static int examine(const struct arguments *args, struct json_object *json)
{
	bool can_record = false;

	for (enum doctor_trace trace = 0; trace < NR_DOCTOR_TRACES; trace++) {
		struct diagnosis diagnosis;
		struct pmukit_error err;
		int ret = doctor_examine(&diagnosis, args->machine.sysfs, args->machine.proc, trace,
					 true, &err);

		if (!ret)
			cli_json_add(json, keys[trace], diagnosis_json(&diagnosis));
		if (!ret && !args->as_json)
			print_diagnosis(titles[trace], &diagnosis);
		can_record |= !!diagnosis.command;
		diagnosis_free(&diagnosis);
		if (ret)
			return cli_fail(&err);
	}
	if (args->as_json && cli_print_json(json_object_get(json)))
		return STATUS_FAILED;
	if (args->collection)
		return save_collection(args, json);
	return can_record ? STATUS_OK : STATUS_FAILED;
}

static int run_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "collect", required_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "proc", required_argument, NULL, 'p' },
		{ "sysfs", required_argument, NULL, 's' },
		{ "workload", required_argument, NULL, 'w' },
		{},
	};
	struct arguments args = {};
	struct json_object *json;
	const char *root = NULL;
	struct pmukit_error err;
	int option, status;

	while ((option = cli_option(argc, argv, "", options)) != -1) {
		if (option == 'w') {
			trial_workload(cli_number("--workload", optarg, 1, 3600000));
			return STATUS_OK;
		}
		if (option == 'c')
			args.collection = optarg;
		else if (option == 'p')
			args.machine.proc = optarg;
		else if (option == 's')
			root = optarg;
		else
			args.as_json = true;
	}
	if (optind < argc)
		return cli_usage("doctor takes no operands");
	if (args.collection && (!args.collection[0] || !strcmp(args.collection, "-")))
		return cli_usage("--collect takes the name of a file");
	if (!args.machine.proc)
		args.machine.proc = "/proc";
	else if (access(args.machine.proc, X_OK))
		return cli_error("cannot read %s: %s", args.machine.proc, strerror(errno));
	args.machine.sysfs = pmukit_sysfs_open(root, &err);
	if (!args.machine.sysfs)
		return cli_error(
			"%s; sysfs must be mounted, and the kernel needs CONFIG_PERF_EVENTS",
			err.message);
	json = json_object_new_object();
	status = examine(&args, json);
	json_object_put(json);
	pmukit_sysfs_close(args.machine.sysfs);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say whether SPE or ETM can be recorded here, and if not, why",
	.help = "Usage: pmukit doctor [--json] [--collect FILE] [--sysfs DIR] [--proc DIR]\n"
		"\n"
		"For each of SPE and ETM, give a command that will record it on this machine as this\n"
		"user, or else the causes in order of likelihood, each with its cure.\n"
		"A command is given only after a short trial recording has worked.\n"
		"The status is 1 if neither can be recorded; with --collect, if FILE was not written.\n"
		"\n"
		"Options:\n"
		"  --collect FILE         also write what a bug report needs, as a .tar.gz file\n"
		"  --json                 print JSON\n"
		"  --workload MS          only run the trial's workload, for MS of CPU time\n"
		"  --proc DIR             read procfs from DIR (default: /proc)\n" SYSFS_HELP,
	.run = run_doctor,
};
