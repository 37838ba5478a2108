"""Reads what symbolizers print. The benchmarks use this too."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

LLVM = ("llvm-symbolizer", "--output-style=GNU", "--no-demangle")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


def parse(output: str) -> dict[int, list[Frame]]:
    """Each address's frames, innermost first, from the output of -afi."""
    found = {}
    for address, text in re.findall(r"^0x(\w+)\n((?:(?!0x).*\n)*)", output, re.M):
        frames = re.findall(r"(.*)\n(.*):(\d+|\?)(?: \(discriminator \d+\))?\n", text)
        found[int(address, 16)] = [
            Frame(function, os.path.normpath(file), int(line.replace("?", "0")))
            for function, file, line in frames
        ]
    return found


def places(frames: list[Frame]) -> list[Frame]:
    """Without the outermost name, which may be DWARF's or the symbol table's.

    Where there is no line, llvm-symbolizer may give the file that the symbol table names.
    """
    *inlined, (_, file, line) = frames
    return [*inlined, Frame("", file if line else "", line)]


def text_range(sections: str) -> range:
    """The addresses of .text, from the output of `readelf -SW`."""
    start, size = re.findall(r"\] \.text +\S+ +(\w+) \w+ (\w+)", sections)[0]
    return range(int(start, 16), int(start, 16) + int(size, 16))
