/* SPDX-License-Identifier: MIT */
/*
 * The tables of "pmukit report": a recording's samples, grouped by keys, with their figures. Keys and
 * columns go by the names that the command uses, so later versions can add to both.
 *
 * One thread at a time may use a profile. <pmukit/error.h> says how calls fail.
 */
#ifndef PMUKIT_PROFILE_H
#define PMUKIT_PROFILE_H

#include <pmukit/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmukit_profile;

/**
 * pmukit_profile_new() - decode all of a recording, and rank its groups
 * @trace: from pmukit_trace_open(); it must outlast the profile
 * @keys: such as "symbol" or "instruction,line"
 * @sort: the column to put the rows in order by, largest first; NULL for "count"
 *
 * This uses a thread for each CPU, and ends them before it returns. It brings the trace's totals and
 * losses up to date, and leaves the place of pmukit_trace_next() as it was.
 * EINVAL: @trace is live, a name is unknown, or the recording lacks what a key needs. E2BIG: there
 * are too many keys. Release the result with pmukit_profile_free(), which accepts NULL.
 */
struct pmukit_profile *pmukit_profile_new(struct pmukit_trace *trace, const char *keys,
					  const char *sort, struct pmukit_error *err);
void pmukit_profile_free(struct pmukit_profile *profile);

size_t pmukit_profile_rows(const struct pmukit_profile *profile);
/* The name of a column. @index counts from 0; past the last column, the result is NULL. */
const char *pmukit_profile_column(const struct pmukit_profile *profile, size_t index);

/*
 * A cell as text, or as a number. Where the recording does not say, and where there is no such row
 * or column, the result is NULL or NaN. Names are not escaped. Text lasts until another row is read.
 * A double cannot hold every address, so read those as text.
 */
const char *pmukit_profile_text(struct pmukit_profile *profile, size_t row, const char *column);
double pmukit_profile_number(struct pmukit_profile *profile, size_t row, const char *column);

#ifdef __cplusplus
}
#endif

#endif /* PMUKIT_PROFILE_H */
