// SPDX-License-Identifier: MIT
/* The words of the current statement. Each is taken once, and one left over is an error. */
#include <ctype.h>
#include <strings.h>

#include "asm/assembler.h"

#define for_each_unused(word, a) \
	for (struct word *word = next_unused(a, NULL); word; word = next_unused(a, word))

static struct word *next_unused(struct assembler *a, const struct word *after)
{
	const struct statement *s = a->statement;
	size_t i = after ? (size_t)(after - a->words.items) + 1 : s->first_word;

	for (; i < s->first_word + s->nr_words; i++) {
		if (!a->words.items[i].used)
			return &a->words.items[i];
	}
	return NULL;
}

static const char *take(struct word *word)
{
	if (!word)
		return NULL;
	word->used = true;
	return word->text;
}

static struct word *find_option(struct assembler *a, const char *key)
{
	for_each_unused(word, a)
	{
		if (word->key && !strcasecmp(word->key, key))
			return word;
	}
	return NULL;
}

static u64 number_within(struct assembler *a, const char *what, const char *text, u64 least,
			 u64 most)
{
	u64 value = asm_evaluate(a, text);

	if (value >= least && value <= most)
		return value;
	asm_fail(a, "%s %s is not from %" PRIu64 " to %" PRIu64, what, text, least, most);
	return least;
}

const char *take_optional_text(struct assembler *a)
{
	for_each_unused(word, a)
	{
		if (!word->key)
			return take(word);
	}
	return NULL;
}

const char *take_text(struct assembler *a, const char *what)
{
	const char *text = take_optional_text(a);

	if (!text)
		asm_fail(a, "'%s' lacks its %s", a->statement->name, what);
	return text ?: "";
}

u64 take_number(struct assembler *a, const char *what, u64 least, u64 most)
{
	return number_within(a, what, take_text(a, what), least, most);
}

u64 take_optional_number(struct assembler *a, u64 otherwise, u64 least, u64 most)
{
	const char *text = take_optional_text(a);

	return text ? number_within(a, a->statement->name, text, least, most) : otherwise;
}

bool take_flag(struct assembler *a, const char *name)
{
	for_each_unused(word, a)
	{
		if (!word->key && !word->quoted && !strcasecmp(word->text, name))
			return take(word);
	}
	return false;
}

bool has_option(struct assembler *a, const char *key)
{
	return find_option(a, key);
}

const char *option_text(struct assembler *a, const char *key)
{
	const char *text = take(find_option(a, key));

	if (text && find_option(a, key))
		asm_fail(a, "'%s=' is given twice", key);
	return text;
}

u64 option_number(struct assembler *a, const char *key, u64 otherwise, u64 most)
{
	const char *text = option_text(a, key);

	return text ? number_within(a, key, text, 0, most) : otherwise;
}

unsigned int option_size(struct assembler *a, unsigned int otherwise)
{
	u64 size = option_number(a, "bytes", otherwise, UINT64_MAX);

	if (size == 1 || size == 2 || size == 4 || size == 8)
		return size;
	asm_fail(a, "'bytes=' must be 1, 2, 4 or 8");
	return otherwise;
}

static u64 named_value(struct assembler *a, const char *text, const struct named_value *names,
		       u64 most)
{
	struct bytes known = {};

	if (isdigit((u8)*text) || *text == '(')
		return number_within(a, "value", text, 0, most);
	for (const struct named_value *n = names; n->name; n++) {
		if (!strcasecmp(n->name, text))
			return n->value;
	}
	for (const struct named_value *n = names; n->name; n++)
		asm_allocated(a, bytes_printf(&known, ", %s", n->name));
	if (!a->status)
		asm_fail(a, "'%s' is not one of: a number%s", text, (char *)known.items);
	array_free(&known);
	return 0;
}

u64 asm_named_bits(struct assembler *a, const char *list, const struct named_value *names, u64 most)
{
	char *copy = strdup(list), *rest = copy;
	u64 bits = 0;

	while (asm_allocated(a, copy) && rest && !a->status)
		bits |= named_value(a, strsep(&rest, ","), names, most);
	free(copy);
	return bits;
}

size_t asm_hex(struct assembler *a, const char *text, u8 *bytes, size_t room)
{
	size_t length = strlen(text);

	if (!length || length % 2 || text[strspn(text, "0123456789abcdefABCDEF")]) {
		asm_fail(a, "'%s' is not pairs of hex digits, such as 'b0' or '00ff'", text);
		return 0;
	}
	if (length / 2 > room) {
		asm_fail(a, "'%s' is longer than %zu bytes", text, room);
		return 0;
	}
	for (size_t i = 0; i < length / 2; i++)
		bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], '\0' }, NULL, 16);
	return length / 2;
}

void take_bytes(struct assembler *a, struct bytes *bytes)
{
	const char *text;

	while ((text = take_optional_text(a))) {
		size_t room = strlen(text) + 1;

		if (asm_allocated(a, array_reserve(bytes, room)))
			bytes->nr += asm_hex(a, text, bytes->items + bytes->nr, room);
	}
}

void asm_refuse_unused(struct assembler *a)
{
	const struct word *word = next_unused(a, NULL);

	if (word)
		asm_fail(a, "'%s' does not take '%s%s'", a->statement->name,
			 word->key ?: word->text, word->key ? "=" : "");
}
