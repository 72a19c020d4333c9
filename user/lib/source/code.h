/* SPDX-License-Identifier: MIT */
/*
 * Names locations at the rate of a trace. The cache holds spans of code within which the answer is
 * the same, so each is looked up once, whichever process ran it. A cache belongs to one thread.
 */
#ifndef SOURCE_CODE_H
#define SOURCE_CODE_H

#include "source/sample.h"

/* What a span's addresses must have in common, besides their program and their function. */
enum code_detail {
	CODE_LINE = 1 << 0,
	CODE_INLINE = 1 << 1, /* the chain of inlined functions */
	CODE_BOUNDS = 1 << 2, /* in code with no symbol, the function that the unwind table gives */
	CODE_ADDRESS = 1 << 3, /* everything: a span is one instruction */
};

/* A frame of a stack is the same throughout such a span. */
#define CODE_OF_FRAMES (CODE_INLINE | CODE_BOUNDS)

struct code_span {
	struct code_span_key {
		struct image *program; /* NULL for all code in no mapping */
		struct span addresses;
	} key;
	const struct symbol *symbol; /* or NULL */
	const struct symbol *hot_part; /* with CODE_BOUNDS, see image_hot_part() */
	const struct source_line *line; /* or NULL */
	const struct inline_frame *inlined; /* the innermost; or NULL */
	u64 function; /* its first address, by its symbol or the unwind table; or NO_ADDRESS */
	u64 words[]; /* the user's; 0 at first */
};

#define CODE_ORIGIN_BITS 9
#define NO_WORD		 UINT32_MAX

struct code_cache {
	struct map spans;
	struct code_slot *slots; /* in pairs: the last two spans met near an address */
	size_t nr_pairs;
	size_t nr_evicted; /* since the slots last grew */
	u32 latest; /* the span that was looked up last */
	u32 detail;
	/* By a hash of the program. Any values give right answers, and good ones give them quickly. */
	struct code_origin {
		u32 pair; /* what to add to its pairs to put them after the last new program's */
		u8 shift; /* from an address to its pair; 0 until a program has come */
	} origins[1 << CODE_ORIGIN_BITS];
	u32 next_origin;
};

/* Each span has @nr_words for the user. False if memory ran out; free the cache even so. */
bool code_cache_init(struct code_cache *cache, u32 detail, size_t nr_words);
void code_cache_free(struct code_cache *cache);

/* The span that holds @location, valid until the next call. NULL if memory ran out. */
struct code_span *code_find(struct code_cache *cache, struct location location);
/* Likewise for a batch, whose cache misses then overlap. code_at() takes the @indexes. */
bool code_find_batch(struct code_cache *cache, const struct sample *samples, size_t nr,
		     u32 *indexes);

/*
 * The fast path, for a user who wants only one word of each sample's span, and always the same.
 * @make gives that word, or NO_WORD if memory ran out; it may be asked again about a span. The cache
 * keeps the word beside the span's addresses, so that a sample costs one access to memory.
 */
bool code_find_words(struct code_cache *cache, const struct sample *samples, size_t nr,
		     u32 (*make)(void *arg, struct code_span *span), void *arg, u32 *words);

static inline struct code_span *code_at(const struct code_cache *cache, u32 index)
{
	return map_at(&cache->spans, index);
}

static inline bool code_holds(const struct code_span_key *key, struct location location)
{
	return (key->program == location.program) & span_holds(&key->addresses, location.address);
}

/* With no cache. Sets *@in_file as SAMPLE_IN_FILE is set, and narrows @addresses; both may be NULL. */
struct location mapping_location(const struct mapping *mapping, u64 address, bool *in_file,
				 struct span *addresses);

/*
 * Cut @range, a sample that has its location, after the instruction that holds the file address
 * @last. @range keeps the start, and @rest gets the remainder with the branch. False, and nothing
 * changes, if the range ends there anyway.
 */
bool sample_split(struct sample *range, u64 last, struct sample *rest);

#endif /* SOURCE_CODE_H */
