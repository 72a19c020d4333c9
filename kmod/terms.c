// SPDX-License-Identifier: GPL-2.0
/* Choosing events by terms, such as "event=3,umask=1", an alias, or "cycles" on a core PMU. */
#include "core.h"

/* A name, "=" and a 64-bit number, with room for spaces. */
#define MAX_TERM 128

/* Decimal, or hex after 0x. As in perf's event strings, a leading 0 is not octal. */
int tpmu_parse_u64(const char *text, u64 *value)
{
	return kstrtou64(text, strncasecmp(text, "0x", 2) ? 10 : 16, value);
}

/* Sets a field or a whole word. Returns 0, -ENOENT or -ERANGE. */
static int set_field(struct tpmu_device *td, struct tpmu_match *match, const char *name, u64 value)
{
	const struct tpmu_field *field = tpmu_field_find(&td->layout, name);
	int word = field ? field->word : match_string(tpmu_word_names, TEST_PMU_NR_WORDS, name);
	u64 mask = field ? field->mask : U64_MAX, bits = 0;

	if (word < 0)
		return -ENOENT;
	for (u64 rest = mask; rest; rest &= rest - 1, value >>= 1) {
		if (value & 1)
			bits |= rest & -rest;
	}
	if (value)
		return -ERANGE;
	match->mask[word] |= mask;
	match->value[word] = (match->value[word] & ~mask) | bits;
	return 0;
}

/* Cuts NAME=NUMBER, or NAME for 1, down to its name. NULL if the number is bad. */
static const char *split_term(char *term, u64 *value)
{
	const char *name = strim(strsep(&term, "="));

	*value = 1;
	return term && tpmu_parse_u64(strim(term), value) ? NULL : name;
}

/* Copies the term at *@text and moves past it. A term that is too long comes out as "=". */
static void take_term(char term[MAX_TERM], const char **text, const char *end)
{
	size_t length = min_t(size_t, strcspn(*text, ","), end - *text);

	if (length < MAX_TERM)
		strscpy(term, *text, length + 1);
	else
		strscpy(term, "=", MAX_TERM);
	*text += length + 1;
}

/* Skips what sets no field, such as "period=9" and parameters ("nodeid=?"). */
static bool add_alias(struct tpmu_device *td, struct tpmu_match *match, const char *alias)
{
	const char *text = alias ? tpmu_alias_find(td, alias) : NULL;
	char term[MAX_TERM];

	if (!text)
		return false;
	for (const char *end = text + strlen(text); text < end;) {
		const char *name;
		u64 value;

		take_term(term, &text, end);
		name = split_term(term, &value);
		if (name)
			set_field(td, match, name, value);
	}
	return true;
}

/* The PMU's own alias for the event decides; otherwise it has the number that Arm gives it. */
bool tpmu_hw_event_match(struct tpmu_device *td, const struct tpmu_hw_event *event,
			 struct tpmu_match *match)
{
	const char *field = tpmu_field_find(&td->layout, "event") ? "event" : "config";

	return add_alias(td, match, event->name) || add_alias(td, match, event->aliases[0]) ||
	       add_alias(td, match, event->aliases[1]) ||
	       !set_field(td, match, field, event->number);
}

static bool add_named_event(struct tpmu_device *td, struct tpmu_match *match, const char *name)
{
	const struct tpmu_hw_event *event = tpmu_hw_event_named(name);

	if (add_alias(td, match, name))
		return true;
	return td->tpmu.model->is_core && event && tpmu_hw_event_match(td, event, match);
}

static int add_term(struct tpmu_device *td, struct tpmu_match *match, char *term,
		    struct tpmu_refusal *why)
{
	bool bare = !strchr(term, '=');
	const char *name;
	u64 value;
	int err;

	name = split_term(term, &value);
	if (!name)
		return tpmu_explain(why, -EINVAL, "the value of term '%s' is not a number", term);
	if (bare && (!*name || !strcmp(name, "*")))
		return 0;
	err = set_field(td, match, name, value);
	if (err == -ERANGE)
		return tpmu_explain(why, err, "%#llx is too wide for field '%s'", value, name);
	if (err && !(bare && add_named_event(td, match, name)))
		return tpmu_explain(why, -EINVAL, "'%s' has no field%s '%s'", td->name,
				    bare ? " or event" : "", name);
	return 0;
}

/* Reads the first @length characters of @text. No terms, or "*", match every event. */
int tpmu_terms_parse(struct tpmu_device *td, const char *text, size_t length,
		     struct tpmu_match *match, struct tpmu_refusal *why)
{
	char term[MAX_TERM];

	*match = (struct tpmu_match){};
	for (const char *end = text + length; text < end;) {
		take_term(term, &text, end);
		if (add_term(td, match, term, why))
			return why->err;
	}
	return 0;
}

bool tpmu_matches(const struct tpmu_match *match, const u64 *config)
{
	for (int word = 0; word < TEST_PMU_NR_WORDS; word++) {
		if ((config[word] & match->mask[word]) != match->value[word])
			return false;
	}
	return true;
}
