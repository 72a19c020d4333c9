# SPDX-License-Identifier: GPL-2.0

obj-$(CONFIG_TEST_PMU) += test_pmu.o

# Apart from the live sources, each file calls only into those that are listed before it.
test_pmu-y := description.o names.o files.o scramble.o layout.o hw_events.o terms.o rate.o
test_pmu-y += cut.o fault.o tracer.o stream.o ring.o replay.o
test_pmu-y += context.o sample.o counter.o seen.o event.o
test_pmu-$(CONFIG_TEST_PMU_LIVE) += arm64/breakpoint.o arm64/exclusive.o arm64/follow.o
test_pmu-$(CONFIG_TEST_PMU_LIVE) += arm64/carry.o arm64/etm_sink.o arm64/etm_unit.o
test_pmu-$(CONFIG_TEST_PMU_LIVE) += arm64/etm_live.o
test_pmu-$(CONFIG_TEST_PMU_LIVE) += arm64/spe_history.o arm64/spe_record.o arm64/spe_live.o
test_pmu-y += model_spe.o model_etm.o

test_pmu-y += model_generic.o model_core.o model_uncore.o models.o
test_pmu-y += sysfs.o device.o parameters.o netlink.o main.o

ccflags-y += -I$(src)
