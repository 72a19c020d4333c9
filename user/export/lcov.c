// SPDX-License-Identifier: MIT
/*
 * Line and function coverage in lcov's tracefile format. Within a function, a line counts as its
 * busiest statement does. An optimiser moves instructions between branches, so those count only for a
 * line that starts no statement there. A line's copies in several functions add up.
 */
#include "base/text.h"
#include "export/flow.h"

/* From @address to the next level, every instruction ran @count times. */
struct level {
	u64 address;
	u64 count;
};

struct item {
	const char *file;
	const struct symbol *function; /* NULL outside any */
	u32 line;
	bool is_entry; /* about the function, and not about the line */
	bool is_statement;
	u64 count;
};

struct coverage {
	struct image *image;
	const struct program_flow *flow;
	ARRAY(struct level) levels;
	ARRAY(struct item) items;
	struct bytes text;
};

static int by_address(const void *a, const void *b)
{
	return cmp_int(((const struct level *)a)->address, ((const struct level *)b)->address);
}

static bool build_levels(struct coverage *c)
{
	u64 count = 0;
	size_t nr = 0;

	if (!array_add(&c->levels) || !array_reserve(&c->levels, 2 * c->flow->runs.nr))
		return false;
	array_for_each(run, &c->flow->runs) {
		c->levels.items[c->levels.nr++] = (struct level){ run->from, run->count };
		c->levels.items[c->levels.nr++] = (struct level){ run->next, -run->count };
	}
	array_sort(&c->levels, by_address);
	array_for_each(change, &c->levels) {
		count += change->count;
		nr -= nr && c->levels.items[nr - 1].address == change->address;
		c->levels.items[nr++] = (struct level){ change->address, count };
	}
	c->levels.nr = nr;
	return true;
}

/* The highest count from @start up to @end. Calls come in rising order, so @at only moves on. */
static u64 busiest(const struct coverage *c, size_t *at, u64 start, u64 end)
{
	const struct level *levels = c->levels.items;
	u64 count = 0;

	while (*at + 1 < c->levels.nr && levels[*at + 1].address <= start)
		++*at;
	for (size_t i = *at; i < c->levels.nr && levels[i].address < end; i++)
		count = max(count, levels[i].count);
	return count;
}

struct back_edge {
	const struct symbol *key;
	u64 count;
};

/* A loop may start at a function's first instruction, and its turns are not calls. */
static bool count_back_edges(const struct coverage *c, struct map *edges)
{
	array_for_each(branch, &c->flow->branches) {
		const struct symbol *function = image_find_symbol(c->image, branch->from);
		struct back_edge *edge;

		if (!function || function->start != branch->to || branch->calls)
			continue;
		edge = map_get(edges, &function);
		if (!edge)
			return false;
		edge->count += branch->count;
	}
	return true;
}

static bool add_lines(struct coverage *c, bool statements)
{
	size_t nr, at = 0;
	const struct source_line *lines = statements ? image_statements(c->image, &nr) :
						       image_lines(c->image, &nr);

	if (!array_reserve(&c->items, nr))
		return false;
	for (const struct source_line *line = lines; line < lines + nr; line++) {
		c->items.items[c->items.nr++] = (struct item){
			.file = line->file,
			.function = image_find_symbol(c->image, line->start),
			.line = line->line,
			.is_statement = statements,
			.count = busiest(c, &at, line->start,
					 statements ? line->start + 1 : line->end),
		};
	}
	return true;
}

/* A function's line is that of the first statement at its first instruction. */
static bool add_functions(struct coverage *c)
{
	struct map back_edges = MAP_OF(struct back_edge);
	size_t nr, at = 0;
	const struct source_line *lines = image_statements(c->image, &nr);
	bool ok = count_back_edges(c, &back_edges) && array_reserve(&c->items, nr);

	for (const struct source_line *line = lines; ok && line < lines + nr; line++) {
		const struct symbol *function = image_find_symbol(c->image, line->start);
		struct item item = { line->file, function, line->line, .is_entry = true };
		const struct back_edge *edge;

		if (!function || function->start != line->start)
			continue;
		if (line > lines && line[-1].start == line->start)
			continue;
		edge = map_find(&back_edges, &function);
		item.count = busiest(c, &at, line->start, line->start + 1);
		item.count -= edge ? min(edge->count, item.count) : 0;
		c->items.items[c->items.nr++] = item;
	}
	map_free(&back_edges);
	return ok;
}

