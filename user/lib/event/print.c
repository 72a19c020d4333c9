// SPDX-License-Identifier: MIT
/* The way back: from an attribute to an event string. */
#include <ctype.h>

#include "event/build.h"

struct printer {
	union event_attr attr; /* without its type, size and modifiers */
	u64 in_fields[ATTR_WORDS];
	u64 in_rate[ATTR_WORDS];
	struct bytes terms;
	struct bytes modifiers;
	bool failed;
};

static bool is_printable(const char *name)
{
	for (const char *c = name; *c; c++) {
		if (*c == '\'' || (u8)*c < ' ' || *c == 0x7f)
			return false;
	}
	return *name;
}

static const char *quote_for(const char *name)
{
	return is_plain_name(name) && !isdigit((u8)*name) ? "" : "'";
}

static void print_term(struct printer *printer, const char *quote, const char *name, u64 value,
		       bool decimal)
{
	struct bytes *out = &printer->terms;

	printer->failed |= !bytes_printf(out, "%s%s%s%s=", out->nr ? "," : "", quote, name, quote);
	if (decimal || value < 10)
		printer->failed |= !bytes_printf(out, "%" PRIu64, value);
	else
		printer->failed |= !bytes_printf(out, "0x%" PRIx64, value);
}

static void print_fields(struct printer *printer, const struct pmukit_pmu *pmu)
{
	array_for_each(field, &pmu->fields) {
		u64 value = format_get(&field->format, &printer->attr);

		if (!value || !is_printable(field->name))
			continue;
		print_term(printer, is_builtin(field->name, false) ? "'" : quote_for(field->name),
			   field->name, value, false);
		printer->in_fields[field->format.word] |= field->format.mask;
	}
}

static void print_rate(struct printer *printer, bool exact)
{
	const struct perf_event_attr *perf = &printer->attr.perf;
	bool has_period = perf->sample_type & PERF_SAMPLE_PERIOD;

	/* freq= also asks for the period in each sample. */
	if (!perf->sample_period || (exact && perf->freq && !has_period))
		return;
	print_term(printer, "", perf->freq ? "freq" : "period", perf->sample_period, true);
	printer->in_rate[ATTR_PERIOD] = UINT64_MAX;
	printer->in_rate[ATTR_FLAGS] = FORMAT_OF(freq).mask;
	if (perf->freq)
		printer->in_rate[ATTR_SAMPLE_TYPE] = PERF_SAMPLE_PERIOD;
}

/* A whole word comes after period= and freq=, and replaces what they set in it. */
static void print_words(struct printer *printer, bool exact)
{
	for (unsigned int word = 0; word < ATTR_WORDS; word++) {
		u64 rest = printer->attr.words[word] & ~printer->in_fields[word];

		if (rest & ~printer->in_rate[word] &&
		    (exact || memchr(attr_configs, (int)word, NR_CONFIGS)))
			print_term(printer, "", attr_word_name(word), rest, false);
	}
}

static bool print_head(struct printer *printer, const struct pmukit_pmu *pmu, bool exact,
		       struct bytes *out)
{
	struct perf_event_attr *perf = &printer->attr.perf;
	struct common_event common = { .type = perf->type, .config = perf->config };
	const char *name = exact ? NULL : common_event_name(&common);

	printer->attr.words[ATTR_TYPE_AND_SIZE] = 0;
	if (!name && common.type == pmu->type && !pmu->off_sysfs && is_printable(pmu->name)) {
		print_fields(printer, pmu);
		return bytes_printf(out, "%s%s%s", quote_for(pmu->name), pmu->name,
				    quote_for(pmu->name));
	}
	perf->config = 0;
	if (name)
		return bytes_printf(out, "%s", name);
	return bytes_printf(out, "%" PRIu32 ":0x%" PRIx64, common.type, common.config);
}

static char *print_event(const struct pmukit_pmu *pmu, const union event_attr *attr, bool exact)
{
	struct printer printer = { .attr = *attr };
	struct bytes out = {};
	bool ok = modifiers_print(&printer.attr, &printer.modifiers) &&
		  print_head(&printer, pmu, exact, &out);

	print_rate(&printer, exact);
	print_words(&printer, exact);
	if (!ok || printer.failed ||
	    !bytes_printf(&out, "/%s/%s", printer.terms.nr ? (char *)printer.terms.items : "",
			  (char *)printer.modifiers.items))
		array_free(&out);
	array_free(&printer.terms);
	array_free(&printer.modifiers);
	return (char *)out.items;
}

char *attr_describe(const struct pmukit_pmu *pmu, const union event_attr *attr)
{
	return print_event(pmu, attr, false);
}

char *pmukit_event_string(const struct pmukit_pmu *pmu, const struct perf_event_attr *attr,
			  struct pmukit_error *err)
{
	union event_attr whole;
	char *text;

	if (!attr_import(&whole, attr, attr->size ?: PERF_ATTR_SIZE_VER0)) {
		error_set(err, E2BIG, "the attribute uses bytes past the %zu that are known",
			  sizeof(whole.words));
		return NULL;
	}
	text = print_event(pmu, &whole, true);
	if (!text)
		error_nomem(err);
	return text;
}
