// SPDX-License-Identifier: MIT
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands.h"
#include "conform/layout.h"
#include "conform/verdict.h"
#include "event/sysfs.h"

#define DEFAULT_LAYOUTS 5
#define DEFAULT_TIMEOUT 120

struct request {
	struct trial_plan plan;
	struct clone_list options; /* for the PMUs that --model names */
	u64 first_seed;
	u64 nr_layouts;
	bool ladder;
};

static const char *const model_names[] = { "generic", "spe", "etm", NULL };
/* What tools call the PMU of each model. */
static const char *const model_pmus[] = { "test_pmu", "arm_spe_0", "cs_etm" };

/* In these, @reasons collects why a run failed, each with "; " before it. */
static void report_field(struct bytes *reasons, const struct pmu_field *own,
			 const struct pmu_field *moved, const struct field_verdict *verdict)
{
	static const char *const blames[] = {
		[BLAME_HARD_CODED] = "is hard-coded",
		[BLAME_MISPLACED] = "is misplaced",
		[BLAME_CHANGED] = "has changed",
	};

	cli_print("# %s moved from %s to %s, and the driver saw 0x%" PRIx64 ", not 0x%" PRIx64 "\n",
		  own->name, own->text, moved->text, verdict->seen, verdict->expected);
	bytes_printf(reasons, "; %s %s", own->name, blames[verdict->blame]);
}

static void report_pmu(struct bytes *reasons, const char *name, const struct observation *own,
		       const struct observation *now)
{
	size_t before = reasons->nr;
	struct verdict verdict;

	verdict_reach(&verdict, own, now);
	for (size_t i = 0; i < own->pmu->fields.nr; i++) {
		if (verdict.fields[i].blame)
			report_field(reasons, &own->pmu->fields.items[i],
				     &now->pmu->fields.items[i], &verdict.fields[i]);
	}
	for (unsigned int word = 0; word < ATTR_WORDS; word++) {
		if (verdict.stray[word])
			bytes_printf(reasons,
				     "; bits 0x%" PRIx64 " of %s are set outside any field",
				     verdict.stray[word], attr_word_name(word));
	}
	if (verdict.other_count)
		bytes_printf(reasons, "; %zu different events were opened, not %zu", now->events.nr,
			     own->events.nr);
	if (reasons->nr > before)
		bytes_printf(reasons, " on %s", name);
}

static void report_tool(struct bytes *reasons, struct trial *trial)
{
	char *rest = trial->output;

	if (trial->timed_out)
		bytes_printf(reasons, "; the tool did not end in time");
	else if (trial->status)
		bytes_printf(reasons, "; the tool ended with status %d", trial->status);
	else
		return;
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			cli_print("# tool: %s\n", line);
	}
}

static void report_other_pmu(struct bytes *reasons, const struct trial_plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->nr_pmus; i++) {
		if (plan->pmus[i].left_out || strcmp(plan->pmus[i].description.name, name) != 0)
			continue;
		bytes_printf(
			reasons,
			"; the tool reached %s itself and not its twin, so it did not take the type from sysfs",
			name);
		return;
	}
	bytes_printf(reasons, "; %s was opened, but is not under test: add --pmu %s", name, name);
}

/* The runs that follow the first, and how they have gone. */
struct series {
	struct trial_plan *plan;
	const struct trial *own;
	u64 number; /* of the last KTAP line */
	bool usable; /* the first run gave something to compare with */
	bool failed;
	struct pmukit_error err;
};

/* Prints the KTAP line of @trial; true if it passed. */
static bool report(struct series *series, const char *title, struct trial *trial)
{
	const struct trial_plan *plan = series->plan;
	struct bytes reasons = {};
	bool opened = false, passed;

	for (size_t i = 0; i < plan->nr_pmus; i++) {
		if (!series->own->seen[i].events.nr)
			continue;
		report_pmu(&reasons, plan->pmus[i].description.name, &series->own->seen[i],
			   &trial->seen[i]);
		opened = true;
	}
	report_tool(&reasons, trial);
	if (!opened)
		bytes_printf(&reasons, "; the tool opened no event on the PMUs under test");
	if (*trial->other_pmu)
		report_other_pmu(&reasons, plan, trial->other_pmu);
	passed = !reasons.nr;
	printf("%sok %" PRIu64 " %s", passed ? "" : "not ", ++series->number, title);
	cli_print("%s%s\n", passed ? "" : ":", passed ? "" : (char *)reasons.items + 1);
	fflush(stdout);
	array_free(&reasons);
	series->failed |= !passed;
	return passed;
}

static bool sets_a_field(const struct observation *seen)
{
	static const union event_attr empty;

	array_for_each(event, &seen->events) {
		if (memcmp(event->attr.words, empty.words, sizeof(empty.words)) != 0)
			return true;
	}
	return false;
}

