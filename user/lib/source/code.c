// SPDX-License-Identifier: MIT
#include "source/code.h"
#include "symbols/inline.h"

#define FIRST_PAIRS 1024
#define MAX_PAIRS   (1 << 16)
/* A pair of slots covers about as much code as one or two spans do. */
#define FUNCTION_SHIFT 7
#define LINE_SHIFT     4
#define INLINE_SHIFT   3 /* a scheduler interleaves inlined functions instruction by instruction */
#define ADDRESS_SHIFT  2
/* A new span is entered in this many pairs around the address, since they are wanted next. */
#define NEAR_PAIRS 16

#define OUTSIDE_SEGMENTS BIT(62)

/* Two fill a cache line. Zeroed, it holds address 0 in no mapping, which is in the first span. */
struct code_slot {
	const struct image *program;
	u64 first;
	u32 size; /* less 1 */
	u32 index;
	u32 word; /* for code_find_words(), plus 1; 0 until it is known */
};

static bool make_slots(struct code_cache *cache, size_t nr_pairs)
{
	size_t size = 2 * nr_pairs * sizeof(struct code_slot);
	struct code_slot *slots = size < HUGE_PAGE / 2 ? aligned_alloc(64, size) :
							 alloc_large(size);

	if (!slots)
		return false;
	free(cache->slots);
	cache->slots = memset(slots, 0, size);
	cache->nr_pairs = nr_pairs;
	cache->nr_evicted = 0;
	return true;
}

bool code_cache_init(struct code_cache *cache, u32 detail, size_t nr_words)
{
	const struct code_span_key unmapped = { .addresses = { 0, UINT64_MAX } };
	struct code_span *span;

	*cache = (struct code_cache){ .spans = MAP_OF(struct code_span), .detail = detail };
	cache->spans.entry_size += nr_words * sizeof(u64);
	span = map_get(&cache->spans, &unmapped);
	if (span)
		span->function = NO_ADDRESS;
	return span && make_slots(cache, FIRST_PAIRS);
}

void code_cache_free(struct code_cache *cache)
{
	map_free(&cache->spans);
	free(cache->slots);
	cache->slots = NULL;
}

static inline u64 program_hash(const struct image *program)
{
	return (uintptr_t)program * 0x9e3779b97f4a7c15;
}

static inline size_t origin_of(const struct image *program)
{
	return program_hash(program) >> (64 - CODE_ORIGIN_BITS);
}

/* Neighbours in a program are neighbours here, so they never collide. */
static inline struct code_slot *pair_of(const struct code_cache *cache, struct location location)
{
	const struct code_origin *origin = &cache->origins[origin_of(location.program)];
	u64 at = (location.address >> origin->shift) + (program_hash(location.program) >> 32) +
		 origin->pair;

	return &cache->slots[2 * (at & (cache->nr_pairs - 1))];
}

/* Most of a machine's programs have no debug data, and their spans are whole functions. */
static u8 shift_for(struct image *program, u32 detail)
{
	if (detail & CODE_ADDRESS)
		return ADDRESS_SHIFT;
	if (!(detail & (CODE_LINE | CODE_INLINE)) || !program || !image_has_lines(program))
		return FUNCTION_SHIFT;
	return detail & CODE_INLINE ? INLINE_SHIFT : LINE_SHIFT;
}

/*
 * Programs lie end to end in the slots, so that they do not collide while there is room. One that
 * shares its origin with another lies at a random place.
 */
static void place_program(struct code_cache *cache, struct image *program, u64 address)
{
	struct code_origin *origin = &cache->origins[origin_of(program)];
	u8 shift = shift_for(program, cache->detail);
	bool is_taken = origin->shift;
	const struct segment *segment;
	size_t nr;

	/* Programs that share an origin get the finest step that any of them needs. */
	origin->shift = is_taken ? min(origin->shift, shift) : shift;
	if (is_taken || !program)
		return;
	for (segment = image_segments(program, &nr); nr; nr--, segment++) {
		if (address - segment->address >= segment->size)
			continue;
		origin->pair = cache->next_origin - (segment->address >> shift) -
			       (program_hash(program) >> 32);
		cache->next_origin += (segment->size >> shift) + 1;
		break;
	}
}

