// SPDX-License-Identifier: MIT
#include "trace/input.h"
#include "trace/pass.h"

#define DRAIN_BYTES    (1 << 20)
#define PROGRESS_BYTES (256 << 10)

int pass_init(struct pass *pass, unsigned int nr_workers, struct pmukit_error *err)
{
	pthread_mutex_init(&pass->job_lock, NULL);
	pthread_mutex_init(&pass->lock, NULL);
	pthread_cond_init(&pass->turn_moved, NULL);
	nr_workers = max(min(nr_workers, pass->nr_jobs), 1);
	pass->workers = calloc(nr_workers, sizeof(*pass->workers));
	if (!pass->workers)
		return error_nomem(err);
	pass->nr_workers = nr_workers;
	for (unsigned int i = 0; i < nr_workers; i++) {
		pass->workers[i].trace = pass->trace;
		pass->workers[i].pass = pass;
		pass->workers[i].number = i;
		tally_init(&pass->workers[i].tally);
	}
	return 0;
}

void pass_free(struct pass *pass)
{
	for (unsigned int i = 0; i < pass->nr_workers; i++) {
		struct trace_worker *worker = &pass->workers[i];

		if (worker->state)
			pass->trace->protocol->free_state(worker);
		tally_free(&worker->tally);
		array_free(&worker->text);
	}
	free(pass->workers);
	pthread_cond_destroy(&pass->turn_moved);
	pthread_mutex_destroy(&pass->lock);
	pthread_mutex_destroy(&pass->job_lock);
}

void worker_advance(struct trace_worker *worker, u64 bytes)
{
	const struct trace *trace = worker->trace;
	struct pass *pass = worker->pass;
	bool release;
	u64 before;

	worker->unreported += bytes;
	if (worker->unreported < PROGRESS_BYTES)
		return;
	pthread_mutex_lock(&pass->lock);
	before = pass->bytes_done;
	pass->bytes_done += worker->unreported;
	release = before / INPUT_RELEASE_BYTES != pass->bytes_done / INPUT_RELEASE_BYTES;
	if (trace->options.progress)
		trace->options.progress(pass->bytes_done, trace->summary.trace_bytes);
	pthread_mutex_unlock(&pass->lock);
	worker->unreported = 0;
	if (release)
		input_release(&trace->input);
}

/* Jobs start in order, so the one whose turn it is always has a worker, and this cannot hang. */
static int write_in_turn(struct trace_worker *worker)
{
	struct pass *pass = worker->pass;
	int ret;

	pthread_mutex_lock(&pass->lock);
	while (!pass->error && pass->turn != worker->job)
		pthread_cond_wait(&pass->turn_moved, &pass->lock);
	ret = pass->error;
	pthread_mutex_unlock(&pass->lock);
	if (!ret && worker->text.nr) {
		ret = pass->printer->write(pass->printer->arg, worker->text.items, worker->text.nr);
		if (ret)
			error_raise(&worker->err, -ret, true, "cannot write the output");
	}
	worker->text.nr = 0;
	return ret;
}

int worker_drain_text(struct trace_worker *worker)
{
	return worker->text.nr < DRAIN_BYTES ? 0 : write_in_turn(worker);
}

static int end_turn(struct trace_worker *worker)
{
	struct pass *pass = worker->pass;
	int ret = write_in_turn(worker);

	if (ret)
		return ret;
	pthread_mutex_lock(&pass->lock);
	pass->turn++;
	pthread_mutex_unlock(&pass->lock);
	pthread_cond_broadcast(&pass->turn_moved);
	return 0;
}

static int take_job(struct trace_worker *worker)
{
	struct pass *pass = worker->pass;
	int ret = PASS_NO_MORE_JOBS;

	pthread_mutex_lock(&pass->job_lock);
	if (pass->next_job < pass->nr_jobs) {
		worker->job = pass->next_job++;
		ret = pass->fetch ? pass->fetch(worker) : 0;
		if (ret)
			pass->nr_jobs = 0;
	}
	pthread_mutex_unlock(&pass->job_lock);
	return ret;
}

