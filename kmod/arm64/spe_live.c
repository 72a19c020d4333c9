// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the instructions that SPE samples. An emulator takes interrupts only where a translated
 * block starts, so a tick in user mode draws a number of instructions to skip, and walks that far
 * with a breakpoint.
 */
#include "breakpoint.h"
#include "spe_record.h"

#define NS_PER_OPERATION 150
#define NS_PER_SAMPLE	 (40 * NSEC_PER_USEC) /* so that the shortest period lets a task run */
#define JITTER_MAX	 256 /* operations */

/* The skip is below the length of the straight run ahead, brought within these bounds. */
#define MIN_SPREAD 24
#define MAX_SPREAD 1024

/* A walk that has not ended after this many ticks was left behind by a signal or a switch. */
#define WALK_PATIENCE 3

struct spe_walk {
	struct tpmu_event *ev; /* NULL unless one is under way */
	struct task_struct *task; /* only compared */
	u64 previous_target;
	unsigned int skip;
	unsigned int ticks;
};

static void spe_hit(struct pt_regs *regs);

static struct tpmu_breakpoint spe_breakpoint = { .hit = spe_hit };
static DEFINE_PER_CPU(struct spe_walk, spe_walks);

/* How many instructions from @pc, up to @limit, are sure to be followed by the next one. */
static unsigned int straight_run(u64 pc, unsigned int limit)
{
	unsigned int n = 0;
	u32 insn;

	while (n < limit && tpmu_fetch(pc + n * A64_INSN_SIZE, &insn) &&
	       a64_classify(insn).kind == A64_PLAIN)
		n++;
	return n;
}

static void end_walk(struct spe_walk *walk)
{
	walk->ev = NULL;
	tpmu_breakpoint_park(&spe_breakpoint);
}

/* Where to stop next: at the present instruction, if that is the one to sample. */
static u64 next_stop(struct spe_walk *walk, u32 insn, const struct a64_regs *regs)
{
	struct a64_flow flow = a64_classify(insn);
	u64 from = regs->pc + A64_INSN_SIZE;
	unsigned int run;

	if (!walk->skip || flow.kind == A64_SVC || flow.kind == A64_BRK)
		return regs->pc;
	if (a64_is_branch(&flow) && a64_branch_taken(insn, regs))
		from = a64_branch_target(insn, regs, vabits_actual);
	run = straight_run(from, --walk->skip);
	/* Back at this branch: a breakpoint cannot count laps, so choose within the first. */
	if (from + run * A64_INSN_SIZE == regs->pc) {
		run = walk->skip % (run + 1);
		walk->skip = run;
	}
	walk->skip -= run;
	if (from != regs->pc + A64_INSN_SIZE && from + run * A64_INSN_SIZE != regs->pc)
		walk->previous_target = from;
	return from + run * A64_INSN_SIZE;
}

static void advance(struct spe_walk *walk, struct pt_regs *regs)
{
	u64 stop;
	u32 insn;

	if (!tpmu_fetch(regs->pc, &insn)) {
		end_walk(walk);
		return;
	}
	stop = next_stop(walk, insn, to_a64_regs(regs));
	if (stop != regs->pc) {
		tpmu_breakpoint_move(&spe_breakpoint, stop);
		return;
	}
	spe_record(walk->ev, insn, regs, walk->previous_target);
	end_walk(walk);
}

static void spe_hit(struct pt_regs *regs)
{
	struct spe_walk *walk = this_cpu_ptr(&spe_walks);

	if (walk->ev && walk->task == current && !compat_user_mode(regs))
		advance(walk, regs);
	else
		end_walk(walk);
}

static void sample_user(struct tpmu_event *ev, struct spe_walk *walk, struct pt_regs *regs)
{
	unsigned int spread = max(straight_run(regs->pc, MAX_SPREAD - 1) + 1, MIN_SPREAD + 0U);

	*walk = (struct spe_walk){ .ev = ev,
				   .task = current,
				   .skip = spe_random_below(ev, spread) };
	advance(walk, regs);
}

static void sample_kernel(struct tpmu_event *ev, struct pt_regs *regs)
{
	__le32 insn;

	if (!copy_from_kernel_nofault(&insn, (void *)regs->pc, sizeof(insn)))
		spe_record(ev, le32_to_cpu(insn), regs, 0);
}

static u64 spe_interval(struct tpmu_event *ev)
{
	const struct spe_event *se = ev->priv;
	u64 jitter = ev->values[SPE_JITTER] ? spe_random_below(ev, JITTER_MAX) : 0;

	return NS_PER_SAMPLE + (se->period + jitter) * NS_PER_OPERATION;
}

u64 spe_live_tick(struct tpmu_event *ev, struct pt_regs *regs)
{
	const struct perf_event_attr *attr = &ev->event->attr;
	struct spe_walk *walk = this_cpu_ptr(&spe_walks);

	/* During a walk, a tick would mostly sample the walk's own exceptions. */
	if (walk->ev && ++walk->ticks == WALK_PATIENCE)
		end_walk(walk);
	if (walk->ev || !regs)
		return spe_interval(ev);
	if (!user_mode(regs) && !attr->exclude_kernel)
		sample_kernel(ev, regs);
	else if (user_mode(regs) && !attr->exclude_user && !compat_user_mode(regs))
		sample_user(ev, walk, regs);
	return spe_interval(ev);
}

void spe_live_start(struct tpmu_event *ev)
{
	tpmu_tick_after(ev, spe_interval(ev));
}

void spe_live_stop(struct tpmu_event *ev)
{
	struct spe_walk *walk = this_cpu_ptr(&spe_walks);

	if (walk->ev == ev)
		end_walk(walk);
}

static bool needs_breakpoint(const struct tpmu_event *ev)
{
	return ev->trace == TEST_PMU_TRACE_SPE && !ev->event->attr.exclude_user;
}

int spe_live_open(struct tpmu_event *ev)
{
	return needs_breakpoint(ev) ? tpmu_breakpoint_get(&spe_breakpoint, ev) : 0;
}

void spe_live_close(struct tpmu_event *ev)
{
	if (needs_breakpoint(ev))
		tpmu_breakpoint_put(&spe_breakpoint, ev);
}

int spe_live_init(void)
{
	return tpmu_breakpoint_init(&spe_breakpoint);
}

void spe_live_exit(void)
{
	tpmu_breakpoint_exit(&spe_breakpoint);
}
