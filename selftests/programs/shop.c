// SPDX-License-Identifier: GPL-2.0
/*
 * The program of docs/walkthrough.md. It has three faults: a list that is scattered over memory, two
 * threads that count in one cache line, and a branch on a random number. Usage: shop ROUNDS
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define NR_ORDERS (1 << 17)
#define STRIDE	  40503 /* odd, so that it visits every order */
#define STEPS	  1000000

#define noinline __attribute__((noinline))

struct order {
	long price;
	struct order *next;
	char address[48];
};

struct stats {
	volatile long sold;
#ifdef PADDED
	char padding[64];
#endif
	volatile long viewed;
};

static struct stats stats __attribute__((aligned(64)));
static volatile int closed __attribute__((aligned(256)));

static noinline long count_orders(const struct order *order)
{
	long nr = 0;

	while (order) {
		order = order->next;
		nr++;
	}
	return nr;
}

static inline unsigned long next_random(unsigned long x)
{
	x ^= x << 13;
	x ^= x >> 7;
	return x ^ x << 17;
}

static noinline unsigned long give_discounts(unsigned long customer)
{
	for (int i = 0; i < STEPS; i++) {
		customer = next_random(customer);
		if (customer & 64) {
			/* This keeps it a branch, and not a conditional select. */
			asm volatile("");
			customer++;
		}
	}
	return customer;
}

static noinline void sell(void)
{
	for (int i = 0; i < STEPS; i++)
		stats.sold++;
}

static void stay_on_cpu(int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void *browse(void *unused)
{
	stay_on_cpu(1);
	while (!closed)
		stats.viewed++;
	return unused;
}

static struct order *make_orders(void)
{
	struct order *orders = calloc(NR_ORDERS, sizeof(*orders));

	for (long i = 0; orders && i < NR_ORDERS - 1; i++)
		orders[i * STRIDE % NR_ORDERS].next = &orders[(i + 1) * STRIDE % NR_ORDERS];
	return orders;
}

int main(int argc, char **argv)
{
	struct order *orders = make_orders();
	unsigned long customer = 1, total = 0;
	pthread_t browser;

	if (argc != 2 || !orders || pthread_create(&browser, NULL, browse, NULL)) {
		free(orders);
		return 1;
	}
	stay_on_cpu(0);
	for (long rounds = strtol(argv[1], NULL, 0); rounds > 0; rounds--) {
		/* As far as the compiler knows, the list has changed. */
		asm volatile("" : : "r"(orders) : "memory");
		total += count_orders(orders);
		customer = give_discounts(customer);
		sell();
	}
	closed = 1;
	pthread_join(browser, NULL);
	printf("%lu orders, %ld sold, last customer %lu\n", total, stats.sold, customer);
	free(orders);
	return 0;
}
