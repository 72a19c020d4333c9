/* SPDX-License-Identifier: MIT */
/* An open ELF file. It is mapped or in memory, and holds no descriptor. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "base/array.h"
#include "symbols/image.h"

/* The most that a compressed module, symbol table or debug section may unpack to. */
#define UNPACKED_MAX ((size_t)4 << 30)

struct elf_file {
	Elf *elf; /* NULL if closed */
	const u8 *data;
	size_t size;
	void *copy;
	GElf_Ehdr header;
	struct build_id id;
	ARRAY(struct segment) segments;
	bool is_cut; /* its headers describe more than the file holds */
	bool lacks_code; /* a separate debug file: it has a program's addresses, but not its bytes */
};

/* -ENOEXEC if there is a regular file, but it is not ELF. */
int elf_file_open(struct elf_file *file, const char *path, struct pmukit_error *err);
/* libelf remembers @fd, until the caller ends that with ELF_C_FDDONE. */
bool elf_file_open_fd(struct elf_file *file, int fd);
bool elf_file_copy(struct elf_file *file, const void *data, size_t size);
/* From an ELF file that is compressed as a whole. */
bool elf_file_unpack(struct elf_file *file, const void *data, size_t size);
void elf_file_close(struct elf_file *file);

/* NULL unless the section is there, with contents. @header may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const struct segment *elf_file_segment(const struct elf_file *file, u64 address);
/* The bytes from @address to the end of its segment. NULL, with a size of 0, if there are none. */
const u8 *elf_file_bytes(const struct elf_file *file, u64 address, size_t *size);
/* 0 if there is no such symbol. */
u64 elf_file_symbol_address(const struct elf_file *file, const char *name);

/* Padding is ignored: a recording may give a short ID as 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
bool build_id_is_set(const struct build_id *id);

#endif /* SYMBOLS_ELF_FILE_H */
