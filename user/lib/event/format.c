// SPDX-License-Identifier: MIT
#include "event/format.h"
#include "event/range.h"

int format_parse(struct format *format, const char *text, struct pmukit_error *err)
{
	const char *name = text + strspn(text, " \t");
	size_t length = strcspn(name, ": \t");
	const char *colon = name + length + strspn(name + length, " \t");
	int word = attr_word_parse(name, length);
	u64 mask = 0;
	int ret;

	*format = (struct format){};
	if (word == -ERANGE)
		return error_set(err, EINVAL, "%.*s is past the attribute, which has " ATTR_NAMES,
				 (int)min(length, 20), name);
	if (word < 0 || *colon != ':')
		return error_set(err, EINVAL, "expected a word and its bits, as in config1:0-3,8");
	if (strchr(colon + 1, ':'))
		return error_set(err, EINVAL, "a field cannot span words");
	ret = ranges_parse(&mask, 64, colon + 1, "bit", err);
	if (!ret)
		*format = (struct format){ .word = word, .mask = mask };
	return ret;
}

unsigned int format_width(const struct format *format)
{
	return __builtin_popcountll(format->mask);
}

u64 format_max(const struct format *format)
{
	return format->mask ? GENMASK(format_width(format) - 1, 0) : 0;
}

u64 format_pack(const struct format *format, u64 value)
{
	u64 bits = 0;

	for (u64 mask = format->mask; mask && value; mask &= mask - 1, value >>= 1) {
		if (value & 1)
			bits |= mask & -mask;
	}
	return bits;
}

u64 format_get(const struct format *format, const union event_attr *attr)
{
	u64 value = 0;

	for (u64 mask = format->mask, bit = 1; mask; mask &= mask - 1, bit <<= 1) {
		if (attr->words[format->word] & mask & -mask)
			value |= bit;
	}
	return value;
}

struct format format_of_bits(const union event_attr *attr)
{
	unsigned int word = 0;

	while (!attr->words[word])
		word++;
	return (struct format){ .word = word, .mask = attr->words[word] };
}
