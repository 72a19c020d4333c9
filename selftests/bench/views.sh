#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What each view costs on top of the plain report, for a million records of a program that has 100 MB
# of debug data. The samples reach every one of its compilation units.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

UNITS=400
FUNCTIONS=50
RECORDS=1000000
MOST_US=2000000

# A unit's functions have no conditional branch, so that an ETM trace of them is easy to write.
unit_source() {
	local i

	for ((i = 0; i < 1700; i++)); do
		echo "struct node$i { struct node$i *next; long key, a, b, c, d, e; struct { long x, y; } at; };"
	done
	for ((i = 0; i < FUNCTIONS; i++)); do
		echo "struct node$i table${i}[4];
			static inline long key$i(struct node$i *n) { return n->next->key * n->at.x; }
			static inline long both$i(struct node$i *n) { return key$i(n) + key$i(n->next); }
			__attribute__((noipa)) long step$i(struct node$i *n)
			{ n->a += both$i(n); return table${i}[1].b++ + n->next->at.y; }"
	done
	echo "void run(void) { for (;;) {"
	for ((i = 0; i < FUNCTIONS; i++)); do
		echo "step$i(table$i);"
	done
	echo "} }"
}

make_program() {
	local i

	unit_source >unit.c
	aarch64-linux-gnu-gcc -O2 -g -fno-eliminate-unused-debug-types -fno-pie -c "$PWD/unit.c"
	for ((i = 0; i < UNITS; i++)); do
		aarch64-linux-gnu-objcopy --prefix-symbols="u${i}_" unit.o "copy$i.o"
	done
	aarch64-linux-gnu-ld -e u0_run --build-id copy*.o -o big
	rm copy*.o
}

# section NAME: its address and size.
section() {
	aarch64-linux-gnu-objdump -h big | awk -v name="$1" '$2 == name { print "0x" $4, "0x" $3 }'
}

# spe_trace SEED: a cubic spreads the records over all the code, with most of them at its start.
spe_trace() {
	local text text_size data data_size pc

	read -r text text_size < <(section .text)
	read -r data data_size < <(section .bss)
	pc="$text+((i*7919+$1)%10007)*((i*104729)%10009)*(i%1009)/1009*$((text_size / 4))/100160063*4"
	cat <<-EOF
		trace spe context cpus=2
		thread 100 big
		map $PWD/big at=0x400000 size=$((text + text_size - 0x400000))
		clone 101
		repeat 2 cpu
		cpu cpu
		thread 100+cpu pid=100
		repeat $((RECORDS / 10)) i
		load $pc va=$data+i*4099*8%$data_size lat=4+i%9 events=retired,l1d-access time=1000+i*100
		load $pc+4 va=0x9000000+i*64 lat=90+i%300 events=retired,l1d-access,l1d-refill
		store $pc+8 va=$data+i%512*16+cpu*8 lat=60 events=retired,l1d-access,l1d-refill
		other $pc+12 lat=3
		load $text+4 va=$data+i%4096*8 lat=200 events=retired,l1d-access,l1d-refill
		done
		done
	EOF
}

etm_trace() {
	local text text_size

	read -r text text_size < <(section .text)
	echo "trace etm context return-stack"
	echo "thread 100 big"
	echo "map $PWD/big at=0x400000 size=$((text + text_size - 0x400000))"
	aarch64-linux-gnu-nm big | awk -v nr=$((RECORDS / UNITS / 20)) '/_run$/ {
		print "start 0x" $1 "\nrepeat " nr "\natoms EEEEEEEEEEEEEEEEEEEE\ndone" }'
}

# views FILE VIEW...: each is a command and its options.
# shellcheck disable=SC2086
views() {
	local plain view time

	plain=$(time_of pmukit report "$1" --by symbol)
	printf '%-44s %11s\n' "report --by symbol" "$(ms "$plain")"
	for view in "${@:2}"; do
		time=$(time_of pmukit ${view%% *} "$1" ${view#* })
		printf '%-44s %11s' "$view" "$(ms "$time")"
		verdict "time < plain + $MOST_US"
	done
}

make_program
debug_bytes=$(aarch64-linux-gnu-size -A big | awk '/^.debug/ { sum += $2 } END { print sum }')
printf '%-56s' "A program with $((debug_bytes / 1000000)) MB of debug data, of at least 100"
verdict "debug_bytes >= 100000000"
spe_trace 1 | pmukit asm - -o spe.data
spe_trace 2 | pmukit asm - -o other.data
etm_trace | pmukit asm - -o etm.data

echo "A million SPE records; each view may take 2 s more than the first"
views spe.data 'report --format text' 'report --findings' 'annotate --functions 1' \
	'annotate --functions 100' 'report --by '{inline,data,type,time,cacheline} \
	'report --time 10%,60%' 'diff other.data' 'diff other.data --by '{line,type}
echo "A million ETM ranges, likewise"
views etm.data 'annotate --functions 1' 'report --by '{inline,block} 'report --callers key7' \
	'report --invert' 'diff etm.data'
finish
