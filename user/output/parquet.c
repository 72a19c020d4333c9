// SPDX-License-Identifier: MIT
/*
 * Jobs fill a row group together, and the last of them to end encodes it. The numbers that thrift_*()
 * take are the field IDs of parquet.thrift.
 */
#include <pthread.h>

#include "output/parquet.h"
#include "output/parquet_rows.h"
#include "output/thrift.h"

#define MAGIC "PAR1"
/* Spark trusts statistics only if this has its usual form. */
#define CREATED_BY "pmukit version " PMUKIT_VERSION " (build release)"

/* More workers than this would wait for the rows anyway. */
#define MAX_ENCODERS 4

enum {
	TYPE_BOOLEAN = 0,
	TYPE_INT64 = 2,
	TYPE_BYTE_ARRAY = 6,
	REPETITION_OPTIONAL = 1,
	CONVERTED_UTF8 = 0,
	CONVERTED_UINT_64 = 14,
	CODEC_ZSTD = 6,
};

struct row_group {
	size_t nr_rows;
	struct column_chunk chunks[];
};

/* A row group that is being filled or encoded. */
struct open_group {
	struct parquet_rows *rows; /* made at first use */
	bool in_use;
	size_t index;
	size_t nr_rows; /* of its jobs that have ended */
};

struct parquet_file {
	struct column columns[MAX_COLUMNS];
	size_t nr_columns; /* 0 before the first table */
	size_t first_group; /* of the current table */
	struct open_group *filling[MAX_ENCODERS]; /* by worker */
	pthread_mutex_t lock; /* covers the rest, but not the open groups' cells */
	/* Each has a worker, except perhaps the latest. */
	struct open_group open[MAX_ENCODERS + 1];
	ARRAY(struct row_group *) groups;
	u64 nr_rows;
};

struct parquet_file *parquet_new(void)
{
	struct parquet_file *file = calloc(1, sizeof(*file));

	if (file)
		pthread_mutex_init(&file->lock, NULL);
	return file;
}

void parquet_free(struct parquet_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(file->open); i++)
		parquet_rows_free(file->open[i].rows);
	array_for_each(group, &file->groups)
		free(*group);
	array_free(&file->groups);
	free(file);
}

u64 parquet_nr_rows(const struct parquet_file *file)
{
	return file->nr_rows;
}

static bool begin_table(struct writing *writing, struct bytes *out __maybe_unused)
{
	struct parquet_file *file = writing->options->arg;

	writing->nr_workers = min(writing->nr_workers, MAX_ENCODERS);
	file->first_group = file->groups.nr;
	file->nr_columns = writing->nr_columns;
	for (size_t i = 0; i < writing->nr_columns; i++)
		file->columns[i] = *writing_column(writing, i);
	return true;
}

/* The open group that has @index, or else the first free one, opened for it. NULL on lack of memory. */
static struct open_group *get_group(struct parquet_file *file, size_t index)
{
	struct open_group *group = NULL;

	pthread_mutex_lock(&file->lock);
	for (struct open_group *each = file->open; each <= file->open + MAX_ENCODERS; each++) {
		if (each->in_use ? each->index == index : !group)
			group = each;
	}
	if (group && !group->in_use)
		*group = (struct open_group){ group->rows ?: parquet_rows_new(file->nr_columns),
					      true, index, 0 };
	pthread_mutex_unlock(&file->lock);
	return group && group->rows ? group : NULL;
}

static bool close_group(struct writing *writing, struct open_group *open, struct bytes *out)
{
	struct parquet_file *file = writing->options->arg;
	struct row_group *group =
		malloc(sizeof(*group) + file->nr_columns * sizeof(*group->chunks));
	/* A table with no rows writes nothing at all. */
	bool ok = group && (open->index || bytes_append(out, MAGIC, strlen(MAGIC))) &&
		  parquet_rows_encode(open->rows, writing, open->nr_rows, group->chunks, out);

	/* Groups end in any order. */
	pthread_mutex_lock(&file->lock);
	while (ok && file->groups.nr <= open->index)
		ok = array_add(&file->groups);
	if (ok) {
		group->nr_rows = open->nr_rows;
		file->groups.items[open->index] = group;
		file->nr_rows += group->nr_rows;
	}
	open->in_use = false;
	pthread_mutex_unlock(&file->lock);
	if (!ok)
		free(group);
	return ok;
}

