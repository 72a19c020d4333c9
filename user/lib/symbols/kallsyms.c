// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "base/text.h"
#include "symbols/kallsyms.h"

#define BLANKS " \t"

bool kallsyms_parse(char *line, struct kallsyms_symbol *symbol)
{
	char *at;

	line = text_trim(line);
	symbol->address = strtoull(line, &at, 16);
	if (at == line || !isblank((u8)*at))
		return false;
	at += strspn(at, BLANKS);
	symbol->type = *at++;
	if (!isblank((u8)*at))
		return false;
	at += strspn(at, BLANKS);
	symbol->name = at;
	at += strcspn(at, BLANKS);
	symbol->is_code = strchr("TtWw", symbol->type);
	symbol->in_module = strchr(at, '[');
	*at = '\0';
	return true;
}
