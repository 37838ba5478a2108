#!/bin/sh
# usage: fetch.sh PACKAGE
#
# Prints the path of the source tarball of a Debian source package. It comes from the folder
# $TARBALLS if that is set; otherwise apt downloads it once, to $CACHE/tarballs.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
package=$1

fail() {
	echo "$*" >&2
	exit 1
}

# Prints the last, in version order, of the package's upstream or Debian tarballs in folder $1.
find_tarball() {
	names=$package
	# libiberty has no upstream release of its own.
	[ "$package" != libiberty ] || names="libiberty binutils"
	[ "$package" != xz-utils ] || names="xz-utils xz"
	[ "$package" != libzstd ] || names="libzstd zstd"
	for name in $names; do
		for file in "$1/$name"[-_][0-9]*.tar.*; do
			case $file in
			*.debian.tar.* | *.orig-*.tar.*) ;;
			*.gz | *.bz2 | *.xz) echo "$file" ;;
			esac
		done
	done | sort -V | tail -n 1 | grep .
}

source_apt() {
	"$here/private-apt.sh" "$cache/apt/source" source "$@"
}

# A mirror may list a version that it does not hold, so try each, the newest first.
download() {
	# One unreachable repository fails the update, though the others may have what is needed.
	source_apt apt-get update || true
	for version in $(source_apt apt-cache madison "$package" |
		awk -v name="$package" '$1 == name { print $3 }' | sort -ruV); do
		if source_apt apt-get source --tar-only --only-source "$package=$version"; then
			mv "$(find_tarball .)" "$cache/tarballs/"
			return
		fi
		rm -f ./*
	done
	return 1
}

if [ -n "${TARBALLS:-}" ]; then
	find_tarball "$TARBALLS" || fail "no $package-VERSION.tar.{gz,bz2,xz} in TARBALLS=$TARBALLS"
	exit
fi

mkdir -p "${CACHE:?}/tarballs"
cache=$(cd "$CACHE" && pwd)
exec 8>"$cache/tarballs.lock"
flock 8
find_tarball "$cache/tarballs" && exit

way_out="put its tarball in a folder and run make TARBALLS=FOLDER (see docs/building.md)"
command -v apt-get >/dev/null || fail "cannot download $package without apt; $way_out"
printf '  %-7s %s\n' FETCH "$package" >&2
rm -rf "$cache/download"
mkdir "$cache/download"
if ! (cd "$cache/download" && download) >"$cache/download.log" 2>&1; then
	tail -n 10 "$cache/download.log" >&2
	fail "cannot download the source package $package; $way_out"
fi
rm -rf "$cache/download" "$cache/download.log"
find_tarball "$cache/tarballs"
