// SPDX-License-Identifier: MIT
#include "output/json.h"
#include "output/terminal.h"
#include "report/contents.h"
#include "report/overview.h"
#include "report/summary.h"

const char *summary_simulated(const struct trace_list *traces)
{
	array_for_each(trace, traces) {
		if ((*trace)->input.simulated)
			return (*trace)->source.type->if_simulated;
	}
	return NULL;
}

/* The event whose ordinary samples are read; or NULL. */
static const char *chosen_event(const struct trace *trace)
{
	array_for_each(event, &trace->source.events) {
		if (event->chosen)
			return event->name;
	}
	return NULL;
}

static bool put_amounts(struct bytes *text, const struct trace_list *traces,
			const struct trace_summary *sum)
{
	const struct trace *trace = traces->items[0];
	const struct tally *tally = &sum->tally;
	char first[GROUPED_MAX], second[GROUPED_MAX];
	bool ok = bytes_printf(text, "%s: ", trace->source.type->title);

	if (trace_offers(trace, OFFERS_RANGES))
		ok = ok && bytes_printf(text, "%s instructions in %s ranges",
					number_grouped(tally->instructions, first),
					number_grouped(tally->ranges, second));
	else
		ok = ok && bytes_printf(text, "%s %s%s", number_grouped(tally->records, first),
					chosen_event(trace) ? "of " : "records",
					chosen_event(trace) ?: "");
	if (!chosen_event(trace))
		ok = ok &&
		     bytes_printf(text, ", %s bytes", number_grouped(sum->trace_bytes, first));
	if (traces->nr > 1)
		ok = ok && bytes_printf(text, ", from %zu recordings", traces->nr);
	if (filter_is_set(&trace->options.filter) && sum->passed != tally->records + tally->ranges)
		ok = ok && bytes_printf(text, "; the filters pass %s",
					number_grouped(sum->passed, first));
	return ok;
}

static bool put_losses(struct bytes *text, const struct trace_summary *sum)
{
	if (!sum->totals.nr)
		return bytes_printf(text, "Loss: none");
	return bytes_printf(text, "Loss: ") && overview_losses(text, sum);
}

static bool flush(struct bytes *text, size_t width, FILE *out)
{
	text->nr = 0;
	return terminal_paragraph((const char *)text->items, width, out);
}

bool summary_print_text(const struct trace_list *traces, size_t width, FILE *out)
{
	const char *simulated = summary_simulated(traces);
	struct trace_summary sum;
	struct bytes text = {};
	bool ok = trace_summary_merge(&sum, traces) && put_amounts(&text, traces, &sum) &&
		  flush(&text, width, out) && put_losses(&text, &sum) && flush(&text, width, out) &&
		  bytes_printf(&text, "Simulated: %s%s", simulated ? "yes; " : "no",
			       simulated ?: "") &&
		  flush(&text, width, out);

	trace_summary_free(&sum);
	array_free(&text);
	return ok;
}

static bool print_loss_json(const struct trace_summary *sum, const struct loss *loss, FILE *out)
{
	const struct loss_text *text = &loss_texts[loss->key.reason];
	double share = overview_share(sum, loss);
	char cure[ADVICE_MAX];
	bool ok;

	fputc('{', out);
	ok = json_print_text("reason", text->name, out) &&
	     json_print_text("message", text->what, out) &&
	     json_print_text("subject", loss->key.subject, out) &&
	     json_print_text("cure", overview_cure(sum, loss->key.reason, cure), out);
	if (share < 0)
		fputs("\"share_pct\":null,", out);
	else
		fprintf(out, "\"share_pct\":%.2f,", share);
	fprintf(out, "\"count\":%" PRIu64 ",\"bytes\":%" PRIu64 "}", loss->count, loss->bytes);
	return ok;
}

bool summary_print_json(const struct trace_list *traces, FILE *out)
{
	const struct trace *trace = traces->items[0];
	struct trace_summary sum;
	bool ok = trace_summary_merge(&sum, traces) &&
		  json_print_text("kind", trace->source.type->name, out) &&
		  json_print_text("time_unit", contents_time_unit(trace), out) &&
		  (!chosen_event(trace) || json_print_text("event", chosen_event(trace), out));

	fprintf(out, "\"simulated\":%s,\"trace_bytes\":%" PRIu64 ",",
		summary_simulated(traces) ? "true" : "false", sum.trace_bytes);
	if (trace_offers(trace, OFFERS_RANGES))
		fprintf(out, "\"ranges\":%" PRIu64 ",\"instructions\":%" PRIu64 ",",
			sum.tally.ranges, sum.tally.instructions);
	else
		fprintf(out, "\"records\":%" PRIu64 ",", sum.tally.records);
	fprintf(out, "\"passed_filters\":%" PRIu64 ",\"loss\":[", sum.passed);
	for (size_t i = 0; ok && i < sum.totals.nr; i++) {
		fputs(i ? "," : "", out);
		ok = print_loss_json(&sum, &sum.totals.items[i], out);
	}
	fputs("],", out);
	trace_summary_free(&sum);
	return ok;
}
