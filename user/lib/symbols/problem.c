// SPDX-License-Identifier: MIT
/* Why an image lacks what was asked of it. */
#include <stdarg.h>
#include <stdio.h>

#include "symbols/catalog.h"

void problem_clear(struct image *image, enum image_part part)
{
	free(image->problems[part].text);
	image->problems[part] = (struct problem){};
}

void problem_set(struct image *image, enum image_part part, enum image_cause cause,
		 const char *format, ...)
{
	struct problem *problem = &image->problems[part];
	va_list args;

	if (cause <= problem->cause)
		return;
	problem_clear(image, part);
	problem->cause = cause;
	va_start(args, format);
	if (vasprintf(&problem->text, format, args) < 0)
		problem->text = NULL;
	va_end(args);
}

static struct problem first_problem(struct image *image)
{
	const struct problem *problems;

	if (image_status(image) == IMAGE_UNUSED)
		return (struct problem){};
	if (image->status != IMAGE_FOUND && image->status != IMAGE_NO_CODE)
		return image->problems[IMAGE_PART_FILE];
	if (image->status == IMAGE_NO_CODE && image->asked_for_code)
		return (struct problem){ IMAGE_CAUSE_NO_KERNEL_CODE,
					 "the kernel's names were found, but not its code" };
	problems = (image->host ?: image->program)->problems;
	if (image->lacked_name && problems[IMAGE_PART_SYMBOLS].cause)
		return problems[IMAGE_PART_SYMBOLS];
	return image->asked[IMAGE_PART_LINES] ? problems[IMAGE_PART_LINES] : (struct problem){};
}

const char *image_problem(struct image *image)
{
	return first_problem(image).text;
}

enum image_cause image_problem_cause(struct image *image)
{
	return first_problem(image).cause;
}

const char *image_risk(struct image *image)
{
	if (image_status(image) == IMAGE_FOUND && image->kind == IMAGE_KIND_KERNEL &&
	    image->asked_for_code && !image->kallsyms)
		return "the trace was followed through vmlinux, but a running kernel patches its code (alternatives, static keys), so some paths may be wrong; only kcore has the code that ran";
	return NULL;
}
