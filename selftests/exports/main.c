// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "work.h"

int main(int argc, char **argv)
{
	printf("%lu\n", work(ROUNDS));
	return argc != 1 || !argv;
}
