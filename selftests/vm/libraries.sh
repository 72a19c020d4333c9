# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Brings the shared libraries of copied programs into $root, the top layer of the guest's files.
# The programs may be of another architecture, so their ELF headers are read and nothing is run.

machine_of() {
	local magic machine

	read -r magic _ _ _ machine < <(od -An -tu4 -w20 -N20 -- "$1" 2>/dev/null) || return 0
	((magic != 0x464c457f)) || echo $((machine >> 16))
}

# guest_has PATH
guest_has() {
	local top

	for top in "$root" "${layers[@]/%//root}"; do
		[[ ! -e $top/$1 && ! -L $top/$1 ]] || return 0
	done
	return 1
}

# bring FILE PATH: puts FILE at PATH in the guest, with what it needs. Fails if it is not a file
# of the guest's architecture.
bring() {
	local path

	[[ -f $1 && $(machine_of "$1") == "$elf_machine" ]] || return 1
	path=$(realpath -ms "$2")
	[[ ! -e $root$path ]] || return 0
	is_copied "$path" || install -D "$1" "$root$path"
	bring_needed "$1" "$path"
}

# is_copied PATH: whether --copy puts it in the guest anyway.
is_copied() {
	local copy

	for copy in "${copies[@]}"; do
		[[ $1/ != "/root/$(basename "$copy")/"* ]] || return 0
	done
	return 1
}

# bring_library NAME FILE PATH: finds NAME as the loader would for FILE, which the guest has at PATH.
# A library that the program does not carry itself is the guest's own, if the guest has one.
bring_library() {
	local name=$1 origin folder folders system=/usr/lib/$triple

	origin=$(dirname "$(realpath "$2")")
	IFS=: read -ra folders < <(patchelf --print-rpath "$2" | sed 's/{ORIGIN}/ORIGIN/g')
	for folder in "${folders[@]}"; do
		[[ $folder =~ ^(/usr)?/lib(64|/$triple)?/?$ ]] && continue
		bring "${folder//\$ORIGIN/$origin}/$name" "${folder//\$ORIGIN/${3%/*}}/$name" && return
	done
	IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
	for folder in "${folders[@]}"; do
		bring "$folder/$name" "$system/$name" && return
	done
	guest_has "$system/$name" && return
	mapfile -t folders < <(ldconfig -p | awk -v name="$name" '$1 == name { print $NF }')
	for folder in "${folders[@]%/*}" {,"$CACHE/compilers/root"}/usr/{lib/$triple,$triple/lib}; do
		bring "$folder/$name" "$system/$name" && return
	done
	progress "$2 needs $name, which neither this machine nor the guest has for $arch;" \
		"set LD_LIBRARY_PATH, or use --package"
}

# bring_needed FILE PATH
bring_needed() {
	local name

	[[ ! ${examined[$2]:-} ]] || return 0
	examined[$2]=yes
	name=$(patchelf --print-interpreter "$1" 2>/dev/null) || true
	if [[ $name ]] && ! guest_has "$name"; then
		bring "$name" "$name" || progress "$1 needs the loader $name, which this machine lacks"
	fi
	for name in $(patchelf --print-needed "$1" 2>/dev/null); do
		bring_library "$name" "$1" "$2"
	done
}

# bring_libraries PATH: for that program or library, or for each one in that directory.
bring_libraries() {
	local -A examined=()
	local file machine

	while IFS= read -rd '' file; do
		machine=$(machine_of "$1$file")
		if [[ $machine == "$elf_machine" ]]; then
			bring_needed "$1$file" "/root/$(basename "$1")$file"
		elif [[ $machine && ! $file && -x $1 ]]; then
			progress "$1 is not built for $arch, so it will not run; see --guest"
		fi
	done < <(find -L "$(realpath "$1")" -type f \( -perm -100 -o -name '*.so*' \) \
		-printf '%P\0' | sed -z 's|^.|/&|')
}
