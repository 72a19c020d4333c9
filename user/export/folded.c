// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graphs: the frames from the outermost, then a count of instructions. */
#include "base/text.h"
#include "export/exporter.h"

static int collect_folded(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct calls calls;
	int ret = calls_init(&calls, NULL) ? error_nomem(err) : 0;

	ret = ret ?: export_follow_calls(e, trace, &calls, err);
	calls_free(&calls);
	return ret;
}

/* Appends each stack's last frame to @text, with a NUL, and notes where. */
static bool escape_frames(const struct exporter *e, struct bytes *text, size_t *offsets)
{
	for (size_t i = 1; i < e->stacks.nr; i++) {
		offsets[i] = text->nr;
		if (!text_escape(text, export_stack(e, i)->key.name, TEXT_TERMINAL))
			return false;
		for (char *c = (char *)text->items + offsets[i]; (c = strchr(c, ';'));)
			*c = ':';
		text->nr++;
	}
	return true;
}

static void put_frames(const struct exporter *e, size_t index, const char *text,
		       const size_t *offsets, FILE *out)
{
	size_t parent = export_stack(e, index)->key.parent;

	if (parent) {
		put_frames(e, parent, text, offsets, out);
		fputc_unlocked(';', out);
	}
	fputs_unlocked(text + offsets[index], out);
}

static int write_folded(struct exporter *e, struct profile *profile, FILE *out)
{
	size_t *offsets = calloc(e->stacks.nr, sizeof(*offsets));
	struct bytes text = {};
	bool ok = offsets && escape_frames(e, &text, offsets);

	export_show_stacks(e, profile);
	for (size_t i = 1; ok && i < e->stacks.nr; i++) {
		const struct stack *stack = export_stack(e, i);

		if (!stack->shown || !stack->instructions)
			continue;
		put_frames(e, i, (char *)text.items, offsets, out);
		fprintf(out, " %" PRIu64 "\n", stack->instructions);
	}
	array_free(&text);
	free(offsets);
	return ok ? 0 : -ENOMEM;
}

const struct export_format folded_format = {
	.suffix = ".folded",
	.combines = true,
	.collect = collect_folded,
	.write = write_folded,
};
