// SPDX-License-Identifier: MIT
/* Setting a profile up from its keys and its source, and feeding it traces. */
#include "input/file.h"
#include "profile/groups.h"

/* Keys of code come first, and those with lowest words last. */
static unsigned int place_of(const struct key *key)
{
	return key->of_code ? 0 : 1 + !!key->nr_lowest;
}

static void lay_out(struct group_layout *layout, const struct key_list *keys, size_t nr_sums)
{
	size_t with_lowest = 0, at;

	for (size_t i = 0; i < keys->nr; i++) {
		layout->keys_at += keys->items[i]->nr_words;
		with_lowest += !!keys->items[i]->nr_lowest;
	}
	if (with_lowest < 2)
		layout->keys_at = 0;
	at = layout->keys_at;
	for (unsigned int place = 0; place < 3; place++) {
		for (size_t i = 0; i < keys->nr; i++) {
			const struct key *key = keys->items[i];

			if (place_of(key) != place)
				continue;
			layout->key_at[i] = at;
			layout->nr_code_words += key->of_code ? key->nr_words : 0;
			for (size_t word = 0; word < key->nr_words; word++)
				layout->identity[layout->nr_identity++] = at++;
			at += key->nr_lowest;
		}
	}
	layout->sums_at = at;
	layout->nr_sums = nr_sums;
	layout->number_at = at + nr_sums;
}

static struct counting plan_counting(const struct profile_options *options, u32 offers)
{
	struct counting counting = { .offers = offers,
				     .by_code_alone = options->keys.nr,
				     .leaves_some_out = options->accept };
	bool ranges = offers & OFFERS_RANGES;

	for (size_t i = 0; i < options->keys.nr; i++) {
		const struct key *key = options->keys.items[i];

		counting.needs |= key->needs | (key->of_branches ? NEED_BRANCHES : 0);
		counting.detail |= key->detail;
		counting.finds_code |= !!key->of_code;
		counting.by_code_alone &= !!key->of_code;
		counting.per_instruction |= ranges && key->per_instruction;
		counting.of_branches |= key->of_branches;
		counting.leaves_some_out |= key->only_traits || key->only_flags || key->of_branches;
	}
	if (!options->counts_only) {
		counting.follows_functions = ranges;
		counting.observes = !ranges && (offers & OFFERS_OPERATIONS || counting.of_branches);
	}
	counting.finds_code |= counting.follows_functions;
	/* Ranges that are counted on their blocks carry no cycles. */
	if (counting.follows_functions && offers & OFFERS_CYCLES)
		counting.needs |= NEED_TIMES;
	if (counting.finds_code || counting.per_instruction || counting.of_branches)
		counting.needs |= NEED_LOCATIONS;
	else if (options->keys.nr == 1 && options->keys.items[0] == &stack_key && !options->accept)
		counting.needs |= ALLOW_JOINED_RANGES;
	return counting;
}

static size_t nr_sums(const struct counting *counting)
{
	if (counting->offers & OFFERS_RANGES)
		return counting->follows_functions ? NR_RANGE_SUMS : SUM_CALLED + 1;
	if (counting->observes)
		return NR_OPERATION_SUMS;
	return counting->offers & OFFERS_PERIODS ? SUM_PERIOD + 1 : SUM_COUNT + 1;
}

static int check_keys(const struct key_list *keys, const struct trace *trace,
		      struct pmukit_error *err)
{
	for (size_t i = 0; i < keys->nr && !trace_is_empty(trace); i++) {
		const struct key *key = keys->items[i];
		u32 lacking = key->offers & ~trace->source.offers;
		const char *needed = "SPE trace or samples of memory accesses";

		if (!lacking)
			continue;
		if (lacking & OFFERS_STACKS)
			return error_set(err, EINVAL, "%s: %s", trace->input.name,
					 trace->source.no_stacks);
		if (lacking & OFFERS_RANGES)
			needed = "ETM trace";
		else if (lacking & OFFERS_BRANCHES)
			needed = "a trace or samples with branch stacks";
		return error_set(err, EINVAL, "the key %s needs %s, and %s holds %s", key->names[0],
				 needed, trace->input.name,
				 trace_offers(trace, OFFERS_PERIODS) ? "other samples" :
								       trace->source.type->title);
	}
	return 0;
}

