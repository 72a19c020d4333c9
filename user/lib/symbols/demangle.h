/* SPDX-License-Identifier: MIT */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include "base/base.h"

static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* A C++ or Rust name as its author wrote it, for the caller to free. NULL if bad or too long. */
char *demangle(const char *name);

#endif /* SYMBOLS_DEMANGLE_H */
