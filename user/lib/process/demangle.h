/* SPDX-License-Identifier: MIT */
#ifndef PROCESS_DEMANGLE_H
#define PROCESS_DEMANGLE_H

/* A C++ name as its author wrote it, for the caller to free; NULL if it is not one, or too long. */
char *demangle(const char *name);

#endif /* PROCESS_DEMANGLE_H */
