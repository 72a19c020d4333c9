// SPDX-License-Identifier: GPL-2.0
/* What a counting tool asks of the event library, and the attribute's members by name. */
#include "event/members.h"
#include "kselftest_harness.h"
#include "selftests/sysfs_tree.h"

FIXTURE(machine)
{
	struct tree tree;
	struct pmukit_sysfs *sysfs;
};

FIXTURE_SETUP(machine)
{
	static const char *const files[][2] = {
		{ "big/type", "10" },
		{ "big/cpus", "4-5,7" },
		{ "plain/type", "11" },
		{ "ddr/type", "12" },
		{ "ddr/cpumask", "0,64" },
		{ "ddr/format/event", "config1:1,6-10,44" },
		{ "ddr/events/energy", "event=1" },
		{ "ddr/events/energy.per-pkg", "1" },
		{ "ddr/events/level", "event=2" },
		{ "ddr/events/level.snapshot", "1" },
	};

	tree_make(&self->tree);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		tree_put(&self->tree, files[i][1], "%s", files[i][0]);
	self->sysfs = tree_open(&self->tree);
}

FIXTURE_TEARDOWN(machine)
{
	pmukit_sysfs_close(self->sysfs);
	tree_remove(&self->tree);
}

TEST_F(machine, a_pmu_has_a_kind_cpus_and_masks)
{
	const struct pmukit_pmu *big = pmukit_sysfs_pmu(self->sysfs, "big", NULL);
	const struct pmukit_pmu *ddr = pmukit_sysfs_pmu(self->sysfs, "ddr", NULL);
	const struct pmukit_pmu *plain = pmukit_sysfs_pmu(self->sysfs, "plain", NULL);

	EXPECT_EQ(PMUKIT_PMU_CORE, pmukit_pmu_kind(big));
	EXPECT_EQ(PMUKIT_PMU_CPUMASK, pmukit_pmu_kind(ddr));
	EXPECT_EQ(PMUKIT_PMU_OTHER, pmukit_pmu_kind(plain));
	EXPECT_EQ(7, pmukit_pmu_cpu(big, 2));
	EXPECT_EQ(-1, pmukit_pmu_cpu(big, 3));
	EXPECT_EQ(64, pmukit_pmu_cpu(ddr, 1));
	EXPECT_EQ(-1, pmukit_pmu_cpu(plain, 0));
	for (unsigned int word = 0; word < 7; word++)
		EXPECT_EQ(word == 1 ? 0x1000000007c2 : 0,
			  pmukit_pmu_field_mask(ddr, "event", word));
	EXPECT_EQ(0, pmukit_pmu_field_mask(ddr, "absent", 0));
}

TEST_F(machine, an_event_has_its_alias_flags_and_its_modifiers)
{
	struct pmukit_events *events = pmukit_events_parse(
		self->sysfs,
		"{ddr/energy/Up,ddr/level/}:ukpW,ddr/event=1/,{big//ukhGHIpppPSDebRX}:W", NULL);
	const struct {
		bool per_package, snapshot;
		const char *modifiers;
	} expected[] = {
		{ true, false, "upkpW" },
		{ false, true, "ukpW" },
		{ false, false, "" },
		{ false, false, "ukhGHIpppPSDebRXW" },
	};

	ASSERT_NE(NULL, events);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const struct pmukit_event *event = pmukit_events_at(events, i);

		EXPECT_EQ(expected[i].per_package, pmukit_event_is_per_package(event));
		EXPECT_EQ(expected[i].snapshot, pmukit_event_is_snapshot(event));
		EXPECT_STREQ(expected[i].modifiers, pmukit_event_modifiers(event));
	}
	pmukit_events_free(events);
}

static bool lies_at(const char *name, struct format place)
{
	const struct attr_member *member = attr_members;

	while (member->name && strcmp(member->name, name) != 0)
		member++;
	return member->format.word == place.word && member->format.mask == place.mask;
}

#define EXPECT_MEMBER(name) EXPECT_TRUE(lies_at(#name, FORMAT_OF(name)))

TEST(members_lie_where_the_systems_header_has_them)
{
	u64 covered[ATTR_WORDS] = {};

	EXPECT_MEMBER(size);
	EXPECT_MEMBER(sample_freq);
	EXPECT_MEMBER(freq);
	EXPECT_MEMBER(precise_ip);
	EXPECT_MEMBER(exclude_guest);
	EXPECT_MEMBER(sigtrap);
	EXPECT_MEMBER(bp_type);
	EXPECT_MEMBER(config2);
	EXPECT_MEMBER(clockid);
	EXPECT_MEMBER(sample_max_stack);
	EXPECT_MEMBER(aux_sample_size);
	EXPECT_MEMBER(sig_data);
	for (const struct attr_member *member = attr_members; member->name; member++)
		covered[member->format.word] |= member->format.mask;
	/* Only reserved bits, which are at the top of a word, have no name. */
	for (size_t word = 0; word < ATTR_WORDS; word++)
		EXPECT_TRUE(covered[word] && !(covered[word] & (covered[word] + 1)));
}

TEST_HARNESS_MAIN
