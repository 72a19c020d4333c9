/* SPDX-License-Identifier: MIT */
/* One .ini file of a snapshot. Sections and keys are found in any letter case. */
#ifndef INPUT_SNAPSHOT_INI_H
#define INPUT_SNAPSHOT_INI_H

#include "base/array.h"
#include "base/error.h"

struct ini_entry {
	char *section;
	char *key; /* without the "(0x004)" that may follow a register's name */
	char *value;
};

struct ini_file {
	const char *name;
	ARRAY(struct ini_entry) entries; /* in the file's order; a key may repeat */
};

/* @name must last. Call ini_file_free() after a failure too. */
int ini_file_read(struct ini_file *file, int dir, const char *name, struct pmukit_error *err);
void ini_file_free(struct ini_file *file);

/* The first value, or NULL. */
const char *ini_get(const struct ini_file *file, const char *section, const char *key);
/* Leaves *@value as it is if the key is absent, which is an error if it is @required. */
int ini_get_number(const struct ini_file *file, const char *section, const char *key, bool required,
		   u64 *value, struct pmukit_error *err);
/* Always -EINVAL. */
int ini_lacks(const struct ini_file *file, const char *section, const char *key,
	      struct pmukit_error *err);

/* The first entry of @section from index @from on, or NULL. */
const struct ini_entry *ini_next(const struct ini_file *file, const char *section, size_t from);

/* Declares @entry, a pointer to each entry of @section in turn. */
#define ini_for_each(entry, file, section)                                      \
	for (const struct ini_entry *entry = ini_next(file, section, 0); entry; \
	     entry = ini_next(file, section, entry - (file)->entries.items + 1))

#endif /* INPUT_SNAPSHOT_INI_H */
