/* SPDX-License-Identifier: MIT */
/* SPE samples wait in a journal, so that a group is visited once for many of them. */
#ifndef REPORT_JOURNAL_H
#define REPORT_JOURNAL_H

#include <wire/a64.h>

#include "base/map.h"

#define NEIGHBOURS     16
#define NEIGHBOUR_BITS ((u64)(NEIGHBOURS - 1) * A64_INSN_SIZE)

/* Adjacent instructions. A table of these fits in a cache where one of instructions would not. */
struct neighbourhood {
	struct {
		const struct mapping *mapping;
		u64 address; /* without its NEIGHBOUR_BITS */
	} key;
};

struct journal_entry {
	/* An index into the worker's map; or, counting by address, among all the neighbours. */
	u32 group;
	u32 sample;
};

struct journal {
	struct journal_entry *entries; /* followed by room for as many samples again */
	size_t nr;
	size_t room;
	struct map neighbourhoods;
};

struct groups_worker;

/* These two give false if memory ran out. */
/* For a batch more, if need be by settling; that renumbers the neighbours. */
bool journal_make_room(struct groups_worker *worker);
/* Empty it into the worker's groups. */
bool journal_settle(struct groups_worker *worker);

void journal_free(struct journal *journal);

#endif /* REPORT_JOURNAL_H */