static void look_up(struct code_span *span, u64 address, u32 detail)
{
	struct image *program = span->key.program;
	struct span *addresses = &span->key.addresses, bounds;

	*addresses = (struct span){ 0, UINT64_MAX };
	span->symbol = image_symbol_span(program, address, addresses);
	span->function = span->symbol ? span->symbol->start : NO_ADDRESS;
	if (detail & CODE_BOUNDS && span->symbol)
		span->hot_part = image_hot_part(program, span->symbol);
	if (detail & CODE_BOUNDS && !span->symbol &&
	    image_function_span(program, address, &bounds, addresses))
		span->function = bounds.first;
	if (detail & CODE_LINE)
		span->line = image_line_span(program, address, addresses);
	if (detail & CODE_INLINE)
		span->inlined = image_inline_span(program, address, addresses);
	if (detail & CODE_ADDRESS)
		*addresses = (struct span){ address, address };
}

static inline bool slot_holds(const struct code_slot *slot, struct location location)
{
	return (slot->program == location.program) & (location.address - slot->first <= slot->size);
}

/* Which of its @pair may hold @location. No predictor could learn that, so it has no branch. */
static inline struct code_slot *guess(struct code_slot *pair, struct location location)
{
	return pair + !slot_holds(pair, location);
}

static void remember(struct code_cache *cache, u32 index, u64 address)
{
	const struct code_span_key *key = &code_at(cache, index)->key;
	u64 step = BIT(cache->origins[origin_of(key->program)].shift);
	u64 near = address & ~(NEAR_PAIRS * step - 1);
	u64 first = max(key->addresses.first, near);
	u64 last = min(key->addresses.last, near + NEAR_PAIRS * step - 1);
	const struct code_slot slot = { key->program, first, last - first, index, 0 };

	for (u64 i = (first - near) / step; i <= (last - near) / step; i++) {
		struct code_slot *pair =
			pair_of(cache, (struct location){ key->program, near + i * step });

		if (pair->index == index && pair->first == first && pair->size == slot.size &&
		    pair->program == slot.program)
			continue;
		cache->nr_evicted += pair[1].program || pair[1].size;
		pair[1] = pair[0];
		pair[0] = slot;
	}
}

/* NULL if memory ran out. */
static noinline struct code_slot *load(struct code_cache *cache, struct location location)
{
	struct code_span found = { .key.program = location.program }, *span;

	place_program(cache, location.program, location.address);
	if (!location.program) {
		cache->latest = 0;
	} else if (!code_holds(&code_at(cache, cache->latest)->key, location)) {
		look_up(&found, location.address, cache->detail);
		span = map_get(&cache->spans, &found.key);
		if (!span)
			return NULL;
		*span = found;
		cache->latest = map_index(&cache->spans, span);
	}
	/* With too little memory for more slots, the ones in use still serve. */
	if (cache->nr_evicted > cache->nr_pairs / 8 && cache->nr_pairs < MAX_PAIRS)
		make_slots(cache, 4 * cache->nr_pairs);
	remember(cache, cache->latest, location.address);
	return pair_of(cache, location);
}

static inline struct code_slot *find_slot(struct code_cache *cache, struct location location)
{
	struct code_slot *slot = guess(pair_of(cache, location), location);

	return likely(slot_holds(slot, location)) ? slot : load(cache, location);
}

struct code_span *code_find(struct code_cache *cache, struct location location)
{
	const struct code_slot *slot = find_slot(cache, location);

	return slot ? code_at(cache, slot->index) : NULL;
}

/* Samples land all over a program, so first let the cache misses of a whole batch overlap. */
static inline void find_pairs(const struct code_cache *restrict cache, const struct sample *samples,
			      size_t nr, struct code_slot **restrict pairs)
{
	for (size_t i = 0; i < nr; i++) {
		pairs[i] = pair_of(cache, samples[i].location);
		prefetch(pairs[i]);
	}
}

bool code_find_batch(struct code_cache *cache, const struct sample *samples, size_t nr,
		     u32 *restrict indexes)
{
	struct code_slot *pairs[SAMPLE_BATCH];

	find_pairs(cache, samples, nr, pairs);
	for (size_t i = 0; i < nr; i++) {
		const struct code_slot *slot = find_slot(cache, samples[i].location);

		if (!slot)
			return false;
		indexes[i] = slot->index;
		map_prefetch(&cache->spans, code_at(cache, slot->index));
	}
	return true;
}