/* Keeps the PMUs that the tool uses, and makes their aliases fit any layout. */
static int narrow_plan(struct series *series)
{
	for (size_t i = 0; i < series->plan->nr_pmus; i++) {
		const struct observation *seen = &series->own->seen[i];
		struct trial_pmu *pmu = &series->plan->pmus[i];

		pmu->left_out = !seen->events.nr;
		if (pmu->left_out)
			continue;
		series->usable = !series->own->status;
		if (!sets_a_field(seen))
			cli_print("# the tool sets no field of %s, so there is little to compare\n",
				  pmu->description.name);
		if (!layout_name_alias_fields(&pmu->description.aliases, seen->pmu))
			return error_nomem(&series->err);
	}
	return 0;
}

enum outcome {
	PASSED,
	FAILED,
	SKIPPED,
};

static enum outcome skip(struct series *series, const char *title, const char *reason)
{
	printf("ok %" PRIu64 " %s # SKIP %s\n", ++series->number, title, reason);
	return SKIPPED;
}

/* Returns an enum outcome, or a negative errno. */
static int try_layout(struct series *series, const char *title)
{
	struct trial trial;
	int ret;

	if (!series->usable)
		return skip(series, title, "nothing to compare with");
	ret = trial_run(&trial, series->plan, &series->err);
	if (!ret)
		ret = report(series, title, &trial) ? PASSED : FAILED;
	else if (ret == -EOPNOTSUPP && !series->plan->scramble)
		ret = skip(series, title, "this kernel lacks that word");
	trial_free(&trial);
	return ret;
}

static int try_rung(struct series *series, enum rung rung)
{
	struct trial_plan *plan = series->plan;
	int ret = 0;

	for (size_t i = 0; !ret && i < plan->nr_pmus; i++) {
		if (!plan->pmus[i].left_out &&
		    !layout_for_rung(&plan->pmus[i].moved, &series->own->seen[i], rung))
			ret = error_nomem(&series->err);
	}
	if (!ret)
		ret = try_layout(series, rung_names[rung]);
	for (size_t i = 0; i < plan->nr_pmus; i++)
		clone_list_free(&plan->pmus[i].moved);
	return ret;
}

static int climb_ladder(struct series *series)
{
	const char *reached = "own layout", *stopped = NULL;

	for (enum rung rung = 0; rung < NR_RUNGS; rung++) {
		int outcome = try_rung(series, rung);

		if (outcome < 0)
			return outcome;
		if (outcome == PASSED && !stopped)
			reached = rung_names[rung];
		else if (outcome == FAILED && !stopped)
			stopped = rung_names[rung];
	}
	if (stopped)
		printf("# the tool gets as far as '%s', and first fails at '%s'\n", reached,
		       stopped);
	else if (series->usable)
		printf("# the tool gets as far as '%s', the last that this kernel has\n", reached);
	return 0;
}

static int compare_layouts(struct request *request, struct trial *own)
{
	struct series series = { .plan = &request->plan, .own = own };
	char title[32];
	int ret;

	printf("KTAP version 1\n1..%" PRIu64 "\n",
	       1 + (request->ladder ? NR_RUNGS : 0) + request->nr_layouts);
	report(&series, "own layout", own);
	ret = narrow_plan(&series);
	if (!ret && request->ladder)
		ret = climb_ladder(&series);
	series.plan->scramble = true;
	for (u64 i = 0; ret >= 0 && i < request->nr_layouts; i++) {
		series.plan->seed = request->first_seed + i;
		snprintf(title, sizeof(title), "seed %" PRIu64, series.plan->seed);
		ret = try_layout(&series, title);
	}
	if (ret < 0)
		return cli_fail(&series.err);
	return series.failed ? STATUS_FAILED : STATUS_OK;
}

static int conform(struct request *request)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct pmukit_error err;
	struct trial own;
	sigset_t stops;
	int status;

	/* Held back, so that the PMUs are destroyed before we end. */
	sigemptyset(&stops);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction action;

		if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&stops, signals[i]);
	}
	sigprocmask(SIG_SETMASK, &stops, NULL);
	/* If it was inherited as ignored, the tool's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	status = trial_run(&own, &request->plan, &err) ? cli_fail(&err) :
							 compare_layouts(request, &own);
	trial_free(&own);
	return status;
}

/* Takes over @pmu, even on failure. One that is given again is kept once. */
static int add_pmu(struct trial_plan *plan, struct clone *pmu)
{
	bool known = false;

	for (size_t i = 0; i < plan->nr_pmus; i++)
		known |= !strcmp(plan->pmus[i].description.name, pmu->name);
	if (!known && plan->nr_pmus < MAX_TRIAL_PMUS) {
		plan->pmus[plan->nr_pmus++].description = *pmu;
		return STATUS_OK;
	}
	clone_free(pmu);
	return known ? STATUS_OK :
		       cli_usage("at most %d PMUs can be tried at once", MAX_TRIAL_PMUS);
}

