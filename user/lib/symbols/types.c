// SPDX-License-Identifier: MIT
/* Reading types from DWARF. A type's members are read only once something reaches into it. */
#include "base/radix.h"
#include "symbols/types.h"

/* No object is this large, and sums of a few such sizes cannot overflow. */
#define SIZE_LIMIT	BIT(48)
#define DIMENSIONS_MAX	16
#define NAME_LENGTH_MAX 4096

struct known_type {
	const void *key; /* a DIE's own address, or a type's name */
	struct type *type;
};

struct variable_type {
	u64 key; /* its address */
	struct type *type;
};

void types_init(struct debug *debug)
{
	debug->variable_types = MAP_OF(struct variable_type);
	debug->types = MAP_OF(struct known_type);
	debug->accessed_types = MAP_OF(struct known_type);
}

static struct type *read_type(struct debug *debug, Dwarf_Die *die, int depth);

static struct type *target_of(struct debug *debug, Dwarf_Die *die, int depth)
{
	Dwarf_Die target;

	return die_follow(die, DW_AT_type, &target) ? read_type(debug, &target, depth + 1) : NULL;
}

struct type *type_of(struct debug *debug, Dwarf_Die *die)
{
	return target_of(debug, die, 0);
}

static struct type *keep_type(struct debug *debug, struct type type)
{
	struct type *kept = type.name && type.size < SIZE_LIMIT ? debug_alloc(debug, sizeof(type)) :
								  NULL;

	if (kept)
		*kept = type;
	return kept;
}

static u64 size_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	u64 size;

	return dwarf_formudata(dwarf_attr(die, DW_AT_byte_size, &attribute), &size) ? 0 : size;
}

static struct type *read_named(struct debug *debug, Dwarf_Die *die, enum type_kind kind,
			       const char *keyword)
{
	struct type type = { .kind = kind, .size = size_of(die), .die = *die };
	struct bytes name = {};

	if (bytes_printf(&name, "%s", keyword) && (!*keyword || debug_put_scope(debug, die, &name)))
		type.name = debug_text(debug, "%.*s%.*s", NAME_LENGTH_MAX, (char *)name.items,
				       NAME_LENGTH_MAX, dwarf_diename(die) ?: "{...}");
	array_free(&name);
	return keep_type(debug, type);
}

static struct type *read_pointer(struct debug *debug, Dwarf_Die *die, int depth)
{
	struct type type = { .kind = TYPE_POINTER, .target = target_of(debug, die, depth) };
	const char *target = type.target ? type.target->name : "void";
	u8 address_size = 0;

	dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, &address_size, NULL);
	type.size = address_size;
	type.name = debug_text(debug, "%s%s%c", target,
			       type.target && type.target->kind == TYPE_POINTER ? "" : " ",
			       dwarf_tag(die) == DW_TAG_pointer_type ? '*' : '&');
	return keep_type(debug, type);
}

/* A struct that has a tag is known by that. Anything else takes the name of its typedef. */
static struct type *read_typedef(struct debug *debug, Dwarf_Die *die, int depth)
{
	struct type *target = target_of(debug, die, depth);
	const char *name = dwarf_diename(die);

	if (!target || !name || target->kind == TYPE_ARRAY ||
	    (type_has_members(target) && dwarf_diename(&target->die)))
		return target;
	return keep_type(debug,
			 (struct type){ .kind = target->kind,
					.name = debug_text(debug, "%.*s", NAME_LENGTH_MAX, name),
					.size = target->size,
					.target = target->target,
					.die = target->die });
}

/* 0 if it has no fixed length. */
static u64 length_of(Dwarf_Die *subrange)
{
	u64 length;

	if (die_number(subrange, DW_AT_count, &length))
		return length;
	return die_number(subrange, DW_AT_upper_bound, &length) ? length + 1 : 0;
}

