#!/bin/sh
# usage: demo.sh PROF WORKLOAD
#
# Profiles the workload for two seconds, through sudo if the kernel lets only root sample.
set -eu

prof=$1
set -- "$prof" run -g -- "$2" 2

paranoid=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 0)
if [ "$(id -u)" != 0 ] && [ "$paranoid" -gt 2 ] && ! "$prof" run -- true >/dev/null 2>&1; then
	echo "kernel.perf_event_paranoid is $paranoid, so only root may sample; using sudo."
	set -- sudo "$@"
fi

echo "\$ $*"
exec "$@"
