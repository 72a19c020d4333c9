// SPDX-License-Identifier: MIT
/*
 * From terms to an attribute, in perf's stages: the alias is replaced by its terms, then whole
 * words and other built-in terms apply from left to right, and then named fields do.
 */
#include <strings.h>

#include "event/build.h"

/* A term, and what it means on this PMU: a field, a common event, a sink, or else a built-in. */
struct step {
	struct term term;
	enum pmukit_setter setter;
	const struct pmu_field *field;
	bool is_common;
	struct common_event common;
	bool spent; /* it gave its value to a parameter */
};

struct build {
	struct pmukit_event *event;
	struct pmukit_error *err;
	ARRAY(struct step) steps;
	struct token alias; /* as it was typed; no text until there is one */
	struct scanner alias_scanner;
	/* For each field, the first step that gives it a number. Made for the first parameter. */
	struct step **arguments;
};

/* Point at @term, or at the alias that it came from. */
static int blame(struct build *build, const struct term *term, enum pmukit_setter setter, int ret)
{
	const struct pmu_alias *alias = build->event->alias;

	if (ret && setter == PMUKIT_SET_BY_ALIAS) {
		error_prefix(build->err, "in alias '%s' (%.200s): ", alias->name, alias->terms);
		error_locate(build->err, build->alias.column);
	} else if (ret) {
		error_locate(build->err, ret == -ENOENT || !term->value.text ? term->name.column :
									       term->value.column);
	}
	return ret;
}

bool pmu_has_event(const struct pmukit_pmu *pmu, const char *name)
{
	struct common_event common;

	return pmu_alias(pmu, name) ||
	       (common_event_find(name, &common) && common_event_suits(&common, pmu));
}

/* The part of @term that names an alias, or NULL. */
static const struct token *alias_named(const struct pmukit_pmu *pmu, const struct term *term)
{
	const char *name = term->name.text;

	if (term->is_sink)
		return NULL;
	if (term->value.text) {
		bool is_event = !term->is_number && !strcasecmp(name, "event");

		return is_event && pmu_has_event(pmu, term->value.text) ? &term->value : NULL;
	}
	if ((!term->name.quoted && is_builtin(name, false)) || pmu_exact_field(pmu, name))
		return NULL;
	return pmu_has_event(pmu, name) ? &term->name : NULL;
}

/* Quotes reach a field that a built-in term or a raw code would hide. */
static int resolve(const struct pmukit_pmu *pmu, struct step *step, struct pmukit_error *err)
{
	struct term *term = &step->term;
	const char *name = term->name.text;
	bool plain = !term->name.quoted, near_builtin;

	if (term->is_sink || (plain && is_builtin(name, false)))
		return 0;
	if (plain && !term->value.text && is_raw_code(name, &term->number)) {
		term->name.text = "config";
		return 0;
	}
	step->field = pmu_field(pmu, name);
	if (step->field && !strcmp(step->field->name, name))
		return 0;
	near_builtin = plain && is_builtin(name, true);
	if (near_builtin && step->field)
		return error_set(
			err, ENOENT,
			"'%s' could be the field '%s' or a built-in term; match the case of one",
			name, step->field->name);
	if (near_builtin || step->field)
		return 0;
	if (pmu_alias(pmu, name))
		return error_set(err, ENOENT, "'%s' is an alias, which %s", name,
				 term->value.text ? "takes no value" : "another alias cannot use");
	return no_such_field(pmu, name, true, err);
}

static int add_step(struct build *build, const struct term *term, enum pmukit_setter setter)
{
	struct step *step = array_add(&build->steps);

	if (!step)
		return error_nomem(build->err);
	step->term = *term;
	step->setter = setter;
	return blame(build, term, setter, resolve(build->event->pmu, step, build->err));
}

static int add_common_event(struct build *build, const char *name)
{
	struct step *step = array_add(&build->steps);

	if (!step)
		return error_nomem(build->err);
	step->setter = PMUKIT_SET_BY_ALIAS;
	step->is_common = common_event_find(name, &step->common);
	return 0;
}

static int add_alias_terms(struct build *build, const struct pmu_alias *alias)
{
	struct terms terms = {};
	int ret = scan_start(&build->alias_scanner, alias->terms, build->err);

	if (!ret)
		ret = scan_terms(&build->alias_scanner, &terms, '\0');
	blame(build, NULL, PMUKIT_SET_BY_ALIAS, ret);
	for (size_t i = 0; !ret && i < terms.nr; i++)
		ret = add_step(build, &terms.items[i], PMUKIT_SET_BY_ALIAS);
	array_free(&terms);
	return ret;
}

