// SPDX-License-Identifier: MIT
/* The findings that are each about one instruction. docs/findings.md gives their thresholds too. */
#include "base/text.h"
#include "report/data_names.h"
#include "report/finder.h"
#include "symbols/inline.h"

#define SLOW_CYCLES	    20 /* a load's mean latency */
#define SLOW_MISS_PERCENT   10
#define MISPREDICT_PERCENT  10
#define TLB_MISS_PERCENT    5 /* of all accesses; or the next two together */
#define TLB_FEW_PERCENT	    1
#define TLB_LATENCY_PERCENT 10
#define SVE_PERCENT	    25

/* A longer name would make a command hard to copy. */
#define COMMAND_NAME_MAX 40

struct rule {
	const char *kind;
	const char *name;
	bool names_data;
	/* How much an instruction matters; 0 without evidence. */
	u64 (*weigh)(const struct finder *finder, const struct figures *figures);
	void (*explain)(struct finder *finder, const struct figures *figures);
	const char *report; /* the options of the report that shows more; NULL to annotate */
};

static double percent(u64 part, u64 whole)
{
	return 100.0 * part / whole;
}

static u64 weigh_load(const struct finder *finder, const struct figures *f)
{
	u64 misses = max(f->traits[TRAIT_L1_MISS], f->traits[TRAIT_TLB_MISS]);

	/* Where an address has had other instructions too, its figures are not those of a load. */
	if (f->traits[TRAIT_LOAD] != f->count)
		return 0;
	/* Where the CPU says nothing of misses, the latency has to do. */
	if (f->traits[TRAIT_LOAD] < LEAST_EVIDENCE || f->traits[TRAIT_LATENCY] < LEAST_EVIDENCE ||
	    f->latency_sum < SLOW_CYCLES * f->traits[TRAIT_LATENCY] ||
	    !reaches(misses, f->traits[TRAIT_L1], SLOW_MISS_PERCENT) ||
	    !reaches(f->latency_sum, finder->totals.load_latency, SLOW_SHARE_PERCENT))
		return 0;
	/* A load that waits for another core is part of the finding about sharing, which is first. */
	return finder->grid->table.nr_rows && 2 * f->traits[TRAIT_PEER] > f->count ? 0 :
										     f->latency_sum;
}

static void explain_load(struct finder *finder, const struct figures *f)
{
	finder_say(finder, "It has %.0f%% of all load latency: %.0f cycles on average, in ",
		   percent(f->latency_sum, finder->totals.load_latency),
		   (double)f->latency_sum / f->traits[TRAIT_LATENCY]);
	finder_say_count(finder, f->count);
	finder_say(finder, ".");
	if (!f->traits[TRAIT_L1])
		return;
	finder_say(finder, " %.0f%% miss L1",
		   percent(f->traits[TRAIT_L1_MISS], f->traits[TRAIT_L1]));
	if (f->traits[TRAIT_LLC_MISS])
		finder_say(finder, ", and %.0f%% the last level too",
			   percent(f->traits[TRAIT_LLC_MISS], f->traits[TRAIT_CACHED]));
	finder_say(finder, ".");
}

static u64 weigh_branch(const struct finder *finder __maybe_unused, const struct figures *f)
{
	u64 wrong = f->traits[TRAIT_MISPREDICT];

	if (wrong < LEAST_EVIDENCE || !reaches(wrong, f->traits[TRAIT_OUTCOME], MISPREDICT_PERCENT))
		return 0;
	return wrong;
}

static void explain_branch(struct finder *finder, const struct figures *f)
{
	u64 wrong = f->traits[TRAIT_MISPREDICT];

	finder_say(finder, "It is mispredicted in %.0f%% of its ",
		   percent(wrong, f->traits[TRAIT_OUTCOME]));
	finder_say_count(finder, f->traits[TRAIT_OUTCOME]);
	finder_say(finder, ", which is %.0f%% of all mispredictions.",
		   percent(wrong, finder->totals.mispredicts));
}

