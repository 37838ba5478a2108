"""Builds tests/programs/go with the `go` in PATH, and judges the stacks of Go programs."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / os.environ.get("PROF_CACHE", ".cache") / "go"
ENVIRONMENT = {"GOCACHE": str(CACHE), **os.environ, "GOFLAGS": "-buildvcs=false"}

START = r"runtime\.goexit;runtime\.main;main\.main;"
# For each mode of the program, the stack of a sample in main.leaf, with inlined calls.
CHAINS = {
    "calls": START + r"main\.outer;main\.middle;main\.inlined_\[i\];main\.leaf",
    "panics": START + r"main\.panics;main\.fault;runtime\.sigpanic;(runtime\.[^;]*;)+"
    r"main\.rescue;main\.leaf",
}
# Where the runtime leaves a goroutine's stack for its own, or for that of signals.
SWITCH = re.compile(
    r"\[cut\];(runtime\.(systemstack|morestack|asmcgocall|nanotime1|walltime|clone)"
    r"|sigreturn_codes|([^;]*;){0,2}runtime\.(cgoS|s)igtramp)(;|$)"
)


def go(*words: str | Path, text: str = "", **environment: str) -> str:
    return subprocess.run(
        ["go", *words],
        cwd=ROOT / "tests/programs/go",
        env={**ENVIRONMENT, **environment},
        input=text,
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


@functools.cache
def build(path: Path, *flags: str, cpu: str = "", with_c: bool = False) -> Path:
    """CPU is Go's name for it."""
    go("build", *flags, "-o", path, ".", GOARCH=cpu, CGO_ENABLED=str(int(with_c)))
    return path


def user_stacks(folded: str) -> Counter[str]:
    """Samples by stack, without the command and the kernel's frames."""
    found: Counter[str] = Counter()
    for line in folded.splitlines():
        stack, _, count = line.rpartition(" ")
        frames = [frame for frame in stack.split(";")[1:] if not frame.endswith("_[k]")]
        found[";".join(frames)] += int(count)
    return found


def in_leaf(folded: str) -> Counter[str]:
    """A kernel that enters or leaves a signal's handler has the task's registers half set."""
    kept = (line for line in folded.splitlines() if not re.search(r"\[cut\].*_\[k\]", line))
    stacks = user_stacks("\n".join(kept)).items()
    return Counter({stack: count for stack, count in stacks if stack.endswith("main.leaf")})


def percentages(folded: str) -> dict[str, float]:
    """Of all samples: those with a name; a whole stack; one cut where Go changes stacks."""
    stacks = user_stacks(folded)
    kinds = {
        "named": lambda stack: "0x" not in stack.rpartition(";")[2],
        "whole": lambda stack: not stack.startswith("[cut]"),
        "switched": SWITCH.match,
    }
    return {
        kind: 100 * sum(count for stack, count in stacks.items() if holds(stack)) / stacks.total()
        for kind, holds in kinds.items()
    }
