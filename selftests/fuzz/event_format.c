// SPDX-License-Identifier: GPL-2.0
/* The input is a format file or a list of CPUs. A format that parses must pack and unpack. */
#include "event/cpus.h"
#include "event/format.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	union event_attr attr = {};
	struct pmukit_error err;
	struct cpus cpus = {};
	struct format format;

	cpus_parse(&cpus, text, &err);
	if (!format_parse(&format, text, &err)) {
		attr.words[format.word] = format_pack(&format, format_max(&format));
		if (!format.mask || attr.words[format.word] != format.mask ||
		    format_get(&format, &attr) != format_max(&format))
			abort();
	}
	free(text);
	return 0;
}