bool has_tlb_pressure(const struct totals *all)
{
	if (all->tlb_misses < LEAST_EVIDENCE)
		return false;
	if (reaches(all->tlb_misses, all->tlb_accesses, TLB_MISS_PERCENT))
		return true;
	return all->translation && reaches(all->tlb_misses, all->tlb_accesses, TLB_FEW_PERCENT) &&
	       reaches(all->translation, all->access_latency, TLB_LATENCY_PERCENT);
}

static u64 weigh_tlb(const struct finder *finder, const struct figures *f)
{
	return has_tlb_pressure(&finder->totals) ? f->traits[TRAIT_TLB_MISS] : 0;
}

static void explain_tlb(struct finder *finder, const struct figures *f)
{
	const struct totals *all = &finder->totals;

	finder_say(finder, "%.0f%% of all accesses miss the TLB, in ",
		   percent(all->tlb_misses, all->tlb_accesses));
	finder_say_count(finder, all->tlb_accesses);
	if (all->translation && all->access_latency)
		finder_say(finder, ", and translation takes %.0f%% of their latency",
			   percent(all->translation, all->access_latency));
	finder_say(finder, ". This instruction has %.0f%% of the misses.",
		   percent(f->traits[TRAIT_TLB_MISS], all->tlb_misses));
}

static u64 weigh_vectors(const struct finder *finder __maybe_unused, const struct figures *f)
{
	u64 idle = f->traits[TRAIT_PARTIAL] + f->traits[TRAIT_EMPTY];

	if (idle < LEAST_EVIDENCE || !reaches(idle, f->traits[TRAIT_PREDICATED], SVE_PERCENT))
		return 0;
	return idle;
}

static void explain_vectors(struct finder *finder, const struct figures *f)
{
	u64 all = f->traits[TRAIT_PREDICATED];

	finder_say(finder, "Its predicate is partly off in %.0f%%, and all off in %.0f%%, of ",
		   percent(f->traits[TRAIT_PARTIAL], all), percent(f->traits[TRAIT_EMPTY], all));
	finder_say_count(finder, all);
	finder_say(finder, ".");
}

static const struct rule rules[] = {
	{ "slow-load", "Slow load", true, weigh_load, explain_load, NULL },
	{ "mispredict", "Mispredicted branch", false, weigh_branch, explain_branch, NULL },
	{ "tlb", "TLB misses, most of all", true, weigh_tlb, explain_tlb,
	  "--by object --sort tlb_misses" },
	{ "sve", "Part-empty SVE vectors", false, weigh_vectors, explain_vectors, NULL },
};

static bool is_at(const void *arg, const struct sample *sample)
{
	const struct location *location = arg;

	return sample->location.address == location->address &&
	       sample->location.program == location->program && sample->flags & SAMPLE_HAS_VA;
}

/* Say which variable or kind of memory the instruction mostly reaches, if that is known. */
static int say_object(struct finder *finder, struct location location, struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &object_key }, 1 },
						 .counts_only = true,
						 .accept = is_at,
						 .arg = &location };
	struct profile *profile = profile_make(&options, &finder->trace, 1, NULL, 1, err);
	const char *object = NULL;

	if (!profile)
		return -err->code;
	if (profile_shape(profile)->nr_rows &&
	    2 * profile_count(profile, 0) > profile_shape(profile)->total)
		object = cell_text(*profile_words(profile, 0, &object_key));
	/* The kernel's name for anonymous memory says nothing. */
	if (object && strcmp(object, "//anon") != 0)
		finder_say(finder, "%s%s", finder->text.nr ? " in " : "", object);
	profile_free(profile);
	return 0;
}

static void set_place(struct finder *finder, struct location location, u64 *cells)
{
	const struct source_line *line;
	const struct symbol *symbol;

	cells[FINDING_ADDRESS] = location.address;
	if (!location.program)
		return;
	symbol = image_find_symbol(location.program, location.address);
	line = image_find_line(location.program, location.address);
	cells[FINDING_SYMBOL] = cell_of_text(symbol ? symbol_name(symbol) : NULL);
	cells[FINDING_DSO] = cell_of_text(image_name(location.program));
	cells[FINDING_FILE] = grid_text(finder->grid, line ? line->file : NULL);
	cells[FINDING_LINE] = line ? line->line : CELL_EMPTY;
}

