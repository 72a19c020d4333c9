// SPDX-License-Identifier: GPL-2.0
/* The table of models. */
#include "core.h"

static const struct tpmu_model *const models[] = {
	&tpmu_generic_model, &tpmu_core_model, &tpmu_uncore_model, &tpmu_spe_model, &tpmu_etm_model,
};

const struct tpmu_model *tpmu_find_model(const char *name, struct tpmu_refusal *why)
{
	for (int i = 0; i < ARRAY_SIZE(models); i++) {
		if (!strcasecmp(name, models[i]->name))
			return models[i];
	}
	tpmu_explain(why, -EINVAL, "no model '%.80s': choose generic, core, uncore, spe or etm",
		     name);
	return NULL;
}

static void exit_models(int nr)
{
	while (nr--) {
		if (models[nr] && models[nr]->exit)
			models[nr]->exit();
	}
}

int __init tpmu_models_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(models); i++) {
		int err = models[i]->init ? models[i]->init() : 0;

		if (err) {
			exit_models(i);
			return err;
		}
	}
	return 0;
}

void tpmu_models_exit(void)
{
	exit_models(ARRAY_SIZE(models));
}
