// SPDX-License-Identifier: GPL-2.0
/* What is typed reaches the driver, whoever packs it and wherever the fields lie. */
#include <pmukit/event.h>

#include "event/attr.h"
#include "event/pmu.h"
#include "rig_fixture.h"
#include "selftests/random.h"

#define NR_LAYOUTS 200
#define MAX_FIELDS 16

/* An event string, and the values in it. */
struct typed {
	char pmu[16];
	char text[1024];
	struct {
		char name[32];
		u64 value;
	} terms[MAX_FIELDS];
	size_t nr;
};

static const struct pmukit_pmu *read_pmu(const char *name)
{
	return pmukit_sysfs_pmu(pmukit_sysfs_open(NULL, NULL), name, NULL);
}

static const struct format *format_of(const struct pmukit_pmu *pmu, const char *name)
{
	array_for_each(field, &pmu->fields) {
		if (!strcmp(field->name, name))
			return &field->format;
	}
	return NULL;
}

static void type_term(struct typed *typed, const char *name, unsigned int width, u64 *random)
{
	size_t length = strlen(typed->text) - !!typed->nr;
	u64 value = random_next(random) & GENMASK(width - 1, 0);

	if (!typed->nr)
		length = sprintf(typed->text, "%s/", typed->pmu);
	sprintf(typed->text + length, "%s%s=%#" PRIx64 "/", typed->nr ? "," : "", name, value);
	strcpy(typed->terms[typed->nr].name, name);
	typed->terms[typed->nr++].value = value;
}

static const struct pmukit_sim_value *seen_field(const struct pmukit_sim_event *event,
						 const char *name)
{
	for (size_t i = 0; i < event->nr_fields; i++) {
		if (!strcmp(event->fields[i].name, name))
			return &event->fields[i];
	}
	return NULL;
}

static bool arrived(const struct typed *typed, const struct pmukit_sim_event *event)
{
	for (size_t i = 0; i < typed->nr; i++) {
		const struct pmukit_sim_value *field = seen_field(event, typed->terms[i].name);

		if (!field || field->value != typed->terms[i].value)
			return false;
	}
	return !event->error && !strcmp(event->pmu, typed->pmu);
}

/* Opens each through pmukit, then all through one run of perf. */
static void expect_arrivals(struct __test_metadata *_metadata, struct pmukit_sim *sim,
			    const struct typed *all, size_t nr)
{
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, NULL);
	const struct pmukit_sim_event *event;
	struct bytes command = {};
	size_t found = 0;

	bytes_printf(&command, "perf stat -o /dev/null");
	for (size_t i = 0; i < nr; i++) {
		struct pmukit_events *events = pmukit_events_parse(sysfs, all[i].text, NULL);

		ASSERT_NE(NULL, events) TH_LOG("%s", all[i].text);
		ASSERT_EQ(0,
			  close(pmukit_event_open(pmukit_events_at(events, 0), 0, -1, -1, NULL)));
		ASSERT_EQ(0, pmukit_sim_seen(sim, all[i].pmu, &event, NULL));
		EXPECT_TRUE(arrived(&all[i], event)) TH_LOG("%s", all[i].text);
		bytes_printf(&command, " -e %s", all[i].text);
	}
	bytes_printf(&command, " true");
	ASSERT_EQ(0, pmukit_sim_watch(sim, NULL, NULL));
	ASSERT_EQ(0, system((char *)command.items));
	/* perf may also try events of its own. */
	while (found < nr && pmukit_sim_next(sim, 0, &event, NULL) == 1)
		found += arrived(&all[found], event);
	EXPECT_EQ(nr, found) TH_LOG("perf did not open %s", all[found].text);
}

/* Bits in no order, some as ranges; they leave @free. Returns how many. */
static unsigned int draw_bits(char *text, u64 *free, u64 *random)
{
	u64 before = *free;

	for (int items = 1 + (int)random_below(random, 6); items; items--) {
		unsigned int low = random_below(random, 64), high = low + random_below(random, 5);

		if (high > 63 || ~*free & GENMASK(high, low))
			continue;
		text += sprintf(text, "%s%u", *free == before ? "" : ",", low);
		if (high > low)
			text += sprintf(text, "-%u", high);
		*free &= ~GENMASK(high, low);
	}
	return __builtin_popcountll(before ^ *free);
}

