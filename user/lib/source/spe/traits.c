// SPDX-License-Identifier: MIT
#include <wire/spe.h>

#include "source/spe/traits.h"

static u32 trait_if(bool condition, enum trait trait)
{
	return (u32)condition << trait;
}

static u32 operation_traits(const struct spe_record *record)
{
	u8 payload = record->op_payload;

	if (!(record->has & SPE_HAS_OP))
		return 0;
	if (record->op_class != SPE_CLASS_LDST)
		return trait_if(record->op_class == SPE_CLASS_BRANCH, TRAIT_BRANCH);
	if (payload & SPE_LDST_STORE)
		return BIT(TRAIT_STORE) | BIT(TRAIT_WRITE);
	return BIT(TRAIT_LOAD) | trait_if((payload & SPE_LDST_EXTENDED_MASK) == SPE_LDST_EXTENDED &&
						  payload & SPE_LDST_ATOMIC,
					  TRAIT_WRITE);
}

/* A level's access is followed by its miss, among the traits and among the event bits alike. */
static u32 level_traits(u64 events, u64 access_event, enum trait accessed)
{
	events /= access_event;
	return trait_if(events & 3, accessed) | trait_if(events & 2, accessed + 1);
}

static u32 event_traits(const struct spe_record *record, bool is_branch)
{
	u64 events = record->events;
	u32 traits = level_traits(events, SPE_EV_L1D_ACCESS, TRAIT_L1) |
		     level_traits(events, SPE_EV_LLC_ACCESS, TRAIT_LLC);

	traits |= trait_if(traits, TRAIT_CACHED) | trait_if(events & SPE_EV_HITM, TRAIT_PEER) |
		  level_traits(events, SPE_EV_TLB_ACCESS, TRAIT_TLB);
	/* A branch on a wrong path was sampled, but was neither taken nor not taken. */
	if (!(events & SPE_EV_RETIRED))
		traits |= BIT(TRAIT_SPECULATED);
	else if (is_branch)
		traits |= BIT(TRAIT_OUTCOME) | trait_if(!(events & SPE_EV_NOT_TAKEN), TRAIT_TAKEN) |
			  trait_if(events & SPE_EV_MISPRED, TRAIT_MISPREDICT);
	if (!spe_is_predicated(record))
		return traits;
	/* An empty predicate sets both events. */
	if (events & SPE_EV_EMPTY_PRED)
		return traits | BIT(TRAIT_PREDICATED) | BIT(TRAIT_EMPTY);
	return traits | BIT(TRAIT_PREDICATED) |
	       trait_if(events & SPE_EV_PARTIAL_PRED, TRAIT_PARTIAL);
}

void spe_traits_work_out(struct spe_traits *out, const struct spe_record *record, u64 midr)
{
	static const struct {
		u16 has, flag;
	} flags[] = {
		{ SPE_HAS_VA, SAMPLE_HAS_VA },
		{ SPE_HAS_PA, SAMPLE_HAS_PA },
		{ SPE_HAS_TARGET, SAMPLE_HAS_TARGET },
		{ SPE_HAS_PREV_TARGET, SAMPLE_HAS_PREV_TARGET },
		{ SPE_HAS_EVENTS, SAMPLE_HAS_EVENTS },
		{ SPE_HAS_SOURCE, SAMPLE_HAS_SOURCE },
		{ SPE_HAS_OP, SAMPLE_HAS_SUBCLASS },
	};
	const char *source = spe_source_name(record->source, midr);
	u32 traits = operation_traits(record);

	if (record->has & SPE_HAS_EVENTS)
		traits |= event_traits(record, traits & BIT(TRAIT_BRANCH));
	if (record->has & SPE_HAS_SOURCE)
		traits |= source ? data_source_traits(source) :
				   unnamed_data_source_traits(record->source);
	out->traits = traits | trait_if(record->has & SPE_HAS_TOTAL_LAT, TRAIT_LATENCY) |
		      trait_if(record->has & SPE_HAS_ISSUE_LAT, TRAIT_ISSUE_LATENCY) |
		      trait_if(record->has & SPE_HAS_XLAT_LAT, TRAIT_TRANSLATION_LATENCY);

	out->flags = 0;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		out->flags |= record->has & flags[i].has ? flags[i].flag : 0;
	if (record->has & SPE_HAS_OP && record->op_class <= SPE_CLASS_BRANCH)
		out->flags |= SAMPLE_HAS_OPERATION;
}