bool code_find_words(struct code_cache *cache, const struct sample *samples, size_t nr,
		     u32 (*make)(void *arg, struct code_span *span), void *arg, u32 *restrict words)
{
	struct code_slot *pairs[SAMPLE_BATCH];
	u8 missed[SAMPLE_BATCH];
	size_t nr_missed = 0;

	find_pairs(cache, samples, nr, pairs);
	for (size_t i = 0; i < nr; i++) {
		struct location location = samples[i].location;
		const struct code_slot *slot = pairs[i];

		/* Two programs rarely share a pair, so the address alone is a good guess. */
		slot += location.address - slot->first > slot->size;
		words[i] = slot->word - 1;
		if (unlikely(!slot_holds(slot, location) || !slot->word))
			missed[nr_missed++] = i;
	}
	for (size_t i = 0; i < nr_missed; i++) {
		struct code_slot *slot = find_slot(cache, samples[missed[i]].location);

		if (slot && !slot->word)
			slot->word = make(arg, code_at(cache, slot->index)) + 1;
		if (!slot || !slot->word)
			return false;
		words[missed[i]] = slot->word - 1;
	}
	return true;
}

struct location mapping_location(const struct mapping *mapping, u64 address, bool *in_file,
				 struct span *addresses)
{
	struct location location = { .address = address };
	struct span same = { 0, UINT64_MAX };
	bool found = false;

	if (mapping) {
		struct image *program = image_program(mapping->image);
		enum image_status status = image_load(mapping->image);

		found = mapping_image_span(mapping, address, &location.address, &same);
		location.program = program;
		if (!found)
			location.address = address - mapping->start + mapping->offset;
		/* An offset that no segment holds must not be mistaken for one of the addresses. */
		if (!found && (status == IMAGE_FOUND || status == IMAGE_NO_CODE)) {
			location.address |= OUTSIDE_SEGMENTS;
			same = (struct span){ address, address };
		} else if (!found) {
			same = (struct span){ 0, UINT64_MAX };
		}
	}
	if (in_file)
		*in_file = found;
	if (addresses)
		*addresses = (struct span){ max(addresses->first, same.first),
					    min(addresses->last, same.last) };
	return location;
}

#define WORD_SIZE	 4
#define THUMB_SIZE	 2
#define THUMB_WIDE_FIRST 0xe800 /* a halfword from here up begins a 32-bit instruction */

static unsigned int thumb_size_at(const struct mapping *mapping, u64 address)
{
	struct code code;

	if (!mapping || address >= mapping->end || !mapping_code(mapping, address, &code) ||
	    code.size - (address - code.start) < THUMB_SIZE)
		return WORD_SIZE;
	if (get_le16(code.bytes + (address - code.start)) < THUMB_WIDE_FIRST)
		return THUMB_SIZE;
	return WORD_SIZE;
}

bool sample_split(struct sample *range, u64 last, struct sample *rest)
{
	u64 reach = last - range->location.address, size = 0;
	u32 nr = 0;

	if (range->instructions <= 1 || reach >= sample_last_offset(range))
		return false;
	if (range->end - range->address == (u64)range->instructions * WORD_SIZE) {
		nr = reach / WORD_SIZE + 1;
		size = (u64)nr * WORD_SIZE;
	}
	for (; size <= reach && nr + 1 < range->instructions; nr++)
		size += thumb_size_at(range->context.mapping, range->address + size);

	*rest = *range;
	rest->address += size;
	rest->location.address += size;
	rest->instructions -= nr;
	rest->flags &= ~(SAMPLE_AFTER_GAP | SAMPLE_AFTER_LOSS | SAMPLE_CALLED);
	rest->flags |= SAMPLE_CONTINUED;

	range->latency = (u64)range->latency * nr / range->instructions;
	rest->latency -= range->latency;
	range->instructions = nr;
	range->end = rest->address;
	range->branch = BRANCH_NONE;
	range->traits = 0;
	range->flags &= ~(SAMPLE_HAS_TARGET | SAMPLE_CONDITIONAL);
	range->target = NO_ADDRESS;
	range->last_size = min(size, WORD_SIZE);
	return true;
}
