// SPDX-License-Identifier: MIT
/* Decides which cubes a recording's page has, and counts them. */
#include "profile/times.h"
#include "report/page/contents.h"

/* A recording with no more samples or instructions than this is exact under every selection. */
#define SUBSAMPLE_SIZE 100000
/* Functions are counted with another dimension if there cannot be more pairs than this. */
#define MOST_PAIRS 50000
#define MOST_STEPS 250

/* What needs no knowledge of the recording, and is counted first. */
#define FIRST_DIMENSIONS                                                                  \
	(BIT(DIM_SYMBOL) | BIT(DIM_INSTRUCTION) | BIT(DIM_PROGRAM) | BIT(DIM_PROCESS) | \
	 BIT(DIM_THREAD) | BIT(DIM_CPU) | BIT(DIM_OPERATION))
/* These say nothing without debug data. */
#define DEBUG_DIMENSIONS (BIT(DIM_LINE) | BIT(DIM_INLINE) | BIT(DIM_TYPE))
/* The script finds these from an instruction or a thread, so the subsample goes without them. */
#define IMPLIED_DIMENSIONS \
	(BIT(DIM_SYMBOL) | BIT(DIM_PROGRAM) | BIT(DIM_LINE) | BIT(DIM_INLINE) | BIT(DIM_PROCESS))

static int add_single_cubes(struct page *page, u32 dimensions, struct pmukit_error *err)
{
	int ret = 0;

	for_each_dimension(id, dimensions) {
		dimension_init(page, id);
		ret = cube_add(page, BIT(id), id == DIM_STACK, 0, err);
		if (ret)
			break;
	}
	return ret;
}

/* The times from the start that both @trace and its filter have. False if there are none. */
static bool span_of(const struct trace *trace, struct span *span)
{
	const struct filter *filter = &trace->options.filter;

	*span = trace->times;
	if (filter->has_times) {
		span->first = max(span->first, filter->times.first);
		span->last = min(span->last, filter->times.last);
	}
	if (span->first > span->last)
		return false;
	span->first -= trace->times.first;
	span->last -= trace->times.first;
	return true;
}

/* Steps of 1, 2 or 5 times a power of ten, so that every label of the axis is exact and short. */
static void choose_steps(struct page *page)
{
	const struct span *span = &page->span;
	u64 step = 1;

	for (int i = 0; span->last / step - span->first / step >= MOST_STEPS; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	page->key_options.origin = 0;
	page->key_options.interval = step;
	page->nr_steps = span->last / step - span->first / step + 1;
}

static int find_axis(struct page *page, struct pmukit_error *err)
{
	struct span *all = &page->span, span;

	*all = (struct span){ UINT64_MAX, 0 };
	for (size_t i = 0; i < page->traces->nr; i++) {
		struct trace *trace = page->traces->items[i];
		int ret = trace_find_times(trace, err);

		if (ret == -ENODATA)
			page->no_times = "The trace has no times, so there is no timeline.";
		else if (ret)
			return ret;
		else if (trace->source.in_ticks != page->traces->items[0]->source.in_ticks)
			page->no_times = "Only some of the times are in ticks, so there is no timeline.";
		else if (span_of(trace, &span))
			*all = (struct span){ min(all->first, span.first), max(all->last, span.last) };
	}
	if (!page->no_times && all->first <= all->last)
		choose_steps(page);
	return 0;
}

/* They make the table of functions exact under a selection of one kind. */
static int add_pairs(struct page *page, struct pmukit_error *err)
{
	size_t nr_symbols = page->dimensions[DIM_SYMBOL].sheet.nr_rows;
	int ret = cube_add(page, BIT(DIM_CPU) | BIT(DIM_TIME), true, 0, err);

	for_each_dimension(id, BIT(DIM_THREAD) | BIT(DIM_CPU) | BIT(DIM_OPERATION) | BIT(DIM_TIME)) {
		size_t nr = id == DIM_TIME ? page->nr_steps : page->dimensions[id].sheet.nr_rows;

		if (!ret && nr > 1 && nr * nr_symbols <= MOST_PAIRS)
			ret = cube_add(page, BIT(DIM_SYMBOL) | BIT(id), false, 0, err);
	}
	return ret;
}

static int add_subsample(struct page *page, struct pmukit_error *err)
{
	u64 weight = DIV_ROUND_UP(page->totals.count, SUBSAMPLE_SIZE);
	u32 dimensions = 0;

	dimension_init(page, DIM_LATENCY);
	for_each_dimension(id, ~IMPLIED_DIMENSIONS)
		dimensions |= page_has(page, id) ? BIT(id) : 0;
	return cube_add(page, dimensions, false, max(weight, 1), err);
}

static int add_later_cubes(struct page *page, struct pmukit_error *err)
{
	u32 dimensions = BIT(DIM_SOURCE) | BIT(DIM_DATA) | BIT(DIM_STACK);
	int ret;

	dimensions |= page->has_lines ? DEBUG_DIMENSIONS : 0;
	if (page->nr_steps)
		dimension_init(page, DIM_TIME);
	ret = add_single_cubes(page, dimensions, err);
	if (!ret)
		ret = add_pairs(page, err);
	return ret ?: add_subsample(page, err);
}

static int fill(struct page *page, struct pmukit_error *err)
{
	struct annotation *annotation;
	struct sink sink;
	int ret = add_single_cubes(page, FIRST_DIMENSIONS, err);

	if (!ret)
		ret = cubes_count(page, NULL, err);
	if (!ret)
		ret = find_axis(page, err);
	if (!ret)
		ret = shared_lines_add(page, err);
	if (!ret)
		ret = add_later_cubes(page, err);
	if (ret)
		return ret;

	/* The subsample is enough to tell which functions are worth disassembling. */
	annotation = annotation_start(page->traces->items[0], &sink, err);
	if (!annotation)
		return -err->code;
	ret = cubes_count(page, &sink, err);
	if (!ret)
		ret = fixed_add_code(page, annotation, err);
	annotation_free(annotation);
	if (ret)
		return ret;
	if (page->options->table && !fixed_copy(page, "asked", page->options->table))
		return error_nomem(err);
	return fixed_add_layouts(page) && fixed_add_losses(page) ? 0 : error_nomem(err);
}

int page_write(const struct trace_list *traces, const struct page_options *options,
	       const struct text_sink *output, struct pmukit_error *err)
{
	struct page *page = page_new(traces, options, err);
	int ret;

	if (!page)
		return -err->code;
	ret = fill(page, err);
	if (!ret)
		ret = page_print(page, output, err);
	page_free(page);
	return ret;
}
