/* SPDX-License-Identifier: MIT */
/* For the JSON around a table, which is printed as it is made. */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <stdbool.h>
#include <stdio.h>

/* A member whose value is untrusted text or NULL, and a comma. False if memory ran out. */
bool json_print_text(const char *name, const char *text, FILE *out);

#endif /* OUTPUT_JSON_H */
