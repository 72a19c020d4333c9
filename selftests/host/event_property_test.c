// SPDX-License-Identifier: GPL-2.0
/* What must hold for any layout and any event string. */
#include "event/event.h"
#include "kselftest_harness.h"
#include "selftests/random_events.h"

#define LAYOUTS 20
#define STRINGS 200

static const char *const pmus[] = { "plain", "cs_etm", NULL };

typedef void property_fn(struct __test_metadata *_metadata, struct layout *layout,
			 struct pmukit_event *event);

static void for_random_events(struct __test_metadata *_metadata, property_fn *property)
{
	struct bytes text = {};
	struct tree tree;

	tree_make(&tree);
	for (u64 seed = 0; seed < LAYOUTS; seed++) {
		struct layout layout = { .random = seed };
		struct pmukit_sysfs *sysfs;

		layout_make(&layout, &tree, pmus, 20);
		sysfs = tree_open(&tree);
		for (int i = 0; i < STRINGS; i++, text.nr = 0) {
			struct pmukit_events *events;

			add_event(&layout, &text, pmus[i % 2]);
			events = pmukit_events_parse(sysfs, (char *)text.items, NULL);
			ASSERT_NE(NULL, events);
			property(_metadata, &layout, pmukit_events_at(events, 0));
			pmukit_events_free(events);
		}
		pmukit_sysfs_close(sysfs);
	}
	tree_remove(&tree);
	array_free(&text);
}

static const struct format *pick_field(struct layout *layout, char *name)
{
	unsigned int field = roll(layout, LAYOUT_FIELDS);

	sprintf(name, "f%u", field);
	return &layout->fields[field];
}

static void set_then_get(struct __test_metadata *_metadata, struct layout *layout,
			 struct pmukit_event *event)
{
	char name[8];
	const struct format *format = pick_field(layout, name);
	u64 value = random_value(layout, format);
	union event_attr before = event->attr;

	ASSERT_EQ(0, pmukit_event_set(event, name, value, NULL));
	ASSERT_EQ(value, event_value(event, name));
	before.perf.size = event->attr.perf.size;
	for (unsigned int word = 0; word < ATTR_WORDS; word++) {
		u64 moved = before.words[word] ^ event->attr.words[word];

		ASSERT_EQ(0, moved & ~(word == format->word ? format->mask : 0));
	}
}

TEST(unpacking_undoes_packing_and_no_other_bit_moves)
{
	for_random_events(_metadata, set_then_get);
}

/* The bits that a list of terms names, found without the library's parser. */
static void mark_terms(const struct layout *layout, const char *term, u64 *marks)
{
	for (; *term; term += strcspn(term, ",/"), term += !!*term) {
		const struct format *field = &layout->fields[*term == 'f' ? atoi(term + 1) : 0];

		if (*term == 'f')
			marks[field->word] |= field->mask;
		else if (*term == 'c')
			marks[attr_configs[atoi(term + strlen("config"))]] = UINT64_MAX;
		else if (*term == 'r')
			marks[ATTR_CONFIG] = UINT64_MAX;
	}
}

static void offer_defaults(struct __test_metadata *_metadata, struct layout *layout,
			   struct pmukit_event *event)
{
	union event_attr before = event->attr;
	u64 users[ATTR_WORDS] = {};

	mark_terms(layout, strchr(event->name, '/') + 1, users);
	if (event->alias)
		mark_terms(layout, event->alias->terms, users);
	for (int i = 0; i < 8; i++) {
		char name[8];
		const struct format *format = pick_field(layout, name);
		u64 value = random_value(layout, format);
		bool is_free = !(users[format->word] & format->mask);

		ASSERT_EQ(is_free, pmukit_event_set_if_unset(event, name, value, NULL));
		ASSERT_TRUE(!is_free || event_value(event, name) == value);
	}
	for (unsigned int word = 1; word < ATTR_WORDS; word++) {
		ASSERT_EQ(users[word], event->user_bits[word]);
		ASSERT_EQ(0, (before.words[word] ^ event->attr.words[word]) & users[word]);
	}
}

TEST(defaults_never_change_a_bit_of_the_users)
{
	for_random_events(_metadata, offer_defaults);
}

static void print_then_parse(struct __test_metadata *_metadata, struct layout *layout,
			     struct pmukit_event *event)
{
	struct pmukit_events *again;
	char *text;

	/* Any attribute, not only those that a string makes. */
	for (unsigned int word = 0; word < ATTR_WORDS; word++) {
		if (!roll(layout, word == ATTR_FLAGS || word == ATTR_PERIOD ? 2 : 6))
			event->attr.words[word] = random_next(&layout->random);
	}
	text = pmukit_event_string(event->pmu, pmukit_event_attr(event), NULL);
	again = pmukit_events_parse(event->pmu->sysfs, text, NULL);
	ASSERT_TRUE(again && again->list.nr == 1 &&
		    !memcmp(event->attr.words, again->list.items[0]->attr.words,
			    sizeof(event->attr.words)))
	TH_LOG("%s", text);
	pmukit_events_free(again);
	free(text);
}

TEST(printing_then_parsing_gives_the_same_attribute)
{
	for_random_events(_metadata, print_then_parse);
}

TEST(cpu_lists_print_as_they_parse)
{
	u64 random = 1;

	for (int i = 0; i < 200; i++) {
		struct cpus cpus = {}, again = {};
		struct bytes text = {};
		unsigned int count = 0;

		for (int run = 0; run < i % 8; run++) {
			unsigned int first = random_below(&random, CPUS_MAX);

			for (unsigned int n = random_below(&random, 200); n; n--)
				cpus_add(&cpus, first + n);
		}
		ASSERT_TRUE(cpus_print(&cpus, &text));
		ASSERT_EQ(0, cpus_parse(&again, (char *)text.items, NULL));
		cpus_and(&again, &cpus);
		cpus_for_each(cpu, &again)
			count += cpus_has(&cpus, cpu);
		ASSERT_EQ(cpus_count(&cpus), count);
		array_free(&text);
	}
}

TEST_HARNESS_MAIN
