// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "event/range.h"

static const char *skip_spaces(const char *text)
{
	while (isspace((u8)*text))
		text++;
	return text;
}

static int read_number(const char **text, unsigned int size, const char *noun,
		       struct pmukit_error *err)
{
	const char *start = skip_spaces(*text);
	unsigned long number;
	char *end;

	if (!*start)
		return error_set(err, EINVAL, "a %s number is missing at the end", noun);
	if (!isdigit((u8)*start))
		return error_set(err, EINVAL, "expected a %s number at '%.20s'", noun, start);
	number = strtoul(start, &end, 10);
	if (number >= size)
		return error_set(err, EINVAL, "%s %.*s is above %u", noun,
				 (int)min(end - start, 20), start, size - 1);
	*text = skip_spaces(end);
	return (int)number;
}

int ranges_parse(u64 *bits, unsigned int size, const char *text, const char *noun,
		 struct pmukit_error *err)
{
	for (;; text++) {
		int first = read_number(&text, size, noun, err);
		int last = first;

		if (first >= 0 && *text == '-') {
			text++;
			last = read_number(&text, size, noun, err);
		}
		if (last < 0)
			return last;
		if (last < first)
			return error_set(err, EINVAL, "the range %d-%d is reversed; write %d-%d",
					 first, last, last, first);
		for (; first <= last; first = (first | 63) + 1)
			bits[first / 64] |= GENMASK(min(last, first | 63) % 64, first % 64);
		if (!*text)
			return 0;
		if (*text != ',')
			return error_set(err, EINVAL, "expected ',' or the end at '%.20s'", text);
	}
}

static bool is_set(const u64 *bits, unsigned int bit)
{
	return bits[bit / 64] & BIT(bit % 64);
}

bool ranges_print(const u64 *bits, unsigned int size, struct bytes *out)
{
	const char *comma = "";

	for (unsigned int bit = 0; bit < size; bit++) {
		unsigned int first = bit;

		if (!is_set(bits, bit))
			continue;
		while (bit + 1 < size && is_set(bits, bit + 1))
			bit++;
		if (!bytes_printf(out, "%s%u", comma, first) ||
		    (bit > first && !bytes_printf(out, "-%u", bit)))
			return false;
		comma = ",";
	}
	return bytes_printf(out, "%s", "");
}
