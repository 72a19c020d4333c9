// SPDX-License-Identifier: MIT
#include "source/code.h"
#include "symbols/inline.h"

#define SLOTS 131072
/* A pair of slots covers about as much code as one or two spans do. */
#define FUNCTION_SHIFT 7
#define LINE_SHIFT     4
#define ADDRESS_SHIFT  2
/* A new span is entered in this many pairs around the address, since they are wanted next. */
#define NEAR_PAIRS 16

#define OUTSIDE_SEGMENTS BIT(62)

bool code_cache_init(struct code_cache *cache, u32 detail, size_t nr_words)
{
	/* Empty slots lead to the first span, which is that of all code in no mapping. */
	const struct code_span_key unmapped = { .addresses = { 0, UINT64_MAX } };
	struct code_span *span;

	*cache = (struct code_cache){ .spans = MAP_OF(struct code_span), .detail = detail };
	cache->spans.entry_size += nr_words * sizeof(u64);
	cache->shift = detail & (CODE_LINE | CODE_INLINE) ? LINE_SHIFT : FUNCTION_SHIFT;
	if (detail & CODE_ADDRESS)
		cache->shift = ADDRESS_SHIFT;
	cache->slots = calloc(SLOTS, sizeof(*cache->slots));
	span = map_get(&cache->spans, &unmapped);
	if (span)
		span->function = NO_ADDRESS;
	return span && cache->slots;
}

void code_cache_free(struct code_cache *cache)
{
	map_free(&cache->spans);
	free(cache->slots);
	cache->slots = NULL;
}

/* Neighbours in a program are neighbours here, so they never collide. */
static inline u32 *pair_of(const struct code_cache *cache, struct location location)
{
	u64 at = (location.address >> cache->shift) +
		 ((uintptr_t)location.program * 0x9e3779b97f4a7c15 >> 40);

	return &cache->slots[2 * at % SLOTS];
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

static void remember(struct code_cache *cache, const struct code_span *span, u64 address)
{
	u64 step = BIT(cache->shift), first = address & ~(NEAR_PAIRS * step - 1);
	u32 index = map_index(&cache->spans, span);

	for (u64 i = 0; i < NEAR_PAIRS; i++) {
		u64 at = first + i * step;
		u32 *pair = pair_of(cache, (struct location){ span->key.program, at });

		if (at > span->key.addresses.last || at + step - 1 < span->key.addresses.first ||
		    pair[0] == index)
			continue;
		pair[1] = pair[0];
		pair[0] = index;
	}
}

static noinline struct code_span *load(struct code_cache *cache, struct location location)
{
	struct code_span found = { .key.program = location.program }, *span;

	if (!location.program)
		return code_at(cache, 0);
	look_up(&found, location.address, cache->detail);
	span = map_get(&cache->spans, &found.key);
	if (!span)
		return NULL;
	*span = found;
	remember(cache, span, location.address);
	return span;
}

/* Which of its @pair may hold @location. No predictor could learn that, so it has no branch. */
static inline u32 guess(const struct code_cache *cache, const u32 *pair, struct location location)
{
	return pair[!code_holds(&code_at(cache, pair[0])->key, location)];
}

struct code_span *code_find(struct code_cache *cache, struct location location)
{
	struct code_span *span = code_at(cache, guess(cache, pair_of(cache, location), location));

	return likely(code_holds(&span->key, location)) ? span : load(cache, location);
}

/* Samples land all over a program. Each loop prefetches what the next one needs. */
bool code_find_batch(struct code_cache *cache, const struct sample *samples, size_t nr,
		     u32 *restrict indexes)
{
	const struct code_cache view = *cache;
	const u32 *pairs[SAMPLE_BATCH];
	bool all_found = true;

	for (size_t i = 0; i < nr; i++) {
		pairs[i] = pair_of(&view, samples[i].location);
		prefetch(pairs[i]);
	}
	for (size_t i = 0; i < nr; i++)
		map_prefetch(&view.spans, code_at(&view, pairs[i][0]));
	for (size_t i = 0; i < nr; i++) {
		indexes[i] = guess(&view, pairs[i], samples[i].location);
		all_found &= code_holds(&code_at(&view, indexes[i])->key, samples[i].location);
	}
	for (size_t i = 0; !all_found && i < nr; i++) {
		const struct code_span *span;

		if (code_holds(&code_at(cache, indexes[i])->key, samples[i].location))
			continue;
		span = code_find(cache, samples[i].location);
		if (!span)
			return false;
		indexes[i] = map_index(&cache->spans, span);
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
