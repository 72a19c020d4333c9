/* SPDX-License-Identifier: MIT */
/*
 * The inside of a profile. Each worker counts into a small table of its own, and empties that into
 * the shared table when it is full. The shared table is split by hash into partitions with a lock
 * each, so workers merge in parallel, and memory follows the groups and not the workers.
 */
#ifndef PROFILE_GROUPS_H
#define PROFILE_GROUPS_H

#include <pthread.h>

#include "base/ranks.h"
#include "profile/histogram.h"

#define MAX_PARTITIONS 64
#define MAX_WORDS      (2 * MAX_KEYS * KEY_MAX_WORDS)

/* What a group adds up. Which of these it has depends on the source. */
enum sum {
	SUM_COUNT,
	/* ranges */
	SUM_CALLED,
	SUM_NAMED,
	SUM_ENTRIES,
	SUM_CALLS,
	SUM_TAKEN,
	SUM_NOT_TAKEN,
	SUM_CYCLES,
	SUM_TIMED,
	NR_RANGE_SUMS,
	/* the other kinds of sample */
	SUM_PERIOD = SUM_COUNT + 1,
	SUM_ISSUE,
	SUM_TRANSLATION,
	NR_OPERATION_SUMS,
};

/*
 * A group is an array of words: its identity, by which the map finds it; its keys' words; its sums;
 * and its number. The identity is the start of the keys' words, unless the lowest words of one key
 * would lie in its way. Then it is a copy.
 */
struct group_layout {
	u8 key_at[MAX_KEYS];
	u8 identity[MAX_WORDS]; /* where each word of the identity is among the keys' */
	u8 nr_identity;
	u8 keys_at; /* 0, or after the copy */
	u8 nr_code_words; /* of the keys of code, which come first */
	u8 sums_at;
	u8 nr_sums;
	u8 number_at; /* its index in its partition, times their number, plus its partition */
};

/* How samples are counted, which follows from the keys and the source. */
struct counting {
	u32 needs;
	u32 offers;
	u32 detail; /* enum code_detail */
	bool finds_code; /* each sample needs its span of code */
	bool by_code_alone; /* which then decides its group */
	bool per_instruction;
	bool of_branches;
	bool leaves_some_out;
	bool follows_functions; /* for the sums of ranges from SUM_NAMED on */
	bool observes; /* traits and latencies */
};

struct partition {
	pthread_mutex_t lock;
	struct map groups;
	struct histograms histograms;
} __attribute__((aligned(64)));

/* Where a column's cell comes from. */
struct key_column {
	u8 key;
	u8 column;
};

struct profile {
	struct partition partitions[MAX_PARTITIONS];
	unsigned int partition_bits;
	struct profile_options options;
	const struct source_type *type;
	struct counting counting;
	struct group_layout layout;
	struct shared_names *names;

	const struct trace *trace; /* of the pass in hand */
	unsigned int nr_workers;
	struct counter *counters[MAX_WORKERS];
	/* Workers set bits in these with atomic operations. */
	u64 traits_seen;
	u64 sources_seen;

	struct profile_shape shape;
	struct key_column key_columns[MAX_KEYS * KEY_MAX_COLUMNS];
	struct figure_column *figure_columns; /* for the columns after those */
	struct rank *ranks;
};

/* counter.c: a sink's callbacks, and what cleans up after a pass that failed. */
int counter_add(void *arg, unsigned int worker, const struct sample *samples, size_t nr);
int counter_finish(void *arg, unsigned int worker);
void counter_free(struct counter *counter);

/* partitions.c. False if memory ran out. */

/* One worker's own groups, and the observations that it has yet to hand over. */
struct local_groups {
	struct map map;
	size_t nr_numbered; /* those that are in the shared table */
	struct observation *log;
	size_t nr_logged;
	struct histogram_scratch *scratch;

	/* The first is a spare, which takes the counts of all groups that are not busy. */
	ARRAY(struct busy_group) busy;
	u32 traits[TALLIED_TRAITS]; /* by a hash of themselves; all ones while there are none */
};

/* A worker's own group ends with these, in the place of a shared group's number. */
struct local_ending {
	u32 number; /* or until it has one, its partition */
	u32 busy; /* its index among the busy groups, or 0 */
};

#define LOCAL_LOG_ROOM 8192

/* Hand the log over to the partitions. */
bool partitions_take_log(struct profile *profile, struct local_groups *local, unsigned int worker);
/* Hand the log and the groups over, and leave @local empty. */
bool partitions_take_all(struct profile *profile, struct local_groups *local, unsigned int worker);

/* columns.c. Add the figures' columns to the shape; false if memory ran out. */
bool columns_add_figures(struct profile *profile);

static inline size_t nr_partitions(const struct profile *profile)
{
	return BIT(profile->partition_bits);
}

static inline struct map group_map(const struct group_layout *layout)
{
	return (struct map){ .key_size = layout->nr_identity * sizeof(u64),
			     .entry_size = (layout->number_at + 1) * sizeof(u64) };
}

static inline struct local_ending *local_ending(const struct group_layout *layout,
						const void *group)
{
	return (struct local_ending *)((u64 *)group + layout->number_at);
}

/*
 * Find or add the groups for up to MAP_BATCH arrays of keys' words, which lie @stride words apart.
 * False if memory ran out.
 */
bool groups_get(const struct group_layout *layout, struct map *map, const u64 *words, size_t stride,
		size_t nr, u32 *indexes);

#endif /* PROFILE_GROUPS_H */
