# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The guests, and what the scripts in this folder share.

VM_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TOP=${VM_DIR%/selftests/vm}
CACHE=${PMUKIT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmukit}
HOST_ARCH=$(dpkg --print-architecture)
PATH=$PATH:/usr/sbin:/sbin

# An installed copy has a checksum of its sources, and builds in the cache.
GUEST_BUILD=$TOP/build
[[ ! -e $TOP/checksum ]] || GUEST_BUILD=$CACHE/build-$(<"$TOP/checksum")

progress() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	progress "$@"
	exit 1
}

# Sets arch, what the kernel's build and the compilers call it, the boot image and the ELF machine.
select_arch() {
	arch=$1
	if [[ $arch == arm64 ]]; then
		kernel_arch=arm64 triple=aarch64-linux-gnu image=arch/arm64/boot/Image elf_machine=183
	else
		kernel_arch=x86 triple=x86_64-linux-gnu image=arch/x86/boot/bzImage elf_machine=62
	fi
}

# Sets those, the suites of the guest's kernel and of its programs, and the kernel's metapackage.
select_guest() {
	guest=$1
	select_arch "${guest%%-*}"
	flavour=$arch
	case $guest in
	arm64 | amd64 | arm64-debug | arm64-64k) kernel_suite=trixie user_suite=trixie ;;
	amd64-6.12) kernel_suite=bookworm user_suite=trixie flavour=6.12-amd64 ;;
	arm64-6.1 | amd64-6.1) kernel_suite=bookworm user_suite=bookworm ;;
	*)
		progress "no guest '$guest'; choose arm64, amd64, amd64-6.12, amd64-6.1," \
			"arm64-6.1, arm64-64k or arm64-debug"
		exit 2
		;;
	esac
}

# merge_usr ROOT: as in Debian, /bin and the like are links into /usr.
merge_usr() {
	local name

	for name in bin sbin lib lib64; do
		mkdir -p "$1/usr/$name"
		ln -sfn "usr/$name" "$1/$name"
	done
}

# missing_options CONFIG FRAGMENT...: prints, on one line, the fragments' options that CONFIG lacks.
missing_options() {
	grep -h ^CONFIG_ "${@:2}" | { grep -vxFf "$1" || true; } | paste -sd ' '
}
