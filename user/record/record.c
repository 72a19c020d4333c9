// SPDX-License-Identifier: MIT
/* A recording from start to end: set up, start the target, drain the rings, finish the file. */
#include "record/record.h"

#include <time.h>

#include "record/command.h"
#include "record/describe.h"
#include "record/kernel.h"
#include "record/output.h"
#include "record/tasks.h"

/* What the rings hold is in the file, and safe from SIGKILL, after this long at most. */
#define TICK_MS 100

struct recorder {
	const struct record_options *options;
	struct record_result *result;
	struct plan plan;
	struct signals signals;
	struct command_process command;
	struct session session;
	struct output output;
	struct build_ids build_ids;
	struct ring_sink sink;
};

static int prepare_command(struct recorder *r, struct pmukit_error *err)
{
	if (!r->options->command)
		return 0;
	return command_prepare(&r->command, r->options->command, !strcmp(r->options->output, "-"),
			       &r->signals, err);
}

static int open_events(struct recorder *r, struct pmukit_error *err)
{
	pid_t only = plan_is_system_wide(&r->plan) ? -1 : r->command.pid;
	struct pids single = { .items = &only, .nr = 1 }, named = {};
	int ret = tasks_find_threads(r->options, &named, err);
	bool by_name = r->options->processes.nr || r->options->threads.nr;

	ret = ret ?: session_open(&r->session, &r->plan, by_name ? &named : &single, err);
	array_free(&named);
	return ret ?: session_wake_on(&r->session, r->signals.fd, err);
}

static int describe_kernel(struct recorder *r, struct pmukit_error *err)
{
	struct kernel_areas areas = {};
	bool kcore = r->options->kcore;
	int ret;

	if (!kcore && !plan_sees_kernel(&r->plan))
		return 0;
	ret = kernel_find_areas(&areas, kcore, err);
	if (kcore) {
		ret = ret ?: kcore_copy(r->output.kcore_dir, &areas, err);
	} else if (ret || !areas.nr) {
		plan_note(
			&r->plan,
			"the kernel's addresses are hidden, so its code will have no names; see kernel.kptr_restrict");
		ret = 0;
	}
	kernel_describe(&areas, r->sink.writer);
	array_free(&areas);
	return ret;
}

/* Tracking starts before /proc is read, so that no task or mapping falls between the two. */
static int describe_tasks(struct recorder *r, struct pmukit_error *err)
{
	struct writer_origin origin = { .pid = r->command.pid, .tid = r->command.pid };

	if (!plan_follows_command(&r->plan))
		return session_enable(&r->session, SESSION_TRACKING, err) ?:
			       tasks_describe(&r->plan, &r->sink, err);
	/* Its events start a moment before the exec gives it a name. */
	writer_comm(r->sink.writer, &origin, "pmukit-exec", false);
	return 0;
}

static int write_preamble(struct recorder *r, struct pmukit_error *err)
{
	const char *name = strcmp(r->options->output, "-") ? r->options->output : "the recording";
	int ret;

	r->sink.writer = writer_new(r->output.fd, name, r->output.is_stream, err);
	if (!r->sink.writer)
		return -ENOMEM;
	ret = describe_session(&r->session, r->sink.writer, err) ?: describe_kernel(r, err);
	ret = ret ?: describe_tasks(r, err);
	if (ret)
		return ret;
	writer_record(r->sink.writer, PERFDATA_FINISHED_INIT, 0, NULL, 0, NULL, NULL);
	return writer_flush(r->sink.writer, err);
}

static int start(struct recorder *r, struct pmukit_error *err)
{
	int ret = prepare_command(r, err) ?: open_events(r, err);

	ret = ret ?: write_preamble(r, err);
	if (ret)
		return ret;
	signals_read(&r->signals);
	if (r->signals.stop)
		return error_set(err, EINTR, "interrupted before the recording began");
	if (!plan_follows_command(&r->plan))
		ret = session_enable(&r->session, SESSION_TRACERS | SESSION_OTHERS, err);
	if (!ret && r->command.pid)
		ret = command_start(&r->command, err);
	return ret ?: output_commit(&r->output, err);
}

static void drain(struct recorder *r)
{
	bool any = false;

	array_for_each(ring, &r->session.rings)
		any |= ring_drain(ring, &r->sink, !r->plan.snapshot_size);
	if (any)
		writer_finished_round(r->sink.writer);
}

static void copy_snapshot(struct recorder *r)
{
	array_for_each(ring, &r->session.rings)
		ring_snapshot(ring, &r->sink, r->plan.tracer->trace, r->plan.snapshot_size);
	writer_finished_round(r->sink.writer);
	r->result->totals.snapshots++;
}

