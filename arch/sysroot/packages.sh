#!/bin/sh
# usage: packages.sh check|install GOAL...
#
# Finds the Debian or Ubuntu packages that the goals need and this machine lacks. "check" names
# them and fails; "install" installs them.
set -eu

CC=${CC:-cc}

perf='linux-perf' browser='chromium:chromium'
if grep -Eqs '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
	# Ubuntu has Chromium only as a snap.
	perf='linux-tools-generic' browser=''
fi

# Prints the need for compiler $1, such as mips-linux-gnu-gcc.
compiler() {
	case $1 in
	"$(uname -m)"-linux-gnu-gcc) echo "gcc:$1" ;;
	*-linux-gnu*-gcc) echo "gcc-$(echo "${1%-gcc}" | tr _ -):$1" ;;
	*) echo "gcc:$1" ;;
	esac
}

# The compiler for triplet $1, and Debian architecture $2's glibc for it.
cross_tools() {
	compiler "$1-gcc"
	[ "${1%%-*}" = "$(uname -m)" ] || echo "libc6-dev-$2-cross"
}

# Prints a goal's needs, each as PACKAGE:COMMAND, PACKAGE:HEADER.h or just PACKAGE.
needs() {
	headers="libelf-dev:gelf.h zlib1g-dev:zlib.h liblzma-dev:lzma.h libzstd-dev:zstd.h"
	headers="$headers libcmocka-dev:cmocka.h"
	case $1 in
	build)
		compiler "${CC%% *}"
		echo "binutils:ar make:make m4:m4 util-linux:flock"
		echo "tar:tar gzip:gzip bzip2:bzip2 xz-utils:xz"
		;;
	demo)
		needs build
		echo "libc6-dev:stdio.h"
		;;
	python)
		echo "python3:python3"
		;;
	test-unit)
		echo "gcc:${CC%% *} libc6-dev:stdio.h $headers libiberty-dev:libiberty/demangle.h"
		;;
	test-build)
		needs demo
		needs test-unit
		;;
	test-cli | test-cli-asan)
		needs test-build
		echo "$perf:perf busybox-static:busybox golang-go:go"
		echo "g++:g++ clang:clang lld:ld.lld llvm:llvm-objcopy rustc:rustc libc6-dbg dwz:dwz gdb:gdb"
		echo "zstd:zstd mold:mold $browser"
		echo "socat:socat openssh-client:ssh dropbear-bin:dropbearkey libnss-wrapper"
		;;
	test-targets)
		needs test-cli
		needs cross
		echo "qemu-user-static:qemu-arm-static"
		;;
	test-boards)
		needs test-cli
		needs cross
		needs qemu
		needs router
		echo "e2fsprogs:/sbin/debugfs"
		;;
	qemu)
		echo "cpio:cpio qemu-system-x86:qemu-system-x86_64 qemu-system-arm:qemu-system-arm"
		echo "qemu-system-mips:qemu-system-mipsel"
		;;
	router)
		cross_tools mipsel-linux-gnu mipsel
		echo "flex:flex bison:bison bc:bc perl:perl squashfs-tools:mksquashfs llvm:llvm-objcopy"
		;;
	test)
		needs python
		needs test-targets
		needs test-boards
		;;
	cross)
		cross_tools x86_64-linux-gnu amd64
		cross_tools i686-linux-gnu i386
		cross_tools aarch64-linux-gnu arm64
		cross_tools arm-linux-gnueabihf armhf
		cross_tools mipsel-linux-gnu mipsel
		cross_tools mips-linux-gnu mips
		cross_tools riscv64-linux-gnu riscv64
		;;
	all-targets)
		needs test-targets
		cross_tools arm-linux-gnueabi armel
		cross_tools powerpc-linux-gnu powerpc
		;;
	fuzz)
		needs demo
		echo "$headers libiberty-dev:libiberty/demangle.h python3:python3 $perf:perf g++:g++"
		echo "clang:clang libclang-rt-dev lld:ld.lld llvm:llvm-cov dwz:dwz zstd:zstd"
		;;
	lint)
		echo "gcc:${CC%% *} g++:g++ $headers"
		echo "clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck libclang-rt-dev"
		echo "flake8:flake8"
		;;
	bench)
		needs demo
		echo "python3:python3 $perf:perf time:/usr/bin/time git:git"
		echo "g++:g++ rustc:rustc llvm:llvm-symbolizer elfutils:eu-addr2line libc6-dbg python3-dbg"
		needs cross
		needs qemu
		;;
	*)
		echo "packages.sh: unknown goal $1" >&2
		exit 2
		;;
	esac
}

is_present() {
	case $1 in
	*:*.h) $CC -E -include "${1#*:}" -x c /dev/null ;;
	*:*) command -v "${1#*:}" ;;
	# Where there is no dpkg to ask, the tests that want the package say so themselves.
	*) ! command -v dpkg-query || dpkg-query -W -f '${Status}' "$1" | grep 'ok installed' ;;
	esac >/dev/null 2>&1
}

action=$1
shift
wanted=$(for goal; do needs "$goal"; done)
missing='' packages=''
for need in $wanted; do
	case "$packages " in *" ${need%%:*} "*) continue ;; esac
	if ! is_present "$need"; then
		missing="$missing ${need#*:}"
		packages="$packages ${need%%:*}"
	fi
done
[ -n "$packages" ] || exit 0

sudo=''
[ "$(id -u)" = 0 ] || sudo=sudo
if [ "$action" = check ] || ! command -v apt-get >/dev/null ||
	! command -v "${sudo:-apt-get}" >/dev/null; then
	echo "Missing:$missing" >&2
	echo "On Debian or Ubuntu, run: ${sudo:+sudo }apt-get install$packages" >&2
	exit 1
fi

echo "Installing missing packages with ${sudo:+sudo }apt-get:$packages"
# One unreachable repository fails the update, though the others may have what is needed.
$sudo apt-get -qq update || true
# shellcheck disable=SC2086 # $packages is a list of words.
$sudo env DEBIAN_FRONTEND=noninteractive \
	apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends --no-remove $packages
