// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "report/contents.h"
#include "report/overview.h"
#include "report/summary.h"
#include "report/terminal.h"

const char *summary_simulated(const struct trace *trace)
{
	if (trace_summary(trace)->kind == TRACE_ETM)
		return "control flow is real, but a test PMU wrote the trace";
	return "addresses are real, but latencies and cache events come from a model";
}

static bool put_amounts(struct bytes *text, const struct trace_summary *summary)
{
	const struct tally *tally = &summary->tally;
	char first[GROUPED_MAX], second[GROUPED_MAX];
	bool ok;

	if (summary->kind == TRACE_ETM)
		ok = bytes_printf(text, "ETM trace: %s instructions in %s ranges",
				  number_grouped(tally->instructions, first),
				  number_grouped(tally->ranges, second));
	else
		ok = bytes_printf(text, "SPE trace: %s records",
				  number_grouped(tally->records, first));
	ok = ok && bytes_printf(text, ", %s bytes", number_grouped(summary->trace_bytes, first));
	if (ok && summary->rows_passed != tally->records + tally->ranges)
		ok = bytes_printf(text, "; the filters pass %s",
				  number_grouped(summary->rows_passed, first));
	return ok;
}

static bool put_losses(struct bytes *text, const struct trace_summary *summary)
{
	if (!summary->totals.nr)
		return bytes_printf(text, "Loss: none");
	return bytes_printf(text, "Loss: ") && overview_losses(text, summary);
}

static bool flush(struct bytes *text, size_t width, FILE *out)
{
	text->nr = 0;
	return terminal_paragraph((const char *)text->items, width, out);
}

bool summary_print_text(const struct trace *trace, size_t width, FILE *out)
{
	const struct trace_summary *summary = trace_summary(trace);
	struct bytes text = {};
	bool ok = put_amounts(&text, summary) && flush(&text, width, out) &&
		  put_losses(&text, summary) && flush(&text, width, out);

	if (summary->simulated)
		ok = ok && bytes_printf(&text, "Simulated: yes; %s", summary_simulated(trace));
	else
		ok = ok && bytes_printf(&text, "Simulated: no");
	ok = ok && flush(&text, width, out);
	array_free(&text);
	return ok;
}

bool json_print_text(const char *name, const char *text, FILE *out)
{
	struct bytes json = {};
	bool ok = !text || text_escape(&json, text, TEXT_JSON);

	if (ok)
		fprintf(out, "\"%s\":%s,", name, text ? (const char *)json.items : "null");
	array_free(&json);
	return ok;
}

static bool print_loss_json(const struct loss *loss, FILE *out)
{
	const struct loss_text *text = &loss_texts[loss->key.reason];
	bool ok;

	fputc('{', out);
	ok = json_print_text("reason", text->name, out) &&
	     json_print_text("message", text->what, out) &&
	     json_print_text("subject", loss->key.subject, out) &&
	     json_print_text("cure", text->cure, out);
	fprintf(out, "\"count\":%" PRIu64 ",\"bytes\":%" PRIu64 "}", loss->count, loss->bytes);
	return ok;
}

bool summary_print_json(const struct trace *trace, FILE *out)
{
	const struct trace_summary *summary = trace_summary(trace);
	const struct tally *tally = &summary->tally;
	bool ok = json_print_text("kind", contents_kind(summary), out);

	fprintf(out, "\"simulated\":%s,\"trace_bytes\":%" PRIu64 ",",
		summary->simulated ? "true" : "false", summary->trace_bytes);
	if (summary->kind == TRACE_ETM)
		fprintf(out, "\"ranges\":%" PRIu64 ",\"instructions\":%" PRIu64 ",", tally->ranges,
			tally->instructions);
	else
		fprintf(out, "\"records\":%" PRIu64 ",", tally->records);
	fprintf(out, "\"passed_filters\":%" PRIu64 ",\"loss\":[", summary->rows_passed);
	for (size_t i = 0; ok && i < summary->totals.nr; i++) {
		fputs(i ? "," : "", out);
		ok = print_loss_json(&summary->totals.items[i], out);
	}
	fputs("],", out);
	return ok;
}
