#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make install" leaves is complete, exports only the public functions, and stands alone.
. "$(dirname "$0")/../lib.sh"

top=${SELFTESTS%/*}

install_here() {
	env -u MAKEFLAGS make -s -C "$top" install PREFIX="$PWD/prefix"
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig PATH=$PWD/prefix/bin:/usr/bin:/bin
}

make_recording() {
	pmukit asm - -o perf.data <<-EOF
		trace etm context
		program app
		function main
		nop 2
		ret
		thread 100 app
		map app
		start main
		atoms E
	EOF
}

exported() {
	nm --defined-only "$@" | awk 'NF == 3 && $2 != "A" { print $3 }' | sort
}

test_the_libraries_export_just_what_the_headers_declare() {
	install_here
	cat prefix/include/pmukit/*.h | cpp -P -Iprefix/include | grep -o '\bpmukit_[a-z_]*(' |
		tr -d '(' | sort -u >declared
	exported -g prefix/lib/libpmukit.a | diff declared -
	exported -D prefix/lib/libpmukit.so >versioned
	sed -n 's/@@PMUKIT_.*//p' versioned | sort | diff declared -
	expect_eq "$(wc -l <versioned)" "$(wc -l <declared)" "exported symbols"
	expect_eq "$(sort "$SELFTESTS/compat/symbols" | comm -23 - versioned)" '' "withdrawn symbols"
}

test_each_header_compiles_alone_as_c_and_cxx() {
	local header

	install_here
	for header in prefix/include/pmukit/*.h; do
		gcc -std=c99 -pedantic -Wall -Wextra -Werror -Iprefix/include -fsyntax-only "$header"
		g++ -Wall -Wextra -Werror -Iprefix/include -fsyntax-only -x c++ "$header"
	done
}

test_examples_build_with_only_pkg_configs_flags() {
	local example flags

	install_here
	read -ra flags < <(pkg-config --cflags --libs pmukit)
	for example in prefix/share/doc/pmukit/examples/*.c; do
		cc -o "$(basename "$example" .c)" "$example" "${flags[@]}"
	done
	make_recording
	expect_match "$(./rows perf.data)" main

	rm prefix/lib/libpmukit.so*
	read -ra flags < <(pkg-config --static --cflags --libs pmukit)
	cc -o rows prefix/share/doc/pmukit/examples/rows.c "${flags[@]}"
	expect_match "$(./rows perf.data)" main
}

test_the_installed_command_needs_no_file_of_the_checkout() {
	install_here
	mv prefix/bin/pmukit .
	rm -r prefix
	PATH=$PWD:$PATH
	make_recording
	strace -f -e trace=%file -o files pmukit report perf.data --html page.html
	grep -q 'function render' page.html
	if grep -F "$top/" files; then
		fail "it looked in the checkout"
	fi
}

test_every_command_has_a_manual_page_with_its_options() {
	local name option

	install_here
	for name in $(pmukit --help | awk '/^  / { print $1 }'); do
		sed 's/\\-/-/g' "prefix/share/man/man1/pmukit-$name.1" >page
		for option in $(pmukit "$name" --help | grep -oe '--[a-z-]\+'); do
			grep -qe "$option" page || fail "pmukit-$name.1 lacks $option"
		done
	done
	expect_match "$(pmukit-vm --help)" '^Usage: pmukit-vm '
	grep -q 'kernel DIR' prefix/share/man/man1/pmukit-vm.1
	[[ -s prefix/share/man/man3/libpmukit.3 && -s prefix/share/bash-completion/completions/pmukit ]]
}

test_destdir_moves_the_files_but_not_the_paths() {
	env -u MAKEFLAGS make -s -C "$top" install DESTDIR="$PWD/a root" PREFIX=/usr
	grep -qx libdir=/usr/lib 'a root/usr/lib/pkgconfig/pmukit.pc'
	expect_eq "$(ls 'a root')" usr
}

run_tests
