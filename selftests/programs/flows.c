// SPDX-License-Identifier: GPL-2.0
/*
 * flows WORKLOAD[,WORKLOAD]... [SIZE]: control flow that is hard to trace. Prints lines of
 * "FUNCTION CALLS", which add up, and fails if it did not behave as it should.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACED	   __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#define NR_THREADS 3

static long size = 14;
static volatile long ticks, marks;
static sigjmp_buf recovery;

static TRACED long fib(long n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static long fib_calls(long n)
{
	long previous = 1, calls = 1;

	for (; n > 1; n--) {
		calls += previous + 1;
		previous = calls - previous - 1;
	}
	return calls;
}

static TRACED void mark(void)
{
	marks++;
}

static TRACED void tick(void)
{
	ticks++;
}

static void expect(int condition, const char *what)
{
	if (!condition)
		errx(1, "%s", what);
}

static void handle(int signal, void (*handler)(int), int flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	expect(!sigaction(signal, &action, NULL), "cannot set a handler");
}

static void set_timer(long microseconds)
{
	const struct itimerval timer = { .it_value.tv_usec = microseconds };

	setitimer(ITIMER_REAL, &timer, NULL);
}

static void in_threads(void *(*function)(void *))
{
	pthread_t threads[NR_THREADS];

	for (long i = 0; i < NR_THREADS; i++)
		expect(!pthread_create(&threads[i], NULL, function, (void *)i), "no thread");
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void move_to(long turn)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(turn % 2, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void recursion(void)
{
	fib(size);
	printf("fib %ld\n", fib_calls(size));
}

static void indirect(void)
{
	static void (*volatile table[])(void) = { mark, tick, mark };

	for (long i = 0; i < 50 * size; i++)
		table[i * i % 7 % 3]();
}

static void on_alarm(int signal __attribute__((unused)))
{
	tick();
	set_timer(1500);
}

/* Signals that strike anywhere, and one that arrives as a system call returns. */
static void signals(void)
{
	long rounds = 0, enough = ticks + 50;

	handle(SIGALRM, on_alarm, 0);
	raise(SIGALRM);
	for (; ticks < enough; rounds++)
		fib(size - 4);
	signal(SIGALRM, SIG_IGN);
	printf("fib %ld\n", rounds * fib_calls(size - 4));
}

static void on_fault(int signal __attribute__((unused)))
{
	mark();
	siglongjmp(recovery, 1);
}

static TRACED void store_zero(volatile char *address)
{
	*address = 0;
}

/* The last two are where an idle breakpoint is kept. */
static void faults(void)
{
	static const uintptr_t wild[] = { 0, 0x1002, -4096, -4092 };
	const long before = marks;

	handle(SIGSEGV, on_fault, 0);
	handle(SIGBUS, on_fault, 0);
	handle(SIGTRAP, on_fault, 0);
	handle(SIGILL, on_fault, 0);
	for (volatile int i = 0; i < 4; i++) {
		if (!sigsetjmp(recovery, 1))
			((void (*)(void))wild[i])();
		if (!sigsetjmp(recovery, 1))
			store_zero((char *)wild[i]);
		if (!sigsetjmp(recovery, 1))
			__builtin_trap();
	}
	expect(marks == before + 12, "a fault went missing");
}

static int wake_up[2];

static void on_alarm_write(int signal __attribute__((unused)))
{
	tick();
	if (write(wake_up[1], "", 1) != 1)
		_exit(1);
}

static void restarts(void)
{
	char byte;

	expect(!pipe(wake_up), "no pipe");
	handle(SIGALRM, on_alarm_write, SA_RESTART);
	for (long i = 0; i < size; i++) {
		set_timer(5000);
		expect(read(wake_up[0], &byte, 1) == 1, "read was not restarted");
		mark();
	}
}

static void *migrate(void *first)
{
	for (long turn = (long)first; turn < (long)first + 4; turn++) {
		move_to(turn);
		fib(size - 3);
	}
	return NULL;
}

static void threads(void)
{
	in_threads(migrate);
	printf("fib %ld\n", fib_calls(size - 3) * 4 * NR_THREADS);
}

static void wander(void)
{
	migrate(NULL);
	printf("fib %ld\n", fib_calls(size - 3) * 4);
}

static void fork_exec(void)
{
	pid_t child = fork();
	int status;

	fib(size);
	if (!child) {
		execl("/proc/self/exe", "flows", "indirect", NULL);
		_exit(1);
	}
	expect(waitpid(child, &status, 0) == child && !status, "the child failed");
	printf("fib %ld\n", 2 * fib_calls(size));
}

/* The vDSO reads the counter behind an ISB. */
static void clocks(void)
{
	struct timespec now;

	for (long i = 0; i < 10 * size; i++) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		mark();
	}
}

/* Tells single-step to begin: steps are too slow to spend on the C library's start-up. */
static void cue(void)
{
	raise(SIGWINCH);
}

/* Nearly every instruction is a branch, and there are @size of them. */
static void loop(void)
{
	for (long i = size; i > 0; i--)
		asm volatile("");
}

#ifdef __aarch64__
static struct {
	uint64_t pair[2];
	uint64_t added, locked;
	uint32_t words[2], lock;
	uint16_t half;
	uint8_t byte;
} shared __attribute__((aligned(16)));

