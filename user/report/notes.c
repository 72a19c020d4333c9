// SPDX-License-Identifier: MIT
/* What is worth knowing about a trace, but is no loss. */
#include <stdio.h>

#include "base/text.h"
#include "report/overview.h"

#define EVENTS_SHOWN 8
#define RISKS_SHOWN  8

/* Samples are never left unread in silence. */
static bool put_events_note(struct bytes *lines, const struct trace *trace)
{
	size_t nr = 0;
	bool ok = true;

	array_for_each(event, &trace->source.events) {
		if (event->chosen || nr++ >= EVENTS_SHOWN)
			continue;
		ok = ok &&
		     bytes_printf(lines, "%s",
				  nr > 1 ? ", " : "note: there are also samples of ") &&
		     text_escape(lines, event->name, TEXT_TERMINAL);
	}
	if (nr > EVENTS_SHOWN)
		ok = ok && bytes_printf(lines, " and %zu more events", nr - EVENTS_SHOWN);
	return ok && (!nr || bytes_printf(lines, "; --from EVENT reads them\n"));
}

/* The images that have one cause. */
struct lack {
	struct image *first;
	size_t nr;
};

static const char *cure_of(const struct image *image, enum image_cause cause)
{
	static const char *const cures[NR_IMAGE_CAUSES] = {
		[IMAGE_CAUSE_DENIED] = "run as a user who may read it",
		[IMAGE_CAUSE_CUT_SHORT] = "copy it again",
		[IMAGE_CAUSE_NO_KERNEL_CODE] =
			"record with --kcore; for the kernel itself, --vmlinux will do",
		[IMAGE_CAUSE_STRIPPED] = "install its debug file, or set DEBUGINFOD_URLS",
		[IMAGE_CAUSE_NO_DEBUG_DATA] = "build it with -g, or install its debug file",
	};

	if (cause > IMAGE_CAUSE_OTHER_BUILD)
		return cures[cause];
	if (!strcmp(image_path(image), "[kernel.kallsyms]"))
		return "give the traced kernel's --kallsyms or --vmlinux, or copy them under a directory given with --symfs";
	return loss_texts[cause <= IMAGE_CAUSE_NO_DEBUGINFOD ? LOSS_MISSING_PROGRAM :
							       LOSS_WRONG_PROGRAM]
		.cure;
}

static bool put_lack(struct bytes *lines, const struct trace *trace, enum image_cause cause,
		     const struct lack *lack)
{
	enum loss_reason reason = cause == IMAGE_CAUSE_MISSING ? LOSS_MISSING_PROGRAM :
								 LOSS_WRONG_PROGRAM;
	bool is_absent = cause == IMAGE_CAUSE_MISSING || cause == IMAGE_CAUSE_OTHER_BUILD;
	const char *cure = cure_of(lack->first, cause);
	char advice[ADVICE_MAX];
	bool ok;

	/* Ranges cannot be had without their program, so there the loss has said it. */
	if (is_absent && trace_offers(trace, OFFERS_RANGES))
		return true;
	if (!is_absent) {
		ok = bytes_printf(lines, "note: ") &&
		     text_escape(lines, image_problem(lack->first) ?: "", TEXT_TERMINAL) &&
		     (lack->nr == 1 ||
		      bytes_printf(lines, "; likewise for %zu more", lack->nr - 1));
	} else {
		ok = bytes_printf(lines,
				  "note: no symbols, because %s: ", loss_texts[reason].what) &&
		     text_escape(lines, image_path(lack->first), TEXT_TERMINAL) &&
		     (lack->nr == 1 || bytes_printf(lines, " and %zu more", lack->nr - 1));
	}
	return ok && (!cure || bytes_printf(lines, ". Cure: %s", advice_text(cure, advice))) &&
	       bytes_printf(lines, "\n");
}

static bool put_lacks(struct bytes *lines, const struct trace *trace)
{
	struct lack lacks[NR_IMAGE_CAUSES] = {};
	struct image *image;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		struct lack *lack = &lacks[image_problem_cause(image)];

		if (!lack->nr++)
			lack->first = image;
	}
	if (trace->options.debug_data_is_optional)
		lacks[IMAGE_CAUSE_NO_DEBUG_DATA].nr = 0;
	for (enum image_cause cause = IMAGE_CAUSE_NONE + 1; cause < NR_IMAGE_CAUSES; cause++) {
		if (lacks[cause].nr && !put_lack(lines, trace, cause, &lacks[cause]))
			return false;
	}
	return true;
}

static bool put_risks(struct bytes *lines, const struct trace *trace)
{
	const char *shown[RISKS_SHOWN];
	struct image *image;
	size_t nr = 0;

	for (size_t i = 0; nr < RISKS_SHOWN && (image = process_image(trace->input.processes, i));
	     i++) {
		const char *risk = image_risk(image);

		for (size_t j = 0; risk && j < nr; j++) {
			if (!strcmp(risk, shown[j]))
				risk = NULL;
		}
		if (!risk)
			continue;
		shown[nr++] = risk;
		if (!bytes_printf(lines, "note: %s\n", risk))
			return false;
	}
	return true;
}

static bool put_input_notes(struct bytes *lines, const struct input *input)
{
	const char *line = (const char *)input->notes.items;
	char plain[ADVICE_MAX], advice[ADVICE_MAX];

	for (size_t length; line && *line; line += length + 1) {
		length = strcspn(line, "\n");
		snprintf(plain, sizeof(plain), "%.*s", (int)length, line);
		if (!bytes_printf(lines, "%s\n", advice_text(plain, advice)))
			return false;
	}
	return true;
}

bool overview_notes(struct bytes *lines, const struct trace *trace)
{
	const struct source *source = &trace->source;

	if (!put_input_notes(lines, &trace->input) || !put_events_note(lines, trace))
		return false;
	if (source->type->notes && !source->type->notes(source, &trace->summary.tally, lines))
		return false;
	if (source->in_ticks &&
	    !bytes_printf(
		    lines,
		    "note: times are ticks of a counter, not nanoseconds; the input does not give that clock's rate or origin\n"))
		return false;
	return put_lacks(lines, trace) && put_risks(lines, trace);
}
