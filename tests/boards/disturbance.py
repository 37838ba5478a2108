"""Stops tests/programs/patient.c over and over, for a test and for a benchmark."""

from __future__ import annotations

from pathlib import Path

from board import Board
from toolchain import Toolchain

NARROW = {"x86_64": "i686", "aarch64": "armv7"}


def programs(board: Board) -> dict[str, Path]:
    """The patient for each libc and width that the board runs, by a name for its file."""
    built = {
        "musl": board.tools.compile("patient.c", "-O2", musl=True),
        "glibc": board.tools.compile("patient.c", "-O2", "-static"),
    }
    if board.target in NARROW:
        built["32-bit"] = Toolchain(NARROW[board.target]).compile("patient.c", "-O2", "-static")
    return built


def counts(output: str) -> dict[str, int]:
    """What stopper and patient print."""
    lines = (line.split() for line in output.splitlines())
    return {words[0]: int(words[1]) for words in lines if len(words) == 2}
