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

#include "symbols/access.h"
#include "symbols/catalog.h"

struct access_entry {
	u64 start;
	u64 end;
	struct access access;
};

/* A function that has code. Its parts are read when they are first asked for. */
struct function {
	Dwarf_Die die;
	bool has_frames;
	struct code_ranges frame_ranges; /* of the innermost frames */
	ARRAY(struct inline_frame *) frames;
	bool has_accesses;
	ARRAY(struct access_entry) accesses;
};

/* Most DIEs are inside functions, and few of those are wanted, so they are walked only if need be. */
enum walk_reach {
	OUTSIDE_FUNCTIONS,
	EVERYWHERE,
	NR_WALK_REACHES
};

struct function_list {
	bool is_read;
	ARRAY(struct function) functions;
	struct code_ranges ranges;
};

struct unit {
	Dwarf_Die die; /* with split DWARF, the skeleton */
	bool has_lines; /* released once @lines is complete, which can then be read with no lock */
	struct source_lines lines;
	struct function_list lists[NR_WALK_REACHES];
};

struct debug {
	struct image *image;
	struct elf_file file; /* opened anew for libdw, if it is on a disk */
	struct elf_file shared_file; /* what dwz moved out */
	char *shared_path;
	Dwarf *dwarf;
	Dwarf *shared;
	bool lacks_shared;
	ARRAY(struct unit) units;
	struct code_ranges ranges; /* of the units */
	struct span got; /* the addresses of .got */
	bool has_all_lines;
	bool has_statements;
	struct source_lines statements;

	ARRAY(void *) owned; /* memory that is freed with the rest */
	struct map function_names;
	struct map types;
	struct map variable_types;
	struct map accessed_types;
	int type_depth; /* of the types whose members are being read */
	/* What index.c has found in the units that it has read for data. */
	size_t nr_read_for_data[NR_WALK_REACHES];
	struct map read_for_data;
	struct map variables;
	struct map scopes;
	struct map definitions;
};

/* Deeper DIEs, and types that are made of more levels, are left out. */
#define DIE_DEPTH_MAX 256

/* debug.c */
/* Zeroed memory that lasts as long as @debug, or NULL. */
void *debug_alloc(struct debug *debug, size_t size);
/* A lasting copy of formatted text, or NULL. Equal texts are equal pointers. */
__printf(2, 3) const char *debug_text(struct debug *debug, const char *format, ...);
/* False for what a linker discarded, which it leaves at or near address 0. */
bool debug_is_code(const struct debug *debug, u64 start, u64 end);
/* Add the code of @die to @ranges. Returns false if it has none. */
bool debug_add_ranges(struct debug *debug, Dwarf_Die *die, struct code_ranges *ranges,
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

/* index.c */
/* Visit the DIEs below @root in order. @visit returns true to be shown that DIE's children. */
void die_walk(struct debug *debug, Dwarf_Die *root,
	      bool (*visit)(void *arg, Dwarf_Die *, int depth), void *arg);
/* These follow DW_AT_abstract_origin and DW_AT_specification. */
bool die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result);
bool die_number(Dwarf_Die *die, unsigned int attribute, u64 *value);
/* Whether its language has no namespaces, methods or mangled names. */
bool die_is_c(Dwarf_Die *die);
void index_init(struct debug *debug);
/* The function that has @address, or NULL. */
struct function *debug_function(struct debug *debug, u64 address, struct span *span);
/* The variable that starts at @address. Reads the unit of @near, if given, and then the others. */
bool debug_variable(struct debug *debug, u64 address, Dwarf_Die *near, Dwarf_Die *variable);
/* The definition of a class that @die only declares. This too reads units until it is found. */
bool debug_definition(struct debug *debug, Dwarf_Die *die, Dwarf_Die *definition);
/* Append the namespaces and classes that @die is in, each followed by "::". */
bool debug_put_scope(struct debug *debug, Dwarf_Die *die, struct bytes *text);

/* inline.c */
void inline_init(struct debug *debug);
void inline_free(struct debug *debug);

#endif /* SYMBOLS_DEBUG_H */
