// SPDX-License-Identifier: GPL-2.0
/* Netlink requests: well-formed ones in a random order, and garbled ones. */
#include <err.h>
#include <linux/genetlink.h>
#include <unistd.h>

#include "sim/sim.h"
#include "stress.h"

static u8 noise[64 << 10];

static const char *any_pmu(struct worker *worker)
{
	return pmu_names[roll(worker, NR_PMUS)];
}

static const char *passing_pmu(struct worker *worker)
{
	return pmu_names[FIRST_PASSING_PMU + roll(worker, NR_PMUS - FIRST_PASSING_PMU)];
}

static const u8 *fresh_noise(struct worker *worker)
{
	for (int i = 0; i < 64; i++)
		put_le64(noise + roll(worker, sizeof(noise) >> roll(worker, 8) >> 3) * 8,
			 random_next(&worker->random));
	return noise;
}

static int create(struct worker *worker, struct pmukit_sim *sim)
{
	static const char *const models[] = { "generic", "spe", "etm", "core", "uncore" };
	static const char *const cpus[] = { NULL, NULL, "0", "1" };
	static const char *const formats[] = {
		"wide=config2:0-63",
		"tag=config1:9,63",
		"stream=config:5,50",
		"seed=config:0-9",
		NULL,
	};
	struct pmukit_sim_description description = { .size = sizeof(description) };

	description.name = passing_pmu(worker);
	description.model = pick(worker, models);
	description.cpus = pick(worker, cpus);
	description.formats = &pick(worker, formats);
	description.aliases = formats + 3;
	description.seed = random_next(&worker->random);
	description.scramble = one_in(worker, 2);
	description.counters = one_in(worker, 2) ? 0 : roll(worker, 3);
	description.strict = one_in(worker, 2);
	endanger(worker, 300);
	return pmukit_sim_create(sim, &description, NULL);
}

static int load(struct worker *worker, struct pmukit_sim *sim)
{
	static const char *const names[] = { "trctraceidr", "trcconfigr", "trcidr0", "etmidr" };
	struct pmukit_sim_value value = { pick(worker, names), 0x10 };
	struct pmukit_sim_tracer tracer = { (int)roll(worker, 5) - 1, &value, 1 };
	struct pmukit_sim_replay replay = { .size = sizeof(replay), .tracers = &tracer };
	size_t cut;

	replay.trace = 1 + roll(worker, PMUKIT_SIM_ETM_RAW);
	replay.cpu = (int)roll(worker, 3) - 1;
	replay.data = fresh_noise(worker);
	replay.data_size = 16 * (1 + roll(worker, sizeof(noise) / 16));
	cut = 16 * roll(worker, replay.data_size / 16 + 1);
	replay.breaks = &cut;
	replay.nr_breaks = roll(worker, 2);
	replay.nr_tracers = replay.trace != PMUKIT_SIM_SPE && one_in(worker, 2);
	replay.rate = one_in(worker, 2) ? 0 : BIT(roll(worker, 64));
	replay.chunk = one_in(worker, 2) ? 0 : roll(worker, BIT(roll(worker, 16)));
	replay.loop = one_in(worker, 2);
	endanger(worker, 60);
	/* Unload often, or the live sources would never run. */
	return pmukit_sim_load(sim, any_pmu(worker), one_in(worker, 3) ? &replay : NULL, NULL);
}

static int set_fault(struct worker *worker, struct pmukit_sim *sim)
{
	struct pmukit_sim_fault fault = { .size = sizeof(fault) };

	fault.kind = 1 + roll(worker, PMUKIT_SIM_NEVER_SCHEDULE);
	fault.seed = random_next(&worker->random);
	if (one_in(worker, 2))
		fault.at = 1 + roll(worker, 4);
	else
		fault.one_in = 1 + roll(worker, 8);
	return pmukit_sim_fault(sim, any_pmu(worker), one_in(worker, 3) ? NULL : &fault, NULL);
}

static void check_visible(const struct pmukit_sim_event *event)
{
	if (event && geteuid() && event->uid != geteuid())
		errx(1, "user %u saw an event of user %u", geteuid(), event->uid);
}

