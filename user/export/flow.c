// SPDX-License-Identifier: MIT
#include "base/digits.h"
#include "base/ranks.h"
#include "export/flow.h"

#define A64_SIZE 4
/* Not NO_ADDRESS, which equals OUTSIDE. */
#define UNKNOWN (UINT64_MAX - 1)

/* A run and the branch that ends it, as a worker counts them. Any address may be UNKNOWN. */
struct block {
	struct block_key {
		struct image *program;
		u64 first;
		u64 last; /* OUTSIDE for an entry from another program */
		u64 target;
		u32 last_size;
		u16 taken;
		u16 is_call;
	} key;
	u64 count;
	u64 mispredicts;
};

static struct block_key block_of_range(const struct sample *range)
{
	return (struct block_key){
		.first = range->location.address,
		.last = range->location.address + sample_last_offset(range),
		.last_size = range->last_size,
		.taken = sample_is(range, TRAIT_TAKEN) && range->branch != BRANCH_NONE,
		.is_call = branch_is_call(range->branch),
	};
}

/*
 * The previous target starts the run that a taken branch ends. Untaken branches lie inside such
 * runs, so counting from the previous target for them too would count the start twice. A source
 * that has no previous targets gives runs of one instruction.
 */
static struct block_key block_of_branch(const struct sample *branch)
{
	struct block_key key = {
		.first = branch->location.address,
		.last = branch->location.address,
		.last_size = A64_SIZE,
		.taken = sample_is(branch, TRAIT_TAKEN) || !sample_is(branch, TRAIT_OUTCOME),
	};

	if (!(branch->flags & SAMPLE_HAS_PREV_TARGET) || !branch->prev_target)
		return key;
	if (key.taken && branch->prev_target <= branch->address)
		key.first -= branch->address - branch->prev_target;
	else
		key.first = UNKNOWN;
	return key;
}

/* Sets up to two blocks, and gives their number. */
static size_t blocks_of_sample(const struct sample *sample, struct block *blocks)
{
	const struct location *target = &sample->target_location;
	bool is_range = sample->kind == SAMPLE_RANGE, leaves = false;
	struct block block = { .count = sample->count };
	size_t nr = 0;

	if (!is_range && (!sample_is(sample, TRAIT_BRANCH) || sample_is(sample, TRAIT_SPECULATED)))
		return 0;
	block.key = is_range ? block_of_range(sample) : block_of_branch(sample);
	block.key.program = sample->location.program;
	block.key.target = UNKNOWN;
	block.mispredicts = sample_is(sample, TRAIT_MISPREDICT) * sample->count;
	if (block.key.taken && (sample->flags & SAMPLE_HAS_TARGET)) {
		leaves = target->program != block.key.program;
		block.key.target = leaves ? OUTSIDE : target->address;
	}
	if (!(sample->flags & SAMPLE_IN_FILE))
		block.key.last = UNKNOWN;
	if (block.key.program)
		blocks[nr++] = block;

	/* With ranges, add_entries() finds these, and also those that no branch made. */
	if (leaves && target->program && !is_range) {
		block.key = (struct block_key){ .program = target->program,
						.first = UNKNOWN,
						.last = OUTSIDE,
						.target = target->address,
						.taken = true };
		blocks[nr++] = block;
	}
	return nr;
}

