// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/input.h"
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

static const char *existing_path(const char *option, bool directory)
{
	struct stat st;

	if (stat(optarg, &st))
		exit(cli_error("%s %s: %s", option, optarg, strerror(errno)));
	if (directory != S_ISDIR(st.st_mode))
		exit(cli_error("%s %s: it is %s directory", option, optarg,
			       directory ? "no" : "a"));
	return optarg;
}

void input_option(struct input *input, int option)
{
	struct trace_options *options = &input->options;

	switch (option) {
	case OPTION_RAW:
		cli_choice("--raw", optarg, (const char *const[]){ "spe", NULL });
		options->raw_spe = true;
		break;
	case OPTION_BUFFER:
		options->buffer = optarg;
		break;
	case OPTION_SYMFS:
		options->search[IMAGE_SYMFS] = existing_path("--symfs", true);
		break;
	case OPTION_BUILDID_DIR:
		options->search[IMAGE_BUILD_ID_DIR] = existing_path("--buildid-dir", true);
		break;
	case OPTION_KALLSYMS:
		options->search[IMAGE_KALLSYMS] = existing_path("--kallsyms", false);
		break;
	case OPTION_VMLINUX:
		options->search[IMAGE_VMLINUX] = existing_path("--vmlinux", false);
		break;
	case OPTION_OPENCSD:
		options->opencsd = true;
		break;
	case OPTION_STRICT:
		input->strict = true;
		break;
	case 'j':
		options->workers = cli_number("-j", optarg, 1, TRACE_MAX_WORKERS);
		break;
	default:
		filter_option(&options->filter, option);
	}
}

const char *input_operand(int argc, char **argv)
{
	if (optind == argc)
		exit(cli_usage("INPUT is missing: give a recording, or - for standard input"));
	if (optind + 1 < argc)
		exit(cli_usage("only one INPUT is taken, so '%s' is one too many",
			       argv[optind + 1]));
	return argv[optind];
}

struct trace *input_open(struct input *input, const char *path)
{
	struct pmukit_error err;
	struct trace *trace;

	/* Rows that scroll past on the same terminal show progress well enough. */
	if (isatty(STDERR_FILENO) && !(input->streams && isatty(STDOUT_FILENO)))
		input->options.progress = show_progress;
	progress.next_ms = now_ms() + PROGRESS_DELAY_MS;
	trace = trace_open(path, &input->options, &err);
	if (!trace)
		cli_fail(&err);
	return trace;
}

static void warn_lines(struct bytes *lines)
{
	char *rest = (char *)lines->items;

	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		cli_warn("%s", line);
	array_free(lines);
}

int input_status(const struct input *input, const struct trace *trace)
{
	const struct trace_summary *summary = trace_summary(trace);
	bool gone = !summary->trace_bytes && summary->kind != TRACE_NONE;

	return summary->totals.nr && (input->strict || gone) ? STATUS_FAILED : STATUS_OK;
}

int input_verdict(const struct input *input, const struct trace *trace, int ret,
		  const struct pmukit_error *err)
{
	const struct trace_summary *summary = trace_summary(trace);
	struct bytes lines = {};
	bool whole;

	input_end_progress();
	/* Whoever reads our output has seen enough, as "head" does. */
	if (ret == -EPIPE)
		return STATUS_OK;
	if (ret)
		return cli_fail(err);
	whole = overview_warnings(&lines, trace);
	warn_lines(&lines);
	if (!whole)
		return cli_error("out of memory");
	return summary->kind == TRACE_NONE ? STATUS_FAILED : input_status(input, trace);
}

void input_free(struct input *input)
{
	struct trace_filter *filter = &input->options.filter;

	array_free(&filter->cpus);
	array_free(&filter->pids);
	array_free(&filter->tids);
	array_free(&filter->comms);
	array_free(&filter->programs);
	array_free(&filter->symbols);
}
