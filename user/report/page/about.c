// SPDX-License-Identifier: MIT
/* What the page says that is not a table. script/data.js describes each member. */
#include "report/overview.h"
#include "report/page/contents.h"
#include "report/summary.h"

#define MOST_LOSSES 20

static void add(struct json_object *object, const char *name, struct json_object *value)
{
	if (!object || json_object_object_add(object, name, value))
		json_object_put(value);
}

static void append(struct json_object *array, struct json_object *value)
{
	if (!array || json_object_array_add(array, value))
		json_object_put(value);
}

static void add_number(struct json_object *object, const char *name, u64 number)
{
	add(object, name, json_object_new_uint64(number));
}

void about_add_text(struct page *page, const char *name, const char *text)
{
	add(page->about, name, json_text(text));
}

void about_add_lines(struct page *page, const char *name, const struct bytes *lines)
{
	about_add_text(page, name, lines->nr ? (const char *)lines->items : "");
}

static struct json_object *options_of_kind(const struct page_options *options, int kind)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < options->nr_typed; i++) {
		struct json_object *pair;

		if ((int)options->typed[i].kind != kind)
			continue;
		pair = json_object_new_array();
		append(pair, json_text(options->typed[i].name));
		append(pair, json_text(options->typed[i].value));
		append(array, pair);
	}
	return array;
}

static struct json_object *axis_of(const struct page *page)
{
	struct json_object *axis = page->nr_steps ? json_object_new_object() : NULL;
	u64 step = page->key_options.interval;

	if (!axis)
		return NULL;
	add_number(axis, "origin", page->span.first / step * step);
	add_number(axis, "step", step);
	add_number(axis, "steps", page->nr_steps);
	add_number(axis, "first", page->span.first);
	add_number(axis, "last", page->span.last);
	add(axis, "in_ticks", json_object_new_boolean(page->traces->items[0]->source.in_ticks));
	return axis;
}

/* A line for each cause. Of a cause with very many subjects, only the first few are named. */
static bool put_losses(struct bytes *lines, const struct trace *trace, const char *prefix)
{
	const struct trace_summary *summary = &trace->summary;
	char cure[ADVICE_MAX];
	size_t same = 0;
	bool ok = true;

	array_for_each(loss, &summary->totals) {
		if (loss == summary->totals.items || loss[-1].key.reason != loss->key.reason)
			same = 0;
		if (same < MOST_LOSSES)
			ok = ok && bytes_printf(lines, "%s", prefix) &&
			     overview_loss(lines, summary, loss) &&
			     bytes_printf(lines, ". Cure: %s.\n",
					  overview_cure(summary, loss->key.reason, cure));
		else if (same == MOST_LOSSES)
			ok = ok &&
			     bytes_printf(lines, "%smore of that kind; 'pmukit info' lists it.\n",
					  prefix);
		same++;
	}
	return ok;
}

static bool add_inputs(struct page *page)
{
	struct json_object *names = json_object_new_array();
	struct bytes losses = {}, notes = {}, prefix = {};
	u64 bytes = 0;
	bool ok = true;

	array_for_each(item, page->traces) {
		const struct trace *trace = *item;

		append(names, json_text(trace->input.name));
		bytes += trace->input.trace_bytes;
		prefix.nr = 0;
		ok = ok &&
		     bytes_printf(&prefix, page->traces->nr > 1 ? "%s: " : "%.0s",
				  trace->input.name) &&
		     put_losses(&losses, trace, (const char *)prefix.items) &&
		     overview_notes(&notes, trace);
	}
	add(page->about, "inputs", names);
	add_number(page->about, "bytes", bytes);
	about_add_lines(page, "loss", &losses);
	about_add_lines(page, "notes", &notes);
	array_free(&losses);
	array_free(&notes);
	array_free(&prefix);
	return ok;
}

/* An event of the same recording whose samples have call chains; or NULL. */
static const char *event_with_stacks(const struct source *source)
{
	array_for_each(event, &source->events) {
		if (event->has_stacks && !event->chosen)
			return event->name;
	}
	return NULL;
}

bool about_fill(struct page *page)
{
	const struct source *source = &page->traces->items[0]->source;
	const struct page_options *options = page->options;

	about_add_text(page, "source", source->type->title);
	about_add_text(page, "unit", source->type->unit);
	about_add_text(page, "simulated", summary_simulated(page->traces));
	about_add_text(page, "no_stacks", page_has(page, DIM_STACK) ? NULL : source->no_stacks);
	about_add_text(page, "stacks_in", event_with_stacks(source));
	about_add_text(page, "no_times", page->no_times);
	add(page->about, "axis", axis_of(page));
	add_number(page->about, "line_size", page->key_options.line_size);
	add(page->about, "with_source", json_object_new_boolean(options->annotation.with_source));
	add(page->about, "options", options_of_kind(options, OPTION_OF_INPUT));
	add(page->about, "filters", options_of_kind(options, OPTION_OF_FILTER));
	add(page->about, "asked", options_of_kind(options, OPTION_OF_TABLE));
	return add_inputs(page);
}
