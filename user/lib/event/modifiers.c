// SPDX-License-Identifier: MIT
/* The letters after an event or a group. */
#include <ctype.h>

#include "event/build.h"

#define LETTERS	    "ukhGHIpPSDeWbRX"
#define MAX_PRECISE 3

_Static_assert(sizeof(((struct pmukit_event *)0)->modifiers) >= sizeof(LETTERS) + MAX_PRECISE,
	       "an event has room for every modifier");

/* Letters that each name something to keep: given one, those that are not named are excluded. */
struct choice {
	const char *letters;
	struct format excludes[3];
};

static struct choice levels(void)
{
	return (struct choice){
		"ukh", { FORMAT_OF(exclude_user), FORMAT_OF(exclude_kernel), FORMAT_OF(exclude_hv) }
	};
}

static struct choice machines(void)
{
	return (struct choice){ "GH", { FORMAT_OF(exclude_guest), FORMAT_OF(exclude_host) } };
}

bool are_modifiers(const char *text)
{
	return !text[strspn(text, LETTERS)];
}

static size_t count_excluded(const struct choice *choice, const union event_attr *attr)
{
	size_t excluded = 0;

	for (size_t i = 0; choice->letters[i]; i++)
		excluded += format_get(&choice->excludes[i], attr);
	return excluded;
}

/* A group's letters add to those of a member that has some. */
static void apply_choice(struct pmukit_event *event, struct choice choice, const char *given,
			 bool of_group)
{
	bool adds = of_group && count_excluded(&choice, &event->attr);

	if (!strpbrk(given, choice.letters))
		return;
	for (size_t i = 0; choice.letters[i]; i++) {
		bool named = strchr(given, choice.letters[i]);

		if (named || !adds)
			event_write(event, choice.excludes[i], !named, PMUKIT_SET_BY_USER);
	}
}

static int apply_letters(struct pmukit_event *event, const char *given, bool of_group,
			 struct pmukit_error *err)
{
	struct event_options *options = &event->options;
	unsigned int precise = event->attr.perf.precise_ip;

	apply_choice(event, levels(), given, of_group);
	apply_choice(event, machines(), given, of_group);
	for (const char *p = strchr(given, 'p'); p; p = strchr(p + 1, 'p')) {
		if (++precise > MAX_PRECISE)
			return error_set(err, ERANGE,
					 "too many 'p': the maximum is %d, with those of the group",
					 MAX_PRECISE);
		event_write(event, FORMAT_OF(precise_ip), precise, PMUKIT_SET_BY_USER);
	}
	if (strchr(given, 'I'))
		event_write(event, FORMAT_OF(exclude_idle), 1, PMUKIT_SET_BY_USER);
	if (strchr(given, 'D') && event->leader == event)
		event_write(event, FORMAT_OF(pinned), 1, PMUKIT_SET_BY_USER);
	if (strchr(given, 'e') && event->leader == event)
		event_write(event, FORMAT_OF(exclusive), 1, PMUKIT_SET_BY_USER);
	for (const char *letter = given; *letter; letter++) {
		if (*letter == 'p' || !strchr(event->modifiers, *letter))
			event->modifiers[strlen(event->modifiers)] = *letter;
	}
	options->max_precise |= !!strchr(given, 'P');
	options->sample_read |= !!strchr(given, 'S');
	options->weak_group |= !!strchr(given, 'W');
	options->bpf_counter |= !!strchr(given, 'b');
	options->retire_latency |= !!strchr(given, 'R');
	options->no_regroup |= !!strchr(given, 'X');
	return 0;
}

/* @given has room for each letter, and for one 'p' too many. */
static int read_letters(char *given, const struct token *token, bool of_group,
			struct pmukit_error *err)
{
	size_t nr = 0, precise = 0;

	for (const char *c = token->text; *c; c++) {
		unsigned int column = token->column + (c - token->text);
		/* Case tells h from H and p from P, so only the two everyday letters forgive it. */
		char letter = (char)(*c == 'U' || *c == 'K' ? tolower(*c) : *c);

		if (!strchr(LETTERS, letter))
			return error_at(err, column, EINVAL,
					"unknown modifier '%c'; the modifiers are " LETTERS,
					letter);
		if (letter != 'p' && strchr(given, letter))
			return error_at(err, column, EINVAL, "modifier '%c' is repeated", letter);
		if (letter == 'W' && !of_group)
			return error_at(err, column, EINVAL,
					"modifier 'W' is only for a group, as in {a,b}:W");
		if (letter != 'p' || precise++ <= MAX_PRECISE)
			given[nr++] = letter;
	}
	return 0;
}

int event_apply_modifiers(struct pmukit_event **events, size_t nr, const struct token *token,
			  bool of_group, struct pmukit_error *err)
{
	char given[sizeof(LETTERS) + MAX_PRECISE] = "";
	int ret = read_letters(given, token, of_group, err);

	for (size_t i = 0; !ret && i < nr; i++) {
		ret = apply_letters(events[i], given, of_group, err);
		if (ret)
			error_locate(err, token->column);
	}
	return ret;
}

static bool print_choice(union event_attr *attr, struct choice choice, struct bytes *out)
{
	size_t excluded = count_excluded(&choice, attr);

	/* No letters say "exclude everything". */
	if (!excluded || excluded == strlen(choice.letters))
		return true;
	for (size_t i = 0; choice.letters[i]; i++) {
		const struct format *exclude = &choice.excludes[i];

		if (!format_get(exclude, attr) && !bytes_printf(out, "%c", choice.letters[i]))
			return false;
		attr->words[exclude->word] &= ~exclude->mask;
	}
	return true;
}

bool modifiers_print(union event_attr *attr, struct bytes *out)
{
	struct perf_event_attr *perf = &attr->perf;
	bool ok = print_choice(attr, levels(), out) && print_choice(attr, machines(), out) &&
		  bytes_printf(out, "%.*s%s%s%s", (int)perf->precise_ip, "ppp",
			       perf->exclude_idle ? "I" : "", perf->pinned ? "D" : "",
			       perf->exclusive ? "e" : "");

	perf->precise_ip = 0;
	perf->exclude_idle = 0;
	perf->pinned = 0;
	perf->exclusive = 0;
	return ok;
}

const char *pmukit_event_modifiers(const struct pmukit_event *event)
{
	return event->modifiers;
}