static bool put_rows(struct writing *writing, const struct row_batch *batch)
{
	struct parquet_file *file = writing->options->arg;
	struct open_group **group = &file->filling[batch->job->worker];
	size_t before = batch->first_row % JOB_ROWS;
	bool is_full;

	if (!before)
		*group = get_group(file, file->first_group + batch->first_row / PARQUET_GROUP_ROWS);
	if (!*group)
		return false;
	parquet_rows_add((*group)->rows, writing, batch);
	if (!batch->ends_job)
		return true;
	pthread_mutex_lock(&file->lock);
	(*group)->nr_rows += before + batch->nr;
	is_full = (*group)->nr_rows == PARQUET_GROUP_ROWS;
	pthread_mutex_unlock(&file->lock);
	return !is_full || close_group(writing, *group, &batch->job->text);
}

/* The table's last group is still open, unless it is full. */
static bool end_table(struct writing *writing, struct bytes *out)
{
	struct parquet_file *file = writing->options->arg;

	for (size_t i = 0; i < ARRAY_SIZE(file->open); i++) {
		if (file->open[i].in_use)
			return close_group(writing, &file->open[i], out);
	}
	return true;
}

const struct writer parquet_writer = {
	.where = IN_DATA,
	.begin = begin_table,
	.put = put_rows,
	.end = end_table,
};

static int physical_type(const struct column *column)
{
	if (cell_is_text(column->type))
		return TYPE_BYTE_ARRAY;
	return column->type == CELL_FLAG ? TYPE_BOOLEAN : TYPE_INT64;
}

/* Old readers take the converted type, and new ones the logical type. */
static void put_schema_element(struct thrift *thrift, const struct column *column)
{
	bool is_text = cell_is_text(column->type);

	thrift_begin(thrift, THRIFT_ELEMENT);
	thrift_i32(thrift, 1, physical_type(column));
	thrift_i32(thrift, 3, REPETITION_OPTIONAL);
	thrift_string(thrift, 4, column->name);
	if (is_text || column->type == CELL_HEX) {
		thrift_i32(thrift, 6, is_text ? CONVERTED_UTF8 : CONVERTED_UINT_64);
		thrift_begin(thrift, 10); /* LogicalType */
		thrift_begin(thrift, is_text ? 1 : 10); /* StringType or IntType */
		if (!is_text) {
			thrift_i8(thrift, 1, 64); /* bits */
			thrift_bool(thrift, 2, false); /* signed */
		}
		thrift_end(thrift);
		thrift_end(thrift);
	}
	thrift_end(thrift);
}

static void put_statistics(struct thrift *thrift, const struct column_chunk *chunk)
{
	u64 most = htole64(chunk->most), least = htole64(chunk->least);

	thrift_begin(thrift, 12);
	thrift_i64(thrift, 3, chunk->nr_nulls);
	if (chunk->has_bounds) {
		thrift_binary(thrift, 5, &most, sizeof(most));
		thrift_binary(thrift, 6, &least, sizeof(least));
	}
	thrift_end(thrift);
}

