// SPDX-License-Identifier: MIT
#include <strings.h>

#include "report/cells.h"

#define SPE  BIT(TRACE_SPE)
#define ETM  BIT(TRACE_ETM)
#define BOTH (SPE | ETM)

const struct column_info column_infos[NR_COLUMNS] = {
	[COLUMN_TIME] = { "time", BOTH, 15 },
	[COLUMN_CPU] = { "cpu", BOTH, 3 },
	[COLUMN_PID] = { "pid", BOTH, 7 },
	[COLUMN_TID] = { "tid", BOTH, 7 },
	[COLUMN_COMM] = { "comm", BOTH, 15 },
	[COLUMN_PC] = { "pc", SPE, 18 },
	[COLUMN_TRACE_ID] = { "trace_id", ETM, 8 },
	[COLUMN_KIND] = { "kind", ETM, 9 },
	[COLUMN_START] = { "start", ETM, 18 },
	[COLUMN_END] = { "end", ETM, 18 },
	[COLUMN_INSTRUCTIONS] = { "instructions", ETM, 12 },
	[COLUMN_TAKEN] = { "taken", ETM, 5 },
	[COLUMN_BRANCH] = { "branch", ETM, 16 },
	[COLUMN_EL] = { "el", BOTH, 2 },
	[COLUMN_DSO] = { "dso", BOTH, 20 },
	[COLUMN_SYMBOL] = { "symbol", BOTH, 28 },
	[COLUMN_CONDITIONAL] = { "conditional", ETM, 11 },
	[COLUMN_EXCEPTION] = { "exception", ETM, 9 },
	[COLUMN_OP] = { "op", SPE, 6 },
	[COLUMN_SUBCLASS] = { "subclass", SPE, 16 },
	[COLUMN_EVENTS] = { "events", SPE, 9 },
	[COLUMN_EVENT_NAMES] = { "event_names", SPE, 40 },
	[COLUMN_TOTAL_LAT] = { "total_lat", SPE, 9 },
	[COLUMN_ISSUE_LAT] = { "issue_lat", SPE, 9 },
	[COLUMN_XLAT_LAT] = { "xlat_lat", SPE, 8 },
	[COLUMN_VA] = { "va", SPE, 18 },
	[COLUMN_PA] = { "pa", SPE, 16 },
	[COLUMN_TARGET] = { "target", SPE, 18 },
	[COLUMN_PREV_TARGET] = { "prev_target", SPE, 18 },
	[COLUMN_SOURCE] = { "source", SPE, 6 },
	[COLUMN_SOURCE_NAME] = { "source_name", SPE, 13 },
};

/* Text is for people, so it shows what fits a wide terminal. The other formats show all. */
static const char *const text_columns[] = {
	[TRACE_NONE] = "time",
	[TRACE_SPE] = "time,cpu,tid,pc,symbol,op,total_lat,va,event_names",
	[TRACE_ETM] = "time,cpu,tid,kind,start,end,instructions,branch,taken,symbol",
};

static bool has_column(enum trace_kind kind, enum column column)
{
	return kind == TRACE_NONE || column_infos[column].kinds & BIT(kind);
}

static int unknown_column(enum trace_kind kind, const char *name, size_t length,
			  struct pmukit_error *err)
{
	char known[512], *p = known;

	for (int i = 0; i < NR_COLUMNS; i++) {
		if (has_column(kind, i))
			p = stpcpy(stpcpy(p, p == known ? "" : ", "), column_infos[i].name);
	}
	return error_set(err, EINVAL, "%srows have no field '%.*s'; they have %s",
			 kind == TRACE_SPE ? "SPE " :
			 kind == TRACE_ETM ? "ETM " :
					     "",
			 (int)min(length, 64), name, known);
}

static int add_column(struct columns *columns, enum trace_kind kind, const char *name,
		      size_t length, struct pmukit_error *err)
{
	if (columns->nr == MAX_COLUMNS)
		return error_set(err, E2BIG, "at most %d fields can be shown", MAX_COLUMNS);
	for (int i = 0; i < NR_COLUMNS; i++) {
		const char *known = column_infos[i].name;

		if (has_column(kind, i) && !strncasecmp(known, name, length) && !known[length]) {
			columns->list[columns->nr++] = i;
			return 0;
		}
	}
	return unknown_column(kind, name, length, err);
}

int columns_choose(struct columns *columns, enum trace_kind kind, enum row_format format,
		   const char *names, struct pmukit_error *err)
{
	static const char separators[] = ", \t\r\n";

	*columns = (struct columns){ .format = format };
	if (!names && format != ROWS_TEXT) {
		for (int i = 0; i < NR_COLUMNS; i++) {
			if (has_column(kind, i))
				columns->list[columns->nr++] = i;
		}
		return 0;
	}
	for (const char *p = names ?: text_columns[kind]; *(p += strspn(p, separators));) {
		size_t length = strcspn(p, separators);
		int ret = add_column(columns, kind, p, length, err);

		if (ret)
			return ret;
		p += length;
	}
	return columns->nr ? 0 : error_set(err, EINVAL, "the list of fields is empty");
}

struct listing {
	const struct columns *columns;
	const struct trace *trace;
	struct row_writer *writers[TRACE_MAX_WORKERS];
};

static int format_rows(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr,
		       struct bytes *text)
{
	struct listing *listing = arg;
	struct row_writer **writer = &listing->writers[worker];

	if (!*writer)
		*writer = row_writer_new(listing->columns, listing->trace);
	return *writer ? row_writer_put(*writer, rows, nr, text) : -ENOMEM;
}

static int print_heading(const struct columns *columns, const struct trace_printer *printer,
			 struct pmukit_error *err)
{
	bool csv = columns->format == ROWS_CSV;
	struct bytes line = {};
	int ret = 0;

	for (size_t i = 0; i < columns->nr && !ret; i++) {
		const struct column_info *info = &column_infos[columns->list[i]];
		bool last = i + 1 == columns->nr;

		if (!bytes_printf(&line, "%-*s%s", csv || last ? 0 : info->width, info->name,
				  last ? "\n" :
				  csv  ? "," :
					 " "))
			ret = -ENOMEM;
	}
	if (!ret)
		ret = printer->write(printer->arg, line.items, line.nr);
	array_free(&line);
	return ret ? error_raise(err, -ret, true, "cannot write the output") : 0;
}

int columns_print(const struct columns *columns, struct trace *trace,
		  int (*write)(void *arg, const void *text, size_t size), struct pmukit_error *err)
{
	struct listing listing = { .columns = columns, .trace = trace };
	struct trace_printer printer = { .format = format_rows, .write = write, .arg = &listing };
	int ret = 0;

	if (columns->format != ROWS_JSONL && trace_summary(trace)->kind != TRACE_NONE)
		ret = print_heading(columns, &printer, err);
	if (!ret)
		ret = trace_print_rows(trace, &printer, err);
	for (unsigned int i = 0; i < trace_workers(trace); i++)
		row_writer_free(listing.writers[i]);
	return ret;
}
