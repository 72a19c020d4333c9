// SPDX-License-Identifier: MIT
/* Which group an SPE record belongs to. */
#include "report/groups.h"

/* The plain report spends its time here. */
static bool add_by_site(struct groups_worker *worker, const struct trace_row *row,
			const struct trace_row *end)
{
	for (; row < end; row++) {
		struct site *site = sites_find(&worker->sites, row->place.mapping, row->spe.pc);
		union group *group = groups_get_by_site(worker, site);

		if (!group || !samples_add(&group->samples, sample_of(&worker->classes, &row->spe)))
			return false;
	}
	return true;
}

/* A table by branch, address or source leaves out the records that cannot have one. */
static bool belongs(const struct groups_options *options, const struct trace_row *row)
{
	enum spe_operation operation = spe_operation(&row->spe);
	u32 keys = options->keys.key_bits;

	if ((keys & BRANCH_KEYS) && operation != SPE_OPERATION_BRANCH)
		return false;
	if ((keys & ADDRESS_KEYS) && !(row->spe.has & SPE_HAS_VA))
		return false;
	if ((keys & BIT(KEY_SOURCE)) && !(row->spe.has & SPE_HAS_SOURCE) &&
	    operation != SPE_OPERATION_LOAD)
		return false;
	return !options->accept || options->accept(options->arg, row);
}

static u64 cell_if(const struct spe_record *record, enum spe_has packet, u64 value)
{
	return record->has & packet ? value : CELL_EMPTY;
}

static void fill_record(struct groups_worker *worker, const struct spe_record *record, u64 *cells)
{
	const struct groups_options *options = &worker->groups->options;
	u64 in_line = options->line_size - 1;

	cells[FIELD_PC] = cell_if(record, SPE_HAS_PC, record->pc);
	cells[FIELD_OPERATION] = cell_of_text(spe_operation_names[spe_operation(record)]);
	cells[FIELD_SOURCE] = cell_if(record, SPE_HAS_SOURCE, record->source);
	if (options->keys.key_bits & BIT(KEY_SOURCE))
		cells[FIELD_SOURCE_NAME] = cell_if(
			record, SPE_HAS_SOURCE,
			cell_of_text(spe_source_name(record->source, worker->classes.midr)));
	cells[FIELD_PAGE] = record->va & ~(options->page_size - 1);
	cells[FIELD_CACHE_LINE] = cell_if(record, SPE_HAS_VA, record->va & ~in_line);
	cells[FIELD_PHYSICAL_LINE] = cell_if(record, SPE_HAS_PA, record->pa & ~in_line);
	cells[FIELD_LINE_OFFSET] = (record->has & SPE_HAS_VA ? record->va : record->pa) & in_line;
}

static bool add_by_fields(struct groups_worker *worker, const struct trace_row *row)
{
	const struct spe_record *record = &row->spe;
	u64 target = cell_if(record, SPE_HAS_TARGET, record->target);
	struct site *site = sites_find(&worker->sites, row->place.mapping, record->pc);
	u64 cells[NR_FIELDS];
	union group *group;

	if (!groups_fill_code(worker, site, &row->place, record->pc, cells) ||
	    !groups_fill_target(worker, &row->place, row->time, target, cells))
		return false;
	fill_record(worker, record, cells);
	group = groups_get(worker, cells);
	return group && samples_add(&group->samples, sample_of(&worker->classes, record));
}

/* The rows are all from one CPU, whose model decides what their sources mean. */
static bool add_run(struct groups_worker *worker, const struct trace_row *row,
		    const struct trace_row *end)
{
	const struct groups *groups = worker->groups;

	class_cache_set_midr(&worker->classes, trace_midr(groups->trace, row->place.cpu));
	if (groups->by_site)
		return add_by_site(worker, row, end);
	for (; row < end; row++) {
		if (belongs(&groups->options, row) && !add_by_fields(worker, row))
			return false;
	}
	return true;
}

int groups_add_records(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr)
{
	struct groups_worker *counter = groups_worker(arg, worker);
	const struct trace_row *end = rows + nr;

	if (!counter)
		return -ENOMEM;
	for (const struct trace_row *next = rows; rows < end; rows = next) {
		while (next < end && next->place.cpu == rows->place.cpu)
			next++;
		if (!add_run(counter, rows, next))
			return -ENOMEM;
	}
	return counter->classes.failed ? -ENOMEM : 0;
}
