// SPDX-License-Identifier: MIT
/* The PMUs under a sysfs root: their order, and which of them a name selects. */
#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "event/sysfs.h"

/* Whether @text is hex digits that number a PMU: "ab" is more likely part of a word. */
static bool is_number(const char *text)
{
	size_t length = strlen(text);

	return length && strspn(text, "0123456789abcdefABCDEF") == length &&
	       (length >= 3 || strspn(text, "0123456789") == length);
}

static size_t stem_length(const char *name)
{
	const char *underscore = strrchr(name, '_');

	return underscore && is_number(underscore + 1) ? (size_t)(underscore - name) : strlen(name);
}

static u64 suffix_number(const char *suffix)
{
	return *suffix ? strtoull(suffix + 1, NULL, 16) : 0;
}

static int compare_pmus(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	size_t a_stem = stem_length(a), b_stem = stem_length(b);
	int order = strncmp(a, b, min(a_stem, b_stem)) ?: cmp_int(a_stem, b_stem);

	if (!order)
		order = cmp_int(suffix_number(a + a_stem), suffix_number(b + b_stem));
	return order ?: strcmp(a, b);
}

static int add_pmus(struct pmukit_sysfs *sysfs, const struct names *names, struct pmukit_error *err)
{
	if (!array_reserve(&sysfs->pmus, names->nr))
		return error_nomem(err);
	array_for_each(name, names) {
		struct pmukit_pmu *pmu = pmu_new(*name, 0);

		if (!pmu)
			return error_nomem(err);
		pmu->sysfs = sysfs;
		pmu->loaded = false;
		sysfs->pmus.items[sysfs->pmus.nr++] = pmu;
	}
	return 0;
}

static int find_pmus(struct pmukit_sysfs *sysfs, struct pmukit_error *err)
{
	struct names names;
	int ret = sysfs_list(sysfs, &names, err, SYSFS_PMUS);

	if (ret)
		return ret;
	array_sort(&names, compare_pmus);
	ret = add_pmus(sysfs, &names, err);
	names_free(&names);
	return ret;
}

const char *sysfs_default_root(void)
{
	const char *root = secure_getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}

struct pmukit_sysfs *pmukit_sysfs_open(const char *root, struct pmukit_error *err)
{
	struct pmukit_sysfs *sysfs = calloc(1, sizeof(*sysfs));

	if (sysfs)
		sysfs->root = strdup(root ?: sysfs_default_root());
	if (!sysfs || !sysfs->root)
		error_nomem(err);
	else if (!find_pmus(sysfs, err))
		return sysfs;
	pmukit_sysfs_close(sysfs);
	return NULL;
}

void pmukit_sysfs_close(struct pmukit_sysfs *sysfs)
{
	if (!sysfs)
		return;
	array_for_each(pmu, &sysfs->pmus)
		pmu_free(*pmu);
	array_free(&sysfs->pmus);
	free(sysfs->root);
	free(sysfs);
}

const char *pmukit_sysfs_pmu_name(const struct pmukit_sysfs *sysfs, size_t index)
{
	return index < sysfs->pmus.nr ? sysfs->pmus.items[index]->name : NULL;
}

struct pmukit_pmu *sysfs_find_exactly(struct pmukit_sysfs *sysfs, const char *name)
{
	array_for_each(pmu, &sysfs->pmus) {
		if (!strcmp((*pmu)->name, name))
			return *pmu;
	}
	array_for_each(pmu, &sysfs->pmus) {
		if (!pmu_load(*pmu, NULL) && (*pmu)->second_name &&
		    !strcmp((*pmu)->second_name, name))
			return *pmu;
	}
	return NULL;
}

int sysfs_find_in_any_case(struct pmukit_sysfs *sysfs, const char *name, struct pmukit_pmu **found,
			   struct pmukit_error *err)
{
	*found = NULL;
	array_for_each(pmu, &sysfs->pmus) {
		const char *second = (*pmu)->second_name;

		if (strcasecmp((*pmu)->name, name) && (!second || strcasecmp(second, name)))
			continue;
		if (*found)
			return error_set(err, ENOENT,
					 "'%s' could be PMU '%s' or '%s'; match the case of one",
					 name, (*found)->name, (*pmu)->name);
		*found = *pmu;
	}
	return 0;
}

int sysfs_no_pmu(const struct pmukit_sysfs *sysfs, const char *name, struct pmukit_error *err)
{
	struct nearest nearest = { .typed = name };

	array_for_each(pmu, &sysfs->pmus)
		nearest_offer(&nearest, (*pmu)->name);
	if (nearest.best)
		return error_set(err, ENOENT, "no PMU is named '%.80s'; did you mean '%s'?", name,
				 nearest.best);
	return error_set(err, ENOENT, "no PMU is named '%.80s'; 'pmukit list' shows those in %s",
			 name, sysfs->root);
}

struct pmukit_pmu *pmukit_sysfs_pmu(struct pmukit_sysfs *sysfs, const char *name,
				    struct pmukit_error *err)
{
	struct pmukit_pmu *pmu = sysfs_find_exactly(sysfs, name);

	if (!pmu && sysfs_find_in_any_case(sysfs, name, &pmu, err))
		return NULL;
	if (!pmu)
		sysfs_no_pmu(sysfs, name, err);
	return pmu && !pmu_load(pmu, err) ? pmu : NULL;
}

static const char *without_uncore(const char *name)
{
	return strncmp(name, "uncore_", strlen("uncore_")) ? name : name + strlen("uncore_");
}

/* Hex digits, with at most one underscore among them or before them. */
static bool is_suffix(const char *text)
{
	const char *underscore = strchr(text, '_');
	size_t digits = 0;
	bool letters = false;

	for (const char *c = text; *c; c++) {
		if (c == underscore && c[1])
			continue;
		if (!isxdigit((u8)*c))
			return false;
		letters |= !isdigit((u8)*c);
		digits++;
	}
	return !letters || digits >= 3;
}

static bool name_matches(const char *name, const char *pattern, bool any_case)
{
	size_t length;

	name = without_uncore(name);
	pattern = without_uncore(pattern);
	length = strlen(pattern);
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, any_case ? FNM_CASEFOLD : 0);
	return !(any_case ? strncasecmp : strncmp)(name, pattern, length) &&
	       is_suffix(name + length);
}

bool pmu_matches(const struct pmukit_pmu *pmu, const char *pattern, bool any_case)
{
	if (pmu->is_core && !strcmp(pattern, "default_core"))
		return true;
	return name_matches(pmu->name, pattern, any_case) ||
	       (pmu->second_name && name_matches(pmu->second_name, pattern, any_case));
}
