// SPDX-License-Identifier: MIT
#include <fnmatch.h>

#include "profile/filter.h"

bool filter_is_set(const struct filter *filter)
{
	return filter->cpus.nr || filter->pids.nr || filter->tids.nr || filter->comms.nr ||
	       filter->programs.nr || filter->symbols.nr || filter->has_times ||
	       filter->operations || filter->events || filter->min_latency;
}

u32 filter_needs(const struct filter *filter)
{
	return (filter->symbols.nr ? NEED_LOCATIONS : 0) | (filter->has_times ? NEED_CLOCK : 0);
}

void filter_free(struct filter *filter)
{
	array_free(&filter->cpus);
	array_free(&filter->pids);
	array_free(&filter->tids);
	array_free(&filter->comms);
	array_free(&filter->programs);
	array_free(&filter->symbols);
}

void filter_cache_free(struct filter_cache *cache)
{
	code_cache_free(&cache->functions);
}

static bool allows_number(const struct span_list *list, s32 number)
{
	for (size_t i = 0; i < list->nr && number >= 0; i++) {
		if (span_holds(&list->items[i], number))
			return true;
	}
	return !list->nr;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	if (!name)
		return false;
	return pattern->is_glob ? !fnmatch(pattern->text, name, 0) : !strcmp(pattern->text, name);
}

static bool has_name(const struct pattern_list *list, const char *name)
{
	array_for_each(pattern, list) {
		if (pattern_matches(pattern, name))
			return true;
	}
	return false;
}

static bool has_program(const struct pattern_list *list, const struct mapping *mapping)
{
	return mapping && (has_name(list, image_name(mapping->image)) ||
			   has_name(list, image_path(mapping->image)));
}

static bool has_symbol(const struct pattern_list *list, const struct symbol *symbol)
{
	return symbol && (has_name(list, symbol->raw_name) || has_name(list, symbol_name(symbol)));
}

static bool allows_context(const struct filter *filter, const struct context *context)
{
	return allows_number(&filter->cpus, context->cpu) &&
	       allows_number(&filter->pids, context->pid) &&
	       allows_number(&filter->tids, context->tid) &&
	       (!filter->comms.nr || has_name(&filter->comms, context->comm)) &&
	       (!filter->programs.nr || has_program(&filter->programs, context->mapping));
}

static bool allows_operation(const struct filter *filter, const struct sample *sample)
{
	if (filter->has_times &&
	    (sample->time == NO_TIME || !span_holds(&filter->times, sample->time)))
		return false;
	return (!filter->operations || filter->operations & BIT(sample_operation(sample))) &&
	       (sample->events & filter->events) == filter->events &&
	       sample->latency >= filter->min_latency;
}

static u32 test_span(void *symbols, struct code_span *span)
{
	return has_symbol(symbols, span->symbol);
}

static bool mark_by_symbol(const struct pattern_list *symbols, struct code_cache *functions,
			   struct sample *samples, size_t nr)
{
	u32 verdicts[SAMPLE_BATCH];

	if ((!functions->slots && !code_cache_init(functions, 0, 0)) ||
	    !code_find_words(functions, samples, nr, test_span, (void *)symbols, verdicts))
		return false;
	for (size_t i = 0; i < nr; i++)
		samples[i].flags |= verdicts[i] ? 0 : SAMPLE_EXCLUDED;
	return true;
}

bool filter_mark(const struct filter *filter, struct filter_cache *cache, struct sample *samples,
		 size_t nr)
{
	bool allowed = false;

	for (size_t i = 0; i < nr; i++) {
		/* Most samples have the context of the one before them. */
		if (!i ||
		    memcmp(&samples[i].context, &samples[i - 1].context, sizeof(struct context)))
			allowed = allows_context(filter, &samples[i].context);
		if (!allowed || !allows_operation(filter, &samples[i]))
			samples[i].flags |= SAMPLE_EXCLUDED;
	}
	return !filter->symbols.nr ||
	       mark_by_symbol(&filter->symbols, &cache->functions, samples, nr);
}
