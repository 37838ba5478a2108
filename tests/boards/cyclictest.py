"""Debian's cyclictest beside a real-time hog, and perf's account of the same waits."""

from __future__ import annotations

import re
from pathlib import Path

from board import Board

# Runs "$@" on cyclictest, which a task that is no part of that keeps from the CPU once, for 20 ms.
WITH_HOG = """#!/bin/sh
rm -f go && mkfifo go
(read line <go; usleep 600000; exec ./hog) &
"$@" -- sh -c 'echo >go; exec ./cyclictest -q -p 40 -i 1000 -l 1000 >cyclictest.txt' || exit
wait
"""


def cyclictest_files(board: Board) -> dict[str, Path | str]:
    """`with-hog`, and all that it needs."""
    tools = board.tools
    return {
        "with-hog": WITH_HOG,
        "hog": tools.compile("burst.c", "-O2", "-g", "-static"),
        "cyclictest": board.package("rt-tests") / "usr/bin/cyclictest",
        "/lib/libnuma.so.1": next(board.package("libnuma1").glob("**/libnuma.so.1")),
        **tools.runtime("librt.so.1", "libpthread.so.0"),
    }


def perf_latencies(table: str) -> dict[int, tuple[int, float]]:
    """Each thread's count and maximum in milliseconds, from `perf sched latency -p`."""
    rows = re.findall(r":(\d+) +\|.*?\| +(\d+) \|.*?\| max: *([\d.]+) ms", table)
    return {int(tid): (int(count), float(longest)) for tid, count, longest in rows}
