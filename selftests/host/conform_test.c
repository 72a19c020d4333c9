// SPDX-License-Identifier: GPL-2.0
/* Whom conform blames, on layouts made by hand so that a misplaced value hits a known victim. */
#include "conform/layout.h"
#include "conform/tool.h"
#include "conform/verdict.h"
#include "kselftest_harness.h"
#include "selftests/random.h"

/* In the order of their names. "both" overlaps "flag". */
enum {
	BOTH,
	FLAG,
	LEVEL,
	VICTIM,
	NR_FIELDS
};

static const char *const names[NR_FIELDS] = { "both", "flag", "level", "victim" };
static const char *const layouts[2][NR_FIELDS] = {
	{ "config:0-1", "config:0", "config:8-11", "config1:0-3" },
	{ "config2:5,9", "config2:5", "config1:20,22,24,26", "config:0,8,9,30" },
};

static void observe(struct observation *seen, const char *const *layout, const u64 *config)
{
	struct pmukit_pmu *pmu = pmu_new("p", 0);
	struct sighting *event = array_add(&seen->events);

	for (size_t i = 0; i < 3; i++)
		event->attr.words[attr_configs[i]] = config[i];
	for (size_t i = 0; i < NR_FIELDS; i++) {
		pmu_add_field(pmu, names[i], layout[i], NULL);
		event->values[i] = format_get(&pmu->fields.items[i].format, &event->attr);
	}
	seen->pmu = pmu;
}

