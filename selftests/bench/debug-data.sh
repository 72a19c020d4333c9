#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the views that read debug data add to a plain report: a million records, on a program with
# 100 MB of DWARF. The records reach every compilation unit, and every tenth function.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

CROSS=aarch64-linux-gnu-
FUNCTIONS=100
LIMIT_US=2000000

write_unit() {
	local i

	for ((i = 0; i < FUNCTIONS; i++)); do
		cat <<-EOF
			struct item$i { long key, hits; struct item$i *next; struct { int low, high; } range[4]; };
			struct item$i head$i;
			static inline int within$i(const struct item$i *item, int at, int n)
			{ return item->range[at].low <= n && n < item->range[at].high; }
			static inline struct item$i *find$i(struct item$i *item, long key)
			{ while (item && item->key != key) item = item->next; return item; }
			long work$i(const long *keys, int nr)
			{
				long total = 0;
				for (int k = 0; k < nr; k++) {
					struct item$i *item = find$i(&head$i, keys[k]) ?: find$i(head$i.next, -keys[k]);
					if (item && (within$i(item, k & 3, nr) || within$i(item->next, 0, k)))
						total += item->hits++;
				}
				return total;
			}
		EOF
	done
}

debug_bytes() {
	"${CROSS}size" -A "$1" | awk '/^\.debug/ { total += $2 } END { print total }'
}

write_unit | "${CROSS}gcc" -O2 -g -xc -c -o unit.o -
"${CROSS}objcopy" --keep-global-symbol=none unit.o
mapfile -t units < <(yes unit.o | head -$((105000000 / $(debug_bytes unit.o))))
ld.lld -e 0 -z separate-code --image-base=0x400000 -o program "${units[@]}"
# Lines of "FUNCTION START ADDRESS", for each load and store in the unit.
"${CROSS}objdump" -d --no-show-raw-insn unit.o |
	awk -F '[ \t<>:]+' '/^0/ { start = $1; name = $2 } $3 ~ /^(ld|st)/ { print name, start, $2 }' >accesses

# Each load and store of each chosen function, in turn, until there are a million.
{
	printf 'trace spe context\nthread 1 program\nmap %s at=0x400000 size=0x8000000\n' "$PWD/program"
	echo "repeat 4"
	"${CROSS}nm" -n program | awk '
		FILENAME == "accesses" { at[$1, count[$1]++] = "+0x" $3 "-0x" $2; next }
		/ work[0-9]*0$/ { name[nr] = $3; code[nr++] = $1 }
		/ head[0-9]*0$/ { data[nr_data++] = $1 }
		BEGIN { nr = 0 }
		END {
			for (i = 0; i < 250000; i++) {
				f = i * 7919 % nr
				printf "load 0x%s%s va=0x%s+%d lat=%d\n", code[f],
					at[name[f], int(i / nr) % count[name[f]]], data[f], i % 7 * 8, 4 + i % 200
				if (i % 4096 == 4095)
					print "flush"
			}
		}' accesses -
	echo "done"
} | pmukit asm - -o perf.data

[[ $(pmukit report perf.data --by type --format csv -n 3) == *'struct item'* ]]
plain=$(time_of pmukit report perf.data --by symbol)
echo "Views of 1,000,000 records, with $(($(debug_bytes program) / 1000000)) MB of debug data in ${#units[@]} units"
printf '%-40s %11s %11s %9s\n' report time 'over plain' 'at most'
printf '%-40s %11s\n' '--by symbol' "$(ms "$plain")"
for view in '--by line' '--by inline' '--by data' '--by type' '--layout item0'; do
	# shellcheck disable=SC2086
	time=$(time_of pmukit report perf.data $view)
	printf '%-40s %11s %11s %9s' "$view" "$(ms "$time")" "$(ms $((time - plain)))" "$((LIMIT_US / 1000)) ms"
	verdict "time - plain < LIMIT_US"
done
finish