static int create_layout(struct pmukit_sim *sim, struct typed *typed, u64 seed)
{
	static const char *const words[] = { "config", "config1", "config2", "config3", "config4" };
	u64 free[] = { -1, -1, -1, -1, -1 }, random = seed;
	char specs[MAX_FIELDS][80], name[16];
	const char *formats[MAX_FIELDS + 1] = {};
	struct pmukit_sim_description description = {
		.size = sizeof(description),
		.name = typed->pmu,
		.formats = formats,
		.seed = seed,
		.scramble = seed % 4 == 0,
		.strict = true,
	};
	unsigned int nr_words = rig_nr_words();

	/* perf takes a name's trailing digits for an instance number. */
	sprintf(typed->pmu, "seed%" PRIu64 "x", seed);
	while (typed->nr < nr_words + seed % 3) {
		unsigned int word = typed->nr % nr_words, width;
		char *spec = specs[typed->nr];

		sprintf(name, "field%zu", typed->nr);
		formats[typed->nr] = spec;
		width = draw_bits(spec + sprintf(spec, "%s=%s:", name, words[word]), &free[word],
				  &random);
		if (width)
			type_term(typed, name, width, &random);
	}
	return pmukit_sim_create(sim, &description, NULL);
}

TEST_F_TIMEOUT(module, seeded_layouts_receive_typed_values, 600)
{
	static struct typed all[NR_LAYOUTS];

	for (int seed = 0; seed < NR_LAYOUTS; seed++)
		ASSERT_EQ(0, create_layout(self->sim, &all[seed], seed));
	expect_arrivals(_metadata, self->sim, all, NR_LAYOUTS);
}

TEST_F_TIMEOUT(module, own_fields_receive_typed_values, 300)
{
	const struct pmukit_pmu *pmu = read_pmu("test_pmu");
	static struct typed all[32];
	u64 random = 1;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		const struct format *shared = format_of(pmu, "op_filter");

		strcpy(all[i].pmu, "test_pmu");
		array_for_each(field, &pmu->fields) {
			const struct format *format = &field->format;
			bool overlaps = format->word == shared->word && format->mask & shared->mask;

			/* By turns, op_filter or the three fields that it covers. */
			if (!overlaps || (format == shared) == i % 2)
				type_term(&all[i], field->name, format_width(format), &random);
		}
	}
	expect_arrivals(_metadata, self->sim, all, ARRAY_SIZE(all));
}

/* What the driver finds in @field when @terms meet a default of 5. */
static s64 after_default(struct pmukit_sim *sim, const char *terms, const char *field)
{
	const struct pmukit_sim_event *seen;
	struct pmukit_event *event;
	char text[128];

	sprintf(text, "test_pmu/%s/", terms);
	event = pmukit_events_at(pmukit_events_parse(pmukit_sysfs_open(NULL, NULL), text, NULL), 0);
	if (pmukit_event_set_if_unset(event, field, 5, NULL) < 0 ||
	    close(pmukit_event_open(event, 0, -1, -1, NULL)) ||
	    pmukit_sim_seen(sim, "test_pmu", &seen, NULL))
		return -1;
	return (s64)seen_field(seen, field)->value;
}

TEST_F(module, defaults_fill_only_untouched_fields)
{
	static const char *const cases[][4] = {
		{ "tag", "tag=0xe2", "tag=0", "config=0" },
		{ "event_filter", "event_filter=0xe2", "event_filter=0", "config1=0" },
		{ "min_latency", "min_latency=0xe2", "min_latency=0", "config2=0" },
		{ "inv_event_filter", "inv_event_filter=0xe2", "inv_event_filter=0", "config3=0" },
		{ "inv_data_src_filter", "inv_data_src_filter=0xe2", "inv_data_src_filter=0",
		  "config4=0" },
	};

	for (unsigned int word = 0; word < rig_nr_words(); word++) {
		EXPECT_EQ(5, after_default(self->sim, "ts_enable,seed=1", cases[word][0]));
		EXPECT_EQ(0xe2, after_default(self->sim, cases[word][1], cases[word][0]));
		EXPECT_EQ(0, after_default(self->sim, cases[word][2], cases[word][0]));
		EXPECT_EQ(0, after_default(self->sim, cases[word][3], cases[word][0]));
	}
}

static bool is_sparse(u64 mask)
{
	u64 run = mask >> __builtin_ctzll(mask);

	return run & (run + 1);
}

static unsigned int words_with_sparse_field(const struct pmukit_pmu *pmu)
{
	u64 words = 0;

	array_for_each(field, &pmu->fields)
		words |= is_sparse(field->format.mask) ? BIT(field->format.word) : 0;
	return __builtin_popcountll(words);
}

TEST_F(module, own_layout_has_a_sparse_field_in_each_word_of_the_kernel)
{
	const struct pmukit_pmu *pmu = read_pmu("test_pmu");

	EXPECT_EQ(rig_nr_words(), words_with_sparse_field(pmu));
	EXPECT_TRUE(format_of(pmu, "tag")->mask >> 63);
	EXPECT_EQ(rig_nr_words() > 3, format_of(pmu, "inv_event_filter") != NULL);
	EXPECT_EQ(rig_nr_words() > 4, format_of(pmu, "inv_data_src_filter") != NULL);
}

