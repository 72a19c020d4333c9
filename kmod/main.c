// SPDX-License-Identifier: GPL-2.0
/* Test PMUs with sparse format fields and real AUX buffers: loading and unloading. */
#include <net/genetlink.h>

#include "core.h"

static const struct tpmu_model *const models[] = {
	&tpmu_generic_model,
	&tpmu_spe_model,
	&tpmu_etm_model,
};

const struct tpmu_model *tpmu_find_model(const char *name, struct tpmu_refusal *why)
{
	for (int i = 0; i < ARRAY_SIZE(models); i++) {
		if (!strcasecmp(name, models[i]->name))
			return models[i];
	}
	tpmu_explain(why, -EINVAL, "no model '%.80s': choose generic, spe or etm", name);
	return NULL;
}

static void exit_models(int nr)
{
	while (nr--) {
		if (models[nr] && models[nr]->exit)
			models[nr]->exit();
	}
}

static int __init init_models(void)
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

static int __init tpmu_init(void)
{
	int err = tpmu_names_init() ?: init_models();

	if (err)
		return err;
	err = tpmu_seen_init();
	if (err)
		goto exit_models;
	err = tpmu_driver_register();
	if (err)
		goto exit_seen;
	err = tpmu_create_from_parameters() ?: genl_register_family(&tpmu_family);
	if (!err)
		return 0;

	tpmu_driver_unregister();
exit_seen:
	tpmu_seen_exit();
exit_models:
	exit_models(ARRAY_SIZE(models));
	return err;
}
module_init(tpmu_init);

/* Open events pin the module, so there are none; closing netlink first stops new PMUs. */
static void __exit tpmu_exit(void)
{
	genl_unregister_family(&tpmu_family);
	tpmu_driver_unregister();
	tpmu_seen_exit();
	exit_models(ARRAY_SIZE(models));
}
module_exit(tpmu_exit);

MODULE_DESCRIPTION("Test PMUs with sparse format fields and AUX trace");
MODULE_LICENSE("GPL");
MODULE_INFO(test, "Y");
