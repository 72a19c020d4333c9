// SPDX-License-Identifier: MIT
/* A radix sort, since qsort() on a row for each instruction takes longer than the decoding. */
#include "base/memory.h"
#include "base/ranks.h"

#define DIGIT_BITS   11
#define DIGIT_VALUES (1 << DIGIT_BITS)
#define AHEAD	     16

/* The order is that of the weight's complement, and then the number. */
static inline u64 word_of(const struct rank *rank, bool by_weight)
{
	return by_weight ? ~rank->weight : rank->number;
}

static inline void sort_by_digit(const struct rank *from, struct rank *to, size_t nr,
				 bool by_weight, unsigned int shift)
{
	size_t next[DIGIT_VALUES] = {};

	for (size_t i = 0; i < nr; i++)
		next[(word_of(&from[i], by_weight) >> shift) % DIGIT_VALUES]++;
	for (size_t value = 0, start = 0; value < DIGIT_VALUES; value++) {
		start += next[value];
		next[value] = start - next[value];
	}
	for (size_t i = 0; i < nr; i++)
		to[next[(word_of(&from[i], by_weight) >> shift) % DIGIT_VALUES]++] = from[i];
}

size_t ranks_shortlist(struct rank *ranks, size_t nr, size_t limit)
{
	size_t by_zeros[64] = {}, kept = 0;
	int zeros = -1;

	if (limit >= nr)
		return nr;
	for (size_t i = 0; i < nr; i++)
		by_zeros[__builtin_clzll(ranks[i].weight | 1)]++;
	for (size_t seen = 0; seen < limit;)
		seen += by_zeros[++zeros];
	for (size_t i = 0; i < nr; i++) {
		struct rank rank = ranks[i];

		if (__builtin_clzll(rank.weight | 1) <= zeros) {
			ranks[i] = ranks[kept];
			ranks[kept++] = rank;
		}
	}
	return kept;
}

static bool sort_by_digits(struct rank *ranks, size_t nr)
{
	struct rank *spare = alloc_large(nr * sizeof(*ranks)), *from = ranks, *to = spare;

	if (!spare)
		return false;
	for (int by_weight = 0; by_weight < 2; by_weight++) {
		u64 varying = 0;

		for (size_t i = 1; i < nr; i++)
			varying |= word_of(&from[i], by_weight) ^ word_of(from, by_weight);
		while (varying) {
			unsigned int shift = __builtin_ctzll(varying);

			sort_by_digit(from, to, nr, by_weight, shift);
			varying &= ~((u64)(DIGIT_VALUES - 1) << shift);
			from = to;
			to = from == ranks ? spare : ranks;
		}
	}
	if (from != ranks)
		memcpy(ranks, from, nr * sizeof(*ranks));
	free(spare);
	return true;
}

bool ranks_sort(struct rank *ranks, size_t nr, size_t limit,
		int (*compare)(const void *left, const void *right, void *arg), void *arg)
{
	nr = ranks_shortlist(ranks, nr, limit);
	if (nr > 1 && !sort_by_digits(ranks, nr))
		return false;
	for (size_t first = 0, end = 0; compare && first < min(nr, limit); first = end) {
		if (first + AHEAD + 1 < nr) {
			prefetch(ranks[first + AHEAD].key);
			prefetch(ranks[first + AHEAD + 1].key);
		}
		while (end < nr && ranks[end].weight == ranks[first].weight &&
		       ranks[end].number == ranks[first].number)
			end++;
		if (end - first > 1)
			qsort_r(ranks + first, end - first, sizeof(*ranks), compare, arg);
	}
	return true;
}
