#!/bin/sh
# usage: build.sh SYSROOT LIBRARY...
#
# Builds the libraries in order and moves the result to SYSROOT, whole or not at all. Nothing in
# it names its own path. CC, AR, CFLAGS, CACHE and TARBALLS come from sysroot.mk.
#
# LIBRARY is a Debian source package. LIBRARY.recipe runs in its unpacked sources and installs to
# $PREFIX/include and $PREFIX/lib; $MUSL_CC compiles and links against what is there so far.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
sysroot=$1
shift

mkdir -p "$(dirname "$sysroot")"
exec 9>"$sysroot.lock"
flock 9
[ ! -e "$sysroot/ready" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# The libraries' own makefiles must not inherit variables that were meant for prof's.
unset MAKELEVEL MFLAGS MAKEOVERRIDES CPPFLAGS LDFLAGS LDLIBS LIBS DESTDIR CROSS_COMPILE
MAKEFLAGS=-j$(nproc)
PREFIX=$work/sysroot
TRIPLET=$($CC -dumpmachine)
MUSL_CC="$CC -nostdinc -isystem $PREFIX/include -isystem $($CC -print-file-name=include)"
MUSL_CC="$MUSL_CC -static -no-pie -B$PREFIX/lib -L$PREFIX/lib"
export MAKEFLAGS PREFIX TRIPLET MUSL_CC
mkdir -p "$PREFIX/include" "$PREFIX/lib"

# Get every tarball first, so that a missing one is reported before the wait for the others.
for library; do
	tarball=$("$here/fetch.sh" "$library")
	mkdir "$work/$library"
	tar -xf "$tarball" -C "$work/$library" --strip-components=1 --no-same-owner
	basename "$tarball" >>"$PREFIX/sources"
done

for library; do
	printf '  %-7s %s\n' BUILD "$library"
	if ! (cd "$work/$library" && sh -eux "$here/$library.recipe") >"$sysroot.log" 2>&1; then
		tail -n 20 "$sysroot.log" >&2
		echo "$library did not build; the whole log is $sysroot.log" >&2
		exit 1
	fi
done

rm -rf "$sysroot" "$sysroot.log"
mv "$PREFIX" "$sysroot"
touch "$sysroot/ready"
