# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The recordings that the page is tested on. Each function makes NAME.data in the current folder.

HOSTILE="</script><img src=x onerror=alert(1)><!--'\$(x)"

# from_trace NAME FUNCTION: a trace of the reports' tests, in which FUNCTION gets a hostile name.
from_trace() {
	local stand_in=${HOSTILE//?/x}

	sed "s/\b$2\b/$stand_in/" "$SELFTESTS/host/reports/$1.trace" | pmukit asm - -o "$1.data"
	sed -i "s|$stand_in|$HOSTILE|" "$(grep -l "$stand_in" -- *)"
}

# Too many records to keep them all, in 1,200 functions. The rarest is the slowest.
large_spe() {
	pmukit asm - -o large.data <<-EOF
		trace spe cpus=4 context
		program service
		$(printf 'function f%d\nldr 4\n' {0..1199})
		function rare_and_slow
		ldr
		program libcache.so pie
		$(printf 'function g%d\nstr 4\n' {0..19})
		thread 100 service
		map service
		map libcache.so at=0x7f0000000000
		clone 101
		clone 102
		fork 200
		repeat 20000 i
		repeat 4 c
		cpu c
		thread 100+(i/500+c)%3 pid=100
		load f0+(i*i+c)%(4800-i/5)*4 va=0x600000+i%977*64 lat=4+i*(c+1)%61 source=0 events=l1d-access
		load f0+(i*7+c)%40*4 va=0x700000+i*8 lat=90+i*i%300 source=14 events=l1d-access,l1d-refill
		done
		cpu i%2
		thread 200
		repeat 3 k
		store g0+(i*k)%80*4 va=0x500040+k*8 lat=20+i%9 events=l1d-access
		done
		thread 100+i%2 pid=100
		store g0+4 va=0x500100+i%2*8 lat=70+i%30 events=l1d-access,l1d-refill
		done
		load rare_and_slow va=0x900000 lat=4000
	EOF
}

# Too many instructions to keep them all. Two threads call work(), and one calls leaf() too.
large_etm() {
	pmukit asm - -o loops.data <<-EOF
		trace etm cpus=2 context timestamps
		program looper
		function main
		nop 3
		bl work
		called:
		b.ne main
		bl leaf
		left:
		b main
		function work
		nop 40
		b.ne work
		ret
		function leaf
		nop 9
		ret
		thread 100 first
		map looper
		clone 101
		thread 101 second pid=100
		cpu 0
		thread 100
		start main
		repeat 2000 i
		timestamp 1000+i*50
		atoms EEENE
		address called
		atoms NEE
		address left
		atoms E
		done
		cpu 1
		thread 101 pid=100
		start main
		repeat 1000 i
		timestamp 200000+i*50
		atoms ENE
		address called
		atoms E
		done
	EOF
}

# The tracer's clock is not perf's.
ticks() {
	sed 's/^trace etm .*/& ts-source=0xffffffffffffffff/; s/^program app/program ticker/; s/^map app/map ticker/' \
		"$SELFTESTS/host/reports/calls.trace" | pmukit asm - -o ticks.data
}

timeless() {
	pmukit asm - -o timeless.data <<-EOF
		trace spe timeless per-thread
		program plain
		function main
		ldr
		thread 100 plain
		map plain
		load main lat=5
	EOF
}

# Ordinary samples of cpu-clock, each with its address, thread, time, period and call chain.
samples() {
	printf 'trace spe\nprogram sampled\nfunction outer\nnop 4\nfunction inner\nnop 4\n' |
		pmukit asm - -o samples.data
	perl - "$PWD/sampled" >samples.data <<-'EOF'
		sub record { pack("LSS", $_[0], 2, 8 + length $_[1]) . $_[1] }
		my $data = record(3, pack("LLa16", 100, 100, "sampled")) .
			record(1, pack("LLQQQa1024", 100, 100, 0x400000, 0x2000, 0, $ARGV[0]));
		for my $i (1 .. 30) {
			my @chain = $i % 3 ? (0x401014, 0x401008) : (0x401004);
			$data .= record(9, pack("QLLQQQqQ*", $chain[0], 100, 100, 1000 * $i, $i,
				1 + @chain, -512, @chain));
		}
		print pack("a8Q12", "PERFILE2", 104, 80, 104, 80, 184, length $data),
			pack("LLQQQx48", 1, 64, 0, 1, 0x127), $data;
	EOF
}

# typed NAME MISSES: a program with debug data, whose every load and store has records.
typed() {
	local address operation

	cat >orders.c <<-EOF
		struct order { char flag; long price; char note[64]; struct order *next; };
		struct stats { long sold, viewed; } stats;
		static inline long price_of(struct order *order) { return order->price + 1; }
		long total(struct order *order)
		{
			long sum = 0; /* a secret */
			for (; order; order = order->next)
				sum += price_of(order);
			return sum;
		}
		void sell(struct stats *own) { own->sold = 1; }
		void view(struct stats *own) { own->viewed = 1; }
	EOF
	[[ -e orders ]] || aarch64-linux-gnu-gcc -O2 -g -nostdlib -static -Wl,-e,total orders.c -o orders
	address=0x$(aarch64-linux-gnu-nm orders | sed -n 's/ B stats$//p')
	{
		printf 'trace spe cpus=2 context\nthread 100 orders\n'
		echo "map $PWD/orders at=0x400000 size=0x1000 offset=0"
		printf 'clone 101\nrepeat 300 i\ncpu 0\nthread 100\n'
		aarch64-linux-gnu-objdump -d --no-show-raw-insn orders |
			awk '$2 ~ /^(ldr|str)$/ { print $2, "0x" substr($1, 1, length($1) - 1), /#8\]/ }' |
			while read -r operation pc second; do
				if [[ $operation == ldr ]]; then
					echo "repeat $((second ? 1 : $2))"
					echo "load $pc va=0x9000000+i*88 lat=$((second ? 5 : 200))+i%50 events=l1d-access"
					echo 'done'
					continue
				fi
				printf 'cpu %d\nthread %d pid=100\n' "$second" $((100 + second))
				echo "store $pc va=$address+$second*8 lat=80+i%9 events=l1d-access,l1d-refill"
			done
		echo 'done'
	} | pmukit asm - -o "$1.data"
}