static struct type *array_of(struct debug *debug, struct type *element, u64 length)
{
	struct type type = { .kind = TYPE_ARRAY, .target = element };
	const char *inner = element->kind == TYPE_ARRAY ? strchr(element->name, '[') : "";
	int stem = strlen(element->name) - strlen(inner);

	if (__builtin_mul_overflow(length, element->size, &type.size))
		return NULL;
	type.name = debug_text(debug, "%.*s[%.0" PRIu64 "]%s", stem, element->name, length, inner);
	return keep_type(debug, type);
}

static struct type *read_array(struct debug *debug, Dwarf_Die *die, int depth)
{
	struct type *type = target_of(debug, die, depth);
	u64 lengths[DIMENSIONS_MAX] = {};
	Dwarf_Die child;
	size_t nr = 0;

	/* The element's size is needed now, and a class that is only declared has none yet. */
	if (type && !type->size)
		type_complete(debug, type);
	for (int end = dwarf_child(die, &child); !end && nr < DIMENSIONS_MAX;
	     end = dwarf_siblingof(&child, &child))
		lengths[nr++] = length_of(&child);
	for (nr = max(nr, 1); type && nr > 0; nr--)
		type = array_of(debug, type, lengths[nr - 1]);
	return type;
}

static struct type *make_type(struct debug *debug, Dwarf_Die *die, int depth)
{
	Dwarf_Die signed_type;

	if (dwarf_hasattr(die, DW_AT_signature) && die_follow(die, DW_AT_signature, &signed_type))
		return read_type(debug, &signed_type, depth + 1);
	switch (dwarf_tag(die)) {
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return target_of(debug, die, depth);
	case DW_TAG_typedef:
		return read_typedef(debug, die, depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return read_pointer(debug, die, depth);
	case DW_TAG_array_type:
		return read_array(debug, die, depth);
	case DW_TAG_structure_type:
		return read_named(debug, die, TYPE_STRUCT, "struct ");
	case DW_TAG_class_type:
		return read_named(debug, die, TYPE_STRUCT, "class ");
	case DW_TAG_union_type:
		return read_named(debug, die, TYPE_UNION, "union ");
	case DW_TAG_enumeration_type:
		return read_named(debug, die, TYPE_SCALAR, "enum ");
	case DW_TAG_subroutine_type:
		return keep_type(debug, (struct type){ .kind = TYPE_FUNCTION,
						       .name = debug_text(debug, "function") });
	default:
		return read_named(debug, die, TYPE_SCALAR, "");
	}
}

/* A DIE is entered before it is read, so one that damage has made part of itself is void. */
static struct type *read_type(struct debug *debug, Dwarf_Die *die, int depth)
{
	struct known_type *known = map_find(&debug->types, &die->addr);
	struct type *type;

	if (known)
		return known->type;
	if (depth >= DIE_DEPTH_MAX || !map_get(&debug->types, &die->addr))
		return NULL;
	type = make_type(debug, die, depth);
	known = map_find(&debug->types, &die->addr);
	known->type = type;
	return type;
}

/* DWARF 2 gives the offset as an expression. A virtual base has a longer one, and no fixed place. */
static bool member_offset(Dwarf_Die *die, u64 *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t nr;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, offset))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &nr) || nr != 1 || ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

/* Before DWARF 5, bits are counted down from the top of the little-endian word that holds them. */
static void place_bit_field(Dwarf_Die *die, u64 bits, struct member *member)
{
	u64 first = 8 * member->offset, from_top;

	if (!die_number(die, DW_AT_data_bit_offset, &first) &&
	    die_number(die, DW_AT_bit_offset, &from_top))
		first += 8 * (size_of(die) ?: member->size) - from_top - bits;
	member->is_bit_field = true;
	member->offset = first / 8;
	member->size = DIV_ROUND_UP(first % 8 + bits, 8);
}

struct member_walk {
	struct debug *debug;
	ARRAY(struct member) members;
};

