# SPDX-License-Identifier: MIT
# The device-tree binding and its overlays.

BINDING := dts/pmukit,test-pmu.yaml
OVERLAYS := $(patsubst %.dtso,$(BUILD)/%.dtbo,$(wildcard dts/*.dtso))

# dtc and dt-validate report problems, yet end with status 0.
silently = { $(1); } >$@.log 2>&1 && [ ! -s $@.log ] || { cat $@.log >&2; exit 1; }

$(BUILD)/dts/%.dtbo: dts/%.dtso
	$(call say,DTC,$@)
	@mkdir -p $(@D)
	$(Q)$(call silently,dtc -I dts -O dtb -o $@ $<)

# dt-validate does not look inside an overlay, so apply each to an empty tree.
$(BUILD)/dts/%.dtb: $(BUILD)/dts/%.dtbo
	$(Q)echo "/dts-v1/; / {};" | dtc -I dts -O dtb -o $@.empty
	$(Q)fdtoverlay -i $@.empty -o $@ $<

$(BUILD)/dts/example.dtb: $(BINDING)
	@mkdir -p $(@D)
	$(Q)dt-extract-example $< | dtc -q -I dts -O dtb -o $@

$(BUILD)/dts/checked: $(BINDING) $(BUILD)/dts/example.dtb $(OVERLAYS:.dtbo=.dtb)
	$(call say,LINT,dts)
	$(Q)$(call silently,dt-doc-validate -u dts $<)
	$(Q)$(call silently,dt-mk-schema -j -o $@.json dts)
	$(Q)$(call silently,dt-validate -l pmukit -s $@.json $(filter-out $<,$^))
	@touch $@

.PHONY: overlays lint-dts
overlays: $(OVERLAYS) ## the example device-tree overlays, in build/dts
lint-dts: $(BUILD)/dts/checked
