#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The page of a busy server's recording: its size, and how soon a browser opens it and answers.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

make_fleet 2000000 fleet.data
pmukit report fleet.data --html fleet.html 2>/dev/null
size=$(wc -c <fleet.html)
HOME=$PWD node "$SELFTESTS/bench/page.mjs" fleet >times.txt

printf '%-40s %11s %11s %9s\n' 'The page, in Chromium' '' 'its thread' under
printf '%-40s %8d kB %11s %6d MB' size $((size / 1000)) '' 10
verdict "size < 10000000"
while read -r elapsed busy step; do
	limit=200
	[[ $step != open ]] || limit=2000
	printf '%-40s %8d ms %8d ms %6d ms' "$step" "$elapsed" "$busy" "$limit"
	verdict "elapsed < limit"
done <times.txt
finish
