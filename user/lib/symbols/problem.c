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

void problem_not_found(struct image *image, enum image_part part, enum image_cause cause,
		       const char *what)
{
	const char *obstacle = debuginfod_obstacle();

	if (!obstacle || (!image->elf.id.size && !build_id_is_set(&image->id))) {
		problem_set(image, part, cause, "%s %s", image->path, what);
		return;
	}
	if (cause == IMAGE_CAUSE_MISSING)
		cause = IMAGE_CAUSE_NO_DEBUGINFOD;
	problem_set(image, part, cause, "%s %s; %s", image->path, what, obstacle);
}

static struct problem lack_of_code(const struct image *image)
{
	switch (image->kind) {
	case IMAGE_KIND_KERNEL:
		return (struct problem){ IMAGE_CAUSE_NO_KERNEL_CODE,
					 "the kernel's names were found, but not its code" };
	case IMAGE_KIND_MODULE:
		return (struct problem){ IMAGE_CAUSE_NO_KERNEL_CODE,
					 "only kcore has a module's code as it ran" };
	case IMAGE_KIND_KSYMBOL:
		return (struct problem){ IMAGE_CAUSE_NO_KERNEL_CODE,
					 "a recording names BPF programs, but lacks their code" };
	case IMAGE_KIND_ANONYMOUS:
		return (struct problem){ IMAGE_CAUSE_NO_CODE,
					 "a perf map gives only names; a jitdump has code too" };
	default:
		return (struct problem){ IMAGE_CAUSE_NO_CODE,
					 "a program's symbols were found, but not its code" };
	}
}

static struct problem first_problem(struct image *image)
{
	const struct image *holder;

	if (image_status(image) == IMAGE_UNUSED)
		return (struct problem){};
	if (image->status != IMAGE_FOUND && image->status != IMAGE_NO_CODE)
		return image->problems[IMAGE_PART_FILE];
	holder = image_holder(image, IMAGE_PART_FILE);
	if (holder->elf.is_cut && holder->problems[IMAGE_PART_FILE].cause)
		return holder->problems[IMAGE_PART_FILE];
	if (image->status == IMAGE_NO_CODE && image->asked_for_code)
		return image->problems[IMAGE_PART_FILE].cause ? image->problems[IMAGE_PART_FILE] :
								lack_of_code(image);
	if (image->lacked_name && holder->problems[IMAGE_PART_SYMBOLS].cause)
		return holder->problems[IMAGE_PART_SYMBOLS];
	if (image->asked_for_debug)
		return holder->problems[IMAGE_PART_DEBUG];
	return (struct problem){};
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
	if (image_status(image) == IMAGE_UNUSED)
		return NULL;
	if (image->risk)
		return image->risk;
	if (image->status == IMAGE_FOUND && image->kind == IMAGE_KIND_KERNEL &&
	    image->asked_for_code && image->code->kind != IMAGE_KIND_KALLSYMS)
		return "the trace was followed through vmlinux, but a running kernel patches its code (alternatives, static keys), so some paths may be wrong; only kcore has the code that ran";
	return NULL;
}
