/* SPDX-License-Identifier: MIT */
/* Keeps an output from replacing a recording or a traced program, whatever path leads to it. */
#ifndef OUTPUT_PROTECT_H
#define OUTPUT_PROTECT_H

#include "profile/trace.h"

/* Start with it zeroed. */
struct protection {
	struct map files;
};

/*
 * Add the files of @trace and of its programs. A pass may find programs in other places than the
 * recording names, so call this again after one. False if memory ran out.
 */
bool protection_add(struct protection *protection, const struct trace *trace);
/* Fails if @path is one of the files. */
int protection_check(const struct protection *protection, const char *path,
		     struct pmukit_error *err);
void protection_free(struct protection *protection);

/* All of that for one output. Call it before the work, and again before saving. */
int protect_output(struct trace *const *traces, size_t nr, const char *path,
		   struct pmukit_error *err);

#endif /* OUTPUT_PROTECT_H */
