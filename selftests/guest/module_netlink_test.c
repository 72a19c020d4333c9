// SPDX-License-Identifier: GPL-2.0
/* Requests that the module must refuse, with a reason and with no change; watching. */
#include <linux/genetlink.h>

#include "rig_fixture.h"
#include "sim/sim.h"

#define FRAMES 64

static u8 zeros[FRAMES];

static void load_something(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self)
{
	struct pmukit_sim_replay replay = {
		.size = sizeof(replay),
		.trace = PMUKIT_SIM_ETM_FRAMES,
		.cpu = -1,
		.data = zeros,
		.data_size = sizeof(zeros),
	};

	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
}

static void expect_no_change(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self)
{
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	EXPECT_EQ(1, rig_nr_pmus(self->sim));
	ASSERT_EQ(0, rig_open(&capture, "test_pmu/stream=2/u"));
	EXPECT_TRUE(rig_collect(&capture, FRAMES));
	EXPECT_EQ(0, memcmp(zeros, capture.trace.items, FRAMES));
	EXPECT_EQ(0, capture.flags);
	EXPECT_EQ(FRAMES, rig_counters(self->sim, "test_pmu").loaded);
}

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

TEST_F(module, bad_descriptions_are_explained)
{
	const struct {
		int code;
		const char *reason;
		struct pmukit_sim_description description;
	} cases[] = {
		{ EEXIST, "'test_pmu' is already", { .name = "test_pmu" } },
		{ EEXIST, "'software' is already", { .name = "software" } },
		{ EEXIST, "'platform' is already", { .name = "platform" } },
		{ EINVAL, "names no PMU", {} },
		{ EINVAL, "bad PMU name ''", { .name = "" } },
		{ EINVAL, "bad PMU name 'a/b'", { .name = "a/b" } },
		{ EINVAL, "bad PMU name '..'", { .name = ".." } },
		{ EINVAL, "no model 'pt'", { .name = "x", .model = "pt" } },
		{ EINVAL, "not NAME=VALUE", { .name = "x", .formats = LIST("config:1") } },
		{ EINVAL, "bad format name", { .name = "x", .formats = LIST("a b=config:1") } },
		{ EINVAL,
		  "must start with config",
		  { .name = "x", .formats = LIST("a=config5:1") } },
		{ EINVAL, "from 0 to 63", { .name = "x", .formats = LIST("a=config:64") } },
		{ EINVAL, "from 0 to 63", { .name = "x", .formats = LIST("a=config:1,") } },
		{ EINVAL, "from 0 to 63", { .name = "x", .formats = LIST("a=config:4294967297") } },
		{ EINVAL, "low to high", { .name = "x", .formats = LIST("a=config:9-8") } },
		{ EINVAL, "by commas", { .name = "x", .formats = LIST("a=config:1 2") } },
		{ EINVAL, "one word", { .name = "x", .formats = LIST("a=config:1 config1:2") } },
		{ EINVAL,
		  "given twice",
		  { .name = "x", .formats = LIST("a=config:1", "a=config:2") } },
		{ EINVAL, "control character", { .name = "x", .aliases = LIST("a=b\nc") } },
		{ EINVAL, "module's own", { .name = "x", .caps = LIST("simulated=0") } },
		{ EINVAL, "no option 'colour'", { .name = "x", .options = LIST("colour=red") } },
		{ EINVAL, "not a list of CPUs", { .name = "x", .cpus = "9999" } },
		{ EINVAL, "not a list of CPUs", { .name = "x", .cpus = "" } },
		{ EINVAL, "made by perf", { .name = "x", .files = LIST("type=3") } },
		{ EINVAL, "made by perf", { .name = "x", .files = LIST("power/async=3") } },
		{ EINVAL, "made by perf", { .name = "x", .files = LIST("cpu7/a=3") } },
		{ EINVAL, "bad file name '..'", { .name = "x", .files = LIST("../a=3") } },
		{ EINVAL, "bad file name 'b/c'", { .name = "x", .files = LIST("a/b/c=3") } },
		{ EINVAL, "and a directory", { .name = "x", .files = LIST("a=3", "a/b=4") } },
		{ EINVAL, "and a directory", { .name = "x", .files = LIST("a/b=3", "a=4") } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmukit_sim_description description = cases[i].description;

		description.size = sizeof(description);
		EXPECT_REFUSAL(cases[i].code, cases[i].reason,
			       pmukit_sim_create(self->sim, &description, &self->err));
	}
	EXPECT_EQ(1, rig_nr_pmus(self->sim));
	EXPECT_NE(0, access("/sys/bus/event_source/devices/x", F_OK));
	EXPECT_REFUSAL(ENODEV, "no test PMU 'software'",
		       pmukit_sim_destroy(self->sim, "software", &self->err));
}

/* Release 0.1 sends version 1, reads only the ACK, and leaves the padding of its structure unset. */
TEST_F(module, a_released_client_still_works)
{
	struct request request = request_new(TEST_PMU_CMD_CREATE, NLM_F_ACK, "a/b");
	struct pmukit_sim_description description;
	struct link *link = &self->sim->link;
	struct nlmsghdr *message = (struct nlmsghdr *)request.bytes.items;
	const char *end = "after the first also '.' or '-'";

	message->nlmsg_type = link->family;
	((struct genlmsghdr *)mnl_nlmsg_get_payload(message))->version = 1;
	ASSERT_LT(0, mnl_socket_sendto(link->socket, message, message->nlmsg_len));
	ASSERT_EQ(1, link_receive(link, 0, NULL));
	message = (struct nlmsghdr *)link->buffer;
	EXPECT_EQ(NLMSG_ERROR, message->nlmsg_type);
	EXPECT_NE(NULL, memmem(message, message->nlmsg_len, end, strlen(end)));
	EXPECT_EQ(0, link_receive(link, 0, NULL));

	memset(&description, 0xff, sizeof(description));
	memset(&description, 0, offsetof(typeof(description), strict) + sizeof(bool));
	description.size = offsetof(typeof(description), counters);
	description.name = "a/b";
	EXPECT_REFUSAL(EINVAL, end, pmukit_sim_create(self->sim, &description, &self->err));
	description.name = "old";
	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	EXPECT_EQ(0, rig_counters(self->sim, "old").counters);
}

TEST_F(module, bad_loads_are_explained)
{
	const struct pmukit_sim_tracer unknown = { 0, &(struct pmukit_sim_value){ "trcfoo", 1 },
						   1 };
	const struct pmukit_sim_tracer wide = { 0, &(struct pmukit_sim_value){ "etmcr", BIT(32) },
						1 };
	const struct {
		int code;
		const char *reason;
		struct pmukit_sim_replay replay;
	} cases[] = {
		{ EINVAL, "no bytes", {} },
		{ EINVAL, "whole frames", { .data_size = 17 } },
		{ EINVAL,
		  "whole frames",
		  { .data_size = 32, .breaks = &(size_t){ 3 }, .nr_breaks = 1 } },
		{ EINVAL,
		  "within the data",
		  { .data_size = 32, .breaks = &(size_t){ 48 }, .nr_breaks = 1 } },
		{ EINVAL, "one frame", { .data_size = 32, .chunk = 15 } },
		{ EINVAL, "no CPU 999", { .data_size = 32, .cpu = 999 } },
		{ EINVAL,
		  "no register 'trcfoo'",
		  { .data_size = 32, .tracers = &unknown, .nr_tracers = 1 } },
		{ ERANGE, "too wide", { .data_size = 32, .tracers = &wide, .nr_tracers = 1 } },
	};

	load_something(_metadata, self);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmukit_sim_replay replay = cases[i].replay;

		replay.size = sizeof(replay);
		replay.trace = PMUKIT_SIM_ETM_FRAMES;
		replay.data = zeros;
		EXPECT_REFUSAL(cases[i].code, cases[i].reason,
			       pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
	}
	expect_no_change(_metadata, self);
}

TEST_F(module, malformed_messages_change_nothing)
{
	static char long_text[TEST_PMU_MAX_TEXT + 2];
	static const struct {
		u8 command;
		u16 type;
		const void *payload;
		size_t size;
	} wrongs[] = {
		{ 0, TEST_PMU_A_LOOP, "", 0 },
		{ 200, TEST_PMU_A_LOOP, "", 0 },
		{ TEST_PMU_CMD_LIST, TEST_PMU_A_LOOP, "", 0 },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_NAME, "unended", 4 },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_NAME, long_text + TEST_PMU_MAX_TEXT - 63, 65 },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_CAP, long_text, sizeof(long_text) },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_SEED, "\1\0\0", 4 },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_STRICT, "1", 1 },
		{ TEST_PMU_CMD_CREATE, TEST_PMU_A_DATA, "1", 1 },
		{ TEST_PMU_CMD_DESTROY, TEST_PMU_A_MAX + 1, "", 0 },
		{ TEST_PMU_CMD_DESTROY, TEST_PMU_A_UNSPEC, "", 0 },
		{ TEST_PMU_CMD_LOAD, TEST_PMU_A_DATA, "bytes", 5 },
		{ TEST_PMU_CMD_LOAD, TEST_PMU_A_TRACE, "\7\0\0", 4 },
		{ TEST_PMU_CMD_LOAD, TEST_PMU_A_TRACER | NLA_F_NESTED, "\377\0\34", 4 },
		{ TEST_PMU_CMD_FAULT, TEST_PMU_A_FAULT, "\77\0\0", 4 },
		{ TEST_PMU_CMD_FAULT, TEST_PMU_A_ONE_IN, "\0\0\0", 4 },
		{ TEST_PMU_CMD_FAULT, TEST_PMU_A_ERROR, "\0\2\0", 4 },
		{ TEST_PMU_CMD_FAULT, TEST_PMU_A_ERROR, "\1\0\0", 4 },
	};
	struct request request;
	int status;

	memset(long_text, 'x', sizeof(long_text) - 1);
	long_text[TEST_PMU_MAX_TEXT - 64] = '=';
	load_something(_metadata, self);
	for (size_t i = 0; i < ARRAY_SIZE(wrongs); i++) {
		request = request_new(wrongs[i].command, NLM_F_ACK,
				      wrongs[i].command == TEST_PMU_CMD_CREATE ? "new" :
										 "test_pmu");
		request_put(&request, wrongs[i].type, wrongs[i].payload, wrongs[i].size);
		status = link_call(&self->sim->link, &request, NULL, NULL, NULL);
		EXPECT_GT(0, status) TH_LOG("message %zu was accepted", i);
	}
	/* An attribute that claims more than the message holds. */
	request = request_new(TEST_PMU_CMD_DESTROY, NLM_F_ACK, "test_pmu");
	request.bytes.items[MNL_NLMSG_HDRLEN + GENL_HDRLEN] = 200;
	EXPECT_EQ(-EINVAL, link_call(&self->sim->link, &request, NULL, NULL, NULL));
	expect_no_change(_metadata, self);
}

