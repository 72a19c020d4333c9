// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded layouts. Fields that overlap, directly or through others, form a cluster. A cluster
 * moves whole to random bits of one word, keeping the order of its bits, so every width and every
 * overlap survives. Users keep seeds in their tests: what a seed gives must not change.
 */
#include <linux/slab.h>

#include "core.h"

#define ATTEMPTS 64

struct cluster {
	unsigned int word, new_word;
	u64 mask, new_mask;
};

struct scrambler {
	const struct tpmu_layout *layout;
	struct cluster *clusters; /* widest first */
	unsigned int nr;
	u64 free[TPMU_NR_WORDS];
	u64 random;
};

static unsigned int random_below(struct scrambler *s, unsigned int limit)
{
	return upper_32_bits(tpmu_random(&s->random)) % limit;
}

static const struct cluster *cluster_of(const struct scrambler *s, const struct tpmu_field *field)
{
	for (int i = 0; i < s->nr; i++) {
		if (s->clusters[i].word == field->word && s->clusters[i].mask & field->mask)
			return &s->clusters[i];
	}
	return NULL;
}

static void add_cluster(struct scrambler *s, const struct tpmu_field *first)
{
	struct cluster cluster = { .word = first->word, .mask = first->mask };
	unsigned int at = s->nr++;
	u64 before;

	do {
		before = cluster.mask;
		for (int i = 0; i < s->layout->nr; i++) {
			const struct tpmu_field *field = &s->layout->fields[i];

			if (field->word == cluster.word && field->mask & cluster.mask)
				cluster.mask |= field->mask;
		}
	} while (cluster.mask != before);

	for (; at && hweight64(s->clusters[at - 1].mask) < hweight64(cluster.mask); at--)
		s->clusters[at] = s->clusters[at - 1];
	s->clusters[at] = cluster;
}

/* A word with room, or -1. Empty words go first, so that every word gets a field. */
static int choose_word(struct scrambler *s, unsigned int width)
{
	unsigned int empty[TPMU_NR_WORDS], roomy[TPMU_NR_WORDS], nr_empty = 0, nr_roomy = 0;

	for (int word = 0; word < TPMU_NR_WORDS; word++) {
		if (s->free[word] == U64_MAX)
			empty[nr_empty++] = word;
		if (hweight64(s->free[word]) >= width)
			roomy[nr_roomy++] = word;
	}
	if (nr_empty)
		return empty[random_below(s, nr_empty)];
	return nr_roomy ? roomy[random_below(s, nr_roomy)] : -1;
}

static u64 take_bits(struct scrambler *s, unsigned int word, unsigned int width)
{
	u64 taken = 0;

	while (width--) {
		u64 rest = s->free[word];

		for (int skip = random_below(s, hweight64(rest)); skip; skip--)
			rest &= rest - 1;
		taken |= rest & -rest;
		s->free[word] &= ~taken;
	}
	return taken;
}

/* Random words may not hold a crowded layout; with @rotate, each word's clusters stay together. */
static bool place_clusters(struct scrambler *s, bool rotate)
{
	unsigned int turn = 1 + random_below(s, TPMU_NR_WORDS - 1);

	memset(s->free, 0xff, sizeof(s->free));
	for (int i = 0; i < s->nr; i++) {
		struct cluster *cluster = &s->clusters[i];
		unsigned int width = hweight64(cluster->mask);
		int word = rotate ? (cluster->word + turn) % TPMU_NR_WORDS : choose_word(s, width);

		if (word < 0)
			return false;
		cluster->new_word = word;
		cluster->new_mask = take_bits(s, word, width);
	}
	return true;
}

static struct tpmu_field moved(const struct scrambler *s, const struct tpmu_field *field)
{
	const struct cluster *cluster = cluster_of(s, field);
	struct tpmu_field new = { .name = field->name, .id = field->id, .word = cluster->new_word };

	for (u64 from = cluster->mask, to = cluster->new_mask; from;
	     from &= from - 1, to &= to - 1) {
		if (field->mask & from & -from)
			new.mask |= to & -to;
	}
	return new;
}

/* A field that stayed, or lies in one run, would let a tool's wrong assumption pass. */
static bool is_thorough(const struct scrambler *s)
{
	for (int i = 0; i < s->layout->nr; i++) {
		const struct tpmu_field *old = &s->layout->fields[i];
		struct tpmu_field new = moved(s, old);
		u64 run = new.mask >> __ffs64(new.mask);

		if (new.word == old->word && __ffs64(new.mask) == __ffs64(old->mask))
			return false;
		if (run != 1 && run != U64_MAX && !(run & (run + 1)))
			return false;
	}
	return true;
}

int tpmu_scramble(struct tpmu_layout *layout, u64 seed)
{
	struct scrambler s = { .layout = layout, .random = seed };
	bool placed = false;

	s.clusters = kzalloc_objs(*s.clusters, layout->nr);
	if (!s.clusters)
		return -ENOMEM;
	for (int i = 0; i < layout->nr; i++) {
		if (!cluster_of(&s, &layout->fields[i]))
			add_cluster(&s, &layout->fields[i]);
	}
	for (int attempt = 0; attempt < ATTEMPTS && !(placed && is_thorough(&s)); attempt++)
		placed = place_clusters(&s, false);
	if (!placed)
		place_clusters(&s, true);
	for (int i = 0; i < layout->nr; i++)
		layout->fields[i] = moved(&s, &layout->fields[i]);
	kfree(s.clusters);
	return 0;
}
