// SPDX-License-Identifier: MIT
/* From an offset in a type to the member that is there. */
#include "symbols/types.h"

/* Unions within unions multiply the members to try. */
#define STEPS_MAX      (1 << 16)
#define CANDIDATES_MAX 32

/* A search from a type down to one of its scalars. */
struct descent {
	struct position at; /* its stride becomes 0 at the array that explains it */
	u32 size; /* of the access, or 0 if that is not known */
	bool may_overrun; /* the type is the last thing in its object */
	bool is_named; /* the type is that of a member or element that the path names */
	bool is_in_member; /* it has reached one of the members that a layout lists */
	bool with_indexes;
	int depth;
	size_t *steps;
	/* What it found. */
	struct part part;
	bool fits; /* the access is the whole scalar and no more */
	bool points_to_data; /* and that scalar is a pointer, but not to a function */
};

static bool descend(struct descent *descent, const struct type *type);

static bool stride_suits(struct position at, u64 size)
{
	return at.stride % size == 0 || (at.is_rough && at.stride > 1 && size % at.stride == 0);
}

static bool put_name(struct bytes *path, const char *separator, const char *name)
{
	return !path || !name || bytes_printf(path, "%s%s", path->nr ? separator : "", name);
}

static bool reach_scalar(struct descent *descent, const struct type *type)
{
	u64 offset = descent->at.offset;

	/* A wider access that starts here is a copy, or several members' stores made into one. */
	if (descent->at.stride || offset >= type->size ||
	    (offset && offset + descent->size > type->size))
		return false;
	descent->fits = !offset && descent->size == type->size;
	descent->points_to_data = descent->fits && type->kind == TYPE_POINTER &&
				  !(type->target && type->target->kind == TYPE_FUNCTION);
	descent->part.pointee = descent->points_to_data ? type->target : NULL;
	return true;
}

static bool enter_array(struct descent *descent, const struct type *type)
{
	struct bytes *path = descent->part.path;
	u64 offset = descent->at.offset, size = type->target->size;

	if (!size || (offset >= type->size && !(descent->may_overrun && type->is_open_ended)))
		return false;
	if (stride_suits(descent->at, size))
		descent->at.stride = 0;
	if (path && descent->with_indexes && type->size / size <= NAMED_ELEMENTS_MAX)
		bytes_printf(path, "[%" PRIu64 "]", offset / size);
	else if (path)
		bytes_printf(path, "[]");
	descent->at.offset = offset % size;
	descent->may_overrun = false;
	descent->is_named = true;
	return descend(descent, type->target);
}

static bool enter_member(struct descent *descent, const struct member *member)
{
	descent->at.offset -= member->offset;
	if (!descent->is_in_member)
		descent->part.offset += member->offset;
	descent->is_in_member |= !member_is_spread_out(member);
	descent->is_named = member->name;
	if (!put_name(descent->part.path, ".", member->name))
		return false;
	if (!member->is_bit_field)
		return descend(descent, member->type);
	return !descent->at.stride;
}

/* The members that the offset may be in. Only unions and bit-fields have several. */
static size_t list_members_at(const struct descent *descent, const struct type *type,
			      const struct member **members)
{
	u64 offset = descent->at.offset;
	size_t nr = 0;

	for (size_t i = 0; i < type->nr_members && nr < CANDIDATES_MAX; i++) {
		const struct member *member = &type->members[i];
		bool is_last = type->kind == TYPE_UNION || i == type->nr_members - 1;

		if (member->offset > offset)
			break;
		if (offset - member->offset < member->size ||
		    (is_last && descent->may_overrun && member->type->is_open_ended))
			members[nr++] = member;
	}
	return nr;
}

/* If a union's value is then used as an address, it was one of the members that point to data. */
static void merge_pointees(struct descent *all, const struct descent *one)
{
	const struct type *before = all->part.pointee;

	if (!one->points_to_data)
		return;
	if (!all->points_to_data)
		all->part.pointee = one->part.pointee;
	else if (!before || !one->part.pointee || before->name != one->part.pointee->name)
		all->part.pointee = NULL;
	all->points_to_data = true;
}

/* Keep the members that the access can be to. If it fits some exactly, keep only those. */
static size_t keep_possible(const struct descent *descent, const struct member **members, size_t nr,
			    struct descent *first)
{
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++) {
		struct descent trial = *descent;

		trial.part.path = NULL;
		if (!enter_member(&trial, members[i]) || (kept && first->fits && !trial.fits))
			continue;
		if (!kept || trial.fits != first->fits) {
			*first = trial;
			kept = 0;
		}
		merge_pointees(first, &trial);
		members[kept++] = members[i];
	}
	return kept;
}

