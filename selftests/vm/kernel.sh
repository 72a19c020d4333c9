# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# A kernel that the user built: whether it can boot as a guest, and the module for it.

# examine_kernel DIR: selects its architecture, or says why it would not boot.
examine_kernel() {
	local config=$1/.config missing

	[[ -r $config ]] || die "$1 has no .config; name the directory where the kernel was built"
	case $(grep -xE 'CONFIG_(ARM64|X86_64)=y' "$config") in
	*ARM64*) select_arch arm64 ;;
	*X86_64*) select_arch amd64 ;;
	*) die "$1 is configured for neither arm64 nor x86-64" ;;
	esac
	# init loads the virtio drivers, and a test PMU that is built in needs no module support.
	missing=$(missing_options <(sed -E 's/^(CONFIG_VIRTIO_.*)=m/\1=y/
		s/^CONFIG_TEST_PMU=y/CONFIG_MODULES=y/' "$config") "$VM_DIR"/config/{boot,"$arch"})
	[[ ! $missing ]] || die "$config lacks $missing; the fragments $VM_DIR/config/boot" \
		"and $VM_DIR/config/$arch have all that a guest needs"
	[[ -r $1/$image ]] || die "$1 has no $image; build the kernel first"
	! grep -qx CONFIG_MODULES=y "$config" || [[ -r $1/Module.symvers ]] ||
		die "$1 has no Module.symvers; run 'make modules' there"
}

# find_module DIR NAME: the path of a module that was built there.
find_module() {
	local path

	path=$(sed -En "s/\.k?o$/.ko/; \%(^|/)${2//[-_]/[-_]}\.ko$%p" "$1/modules.order")
	[[ $path && -r $1/$path ]] || die "$1 has no module $2; run 'make modules' there"
	echo "$1/$path"
}

# add_boot_module DIR NAME: after the modules that it depends on.
add_boot_module() {
	local path name

	path=$(find_module "$@")
	for name in $(modinfo -F depends "$path" | tr , ' '); do
		add_boot_module "$1" "$name"
	done
	[[ " ${boot_modules[*]} " == *" $path "* ]] || boot_modules+=("$path")
}

# A module must come from the compiler that built its kernel, which .config names. The guests'
# own compiler stands in where this machine does not have that one.
build_module() {
	local version compiler out path=$PATH settings=("ARCH=$kernel_arch" "CROSS_COMPILE=$triple-")

	out=$GUEST_BUILD/kernels/$(sha256sum <<<"$1" | head -c 12)
	version=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\(.*\)"/\1/p' "$1/.config")
	compiler=${version%% *}
	if [[ $version == *clang* ]]; then
		settings+=("LLVM=${LLVM:-1}")
	elif [[ $(LC_ALL=C "$compiler" --version 2>/dev/null) == "$version"* ]]; then
		settings=("ARCH=$kernel_arch" "CROSS_COMPILE=${compiler%gcc*}" "CC=$compiler")
	else
		path=$("$VM_DIR/provide" toolchain)/bin:$PATH
	fi
	mkdir -p "$out"
	{
		flock 9
		PATH=$path build module KDIR="$1" BUILD="$out" CONFIG_DEBUG_INFO_BTF_MODULES= "${settings[@]}"
	} 9<"$out"
	module=$out/module/test_pmu.ko
}

# prepare_own_kernel DIR: a kernel that has the driver in its tree keeps its own.
prepare_own_kernel() {
	local dir name

	dir=$(realpath "$1")
	vmlinuz=$dir/$image
	boot_modules=()
	for name in virtio_pci virtio_console; do
		! grep -qx "CONFIG_${name^^}=m" "$dir/.config" || add_boot_module "$dir" $name
	done
	case $(grep ^CONFIG_TEST_PMU= "$dir/.config") in
	*=y) module='' ;;
	*=m) module=$(find_module "$dir" test_pmu) ;;
	*) build_module "$dir" ;;
	esac
}