TEST(the_culprit_is_blamed_and_not_its_victim)
{
	/* Each tool sets flag=1 and level=3. */
	static const struct {
		u64 config[2][3];
		enum blame blames[NR_FIELDS];
		u64 stray;
	} tools[] = {
		{ .config = { { 0x301 }, { 0, 0x500000, 0x20 } } },
		{ .config = { { 0x301 }, { 1, 0x500000 } },
		  .blames = { [FLAG] = BLAME_HARD_CODED } },
		{ .config = { { 0x301 }, { 0x300, 0, 0x20 } },
		  .blames = { [LEVEL] = BLAME_HARD_CODED } },
		/* It finds the bits, but writes them to the usual word. */
		{ .config = { { 0x301 }, { 0x500000, 0, 0x20 } },
		  .blames = { [LEVEL] = BLAME_HARD_CODED } },
		/* It shifts the value, as if every field were one run of bits. */
		{ .config = { { 0x301 }, { 0, 0x300000, 0x20 } },
		  .blames = { [LEVEL] = BLAME_MISPLACED } },
		{ .config = { { 0x301 }, { BIT(30), 0x500000, 0x20 } },
		  .blames = { [VICTIM] = BLAME_CHANGED } },
		/* It sets a bit that the driver no longer publishes. */
		{ .config = { { BIT(30) | 0x301 }, { BIT(30), 0x500000, 0x20 } },
		  .stray = BIT(30) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct observation seen[2] = {};
		struct verdict verdict;

		for (int run = 0; run < 2; run++)
			observe(&seen[run], layouts[run], tools[i].config[run]);
		verdict_reach(&verdict, &seen[0], &seen[1]);
		for (size_t field = 0; field < NR_FIELDS; field++) {
			EXPECT_EQ(tools[i].blames[field], verdict.fields[field].blame)
			TH_LOG("tool %zu, field %s", i, names[field]);
		}
		EXPECT_EQ(tools[i].stray, verdict.stray[ATTR_CONFIG]);
		EXPECT_FALSE(verdict.other_count);
		seen[1].events.nr = 0;
		verdict_reach(&verdict, &seen[0], &seen[1]);
		EXPECT_TRUE(verdict.other_count);
		for (int run = 0; run < 2; run++) {
			pmu_free((struct pmukit_pmu *)seen[run].pmu);
			array_free(&seen[run].events);
		}
	}
}

static struct pmukit_pmu *pmu_of(const struct clone_list *formats)
{
	struct pmukit_pmu *pmu = pmu_new("p", 0);

	array_for_each(item, formats) {
		char name[] = { **item, '\0' };

		pmu_add_field(pmu, name, *item + 2, NULL);
	}
	return pmu;
}

/* The bits of @one's value that @other shares. */
static u64 overlap(const struct format *one, const struct format *other)
{
	union event_attr attr = {};

	attr.words[other->word] = other->mask;
	return format_get(one, &attr);
}

static bool is_one_run(u64 mask)
{
	return !((mask + (mask & -mask)) & mask);
}

TEST(every_rung_keeps_widths_and_overlaps)
{
	for (u64 seed = 0, random = 0; seed < 300; seed++) {
		struct clone_list formats = {};
		struct observation own = {};

		for (int name = 'a'; name < 'i'; name++) {
			u64 low = random_below(&random, 64);
			u64 high = low + random_below(&random, min(64 - low, 12));

			clone_list_set(&formats, "%c=config%" PRIu64 ":%" PRIu64 "-%" PRIu64, name,
				       random_below(&random, 3), low, high);
		}
		own.pmu = pmu_of(&formats);
		array_add(&own.events)->values[0] = 1;
		for (enum rung rung = 0; rung < NR_RUNGS; rung++) {
			const struct pmu_field *old = own.pmu->fields.items, *new;
			struct pmukit_pmu *moved;

			clone_list_free(&formats);
			ASSERT_TRUE(layout_for_rung(&formats, &own, rung));
			moved = pmu_of(&formats);
			new = moved->fields.items;
			ASSERT_EQ(8, moved->fields.nr);
			for (size_t i = 0; i < 8 * 8; i++)
				ASSERT_EQ(overlap(&old[i / 8].format, &old[i % 8].format),
					  overlap(&new[i / 8].format, &new[i % 8].format));
			ASSERT_EQ(rung == RUNG_WITHIN_WORD || rung == RUNG_SPLIT,
				  old->format.word == new->format.word);
			ASSERT_TRUE(rung == RUNG_SPLIT || is_one_run(new->format.mask));
			ASSERT_EQ(rung == RUNG_CONFIG4, new->format.word == ATTR_CONFIG4);
			pmu_free(moved);
		}
		clone_list_free(&formats);
		pmu_free((struct pmukit_pmu *)own.pmu);
		array_free(&own.events);
	}
}

TEST(a_lone_field_moves_and_splits_and_raw_aliases_follow)
{
	struct clone_list list = {};
	struct observation own = {};

	clone_list_set(&list, "a=config:0-7");
	own.pmu = pmu_of(&list);
	ASSERT_TRUE(layout_for_rung(&list, &own, RUNG_WITHIN_WORD));
	EXPECT_STREQ("a=config:1-8", list.items[0]);
	ASSERT_TRUE(layout_for_rung(&list, &own, RUNG_SPLIT));
	EXPECT_STREQ("a=config:1-4,6-9", list.items[0]);
	clone_list_set(&list, "a=config=0x11,period=5");
	ASSERT_TRUE(layout_name_alias_fields(&list, own.pmu));
	EXPECT_STREQ("a=a=0x11,period=5", list.items[0]);
	clone_list_free(&list);
	pmu_free((struct pmukit_pmu *)own.pmu);
}

TEST(a_tool_gives_its_status_and_the_end_of_its_output)
{
	char *const failing[] = { "sh", "-c", "echo first; echo last >&2; exit 3", NULL };
	char *const hanging[] = { "sleep", "600", NULL };
	char *const absent[] = { "/nonexistent", NULL };
	struct pmukit_error err;
	struct tool tool;
	char tail[6];

	ASSERT_EQ(0, tool_start(&tool, failing, NULL, 0, &err));
	while (!tool_has_ended(&tool))
		usleep(10000);
	EXPECT_EQ(3, tool_finish(&tool, tail, sizeof(tail)));
	EXPECT_STREQ("last\n", tail);
	ASSERT_EQ(0, tool_start(&tool, hanging, NULL, 0, &err));
	EXPECT_EQ(128 + SIGKILL, tool_finish(&tool, tail, sizeof(tail)));
	EXPECT_EQ(-ENOENT, tool_start(&tool, absent, NULL, 0, &err));
	EXPECT_NE(NULL, strstr(err.message, "cannot run /nonexistent"));
}

TEST_HARNESS_MAIN
