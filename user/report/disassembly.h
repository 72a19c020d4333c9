/* SPDX-License-Identifier: MIT */
/*
 * Bytes of code in, instructions as text out, by way of the toolchain's objdump. It is given only
 * those bytes, in a small ELF file of our own. So code with no file of its own, such as a JIT
 * compiler's, works too, and a large program costs no more than a small one.
 */
#ifndef REPORT_DISASSEMBLY_H
#define REPORT_DISASSEMBLY_H

#include "base/array.h"
#include "base/error.h"

#define NO_BRANCH_TARGET UINT64_MAX

struct code_bytes {
	u64 address;
	const u8 *bytes;
	size_t size;
};

struct instruction {
	u64 address;
	u64 target; /* of a direct branch, or NO_BRANCH_TARGET */
	const char *text;
};

/* Start with it zeroed. */
struct disassembly {
	ARRAY(struct instruction) instructions; /* by address */
	char *output; /* private */
};

/*
 * @machine is EM_AARCH64 or the like. With a NULL @objdump, the usual names are tried in turn.
 * Fails with ENOEXEC, and the reason, if no disassembler could do it.
 */
int disassemble(struct disassembly *disassembly, const char *objdump, unsigned int machine,
		const struct code_bytes *code, size_t nr, struct pmukit_error *err);
void disassembly_free(struct disassembly *disassembly);

/* The index of the first instruction at or after @address. */
size_t disassembly_find(const struct disassembly *disassembly, u64 address);

/* Whether it may be a branch, by its mnemonic. */
bool instruction_may_branch(const struct instruction *instruction);

#endif /* REPORT_DISASSEMBLY_H */
