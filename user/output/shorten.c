// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "output/shorten.h"
#include "output/terminal.h"

/* Room for the marks that a short name gains. */
#define MARKS_ROOM 32

struct result {
	struct result_key {
		const char *name;
		size_t room;
	} key;
	const char *text;
};

struct owner {
	const char *key;
	const char *name;
};

void shortener_init(struct shortener *shortener)
{
	*shortener = (struct shortener){
		.results = MAP_OF(struct result),
		.owners = MAP_OF(struct owner),
	};
	interned_init(&shortener->texts);
}

void shortener_free(struct shortener *shortener)
{
	interned_free(&shortener->texts);
	map_free(&shortener->results);
	map_free(&shortener->owners);
	array_free(&shortener->bare);
	array_free(&shortener->result);
}

static size_t width_of(const char *text)
{
	return terminal_width(text, strlen(text));
}

/* Just past the bracket that closes the one at @p; or NULL. */
static const char *group_end(const char *p)
{
	char open = *p, close = open == '<' ? '>' : ')';
	size_t depth = 0;

	for (; *p; p++) {
		depth += *p == open;
		if (*p == close && p[-1] != '-' && !--depth)
			return p + 1;
	}
	return NULL;
}

/*
 * Copy @name with "<>" for each list of template arguments, and with @parameters, if it is not NULL,
 * for each list of parameters. A bracket that follows no name opens no such list, as in Rust's
 * "<T as Trait>::f" and in "(anonymous namespace)".
 */
static void drop_lists(char *out, const char *name, const char *parameters)
{
	const char *operator_end = NULL;

	for (const char *p = name; *p;) {
		bool follows_name = p == operator_end || (p > name && !strchr(" <(", p[-1]));
		const char *end = NULL;

		if (!strncmp(p, "operator<", strlen("operator<"))) {
			end = p + strlen("operator");
			end += strspn(end, "<=>");
			operator_end = end;
			out = mempcpy(out, p, end - p);
		} else if (follows_name && *p == '<') {
			end = group_end(p);
			out = stpcpy(out, end ? "<>" : p);
		} else if (follows_name && *p == '(' && p[1] != ')' && parameters && p[-1] != ':') {
			end = group_end(p);
			out = stpcpy(out, end ? parameters : p);
			if (end && !*parameters && !strncmp(end, " const", strlen(" const")))
				end += strlen(" const");
		} else {
			*out++ = *p;
			end = p + 1;
		}
		if (!end)
			return;
		p = end;
	}
	*out = '\0';
}

/* At most @room columns of @text, with an ellipsis if @marked and it is cut. Returns the end. */
static char *put_cut(char *out, const char *text, size_t room, bool marked)
{
	size_t size = strlen(text);

	if (terminal_fit(text, size, room) == size)
		return stpcpy(out, text);
	marked &= room > ELLIPSIS_WIDTH;
	size = terminal_fit(text, size, marked ? room - ELLIPSIS_WIDTH : room);
	return stpcpy(mempcpy(out, text, size), marked ? ELLIPSIS : "");
}

/* The longest tail of @name that starts a scope and fits in @room; else its last scope. */
static const char *drop_scopes(const char *name, size_t room)
{
	size_t width = width_of(name);

	for (const char *next; width > room && (next = strstr(name, "::")) && next[2];) {
		width -= terminal_width(name, next + 2 - name);
		name = next + 2;
	}
	return name;
}

/* @bare is the name without its lists. */
static void put_usual(char *out, const char *name, const char *bare, size_t room)
{
	const char *tail = drop_scopes(bare, room - ELLIPSIS_WIDTH);

	drop_lists(out, name, NULL);
	if (width_of(out) <= room)
		return;
	drop_lists(out, name, "(" ELLIPSIS ")");
	if (width_of(out) <= room)
		return;
	if (width_of(bare) <= room)
		stpcpy(out, bare);
	else if (width_of(tail) + ELLIPSIS_WIDTH <= room)
		stpcpy(stpcpy(out, ELLIPSIS), tail);
	else
		put_cut(out, tail, room, true);
}

/* The function's own name, and the words at which @name starts to differ from @rival. */
static void put_difference(char *out, const char *name, const char *bare, const char *rival,
			   size_t room)
{
	const char *own = drop_scopes(bare, 0), *words = name;
	size_t own_room = min(width_of(own), (room - ELLIPSIS_WIDTH) / 2);
	size_t words_room = room - ELLIPSIS_WIDTH - own_room;

	while (*words && *words == *rival++)
		words++;
	for (size_t back = 0; words > name && back < words_room / 2; back++, words--) {
		if (!isalnum((u8)words[-1]))
			break;
	}
	while (words > name && (*words & 0xc0) == 0x80)
		words--;
	if (*own && memmem(words, strlen(words), own, strcspn(own, "<(")) && own != bare)
		put_cut(stpcpy(put_cut(out, words, words_room, false), ELLIPSIS), own, own_room,
			false);
	else
		put_cut(stpcpy(put_cut(out, own, own_room, false), ELLIPSIS), words, words_room,
			false);
}

/* The entry for the text in the result, which is @name's unless another name had it first. */
static struct owner *claim(struct shortener *shortener, const char *name)
{
	const char *text = intern(&shortener->texts, (const char *)shortener->result.items);
	struct owner *owner = text ? map_get(&shortener->owners, &text) : NULL;

	if (owner && !owner->name)
		owner->name = name;
	return owner;
}

static const char *make_short_name(struct shortener *shortener, const char *name, size_t room)
{
	/* "(...)" may be longer than the list that it stands for. */
	size_t size = 2 * strlen(name) + MARKS_ROOM;
	char *bare, *out, number[MARKS_ROOM];
	struct owner *owner;
	size_t digits;

	if (!array_reserve(&shortener->bare, size) || !array_reserve(&shortener->result, size))
		return NULL;
	bare = (char *)shortener->bare.items;
	out = (char *)shortener->result.items;
	drop_lists(bare, name, "");
	put_usual(out, name, bare, room);
	owner = claim(shortener, name);
	if (owner && owner->name != name) {
		put_difference(out, name, bare, owner->name, room);
		owner = claim(shortener, name);
	}
	if (!owner || owner->name == name)
		return owner ? owner->key : NULL;

	digits = snprintf(number, sizeof(number), "#%u", ++shortener->nr_numbered);
	if (digits >= room)
		return owner->key;
	stpcpy(put_cut(out, owner->key, room - digits, false), number);
	return intern(&shortener->texts, out);
}

const char *shorten(struct shortener *shortener, const char *name, size_t room)
{
	struct result_key key = { intern(&shortener->texts, name), max(room, SHORTEN_LEAST_ROOM) };
	struct result *result = key.name ? map_get(&shortener->results, &key) : NULL;

	if (result && !result->text)
		result->text = make_short_name(shortener, key.name, key.room);
	return result ? result->text : NULL;
}
