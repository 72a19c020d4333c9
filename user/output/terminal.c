// SPDX-License-Identifier: MIT
#include "base/digits.h"
#include "base/text.h"
#include "output/terminal.h"

#define HANGING_INDENT 2
#define LEAST_WIDTH    8

char *number_grouped(u64 value, char text[GROUPED_MAX])
{
	char digits[PUT_ROOM], *p = text;
	size_t nr = put_decimal(digits, value) - digits;

	for (size_t i = 0; i < nr; i++) {
		if (i && (nr - i) % 3 == 0)
			*p++ = ',';
		*p++ = digits[i];
	}
	*p = '\0';
	return text;
}

/*
 * A character's first byte has its whole width. wcwidth() would need a locale. Characters from
 * U+3000 on count as wide, which at worst leaves a row short.
 */
static size_t byte_width(u8 byte)
{
	return ((byte & 0xc0) != 0x80) + (byte >= 0xe3);
}

size_t terminal_width(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t at = 0; at < size; at++)
		width += byte_width(text[at]);
	return width;
}

size_t terminal_fit(const char *text, size_t size, size_t room)
{
	size_t at;

	for (at = 0; at < size && byte_width(text[at]) <= room; at++)
		room -= byte_width(text[at]);
	return at;
}

bool terminal_paragraph(const char *text, size_t width, FILE *out)
{
	struct bytes safe = {};
	bool ok = text_escape(&safe, text, TEXT_TERMINAL);

	for (size_t at = 0; ok && at < safe.nr;) {
		const char *line = (const char *)safe.items + at;
		size_t indent = at ? HANGING_INDENT : 0, left = safe.nr - at;
		size_t room = width ? max(width, LEAST_WIDTH) - indent : SIZE_MAX;
		size_t size = terminal_fit(line, left, room);
		const char *space = size < left ? memrchr(line + 1, ' ', size) : NULL;

		if (space)
			size = space - line;
		fprintf(out, "%*s%.*s\n", (int)indent, "", (int)size, line);
		at += size + !!space;
	}
	array_free(&safe);
	return ok;
}
