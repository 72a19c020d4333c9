// SPDX-License-Identifier: MIT
/*
 * Which group an SPE record belongs to. Samples land all over a program, so the time goes in cache
 * misses. Each step is therefore taken for a whole batch, and prefetches what the next will need.
 */
#include "report/groups.h"

struct batch {
	const struct trace_row *rows[MAP_BATCH];
	u32 sites[MAP_BATCH]; /* guesses */
	u32 groups[MAP_BATCH]; /* as in struct journal_entry */
	size_t nr;
};

/* A table by branch, address or source leaves out the records that cannot have one. */
static bool belongs(const struct groups_options *options, const struct trace_row *row)
{
	enum spe_operation operation = spe_operation(&row->spe);
	u32 keys = options->keys.key_bits, lacking = 0;

	lacking |= operation == SPE_OPERATION_BRANCH ? 0 : BRANCH_KEYS;
	lacking |= row->spe.has & SPE_HAS_VA ? 0 : ADDRESS_KEYS;
	lacking |= !((row->spe.has & SPE_HAS_SOURCE) | (operation == SPE_OPERATION_LOAD))
		   << KEY_SOURCE;
	return !(keys & lacking);
}

static void choose_rows(const struct groups_options *options, const struct trace_row *rows,
			size_t nr, struct batch *batch)
{
	bool all = !(options->keys.key_bits & (BRANCH_KEYS | ADDRESS_KEYS | BIT(KEY_SOURCE)));
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++)
		batch->rows[i] = &rows[i];
	batch->nr = nr;
	if (all && !options->accept)
		return;
	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		batch->rows[kept] = row;
		kept += options->accept ? options->accept(options->arg, row) :
					  belongs(options, row);
	}
	batch->nr = kept;
}

static void guess_sites(const struct sites *sites, struct batch *batch)
{
	const struct trace_row *const *rows = batch->rows;
	const u32 *pairs[MAP_BATCH];
	size_t nr = batch->nr;

	for (size_t i = 0; i < nr; i++) {
		pairs[i] = sites_pair(sites, rows[i]->place.mapping, rows[i]->spe.pc);
		prefetch(pairs[i]);
	}
	for (size_t i = 0; i < nr; i++) {
		prefetch(&sites_at(sites, *pairs[i])->key);
		prefetch(&sites_at(sites, *pairs[i])->note);
	}
	for (size_t i = 0; i < nr; i++)
		batch->sites[i] = sites_guess(sites, pairs[i], rows[i]->place.mapping,
					      rows[i]->spe.pc);
}

static void prefetch_site_cells(const struct groups_worker *worker, const struct batch *batch)
{
	for (size_t i = 0; i < batch->nr; i++) {
		u32 note = sites_at(&worker->sites, batch->sites[i])->note;

		if (note) {
			prefetch(&worker->site_cells.items[note - 1].symbol);
			prefetch(&worker->site_cells.items[note - 1].start);
		}
	}
}

static inline struct site *site_of(struct groups_worker *worker, const struct batch *batch,
				   size_t i)
{
	const struct trace_row *row = batch->rows[i];

	return sites_confirm(&worker->sites, batch->sites[i], row->place.mapping, row->spe.pc);
}

static bool group_by_site(struct groups_worker *worker, struct batch *batch)
{
	guess_sites(&worker->sites, batch);
	for (size_t i = 0; i < batch->nr; i++) {
		struct site *site = site_of(worker, batch, i);

		if (unlikely(!site || (!site->note && !groups_note_site(worker, site))))
			return false;
		batch->groups[i] = site->note - 1;
	}
	return true;
}

static void fill_data(const struct groups_options *options, const struct spe_record *record,
		      u64 *cells)
{
	u64 in_line = options->line_size - 1;

	cells[FIELD_OPERATION] = cell_of_text(spe_operation_names[spe_operation(record)]);
	cells[FIELD_SOURCE] = cell_if(record->has & SPE_HAS_SOURCE, record->source);
	cells[FIELD_PAGE] = record->va & ~(options->page_size - 1);
	cells[FIELD_CACHE_LINE] = cell_if(record->has & SPE_HAS_VA, record->va & ~in_line);
	cells[FIELD_PHYSICAL_LINE] = cell_if(record->has & SPE_HAS_PA, record->pa & ~in_line);
	cells[FIELD_LINE_OFFSET] = (record->pa | record->va) & in_line;
}

