/* SPDX-License-Identifier: MIT */
/* Layouts of rising difficulty. Each keeps a PMU's field names, widths and overlaps. */
#ifndef CONFORM_LAYOUT_H
#define CONFORM_LAYOUT_H

#include "conform/trial.h"

enum rung {
	RUNG_WITHIN_WORD, /* each field is one run of bits, elsewhere in its word */
	RUNG_BETWEEN_WORDS, /* likewise, in another of the first three words */
	RUNG_SPLIT, /* each field of several bits is in two runs, in its own word */
	RUNG_CONFIG3, /* the word in which the tool sets the most fields changes places with this */
	RUNG_CONFIG4,
	NR_RUNGS
};

extern const char *const rung_names[NR_RUNGS];

/* Adds FIELD=SPEC to @formats for each field of @own's PMU. False if memory ran out. */
bool layout_for_rung(struct clone_list *formats, const struct observation *own, enum rung rung);

/*
 * Rewrites terms such as "config=0x11" in @aliases as the fields of @pmu that they set. Otherwise
 * the alias, and not the tool, would hard-code the layout. False if memory ran out.
 */
bool layout_name_alias_fields(struct clone_list *aliases, const struct pmukit_pmu *pmu);

#endif /* CONFORM_LAYOUT_H */
