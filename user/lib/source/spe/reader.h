/* SPDX-License-Identifier: MIT */
/* The calls of the SPE source type that turn chunks into samples. See struct source_type. */
#ifndef SOURCE_SPE_READER_H
#define SOURCE_SPE_READER_H

#include "source/source.h"

void *spe_reader_new(struct source_worker *worker);
int spe_reader_start(void *arg, size_t chunk, bool follows);
int spe_reader_read(void *arg, struct sample *samples, size_t room);
void spe_worker_free(struct source_worker *worker);

#endif /* SOURCE_SPE_READER_H */
