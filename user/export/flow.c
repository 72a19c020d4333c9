// SPDX-License-Identifier: MIT
/* Counting each program's runs of instructions and its taken branches. */
#include <wire/spe.h>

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

static int count_step(struct map *steps, const struct step_key *key, u64 count, bool mispredicted)
{
	struct step *step = map_get(steps, key);

	if (!step)
		return -ENOMEM;
	step->count += count;
	step->mispredicts += mispredicted;
	return 0;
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
	struct map *steps = arg;

	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		struct step_key key;

		if (spe_operation(&row->spe) != SPE_OPERATION_BRANCH || !row->place.mapping)
			continue;
		/* A branch on a wrong path was sampled, but never happened. */
		if ((row->spe.has & SPE_HAS_EVENTS) && !(row->spe.events & SPE_EV_RETIRED))
			continue;
		key = step_of_record(row);
		if (count_step(&steps[worker], &key, 1, row->spe.events & SPE_EV_MISPRED))
			return -ENOMEM;
	}
	return 0;
}

static int count_edges(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr)
{
	struct map *steps = arg;

	for (const struct trace_edge *edge = edges; edge < edges + nr; edge++) {
		const struct trace_range *range = &edge->range;
		const struct step_key key = {
			.mapping = edge->place.mapping,
			.first = range->start,
			.last = range->end - range->last_size,
			.target = edge->target,
			.last_size = range->last_size,
			.taken = range->taken && range->branch != BRANCH_NONE,
			.is_call = range->branch == BRANCH_CALL ||
				   range->branch == BRANCH_INDIRECT_CALL,
		};

		if (key.mapping && count_step(&steps[worker], &key, edge->count, false))
			return -ENOMEM;
	}
	return 0;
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
	struct flow *run = map_get(&profile->run_map, &(struct flow_key){ first, last });

	if (!run)
		return -ENOMEM;
	run->count += step->count;
	run->falls += step->key.taken ? 0 : step->count;
	run->calls += step->key.taken && step->key.is_call ? step->count : 0;
	run->next = last + step->key.last_size;
	return 0;
}

static int add_branch(struct profile *profile, const struct step *step, u64 from, u64 to)
{
	struct flow *branch = map_get(&profile->branch_map, &(struct flow_key){ from, to });

	if (!branch)
		return -ENOMEM;
	branch->count += step->count;
	branch->calls += step->key.is_call ? step->count : 0;
	branch->mispredicts += step->mispredicts;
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

int export_collect_flow(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	unsigned int workers = trace_workers(trace);
	struct map steps[TRACE_MAX_WORKERS];
	const struct trace_sink sink = { count_records, count_edges, steps };
	int ret;

	for (unsigned int i = 0; i < workers; i++)
		steps[i] = MAP_OF(struct step);
	ret = trace_count(trace, &sink, err);
	for (unsigned int i = 0; i < workers; i++) {
		map_for_each(struct step, step, &steps[i]) {
			if (!ret && add_step(e, step))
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

	map_for_each(struct flow, run, &profile->run_map) {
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
	map_for_each(struct flow, run, &profile->run_map)
		explain(&balances, run->next, run->falls);
	map_for_each(struct flow, branch, &profile->branch_map)
		explain(&balances, branch->key.to, branch->count);
	map_for_each(struct balance, balance, &balances) {
		const struct step entries = { .count = balance->unexplained };

		if (balance->unexplained > 0 && !ret)
			ret = add_branch(profile, &entries, OUTSIDE, balance->key);
	}
	map_free(&balances);
	return ret;
}

static int by_addresses(const void *a, const void *b)
{
	const struct flow_key *x = a, *y = b;

	return cmp_int(x->from, y->from) ?: cmp_int(x->to, y->to);
}

static int move_to_list(struct map *map, struct flow_list *list)
{
	if (!array_reserve(list, map->nr))
		return -ENOMEM;
	map_for_each(struct flow, flow, map)
		list->items[list->nr++] = *flow;
	map_free(map);
	array_sort(list, by_addresses);
	return 0;
}

int export_settle_flow(struct profile *profile, enum trace_kind kind)
{
	if (kind == TRACE_ETM && add_entries(profile))
		return -ENOMEM;
	return move_to_list(&profile->run_map, &profile->runs) ?:
		       move_to_list(&profile->branch_map, &profile->branches);
}

const char *export_flow_obstacle(struct profile *profile)
{
	if (image_load(profile->image) == IMAGE_WRONG)
		return "the file here is not the one that ran; give the right one with --symfs";
	if (image_load(profile->image) != IMAGE_FOUND)
		return "its ELF file was not found; give it with --symfs or --vmlinux";
	if (!image_elf_type(profile->image))
		return "it is a dump of memory, and this format describes an ELF file";
	if (!profile->run_map.nr && !profile->branch_map.nr)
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