struct profile *profile_new(const struct profile_options *options, const struct trace *first,
			    struct pmukit_error *err)
{
	struct profile *profile;

	if (check_keys(&options->keys, first, err))
		return NULL;
	profile = zalloc_aligned(sizeof(*profile));
	if (!profile) {
		error_nomem(err);
		return NULL;
	}
	profile->options = *options;
	profile->shape.keys = options->keys;
	profile->type = first->source.type;
	profile->nr_workers = first->options.workers;
	profile->counting = plan_counting(options, first->source.offers);
	lay_out(&profile->layout, &options->keys, nr_sums(&profile->counting));

	while (profile->nr_workers > 1 &&
	       nr_partitions(profile) < min(2 * profile->nr_workers, MAX_PARTITIONS))
		profile->partition_bits++;
	for (size_t i = 0; i < nr_partitions(profile); i++) {
		profile->partitions[i].lock =
			(pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
		profile->partitions[i].groups = group_map(&profile->layout);
	}
	profile->names = shared_names_new();
	if (profile->names)
		return profile;
	profile_free(profile);
	error_nomem(err);
	return NULL;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < MAX_WORKERS; i++)
		counter_free(profile->counters[i]);
	for (size_t i = 0; i < nr_partitions(profile); i++) {
		map_free(&profile->partitions[i].groups);
		histograms_free(&profile->partitions[i].histograms);
	}
	shared_names_free(profile->names);
	free(profile->figure_columns);
	free(profile->ranks);
	free(profile);
}

int profile_sink(struct profile *profile, const struct trace *trace, struct sink *sink,
		 struct pmukit_error *err)
{
	const struct source_type *type = trace->source.type;

	if (type != profile->type && !trace_is_empty(trace))
		return error_set(
			err, EINVAL,
			"%s is of another kind (%s) than the first recording (%s), so their counts do not add up",
			trace->input.name, type->name, profile->type->name);
	profile->trace = trace;
	*sink = (struct sink){ .needs = profile->counting.needs,
			       .add = counter_add,
			       .finish = counter_finish,
			       .arg = profile };
	return check_keys(&profile->options.keys, trace, err);
}

int profile_add(struct profile *profile, struct trace *trace, struct pmukit_error *err)
{
	struct sink sink;
	int ret = profile_sink(profile, trace, &sink, err);

	return ret ?: trace_count(trace, &sink, 1, err);
}

/* A pid or an address means nothing in another recording, and a name may be that of another build. */
static void keep_recordings_apart(struct key_list *keys)
{
	bool per_recording = false, names_programs = false;

	for (size_t i = 0; i < keys->nr; i++) {
		const struct key *key = keys->items[i];

		per_recording |= key->per_recording;
		for (size_t j = 0; j < KEY_MAX_COLUMNS && key->columns[j].name; j++)
			names_programs |= !strcmp(key->columns[j].name, "dso");
	}
	if (per_recording)
		key_list_add(keys, &recording_key);
	if (names_programs)
		key_list_add(keys, &build_key);
}

struct profile *profile_make(const struct profile_options *options, struct trace *const *traces,
			     size_t nr, const char *sort, size_t limit, struct pmukit_error *err)
{
	struct profile_options all = *options;
	struct profile *profile;
	size_t first = 0;
	int ret = 0;

	if (nr > 1)
		keep_recordings_apart(&all.keys);
	while (first + 1 < nr && trace_is_empty(traces[first]))
		first++;
	profile = profile_new(&all, traces[first], err);
	if (!profile)
		return NULL;
	for (size_t i = 0; !ret && i < nr; i++) {
		ret = profile_add(profile, traces[i], err);
		/* Else the pages of many recordings would add up. */
		if (nr > 1)
			input_release(&traces[i]->input.file);
	}
	if (!ret && !profile_rank(profile, sort, limit, err))
		return profile;
	profile_free(profile);
	return NULL;
}
