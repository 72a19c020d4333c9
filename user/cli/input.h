/* SPDX-License-Identifier: MIT */
/* What the commands that take INPUT share: options, filters, progress and the verdict on loss. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "cli/cli.h"
#include "cli/times.h"

/* A command's own long options take values below these. */
enum {
	OPTION_RAW = 0x1000,
	OPTION_CODE,
	OPTION_REGS,
	OPTION_BUFFER,
	OPTION_SYMFS,
	OPTION_BUILDID_DIR,
	OPTION_KALLSYMS,
	OPTION_VMLINUX,
	OPTION_OPENCSD,
	OPTION_STRICT,
	OPTION_FROM,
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

#define INPUT_SHORTS "i:j:"

/* clang-format off */
#define RECORDING_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "buildid-dir", required_argument, NULL, OPTION_BUILDID_DIR }, \
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS }, \
	{ "vmlinux", required_argument, NULL, OPTION_VMLINUX }, \
	{ "strict", no_argument, NULL, OPTION_STRICT }, \
	{ "jobs", required_argument, NULL, 'j' }

#define INPUT_OPTIONS \
	RECORDING_OPTIONS, \
	{ "raw", required_argument, NULL, OPTION_RAW }, \
	{ "code", required_argument, NULL, OPTION_CODE }, \
	{ "regs", required_argument, NULL, OPTION_REGS }, \
	{ "buffer", required_argument, NULL, OPTION_BUFFER }, \
	{ "opencsd", no_argument, NULL, OPTION_OPENCSD }

#define FILTER_OPTIONS \
	{ "from", required_argument, NULL, OPTION_FROM }, \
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
	"INPUT is a perf.data file or directory, an archive, an OpenCSD snapshot\n"  \
	"directory, bare bytes with --raw, or - for standard input. A file may be\n" \
	"compressed. The default is perf.data.\n"

#define RECORDING_HELP                                                         \
	"  -i, --input INPUT      as the operand\n"                            \
	"      --symfs DIR        look for programs under DIR\n"               \
	"      --buildid-dir DIR  perf's build-ID cache (default: ~/.debug)\n" \
	"      --kallsyms FILE    the traced kernel's symbols\n"               \
	"      --vmlinux FILE     the traced kernel's code and symbols\n"      \
	"  -j, --jobs THREADS     decode with this many threads (default: all CPUs)\n"

#define INPUT_HELP                                                                               \
	RECORDING_HELP                                                                           \
	"      --raw KIND         INPUT is bare bytes: spe, etm (an ETR's frames) or trbe\n"     \
	"      --code FILE[@AT]   for bare ETM trace: an ELF file or a memory dump; repeat it\n" \
	"      --regs LIST        for bare ETM trace: the tracer, as in TRCIDR2=0x488,...\n"     \
	"      --buffer NAME      decode only this buffer of a snapshot\n"                       \
	"      --opencsd          decode all ETM trace with OpenCSD\n"                           \
	"      --strict           exit with status 1 if any trace was lost\n"

#define FILTER_HELP                                                                               \
	"      --from EVENT       read this event's samples (default: the trace, or the first)\n" \
	"      --cpu LIST         only these CPUs, such as 0,4-7\n"                               \
	"      --pid LIST         only these processes\n"                                         \
	"      --tid LIST         only these threads\n"                                           \
	"      --comm NAME        only threads of this name or glob; may be repeated\n"           \
	"      --time FROM,TO     only this span, ends included: ns, 1.5 (s), +20ms or 10%\n"     \
	"      --dso NAME         only this program, by path, base name or glob; likewise\n"      \
	"      --symbol NAME      only this function, by name or glob; likewise\n"                \
	"      --op LIST          only load, store, branch or other\n"                            \
	"      --event LIST       SPE: only records with all these events, as in l1d-refill\n"    \
	"      --min-latency N    only samples with at least this total latency\n"

/* Start with it zeroed. */
struct input_request {
	struct trace_options options;
	ARRAY(char *) paths;
	ARRAY(const char *) code;
	struct trace_list traces; /* from input_open_all() */
	struct time_limit times[2];
	struct bytes
		typed; /* the options that choose samples and programs, as a shell takes them */
	bool strict;
	bool only_trace; /* the command does not read ordinary samples */
	bool streams; /* the command prints while it decodes */
};

/* Take an option that cli_option() returned and the command does not know; exits if it is bad. */
void input_option(struct input_request *input, int option);

/* The current option's value; exits unless it is a directory, or with @directory false, a file. */
const char *input_existing_path(const char *option, bool directory);
/* After input_operands(): the inputs and their options, for a command to suggest. Call it once. */
const char *input_arguments(struct input_request *input);

/* Its part for FILTER_OPTIONS, but for --time. */
void filter_option(struct filter *filter, int option);

/* Those of -i and the operands, or else perf.data; then NULL. */
char **input_operands(struct input_request *input, int argc, char **argv);
/* Likewise, but exits with STATUS_USAGE if there are several. */
const char *input_operand(struct input_request *input, int argc, char **argv);

/* NULL after a message. The caller closes the trace. */
struct trace *input_open_trace(struct input_request *input, const char *path);
/* Open @paths into @input->traces, where they share their programs. False after a message. */
bool input_open_all(struct input_request *input, char **paths);

/*
 * End a pass that returned @ret, with its message in @err. Prints that, or else the line about
 * loss and the reason for an empty result. Returns the exit status; the trace stays open.
 */
int input_verdict(const struct input_request *input, struct trace *trace, int ret,
		  const struct pmukit_error *err);

/* Likewise for all of @input->traces. */
int input_verdict_of_all(const struct input_request *input, int ret,
			 const struct pmukit_error *err);
/* For a command that tells of loss in its own way: the two other halves of input_verdict(). */
void input_end_progress(void);
int input_status(const struct input_request *input, const struct trace *trace);

void input_free(struct input_request *input);

/* A struct text_sink's write(), to standard output. */
int input_write(void *arg, const void *text, size_t size);

#endif /* CLI_INPUT_H */