static int add_alias(struct build *build, const struct token *name)
{
	struct pmukit_event *event = build->event;
	struct pmu_alias *alias = pmu_alias(event->pmu, name->text);
	int ret;

	if (build->alias.text)
		return error_at(build->err, name->column, EINVAL,
				"an event takes one alias, but has '%s' and '%s'; make two events",
				build->alias.text, name->text);
	build->alias = *name;
	if (!alias)
		return add_common_event(build, name->text);
	ret = pmu_load_alias(event->pmu, alias, build->err);
	if (ret) {
		error_locate(build->err, name->column);
		return ret;
	}
	event->alias = alias;
	event->scale = alias->scale;
	event->unit = alias->unit ?: "";
	return add_alias_terms(build, alias);
}

static int apply_builtin(struct build *build, const struct step *step)
{
	struct pmukit_event *event = build->event;

	if (step->is_common) {
		common_event_apply(event, &step->common, step->setter);
		return 0;
	}
	if (!step->term.is_sink)
		return builtin_apply(event, &step->term, step->setter, build->err);
	if (!event->sink)
		event->sink = strdup(step->term.name.text);
	return event->sink ? 0 : error_nomem(build->err);
}

static int find_argument(struct build *build, const struct pmu_field *field, struct step **argument)
{
	const struct pmukit_pmu *pmu = build->event->pmu;

	if (!build->arguments) {
		build->arguments = calloc(pmu->fields.nr, sizeof(struct step *));
		if (!build->arguments)
			return error_nomem(build->err);
		for (size_t i = build->steps.nr; i--;) {
			struct step *step = &build->steps.items[i];

			if (step->field && step->term.is_number)
				build->arguments[step->field - pmu->fields.items] = step;
		}
	}
	*argument = build->arguments[field - pmu->fields.items];
	if (!*argument)
		return error_set(build->err, EINVAL, "parameter '%s' needs a value; add %s=NUMBER",
				 field->name, field->name);
	(*argument)->spent = true;
	return 0;
}

static int check_field_term(const struct pmukit_pmu *pmu, const struct step *step,
			    struct pmukit_error *err)
{
	const struct pmu_field *field = step->field;
	const struct term *term = &step->term;
	int ret = pmu_field_check(pmu, field, err);

	if (ret)
		return ret;
	if (!term->is_number || term->number > format_max(&field->format))
		return term_refuse_value(term, format_max(&field->format), err);
	if (!term->value.text && format_width(&field->format) > 1)
		return error_set(err, EINVAL, "'%s' is %u bits wide and needs a value, as in %s=1",
				 field->name, format_width(&field->format), field->name);
	return event_check_value(&field->format, field->name, term->number, err);
}

static int apply_field(struct build *build, struct step *step)
{
	struct pmukit_event *event = build->event;
	const struct format *format = &step->field->format;
	struct step *source = step;
	u64 value;
	int ret = term_is_parameter(&step->term) ? find_argument(build, step->field, &source) : 0;

	if (ret)
		return blame(build, &step->term, step->setter, ret);
	ret = check_field_term(event->pmu, source, build->err);
	if (ret)
		return blame(build, &source->term, source->setter, ret);
	value = source->term.number;
	/* perf replaces a field's bits only on the PMUs for which it has a default config. */
	if (!pmu_is_spe(event->pmu) && !pmu_is_etm(event->pmu))
		value |= format_get(format, &event->attr);
	event_write(event, *format, value, source->setter);
	return 0;
}

static int run_steps(struct build *build)
{
	array_for_each(step, &build->steps) {
		int ret = step->field ? 0 : apply_builtin(build, step);

		if (ret)
			return blame(build, &step->term, step->setter, ret);
	}
	array_for_each(step, &build->steps) {
		int ret = step->field && !step->spent ? apply_field(build, step) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

int event_apply_terms(struct pmukit_event *event, const struct terms *terms,
		      const struct token *alias, struct pmukit_error *err)
{
	struct build build = { .event = event, .err = err };
	int ret = 0;

	for (size_t i = 0; !ret && i < terms->nr; i++) {
		const struct term *term = &terms->items[i];
		const struct token *name = alias_named(event->pmu, term);

		ret = name ? add_alias(&build, name) : add_step(&build, term, PMUKIT_SET_BY_USER);
	}
	if (!ret && alias)
		ret = add_alias(&build, alias);
	if (!ret)
		ret = run_steps(&build);
	scan_end(&build.alias_scanner);
	free(build.arguments);
	array_free(&build.steps);
	return ret;
}
