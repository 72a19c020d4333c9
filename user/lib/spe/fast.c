// SPDX-License-Identifier: MIT
/*
 * A record of a known layout needs one comparison, and then a load for each field. Where the CPU can
 * shuffle bytes, a few shuffles gather all the small fields of a record of the usual size.
 */
#include "spe/fast.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* The CPU does not prefetch across a page by itself. */
#define PREFETCH_BYTES	4096
#define TO_SECOND_LEVEL 2

static inline u64 field_of(const struct spe_layout *layout, const u8 *p, enum spe_field field)
{
	return get_le64(p + layout->field_at[field]) & layout->field_mask[field];
}

/* The ways to take one record. Each gives false if the record has another layout. */
typedef bool take_record(const struct spe_layout *layout, const u8 *p, struct spe_record *record,
			 bool brief);

static __always_inline bool take_by_loads(const struct spe_layout *layout, const u8 *p,
					  struct spe_record *record, bool brief)
{
	u64 fields[NR_SPE_FIELDS];

	if (!spe_layout_matches(layout, p))
		return false;
#pragma GCC unroll 16
	for (int i = 0; i < SPE_FIELD_UNKNOWN; i++)
		fields[i] = field_of(layout, p, i);
	spe_fill_brief(record, fields, layout->has, layout->op_class);
	if (!brief)
		spe_fill_details(record, fields);
	return true;
}

/* The fields that the shuffles leave. */
static __always_inline __maybe_unused void finish_shuffled(const struct spe_layout *layout,
							   const u8 *p, struct spe_record *record,
							   bool brief)
{
	u64 pc = get_le64(p + layout->field_at[SPE_FIELD_PC]), fields[NR_SPE_FIELDS];

	record->el = wire_get(SPE_ADDR_EL, pc);
	record->pc = spe_pc_of_payload(pc);
	record->timestamp = field_of(layout, p, SPE_FIELD_TIMESTAMP);
	if (brief)
		return;
#pragma GCC unroll 4
	for (int i = SPE_FIELD_TARGET; i <= SPE_FIELD_PREV_TARGET; i++)
		fields[i] = field_of(layout, p, i);
	spe_fill_details(record, fields);
}

/*
 * Hardware pads its records to one size. Take those from *@at on that have the size of the first,
 * and find the layout of each while the one before it is taken. Returns the end of their output.
 */
static __always_inline struct spe_record *take_run(const struct spe_layouts *restrict layouts,
						   const u8 **at, const u8 *end,
						   struct spe_output output, u64 *padding,
						   take_record *take)
{
	const u8 *p = *at;
	const struct spe_layout *layout = spe_layouts_guess(layouts, p), *next;
	struct spe_record *record = output.records;
	const size_t size = layout->size;

	end = p + min((size_t)(end - p), (output.room - 1) * size);
	do {
		__builtin_prefetch(p + PREFETCH_BYTES, 0, TO_SECOND_LEVEL);
		next = spe_layouts_guess(layouts, p + size);
		if (!take(layout, p, record, output.brief))
			break;
		*padding += layout->padding;
		record++;
		p += size;
		layout = next;
	} while (p <= end && layout->size == size);
	*at = p;
	return record;
}

static __always_inline size_t take_records(struct spe_counts *counts,
					   const struct spe_layouts *layouts,
					   struct spe_bytes *bytes, struct spe_output output,
					   bool brief, take_record *take)
{
	struct spe_record *record = output.records, *last = record + output.room, *first;
	const u8 *p = bytes->at, *end = bytes->end - SPE_LAYOUT_REACH;
	u64 padding = 0;

	while (record < last && p <= end) {
		if (*p == SPE_HDR_PAD) {
			u64 word = get_le64(p);
			size_t zeros = word ? __builtin_ctzll(word) / 8 : 8;

			padding += zeros;
			p += zeros;
			continue;
		}
		first = record;
		record = take_run(layouts, &p, end,
				  (struct spe_output){ first, last - first, brief }, &padding,
				  take);
		if (record == first)
			break;
	}
	counts->decoded += p - bytes->at - padding;
	counts->padding += padding;
	bytes->at = p;
	return record - output.records;
}

