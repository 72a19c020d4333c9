// SPDX-License-Identifier: MIT
#include "cli/sim.h"

#include <strings.h>

#include "base/text.h"
#include "cli/commands.h"

/* Higher numbers are the kernel's own. */
#define LAST_ERRNO 511

enum {
	OPT_MODEL = 256,
	OPT_FORMAT,
	OPT_ALIAS,
	OPT_CAP,
	OPT_OPTION,
	OPT_CPUS,
	OPT_SCRAMBLE,
	OPT_COUNTERS,
	OPT_FILE,
	OPT_STRICT,
	OPT_NAME,
	OPT_RAW,
	OPT_BUFFER,
	OPT_REGISTER,
	OPT_CPU,
	OPT_RATE,
	OPT_CHUNK,
	OPT_LOOP,
	OPT_CLEAR,
	OPT_AT,
	OPT_ONE_IN,
	OPT_SEED,
	OPT_ERRNO,
	OPT_ALL,
	OPT_JSON,
	OPT_COUNT,
};

#define OPTIONS(first, last) GENMASK((last)-OPT_MODEL, (first)-OPT_MODEL)
#define OPTION(only)	     OPTIONS(only, only)

static const struct option options[] = {
	{ "model", required_argument, NULL, OPT_MODEL },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "alias", required_argument, NULL, OPT_ALIAS },
	{ "cap", required_argument, NULL, OPT_CAP },
	{ "option", required_argument, NULL, OPT_OPTION },
	{ "cpus", required_argument, NULL, OPT_CPUS },
	{ "scramble", required_argument, NULL, OPT_SCRAMBLE },
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "file", required_argument, NULL, OPT_FILE },
	{ "name", required_argument, NULL, OPT_NAME },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "raw", required_argument, NULL, OPT_RAW },
	{ "buffer", required_argument, NULL, OPT_BUFFER },
	{ "register", required_argument, NULL, OPT_REGISTER },
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "rate", required_argument, NULL, OPT_RATE },
	{ "chunk", required_argument, NULL, OPT_CHUNK },
	{ "loop", no_argument, NULL, OPT_LOOP },
	{ "clear", no_argument, NULL, OPT_CLEAR },
	{ "at", required_argument, NULL, OPT_AT },
	{ "one-in", required_argument, NULL, OPT_ONE_IN },
	{ "seed", required_argument, NULL, OPT_SEED },
	{ "errno", required_argument, NULL, OPT_ERRNO },
	{ "all", no_argument, NULL, OPT_ALL },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "count", required_argument, NULL, OPT_COUNT },
	{},
};

static const char *const models[] = { "generic", "core", "uncore", "spe", "etm", NULL };
/* These two are in the order of their enums, which start at 1. */
static const char *const traces[] = { "spe", "frames", "etm", NULL };
static const char *const faults[] = {
	"truncate",	 "collision",	   "partial", "damage", "refuse-open",
	"refuse-buffer", "never-schedule", "unplug",  NULL,
};

static bool add_word(struct sim_words *words, char *word)
{
	if (!array_reserve(words, 2))
		return false;
	words->items[words->nr++] = text_trim(word);
	words->items[words->nr] = NULL;
	return true;
}

static bool add_register(struct sim_args *args, char *text)
{
	struct pmukit_sim_value *value = array_add(&args->registers);
	char *number = text;

	if (!value)
		return false;
	value->name = text_trim(strsep(&number, "="));
	if (!number)
		exit(cli_usage("--register takes NAME=VALUE, not '%s'", text));
	value->value = cli_number("--register", number, 0, UINT32_MAX);
	return true;
}

static int parse_errno(char *text)
{
	const char *name = text_trim(text);
	u64 number;

	/* The C library knows this one as EOPNOTSUPP. */
	if (!strcasecmp(name, "ENOTSUP"))
		return ENOTSUP;
	for (int code = 1; code <= LAST_ERRNO; code++) {
		if (strerrorname_np(code) && !strcasecmp(name, strerrorname_np(code)))
			return code;
	}
	if (text_to_u64(name, &number) || !number || number > LAST_ERRNO)
		exit(cli_usage(
			"--errno takes a name such as EBUSY or a number from 1 to %d, not '%s'",
			LAST_ERRNO, name));
	return (int)number;
}

