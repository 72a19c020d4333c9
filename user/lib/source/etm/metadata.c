// SPDX-License-Identifier: MIT
/* Which tracer each CPU has, and which trace ID: from AUXTRACE_INFO and from HW_ID records. */
#include "source/etm/plan.h"

#define NEWEST_VERSION	  2
#define VERSION_0_ETM4	  CS_ETM4_TS_SOURCE /* words of a block, which then had no count */
#define TS_SOURCE_VIRTUAL 1 /* the counter that TIME_CONV describes */
/* perf 6.4 to 6.11 set this on every ID, since the driver may have chosen another. */
#define TRACE_ID_UNUSED BIT(31)
#define TRACE_ID_MASK	GENMASK(6, 0)

struct cpu_block {
	u64 magic;
	u64 cpu;
	const u64 *words;
	u64 nr_words;
};

/* Older writers end a block early. */
static u64 word(const struct cpu_block *block, unsigned int index)
{
	return index < block->nr_words ? block->words[index] : 0;
}

static void read_v4_block(struct etm_unit *unit, const struct cpu_block *block)
{
	bool has_devarch = block->magic == CS_MAGIC_ETE;
	u32 architecture = wire_get(ETM_TRCDEVARCH_ARCHID, word(block, CS_ETE_TRCDEVARCH));

	/* simpleperf writes ETE's words under either magic. */
	has_devarch |= architecture == ETM_ARCHID_ETE || architecture == ETM_ARCHID_ETMV4;
	unit->tracer = (struct etm_tracer){
		.config = word(block, CS_ETM4_TRCCONFIGR),
		.trcidr0 = word(block, CS_ETM4_TRCIDR0),
		.trcidr1 = word(block, CS_ETM4_TRCIDR1),
		.trcidr2 = word(block, CS_ETM4_TRCIDR2),
		.trcidr8 = word(block, CS_ETM4_TRCIDR8),
		.trcdevarch = has_devarch ? word(block, CS_ETE_TRCDEVARCH) : 0,
	};
	etm_tracer_v4(&unit->tracer);
	unit->uses_perf_clock = word(block, has_devarch ? CS_ETE_TS_SOURCE : CS_ETM4_TS_SOURCE) ==
				TS_SOURCE_VIRTUAL;
}

static void read_v3_block(struct etm_unit *unit, const struct cpu_block *block)
{
	unit->tracer = (struct etm_tracer){
		.config = word(block, CS_ETM3_ETMCR),
		.etmidr = word(block, CS_ETM3_ETMIDR),
		.etmccer = word(block, CS_ETM3_ETMCCER),
	};
	etm_tracer_v3(&unit->tracer);
}

static int add_unit(struct etm_plan *plan, const struct cpu_block *block, struct pmukit_error *err)
{
	bool is_v3 = block->magic == CS_MAGIC_ETM3;
	u64 id = is_v3 ? word(block, CS_ETM3_TRACEIDR) : word(block, CS_ETM4_TRCTRACEIDR);
	s32 cpu = block->cpu & INT32_MAX;
	struct etm_unit *unit;
	struct etm_cpu *entry;

	if (!is_v3 && block->magic != CS_MAGIC_ETM4 && block->magic != CS_MAGIC_ETE)
		return error_set(err, EINVAL,
				 "the CoreSight metadata has an unknown kind of tracer (%#" PRIx64
				 "): it is damaged, or needs a newer pmukit",
				 block->magic);
	if (etm_plan_cpu(plan, cpu))
		return error_set(err, EINVAL,
				 "the CoreSight metadata is damaged: it has CPU %d twice", cpu);
	unit = array_add(&plan->units);
	entry = unit ? map_get(&plan->cpus, &cpu) : NULL;
	if (!entry)
		return error_nomem(err);
	entry->unit = plan->units.nr - 1;
	unit->cpu = cpu;
	unit->sink = ETM_ANY_SINK;
	unit->trace_id = id & TRACE_ID_MASK;
	unit->id_is_guess = id & TRACE_ID_UNUSED;
	if (is_v3)
		read_v3_block(unit, block);
	else
		read_v4_block(unit, block);
	return 0;
}

/* Moves *@at past the block. False if the words end within it. */
static bool next_block(const struct recording *recording, size_t *at, struct cpu_block *block)
{
	const u64 *words = recording->aux_info.items + *at;
	bool has_count = recording->aux_info.items[CS_INFO_VERSION] > 0;
	size_t left = recording->aux_info.nr - *at, head = has_count ? CS_CPU_WORDS : CS_CPU_COUNT;

	if (left < head)
		return false;
	*block = (struct cpu_block){ words[CS_CPU_MAGIC], words[CS_CPU_NUMBER], words + head, 0 };
	if (has_count)
		block->nr_words = words[CS_CPU_COUNT];
	else
		block->nr_words = block->magic == CS_MAGIC_ETM3 ? CS_ETM3_WORDS : VERSION_0_ETM4;
	*at += head + block->nr_words;
	return block->nr_words <= left - head;
}

int etm_read_metadata(struct etm_plan *plan, const struct recording *recording,
		      struct pmukit_error *err)
{
	const u64 *words = recording->aux_info.items;
	size_t at = CS_INFO_WORDS;

