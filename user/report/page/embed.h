/* SPDX-License-Identifier: MIT */
#ifndef REPORT_PAGE_EMBED_H
#define REPORT_PAGE_EMBED_H

/* Defines the string @name as the text of a file. The assembler looks for @path. */
#define EMBED(name, path)                                                              \
	__asm__(".pushsection .rodata\n.hidden " #name "\n" #name ":\n.incbin \"" path \
		"\"\n.byte 0\n.popsection");                                           \
	extern const char name[] __attribute__((visibility("hidden")))

#endif /* REPORT_PAGE_EMBED_H */
