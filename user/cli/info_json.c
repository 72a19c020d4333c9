// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "cli/info.h"
#include "report/contents.h"
#include "report/overview.h"

/* These take a NULL @object or @array, so that one check at the end covers a whole document. */
static void add(struct json_object *object, const char *key, struct json_object *value)
{
	if (!object || json_object_object_add(object, key, value))
		json_object_put(value);
}

static void append(struct json_object *array, struct json_object *value)
{
	if (!array || json_object_array_add(array, value))
		json_object_put(value);
}

static struct json_object *number_if(bool known, u64 value)
{
	return known ? json_object_new_uint64(value) : NULL;
}

static struct json_object *number(u64 value)
{
	return number_if(true, value);
}

static struct json_object *percent(double share)
{
	char text[sizeof("100.00")];

	if (share < 0)
		return NULL;
	snprintf(text, sizeof(text), "%.2f", share);
	return json_object_new_double_s(share, text);
}

static struct json_object *loss_list(const struct trace_summary *summary, const struct loss *losses,
				     size_t nr)
{
	struct json_object *list = json_object_new_array();

	for (size_t i = 0; i < nr; i++) {
		const struct loss *loss = &losses[i];
		const struct loss_text *text = &loss_texts[loss->key.reason];
		struct json_object *item = json_object_new_object();
		char cure[ADVICE_MAX];

		add(item, "reason", cli_json_text(text->name));
		add(item, "subject", cli_json_text(loss->key.subject));
		add(item, "cpu", number_if(loss->key.cpu >= 0, loss->key.cpu));
		add(item, "time", number_if(loss->time != NO_TIME, loss->time));
		add(item, "count", number(loss->count));
		add(item, "bytes", number(loss->bytes));
		add(item, "share_pct", percent(overview_share(summary, loss)));
		add(item, "message", cli_json_text(text->what));
		add(item, "cure", cli_json_text(overview_cure(summary, loss->key.reason, cure)));
		append(list, item);
	}
	return list;
}

static struct json_object *missing_binaries(const struct trace *trace)
{
	struct json_object *list = json_object_new_array();
	const struct image *image;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		enum image_status status = image_status(image);

		if (status == IMAGE_MISSING || status == IMAGE_WRONG ||
		    (status == IMAGE_NO_CODE && trace_offers(trace, OFFERS_RANGES)))
			append(list, cli_json_text(image_path(image)));
	}
	return list;
}

static struct json_object *events(const struct trace *trace)
{
	const struct perfdata *file = &trace->input.recording.file;
	struct json_object *list = json_object_new_array();

	for (size_t i = 0; i < min(file->events.nr, PERFDATA_MAX_DESCRIBED); i++) {
		const struct perfdata_event *event = &file->events.items[i];
		struct json_object *item = json_object_new_object();
		char *text = contents_event(trace, i);

		add(item, "name", cli_json_text(event->name));
		add(item, "pmu", cli_json_text(perfdata_pmu_name(file, event->type)));
		add(item, "type", number(event->type));
		add(item, "event", cli_json_text(text));
		append(list, item);
		free(text);
	}
	return list;
}

static struct json_object *file_records(const struct recording *recording)
{
	struct json_object *counts = json_object_new_object();

	for (size_t type = 0; type < ARRAY_SIZE(recording->record_counts); type++) {
		if (contents_record_name(type))
			add(counts, contents_record_name(type),
			    number(recording->record_counts[type]));
	}
	return counts;
}

static struct json_object *notes(const struct trace *trace)
{
	struct json_object *list = json_object_new_array();
	struct bytes lines = {};
	char *rest = overview_notes(&lines, trace) ? (char *)lines.items : NULL;

	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		append(list, cli_json_text(line));
	array_free(&lines);
	return list;
}

struct json_object *info_json(const struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;
	const struct recording *recording = &trace->input.recording;
	struct json_object *root = json_object_new_object();
	const struct tally *tally = &summary->tally;

	add(root, "kind", cli_json_text(trace->source.type->name));
	add(root, "simulated", json_object_new_boolean(trace->input.simulated));
	add(root, "time_unit", cli_json_text(contents_time_unit(trace)));
	add(root, "trace_bytes", number(trace->input.trace_bytes));
	add(root, "decoded_bytes", number(tally->decoded));
	add(root, "padding_bytes", number(tally->padding));
	add(root, "undecodable_bytes", number(tally->undecodable));
	add(root, "records", number(tally->records));
	add(root, "ranges", number(tally->ranges));
	add(root, "instructions", number(tally->instructions));
	add(root, "decoder", cli_json_text(source_decoder(tally)));
	add(root, "opencsd_version", cli_json_text(source_opencsd_version()));
	add(root, "loss",
	    loss_list(summary, summary->losses.items,
		      min(summary->losses.nr, CONTENTS_MAX_LOSSES)));
	add(root, "loss_totals", loss_list(summary, summary->totals.items, summary->totals.nr));
	add(root, "missing_binaries", missing_binaries(trace));
	add(root, "notes", notes(trace));
	add(root, "events", events(trace));
	add(root, "host", cli_json_text(perfdata_string(&recording->file, FEATURE_HOSTNAME)));
	add(root, "kernel", cli_json_text(perfdata_string(&recording->file, FEATURE_OSRELEASE)));
	add(root, "arch", cli_json_text(perfdata_string(&recording->file, FEATURE_ARCH)));
	add(root, "cpuid", cli_json_text(perfdata_string(&recording->file, FEATURE_CPUID)));
	add(root, "file_records", file_records(recording));
	return root;
}
