// SPDX-License-Identifier: MIT
#include "input/snapshot_ini.h"

#include <ini.h>

#include "base/file.h"
#include "base/text.h"

#define MAX_FILE_SIZE (1 << 20)
/* Lookups go through all of them. */
#define MAX_ENTRIES 10000

struct parser {
	struct ini_file *file;
	char *rest;
	int line;
	int long_line; /* the first that inih has no room for */
	bool out_of_memory;
};

/* Lines go to inih trimmed, since it takes an indented one for more of the value before. */
static char *next_line(char *out, int room, void *arg)
{
	struct parser *parser = arg;
	char *line = strsep(&parser->rest, "\n");

	if (!line || parser->file->entries.nr > MAX_ENTRIES)
		return NULL;
	parser->line++;
	line = text_trim(line);
	if (*line == ';' || *line == '#' ||
	    !strncasecmp(line, "description", strlen("description")))
		*line = 0;
	/* inih also splits at a colon, which names such as PC(size:64) have. */
	for (char *p = line; *p && *p != '='; p++)
		if (*p == ':')
			*p = ' ';
	if (strlen(line) >= (size_t)room) {
		parser->long_line = parser->line;
		return NULL;
	}
	return memcpy(out, line, strlen(line) + 1);
}

static char *copy_trimmed(const char *text, size_t size)
{
	char *copy = strndup(text, size), *trimmed;

	if (!copy)
		return NULL;
	trimmed = text_trim(copy);
	return memmove(copy, trimmed, strlen(trimmed) + 1);
}

static int add_entry(void *arg, const char *section, const char *key, const char *value)
{
	struct parser *parser = arg;
	struct ini_entry *entry = array_add(&parser->file->entries);
	size_t size = strlen(value);
	bool quoted = size >= 2 && value[0] == '"' && value[size - 1] == '"';

	if (entry) {
		entry->section = copy_trimmed(section, strlen(section));
		entry->key = copy_trimmed(key, strcspn(key, "("));
		entry->value = copy_trimmed(value + quoted, size - 2 * quoted);
	}
	parser->out_of_memory |= !entry || !entry->section || !entry->key || !entry->value;
	return true;
}

int ini_file_read(struct ini_file *file, int dir, const char *name, struct pmukit_error *err)
{
	struct parser parser = { .file = file };
	struct pmukit_error failure;
	char *text = file_read(dir, name, MAX_FILE_SIZE, NULL, &failure);
	int bad_line;

	*file = (struct ini_file){ .name = name };
	if (!text)
		return error_set(err, failure.code, "%s", failure.message);
	parser.rest = text;
	bad_line = ini_parse_stream(next_line, &parser, add_entry, &parser);
	free(text);
	if (parser.out_of_memory || bad_line < 0)
		return error_nomem(err);
	if (bad_line)
		return error_set(err, EINVAL, "%s, line %d: expected [section] or key=value", name,
				 bad_line);
	if (parser.long_line)
		return error_set(err, EINVAL, "%s, line %d: longer than %d characters", name,
				 parser.long_line, INI_MAX_LINE - 1);
	if (file->entries.nr > MAX_ENTRIES)
		return error_set(err, EFBIG, "%s has more than %d entries", name, MAX_ENTRIES);
	return 0;
}

void ini_file_free(struct ini_file *file)
{
	array_for_each(entry, &file->entries) {
		free(entry->section);
		free(entry->key);
		free(entry->value);
	}
	array_free(&file->entries);
}

const struct ini_entry *ini_next(const struct ini_file *file, const char *section, size_t from)
{
	for (; from < file->entries.nr; from++)
		if (!strcasecmp(file->entries.items[from].section, section))
			return &file->entries.items[from];
	return NULL;
}

const char *ini_get(const struct ini_file *file, const char *section, const char *key)
{
	ini_for_each(entry, file, section)
		if (!strcasecmp(entry->key, key))
			return entry->value;
	return NULL;
}

int ini_lacks(const struct ini_file *file, const char *section, const char *key,
	      struct pmukit_error *err)
{
	return error_set(err, EINVAL, "%s has no %s in [%s]", file->name, key, section);
}

int ini_get_number(const struct ini_file *file, const char *section, const char *key, bool required,
		   u64 *value, struct pmukit_error *err)
{
	const char *text = ini_get(file, section, key);

	if (!text)
		return required ? ini_lacks(file, section, key, err) : 0;
	if (text_to_u64(text, value))
		return error_set(err, EINVAL, "%s: %s in [%s] is '%s', which is no 64-bit number",
				 file->name, key, section, text);
	return 0;
}
