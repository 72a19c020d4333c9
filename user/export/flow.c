// SPDX-License-Identifier: MIT
/* Counting each program's runs of instructions and its taken branches. */
#include <wire/spe.h>

#include "base/digits.h"
#include "base/ranks.h"
#include "export/exporter.h"

#define A64_SIZE 4

/* One way through the code, in the addresses that a process saw. */
struct step {
	struct step_key {
		const struct mapping *mapping;
		u64 first, last; /* instructions; @first is TRACE_NO_ADDRESS if it is not known */
		u64 target; /* TRACE_NO_ADDRESS if it is not known */
		u32 last_size;
		u16 taken;
		u16 is_call;
	} key;
	u64 count;
	u64 mispredicts;
};

/* Steps on their way into one worker's map. */
struct step_batch {
	struct map *map;
	size_t nr;
	struct step steps[MAP_BATCH];
};

static void start_batch(struct step_batch *batch, struct map *map)
{
	batch->map = map;
	batch->nr = 0;
}

static int count_batch(struct step_batch *batch)
{
	u32 indexes[MAP_BATCH];

	if (!map_get_batch(batch->map, batch->steps, sizeof(struct step), batch->nr, indexes))
		return -ENOMEM;
	for (size_t i = 0; i < batch->nr; i++) {
		struct step *step = map_at(batch->map, indexes[i]);

		step->count += batch->steps[i].count;
		step->mispredicts += batch->steps[i].mispredicts;
	}
	batch->nr = 0;
	return 0;
}

static int count_step(struct step_batch *batch, const struct step_key *key, u64 count,
		      bool mispredicted)
{
	batch->steps[batch->nr++] = (struct step){ *key, count, mispredicted };
	return batch->nr == MAP_BATCH ? count_batch(batch) : 0;
}

/*
 * A record's previous target starts the run that a taken branch ends. Untaken branches lie inside
 * such runs, so counting from the previous target for them too would count the start twice.
 */
static struct step_key step_of_record(const struct trace_row *row)
{
	const struct spe_record *spe = &row->spe;
	struct step_key key = {
		.mapping = row->place.mapping,
		.first = spe->pc,
		.last = spe->pc,
		.target = spe->has & SPE_HAS_TARGET ? spe->target : TRACE_NO_ADDRESS,
		.last_size = A64_SIZE,
		.taken = !(spe->events & SPE_EV_NOT_TAKEN),
	};

	if (spe->prev_target)
		key.first = key.taken ? spe->prev_target : TRACE_NO_ADDRESS;
	return key;
}

static int count_records(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr)
{
	struct step_batch batch;

	start_batch(&batch, (struct map *)arg + worker);
	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		struct step_key key;

		if (spe_operation(&row->spe) != SPE_OPERATION_BRANCH || !row->place.mapping)
			continue;
		/* A branch on a wrong path was sampled, but never happened. */
		if ((row->spe.has & SPE_HAS_EVENTS) && !(row->spe.events & SPE_EV_RETIRED))
			continue;
		key = step_of_record(row);
		if (count_step(&batch, &key, 1, row->spe.events & SPE_EV_MISPRED))
			return -ENOMEM;
	}
	return count_batch(&batch);
}

static int count_edges(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr)
{
	struct step_batch batch;

	start_batch(&batch, (struct map *)arg + worker);
	for (const struct trace_edge *edge = edges; edge < edges + nr; edge++) {
		const struct trace_range *range = &edge->range;
		const struct step_key key = {
			.mapping = edge->place.mapping,
			.first = range->start,
			.last = range->end - range->last_size,
			.target = edge->target,
			.last_size = range->last_size,
			.taken = range->taken && range->branch != BRANCH_NONE,
			.is_call = branch_is_call(range->branch),
		};

		if (key.mapping && count_step(&batch, &key, edge->count, false))
			return -ENOMEM;
	}
	return count_batch(&batch);
}

static bool is_code(struct image *image, u64 address)
{
	size_t nr;
	const struct segment *segments = image_segments(image, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (segments[i].executable && address - segments[i].address < segments[i].size)
			return true;
	}
	return false;
}

static int add_run(struct profile *profile, const struct step *step, u64 first, u64 last)
{
	struct flow *run = array_add(&profile->runs);

	if (!run)
		return -ENOMEM;
	*run = (struct flow){ .key = { first, last },
			      .count = step->count,
			      .falls = step->key.taken ? 0 : step->count,
			      .calls = step->key.taken && step->key.is_call ? step->count : 0,
			      .next = last + step->key.last_size };
	return 0;
}

static int add_branch(struct profile *profile, const struct step *step, u64 from, u64 to)
{
	struct flow *branch = array_add(&profile->branches);

	if (!branch)
		return -ENOMEM;
	*branch = (struct flow){ .key = { from, to },
				 .count = step->count,
				 .mispredicts = step->mispredicts,
				 .calls = step->key.is_call ? step->count : 0 };
	return 0;
}

static int add_step(struct exporter *e, const struct step *step)
{
	const struct step_key *key = &step->key;
	struct image *image = key->mapping->image;
	struct profile *profile = export_profile(e, image);
	u64 last, bias, first, target;

	if (!profile)
		return -ENOMEM;
	if (!mapping_image_address(key->mapping, key->last, &last) || !is_code(image, last))
		return 0;
	bias = key->last - last;
	first = key->first - bias;
	target = key->target - bias;
	if (key->first <= key->last && is_code(image, first) && add_run(profile, step, first, last))
		return -ENOMEM;
	if (!key->taken || key->target == TRACE_NO_ADDRESS)
		return 0;
	return add_branch(profile, step, last, is_code(image, target) ? target : OUTSIDE);
}

