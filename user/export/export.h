/* SPDX-License-Identifier: MIT */
/* Profiles for other tools, merged from any number of recordings. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "profile/trace.h"

struct export_options {
	const char *format; /* one of export_format_name()'s */
	const char *binary; /* a path or a base name; NULL for every program */
	bool first_segment; /* AutoFDO: count from the first segment, not in the file */
	const char *output; /* "-" for standard output */
	/* Told of each file that goes into a folder, and of each program or recording left out. */
	void (*wrote)(const char *about, const char *path);
	void (*skipped)(const char *about, const char *why);
};

struct exporter;

/* NULL past the last format. */
const char *export_format_name(size_t index);

/* @options must outlast it. NULL on failure, as when the output cannot be written. */
struct exporter *exporter_new(const struct export_options *options, struct pmukit_error *err);
void exporter_free(struct exporter *e);

/* Make a pass over @trace. */
int exporter_add(struct exporter *e, struct trace *trace, struct pmukit_error *err);
/* Close @trace: now, or with the exporter if that needs its programs. */
void exporter_release(struct exporter *e, struct trace *trace);

/* If there is nothing to write, this fails with the reason and changes no file. */
int exporter_save(struct exporter *e, struct pmukit_error *err);

#endif /* EXPORT_EXPORT_H */