	if (recording->aux_info.nr < CS_INFO_WORDS)
		return error_set(err, EINVAL,
				 "the CoreSight metadata is damaged: it has no header");
	if (words[CS_INFO_VERSION] > NEWEST_VERSION)
		return error_set(err, EOPNOTSUPP,
				 "the CoreSight metadata has version %" PRIu64
				 ", and this pmukit reads versions 0 to %d: use a newer pmukit",
				 words[CS_INFO_VERSION], NEWEST_VERSION);
	plan->overwrites = words[CS_INFO_SNAPSHOT];
	for (u32 i = 0; i < (u32)words[CS_INFO_TYPE_CPUS]; i++) {
		struct cpu_block block;
		int ret;

		if (!next_block(recording, &at, &block))
			return error_set(
				err, EINVAL,
				"the CoreSight metadata is damaged: it ends after %u of %u CPUs", i,
				(u32)words[CS_INFO_TYPE_CPUS]);
		ret = add_unit(plan, &block, err);
		if (ret)
			return ret;
	}
	array_for_each(unit, &plan->units)
		unit->uses_perf_clock &= recording->has_time_conv;
	return 0;
}

static bool has_frames(const struct recording *recording)
{
	array_for_each(aux, &recording->aux_records)
		if (aux->size && !etm_aux_is_raw(aux))
			return true;
	return false;
}

/* Unless @must_be_alone, the first to claim an ID keeps it. */
static int claim(struct etm_plan *plan, const struct etm_unit *unit, bool must_be_alone,
		 struct pmukit_error *err)
{
	u32 index = unit - plan->units.items, holder;

	if (unit->trace_id < CS_ID_MIN || unit->trace_id > CS_ID_MAX)
		return 0;
	holder = etm_plan_claim(plan, unit->sink, unit->trace_id, index);
	if (holder == ETM_NO_UNIT)
		return error_nomem(err);
	if (holder == index || !must_be_alone)
		return 0;
	return error_set(
		err, EINVAL,
		"conflicting trace IDs: CPUs %d and %d both have trace ID %#x in one sink, so their trace cannot be told apart; record fewer CPUs, or with a kernel and perf that give IDs for each sink",
		plan->units.items[holder].cpu, unit->cpu, unit->trace_id);
}

static void find_traced_cpus(struct etm_plan *plan, const struct recording *recording)
{
	array_for_each(unit, &plan->units)
		unit->ran = switches_know_cpu(&recording->switches, unit->cpu);
	array_for_each(aux, &recording->aux_records) {
		struct etm_unit *unit = etm_plan_cpu(plan, aux->cpu);

		if (unit)
			unit->ran = true;
	}
}

/* Who has the better right to an ID that the metadata gives to several CPUs; the lowest first. */
static int rank_of(const struct etm_unit *unit)
{
	return 2 * unit->id_is_guess + !unit->ran;
}

/*
 * perf's IDs repeat after 48 CPUs. That is harmless unless several of the CPUs with one ID were
 * traced. An ID that is flagged as unused holds only if no CPU is known to have it.
 */
static int claim_from_metadata(struct etm_plan *plan, const struct recording *recording,
			       struct pmukit_error *err)
{
	find_traced_cpus(plan, recording);
	for (int rank = 0; rank < 4; rank++) {
		array_for_each(unit, &plan->units) {
			struct etm_claim *held = etm_plan_claim_of(plan, unit->sink,
								   unit->trace_id);

			if (rank_of(unit) != rank)
				continue;
			if (held)
				held->is_shared |= rank_of(&plan->units.items[held->unit]) ==
							   rank &&
						   !unit->id_is_guess;
			else if (claim(plan, unit, false, err))
				return -ENOMEM;
		}
	}
	return 0;
}

static int claim_from_record(struct etm_plan *plan, const struct aux_hw_id *record, bool framed,
			     struct pmukit_error *err)
{
	bool has_sink = CS_HW_ID_MINOR(record->value);
	u64 sink = has_sink ? CS_HW_ID_SINK(record->value) : ETM_ANY_SINK;
	struct etm_unit *unit = etm_plan_cpu(plan, record->cpu);

	if (CS_HW_ID_MAJOR(record->value))
		return error_set(
			err, EOPNOTSUPP,
			"a trace ID record (AUX_OUTPUT_HW_ID) has version %u.%u, and this pmukit reads only major version 0: use a newer pmukit",
			CS_HW_ID_MAJOR(record->value), CS_HW_ID_MINOR(record->value));
	if (record->cpu < 0 && plan->units.nr > 1)
		return error_set(
			err, EINVAL,
			"a trace ID record (AUX_OUTPUT_HW_ID) names no CPU: record with the CPU in every sample");
	if (record->cpu < 0)
		unit = plan->units.items;
	/* With no registers for the CPU, its trace will count as of an unknown ID. */
	if (!unit)
		return 0;
	if (unit->sink != ETM_ANY_SINK && unit->sink != sink)
		return error_set(
			err, EINVAL,
			"conflicting trace IDs: CPU %d has them in two sinks, so its trace cannot be told from that of others; record with one sink, named as @SINK",
			unit->cpu);
	unit->trace_id = CS_HW_ID_TRACE_ID(record->value);
	unit->sink = sink;
	return claim(plan, unit, framed || has_sink, err);
}

/* A CPU whose own record was lost most likely writes to the sink that all the others use. */
static u64 only_sink(const struct etm_plan *plan)
{
	u64 sink = ETM_ANY_SINK;

	map_for_each(struct etm_claim, entry, &plan->claims) {
		if (sink != ETM_ANY_SINK && entry->key.sink != sink)
			return ETM_ANY_SINK;
		sink = entry->key.sink;
	}
	return sink;
}

int etm_read_trace_ids(struct etm_plan *plan, const struct recording *recording,
		       struct pmukit_error *err)
{
	/* Without frames, IDs are only labels, and may repeat. */
	bool framed = has_frames(recording);

	if (!recording->hw_ids.nr)
		return claim_from_metadata(plan, recording, err);
	array_for_each(record, &recording->hw_ids) {
		int ret = claim_from_record(plan, record, framed, err);

		if (ret)
			return ret;
	}
	plan->usual_sink = only_sink(plan);
	return 0;
}
