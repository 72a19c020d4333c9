// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/digits.h"
#include "base/text.h"
#include "process/sites.h"
#include "report/cells.h"
#include "spe/describe.h"

/* Short text is copied in one block of this size, which costs less than an exact copy. */
#define BLOCK 64
/* Enough for a cell with its key or its padding, unless its text is longer than a block. */
#define CELL_ROOM   (2 * BLOCK)
#define ROW_ROOM    ((size_t)(MAX_COLUMNS + 1) * CELL_ROOM)
#define MEMO_BITS   10
#define STORE_LIMIT (4 << 20)
#define GROUP_ROWS  64

/* What a memo's value is. */
enum subject {
	SUBJECT_NAME = 1, /* a pointer to text that never changes */
	SUBJECT_IMAGE,
	SUBJECT_SUBCLASS,
	SUBJECT_EVENTS, /* this and the next depend on the CPU's model too */
	SUBJECT_SOURCE,
};

/* A finished cell in the store. */
struct memo {
	u64 value;
	u32 subject;
	u32 model;
	u32 at, size;
};

struct json_key {
	char text[PUT_ROOM - 1];
	u8 size;
};

struct row_writer {
	struct columns columns;
	const struct trace *trace;
	struct sites sites;
	struct bytes *text;
	struct bytes store;
	struct bytes symbol_store; /* a u32 size and a cell for each site, whose note says where */
	u32 symbol_notes[GROUP_ROWS];
	bool has_symbols;
	bool out_of_memory;
	struct {
		s32 cpu;
		u32 midr;
	} models[256];
	struct json_key keys[MAX_COLUMNS];
	struct memo memos[1 << MEMO_BITS];
};

static const char *const kind_names[] = {
	[ROW_RANGE] = "range",
	[ROW_EXCEPTION] = "exception",
	[ROW_GAP] = "gap",
};

const char *const branch_kind_names[] = {
	[BRANCH_JUMP] = "jump",
	[BRANCH_CALL] = "call",
	[BRANCH_INDIRECT_JUMP] = "indirect-jump",
	[BRANCH_INDIRECT_CALL] = "indirect-call",
	[BRANCH_RETURN] = "return",
	[BRANCH_EXCEPTION_RETURN] = "exception-return",
};

static const char *const absent_texts[] = {
	[ROWS_TEXT] = "-",
	[ROWS_CSV] = "",
	[ROWS_JSONL] = "null",
};

struct row_writer *row_writer_new(const struct columns *columns, const struct trace *trace)
{
	struct row_writer *writer = calloc(1, sizeof(*writer));

	if (!writer || !sites_init(&writer->sites, false)) {
		row_writer_free(writer);
		return NULL;
	}
	writer->columns = *columns;
	writer->trace = trace;
	for (size_t i = 0; i < ARRAY_SIZE(writer->models); i++) {
		writer->models[i].cpu = i;
		writer->models[i].midr = trace_midr(trace, i);
	}
	for (size_t i = 0; i < columns->nr; i++) {
		struct json_key *key = &writer->keys[i];

		writer->has_symbols |= columns->list[i] == COLUMN_SYMBOL;
		key->size = snprintf(key->text, sizeof(key->text), "%s\"%s\":", i ? "" : "{",
				     column_infos[columns->list[i]].name);
	}
	return writer;
}

void row_writer_free(struct row_writer *writer)
{
	if (!writer)
		return;
	sites_free(&writer->sites);
	array_free(&writer->store);
	array_free(&writer->symbol_store);
	free(writer);
}

static __always_inline u32 model_of(struct row_writer *writer, s32 cpu)
{
	typeof(writer->models[0]) *slot = &writer->models[(u8)cpu];

	if (unlikely(slot->cpu != cpu)) {
		slot->cpu = cpu;
		slot->midr = trace_midr(writer->trace, cpu);
	}
	return slot->midr;
}

