#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline chains and the types of accesses, from real compilers. addr2line says what the chains
# should be. "make check-debug-data" does the like for large programs.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

CROSS=aarch64-linux-gnu-
GCC=("${CROSS}gcc" -O2 -g -nostdlib -shared -fPIC -fvisibility=hidden '-Wl,--build-id')
CLANG=(clang --target=aarch64-linux-gnu -fuse-ld=lld "${GCC[@]:1}")

write_inlined() {
	cat >app.h <<-EOF
		static inline int twice(volatile int *p) { return *p + *p; }
	EOF
	cat >app.c <<-EOF
		#include "app.h"
		void fail(void) __attribute__((cold));
		static inline int clamp(volatile int *p)
		{
			if (twice(p) > 9)
				fail();
			return twice(p + 1);
		}
		int sum(volatile int *p, int n)
		{
			int total = 0;
			for (int i = 0; i < n; i++)
				total += clamp(p + i) * twice(p);
			return total;
		}
	EOF
}

# instructions FILE [FUNCTION [REGEX]]: their addresses, without padding.
instructions() {
	"${CROSS}objdump" -d -j .text --no-show-raw-insn ${2:+"--disassemble=$2"} "$1" |
		sed -En "/\tnop\$/d; s/^ *([0-9a-f]+):\t${3:-}.*/0x\1/p"
}

# expect_chains FILE WHOLE: FILE's chains are those that addr2line finds in WHOLE.
expect_chains() {
	instructions "$2" >addresses
	llvm-addr2line -aif -e "$2" <addresses | sed -E 's/ \(discr.*//; s/\.(cold|0)$//; s/^0x0*//' >expected
	describe-code inline "$1" <addresses | sed 's/^0x0*//' >got
	# A row of line 0 has a file for addr2line.
	diff -u <(sed 's/.*:0$/none/; s|.*/||' expected) <(sed 's/.*:0$/none/; s|.*/||' got)
	grep -A3 'twice' got | grep -c clamp >/dev/null
}

test_inline_chains_match_addr2line() {
	local version

	write_inlined
	for version in 4 5; do
		"${GCC[@]}" -gdwarf-$version -freorder-blocks-and-partition app.c -o app
		expect_chains app app
		"${CLANG[@]}" -gdwarf-$version -ffunction-sections app.c -o app
		expect_chains app app
	done
}

test_split_debug_data() {
	local version compiler

	write_inlined
	for version in 4 5; do
		for compiler in 'GCC[@]' 'CLANG[@]'; do
			"${!compiler}" -w -gdwarf-$version app.c -o whole
			"${!compiler}" -w -gdwarf-$version -gsplit-dwarf -c app.c
			"${!compiler}" -w app.o -o app
			expect_chains app whole
		done
	done
	rm app.dwo
	mkfifo app.dwo
	expect_match "$(describe-code inline app <addresses 2>&1)" "a .dwo file"
}

test_separate_compressed_and_shared_debug_data() {
	local style

	write_inlined
	"${GCC[@]}" app.c -o whole
	for style in zlib zlib-gnu zstd; do
		"${CROSS}objcopy" --only-keep-debug --compress-debug-sections=$style whole app.debug
		"${CROSS}objcopy" --strip-all --add-gnu-debuglink=app.debug whole app
		expect_chains app whole
	done
	cp whole app
	cp whole twin
	dwz -m common -M common app twin
	expect_chains app whole
	rm common
	expect_match "$(describe-code inline app <addresses 2>&1)" "dwz"
}

test_a_function_inside_another() {
	write_inlined
	cat >>app.c <<-EOF
		int outer(volatile int *p)
		{
			__attribute__((noinline)) int inner(int i) { return clamp(p + i); }
			return inner(1) + inner(2);
		}
	EOF
	"${GCC[@]}" app.c -o app
	expect_chains app app
	grep -q inner got
}

# accesses FUNCTION: what its loads and stores reach, sorted, without the stack.
accesses() {
	instructions app "$1" '(ld|st)' | describe-code access app | cut -f2- | tr '\t' ' ' |
		sed '/\[stack\]/d; s/ $//' | sort -u | paste -sd,
}

