/* SPDX-License-Identifier: MIT */
/*
 * What the formats share. A format collects what it needs from each recording in turn, and at the
 * end writes it out, for one program or for all.
 */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include <stdio.h>

#include "base/intern.h"
#include "base/save.h"
#include "export/export.h"
#include "output/protect.h"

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
	bool is_binary;

	/* The exporter's state is a zeroed block of this size, which init() may then fill. */
	size_t state_size;
	void (*init)(struct exporter *e);
	void (*free)(struct exporter *e);

	int (*collect)(struct exporter *e, struct trace *trace, struct pmukit_error *err);
	/* Optional. Why a program in which code ran still has no profile, or NULL. */
	const char *(*obstacle)(const struct exporter *e, const struct export_program *program);
	/* Returns 0 or a negative errno. With @combines, a NULL @program means them all. */
	int (*write)(struct exporter *e, const struct export_program *program, FILE *out);
	/* In place of write(), for a format that writes as it collects: complete the output. */
	int (*finish)(struct exporter *e, struct pmukit_error *err);
};

extern const struct export_format bolt_format, autofdo_format, profgen_format, lcov_format;
extern const struct export_format folded_format, perfetto_format, parquet_format, pprof_format;

struct export_file {
	struct saved_file saved;
	struct bytes path;
	const char *about; /* the program or recording that a file in a folder is for */
};

struct file_name {
	const char *key;
	unsigned int count;
};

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
	struct map file_names; /* that the folder has been given */
	struct protection protection;
	bool needs_trace;
	ARRAY(struct trace *) traces;
};

/* The program of a location in the current trace. NULL if memory ran out. */
struct export_program *export_program(struct exporter *e, struct image *image);
/* By path, then build ID. For qsort(), so it takes pointers to pointers. */
int export_compare_programs(const void *a, const void *b);

/* files.c */
bool export_to_folder(const struct exporter *e);
int export_check_output(const struct exporter *e, struct pmukit_error *err);
/* In a folder, the file is called after @name. These two are as save_open() and save_close(). */
int export_open(struct exporter *e, struct export_file *file, const char *name,
		struct pmukit_error *err);
int export_close(struct exporter *e, struct export_file *file, int ret, struct pmukit_error *err);

#endif /* EXPORT_EXPORTER_H */
