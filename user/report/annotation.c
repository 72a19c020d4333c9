// SPDX-License-Identifier: MIT
/* Counts every instruction, and gathers them into functions. */
#include <fnmatch.h>

#include "report/annotation.h"
#include "symbols/inline.h"

/* Code with no bounds, or absurd ones, is cut where samples lie this far apart. */
#define MAX_SAMPLE_GAP	  256
#define MAX_FUNCTION_SIZE (4 << 20)
/* Such a stretch also takes this much code after its last sample. */
#define TAIL_SIZE 32

enum name_test {
	EXACTLY,
	AS_GLOB,
	AS_INLINED,
	NR_NAME_TESTS
};

static int compare_counted(const void *left, const void *right)
{
	const struct counted_address *a = left, *b = right;

	return location_compare(a->location, b->location);
}

static int compare_functions(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return cmp_int(b->count, a->count) ?: cmp_int(a->first, b->first);
}

/* Sets the symbol and the bounds. Without bounds it gives false, and narrows @room to its limits. */
static bool find_bounds(struct hot_function *function, u64 address, struct span *room)
{
	struct span *bounds = &function->addresses;

	if (!function->program)
		return false;
	function->symbol = image_symbol_span(function->program, address, room);
	*bounds = *room;
	if (!function->symbol && !image_function_span(function->program, address, bounds, room))
		return false;
	/* An unwind entry may reach over a symbol. */
	*bounds = *room;
	return bounds->last - bounds->first < MAX_FUNCTION_SIZE;
}

/* The function that starts with the counted address @first. */
static struct hot_function gather(const struct annotation *annotation, size_t first)
{
	const struct counted_address *counted = annotation->counted.items;
	const struct location start = counted[first].location;
	struct hot_function function = { .program = start.program, .first = first };
	struct span room = { 0, UINT64_MAX };
	bool bounded = find_bounds(&function, start.address, &room);
	u64 last = start.address;

	for (function.end = first; function.end < annotation->counted.nr; function.end++) {
		const struct location *next = &counted[function.end].location;

		if (next->program != start.program || next->address > room.last ||
		    (!bounded && next->address - last > MAX_SAMPLE_GAP))
			break;
		last = next->address;
		function.count += profile_count(annotation->profile, counted[function.end].row);
	}
	if (!bounded)
		function.addresses = (struct span){ start.address,
						    last + min(room.last - last, TAIL_SIZE - 1) };
	return function;
}

static bool find_functions(struct annotation *annotation)
{
	const struct profile_shape *shape = profile_shape(annotation->profile);

	if (!array_reserve(&annotation->counted, shape->nr_rows))
		return false;
	for (size_t row = 0; row < shape->nr_rows; row++) {
		const u64 *words = profile_words(annotation->profile, row, &instruction_key);

		annotation->counted.items[annotation->counted.nr++] =
			(struct counted_address){ key_location(words), row };
	}
	array_sort(&annotation->counted, compare_counted);
	for (size_t first = 0; first < annotation->counted.nr;) {
		struct hot_function *function = array_add(&annotation->functions);

		if (!function)
			return false;
		*function = gather(annotation, first);
		first = function->end;
	}
	array_sort(&annotation->functions, compare_functions);
	annotation->total = shape->total;
	return true;
}

struct annotation *annotation_start(struct trace *trace, struct sink *sink,
				    struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &instruction_key }, 1 } };
	struct annotation *annotation = calloc(1, sizeof(*annotation));

	if (!annotation) {
		error_nomem(err);
		return NULL;
	}
	annotation->trace = trace;
	annotation->profile = profile_new(&options, trace, err);
	if (annotation->profile && !profile_sink(annotation->profile, trace, sink, err))
		return annotation;
	annotation_free(annotation);
	return NULL;
}

int annotation_finish(struct annotation *annotation, struct pmukit_error *err)
{
	int ret = profile_list(annotation->profile, err);

	if (ret)
		return ret;
	return find_functions(annotation) ? 0 : error_nomem(err);
}

struct annotation *annotation_new(struct trace *trace, struct pmukit_error *err)
{
	struct sink sink;
	struct annotation *annotation = annotation_start(trace, &sink, err);

	if (annotation && !trace_count(trace, &sink, 1, err) && !annotation_finish(annotation, err))
		return annotation;
	annotation_free(annotation);
	return NULL;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	profile_free(annotation->profile);
	array_free(&annotation->functions);
	array_free(&annotation->counted);
	array_free(&annotation->notes);
	free(annotation);
}

static bool is_called(const struct symbol *symbol, const char *name)
{
	return symbol && (!strcmp(symbol->raw_name, name) || !strcmp(symbol_name(symbol), name));
}

static bool has_inlined(const struct annotation *annotation, const struct hot_function *function,
			const char *name)
{
	for (size_t i = function->first; function->program && i < function->end; i++) {
		u64 address = annotation->counted.items[i].location.address;
		struct span same = { 0, UINT64_MAX };

		for (const struct inline_frame *frame =
			     image_inline_span(function->program, address, &same);
		     frame; frame = frame->caller) {
			if (is_called(frame->function, name))
				return true;
		}
	}
	return false;
}

static bool has_name(const struct annotation *annotation, const struct hot_function *function,
		     const char *name, enum name_test test)
{
	if (test == EXACTLY)
		return is_called(function->symbol, name);
	if (test == AS_INLINED)
		return has_inlined(annotation, function, name);
	return function->symbol && !fnmatch(name, symbol_name(function->symbol), 0);
}

static void keep_marked(struct annotation *annotation)
{
	size_t kept = 0;

	array_for_each(function, &annotation->functions) {
		if (function->is_kept)
			annotation->functions.items[kept++] = *function;
	}
	annotation->functions.nr = kept;
}

void annotation_keep_named(struct annotation *annotation, const struct pattern_list *names)
{
	array_for_each(function, &annotation->functions)
		function->is_kept = false;
	array_for_each(name, names) {
		bool found = false;

		for (enum name_test test = 0; !found && test < NR_NAME_TESTS; test++) {
			array_for_each(function, &annotation->functions) {
				if (!has_name(annotation, function, name->text, test))
					continue;
				function->is_kept = true;
				found = true;
			}
		}
	}
	keep_marked(annotation);
}

void annotation_keep_address(struct annotation *annotation, u64 address)
{
	array_for_each(function, &annotation->functions)
		function->is_kept = span_holds(&function->addresses, address);
	keep_marked(annotation);
}
