/* SPDX-License-Identifier: MIT */
/* Holding a filter's names against those that the traces really have. Each call makes a pass. */
#ifndef PROFILE_PATTERNS_H
#define PROFILE_PATTERNS_H

#include "profile/trace.h"

/*
 * A name matches exactly, or else as a glob. Set is_glob in each of @filter's patterns that could be
 * one and is the name of nothing that ran. Only such patterns cost a pass.
 */
int patterns_choose_globs(struct filter *filter, struct trace *const *traces, size_t nr,
			  struct pmukit_error *err);

/* Append a line for each name that matches nothing, with the nearest that do exist. */
int patterns_suggest(const struct filter *filter, struct trace *const *traces, size_t nr,
		     struct bytes *lines, struct pmukit_error *err);

#endif /* PROFILE_PATTERNS_H */