/* These return false if memory ran out. */
static bool take_create_option(struct sim_args *args, int option)
{
	switch (option) {
	case OPT_FORMAT:
		return add_word(&args->formats, optarg);
	case OPT_ALIAS:
		return add_word(&args->aliases, optarg);
	case OPT_CAP:
		return add_word(&args->caps, optarg);
	case OPT_OPTION:
		return add_word(&args->options, optarg);
	case OPT_FILE:
		return add_word(&args->files, optarg);
	case OPT_NAME:
		args->description.name = text_trim(optarg);
		break;
	case OPT_COUNTERS:
		args->description.counters = cli_number("--counters", optarg, 1, UINT32_MAX);
		break;
	case OPT_MODEL:
		args->description.model = models[cli_choice("--model", optarg, models)];
		break;
	case OPT_CPUS:
		args->description.cpus = text_trim(optarg);
		break;
	case OPT_SCRAMBLE:
		args->description.scramble = true;
		args->description.seed = cli_number("--scramble", optarg, 0, UINT64_MAX);
		break;
	default:
		args->description.strict = true;
	}
	return true;
}

static bool take_load_option(struct sim_args *args, int option)
{
	switch (option) {
	case OPT_REGISTER:
		return add_register(args, optarg);
	case OPT_RAW:
		args->replay.trace = 1 + cli_choice("--raw", optarg, traces);
		break;
	case OPT_BUFFER:
		args->buffer = optarg;
		break;
	case OPT_CPU:
		args->replay.cpu = (int)cli_number("--cpu", optarg, 0, INT16_MAX);
		break;
	case OPT_RATE:
		/* What it means depends on the action, which may come later. */
		return add_word(&args->rates, optarg);
	case OPT_CHUNK:
		args->replay.chunk = cli_number("--chunk", optarg, 1, UINT32_MAX);
		break;
	default:
		args->replay.loop = true;
	}
	return true;
}

static bool take_option(struct sim_args *args, int option)
{
	switch (option) {
	case OPT_MODEL ... OPT_NAME:
		return take_create_option(args, option);
	case OPT_RAW ... OPT_LOOP:
		return take_load_option(args, option);
	case OPT_CLEAR:
		args->clear = true;
		break;
	case OPT_AT:
		args->fault.at = cli_number("--at", optarg, 1, UINT64_MAX);
		break;
	case OPT_ONE_IN:
		args->fault.one_in = cli_number("--one-in", optarg, 1, UINT32_MAX);
		break;
	case OPT_SEED:
		args->fault.seed = cli_number("--seed", optarg, 0, UINT64_MAX);
		break;
	case OPT_ERRNO:
		args->fault.error = parse_errno(optarg);
		break;
	case OPT_ALL:
		args->all = true;
		break;
	case OPT_COUNT:
		args->count = cli_number("--count", optarg, 1, UINT64_MAX);
		break;
	default:
		args->json = true;
	}
	return true;
}

static struct pmukit_sim_description describe(const struct sim_args *args)
{
	struct pmukit_sim_description description = args->description;

	description.formats = args->formats.items;
	description.aliases = args->aliases.items;
	description.caps = args->caps.items;
	description.options = args->options.items;
	description.rates = args->rates.items;
	description.files = args->files.items;
	return description;
}

static int sim_create(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct pmukit_sim_description description = describe(args);
	struct pmukit_error err;

	description.name = args->operands[0];
	return pmukit_sim_create(sim, &description, &err) ? cli_fail(&err) : STATUS_OK;
}

static int sim_clone(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct pmukit_sim_description changes = describe(args);
	struct pmukit_error err;
	int left_out = pmukit_sim_clone(sim, args->operands[0], &changes, &err);

	if (left_out == -EEXIST)
		return cli_error("%s; give another with --name", err.message);
	if (left_out < 0)
		return cli_fail(&err);
	if (left_out == 1)
		cli_warn("one file was left out: %s", err.message);
	else if (left_out)
		cli_warn("%d files were left out, the first because: %s", left_out, err.message);
	return STATUS_OK;
}

static int sim_add(struct pmukit_sim *sim, const struct sim_args *args)
{
	const char *name = args->operands[0], *terms = args->operands[1];
	struct pmukit_error err;
	int nr = pmukit_sim_add(sim, name, terms, args->amount, args->replay.cpu, &err);

	if (nr < 0)
		return cli_fail(&err);
	if (!nr)
		return cli_error(
			"no event that matches '%s' is running on '%s'; a task's events run only while it does",
			terms, name);
	return STATUS_OK;
}

static int sim_destroy(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct pmukit_error err;
	int status = STATUS_OK;

	for (int i = 0; i < args->nr_operands; i++) {
		if (pmukit_sim_destroy(sim, args->operands[i], &err))
			status = cli_fail(&err);
	}
	return status;
}

