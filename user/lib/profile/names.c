// SPDX-License-Identifier: MIT
/* One copy of each text in a profile, for all its workers, so that a pointer can stand for a name. */
#include "base/intern.h"
#include "profile/groups.h"

#define NR_SHARDS 16

struct shared_names {
	struct shard {
		pthread_mutex_t lock;
		struct interned names;
	} __attribute__((aligned(64))) shards[NR_SHARDS];
};

struct shared_names *shared_names_new(void)
{
	struct shared_names *names = aligned_alloc(__alignof__(*names), sizeof(*names));

	for (size_t i = 0; names && i < NR_SHARDS; i++) {
		/* At the start all workers name code, and a sleep costs far more than a turn. */
		names->shards[i].lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
		interned_init(&names->shards[i].names);
	}
	return names;
}

void shared_names_free(struct shared_names *names)
{
	for (size_t i = 0; names && i < NR_SHARDS; i++)
		interned_free(&names->shards[i].names);
	free(names);
}

u64 key_intern(struct key_context *context, const char *text)
{
	struct shard *shard;
	const char *copy;
	size_t length;
	u64 hash;

	if (!text)
		return CELL_EMPTY;
	length = strlen(text);
	hash = hash_bytes(text, length);
	shard = &context->names->shards[(hash >> 32) % NR_SHARDS];
	pthread_mutex_lock(&shard->lock);
	copy = intern_hashed(&shard->names, text, length, hash);
	pthread_mutex_unlock(&shard->lock);
	context->out_of_memory |= !copy;
	return cell_of_text(copy);
}

u64 key_intern_program(struct key_context *context, const struct image *program)
{
	if (!program)
		return CELL_EMPTY;
	if (program != context->last_program) {
		context->last_program = program;
		context->last_program_name = key_intern(context, image_name(program));
	}
	return context->last_program_name;
}
