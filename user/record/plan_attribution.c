// SPDX-License-Identifier: MIT
/*
 * Choosing a way to record in which trace can be given to its thread. A ring for each CPU mixes
 * threads, and any one of these tells them apart:
 *
 *  - context IDs in the trace;
 *  - timestamps on perf's clock, beside the switch records;
 *  - an AUX record that ends at every task switch.
 *
 * The last is not usual: between two tasks that inherited the same events, the kernel swaps their
 * contexts and leaves the tracer running. Since Linux 6.12 it does not if one of those events has
 * PERF_SAMPLE_READ. Failing all three, only a ring for each thread will do.
 */
#include "record/plan.h"

const char *plan_why_no_context_ids(const struct plan *plan, enum record_trace trace)
{
	const struct conditions *conditions = plan->conditions;

	if (conditions->lacks_context_ids)
		return "the kernel lacks CONFIG_PID_IN_CONTEXTIDR";
	/* SPE then gives the first namespace's IDs, which no record has. ETM gives none. */
	if (conditions->in_pid_namespace)
		return "context IDs do not work inside a PID namespace";
	if (trace == RECORD_ETM && conditions->target_in_pid_namespace)
		return "the driver traces no context IDs of a task in a PID namespace";
	return NULL;
}

void plan_attribution(struct plan *plan)
{
	const struct plan_event *tracer = plan->tracer;
	const char *why;

	if (plan_is_system_wide(plan) && plan->conditions->in_pid_namespace)
		plan_note(
			plan,
			"tasks outside this PID namespace will have no names, and process ID 0; record from the host to name them");
	if (!tracer || plan->per_thread || tracer->has_times)
		return;
	/* Tasks that share no events stop the tracer at each switch in any case. */
	if (!plan_is_system_wide(plan) && !plan_inherits(plan))
		return;
	plan->stops_at_switch = plan_inherits(plan) && !plan->conditions->lacks_stop_at_switch;
	if (plan->stops_at_switch || tracer->has_thread_ids)
		return;

	why = plan_why_no_context_ids(plan, tracer->trace);
	if (why && plan_follows_command(plan)) {
		plan->per_thread = true;
		plan_note(
			plan,
			"recording the command's first thread alone: %s, and the trace has no times on perf's clock; Linux 6.12 or later could follow its threads and children",
			why);
		return;
	}
	plan_note(
		plan,
		"threads that share a CPU cannot be told apart: %s, and the trace has no times on perf's clock; record a command or -p with --per-thread",
		why ?: "context IDs are off");
}
