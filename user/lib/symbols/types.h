/* SPDX-License-Identifier: MIT */
/* Private to this folder: DWARF's types, with typedefs and qualifiers taken off. NULL is void. */
#ifndef SYMBOLS_TYPES_H
#define SYMBOLS_TYPES_H

#include "symbols/debug.h"

enum type_kind {
	TYPE_SCALAR,
	TYPE_FUNCTION,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

struct member {
	u64 offset;
	u64 size; /* of a bit-field, the bytes that it touches */
	const char *name; /* NULL for a base class, or an anonymous struct or union */
	struct type *type;
	bool is_bit_field;
};

struct type {
	enum type_kind kind;
	const char *name;
	u64 size; /* 0 if it has none */
	struct type *target; /* what a pointer points to, or an array's element */
	Dwarf_Die die;

	/* type_complete() sets the rest, and the size of a class that was only declared. */
	bool is_complete;
	struct member *members; /* by offset */
	size_t nr_members;
	bool is_open_ended; /* it ends in an array that may reach past its size */
	bool links_to_itself; /* it has a pointer to its own type */
	u64 element_alignments; /* the lowest set bit of the element size of each array in it */
};

/* An address that is @offset into an object, plus an unknown multiple of @stride. */
struct position {
	s64 offset;
	u32 stride; /* 0 if the address is exact */
	bool is_rough; /* the true stride may be a multiple of @stride */
};

/* The part of an object that an access reaches. */
struct part {
	struct type *object; /* the object's type, or its element's if it is an array */
	struct type *pointee; /* if the part is a pointer, what that points to */
	u64 offset; /* of the member of @object's layout that it is in */
	struct bytes *path; /* the caller sets this if it wants the member's name */
};

static inline bool type_has_members(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* Whether a layout lists the member's own members in its place. */
static inline bool member_is_spread_out(const struct member *member)
{
	return member->type->kind == TYPE_STRUCT ||
	       (member->type->kind == TYPE_UNION && !member->name);
}

/* types.c */
void types_init(struct debug *debug);
/* The type of a variable or a member, or what a function returns. */
struct type *type_of(struct debug *debug, Dwarf_Die *die);
/* Read the members of @type, which is returned and may be NULL. */
struct type *type_complete(struct debug *debug, struct type *type);
/* The type of the variable that starts at @address. @near is as for debug_variable(). */
struct type *type_at(struct debug *debug, u64 address, Dwarf_Die *near);
/* Make @type known to image_type_layout(). */
void type_note_access(struct debug *debug, struct type *type);
struct type *type_accessed(struct debug *debug, const char *name);

/* members.c. Find what @size bytes at @at are in one object of @type, or else return false. */
bool part_of_object(struct debug *debug, struct type *type, struct position at, u32 size,
		    struct part *part);
/* Likewise through a pointer, which may also have been stepped to another object of @type. */
bool part_of_pointee(struct debug *debug, struct type *type, struct position at, u32 size,
		     struct part *part);

#endif /* SYMBOLS_TYPES_H */
