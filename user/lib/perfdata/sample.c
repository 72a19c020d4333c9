// SPDX-License-Identifier: MIT
#include "perfdata/sample.h"

/* These are newer than the headers of Linux 6.1. */
#define BRANCH_HAS_COUNTERS BIT(19)
#define REGISTERS_HAVE_SIMD BIT(2)

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct perfdata_layout perfdata_layout_of(const struct perfdata_event *event)
{
	struct perf_event_attr attr = {};

	memcpy(&attr, event->attr, min(event->attr_size, sizeof(attr)));
	return (struct perfdata_layout){
		.sample_type = attr.sample_type,
		.read_format = attr.read_format,
		.branch_type = attr.branch_sample_type,
		.period = attr.sample_period,
		.user_registers = __builtin_popcountll(attr.sample_regs_user),
		.interrupt_registers = __builtin_popcountll(attr.sample_regs_intr),
	};
}

/* All events keep their ID in the same place, so the first says where. */
ssize_t perfdata_sample_event(const struct perfdata *file, struct perfdata_blob body)
{
	const u64 before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			      PERF_SAMPLE_ADDR;
	u64 type, id;

	if (file->events.nr <= 1)
		return (ssize_t)file->events.nr - 1;
	type = file->events.items[0].sample_type;
	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER) &&
	    !blob_skip(&body, sizeof(u64) * __builtin_popcountll(type & before_id)))
		return -1;
	if (!blob_take(&body, &id, sizeof(id)))
		return -1;
	return id ? perfdata_event_of_id(file, id) : 0;
}

/* Reading past the end gives zeros and is remembered, so that one check covers a whole sample. */
struct parser {
	struct perfdata_blob body;
	u64 sample_type;
	bool is_short;
};

static inline u64 take_word(struct parser *parser)
{
	u64 word = 0;

	parser->is_short |= !blob_take(&parser->body, &word, sizeof(word));
	return word;
}

static inline u64 take_if(struct parser *parser, u64 bits, u64 otherwise)
{
	return parser->sample_type & bits ? take_word(parser) : otherwise;
}

static struct perfdata_blob take_items(struct parser *parser, u64 nr, size_t size)
{
	const u8 *start = parser->body.data;

	if (nr > UINT32_MAX || !blob_skip(&parser->body, nr * size)) {
		parser->is_short = true;
		return (struct perfdata_blob){};
	}
	return (struct perfdata_blob){ start, nr * size };
}

/* In a group the times come once, before the counters. A lone counter has them before its ID. */
static size_t words_before_id(u64 format)
{
	return 1 + (format & PERF_FORMAT_GROUP ? 0 : __builtin_popcountll(format & TIME_FORMATS));
}

static size_t counter_size(u64 format)
{
	return sizeof(u64) * (words_before_id(format) +
			      __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static struct perfdata_blob take_counters(struct parser *parser, u64 format)
{
	u64 nr = 1;

	if (format & PERF_FORMAT_GROUP) {
		nr = take_word(parser);
		take_items(parser, __builtin_popcountll(format & TIME_FORMATS), sizeof(u64));
	}
	return take_items(parser, nr, counter_size(format));
}

bool perfdata_next_counter(const struct perfdata_layout *layout, struct perfdata_blob *counters,
			   u64 *id, u64 *value)
{
	const u8 *counter = counters->data;

	if (!blob_skip(counters, counter_size(layout->read_format)))
		return false;
	*value = get_le64(counter);
	*id = get_le64(counter + sizeof(u64) * words_before_id(layout->read_format));
	return true;
}

static struct perfdata_blob take_branches(struct parser *parser, u64 branch_type)
{
	u64 nr = take_word(parser);
	struct perfdata_blob branches;

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take_word(parser);
	branches = take_items(parser, nr, sizeof(struct perf_branch_entry));
	if (branch_type & BRANCH_HAS_COUNTERS)
		take_items(parser, nr, sizeof(u64));
	return branches;
}

static void skip_registers(struct parser *parser, u32 nr)
{
	u64 abi = take_word(parser), sizes[4];

	if (!abi)
		return;
	take_items(parser, nr, sizeof(u64));
	if (!(abi & REGISTERS_HAVE_SIMD))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		sizes[i] = (u16)take_word(parser);
	take_items(parser, sizes[0] * sizes[1] + sizes[2] * sizes[3], sizeof(u64));
}

static void skip_raw(struct parser *parser)
{
	struct perfdata_blob size = take_items(parser, 1, sizeof(u32));

	if (size.data)
		take_items(parser, get_le32(size.data), 1);
}

static void skip_user_stack(struct parser *parser)
{
	u64 size = take_word(parser);

	if (size) {
		take_items(parser, size, 1);
		take_word(parser);
	}
}

bool perfdata_parse_sample(const struct perfdata_layout *layout, struct perfdata_blob body,
			   struct perfdata_sample *sample)
{
	struct parser parser = { .body = body, .sample_type = layout->sample_type };
	u64 type = layout->sample_type, ids;

	*sample = (struct perfdata_sample){};
	take_if(&parser, PERF_SAMPLE_IDENTIFIER, 0);
	sample->ip = take_if(&parser, PERF_SAMPLE_IP, 0);
	ids = take_if(&parser, PERF_SAMPLE_TID, UINT64_MAX);
	sample->pid = max((s32)ids, -1);
	sample->tid = max((s32)(ids >> 32), -1);
	sample->time = take_if(&parser, PERF_SAMPLE_TIME, UINT64_MAX);
	sample->address = take_if(&parser, PERF_SAMPLE_ADDR, 0);
	take_if(&parser, PERF_SAMPLE_ID, 0);
	take_if(&parser, PERF_SAMPLE_STREAM_ID, 0);
	ids = take_if(&parser, PERF_SAMPLE_CPU, UINT64_MAX);
	sample->cpu = max((s32)ids, -1);
	sample->period = take_if(&parser, PERF_SAMPLE_PERIOD, layout->period);
	if (type & PERF_SAMPLE_READ)
		sample->counters = take_counters(&parser, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->chain = parser.body.data;
		take_items(&parser, take_word(&parser), sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		skip_raw(&parser);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(&parser, layout->branch_type);
	if (type & PERF_SAMPLE_REGS_USER)
		skip_registers(&parser, layout->user_registers);
	if (type & PERF_SAMPLE_STACK_USER)
		skip_user_stack(&parser);
	sample->weight = take_if(&parser, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, 0);
	sample->data_source = take_if(&parser, PERF_SAMPLE_DATA_SRC, 0);
	take_if(&parser, PERF_SAMPLE_TRANSACTION, 0);
	if (type & PERF_SAMPLE_REGS_INTR)
		skip_registers(&parser, layout->interrupt_registers);
	sample->physical_address = take_if(&parser, PERF_SAMPLE_PHYS_ADDR, 0);
	return !parser.is_short;
}
