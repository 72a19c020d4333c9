// SPDX-License-Identifier: MIT
/*
 * Fields that overlap, directly or through others, form a cluster. A cluster moves whole and keeps
 * the order of its bits, so every width and every overlap survives.
 */
#include "conform/layout.h"

#include "base/text.h"

#define WORD_BITS 64
/* Every kernel has config, config1 and config2. */
#define NR_OLD_CONFIGS 3

const char *const rung_names[NR_RUNGS] = {
	"moved within a word", "moved between words", "split", "in config3", "in config4",
};

/* The clusters of one word, from the one that reaches highest down, and where they go. */
struct placement {
	u64 from[WORD_BITS], to[WORD_BITS];
	size_t nr;
	unsigned int spare; /* bits in no cluster */
};

static u64 cluster_around(const struct pmukit_pmu *pmu, unsigned int word, u64 mask)
{
	for (u64 before = 0; mask != before;) {
		before = mask;
		array_for_each(field, &pmu->fields) {
			if (field->format.word == word && field->format.mask & mask)
				mask |= field->format.mask;
		}
	}
	return mask;
}

static struct placement find_clusters(const struct pmukit_pmu *pmu, unsigned int word)
{
	u64 rest = pmu_bits_in_fields(pmu, word);
	struct placement placement = { .spare = WORD_BITS - __builtin_popcountll(rest) };

	while (rest) {
		u64 cluster = cluster_around(pmu, word, BIT(WORD_BITS - 1 - __builtin_clzll(rest)));

		placement.from[placement.nr++] = cluster;
		rest &= ~cluster;
	}
	return placement;
}

/* The next @width bits from *@bit on. */
static u64 take_run(unsigned int *bit, unsigned int width)
{
	*bit += width;
	return width ? GENMASK(*bit - 1, *bit - width) : 0;
}

/* Lays the clusters side by side from @bit; with @split, all lower halves come first. */
static void lay_out(struct placement *placement, unsigned int bit, bool split)
{
	for (size_t i = 0; i < placement->nr; i++)
		placement->to[i] =
			take_run(&bit, split ? __builtin_popcountll(placement->from[i]) / 2 : 0);
	if (split && placement->spare)
		bit++;
	for (size_t i = 0; i < placement->nr; i++)
		placement->to[i] |= take_run(&bit, __builtin_popcountll(placement->from[i]) -
							   __builtin_popcountll(placement->to[i]));
}

static bool any_stays(const struct placement *placement)
{
	for (size_t i = 0; i < placement->nr; i++) {
		if (__builtin_ctzll(placement->from[i]) == __builtin_ctzll(placement->to[i]))
			return true;
	}
	return false;
}

/* A field that starts where it did would let a wrong assumption pass. */
static void place(struct placement *placement, bool split)
{
	unsigned int last_start = placement->spare - (split && placement->spare);

	for (unsigned int start = 0; start <= last_start; start++) {
		lay_out(placement, start, split);
		if (!any_stays(placement))
			return;
	}
}

static u64 move_mask(const struct placement *placement, u64 mask)
{
	size_t i = 0;
	u64 moved = 0;

	while (i < placement->nr - 1 && !(placement->from[i] & mask))
		i++;
	for (u64 from = placement->from[i], to = placement->to[i]; from;
	     from &= from - 1, to &= to - 1) {
		if (mask & from & -from)
			moved |= to & -to;
	}
	return moved;
}

/* Of config to config4, the one but @except in which the tool sets the most fields. */
static size_t busiest_config(const struct observation *own, size_t except)
{
	size_t busiest = 0, most = 0;

	for (size_t config = 0; config < NR_CONFIGS; config++) {
		size_t nr = 0;

		array_for_each(event, &own->events) {
			for (size_t i = 0; i < own->pmu->fields.nr; i++)
				nr += event->values[i] &&
				      own->pmu->fields.items[i].format.word == attr_configs[config];
		}
		if (config != except && nr > most) {
			busiest = config;
			most = nr;
		}
	}
	return busiest;
}

static size_t new_config(const struct observation *own, size_t config, enum rung rung)
{
	size_t target = rung == RUNG_CONFIG3 ? 3 : 4;

	if (rung == RUNG_BETWEEN_WORDS && config < NR_OLD_CONFIGS)
		return (config + 1) % NR_OLD_CONFIGS;
	if (rung < RUNG_CONFIG3)
		return config;
	if (config == target)
		return busiest_config(own, target);
	return config == busiest_config(own, target) ? target : config;
}

static bool add_format(struct clone_list *formats, const char *name, size_t config, u64 mask)
{
	/* A list of bits is written as a list of CPUs is. */
	struct cpus bits = { .bits = { mask } };
	struct bytes list = {};
	bool added = cpus_print(&bits, &list) &&
		     clone_list_set(formats, "%s=%s:%s", name, attr_word_name(attr_configs[config]),
				    (char *)list.items);

	array_free(&list);
	return added;
}

bool layout_for_rung(struct clone_list *formats, const struct observation *own, enum rung rung)
{
	for (size_t config = 0; config < NR_CONFIGS; config++) {
		struct placement placement = find_clusters(own->pmu, attr_configs[config]);
		size_t target = new_config(own, config, rung);

		place(&placement, rung == RUNG_SPLIT);
		array_for_each(field, &own->pmu->fields) {
			if (field->format.word != attr_configs[config] || !field->format.mask)
				continue;
			if (!add_format(formats, field->name, target,
					move_mask(&placement, field->format.mask)))
				return false;
		}
	}
	return true;
}

/* Appends ",TERM", or the same as fields if the term sets a whole word. */
static bool append_term(struct bytes *out, const char *term, const struct pmukit_pmu *pmu)
{
	size_t length = strcspn(term, "="), before = out->nr;
	int word = attr_word_parse(term, length);
	union event_attr attr = {};
	bool done = true;

	if (word < 0 || !term[length] || text_to_u64(term + length + 1, &attr.words[word]))
		return bytes_printf(out, ",%s", term);
	array_for_each(field, &pmu->fields) {
		u64 value = format_get(&field->format, &attr);

		if (done && value)
			done = bytes_printf(out, ",%s=0x%" PRIx64, field->name, value);
	}
	return done && (out->nr > before || bytes_printf(out, ",%s", term));
}

bool layout_name_alias_fields(struct clone_list *aliases, const struct pmukit_pmu *pmu)
{
	bool done = true;

	for (size_t i = 0; done && i < aliases->nr; i++) {
		char *copy = strdup(aliases->items[i]), *rest = copy;
		const char *name = strsep(&rest, "=");
		struct bytes terms = {};

		done = copy;
		while (done && rest)
			done = append_term(&terms, strsep(&rest, ","), pmu);
		if (done && terms.nr)
			done = clone_list_set(aliases, "%s=%s", name, (char *)terms.items + 1);
		array_free(&terms);
		free(copy);
	}
	return done;
}