/* The loop for one way of taking a record, compiled for brief output and not. */
static __always_inline size_t take_all(struct spe_counts *counts, const struct spe_layouts *layouts,
				       struct spe_bytes *bytes, struct spe_output output,
				       take_record *take)
{
	return output.brief ? take_records(counts, layouts, bytes, output, true, take) :
			      take_records(counts, layouts, bytes, output, false, take);
}

#if defined(__x86_64__)

#define WITH_SHUFFLE  __attribute__((target("avx2,bmi2")))
#define can_shuffle() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))

static __always_inline WITH_SHUFFLE __m256i load_vector(const u8 *p)
{
	return _mm256_loadu_si256((const __m256i *)p);
}

static __always_inline WITH_SHUFFLE bool take_by_shuffle(const struct spe_layout *layout,
							 const u8 *p, struct spe_record *record,
							 bool brief)
{
	__m256i gathered = load_vector(layout->fixed), differs = {};

	if (unlikely(layout->size > SPE_SHUFFLED_BYTES))
		return take_by_loads(layout, p, record, brief);
#pragma GCC unroll 2
	for (size_t at = 0; at < SPE_SHUFFLED_BYTES; at += sizeof(differs))
		differs |= (load_vector(p + at) & load_vector(layout->mask + at)) ^
			   load_vector(layout->headers + at);
	if (unlikely(!_mm256_testz_si256(differs, differs)))
		return false;
#pragma GCC unroll 4
	for (size_t lane = 0; lane < ARRAY_SIZE(layout->from); lane++) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)(p + lane * SPE_LANE_BYTES));

		gathered |= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(bytes),
						load_vector(layout->from[lane]));
	}
	_mm256_storeu_si256((__m256i *)record, gathered);
	finish_shuffled(layout, p, record, brief);
	return true;
}

#elif defined(__AARCH64EL__)

#define WITH_SHUFFLE
#define can_shuffle() true

static __always_inline bool take_by_shuffle(const struct spe_layout *layout, const u8 *p,
					    struct spe_record *record, bool brief)
{
	uint8x16x2_t gathered = vld1q_u8_x2(layout->fixed);

	if (unlikely(layout->size > SPE_SHUFFLED_BYTES))
		return take_by_loads(layout, p, record, brief);
	if (!spe_half_matches(layout, p, 0))
		return false;
#pragma GCC unroll 4
	for (size_t lane = 0; lane < ARRAY_SIZE(layout->from); lane++) {
		uint8x16_t bytes = vld1q_u8(p + lane * SPE_LANE_BYTES);
		uint8x16x2_t from = vld1q_u8_x2(layout->from[lane]);

		/* An index past the lane leaves the byte as it is. */
		gathered.val[0] = vqtbx1q_u8(gathered.val[0], bytes, from.val[0]);
		gathered.val[1] = vqtbx1q_u8(gathered.val[1], bytes, from.val[1]);
	}
	vst1q_u8_x2((u8 *)record, gathered);
	finish_shuffled(layout, p, record, brief);
	return true;
}

#else

#define WITH_SHUFFLE
#define can_shuffle()	false
#define take_by_shuffle take_by_loads

#endif

static WITH_SHUFFLE size_t take_all_by_shuffles(struct spe_counts *counts,
						const struct spe_layouts *layouts,
						struct spe_bytes *bytes, struct spe_output output)
{
	return take_all(counts, layouts, bytes, output, take_by_shuffle);
}

size_t spe_decode_known(struct spe_counts *counts, const struct spe_layouts *layouts,
			struct spe_bytes *bytes, struct spe_output output)
{
	if (!layouts->nr || bytes->end - bytes->at < SPE_LAYOUT_REACH)
		return 0;
	if (can_shuffle() && !layouts->without_shuffles)
		return take_all_by_shuffles(counts, layouts, bytes, output);
	return take_all(counts, layouts, bytes, output, take_by_loads);
}
