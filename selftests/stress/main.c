// SPDX-License-Identifier: GPL-2.0
/*
 * stress SEED SECONDS RELOADS: sets workers against the module in rounds. After each round the
 * byte counters must balance and the module must unload. The seed fixes each worker's choices,
 * but not how the workers interleave. $ONLY, a regular expression, chooses among the workers.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

#define SECOND	     UINT64_C(1000000000)
#define ROUND	     (60 * SECOND)
#define HUNG_SECONDS 300

const char *const pmu_names[NR_PMUS] = {
	"test_pmu", "arm_spe_0", "cs_etm", "passing_a", "passing_b", "passing_c",
};

static const char *const parameter_sets[] = {
	"models=spe,etm",
	"models=spe pmu=name=cs_etm;model=etm;option=tracer=ete",
	"models=etm pmu=name=arm_spe_0;model=spe;scramble=3 pmu=name=test_pmu;scramble=4;strict",
};

void endanger(struct worker *worker, unsigned int span)
{
	if (worker->fail_nth >= 0 && one_in(worker, 3))
		dprintf(worker->fail_nth, "%" PRIu64, 1 + roll(worker, span));
}

void make_safe(struct worker *worker)
{
	if (worker->fail_nth >= 0)
		dprintf(worker->fail_nth, "0");
}

static bool toggle_a_cpu(struct worker *worker)
{
	int cpu = 1 + (int)roll(worker, sysconf(_SC_NPROCESSORS_CONF) - 1);
	u64 start, now;
	bool done;

	usleep(roll(worker, 6000000));
	start = rig_now();
	done = !rig_set_online(cpu, false);
	usleep(roll(worker, 100000));
	while (rig_set_online(cpu, true) == -EBUSY)
		usleep(10000);
	/* Hotplug stops the others, for seconds on a debug kernel; let them have most of the time. */
	now = rig_now();
	if (now < worker->deadline)
		sleep(min(4 * (now - start), worker->deadline - now) / SECOND);
	return done;
}

static bool try_to_reload(struct worker *worker)
{
	usleep(roll(worker, 500000));
	/* Success clears the counters and the PMUs, so leave most rounds alone. */
	if (worker->round % 4 != 3 || rig_unload())
		return false;
	endanger(worker, 1000);
	rig_load(pick(worker, parameter_sets));
	make_safe(worker);
	/* In case that one failed. */
	rig_load(parameter_sets[0]);
	return true;
}

static const struct role {
	const char *name;
	bool (*act)(struct worker *worker);
	bool unprivileged;
	bool allocations_fail;
} roles[] = {
	{ "trace", trace_something, false, false },
	{ "trace, failing allocations", trace_something, false, true },
	{ "trace, unprivileged", trace_something, true, false },
	{ "count", count_something, false, false },
	{ "count, failing allocations", count_something, false, true },
	{ "count, unprivileged", count_something, true, false },
	{ "control", control_something, false, false },
	{ "control, failing allocations", control_something, false, true },
	{ "control, unprivileged", control_something, true, false },
	{ "garbled netlink", garble_a_request, false, false },
	{ "CPU hotplug", toggle_a_cpu, false, false },
	{ "reload while in use", try_to_reload, false, true },
};

static bool is_chosen(const struct role *role)
{
	const char *only = getenv("ONLY");
	regex_t pattern;
	bool chosen;

	if (regcomp(&pattern, only ?: "", REG_EXTENDED | REG_NOSUB))
		errx(2, "'%s' is not a regular expression", only);
	chosen = !regexec(&pattern, role->name, 0, NULL, 0);
	regfree(&pattern);
	return chosen;
}

/* Shared with the workers. */
struct totals {
	u64 tried[ARRAY_SIZE(roles)];
	u64 accepted[ARRAY_SIZE(roles)];
	u64 produced, delivered, dropped, faults;
	u64 reloads;
};

static void work(size_t index, struct worker *worker, struct totals *totals)
{
	const struct role *role = &roles[index];

	if (!is_chosen(role))
		_exit(0);
	worker->fail_nth = -1;
	if (role->allocations_fail)
		worker->fail_nth = open("/proc/thread-self/fail-nth", O_WRONLY | O_CLOEXEC);
	/* Changing user forbids perf to attach to our children, unless we allow it again. */
	if (role->unprivileged &&
	    (setgid(RIG_NOBODY) || setuid(RIG_NOBODY) || prctl(PR_SET_DUMPABLE, 1)))
		err(1, "cannot drop privilege");
	do {
		totals->tried[index]++;
		totals->accepted[index] += role->act(worker);
	} while (rig_now() < worker->deadline);
	_exit(0);
}

