/* SPDX-License-Identifier: MIT */
/*
 * Private to this folder: a program's DWARF. Opening it lists the compilation units, and each unit
 * is read when an address in it is first looked up.
 *
 * libdw is not thread-safe, so the image's lock is held for every call here.
 */
#ifndef SYMBOLS_DEBUG_H
#define SYMBOLS_DEBUG_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/catalog.h"

struct unit {
	Dwarf_Die die;
	bool has_lines; /* released once @lines is complete, which can then be read with no lock */
	struct source_lines lines;
};

struct debug {
	struct image *image;
	struct elf_file file; /* opened anew for libdw, if it is on a disk */
	struct elf_file shared_file; /* what dwz moved out */
	ARRAY(void *) unpacked; /* the sections that libelf could not unpack itself */
	Dwarf *dwarf;
	Dwarf *shared;
	bool lacks_shared;
	ARRAY(struct unit) units;
	struct code_ranges ranges; /* of the units */
	bool has_all_lines;
	bool has_statements;
	struct source_lines statements;
};

/* debug.c */
/* False for what a linker discarded, which it leaves at or near address 0. */
bool debug_is_code(const struct debug *debug, u64 start, u64 end);
/* Add the code of @die to @ranges. Returns false if it has none. */
bool debug_add_ranges(const struct debug *debug, Dwarf_Die *die, struct code_ranges *ranges,
		      size_t index);
/* Sort @ranges and trim them, so that they do not overlap. */
void ranges_finish(struct code_ranges *ranges);
/* The unit that has @address, or NULL. It needs no lock. */
struct unit *debug_unit(const struct debug *debug, u64 address, struct span *span);
/* Note that some of the DWARF could not be read. */
void debug_damaged(struct debug *debug);

/* lines.c */
void unit_read_lines(struct debug *debug, struct unit *unit);
/* The full path of a source file that the unit of @die names, or NULL. */
const char *debug_source_path(struct debug *debug, Dwarf_Die *unit, const char *name);

#endif /* SYMBOLS_DEBUG_H */
