// SPDX-License-Identifier: MIT
/* Decides which cubes a recording's page has, and counts them. */
#include "profile/times.h"
#include "report/page/contents.h"

/* A recording with no more samples or instructions than this is exact under every selection. */
#define SUBSAMPLE_SIZE 65536
/* Functions are counted with another dimension if there cannot be more pairs than this. */
#define MOST_PAIRS 50000
#define MOST_STEPS 250

/* These need no knowledge of the recording, and are counted first. Each entry is one profile. */
static const u32 first_dimensions[] = {
	BIT(DIM_INSTRUCTION),
	BIT(DIM_SYMBOL) | BIT(DIM_PROGRAM),
	BIT(DIM_PROCESS) | BIT(DIM_THREAD),
	BIT(DIM_CPU) | BIT(DIM_OPERATION),
};

/* Nothing is selected by these, so beyond this many samples they are left to the subsample. */
static const u32 data_dimensions[] = { BIT(DIM_SOURCE), BIT(DIM_DATA) };
#define EXACT_DATA_SAMPLES 1500000
/* These say nothing without debug data. */
static const u32 debug_dimensions[] = { BIT(DIM_LINE) | BIT(DIM_INLINE), BIT(DIM_TYPE) };

/* No later cube is by these alone, so they can be named while the later ones are counted. */
#define CODE_DIMENSIONS (BIT(DIM_INSTRUCTION) | BIT(DIM_SYMBOL) | BIT(DIM_PROGRAM))
/* The script finds these from an instruction or a thread, so the subsample goes without them. */
#define IMPLIED_DIMENSIONS \
	(BIT(DIM_SYMBOL) | BIT(DIM_PROGRAM) | BIT(DIM_LINE) | BIT(DIM_INLINE) | BIT(DIM_PROCESS))

static int add_cubes(struct page *page, const u32 *dimensions, size_t nr, struct pmukit_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < nr; i++)
		ret = cubes_add_each(page, dimensions[i], err);
	return ret;
}

/* The profile of the cube that is by @id alone; or NULL. */
static const struct profile *profile_of(const struct page *page, enum dimension_id id)
{
	array_for_each(cube, &page->cubes) {
		if ((*cube)->dimensions == BIT(id))
			return (*cube)->profile;
	}
	return NULL;
}

static bool has_lines(const struct page *page)
{
	const struct profile *profile = profile_of(page, DIM_INSTRUCTION);

	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		struct location at = key_location(profile_words(profile, row, &location_key));

		if (at.program && image_find_line(at.program, at.address))
			return true;
	}
	return false;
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
			page->no_times =
				"Only some of the times are in ticks, so there is no timeline.";
		else if (span_of(trace, &span))
			*all = (struct span){ min(all->first, span.first),
					      max(all->last, span.last) };
	}
	if (!page->no_times && all->first <= all->last)
		choose_steps(page);
	return 0;
}

static size_t nr_values(const struct page *page, enum dimension_id id)
{
	return id == DIM_TIME ? page->nr_steps : page->dimensions[id].sheet.nr_rows;
}

/* They make the table of functions exact under a selection of one kind. */
static int add_pairs(struct page *page, struct pmukit_error *err)
{
	size_t nr_symbols = profile_shape(profile_of(page, DIM_SYMBOL))->nr_groups;
	int ret = cube_add(page, BIT(DIM_CPU) | BIT(DIM_TIME), true, 0, err);

	for_each_dimension(id, BIT(DIM_THREAD) | BIT(DIM_CPU) | BIT(DIM_OPERATION) | BIT(DIM_TIME))
	{
		size_t nr = nr_values(page, id);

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
	for_each_dimension(id, ALL_DIMENSIONS ^ IMPLIED_DIMENSIONS)
		dimensions |= page_has(page, id) ? BIT(id) : 0;
	return cube_add(page, dimensions, false, max(weight, 1), err);
}

static int add_later_cubes(struct page *page, struct pmukit_error *err)
{
	int ret = cubes_add_each(page, BIT(DIM_STACK), err);

	if (page->totals.count > EXACT_DATA_SAMPLES && page->options->limit != SIZE_MAX) {
		dimension_init(page, DIM_SOURCE);
		dimension_init(page, DIM_DATA);
	} else if (!ret) {
		ret = add_cubes(page, data_dimensions, ARRAY_SIZE(data_dimensions), err);
	}
	if (page->nr_steps)
		dimension_init(page, DIM_TIME);
	if (!ret && has_lines(page))
		ret = add_cubes(page, debug_dimensions, ARRAY_SIZE(debug_dimensions), err);
	if (!ret)
		ret = add_pairs(page, err);
	return ret ?: add_subsample(page, err);
}

/* The second pass and what follows it. Each step has a part for one thread, so two parts overlap. */
struct later_work {
	struct page *page;
	struct annotation *annotation;
	struct sink sink; /* the annotation's */
	struct table *findings, *code;
};

static int count_or_name(struct job *job)
{
	struct later_work *work = job->arg;

	if (job->number)
		return cubes_count(work->page, &work->sink, &job->err);
	return cubes_read(work->page, CODE_DIMENSIONS, &job->err);
}

/* Only the first job may touch the page's texts. */
static int name_or_annotate(struct job *job)
{
	struct later_work *work = job->arg;
	struct page *page = work->page;

	if (!job->number)
		return shared_lines_finish(page, &job->err) ?:
			       cubes_read(page, ALL_DIMENSIONS, &job->err);
	work->findings = fixed_findings(page, &job->err);
	if (work->findings)
		work->code = fixed_code(page, work->annotation, work->findings, &job->err);
	return work->code ? 0 : -job->err.code;
}

static int count_later_cubes(struct page *page, struct pmukit_error *err)
{
	struct trace *first = page->traces->items[0];
	struct later_work work = { .page = page };
	struct jobs jobs = { .nr = 2,
			     .nr_workers = min(first->options.workers, 2),
			     .arg = &work,
			     .run = count_or_name };
	int ret;

	/* The subsample is enough to tell which functions are worth disassembling. */
	work.annotation = annotation_start(first, &work.sink, err);
	ret = work.annotation ? jobs_run(&jobs, err) : -err->code;
	jobs.run = name_or_annotate;
	if (!ret)
		ret = jobs_run(&jobs, err);
	if (!ret &&
	    (!fixed_copy(page, "findings", work.findings) || !fixed_copy(page, "code", work.code)))
		ret = error_nomem(err);
	if (!ret)
		about_add_lines(page, "code_notes", &work.annotation->notes);
	table_free(work.findings);
	table_free(work.code);
	annotation_free(work.annotation);
	return ret;
}

static int fill(struct page *page, struct pmukit_error *err)
{
	int ret = add_cubes(page, first_dimensions, ARRAY_SIZE(first_dimensions), err);

	if (!ret)
		ret = cubes_count(page, NULL, err);
	if (!ret)
		ret = cubes_read(page, ALL_DIMENSIONS ^ CODE_DIMENSIONS, err);
	if (!ret)
		ret = find_axis(page, err);
	if (!ret)
		ret = shared_lines_start(page, err);
	if (!ret)
		ret = add_later_cubes(page, err);
	if (!ret)
		ret = count_later_cubes(page, err);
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