static bool fill_code(struct groups_worker *worker, const struct batch *batch, size_t i, u64 *cells)
{
	const struct spe_record *record = &batch->rows[i]->spe;

	if (!groups_fill_code(worker, site_of(worker, batch, i), record->pc, cells))
		return false;
	cells[FIELD_PC] = cell_if(record->has & SPE_HAS_PC, record->pc);
	return true;
}

static bool fill_cells(struct groups_worker *worker, const struct trace_row *row, u64 *cells)
{
	const struct groups_options *options = &worker->groups->options;
	const struct spe_record *record = &row->spe;
	u32 fields = options->keys.field_bits;

	groups_fill_place(&row->place, cells);
	if (fields >= BIT(FIELD_OPERATION))
		fill_data(options, record, cells);
	if (fields & BIT(FIELD_SOURCE_NAME))
		cells[FIELD_SOURCE_NAME] = cell_if(
			record->has & SPE_HAS_SOURCE,
			cell_of_text(spe_source_name(record->source, worker->classes.midr)));
	return !(fields & BIT(FIELD_TARGET)) ||
	       groups_fill_target(worker, &row->place, row->time,
				  cell_if(record->has & SPE_HAS_TARGET, record->target), cells);
}

static bool group_by_fields(struct groups_worker *worker, struct batch *batch)
{
	u64 keys[MAP_BATCH * NR_FIELDS], cells[NR_FIELDS] = {};
	size_t words = worker->groups->options.keys.nr_fields;
	bool by_code = worker->groups->options.keys.field_bits & CODE_FIELDS;

	if (by_code) {
		guess_sites(&worker->sites, batch);
		prefetch_site_cells(worker, batch);
	}
	for (size_t i = 0; i < batch->nr; i++) {
		if ((by_code && !fill_code(worker, batch, i, cells)) ||
		    !fill_cells(worker, batch->rows[i], cells))
			return false;
		groups_make_key(worker, cells, keys + i * words);
	}
	return map_get_batch(&worker->map, keys, worker->map.key_size, batch->nr, batch->groups);
}

/* Only numbers the addresses. They get their groups as the journal is settled, each just once. */
static bool group_by_address(struct groups_worker *worker, struct batch *batch)
{
	struct neighbourhood keys[MAP_BATCH];

	for (size_t i = 0; i < batch->nr; i++) {
		keys[i].key.mapping = batch->rows[i]->place.mapping;
		keys[i].key.address = batch->rows[i]->spe.pc & ~NEIGHBOUR_BITS;
	}
	if (!map_get_batch(&worker->journal.neighbourhoods, keys, sizeof(*keys), batch->nr,
			   batch->groups))
		return false;
	for (size_t i = 0; i < batch->nr; i++)
		batch->groups[i] = batch->groups[i] * NEIGHBOURS +
				   batch->rows[i]->spe.pc / A64_INSN_SIZE % NEIGHBOURS;
	return true;
}

static bool find_groups(struct groups_worker *worker, struct batch *batch)
{
	if (worker->groups->by_site)
		return group_by_site(worker, batch);
	if (worker->groups->by_address)
		return group_by_address(worker, batch);
	return group_by_fields(worker, batch);
}

static bool add_samples(struct groups_worker *worker, const struct batch *batch)
{
	struct journal *journal = &worker->journal;
	struct journal_entry *entries = journal->entries + journal->nr;

	for (size_t i = 0, nr = batch->nr; i < nr; i++) {
		entries[i].group = batch->groups[i];
		entries[i].sample = sample_of(&worker->classes, &batch->rows[i]->spe);
	}
	journal->nr += batch->nr;
	return !worker->classes.failed;
}

/* The rows are all from one CPU, whose model decides what their sources mean. */
static bool add_batch(struct groups_worker *worker, const struct trace_row *rows, size_t nr)
{
	const struct groups *groups = worker->groups;
	struct batch batch;

	class_cache_set_midr(&worker->classes, trace_midr(groups->trace, rows->place.cpu));
	choose_rows(&groups->options, rows, nr, &batch);
	return journal_make_room(worker) && find_groups(worker, &batch) &&
	       add_samples(worker, &batch);
}

int groups_add_records(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr)
{
	struct groups_worker *counter = groups_worker(arg, worker);

	for (size_t done = 0; done < nr; done += MAP_BATCH) {
		if (!counter || !add_batch(counter, rows + done, min(nr - done, MAP_BATCH)))
			return -ENOMEM;
	}
	return 0;
}
