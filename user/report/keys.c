// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "report/keys.h"

#define UNKNOWN "[unknown]"

const struct table_column field_columns[NR_FIELDS] = {
	[FIELD_SYMBOL] = { "symbol", "Symbol", CELL_TEXT, IN_ALL, 0, UNKNOWN },
	[FIELD_DSO] = { "dso", "Program", CELL_TEXT, IN_ALL, 0, UNKNOWN },
	[FIELD_FILE] = { "file", "File", CELL_PATH, IN_ALL, 0, UNKNOWN },
	[FIELD_LINE] = { "line", "Line", CELL_NUMBER, IN_ALL, 0, NULL },
	[FIELD_PC] = { "pc", "Address", CELL_HEX, IN_ALL, 0, UNKNOWN },
	[FIELD_SYMBOL_OFFSET] = { "symbol_offset", "At", CELL_HEX, IN_ALL, 4, NULL },
	[FIELD_TARGET] = { "target", "Target", CELL_HEX, IN_ALL, 0, "-" },
	[FIELD_TARGET_SYMBOL] = { "target_symbol", "Target symbol", CELL_TEXT, IN_ALL, 1, NULL },
	[FIELD_PID] = { "pid", "PID", CELL_NUMBER, IN_ALL, 0, "?" },
	[FIELD_TID] = { "tid", "TID", CELL_NUMBER, IN_ALL, 0, "?" },
	[FIELD_COMM] = { "comm", "Thread", CELL_TEXT, IN_ALL, 0, NULL },
	[FIELD_CPU] = { "cpu", "CPU", CELL_NUMBER, IN_ALL, 0, "?" },
	[FIELD_OPERATION] = { "op", "Operation", CELL_TEXT, IN_ALL, 0, UNKNOWN },
	[FIELD_SOURCE] = { "source", "Source", CELL_NUMBER, IN_ALL, 0, "?" },
	[FIELD_SOURCE_NAME] = { "source_name", "Name", CELL_TEXT, IN_ALL, 0, UNKNOWN },
	[FIELD_PAGE] = { "page", "Page", CELL_HEX, IN_ALL, 0, NULL },
	[FIELD_CACHE_LINE] = { "cacheline", "Cache line", CELL_HEX, IN_ALL, 0, NULL },
	[FIELD_PHYSICAL_LINE] = { "physical_line", "Physical", CELL_HEX, IN_ALL, 8, NULL },
	[FIELD_LINE_OFFSET] = { "offset", "Offset", CELL_HEX, IN_ALL, 0, NULL },
};

static const struct {
	const char *names[3]; /* ours, then what perf and the columns call it */
	u8 fields[4];
} definitions[NR_KEYS] = {
	[KEY_SYMBOL] = { { "symbol", "sym", "function" }, { FIELD_SYMBOL, FIELD_DSO } },
	[KEY_PROGRAM] = { { "program", "dso", "binary" }, { FIELD_DSO } },
	[KEY_LINE] = { { "line", "srcline", "sourceline" }, { FIELD_FILE, FIELD_LINE, FIELD_DSO } },
	[KEY_INSTRUCTION] = { { "instruction", "pc", "insn" },
			      { FIELD_PC, FIELD_SYMBOL, FIELD_SYMBOL_OFFSET, FIELD_DSO } },
	[KEY_BRANCH] = { { "branch" }, { FIELD_PC, FIELD_SYMBOL, FIELD_SYMBOL_OFFSET, FIELD_DSO } },
	[KEY_TARGET] = { { "target" }, { FIELD_TARGET, FIELD_TARGET_SYMBOL } },
	[KEY_THREAD] = { { "thread", "tid" }, { FIELD_PID, FIELD_TID, FIELD_COMM } },
	[KEY_PROCESS] = { { "process", "pid" }, { FIELD_PID } },
	[KEY_CPU] = { { "cpu" }, { FIELD_CPU } },
	[KEY_OPERATION] = { { "operation", "op" }, { FIELD_OPERATION } },
	[KEY_SOURCE] = { { "source", "datasource" }, { FIELD_SOURCE, FIELD_SOURCE_NAME } },
	[KEY_PAGE] = { { "page" }, { FIELD_PAGE, FIELD_PID } },
	[KEY_CACHE_LINE] = { { "cacheline" }, { FIELD_CACHE_LINE, FIELD_PID } },
};

void keys_add_field(struct keys *keys, enum field field)
{
	if (field != FIELD_NONE && !(keys->field_bits & BIT(field))) {
		keys->field_bits |= BIT(field);
		keys->fields[keys->nr_fields++] = field;
	}
}

void keys_add(struct keys *keys, enum key key)
{
	size_t used = strlen(keys->names);

	if (keys->key_bits & BIT(key))
		return;
	keys->key_bits |= BIT(key);
	snprintf(keys->names + used, sizeof(keys->names) - used, "%s%s", used ? ", " : "",
		 key_name(key));
	for (size_t i = 0; i < ARRAY_SIZE(definitions[key].fields); i++)
		keys_add_field(keys, definitions[key].fields[i]);
}

const char *key_name(enum key key)
{
	return definitions[key].names[0];
}

static bool is_spelling_of(const char *text, const char *name)
{
	for (; *text; text++) {
		if (!strchr("-_ \t\r\n", *text) && tolower((u8)*text) != *name++)
			return false;
	}
	return !*name;
}

enum key key_named(const char *name)
{
	for (enum key key = 0; key < NR_KEYS; key++) {
		for (size_t i = 0; i < ARRAY_SIZE(definitions[key].names); i++) {
			if (definitions[key].names[i] &&
			    is_spelling_of(name, definitions[key].names[i]))
				return key;
		}
	}
	return NR_KEYS;
}
