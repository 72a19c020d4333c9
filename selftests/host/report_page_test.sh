#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The file that "pmukit report --html" writes. report_page_browser_test.sh tests what it shows.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/page/recordings.sh
. "$SELFTESTS/host/page/recordings.sh"

# texts_of PAGE: the names in it, a line each. Its first table has them.
texts_of() {
	sed -n '/octet-stream/ { s/<[^>]*>//g; p; q; }' "$1" | perl -MMIME::Base64 -MCompress::Zlib -ne '
		chomp; print uncompress(decode_base64($_ . "=" x (-length() % 4))) =~ tr/\0/\n/r'
}

test_same_for_any_number_of_workers() {
	local name workers

	large_spe
	large_etm
	for name in large loops; do
		pmukit report $name.data --html one.html -j 1
		for workers in 2 32; do
			pmukit report $name.data --html many.html -j $workers
			cmp one.html many.html
		done
	done
}

test_size_does_not_follow_the_trace() {
	local records

	for records in 100000 500000; do
		printf 'trace spe\nrepeat %d i\nload 0x1000+i%%50*4 lat=i%%100\ndone\n' "$records" |
			pmukit asm - -o perf.data
		pmukit report perf.data --html "$records.html"
	done
	(($(wc -c <500000.html) < $(wc -c <100000.html) * 3 / 2)) || fail "$(wc -c ./*.html)"
}

test_memory_does_not_follow_the_processes() {
	local runs peaks=()

	for runs in 400 1000; do
		pmukit asm - -o perf.data <<-EOF
			trace etm context timestamps
			program compiler
			$(for i in {1..2000}; do printf 'function f%d\nb f%d\n' "$i" $((i % 2000 + 1)); done)
			repeat $runs i
			thread 100+i compiler
			switch 100+i
			map compiler
			start f1
			timestamp
			atoms $(printf 'E%.0s' {1..2000})
			aux
			done
		EOF
		command time -f %M -o peak pmukit report perf.data -j 2 --html page.html
		peaks+=("$(<peak)")
	done
	note "peaks of ${peaks[*]} kB"
	((peaks[1] < 2 * peaks[0]))
}

test_source_only_when_asked_for() {
	typed typed 1
	pmukit report typed.data --html page.html
	texts_of page.html >without
	pmukit report typed.data --html page.html --with-source
	texts_of page.html >with
	expect_eq "$(grep -c '^price_of$' without)" 1 "names"
	expect_eq "$(grep -c secret with) $(cat without page.html | grep -c secret)" "1 0" "lines of source"
	expect_failure 2 "only with --html" pmukit report typed.data --with-source
}

run_tests
