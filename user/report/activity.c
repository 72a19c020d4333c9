// SPDX-License-Identifier: MIT
#include "report/activity.h"

struct bin {
	struct bin_key {
		u64 number;
		s64 cpu;
	} key;
	u64 count; /* SPE records or ETM instructions */
	u64 losses;
	u32 reasons; /* a bit for each enum loss_reason */
};

void activity_init(struct activity *timeline)
{
	*timeline = (struct activity){ .bins = MAP_OF(struct bin), .times = { UINT64_MAX, 0 } };
}

void activity_free(struct activity *timeline)
{
	map_free(&timeline->bins);
}

/* @from was made for bins of 1 << @shift ns, which are no wider than the timeline's. */
static struct bin *add_bin(struct activity *timeline, const struct bin *from, unsigned int shift)
{
	struct bin_key key = { from->key.number >> (timeline->shift - shift), from->key.cpu };
	struct bin *bin = map_get(&timeline->bins, &key);

	if (bin) {
		bin->count += from->count;
		bin->losses += from->losses;
		bin->reasons |= from->reasons;
	}
	return bin;
}

static bool add_bins(struct activity *into, const struct activity *from)
{
	map_for_each(struct bin, bin, &from->bins) {
		if (!add_bin(into, bin, from->shift))
			return false;
	}
	return true;
}

static bool cover(struct activity *timeline, u64 time)
{
	struct span *times = &timeline->times;
	struct activity narrow = *timeline;
	bool ok;

	*times = (struct span){ min(times->first, time), max(times->last, time) };
	while ((times->last >> timeline->shift) - (times->first >> timeline->shift) >=
	       TIMELINE_BINS)
		timeline->shift++;
	if (timeline->shift == narrow.shift)
		return true;
	timeline->bins = MAP_OF(struct bin);
	ok = add_bins(timeline, &narrow);
	activity_free(&narrow);
	return ok;
}

static struct bin *add_at(struct activity *timeline, const struct bin *moment)
{
	return cover(timeline, moment->key.number) ? add_bin(timeline, moment, 0) : NULL;
}

bool activity_add_rows(struct activity *timeline, const struct trace_row *rows, size_t nr)
{
	struct bin *bin = NULL;

	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		u64 time = row->order;

		if (!time || time == TRACE_NO_TIME ||
		    (row->kind != ROW_SPE && row->kind != ROW_RANGE))
			continue;
		if (!bin || bin->key.cpu != row->place.cpu ||
		    bin->key.number != time >> timeline->shift)
			bin = add_at(timeline, &(struct bin){ .key = { time, row->place.cpu } });
		if (!bin)
			return false;
		timeline->times.first = min(timeline->times.first, time);
		timeline->times.last = max(timeline->times.last, time);
		bin->count += row->kind == ROW_SPE ? 1 : row->range.instructions;
	}
	return true;
}

bool activity_add_losses(struct activity *timeline, const struct trace_summary *summary)
{
	array_for_each(loss, &summary->losses) {
		struct bin moment = { .key = { loss->time, loss->key.cpu },
				      .losses = loss->count,
				      .reasons = BIT(loss->key.reason) };

		if (loss->time && loss->time != TRACE_NO_TIME && !add_at(timeline, &moment))
			return false;
	}
	return true;
}

bool activity_merge(struct activity *into, const struct activity *from)
{
	return !from->bins.nr || (cover(into, from->times.first) && cover(into, from->times.last) &&
				  add_bins(into, from));
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return cmp_int(a->key.cpu, b->key.cpu) ?: cmp_int(a->key.number, b->key.number);
}

void activity_print_json(struct activity *timeline, FILE *out)
{
	u64 first = timeline->bins.nr ? timeline->times.first >> timeline->shift : 0;
	const char *comma = "";

	if (timeline->bins.nr)
		qsort(timeline->bins.entries, timeline->bins.nr, sizeof(struct bin), compare_bins);
	fprintf(out, "{\"start\":%" PRIu64 ",\"step\":%" PRIu64 ",\"reasons\":[",
		first << timeline->shift, BIT(timeline->shift));
	for (size_t i = 0; i < NR_LOSS_REASONS; i++)
		fprintf(out, "%s\"%s\"", i ? "," : "", loss_texts[i].name);
	fputs("],\"bins\":[", out);
	map_for_each(struct bin, bin, &timeline->bins) {
		fprintf(out, "%s[%" PRId64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%u]", comma,
			bin->key.cpu, bin->key.number - first, bin->count, bin->losses,
			bin->reasons);
		comma = ",";
	}
	fputs("]}", out);
}
