/* SPDX-License-Identifier: MIT */
/* An open ELF file. It is mapped, and holds no descriptor. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "base/array.h"
#include "symbols/image.h"

struct elf_file {
	Elf *elf; /* NULL if closed */
	const u8 *data;
	size_t size;
	void *copy;
	GElf_Ehdr header;
	struct build_id id;
	ARRAY(struct segment) segments;
};

/* -ENOEXEC if there is a regular file, but it is not ELF. */
int elf_file_open(struct elf_file *file, const char *path, struct pmukit_error *err);
bool elf_file_copy(struct elf_file *file, const void *data, size_t size);
void elf_file_close(struct elf_file *file);

/* NULL unless the section is there, with contents. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const struct segment *elf_file_segment(const struct elf_file *file, u64 address);

/* Padding is ignored: a recording may give a short ID as 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
bool build_id_is_set(const struct build_id *id);

#endif /* SYMBOLS_ELF_FILE_H */