static bool visit_member(void *arg, Dwarf_Die *die, int depth __maybe_unused)
{
	struct member_walk *walk = arg;
	struct member member = {};
	int tag = dwarf_tag(die);
	u64 bits;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(die, DW_AT_declaration) || !member_offset(die, &member.offset))
		return false;
	member.type = type_complete(walk->debug, type_of(walk->debug, die));
	if (!member.type)
		return false;
	member.name = tag == DW_TAG_member ? dwarf_diename(die) : NULL;
	member.size = member.type->size;
	if (die_number(die, DW_AT_bit_size, &bits))
		place_bit_field(die, bits, &member);
	/* An empty base class has a size, but takes no room. */
	if (type_has_members(member.type) && !member.type->nr_members)
		return false;
	if (member.offset < SIZE_LIMIT && member.size < SIZE_LIMIT &&
	    array_reserve(&walk->members, 1))
		walk->members.items[walk->members.nr++] = member;
	return false;
}

static void sum_up_members(struct type *type)
{
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct type *member = type->members[i].type;

		type->element_alignments |= member->element_alignments;
		if (member->kind == TYPE_POINTER && member->target)
			type->links_to_itself |= member->target->name == type->name;
		if (type->kind == TYPE_UNION || i == type->nr_members - 1)
			type->is_open_ended |= member->is_open_ended;
	}
}

static void read_members(struct debug *debug, struct type *type)
{
	struct member_walk walk = { .debug = debug };

	if (dwarf_hasattr(&type->die, DW_AT_declaration) &&
	    debug_definition(debug, &type->die, &type->die) && size_of(&type->die) < SIZE_LIMIT)
		type->size = size_of(&type->die);
	die_walk(debug, &type->die, visit_member, &walk);
	if (walk.members.nr && array_radix_sort(&walk.members))
		type->members = debug_alloc(debug, walk.members.nr * sizeof(struct member));
	if (type->members) {
		memcpy(type->members, walk.members.items, walk.members.nr * sizeof(struct member));
		type->nr_members = walk.members.nr;
		sum_up_members(type);
	}
	array_free(&walk.members);
}

struct type *type_complete(struct debug *debug, struct type *type)
{
	if (!type || type->is_complete || debug->type_depth >= DIE_DEPTH_MAX)
		return type;
	type->is_complete = true;
	debug->type_depth++;
	if (type_has_members(type))
		read_members(debug, type);
	if (type->kind == TYPE_ARRAY) {
		const struct type *element = type_complete(debug, type->target);

		type->element_alignments = element->element_alignments |
					   (element->size & -element->size);
		/* Before C99, an array of one element stood for one of any length. */
		type->is_open_ended = type->size <= element->size;
	}
	debug->type_depth--;
	return type;
}

struct type *type_at(struct debug *debug, u64 address, Dwarf_Die *near)
{
	struct variable_type *known = map_find(&debug->variable_types, &address);
	struct type *type = NULL;
	Dwarf_Die variable;

	if (known)
		return known->type;
	if (debug_variable(debug, address, near, &variable))
		type = type_complete(debug, type_of(debug, &variable));
	known = map_get(&debug->variable_types, &address);
	if (known)
		known->type = type;
	return type;
}

/* C files may each have their own struct of one name. The first in the program stands for all. */
void type_note_access(struct debug *debug, struct type *type)
{
	struct known_type *known = map_get(&debug->accessed_types, &type->name);

	if (known &&
	    (!known->type || (type->die.addr && known->type->die.addr &&
			      dwarf_dieoffset(&type->die) < dwarf_dieoffset(&known->type->die))))
		known->type = type;
}

struct type *type_accessed(struct debug *debug, const char *name)
{
	const char *key = intern(&debug->image->names, name);
	const struct known_type *known = map_find(&debug->accessed_types, &key);

	return known ? known->type : NULL;
}
