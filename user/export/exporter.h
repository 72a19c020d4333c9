/* SPDX-License-Identifier: MIT */
/*
 * What the formats share. A format collects what it needs from each recording in turn, and at the
 * end writes it out, for one program or for all.
 */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include <stdio.h>

#include "base/intern.h"
#include "export/export.h"

/* A program in which code ran, as all the recordings know it: by build ID, or else by path. */
struct export_program {
	struct image *image;
	size_t index; /* in the order in which programs were met */
	bool chosen;
	bool has_content; /* it is chosen and has no obstacle; known only when saving */
};

struct export_format {
	const char *name;
	const char *suffix;
	u32 offers; /* what a source must offer */
	const char *needs; /* the same, in words */
	bool combines; /* one file can hold several programs */

	/* The exporter's state is a zeroed block of this size, which init() may then fill. */
	size_t state_size;
	void (*init)(struct exporter *e);
	void (*free)(struct exporter *e);

	int (*collect)(struct exporter *e, struct trace *trace, struct pmukit_error *err);
	/* Optional. Why a program in which code ran still has no profile, or NULL. */
	const char *(*obstacle)(const struct exporter *e, const struct export_program *program);
	/* Returns 0 or a negative errno. With @combines, a NULL @program means them all. */
	int (*write)(struct exporter *e, const struct export_program *program, FILE *out);
};

extern const struct export_format bolt_format, autofdo_format, profgen_format, lcov_format;
extern const struct export_format folded_format, perfetto_format;

struct exporter {
	const struct export_options *options;
	const struct export_format *format;
	void *state; /* the format's */
	const struct source_type *source; /* of the recordings so far; or NULL */
	u32 offers;
	unsigned int nr_inputs; /* that have been added */
	struct interned names;
	ARRAY(struct export_program *) programs;

	/* The rest is private. */
	struct map by_identity;
	struct map by_image; /* for the current trace */
	struct build_id binary_id; /* of the file that options->binary names, if there is one */
	bool needs_trace;
	ARRAY(struct trace *) traces;
};

/* The program of a location in the current trace. NULL if memory ran out. */
struct export_program *export_program(struct exporter *e, struct image *image);

#endif /* EXPORT_EXPORTER_H */
