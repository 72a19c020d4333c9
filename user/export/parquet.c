// SPDX-License-Identifier: MIT
/*
 * The rows of "pmukit decode", with their locations, as Parquet. They are written as they are
 * decoded: into one file, or into a folder with a file for each recording.
 */
#include <fcntl.h>

#include "export/exporter.h"
#include "output/json.h"
#include "output/parquet.h"
#include "report/listing.h"
#include "report/summary.h"

/* Raise it only if a column changes its type or meaning, or goes. */
#define SCHEMA_VERSION "1"

struct rows {
	struct parquet_file *parquet; /* NULL while no file is open */
	struct export_file file;
	const char *recording; /* the last that was added */
	const char *kind;
	bool in_ticks;
	/* A JSON array, without its end, of what each recording held and lost. */
	FILE *summaries;
	char *summaries_text;
	size_t summaries_size;
	size_t nr_saved;
};

static int open_file(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	const char *name = strrchr(trace->input.name, '/');
	struct rows *rows = e->state;
	int ret;

	ret = export_open(e, &rows->file, name && name[1] ? name + 1 : trace->input.name, err);
	if (ret)
		return ret;
	rows->kind = trace->source.type->name;
	rows->in_ticks = trace->source.in_ticks;
	rows->summaries = open_memstream(&rows->summaries_text, &rows->summaries_size);
	rows->parquet = rows->summaries ? parquet_new() : NULL;
	if (rows->parquet)
		return 0;
	if (rows->summaries)
		fclose(rows->summaries);
	free(rows->summaries_text);
	return export_close(e, &rows->file, error_nomem(err), err);
}

static int write_footer(struct rows *rows, struct pmukit_error *err)
{
	const struct parquet_property properties[] = {
		{ "pmukit.schema", SCHEMA_VERSION },
		{ "pmukit.kind", rows->kind },
		{ "pmukit.time_unit", rows->in_ticks ? "ticks" : "ns" },
		{ "pmukit.recordings", rows->summaries_text },
	};
	struct bytes footer = {};
	int ret = 0;

	if (parquet_finish(rows->parquet, properties, ARRAY_SIZE(properties), &footer))
		fwrite(footer.items, footer.nr, 1, rows->file.saved.stream);
	else
		ret = error_nomem(err);
	array_free(&footer);
	return ret;
}

/* The file is kept only if @ret is 0. */
static int close_file(struct exporter *e, int ret, struct pmukit_error *err)
{
	struct rows *rows = e->state;

	fputc(']', rows->summaries);
	if (fclose(rows->summaries) && !ret)
		ret = error_nomem(err);
	if (!ret)
		ret = write_footer(rows, err);
	rows->file.about = rows->recording;
	ret = export_close(e, &rows->file, ret, err);
	parquet_free(rows->parquet);
	rows->parquet = NULL;
	free(rows->summaries_text);
	rows->summaries_text = NULL;
	return ret;
}

static int save_if_any_rows(struct exporter *e, struct pmukit_error *err)
{
	struct rows *rows = e->state;

	if (!rows->parquet)
		return 0;
	if (parquet_nr_rows(rows->parquet)) {
		rows->nr_saved++;
		return close_file(e, 0, err);
	}
	if (export_to_folder(e))
		e->options->skipped(rows->recording, "it has no rows");
	close_file(e, -ENODATA, NULL);
	return 0;
}

static bool add_summary(FILE *json, struct trace *trace)
{
	const struct perfdata *file = &trace->input.recording.file;

	fputs(ftell(json) ? ",{" : "[{", json);
	if (!json_print_text("recording", trace->input.name, json) ||
	    !json_print_text("host", perfdata_string(file, FEATURE_HOSTNAME), json) ||
	    !summary_print_json(&(struct trace_list){ &trace, 1, 1 }, json))
		return false;
	/* Each member was followed by a comma. */
	fseek(json, -1, SEEK_CUR);
	return fputc('}', json) != EOF;
}

/* Before ext4 renames one file over another, it sends the new one to the disk. This starts early. */
static int write_to_disk(void *stream, const void *bytes, size_t size)
{
	int ret = write_to_file(stream, bytes, size);

	if (!ret)
		sync_file_range(fileno(stream), 0, 0, SYNC_FILE_RANGE_WRITE);
	return ret;
}

static int write_rows(struct rows *rows, struct trace *trace, struct pmukit_error *err)
{
	const struct text_sink output = { write_to_disk, rows->file.saved.stream };
	const struct write_options options = { .arg = rows->parquet };
	struct table *table = listing_table(trace, NULL, LISTING_WITH_LOCATIONS, err);
	int ret;

	if (!table)
		return -err->code;
	ret = table_write(table, &parquet_writer, &options, &output, err);
	table_free(table);
	/* Never EPIPE: a reader that left early has no footer, and so has nothing. */
	if (ret && ferror(rows->file.saved.stream))
		return error_set(err, EIO, "cannot write %s: %s", rows->file.saved.name,
				 strerror(-ret));
	if (!ret && !add_summary(rows->summaries, trace))
		return error_nomem(err);
	return ret;
}

static int collect_rows(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct rows *rows = e->state;
	/* The last file waited until now, since the caller may have refused that recording's loss. */
	int ret = export_to_folder(e) ? save_if_any_rows(e, err) : 0;

	if (!ret && !rows->parquet)
		ret = open_file(e, trace, err);
	if (ret)
		return ret;
	if (rows->in_ticks != trace->source.in_ticks)
		return error_set(
			err, EINVAL,
			"one recording has times in ns and another in ticks: export them to a folder, with a file for each");
	rows->recording = intern(&e->names, trace->input.name);
	return rows->recording ? write_rows(rows, trace, err) : error_nomem(err);
}

static int finish_rows(struct exporter *e, struct pmukit_error *err)
{
	const struct rows *rows = e->state;
	int ret = save_if_any_rows(e, err);

	if (!ret && !rows->nr_saved)
		return error_set(err, ENODATA, "nothing to export: there are no rows");
	return ret;
}

static void free_rows(struct exporter *e)
{
	if (((struct rows *)e->state)->parquet)
		close_file(e, -ECANCELED, NULL);
}

const struct export_format parquet_format = {
	.name = "parquet",
	.suffix = ".parquet",
	.combines = true,
	.is_binary = true,
	.state_size = sizeof(struct rows),
	.free = free_rows,
	.collect = collect_rows,
	.finish = finish_rows,
};
