# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Constructed trees for shell tests: sys/ and proc/ in the working directory.

PMUS=sys/bus/event_source/devices
export SYSFS_PATH=sys

# put FILE LINE [FILE LINE]...
put() {
	while (($#)); do
		mkdir -p "${1%/*}"
		printf '%s\n' "$2" >"$1"
		shift 2
	done
}

# put_pmu NAME [FILE LINE]...
put_pmu() {
	local directory=$PMUS/$1 i

	put "$directory/type" 20
	for ((i = 2; i < $#; i += 2)); do
		put "$directory/${!i}" "${*:i+1:1}"
	done
}

put_sample_pmu() {
	put_pmu demo_0 format/event config:0-7 format/mode config1:1,6-10,44 format/top config4:63 \
		events/energy event=2 events/energy.scale 0.5 events/energy.unit Joules \
		caps/depth 16 cpumask 0-1,4 alias other sinks/etr0 0x1
}