static int take_snapshot(struct recorder *r, struct pmukit_error *err)
{
	int ret;

	r->signals.snapshot = false;
	if (!r->plan.snapshot_size) {
		plan_note(&r->plan, "ignoring SIGUSR2: snapshots need -S");
		return 0;
	}
	session_disable(&r->session, SESSION_TRACERS);
	copy_snapshot(r);
	ret = session_enable(&r->session, SESSION_TRACERS, err);
	return ret ?: writer_flush(r->sink.writer, err);
}

static int tick(struct recorder *r, struct pmukit_error *err)
{
	array_for_each(ring, &r->session.rings)
		ring_revive(ring);
	r->result->totals.file_bytes = writer_size(r->sink.writer);
	if (r->options->progress)
		r->options->progress(&r->result->totals);
	return writer_flush(r->sink.writer, err);
}

static s64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (s64)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A command that is the target is waited for even after its events end, as a setuid one's do. */
static bool targets_ended(const struct recorder *r)
{
	return !r->session.nr_watched && !plan_follows_command(&r->plan);
}

static int drain_until_end(struct recorder *r, struct pmukit_error *err)
{
	s64 now = now_ms(), next_tick = now + TICK_MS;
	int ret = 0;

	while (!ret && !targets_ended(r)) {
		if (session_wait(&r->session, (int)(next_tick - now))) {
			signals_read(&r->signals);
			if (r->signals.stop || command_reap(&r->command))
				break;
		}
		drain(r);
		if (r->signals.snapshot)
			ret = take_snapshot(r, err);
		now = now_ms();
		if (now >= next_tick) {
			ret = ret ?: tick(r, err);
			next_tick = now + TICK_MS;
		}
	}
	return ret;
}

/* The kernel reports a loss with the next record that fits, and at the end there is none. */
static void report_last_loss(struct recorder *r)
{
	struct record_totals *totals = &r->result->totals;
	u64 all = session_lost_records(&r->session);
	struct perfdata_lost lost = { r->session.counters.items[0].id, all - totals->lost_records };

	if (all <= totals->lost_records)
		return;
	writer_record(r->sink.writer, PERF_RECORD_LOST, 0, &lost, sizeof(lost), NULL,
		      &(struct writer_origin){});
	totals->lost_records = all;
}

/* Disabling an event makes its driver hand over the trace that it still holds. */
static int finish(struct recorder *r, struct pmukit_error *err)
{
	int ret;

	array_for_each(ring, &r->session.rings)
		ring_forget_tracers(ring);
	session_disable(&r->session, SESSION_TRACERS | SESSION_OTHERS);
	session_disable(&r->session, SESSION_TRACKING);
	drain(r);
	if (r->plan.snapshot_size && (r->signals.snapshot || r->options->snapshot_on_exit))
		copy_snapshot(r);
	report_last_loss(r);
	ret = writer_finish(r->sink.writer, err);
	r->result->totals.file_bytes = writer_size(r->sink.writer);
	return ret;
}

static int record_plan(struct recorder *r, struct pmukit_error *err)
{
	struct record_result *result = r->result;
	int ret = signals_catch(&r->signals, err);

	if (ret)
		return ret;
	result->trace = r->plan.tracer ? r->plan.tracer->trace : RECORD_NO_TRACE;
	result->data_size = r->plan.data_size;
	result->aux_size = r->plan.aux_size;

	ret = start(r, err);
	result->started = !ret;
	result->sampled = plan_takes_samples(&r->plan);
	if (result->started) {
		int late;

		ret = drain_until_end(r, err);
		late = finish(r, ret ? NULL : err);
		ret = ret ?: late;
	}
	session_close(&r->session);
	result->command_status = command_finish(&r->command, &r->signals);
	signals_release(&r->signals);
	return ret;
}

/* Opening a FIFO waits for its reader, so it comes while Ctrl-C still has its usual effect. */
static int record_to_output(struct recorder *r, struct pmukit_error *err)
{
	int ret = output_open(&r->output, r->options->output, r->options->kcore, err);
	int late;

	ret = ret ?: record_plan(r, err);
	late = output_close(&r->output, ret ? NULL : err);
	return ret ?: late;
}

int record_run(const struct record_options *options, struct record_result *result,
	       struct pmukit_error *err)
{
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, err);
	struct recorder r = {
		.options = options,
		.result = result,
		.session.epoll = -1,
		.sink = { .build_ids = &r.build_ids, .totals = &result->totals },
	};
	int ret;

	*result = (struct record_result){};
	if (!sysfs)
		return -ENODEV;
	build_ids_init(&r.build_ids);
	ret = plan_make(&r.plan, options, sysfs, err) ?: record_to_output(&r, err);

	writer_free(r.sink.writer);
	build_ids_free(&r.build_ids);
	plan_free(&r.plan);
	pmukit_sysfs_close(sysfs);
	return ret;
}
