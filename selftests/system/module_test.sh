#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module's device-tree nodes, and the commands of the guide to testing a tool.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_device_tree_describes_as_parameters_and_netlink_do() {
	local name

	for name in sparse arm-trace; do
		dtc -o $name.dtbo "$SELFTESTS/../dts/$name.dtso"
	done
	dtc -o bad.dtbo <<-'EOF'
		/dts-v1/;
		/plugin/;
		&{/} {
			wide {
				compatible = "pmukit,test-pmu";
				pmukit,name = "wide";
				pmukit,formats = "a=config:64";
			};
			nameless { compatible = "pmukit,test-pmu"; };
			taken { compatible = "pmukit,test-pmu"; pmukit,name = "software"; };
		};
	EOF
	cat >script <<-'EOF'
		formats=(event=config:0-7,32-35 mode=config1:1,6-10,44 low_mode=config1:1,6 top=config2:0,63)
		aliases=(loads=event=0x103,mode=0x41 loads.unit=ns)
		printf -v terms ';%s' "${formats[@]/#/format=}" "${aliases[@]/#/alias=}"
		insmod test_pmu.ko "pmu=name=parameters$terms;cap=max_precise=0;cpus=0-1;strict"
		pmukit sim create netlink "${formats[@]/#/--format=}" "${aliases[@]/#/--alias=}" \
			--cap max_precise=0 --cpus 0-1 --strict
		pmukit sim create scrambled --model spe --scramble 7
		same() {
			diff -r -x type -x subsystem -x power /sys/bus/event_source/devices/{"$1","$2"}/
		}
		same sparse parameters
		same sparse netlink
		same arm_spe_0 scrambled
		pmukit sim list --json | jq -r 'map(.name + if .strict then "!" else "" end) | sort | join(" ")'
		pmukit sim destroy sparse
		rmmod test_pmu
		insmod test_pmu.ko
		cat /sys/bus/event_source/devices/sparse/format/mode
		rmmod test_pmu
	EOF
	"$SELFTESTS/vm/run" --overlay sparse.dtbo --overlay bad.dtbo --overlay arm-trace.dtbo \
		--copy script -- bash -e script >out 2>log || fail "$(cat out log)"
	expect_eq "$(xargs <out)" \
		'arm_spe_0 cs_etm netlink! parameters! scrambled sparse! test_pmu config1:1,6-10,44'
	expect_match "$(<log)" "wide: field 'a' has a bad format 'config:64'"
	expect_match "$(<log)" 'nameless: the description gives no name'
	expect_match "$(<log)" "taken: the name 'software' is already registered"
}

test_the_guide_runs() {
	awk '/^```/ { on = $0 == "```sh"; next } on' "$SELFTESTS/../docs/testing-your-tool.md" >guide
	"$SELFTESTS/vm/run" --copy guide -- bash -e -o pipefail guide >out 2>&1 || fail "$(<out)"
	expect_match "$(<out)" 'mode +0x41'
	expect_match "$(<out)" 'open 2 by pid [0-9]+, refused with EINVAL \(bits .*\): mode=0x0 stray:config1=0x1'
	expect_match "$(<out)" '1000 +still/tag=3/'
	expect_match "$(<out)" 'records +1000'
	expect_match "$(<out)" '[Tt]runcated'
	expect_match "$(<out)" '(are|resource) busy'
}

run_tests
