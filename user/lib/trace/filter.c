// SPDX-License-Identifier: MIT
#include "trace/filter.h"

bool filter_is_set(const struct trace_filter *filter)
{
	return filter->cpus.nr || filter->pids.nr || filter->tids.nr || filter->comms.nr ||
	       filter->programs.nr || filter->symbols.nr || filter->has_times ||
	       filter->operations || filter->events || filter->min_latency;
}

static bool allows_number(const struct span_list *list, s32 number)
{
	for (size_t i = 0; i < list->nr && number >= 0; i++) {
		if (span_holds(&list->items[i], number))
			return true;
	}
	return !list->nr;
}

static bool has_name(const struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->nr && name; i++) {
		if (!strcmp(list->items[i], name))
			return true;
	}
	return false;
}

static bool has_program(const struct name_list *list, const struct mapping *mapping)
{
	return mapping && (has_name(list, image_name(mapping->image)) ||
			   has_name(list, image_path(mapping->image)));
}

static bool has_symbol(const struct name_list *list, const struct symbol *symbol)
{
	return symbol && (has_name(list, symbol->raw_name) || has_name(list, symbol_name(symbol)));
}

static bool allows_place(const struct trace_filter *filter, const struct trace_place *place)
{
	return allows_number(&filter->cpus, place->cpu) &&
	       allows_number(&filter->pids, place->pid) &&
	       allows_number(&filter->tids, place->tid) &&
	       (!filter->comms.nr || has_name(&filter->comms, place->comm));
}

static bool allows_code(const struct trace_filter *filter, const struct mapping *mapping,
			u64 address)
{
	if (filter->programs.nr && !has_program(&filter->programs, mapping))
		return false;
	return !filter->symbols.nr ||
	       has_symbol(&filter->symbols, mapping_symbol(mapping, address));
}

static bool allows_record(const struct trace_filter *filter, const struct spe_record *record)
{
	return (!filter->operations || filter->operations & BIT(spe_operation(record))) &&
	       (record->events & filter->events) == filter->events &&
	       record->total_lat >= filter->min_latency;
}

static bool allows_row(const struct trace_filter *filter, const struct trace_row *row)
{
	if (row->kind == ROW_SPE && !allows_record(filter, &row->spe))
		return false;
	return filter_allows_time(filter, row->time) && allows_place(filter, &row->place) &&
	       allows_code(filter, row->place.mapping, row_address(row));
}

size_t filter_rows(const struct trace_filter *filter, struct trace_row *rows, size_t nr)
{
	size_t kept = 0;

	if (!filter_is_set(filter))
		return nr;
	for (size_t i = 0; i < nr; i++) {
		if (allows_row(filter, &rows[i]))
			rows[kept++] = rows[i];
	}
	return kept;
}

size_t filter_edges(const struct trace_filter *filter, struct trace_edge *edges, size_t nr)
{
	size_t kept = 0;

	if (!filter_is_set(filter))
		return nr;
	for (size_t i = 0; i < nr; i++) {
		const struct trace_edge *edge = &edges[i];

		if (allows_place(filter, &edge->place) &&
		    allows_code(filter, edge->place.mapping, edge->range.start))
			edges[kept++] = *edge;
	}
	return kept;
}
