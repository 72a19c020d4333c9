// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

static void append(struct pmukit_error *err, const char *text)
{
	size_t used = strlen(err->message);
	size_t length = strnlen(text, sizeof(err->message) - 1 - used);

	memcpy(err->message + used, text, length);
	err->message[used + length] = '\0';
}

void error_format(struct pmukit_error *err, int code, bool explain, const char *format, ...)
{
	char reason[128];
	va_list args;

	if (!err)
		return;
	err->code = code > 0 ? code : EIO;
	err->column = 0;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	if (explain) {
		append(err, ": ");
		append(err, strerror_r(code, reason, sizeof(reason)));
	}
}

void error_prefix(struct pmukit_error *err, const char *format, ...)
{
	struct pmukit_error inner;
	va_list args;

	if (!err)
		return;
	inner = *err;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append(err, inner.message);
}
