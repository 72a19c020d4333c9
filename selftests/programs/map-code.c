// SPDX-License-Identifier: GPL-2.0
/* map-code FILE ADDRESS: maps a program's first pages as code, prints "ready" and waits. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: map-code FILE ADDRESS");
	if (mmap((void *)strtoul(argv[2], NULL, 0), 0x2000, PROT_READ | PROT_EXEC,
		 MAP_PRIVATE | MAP_FIXED_NOREPLACE, open(argv[1], O_RDONLY), 0) == MAP_FAILED)
		err(1, "%s", argv[1]);
	puts("ready");
	fflush(stdout);
	sleep(600);
	return 0;
}
