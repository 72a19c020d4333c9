// SPDX-License-Identifier: GPL-2.0
/* Linked into every C test of the guest and arm collections, to run it through with-module. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A test that was copied out of its collection finds no script, and goes on without it. */
static void __attribute__((constructor)) restart_with_module(int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL);
	char **arguments = calloc(argc + 2, sizeof(*arguments));

	if (!getenv("PMUKIT_WITH_MODULE") && self && arguments &&
	    asprintf(&arguments[0], "%s/../with-module", dirname(strdupa(self))) > 0) {
		arguments[1] = self;
		memcpy(arguments + 2, argv + 1, (argc - 1) * sizeof(*argv));
		execv(arguments[0], arguments);
		free(arguments[0]);
	}
	free(arguments);
	free(self);
}
