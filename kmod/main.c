// SPDX-License-Identifier: GPL-2.0
/* Simulated PMUs for testing perf and its tools: loading and unloading. */
#include <linux/module.h>
#include <net/genetlink.h>

#include "core.h"

static int __init tpmu_init(void)
{
	int err = tpmu_names_init();

	if (err)
		return err;
	err = tpmu_models_init();
	if (err)
		return err;
	err = tpmu_seen_init(&tpmu_family);
	if (err)
		goto exit_models;
	err = tpmu_driver_register();
	if (err)
		goto exit_seen;
	err = tpmu_create_from_parameters();
	if (err)
		goto unregister_driver;
	err = genl_register_family(&tpmu_family);
	if (err)
		goto unregister_driver;
	return 0;

unregister_driver:
	tpmu_driver_unregister();
exit_seen:
	tpmu_seen_exit();
exit_models:
	tpmu_models_exit();
	return err;
}

/* When built in, this must follow perf's sysfs bus and the drivers of real PMUs. */
late_initcall(tpmu_init);

/* Open events pin the module, so there are none; closing netlink first stops new PMUs. */
static void __exit tpmu_exit(void)
{
	genl_unregister_family(&tpmu_family);
	tpmu_driver_unregister();
	tpmu_seen_exit();
	tpmu_models_exit();
}
module_exit(tpmu_exit);

MODULE_DESCRIPTION("Simulated PMUs for testing perf and its tools");
MODULE_LICENSE("GPL");
MODULE_INFO(test, "Y");