static int look(struct worker *worker, struct pmukit_sim *sim)
{
	const struct pmukit_sim_event *event;
	const struct pmukit_sim_pmu *first;
	int status;

	endanger(worker, 20);
	status = pmukit_sim_list(sim, &first, NULL);
	pmukit_sim_seen(sim, any_pmu(worker), &event, NULL);
	check_visible(event);
	pmukit_sim_seen_before(sim, any_pmu(worker), roll(worker, 300), &event, NULL);
	check_visible(event);
	if (!pmukit_sim_watch(sim, one_in(worker, 2) ? NULL : any_pmu(worker), NULL)) {
		pmukit_sim_next(sim, (int)roll(worker, 100), &event, NULL);
		check_visible(event);
	}
	return status;
}

static int destroy(struct worker *worker, struct pmukit_sim *sim)
{
	struct pmukit_sim_fault unplug = { .size = sizeof(unplug), .kind = PMUKIT_SIM_UNPLUG };

	if (one_in(worker, 3))
		return pmukit_sim_fault(sim, passing_pmu(worker), &unplug, NULL);
	return pmukit_sim_destroy(sim, passing_pmu(worker), NULL);
}

bool control_something(struct worker *worker)
{
	static typeof(look) *const actions[] = { create, destroy, load, set_fault, look };
	typeof(look) *action = pick(worker, actions);
	struct pmukit_sim *sim = pmukit_sim_open(NULL);
	bool accepted = sim && !action(worker, sim);

	make_safe(worker);
	if (accepted && geteuid() && action != look)
		errx(1, "an unprivileged user changed something");
	pmukit_sim_close(sim);
	usleep(roll(worker, 100000));
	return accepted;
}

static void put_random_attributes(struct worker *worker, struct request *request, int depth)
{
	static const char *const texts[] = { "spe", "a=config:1", "trcidr0", "0-1", "=",
					     "",    "tag=1:2",	  "a/b=c",   ",:" };

	while (!one_in(worker, 3)) {
		u16 type = roll(worker, TEST_PMU_A_MAX + 2);
		size_t nest;

		if (type == TEST_PMU_A_NAME && !depth)
			continue;
		if (depth < 2 && (type == TEST_PMU_A_TRACER || type == TEST_PMU_A_VALUE)) {
			nest = request_begin_nest(request, type);
			put_random_attributes(worker, request, depth + 1);
			request_end_nest(request, nest);
		} else if (type < TEST_PMU_A_SEED || type == TEST_PMU_A_EVENT_RATE ||
			   type == TEST_PMU_A_FILE || type == TEST_PMU_A_TERMS) {
			request_put_string(request, type, pick(worker, texts));
		} else if (one_in(worker, 2)) {
			request_put_u32(request, type, roll(worker, 8));
		} else {
			request_put(request, type, fresh_noise(worker), 8 * roll(worker, 3));
		}
	}
}

bool garble_a_request(struct worker *worker)
{
	struct pmukit_sim *sim = pmukit_sim_open(NULL);
	u8 command = roll(worker, TEST_PMU_CMD_ADD + 2);
	struct request request = request_new(command, NLM_F_ACK, passing_pmu(worker));
	size_t named = request.bytes.nr;
	bool accepted = false;

	if (command == TEST_PMU_CMD_LOAD) {
		request_put_u32(&request, TEST_PMU_A_TRACE,
				1 + roll(worker, TEST_PMU_TRACE_ETM_RAW));
		request_put(&request, TEST_PMU_A_DATA, fresh_noise(worker), roll(worker, 100));
	}
	put_random_attributes(worker, &request, 0);
	if (request.bytes.nr > named && one_in(worker, 4))
		request.bytes.items[named + roll(worker, request.bytes.nr - named)] ^=
			BIT(roll(worker, 8));
	if (sim)
		accepted = !link_call(&sim->link, &request, NULL, NULL, NULL);
	array_free(&request.bytes);
	pmukit_sim_close(sim);
	usleep(roll(worker, 50000));
	return accepted;
}
