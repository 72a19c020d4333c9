// SPDX-License-Identifier: GPL-2.0
/* The module's limits. Reaching them is slow, so one guest does it. */
#include "selftests/guest/rig_fixture.h"
#include "sim/sim.h"

static u8 zeros[TEST_PMU_MAX_LOAD];

TEST_F_TIMEOUT(module, loaded_bytes_are_limited, 300)
{
	struct request request = request_new(TEST_PMU_CMD_LOAD, NLM_F_ACK, "test_pmu");
	struct pmukit_sim_replay replay = {
		.size = sizeof(replay),
		.trace = PMUKIT_SIM_ETM_FRAMES,
		.cpu = -1,
		.data = zeros,
		.data_size = sizeof(zeros),
	};
	struct rig_capture holders[TEST_PMU_MAX_LOADED / TEST_PMU_MAX_LOAD];

	request_put_u32(&request, TEST_PMU_A_TRACE, TEST_PMU_TRACE_SPE);
	for (size_t size = 0; size <= TEST_PMU_MAX_LOAD; size += 32768)
		request_put(&request, TEST_PMU_A_DATA, zeros, 32768);
	EXPECT_REFUSAL(E2BIG, "at most 64 MiB",
		       link_call(&self->sim->link, &request, NULL, NULL, &self->err));
	/* Bytes count for as long as a ring holds them. */
	for (size_t i = 0; i < ARRAY_SIZE(holders); i++) {
		holders[i] = (struct rig_capture){ .aux_size = RIG_PAGE };
		ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
		ASSERT_EQ(0, rig_open(&holders[i], "test_pmu/stream=2/"));
	}
	replay.data_size = 16;
	EXPECT_REFUSAL(ENOSPC, "at most 256 MiB",
		       pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
	rig_close(&holders[0]);
	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
}

TEST_F_TIMEOUT(module, fields_and_pmus_are_limited, 300)
{
	static char specs[TEST_PMU_MAX_FIELDS + 1][TEST_PMU_MAX_NAME + 16];
	const char *formats[ARRAY_SIZE(specs) + 1] = {};
	char name[16] = "wide";
	struct pmukit_sim_description description = { .size = sizeof(description),
						      .name = name,
						      .formats = formats };
	const struct pmukit_sim_event *event;

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		sprintf(specs[i], "f%062zu=config:%zu", i, i % 64);
		formats[i] = specs[i];
	}
	EXPECT_REFUSAL(E2BIG, "at most 320",
		       pmukit_sim_create(self->sim, &description, &self->err));
	formats[TEST_PMU_MAX_FIELDS] = NULL;
	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	ASSERT_EQ(0, close(rig_event("wide/config=1/", 0, -1, 0)));
	ASSERT_DONE(pmukit_sim_seen(self->sim, name, &event, &self->err));
	EXPECT_EQ(TEST_PMU_MAX_FIELDS, event->nr_fields);

	formats[1] = NULL;
	for (int i = 2; i < TEST_PMU_MAX_PMUS; i++) {
		sprintf(name, "pmu%d", i);
		ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	}
	strcpy(name, "last");
	EXPECT_REFUSAL(ENOSPC, "256 test PMUs",
		       pmukit_sim_create(self->sim, &description, &self->err));
	EXPECT_EQ(TEST_PMU_MAX_PMUS, rig_nr_pmus(self->sim));
}

TEST_HARNESS_MAIN
