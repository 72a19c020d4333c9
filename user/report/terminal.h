/* SPDX-License-Identifier: MIT */
/* Text for people: numbers with separators, and lines that fit. */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include "report/table.h"

#define GROUPED_MAX 32

/* As in "1,234,567"; returns @text. */
char *number_grouped(u64 value, char text[GROUPED_MAX]);

/* Untrusted @text as a paragraph, broken at spaces to fit @width if that is not 0. */
bool terminal_paragraph(const char *text, size_t width, FILE *out);

#endif /* REPORT_TERMINAL_H */
