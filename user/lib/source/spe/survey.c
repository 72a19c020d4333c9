// SPDX-License-Identifier: MIT
/* What a few records from all over a recording show about the rest. */
#include "source/spe/plan.h"
#include "spe/decoder.h"

#define SURVEYED_SPANS	 64
#define SURVEYED_RECORDS 32
#define SURVEYED_BYTES	 (16 << 10)

struct survey {
	struct spe_layouts layouts;
	struct spe_record records[SURVEYED_RECORDS];
	size_t known_ids; /* of threads that the other records name */
	size_t foreign_ids;
	bool has_timestamps;
};

static void survey_span(struct survey *survey, const struct input *input,
			const struct spe_span *span)
{
	/* An ID is better than nothing, so it is foreign only where something else names a thread. */
	bool has_other_word = span->cpu < 0 ?
				      span->buffer_tid > 0 :
				      switches_know_cpu(&input->recording.switches, span->cpu);
	struct spe_output output = { survey->records, SURVEYED_RECORDS, true };
	struct spe_bytes bytes = span->bytes;
	struct spe_decoder decoder = {};
	size_t nr;

	bytes.end = bytes.at + min(bytes.end - bytes.at, SURVEYED_BYTES);
	nr = spe_decode(&decoder, &survey->layouts, &bytes, output);
	for (const struct spe_record *record = survey->records; nr; nr--, record++) {
		struct span times;

		survey->has_timestamps |= !!(record->has & SPE_HAS_TIMESTAMP);
		if (!(record->has & SPE_HAS_CONTEXT) || !record->context)
			continue;
		if (process_find_thread(input->processes, record->context, span->when, &times))
			survey->known_ids++;
		else
			survey->foreign_ids += has_other_word;
	}
}

/*
 * Inside a PID namespace, context packets hold the host's thread IDs and all other records hold the
 * namespace's. Only our own recorder says that it ran in one. A few IDs may match by chance, so for
 * other files the majority decides.
 */
int spe_survey(struct source *source, struct spe_plan *plan)
{
	const struct recording *recording = &source->input->recording;
	size_t step = DIV_ROUND_UP(plan->spans.nr, SURVEYED_SPANS);
	struct survey *survey = zalloc_aligned(sizeof(*survey));

	if (!survey)
		return -ENOMEM;
	for (size_t i = 0; i < plan->spans.nr; i += step)
		survey_span(survey, source->input, &plan->spans.items[i]);
	plan->has_foreign_ids = recording->in_pid_namespace ||
				survey->foreign_ids > survey->known_ids;
	source->in_ticks = survey->has_timestamps && !recording->has_time_conv;
	free(survey);
	return 0;
}
