// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an event string and, after a NUL, the terms of the alias "fuzzed". Whatever parses
 * must print as a string that gives the same attribute.
 */
#include "event/event.h"
#include "selftests/random_events.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Everything is read at once, so the tree need not outlast this call. */
static struct pmukit_sysfs *load_sysfs(void)
{
	static const char *const pmus[] = { "p", "cs_etm", "box_0", "box_1", "cpu", NULL };
	struct layout layout = { .random = 1 };
	struct pmukit_sysfs *sysfs;
	struct tree tree;

	tree_make(&tree);
	layout_make(&layout, &tree, pmus, 20);
	tree_put(&tree, "attr5:4,10,15,23", "p/format/flags");
	tree_put(&tree, "attr0:3,40", "p/format/head");
	tree_put(&tree, "config1:1-3", "p/format/period");
	tree_put(&tree, "junk", "p/format/junk");
	tree_put(&tree, "f0=0", "p/events/fuzzed");
	sysfs = tree_open(&tree);
	array_for_each(pmu, &sysfs->pmus) {
		pmu_load(*pmu, NULL);
		array_for_each(alias, &(*pmu)->aliases)
			pmu_load_alias(*pmu, alias, NULL);
	}
	tree_remove(&tree);
	return sysfs;
}

static void check_round_trip(struct pmukit_sysfs *sysfs, struct pmukit_event *event)
{
	char *text = pmukit_event_string(event->pmu, pmukit_event_attr(event), NULL);
	struct pmukit_events *again = pmukit_events_parse(sysfs, text, NULL);

	if (!again || memcmp(again->list.items[0]->attr.words, event->attr.words,
			     sizeof(event->attr.words)) != 0)
		abort();
	pmukit_events_free(again);
	free(text);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct pmukit_sysfs *sysfs;
	char *text = strndup((const char *)data, size);
	size_t skipped = min(strlen(text) + 1, size);
	struct pmukit_events *events;
	struct pmukit_error err;
	struct pmu_alias *alias;

	sysfs = sysfs ?: load_sysfs();
	alias = pmu_alias(pmukit_sysfs_pmu(sysfs, "p", NULL), "fuzzed");
	free(alias->terms);
	alias->terms = strndup((const char *)data + skipped, size - skipped);
	events = pmukit_events_parse(sysfs, text, &err);
	if (!events && err.column > strlen(text) + 1)
		abort();
	for (size_t i = 0; events && i < events->list.nr; i++)
		check_round_trip(sysfs, events->list.items[i]);
	pmukit_events_free(events);
	free(text);
	return 0;
}
