/* SPDX-License-Identifier: MIT */
/* Text for people: numbers with separators, and lines that fit. */
#ifndef OUTPUT_TERMINAL_H
#define OUTPUT_TERMINAL_H

#include <stdio.h>

#include "base/base.h"

#define GROUPED_MAX 32

/* Stands for what was cut from a name. */
#define ELLIPSIS       "..."
#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)

/* As in "1,234,567"; returns @text. */
char *number_grouped(u64 value, char text[GROUPED_MAX]);

/* Untrusted @text as a paragraph, broken at spaces to fit @width if that is not 0. */
bool terminal_paragraph(const char *text, size_t width, FILE *out);

/* The columns that @size bytes of UTF-8 take. */
size_t terminal_width(const char *text, size_t size);
/* How many of the @size bytes fit in @room columns. */
size_t terminal_fit(const char *text, size_t size, size_t room);

#endif /* OUTPUT_TERMINAL_H */
