/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "module": a freshly loaded test_pmu, which must unload again after the test. */
#ifndef GUEST_RIG_FIXTURE_H
#define GUEST_RIG_FIXTURE_H

#include <sys/ioctl.h>

#include "rig.h"

#include <kselftest_harness.h>

#define EXPECT_TEXT(text, part) \
	EXPECT_NE(NULL, strstr(text, part)) TH_LOG("'%s' lacks '%s'", text, part)

/* For a call that takes &self->err. */
#define ASSERT_DONE(call) ASSERT_EQ(0, call) TH_LOG("%s", self->err.message)

#define EXPECT_REFUSAL(code, part, call)              \
	do {                                          \
		self->err.message[0] = '\0';          \
		EXPECT_EQ(-(code), call);             \
		EXPECT_TEXT(self->err.message, part); \
	} while (0)

FIXTURE(module)
{
	struct pmukit_sim *sim;
	struct pmukit_error err;
};

FIXTURE_SETUP(module)
{
	ASSERT_EQ(0, rig_load(""));
	self->sim = pmukit_sim_open(&self->err);
	ASSERT_NE(NULL, self->sim);
}

/* In the parent, so that the test's events have closed however it ended. */
FIXTURE_TEARDOWN_PARENT(module)
{
	EXPECT_EQ(0, rig_unload());
}

#endif /* GUEST_RIG_FIXTURE_H */