static void check_counters(struct totals *totals)
{
	struct pmukit_error error;
	struct pmukit_sim *sim = pmukit_sim_open(&error);
	const struct pmukit_sim_pmu *pmu;

	if (!sim || pmukit_sim_list(sim, &pmu, &error))
		errx(1, "%s", error.message);
	for (; pmu; pmu = pmu->next) {
		if (pmu->events)
			errx(1, "%s still has %" PRIu32 " events", pmu->name, pmu->events);
		if (pmu->produced != pmu->delivered + pmu->dropped)
			errx(1,
			     "%s produced %" PRIu64 " bytes, but delivered %" PRIu64
			     " and dropped %" PRIu64,
			     pmu->name, pmu->produced, pmu->delivered, pmu->dropped);
		totals->produced += pmu->produced;
		totals->delivered += pmu->delivered;
		totals->dropped += pmu->dropped;
		totals->faults += pmu->faults;
	}
	pmukit_sim_close(sim);
}

/* The workers are left as they are, for whoever looks into it. */
static void give_up(int signal)
{
	static const char message[] = "stress: a worker hung\n";

	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

static void run_workers(struct worker *seeds, struct totals *totals)
{
	pid_t pids[ARRAY_SIZE(roles)];
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		struct worker worker = {
			.random = random_next(&seeds->random),
			.deadline = seeds->deadline,
			.round = totals->reloads,
		};

		pids[i] = fork();
		if (pids[i] < 0)
			err(1, "fork");
		if (!pids[i])
			work(i, &worker, totals);
	}
	signal(SIGALRM, give_up);
	alarm(HUNG_SECONDS);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (waitpid(pids[i], &status, 0) < 0 || status)
			errx(1, "worker '%s' failed (wait status %#x)", roles[i].name, status);
	}
	/* The orphans of killed children hold inherited events. */
	while (wait(NULL) > 0)
		continue;
	alarm(0);
}

static void reload_around(struct worker *seeds, struct totals *totals, bool with_workers)
{
	int status = rig_load(pick(seeds, parameter_sets));

	if (status)
		errx(1, "cannot load the module: %s", strerror(-status));
	if (with_workers) {
		run_workers(seeds, totals);
		check_counters(totals);
	}
	status = rig_unload();
	if (status)
		errx(1, "cannot unload the module: %s", strerror(-status));
	totals->reloads++;
}

static void report(const struct totals *totals)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		printf("%-30s %8" PRIu64 " tried %8" PRIu64 " accepted\n", roles[i].name,
		       totals->tried[i], totals->accepted[i]);
	printf("%" PRIu64 " reloads; %" PRIu64 " faults; %" PRIu64 " bytes produced = %" PRIu64
	       " delivered + %" PRIu64 " dropped\n",
	       totals->reloads, totals->faults, totals->produced, totals->delivered,
	       totals->dropped);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (!totals->tried[i] || roles[i].unprivileged || roles[i].allocations_fail)
			continue;
		if (roles[i].act == count_something && !totals->accepted[i])
			errx(1, "nothing was counted, so little was tested; run for longer");
		if (roles[i].act == trace_something && !totals->delivered)
			errx(1, "no trace flowed, so little was tested; run for longer");
	}
}

int main(int argc, char **argv)
{
	struct totals *totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct worker seeds = { .fail_nth = -1 };
	u64 end;

	if (argc == 3 && !strcmp(argv[1], "victim"))
		return victim(strtoull(argv[2], NULL, 0));
	if (argc != 4 || totals == MAP_FAILED)
		errx(2, "usage: stress SEED SECONDS RELOADS");
	seeds.random = strtoull(argv[1], NULL, 0);
	end = rig_now() + strtoull(argv[2], NULL, 0) * SECOND;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (u64 now = rig_now(); now < end; now = rig_now()) {
		seeds.deadline = min(now + ROUND, end);
		reload_around(&seeds, totals, true);
	}
	while (totals->reloads < strtoull(argv[3], NULL, 0))
		reload_around(&seeds, totals, false);
	report(totals);
	return 0;
}
