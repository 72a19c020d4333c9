/* SPDX-License-Identifier: MIT */
/* One copy of each text for any number of threads, so that a pointer can stand for a name. */
#ifndef BASE_SHARED_NAMES_H
#define BASE_SHARED_NAMES_H

/* These two give NULL if memory ran out. */
struct shared_names *shared_names_new(void);
const char *shared_names_add(struct shared_names *names, const char *text);
/* Frees the copies too. Accepts NULL. */
void shared_names_free(struct shared_names *names);

#endif /* BASE_SHARED_NAMES_H */
