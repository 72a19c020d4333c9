#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# pmukit diff: matching across rebuilds, and telling change from noise.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# changes COLUMNS OPTION...
changes() {
	pmukit diff before.data after.data --format json "${@:2}" 2>/dev/null | pick "$1"
}

# samplings SEED RECORDS PERCENT FILE...: in each file, random draws from one profile. f0 has PERCENT
# of it, and 99 other functions have ever less. A tenth of the loads miss.
samplings() {
	local file

	awk -v seed="$1" -v records="$2" -v percent="$3" -v files="${*:4}" 'BEGIN {
		srand(seed)
		for (n = split(files, names); n; n--) {
			split("", counts)
			for (i = 0; i < records; i++) {
				draw = rand()
				counts[2 * (rand() * 100 < percent ? 0 : 1 + int(99 * draw ^ 4)) + (rand() < 0.1)]++
			}
			out = names[n] ".trace"
			print "trace spe context\nprogram app" >out
			for (f = 0; f < 100; f++)
				print "function f" f "\nldr" >out
			print "thread 1 app\nmap app" >out
			for (c in counts)
				print "repeat " counts[c] "\nload f" int(c / 2) " events=l1d-access" \
					(c % 2 ? ",l1d-refill lat=90" : " lat=4") "\ndone" >out
			close(out)
		}
	}'
	for file in "${@:4}"; do
		pmukit asm "$file.trace" -o "$file.data"
	done
}

test_noise_is_seldom_marked() {
	local pair marked=0

	samplings 1 5000 10 {before,after}{1..200}
	for pair in {1..200}; do
		pmukit diff "before$pair.data" "after$pair.data" --format csv -n 1 >top
		expect_eq "$(wc -l <top)" 2
		# Marked rows come first, and the last column says what changed.
		[[ $(<top) == *, ]] || marked=$((marked + 1))
	done
	note "a change was marked in $marked of 200 pairs"
	((marked <= 10)) || fail "too many"
}

test_finds_a_rise_from_10_to_12_percent() {
	samplings 2 100000 10 before
	samplings 3 100000 12 after
	expect_match "$(changes symbol,significant,changed,change_pct -n 1)" '^f0 1 share (1\.[6-9]|2)'
	expect_failure 1 "share of f0 app rose by [12]" pmukit diff before.data after.data --fail-above 1
	pmukit diff before.data after.data --fail-above 2.5
	pmukit diff after.data before.data --fail-above 1
}

test_a_large_rise_within_noise_passes_the_gate() {
	samplings 4 50 10 before
	samplings 5 50 20 after
	expect_match "$(changes change_pct,significant | head -n 1)" '^-?([6-9]|[1-9][0-9]) 0'
	pmukit diff before.data after.data --fail-above 0
}

# The second build has another name, directory, order of functions, pid and clone suffix.
assemble_builds() {
	pmukit asm - -o before.data <<-EOF
		trace spe context
		program old build-id=01
		  function parse.isra.0
		    line 5 /build/1/parse.c
		    ldr
		  function lookup
		    line 9
		    ldr
		  function copy
		    line 20
		    ldr
		thread 100 server
		map old
		repeat 500
		  load parse.isra.0 lat=5 events=l1d-access
		  load parse.isra.0 lat=5 events=l1d-access
		  load lookup lat=200 events=l1d-access,l1d-refill
		  load copy lat=5 events=l1d-access
		done
	EOF
	pmukit asm - -o after.data <<-EOF
		trace spe context
		program new pie build-id=02
		  function move
		    line 30 /build/2/parse.c
		    ldr
		  function lookup
		    line 9
		    ldr
		  function parse
		    line 5
		    ldr
		thread 200 server
		map new at=0x7000000
		repeat 250
		  load parse lat=5 events=l1d-access time=9000000
		  load parse lat=5 events=l1d-access
		  load lookup lat=6 events=l1d-access
		  load move lat=5 events=l1d-access
		done
	EOF
}

test_rows_match_by_name() {
	assemble_builds
	expect_lines "$(changes symbol,before,after,change_pct,significant,status,changed)" \
		"copy 500 0 -25 1 gone share" "move 0 250 25 1 new share" \
		"lookup 500 250 0 0 - latency l1" "parse 1000 500 0 0 - -"
	expect_eq "$(changes mean_lat_before,mean_lat_after,l1_miss_pct_before,l1_miss_pct_after \
		--symbol lookup)" "200 6 100 0"
	expect_lines "$(changes line,before,after --by line | tail -n 2)" "9 500 250" "5 1000 500"
	expect_eq "$(changes symbol,before,after --by instruction | tail -n 1)" "parse 1000 500"
	expect_eq "$(changes comm,before,after --by thread)" "server 2000 1000"
	expect_eq "$(changes before,after --by time --interval 1s)" "2000 1000"
	expect_lines "$(changes dso,status --by program)" "old gone" "new new"
}

test_text_and_csv() {
	local width

	assemble_builds
	COLUMNS=80 pmukit diff before.data after.data >text
	expect_match "$(<text)" "-25.00 +gone.*\\+25.00 +new.*200.00 +6.00.*latency l1 +lookup.*3 rows changed. Fisher"
	for width in 70 90 100 110; do
		COLUMNS=$width pmukit diff before.data after.data | grep Change >titles
		expect_eq "$(awk '{ print gsub(/efore/, "") - gsub(/fter/, "") }' titles)" 0
	done
	(($(wc -L <text) <= 80)) || fail "too wide: $(<text)"
	expect_lines "$(pmukit diff before.data after.data --format csv | cut -d, -f1-8 | head -n 2)" \
		symbol,dso,before,after,before_pct,after_pct,change_pct,significant \
		copy,old,500,0,25.00,0.00,-25.00,1
}

test_exact_counts_have_no_noise() {
	pmukit asm "$INPUTS/callers.trace" -o before.data
	expect_eq "$(cp before.data after.data && changes significant | sort -u)" 0
	sed 's/program app/program app2/; s/map app/map app2/; s/^    nop$/    nop 2/' \
		"$INPUTS/callers.trace" | pmukit asm - -o after.data
	expect_eq "$(changes symbol,before,after,significant -n 1)" "mix 6 9 1"
}

test_wrong_requests() {
	assemble_builds
	pmukit asm "$INPUTS/calls.trace" -o etm.data
	expect_failure 2 "two recordings" pmukit diff before.data
	expect_failure 2 "points of share" pmukit diff before.data after.data --fail-above much
	expect_failure 1 "cannot compare the SPE trace" pmukit diff before.data etm.data
	expect_failure 1 "after.data has nothing to count" pmukit diff before.data after.data --pid 100
}

run_tests
