#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module against Linux's own source and a real counting library, and the example server.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

TOP=$SELFTESTS/..

# in_guest OPTION... <SCRIPT: leaves the output in the file "out".
in_guest() {
	cat >script
	"$SELFTESTS/vm/run" --no-pmu --timeout 900 --copy script "$@" -- bash -e -o pipefail script \
		>out 2>&1 || fail "$(<out)"
}

test_clones_of_real_drivers_have_their_files() {
	"$SELFTESTS/system/driver-sysfs" "$("$SELFTESTS/vm/provide" linux-source)" real
	note "$(cd real && for pmu in *; do echo "$pmu: $(find "$pmu/events" -type f | wc -l) aliases;"; done | xargs)"
	in_guest --copy real <<-'EOF'
		shopt -s extglob
		modprobe test_pmu
		for pmu in real/*; do
			pmukit sim clone "$pmu" --rate '*:0' 2>&1 | diff /dev/null -
			mkdir twin
			cp -r "/sys/bus/event_source/devices/${pmu##*/}/"!(uevent|subsystem|power) twin
			rm twin/perf_event_mux_interval_ms twin/caps/{simulated,model}
			rmdir --ignore-fail-on-non-empty twin/caps
			diff -r "$pmu/format" twin/format
			diff -r -x type -x cpus -x cpumask "$pmu" twin
			echo "same: ${pmu##*/} $(cat twin/cpu*s*)"
			rm -r twin
		done
		perf stat -x, -a -e arm_cmn_0/hnf_cache_miss/,imx8_ddr0/read-cycles/ -- \
			pmukit sim add arm_cmn_0 type=5,eventid=1:4242
		pmukit conform --pmu real/imx8_ddr0 --pmu arm_cmn_0 --ladder -- perf stat -a \
			-e imx8_ddr0/axid-read,axi_id=0x1234/,arm_cmn_0/hnf_cache_miss,nodeid=0x48/ true
	EOF
	expect_eq "$(sed -n 's/^same: //p' out | xargs)" \
		'arm_cmn_0 0 armv8_pmuv3_0 0-1 imx8_ddr0 0 smmuv3_pmcg_ff88840 0'
	expect_match "$(<out)" $'\n4242,,arm_cmn_0/hnf_cache_miss/.*\n0,,imx8_ddr0'
	expect_match "$(<out)" "as far as 'in config4'"
}

test_the_server_overlay_counts() {
	dtc -o server.dtbo "$TOP/dts/server.dtso"
	in_guest --overlay server.dtbo <<-'EOF'
		modprobe test_pmu
		perf stat -x, -a -e instructions,mesh_0/hnf_cache_miss/,ddr_0/clockticks/ -- sleep 2 2>&1 |
			awk -F, '{ printf "rate %s %.2g\n", $3, $1 / $4 * 1000 }'
		pmukit sim list armv8_big
	EOF
	expect_eq "$(sed -n 's/^rate //p' out | sort | xargs)" 'armv8_big/instructions/ 7.5e+03'`
		`' armv8_little/instructions/ 1.2e+03 ddr_0/clockticks/ 1.6e+03 mesh_0/hnf_cache_miss/ 25'
	expect_match "$(<out)" counters=6
}

test_the_examples_on_counters_run() {
	awk '/^```/ { on = $0 == "```sh"; next } on' "$TOP/docs/counters.md" | in_guest --package papi-tools
	expect_match "$(<out)" '1234567 +demo/tag=3/'
	expect_match "$(<out)" 'needs more counters'
	expect_match "$(<out)" 'big/cycles'
	expect_match "$(<out)" '3\.00 MiB +ddr/read_bytes/'
	expect_match "$(<out)" 'event is hard-coded on cpu0'
	expect_eq "$(awk '/^PAPI_TOT_CYC/ { cycles = $3 } /^PAPI_TOT_INS/ { printf "%.1f", $3 / cycles }' out)" \
		2.5 "PAPI's instructions for each cycle"
}

# The kernel's generator checks the specification against its schema, and makes a header from it.
test_the_netlink_specification_matches_the_header() {
	local linux

	linux=$("$SELFTESTS/vm/provide" linux-source)
	mkdir specs
	touch MAINTAINERS
	cp "$linux/Documentation/netlink/genetlink-legacy.yaml" .
	cp "$TOP/kmod/test_pmu.yaml" specs
	python3 -B "$linux/tools/net/ynl/pyynl/ynl_gen_c.py" --mode uapi --header \
		--spec "$PWD/specs/test_pmu.yaml" >generated.h
	values() {
		{
			echo 'int main(void) {'
			grep -oP '^\t\KTEST_PMU_(A|CMD|FAULT|TRACE)_(?!UNSPEC|MAX)\w+' "$1" | sort |
				sed 's/.*/printf("& %d\\n", &);/'
			echo '}'
		} | cc -x c -include stdio.h -include "$1" -o values - && ./values
	}
	values generated.h >from-spec
	values "$TOP/include/uapi/test_pmu.h" | diff from-spec -
	expect_match "$(<from-spec)" 'TEST_PMU_A_ONE_IN 39'
}

run_tests
