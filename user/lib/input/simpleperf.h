/* SPDX-License-Identifier: MIT */
/* What only Android's simpleperf puts in a perf.data. */
#ifndef INPUT_SIMPLEPERF_H
#define INPUT_SIMPLEPERF_H

#include "input/recording.h"

/* After the walk: if the trace is compressed, make the buffers lead to an unpacked copy. */
int simpleperf_unpack_trace(struct recording *recording, const char *name, struct tally *tally,
			    struct pmukit_error *err);

#endif /* INPUT_SIMPLEPERF_H */
