// SPDX-License-Identifier: MIT
#include <libiberty/demangle.h>
#include <setjmp.h>

#undef ARRAY_SIZE /* libiberty has its own */

#include "base/array.h"
#include "symbols/demangle.h"

/* Back-references can double a name's length every few letters. */
#define DEMANGLED_MAX (64 << 10)

struct demangling {
	struct bytes text;
	jmp_buf give_up;
};

/* The callback demanglers hold no memory while they print, so this may jump out of them. */
static void put_part(const char *part, size_t size, void *arg)
{
	struct demangling *state = arg;

	if (state->text.nr + size > DEMANGLED_MAX || !bytes_append(&state->text, part, size))
		longjmp(state->give_up, 1);
}

/* Rust comes first, because its legacy names, which end in a hash, are valid C++ names too. */
static noinline bool demangle_into(struct demangling *state, const char *mangled)
{
	if (setjmp(state->give_up))
		return false;
	if ((mangled[1] != 'Z' || strstr(mangled, "17h")) &&
	    rust_demangle_callback(mangled, 0, put_part, state))
		return true;
	state->text.nr = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_PARAMS, put_part, state);
}

/* A suffix such as "@plt" or "@@VERSION" is no part of the mangled name. */
char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *mangled = strndup(name, suffix - name);
	struct demangling state = {};

	if (!mangled || !demangle_into(&state, mangled) ||
	    !bytes_append(&state.text, suffix, strlen(suffix) + 1))
		array_free(&state.text);
	free(mangled);
	return (char *)state.text.items;
}