/* NULL if there is nothing to say. */
static const char *memo_text(const struct memo *memo, char words[SPE_TEXT_MAX])
{
	const void *pointer = (const void *)(uintptr_t)memo->value;
	char *end;

	switch (memo->subject) {
	case SUBJECT_NAME:
		return pointer;
	case SUBJECT_IMAGE:
		return pointer ? image_name(pointer) : NULL;
	case SUBJECT_SOURCE:
		return spe_source_name(memo->value, memo->model);
	case SUBJECT_EVENTS:
		end = spe_describe_events(words, memo->value, memo->model);
		break;
	default:
		end = spe_describe_subclass(words, memo->value >> 8, memo->value);
	}
	*end = '\0';
	return words + (end > words);
}

/* Leaves room after the cell, for the copy of a whole block. */
static bool store_cell(struct bytes *store, enum row_format format, const char *text)
{
	static const enum text_style styles[] = {
		[ROWS_TEXT] = TEXT_TERMINAL,
		[ROWS_CSV] = TEXT_CSV,
		[ROWS_JSONL] = TEXT_JSON,
	};
	bool absent = !text || (!*text && format == ROWS_TEXT);

	return (absent ? bytes_printf(store, "%s", absent_texts[format]) :
			 text_escape(store, text, styles[format])) &&
	       array_reserve(store, BLOCK) && store->nr < UINT32_MAX;
}

static noinline void fill_memo(struct row_writer *writer, struct memo *memo, struct memo key)
{
	struct bytes *store = &writer->store;
	char words[SPE_TEXT_MAX];

	if (store->nr > STORE_LIMIT) {
		memset(writer->memos, 0, sizeof(writer->memos));
		store->nr = 0;
	}
	key.at = store->nr;
	if (store_cell(store, writer->columns.format, memo_text(&key, words))) {
		key.size = store->nr - key.at;
		*memo = key;
	} else {
		writer->out_of_memory = true;
	}
}

static noinline bool name_site(struct row_writer *writer, struct site *site)
{
	struct bytes *store = &writer->symbol_store;
	size_t at = store->nr + sizeof(u32);

	if (!bytes_append(store, &(u32){ 0 }, sizeof(u32)) ||
	    !store_cell(store, writer->columns.format,
			site->symbol ? symbol_name(site->symbol) : NULL))
		return false;
	put_le32(store->items + at - sizeof(u32), store->nr - at);
	site->note = at;
	return true;
}

/* In a loop of their own, the cache misses of these lookups overlap. */
static bool find_symbols(struct row_writer *writer, const struct trace_row *rows, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct site *site = sites_find(&writer->sites, rows[i].place.mapping,
					       row_address(&rows[i]));

		if (!site || (!site->note && !name_site(writer, site)))
			return false;
		writer->symbol_notes[i] = site->note;
		__builtin_prefetch(writer->symbol_store.items + site->note);
	}
	return true;
}

/* The output may move, so this returns the new end of the text. */
static noinline char *put_long(struct row_writer *writer, char *p, const u8 *cell, size_t size)
{
	struct bytes *text = writer->text;

	text->nr = p - (char *)text->items;
	if (!array_reserve(text, size + ROW_ROOM)) {
		writer->out_of_memory = true;
		return p;
	}
	return mempcpy(text->items + text->nr, cell, size);
}

static __always_inline char *put_stored(struct row_writer *writer, char *p, const u8 *cell,
					size_t size)
{
	if (unlikely(size > BLOCK))
		return put_long(writer, p, cell, size);
	memcpy(p, cell, BLOCK);
	return p + size;
}

static __always_inline char *put_memo(struct row_writer *writer, char *p, enum subject subject,
				      u64 value, u32 model)
{
	u64 hash = (value + ((u64)model << 32) + ((u64)subject << 28)) * 0x9e3779b97f4a7c15;
	struct memo *memo = &writer->memos[hash >> (64 - MEMO_BITS)];

	if (unlikely(memo->value != value || memo->subject != subject || memo->model != model)) {
		fill_memo(writer, memo, (struct memo){ value, subject, model, 0, 0 });
		if (writer->out_of_memory)
			return p;
	}
	return put_stored(writer, p, writer->store.items + memo->at, memo->size);
}

static __always_inline char *put_name(struct row_writer *writer, char *p, const char *name)
{
	return put_memo(writer, p, SUBJECT_NAME, (uintptr_t)name, 0);
}

