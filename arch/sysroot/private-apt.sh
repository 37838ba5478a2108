#!/bin/sh
# usage: private-apt.sh STATE source|ARCH apt-get|apt-cache ARGUMENT...
#
# Runs apt on package lists of its own, kept in the folder STATE: the source packages of this
# machine's repositories, or their binary packages for the Debian architecture ARCH. It needs no
# root and leaves the system's apt state alone. Run "apt-get update" through it first.
set -eu

mkdir -p "$1"
state=$(cd "$1" && pwd)
kind=$2
tool=$3
shift 3

# Copies the machine's one-line and deb822 repository lists, with every entry given type $1.
copy_repositories() {
	main='' parts=''
	eval "$(apt-config shell main Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
	rm -rf "$state/sources"
	mkdir "$state/sources"
	for file in "$main" "$parts"*.list "$parts"*.sources; do
		[ -r "$file" ] || continue
		case $file in
		*.sources) sed "s/^[Tt]ypes:.*/Types: $1/" "$file" ;;
		*) sed -n "s/^[[:space:]]*deb[[:space:]]/$1 /p" "$file" ;;
		esac >>"$state/sources/${file##*/}"
	done
}

if [ "$kind" = source ]; then
	copy_repositories deb-src
	architecture=$(dpkg --print-architecture)
else
	copy_repositories deb
	architecture=$kind
fi

mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
: >"$state/status"

# apt reads this file last, so it can drop the hooks that act on the system after an update.
cat >"$state/apt.conf" <<EOF
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un 2>/dev/null || echo root)";
Acquire::Languages "none";
Acquire::Retries "2";
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$state/sources";
Dir::State::Lists "$state/lists";
Dir::State::status "$state/status";
Dir::Cache "$state/cache";
EOF

exec "$tool" -c "$state/apt.conf" "$@"
