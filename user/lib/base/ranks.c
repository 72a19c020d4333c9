// SPDX-License-Identifier: MIT
/* A radix sort, since qsort() on a row for each instruction takes longer than the decoding. */
#include "base/memory.h"
#include "base/ranks.h"

#define NR_DIGITS 16

static u8 digit_of(const struct rank *rank, unsigned int digit)
{
	return (digit < 8 ? rank->number : ~rank->weight) >> 8 * (digit % 8);
}

static void sort_by_digit(const struct rank *from, struct rank *to, size_t nr, unsigned int digit)
{
	size_t next[UINT8_MAX + 1] = {};

	for (size_t i = 0; i < nr; i++)
		next[digit_of(&from[i], digit)]++;
	for (size_t value = 0, start = 0; value <= UINT8_MAX; value++) {
		start += next[value];
		next[value] = start - next[value];
	}
	for (size_t i = 0; i < nr; i++)
		to[next[digit_of(&from[i], digit)]++] = from[i];
}

/* Move to the front those with as many bits of weight as the @limit-th has, or more; count them. */
static size_t shortlist(struct rank *ranks, size_t nr, size_t limit)
{
	size_t by_zeros[64] = {}, kept = 0;
	int zeros = -1;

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
	struct rank varying = { .weight = UINT64_MAX };

	if (!spare)
		return false;
	for (size_t i = 1; i < nr; i++) {
		varying.weight &= ~(ranks[i].weight ^ ranks->weight);
		varying.number |= ranks[i].number ^ ranks->number;
	}
	for (unsigned int digit = 0; digit < NR_DIGITS; digit++) {
		if (!digit_of(&varying, digit))
			continue;
		sort_by_digit(from, to, nr, digit);
		from = to;
		to = from == ranks ? spare : ranks;
	}
	if (from != ranks)
		memcpy(ranks, from, nr * sizeof(*ranks));
	free(spare);
	return true;
}

bool ranks_sort(struct rank *ranks, size_t nr, size_t limit,
		int (*compare)(const void *left, const void *right, void *arg), void *arg)
{
	if (limit < nr)
		nr = shortlist(ranks, nr, limit);
	if (nr > 1 && !sort_by_digits(ranks, nr))
		return false;
	for (size_t first = 0, end = 0; compare && first < min(nr, limit); first = end) {
		while (end < nr && ranks[end].weight == ranks[first].weight &&
		       ranks[end].number == ranks[first].number)
			end++;
		if (end - first > 1)
			qsort_r(ranks + first, end - first, sizeof(*ranks), compare, arg);
	}
	return true;
}
