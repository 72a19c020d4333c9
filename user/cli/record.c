// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/events.h"
#include "cli/record_summary.h"

/* Far above any ring that a kernel grants, and low enough that sizes cannot overflow. */
#define RING_MAX (UINT64_C(1) << 40)

#define MAX_ZSTD_LEVEL 22

enum {
	OPT_PER_THREAD = 256,
	OPT_FILTER,
	OPT_CALL_GRAPH,
	OPT_BUILDID_DIR,
	OPT_DRAIN,
	OPT_KCORE
};

static const struct option longs[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "delay", required_argument, NULL, 'D' },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'c' },
	{ "freq", required_argument, NULL, 'F' },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "branch-any", no_argument, NULL, 'b' },
	{ "branch-filter", required_argument, NULL, 'j' },
	{ "weight", no_argument, NULL, 'W' },
	{ "timestamp", no_argument, NULL, 'T' },
	{ "data", no_argument, NULL, 'd' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "snapshot", optional_argument, NULL, 'S' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "drain", required_argument, NULL, OPT_DRAIN },
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "buildid-dir", required_argument, NULL, OPT_BUILDID_DIR },
	{ "kcore", no_argument, NULL, OPT_KCORE },
	{ "quiet", no_argument, NULL, 'q' },
	{},
};

struct arguments {
	struct record_options options;
	struct bytes events;
	struct bytes filters;
	struct bytes cgroups;
	struct cpus cpus;
	bool quiet;
};

/* The arguments themselves stay whole, as the recording stores them. */
static char *copy_of(const char *text)
{
	char *copy = strdup(text);

	if (!copy)
		exit(cli_error("out of memory"));
	return copy;
}

static const char *add_to_list(struct bytes *list, const char *text)
{
	if (!bytes_printf(list, "%s%s", list->nr ? "," : "", text))
		exit(cli_error("out of memory"));
	return (char *)list->items;
}

static void add_pids(struct pids *pids, const char *option, const char *text)
{
	char *copy = copy_of(text), *rest = text_trim(copy);

	/* Spaces and newlines too, as pidof and pgrep print them. */
	while (rest) {
		if (!array_reserve(pids, 1))
			exit(cli_error("out of memory"));
		pids->items[pids->nr++] = (pid_t)cli_number(option, strsep(&rest, ", \r\n"), 1,
							    INT_MAX);
		if (rest)
			rest += strspn(rest, " \r\n");
	}
	free(copy);
}

/* A number of @unit bytes, or of bytes with B, K, M or G after it. 0 for an empty text. */
static u64 parse_size(const char *option, char *text, u64 unit)
{
	static const char suffixes[] = "BKMG";
	size_t length = strlen(text = text_trim(text));
	const char *suffix = length ? strchr(suffixes, toupper((u8)text[length - 1])) : NULL;

	if (!length)
		return 0;
	if (suffix && length > 1 && !(*suffix == 'B' && toupper((u8)text[1]) == 'X')) {
		unit = UINT64_C(1) << 10 * (suffix - suffixes);
		text[length - 1] = '\0';
	}
	return cli_number(option, text, 1, RING_MAX / unit) * unit;
}

static void parse_rings(struct record_options *options, const char *text)
{
	char *copy = copy_of(text), *aux = copy;
	u64 page = sysconf(_SC_PAGESIZE);

	options->data_size = parse_size("-m", strsep(&aux, ","), page);
	options->aux_size = aux ? parse_size("-m", aux, page) : 0;
	free(copy);
}

static void parse_snapshot(struct record_options *options, const char *text)
{
	char *copy = copy_of(text ?: "");

	options->snapshot = true;
	options->snapshot_on_exit = copy[0] == 'e';
	options->snapshot_size = parse_size("-S", copy + options->snapshot_on_exit, 1);
	free(copy);
}

