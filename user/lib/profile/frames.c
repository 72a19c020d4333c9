// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "profile/frames.h"
#include "symbols/inline.h"

/* Each has its own lock, so that workers rarely wait for one another. */
#define SHARD_BITS   4
#define BLOCK_FRAMES 512
#define RECENT_BITS  15

struct known_frame {
	u64 key; /* the frame's hash, or the next free number after it */
	const struct frame *frame;
};

struct shard {
	pthread_mutex_t lock;
	struct map known;
	ARRAY(struct frame *) blocks; /* frames never move */
	size_t left; /* in the last block */
} __attribute__((aligned(64)));

struct frame_table {
	struct shard shards[1 << SHARD_BITS];
};

struct frame_table *frame_table_new(void)
{
	struct frame_table *table = aligned_alloc(__alignof__(*table), sizeof(*table));

	for (size_t i = 0; table && i < ARRAY_SIZE(table->shards); i++)
		table->shards[i] = (struct shard){ .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
						   .known = MAP_OF(struct known_frame) };
	return table;
}

void frame_table_free(struct frame_table *table)
{
	for (size_t i = 0; table && i < ARRAY_SIZE(table->shards); i++) {
		struct shard *shard = &table->shards[i];

		array_for_each(block, &shard->blocks)
			free(*block);
		array_free(&shard->blocks);
		map_free(&shard->known);
	}
	free(table);
}

bool frame_cache_init(struct frame_cache *cache, struct frame_table *table)
{
	*cache = (struct frame_cache){ .table = table,
				       .recent = calloc(BIT(RECENT_BITS), sizeof(void *)) };
	return code_cache_init(&cache->code, CODE_OF_FRAMES, 0) && cache->recent;
}

void frame_cache_free(struct frame_cache *cache)
{
	code_cache_free(&cache->code);
	free(cache->recent);
}

static struct frame *new_frame(struct shard *shard, const struct frame *like)
{
	struct frame *frame;

	if (!shard->left) {
		frame = array_reserve(&shard->blocks, 1) ? malloc(BLOCK_FRAMES * sizeof(*frame)) :
							   NULL;
		if (!frame)
			return NULL;
		shard->blocks.items[shard->blocks.nr++] = frame;
		shard->left = BLOCK_FRAMES;
	}
	frame = shard->blocks.items[shard->blocks.nr - 1] + BLOCK_FRAMES - shard->left--;
	*frame = *like;
	return frame;
}

static noinline const struct frame *find_shared(struct frame_table *table, const struct frame *like,
						u64 hash)
{
	struct shard *shard = &table->shards[hash >> (64 - SHARD_BITS)];
	const struct frame *frame;

	pthread_mutex_lock(&shard->lock);
	do {
		struct known_frame *known = map_get(&shard->known, &hash);

		if (known && !known->frame)
			known->frame = new_frame(shard, like);
		frame = known ? known->frame : NULL;
		hash++;
	} while (frame && memcmp(frame, like, sizeof(*like)));
	pthread_mutex_unlock(&shard->lock);
	return frame;
}

static inline u64 mix(u64 a, u64 b)
{
	unsigned __int128 product = (unsigned __int128)(a ^ 0x9e3779b97f4a7c15) *
				    (b ^ 0xd6e8feb86659fd93);

	return (u64)product ^ (u64)(product >> 64);
}

/* Frames never change once they are in the table, so the cache reads them with no lock. */
static __always_inline const struct frame *find(struct frame_cache *cache, const struct frame *like)
{
	static const struct frame nothing;
	u64 hash = mix((uintptr_t)like->caller + (like->call_site << 32) + (uintptr_t)like->comm,
		       (uintptr_t)like->symbol + 3 * (uintptr_t)like->inlined +
			       5 * (uintptr_t)like->program + (like->entry << 20));
	const struct frame **recent = &cache->recent[hash % BIT(RECENT_BITS)];
	const struct frame *frame = *recent;

	if (likely(frame && frame->caller == like->caller && frame->symbol == like->symbol &&
		   frame->program == like->program && frame->inlined == like->inlined &&
		   frame->comm == like->comm && frame->entry == like->entry &&
		   frame->call_site == like->call_site))
		return frame;
	*recent = find_shared(cache->table, like, hash);
	cache->out_of_memory |= !*recent;
	return *recent ?: &nothing;
}

const struct code_span *frame_code(struct frame_cache *cache, struct location location)
{
	const struct code_span *span = code_find(&cache->code, location);

	cache->out_of_memory |= !span;
	return span ?: code_at(&cache->code, 0);
}

const struct frame *frame_of_thread(struct frame_cache *cache, const char *comm)
{
	return find(cache, &(struct frame){ .comm = comm });
}

static __always_inline const struct frame *callee(struct frame_cache *cache,
						  const struct frame *caller, struct frame like)
{
	if (unlikely(caller->depth == MAX_STACK_DEPTH))
		return caller;
	like.caller = caller;
	like.depth = caller->depth + 1;
	return find(cache, &like);
}

/* The outermost of a chain of inlined functions is the real one, which @like stands for. */
static const struct frame *with_inlined(struct frame_cache *cache, const struct frame *caller,
					const struct inline_frame *inlined, struct frame like)
{
	const struct inline_frame *chain[MAX_STACK_DEPTH];
	u64 call_site = like.call_site;
	size_t nr = 0;

	for (; inlined->caller && nr < ARRAY_SIZE(chain); inlined = inlined->caller)
		chain[nr++] = inlined;
	like.call_site = 0;
	while (nr--) {
		caller = callee(cache, caller, like);
		like.inlined = chain[nr]->function;
	}
	like.call_site = call_site;
	return callee(cache, caller, like);
}

const struct frame *frame_of_code(struct frame_cache *cache, const struct frame *caller,
				  const struct code_span *span, u64 entry, u64 call_site)
{
	struct frame like = { .program = span->key.program, .symbol = span->hot_part };

	if (unlikely(span->hot_part != span->symbol))
		caller = callee(cache, caller, like);
	like.symbol = span->symbol;
	like.entry = entry;
	like.call_site = call_site;
	if (span->inlined)
		return with_inlined(cache, caller, span->inlined, like);
	return callee(cache, caller, like);
}
