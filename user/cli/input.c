// SPDX-License-Identifier: MIT
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/bus_error.h"
#include "cli/input.h"
#include "input/archive.h"
#include "profile/patterns.h"
#include "report/overview.h"

#define PROGRESS_DELAY_MS 200
#define PROGRESS_STEP_MS  100

static struct {
	u64 next_ms;
	bool shown;
} progress;

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void show_progress(u64 done, u64 total)
{
	u64 now = now_ms();

	if (now < progress.next_ms || !total)
		return;
	progress.next_ms = now + PROGRESS_STEP_MS;
	progress.shown = true;
	/* The cursor goes back, so that any other output replaces the line. */
	fprintf(stderr, "decoding: %3" PRIu64 "%% of %" PRIu64 " MB\033[K\r",
		min(done, total) * 100 / total, DIV_ROUND_UP(total, 1000000));
}

void input_end_progress(void)
{
	if (progress.shown)
		fputs("\033[K", stderr);
	progress.shown = false;
}

int input_write(__maybe_unused void *arg, const void *text, size_t size)
{
	for (const char *p = text; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, p, size));

		if (written < 0)
			return -errno;
		p += written;
		size -= written;
	}
	return 0;
}

const char *input_existing_path(const char *option, bool directory)
{
	struct stat st;

	if (stat(optarg, &st))
		exit(cli_error("%s %s: %s", option, optarg, strerror(errno)));
	if (directory != S_ISDIR(st.st_mode))
		exit(cli_error("%s %s: it is %s directory", option, optarg,
			       directory ? "no" : "a"));
	return optarg;
}

static void add_path(struct input_request *input, char *path)
{
	if (!array_reserve(&input->paths, 2))
		exit(cli_error("out of memory"));
	input->paths.items[input->paths.nr++] = path;
	input->paths.items[input->paths.nr] = NULL;
}

/* Call this before the value is parsed, which may cut it up. */
static void remember_option(struct input_request *input, int option)
{
	static const struct option all[] = { INPUT_OPTIONS, FILTER_OPTIONS };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (all[i].val != option || option < OPTION_RAW || !all[i].has_arg)
			continue;
		if (!bytes_printf(&input->typed, " --%s ", all[i].name) ||
		    !text_quote_for_shell(&input->typed, optarg))
			exit(cli_error("out of memory"));
	}
}

const char *input_arguments(struct input_request *input)
{
	struct bytes all = {};
	bool ok = true;

	array_for_each(path, &input->paths)
		ok = ok && bytes_printf(&all, "%s", all.nr ? " " : "") &&
		     text_quote_for_shell(&all, *path);
	if (!ok || !bytes_printf(&all, "%s", input->typed.nr ? (char *)input->typed.items : ""))
		exit(cli_error("out of memory"));
	array_free(&input->typed);
	input->typed = all;
	return (const char *)all.items;
}

void input_option(struct input_request *input, int option)
{
	static const char *const raw_kinds[] = { "spe", "etm", "trbe", NULL };
	struct trace_options *options = &input->options;

	remember_option(input, option);
	switch (option) {
	case OPTION_RAW:
		options->input.raw = INPUT_RAW_SPE + cli_choice("--raw", optarg, raw_kinds);
		break;
	case OPTION_CODE:
		if (!array_reserve(&input->code, 1))
			exit(cli_error("out of memory"));
		input->code.items[input->code.nr++] = optarg;
		options->input.code = input->code.items;
		options->input.nr_code = input->code.nr;
		break;
	case OPTION_REGS:
		options->input.registers = optarg;
		break;
	case OPTION_BUFFER:
		options->input.buffer = optarg;
		break;
	case OPTION_SYMFS:
		options->input.search[IMAGE_SYMFS] = input_existing_path("--symfs", true);
		break;
	case OPTION_BUILDID_DIR:
		options->input.search[IMAGE_BUILD_ID_DIR] = input_existing_path("--buildid-dir",
										true);
		break;
	case OPTION_KALLSYMS:
		options->input.search[IMAGE_KALLSYMS] = input_existing_path("--kallsyms", false);
		break;
	case OPTION_VMLINUX:
		options->input.search[IMAGE_VMLINUX] = input_existing_path("--vmlinux", false);
		break;
	case OPTION_OPENCSD:
		options->source.opencsd = true;
		break;
	case OPTION_STRICT:
		input->strict = true;
		break;
	case OPTION_FROM:
		options->source.event = text_trim(optarg);
		break;
	case OPTION_TIME:
		times_parse(input->times, optarg);
		options->filter.has_times = true;
		break;
	case 'i':
		add_path(input, optarg);
		break;
	case 'j':
		options->workers = cli_number("-j", optarg, 1, MAX_WORKERS);
		break;
	default:
		filter_option(&options->filter, option);
	}
}

char **input_operands(struct input_request *input, int argc, char **argv)
{
	const struct input_options *options = &input->options.input;
	char *usual = "perf.data";

	if ((options->nr_code || options->registers) && options->raw < INPUT_RAW_ETM)
		exit(cli_usage("--code and --regs are for --raw etm and --raw trbe"));
	for (int i = optind; i < argc; i++)
		add_path(input, argv[i]);
	if (!input->paths.nr && access(usual, F_OK))
		exit(cli_usage(
			"INPUT is missing, and there is no %s here: give a recording, or - for standard input",
			usual));
	if (!input->paths.nr)
		add_path(input, usual);
	return input->paths.items;
}

