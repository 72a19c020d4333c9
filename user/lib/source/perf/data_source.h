/* SPDX-License-Identifier: MIT */
#ifndef SOURCE_PERF_DATA_SOURCE_H
#define SOURCE_PERF_DATA_SOURCE_H

#include "source/sample.h"

/* What a PERF_SAMPLE_DATA_SRC word says, as a sample's traits. */
u32 perf_data_source_traits(u64 word);

#endif /* SOURCE_PERF_DATA_SOURCE_H */
