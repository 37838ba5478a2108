"""Reads what `prof decode` prints, and asks LLVM what it should. The board tests use this too."""

from __future__ import annotations

import bisect
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import frames
from frames import Frame

ADDED = re.compile(r"    => (?:pc: |caller: |\(inlined by\) )?(\S+)(?: at (\S+):(\d+|\?).*)?")


def parse(output: str) -> list[tuple[str, list[Frame]]]:
    """Each of the log's own lines, with the frames that were added to it."""
    lines: list[tuple[str, list[Frame]]] = []
    for line in output.splitlines():
        if added := ADDED.fullmatch(line):
            function, file, number = added.groups("")
            place = os.path.normpath(file), int(number.strip("?") or 0)
            lines[-1][1].append(Frame(function, *place))
        else:
            lines.append((line, []))
    return lines


def symbolize(file: Path, addresses: list[int]) -> dict[int, list[Frame]]:
    words = "".join(f"{address:#x}\n" for address in addresses)
    command = [*frames.LLVM, "-afi", "-e", str(file)]
    return frames.parse(subprocess.check_output(command, input=words, text=True))


class Symbols:
    """As kallsyms has them, from the output of `nm -n` or a System.map."""

    def __init__(self, listing: str) -> None:
        self.starts: dict[str, list[int]] = defaultdict(list)
        self.names: dict[int, str] = {}
        for address, name in re.findall(r"^(\w+) [^aAU] (?!\$|\.L)(\S+)$", listing, re.M):
            self.starts[name].append(int(address, 16))
            self.names[int(address, 16)] = name
        self.addresses = sorted(self.names)

    def size(self, start: int) -> int:
        return self.addresses[bisect.bisect(self.addresses, start)] - start

    def text(self, address: int) -> str:
        """As %pS prints it."""
        start = self.addresses[bisect.bisect(self.addresses, address) - 1]
        return f"{self.names[start]}+{address - start:#x}/{self.size(start):#x}"
