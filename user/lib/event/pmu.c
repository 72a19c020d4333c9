// SPDX-License-Identifier: MIT
/* A PMU in memory: its tables, and finding things in them. */
#include "event/name.h"
#include "event/pmu.h"

struct pmukit_pmu *pmu_new(const char *name, u32 type)
{
	struct pmukit_pmu *pmu = calloc(1, sizeof(*pmu));

	if (!pmu)
		return NULL;
	pmu->name = strdup(name);
	if (!pmu->name) {
		free(pmu);
		return NULL;
	}
	pmu->type = type;
	pmu->loaded = true;
	return pmu;
}

int pmu_add_field(struct pmukit_pmu *pmu, const char *name, const char *text,
		  struct pmukit_error *err)
{
	struct pmu_field field = {};
	size_t at = pmu->fields.nr;

	if (at == PMU_MAX_FIELDS)
		return error_set(err, E2BIG, "PMU %s has over %d fields", pmu->name,
				 PMU_MAX_FIELDS);
	field.name = strdup(name);
	field.text = strdup(text);
	if (!field.name || !field.text || !array_add(&pmu->fields)) {
		free(field.name);
		free(field.text);
		return error_nomem(err);
	}
	format_parse(&field.format, text, NULL);
	for (; at && name_order(pmu->fields.items[at - 1].name, name) > 0; at--)
		pmu->fields.items[at] = pmu->fields.items[at - 1];
	pmu->fields.items[at] = field;
	return 0;
}

void pmu_free(struct pmukit_pmu *pmu)
{
	if (!pmu)
		return;
	array_for_each(field, &pmu->fields) {
		free(field->name);
		free(field->text);
	}
	array_for_each(alias, &pmu->aliases) {
		free(alias->name);
		free(alias->terms);
		free(alias->unit);
	}
	array_for_each(cap, &pmu->caps) {
		free(cap->name);
		free(cap->value);
	}
	array_free(&pmu->fields);
	array_free(&pmu->aliases);
	array_free(&pmu->caps);
	free(pmu->second_name);
	free(pmu->failure);
	free(pmu->name);
	free(pmu);
}

const struct pmu_field *pmu_field(const struct pmukit_pmu *pmu, const char *name)
{
	return name_find(&pmu->fields, name);
}

const struct pmu_field *pmu_exact_field(const struct pmukit_pmu *pmu, const char *name)
{
	const struct pmu_field *field = pmu_field(pmu, name);

	return field && !strcmp(field->name, name) ? field : NULL;
}

struct pmu_alias *pmu_alias(const struct pmukit_pmu *pmu, const char *name)
{
	return name_find(&pmu->aliases, name);
}

int pmu_field_check(const struct pmukit_pmu *pmu, const struct pmu_field *field,
		    struct pmukit_error *err)
{
	struct format format;
	int ret = field->format.mask ? 0 : format_parse(&format, field->text, err);

	if (ret)
		error_prefix(err,
			     "field '%s' is unusable, as %s/format/%s holds '%.80s': ", field->name,
			     pmu->name, field->name, field->text);
	return ret;
}

u64 pmu_bits_in_fields(const struct pmukit_pmu *pmu, unsigned int word)
{
	u64 bits = 0;

	array_for_each(field, &pmu->fields) {
		if (field->format.word == word)
			bits |= field->format.mask;
	}
	return bits;
}

bool pmu_is_spe(const struct pmukit_pmu *pmu)
{
	return !strncmp(pmu->name, "arm_spe_", strlen("arm_spe_"));
}

bool pmu_is_etm(const struct pmukit_pmu *pmu)
{
	return !strcmp(pmu->name, "cs_etm");
}

const char *pmukit_pmu_name(const struct pmukit_pmu *pmu)
{
	return pmu->name;
}

uint32_t pmukit_pmu_type(const struct pmukit_pmu *pmu)
{
	return pmu->type;
}

enum pmukit_pmu_kind pmukit_pmu_kind(const struct pmukit_pmu *pmu)
{
	if (pmu->is_core)
		return PMUKIT_PMU_CORE;
	return pmu->has_cpumask ? PMUKIT_PMU_CPUMASK : PMUKIT_PMU_OTHER;
}

int pmukit_pmu_cpu(const struct pmukit_pmu *pmu, size_t index)
{
	cpus_for_each(cpu, &pmu->cpus) {
		if (!index--)
			return cpu;
	}
	return -1;
}

const char *pmukit_pmu_field_name(const struct pmukit_pmu *pmu, size_t index)
{
	return index < pmu->fields.nr ? pmu->fields.items[index].name : NULL;
}

const char *pmukit_pmu_alias_name(const struct pmukit_pmu *pmu, size_t index)
{
	return index < pmu->aliases.nr ? pmu->aliases.items[index].name : NULL;
}

unsigned int pmukit_pmu_field_width(const struct pmukit_pmu *pmu, const char *field)
{
	const struct pmu_field *found = pmu_field(pmu, field);

	return found ? format_width(&found->format) : 0;
}

uint64_t pmukit_pmu_field_mask(const struct pmukit_pmu *pmu, const char *field, unsigned int word)
{
	const struct pmu_field *found = pmu_field(pmu, field);

	if (!found || word >= NR_CONFIGS || found->format.word != attr_configs[word])
		return 0;
	return found->format.mask;
}

const char *pmukit_pmu_cap(const struct pmukit_pmu *pmu, const char *name)
{
	const struct pmu_cap *cap = name_find(&pmu->caps, name);

	return cap ? cap->value : NULL;
}
