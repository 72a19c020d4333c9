/* SPDX-License-Identifier: MIT */
/*
 * SPE bytes in, records out. A record is a run of packets with one PC and no bad byte, closed by
 * End or Timestamp. The bytes may come in pieces that are cut anywhere.
 */
#ifndef SPE_DECODER_H
#define SPE_DECODER_H

#include "spe/layout.h"

struct spe_loss {
	u64 count;
	u64 bytes;
};

/* A byte is counted when its fate is known. The caller may take these and zero them at any time. */
struct spe_counts {
	u64 decoded;
	u64 padding;
	struct spe_loss damaged; /* bad bytes, and the rest of the records that they were in */
	struct spe_loss unfinished; /* records that lack their start or their end */
};

/* Zeroed, it expects the start of a record. */
struct spe_decoder {
	struct spe_counts counts;

	/* private: the record in progress, and the start of a packet that was cut */
	u64 fields[NR_SPE_FIELDS];
	u64 size;
	u16 has;
	u8 op_class;
	bool after_damage;
	u8 cut_size;
	u8 cut[SPE_PACKET_MAX];
};

struct spe_output {
	struct spe_record *records;
	size_t room;
	bool brief; /* the members that struct spe_record calls details may be left as they were */
};

/* Decode until @bytes is used up or @output is full. Returns the number of records. */
size_t spe_decode(struct spe_decoder *decoder, struct spe_layouts *layouts, struct spe_bytes *bytes,
		  struct spe_output output);

/* No more of the record in progress will come: count it as lost. */
void spe_decoder_break(struct spe_decoder *decoder);

/*
 * Call before @bytes that may or may not follow on from the last. If those ended inside a packet
 * and these start with a record of their own, it breaks, so that the cut spoils nothing more.
 */
void spe_decoder_resume(struct spe_decoder *decoder, const struct spe_bytes *bytes);

#endif /* SPE_DECODER_H */
