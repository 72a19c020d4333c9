// SPDX-License-Identifier: MIT
/*
 * A profile for pprof: stacks with their counts, latencies and misses. A sample is kept with its own
 * instruction and those of its callers. Ranges are kept by function, and SPE has no callers.
 */
#include "export/pprof.h"
#include "profile/profile.h"
#include "report/overview.h"

enum {
	VALUE_COUNT,
	VALUE_PERIOD,
	VALUE_LATENCY,
	VALUE_FIRST_MISS,
};

static const struct {
	const char *name;
	u8 trait;
	u8 evidence; /* if no sample has this trait, the misses are not known */
} misses[PPROF_NR_VALUES - VALUE_FIRST_MISS] = {
	{ "l1_misses", TRAIT_L1_MISS, TRAIT_L1 },
	{ "llc_misses", TRAIT_LLC_MISS, TRAIT_LLC },
	{ "tlb_misses", TRAIT_TLB_MISS, TRAIT_TLB },
	{ "mispredicts", TRAIT_MISPREDICT, TRAIT_OUTCOME },
};

struct caller {
	const struct frame *key;
	u64 stack;
};

/* The state for one recording. */
struct collector {
	struct exporter *e;
	struct pprof *pprof;
	const struct trace *trace;
	struct key location_key;
	struct map callers;
	ARRAY(const struct frame *) path;
};

DEFINE_KEY_OF_SAMPLES(locate_samples, words[0] = (uintptr_t)sample->location.program,
		      words[1] = sample->location.address,
		      words[2] = cell_of_text(sample->context.comm))

static void init_pprof(struct exporter *e)
{
	stacks_init(&((struct pprof *)e->state)->stacks, PPROF_NR_VALUES);
}

static void free_pprof(struct exporter *e)
{
	struct pprof *pprof = e->state;

	map_free(&pprof->stacks);
	array_free(&pprof->comments);
}

/* An instruction tells which functions were inlined there, so with an @address they are one frame. */
static const struct frame *outer_frame(const struct frame *frame, u64 address)
{
	while (address && frame->inlined)
		frame = frame->caller;
	return frame;
}

static ssize_t add_frame(struct collector *c, u64 parent, const struct frame *frame, u64 address)
{
	return stacks_add(c->e, &c->pprof->stacks, parent, frame_name(outer_frame(frame, address)),
			  (struct location){ frame->program, address });
}

/* The stack of @frame, whose innermost instruction is at @address if that is not 0; or -ENOMEM. */
static ssize_t add_stack(struct collector *c, const struct frame *frame, u64 address)
{
	const struct frame *next = outer_frame(frame, address)->caller;
	struct caller *caller = NULL;
	u64 parent;

	while (next && !(caller = map_find(&c->callers, &next))) {
		if (!array_reserve(&c->path, 1))
			return -ENOMEM;
		c->path.items[c->path.nr++] = next;
		next = outer_frame(next, next->call_site)->caller;
	}
	parent = caller ? caller->stack : NO_STACK;
	while (c->path.nr) {
		const struct frame *outer = c->path.items[--c->path.nr];
		ssize_t index = add_frame(c, parent, outer, outer->call_site);

		caller = index < 0 ? NULL : map_get(&c->callers, &outer);
		if (!caller)
			return -ENOMEM;
		caller->stack = index;
		parent = index;
	}
	return add_frame(c, parent, frame, address);
}

static ssize_t stack_of_row(struct collector *c, const struct profile *profile, size_t row)
{
	const struct symbol *symbol = NULL;
	struct location location = {};
	const u64 *words = NULL;
	ssize_t thread;

	if (!trace_offers(c->trace, OFFERS_RANGES)) {
		words = profile_words(profile, row, &c->location_key);
		location = (struct location){ (struct image *)(uintptr_t)words[0], words[1] };
	}
	if (!words || trace_offers(c->trace, OFFERS_STACKS))
		return add_stack(c, (const struct frame *)*profile_words(profile, row, &stack_key),
				 location.address);

	thread = stacks_add(c->e, &c->pprof->stacks, NO_STACK, cell_text(words[2]),
			    (struct location){});
	if (thread < 0)
		return thread;
	if (location.program)
		symbol = image_find_symbol(location.program, location.address);
	return stacks_add(c->e, &c->pprof->stacks, thread, symbol ? symbol_name(symbol) : NULL,
			  location);
}

