// SPDX-License-Identifier: GPL-2.0
/* mangle SEED < FILE: the same bytes, cut short or damaged in one of several seeded ways. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/random.h"

static unsigned char bytes[16 << 20];
static uint64_t seed;

/* Headers, metadata and features lie near the two ends. */
static size_t pick_place(size_t size)
{
	size_t near = random_below(&seed, size < 2048 ? size : 2048);

	switch (random_below(&seed, 4)) {
	case 0:
		return near;
	case 1:
		return size - 1 - near;
	default:
		return random_below(&seed, size);
	}
}

/* Returns the new size. */
static size_t damage(size_t size, unsigned int kind)
{
	static const uint64_t extremes[] = { 0, 1, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };
	size_t at = pick_place(size), left = size - at;
	size_t run = 1 + random_below(&seed, left < 64 ? left : 64);

	switch (kind) {
	case 0:
		return at;
	case 1:
		bytes[at] ^= 1 << random_below(&seed, 8);
		break;
	case 2:
		while (run--)
			bytes[at + run] = random_next(&seed);
		break;
	case 3:
		memcpy(bytes + at - at % 4, &extremes[random_below(&seed, 6)], 4 << (run % 2));
		break;
	default:
		memmove(bytes + at, bytes + at + run, left - run);
		return size - run;
	}
	return size;
}

int main(int argc, char **argv)
{
	unsigned int kind, times;
	size_t size;

	if (argc != 2)
		errx(2, "usage: mangle SEED < FILE");
	seed = strtoull(argv[1], NULL, 0);
	size = fread(bytes, 1, sizeof(bytes) - sizeof(uint64_t), stdin);
	kind = random_below(&seed, 5);
	for (times = kind ? 1 + random_below(&seed, 8) : 1; times && size; times--)
		size = damage(size, kind);
	return fwrite(bytes, 1, size, stdout) != size || fflush(stdout);
}
