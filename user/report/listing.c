// SPDX-License-Identifier: MIT
#include <strings.h>

#include "report/listing.h"
#include "source/field.h"

_Static_assert(TABLE_BATCH <= SAMPLE_BATCH, "a field takes a whole batch of rows");

/* The samples that one worker has fetched, and what it remembers of their names. */
struct fetched {
	struct sample *samples;
	struct field_state state;
};

struct listing {
	struct table table;
	struct trace *trace;
	struct trace_cursor *cursor;
	struct shared_names *names;
	const struct field *fields[LISTING_MAX_FIELDS];
	struct fetched *fetched[MAX_WORKERS];
};

static int fetch(struct table *table, unsigned int worker, size_t room, struct pmukit_error *err)
{
	struct listing *listing = container_of(table, struct listing, table);
	struct fetched *fetched = listing->fetched[worker];

	if (!fetched) {
		fetched = calloc(1, sizeof(*fetched));
		if (!fetched)
			return error_nomem(err);
		field_state_init(&fetched->state, &listing->trace->source, listing->names);
		fetched->samples = alloc_large(room * sizeof(*fetched->samples));
		listing->fetched[worker] = fetched;
	}
	if (!fetched->samples)
		return error_nomem(err);
	return trace_cursor_read(listing->cursor, fetched->samples, room, err);
}

static bool fill_fetched(struct table *table, unsigned int worker, size_t first, size_t nr,
			 u64 *cells)
{
	const struct listing *listing = container_of(table, struct listing, table);
	struct fetched *fetched = listing->fetched[worker];

	return fields_fill(&fetched->state, listing->fields, table->nr_columns,
			   fetched->samples + first, nr, cells);
}

static void release(struct table *table)
{
	struct listing *listing = container_of(table, struct listing, table);

	for (size_t i = 0; i < MAX_WORKERS; i++) {
		if (!listing->fetched[i])
			continue;
		free(listing->fetched[i]->samples);
		field_state_free(&listing->fetched[i]->state);
		free(listing->fetched[i]);
	}
	trace_cursor_close(listing->cursor);
	shared_names_free(listing->names);
	free(listing);
}

static void add_field(struct listing *listing, const struct field *field)
{
	listing->fields[listing->table.nr_columns] = field;
	table_add_columns(&listing->table, &field->column, 1);
}

/* The source's fields, then those of locations, then NULL. */
static const struct field *field_at(const struct listing *listing, size_t index)
{
	const struct field *const *field = listing->trace->source.type->fields;

	for (; *field && index; index--)
		field++;
	return *field ?: location_fields[index];
}

static int no_such_field(const struct listing *listing, const char *name, size_t length,
			 struct pmukit_error *err)
{
	struct bytes known = {};
	const struct field *field;
	int ret;

	for (size_t i = 0; (field = field_at(listing, i)); i++)
		bytes_printf(&known, "%s%s", i ? ", " : "", field->column.name);
	ret = error_set(err, EINVAL, "%s rows have no field '%.*s'; they have %s",
			listing->trace->source.type->title, (int)min(length, 64), name,
			known.nr ? (const char *)known.items : "others");
	array_free(&known);
	return ret;
}

static int add_named_field(struct listing *listing, const char *name, size_t length,
			   struct pmukit_error *err)
{
	const struct field *field;

	if (listing->table.nr_columns == LISTING_MAX_FIELDS)
		return error_set(err, E2BIG, "at most %d fields can be shown", LISTING_MAX_FIELDS);
	for (size_t i = 0; (field = field_at(listing, i)); i++) {
		if (!strncasecmp(field->column.name, name, length) && !field->column.name[length]) {
			add_field(listing, field);
			return 0;
		}
	}
	return no_such_field(listing, name, length, err);
}

static int add_named_fields(struct listing *listing, const char *names, struct pmukit_error *err)
{
	static const char separators[] = ", \t\r\n";

	while (*(names += strspn(names, separators))) {
		size_t length = strcspn(names, separators);
		int ret = add_named_field(listing, names, length, err);

		if (ret)
			return ret;
		names += length;
	}
	return listing->table.nr_columns ? 0 :
					   error_set(err, EINVAL, "the list of fields is empty");
}

static void add_fields(struct listing *listing, const struct field *const *fields)
{
	while (*fields)
		add_field(listing, *fields++);
}

struct table *listing_table(struct trace *trace, const char *names, enum listing_fields usual,
			    struct pmukit_error *err)
{
	struct listing *listing = calloc(1, sizeof(*listing));
	u32 needs = 0;

	if (listing)
		listing->names = shared_names_new();
	if (!listing || !listing->names) {
		free(listing);
		error_nomem(err);
		return NULL;
	}
	listing->trace = trace;
	listing->table = (struct table){ .title = "Rows",
					 .nr_rows = TABLE_STREAMED,
					 .nr_workers = trace->options.workers,
					 .fetch = fetch,
					 .fill_fetched = fill_fetched,
					 .free = release };
	if (!names && usual == LISTING_MAIN)
		names = trace->source.type->text_fields;
	if (!names)
		add_fields(listing, trace->source.type->fields);
	if (!names && usual == LISTING_WITH_LOCATIONS)
		add_fields(listing, location_fields);
	if (!names || !add_named_fields(listing, names, err)) {
		for (size_t i = 0; i < listing->table.nr_columns; i++)
			needs |= listing->fields[i]->needs;
		listing->cursor = trace_cursor_open(trace, needs, err);
	}
	if (listing->cursor)
		return &listing->table;
	release(&listing->table);
	return NULL;
}
