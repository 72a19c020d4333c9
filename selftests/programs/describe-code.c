// SPDX-License-Identifier: GPL-2.0
/*
 * describe-code inline|access FILE: reads addresses of FILE from standard input, in hex.
 * "inline" prints what "addr2line -aif" does. "access" prints what each instruction reaches.
 */
#include <err.h>
#include <stdio.h>

#include "symbols/access.h"
#include "symbols/inline.h"

static void print_inline(struct image *image, u64 address)
{
	const struct inline_frame *frame = image_inline_span(image, address, &(struct span){});
	const struct source_line *line = image_find_line(image, address);

	printf("%#018" PRIx64 "\n%s\n%s:%u\n", address, frame ? frame->function->raw_name : "??",
	       line ? line->file : "??", line ? line->line : 0);
	for (; frame && frame->caller; frame = frame->caller)
		printf("%s\n%s:%u\n", frame->caller->function->raw_name,
		       inline_call_file(image, frame) ?: "??", frame->call_line);
}

static void print_access(struct image *image, u64 address)
{
	struct access access = image_access(image, address);

	if (access.kind == ACCESS_TYPED)
		printf("%" PRIx64 "\t%s\t%s\n", address, access.type, access.member ?: "");
	else
		printf("%" PRIx64 "\t%s\t\n", address,
		       access.kind == ACCESS_STACK ? "[stack]" : "unknown");
}

int main(int argc, char **argv)
{
	struct pmukit_error error;
	struct image *image;
	char line[64];

	if (argc != 3)
		errx(2, "usage: describe-code inline|access FILE");
	image = image_open(argv[2], &error);
	if (!image)
		errx(1, "%s", error.message);
	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(argv[1], "inline"))
			print_inline(image, strtoull(line, NULL, 16));
		else
			print_access(image, strtoull(line, NULL, 16));
	}
	if (image_problem(image))
		warnx("%s", image_problem(image));
	image_close(image);
	return 0;
}