/* An anonymous member is called what its own first member is. */
static const char *label_of(const struct member *member)
{
	for (int depth = 0; !member->name && member->type->nr_members && depth < DIE_DEPTH_MAX;
	     depth++)
		member = member->type->members;
	return member->name;
}

static bool enter_struct(struct descent *descent, const struct type *type)
{
	const struct member *members[CANDIDATES_MAX];
	size_t nr = list_members_at(descent, type, members);
	struct bytes *path = descent->part.path;
	struct descent first = {};

	if (nr > 1)
		nr = keep_possible(descent, members, nr, &first);
	if (nr <= 1)
		return nr && enter_member(descent, members[0]);
	/* The code does not show which was meant, so the union's name or all of theirs is given. */
	descent->part.offset = first.part.offset;
	descent->part.pointee = first.part.pointee;
	descent->points_to_data = first.points_to_data;
	descent->fits = first.fits;
	if (type->kind == TYPE_UNION && descent->is_named)
		return true;
	for (size_t i = 0; i < nr; i++)
		put_name(path, i ? "|" : ".", label_of(members[i]));
	return true;
}

static bool descend(struct descent *descent, const struct type *type)
{
	if (++descent->depth > DIE_DEPTH_MAX || ++*descent->steps > STEPS_MAX)
		return false;
	if (type->kind == TYPE_ARRAY)
		return enter_array(descent, type);
	if (type_has_members(type))
		return enter_struct(descent, type);
	return reach_scalar(descent, type);
}

/* Arrays on the outside are no part of a member's name, so that the type is the element's. */
static bool find_part(struct type *type, struct position at, u32 size, struct part *part,
		      bool *fits)
{
	struct descent descent = { .size = size, .may_overrun = true, .steps = &(size_t){ 0 } };

	if (at.offset < 0)
		return false;
	for (; type->kind == TYPE_ARRAY; type = type->target) {
		if (!type->target->size || (type->size && (u64)at.offset >= type->size))
			return false;
		if (stride_suits(at, type->target->size))
			at.stride = 0;
		at.offset %= (s64)type->target->size;
	}
	descent.at = at;
	descent.part = (struct part){ .object = type, .path = part->path };
	if (part->path)
		part->path->nr = 0;
	if (!descend(&descent, type))
		return false;
	*part = descent.part;
	*fits = descent.fits;
	return true;
}

bool part_of_object(struct debug *debug, struct type *type, struct position at, u32 size,
		    struct part *part)
{
	bool fits;

	return type_complete(debug, type) && find_part(type, at, size, part, &fits);
}

/* Whether the code may have moved a pointer from one @type to another, as in an array of them. */
static bool may_step(const struct type *type, struct position at)
{
	if (type->is_open_ended && type->kind != TYPE_ARRAY)
		return false;
	/* A fixed offset from a list's link leads to what contains it, as container_of() does. */
	if (!at.stride)
		return !type->links_to_itself;
	if (at.stride % type->size == 0)
		return true;
	return stride_suits(at, type->size) && !(type->element_alignments & at.stride & -at.stride);
}

bool part_of_pointee(struct debug *debug, struct type *type, struct position at, u32 size,
		     struct part *part)
{
	bool fits, found;

	if (!type_complete(debug, type) || !type->size)
		return false;
	found = (!at.stride || at.stride % type->size || type->is_open_ended) &&
		find_part(type, at, size, part, &fits);
	if (!found && may_step(type, at)) {
		bool is_outside = (u64)at.offset >= type->size && !at.stride;

		at.offset = (at.offset % (s64)type->size + type->size) % type->size;
		at.stride = 0;
		found = find_part(type, at, size, part, &fits) &&
			(fits || !is_outside || size >= sizeof(u64));
	}
	/* A pointer to a scalar, and above all to char, is often cast. A vector register is not. */
	return found && (fits || type_has_members(part->object) || size > sizeof(u64) ||
			 (size == sizeof(u64) && part->object->size > 1));
}

const char *image_data_member(struct image *image, const struct symbol *symbol, u64 address)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	struct bytes path = {};
	struct descent descent = { .at.offset = address - symbol->start,
				   .may_overrun = true,
				   .with_indexes = true,
				   .steps = &(size_t){ 0 },
				   .part.path = &path };
	const char *member = NULL;
	struct type *type;

	if (!debug)
		return NULL;
	pthread_mutex_lock(&debug->image->lock);
	type = type_at(debug, symbol->start, NULL);
	/* An address in a hole is named as far as the search got. */
	if (type)
		descend(&descent, type);
	if (path.nr)
		member = intern(&debug->image->names, (const char *)path.items);
	pthread_mutex_unlock(&debug->image->lock);
	array_free(&path);
	return member;
}
