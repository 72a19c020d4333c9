// SPDX-License-Identifier: MIT
#include <setjmp.h>

#include "base/array.h"
#include "symbols/demangle.h"

/* Back-references can double a name's length every few letters. */
#define DEMANGLED_MAX (64 << 10)

/* From libsupc++. Unlike __cxa_demangle() it allocates nothing, so @put may jump out of it. */
extern int demangle_in_parts(const char *name, void (*put)(const char *, size_t, void *),
			     void *arg) __asm__("__gcclibcxx_demangle_callback");

struct demangling {
	struct bytes text;
	jmp_buf give_up;
};

static void put_part(const char *part, size_t size, void *arg)
{
	struct demangling *state = arg;

	if (state->text.nr + size > DEMANGLED_MAX || !bytes_append(&state->text, part, size))
		longjmp(state->give_up, 1);
}

static noinline bool demangle_into(struct demangling *state, const char *mangled)
{
	if (setjmp(state->give_up))
		return false;
	return !demangle_in_parts(mangled, put_part, state);
}

/* A suffix such as "@plt" or "@@VERSION" is no part of the mangled name. */
char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *mangled = strndup(name, suffix - name);
	struct demangling state = {};

	if (!mangled || !demangle_into(&state, mangled) || !bytes_printf(&state.text, "%s", suffix))
		array_free(&state.text);
	free(mangled);
	return (char *)state.text.items;
}
