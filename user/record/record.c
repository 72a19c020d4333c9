// SPDX-License-Identifier: MIT
/* A recording from start to end: set up, start the target, drain the rings, finish the file. */
#include "record/record.h"

#include <stdio.h>

#include "record/command.h"
#include "record/describe.h"
#include "record/hotplug.h"
#include "record/kernel.h"
#include "record/output.h"
#include "record/sink_timer.h"
#include "record/tasks.h"

/* What the rings hold is in the file, and safe from SIGKILL, after this long at most. */
#define TICK_NS (100 * NS_PER_MS)

#define NEVER UINT64_MAX

struct recorder {
	const struct record_options *options;
	struct record_result *result;
	struct conditions conditions;
	struct plan plan;
	struct signals signals;
	struct command_process command;
	struct session session;
	struct output output;
	struct build_ids build_ids;
	struct ring_sink sink;
	struct hotplug hotplug;
	struct sink_timer sink_timer;

	/* Times, from record_now(). */
	u64 next_begin;
	u64 next_tick;
	u64 next_sink_drain;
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
	return ret ?: session_watch(&r->session, r->signals.fd, false, err);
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
	build_ids_add_kernel(&r->build_ids, r->sink.writer, areas.nr);
	kernel_describe(&areas, r->sink.writer);
	kernel_describe_bpf(r->sink.writer);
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
	if (r->options->compression)
		writer_compress(r->sink.writer, r->options->compression);
	ret = describe_session(&r->session, r->sink.writer, err) ?: describe_kernel(r, err);
	ret = ret ?: describe_tasks(r, err);
	if (ret)
		return ret;
	writer_record(r->sink.writer, PERFDATA_FINISHED_INIT, 0, NULL, 0, NULL, NULL);
	return writer_flush(r->sink.writer, err);
}

static int start(struct recorder *r, struct pmukit_error *err)
{
	int ret = hotplug_init(&r->hotplug, &r->plan, err);

	ret = ret ?: prepare_command(r, err) ?: open_events(r, err);
	ret = ret ?: write_preamble(r, err);
	if (ret)
		return ret;
	signals_read(&r->signals);
	if (r->signals.stop)
		return error_set(err, EINTR, "interrupted before the recording began");
	if (!plan_follows_command(&r->plan) && !r->options->delay_ms)
		ret = session_enable(&r->session, SESSION_TRACERS | SESSION_OTHERS, err);
	if (!ret && r->command.pid)
		ret = command_start(&r->command, err);
	return ret ?: output_commit(&r->output, err);
}

static bool drains_sinks(const struct recorder *r)
{
	return r->result->began && r->plan.tracer && r->plan.tracer->needs_drain;
}

/* Without a delay the events are on already, or the command's exec is turning them on. */
static int begin(struct recorder *r, struct pmukit_error *err)
{
	int ret = 0;

	r->result->began = true;
	r->next_begin = NEVER;
	if (r->options->delay_ms)
		ret = session_enable(&r->session, SESSION_TRACERS | SESSION_OTHERS, err);
	if (drains_sinks(r)) {
		sink_timer_start(&r->sink_timer, &r->session);
		r->next_sink_drain = record_now() + r->sink_timer.interval_ns;
	}
	return ret;
}

static int drain_sinks(struct recorder *r, struct pmukit_error *err)
{
	int ret = sink_timer_drain(&r->sink_timer, &r->session, &r->sink, err);

	r->next_sink_drain = record_now() + r->sink_timer.interval_ns;
	return ret;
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
	if (!r->result->began) {
		plan_note(&r->plan, "ignoring SIGUSR2: the delay has not ended");
		return 0;
	}
	session_disable(&r->session, SESSION_TRACERS);
	copy_snapshot(r);
	ret = session_enable(&r->session, SESSION_TRACERS, err);
	return ret ?: writer_flush(r->sink.writer, err);
}

static int tick(struct recorder *r, struct pmukit_error *err)
{
	r->next_tick = record_now() + TICK_NS;
	array_for_each(ring, &r->session.rings)
		ring_revive(ring);
	hotplug_check(&r->hotplug, &r->result->missed_cpus);
	r->result->totals.file_bytes = writer_size(r->sink.writer);
	if (r->options->progress)
		r->options->progress(&r->result->totals);
	return writer_flush(r->sink.writer, err);
}

/* A command that is the target is waited for even after its events end, as a setuid one's do. */
static bool targets_ended(const struct recorder *r)
{
	return !r->session.nr_watched && !plan_follows_command(&r->plan);
}

