// SPDX-License-Identifier: MIT
/* A function's tree of inlined calls, made into sorted ranges that each have one innermost frame. */
#include "base/radix.h"
#include "symbols/debug.h"
#include "symbols/inline.h"

/* Nested ranges cost their number times their depth. Only damaged ones come near this. */
#define OVERLAY_STEPS_MAX (1 << 26)

struct kept_frame {
	struct inline_frame frame;
	struct unit *unit;
	u64 call_file; /* a number in the unit's line table, or UINT64_MAX */
};

struct function_name {
	const char *key;
	struct symbol *symbol;
};

struct frame_walk {
	struct debug *debug;
	struct unit *unit;
	struct function *function;
	struct code_ranges ranges; /* outer frames come before those within them */
	const struct inline_frame *callers[DIE_DEPTH_MAX + 1]; /* of a DIE at each depth */
};

/* The code from one range's start or end to the next. */
struct interval {
	u64 start;
	size_t number; /* of its innermost frame: an index + 1, or 0 */
};

void inline_init(struct debug *debug)
{
	debug->function_names = MAP_OF(struct function_name);
}

void inline_free(struct debug *debug)
{
	map_for_each(struct function_name, name, &debug->function_names) {
		if (name->symbol)
			symbol_free(name->symbol);
	}
	map_free(&debug->function_names);
}

static const struct symbol *function_named(struct debug *debug, const char *text)
{
	const char *key = intern(&debug->image->names, text ?: "[unknown]");
	struct function_name *name = key ? map_get(&debug->function_names, &key) : NULL;

	if (name && !name->symbol) {
		name->symbol = debug_alloc(debug, sizeof(*name->symbol));
		if (name->symbol)
			name->symbol->raw_name = key;
	}
	return name ? name->symbol : NULL;
}

/* GCC gives no linkage name to a C++ function that is local to its file, but its symbol has one. */
static const char *name_of(struct debug *debug, Dwarf_Die *die, u64 start)
{
	const struct symbol *symbol = NULL;
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
		return dwarf_formstring(&attribute);
	if (dwarf_tag(die) == DW_TAG_subprogram && !die_is_c(die))
		symbol = symbols_find(debug->image, start, &(struct span){});
	return symbol ? symbol->raw_name : dwarf_diename(die);
}

static const struct inline_frame *add_frame(struct frame_walk *walk, Dwarf_Die *die,
					    const struct inline_frame *caller)
{
	struct function *function = walk->function;
	size_t first = walk->ranges.nr;
	struct kept_frame *kept;
	u64 line = 0;

	if (!debug_add_ranges(walk->debug, die, &walk->ranges, function->frames.nr) && !caller)
		return NULL;
	kept = debug_alloc(walk->debug, sizeof(*kept));
	if (kept)
		kept->frame.function =
			function_named(walk->debug,
				       name_of(walk->debug, die,
					       caller ? 0 : walk->ranges.items[first].start));
	if (!kept || !kept->frame.function || !array_reserve(&function->frames, 1)) {
		walk->ranges.nr = first;
		return NULL;
	}
	if (!die_number(die, DW_AT_call_file, &kept->call_file))
		kept->call_file = UINT64_MAX;
	die_number(die, DW_AT_call_line, &line);
	kept->frame.call_line = line;
	kept->frame.caller = caller;
	kept->unit = walk->unit;
	function->frames.items[function->frames.nr++] = &kept->frame;
	return &kept->frame;
}

static bool visit(void *arg, Dwarf_Die *die, int depth)
{
	struct frame_walk *walk = arg;

	switch (dwarf_tag(die)) {
	case DW_TAG_inlined_subroutine:
		walk->callers[depth + 1] = add_frame(walk, die, walk->callers[depth]);
		return walk->callers[depth + 1];
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		walk->callers[depth + 1] = walk->callers[depth];
		return true;
	default:
		return false;
	}
}

static size_t first_from(const struct interval *intervals, size_t nr, u64 address)
{
	size_t low = 0;

	while (low < nr) {
		size_t middle = low + (nr - low) / 2;

		if (intervals[middle].start < address)
			low = middle + 1;
		else
			nr = middle;
	}
	return low;
}

/* Lay each range over those before it. Returns false if that takes too long. */
static bool overlay(const struct code_ranges *ranges, struct interval *intervals, size_t nr)
{
	size_t steps = 0;

	array_for_each(range, ranges) {
		size_t at = first_from(intervals, nr, range->start);

		for (; intervals[at].start < range->end; at++, steps++)
			intervals[at].number = range->index + 1;
		if (steps > OVERLAY_STEPS_MAX)
			return false;
	}
	return true;
}

static void flatten(struct debug *debug, const struct code_ranges *ranges, struct code_ranges *flat)
{
	struct interval *intervals = calloc(2 * ranges->nr, sizeof(*intervals));
	size_t nr = 0;

	if (!intervals || !array_reserve(flat, 2 * ranges->nr)) {
		free(intervals);
		return;
	}
	array_for_each(range, ranges) {
		intervals[nr++].start = range->start;
		intervals[nr++].start = range->end;
	}
	if (!radix_sort(intervals, nr, sizeof(*intervals)) || !overlay(ranges, intervals, nr)) {
		debug_damaged(debug);
		nr = 0;
	}
	for (size_t i = 0; i + 1 < nr; i++) {
		if (intervals[i].number && intervals[i].start < intervals[i + 1].start)
			flat->items[flat->nr++] = (struct code_range){ intervals[i].start,
								       intervals[i + 1].start,
								       intervals[i].number - 1 };
	}
	free(intervals);
}

static void read_frames(struct debug *debug, struct unit *unit, struct function *function)
{
	struct frame_walk walk = { .debug = debug, .unit = unit, .function = function };

	function->has_frames = true;
	walk.callers[0] = add_frame(&walk, &function->die, NULL);
	if (walk.callers[0]) {
		die_walk(debug, &function->die, visit, &walk);
		flatten(debug, &walk.ranges, &function->frame_ranges);
	}
	array_free(&walk.ranges);
}

const struct inline_frame *image_inline_span(struct image *image, u64 address, struct span *span)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	const struct code_range *range = NULL;
	struct function *function;

	if (!debug)
		return NULL;
	image_load_part(debug->image, IMAGE_PART_SYMBOLS);
	pthread_mutex_lock(&debug->image->lock);
	function = debug_function(debug, address, span);
	if (function && !function->has_frames)
		read_frames(debug, debug_unit(debug, address, span), function);
	pthread_mutex_unlock(&debug->image->lock);
	if (function)
		range = array_find_range(&function->frame_ranges, address, span);
	return range ? function->frames.items[range->index] : NULL;
}

const char *inline_call_file(struct image *image, const struct inline_frame *frame)
{
	const struct kept_frame *kept = container_of(frame, const struct kept_frame, frame);
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	const char *name = NULL;
	Dwarf_Files *files;

	pthread_mutex_lock(&debug->image->lock);
	if (kept->call_file != UINT64_MAX && !dwarf_getsrcfiles(&kept->unit->die, &files, NULL))
		name = dwarf_filesrc(files, kept->call_file, NULL, NULL);
	if (name)
		name = debug_source_path(debug, &kept->unit->die, name);
	pthread_mutex_unlock(&debug->image->lock);
	return name;
}
