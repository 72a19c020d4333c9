// SPDX-License-Identifier: MIT
#include "cli/record_summary.h"

#include <unistd.h>

#include "cli/cli.h"
#include "record/doctor.h"

struct size_text {
	char text[32];
};

static struct size_text size_text(u64 bytes)
{
	struct size_text size;

	if (bytes < 1 << 20)
		snprintf(size.text, sizeof(size.text), "%" PRIu64 " bytes", bytes);
	else
		snprintf(size.text, sizeof(size.text), "%.1f MiB", (double)bytes / (1 << 20));
	return size;
}

/* The cursor goes back to the start, so that what the command prints replaces the line. */
void record_show_progress(const struct record_totals *totals)
{
	fprintf(stderr, "\033[Kpmukit: recording, %s so far%s\r",
		size_text(totals->file_bytes).text,
		totals->truncations || totals->lost_records ? ", with loss" : "");
}

void record_clear_progress(void)
{
	if (isatty(STDERR_FILENO))
		fputs("\033[K", stderr);
}

void record_show_note(const char *text)
{
	record_clear_progress();
	cli_warn("%s", text);
}

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static bool show_untraced_time(const struct record_options *options,
			       const struct record_result *result)
{
	const struct record_totals *totals = &result->totals;
	unsigned int nr_cpus = cpus_count(&result->missed_cpus);
	struct bytes cpus = {};

	if (totals->failed_starts)
		cli_warn("lost trace: the tracer failed to start %" PRIu64
			 " time%s: " FAILED_START_CAUSES "; " FAILED_START_CURE,
			 totals->failed_starts, plural(totals->failed_starts));
	if (totals->untraced_ns && totals->trace_bytes)
		cli_warn(
			"not traced: %.1f ms (%.1f%%) of CPU time, in %" PRIu64
			" stop%s to drain a sink that has no interrupt; %s, or use a larger AUX ring (-m)",
			(double)totals->untraced_ns / NS_PER_MS,
			100.0 * (double)totals->untraced_ns / (double)totals->running_ns,
			totals->drains, plural(totals->drains),
			options->all_cpus || options->cpus ?
				"record one program in place of whole CPUs" :
				"keep the program on one CPU with taskset");
	if (nr_cpus && cpus_print(&result->missed_cpus, &cpus))
		cli_warn(
			"not recorded: CPU %s came online during the recording; keep CPUs online while recording",
			(char *)cpus.items);
	array_free(&cpus);
	return totals->failed_starts || totals->untraced_ns || nr_cpus;
}

static bool show_losses(const struct record_result *result)
{
	const struct record_totals *totals = &result->totals;
	bool spe = result->trace == RECORD_SPE;

	if (totals->truncations)
		cli_warn("lost trace: it was truncated %" PRIu64
			 " time%s; try a larger AUX ring (-m ,%" PRIu64 "K), or %s",
			 totals->truncations, plural(totals->truncations), result->aux_size >> 8,
			 spe ? "a longer period (-c)" : "trace less code (--filter)");
	if (totals->collisions)
		cli_warn("lost trace: %" PRIu64 " buffer%s had a collision; %s", totals->collisions,
			 plural(totals->collisions),
			 spe ? "try a longer period (-c)" :
			       "try a larger AUX ring (-m), or --filter");
	if (totals->partial_records)
		cli_warn("lost trace: %" PRIu64
			 " buffer%s ended in a partial record; try a larger AUX ring (-m)",
			 totals->partial_records, plural(totals->partial_records));
	if (totals->lost_records)
		cli_warn("lost %" PRIu64 " record%s of the data ring; try a larger one (-m %" PRIu64
			 "K)",
			 totals->lost_records, plural(totals->lost_records),
			 result->data_size >> 8);
	if (totals->throttles)
		cli_warn("lost samples: the kernel paused an event %" PRIu64
			 " time%s for sampling too fast; try a longer period (-c) or a lower -F",
			 totals->throttles, plural(totals->throttles));
	return totals->truncations || totals->collisions || totals->partial_records ||
	       totals->lost_records || totals->throttles;
}

static const char *why_empty(const struct record_options *options,
			     const struct record_result *result)
{
	if (!result->began)
		return "the target ended before the delay (-D) did";
	if (result->totals.failed_starts)
		return "the tracer did not start";
	if (result->trace == RECORD_NO_TRACE)
		return "the events write none (SPE with discard=1 and a test PMU with stream=0 do not)";
	if (options->snapshot && !result->totals.snapshots)
		return "no snapshot was taken; send SIGUSR2, or use -Se for one at the end";
	if (result->trace == RECORD_SPE)
		return "the target ran too briefly on these CPUs, or no operation passed the filters";
	return "the target ran no code that passed the filters, or no sink took it; see 'pmukit doctor'";
}

void record_show_result(const struct record_options *options, const struct record_result *result,
			bool complete, bool quiet)
{
	const struct record_totals *totals = &result->totals;
	const char *output = strcmp(options->output, "-") ? options->output : "standard output";
	bool lossy = show_losses(result);
	struct bytes contents = {};

	lossy |= show_untraced_time(options, result);
	if (!complete) {
		cli_warn("%s is cut short, but the %s in it can be decoded", output,
			 size_text(totals->file_bytes).text);
		return;
	}
	if (!totals->trace_bytes && (result->trace || (!result->sampled && !quiet)))
		cli_warn("no trace: %s", why_empty(options, result));
	if (quiet)
		return;
	if (result->sampled && !totals->samples && !result->trace)
		cli_warn(
			"no samples: %s",
			result->began ?
				"the target ran too briefly, or the events did not occur; try a shorter period (-c) or a higher -F" :
				why_empty(options, result));
	if (result->trace || !result->sampled)
		bytes_printf(&contents, "%s of trace", size_text(totals->trace_bytes).text);
	if (result->sampled)
		bytes_printf(&contents, "%s%" PRIu64 " sample%s", contents.nr ? " and " : "",
			     totals->samples, plural(totals->samples));
	cli_warn("wrote %" PRIu64 " bytes to %s, with %s%s", totals->file_bytes, output,
		 contents.nr ? (char *)contents.items : "", lossy ? "" : "; nothing was lost");
	array_free(&contents);
}
