/* SPDX-License-Identifier: MIT */
/* One file with all that a bug report needs. */
#ifndef RECORD_COLLECT_H
#define RECORD_COLLECT_H

#include "record/machine.h"

/*
 * Write @path as a tar file, compressed with gzip: the doctor's @diagnosis, the files of sysfs and
 * procfs that it rests on, and on a live machine a trial recording from each trace PMU.
 */
int collect(const struct machine *machine, const char *diagnosis, const char *path,
	    struct pmukit_error *err);

#endif /* RECORD_COLLECT_H */