static void parse_cpus(struct arguments *args, const char *text)
{
	struct pmukit_error err;

	if (cpus_parse(&args->cpus, text, &err))
		exit(cli_usage("-C: %s", err.message));
	if (!cpus_count(&args->cpus))
		exit(cli_usage("-C takes a list of CPUs, such as 0-3,8"));
	args->options.cpus = &args->cpus;
}

static void take_option(struct arguments *args, int option)
{
	struct record_options *options = &args->options;

	switch (option) {
	case 'e':
		options->events = add_to_list(&args->events, optarg);
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'p':
		add_pids(&options->processes, "-p", optarg);
		break;
	case 't':
		add_pids(&options->threads, "-t", optarg);
		break;
	case 'C':
		parse_cpus(args, optarg);
		break;
	case 'G':
		options->cgroups = add_to_list(&args->cgroups, optarg);
		options->all_cpus = true;
		break;
	case 'D':
		options->delay_ms = cli_number("-D", optarg, 0, INT_MAX);
		break;
	case 'c':
		options->period = cli_number("-c", optarg, 1, INT64_MAX);
		break;
	case 'F':
		options->frequency = strcasecmp(optarg, "max") ?
					     cli_number("-F", optarg, 1, INT_MAX) :
					     RECORD_MAX_FREQUENCY;
		break;
	case 'g':
		options->call_graph = options->call_graph ?: "fp";
		break;
	case OPT_CALL_GRAPH:
		options->call_graph = optarg;
		break;
	case 'b':
		options->branch_filter = options->branch_filter ?: "any";
		break;
	case 'j':
		options->branch_filter = optarg;
		break;
	case 'm':
		parse_rings(options, optarg);
		break;
	case 'S':
		parse_snapshot(options, optarg);
		break;
	case OPT_FILTER:
		options->filter = add_to_list(&args->filters, optarg);
		break;
	case OPT_DRAIN:
		options->drain_ms = cli_number("--drain", optarg, 0, INT_MAX);
		options->no_drain = !options->drain_ms;
		break;
	case 'z':
		options->compression = optarg ? (int)cli_number("-z", optarg, 0, MAX_ZSTD_LEVEL) :
						1;
		break;
	case OPT_BUILDID_DIR:
		options->cache_directory = optarg;
		break;
	default:
		options->no_cache |= option == 'N';
		options->all_cpus |= option == 'a';
		options->per_thread |= option == OPT_PER_THREAD;
		options->no_inherit |= option == 'i';
		options->timestamps |= option == 'T';
		options->data_mappings |= option == 'd';
		options->weights |= option == 'W';
		options->kcore |= option == OPT_KCORE;
		args->quiet |= option == 'q';
	}
}

static const char *misuse(const struct record_options *options)
{
	bool tasks = options->processes.nr || options->threads.nr;
	bool cpus = options->all_cpus || options->cpus;

	if (!options->events)
		return "give an event with -e; 'pmukit doctor' suggests one";
	if (!options->output[0])
		return "-o takes a file name, or - for standard output";
	if (!options->command && !tasks && !cpus)
		return "give a command to record, or -p, -t, -a or -C";
	if (options->cgroups && (tasks || options->per_thread))
		return "-G follows a cgroup on each CPU, so it cannot go with -p, -t or --per-thread";
	if (options->cgroups && !options->cgroups[0])
		return "-G takes the name of a cgroup";
	if (options->all_cpus && tasks)
		return "-a records every task, so it cannot go with -p or -t";
	if (options->per_thread && cpus)
		return "--per-thread follows threads, so it cannot go with -a or -C";
	if (options->period && options->frequency)
		return "give -c or -F, not both";
	return NULL;
}

static int record(struct arguments *args)
{
	struct record_result result;
	struct pmukit_error err;
	int ret;

	args->options.note = record_show_note;
	if (!args->quiet && isatty(STDERR_FILENO))
		args->options.progress = record_show_progress;
	ret = record_run(&args->options, &result, &err);
	record_clear_progress();
	if (ret)
		cli_event_fail(args->options.events, &err);
	if (result.started)
		record_show_result(&args->options, &result, !ret, args->quiet);
	if (ret || (result.totals.failed_starts && !result.totals.trace_bytes))
		return STATUS_FAILED;
	return result.command_status;
}

