// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "process/names.h"

struct name {
	u64 key; /* the text's hash, or the next free number after it */
	char *text;
};

void names_init(struct names *names)
{
	names->map = MAP_OF(struct name);
}

const char *names_add(struct names *names, const char *text)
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

void names_free(struct names *names)
{
	map_for_each(struct name, name, &names->map)
		free(name->text);
	map_free(&names->map);
}
