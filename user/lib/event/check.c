// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "event/build.h"
#include "event/check.h"
#include "event/sysfs.h"

/* What perf keeps of a file in caps/. */
#define MAX_CAP 127

struct review {
	struct pmukit_pmu *pmu;
	finding_fn *report;
	void *context;
	char file[sizeof("format/") + NAME_MAX];
};

static void look_at(struct review *review, const char *folder, const char *name)
{
	snprintf(review->file, sizeof(review->file), "%s%s", folder, name);
}

static __printf(3, 4) void found(struct review *review, bool is_fault, const char *format, ...)
{
	char text[sizeof(struct pmukit_error)];
	struct finding finding = { .file = review->file, .is_fault = is_fault, .text = text };
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	review->report(review->pmu, &finding, review->context);
}

#define fault(review, ...) found(review, true, __VA_ARGS__)
#define note(review, ...)  found(review, false, __VA_ARGS__)

static void check_name(struct review *review, const char *name)
{
	if (is_builtin(name, false))
		fault(review, "hidden by the built-in term '%s'; rename it", name);
	else if (!is_plain_name(name))
		fault(review, "the name cannot be typed as a term; use letters, digits and _ . -");
}

static void check_overlaps(struct review *review, const struct pmu_field *field)
{
	const struct pmukit_pmu *pmu = review->pmu;

	for (const struct pmu_field *other = pmu->fields.items; other < field; other++) {
		u64 shared = other->format.mask & field->format.mask;

		if (shared && other->format.word == field->format.word)
			note(review, "overlaps '%s' in bits 0x%" PRIx64 " of %s, which is legal",
			     other->name, shared, attr_word_name(field->format.word));
	}
}

static void check_field(struct review *review, const struct pmu_field *field)
{
	struct pmukit_error err;
	struct format format;
	u64 code;

	look_at(review, "format/", field->name);
	if (format_parse(&format, field->text, &err))
		fault(review, "'%.80s' does not parse: %s", field->text, err.message);
	else if (!strncmp(field->text, "attr", strlen("attr")))
		note(review, "perf 7.3 does not read attrN formats, and finds no bits in this one");
	check_name(review, field->name);
	if (format_width(&format) == 1 && is_raw_code(field->name, &code))
		fault(review,
		      "as a bare term it is hidden by the raw code 0x%" PRIx64 "; rename it", code);
	check_overlaps(review, field);
}

/* This library is kinder than perf, but a driver has to suit both. */
static void check_strictly(struct review *review, const struct terms *terms)
{
	array_for_each(term, terms) {
		const char *name = term->name.text;

		if (!term->is_sink && !is_builtin(name, false) &&
		    !pmu_exact_field(review->pmu, name))
			fault(review, "perf refuses the term '%s'; spell a field or a word exactly",
			      name);
	}
}

/* Give each of the alias's parameters the value 0, as a user would have to. */
static int try_alias(struct pmukit_pmu *pmu, const struct pmu_alias *alias,
		     const struct terms *terms, struct pmukit_error *err)
{
	struct pmukit_event *event = event_new(pmu);
	struct token name = { .text = alias->name };
	struct terms arguments = {};
	int ret = event && array_reserve(&arguments, terms->nr) ? 0 : error_nomem(err);

	for (size_t i = 0; !ret && i < terms->nr; i++) {
		if (term_is_parameter(&terms->items[i]))
			arguments.items[arguments.nr++] = (struct term){
				.name = terms->items[i].name,
				.value.text = "0",
				.is_number = true,
			};
	}
	if (!ret)
		ret = event_apply_terms(event, &arguments, &name, err);
	array_free(&arguments);
	event_free(event);
	return ret;
}

static int check_terms(struct review *review, const struct pmu_alias *alias,
		       struct pmukit_error *err)
{
	struct terms terms = {};
	struct scanner scanner;
	int ret = scan_start(&scanner, alias->terms, err);

	if (!ret)
		ret = scan_terms(&scanner, &terms, '\0');
	if (!ret)
		ret = try_alias(review->pmu, alias, &terms, err);
	if (!ret)
		check_strictly(review, &terms);
	array_free(&terms);
	scan_end(&scanner);
	return ret;
}

static void check_alias(struct review *review, struct pmu_alias *alias)
{
	struct pmukit_error err;

	look_at(review, "events/", alias->name);
	if (strpbrk(alias->name, "abcdefghijklmnopqrstuvwxyz") &&
	    strpbrk(alias->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		fault(review, "perf does not find an alias in mixed case; use lower or upper case");
	check_name(review, alias->name);
	if (pmu_exact_field(review->pmu, alias->name))
		note(review, "the field of this name comes first; write event=%s", alias->name);
	if (pmu_load_alias(review->pmu, alias, &err) || check_terms(review, alias, &err))
		fault(review, "the alias fails: %s", err.message);
}

static void check_cap(struct review *review, const struct pmu_cap *cap)
{
	struct pmukit_error err;
	char path[PATH_MAX], *text;
	size_t size;

	look_at(review, "caps/", cap->name);
	snprintf(path, sizeof(path), "%s/" SYSFS_PMUS "/%s/%s", review->pmu->sysfs->root,
		 review->pmu->name, review->file);
	text = file_read(AT_FDCWD, path, SYSFS_MAX_FILE, &size, &err);
	if (!text)
		fault(review, "%s", err.message);
	else if (!size || text[size - 1] != '\n')
		fault(review, "no newline at the end, so perf drops the last character; add one");
	else if (size > MAX_CAP)
		fault(review, "%zu bytes long, of which perf keeps %d", size, MAX_CAP);
	free(text);
}

static void check_cpus(struct review *review, const char *file)
{
	char *text = pmu_read(review->pmu, NULL, "%s", file);
	struct pmukit_error err;
	struct cpus cpus = {};

	look_at(review, "", file);
	if (text && cpus_parse(&cpus, text, &err))
		fault(review, "'%.80s' is not a list of CPUs: %s", text, err.message);
	free(text);
}

void pmu_check(struct pmukit_pmu *pmu, finding_fn *report, void *context)
{
	struct review review = { .pmu = pmu, .report = report, .context = context, .file = "type" };
	struct pmukit_error err;

	if (pmu_load(pmu, &err)) {
		fault(&review, "%s", err.message);
		return;
	}
	check_cpus(&review, "cpumask");
	check_cpus(&review, "cpus");
	array_for_each(field, &pmu->fields)
		check_field(&review, field);
	array_for_each(alias, &pmu->aliases)
		check_alias(&review, alias);
	array_for_each(cap, &pmu->caps)
		check_cap(&review, cap);
}