static void put_column_chunk(struct thrift *thrift, const struct column *column,
			     const struct column_chunk *chunk, size_t nr_rows, u64 offset)
{
	thrift_begin(thrift, THRIFT_ELEMENT);
	thrift_i64(thrift, 2, 0); /* obsolete, but required */
	thrift_begin(thrift, 3); /* ColumnMetaData */
	thrift_i32(thrift, 1, physical_type(column));
	thrift_list(thrift, 2, THRIFT_I32, 2 + !!chunk->dictionary_size);
	thrift_i32(thrift, THRIFT_ELEMENT, PARQUET_RLE);
	thrift_i32(thrift, THRIFT_ELEMENT, chunk->encoding);
	if (chunk->dictionary_size)
		thrift_i32(thrift, THRIFT_ELEMENT, PARQUET_PLAIN);
	thrift_list(thrift, 3, THRIFT_BINARY, 1);
	thrift_string(thrift, THRIFT_ELEMENT, column->name);
	thrift_i32(thrift, 4, CODEC_ZSTD);
	thrift_i64(thrift, 5, nr_rows);
	thrift_i64(thrift, 6, chunk->uncompressed_size);
	thrift_i64(thrift, 7, chunk->size);
	thrift_i64(thrift, 9, offset + chunk->dictionary_size);
	if (chunk->dictionary_size)
		thrift_i64(thrift, 11, offset);
	put_statistics(thrift, chunk);
	thrift_end(thrift);
	thrift_end(thrift);
}

/* Returns the offset of the next group. */
static u64 put_row_group(struct thrift *thrift, const struct parquet_file *file,
			 const struct row_group *group, u64 start)
{
	u64 offset = start, uncompressed_size = 0;

	thrift_begin(thrift, THRIFT_ELEMENT);
	thrift_list(thrift, 1, THRIFT_STRUCT, file->nr_columns);
	for (size_t i = 0; i < file->nr_columns; i++) {
		put_column_chunk(thrift, &file->columns[i], &group->chunks[i], group->nr_rows,
				 offset);
		offset += group->chunks[i].size;
		uncompressed_size += group->chunks[i].uncompressed_size;
	}
	thrift_i64(thrift, 2, uncompressed_size);
	thrift_i64(thrift, 3, group->nr_rows);
	thrift_i64(thrift, 5, start);
	thrift_i64(thrift, 6, offset - start);
	thrift_end(thrift);
	return offset;
}

static void put_schema(struct thrift *thrift, const struct parquet_file *file)
{
	thrift_list(thrift, 2, THRIFT_STRUCT, file->nr_columns + 1);
	thrift_begin(thrift, THRIFT_ELEMENT);
	thrift_string(thrift, 4, "schema");
	thrift_i32(thrift, 5, file->nr_columns);
	thrift_end(thrift);
	for (size_t i = 0; i < file->nr_columns; i++)
		put_schema_element(thrift, &file->columns[i]);
}

bool parquet_finish(const struct parquet_file *file, const struct parquet_property *properties,
		    size_t nr, struct bytes *out)
{
	struct thrift thrift = { .out = out };
	u64 offset = strlen(MAGIC);
	size_t start;
	u32 size;

	if (!file->groups.nr && !bytes_append(out, MAGIC, strlen(MAGIC)))
		return false;
	start = out->nr;
	thrift_begin(&thrift, THRIFT_ELEMENT); /* FileMetaData */
	thrift_i32(&thrift, 1, 1); /* version */
	put_schema(&thrift, file);
	thrift_i64(&thrift, 3, file->nr_rows);
	thrift_list(&thrift, 4, THRIFT_STRUCT, file->groups.nr);
	array_for_each(group, &file->groups)
		offset = put_row_group(&thrift, file, *group, offset);
	thrift_list(&thrift, 5, THRIFT_STRUCT, nr);
	for (size_t i = 0; i < nr; i++) {
		thrift_begin(&thrift, THRIFT_ELEMENT);
		thrift_string(&thrift, 1, properties[i].key);
		thrift_string(&thrift, 2, properties[i].value);
		thrift_end(&thrift);
	}
	thrift_string(&thrift, 6, CREATED_BY);
	/* The statistics count only if each column has an order: here, that of its type. */
	thrift_list(&thrift, 7, THRIFT_STRUCT, file->nr_columns);
	for (size_t i = 0; i < file->nr_columns; i++) {
		thrift_begin(&thrift, THRIFT_ELEMENT);
		thrift_begin(&thrift, 1);
		thrift_end(&thrift);
		thrift_end(&thrift);
	}
	thrift_end(&thrift);
	size = htole32(out->nr - start);
	return !thrift.out_of_memory && bytes_append(out, &size, sizeof(size)) &&
	       bytes_append(out, MAGIC, strlen(MAGIC));
}
