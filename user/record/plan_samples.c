// SPDX-License-Identifier: MIT
/* Setting up events that take ordinary samples: their rate, and what each sample holds. */
#include "record/machine.h"
#include "record/plan.h"

#define DEFAULT_FREQUENCY 4000
#define MOST_PRECISE	  3

/* A function with no frame record hides its caller from the chain; the link register has it. */
#ifdef __aarch64__
#define LEAF_CALLER_REGISTERS BIT(30)
#else
#define LEAF_CALLER_REGISTERS 0
#endif

/* The options take the values of the terms call-graph and branch_type, so parse them as those. */
static int parse_term(const struct plan *plan, const char *term, const char *value,
		      struct perf_event_attr *attr, struct pmukit_error *err)
{
	struct pmukit_events *events = NULL;
	struct bytes text = {};

	if (!bytes_printf(&text, "dummy/%s='%s'/", term, value))
		return error_nomem(err);
	if (!strchr(value, '\''))
		events = pmukit_events_parse(plan->sysfs, (char *)text.items, NULL);
	array_free(&text);
	if (!events)
		return -EINVAL;
	*attr = pmukit_events_at(events, 0)->attr.perf;
	pmukit_events_free(events);
	return 0;
}

static int add_call_graph(const struct plan *plan, struct perf_event_attr *attr,
			  struct pmukit_error *err)
{
	const char *mode = plan->options->call_graph;
	struct perf_event_attr asked;

	if (!mode)
		return 0;
	if (parse_term(plan, "call-graph", mode, &asked, err))
		return error_set(err, EINVAL, "--call-graph takes fp, fp,DEPTH or lbr, not '%s'",
				 mode);
	if (asked.sample_type & PERF_SAMPLE_STACK_USER)
		return error_set(
			err, EOPNOTSUPP,
			"pmukit does not unwind with DWARF; build with -fno-omit-frame-pointer, and use -g");
	attr->sample_type |= asked.sample_type;
	attr->sample_max_stack = asked.sample_max_stack;
	attr->branch_sample_type = asked.branch_sample_type;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->sample_regs_user = LEAF_CALLER_REGISTERS;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
	return 0;
}

static int add_branches(const struct plan *plan, struct perf_event_attr *attr,
			struct pmukit_error *err)
{
	const char *filter = plan->options->branch_filter;
	struct perf_event_attr asked;

	if (!filter)
		return 0;
	if (attr->branch_sample_type)
		return error_set(err, EINVAL,
				 "--call-graph lbr uses the branch stack, so drop -b or -j");
	if (parse_term(plan, "branch_type", filter, &asked, err))
		return error_set(err, EINVAL,
				 "-j takes branch filters, such as any_call,any_ret,u, not '%s'",
				 filter);
	attr->sample_type |= asked.sample_type;
	attr->branch_sample_type = asked.branch_sample_type;
	return 0;
}

/* The kernel refuses a frequency above its limit, and lowers the limit when samples are slow. */
static u64 choose_frequency(const struct plan *plan)
{
	struct machine machine = { .sysfs = plan->sysfs, .proc = "/proc" };
	u64 asked = plan->options->frequency, most = machine_max_sample_rate(&machine);

	if (asked > most && asked != RECORD_MAX_FREQUENCY)
		plan_note(
			plan,
			"taking %" PRIu64
			" samples a second, the most that kernel.perf_event_max_sample_rate allows",
			most);
	return min(asked ?: DEFAULT_FREQUENCY, most);
}

int plan_sampling_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err)
{
	struct perf_event_attr *attr = &event->attr.perf;
	int ret;

	if (!plan->frequency)
		plan->frequency = choose_frequency(plan);
	attr->freq = 1;
	attr->sample_freq = plan->frequency;
	attr->sample_type = PERF_SAMPLE_PERIOD;
	if (plan->options->data_mappings)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (plan->options->weights)
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	if (event->source->options.max_precise)
		attr->precise_ip = MOST_PRECISE;
	ret = add_call_graph(plan, attr, err);
	if (ret)
		return ret;
	return add_branches(plan, attr, err);
}
