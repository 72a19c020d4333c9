/* SPDX-License-Identifier: MIT */
/*
 * What goes into a page.
 *
 * A dimension lists the distinct values of one key, such as the functions. A cube is a profile by
 * some of those keys: its rows give a row of each dimension, and figures. The script answers a
 * selection from an exact cube where one fits. Otherwise it uses the subsample, a cube by all the
 * dimensions that counts only some of the samples. Fixed tables are those of other reports.
 */
#ifndef REPORT_PAGE_CONTENTS_H
#define REPORT_PAGE_CONTENTS_H

#include "profile/profile.h"
#include "profile/tree.h"
#include "report/page/pack.h"
#include "report/page/page.h"
#include "report/shared_lines.h"

#define NO_ROW UINT32_MAX

/* A cube's rows are sorted by its dimensions in this order. */
enum dimension_id {
	DIM_LATENCY, /* first, so that percentiles take one walk */
	DIM_SYMBOL,
	DIM_INSTRUCTION,
	DIM_INLINE,
	DIM_LINE,
	DIM_PROGRAM,
	DIM_PROCESS,
	DIM_THREAD,
	DIM_CPU,
	DIM_OPERATION,
	DIM_SOURCE,
	DIM_DATA,
	DIM_TYPE,
	DIM_SHARED_LINE,
	DIM_OFFSET,
	DIM_TIME,
	DIM_STACK,
	DIM_RECORDING,
	NR_DIMENSIONS
};

#define ALL_DIMENSIONS (BIT(NR_DIMENSIONS) - 1)

#define for_each_dimension(id, mask)                             \
	for (enum dimension_id id = 0; id < NR_DIMENSIONS; id++) \
		if ((mask)&BIT(id))

struct dimension {
	struct sheet sheet;
	struct key_list keys; /* empty if the page goes without it */
	struct map by_words; /* finds a row of the sheet by the keys' words */
	u32 *places; /* after dimension_sort(): where each row went */
};

struct cube {
	struct sheet sheet; /* but for its cells */
	u32 dimensions; /* a bit for each */
	bool counts_only;
	u64 weight; /* of the subsample; else 0 */
	struct profile *profile; /* it may have more keys, and serve the next cubes too */
	bool owns_profile;
	bool is_counted, is_read;
	/* For each row that is kept: the profile's row, then a row of each dimension. */
	ARRAY(u32) rows;
};

/* A line in the table of shared cache lines, and its row of the dimension. */
struct listed_line {
	struct line_id key;
	u64 cells[KEY_MAX_COLUMNS];
};

struct page {
	const struct trace_list *traces;
	const struct page_options *options;
	struct key_options key_options;
	struct texts texts;
	struct dimension dimensions[NR_DIMENSIONS];
	ARRAY(struct cube *) cubes;
	ARRAY(struct sheet *) fixed;
	struct json_object *about;
	struct figures totals; /* a figure is not 0 here if it is not 0 in some row */

	size_t nr_steps; /* of the time axis; 0 if there is none */
	struct span span; /* of that axis, from the start of the recording */
	const char *no_times; /* why there is none */
	struct call_tree tree;
	u32 *node_places; /* by node of the tree: its place among those that are kept, or NO_ROW */
	struct table *sharing; /* or NULL */
	struct map shared_lines; /* of struct listed_line */
};

static inline bool page_has(const struct page *page, enum dimension_id id)
{
	return page->dimensions[id].keys.nr;
}

static inline size_t nr_dimensions(const struct cube *cube)
{
	return __builtin_popcount(cube->dimensions);
}

/* dimension.c */
extern const struct key location_key;
/* Does nothing if the source lacks what the dimension needs. */
void dimension_init(struct page *page, enum dimension_id id);
void dimension_free(struct dimension *dimension);
/* Set what a profile by these @dimensions needs. */
void dimensions_set_keys(const struct page *page, u32 dimensions, bool is_subsample,
			 struct profile_options *options);
/* Set *@found to the dimension's row for @row of @cube's profile. False if memory ran out. */
bool dimension_find(struct page *page, enum dimension_id id, const struct cube *cube, size_t row,
		    u32 *found);
/* A new row with these @cells, whose text must last as long as the page. */
bool dimension_add(struct page *page, enum dimension_id id, const u64 *cells);
/* After its texts are ranked. False if memory ran out. */
bool dimension_sort(struct dimension *dimension);

/* cube.c */
/* Adds nothing if the page lacks one of the @dimensions. A @weight makes it the subsample. */
int cube_add(struct page *page, u32 dimensions, bool counts_only, u64 weight,
	     struct pmukit_error *err);
/* Add a cube for each of the @dimensions alone. They share one profile, which saves counting. */
int cubes_add_each(struct page *page, u32 dimensions, struct pmukit_error *err);
/* Count the profiles that are new. @also, unless it is NULL, gets what the subsample does. */
int cubes_count(struct page *page, const struct sink *also, struct pmukit_error *err);
/* Find the rows of the cubes that have only these @dimensions. Others may be counted meanwhile. */
int cubes_read(struct page *page, u32 dimensions, struct pmukit_error *err);
void cube_free(struct cube *cube);

/* cube_pack.c. After the dimensions are sorted; any thread may call it. False if memory ran out. */
bool cube_pack(const struct page *page, struct cube *cube, struct bytes *html);

/* stacks.c */
extern const struct column stack_columns[];
/* Choose the nodes to keep, from the cube that is by stack. False if memory ran out. */
bool stacks_build(struct page *page, const struct cube *cube);
bool stacks_describe(struct page *page, const u64 *words, u64 *cells);

/* sharing.c */
extern const struct key shared_line_key;
extern const struct column shared_line_columns[];
/* Between these two, cubes_count() counts the accesses to the lines. */
int shared_lines_start(struct page *page, struct pmukit_error *err);
int shared_lines_finish(struct page *page, struct pmukit_error *err);
u32 shared_line_row(const struct page *page, const u64 *words);

/* fixed.c. Those that return a bool give false if memory ran out. */
bool fixed_copy(struct page *page, const char *name, struct table *table);
/* Likewise, and frees @table. If that is NULL, @err already says why. */
int fixed_add(struct page *page, const char *name, struct table *table, struct pmukit_error *err);
/* These two make a table to copy; NULL on failure. The code is the findings' and the hottest. */
struct table *fixed_findings(const struct page *page, struct pmukit_error *err);
struct table *fixed_code(const struct page *page, struct annotation *annotation,
			 struct table *findings, struct pmukit_error *err);
bool fixed_add_layouts(struct page *page);
bool fixed_add_losses(struct page *page);

/* about.c */
/* False if memory ran out. */
bool about_fill(struct page *page);
void about_add_text(struct page *page, const char *name, const char *text);
void about_add_lines(struct page *page, const char *name, const struct bytes *lines);

/* html.c */
/* NULL on failure. */
struct page *page_new(const struct trace_list *traces, const struct page_options *options,
		      struct pmukit_error *err);
void page_free(struct page *page);
int page_print(struct page *page, const struct text_sink *output, struct pmukit_error *err);

#endif /* REPORT_PAGE_CONTENTS_H */
