// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "event/attr.h"

const u8 attr_configs[NR_CONFIGS] = {
	ATTR_CONFIG, ATTR_CONFIG1, ATTR_CONFIG2, ATTR_CONFIG3, ATTR_CONFIG4,
};

const char *attr_word_name(unsigned int word)
{
	static const char *const names[ATTR_WORDS] = {
		"attr0",   "config",  "attr2",	"attr3",  "attr4",  "attr5",  "attr6",	"config1",
		"config2", "attr9",   "attr10", "attr11", "attr12", "attr13", "attr14", "attr15",
		"config3", "config4", "attr18", "attr19", "attr20", "attr21",
	};

	return names[word];
}

/* The number after @prefix, capped above any index; 0 if there are no digits; or -ENOENT. */
static int number_after(const char *prefix, const char *name, size_t length)
{
	size_t i = strlen(prefix);
	int number = 0;

	if (length < i || strncasecmp(name, prefix, i))
		return -ENOENT;
	for (; i < length; i++) {
		if (!isdigit((u8)name[i]))
			return -ENOENT;
		number = min(number * 10 + name[i] - '0', ATTR_WORDS);
	}
	return number;
}

int attr_word_parse(const char *name, size_t length)
{
	int number = number_after("config", name, length);

	if (number >= 0)
		return number < NR_CONFIGS ? attr_configs[number] : -ERANGE;
	number = length > strlen("attr") ? number_after("attr", name, length) : -ENOENT;
	return number < ATTR_WORDS ? number : -ERANGE;
}

u32 attr_min_size(const union event_attr *attr)
{
	static const u8 versions[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176 };
	size_t words = ATTR_WORDS, version = 0;

	while (words && !attr->words[words - 1])
		words--;
	while (versions[version] < words * sizeof(u64))
		version++;
	return versions[version];
}

bool attr_import(union event_attr *attr, const void *bytes, size_t size)
{
	*attr = (union event_attr){};
	memcpy(attr->words, bytes, min(size, sizeof(attr->words)));
	for (size_t i = sizeof(attr->words); i < size; i++) {
		if (((const u8 *)bytes)[i])
			return false;
	}
	return true;
}
