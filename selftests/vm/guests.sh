# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The guests, and what the scripts in this folder share.

VM_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TOP=${VM_DIR%/selftests/vm}
CACHE=${PMUKIT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmukit}
HOST_ARCH=$(dpkg --print-architecture)
PATH=$PATH:/usr/sbin:/sbin

progress() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	progress "$@"
	exit 1
}

# Sets arch, the suites of the guest's kernel and of its programs, and the kernel's metapackage.
select_guest() {
	guest=$1
	arch=${guest%%-*}
	flavour=$arch
	case $guest in
	arm64 | amd64 | arm64-debug) kernel_suite=trixie user_suite=trixie ;;
	amd64-6.12) kernel_suite=bookworm user_suite=trixie flavour=6.12-amd64 ;;
	arm64-6.1 | amd64-6.1) kernel_suite=bookworm user_suite=bookworm ;;
	*)
		progress "no guest '$guest'; choose arm64, amd64, amd64-6.12, amd64-6.1," \
			"arm64-6.1 or arm64-debug"
		exit 2
		;;
	esac
}
