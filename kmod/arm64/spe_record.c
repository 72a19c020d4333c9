// SPDX-License-Identifier: GPL-2.0
/*
 * One SPE record. The operation, its addresses and a branch's outcome are real. Latencies, cache
 * events and data sources are drawn from the model that docs/stand-ins.md describes.
 */
#include <clocksource/arm_arch_timer.h>

#include <asm/virt.h>

#include <wire/a64_access.h>
#include <wire/spe.h>

#include "breakpoint.h"
#include "spe_history.h"
#include "spe_record.h"

#define SPE_RECORD_MAX 128

#define ISSUE_CYCLES_MAX   8
#define MISPREDICT_PERCENT 5
#define MISPREDICT_CYCLES  12
#define TLB_WALK_PERCENT   4
#define TLB_WALK_CYCLES	   30
#define UNRETIRED_PERCENT  10

#define MISSED_L1  (SPE_EV_L1D_REFILL | SPE_EV_L2D_ACCESS)
#define MISSED_L2  (MISSED_L1 | SPE_EV_L2D_MISS | SPE_EV_LLC_ACCESS)
#define MISSED_LLC (MISSED_L2 | SPE_EV_LLC_REFILL)

static const struct memory_level {
	u8 percent;
	u8 source;
	u16 cycles; /* at least; and up to a quarter more */
	u64 events;
} memory_levels[] = {
	{ 80, SPE_SOURCE_L1, 4, 0 },
	{ 10, SPE_SOURCE_L2, 12, MISSED_L1 },
	{ 4, SPE_SOURCE_SYSTEM_CACHE, 40, MISSED_L2 },
	{ 2, SPE_SOURCE_PEER_CORE, 60, MISSED_L2 | SPE_EV_SNOOPED | SPE_EV_HITM },
	{ 3, SPE_SOURCE_DRAM, 200, MISSED_LLC },
	{ 1, SPE_SOURCE_REMOTE, 400, MISSED_LLC | SPE_EV_REMOTE_ACCESS },
};

struct spe_sample {
	enum spe_class class;
	u8 operation;
	unsigned long types; /* a bit for each enum spe_type */
	u64 events;
	u16 issue, translation, total;
	int source; /* or -1 */
	struct a64_access access;
	u64 target;
};

static bool chance(struct tpmu_event *ev, unsigned int percent)
{
	return spe_random_below(ev, 100) < percent;
}

static enum spe_version version_of(const struct tpmu_event *ev)
{
	const struct spe_event *se = ev->priv;

	return se->version;
}

static bool uses_history(const struct tpmu_event *ev)
{
	const struct spe_pmu *spe = ev->tpmu->priv;

	return spe->history;
}

static bool mispredicts(struct tpmu_event *ev, u64 pc, u64 next)
{
	if (uses_history(ev))
		return spe_history_mispredicts(pc, next);
	return chance(ev, MISPREDICT_PERCENT);
}

static u8 sve_length_bits(void)
{
	return wire_prep(SPE_SVE_EVL, order_base_2(thread_get_sve_vl(&current->thread) / 4));
}

static void describe_branch(struct tpmu_event *ev, struct spe_sample *s, u32 insn,
			    const struct a64_regs *regs)
{
	struct a64_flow flow = a64_classify(insn);
	u8 role = flow.link ? SPE_BRANCH_CALL : flow.returns ? SPE_BRANCH_RETURN : SPE_BRANCH_JUMP;

	s->class = SPE_CLASS_BRANCH;
	s->types = BIT(SPE_TYPE_BRANCH);
	s->operation = (flow.conditional ? SPE_BRANCH_COND : 0) |
		       (flow.kind == A64_INDIRECT ? SPE_BRANCH_INDIRECT : 0) |
		       (version_of(ev) >= SPE_V1_4 ? role : 0);
	if (a64_branch_taken(insn, regs)) {
		s->target = a64_branch_target(insn, regs, vabits_actual);
	} else {
		s->target = regs->pc + A64_INSN_SIZE;
		s->events |= SPE_EV_NOT_TAKEN;
	}
	if ((flow.conditional || flow.kind == A64_INDIRECT) &&
	    mispredicts(ev, regs->pc, s->target)) {
		s->events |= SPE_EV_MISPRED;
		s->total += MISPREDICT_CYCLES;
	}
}

