// SPDX-License-Identifier: MIT
/* The table of keys that people can name, lists of keys, and the texts in their words. */
#include <ctype.h>

#include "profile/key.h"

const struct key *const named_keys[] = {
	&symbol_key,	&inline_key,	&program_key, &line_key,      &instruction_key, &block_key,
	&branch_key,	&target_key,	&thread_key,  &process_key,   &cpu_key,		&time_key,
	&operation_key, &source_key,	&page_key,    &cacheline_key, &data_key,	&object_key,
	&type_key,	&recording_key, &build_key,   NULL,
};

bool key_list_has(const struct key_list *list, const struct key *key)
{
	for (size_t i = 0; i < list->nr; i++) {
		if (list->items[i] == key)
			return true;
	}
	return false;
}

void key_list_add(struct key_list *list, const struct key *key)
{
	if (list->nr < MAX_KEYS && !key_list_has(list, key))
		list->items[list->nr++] = key;
}

static bool is_spelling_of(const char *text, size_t length, const char *name)
{
	for (size_t i = 0; i < length; i++) {
		if (!strchr("-_ \t\r\n", text[i]) && tolower((u8)text[i]) != *name++)
			return false;
	}
	return !*name;
}

static const struct key *key_named(const char *text, size_t length)
{
	for (const struct key *const *key = named_keys; *key; key++) {
		for (size_t i = 0; i < ARRAY_SIZE((*key)->names) && (*key)->names[i]; i++) {
			if (is_spelling_of(text, length, (*key)->names[i]))
				return *key;
		}
	}
	return NULL;
}

static int no_such_key(const char *text, size_t length, struct pmukit_error *err)
{
	struct bytes names = {};
	int ret;

	for (const struct key *const *key = named_keys; *key; key++)
		bytes_printf(&names, "%s%s", names.nr ? ", " : "", (*key)->names[0]);
	ret = error_set(err, EINVAL, "there is no key '%.*s'; there are %s", (int)min(length, 64),
			text, names.nr ? (const char *)names.items : "others");
	array_free(&names);
	return ret;
}

/* The last few places are left for the keys that a profile adds itself. */
#define MAX_NAMED_KEYS (MAX_KEYS - 2)

int key_list_parse(struct key_list *list, const char *names, struct pmukit_error *err)
{
	for (size_t length;; names += length + 1) {
		const struct key *key;

		length = strcspn(names, ",");
		key = key_named(names, length);
		if (!key)
			return no_such_key(names, length, err);
		if (list->nr >= MAX_NAMED_KEYS && !key_list_has(list, key))
			return error_set(err, E2BIG, "a profile has at most %d keys",
					 MAX_NAMED_KEYS);
		key_list_add(list, key);
		if (!names[length])
			return 0;
	}
}

u64 key_intern(struct key_context *context, const char *text)
{
	const char *copy = text ? shared_names_add(context->names, text) : NULL;

	context->out_of_memory |= text && !copy;
	return cell_of_text(copy);
}

u64 key_intern_program(struct key_context *context, const struct image *program)
{
	if (!program)
		return CELL_EMPTY;
	if (program != context->last_program) {
		context->last_program = program;
		context->last_program_name = key_intern(context, image_name(program));
	}
	return context->last_program_name;
}