write_typed() {
	cat >app.c <<-EOF
		struct link { struct link *next, *prev; };
		struct order {
			long price;
			int quantity;
			struct order *next;
			struct { short day, month; } date;
			struct link link;
			struct { int key, value; } slots[8];
			union { long whole; double real; } amount;
			unsigned char urgent : 1, paid : 1;
		};
		typedef struct { float x, y, z; } point;
		struct text { int length; char bytes[]; };
		struct { long hits, misses; } counters[64];
		struct order first;
		struct order *lookup(int);
		void use(void *);
		int chase(struct order *o) { return o->next->next->quantity; }
		int nested(struct order *o, long i) { return o->date.month + o->slots[i].value; }
		int shared(struct order *o) { return o->amount.whole; }
		void bits(struct order *o) { o->paid = 1; }
		void step(point *p, int n) { while (n--) p++->y = n; }
		float indexed(point *p, long i) { return p[i].z; }
		char flexible(struct text *t, long i) { return t->bytes[i]; }
		void global(long i) { counters[i].misses++; first.quantity = i; }
		long walk(struct order *o) { long n = 0; for (; o; o = o->next) n += o->price; return n; }
		long from_head(long key) { struct order *o = &first; while (o->price != key) o = o->next; return o->quantity; }
		int after_call(struct order *o) { use(0); return o->quantity; }
		int local(void) { struct order o; use(&o); return o.quantity; }
		int own(int i) { static volatile struct link list; return list.prev != 0; }
		double scalar(double *p) { return p[3]; }
		long untyped(void *p, char *c) { return *(long *)p + *(int *)(c + 8); }
		long container(struct link *l) { return *(long *)((char *)l - 32); }
		long either(struct order *o, int c) { return *(c ? &o->price : (long *)&o->next); }
	EOF
}

expect_types() {
	expect_eq "$(accesses chase)" "struct order next,struct order quantity"
	expect_eq "$(accesses nested)" "struct order date.month,struct order slots[].value"
	expect_eq "$(accesses shared)" "struct order amount"
	expect_eq "$(accesses bits)" "struct order urgent|paid"
	expect_eq "$(accesses step)" "point y"
	expect_eq "$(accesses indexed)" "point z"
	expect_eq "$(accesses flexible)" "struct text bytes"
	expect_eq "$(accesses global)" "struct order quantity,struct {...} misses"
	expect_eq "$(accesses walk)" "struct order next,struct order price"
	expect_eq "$(accesses from_head)" "struct order next,struct order price,struct order quantity"
	expect_eq "$(accesses after_call)" "struct order quantity"
	expect_eq "$(accesses local)" "struct order quantity"
	expect_eq "$(accesses own)" "struct link prev"
	expect_eq "$(accesses scalar)" "double"
}

test_types_of_accesses() {
	local compiler flags name

	write_typed
	for compiler in 'GCC[@]' 'CLANG[@]'; do
		for flags in -gdwarf-4 -gdwarf-5 -O0; do
			echo "$compiler $flags"
			"${!compiler}" $flags -fno-tree-vectorize -fno-unroll-loops app.c -o app
			expect_types
			for name in untyped container either; do
				expect_eq "$(accesses $name)" unknown $name
			done
		done
	done
}

# Clang describes a class only in the file that has its constructor.
test_classes() {
	cat >app.h <<-EOF
		namespace shop {
		struct Empty {};
		struct Base : Empty { virtual ~Base(); int id; };
		class Order : public Base { public: virtual int total(); long price; Order *next; };
		}
	EOF
	printf '#include "app.h"\nint shop::Order::total() { return 1; }\nshop::Base::~Base() {}\n' >order.cc
	printf '#include "app.h"\nextern "C" long f(shop::Order &o) { return o.next->price + o.id; }\n' >f.cc
	"${CLANG[@]}" -fno-rtti f.cc order.cc -o app
	expect_eq "$(accesses f)" "class shop::Order id,class shop::Order next,class shop::Order price"
}

test_damaged_debug_data() {
	local compiler start end round mode at

	write_typed
	mv app.c typed.c
	write_inlined
	RANDOM=1
	for compiler in 'GCC[@]' 'CLANG[@]'; do
		"${!compiler}" app.c typed.c -o whole
		instructions whole >addresses
		start=0x$("${CROSS}objdump" -h whole | awk '/ \.debug_/ { print $6; exit }')
		end=0x$("${CROSS}objdump" -h whole | awk '/ \.debug_/ { last = $6 } END { print last }')
		for ((round = 0; round < ${DAMAGE_RUNS:-30}; round++)); do
			cp whole app
			for at in $RANDOM $RANDOM $RANDOM; do
				printf '%b' "\\x$((RANDOM % 100))" |
					dd of=app bs=1 seek=$((start + at % (end - start))) conv=notrunc status=none
			done
			for mode in inline access; do
				timeout 60 describe-code $mode app <addresses >/dev/null 2>>said
			done
		done
	done
	expect_match "$(<said)" "debug data of app is damaged"
}

run_tests
