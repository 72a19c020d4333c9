/* SPDX-License-Identifier: MIT */
/*
 * Functions as instructions, each with its source line and its figures. One pass counts every
 * instruction of a trace; any number of its functions can then be listed. Close the trace last.
 */
#ifndef REPORT_ANNOTATION_H
#define REPORT_ANNOTATION_H

#include <stdio.h>

#include "output/table.h"
#include "profile/profile.h"

/* Code that has samples. With no symbol, the unwind table or else the samples give its bounds. */
struct hot_function {
	struct image *program; /* NULL for code in no mapping */
	const struct symbol *symbol; /* or NULL */
	struct span addresses; /* in the program's file */
	u64 count;
	size_t first, end; /* among the counted addresses */
	size_t nr_rows; /* in the latest annotation_table() */
	bool is_kept; /* private */
};

/* An address that has samples, and its row in the profile. */
struct counted_address {
	struct location location;
	size_t row;
};

struct annotation {
	ARRAY(struct hot_function) functions; /* the largest count first */
	u64 total; /* the count of them all */
	/* After annotation_table(): a line for each thing that it lacks, with the cure. */
	struct bytes notes;

	/* The rest is private. */
	struct trace *trace;
	struct profile *profile;
	ARRAY(struct counted_address) counted; /* by program and address */
};

struct annotation_options {
	const char *objdump; /* NULL to try the usual names */
	bool with_source; /* read source files for the column "source" */
	const char *source_dir; /* where to look for them first; or NULL */
};

/* The first columns of annotation_table(). The profile's figures follow, from "count" on. */
enum annotation_column {
	ANNOTATION_SYMBOL,
	ANNOTATION_DSO,
	ANNOTATION_ADDRESS,
	ANNOTATION_INSTRUCTION,
	ANNOTATION_FILE,
	ANNOTATION_LINE,
	ANNOTATION_INLINED, /* the inlined functions, innermost first, as in "hash < find" */
	ANNOTATION_TARGET, /* of a direct branch within the function */
	ANNOTATION_IS_TARGET,
	ANNOTATION_MEMBER, /* what a sampled load or store reaches, as in "struct node.next" */
	ANNOTATION_SOURCE,
	ANNOTATION_COUNT,
	ANNOTATION_SHARE, /* of the function */
};

/* Makes one pass over @trace. NULL on failure. */
struct annotation *annotation_new(struct trace *trace, struct pmukit_error *err);
/* Or do that in two steps, and between them give @sink samples of @trace. */
struct annotation *annotation_start(struct trace *trace, struct sink *sink,
				    struct pmukit_error *err);
int annotation_finish(struct annotation *annotation, struct pmukit_error *err);
void annotation_free(struct annotation *annotation);

/*
 * Keep only the functions that have one of @names. A name that none has is tried as a glob, and then
 * as that of a function which was inlined into them.
 */
void annotation_keep_named(struct annotation *annotation, const struct pattern_list *names);
/* Keep only those that hold @address, in their program's file. */
void annotation_keep_address(struct annotation *annotation, u64 address);

/*
 * A row for every instruction of the first @nr of @annotation->functions, one function after
 * another. The disassembler runs once for each program. NULL on failure.
 */
struct table *annotation_table(struct annotation *annotation, size_t nr,
			       const struct annotation_options *options, struct pmukit_error *err);

struct annotation_style {
	size_t width; /* of the terminal, or 0 */
	size_t limit; /* of the hot instructions that stay when the rest fold; SIZE_MAX folds none */
	bool colour;
};

/* Print such a table for people: source among the instructions, and cold stretches folded. */
int annotation_print(const struct annotation *annotation, struct table *table,
		     const struct annotation_style *style, FILE *out, struct pmukit_error *err);

#endif /* REPORT_ANNOTATION_H */
