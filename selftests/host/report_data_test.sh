#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The reports by inlined function, by data and by type, and a type's layout.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

CROSS=aarch64-linux-gnu-
BASE=0xaaaa00000000

# build FLAG...
build() {
	cat >app.c <<-EOF
		struct order {
			char side;
			long price;
			struct { short day, month; } date;
			unsigned urgent : 1, paid : 1;
			char note[40];
			struct order *next;
			union { int count; float share; };
		};
		struct order first = { 1 };
		struct { long hits, misses; } counters[4];
		int table[100000];
		const int limits[2] = { 1, 2 };
		static inline long price_of(volatile struct order *o) { return o->price; }
		long price(struct order *o) { return price_of(o) + 1; }
		void link(struct order *o) { o->next = 0; }
		char note(struct order *o, long i) { return o->note[i]; }
		long untyped(void *p) { return *(long *)p; }
		void use(void);
		void saves(void) { use(); use(); }
	EOF
	"${CROSS}gcc" -O2 -nostdlib -shared -fPIC -fvisibility=hidden "$@" app.c -o app
}

# at SYMBOL: where it is when the program runs.
at() {
	echo "$BASE+0x$("${CROSS}nm" app | sed -n "s/ . $1\$//p")"
}

# access FUNCTION: its first load or store.
access() {
	"${CROSS}objdump" -d --no-show-raw-insn --disassemble="$1" app |
		sed -En "s/^ *([0-9a-f]+):\t(ld|st).*/$BASE+0x\1/p" | sed -n 1p
}

# The recording has only the mapping of the program's code, and none of its data.
record() {
	printf '%s\n' 'trace spe context' 'thread 1 app' "map $PWD/app at=$BASE size=0x1000" "$@" |
		pmukit asm - -o perf.data
}

# rows COLUMNS OPTION...
rows() {
	pmukit report perf.data --format json "${@:2}" |
		jq -r "[.rows[] | [$1] | map(. // \"-\") | join(\" \")] | join(\",\")"
}

test_by_inline() {
	build -g
	record "load $(access price)" "load $(access price)" "other $(access price)+4"
	expect_eq "$(rows .function,.symbol,.dso,.count --by inline)" "price_of price app 2,price price app 1"
	build
	expect_eq "$(rows .function,.symbol,.count --by inline 2>said)" "price price 3"
	expect_match "$(<said)" "no line table or other debug data"
}

test_inlined_functions_are_in_the_call_tree() {
	build -g
	printf '%s\n' 'trace etm context' 'thread 1 app' "map $PWD/app at=$BASE size=0x1000" \
		"start $(at price)" 'atoms E' | pmukit asm - -o perf.data
	expect_match "$(pmukit export perf.data --to folded)" "price;price_of[^ ]* 1"
}

test_by_data() {
	local load

	build -g
	load="load $(access untyped)"
	record 'map [heap] at=0x10000000 size=0x1000' 'map /srv/db at=0x20000000 size=0x1000' \
		"$load va=$(at first)+18" "$load va=$(at first)+18+0x5a00000000000000" \
		"$load va=$(at counters)+40" "$load va=$(at table)+400" "$load va=$(at limits)+4" \
		"$load va=0x10000008" "$load va=0x20000008" "$load va=0x30000000" \
		"store $(access saves) va=0x40000000"
	expect_eq "$(rows .object,.member,.count --by data 2>said)" \
		"first date.month 2,[heap] - 1,[stack] - 1,counters [2].misses 1,db - 1,limits [1] 1,table [] 1,- - 1"
	expect_eq "$(rows .object --by object -n 1)" first
	"${CROSS}strip" --strip-debug app
	expect_eq "$(rows .object,.member --by data -n 1)" "first -"
}

record_accesses() {
	build -g
	record 'repeat 3' "load $(access price) lat=100 events=l1d-access,l1d-refill" 'done' \
		'repeat 2' "store $(access link) lat=4" 'done' "load $(access note) lat=7" \
		"load $(access untyped)" "store $(access saves)" "other $(at price)+4"
}

test_by_type() {
	record_accesses
	expect_eq "$(rows .type,.member,.count --by type)" \
		"struct order price 3,struct order next 2,[stack] - 1,struct order note 1,- - 1"
	expect_match "$(pmukit report perf.data --by type)" '12\.50%[^%]*\[unknown\]'
}

test_layout() {
	record_accesses
	diff -u - <(rows .line_number,.offset,.size,.member,.type,.loads,.writes,.sum_lat \
		--layout order | tr , '\n') <<-EOF
			0 0 1 side char - - -
			0 1 7 [hole] - - - -
			0 8 8 price long int 3 0 300
			0 16 2 date.day short int - - -
			0 18 2 date.month short int - - -
			0 20 1 urgent|paid unsigned int - - -
			0 21 40 note char[40] 1 0 7
			0 61 3 [hole] - - - -
			1 64 8 next struct order * 0 2 8
			1 72 4 count|share - - - -
			1 76 4 [hole] - - - -
		EOF
	expect_eq "$(rows .line_number --layout 'struct order' --line-size 128 | tr -d 0,)" ""
	expect_match "$(pmukit report perf.data --layout nothing)" "No sampled load or store"
}

run_tests
