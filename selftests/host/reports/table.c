// SPDX-License-Identifier: GPL-2.0
/* A hash table, for the tests of annotation to compile. */
struct node {
	unsigned long key;
	struct node *next;
};

struct table {
	unsigned long size;
	unsigned long nr;
	struct node **buckets;
};

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static inline unsigned long mix(unsigned long key)
{
	return key * 2654435761;
}

static inline unsigned long hash(const struct table *table, unsigned long key)
{
	return (mix(key) >> 7) % table->size;
}

struct node *find(const struct table *table, unsigned long key)
{
	struct node *node = table->buckets[hash(table, key)];

	while (node && node->key != key)
		node = node->next;
	return node;
}

void insert(struct table *table, struct node *node)
{
	struct node **bucket = &table->buckets[hash(table, node->key)];

	node->next = *bucket;
	*bucket = node;
#ifdef __ARM_FEATURE_ATOMICS
	__atomic_fetch_add(&table->nr, 1, __ATOMIC_RELAXED);
#else
	table->nr++;
#endif
}
