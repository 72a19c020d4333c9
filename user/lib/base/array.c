// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

bool array_grow(void *items, size_t *room, size_t nr, size_t extra, size_t item_size)
{
	size_t wanted;
	void *memory;

	if (__builtin_add_overflow(nr, extra, &wanted))
		return false;
	wanted = max(wanted, *room + *room / 2 + 4);
	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, wanted, item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*room = wanted;
	return true;
}

bool bytes_append(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return true;
	if (!array_reserve(bytes, size))
		return false;
	memcpy(bytes->items + bytes->nr, data, size);
	bytes->nr += size;
	return true;
}

bool bytes_printf(struct bytes *bytes, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length < 0 || !array_reserve(bytes, (size_t)length + 1))
		return false;
	va_start(args, format);
	bytes->nr += vsnprintf((char *)bytes->items + bytes->nr, (size_t)length + 1, format, args);
	va_end(args);
	return true;
}
