// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "base/text.h"
#include "cli/events.h"

/* Columns shown on each side of the mark. */
#define CONTEXT 70

int cli_event_fail(const char *text, const struct pmukit_error *err)
{
	size_t start = err->column > CONTEXT ? err->column - CONTEXT : 0;

	cli_fail(err);
	if (!err->column || !*text)
		return STATUS_FAILED;
	fputs("    ", stderr);
	/* One character for each byte keeps the mark in its place. */
	for (size_t i = start; text[i] && i < err->column + CONTEXT; i++)
		fputc((u8)text[i] > '~' ? '?' : max(text[i], ' '), stderr);
	fprintf(stderr, "\n    %*s\n", (int)(err->column - start), "^");
	return STATUS_FAILED;
}

const char *cli_cpus_text(const struct cpus *cpus, struct bytes *buffer)
{
	return cpus && cpus_print(cpus, buffer) && buffer->nr ? (char *)buffer->items : NULL;
}

void cli_json_add(struct json_object *object, const char *key, struct json_object *value)
{
	struct bytes valid = {};

	if (!object || !text_escape(&valid, key, TEXT_UTF8) ||
	    json_object_object_add(object, (char *)valid.items, value))
		json_object_put(value);
	array_free(&valid);
}