/* @flow sorts no earlier than the last of @list, which has room. */
static void append_sorted(struct flow_list *list, const struct flow *flow)
{
	struct flow *last = &list->items[list->nr - !!list->nr];

	if (!list->nr || last->key.from != flow->key.from || last->key.to != flow->key.to) {
		list->items[list->nr++] = *flow;
		return;
	}
	last->count += flow->count;
	last->mispredicts += flow->mispredicts;
	last->falls += flow->falls;
	last->calls += flow->calls;
	last->next = flow->next;
}

/* Sort by address, and add up the flows of one key. */
static int settle_list(struct flow_list *list)
{
	struct rank *ranks = alloc_large((list->nr + 1) * sizeof(*ranks));
	struct flow_list sorted = {};
	bool ok = ranks && array_reserve(&sorted, list->nr + 1);

	for (size_t i = 0; ok && i < list->nr; i++) {
		const struct flow_key *key = &list->items[i].key;

		ranks[i] = (struct rank){ ~key->from, key->to, &key->from };
	}
	ok = ok && ranks_sort(ranks, list->nr, list->nr, NULL, NULL);
	for (size_t i = 0; ok && i < list->nr; i++)
		append_sorted(&sorted, (const struct flow *)ranks[i].key);
	free(ranks);
	array_free(list);
	*list = sorted;
	list->nr_settled = list->nr;
	return ok ? 0 : -ENOMEM;
}

/* However many recordings there are, memory follows the distinct flows. */
static int settle_if_doubled(struct flow_list *list)
{
	return list->nr > 2 * list->nr_settled ? settle_list(list) : 0;
}

int export_collect_flow(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	unsigned int workers = trace_workers(trace);
	struct map steps[TRACE_MAX_WORKERS];
	const struct trace_sink sink = { .records = count_records,
					 .edges = count_edges,
					 .arg = steps };
	int ret;

	array_for_each(profile, &e->profiles) {
		if (settle_if_doubled(&(*profile)->runs) ||
		    settle_if_doubled(&(*profile)->branches))
			return error_nomem(err);
	}
	for (unsigned int i = 0; i < workers; i++)
		steps[i] = MAP_OF(struct step);
	ret = trace_count(trace, &sink, err);
	for (unsigned int i = 0; i < workers; i++) {
		for (size_t at = 0; !ret && at < steps[i].nr; at++) {
			if (add_step(e, map_at(&steps[i], at)))
				ret = error_nomem(err);
		}
		map_free(&steps[i]);
	}
	return ret;
}

/* How much more often a run started at an address than the program itself went there. */
struct balance {
	u64 key;
	s64 unexplained;
};

static void explain(struct map *balances, u64 address, u64 count)
{
	struct balance *balance = map_find(balances, &address);

	if (balance)
		balance->unexplained -= (s64)count;
}

/*
 * An edge knows the mapping of its branch but not that of its target. With exact counts there is
 * no need: an entry to a function that its own program does not explain came from another.
 */
static int add_entries(struct profile *profile)
{
	struct map balances = MAP_OF(struct balance);
	int ret = 0;

	array_for_each(run, &profile->runs) {
		const struct symbol *symbol = image_find_symbol(profile->image, run->key.from);
		struct balance *balance;

		if (!symbol || symbol->start != run->key.from)
			continue;
		balance = map_get(&balances, &run->key.from);
		if (balance)
			balance->unexplained += (s64)run->count;
		else
			ret = -ENOMEM;
	}
	array_for_each(run, &profile->runs)
		explain(&balances, run->next, run->falls);
	array_for_each(branch, &profile->branches)
		explain(&balances, branch->key.to, branch->count);
	map_for_each(struct balance, balance, &balances) {
		const struct step entries = { .count = balance->unexplained };

		if (balance->unexplained > 0 && !ret)
			ret = add_branch(profile, &entries, OUTSIDE, balance->key);
	}
	map_free(&balances);
	return ret;
}

int export_settle_flow(struct profile *profile, enum trace_kind kind)
{
	if (settle_list(&profile->runs) || (kind == TRACE_ETM && add_entries(profile)))
		return -ENOMEM;
	return settle_list(&profile->branches);
}

const char *export_flow_obstacle(struct profile *profile)
{
	if (image_load(profile->image) == IMAGE_WRONG)
		return "the file here is not the one that ran; give the right one with --symfs";
	if (image_load(profile->image) != IMAGE_FOUND)
		return "its ELF file was not found; give it with --symfs or --vmlinux";
	if (!image_elf_type(profile->image))
		return "it is a dump of memory, and this format describes an ELF file";
	if (!profile->runs.nr && !profile->branches.nr)
		return "the trace has no taken branch within its code";
	return NULL;
}

u64 export_segment_address(const struct profile *profile, bool executable)
{
	size_t nr, i = 0;
	const struct segment *segments = image_segments(profile->image, &nr);

	while (executable && i < nr && !segments[i].executable)
		i++;
	return i < nr ? segments[i].address : 0;
}

char *export_put_address(char *p, u64 address)
{
	char text[PUT_ROOM];
	const char *digits = text + strlen("0x");

	return mempcpy(p, digits, put_hex(text, address) - digits);
}

void export_print_flow(FILE *out, u64 from, const char *joint, u64 to, u64 count)
{
	char line[4 * PUT_ROOM];
	char *p = export_put_address(stpcpy(export_put_address(line, from), joint), to);

	p = put_literal(put_decimal(put_literal(p, ":"), count), "\n");
	fwrite(line, p - line, 1, out);
}