static void add_figures(struct pprof *pprof, const struct figures *figures, u64 *values)
{
	values[VALUE_COUNT] += figures->count;
	values[VALUE_PERIOD] += figures->period;
	values[VALUE_LATENCY] += figures->latency_sum;
	if (figures->traits[TRAIT_LATENCY])
		pprof->types[VALUE_LATENCY] = (struct value_type){ "latency", "cycles" };
	for (size_t i = 0; i < ARRAY_SIZE(misses); i++) {
		values[VALUE_FIRST_MISS + i] += figures->traits[misses[i].trait];
		if (figures->traits[misses[i].evidence])
			pprof->types[VALUE_FIRST_MISS + i] = (struct value_type){ misses[i].name,
										  "count" };
	}
}

static bool add_rows(struct collector *c, const struct profile *profile)
{
	struct profile_reader *reader = profile_reader_new(profile);
	ssize_t index = reader ? 0 : -ENOMEM;

	for (size_t row = 0; index >= 0 && row < profile_shape(profile)->nr_rows; row++) {
		index = stack_of_row(c, profile, row);
		if (index >= 0)
			add_figures(c->pprof, profile_figures(reader, row),
				    stack_at(&c->pprof->stacks, index)->values);
	}
	profile_reader_free(reader);
	return index >= 0;
}

static void name_values(struct pprof *pprof, const struct trace *trace)
{
	pprof->types[VALUE_COUNT].name = trace_offers(trace, OFFERS_RANGES) ? "instructions" :
									      "samples";
	pprof->types[VALUE_COUNT].unit = "count";
	if (!trace_offers(trace, OFFERS_PERIODS))
		return;
	pprof->default_type = VALUE_PERIOD;
	pprof->types[VALUE_PERIOD] = (struct value_type){ "period", "count" };
	array_for_each(event, &trace->source.events) {
		if (event->chosen &&
		    (strstr(event->name, "cpu-clock") || strstr(event->name, "task-clock")))
			pprof->types[VALUE_PERIOD] = (struct value_type){ "cpu", "nanoseconds" };
	}
}

static bool add_comments(struct bytes *comments, const struct trace *trace)
{
	const char *name = trace->input.name;

	if (trace->input.simulated && !bytes_printf(comments, "%s is simulated: %s\n", name,
						    trace->source.type->if_simulated))
		return false;
	if (!trace->summary.totals.nr)
		return true;
	return bytes_printf(comments, "%s has loss: ", name) &&
	       overview_losses(comments, &trace->summary) && bytes_printf(comments, "\n");
}

static int collect_pprof(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct collector c = {
		.e = e,
		.pprof = e->state,
		.trace = trace,
		.location_key = { .nr_words = 3,
				  .needs = NEED_LOCATIONS,
				  .of_samples = locate_samples },
		.callers = MAP_OF(struct caller),
	};
	struct profile_options options = { .counts_only = trace_offers(trace, OFFERS_RANGES) };
	struct profile *profile;
	int ret;

	if (trace_offers(trace, OFFERS_STACKS)) {
		key_list_add(&options.keys, &stack_key);
		c.location_key.needs |= NEED_CALL_SITES;
	}
	if (!trace_offers(trace, OFFERS_RANGES))
		key_list_add(&options.keys, &c.location_key);
	profile = profile_new(&options, trace, err);
	if (!profile)
		return -err->code;
	name_values(c.pprof, trace);
	ret = profile_add(profile, trace, err);
	if (!ret)
		ret = profile_list(profile, err);
	if (!ret && !(add_rows(&c, profile) && add_comments(&c.pprof->comments, trace)))
		ret = error_nomem(err);
	profile_free(profile);
	map_free(&c.callers);
	array_free(&c.path);
	return ret;
}

const struct export_format pprof_format = {
	.name = "pprof",
	.suffix = ".pb.gz",
	.combines = true,
	.is_binary = true,
	.state_size = sizeof(struct pprof),
	.init = init_pprof,
	.free = free_pprof,
	.collect = collect_pprof,
	.write = pprof_write,
};