static u8 access_operation(unsigned int flags)
{
	u8 store = flags & A64_LOAD ? 0 : SPE_LDST_STORE;
	u8 extended = (flags & A64_ATOMIC ? SPE_LDST_ATOMIC : 0) |
		      (flags & A64_EXCLUSIVE ? SPE_LDST_EXCL : 0) |
		      (flags & A64_ORDERED ? SPE_LDST_ACQ_REL : 0);

	if (extended)
		return store | SPE_LDST_EXTENDED | extended;
	if (flags & A64_SVE)
		return store | SPE_LDST_SVE | sve_length_bits();
	if (flags & A64_BLOCK)
		return store ? SPE_LDST_MEMSET : SPE_LDST_MEMCPY;
	if (flags & A64_TAGS)
		return store | SPE_LDST_MTE_TAG;
	return store | (flags & A64_VECTOR ? SPE_LDST_SIMD_FP : SPE_LDST_GP);
}

static const struct memory_level *find_level(struct tpmu_event *ev, const struct a64_access *access)
{
	const struct memory_level *level = memory_levels;
	u8 source;

	if (!uses_history(ev)) {
		for (u32 draw = spe_random_below(ev, 100); draw >= level->percent; level++)
			draw -= level->percent;
		return level;
	}
	source = spe_history_source(access->address, access->flags & A64_STORE);
	while (level->source != source)
		level++;
	return level;
}

static bool misses_tlb(struct tpmu_event *ev, u64 address)
{
	return uses_history(ev) ? spe_history_misses_tlb(address) : chance(ev, TLB_WALK_PERCENT);
}

static void model_memory(struct tpmu_event *ev, struct spe_sample *s)
{
	const struct memory_level *level = find_level(ev, &s->access);

	s->events |= SPE_EV_L1D_ACCESS | SPE_EV_TLB_ACCESS | level->events;
	s->translation = 1;
	if (misses_tlb(ev, s->access.address)) {
		s->events |= SPE_EV_TLB_REFILL;
		s->translation = TLB_WALK_CYCLES;
	}
	s->total += s->translation + level->cycles + spe_random_below(ev, level->cycles / 4 + 1);
	if (s->access.flags & A64_LOAD)
		s->source = level->source;
}

static void describe_access(struct tpmu_event *ev, struct spe_sample *s)
{
	unsigned int flags = s->access.flags;

	s->class = SPE_CLASS_LDST;
	s->operation = access_operation(flags);
	__assign_bit(SPE_TYPE_LOAD, &s->types, flags & A64_LOAD);
	__assign_bit(SPE_TYPE_STORE, &s->types, flags & A64_STORE);
	__assign_bit(SPE_TYPE_SIMD, &s->types, flags & (A64_VECTOR | A64_SVE));
	__assign_bit(SPE_TYPE_FLOAT, &s->types, flags & A64_VECTOR);
	if (s->access.size && !IS_ALIGNED(s->access.address, s->access.size))
		s->events |= SPE_EV_ALIGNMENT;
	model_memory(ev, s);
}

static void describe_other(struct tpmu_event *ev, struct spe_sample *s, u32 insn)
{
	bool names_vectors = version_of(ev) >= SPE_V1_5;

	s->class = SPE_CLASS_OTHER;
	if (a64_is_sve(insn)) {
		s->operation = SPE_OTHER_SVE | sve_length_bits();
		s->types = BIT(SPE_TYPE_SIMD);
	} else if (a64_is_advanced_simd(insn) && names_vectors) {
		s->operation = SPE_OTHER_ASE;
		s->types = BIT(SPE_TYPE_SIMD);
	} else if (a64_is_scalar_float(insn) && names_vectors) {
		s->operation = SPE_OTHER_FP;
		s->types = BIT(SPE_TYPE_FLOAT);
	} else if (a64_is_conditional_select(insn)) {
		s->operation = SPE_OTHER_COND;
	}
}

static void describe(struct tpmu_event *ev, struct spe_sample *s, u32 insn,
		     const struct a64_regs *regs)
{
	const struct spe_pmu *spe = ev->tpmu->priv;
	struct a64_flow flow = a64_classify(insn);

	*s = (struct spe_sample){
		.events = SPE_EV_RETIRED,
		.issue = 1 + spe_random_below(ev, ISSUE_CYCLES_MAX),
		.source = -1,
		.access = a64_access(insn, regs, thread_get_sve_vl(&current->thread)),
	};
	s->total = s->issue + 1;
	if (a64_is_branch(&flow))
		describe_branch(ev, s, insn, regs);
	else if (s->access.flags)
		describe_access(ev, s);
	else
		describe_other(ev, s, insn);
	if (flow.kind == A64_SVC)
		s->events |= SPE_EV_EXCEPTION;
	/* An operation on a wrong path has no outcome. */
	if (spe->unretired && chance(ev, UNRETIRED_PERCENT))
		s->events &= ~(SPE_EV_RETIRED | SPE_EV_EXCEPTION | SPE_EV_NOT_TAKEN |
			       SPE_EV_MISPRED);
	if (version_of(ev) < SPE_V1_4)
		s->events &= GENMASK_ULL(version_of(ev) == SPE_V1_0 ? 10 : 18, 0);
}

