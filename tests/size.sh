#!/bin/sh
# usage: size.sh EXECUTABLE LINK_MAP [BUDGET_KIB]
#
# Shows what each source folder and library adds to the executable, from GNU ld's link map.
# Fails if the executable is larger than the budget.
set -eu

total=$(wc -c <"$1")
budget=${3:-}

awk -v total="$total" '
function hex(text,    i, value) {
	for (i = 3; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

function owner_of(file) {
	if (sub(/^.*\/obj\//, "", file))
		return sub(/\/.*/, "/", file) ? file : "prof.c"
	sub(/\(.*/, "", file)
	sub(/^.*\//, "", file)
	if (file ~ /^(libc\.a|crt[1in]\.o)$/)
		return "libc"
	if (file ~ /^(libgcc|crt)/)
		return "libgcc"
	sub(/\.a$/, "", file)
	return file
}

# Strings that were merged away keep their size in the map, so stop at what comes next.
function count_up_to(limit) {
	if (start + size > limit)
		size = limit - start
	if (size > 0) {
		bytes[owner] += size
		counted += size
	}
	size = 0
}

/^Linker script and memory map/ { in_map = 1 }
!in_map { next }

# An output section. A long name has its address and size on the next line.
/^\./ {
	count_up_to(section_end)
	in_file = $1 !~ /^\.(t?bss|sbss|comment|debug|mdebug|pdr|gnu\.build|.*\.attributes)/
	if (NF == 1)
		getline
	else
		sub(/^[^ ]+/, "")
	section_end = hex($1) + hex($2)
	next
}

# An input section: its name (unless that was on the line before), address, size and file.
in_file && NF >= 3 && $(NF - 2) ~ /^0x/ && $(NF - 1) ~ /^0x/ && $NF ~ /\.l?o\)?$/ {
	count_up_to(hex($(NF - 2)))
	start = hex($(NF - 2))
	size = hex($(NF - 1))
	owner = owner_of($NF)
}

END {
	count_up_to(section_end)
	for (owner in bytes)
		printf "%7.1f KiB  %s\n", bytes[owner] / 1024, owner | "sort -rn"
	close("sort -rn")
	printf "%7.1f KiB  headers and padding\n", (total - counted) / 1024
	printf "%7.1f KiB  total", total / 1024
}' "$2"
echo "${budget:+, of a budget of $budget KiB}"

if [ -n "$budget" ] && [ "$total" -gt $((budget * 1024)) ]; then
	echo "$1 is $((total - budget * 1024)) bytes over its budget" >&2
	exit 1
fi
