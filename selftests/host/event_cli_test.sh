#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The list and parse commands, the example, and the comparison with perf.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/sysfs.sh
. "$SELFTESTS/host/sysfs.sh"

test_same_words_as_perf() {
	local result

	need_newest_perf
	result=$(versus_perf "${SEED:-1}" 10 200)
	note "$result"
}

test_list_shows_fields_aliases_and_caps() {
	put_sample_pmu
	expect_eq "$(pmukit list DEMO)" "demo_0: type 20, also named other, CPUs 0-1,4
  field  event    8 bits  config:0-7
  field  mode     7 bits  config1:1,6-10,44
  field  top      1 bit   config4:63
  alias  energy  event=2  (one count is 0.5 Joules)
  cap    depth   16"
	expect_eq "$(SYSFS_PATH=/none pmukit list --json other --sysfs sys |
		jq -c '.[0] | [.type, .fields.mode.width, .fields.top.mask, .aliases.energy.unit, .caps]')" \
		'[20,7,"0x8000000000000000","Joules",{"depth":"16"}]'
	expect_failure 1 "did you mean 'demo_0'" pmukit list dmeo_0
	expect_failure 1 'cannot list /none' pmukit list --sysfs /none
	expect_failure 2 'one PMU' pmukit list a b
}

test_one_odd_pmu_spoils_only_itself() {
	put_sample_pmu
	put "$PMUS/odd/type" nonsense "$PMUS/file" '' "$PMUS/demo_0/format/esc" $'\e[2J'
	mkfifo "$PMUS/demo_0/format/fifo" "$PMUS/demo_0/events/fifo" "$PMUS/demo_0/caps/fifo"
	ln -s nowhere "$PMUS/dangling"
	expect_match "$(pmukit list 2>warnings)" 'fifo +unusable.*mode +7 bits'
	expect_eq "$(grep -c 'is unusable' warnings)" 3
	expect_eq "$(pmukit list --check | grep -c $'\e')" 0
	expect_eq "$(pmukit parse '*/event=1/' --json | jq -r '.[].config')" 0x1
	expect_failure 1 'not a number' pmukit list odd
	rm -r "${PMUS:?}"/*
	expect_failure 0 'there are no PMUs' pmukit list
}

test_real_pmus_can_be_listed_and_checked() {
	unset SYSFS_PATH
	expect_eq "$(pmukit list --json | jq '.[] | select(.name == "software").type')" 1
	# This machine's drivers may have faults.
	expect_match "$(pmukit list --check || true)" '[0-9]+ faults? in [0-9]+ PMUs$'
}

test_check_finds_each_planted_fault() {
	local report finding

	put_sample_pmu
	put "$PMUS/demo_0/format/low" config:0-3 "$PMUS/demo_0/events/par" 'event=?,top'
	expect_match "$(pmukit list --check)" "format/low: note: overlaps 'event'.*0 faults in 1 PMU"
	put_pmu bad format/event config:0-7 format/junk 'config;1' format/high config:64 \
		format/period config1:0-3 format/rad config1:8 'format/a b' config1:9 \
		events/over event=256 events/unknown evnet=1 events/torn event= \
		events/MixedCase event=1 events/name event=1 events/odd event=1 events/odd.scale x events/loud EVENT=1 \
		caps/long "$(printf %0200d 0)" cpumask 3-1
	printf 1 >"$PMUS/bad/caps/short"
	put "$PMUS/typeless/cpus" 0
	report=$(pmukit list --check) && fail 'status 0 with faults'
	for finding in 'format/junk: fault: .* does not parse' 'format/high: fault: .*above 63' \
		'format/period: fault: hidden by the built-in' 'format/rad: fault: .*raw code' \
		'format/a b: fault: .*cannot be typed' 'events/over: fault: .*maximum is 255' \
		"events/unknown: fault: .*did you mean 'event'" 'events/torn: fault: .*expected a value' \
		'events/MixedCase: fault: .*mixed case' 'events/name: fault: hidden' \
		'events/odd: fault: .*scale' 'events/loud: fault: perf refuses' 'caps/long: fault: 201 bytes' \
		'caps/short: fault: no newline' 'cpumask: fault: .*reversed' 'type: fault: .*typeless'; do
		grep -q "/$finding" <<<"$report" || fail "no '$finding' in: $report"
	done
	expect_match "$report" '16 faults in 3 PMUs$'
	expect_eq "$(pmukit list --check bad --json | jq length)" 15
}

test_trees_copied_by_hand_read_the_same() {
	local clean form file

	put_sample_pmu
	clean=$(pmukit list --json && pmukit parse other/energy,mode=0x41/ --json)
	for form in '%s\r\n' '%s' '%s \t \n\n' '\xef\xbb\xbf %s\r'; do
		cp -r sys copy
		while read -r file; do
			# shellcheck disable=SC2059
			printf "$form" "$(<"$file")" >"$file"
		done < <(find copy -type f)
		expect_eq "$(pmukit list --json --sysfs copy &&
			pmukit parse other/energy,mode=0x41/ --json --sysfs copy)" "$clean" "$form"
		rm -r copy
	done
}

test_parse_draws_the_bits_and_their_setters() {
	local ruler='63            48 47            32 31            16 15             0'

	put_sample_pmu
	expect_eq "$(pmukit parse demo/energy,mode=0x41/ --default top=1 --default mode=2)" \
		"demo/energy,mode=0x41/
  PMU demo_0, type 20, attribute of 144 bytes
  one count is 0.5 Joules
  config = 0x2
    $ruler
    ................ ................ ................ ........00000010  event=0x2  alias energy
  config1 = 0x100000000002
    $ruler
    ................ ...1............ ................ .....00000....1.  mode=0x41  user
  config4 = 0x8000000000000000
    $ruler
    1............... ................ ................ ................  top=0x1  default"
}

test_parse_json() {
	put_sample_pmu
	pmukit parse --json --default event=1 --default ' EVENT = 0X2' 'cs,{demo/mode=0,@etr0/,dummy}' >out
	expect_eq "$(jq -c '.[1] | [.pmu, .type, .config, .config4, .user_bits.config, .user_bits.config1,
		.fields, .set_by, .attr[1], .sink, .string]' out)" \
		'["demo_0",20,"0x2","0x0","0x0","0x1000000007c2",{"event":"0x2","mode":"0x0","top":"0x0"},{"event":"default","mode":"user","top":null},"0x2","etr0","demo_0/event=2/"]'
	expect_eq "$(jq -c 'map(.leader)' out)" '[null,1,1]'
}

test_parse_messages() {
	put_sample_pmu
	expect_failure 1 $'did you mean .mode.\\?\n    demo/top,mdoe=1/\n             \\^$' \
		pmukit parse demo/top,mdoe=1/
	expect_failure 1 'the maximum is 127' pmukit parse demo// --default mode=128
	expect_failure 0 "no effect: .*did you mean 'mode'" pmukit parse demo// --default mdoe=1
	expect_failure 0 'covers bits 0x100 of config$' pmukit parse demo/config=0x101/
	expect_failure 2 'FIELD=NUMBER' pmukit parse demo// --default mode=-1
	expect_failure 2 'one event string' pmukit parse
}

test_example_counts() {
	local output

	unset SYSFS_PATH
	expect_failure 1 "did you mean 'task-clock'" count tsak-clock
	if ! output=$(count task-clock:u 2>&1); then
		expect_match "$output" 'not permitted|denied|not implemented'
		skip 'this user may not open events'
	fi
	expect_match "$output" '^task-clock:u: [0-9.]*[1-9][0-9.]* msec$'
}

run_tests