static int in_output_order(const void *a, const void *b)
{
	const struct item *x = a, *y = b;

	if (x->file != y->file)
		return strcmp(x->file, y->file);
	if (x->is_entry != y->is_entry)
		return cmp_int(y->is_entry, x->is_entry);
	if (x->line != y->line)
		return cmp_int(x->line, y->line);
	if (x->function != y->function)
		return cmp_int(x->function, y->function);
	/* Of a function's items for one line, the first is the one that counts. */
	if (x->is_statement != y->is_statement)
		return cmp_int(y->is_statement, x->is_statement);
	return cmp_int(y->count, x->count);
}

/* Valid until the next call. A line break in a name would otherwise start a new entry. */
static const char *escaped(struct coverage *c, const char *name)
{
	c->text.nr = 0;
	return text_escape(&c->text, name, TEXT_TERMINAL) ? (char *)c->text.items : "?";
}

/* Each of these two returns the first item that it did not write. */
static const struct item *put_functions(struct coverage *c, const struct item *first,
					const struct item *end, FILE *out)
{
	const struct item *item;
	size_t hit = 0;

	for (item = first; item < end && item->is_entry; item++)
		fprintf(out, "FN:%u,%s\n", item->line, escaped(c, item->function->raw_name));
	for (item = first; item < end && item->is_entry; item++) {
		fprintf(out, "FNDA:%" PRIu64 ",%s\n", item->count,
			escaped(c, item->function->raw_name));
		hit += !!item->count;
	}
	fprintf(out, "FNF:%td\nFNH:%zu\n", item - first, hit);
	return item;
}

static const struct item *put_lines(const struct item *item, const struct item *end, FILE *out)
{
	size_t found = 0, hit = 0;

	while (item < end) {
		u64 count = item->count;
		u32 line = item->line;

		for (item++; item < end && item->line == line; item++)
			count += item->function != item[-1].function ? item->count : 0;
		fprintf(out, "DA:%u,%" PRIu64 "\n", line, count);
		found++;
		hit += !!count;
	}
	fprintf(out, "LF:%zu\nLH:%zu\n", found, hit);
	return item;
}

static void put_files(struct coverage *c, FILE *out)
{
	const struct item *item = c->items.items;

	for (size_t next = 0; next < c->items.nr;) {
		while (next < c->items.nr && c->items.items[next].file == item->file)
			next++;
		fprintf(out, "TN:\nSF:%s\n", escaped(c, item->file));
		item = put_functions(c, item, c->items.items + next, out);
		item = put_lines(item, c->items.items + next, out);
		fputs("end_of_record\n", out);
	}
}

static bool write_program(struct exporter *e, const struct export_program *program, FILE *out)
{
	struct coverage c = { .image = program->image, .flow = flow_finish(e, program) };
	bool ok = c.flow && build_levels(&c) && add_functions(&c) && add_lines(&c, true) &&
		  add_lines(&c, false);

	if (ok) {
		array_sort(&c.items, in_output_order);
		put_files(&c, out);
	}
	array_free(&c.levels);
	array_free(&c.items);
	array_free(&c.text);
	return ok;
}

static int write_lcov(struct exporter *e, const struct export_program *program, FILE *out)
{
	if (program)
		return write_program(e, program, out) ? 0 : -ENOMEM;
	array_for_each(each, &e->programs) {
		if ((*each)->has_content && !write_program(e, *each, out))
			return -ENOMEM;
	}
	return 0;
}

static const char *lcov_obstacle(const struct exporter *e, const struct export_program *program)
{
	const char *obstacle = flow_obstacle(e, program);
	size_t nr;

	if (obstacle)
		return obstacle;
	image_lines(program->image, &nr);
	return nr ? NULL : "it has no line table; build it with -g, or install its debug file";
}

const struct export_format lcov_format = {
	.name = "lcov",
	.suffix = ".info",
	.offers = OFFERS_RANGES,
	.needs = "ETM trace, which has every instruction",
	.combines = true,
	.state_size = sizeof(struct flows),
	.free = flow_free,
	.collect = flow_collect,
	.obstacle = lcov_obstacle,
	.write = write_lcov,
};
