// SPDX-License-Identifier: MIT
#include "base/memory.h"
#include "base/radix.h"

#define DIGIT_BITS 8
#define NR_DIGITS  (1 << DIGIT_BITS)

/* Only keys move in each pass. The items, which are larger, move once at the end. */
struct key {
	u64 value;
	size_t index;
};

static void sort_by_digit(const struct key *from, struct key *to, size_t nr, unsigned int shift)
{
	size_t starts[NR_DIGITS] = {}, total = 0;

	for (size_t i = 0; i < nr; i++)
		starts[from[i].value >> shift & (NR_DIGITS - 1)]++;
	for (size_t digit = 0; digit < NR_DIGITS; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < nr; i++)
		to[starts[from[i].value >> shift & (NR_DIGITS - 1)]++] = from[i];
}

/* Put the items in the keys' order, in place. @held has room for one item. */
static void permute(void *items, struct key *keys, size_t nr, size_t size, void *held)
{
	u8 *bytes = items;

	for (size_t first = 0; first < nr; first++) {
		size_t at = first;

		if (keys[first].index == first)
			continue;
		memcpy(held, bytes + first * size, size);
		while (keys[at].index != first) {
			size_t from = keys[at].index;

			memcpy(bytes + at * size, bytes + from * size, size);
			keys[at].index = at;
			at = from;
		}
		memcpy(bytes + at * size, held, size);
		keys[at].index = at;
	}
}

static bool sort_by_bits(u64 *items, size_t nr, size_t words, u64 bits)
{
	struct key *block = alloc_large((2 * nr + words) * sizeof(*block)), *keys = block, *spare;

	if (!block)
		return false;
	spare = block + nr;
	for (size_t i = 0; i < nr; i++)
		keys[i] = (struct key){ items[i * words], i };
	while (bits) {
		unsigned int shift = __builtin_ctzll(bits);
		struct key *sorted = spare;

		sort_by_digit(keys, sorted, nr, shift);
		spare = keys;
		keys = sorted;
		bits &= ~((u64)(NR_DIGITS - 1) << shift);
	}
	permute(items, keys, nr, words * sizeof(u64), block + 2 * nr);
	free(block);
	return true;
}

bool radix_sort(void *items, size_t nr, size_t size)
{
	size_t words = size / sizeof(u64);
	const u64 *values = items;
	bool sorted = true;
	u64 differing = 0;

	for (size_t i = 1; i < nr; i++) {
		sorted &= values[i * words] >= values[(i - 1) * words];
		differing |= values[i * words] ^ values[0];
	}
	return sorted || sort_by_bits(items, nr, words, differing);
}
