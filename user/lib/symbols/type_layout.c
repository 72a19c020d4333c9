// SPDX-License-Identifier: MIT
/* A type's members in order, with the holes between them. */
#include "base/radix.h"
#include "symbols/types.h"

#define LAYOUT_MEMBERS_MAX (1 << 16)

struct listing {
	struct debug *debug;
	ARRAY(struct layout_member) members;
	size_t steps;
};

static bool list_members(struct listing *listing, const struct type *type, u64 base,
			 const char *prefix, int depth)
{
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];
		const char *name = prefix;

		if (member->name)
			name = debug_text(listing->debug, "%s%s%s", prefix, *prefix ? "." : "",
					  member->name);
		if (!name || depth > DIE_DEPTH_MAX || ++listing->steps > LAYOUT_MEMBERS_MAX ||
		    !array_reserve(&listing->members, 1))
			return false;
		if (!member_is_spread_out(member))
			listing->members.items[listing->members.nr++] = (struct layout_member){
				base + member->offset, member->size, name, member->type->name
			};
		else if (!list_members(listing, member->type, base + member->offset, name,
				       depth + 1))
			return false;
	}
	return true;
}

static void add_row(struct type_layout *layout, struct layout_member row)
{
	layout->members.items[layout->members.nr++] = row;
}

/* Members that start at one byte, as bit-fields and those of an anonymous union do, share a row. */
static bool join_row(struct debug *debug, struct layout_member *row,
		     const struct layout_member *member)
{
	row->name = debug_text(debug, "%.1000s|%s", row->name, member->name);
	row->size = max(row->size, member->size);
	if (row->type != member->type)
		row->type = NULL;
	return row->name;
}

static bool arrange(struct listing *listing, struct type_layout *layout)
{
	u64 end = 0;

	if (!array_radix_sort(&listing->members) ||
	    !array_reserve(&layout->members, 2 * listing->members.nr + 1))
		return false;
	array_for_each(member, &listing->members) {
		if (member->offset > end)
			add_row(layout, (struct layout_member){ .offset = end,
								.size = member->offset - end });
		if (member == listing->members.items || member[-1].offset != member->offset)
			add_row(layout, *member);
		else if (!join_row(listing->debug, &layout->members.items[layout->members.nr - 1],
				   member))
			return false;
		end = max(end, member->offset + member->size);
	}
	/* An array of no fixed length takes up what would be padding. */
	if (layout->size > end && layout->members.items[layout->members.nr - 1].size)
		add_row(layout,
			(struct layout_member){ .offset = end, .size = layout->size - end });
	return true;
}

bool image_type_layout(struct image *image, const char *name, struct type_layout *layout)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	struct listing listing = { .debug = debug };
	const struct type *type;
	bool ok;

	*layout = (struct type_layout){};
	if (!debug)
		return false;
	pthread_mutex_lock(&debug->image->lock);
	type = type_accessed(debug, name);
	layout->size = type ? type->size : 0;
	ok = type && list_members(&listing, type, 0, "", 0) && listing.members.nr &&
	     arrange(&listing, layout);
	pthread_mutex_unlock(&debug->image->lock);
	array_free(&listing.members);
	if (!ok)
		array_free(&layout->members);
	return ok;
}
