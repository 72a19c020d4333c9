/* SPDX-License-Identifier: MIT */
/* SPE packets in the words of "perf report -D". Each call writes at @p and returns the end. */
#ifndef SPE_DESCRIBE_H
#define SPE_DESCRIBE_H

#include "spe/packet.h"

/* Room that is enough for any of these. */
#define SPE_TEXT_MAX 640

/* Each word comes with a space before it. Bits with no name follow as " IMPDEF:13,48". */
char *spe_describe_events(char *p, u64 events, u64 midr);
/* Likewise, what follows "LD", "ST", "B" or "OTHER"; a reserved payload is given as a number. */
char *spe_describe_subclass(char *p, unsigned int class, u8 payload);

/* A whole line for the packet at @bytes->at, which it moves past. */
char *spe_dump_packet(char *p, struct spe_bytes *bytes, u64 midr);

#endif /* SPE_DESCRIBE_H */
