// SPDX-License-Identifier: MIT
/*
 * A value written to the wrong bits lands in fields that the tool handles well. The culprit lacks
 * bits, while its victims gain some, so only a field that lacks bits is blamed at first.
 */
#include "conform/verdict.h"

struct pair {
	const struct pmu_field *own_fields, *new_fields;
	size_t nr_fields;
	const struct sighting *own, *new;
	/* Where the tool writes whatever the layout is. */
	u64 fixed[ATTR_WORDS];
	enum blame blames[TEST_PMU_MAX_FIELDS];
};

static u64 missing_bits(const struct pair *pair, size_t i)
{
	return pair->own->values[i] & ~pair->new->values[i];
}

static u64 own_bits(const struct pair *pair, size_t i)
{
	return format_pack(&pair->own_fields[i].format, pair->own->values[i]);
}

static bool holds(const struct pair *pair, size_t i, const struct format *place)
{
	return !(format_pack(place, pair->own->values[i]) & ~pair->new->attr.words[place->word]);
}

static void find_hard_coded(struct pair *pair)
{
	for (size_t i = 0; i < pair->nr_fields; i++) {
		struct format place = pair->own_fields[i].format;

		if (!missing_bits(pair, i))
			continue;
		/* Some tools look up the bits, and take only the word for granted. */
		if (!holds(pair, i, &place))
			place.mask = pair->new_fields[i].format.mask;
		if (holds(pair, i, &place)) {
			pair->blames[i] = BLAME_HARD_CODED;
			pair->fixed[place.word] |= place.mask;
		}
	}
}

/* Returns whether any field is blamed by now. */
static bool find_others(struct pair *pair, enum blame blame)
{
	bool any = false;

	for (size_t i = 0; i < pair->nr_fields; i++) {
		const struct format *format = &pair->new_fields[i].format;
		u64 wrong = blame == BLAME_MISPLACED ? missing_bits(pair, i) :
						       pair->own->values[i] ^ pair->new->values[i];

		if (!pair->blames[i] && format_pack(format, wrong) & ~pair->fixed[format->word])
			pair->blames[i] = blame;
		any |= pair->blames[i] != BLAME_NONE;
	}
	return any;
}

/* Whether narrower fields that it overlaps, and that are blamed, hold all of its value. */
static bool is_covered(const struct pair *pair, size_t i)
{
	const struct format *wide = &pair->own_fields[i].format;
	u64 rest = own_bits(pair, i);

	for (size_t j = 0; j < pair->nr_fields; j++) {
		const struct format *narrow = &pair->own_fields[j].format;

		if (pair->blames[j] && narrow->word == wide->word &&
		    format_width(narrow) < format_width(wide))
			rest &= ~narrow->mask;
	}
	return own_bits(pair, i) && !rest;
}

static void add_stray(u64 *stray, const struct pmukit_pmu *pmu, const struct sighting *sighting)
{
	for (size_t i = 0; i < NR_CONFIGS; i++) {
		unsigned int word = attr_configs[i];

		stray[word] |= sighting->attr.words[word] & ~pmu_bits_in_fields(pmu, word);
	}
}

static bool compare(struct verdict *verdict, const struct observation *own,
		    const struct observation *scrambled, size_t index)
{
	struct pair pair = {
		.own_fields = own->pmu->fields.items,
		.new_fields = scrambled->pmu->fields.items,
		.nr_fields = min(own->pmu->fields.nr, scrambled->pmu->fields.nr),
		.own = &own->events.items[index],
		.new = &scrambled->events.items[index],
	};
	bool blamed;

	add_stray(pair.fixed, own->pmu, pair.own);
	add_stray(verdict->stray, own->pmu, pair.own);
	find_hard_coded(&pair);
	blamed = find_others(&pair, BLAME_MISPLACED) || find_others(&pair, BLAME_CHANGED);
	if (!blamed)
		add_stray(verdict->stray, scrambled->pmu, pair.new);
	for (size_t i = 0; i < pair.nr_fields; i++) {
		if (pair.blames[i] && !verdict->fields[i].blame && !is_covered(&pair, i))
			verdict->fields[i] = (struct field_verdict){ pair.blames[i],
								     pair.own->values[i],
								     pair.new->values[i] };
	}
	return blamed;
}

void verdict_reach(struct verdict *verdict, const struct observation *own,
		   const struct observation *scrambled)
{
	bool blamed = false;

	*verdict = (struct verdict){};
	for (size_t i = 0; i < min(own->events.nr, scrambled->events.nr); i++)
		blamed |= compare(verdict, own, scrambled, i);
	verdict->other_count = !blamed && own->events.nr != scrambled->events.nr;
}
