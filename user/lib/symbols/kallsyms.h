/* SPDX-License-Identifier: MIT */
/* The lines of /proc/kallsyms: "ADDRESS TYPE NAME", and then "[MODULE]" for a module's symbol. */
#ifndef SYMBOLS_KALLSYMS_H
#define SYMBOLS_KALLSYMS_H

#include "base/base.h"

struct kallsyms_symbol {
	u64 address; /* 0 if the kernel hides its addresses from this user */
	const char *name; /* within the line */
	char type; /* as nm prints it */
	bool is_code;
	bool in_module;
};

/* False if @line is not a symbol. Ends the name with a NUL, in place. */
bool kallsyms_parse(char *line, struct kallsyms_symbol *symbol);

#endif /* SYMBOLS_KALLSYMS_H */