static int sim_fault(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct pmukit_error err;

	if (pmukit_sim_fault(sim, args->operands[0], args->clear ? NULL : &args->fault, &err))
		return cli_fail(&err);
	return STATUS_OK;
}

static const struct action {
	const char *name;
	int (*run)(struct pmukit_sim *sim, const struct sim_args *args);
	const char *operands;
	int least, most;
	u64 options;
} actions[] = {
	{ "create", sim_create, "one NAME", 1, 1,
	  OPTIONS(OPT_MODEL, OPT_STRICT) | OPTION(OPT_RATE) },
	{ "clone", sim_clone, "one DIR", 1, 1, OPTIONS(OPT_MODEL, OPT_NAME) | OPTION(OPT_RATE) },
	{ "destroy", sim_destroy, "a NAME", 1, INT32_MAX, 0 },
	{ "list", sim_list, "at most one NAME", 0, 1, OPTION(OPT_JSON) },
	{ "seen", sim_seen, "one NAME", 1, 1, OPTIONS(OPT_ALL, OPT_JSON) },
	{ "watch", sim_watch, "at most one NAME", 0, 1, OPTIONS(OPT_JSON, OPT_COUNT) },
	{ "add", sim_add, "NAME and TERMS:N", 2, 2, OPTION(OPT_CPU) },
	{ "load", sim_load, "NAME and INPUT", 2, 2, OPTIONS(OPT_RAW, OPT_CLEAR) },
	{ "fault", sim_fault, "NAME and FAULT", 2, 2, OPTIONS(OPT_CLEAR, OPT_ERRNO) },
};

static int check_fault(struct sim_args *args, u64 given)
{
	struct pmukit_sim_fault *fault = &args->fault;

	fault->kind = 1 + cli_choice("FAULT", args->operands[1], faults);
	if (fault->kind == PMUKIT_SIM_UNPLUG && given)
		return cli_usage("unplug happens at once, and takes no options");
	if (fault->at && fault->one_in)
		return cli_usage("give --at or --one-in, not both");
	if (fault->error && fault->kind != PMUKIT_SIM_REFUSE_OPEN)
		return cli_usage("only refuse-open takes --errno");
	if (given & OPTION(OPT_SEED) && !fault->one_in && fault->kind != PMUKIT_SIM_DAMAGE)
		return cli_usage("--seed needs --one-in N, to say how often the fault fires");
	return STATUS_OK;
}

/* Cuts TERMS:N in two. */
static int check_add(struct sim_args *args)
{
	char *colon = strrchr(args->operands[1], ':');

	if (!colon)
		return cli_usage("give TERMS:N, such as event=3:1000, not '%s'", args->operands[1]);
	args->amount = cli_number("N", colon + 1, 1, INT64_MAX);
	*colon = '\0';
	return STATUS_OK;
}

static int check_usage(const struct action *action, struct sim_args *args, u64 given)
{
	for (const struct option *option = options; option->name; option++) {
		if (given & ~action->options & OPTION(option->val))
			return cli_usage("'sim %s' has no option --%s", action->name, option->name);
	}
	if (args->clear && (args->nr_operands != 1 || given != OPTION(OPT_CLEAR)))
		return cli_usage("--clear takes a NAME and nothing else");
	if (args->clear)
		return STATUS_OK;
	if (args->nr_operands < action->least || args->nr_operands > action->most)
		return cli_usage("'sim %s' takes %s", action->name, action->operands);
	if (args->buffer && args->replay.trace)
		return cli_usage("bare bytes have no buffers; give --raw or --buffer, not both");
	for (size_t i = 0; action->run == sim_load && i < args->rates.nr; i++)
		args->replay.rate = cli_number("--rate", args->rates.items[i], 1, UINT64_MAX);
	if (action->run == sim_add)
		return check_add(args);
	return action->run == sim_fault ? check_fault(args, given) : STATUS_OK;
}

static int run_action(const char *name, struct sim_args *args, u64 given)
{
	const char *names[ARRAY_SIZE(actions) + 1] = {};
	const struct action *action;
	struct pmukit_error err;
	struct pmukit_sim *sim;
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		names[i] = actions[i].name;
	action = &actions[cli_choice("the action", name, names)];
	status = check_usage(action, args, given);
	if (status)
		return status;
	sim = pmukit_sim_open(&err);
	status = sim ? action->run(sim, args) : cli_fail(&err);
	pmukit_sim_close(sim);
	return status;
}

