// SPDX-License-Identifier: MIT
/* The keys of what an operation was, and of the memory that it touched. */
#include "profile/key.h"

DEFINE_KEY_OF_SAMPLES(operation_words,
		      words[0] = cell_of_text(operation_names[sample_operation(sample)]))

const struct key operation_key = {
	.names = { "operation", "op" },
	.columns = { { "op", "Operation", CELL_TEXT, IN_ALL, .absent = "[unknown]" } },
	.nr_words = 1,
	.offers = OFFERS_OPERATIONS,
	.of_samples = operation_words,
};

DEFINE_KEY_OF_SAMPLES(source_words, {
	words[0] = cell_if(sample->flags & SAMPLE_HAS_SOURCE, sample->source);
	words[1] = cell_of_text(sample_source_name(sample));
})

const struct key source_key = {
	.names = { "source", "datasource" },
	.columns = { { "source", "Source", CELL_NUMBER, IN_ALL, .absent = "?" },
		     { "source_name", "Name", CELL_TEXT, IN_ALL, .absent = "[unknown]" } },
	.nr_words = 2,
	.offers = OFFERS_OPERATIONS,
	.needs = NEED_DETAILS,
	.only_traits = BIT(TRAIT_LOAD),
	.only_flags = SAMPLE_HAS_SOURCE,
	.why_empty = "No record is a load or has a data source.",
	.of_samples = source_words,
};

#define OF_ADDRESSES                                                               \
	.nr_words = 2, .offers = OFFERS_OPERATIONS, .needs = NEED_DETAILS,         \
	.only_flags = SAMPLE_HAS_VA, .why_empty = "No record has a data address.", \
	.per_recording = true

DEFINE_KEY_OF_SAMPLES(page_words, {
	words[0] = sample->va & -context->options->page_size;
	words[1] = cell_of_id(sample->context.pid);
})

const struct key page_key = {
	.names = { "page" },
	.columns = { { "page", "Page", CELL_HEX, IN_ALL, .absent = NULL }, PID_COLUMN },
	OF_ADDRESSES,
	.of_samples = page_words,
};

DEFINE_KEY_OF_SAMPLES(cacheline_words, {
	words[0] = sample->va & -context->options->line_size;
	words[1] = cell_of_id(sample->context.pid);
})

const struct key cacheline_key = {
	.names = { "cacheline" },
	.columns = { { "cacheline", "Cache line", CELL_HEX, IN_ALL, .absent = NULL }, PID_COLUMN },
	OF_ADDRESSES,
	.of_samples = cacheline_words,
};
