// SPDX-License-Identifier: GPL-2.0
/* Whom conform blames, on layouts made by hand so that a misplaced value hits a known victim. */
#include "conform/tool.h"
#include "conform/verdict.h"
#include "kselftest_harness.h"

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
