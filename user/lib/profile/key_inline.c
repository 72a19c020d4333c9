// SPDX-License-Identifier: MIT
/* The key of the innermost function, whether or not it was inlined. */
#include "profile/key.h"
#include "symbols/inline.h"

#define UNKNOWN "[unknown]"

/* Without debug data, the symbol is the best that is known of the function. */
static void inline_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	const struct symbol *function = code->inlined ? code->inlined->function : code->symbol;

	words[0] = key_intern(context, function ? symbol_name(function) : NULL);
	words[1] = key_intern(context, code->symbol ? symbol_name(code->symbol) : NULL);
	words[2] = key_intern_program(context, code->key.program);
}

const struct key inline_key = {
	.names = { "inline", "inlined" },
	.columns = { { "function", "Function", CELL_FUNCTION, IN_ALL, .absent = UNKNOWN },
		     { "symbol", "Symbol", CELL_FUNCTION, IN_ALL, .absent = UNKNOWN },
		     { "dso", "Program", CELL_TEXT, IN_ALL, .spare = 4, .absent = UNKNOWN } },
	.nr_words = 3,
	.within_function = true,
	.of_code = inline_words,
	.detail = CODE_INLINE,
};
