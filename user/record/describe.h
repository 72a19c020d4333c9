/* SPDX-License-Identifier: MIT */
/* All that a recording says before its first event: enough to decode it on another machine. */
#ifndef RECORD_DESCRIBE_H
#define RECORD_DESCRIBE_H

#include "record/session.h"

/* The events, the PMUs with their formats, the machine, the clock, and the trace's metadata. */
int describe_session(const struct session *session, struct writer *writer,
		     struct pmukit_error *err);

#endif /* RECORD_DESCRIBE_H */
