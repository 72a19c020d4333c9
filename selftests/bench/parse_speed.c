// SPDX-License-Identifier: GPL-2.0
/* How fast typical event strings parse once their PMUs are loaded. */
#include <time.h>

#include "selftests/sysfs_tree.h"

#define TARGET	   200000
#define ROUNDS	   100000
#define OTHER_PMUS 30

static const char *const strings[] = {
	"arm_spe_0/ts_enable=1,load_filter=1,min_latency=100,period=4096/u",
	"arm_spe_0//",
	"arm_spe/event_filter=0x8,jitter/",
	"cpu/event=0x3c,umask=0x1,name=core_cycles/k",
	"cpu/mem-loads,ldlat=30/pp",
	"{cycles,instructions}:u",
};

static const char *const files[][2] = {
	{ "arm_spe_0/type", "20" },
	{ "arm_spe_0/format/ts_enable", "config:0" },
	{ "arm_spe_0/format/jitter", "config:16" },
	{ "arm_spe_0/format/load_filter", "config:33" },
	{ "arm_spe_0/format/event_filter", "config1:0-63" },
	{ "arm_spe_0/format/min_latency", "config2:0-11" },
	{ "cpu/type", "4" },
	{ "cpu/format/event", "config:0-7,32-35" },
	{ "cpu/format/umask", "config:8-15" },
	{ "cpu/format/ldlat", "config1:0-15" },
	{ "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
};

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double parse_all(struct pmukit_sysfs *sysfs, size_t rounds)
{
	double start = cpu_seconds();
	struct pmukit_error error;

	for (size_t i = 0; i < rounds * ARRAY_SIZE(strings); i++) {
		struct pmukit_events *events =
			pmukit_events_parse(sysfs, strings[i % ARRAY_SIZE(strings)], &error);

		if (!events)
			errx(1, "%s", error.message);
		pmukit_events_free(events);
	}
	return cpu_seconds() - start;
}

static double refuse_huge(struct pmukit_sysfs *sysfs)
{
	size_t size = 64 << 20;
	char *text = calloc(1, size + 1);
	double start;

	if (!text)
		err(1, "calloc");
	memset(text, 'a', size);
	start = cpu_seconds();
	if (pmukit_events_parse(sysfs, text, NULL))
		errx(1, "a huge string was not refused");
	start = cpu_seconds() - start;
	free(text);
	return start;
}

int main(void)
{
	size_t nr = ROUNDS * ARRAY_SIZE(strings);
	struct pmukit_sysfs *sysfs;
	double rate, refusal;
	struct tree tree;

	tree_make(&tree);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		tree_put(&tree, files[i][1], "%s", files[i][0]);
	for (int i = 0; i < OTHER_PMUS; i++) {
		tree_put(&tree, "30", "uncore_box_%d/type", i);
		tree_put(&tree, "config=1", "uncore_box_%d/events/clockticks", i);
	}
	sysfs = tree_open(&tree);
	parse_all(sysfs, 1);
	rate = (double)nr / parse_all(sysfs, ROUNDS);
	refusal = refuse_huge(sysfs);
	printf("event strings, among %d PMUs: %.0f a second (target: %d)\n", OTHER_PMUS + 2, rate,
	       TARGET);
	printf("a string of 64 MiB is refused in %.0f microseconds (target: 1000)\n",
	       refusal * 1e6);
	pmukit_sysfs_close(sysfs);
	tree_remove(&tree);
	return rate < TARGET || refusal > 1e-3;
}
