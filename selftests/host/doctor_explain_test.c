// SPDX-License-Identifier: GPL-2.0
/* The reasons that replace a bare errno. Those that depend on privilege are tested in guests. */
#include "event/event.h"
#include "kselftest_harness.h"
#include "record/doctor.h"
#include "selftests/sysfs_tree.h"

TEST(each_errno_gets_a_cause)
{
	static const struct {
		const char *event;
		enum doctor_step step;
		int code;
		const char *reason;
	} cases[] = {
		{ "arm_spe/event_filter=0x12/", DOCTOR_OPEN, EOPNOTSUPP, "filter on events 0x10" },
		{ "arm_spe//I", DOCTOR_OPEN, EOPNOTSUPP, "remove the modifier I" },
		{ "arm_spe//", DOCTOR_OPEN, EOPNOTSUPP, "lack a filter" },
		{ "arm_spe//", DOCTOR_OPEN, EBUSY, "arm_spe_0 is in use by" },
		{ "arm_spe//", DOCTOR_OPEN, EACCES, "perf_event_paranoid" },
		{ "arm_spe//", DOCTOR_OPEN, ENOENT, "not on this CPU" },
		{ "arm_spe//", DOCTOR_OPEN, EMFILE, "ulimit -n" },
		{ "arm_spe//", DOCTOR_OPEN, ENOSYS, "container" },
		{ "cs_etm//u", DOCTOR_OPEN, EINVAL, "something in 'cs_etm//u'" },
		{ "cycles", DOCTOR_OPEN, ENOENT, "use cpu-clock" },
		{ "arm_spe//", DOCTOR_MAP, EPERM, "locked-memory limit" },
		{ "arm_spe//", DOCTOR_MAP, ENOMEM, "smaller rings" },
		{ "cs_etm//", DOCTOR_MAP, ENOMEM, "there is no sink" },
	};
	struct pmukit_sysfs *sysfs;
	struct tree tree;

	tree_make(&tree);
	tree_put(&tree, "20", "arm_spe_0/type");
	tree_put(&tree, "config1:0-63", "arm_spe_0/format/event_filter");
	tree_put(&tree, "0xf", "arm_spe_0/caps/event_filter");
	tree_put(&tree, "21", "cs_etm/type");
	sysfs = tree_open(&tree);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmukit_events *events = pmukit_events_parse(sysfs, cases[i].event, NULL);
		struct pmukit_error err = { .code = cases[i].code, .message = "failed" };

		ASSERT_NE(NULL, events);
		doctor_explain(pmukit_events_at(events, 0), cases[i].step, &err);
		EXPECT_TRUE(strstr(err.message, "failed. Cause: ") &&
			    strstr(err.message, cases[i].reason))
		TH_LOG("%s", err.message);
		pmukit_events_free(events);
	}
	pmukit_sysfs_close(sysfs);
	tree_remove(&tree);
}

TEST_HARNESS_MAIN
