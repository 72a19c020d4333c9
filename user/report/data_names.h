/* SPDX-License-Identifier: MIT */
/* Data as people name it in C. Each call appends to @text, and gives false if it has no name. */
#ifndef REPORT_DATA_NAMES_H
#define REPORT_DATA_NAMES_H

#include "source/sample.h"

/* As in "stats.hits", "table[3]" or "struct node.next". Either part may be NULL. */
bool put_data_name(struct bytes *text, const char *whole, const char *member);

/* The type and member that the load or store at @location reaches. */
bool put_member_name(struct bytes *text, struct location location);

#endif /* REPORT_DATA_NAMES_H */
