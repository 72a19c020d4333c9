#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The page of "pmukit report --html", in a real browser.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/reports/browser.sh
. "$SELFTESTS/host/reports/browser.sh"

INPUTS=$SELFTESTS/host/reports
HOSTILE='</script><img src=x onerror=alert(1)><!--'

teardown() {
	browser_stop
}

# make_page TRACE NAME [OPTION...]: the function NAME gets a hostile name of the same length.
make_page() {
	local stand_in=${HOSTILE//?/x}

	sed "s/\b$2\b/$stand_in/" "$INPUTS/$1.trace" | pmukit asm - -o perf.data
	sed -i "s|$stand_in|$HOSTILE|" "$(grep -l "$stand_in" -- *)"
	pmukit report perf.data --html "$1.html" "${@:3}"
}

expect_page() {
	evaluate "$1"
	expect_eq "$value" "$2" "$1"
}

expect_first_column() {
	expect_page '[...document.querySelectorAll("td:first-child")].map(n => n.textContent).join()' "$1"
}

check_spe_page() {
	browser_open planted.html
	expect_first_column "parse,$HOSTILE,lookup,count_hit,count_miss,take_lock"
	click 'th button' 'Mean lat'
	expect_first_column "lookup,take_lock,count_hit,count_miss,parse,$HOSTILE"
	click 'th button' 'Mean lat'
	expect_first_column "$HOSTILE,parse,count_miss,count_hit,take_lock,lookup"
	click input ''
	browser Input.insertText '{"text":"COUNT_"}'
	expect_first_column count_miss,count_hit
	click 'nav button' 'Shared cache lines'
	expect_first_column 0x420040,0x420040
	expect_page 'document.querySelectorAll("#timeline svg").length' 2
	expect_page 'document.querySelector("#timeline .loss").textContent.split(": ")[1]' 'loss (collision)'
	expect_page 'document.querySelectorAll(".charts svg").length' 4
	expect_page 'document.querySelector("section").textContent.includes("Simulated")' true
	expect_page 'document.images.length' 0
}

check_etm_page() {
	local frames='[...document.querySelectorAll("#flame button")].map(n => n.textContent).join()'

	browser_open calls.html
	expect_page "$frames" "all,app,main,work,$HOSTILE,finish,crash"
	click '#flame button' work
	expect_page "$frames" "main,app,all,work,$HOSTILE"
	expect_first_column 2000,2000
	expect_page 'document.images.length' 0
}

test_in_a_browser() {
	make_page planted checksum
	make_page calls leaf --last 2
	browser_start
	check_spe_page
	check_etm_page
	expect_eq "$(grep -E '"method":"(Log|Runtime\.(console|exception)|Page\.javascript)' browser.log)" \
		"" "the console"
	expect_eq "$(jq -r 'select(.method == "Network.requestWillBeSent") | .params.request.url' \
		browser.log | grep -v '^data:' | xargs)" "file://$PWD/planted.html file://$PWD/calls.html" requests
}

test_size_follows_the_rows_and_not_the_trace() {
	local records

	for records in 1000 100000; do
		printf 'trace spe\nrepeat %d i\nload 0x1000+i%%50*4 lat=i%%100\ndone\n' "$records" |
			pmukit asm - -o perf.data
		pmukit report perf.data --html "$records.html"
	done
	(($(wc -c <100000.html) < $(wc -c <1000.html) * 11 / 10)) || fail "$(wc -c ./*.html)"
	pmukit report perf.data --html again.html -j 7
	cmp 100000.html again.html
}

run_tests
