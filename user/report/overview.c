// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "report/overview.h"

/* The line about loss names this many causes; "info" has them all. */
#define CAUSES_SHOWN 4

/* What a loss is counted in, and how much of that there is; 0 if that is not known. */
struct amount {
	u64 part;
	const char *unit;
	u64 whole;
	const char *of;
};

static struct amount amount_of(const struct trace_summary *summary, const struct loss *loss)
{
	const struct tally *tally = &summary->tally;

	if (loss->bytes)
		return (struct amount){ loss->bytes, "byte", summary->trace_bytes, "trace" };
	switch (loss->key.reason) {
	case LOSS_NO_THREAD:
		if (tally->ranges)
			return (struct amount){ loss->count, "instruction", tally->instructions,
						"instructions" };
		return (struct amount){ loss->count, "record", tally->records, "records" };
	case LOSS_WRONG_CODE:
		return (struct amount){ loss->count, "time", tally->ranges, "ranges" };
	case LOSS_RECORDS:
		return (struct amount){ .part = loss->count, .unit = "record" };
	default:
		return (struct amount){ .part = loss->count, .unit = "time" };
	}
}

double overview_share(const struct trace_summary *summary, const struct loss *loss)
{
	struct amount amount = amount_of(summary, loss);

	return amount.whole ?
		       100.0 * (double)min(amount.part, amount.whole) / (double)amount.whole :
		       -1;
}

static bool put_amount(struct bytes *text, const struct trace_summary *summary,
		       const struct loss *loss)
{
	struct amount amount = amount_of(summary, loss);
	double share = overview_share(summary, loss);
	int decimals = share < 10 || (share > 99 && share < 100);

	if (loss->key.reason == LOSS_UNTRACED || loss->key.reason == LOSS_UNTRACED_CPU)
		return bytes_printf(text, "%.1f ms of CPU time", (double)loss->count / 1e6);
	if (!bytes_printf(text, "%" PRIu64 " %s%s", amount.part, amount.unit,
			  amount.part == 1 ? "" : "s"))
		return false;
	if (share < 0)
		return true;
	if (share < 0.1)
		return bytes_printf(text, ", under 0.1%% of the %s", amount.of);
	return bytes_printf(text, ", %.*f%% of the %s", decimals, share, amount.of);
}

bool overview_loss(struct bytes *text, const struct trace_summary *summary, const struct loss *loss)
{
	bool ok = bytes_printf(text, "%s", loss_texts[loss->key.reason].what);

	if (ok && loss->key.subject)
		ok = bytes_printf(text, ": ") &&
		     text_escape(text, loss->key.subject, TEXT_TERMINAL);
	if (!ok || loss->key.reason == LOSS_CUT_FILE)
		return ok;
	return bytes_printf(text, " (") && put_amount(text, summary, loss) &&
	       bytes_printf(text, ")");
}

char *overview_cure(const struct trace_summary *summary, enum loss_reason reason,
		    char text[ADVICE_MAX])
{
	return advice_text(loss_cure(reason, summary->is_snapshot), text);
}

/* Trace that is absent explains more than any bytes that were not decoded. */
static u64 weight(const struct trace_summary *summary, const struct loss *loss)
{
	double share = overview_share(summary, loss);

	if (loss->key.reason == LOSS_NO_AUX_DATA || loss->key.reason == LOSS_CUT_FILE ||
	    loss->key.reason == LOSS_NOT_STARTED)
		return UINT64_MAX - loss->key.reason;
	if (loss->key.reason == LOSS_MISSING_PROGRAM || loss->key.reason == LOSS_WRONG_PROGRAM)
		return BIT(62) + loss->count;
	/* One contradiction casts doubt on all of a program's trace, and explains its damage. */
	if (loss->key.reason == LOSS_WRONG_CODE)
		return BIT(61) + loss->count;
	return share > 0 ? (u64)(share * 1e15) : 0;
}

static int compare_weights(const void *left, const void *right, void *summary)
{
	const struct loss *const *a = left, *const *b = right;

	return cmp_int(weight(summary, *b), weight(summary, *a)) ?: cmp_int(*a, *b);
}

/* The worst of each reason, and the worst of those first. */
static size_t main_losses(const struct trace_summary *summary, const struct loss **list)
{
	size_t nr = 0;

	array_for_each(loss, &summary->totals) {
		if (!nr || list[nr - 1]->key.reason != loss->key.reason)
			list[nr++] = loss;
		else if (weight(summary, loss) > weight(summary, list[nr - 1]))
			list[nr - 1] = loss;
	}
	qsort_r(list, nr, sizeof(*list), compare_weights, (void *)summary);
	return nr;
}

bool overview_losses(struct bytes *text, const struct trace_summary *summary)
{
	const struct loss *list[NR_LOSS_REASONS];
	size_t shown = main_losses(summary, list);
	bool ok = true;

	shown = min(shown, CAUSES_SHOWN);
	for (size_t i = 0; ok && i < shown; i++)
		ok = bytes_printf(text, "%s", i ? "; " : "") &&
		     overview_loss(text, summary, list[i]);
	if (ok && summary->totals.nr > shown)
		ok = bytes_printf(text, "; and %zu more", summary->totals.nr - shown);
	return ok;
}

static bool put_loss_line(struct bytes *lines, const struct trace *trace)
{
	const struct trace_summary *summary = &trace->summary;
	const struct loss *list[NR_LOSS_REASONS];
	const char *lead = "loss";
	char cure[ADVICE_MAX];

	if (!main_losses(summary, list))
		return true;
	if (!trace->input.trace_bytes && !trace_offers(trace, OFFERS_PERIODS))
		lead = "no trace is left";
	else if (!summary->tally.records && !summary->tally.ranges)
		lead = "nothing was decoded";
	return bytes_printf(lines, "%s: ", lead) && overview_losses(lines, summary) &&
	       bytes_printf(lines, ". Cure: %s. 'pmukit info' has the details\n",
			    overview_cure(summary, list[0]->key.reason, cure));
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

bool overview_warnings(struct bytes *lines, const struct trace *trace)
{
	const char *why = why_empty(trace);

	return put_loss_line(lines, trace) && (!why || bytes_printf(lines, "%s\n", why)) &&
	       overview_notes(lines, trace);
}
