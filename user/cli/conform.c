// SPDX-License-Identifier: MIT
#include <signal.h>

#include "cli/commands.h"
#include "conform/verdict.h"

#define DEFAULT_LAYOUTS 5
#define DEFAULT_TIMEOUT 120

struct request {
	struct trial_plan plan;
	const char **options;
	u64 first_seed;
	u64 nr_layouts;
};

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

static void report_model(struct bytes *reasons, size_t model, const struct observation *own,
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
		bytes_printf(reasons, " on %s", model_pmus[model]);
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

/* Prints the KTAP line of @trial; true if it passed. */
static bool report(u64 number, const struct trial_plan *plan, const struct trial *own,
		   struct trial *trial)
{
	struct bytes reasons = {};
	bool opened = false, passed;

	for (size_t model = 0; model < NR_MODELS; model++) {
		if (!own->seen[model].events.nr)
			continue;
		report_model(&reasons, model, &own->seen[model], &trial->seen[model]);
		opened = true;
	}
	report_tool(&reasons, trial);
	if (!opened)
		bytes_printf(&reasons, "; the tool opened no event on the PMUs under test");
	passed = !reasons.nr;
	printf("%sok %" PRIu64 " ", passed ? "" : "not ", number);
	if (plan->scramble)
		printf("seed %" PRIu64, plan->seed);
	else
		fputs("own layout", stdout);
	cli_print("%s%s\n", passed ? "" : ":", passed ? "" : (char *)reasons.items + 1);
	fflush(stdout);
	array_free(&reasons);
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

/* Keeps the models that the tool uses; false if the first run gave nothing to compare with. */
static bool narrow_plan(struct trial_plan *plan, const struct trial *own)
{
	bool any = false;

	for (size_t model = 0; model < NR_MODELS; model++) {
		plan->models[model] = own->seen[model].events.nr;
		any |= plan->models[model];
		if (plan->models[model] && !sets_a_field(&own->seen[model]))
			printf("# the tool sets no field of %s, so there is little to compare\n",
			       model_pmus[model]);
	}
	return any && !own->status;
}

static int compare_layouts(struct request *request, struct trial *own)
{
	struct trial_plan *plan = &request->plan;
	struct pmukit_error err;
	bool passed, usable;
	int ret = 0;

	printf("KTAP version 1\n1..%" PRIu64 "\n", request->nr_layouts + 1);
	passed = report(1, plan, own, own);
	usable = narrow_plan(plan, own);
	plan->scramble = true;
	for (u64 i = 0; !ret && i < request->nr_layouts; i++) {
		struct trial trial;

		plan->seed = request->first_seed + i;
		if (!usable) {
			printf("ok %" PRIu64 " seed %" PRIu64 " # SKIP nothing to compare with\n",
			       i + 2, plan->seed);
			continue;
		}
		ret = trial_run(&trial, plan, &err);
		if (!ret)
			passed &= report(i + 2, plan, own, &trial);
		trial_free(&trial);
	}
	if (ret)
		return cli_fail(&err);
	return passed ? STATUS_OK : STATUS_FAILED;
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

static int read_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "layouts", required_argument, NULL, 'l' },
		{ "model", required_argument, NULL, 'm' },
		{ "option", required_argument, NULL, 'o' },
		{ "seed", required_argument, NULL, 's' },
		{ "timeout", required_argument, NULL, 't' },
		{},
	};
	struct trial_plan *plan = &request->plan;
	bool has_model = false;
	size_t nr_options = 0;
	int option;

	request->options = calloc(argc, sizeof(*request->options));
	if (!request->options)
		return cli_error("out of memory");
	while ((option = cli_option(argc, argv, "+", options)) != -1) {
		if (option == 'l')
			request->nr_layouts = cli_number("--layouts", optarg, 1, 10000);
		else if (option == 'm')
			plan->models[cli_choice("--model", optarg, model_names)] = has_model = true;
		else if (option == 'o')
			request->options[nr_options++] = optarg;
		else if (option == 's')
			request->first_seed = cli_number("--seed", optarg, 0, UINT64_MAX);
		else
			plan->timeout = cli_number("--timeout", optarg, 1, INT32_MAX);
	}
	if (optind == argc)
		return cli_usage("give the tool to check after --");
	if (nr_options && !has_model)
		return cli_usage("--option needs --model");
	for (size_t model = 0; model < NR_MODELS; model++)
		plan->models[model] |= !has_model;
	plan->options = request->options;
	plan->argv = argv + optind;
	return STATUS_OK;
}

static int run_conform(int argc, char **argv)
{
	struct request request = {
		.plan.timeout = DEFAULT_TIMEOUT,
		.first_seed = 1,
		.nr_layouts = DEFAULT_LAYOUTS,
	};
	int status = read_request(&request, argc, argv) ?: conform(&request);

	free(request.options);
	return status;
}

const struct command conform_command = {
	.name = "conform",
	.summary = "Check that another tool hard-codes no config bits",
	.help = "Usage: pmukit conform [OPTION]... -- TOOL [ARG]...\n"
		"\n"
		"Run TOOL against test PMUs named test_pmu, arm_spe_0 and cs_etm: first with their\n"
		"own layouts, then with scrambled ones. Compare the fields that the driver saw, and\n"
		"print KTAP that names each hard-coded field with the seed that shows it.\n"
		"This needs root and the test_pmu module. The status is 1 if any run fails.\n"
		"\n"
		"Options:\n"
		"  --model MODEL       make only this PMU: generic, spe or etm\n"
		"  --option KEY=VALUE  an option of that model, as for 'pmukit sim create'\n"
		"  --layouts COUNT     how many scrambled layouts to try (default: 5)\n"
		"  --seed SEED         the seed of the first; the others count on (default: 1)\n"
		"  --timeout SECONDS   fail a run that takes longer (default: 120)\n",
	.run = run_conform,
};
