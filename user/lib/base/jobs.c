// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sched.h>

#include "base/jobs.h"

/* More workers would cost memory, and only wait for the disk or the output. */
#define DEFAULT_MAX_WORKERS 32
/* The default of 8 MiB each adds up under a limit on address space. */
#define STACK_BYTES (2 << 20)
#define DRAIN_BYTES (4 << 20)
#define NO_JOB	    SIZE_MAX

struct job_pool {
	const struct jobs *jobs;
	pthread_mutex_t fetch_lock; /* covers the next two; taken before @lock */
	size_t next;
	size_t end;
	pthread_mutex_t lock; /* covers the rest */
	pthread_cond_t job_ended;
	size_t nr_workers;
	size_t running[MAX_WORKERS]; /* each worker's job, or NO_JOB */
	struct job *failed;
	int error;
};

unsigned int jobs_default_workers(void)
{
	cpu_set_t cpus;

	/* The call fails on a machine with more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return DEFAULT_MAX_WORKERS;
	return min(CPU_COUNT(&cpus), DEFAULT_MAX_WORKERS);
}

/* The caller holds the lock. Jobs start in order, so any that is not running is done or later. */
static bool is_earliest(const struct job *job)
{
	for (size_t i = 0; i < job->pool->nr_workers; i++) {
		if (job->pool->running[i] < job->number)
			return false;
	}
	return true;
}

/* The earliest job never waits, so this cannot hang. Nor does a job that has no text. */
static int write_in_turn(struct job *job)
{
	struct job_pool *pool = job->pool;
	const struct text_sink *output = pool->jobs->output;
	int ret;

	if (!job->text.nr)
		return 0;
	pthread_mutex_lock(&pool->lock);
	while (!pool->error && !is_earliest(job))
		pthread_cond_wait(&pool->job_ended, &pool->lock);
	ret = pool->error;
	pthread_mutex_unlock(&pool->lock);

	if (!ret) {
		ret = output->write(output->arg, job->text.items, job->text.nr);
		if (ret)
			error_raise(&job->err, -ret, true, "cannot write the output");
	}
	job->text.nr = 0;
	return ret;
}

int job_drain_text(struct job *job)
{
	return job->text.nr < DRAIN_BYTES ? 0 : write_in_turn(job);
}

static void set_running(struct job *job, size_t number)
{
	struct job_pool *pool = job->pool;

	pthread_mutex_lock(&pool->lock);
	pool->running[job->worker] = number;
	pthread_mutex_unlock(&pool->lock);
}

static int end_turn(struct job *job)
{
	int ret = write_in_turn(job);

	if (ret)
		return ret;
	set_running(job, NO_JOB);
	pthread_cond_broadcast(&job->pool->job_ended);
	return 0;
}

static int take_job(struct job *job)
{
	struct job_pool *pool = job->pool;
	int ret = JOBS_END;

	pthread_mutex_lock(&pool->fetch_lock);
	if (pool->next < pool->end) {
		job->number = pool->next++;
		set_running(job, job->number);
		ret = pool->jobs->fetch ? pool->jobs->fetch(job) : 0;
		if (ret)
			pool->end = 0;
	}
	pthread_mutex_unlock(&pool->fetch_lock);
	return ret;
}

static void stop_all(struct job *job, int error)
{
	struct job_pool *pool = job->pool;

	pthread_mutex_lock(&pool->fetch_lock);
	pool->end = 0;
	pthread_mutex_lock(&pool->lock);
	if (!pool->error) {
		pool->error = error;
		pool->failed = job;
	}
	pthread_mutex_unlock(&pool->lock);
	pthread_mutex_unlock(&pool->fetch_lock);
	pthread_cond_broadcast(&pool->job_ended);
}

static void *work(void *arg)
{
	struct job *job = arg;
	const struct jobs *jobs = job->pool->jobs;
	int ret;

	do {
		ret = take_job(job);
		if (!ret)
			ret = jobs->run(job);
		if (!ret && jobs->output)
			ret = end_turn(job);
	} while (!ret);
	if (ret == JOBS_END && jobs->finish)
		ret = jobs->finish(job);
	if (ret < 0)
		stop_all(job, ret);
	array_free(&job->text);
	return NULL;
}

/*
 * In a virtual machine, the scheduler often queues a new thread behind its parent while other CPUs
 * idle, and takes milliseconds to notice. Barring the parent's CPU for a moment moves it at once.
 */
static void move_off_this_cpu(pthread_t thread)
{
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	if (!pthread_setaffinity_np(thread, sizeof(others), &others))
		pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
}

static void run_workers(struct job *workers, size_t nr)
{
	pthread_t threads[MAX_WORKERS];
	size_t started = 1;
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	/* The result is the same with fewer threads, so a refusal to start one is no failure. */
	while (started < nr && !pthread_create(&threads[started], &attr, work, &workers[started]))
		move_off_this_cpu(threads[started++]);
	pthread_attr_destroy(&attr);
	work(&workers[0]);
	while (--started)
		pthread_join(threads[started], NULL);
}

int jobs_run(const struct jobs *jobs, struct pmukit_error *err)
{
	size_t nr = max(min(min(jobs->nr_workers, MAX_WORKERS), jobs->nr), 1);
	struct job *workers = calloc(nr, sizeof(*workers));
	struct job_pool pool = { .jobs = jobs,
				 .end = jobs->nr,
				 .nr_workers = nr,
				 .fetch_lock = PTHREAD_MUTEX_INITIALIZER,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .job_ended = PTHREAD_COND_INITIALIZER };

	if (!workers)
		return error_nomem(err);
	for (size_t i = 0; i < nr; i++) {
		workers[i].arg = jobs->arg;
		workers[i].worker = i;
		workers[i].pool = &pool;
		pool.running[i] = NO_JOB;
	}
	run_workers(workers, nr);

	if (pool.error && pool.failed->err.code)
		error_set(err, -pool.error, "%s", pool.failed->err.message);
	else if (pool.error == -ENOMEM)
		error_nomem(err);
	else if (pool.error)
		error_raise(err, -pool.error, true, "cannot finish the work");
	free(workers);
	return pool.error;
}
