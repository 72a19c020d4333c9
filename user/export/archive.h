/* SPDX-License-Identifier: MIT */
/* One tar file with a recording and every program that it reaches; input/archive.h reads it. */
#ifndef EXPORT_ARCHIVE_H
#define EXPORT_ARCHIVE_H

#include "profile/trace.h"

/* Read the trace and every sampled event, and look for each program that they reach. */
int archive_find_programs(struct trace *trace, struct pmukit_error *err);

/* Write those to @path, with gzip if its name says so. Gives their number, or a negative errno. */
int archive_write(const struct trace *trace, const char *path, struct pmukit_error *err);

#endif /* EXPORT_ARCHIVE_H */
