/* SPDX-License-Identifier: MIT */
/* The calls of the ETM source type that turn chunks into samples. See struct source_type. */
#ifndef SOURCE_ETM_READER_H
#define SOURCE_ETM_READER_H

#include "source/source.h"

void *etm_reader_new(struct source_worker *worker);
void etm_reader_free(void *arg);
int etm_reader_start(void *arg, size_t number, bool follows);
int etm_reader_read(void *arg, struct sample *samples, size_t room);
int etm_reader_drain(void *reader, struct sample *samples, size_t room);

#endif /* SOURCE_ETM_READER_H */
