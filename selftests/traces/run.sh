# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running the checks in a file's comments: "#$" starts a command, and "#>" a line of its output.
# The commands may use the shorthands below, which read perf.data.

# rows FIELDS [OPTION...]: CSV without its header.
rows() {
	pmukit decode perf.data --format csv --fields "$@" 2>/dev/null | tail -n +2
}

# The same, without exceptions and gaps.
ranges() {
	rows "kind,$1" "${@:2}" | sed -n 's/^range,//p'
}

# The text of each SPE packet.
packets() {
	pmukit dump perf.data 2>/dev/null | sed -En 's/^\.  [0-9a-f]{8}: .{48} //p'
}

info() {
	pmukit info perf.data --json 2>/dev/null | jq -r "$1"
}

bytes() {
	info '"\(.trace_bytes) = \(.decoded_bytes) decoded + \(.padding_bytes) padding + " +
		"\(.undecodable_bytes) undecodable"'
}

losses() {
	info '.loss[] | "\(.reason) cpu=\(.cpu) count=\(.count) bytes=\(.bytes)"' | sort
}

# profile FORMAT [OPTION...]
profile() {
	pmukit export perf.data --to "$@" 2>/dev/null
}

status() {
	"$@" >/dev/null 2>&1
	echo $?
}

# A command's standard error.
message() {
	{ "$@" >/dev/null; } 2>&1
}

sum() {
	awk '{ total += $1 } END { print total }'
}

transcript() {
	local command commands

	mapfile -t commands < <(sed -n 's/^#\$ //p' "$1")
	for command in "${commands[@]}"; do
		echo "#\$ $command"
		eval "$command" 2>&1 | sed "s|$PWD/||g; s/^/#> /"
	done
}

# check_commands FILE
check_commands() {
	grep -q '^#\$ ' "$1" || fail "$1 checks nothing"
	diff -u <(grep '^#[$>] ' "$1") <(
		set +e +o pipefail
		trap - ERR
		TRACE=$1 transcript "$1"
	)
}

# run_files FUNCTION FILE...: a test for each file whose name matches $ONLY.
run_files() {
	local file files=()

	for file in "${@:2}"; do
		[[ ! ${file##*/} =~ ${ONLY:-.} ]] || files+=("$file")
	done
	ktap_print_header
	ktap_set_plan "${#files[@]}"
	for file in "${files[@]}"; do
		run_case "$(basename "${file%.*}")" "$1" "$file"
	done
	ktap_finished
}
