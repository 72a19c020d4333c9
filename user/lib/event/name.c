// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <strings.h>

#include "event/name.h"

/* Longer names get no suggestions. */
#define MAX_COMPARED 64

int name_order(const char *a, const char *b)
{
	return strcasecmp(a, b) ?: strcmp(a, b);
}

static const char *const *item_at(const void *items, size_t size, size_t index)
{
	return (const void *)((const u8 *)items + index * size);
}

void *name_search(const void *items, size_t nr, size_t size, const char *name)
{
	size_t first = 0, end = nr;

	while (first < end) {
		size_t middle = first + (end - first) / 2;

		if (strcasecmp(*item_at(items, size, middle), name) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (; end < nr && !strcasecmp(*item_at(items, size, end), name); end++) {
		if (!strcmp(*item_at(items, size, end), name))
			return (void *)item_at(items, size, end);
	}
	return end == first + 1 ? (void *)item_at(items, size, first) : NULL;
}

static bool same_letter(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b);
}

/* How many insertions, deletions, changes and swaps of neighbours turn @a into @b. */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[MAX_COMPARED + 1][MAX_COMPARED + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			unsigned int least;

			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			least = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
			least = min(least, min(cost[i - 1][j], cost[i][j - 1]) + 1u);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				least = min(least, cost[i - 2][j - 2] + 1u);
			cost[i][j] = least;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(name);
	unsigned int distance;
	bool is_part;

	if (typed_length > MAX_COMPARED || length > MAX_COMPARED)
		return;
	distance = edit_distance(nearest->typed, typed_length, name, length);
	is_part = typed_length >= 3 && strcasestr(name, nearest->typed);
	if (!is_part && distance > (max(typed_length, length) + 2) / 3)
		return;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = name;
		nearest->distance = distance;
	}
}