TEST_F(module, a_word_that_the_kernel_lacks_is_refused_by_name)
{
	struct pmukit_sim_description description = {
		.size = sizeof(description),
		.name = "late",
		.formats = (const char *const[]){ "last=config4:63", NULL },
	};

	EXPECT_EQ(rig_nr_words() == 5 ? 0 : -EOPNOTSUPP,
		  pmukit_sim_create(self->sim, &description, &self->err));
	if (rig_nr_words() < 5)
		EXPECT_TEXT(self->err.message, "'last' needs config4");
}

/* The bits of @a's value that @b shares. */
static u64 shared_bits(const struct format *a, const struct format *b)
{
	u64 shared = 0, bit = 1;

	for (u64 rest = a->mask; rest && a->word == b->word; rest &= rest - 1, bit <<= 1)
		shared |= b->mask & rest & -rest ? bit : 0;
	return shared;
}

static void expect_scrambled(struct __test_metadata *_metadata, const struct pmukit_pmu *plain,
			     const struct pmukit_pmu *pmu)
{
	u64 words = 0;

	ASSERT_EQ(plain->fields.nr, pmu->fields.nr);
	array_for_each(field, &plain->fields) {
		const struct format *old = &field->format, *new = format_of(pmu, field->name);

		ASSERT_NE(NULL, new);
		words |= BIT(new->word);
		EXPECT_TRUE(old->word != new->word || old->mask != new->mask);
		EXPECT_TRUE(format_width(new) % 64 <= 1 || is_sparse(new->mask));
		array_for_each(other, &plain->fields)
			EXPECT_EQ(shared_bits(old, &other->format),
				  shared_bits(new, format_of(pmu, other->name)));
	}
	EXPECT_EQ(rig_nr_words(), __builtin_popcountll(words));
}

TEST_F_TIMEOUT(module, scrambling_keeps_widths_and_overlaps, 300)
{
	static const char *const models[] = { "generic", "spe", "etm" };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct pmukit_sim_description description = { .size = sizeof(description),
							      .name = "subject",
							      .model = models[i] };
		const struct pmukit_pmu *plain = NULL;

		for (; description.seed < 3; description.seed++) {
			description.scramble = plain;
			ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
			if (plain)
				expect_scrambled(_metadata, plain, read_pmu("subject"));
			else
				plain = read_pmu("subject");
			ASSERT_DONE(pmukit_sim_destroy(self->sim, "subject", &self->err));
		}
	}
}

TEST_F(module, a_seed_gives_the_layout_that_it_always_gave)
{
	static const char *const tag[] = {
		[3] = "config2:2,10,15,30,38,45,51,59",
		[4] = "config1:3,9,13,27,38,40,62-63",
		[5] = "config3:3,16,19,21,23,40,53,59",
	};
	struct pmukit_sim_description description = {
		.size = sizeof(description), .name = "seven", .seed = 7, .scramble = true
	};
	const struct format *format;

	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	format = format_of(read_pmu("seven"), "tag");
	EXPECT_STREQ(tag[rig_nr_words()], container_of(format, struct pmu_field, format)->text);
}

TEST_F(module, full_words_can_be_scrambled)
{
	struct pmukit_sim_description description = {
		.size = sizeof(description),
		.name = "full",
		.formats = (const char *const[]){ "a=config:0-63", "b=config1:0-32",
						  "c=config1:33-63", "d=config2:0-20",
						  "e=config2:21-41", "f=config2:42-63", NULL },
		.scramble = true,
	};
	u64 bits[ATTR_WORDS] = {}, total = 0;
	const struct pmukit_pmu *pmu;

	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	pmu = read_pmu("full");
	array_for_each(field, &pmu->fields)
		bits[field->format.word] |= field->format.mask;
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		total += __builtin_popcountll(bits[i]);
	EXPECT_EQ(3 * 64, total);
}

TEST_F(module, strict_refuses_stray_bits_and_reports_them)
{
	struct pmukit_sim_description description = {
		.size = sizeof(description),
		.name = "picky",
		.formats = (const char *const[]){ "mode=config1:1,6-10,44", NULL },
		.strict = true,
	};
	const struct pmukit_sim_event *event;

	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	EXPECT_LE(0, rig_event("picky/mode=0x7f/", 0, -1, 0));
	EXPECT_LE(0, rig_event("test_pmu/config1=0x4/", 0, -1, 0));
	EXPECT_EQ(-EINVAL, rig_event("picky/config1=0x6/", 0, -1, 0));
	ASSERT_DONE(pmukit_sim_seen(self->sim, "picky", &event, &self->err));
	EXPECT_EQ(EINVAL, event->error);
	EXPECT_EQ(0x4, event->stray[1]);
	EXPECT_EQ(1, event->fields[0].value);
}

TEST_HARNESS_MAIN