TEST_F(module, an_unprivileged_caller_changes_nothing_and_sees_only_its_own)
{
	struct pmukit_sim_description description = { .size = sizeof(description), .name = "mine" };
	struct pmukit_sim_fault fault = { .size = sizeof(fault), .kind = PMUKIT_SIM_REFUSE_OPEN };
	const struct pmukit_sim_event *event;

	ASSERT_EQ(0, system("echo 2 >/proc/sys/kernel/perf_event_paranoid"));
	load_something(_metadata, self);
	ASSERT_EQ(0, close(rig_event("test_pmu/tag=1/", 0, -1, 0)));
	ASSERT_EQ(0, seteuid(RIG_NOBODY));
	EXPECT_REFUSAL(EPERM, "CAP_SYS_ADMIN",
		       pmukit_sim_create(self->sim, &description, &self->err));
	EXPECT_REFUSAL(EPERM, "root", pmukit_sim_destroy(self->sim, "test_pmu", &self->err));
	EXPECT_REFUSAL(EPERM, "root", pmukit_sim_load(self->sim, "test_pmu", NULL, &self->err));
	EXPECT_REFUSAL(EPERM, "root", pmukit_sim_fault(self->sim, "test_pmu", &fault, &self->err));
	EXPECT_REFUSAL(ENOENT, "other users'",
		       pmukit_sim_seen(self->sim, "test_pmu", &event, &self->err));
	ASSERT_DONE(pmukit_sim_watch(self->sim, NULL, &self->err));
	expect_no_change(_metadata, self);

	ASSERT_EQ(0, seteuid(0));
	ASSERT_EQ(0, close(rig_event("test_pmu/tag=1/", 0, -1, 0)));
	ASSERT_EQ(0, seteuid(RIG_NOBODY));
	ASSERT_DONE(pmukit_sim_seen(self->sim, "test_pmu", &event, &self->err));
	EXPECT_EQ(2, event->sequence);
	ASSERT_EQ(1, pmukit_sim_next(self->sim, 0, &event, NULL));
	EXPECT_EQ(RIG_NOBODY, event->uid);
	EXPECT_EQ(0, pmukit_sim_next(self->sim, 0, &event, NULL));

	for (int i = 1; i < TEST_PMU_MAX_USER_WATCHES; i++)
		ASSERT_DONE(pmukit_sim_watch(pmukit_sim_open(NULL), NULL, &self->err));
	EXPECT_REFUSAL(ENOSPC, "64 watches",
		       pmukit_sim_watch(pmukit_sim_open(NULL), NULL, &self->err));
	pmukit_sim_close(self->sim);
	ASSERT_DONE(pmukit_sim_watch(pmukit_sim_open(NULL), NULL, &self->err));
}

