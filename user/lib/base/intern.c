// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/intern.h"

struct name {
	u64 key; /* the text's hash, or the next free number after it */
	char *text;
};

void interned_init(struct interned *names)
{
	names->map = MAP_OF(struct name);
}

const char *intern(struct interned *names, const char *text)
{
	for (u64 key = hash_bytes(text, strlen(text));; key++) {
		struct name *name = map_get(&names->map, &key);

		if (!name)
			return NULL;
		if (!name->text)
			name->text = strdup(text);
		if (!name->text || !strcmp(name->text, text))
			return name->text;
	}
}

void interned_free(struct interned *names)
{
	map_for_each(struct name, name, &names->map)
		free(name->text);
	map_free(&names->map);
}
