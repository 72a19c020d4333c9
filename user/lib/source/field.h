/* SPDX-License-Identifier: MIT */
/*
 * The columns of a listing that has a row for each sample. Those that any source can have are here.
 * A source lists the ones that it has, with its own among them.
 */
#ifndef SOURCE_FIELD_H
#define SOURCE_FIELD_H

#include "base/cell.h"
#include "base/shared_names.h"
#include "source/code.h"
#include "source/source.h"

#define RECENT_TEXT_BITS 9

struct recent_text {
	char *(*put)(char *p, u64 first, u64 second);
	u64 first, second;
	u64 cell;
};

/* What the fields of one thread remember. */
struct field_state {
	const struct source *source;
	struct shared_names *names;
	struct code_cache code; /* made at first use */
	u32 detail; /* what any of the fields needs of it */
	/* The fields of one batch share a lookup of its code. */
	u32 spans[SAMPLE_BATCH];
	bool has_spans;
	struct map texts;
	struct recent_text recent[1 << RECENT_TEXT_BITS];
	bool out_of_memory;
};

struct field {
	struct column column;
	u32 needs;
	/* Set one cell for each of up to SAMPLE_BATCH samples. The cells are @stride apart. */
	void (*fill)(struct field_state *state, const struct sample *samples, size_t nr, u64 *cells,
		     size_t stride);
	u32 detail; /* enum code_detail */
};

/* Defines @name as a field's fill(), from an expression of "sample" and "state". */
#define DEFINE_FIELD_FILL(name, cell)                                                           \
	static void name(struct field_state *state __maybe_unused, const struct sample *sample, \
			 size_t nr, u64 *cells, size_t stride)                                  \
	{                                                                                       \
		for (; nr; nr--, sample++, cells += stride)                                     \
			*cells = (cell);                                                        \
	}

/* Defines the field id_field, whose column is called @id. */
#define DEFINE_FIELD(id, cell_type, text_width, need, cell)          \
	DEFINE_FIELD_FILL(fill_##id, cell)                           \
	const struct field id##_field = { { .name = #id,             \
					    .title = #id,            \
					    .type = (cell_type),     \
					    .where = IN_ALL,         \
					    .absent = "-",           \
					    .width = (text_width) }, \
					  need,                      \
					  .fill = fill_##id }

extern const struct field time_field, cpu_field, pid_field, tid_field, comm_field, pc_field;
extern const struct field el_field, dso_field, symbol_field, op_field, total_lat_field;
extern const struct field issue_lat_field, va_field, pa_field, source_name_field;

/* Fields that every source has, but that are shown only when asked for; then NULL. */
extern const struct field *const location_fields[];

/* Texts that are made go into @names, so a cell is the same whichever thread makes it. */
void field_state_init(struct field_state *state, const struct source *source,
		      struct shared_names *names);
void field_state_free(struct field_state *state);

/*
 * Make a row of cells for each of up to SAMPLE_BATCH samples. Give one state the same fields each
 * time. False if memory ran out.
 */
bool fields_fill(struct field_state *state, const struct field *const *fields, size_t nr_fields,
		 const struct sample *samples, size_t nr, u64 *cells);

/* Room for the text of field_text(). */
#define FIELD_TEXT_MAX 1024

u64 field_make_text(struct field_state *state, struct recent_text *recent);

/*
 * A cell with the text that @put makes of two numbers, which is made only once. @put writes at @p,
 * and returns the end of its text.
 */
static inline u64 field_text(struct field_state *state,
			     char *(*put)(char *p, u64 first, u64 second), u64 first, u64 second)
{
	u64 hash = (first + (second << 32) + (uintptr_t)put) * 0x9e3779b97f4a7c15;
	struct recent_text *recent = &state->recent[hash >> (64 - RECENT_TEXT_BITS)];

	if (likely(recent->put == put && recent->first == first && recent->second == second))
		return recent->cell;
	*recent = (struct recent_text){ put, first, second, CELL_EMPTY };
	return field_make_text(state, recent);
}

#endif /* SOURCE_FIELD_H */
