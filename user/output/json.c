// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "output/json.h"
#include "output/lines.h"

bool json_print_text(const char *name, const char *text, FILE *out)
{
	struct bytes json = {};
	bool ok = !text || text_escape(&json, text, TEXT_JSON);

	if (ok)
		fprintf(out, "\"%s\":%s,", name, text ? (const char *)json.items : "null");
	array_free(&json);
	return ok;
}

static bool begin_array(struct writing *writing, struct bytes *out)
{
	return bytes_printf(out, "[") && lines_begin(writing, LINES_JSON_ELEMENTS);
}

static bool end_array(struct writing *writing __maybe_unused, struct bytes *out)
{
	return bytes_printf(out, "\n]");
}

const struct writer json_writer = {
	.where = IN_DATA,
	.begin = begin_array,
	.put = lines_put,
	.end = end_array,
	.free = lines_free,
};

static bool begin_lines(struct writing *writing, struct bytes *out __maybe_unused)
{
	return lines_begin(writing, LINES_JSON);
}

const struct writer jsonl_writer = {
	.where = IN_DATA,
	.begin = begin_lines,
	.put = lines_put,
	.free = lines_free,
};
