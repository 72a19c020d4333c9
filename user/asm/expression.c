// SPDX-License-Identifier: MIT
/* Numbers and names, joined by + - * / % and parentheses, modulo 2^64. */
#include <ctype.h>

#include "asm/program.h"

struct expression {
	struct assembler *a;
	const char *text;
	const char *next;
	unsigned int depth;
};

static u64 read_sum(struct expression *e);

static bool accept(struct expression *e, char c)
{
	if (*e->next != c || e->a->status)
		return false;
	e->next++;
	return true;
}

static u64 malformed(struct expression *e)
{
	asm_fail(e->a, "'%s' is not a number, a name or a sum of them without spaces", e->text);
	return 0;
}

static u64 read_number(struct expression *e)
{
	bool hex = e->next[0] == '0' && tolower((u8)e->next[1]) == 'x';
	char *end;
	u64 value;

	errno = 0;
	value = strtoull(e->next, &end, hex ? 16 : 10);
	if (errno)
		asm_fail(e->a, "'%s' does not fit in 64 bits", e->text);
	e->next = end;
	return value;
}

static u64 read_name(struct expression *e)
{
	const char *name = e->next;
	size_t length = 0;
	u64 value = 0;

	while (isalnum((u8)name[length]) || name[length] == '_' || name[length] == '.')
		length++;
	if (!length)
		return malformed(e);
	e->next += length;
	for (unsigned int i = e->a->depth; i--;) {
		const char *variable = e->a->variables[i].name;

		if (variable && !strncmp(variable, name, length) && !variable[length])
			return e->a->variables[i].value;
	}
	if (!program_find_symbol(e->a, name, length, &value))
		asm_fail(e->a, "'%.*s' is not a function, a label or a repeat's variable",
			 (int)length, name);
	return value;
}

static u64 read_factor(struct expression *e)
{
	u64 value;

	if (isdigit((u8)*e->next))
		return read_number(e);
	if (!accept(e, '('))
		return read_name(e);
	if (++e->depth > ASM_NESTING_MAX)
		asm_fail(e->a, "parentheses nest at most %d deep", ASM_NESTING_MAX);
	value = read_sum(e);
	e->depth--;
	return accept(e, ')') ? value : malformed(e);
}

static u64 read_divisor(struct expression *e)
{
	u64 value = read_factor(e);

	if (!value)
		asm_fail(e->a, "'%s' divides by zero", e->text);
	return value ?: 1;
}

static u64 read_product(struct expression *e)
{
	u64 value = read_factor(e);

	for (;;) {
		if (accept(e, '*'))
			value *= read_factor(e);
		else if (accept(e, '/'))
			value /= read_divisor(e);
		else if (accept(e, '%'))
			value %= read_divisor(e);
		else
			return value;
	}
}

static u64 read_sum(struct expression *e)
{
	u64 value = accept(e, '-') ? -read_product(e) : read_product(e);

	for (;;) {
		if (accept(e, '+'))
			value += read_product(e);
		else if (accept(e, '-'))
			value -= read_product(e);
		else
			return value;
	}
}

u64 asm_evaluate(struct assembler *a, const char *text)
{
	struct expression e = { .a = a, .text = text, .next = text };
	u64 value = read_sum(&e);

	return *e.next ? malformed(&e) : value;
}