static void give_up(struct trace_worker *worker, int error)
{
	struct pass *pass = worker->pass;

	pthread_mutex_lock(&pass->job_lock);
	pass->nr_jobs = 0;
	pthread_mutex_lock(&pass->lock);
	if (!pass->error) {
		pass->error = error;
		pass->failed = worker;
	}
	pthread_mutex_unlock(&pass->lock);
	pthread_mutex_unlock(&pass->job_lock);
	pthread_cond_broadcast(&pass->turn_moved);
}

static void *work(void *arg)
{
	struct trace_worker *worker = arg;
	struct pass *pass = worker->pass;
	int ret;

	do {
		ret = take_job(worker) ?: pass->run(worker, worker->job);
		if (!ret && pass->printer)
			ret = end_turn(worker);
	} while (!ret);
	if (ret == PASS_NO_MORE_JOBS && pass->flush)
		ret = pass->flush(worker);
	if (ret < 0)
		give_up(worker, ret);
	return NULL;
}

int worker_error(const struct trace_worker *worker, int ret, struct pmukit_error *err)
{
	if (worker->err.code)
		return error_set(err, -ret, "%s", worker->err.message);
	if (ret == -ENOMEM)
		return error_nomem(err);
	return error_raise(err, -ret, true, "cannot decode");
}

/*
 * In a virtual machine, the scheduler often queues a new thread behind its parent while other CPUs
 * idle, and takes milliseconds to notice. Barring the parent's CPU for a moment moves it at once.
 */
static void send_elsewhere(pthread_t thread)
{
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	if (!pthread_setaffinity_np(thread, sizeof(others), &others))
		pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
}

int pass_run(struct pass *pass, struct pmukit_error *err)
{
	pthread_t threads[TRACE_MAX_WORKERS];
	unsigned int started = 1;

	/* The result is the same with fewer threads, so a refusal to start one is no failure. */
	while (started < pass->nr_workers &&
	       !pthread_create(&threads[started], NULL, work, &pass->workers[started]))
		send_elsewhere(threads[started++]);
	work(&pass->workers[0]);
	while (--started)
		pthread_join(threads[started], NULL);
	return pass->error ? worker_error(pass->failed, pass->error, err) : 0;
}

static int compare_times(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	if (a->time != b->time)
		return cmp_int(a->time, b->time);
	if (a->key.cpu != b->key.cpu)
		return cmp_int(a->key.cpu, b->key.cpu);
	return loss_compare_causes(a, b) ?: cmp_int(a->key.chunk, b->key.chunk);
}

static bool list_losses(struct trace_summary *summary)
{
	summary->losses.nr = 0;
	summary->totals.nr = 0;
	if (!array_reserve(&summary->losses, summary->tally.losses.nr))
		return false;
	map_for_each(struct loss, loss, &summary->tally.losses)
		summary->losses.items[summary->losses.nr++] = *loss;
	array_sort(&summary->losses, loss_compare_causes);
	array_for_each(loss, &summary->losses) {
		struct loss *total;

		if (loss == summary->losses.items || loss_compare_causes(loss - 1, loss)) {
			total = array_add(&summary->totals);
			if (!total)
				return false;
			total->key = (struct loss_key){ .subject = loss->key.subject,
							.cpu = -1,
							.reason = loss->key.reason };
			total->time = TRACE_NO_TIME;
		}
		loss_merge(&summary->totals.items[summary->totals.nr - 1], loss);
	}
	array_sort(&summary->losses, compare_times);
	return true;
}

int pass_summarize(struct pass *pass, struct pmukit_error *err)
{
	struct trace_summary *summary = &pass->trace->summary;

	tally_free(&summary->tally);
	tally_init(&summary->tally);
	tally_add(&summary->tally, &pass->trace->opened);
	summary->rows_passed = 0;
	for (unsigned int i = 0; i < pass->nr_workers; i++) {
		tally_add(&summary->tally, &pass->workers[i].tally);
		summary->rows_passed += pass->workers[i].rows_passed;
	}
	if (summary->tally.out_of_memory || !list_losses(summary))
		return error_nomem(err);
	return 0;
}
