/* SPDX-License-Identifier: MIT */
/* The programs that a text defines. */
#ifndef ASM_PROGRAM_H
#define ASM_PROGRAM_H

#include "asm/assembler.h"

#define PROGRAM_PAGE UINT64_C(0x1000)

/* Every program carries this text at this offset, so that we know what we may overwrite. */
#define PROGRAM_MARK	    "pmukit asm"
#define PROGRAM_MARK_OFFSET 0x100

struct function {
	const char *name;
	u64 start, end;
};

struct line {
	u64 address;
	const char *file;
	u32 number;
};

/* Its first segment, at @base, holds only headers. The second holds the code, at @text. */
struct program {
	const char *name;
	char *path; /* as recorded */
	bool pie;
	bool missing;
	u64 base, text;
	u8 build_id[PERFDATA_BUILD_ID_MAX];
	u8 build_id_size;
	struct bytes code;
	ARRAY(struct function) functions;
	ARRAY(struct line) lines;
	u64 bias; /* of the latest mapping */
	u64 age; /* grows with each definition or mapping of a program */
};

struct programs *programs_new(void);
void programs_free(struct programs *programs);

bool is_code_keyword(const struct keyword *keyword);
/* End the program that is being defined, if any. */
void program_close(struct assembler *a);

struct program *program_find(struct assembler *a, const char *name);
/* Put the first segment at @base, and give the extent of the code's mapping. */
void program_load(struct assembler *a, struct program *program, u64 base,
		  struct perfdata_mmap *map);
/* Looks in the program that was last defined or mapped, of those that have @name. */
bool program_find_symbol(struct assembler *a, const char *name, size_t length, u64 *address);

/* elf.c */
int program_to_elf(const struct program *program, struct bytes *elf, struct pmukit_error *err);

/* dwarf.c */
struct dwarf_sections {
	struct bytes abbrev, info, line;
};

/* False if memory ran out. */
bool program_to_dwarf(const struct program *program, struct dwarf_sections *sections);

#endif /* ASM_PROGRAM_H */
