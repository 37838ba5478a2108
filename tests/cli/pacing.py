"""Keeps a test in step with prof and its workloads, however busy the machine is."""

from __future__ import annotations

import os


def _until_grown(number: str, by: int) -> str:
    return f"goal=$(($({number}) + {by})); while [ $({number}) -lt $goal ]; do sleep 0.03; done"


# For a shell that prof has started: lasts until prof has read all that happened before. prof
# sleeps between two rounds, and the first to end may have begun too early.
NEXT_ROUND = _until_grown("sed -n 's/^voluntary_ctxt_switches://p' /proc/$PPID/status", 2)


def while_working(pid: int, seconds: float) -> str:
    """Lasts until a process has had so much more time in user code."""
    ticks = round(seconds * os.sysconf("SC_CLK_TCK"))
    return _until_grown(f"cut -d' ' -f14 /proc/{pid}/stat", ticks)


def lost_in(stacks: dict[tuple[str, ...], int]) -> int:
    """With -g, a ring is full once prof has waited for a CPU for a twentieth of a second."""
    return stacks.get(("[unknown]", "[lost samples]"), 0)
