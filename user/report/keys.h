/* SPDX-License-Identifier: MIT */
/* What a report can be keyed by. Each key stands for a few fields, which are its first columns. */
#ifndef REPORT_KEYS_H
#define REPORT_KEYS_H

#include "report/table.h"

enum key {
	KEY_SYMBOL,
	KEY_PROGRAM,
	KEY_LINE,
	KEY_INSTRUCTION,
	KEY_BRANCH,
	KEY_TARGET,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_CPU,
	KEY_OPERATION,
	KEY_SOURCE,
	KEY_PAGE,
	KEY_CACHE_LINE,
	NR_KEYS
};

enum field {
	FIELD_NONE,
	FIELD_SYMBOL,
	FIELD_DSO,
	FIELD_FILE,
	FIELD_LINE,
	/* From here on, a field is not settled by the site of the code alone. */
	FIELD_PC,
	FIELD_SYMBOL_OFFSET,
	FIELD_TARGET,
	FIELD_TARGET_SYMBOL,
	FIELD_PID,
	FIELD_TID,
	FIELD_COMM,
	FIELD_CPU,
	FIELD_OPERATION,
	FIELD_SOURCE,
	FIELD_SOURCE_NAME,
	FIELD_PAGE,
	FIELD_CACHE_LINE,
	FIELD_PHYSICAL_LINE,
	FIELD_LINE_OFFSET,
	NR_FIELDS
};

#define CODE_FIELDS  (BIT(FIELD_TARGET) - 1)
#define BRANCH_KEYS  (BIT(KEY_BRANCH) | BIT(KEY_TARGET))
#define ADDRESS_KEYS (BIT(KEY_PAGE) | BIT(KEY_CACHE_LINE))
#define SPE_KEYS     (ADDRESS_KEYS | BIT(KEY_OPERATION) | BIT(KEY_SOURCE))

/* Start with it zeroed. */
struct keys {
	u32 key_bits;
	u32 field_bits;
	u8 fields[NR_FIELDS];
	size_t nr_fields;
	char names[120]; /* as in "thread, symbol" */
};

extern const struct table_column field_columns[NR_FIELDS];

/* Adding a key or a field twice changes nothing. */
void keys_add(struct keys *keys, enum key key);
void keys_add_field(struct keys *keys, enum field field);

const char *key_name(enum key key);
/* In any letter case, and with or without '-', '_' and spaces. NR_KEYS if there is none. */
enum key key_named(const char *name);

#endif /* REPORT_KEYS_H */
