/* SPDX-License-Identifier: MIT */
/* Putting many groups in order. */
#ifndef BASE_RANKS_H
#define BASE_RANKS_H

#include "base/base.h"

struct rank {
	u64 weight; /* the count, or whatever else the table is sorted by */
	u64 number; /* the first cell of the key that is not text */
	const u64 *key;
};

/*
 * The heaviest first, then by number, then as @compare says, if there is one. Only the first
 * @limit need be right. False if memory ran out.
 */
bool ranks_sort(struct rank *ranks, size_t nr, size_t limit,
		int (*compare)(const void *left, const void *right, void *arg), void *arg);
/* Move to the front those with as many bits of weight as the @limit-th has, or more; count them. */
size_t ranks_shortlist(struct rank *ranks, size_t nr, size_t limit);

#endif /* BASE_RANKS_H */