/* Masked types must each equal their filter; of the others that are asked for, any one will do. */
static bool passes_type_filters(const u64 *values, unsigned long types)
{
	unsigned long wanted = 0, masked = 0;

	for (int type = 0; type < SPE_NR_TYPES; type++) {
		__assign_bit(type, &wanted, values[SPE_BRANCH_FILTER + type]);
		__assign_bit(type, &masked, values[SPE_BRANCH_FILTER_MASK + type]);
	}
	if ((types ^ wanted) & masked)
		return false;
	wanted &= ~masked;
	return !wanted || types & wanted;
}

static bool passes_filters(const u64 *values, const struct spe_sample *s)
{
	if (s->source >= 0 && values[SPE_INV_DATA_SRC_FILTER] & BIT_ULL(s->source))
		return false;
	if (values[SPE_EVENT_FILTER] & ~s->events || values[SPE_INV_EVENT_FILTER] & s->events)
		return false;
	return s->total >= values[SPE_MIN_LATENCY] && passes_type_filters(values, s->types);
}

/* Nothing, if the page is not mapped yet. */
static u8 *put_physical_address(u8 *p, u64 address, bool user)
{
	u64 saved = read_sysreg_par(), result;

	if (user)
		asm volatile("at s1e0r, %0" : : "r"(address));
	else
		asm volatile("at s1e1r, %0" : : "r"(address));
	isb();
	result = read_sysreg_par();
	write_sysreg(saved, par_el1); /* it may be a KVM guest's */
	if (result & SYS_PAR_EL1_F)
		return p;
	return spe_put_address(p, SPE_ADDR_PA,
			       (result & GENMASK_ULL(51, 12)) | address % SZ_4K | SPE_ADDR_NS);
}

static u8 *put_data_access(u8 *p, const u64 *values, const struct spe_sample *s, bool user)
{
	if (s->access.size)
		p = spe_put_address(p, SPE_ADDR_VA, s->access.address);
	p = spe_put_counter(p, SPE_COUNTER_XLAT, s->translation);
	if (s->access.size && values[SPE_PA_ENABLE])
		p = put_physical_address(p, s->access.address, user);
	return s->source < 0 ? p : spe_put_source(p, s->source, 1);
}

static u8 *put_record_end(u8 *p, const u64 *values)
{
	if (!values[SPE_TS_ENABLE])
		return spe_put_end(p);
	return spe_put_timestamp(p, values[SPE_PCT_ENABLE] ? __arch_counter_get_cntpct() :
							     arch_timer_read_counter());
}

void spe_record(struct tpmu_event *ev, u32 insn, struct pt_regs *regs, u64 previous_target)
{
	const struct spe_pmu *spe = ev->tpmu->priv;
	const struct spe_event *se = ev->priv;
	bool hyp = is_kernel_in_hyp_mode();
	unsigned int el = user_mode(regs) ? 0 : 1 + hyp;
	u8 record[SPE_RECORD_MAX], *p = record;
	struct spe_sample s;

	describe(ev, &s, insn, to_a64_regs(regs));
	if (!passes_filters(ev->values, &s))
		return;
	p = spe_put_address(p, SPE_ADDR_PC, spe_code_address(regs->pc, el, true));
	if (se->with_context)
		p = spe_put_context(p, hyp ? SPE_CONTEXT_EL2 : SPE_CONTEXT_EL1,
				    task_pid_nr(current));
	p = spe_put_operation(p, s.class, s.operation);
	p = spe_put_events(p, s.events, se->version == SPE_V1_0 ? 2 : 4);
	p = spe_put_counter(p, SPE_COUNTER_ISSUE, s.issue);
	p = spe_put_counter(p, SPE_COUNTER_TOTAL, s.total);
	if (s.class == SPE_CLASS_LDST)
		p = put_data_access(p, ev->values, &s, user_mode(regs));
	if (s.class == SPE_CLASS_BRANCH)
		p = spe_put_address(p, SPE_ADDR_TARGET, spe_code_address(s.target, el, true));
#ifdef TPMU_COMPAT
	if (!TPMU_SPE_PREVIOUS_TARGETS)
		previous_target = 0;
#endif
	if (previous_target && se->version >= SPE_V1_2)
		p = spe_put_address(p, SPE_ADDR_PREV_TARGET,
				    spe_code_address(previous_target, el, true));
	p = put_record_end(p, ev->values);
	if (spe->page_limit)
		tpmu_aux_put_record_paged(ev, record, p - record);
	else
		tpmu_aux_put_record(ev, record, p - record);
}