static int milliseconds_to_sleep(const struct recorder *r)
{
	u64 next = min(r->next_tick, min(r->next_begin, r->next_sink_drain)), now = record_now();

	return next > now ? (int)DIV_ROUND_UP(next - now, NS_PER_MS) : 0;
}

static int do_what_is_due(struct recorder *r, struct pmukit_error *err)
{
	u64 now = record_now();
	int ret = 0;

	if (now >= r->next_begin)
		ret = begin(r, err);
	if (!ret && now >= r->next_sink_drain)
		ret = drain_sinks(r, err);
	if (!ret && r->signals.snapshot)
		ret = take_snapshot(r, err);
	if (!ret && now >= r->next_tick)
		ret = tick(r, err);
	return ret;
}

static int drain_until_end(struct recorder *r, struct pmukit_error *err)
{
	int ret;

	r->next_begin = record_now() + r->options->delay_ms * NS_PER_MS;
	r->next_tick = record_now() + TICK_NS;
	r->next_sink_drain = NEVER;
	ret = do_what_is_due(r, err);
	while (!ret && !targets_ended(r)) {
		if (session_wait(&r->session, milliseconds_to_sleep(r))) {
			signals_read(&r->signals);
			if (r->signals.stop || command_reap(&r->command))
				break;
		}
		session_drain(&r->session, &r->sink);
		ret = do_what_is_due(r, err);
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

static void report_untraced_time(struct recorder *r)
{
	struct record_result *result = r->result;
	char message[64];

	if (result->totals.untraced_ns) {
		snprintf(message, sizeof(message),
			 "%.1f ms of CPU time was not traced, to drain the sink",
			 (double)result->totals.untraced_ns / NS_PER_MS);
		writer_untraced(r->sink.writer, PERFDATA_UNTRACED_DRAIN, -1,
				result->totals.untraced_ns, message);
	}
	hotplug_check(&r->hotplug, &result->missed_cpus);
	cpus_for_each(cpu, &result->missed_cpus) {
		snprintf(message, sizeof(message), "CPU %d came online, and was not recorded", cpu);
		writer_untraced(r->sink.writer, PERFDATA_UNTRACED_CPU, cpu,
				hotplug_missed_ns(&r->hotplug, cpu), message);
	}
}

/* Disabling an event makes its driver hand over the trace that it still holds. */
static int finish(struct recorder *r, struct pmukit_error *err)
{
	int ret;

	if (drains_sinks(r))
		sink_timer_finish(&r->sink_timer, &r->session, &r->result->totals);
	session_disable(&r->session, SESSION_TRACERS | SESSION_OTHERS);
	session_disable(&r->session, SESSION_TRACKING);
	session_drain(&r->session, &r->sink);
	if (r->plan.snapshot_size && (r->signals.snapshot || r->options->snapshot_on_exit))
		copy_snapshot(r);
	report_last_loss(r);
	report_untraced_time(r);
	ret = writer_finish(r->sink.writer, err);
	r->result->totals.file_bytes = writer_size(r->sink.writer);
	return ret;
}

static void keep_programs(struct recorder *r)
{
	struct cache *cache = &r->build_ids.cache;
	struct pmukit_error why;
	size_t nr = cache_fill(cache, &r->signals, &why);

	if (nr)
		plan_note(
			&r->plan,
			"%s lacks a copy of %zu program%s, so the recording may not outlive a rebuild (%s); -N keeps none",
			cache->directory, nr, nr == 1 ? "" : "s", why.message);
}

static int record_plan(struct recorder *r, struct pmukit_error *err)
{
	struct record_result *result = r->result;
	int ret = signals_catch(&r->signals, err);

	if (ret)
		return ret;
	result->trace = r->plan.tracer ? r->plan.tracer->trace : RECORD_NO_TRACE;
	ret = start(r, err);
	result->data_size = r->plan.data_size;
	result->aux_size = r->plan.aux_size;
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
	if (result->started)
		keep_programs(r);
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
	if (!options->no_cache)
		cache_init(&r.build_ids.cache, options->cache_directory);
	ret = conditions_find(&r.conditions, options, sysfs, err);
	if (!ret)
		ret = plan_make(&r.plan, options, &r.conditions, sysfs, err);
	if (!ret)
		ret = record_to_output(&r, err);

	hotplug_free(&r.hotplug);
	writer_free(r.sink.writer);
	build_ids_free(&r.build_ids);
	plan_free(&r.plan);
	pmukit_sysfs_close(sysfs);
	return ret;
}