TEST_F(module, a_watch_reports_opens_loss_and_the_end)
{
	struct pmukit_sim_description description = { .size = sizeof(description),
						      .name = "watched" };
	const struct pmukit_sim_event *event;
	int tiny = 1;

	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	ASSERT_DONE(pmukit_sim_watch(self->sim, "watched", &self->err));
	ASSERT_EQ(0, close(rig_event("test_pmu//", 0, -1, 0)));
	ASSERT_EQ(0, close(rig_event("watched/period=77/", -1, 1, 0)));
	ASSERT_EQ(1, pmukit_sim_next(self->sim, 0, &event, NULL));
	EXPECT_STREQ("watched", event->pmu);
	EXPECT_EQ(getpid(), event->pid);
	EXPECT_EQ(1, event->cpu);
	EXPECT_EQ(77, event->period);

	setsockopt(mnl_socket_get_fd(self->sim->watch.socket), SOL_SOCKET, SO_RCVBUF, &tiny,
		   sizeof(tiny));
	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, close(rig_event("watched//", 0, -1, 0)));
	EXPECT_EQ(-ENOBUFS, pmukit_sim_next(self->sim, 0, &event, NULL));
	while (pmukit_sim_next(self->sim, 0, &event, NULL) == 1)
		EXPECT_EQ(-1, event->cpu);
	ASSERT_DONE(pmukit_sim_destroy(self->sim, "watched", &self->err));
	EXPECT_EQ(-ENODEV, pmukit_sim_next(self->sim, 0, &event, NULL));
}

TEST_HARNESS_MAIN