static int add_model(struct request *request, size_t model)
{
	struct clone pmu = { .name = strdup(model_pmus[model]), .model = model_names[model] };
	bool made = pmu.name;

	array_for_each(option, &request->options)
		made = made && clone_list_set(&pmu.options, "%s", *option);
	if (made)
		return add_pmu(&request->plan, &pmu);
	clone_free(&pmu);
	return cli_error("out of memory");
}

/* @name is a PMU of this machine, or else a directory. */
static int add_clone(struct trial_plan *plan, const char *name)
{
	struct pmukit_error err;
	char path[PATH_MAX];
	struct clone pmu;

	snprintf(path, sizeof(path), "/sys/" SYSFS_PMUS "/%s", name);
	if (strchr(name, '/') || *name == '.' || access(path, F_OK)) {
		if (access(name, F_OK))
			return cli_error("'%s' is neither a PMU of this machine nor a directory",
					 name);
		snprintf(path, sizeof(path), "%s", name);
	}
	if (clone_read(&pmu, path, &err)) {
		clone_free(&pmu);
		return cli_fail(&err);
	}
	if (pmu.nr_left_out)
		cli_warn("%s: files were left out, the first because: %s", name,
			 pmu.left_out.message);
	return add_pmu(plan, &pmu);
}

static int read_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "ladder", no_argument, NULL, 'L' },
		{ "layouts", required_argument, NULL, 'l' },
		{ "model", required_argument, NULL, 'm' },
		{ "option", required_argument, NULL, 'o' },
		{ "pmu", required_argument, NULL, 'p' },
		{ "seed", required_argument, NULL, 's' },
		{ "timeout", required_argument, NULL, 't' },
		{},
	};
	struct trial_plan *plan = &request->plan;
	int option, status = STATUS_OK;
	u64 models = 0;

	while (!status && (option = cli_option(argc, argv, "+", options)) != -1) {
		if (option == 'L')
			request->ladder = true;
		else if (option == 'l')
			request->nr_layouts = cli_number("--layouts", optarg, 1, 10000);
		else if (option == 'm')
			models |= BIT(cli_choice("--model", optarg, model_names));
		else if (option == 'p')
			status = add_clone(plan, optarg);
		else if (option == 's')
			request->first_seed = cli_number("--seed", optarg, 0, UINT64_MAX);
		else if (option == 't')
			plan->timeout = cli_number("--timeout", optarg, 1, INT32_MAX);
		else if (!clone_list_set(&request->options, "%s", optarg))
			status = cli_error("out of memory");
	}
	if (status)
		return status;
	if (optind == argc)
		return cli_usage("give the tool to check after --");
	if (request->options.nr && !models)
		return cli_usage("--option needs --model");
	if (!models && !plan->nr_pmus)
		models = UINT64_MAX;
	for (size_t model = 0; !status && model < ARRAY_SIZE(model_pmus); model++)
		status = models & BIT(model) ? add_model(request, model) : STATUS_OK;
	if (!request->nr_layouts && !request->ladder)
		request->nr_layouts = DEFAULT_LAYOUTS;
	plan->argv = argv + optind;
	return status;
}

static int run_conform(int argc, char **argv)
{
	struct request request = { .plan.timeout = DEFAULT_TIMEOUT, .first_seed = 1 };
	int status = read_request(&request, argc, argv) ?: conform(&request);

	for (size_t i = 0; i < request.plan.nr_pmus; i++)
		clone_free(&request.plan.pmus[i].description);
	clone_list_free(&request.options);
	return status;
}

const struct command conform_command = {
	.name = "conform",
	.summary = "Check that another tool hard-codes no config bits",
	.help = "Usage: pmukit conform [OPTION]... -- TOOL [ARG]...\n"
		"\n"
		"Run TOOL against test PMUs, by default test_pmu, arm_spe_0 and cs_etm: first with their\n"
		"own layouts, then with scrambled ones. Compare the fields that the driver saw, and\n"
		"print KTAP that names each hard-coded field with the seed that shows it.\n"
		"This needs root and the test_pmu module. The status is 1 if any run fails.\n"
		"\n"
		"Options:\n"
		"  --pmu NAME          try a twin of this PMU, or of the sysfs folder NAME; may be repeated\n"
		"  --model MODEL       try this model's PMU: generic, spe or etm; may be repeated\n"
		"  --option KEY=VALUE  an option of that model, as for 'pmukit sim create'\n"
		"  --ladder            try layouts of rising difficulty, and say how far the tool gets\n"
		"  --layouts COUNT     how many scrambled layouts to try (default: 5; with --ladder, none)\n"
		"  --seed SEED         the seed of the first; the others count on (default: 1)\n"
		"  --timeout SECONDS   fail a run that takes longer (default: 120)\n",
	.run = run_conform,
};
