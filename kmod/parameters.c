// SPDX-License-Identifier: GPL-2.0
/* The PMUs that module parameters ask for. */
#ifdef TPMU_COMPAT
#undef pr_fmt
#endif
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "core.h"

static char *models[8];
static int nr_models;
module_param_array(models, charp, &nr_models, 0444);
MODULE_PARM_DESC(models, "Add the usual PMU of each of these models: core, uncore, spe, etm");

static const char *pmus[TEST_PMU_MAX_PMUS];
static unsigned int nr_pmus;

static int add_pmu_parameter(const char *text, const struct kernel_param *parameter)
{
	if (nr_pmus == ARRAY_SIZE(pmus))
		return -ENOSPC;
	/* The kernel's own command line lasts, and is parsed before anything can be allocated. */
	pmus[nr_pmus] = IS_BUILTIN(CONFIG_TEST_PMU) ? text : kstrdup(text, GFP_KERNEL);
	if (!pmus[nr_pmus])
		return -ENOMEM;
	nr_pmus++;
	return 0;
}

static void free_pmu_parameters(void *unused)
{
	while (nr_pmus)
		kfree(pmus[--nr_pmus]);
}

static const struct kernel_param_ops pmu_parameter_ops = {
	.set = add_pmu_parameter,
	.free = free_pmu_parameters,
};
module_param_cb(pmu, &pmu_parameter_ops, NULL, 0);
#define PMU_TERMS \
	"name=N;model=M;format=F=SPEC;alias=A=TERMS;cap=C=TEXT;file=F=TEXT;option=K=V;rate=TERMS:N;counters=N;cpus=LIST;scramble=SEED;strict"
MODULE_PARM_DESC(pmu, "Add a PMU; may be repeated: " PMU_TERMS);

static int parse_term(struct tpmu_description *description, char *term, struct tpmu_refusal *why)
{
	const char *key = strim(strsep(&term, "="));
	const char *value = term ? strim(term) : NULL;
	int list = match_string(tpmu_list_keys, TPMU_NR_LISTS, key);

	if (!value && !strcmp(key, "strict")) {
		description->strict = true;
	} else if (!value) {
		if (*key)
			return tpmu_explain(why, -EINVAL, "'%.80s' is not KEY=VALUE", key);
	} else if (list >= 0) {
		return tpmu_description_add(description, list, value, why);
	} else if (!strcmp(key, "name")) {
		description->name = value;
	} else if (!strcmp(key, "model")) {
		description->model = value;
	} else if (!strcmp(key, "cpus")) {
		description->cpus = value;
	} else if (!strcmp(key, "counters")) {
		if (kstrtou32(value, 10, &description->counters) || !description->counters)
			return tpmu_explain(why, -EINVAL,
					    "counters '%.80s' is not a number above 0", value);
	} else if (!strcmp(key, "scramble")) {
		description->scramble = true;
		if (tpmu_parse_u64(value, &description->seed))
			return tpmu_explain(why, -EINVAL, "seed '%.80s' is not a number", value);
	} else {
		return tpmu_explain(why, -EINVAL, "'%.80s' is not a key that takes a value", key);
	}
	return 0;
}

static int create_from_text(struct tpmu_description *description, const char *text,
			    struct tpmu_refusal *why)
{
	char *copy = kstrdup(text, GFP_KERNEL), *rest = copy;
	int err = 0;

	if (!copy)
		return tpmu_explain(why, -ENOMEM, "out of memory");
	memset(description, 0, sizeof(*description));
	while (rest && !err)
		err = parse_term(description, strsep(&rest, ";"), why);
	if (!err)
		err = tpmu_create(description, why);
	kfree(copy);
	return err;
}

/* A model's usual PMU gives way to a fuller description with the same name. */
static int create_usual(struct tpmu_description *description, const char *name,
			struct tpmu_refusal *why)
{
	const struct tpmu_model *model = tpmu_find_model(name, why);
	bool described;

	if (!model)
		return why->err;
	mutex_lock(&tpmu_lock);
	described = tpmu_find(model->pmu_name);
	mutex_unlock(&tpmu_lock);
	if (described)
		return 0;
	memset(description, 0, sizeof(*description));
	description->name = model->pmu_name;
	description->model = model->name;
	return tpmu_create(description, why);
}

int tpmu_create_from_parameters(void)
{
	struct tpmu_description *description = kvzalloc_obj(*description);
	struct tpmu_refusal why = {};
	int err = 0;

	if (!description)
		return -ENOMEM;
	for (int i = 0; i < nr_pmus && !err; i++)
		err = create_from_text(description, pmus[i], &why);
	if (!err)
		err = create_usual(description, tpmu_generic_model.name, &why);
	for (int i = 0; i < nr_models && !err; i++) {
		if (*models[i])
			err = create_usual(description, models[i], &why);
	}
	if (err)
		pr_err("%s\n", why.text);
	kvfree(description);
	return err;
}
