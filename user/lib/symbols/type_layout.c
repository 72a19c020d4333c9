// SPDX-License-Identifier: MIT
/* A type's members in order, with the holes between them. */
#include "symbols/types.h"

#define LAYOUT_MEMBERS_MAX (1 << 16)

struct listing {
	struct debug *debug;
	struct type_layout *layout;
	u64 end; /* of the members so far */
	size_t steps;
};

static bool add_row(struct listing *listing, struct layout_member row)
{
	if (!array_reserve(&listing->layout->members, 1))
		return false;
	listing->layout->members.items[listing->layout->members.nr++] = row;
	listing->end = max(listing->end, row.offset + row.size);
	return true;
}

static bool add_hole(struct listing *listing, u64 until)
{
	return until <= listing->end ||
	       add_row(listing, (struct layout_member){ .offset = listing->end,
							.size = until - listing->end });
}

/* A member that shares bytes with the one before joins its row. */
static bool add_member(struct listing *listing, struct layout_member row, const char *label)
{
	struct layout_member *last;

	if (row.offset >= listing->end)
		return add_hole(listing, row.offset) && add_row(listing, row);
	last = &listing->layout->members.items[listing->layout->members.nr - 1];
	listing->end = max(listing->end, row.offset + row.size);
	last->size = listing->end - last->offset;
	last->name = debug_text(listing->debug, "%.1000s|%s", last->name ?: "", label);
	if (last->type != row.type)
		last->type = NULL;
	return last->name;
}

static bool list_members(struct listing *listing, const struct type *type, u64 base,
			 const char *prefix, int depth)
{
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];
		const char *name = prefix;
		bool ok;

		if (member->name)
			name = debug_text(listing->debug, "%s%s%s", prefix, *prefix ? "." : "",
					  member->name);
		if (!name || depth > DIE_DEPTH_MAX || ++listing->steps > LAYOUT_MEMBERS_MAX)
			return false;
		if (member->type->kind == TYPE_STRUCT ||
		    (!member->name && member->type->nr_members))
			ok = list_members(listing, member->type, base + member->offset, name,
					  depth + 1);
		else
			ok = add_member(listing,
					(struct layout_member){ base + member->offset, member->size,
								name, member->type->name },
					member->name ?: "");
		if (!ok)
			return false;
	}
	return true;
}

bool image_type_layout(struct image *image, const char *name, struct type_layout *layout)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	struct listing listing = { .debug = debug, .layout = layout };
	const struct type *type;
	bool ok;

	*layout = (struct type_layout){};
	if (!debug)
		return false;
	pthread_mutex_lock(&debug->image->lock);
	type = type_accessed(debug, name);
	ok = type && type->nr_members && list_members(&listing, type, 0, "", 0) &&
	     add_hole(&listing, type->size);
	pthread_mutex_unlock(&debug->image->lock);
	if (ok)
		layout->size = type->size;
	else
		array_free(&layout->members);
	return ok;
}
