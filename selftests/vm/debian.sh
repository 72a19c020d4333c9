# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages of any suite and architecture, unpacked without privilege. Apt runs with a
# private state directory, so the machine's own sources and packages stay as they are.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# mirror LABEL: where this machine gets the archive of that label.
mirror() {
	# shellcheck disable=SC2016
	env -u APT_CONFIG apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

write_sources() {
	local suite=$1 main=${PMUKIT_MIRROR:-$(mirror Debian)} security

	[[ $main ]] || die "apt knows no Debian mirror; run 'apt-get update', or set PMUKIT_MIRROR"
	echo "deb [signed-by=$KEYRING] $main $suite main"
	if [[ $suite == trixie ]]; then
		echo "deb [signed-by=$KEYRING] $main $suite-backports main"
		return
	fi
	# The 6.12 kernel for bookworm comes with the security updates.
	security=${PMUKIT_SECURITY_MIRROR:-$(mirror Debian-Security)}
	echo "deb [signed-by=$KEYRING] ${security:-${main%/}-security} $suite-security main"
}

# use_archive SUITE ARCH: point apt at it, with lists that are at most an hour old.
use_archive() {
	local state=$CACHE/apt/$1-$2

	mkdir -p "$state"/{lists/partial,empty} "$CACHE/debs"
	touch "$state/status"
	write_sources "$1" >"$state/sources.list"
	# Trixie's own static libelf lacks some of its functions.
	cat >"$state/preferences" <<-EOF
		Package: src:linux src:linux-signed-$2 src:elfutils
		Pin: release n=trixie-backports
		Pin-Priority: 990
	EOF
	cat >"$state/apt.conf" <<-EOF
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Etc::sourcelist "$state/sources.list";
		Dir::Etc::sourceparts "$state/empty";
		Dir::Etc::preferences "$state/preferences";
		Dir::Etc::preferencesparts "$state/empty";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "3";
	EOF
	# The machine's apt.conf.d is read after the file above, and may say otherwise.
	cat >"$state/last.conf" <<-EOF
		#clear APT::Architectures;
		#clear APT::Update;
		APT::Architecture "$2";
		APT::Architectures { "$2"; };
		APT::Default-Release "";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Cache::srcpkgcache "srcpkgcache.bin";
	EOF
	export APT_CONFIG=$state/apt.conf
	if [[ ! $(find "$state" -maxdepth 1 -name updated -mmin -60) ]]; then
		private_apt get update -qq --error-on=any
		touch "$state/updated"
	fi
}

private_apt() {
	"apt-$1" -c "${APT_CONFIG%/*}/last.conf" "${@:2}"
}

# The named packages and all that they depend on.
with_dependencies() {
	private_apt get install --simulate -qq "$@" | awk '$1 == "Inst" { print $2 }'
}

# dependencies PACKAGE REGEX: those of its direct dependencies that match.
dependencies() {
	private_apt cache depends --important "$1" | awk '/Depends:/ { print $2 }' | grep -E "$2"
}

# Prints each package's file. One that was cut short or damaged fails its checksum and is
# fetched again.
download() {
	local file sum wanted

	wanted=$(cd /proc && private_apt get download --print-uris "$@")
	cd "$CACHE/debs" || return
	while read -r _ file _ sum; do
		sha256sum --status --check <<<"${sum#SHA256:}  $file" 2>/dev/null || rm -f "$file"
		echo "$PWD/$file"
	done <<<"$wanted"
	private_apt get download -qq "$@" >&2
}

# unpack DIRECTORY PACKAGE...: with a merged /usr; $UNPACK_OPTIONS are more options for tar.
unpack() {
	local root=$1 files file

	files=$(download "${@:2}")
	merge_usr "$root"
	while read -r file; do
		dpkg-deb --fsys-tarfile "$file" |
			tar -x -C "$root" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,info,locale,man} "${UNPACK_OPTIONS[@]}"
	done <<<"$files"
}
