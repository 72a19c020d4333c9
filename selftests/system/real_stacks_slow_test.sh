#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real dynamic programs, traced by the ETM stand-in against stripped system libraries. What the call
# tree puts under main is what perf, with OpenCSD, decodes from main's first instruction to its last.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/../host/reports/lib.sh"

cross() {
	"$("$SELFTESTS/vm/provide" toolchain)/bin/aarch64-linux-gnu-$1" -O2 "${@:2}"
}

# expect_all_under_main PACKAGE: for the program "app".
expect_all_under_main() {
	local ours perfs vdso

	# shellcheck disable=SC2016
	"$SELFTESTS/vm/run" --package "$1" --copy app --results out --timeout 800 -- bash -ec '
		mkdir results
		insmod test_pmu.ko models=etm
		pmukit record -q -e cs_etm//u -o results/perf.data ./app
		ldd app | grep -o "/[^ ]*" | xargs realpath "$PWD/app" | xargs cp --parents -t results'
	ours=$(pmukit report out/perf.data --symfs out --call-tree --format json | pick symbol,count |
		sed -n 's/^main //p')
	perfs=$(HOME=$PWD perf script -i out/perf.data --symfs out --itrace=i1i -F ip,sym --no-inline |
		awk '$2 == "main" { first = first ? first : NR; last = NR } END { print last - first + 1 }')
	# perf does not have the guest's vDSO, and steps over it. Count those rows by their place.
	vdso=$(pmukit decode out/perf.data --symfs out --format csv --fields instructions,dso,symbol |
		awk -F, '$3 == "main" { began = 1; under = sum } began && $2 == "[vdso]" { sum += $1 }
			END { print under + 0 }')
	note "main: $ours instructions in the tree; $perfs by perf, and $vdso in the vDSO"
	((perfs > 20000)) || fail "too little was traced"
	expect_eq "$ours" $((perfs + vdso))
}

# Errors unwind with longjmp(), and sorting calls back through the C library and the interpreter.
test_lua() {
	cat >app.c <<-'EOF'
		void *luaL_newstate(void);
		void luaL_openlibs(void *), lua_close(void *);
		int luaL_loadstring(void *, const char *), lua_pcallk(void *, int, int, int, long, void *);

		int main(void)
		{
			void *lua = luaL_newstate();
			int failed;

			luaL_openlibs(lua);
			failed = luaL_loadstring(lua,
				"local t = {}\n"
				"for i = 1, 12 do t[i] = ('%5.2f'):format(i * 7 % 11); pcall(error, 'no') end\n"
				"table.sort(t, function(a, b) return a < b end)\n"
				"local next = coroutine.wrap(function() while true do coroutine.yield(1) end end)\n"
				"print(table.concat(t):gsub('%d', next))") || lua_pcallk(lua, 0, 0, 0, 0, 0);
			lua_close(lua);
			return failed;
		}
	EOF
	cross gcc app.c -o app -Wl,--allow-shlib-undefined \
		"$(find "$("$SELFTESTS/vm/provide" packages arm64 liblua5.4-0)/root" -name liblua5.4.so.0)"
	expect_all_under_main liblua5.4-0
}

test_cxx_that_throws() {
	cat >app.cc <<-'EOF'
		#include <iostream>
		#include <map>
		#include <stdexcept>

		[[gnu::noinline]] static int parse(const std::string &text, int depth)
		{
			std::string copy = text + std::string(20, ' ');

			return depth ? parse(copy, depth - 1) + 1 : std::stoi(text);
		}

		int main()
		{
			std::map<std::string, int> seen;

			for (const char *word : { "12", "twelve", "99999999999", "7" }) {
				try {
					seen[word] = parse(word, 2);
					seen.at("missing");
				} catch (const std::logic_error &error) {
					std::cout << error.what() << '\n';
				}
			}
			return seen.size() != 2;
		}
	EOF
	cross g++ app.cc -o app
	expect_all_under_main libstdc++6
}

run_tests
