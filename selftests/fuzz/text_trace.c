// SPDX-License-Identifier: GPL-2.0
#include "asm/asm.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct asm_options options = {
		.name = "text",
		.directory = "/programs",
		.layout = size % 3,
		.limit = 1 << 20,
	};
	char *text = calloc(size + 1, 1);
	struct pmukit_error err = {};
	struct assembly assembly;

	if (!text)
		return 0;
	memcpy(text, data, size);
	if (!asm_assemble(text, size, &options, &assembly, &err))
		assembly_free(&assembly);
	else if (!*err.message)
		abort();
	free(text);
	return 0;
}
