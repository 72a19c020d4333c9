#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The HTML page in a real browser. This makes the pages, and page/checks.mjs has the tests.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/page/recordings.sh
. "$SELFTESTS/host/page/recordings.sh"

if ! command -v chromium >/dev/null || [[ ! -d ${NODE_PATH:-}/playwright-core ]]; then
	ktap_print_header
	ktap_skip_all "needs Chromium, and the page's Node packages in NODE_PATH"
	exit "$KSFT_SKIP"
fi
set -e -o pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

make_pages() {
	local name

	from_trace planted checksum
	from_trace calls leaf
	large_spe
	large_etm
	ticks
	timeless
	samples
	typed typed 1
	typed slower 3
	for name in planted calls large loops ticks timeless samples; do
		pmukit report $name.data --html $name.html
	done
	pmukit report typed.data --html typed.html --with-source
	pmukit report large.data --html filtered.html --cpu 0-1 --op load --time +10500ns, -n 100
	pmukit report planted.data --html nothing.html --cpu 9 || (($? == 1))
	pmukit report planted.data --html asked.html --by symbol,operation
	pmukit report typed.data slower.data --html both.html
	pmukit diff typed.data slower.data --html diff.html
	pmukit diff calls.data loops.data --html flamediff.html
}

# Loss and notes are expected, and are shown only if something failed.
(
	trap '(($? == 0)) || sed "s/^/# /" errors' EXIT
	make_pages 2>errors
)
HOSTILE=$HOSTILE HOME=$work node "$SELFTESTS/host/page/checks.mjs"