static void say_inlined(struct finder *finder, struct location location)
{
	const struct inline_frame *frame = NULL;
	struct span same = { 0, UINT64_MAX };

	if (location.program)
		frame = image_inline_span(location.program, location.address, &same);
	if (frame && frame->caller)
		finder_say(finder, " (inlined %s)",
			   finder_shorten(finder, symbol_name(frame->function)));
}

static void say_command(struct finder *finder, const struct rule *rule, const u64 *cells)
{
	const char *symbol = cell_text(cells[FINDING_SYMBOL]);

	finder_say(finder, "pmukit %s %s ", rule->report ? "report" : "annotate",
		   finder->options->arguments);
	if (rule->report) {
		finder_say(finder, "%s", rule->report);
	} else if (symbol && strlen(symbol) <= COMMAND_NAME_MAX) {
		finder_say(finder, "--symbol ");
		finder->grid->out_of_memory |= !text_quote_for_shell(&finder->text, symbol);
	} else {
		finder_say(finder, "--address 0x%" PRIx64, cells[FINDING_ADDRESS]);
	}
}

struct best {
	u64 weight;
	struct location location;
	struct figures figures;
};

static int add_finding(struct finder *finder, const struct rule *rule, const struct best *best,
		       struct pmukit_error *err)
{
	u64 *cells = grid_add_row(finder->grid);

	cells[FINDING_KIND] = cell_of_text(rule->kind);
	cells[FINDING_COUNT] = best->figures.count;
	set_place(finder, best->location, cells);
	if (rule->names_data) {
		put_member_name(&finder->text, best->location);
		if (say_object(finder, best->location, err))
			return -err->code;
		cells[FINDING_DATA] = finder_take(finder);
	}
	finder_say(finder, "%s ", rule->name);
	finder_say_place(finder, cells);
	say_inlined(finder, best->location);
	if (cells[FINDING_DATA] != CELL_EMPTY)
		finder_say(finder, ": %s", cell_text(cells[FINDING_DATA]));
	cells[FINDING_SUMMARY] = finder_take(finder);
	rule->explain(finder, &best->figures);
	cells[FINDING_EVIDENCE] = finder_take(finder);
	say_command(finder, rule, cells);
	cells[FINDING_COMMAND] = finder_take(finder);
	return 0;
}

/* Rows come in no fixed order, so ties go by the location. */
static bool beats(u64 weight, struct location location, const struct best *best)
{
	if (weight != best->weight)
		return weight > best->weight;
	return weight && location_compare(location, best->location) < 0;
}

static bool choose(struct finder *finder, const struct profile *profile, struct best *best)
{
	const struct profile_shape *shape = profile_shape(profile);
	struct profile_reader *reader = profile_reader_new(profile);

	for (size_t row = 0; reader && row < shape->nr_rows; row++) {
		const struct figures *figures;
		struct location location;

		if (profile_count(profile, row) < LEAST_EVIDENCE)
			continue;
		figures = profile_figures(reader, row);
		location = key_location(profile_words(profile, row, shape->keys.items[0]));
		for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
			u64 weight = rules[i].weigh(finder, figures);

			if (beats(weight, location, &best[i]))
				best[i] = (struct best){ weight, location, *figures };
		}
	}
	profile_reader_free(reader);
	return reader;
}

int find_instructions(struct finder *finder, struct pmukit_error *err)
{
	bool has_operations = trace_offers(finder->trace, OFFERS_OPERATIONS);
	const struct profile_options options = {
		.keys = { { has_operations ? &instruction_key : &branch_key }, 1 },
		.accept = screen_passes_sample,
		.arg = finder,
	};
	struct profile *profile = profile_new(&options, finder->trace, err);
	struct best best[ARRAY_SIZE(rules)] = {};
	int ret = profile ? profile_add(profile, finder->trace, err) : -err->code;

	if (!ret)
		ret = profile_list(profile, err);
	if (!ret && !choose(finder, profile, best))
		ret = error_nomem(err);
	profile_free(profile);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(rules); i++) {
		if (best[i].weight)
			ret = add_finding(finder, &rules[i], &best[i], err);
	}
	return ret;
}