static int count_blocks(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	struct map *map = (struct map *)arg + worker;

	for (const struct sample *end = samples + nr; samples < end;) {
		struct block blocks[MAP_BATCH];
		u32 indexes[MAP_BATCH];
		size_t nr_blocks = 0;

		while (samples < end && nr_blocks + 2 <= MAP_BATCH)
			nr_blocks += blocks_of_sample(samples++, blocks + nr_blocks);
		if (!map_get_batch(map, blocks, sizeof(*blocks), nr_blocks, indexes))
			return -ENOMEM;
		for (size_t i = 0; i < nr_blocks; i++) {
			struct block *block = map_at(map, indexes[i]);

			block->count += blocks[i].count;
			block->mispredicts += blocks[i].mispredicts;
		}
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

static bool starts_function(struct image *image, u64 address)
{
	const struct symbol *symbol = image_find_symbol(image, address);

	return symbol && symbol->start == address;
}

static bool add_edge(struct edge_list *list, struct edge edge)
{
	if (!array_reserve(list, 1))
		return false;
	list->items[list->nr++] = edge;
	return true;
}

static bool add_block(struct exporter *e, const struct block *block)
{
	const struct block_key *key = &block->key;
	const struct export_program *program = export_program(e, key->program);
	struct edge edge = { .count = block->count, .calls = key->is_call ? block->count : 0 };
	struct flows *flows = e->state;
	struct program_flow *flow;

	if (!program)
		return false;
	while (flows->nr <= program->index) {
		if (!array_add(flows))
			return false;
	}
	flow = &flows->items[program->index];
	/* A return from another program is no entry. */
	if (key->last == OUTSIDE ? !starts_function(key->program, key->target) :
				   !is_code(key->program, key->last))
		return true;

	if (key->target != UNKNOWN) {
		edge.from = key->last;
		edge.to = is_code(key->program, key->target) ? key->target : OUTSIDE;
		edge.mispredicts = block->mispredicts;
		if (!add_edge(&flow->branches, edge))
			return false;
	}
	if (!is_code(key->program, key->first))
		return true;
	return add_edge(&flow->runs, (struct edge){ .from = key->first,
						    .to = key->last,
						    .count = block->count,
						    .falls = key->taken ? 0 : block->count,
						    .calls = key->taken ? edge.calls : 0,
						    .next = key->last + key->last_size });
}

static void add_counts(struct edge *sum, const struct edge *edge)
{
	sum->count += edge->count;
	sum->mispredicts += edge->mispredicts;
	sum->falls += edge->falls;
	sum->calls += edge->calls;
}

/* Sort by address, and add up equal edges. */
static bool merge_edges(struct edge_list *list)
{
	size_t room = list->nr + 1, nr = 0;
	struct rank *ranks = alloc_large(room * sizeof(*ranks));
	struct edge *sorted = malloc(room * sizeof(*sorted));
	bool ok = ranks && sorted;

	for (size_t i = 0; ok && i < list->nr; i++) {
		const struct edge *edge = &list->items[i];

		ranks[i] = (struct rank){ ~edge->from, edge->to, &edge->from };
	}
	ok = ok && ranks_sort(ranks, list->nr, list->nr, NULL, NULL);
	for (size_t i = 0; ok && i < list->nr; i++) {
		const struct edge *edge = (const struct edge *)ranks[i].key;

		if (nr && sorted[nr - 1].from == edge->from && sorted[nr - 1].to == edge->to)
			add_counts(&sorted[nr - 1], edge);
		else
			sorted[nr++] = *edge;
	}
	free(ranks);
	free(list->items);
	*list = (struct edge_list){ sorted, nr, sorted ? room : 0, nr };
	return ok;
}

/* However many recordings there are, memory follows the distinct edges. */
static bool merge_if_doubled(struct edge_list *list)
{
	return list->nr <= 2 * list->nr_merged || merge_edges(list);
}

int flow_collect(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct map blocks[MAX_WORKERS];
	struct sink sink = {
		.needs = NEED_LOCATIONS | NEED_TARGETS | NEED_BRANCHES,
		.add = count_blocks,
		.arg = blocks,
	};
	int ret;

	if (!trace_offers(trace, OFFERS_RANGES))
		sink.needs |= NEED_DETAILS;
	array_for_each(flow, (struct flows *)e->state) {
		if (!merge_if_doubled(&flow->runs) || !merge_if_doubled(&flow->branches))
			return error_nomem(err);
	}
	for (unsigned int i = 0; i < trace->options.workers; i++)
		blocks[i] = MAP_OF(struct block);
	ret = trace_count(trace, &sink, 1, err);
	for (unsigned int i = 0; i < trace->options.workers; i++) {
		map_for_each(struct block, block, &blocks[i]) {
			if (!ret && !add_block(e, block))
				ret = error_nomem(err);
		}
		map_free(&blocks[i]);
	}
	return ret;
}

struct arrivals {
	u64 key; /* a function's first address */
	s64 unexplained;
};

static void explain(struct map *functions, u64 address, u64 count)
{
	struct arrivals *arrivals = map_find(functions, &address);

	if (arrivals)
		arrivals->unexplained -= (s64)count;
}

/*
 * With exact counts, a function that started more often than its own program went there was entered
 * from outside: by another program, by a signal, or by a caller that was filtered out or not traced.
 */
static bool add_entries(struct program_flow *flow, struct image *image)
{
	struct map functions = MAP_OF(struct arrivals);
	bool ok = true;

	array_for_each(run, &flow->runs) {
		struct arrivals *arrivals;

		if (!starts_function(image, run->from))
			continue;
		arrivals = map_get(&functions, &run->from);
		if (arrivals)
			arrivals->unexplained += (s64)run->count;
		else
			ok = false;
	}
	array_for_each(run, &flow->runs)
		explain(&functions, run->next, run->falls);
	array_for_each(branch, &flow->branches)
		explain(&functions, branch->to, branch->count);
	map_for_each(struct arrivals, arrivals, &functions) {
		struct edge entry = { OUTSIDE, arrivals->key, .count = arrivals->unexplained };

		if (arrivals->unexplained > 0)
			ok = ok && add_edge(&flow->branches, entry);
	}
	map_free(&functions);
	return ok;
}

static struct program_flow *flow_of(const struct exporter *e, const struct export_program *program)
{
	return &((struct flows *)e->state)->items[program->index];
}

const struct program_flow *flow_finish(struct exporter *e, const struct export_program *program)
{
	struct program_flow *flow = flow_of(e, program);

	if (!merge_edges(&flow->runs))
		return NULL;
	if ((e->offers & OFFERS_RANGES) && !add_entries(flow, program->image))
		return NULL;
	return merge_edges(&flow->branches) ? flow : NULL;
}

const char *flow_obstacle(const struct exporter *e, const struct export_program *program)
{
	const struct program_flow *flow = flow_of(e, program);
	enum image_cause cause = image_problem_cause(program->image);

	if (cause == IMAGE_CAUSE_DENIED || cause == IMAGE_CAUSE_NOT_ELF)
		return image_problem(program->image);
	if (image_load(program->image) == IMAGE_ANONYMOUS)
		return "it is code that never had a file, and this format describes an ELF file";
	if (image_load(program->image) == IMAGE_WRONG)
		return "the file here is not the one that ran; give the right one with --symfs";
	if (image_load(program->image) != IMAGE_FOUND)
		return "its ELF file was not found; give it with --symfs or --vmlinux";
	if (!image_elf_type(program->image))
		return "it is a dump of memory, and this format describes an ELF file";
	if (!flow->runs.nr && !flow->branches.nr)
		return "the trace has no taken branch within its code";
	return NULL;
}

void flow_free(struct exporter *e)
{
	struct flows *flows = e->state;

	array_for_each(flow, flows) {
		array_free(&flow->runs);
		array_free(&flow->branches);
	}
	array_free(flows);
}

u64 first_segment_address(struct image *image, bool executable)
{
	size_t nr, i = 0;
	const struct segment *segments = image_segments(image, &nr);

	while (executable && i < nr && !segments[i].executable)
		i++;
	return i < nr ? segments[i].address : 0;
}

char *put_bare_hex(char *p, u64 address)
{
	char text[PUT_ROOM];
	const char *digits = text + strlen("0x");

	return mempcpy(p, digits, put_hex(text, address) - digits);
}

void print_edge(FILE *out, u64 from, const char *joint, u64 to, u64 count)
{
	char line[4 * PUT_ROOM];
	char *p = put_bare_hex(stpcpy(put_bare_hex(line, from), joint), to);

	p = put_literal(put_decimal(put_literal(p, ":"), count), "\n");
	fwrite_unlocked(line, p - line, 1, out);
}
