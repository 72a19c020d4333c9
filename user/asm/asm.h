/* SPDX-License-Identifier: MIT */
/* Assembling a trace that is written as text. docs/text-traces.md defines the language. */
#ifndef ASM_ASM_H
#define ASM_ASM_H

#include "base/array.h"
#include "base/error.h"

#define ASM_TEXT_MAX (UINT64_C(64) << 20)
#define ASM_WORK_MAX (UINT64_C(1) << 30)

enum asm_layout {
	ASM_FILE,
	ASM_PIPE,
	ASM_BARE, /* only the trace bytes */
};

struct asm_options {
	const char *name; /* of the text, for messages */
	const char *output; /* likewise; may be NULL */
	const char *directory; /* where the programs will be: an absolute path */
	enum asm_layout layout;
	u64 limit; /* on the text with its repeats written out, and on all that it makes */
};

struct asm_program {
	char *name; /* a path below the directory */
	struct bytes elf;
};

struct assembly {
	struct bytes output;
	ARRAY(struct asm_program) programs;
};

/*
 * Works in memory alone. @text has a NUL after its @size bytes, and is overwritten. After a
 * success, @result is the caller's to free.
 */
int asm_assemble(char *text, size_t size, const struct asm_options *options,
		 struct assembly *result, struct pmukit_error *err);
void assembly_free(struct assembly *assembly);

/* Assemble the file @input into @output, with the programs beside it. Either may be "-". */
int asm_file(const char *input, const char *output, enum asm_layout layout,
	     struct pmukit_error *err);

#endif /* ASM_ASM_H */
