/* SPDX-License-Identifier: MIT */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

/* A C++ name as its author wrote it, for the caller to free; NULL if it is not one, or too long. */
char *demangle(const char *name);

#endif /* SYMBOLS_DEMANGLE_H */
