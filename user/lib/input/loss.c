// SPDX-License-Identifier: MIT
#include "input/loss.h"

const struct loss_text loss_texts[NR_LOSS_REASONS] = {
	[LOSS_TRUNCATED] = {
		.name = "truncated",
		.what = "trace was truncated because the AUX buffer was full",
		.cure = "record with a larger AUX buffer, a longer period or a filter",
	},
	[LOSS_COLLISION] = {
		.name = "collision",
		.what = "samples collided, or the trace buffer wrapped",
		.cure = "record with a longer period or a larger AUX buffer",
	},
	[LOSS_PARTIAL] = {
		.name = "partial",
		.what = "the hardware left a partial record",
		.cure = "record with a larger AUX buffer or a longer period",
	},
	[LOSS_RECORDS] = {
		.name = "lost_records",
		.what = "the kernel lost records, so threads and mappings may be wrong",
		.cure = "record with a larger data ring",
	},
	[LOSS_NO_AUX_DATA] = {
		.name = "no_aux_data",
		.what = "AUX records announce trace data that the file lacks",
		.cure = "record again with an AUX buffer, and let the recorder finish",
	},
	[LOSS_OVERFLOW] = {
		.name = "overflow",
		.what = "the tracer or its sink overflowed",
		.cure = "trace less: add an address filter, or turn off cycle counts",
	},
	[LOSS_CUT_FILE] = {
		.name = "cut_file",
		.what = "the recording is cut or damaged",
		.cure = "copy the file again, or record again and let the recorder finish",
	},
	[LOSS_NOT_STARTED] = {
		.name = "not_started",
		.what = "the driver could not start tracing",
		.cure = "free the sink if another recorder or sysfs holds it; ask for no more address filters than the tracer has comparators, and for no option that it lacks",
	},
	[LOSS_UNTRACED] = {
		.name = "untraced",
		.what = "tracing was stopped now and then, to drain the sink",
		.cure = "keep the program on one CPU, or record with a larger AUX buffer or an address filter",
	},
	[LOSS_UNTRACED_CPU] = {
		.name = "untraced_cpu",
		.what = "a CPU came online, and was not recorded",
		.cure = "bring every CPU online before recording",
	},
	[LOSS_NO_SYNC] = {
		.name = "no_sync",
		.what = "no sync packet comes before this trace",
		.cure = "expect some after a buffer wraps; record with a larger AUX buffer",
		.snapshot_cure = "expect some after a buffer wraps; if it is all of the trace, check whether the buffer is in CoreSight frames",
	},
	[LOSS_DAMAGED] = {
		.name = "damaged",
		.what = "trace is damaged",
		.cure = "look at the bytes with 'pmukit dump'; copy the file again, or record again",
		.snapshot_cure = "check that the code is what ran, and give the tracer's own registers; 'pmukit dump' shows the packets",
	},
	[LOSS_UNFINISHED] = {
		.name = "unfinished",
		.what = "a record or packet lacks its start or its end",
		.cure = "expect this where trace was cut; record with a larger AUX buffer",
		.snapshot_cure = "expect this where trace was cut",
	},
	[LOSS_NO_AUX_RECORD] = {
		.name = "no_aux_record",
		.what = "no AUX record covers this trace",
		.cure = "record with a larger data ring",
	},
	[LOSS_NO_METADATA] = {
		.name = "no_metadata",
		.what = "no AUXTRACE_INFO record says how to decode this trace",
		.cure = "copy the file again, or record again",
	},
	[LOSS_UNKNOWN_ID] = {
		.name = "unknown_trace_id",
		.what = "trace has an unknown trace ID",
		.cure = "record on every CPU that shares the sink, with a perf as new as the kernel",
		.snapshot_cure = "give each trace source a device file with its trace ID, and name its buffer in [source_buffers]",
	},
	[LOSS_SHARED_ID] = {
		.name = "shared_trace_id",
		.what = "several of the traced CPUs have the same trace ID",
		.cure = "record on CPUs 0 to 47 only, or under Linux 6.3 or later",
	},
	[LOSS_UNSUPPORTED] = {
		.name = "unsupported",
		.what = "trace of another kind was skipped",
		.cure = "decode it with a tool for that kind, such as perf",
	},
	[LOSS_MISSING_PROGRAM] = {
		.name = "missing_program",
		.what = "a traced program is missing",
		.cure = "copy it under a directory that stands for the root, or into the build-ID cache",
		.snapshot_cure = "put the file in its place, or correct the name in its dump section",
	},
	[LOSS_WRONG_PROGRAM] = {
		.name = "wrong_program",
		.what = "a program is not the one that was traced: its build ID differs",
		.cure = "put the traced build under a directory that stands for the root",
	},
	[LOSS_UNMAPPED] = {
		.name = "unmapped",
		.what = "trace leads to an address in no known mapping",
		.cure = "record with context IDs and from the program's start; JIT code needs a jitdump file",
		.snapshot_cure = "give a memory dump of that code; check each dump's address, length and space against the addresses that 'pmukit dump' shows",
	},
	[LOSS_NO_PROCESS] = {
		.name = "no_process",
		.what = "trace cannot be followed, since the recording does not say which process made it, and several had code at its addresses",
		.cure = "record with context IDs (CONFIG_PID_IN_CONTEXTIDR, outside any PID namespace), or with a ring for each thread",
	},
	[LOSS_WRONG_CODE] = {
		.name = "wrong_code",
		.what = "trace contradicts the code, so the ranges near there are wrong",
		.cure = "use the very code that ran: the same build, and for a kernel a copy of its kcore",
		.snapshot_cure = "take the memory dumps from the running system, and check their addresses",
	},
	[LOSS_NO_THREAD] = {
		.name = "no_thread",
		.what = "the recording does not say which thread made some trace",
		.cure = "record with context IDs (CONFIG_PID_IN_CONTEXTIDR, outside any PID namespace), with timestamps on perf's clock, or with a ring for each thread",
	},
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

void tally_lose_file(struct tally *tally, const char *why)
{
	struct loss_key key = { .subject = why, .cpu = -1, .reason = LOSS_CUT_FILE };

	tally_lose(tally, &(struct loss){ key, 1, 0, NO_TIME });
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
	sum->replaced_code |= part->replaced_code;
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
