#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest runner keeps its contract, and fails when the guest does.
. "$(dirname "$0")/../lib.sh"

run=("$SELFTESTS/vm/run" --guest amd64)

test_arguments_output_files_and_status_arrive_unchanged() {
	local status=0

	head -c 300000 /dev/urandom >'some data'
	chmod 751 'some data'
	# shellcheck disable=SC2016
	"${run[@]}" --copy 'some data' --results out -- bash -c '
		printf "%s|" "$@"; stat -c %a some*; cat some*; echo complaint >/dev/stderr
		mkdir results; ls /sys/class/net >results/net; sleep 1000 & exit 3' \
		- $'a\n"b' '' '$x' >stdout 2>stderr || status=$?
	expect_eq "$status" 3 "status ($(<stderr))"
	{ printf '%s\n' $'a\n"b||$x|751' && cat 'some data'; } | cmp - stdout
	grep -qx complaint stderr
	expect_eq "$(<out/net)" lo "network devices"
}

# The program finds one library by a relative path, which finds another by the environment's.
test_a_copied_program_brings_its_libraries() {
	local cc=("$SELFTESTS/vm/toolchain" amd64 x86_64-linux-gnu-gcc -x c -)

	mkdir bin lib elsewhere
	"${cc[@]}" -shared -o elsewhere/libinner.so <<<'int inner(void) { return 40; }'
	"${cc[@]}" -shared -o lib/libouter.so -Lelsewhere -linner \
		<<<'int inner(void); int outer(void) { return inner() + 2; }'
	# shellcheck disable=SC2016
	"${cc[@]}" -o bin/program -Llib -louter -Wl,-rpath-link,elsewhere,-rpath,'$ORIGIN/../lib' \
		<<<'int outer(void); int main(void) { return outer(); }'
	LD_LIBRARY_PATH=$PWD/elsewhere expect_failure 42 '' "${run[@]}" --copy bin/program -- ./program
	expect_match "$("${run[@]}" --dry-run --copy bin -- true 2>&1)" 'libouter.so needs libinner.so'
	expect_match "$("$SELFTESTS/vm/run" --dry-run --copy bin/program -- true 2>&1)" \
		'program is not built for arm64'
}

test_a_kernel_that_would_not_boot_is_refused_with_the_reason() {
	local own=("$SELFTESTS/vm/run" --kernel linux -- true)

	mkdir linux
	expect_failure 1 'linux has no .config' "${own[@]}"
	echo CONFIG_RISCV=y >linux/.config
	expect_failure 1 'neither arm64 nor x86-64' "${own[@]}"
	{ echo CONFIG_X86_64=y && cat "$SELFTESTS"/vm/config/{boot,amd64}; } >whole
	grep -v 'DEVTMPFS\|CONFIG_ACPI' whole >linux/.config
	expect_failure 1 'lacks CONFIG_DEVTMPFS=y CONFIG_ACPI=y;' "${own[@]}"
	sed 's/VIRTIO_PCI=y/VIRTIO_PCI=m/' whole >linux/.config
	expect_failure 1 'no arch/x86/boot/bzImage' "${own[@]}"
	install -D /dev/null linux/arch/x86/boot/bzImage
	expect_failure 1 "no Module.symvers; run 'make modules'" "${own[@]}"
	touch linux/Module.symvers
	expect_failure 2 'built for amd64' "$SELFTESTS/vm/run" --kernel linux --guest arm64 -- true
}

# Only QEMU's command is looked at: no test boots under KVM.
test_kvm_is_used_only_when_asked_for_and_possible() {
	local native foreign=arm64 expected='emulating, since /dev/kvm'

	native=$(dpkg --print-architecture)
	[[ $native == amd64 ]] || foreign=amd64
	[[ ! -w /dev/kvm ]] || expected="'-accel' 'kvm' .*'-accel' 'tcg"
	expect_match "$("$SELFTESTS/vm/run" --guest "$native" --dry-run --kvm true 2>&1)" "$expected"
	expect_match "$("$SELFTESTS/vm/run" --guest $foreign --dry-run --kvm true 2>&1)" \
		"emulating, since KVM cannot run an $foreign guest"
	[[ $("${run[@]}" --dry-run true) != *"'kvm'"* ]]
}

test_a_hang_fails() {
	expect_failure 125 'still ran after 1 s' "${run[@]}" --timeout 1 -- sleep 1000
}

test_a_panic_fails() {
	expect_failure 125 'the kernel reported: .*Kernel panic' "${run[@]}" -- \
		bash -c 'echo c >/proc/sysrq-trigger'
}

test_a_warning_fails_a_command_that_succeeds() {
	expect_failure 125 'the kernel reported: .*WARNING' "${run[@]}" -- \
		bash -c 'echo "<4>WARNING: planted" >/dev/kmsg'
}

test_wrong_usage_is_refused() {
	expect_failure 2 "no guest 'vax'" "$SELFTESTS/vm/run" --guest vax -- true
	expect_failure 2 'no command' "${run[@]}"
	expect_failure 1 'cannot read absent' "${run[@]}" --copy absent -- true
	expect_failure 2 "'-y' is no Debian package" "${run[@]}" --package bash,-y -- true
}

run_tests
