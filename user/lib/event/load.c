// SPDX-License-Identifier: MIT
/* Reading a PMU's directory. Only "type" must be there, and a bad file spoils only itself. */
#include <locale.h>
#include <math.h>

#include "event/sysfs.h"

/* NULL in @text if the file cannot be read; fails only if memory ran out. */
static int read_optional(const struct pmukit_pmu *pmu, const char *folder, const char *name,
			 char **text, struct pmukit_error *err)
{
	struct pmukit_error failure;

	*text = pmu_read(pmu, &failure, "%s/%s", folder, name);
	return !*text && failure.code == ENOMEM ? error_nomem(err) : 0;
}

static int load_field(struct pmukit_pmu *pmu, const char *name, struct pmukit_error *err)
{
	char *text;
	int ret = read_optional(pmu, "format", name, &text, err) ?:
			  pmu_add_field(pmu, name, text ?: "", err);

	free(text);
	return ret;
}

static int load_alias_name(struct pmukit_pmu *pmu, const char *name, struct pmukit_error *err)
{
	static const char *const details[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(name, '.');
	struct pmu_alias *alias;

	for (size_t i = 0; dot && i < ARRAY_SIZE(details); i++) {
		if (!strcmp(dot, details[i]))
			return 0;
	}
	alias = array_add(&pmu->aliases);
	if (alias)
		alias->name = strdup(name);
	return alias && alias->name ? 0 : error_nomem(err);
}

static int load_cap(struct pmukit_pmu *pmu, const char *name, struct pmukit_error *err)
{
	struct pmu_cap *cap = array_add(&pmu->caps);

	if (cap)
		cap->name = strdup(name);
	if (!cap || !cap->name)
		return error_nomem(err);
	return read_optional(pmu, "caps", name, &cap->value, err);
}

static int load_folder(struct pmukit_pmu *pmu, const char *folder,
		       int (*load)(struct pmukit_pmu *, const char *, struct pmukit_error *),
		       struct pmukit_error *err)
{
	struct names names;
	int ret = pmu_list(pmu, &names, err, "%s", folder);

	if (ret == -ENOENT || ret == -ENOTDIR)
		return 0;
	for (size_t i = 0; !ret && i < names.nr; i++)
		ret = load(pmu, names.items[i], err);
	names_free(&names);
	return ret;
}

static void load_cpus(struct pmukit_pmu *pmu, const char *file)
{
	if (sysfs_read_cpus(pmu->sysfs, &pmu->cpus, NULL, SYSFS_PMUS "/%s/%s", pmu->name, file))
		pmu->cpus = (struct cpus){};
}

static int load_directory(struct pmukit_pmu *pmu, struct pmukit_error *err)
{
	u64 type;
	int ret = pmu_read_u64(pmu, &type, err, "type");

	if (ret)
		return ret;
	if (type > UINT32_MAX)
		return error_set(err, ERANGE, "its type, %" PRIu64 ", is over 32 bits", type);
	pmu->type = type;
	pmu->has_cpumask = pmu_has_file(pmu, "cpumask");
	pmu->is_core = pmu_has_file(pmu, "cpus") || !strcmp(pmu->name, "cpu") ||
		       !strcmp(pmu->name, "cpum_cf");
	load_cpus(pmu, "cpumask");
	if (!cpus_count(&pmu->cpus))
		load_cpus(pmu, "cpus");
	ret = read_optional(pmu, ".", "alias", &pmu->second_name, err);
	if (!ret)
		ret = load_folder(pmu, "format", load_field, err);
	if (!ret)
		ret = load_folder(pmu, "events", load_alias_name, err);
	return ret ?: load_folder(pmu, "caps", load_cap, err);
}

int pmu_load(struct pmukit_pmu *pmu, struct pmukit_error *err)
{
	if (!pmu->loaded) {
		pmu->failure = malloc(sizeof(*pmu->failure));
		if (!pmu->failure)
			return error_nomem(err);
		pmu->loaded = true;
		if (!load_directory(pmu, pmu->failure)) {
			free(pmu->failure);
			pmu->failure = NULL;
		}
	}
	if (!pmu->failure)
		return 0;
	return error_set(err, pmu->failure->code == ENOENT ? ENODEV : pmu->failure->code,
			 "PMU '%s' is unusable: %s", pmu->name, pmu->failure->message);
}

static int load_scale(const struct pmukit_pmu *pmu, struct pmu_alias *alias,
		      struct pmukit_error *err)
{
	/* The program that embeds us may have chosen a locale with a decimal comma. */
	locale_t plain;
	char *text, *end;
	int ret = 0;

	alias->scale = 1;
	if (!pmu_has_file(pmu, "events/%s.scale", alias->name))
		return 0;
	text = pmu_read(pmu, NULL, "events/%s.scale", alias->name);
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain) {
		free(text);
		return error_nomem(err);
	}
	if (text)
		alias->scale = strtod_l(text, &end, plain);
	if (!text || end == text || *end || !isfinite(alias->scale))
		ret = error_set(err, EINVAL, "%s/events/%s.scale does not hold a number", pmu->name,
				alias->name);
	freelocale(plain);
	free(text);
	return ret;
}

int pmu_load_alias(const struct pmukit_pmu *pmu, struct pmu_alias *alias, struct pmukit_error *err)
{
	struct pmukit_error failure;
	int ret;

	if (alias->loaded)
		return 0;
	ret = load_scale(pmu, alias, err);
	if (ret)
		return ret;
	alias->terms = pmu_read(pmu, &failure, "events/%s", alias->name);
	if (!alias->terms)
		return error_set(err, failure.code, "%s", failure.message);
	alias->unit = pmu_read(pmu, NULL, "events/%s.unit", alias->name);
	alias->per_pkg = pmu_has_file(pmu, "events/%s.per-pkg", alias->name);
	alias->snapshot = pmu_has_file(pmu, "events/%s.snapshot", alias->name);
	alias->loaded = true;
	return 0;
}
