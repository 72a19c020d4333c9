// SPDX-License-Identifier: MIT
#include "base/intern.h"

struct name {
	u64 key; /* the text's hash, or the next free number after it */
	char *text;
};

void interned_init(struct interned *names)
{
	*names = (struct interned){ .map = MAP_OF(struct name) };
}

const char *intern_hashed(struct interned *names, const char *text, size_t length, u64 hash)
{
	for (;; hash++) {
		struct name *name = map_get(&names->map, &hash);

		if (!name)
			return NULL;
		if (!name->text) {
			name->text = arena_copy(&names->texts, text, length + 1);
			return name->text;
		}
		if (!strcmp(name->text, text))
			return name->text;
	}
}

const char *intern(struct interned *names, const char *text)
{
	size_t length = strlen(text);

	return intern_hashed(names, text, length, hash_bytes(text, length));
}

void interned_free(struct interned *names)
{
	arena_free(&names->texts);
	map_free(&names->map);
}
