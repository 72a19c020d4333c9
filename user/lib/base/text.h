/* SPDX-License-Identifier: MIT */
/* Reading text as people type it, and writing untrusted text so that it stays text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/array.h"

enum text_style {
	/* Controls, direction overrides and bytes that are not UTF-8 become \xNN. */
	TEXT_TERMINAL,
	/* Likewise, as one cell: quoted if need be, and with ' before a spreadsheet formula. */
	TEXT_CSV,
	/* A string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
	TEXT_JSON,
	/* Only that last change: for json-c, which does the rest. */
	TEXT_UTF8,
};

/* Append @text to @out, with a NUL that @nr does not count. False if memory ran out. */
bool text_escape(struct bytes *out, const char *text, enum text_style style);

/* Append @text as one word for a shell: in single quotes, unless it needs none. Likewise. */
bool text_quote_for_shell(struct bytes *out, const char *text);

/* Cut white space from both ends, and a byte-order mark from the start, in place. */
char *text_trim(char *text);

/* Decimal, or hex after 0x or 0X; spaces around it are fine. 0, -EINVAL or -ERANGE. */
int text_to_u64(const char *text, u64 *value);

#endif /* BASE_TEXT_H */
