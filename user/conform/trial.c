// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <pmukit/sim.h>

#include "conform/tool.h"
#include "conform/trial.h"

#define TICK_MS 20
/* A dead process's events close a little after it does. */
#define DESTROY_TICKS 250

struct stage {
	struct pmukit_sim *sim;
	char names[MAX_TRIAL_PMUS][TEST_PMU_MAX_NAME + 1]; /* empty for a PMU that was not made */
	struct disguise disguises[MAX_TRIAL_PMUS];
	size_t nr_disguises;
};

static int create_pmu(struct stage *stage, const struct trial_plan *plan, size_t index,
		      struct pmukit_error *err)
{
	const struct trial_pmu *pmu = &plan->pmus[index];
	struct pmukit_sim_description description = clone_describe(&pmu->description);
	char *name = stage->names[index];
	int ret;

	description.scramble = plan->scramble;
	description.seed = plan->seed;
	if (pmu->moved.nr)
		description.formats = (const char *const *)pmu->moved.items;
	ret = pmukit_sim_create(stage->sim, &description, err);
	snprintf(name, sizeof(stage->names[0]), "%s", description.name);
	if (ret == -EEXIST) {
		snprintf(name, sizeof(stage->names[0]), "conform%d_%zu", getpid(), index);
		description.name = name;
		ret = pmukit_sim_create(stage->sim, &description, err);
	}
	if (ret) {
		*name = '\0';
		return ret;
	}
	stage->disguises[stage->nr_disguises++] = (struct disguise){ name, pmu->description.name };
	return 0;
}

static int destroy_pmu(struct stage *stage, const char *name, struct pmukit_error *err)
{
	for (int tick = 0; tick < DESTROY_TICKS; tick++) {
		if (!pmukit_sim_destroy(stage->sim, name, NULL))
			return 0;
		usleep(TICK_MS * 1000);
	}
	return pmukit_sim_destroy(stage->sim, name, err);
}

static int read_layouts(struct trial *trial, const struct stage *stage, struct pmukit_error *err)
{
	trial->sysfs = pmukit_sysfs_open("/sys", err);
	for (size_t i = 0; trial->sysfs && i < MAX_TRIAL_PMUS; i++) {
		if (!*stage->names[i])
			continue;
		trial->seen[i].pmu = pmukit_sysfs_pmu(trial->sysfs, stage->names[i], err);
		if (!trial->seen[i].pmu)
			return -ENODEV;
		if (trial->seen[i].pmu->fields.nr > TEST_PMU_MAX_FIELDS)
			return error_set(err, E2BIG, "%s has over %d fields", stage->names[i],
					 TEST_PMU_MAX_FIELDS);
	}
	return trial->sysfs ? 0 : -ENODEV;
}

static int add_sighting(struct observation *seen, const struct pmukit_sim_event *event,
			struct pmukit_error *err)
{
	struct sighting sighting = {};

	for (size_t i = 0; i < NR_CONFIGS; i++)
		sighting.attr.words[attr_configs[i]] = event->config[i];
	array_for_each(earlier, &seen->events) {
		if (!memcmp(earlier->attr.words, sighting.attr.words, sizeof(sighting.attr.words)))
			return 0;
	}
	for (size_t i = 0; i < event->nr_fields; i++) {
		const struct pmu_field *field = pmu_field(seen->pmu, event->fields[i].name);

		if (field)
			sighting.values[field - seen->pmu->fields.items] = event->fields[i].value;
	}
	if (seen->events.nr == MAX_SIGHTINGS)
		return error_set(err, E2BIG, "the tool opened over %d different events",
				 MAX_SIGHTINGS);
	if (!array_reserve(&seen->events, 1))
		return error_nomem(err);
	seen->events.items[seen->events.nr++] = sighting;
	return 0;
}

/* Returns 1 if an open came within @wait_ms. */
static int take_open(struct trial *trial, struct stage *stage, int wait_ms,
		     struct pmukit_error *err)
{
	const struct pmukit_sim_event *event;
	int ret = pmukit_sim_next(stage->sim, wait_ms, &event, err);

	if (ret <= 0)
		return ret;
	for (size_t i = 0; i < MAX_TRIAL_PMUS; i++) {
		if (!strcmp(event->pmu, stage->names[i]))
			return add_sighting(&trial->seen[i], event, err) ?: 1;
	}
	snprintf(trial->other_pmu, sizeof(trial->other_pmu), "%s", event->pmu);
	return 1;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static int watch_tool(struct trial *trial, struct stage *stage, const struct tool *tool,
		      unsigned int timeout, struct pmukit_error *err)
{
	time_t deadline = seconds_now() + timeout;

	for (;;) {
		/* Asked first, so that the queue is emptied once more after the end. */
		bool ended = tool_has_ended(tool);
		int ret = take_open(trial, stage, ended ? 0 : TICK_MS, err);
		sigset_t pending;

		if (ret < 0 || (ended && !ret))
			return ret;
		sigemptyset(&pending);
		sigpending(&pending);
		if (!sigisemptyset(&pending))
			return error_set(err, EINTR, "interrupted");
		trial->timed_out = seconds_now() > deadline;
		if (trial->timed_out)
			return 0;
	}
}

static int run_tool(struct trial *trial, struct stage *stage, const struct trial_plan *plan,
		    struct pmukit_error *err)
{
	struct tool tool;
	int ret = read_layouts(trial, stage, err);

	if (!ret)
		ret = pmukit_sim_watch(stage->sim, NULL, err);
	if (!ret)
		ret = tool_start(&tool, plan->argv, stage->disguises, stage->nr_disguises, err);
	if (ret)
		return ret;
	ret = watch_tool(trial, stage, &tool, plan->timeout, err);
	trial->status = tool_finish(&tool, trial->output, sizeof(trial->output));
	return ret;
}

int trial_run(struct trial *trial, const struct trial_plan *plan, struct pmukit_error *err)
{
	struct stage stage = { .sim = pmukit_sim_open(err) };
	int ret = 0;

	*trial = (struct trial){};
	if (!stage.sim)
		return -ENODEV;
	for (size_t i = 0; !ret && i < plan->nr_pmus; i++)
		ret = plan->pmus[i].left_out ? 0 : create_pmu(&stage, plan, i, err);
	if (!ret)
		ret = run_tool(trial, &stage, plan, err);
	for (size_t i = 0; i < stage.nr_disguises; i++) {
		int destroyed = destroy_pmu(&stage, stage.disguises[i].real, ret ? NULL : err);

		ret = ret ?: destroyed;
	}
	pmukit_sim_close(stage.sim);
	return ret;
}

void trial_free(struct trial *trial)
{
	for (size_t i = 0; i < MAX_TRIAL_PMUS; i++)
		array_free(&trial->seen[i].events);
	pmukit_sysfs_close(trial->sysfs);
}
