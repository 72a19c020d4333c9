// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "report/overview.h"

/* The line about loss names this many causes; "info" has them all. */
#define CAUSES_SHOWN 4
#define EVENTS_SHOWN 8

static bool put_amount(struct bytes *text, u64 count, const char *unit)
{
	return bytes_printf(text, "%" PRIu64 " %s%s", count, unit, count == 1 ? "" : "s");
}

bool overview_loss(struct bytes *text, const struct loss *loss)
{
	const char *unit = loss->key.reason == LOSS_RECORDS ? "record" : "time";
	bool ok = bytes_printf(text, "%s", loss_texts[loss->key.reason].what);

	if (ok && loss->key.subject)
		ok = bytes_printf(text, ": ") &&
		     text_escape(text, loss->key.subject, TEXT_TERMINAL);
	if (!ok || loss->key.reason == LOSS_CUT_FILE)
		return ok;
	return bytes_printf(text, " (") &&
	       put_amount(text, loss->bytes ?: loss->count, loss->bytes ? "byte" : unit) &&
	       bytes_printf(text, ")");
}

/* Trace that is absent explains more than any bytes that were not decoded. */
static u64 weight(const struct loss *loss)
{
	if (loss->key.reason == LOSS_NO_AUX_DATA || loss->key.reason == LOSS_CUT_FILE)
		return UINT64_MAX - loss->key.reason;
	if (loss->key.reason == LOSS_MISSING_PROGRAM || loss->key.reason == LOSS_WRONG_PROGRAM)
		return BIT(62) + loss->count;
	return loss->bytes;
}

static int compare_weights(const void *left, const void *right)
{
	const struct loss *const *a = left, *const *b = right;

	return cmp_int(weight(*b), weight(*a)) ?: cmp_int(*a, *b);
}

/* The worst of each reason, and the worst of those first. */
static size_t main_losses(const struct trace_summary *summary, const struct loss **list)
{
	size_t nr = 0;

	array_for_each(loss, &summary->totals) {
		if (!nr || list[nr - 1]->key.reason != loss->key.reason)
			list[nr++] = loss;
		else if (weight(loss) > weight(list[nr - 1]))
			list[nr - 1] = loss;
	}
	qsort(list, nr, sizeof(*list), compare_weights);
	return nr;
}

bool overview_losses(struct bytes *text, const struct trace_summary *summary)
{
	const struct loss *list[NR_LOSS_REASONS];
	size_t shown = main_losses(summary, list);
	bool ok = true;

	shown = min(shown, CAUSES_SHOWN);
	for (size_t i = 0; ok && i < shown; i++)
		ok = bytes_printf(text, "%s", i ? "; " : "") && overview_loss(text, list[i]);
	if (ok && summary->totals.nr > shown)
		ok = bytes_printf(text, "; and %zu more", summary->totals.nr - shown);
	return ok;
}

static bool put_loss_line(struct bytes *lines, const struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;
	const struct loss *list[NR_LOSS_REASONS];
	const char *lead = "loss";

	if (!main_losses(summary, list))
		return true;
	if (!trace->input.trace_bytes && !trace_offers(trace, OFFERS_PERIODS))
		lead = "no trace is left";
	else if (!summary->tally.records && !summary->tally.ranges)
		lead = "nothing was decoded";
	return bytes_printf(lines, "%s: ", lead) && overview_losses(lines, summary) &&
	       bytes_printf(lines, ". Cure: %s. 'pmukit info' has the details\n",
			    loss_texts[list[0]->key.reason].cure);
}

static const char *why_empty(const struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;

	if (trace_is_empty(trace) && trace->options.source.samples)
		return "the recording holds no SPE or ETM trace and no samples; record an arm_spe or cs_etm event, or for longer";
	if (trace_is_empty(trace))
		return "the recording holds no SPE or ETM trace; record an arm_spe or cs_etm event";
	if (summary->passed)
		return NULL;
	if (summary->tally.records || summary->tally.ranges)
		return "no row passes the filters";
	if (summary->totals.nr)
		return NULL;
	if (trace->input.trace_bytes)
		return "the trace holds only padding or packets that describe no instruction";
	return "the trace is empty: nothing ran that the event's filters and period let through";
}

/* Samples are never left unread in silence. */
static bool put_events_note(struct bytes *lines, const struct trace *trace)
{
	size_t nr = 0;
	bool ok = true;

	array_for_each(event, &trace->source.events) {
		if (event->chosen || nr++ >= EVENTS_SHOWN)
			continue;
		ok = ok &&
		     bytes_printf(lines, "%s",
				  nr > 1 ? ", " : "note: there are also samples of ") &&
		     text_escape(lines, event->name, TEXT_TERMINAL);
	}
	if (nr > EVENTS_SHOWN)
		ok = ok && bytes_printf(lines, " and %zu more events", nr - EVENTS_SHOWN);
	return ok && (!nr || bytes_printf(lines, "; --from EVENT reads them\n"));
}

/* Samples are whole without their program, so there its absence costs only the names. */
static bool put_image_note(struct bytes *lines, const struct trace *trace, enum image_status status,
			   enum loss_reason reason)
{
	const struct image *image, *first = NULL;
	size_t nr = 0;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		if (image_status(image) == status && !nr++)
			first = image;
	}
	if (!nr)
		return true;
	return bytes_printf(lines, "note: no symbols, because %s: ", loss_texts[reason].what) &&
	       text_escape(lines, image_path(first), TEXT_TERMINAL) &&
	       (nr == 1 || bytes_printf(lines, " and %zu more", nr - 1)) &&
	       bytes_printf(lines, ". Cure: %s\n", loss_texts[reason].cure);
}

bool overview_notes(struct bytes *lines, const struct trace *trace)
{
	const struct source *source = &trace->source;

	if (!put_events_note(lines, trace) ||
	    (source->type->notes && !source->type->notes(source, &trace->summary.tally, lines)))
		return false;
	return trace_offers(trace, OFFERS_RANGES) ||
	       (put_image_note(lines, trace, IMAGE_MISSING, LOSS_MISSING_PROGRAM) &&
		put_image_note(lines, trace, IMAGE_WRONG, LOSS_WRONG_PROGRAM));
}

bool overview_warnings(struct bytes *lines, const struct trace *trace)
{
	const char *why = why_empty(trace);

	return put_loss_line(lines, trace) && (!why || bytes_printf(lines, "%s\n", why)) &&
	       overview_notes(lines, trace);
}
