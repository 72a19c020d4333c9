// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "base/intern.h"
#include "base/shared_names.h"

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

const char *shared_names_add(struct shared_names *names, const char *text)
{
	size_t length = strlen(text);
	u64 hash = hash_bytes(text, length);
	struct shard *shard = &names->shards[(hash >> 32) % NR_SHARDS];
	const char *copy;

	pthread_mutex_lock(&shard->lock);
	copy = intern_hashed(&shard->names, text, length, hash);
	pthread_mutex_unlock(&shard->lock);
	return copy;
}
