// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "base/text.h"
#include "profile/patterns.h"
#include "profile/profile.h"

#define SUGGESTIONS 3
/* Only this much of a name is compared letter by letter. */
#define COMPARED_MAX 128

DEFINE_KEY_OF_SAMPLES(comm_words, {
	words[0] = cell_of_text(sample->context.comm);
	words[1] = CELL_EMPTY;
})

DEFINE_KEY_OF_SAMPLES(image_words, {
	const struct mapping *mapping = sample->context.mapping;

	words[0] = cell_of_text(mapping ? image_name(mapping->image) : NULL);
	words[1] = cell_of_text(mapping ? image_path(mapping->image) : NULL);
})

static void symbol_words(struct key_context *context __maybe_unused, const struct code_span *code,
			 u64 *words)
{
	words[0] = cell_of_text(code->symbol ? symbol_name(code->symbol) : NULL);
	words[1] = cell_of_text(code->symbol ? code->symbol->raw_name : NULL);
}

/* Each key gives the name that people know, and another that a filter takes too. */
static const struct kind {
	const char *what;
	size_t list; /* its offset in struct filter */
	struct key key;
} kinds[] = {
	{ "thread", offsetof(struct filter, comms), { .nr_words = 2, .of_samples = comm_words } },
	{ "program",
	  offsetof(struct filter, programs),
	  { .nr_words = 2, .of_samples = image_words } },
	{ "function",
	  offsetof(struct filter, symbols),
	  { .nr_words = 2, .of_code = symbol_words } },
};

static const struct pattern_list *list_of(const struct filter *filter, const struct kind *kind)
{
	return (const void *)((const char *)filter + kind->list);
}

/* The names in everything that ran. It leaves each trace's count of what passed as it was. */
static struct profile *survey(const struct kind *kind, struct trace *const *traces, size_t nr,
			      struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &kind->key }, 1 },
						 .counts_only = true };
	struct profile *profile = profile_new(&options, traces[0], err);
	int ret = profile ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && i < nr; i++) {
		struct filter filter = traces[i]->options.filter;
		u64 passed = traces[i]->summary.passed;

		traces[i]->options.filter = (struct filter){};
		if (traces[i]->source.type == traces[0]->source.type)
			ret = profile_add(profile, traces[i], err);
		traces[i]->options.filter = filter;
		traces[i]->summary.passed = passed;
	}
	if (!ret && !profile_list(profile, err))
		return profile;
	profile_free(profile);
	return NULL;
}

static bool matches_any(const struct profile *profile, const struct kind *kind,
			const struct pattern *pattern)
{
	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		const u64 *words = profile_words(profile, row, &kind->key);

		if (pattern_matches(pattern, cell_text(words[0])) ||
		    pattern_matches(pattern, cell_text(words[1])))
			return true;
	}
	return false;
}

int patterns_choose_globs(struct filter *filter, struct trace *const *traces, size_t nr,
			  struct pmukit_error *err)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		struct profile *profile = NULL;

		array_for_each(pattern, list_of(filter, kind)) {
			if (pattern->is_glob || !strpbrk(pattern->text, "*?["))
				continue;
			profile = profile ?: survey(kind, traces, nr, err);
			if (!profile)
				return -ENOMEM;
			pattern->is_glob = !matches_any(profile, kind, pattern);
		}
		profile_free(profile);
	}
	return 0;
}

/* The fewest edits that make @text a part of @name, in any letter case. */
static size_t edits_within(const char *text, const char *name)
{
	size_t length = strnlen(text, COMPARED_MAX), best = length;
	u8 costs[COMPARED_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		costs[i] = i;
	for (size_t at = 0; name[at] && at < 8 * COMPARED_MAX && best; at++) {
		u8 diagonal = 0;

		for (size_t i = 1; i <= length; i++) {
			u8 replaced = diagonal +
				      (tolower((u8)text[i - 1]) != tolower((u8)name[at]));

			diagonal = costs[i];
			costs[i] = min(replaced, min(costs[i], costs[i - 1]) + 1);
		}
		best = min(best, costs[length]);
	}
	return best;
}

struct suggestion {
	const char *name;
	size_t edits;
};

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;

	if (a->edits != b->edits)
		return cmp_int(a->edits, b->edits);
	return cmp_int(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

static size_t nearest(const struct profile *profile, const struct kind *kind, const char *text,
		      struct suggestion best[SUGGESTIONS + 1])
{
	size_t nr = 0, allowed = strnlen(text, COMPARED_MAX) / 3;

	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		struct suggestion next = { cell_text(*profile_words(profile, row, &kind->key)), 0 };

		next.edits = next.name ? edits_within(text, next.name) : SIZE_MAX;
		if (next.edits > allowed ||
		    bsearch(&next, best, nr, sizeof(next), compare_suggestions))
			continue;
		best[nr] = next;
		qsort(best, nr + 1, sizeof(next), compare_suggestions);
		nr = min(nr + 1, SUGGESTIONS);
	}
	return nr;
}

static bool suggest(const struct profile *profile, const struct kind *kind, const char *text,
		    struct bytes *lines)
{
	struct suggestion best[SUGGESTIONS + 1];
	size_t nr = nearest(profile, kind, text, best);
	bool ok = bytes_printf(lines, "no %s that ran is called '", kind->what) &&
		  text_escape(lines, text, TEXT_TERMINAL);

	for (size_t i = 0; ok && i < nr; i++)
		ok = bytes_printf(lines, "%s", i ? "', '" : "'; the nearest: '") &&
		     text_escape(lines, best[i].name, TEXT_TERMINAL);
	return ok && bytes_printf(lines, "'\n");
}

int patterns_suggest(const struct filter *filter, struct trace *const *traces, size_t nr,
		     struct bytes *lines, struct pmukit_error *err)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		struct profile *profile = list_of(filter, kind)->nr ?
						  survey(kind, traces, nr, err) :
						  NULL;
		bool ok = profile || !list_of(filter, kind)->nr;

		array_for_each(pattern, list_of(filter, kind)) {
			if (ok && !matches_any(profile, kind, pattern))
				ok = suggest(profile, kind, pattern->text, lines);
		}
		profile_free(profile);
		if (!ok)
			return error_nomem(err);
	}
	return 0;
}