static __always_inline char *put_absent(char *p, enum row_format format)
{
	return mempcpy(p, absent_texts[format], strlen(absent_texts[format]));
}

static __always_inline char *put_number(char *p, enum row_format format, bool known, u64 value)
{
	return known ? put_decimal(p, value) : put_absent(p, format);
}

static __always_inline char *put_address(char *p, enum row_format format, bool known, u64 value)
{
	if (!known)
		return put_absent(p, format);
	if (format == ROWS_JSONL)
		return put_literal(put_hex(put_literal(p, "\""), value), "\"");
	return put_hex(p, value);
}

static __always_inline char *put_flag(char *p, enum row_format format, bool known, bool value)
{
	if (!known)
		return put_absent(p, format);
	if (format == ROWS_JSONL)
		return value ? put_literal(p, "true") : put_literal(p, "false");
	*p = '0' + value;
	return p + 1;
}

static __always_inline char *put_symbol(struct row_writer *writer, char *p, size_t index)
{
	const u8 *cell = writer->symbol_store.items + writer->symbol_notes[index];

	return put_stored(writer, p, cell, get_le32(cell - sizeof(u32)));
}

/* One flat switch: a cell costs one jump, which the fixed order of the columns makes predictable. */
static __always_inline char *put_cell(struct row_writer *writer, char *p, enum row_format format,
				      enum column column, const struct trace_row *row, size_t index)
{
	const struct trace_place *place = &row->place;
	const struct trace_range *range = &row->range;
	const struct spe_record *spe = &row->spe;

	switch (column) {
	case COLUMN_TIME:
		return put_number(p, format, row->time != TRACE_NO_TIME, row->time);
	case COLUMN_CPU:
		return put_number(p, format, place->cpu >= 0, place->cpu);
	case COLUMN_PID:
		return put_number(p, format, place->pid >= 0, place->pid);
	case COLUMN_TID:
		return put_number(p, format, place->tid >= 0, place->tid);
	case COLUMN_COMM:
		return put_name(writer, p, place->comm);
	case COLUMN_EL:
		if (row->kind == ROW_SPE)
			return put_decimal(p, spe->el);
		return put_number(p, format, range->el != TRACE_NO_EL, range->el);
	case COLUMN_DSO:
		return put_memo(writer, p, SUBJECT_IMAGE,
				place->mapping ? (uintptr_t)place->mapping->image : 0, 0);
	case COLUMN_SYMBOL:
		return put_symbol(writer, p, index);

	case COLUMN_TRACE_ID:
		return put_number(p, format, range->trace_id, range->trace_id);
	case COLUMN_KIND:
		return put_name(writer, p, kind_names[row->kind]);
	case COLUMN_START:
		return put_address(p, format,
				   row->kind != ROW_GAP && range->start != TRACE_NO_ADDRESS,
				   range->start);
	case COLUMN_END:
		return put_address(p, format, row->kind == ROW_RANGE, range->end);
	case COLUMN_INSTRUCTIONS:
		return put_number(p, format, row->kind == ROW_RANGE, range->instructions);
	case COLUMN_TAKEN:
		return put_flag(p, format, range->branch, range->taken);
	case COLUMN_BRANCH:
		return put_name(writer, p, branch_kind_names[range->branch]);
	case COLUMN_CONDITIONAL:
		return put_flag(p, format, range->branch, range->conditional);
	case COLUMN_EXCEPTION:
		return put_number(p, format, row->kind == ROW_EXCEPTION, range->exception);

	case COLUMN_PC:
		return put_address(p, format, true, spe->pc);
	case COLUMN_OP:
		return put_name(writer, p, spe_operation_names[spe_operation(spe)]);
	case COLUMN_SUBCLASS:
		if (!(spe->has & SPE_HAS_OP))
			return put_absent(p, format);
		return put_memo(writer, p, SUBJECT_SUBCLASS, spe->op_class << 8 | spe->op_payload,
				0);
	case COLUMN_EVENTS:
		return put_address(p, format, spe->has & SPE_HAS_EVENTS, spe->events);
	case COLUMN_EVENT_NAMES:
		if (!(spe->has & SPE_HAS_EVENTS))
			return put_absent(p, format);
		return put_memo(writer, p, SUBJECT_EVENTS, spe->events,
				model_of(writer, place->cpu));
	case COLUMN_TOTAL_LAT:
		return put_number(p, format, spe->has & SPE_HAS_TOTAL_LAT, spe->total_lat);
	case COLUMN_ISSUE_LAT:
		return put_number(p, format, spe->has & SPE_HAS_ISSUE_LAT, spe->issue_lat);
	case COLUMN_XLAT_LAT:
		return put_number(p, format, spe->has & SPE_HAS_XLAT_LAT, spe->xlat_lat);
	case COLUMN_VA:
		return put_address(p, format, spe->has & SPE_HAS_VA, spe->va);
	case COLUMN_PA:
		return put_address(p, format, spe->has & SPE_HAS_PA, spe->pa);
	case COLUMN_TARGET:
		return put_address(p, format, spe->has & SPE_HAS_TARGET, spe->target);
	case COLUMN_PREV_TARGET:
		return put_address(p, format, spe->has & SPE_HAS_PREV_TARGET, spe->prev_target);
	case COLUMN_SOURCE:
		return put_number(p, format, spe->has & SPE_HAS_SOURCE, spe->source);
	default:
		if (!(spe->has & SPE_HAS_SOURCE))
			return put_absent(p, format);
		return put_memo(writer, p, SUBJECT_SOURCE, spe->source,
				model_of(writer, place->cpu));
	}
}

