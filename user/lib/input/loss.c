// SPDX-License-Identifier: MIT
#include "input/loss.h"

const struct loss_text loss_texts[NR_LOSS_REASONS] = {
	[LOSS_TRUNCATED] = { "truncated", "trace was truncated because the AUX buffer was full",
			     "record with a larger AUX buffer (-m ,SIZE), a longer period or a filter" },
	[LOSS_COLLISION] = { "collision", "samples collided, or the trace buffer wrapped",
			     "record with a longer period (-c) or a larger AUX buffer (-m ,SIZE)" },
	[LOSS_PARTIAL] = { "partial", "the hardware left a partial record",
			   "record with a larger AUX buffer (-m ,SIZE) or a longer period (-c)" },
	[LOSS_RECORDS] = { "lost_records",
			   "the kernel lost records, so threads and mappings may be wrong",
			   "record with a larger data ring (-m PAGES)" },
	[LOSS_NO_AUX_DATA] = { "no_aux_data", "AUX records announce trace data that the file lacks",
			       "record again with an AUX buffer (-m ,SIZE), and let the recorder finish" },
	[LOSS_OVERFLOW] = { "overflow", "the tracer or its sink overflowed",
			    "trace less: add an address filter, or turn off cycle counts" },
	[LOSS_CUT_FILE] = { "cut_file", "the recording is cut or damaged",
			    "copy the file again, or record again and let the recorder finish" },
	[LOSS_NO_SYNC] = { "no_sync", "no sync packet comes before this trace",
			   "expect some after a buffer wraps; record with a larger AUX buffer (-m ,SIZE)" },
	[LOSS_DAMAGED] = { "damaged", "trace is damaged",
			   "look at the bytes with 'pmukit dump'; copy the file again, or record again" },
	[LOSS_UNFINISHED] = { "unfinished", "a record or packet lacks its start or its end",
			      "expect this where trace was cut; record with a larger AUX buffer (-m ,SIZE)" },
	[LOSS_NO_AUX_RECORD] = { "no_aux_record", "no AUX record covers this trace",
				 "record with a larger data ring (-m PAGES)" },
	[LOSS_NO_METADATA] = { "no_metadata",
			       "no AUXTRACE_INFO record says how to decode this trace",
			       "copy the file again, or record again" },
	[LOSS_UNKNOWN_ID] = { "unknown_trace_id", "trace has an unknown trace ID",
			      "record on every CPU that shares the sink, with a perf as new as the kernel" },
	[LOSS_UNSUPPORTED] = { "unsupported", "trace of another kind was skipped",
			       "decode it with a tool for that kind, such as perf" },
	[LOSS_MISSING_PROGRAM] = { "missing_program", "a traced program is missing",
				   "copy it under a directory given with --symfs, or into the build-ID cache" },
	[LOSS_WRONG_PROGRAM] = { "wrong_program",
				 "a program is not the one that was traced: its build ID differs",
				 "put the traced build under a directory given with --symfs" },
	[LOSS_UNMAPPED] = { "unmapped", "trace leads to an address in no known mapping",
			    "record with context IDs and from the program's start; JIT code has no file" },
};

void tally_init(struct tally *tally)
{
	*tally = (struct tally){ .losses = MAP_OF(struct loss) };
}

void tally_free(struct tally *tally)
{
	map_free(&tally->losses);
}

void loss_merge(struct loss *sum, const struct loss *loss)
{
	sum->count += loss->count;
	sum->bytes += loss->bytes;
	sum->time = min(sum->time, loss->time);
}

void tally_lose(struct tally *tally, const struct loss *loss)
{
	size_t known = tally->losses.nr;
	struct loss *sum = map_get(&tally->losses, &loss->key);

	tally->undecodable += loss->bytes;
	if (!sum)
		tally->out_of_memory = true;
	else if (tally->losses.nr > known)
		*sum = *loss;
	else
		loss_merge(sum, loss);
}

void tally_add(struct tally *sum, const struct tally *part)
{
	sum->decoded += part->decoded;
	sum->padding += part->padding;
	sum->records += part->records;
	sum->ranges += part->ranges;
	sum->instructions += part->instructions;
	sum->fast_bytes += part->fast_bytes;
	sum->opencsd_bytes += part->opencsd_bytes;
	sum->unknown_packets += part->unknown_packets;
	sum->events_seen |= part->events_seen;
	sum->out_of_memory |= part->out_of_memory;
	map_for_each(struct loss, loss, &part->losses)
		tally_lose(sum, loss);
}

int loss_compare_causes(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return cmp_int(a->key.reason, b->key.reason) ?:
		       strcmp(a->key.subject ?: "", b->key.subject ?: "");
}
