/* SPDX-License-Identifier: MIT */
/*
 * What a program's debug data says of its data: the member that an address or an instruction
 * reaches, and the layout of a type. Any thread may call these; they take the image's lock.
 * Strings last as long as the image, and within it equal strings are equal pointers.
 */
#ifndef SYMBOLS_ACCESS_H
#define SYMBOLS_ACCESS_H

#include "base/array.h"
#include "symbols/image.h"

/* A larger array's elements are all called "[]". */
#define NAMED_ELEMENTS_MAX 4096

enum access_kind {
	ACCESS_UNKNOWN,
	ACCESS_STACK, /* a saved register, or a local variable that is no struct or array */
	ACCESS_TYPED,
};

struct access {
	enum access_kind kind;
	/* The rest are for ACCESS_TYPED. */
	const char *type; /* as C spells it, such as "struct node" or "double" */
	const char *member; /* such as "link.next" or "slots[].key"; NULL if the type has none */
	u64 offset; /* of the type's struct layout_member that it is in */
};

/* What the AArch64 load or store at @address reaches. A pair counts as its first register. */
struct access image_access(struct image *image, u64 address);
/* Whether it is a load or store through the stack pointer. This needs no debug data or lock. */
bool image_access_uses_sp(struct image *image, u64 address);

/*
 * The member or element of the variable @symbol that has @address, such as "[3].hits"; or NULL.
 * This reads compilation units until it finds the variable.
 */
const char *image_data_member(struct image *image, const struct symbol *symbol, u64 address);

/* A member that is no struct, or a hole. An array or a named union is one member. */
struct layout_member {
	u64 offset;
	u64 size; /* 0 for an array that has no fixed length */
	const char *name; /* NULL for a hole. Those at one offset are joined by '|' */
	const char *type;
};

struct type_layout {
	u64 size;
	ARRAY(struct layout_member) members; /* in order; the caller frees them */
};

/* @type is a name that image_access() has given. False for any other, or if memory ran out. */
bool image_type_layout(struct image *image, const char *type, struct type_layout *layout);

#endif /* SYMBOLS_ACCESS_H */