static __always_inline char *put_row(struct row_writer *writer, char *p, enum row_format format,
				     const struct trace_row *row, size_t index)
{
	size_t nr = writer->columns.nr;

	for (size_t i = 0; i < nr; i++) {
		enum column column = writer->columns.list[i];
		size_t start = p - (char *)writer->text->items;

		if (format == ROWS_JSONL) {
			memcpy(p, &writer->keys[i], sizeof(writer->keys[i]));
			p += writer->keys[i].size;
		}
		p = put_cell(writer, p, format, column, row, index);
		if (format == ROWS_TEXT && i + 1 < nr) {
			size_t size = p - (char *)writer->text->items - start;

			memset(p, ' ', BLOCK);
			p += max(size, column_infos[column].width) - size;
		}
		*p++ = format == ROWS_TEXT ? ' ' : ',';
	}
	return format == ROWS_JSONL ? put_literal(p - 1, "}\n") : put_literal(p - 1, "\n");
}

static __always_inline int put_rows(struct row_writer *writer, enum row_format format,
				    const struct trace_row *rows, size_t nr)
{
	struct bytes *text = writer->text;

	for (size_t i = 0; i < nr && !writer->out_of_memory; i++) {
		char *end;

		if (!array_reserve(text, ROW_ROOM))
			return -ENOMEM;
		end = put_row(writer, (char *)text->items + text->nr, format, &rows[i], i);
		/* A CSV reader would skip an empty line. */
		if (format == ROWS_CSV && end == (char *)text->items + text->nr + 1 &&
		    end[-1] == '\n')
			end = put_literal(end - 1, "\"\"\n");
		text->nr = end - (char *)text->items;
	}
	return writer->out_of_memory ? -ENOMEM : 0;
}

static int put_group(struct row_writer *writer, const struct trace_row *rows, size_t nr)
{
	if (writer->has_symbols && !find_symbols(writer, rows, nr))
		return -ENOMEM;
	/* Each call is compiled for its format. */
	switch (writer->columns.format) {
	case ROWS_TEXT:
		return put_rows(writer, ROWS_TEXT, rows, nr);
	case ROWS_CSV:
		return put_rows(writer, ROWS_CSV, rows, nr);
	default:
		return put_rows(writer, ROWS_JSONL, rows, nr);
	}
}

int row_writer_put(struct row_writer *writer, const struct trace_row *rows, size_t nr,
		   struct bytes *text)
{
	int ret = 0;

	writer->text = text;
	for (size_t at = 0; at < nr && !ret; at += GROUP_ROWS)
		ret = put_group(writer, rows + at, min(nr - at, GROUP_ROWS));
	return ret;
}
