// SPDX-License-Identifier: GPL-2.0
/* primes LIMIT: counts the primes below LIMIT, and spends nearly all its time in is_prime(). */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static __attribute__((__noinline__)) bool is_prime(unsigned long n)
{
	for (unsigned long divisor = 2; divisor * divisor <= n; divisor++) {
		if (n % divisor == 0)
			return false;
	}
	return true;
}

static __attribute__((__noinline__)) unsigned long count_primes(unsigned long limit)
{
	unsigned long count = 0;

	for (unsigned long n = 2; n < limit; n++)
		count += is_prime(n);
	return count;
}

int main(int argc, char **argv)
{
	unsigned long limit = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	printf("%lu primes below %lu\n", count_primes(limit), limit);
	return 0;
}
