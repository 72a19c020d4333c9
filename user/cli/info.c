// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/info.h"
#include "cli/input.h"
#include "report/contents.h"
#include "report/overview.h"

/* For each cause, the text lists this many places. */
#define PLACES_SHOWN 5

#define print_line(label, format, ...) cli_print("%-14s" format "\n", label, ##__VA_ARGS__)

static bool print_events(const struct trace *trace)
{
	const struct perfdata *file = &trace->input.recording.file;

	for (size_t i = 0; i < min(file->events.nr, PERFDATA_MAX_DESCRIBED); i++) {
		const char *name = file->events.items[i].name;
		char *text = contents_event(trace, i);

		if (!text)
			return false;
		print_line("event", "%s", text);
		if (name && strcmp(name, text))
			print_line("", "recorded as %s", name);
		free(text);
	}
	return true;
}

static void print_file(const struct recording *recording)
{
	const struct perfdata *file = &recording->file;
	const char *host = perfdata_string(file, FEATURE_HOSTNAME);
	const char *release = perfdata_string(file, FEATURE_OSRELEASE);
	const char *arch = perfdata_string(file, FEATURE_ARCH);
	const char *cpuid = perfdata_string(file, FEATURE_CPUID);
	const char *label = "file records";

	if (host)
		print_line("host", "%s", host);
	if (release)
		print_line("kernel", "%s %s", release, arch ?: "");
	if (cpuid)
		print_line("cpu", "%s", cpuid);
	for (size_t type = 0; type < ARRAY_SIZE(recording->record_counts); type++) {
		if (!recording->record_counts[type] || !contents_record_name(type))
			continue;
		print_line(label, "%" PRIu64 " %s", recording->record_counts[type],
			   contents_record_name(type));
		label = "";
	}
}

static void print_trace(const struct trace *trace)
{
	const struct tally *tally = &trace->summary.tally;

	print_line("trace", "%s%s%s", trace->source.type->name,
		   trace->input.simulated ? ", simulated" : "",
		   trace->input.simulated && trace_offers(trace, OFFERS_EVENTS) ?
			   ": latencies and cache events come from a model" :
			   "");
	print_line("bytes",
		   "%" PRIu64 " = %" PRIu64 " decoded + %" PRIu64 " padding + %" PRIu64
		   " undecodable",
		   trace->input.trace_bytes, tally->decoded, tally->padding, tally->undecodable);
	if (trace_offers(trace, OFFERS_EVENTS))
		print_line("records", "%" PRIu64, tally->records);
	if (trace_offers(trace, OFFERS_RANGES)) {
		print_line("ranges", "%" PRIu64, tally->ranges);
		print_line("instructions", "%" PRIu64, tally->instructions);
	}
	if (source_decoder(tally))
		print_line("decoder", "%s%s%s", source_decoder(tally),
			   tally->opencsd_bytes ? " " : "",
			   tally->opencsd_bytes ? source_opencsd_version() : "");
}

static void print_place(const struct loss *loss, const char *unit)
{
	char cpu[32] = "an unknown CPU", time[48] = "", bytes[48] = "";

	if (loss->key.cpu >= 0)
		snprintf(cpu, sizeof(cpu), "CPU %d", loss->key.cpu);
	if (loss->time != NO_TIME)
		snprintf(time, sizeof(time), " at %" PRIu64 " %s", loss->time, unit);
	if (loss->bytes)
		snprintf(bytes, sizeof(bytes), ", %" PRIu64 " byte%s", loss->bytes,
			 loss->bytes == 1 ? "" : "s");
	print_line("", "on %s%s%s", cpu, time, bytes);
}

static void print_places(const struct trace *trace, const struct loss *total)
{
	/* Where samples are in ticks, a loss has the time of its AUX record, if there is one. */
	const char *unit = trace->input.recording.timed ? "ns" : contents_time_unit(trace);
	const struct trace_summary *summary = &trace->summary;
	size_t nr = 0;

	for (size_t i = 0; i < min(summary->losses.nr, CONTENTS_MAX_LOSSES); i++) {
		const struct loss *loss = &summary->losses.items[i];

		if (loss_compare_causes(loss, total) ||
		    (loss->key.cpu < 0 && loss->time == NO_TIME))
			continue;
		if (nr++ == PLACES_SHOWN) {
			print_line("", "and in more places, which --json lists");
			break;
		}
		print_place(loss, unit);
	}
}

static bool print_losses(const struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;
	char cure[ADVICE_MAX];

	if (!summary->totals.nr)
		print_line("loss", "none");
	array_for_each(total, &summary->totals) {
		struct bytes text = {};
		bool ok = overview_loss(&text, summary, total);

		if (ok) {
			print_line("loss", "%s", (char *)text.items);
			print_places(trace, total);
			print_line("", "cure: %s", overview_cure(summary, total->key.reason, cure));
		}
		array_free(&text);
		if (!ok)
			return false;
	}
	return true;
}

static void print_programs(const struct trace *trace)
{
	const struct image *image;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		if (image_status(image) == IMAGE_MISSING)
			print_line("missing", "%s", image_path(image));
		if (image_status(image) == IMAGE_WRONG)
			print_line("wrong build", "%s", image_path(image));
	}
}

static int print_text(const struct trace *trace)
{
	struct bytes notes = {};
	bool ok;

	print_trace(trace);
	ok = print_events(trace);
	print_file(&trace->input.recording);
	print_programs(trace);
	ok = ok && print_losses(trace) && overview_notes(&notes, trace);
	if (ok && notes.nr)
		fputs((char *)notes.items, stdout);
	array_free(&notes);
	return ok ? STATUS_OK : cli_error("out of memory");
}

static int info(const struct input_request *input, struct trace *trace, bool json)
{
	struct pmukit_error err;
	int ret = contents_survey(trace, &err);

	input_end_progress();
	if (ret)
		return cli_fail(&err);
	if (json ? cli_print_json(info_json(trace)) : print_text(trace))
		return STATUS_FAILED;
	/* A status of 1 always comes with its reason on standard error. */
	return input_status(input, trace) ? input_verdict(input, trace, 0, NULL) : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'J' },
		INPUT_OPTIONS,
		{},
	};
	struct input_request input = { .only_trace = true };
	struct trace *trace;
	int option, status;
	bool json = false;

	while ((option = cli_option(argc, argv, INPUT_SHORTS, options)) != -1) {
		if (option == 'J')
			json = true;
		else
			input_option(&input, option);
	}
	trace = input_open_trace(&input, input_operand(&input, argc, argv));
	status = trace ? info(&input, trace, json) : STATUS_FAILED;
	trace_close(trace);
	input_free(&input);
	return status;
}

const struct command info_command = {
	.name = "info",
	.summary = "Say what a recording holds, and what was lost",
	.help = "Usage: pmukit info [INPUT] [--json] [OPTION]...\n"
		"\n"
		"Say what a recording holds, and account for every byte of its trace: decoded,\n"
		"padding, or lost, with the cause, CPU, time and cure.\n" INPUT_TEXT "\n"
		"Options:\n"
		"      --json             print one JSON object\n" INPUT_HELP,
	.run = run,
};
