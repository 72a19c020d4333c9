/* SPDX-License-Identifier: MIT */
/* What the commands that take INPUT share: options, filters, progress and the verdict on loss. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "cli/cli.h"
#include "trace/trace.h"

/* A command's own long options take values below these. */
enum {
	OPTION_RAW = 0x1000,
	OPTION_BUFFER,
	OPTION_SYMFS,
	OPTION_BUILDID_DIR,
	OPTION_KALLSYMS,
	OPTION_VMLINUX,
	OPTION_OPENCSD,
	OPTION_STRICT,
	OPTION_CPU,
	OPTION_PID,
	OPTION_TID,
	OPTION_COMM,
	OPTION_TIME,
	OPTION_DSO,
	OPTION_SYMBOL,
	OPTION_OP,
	OPTION_EVENT,
	OPTION_MIN_LATENCY,
};

#define INPUT_SHORTS "j:"

/* clang-format off */
#define INPUT_OPTIONS \
	{ "raw", required_argument, NULL, OPTION_RAW }, \
	{ "buffer", required_argument, NULL, OPTION_BUFFER }, \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "buildid-dir", required_argument, NULL, OPTION_BUILDID_DIR }, \
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS }, \
	{ "vmlinux", required_argument, NULL, OPTION_VMLINUX }, \
	{ "opencsd", no_argument, NULL, OPTION_OPENCSD }, \
	{ "strict", no_argument, NULL, OPTION_STRICT }, \
	{ "jobs", required_argument, NULL, 'j' }

#define FILTER_OPTIONS \
	{ "cpu", required_argument, NULL, OPTION_CPU }, \
	{ "pid", required_argument, NULL, OPTION_PID }, \
	{ "tid", required_argument, NULL, OPTION_TID }, \
	{ "comm", required_argument, NULL, OPTION_COMM }, \
	{ "time", required_argument, NULL, OPTION_TIME }, \
	{ "dso", required_argument, NULL, OPTION_DSO }, \
	{ "symbol", required_argument, NULL, OPTION_SYMBOL }, \
	{ "op", required_argument, NULL, OPTION_OP }, \
	{ "event", required_argument, NULL, OPTION_EVENT }, \
	{ "min-latency", required_argument, NULL, OPTION_MIN_LATENCY }
/* clang-format on */

#define INPUT_TEXT                                                                   \
	"INPUT is a perf.data file or directory, - for standard input, an OpenCSD\n" \
	"snapshot directory, or bare bytes with --raw.\n"

#define INPUT_HELP                                                             \
	"      --raw spe          INPUT is bare SPE bytes\n"                   \
	"      --buffer NAME      decode only this buffer of a snapshot\n"     \
	"      --symfs DIR        look for programs under DIR\n"               \
	"      --buildid-dir DIR  perf's build-ID cache (default: ~/.debug)\n" \
	"      --kallsyms FILE    the traced kernel's symbols\n"               \
	"      --vmlinux FILE     the traced kernel's code and symbols\n"      \
	"      --opencsd          decode all ETM trace with OpenCSD\n"         \
	"      --strict           exit with status 1 if any trace was lost\n"  \
	"  -j, --jobs THREADS     decode with this many threads (default: all CPUs)\n"

#define FILTER_HELP                                                                            \
	"      --cpu LIST         only these CPUs, such as 0,4-7\n"                            \
	"      --pid LIST         only these processes\n"                                      \
	"      --tid LIST         only these threads\n"                                        \
	"      --comm NAME        only threads of this name; may be repeated\n"                \
	"      --time FROM,TO     only this span, ends included: ns, or seconds as in 1.5\n"   \
	"      --dso NAME         only this program, by path or base name; may be repeated\n"  \
	"      --symbol NAME      only this function; may be repeated\n"                       \
	"      --op LIST          SPE: only load, store, branch or other\n"                    \
	"      --event LIST       SPE: only records with all these events, as in l1d-refill\n" \
	"      --min-latency N    SPE: only records with at least this total latency\n"

/* Start with it zeroed. */
struct input {
	struct trace_options options;
	bool strict;
	bool streams; /* the command prints while it decodes */
};

/* Take an option that cli_option() returned and the command does not know; exits if it is bad. */
void input_option(struct input *input, int option);

/* Its part for FILTER_OPTIONS. */
void filter_option(struct trace_filter *filter, int option);

/* The one operand; exits with STATUS_USAGE if there is none, or more. */
const char *input_operand(int argc, char **argv);

/* NULL after a message. */
struct trace *input_open(struct input *input, const char *path);

/*
 * End a pass that returned @ret, with its message in @err. Prints that, or else the line about
 * loss and the reason for an empty result. Returns the exit status; the trace stays open.
 */
int input_verdict(const struct input *input, const struct trace *trace, int ret,
		  const struct pmukit_error *err);

/* For a command that tells of loss in its own way: the two other halves of input_verdict(). */
void input_end_progress(void);
int input_status(const struct input *input, const struct trace *trace);

void input_free(struct input *input);

/* A struct trace_printer's write(), to standard output. */
int input_write(void *arg, const void *text, size_t size);

#endif /* CLI_INPUT_H */