/* A compare-and-swap loop as compilers write it: a branch lies between the load and the store. */
#define INCREMENT(variable, suffix, w)                                                \
	do {                                                                          \
		uint64_t old, seen, failed;                                           \
                                                                                      \
		asm volatile("1: ldr" suffix " %" w "0, %3\n"                         \
			     "2: ldaxr" suffix " %" w "1, %3; cmp %0, %1; b.ne 1b\n"  \
			     "add %1, %1, 1; stlxr" suffix " %w2, %" w "1, %3\n"      \
			     "cbnz %w2, 2b"                                           \
			     : "=&r"(old), "=&r"(seen), "=&r"(failed), "+Q"(variable) \
			     :                                                        \
			     : "cc");                                                 \
	} while (0)

#define INCREMENT_PAIR(array, w)                                                     \
	do {                                                                         \
		uint64_t low, high, failed;                                          \
                                                                                     \
		asm volatile("1: ldaxp %" w "0, %" w "1, %3; tbnz %0, 40, 1b\n"      \
			     "add %0, %0, 1; add %1, %1, 2\n"                        \
			     "stlxp %w2, %" w "0, %" w "1, %3; cbnz %w2, 1b"         \
			     : "=&r"(low), "=&r"(high), "=&r"(failed), "+Q"(array)); \
	} while (0)

static void *contend(void *unused)
{
	uint64_t value, status;

	for (long i = 0; i < 5 * size; i++) {
		asm volatile("1: ldxr %0, %2; add %0, %0, 1; stxr %w1, %0, %2; cbnz %w1, 1b"
			     : "=&r"(value), "=&r"(status), "+Q"(shared.added));
		INCREMENT(shared.byte, "b", "w");
		INCREMENT(shared.half, "h", "w");
		INCREMENT(shared.added, "", "x");
		INCREMENT_PAIR(shared.words, "w");
		INCREMENT_PAIR(shared.pair, "x");
		asm volatile("1: ldaxr %w0, %1; cbnz %w0, 1b; stxr %w0, %w2, %1; cbnz %w0, 1b"
			     : "=&r"(value), "+Q"(shared.lock)
			     : "r"(1)
			     : "memory");
		shared.locked++;
		mark();
		__atomic_store_n(&shared.lock, 0, __ATOMIC_RELEASE);
	}
	return unused;
}

static void exclusives(void)
{
	uint64_t *fresh = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t n = size * 5 * NR_THREADS;

	INCREMENT(*fresh, "", "x"); /* the store is the first write to its page */
	in_threads(contend);
	expect(*fresh == 1 && shared.added == 2 * n && shared.locked == n, "a count was lost");
	expect(shared.byte == (uint8_t)n && shared.half == (uint16_t)n, "a narrow count was lost");
	expect(shared.words[0] == n && shared.words[1] == 2 * n, "a pair of words was torn");
	expect(shared.pair[0] == n && shared.pair[1] == 2 * n, "a wide pair was torn");
}

void call_signed(void (*function)(void));
asm(".arch armv8.3-a; .text; .type call_signed, %function; call_signed:\n"
    "paciasp; stp x30, x0, [sp, -16]!\n"
    "mov x1, 42; pacia x0, x1; blraa x0, x1\n"
    "ldr x0, [sp, 8]; pacizb x0; blrabz x0\n"
    "ldp x30, x0, [sp], 16; retaa\n"
    ".size call_signed, . - call_signed; .arch armv8-a");

static void authenticated(void)
{
	for (long i = 0; i < size; i++)
		call_signed(mark);
	printf("call_signed %ld\n", size);
}

/* Spins in a restartable sequence, which only a signal or a switch can end. */
static void aborts(void)
{
	struct rseq *rseq = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);

	expect(__rseq_size, "rseq is not registered");
	handle(SIGALRM, on_alarm, 0);
	set_timer(1500);
	for (long i = 0; i < size; i++) {
		asm volatile(".pushsection .data; .balign 32\n"
			     "1: .long 0, 0; .quad 2f, 3f - 2f, 4f; .popsection\n"
			     "adrp x0, 1b; add x0, x0, :lo12:1b\n"
			     "2: str x0, %0; 5: nop; b 5b; 3: .inst %c1; 4:"
			     : "=m"(rseq->rseq_cs)
			     : "n"(RSEQ_SIG_CODE)
			     : "x0", "memory");
		mark();
	}
	signal(SIGALRM, SIG_IGN);
}
#endif

static const struct {
	const char *name;
	void (*run)(void);
} workloads[] = {
	{ "recursion", recursion },
	{ "indirect", indirect },
	{ "signals", signals },
	{ "faults", faults },
	{ "restarts", restarts },
	{ "threads", threads },
	{ "wander", wander },
	{ "fork-exec", fork_exec },
	{ "clocks", clocks },
	{ "loop", loop },
	{ "cue", cue },
#ifdef __aarch64__
	{ "exclusives", exclusives },
	{ "authenticated", authenticated },
	{ "aborts", aborts },
#endif
};

static void run(const char *name)
{
	for (size_t i = 0; i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (!strcmp(name, workloads[i].name)) {
			workloads[i].run();
			return;
		}
	}
	errx(2, "no workload '%s'", name);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: flows WORKLOAD[,WORKLOAD]... [SIZE]");
	if (argc > 2)
		size = strtol(argv[2], NULL, 0);
	while (argv[1])
		run(strsep(&argv[1], ","));
	if (marks)
		printf("mark %ld\n", marks);
	if (ticks)
		printf("tick %ld\n", ticks);
	return 0;
}