static int run(int argc, char **argv)
{
	struct arguments args = { .options.output = "perf.data" };
	char **cmdline = calloc(argc + 2, sizeof(*cmdline));
	const char *problem;
	int option, status;

	if (!cmdline)
		return cli_error("out of memory");
	cmdline[0] = program_invocation_name;
	memcpy(cmdline + 1, argv, argc * sizeof(*argv));
	args.options.cmdline = cmdline;

	/* The first operand starts the command, whose options are its own. */
	while ((option = cli_option(argc, argv, "+e:o:p:t:aC:G:D:ic:F:gbj:WTdm:S::z::Nq", longs)) !=
	       -1)
		take_option(&args, option);
	if (optind < argc)
		args.options.command = argv + optind;
	problem = misuse(&args.options);
	status = problem ? cli_usage("%s", problem) : record(&args);

	array_free(&args.options.processes);
	array_free(&args.options.threads);
	array_free(&args.events);
	array_free(&args.filters);
	array_free(&args.cgroups);
	free(cmdline);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "Record SPE or ETM trace, or samples, to a perf.data",
	.help = "Usage: pmukit record -e EVENTS [OPTION]... [--] COMMAND [ARG]...\n"
		"       pmukit record -e EVENTS [OPTION]... -p PIDS | -t TIDS | -a | -C CPUS | -G CGROUP\n"
		"\n"
		"Record events and their trace until the command or the target ends, or Ctrl-C.\n"
		"The options are those of perf record, and the status is the command's.\n"
		"With both a target and a command, the target is recorded while the command runs.\n"
		"\n"
		"Options:\n"
		"  -e, --event EVENTS           what to record, such as arm_spe// or cs_etm//u\n"
		"  -o, --output FILE            where to; - is standard output (default: perf.data)\n"
		"  -p, --pid PIDS               record these running processes\n"
		"  -t, --tid TIDS               record these running threads\n"
		"  -a, --all-cpus               record all that runs on every CPU\n"
		"  -C, --cpu CPUS               record on these CPUs only, such as 0-3,8\n"
		"  -G, --cgroup CGROUP          record the tasks of this cgroup, such as a container\n"
		"  -D, --delay MS               start the events only after this many milliseconds\n"
		"      --per-thread             a ring for each thread, not each CPU; implies -i\n"
		"  -i, --no-inherit             leave out new threads and child processes\n"
		"  -c, --count PERIOD           take a sample every PERIOD operations or events\n"
		"  -F, --freq RATE              samples a second, or max, for events that are not trace\n"
		"  -g                           give their samples call chains, by frame pointer\n"
		"      --call-graph MODE        the same, with MODE fp, fp,DEPTH or lbr\n"
		"  -b, --branch-any             give their samples the latest taken branches\n"
		"  -j, --branch-filter KINDS    the same, for some kinds, such as any_call,any_ret,u\n"
		"  -W, --weight                 give their samples latencies\n"
		"  -T, --timestamp              keep times even with --per-thread\n"
		"  -d, --data                   record data mappings, and the samples' data addresses\n"
		"  -m, --mmap-pages DATA[,AUX]  ring sizes, in pages or with B, K, M or G\n"
		"  -S, --snapshot[=[e][SIZE]]   save only the latest trace, at SIGUSR2 (e: and exit)\n"
		"      --filter FILTER          trace only some code, as in 'filter main @./app'\n"
		"      --drain MS               how often to drain a TMC sink; 0 is never\n"
		"  -z, --compression-level[=N]  compress all but the trace, with zstd (default: 1)\n"
		"  -N, --no-buildid-cache       keep no copies of the programs\n"
		"      --buildid-dir DIR        where to keep them (default: ~/.debug)\n"
		"      --kcore                  make FILE a directory, with the kernel's code too\n"
		"  -q, --quiet                  print only warnings and losses\n",
	.run = run,
};