static int run(int argc, char **argv)
{
	struct sim_args args = {
		.description.size = sizeof(args.description),
		.replay = { .size = sizeof(args.replay), .cpu = -1 },
		.fault.size = sizeof(args.fault),
	};
	int option, status = STATUS_OK;
	u64 given = 0;

	while (!status && (option = cli_option(argc, argv, "", options)) != -1) {
		given |= OPTION(option);
		if (!take_option(&args, option))
			status = cli_error("out of memory");
	}
	if (!status && optind == argc)
		status = cli_usage(
			"say what to do: create, clone, destroy, list, seen, watch, add, load or fault");
	if (!status) {
		args.operands = argv + optind + 1;
		args.nr_operands = argc - optind - 1;
		status = run_action(argv[optind], &args, given);
	}
	array_free(&args.formats);
	array_free(&args.aliases);
	array_free(&args.caps);
	array_free(&args.options);
	array_free(&args.rates);
	array_free(&args.files);
	array_free(&args.registers);
	return status;
}

const struct command sim_command = {
	.name = "sim",
	.summary = "Make test PMUs, feed them trace, break them, and see what they were given",
	.help = "Usage: pmukit sim create NAME [--model MODEL] [--format FIELD=SPEC]... [OPTION]...\n"
		"       pmukit sim clone DIR [--name NAME] [OPTION]...\n"
		"       pmukit sim destroy NAME...\n"
		"       pmukit sim list [NAME] [--json]\n"
		"       pmukit sim seen NAME [--json] [--all]\n"
		"       pmukit sim watch [NAME] [--json] [--count N]\n"
		"       pmukit sim add NAME TERMS:N [--cpu N]\n"
		"       pmukit sim load NAME INPUT [OPTION]...\n"
		"       pmukit sim fault NAME FAULT [--at N | --one-in N] [--seed SEED] [--errno E]\n"
		"       pmukit sim load|fault NAME --clear\n"
		"\n"
		"Control the test_pmu kernel module. 'clone' makes a PMU like the one whose sysfs\n"
		"folder, or a copy of it, is DIR, and takes the options of 'create'. 'seen' shows the\n"
		"last event opened on a PMU, with its fields as the driver unpacked them; 'watch' shows\n"
		"each one as it comes. 'list' shows the bytes produced, delivered and dropped. 'add'\n"
		"adds exactly N to each running event that matches TERMS. 'load' gives trace to each\n"
		"AUX buffer that is mapped afterwards; INPUT is a perf.data, a snapshot directory, or\n"
		"bare bytes with --raw. FAULT is truncate, collision, partial, damage, refuse-open,\n"
		"refuse-buffer, never-schedule or unplug. Changes, and seeing other users' events, need\n"
		"root.\n"
		"\n"
		"Options:\n"
		"  --model MODEL          create: generic (the default), core, uncore, spe or etm\n"
		"  --format FIELD=SPEC    create: a field, such as mode=config1:0-3,8\n"
		"  --alias NAME=TERMS     create: a file in events/\n"
		"  --cap NAME=TEXT        create: a file in caps/\n"
		"  --file NAME=TEXT       create: any other sysfs file, such as identifier\n"
		"  --counters N           create: at most N events run at once on a CPU\n"
		"  --rate TERMS:N         create: events that match, such as tag=3, count N a microsecond\n"
		"  --option KEY=VALUE     create: an option of the model\n"
		"  --cpus LIST            create: serve only these CPUs\n"
		"  --scramble SEED        create: move the fields to seeded, sparse positions\n"
		"  --strict               create: refuse events that set bits outside every field\n"
		"  --name NAME            clone: the new PMU's name (default: the folder's)\n"
		"  --raw KIND             load: INPUT is bare spe, frames (CoreSight) or etm (one tracer)\n"
		"  --buffer NAME          load: only this snapshot buffer, or cpuN of a perf.data\n"
		"  --register NAME=VALUE  load: a tracer register, such as trcconfigr=0x41\n"
		"  --cpu N                add, load: only for this CPU\n"
		"  --rate BYTES           load: bytes a second (default: as fast as they are read)\n"
		"  --chunk BYTES          load: the most bytes in one AUX record\n"
		"  --loop                 load: start again at the end\n"
		"  --clear                load, fault: remove all loaded trace, or all faults\n"
		"  --at N                 fault: only at the Nth chance from now\n"
		"  --one-in N             fault: at one chance in N (default: at every chance)\n"
		"  --seed SEED            fault: chooses those chances, and the bytes to damage\n"
		"  --errno E              fault: for refuse-open, such as EBUSY (default: EIO)\n"
		"  --all                  seen: every open that the module remembers, oldest first\n"
		"  --json                 list, seen, watch: JSON; watch prints an object on each line\n"
		"  --count N              watch: stop after N opens\n",
	.run = run,
};