const char *input_operand(struct input_request *input, int argc, char **argv)
{
	char **paths = input_operands(input, argc, argv);

	if (paths[1])
		exit(cli_usage("only one INPUT is taken, so '%s' is one too many", paths[1]));
	return paths[0];
}

/* Each thread's own heap would reserve 64 MiB, which is free unless address space is limited. */
static void spare_address_space(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
}

static void die_cleanly(int signal)
{
	archive_remove_all();
	raise(signal);
}

/* An archive is unpacked into a temporary folder, which must go however the command ends. */
static void remove_archives_at_end(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ };
	const struct sigaction action = { .sa_handler = die_cleanly, .sa_flags = SA_RESETHAND };
	static bool done;

	if (done)
		return;
	done = true;
	atexit(archive_remove_all);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
}

static struct trace *open_one(struct input_request *input, const char *path)
{
	char advice[ADVICE_MAX];
	struct pmukit_error err;
	struct trace *trace;

	/* Rows that scroll past on the same terminal show progress well enough. */
	if (isatty(STDERR_FILENO) && !(input->streams && isatty(STDOUT_FILENO)))
		input->options.progress = show_progress;
	progress.next_ms = now_ms() + PROGRESS_DELAY_MS;
	input->options.source.samples = !input->only_trace;
	explain_bus_errors();
	spare_address_space();
	remove_archives_at_end();
	trace = trace_open(path, &input->options, &err);
	if (trace && !times_apply(input->times, trace, &err))
		return trace;
	input_end_progress();
	cli_error("%s", advice_text(err.message, advice));
	trace_close(trace);
	return NULL;
}

/* The traces' filters share their lists with the request's. */
static bool choose_globs(struct input_request *input, struct trace *const *traces, size_t nr)
{
	struct pmukit_error err;

	return !patterns_choose_globs(&input->options.filter, traces, nr, &err) || !cli_fail(&err);
}

struct trace *input_open_trace(struct input_request *input, const char *path)
{
	struct trace *trace = open_one(input, path);

	if (!trace || choose_globs(input, &trace, 1))
		return trace;
	trace_close(trace);
	return NULL;
}

bool input_open_all(struct input_request *input, char **paths)
{
	struct trace_list *traces = &input->traces;

	for (; *paths; paths++) {
		if (!array_reserve(traces, 1))
			return !cli_error("out of memory");
		input->options.number = traces->nr;
		traces->items[traces->nr] = open_one(input, *paths);
		if (!traces->items[traces->nr])
			return false;
		input->options.input.share_programs = traces->items[0]->input.processes;
		traces->nr++;
	}
	return choose_globs(input, traces->items, traces->nr);
}

/* Each line starts with @name, unless that is NULL. */
static void warn_lines(struct bytes *lines, const char *name)
{
	char *rest = (char *)lines->items;

	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		cli_warn("%s%s%s", name ?: "", name ? ": " : "", line);
	array_free(lines);
}

int input_status(const struct input_request *input, const struct trace *trace)
{
	bool gone = trace->source.type->pmu && !trace->input.trace_bytes;

	return trace->summary.totals.nr && (input->strict || gone) ? STATUS_FAILED : STATUS_OK;
}

static int warn_about(const struct input_request *input, const struct trace *trace)
{
	struct bytes lines = {};
	bool whole = overview_warnings(&lines, trace);

	warn_lines(&lines, input->paths.nr > 1 ? trace->input.name : NULL);
	if (!whole)
		return cli_error("out of memory");
	return trace_is_empty(trace) ? STATUS_FAILED : input_status(input, trace);
}

static int verdict(const struct input_request *input, struct trace *const *traces, size_t nr,
		   int ret, const struct pmukit_error *err)
{
	int status = STATUS_OK;
	struct bytes lines = {};
	u64 passed = 0;

	input_end_progress();
	/* Whoever reads our output has seen enough, as "head" does. */
	if (ret == -EPIPE)
		return STATUS_OK;
	if (ret)
		return cli_fail(err);
	for (size_t i = 0; i < nr; i++) {
		status |= warn_about(input, traces[i]);
		passed += traces[i]->summary.passed;
	}
	if (!passed && !trace_is_empty(traces[0])) {
		patterns_suggest(&input->options.filter, traces, nr, &lines, NULL);
		input_end_progress();
		warn_lines(&lines, NULL);
	}
	return status;
}

int input_verdict(const struct input_request *input, struct trace *trace, int ret,
		  const struct pmukit_error *err)
{
	return verdict(input, &trace, 1, ret, err);
}

int input_verdict_of_all(const struct input_request *input, int ret, const struct pmukit_error *err)
{
	return verdict(input, input->traces.items, input->traces.nr, ret, err);
}

void input_free(struct input_request *input)
{
	while (input->traces.nr)
		trace_close(input->traces.items[--input->traces.nr]);
	array_free(&input->traces);
	array_free(&input->paths);
	array_free(&input->typed);
	array_free(&input->code);
	filter_free(&input->options.filter);
}
