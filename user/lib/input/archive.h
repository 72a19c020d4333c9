/* SPDX-License-Identifier: MIT */
/*
 * A tar file as an input. It is unpacked into a temporary folder, since programs are looked for by
 * their paths. It is not trusted: only regular files are made, and only below that folder.
 */
#ifndef INPUT_ARCHIVE_H
#define INPUT_ARCHIVE_H

#include "base/file.h"
#include "input/loss.h"

/* The names in an archive that pmukit writes. The symfs stands for the traced machine's root. */
#define ARCHIVE_RECORDING "perf.data"
#define ARCHIVE_SYMFS	  "symfs"
#define ARCHIVE_KCORE_DIR "kcore_dir"

#define ARCHIVE_MAX_ENTRIES 100000 /* files and folders */
#define ARCHIVE_MAX_DEPTH   64

struct archive {
	char *folder;
	char *input; /* the path of its recording, or of its snapshot's folder */

	/* private */
	int dir;
	struct archive_entry *entries; /* the latest first */
	size_t nr_entries;
	struct archive *next;
};

/* Sets *@archive, even if it fails. @name is for messages, and damage goes into @tally. */
int archive_unpack(struct archive **archive, const struct mapped_file *tar, const char *name,
		   struct tally *tally, struct pmukit_error *err);
/* Removes the folder. */
void archive_free(struct archive *archive);
/* Remove every archive's folder, for a process that is about to die. A signal handler may call it. */
void archive_remove_all(void);

#endif /* INPUT_ARCHIVE_H */
