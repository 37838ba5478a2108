"""Compares the rows that prof gives a stripped copy of a file with that file's symbol table.

Run it on ELF files that have symbols, with PROF set, for a table.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from perf_data import COMM, PerfData, padded
from support import new_folder, prof, run

BASE = 0x10000000
STRIDE = 14  # bytes between samples
SHT_SYMTAB, SHT_DYNSYM = 2, 11
PT_DYNAMIC, PT_EH_FRAME, PT_ARM_EXIDX = 2, 0x6474E550, 0x70000001
VERDICTS = ("right", "missing", "split", "wrong")


def functions(path: Path) -> list[range]:
    """By their offsets in the file. One with several entries ends at the next."""
    text = run("readelf", "-hlsW", path).stdout
    offset, address = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R.E", text)[0]
    shift = int(offset, 16) - int(address, 16)
    mask = ~1 if re.search(r"Machine: +(ARM|MIPS)", text) else ~0
    found = re.findall(r": (\w+) +(\w+) I?FUNC .* \d+ \S", text)
    sizes = dict(sorted(((int(at, 16) & mask) + shift, int(size, 0)) for at, size in found))
    ends = [*list(sizes)[1:], sys.maxsize]
    return [range(at, min(at + size, end)) for (at, size), end in zip(sizes.items(), ends) if size]


def stripped(path: Path, keep_tables: bool) -> Path:
    """A copy without symbols, or without any section and the segments that lead to tables."""
    data = bytearray(path.read_bytes())
    text = run("readelf", "-h", path).stdout
    order = -1 if "little endian" in text else 1

    def blank(table: str, place: int, types: tuple[int, ...]) -> None:
        start, size, count = map(int, re.findall(rf"of {table} headers: +(\d+)", text))
        for at in range(start, start + size * count, size):
            if not types or int(data[at + place:at + place + 4][::order].hex(), 16) in types:
                data[at:at + size] = bytes(size)

    blank("section", 4, (SHT_SYMTAB, SHT_DYNSYM) if keep_tables else ())
    blank("program", 0, (PT_DYNAMIC,) if keep_tables else (PT_DYNAMIC, PT_EH_FRAME, PT_ARM_EXIDX))
    copy = new_folder() / "bare"
    copy.write_bytes(data)
    return copy


def capture(copy: Path, sampled: list[range]) -> Path:
    """The samples of each range have its number as their command."""
    data = PerfData()
    data.map(1, BASE, copy.stat().st_size, f"/{copy.name}")
    for number, function in enumerate(sampled):
        data.event(COMM, 0, 1, (1).to_bytes(4, sys.byteorder) * 2 + padded(str(number)))
        for offset in function[::STRIDE]:
            data.sample(1, BASE + offset)
    return data.save(copy.with_name("perf.data"))


def verdicts(path: Path, keep_tables: bool, every: int) -> Iterator[tuple[str, int, range, int]]:
    """For each row: what became of its samples, how many they are, their function, its START.

    One function in EVERY is sampled.
    """
    copy, truth = stripped(path, keep_tables), functions(path)[::every]
    options = ("--symfs", copy.parent, "--no-children", "-g", "none", "-n", "-s", "comm,sym")
    text = prof("report", "-i", capture(copy, truth), *options, "--percent-limit", 0).stdout
    for samples, number, offset in re.findall(r"% +(\d+) +(\d+) +\[\.\] bare\+(\w+)", text):
        function, start = truth[int(number)], int(offset, 16)
        if start == function.start:
            verdict = "right"
        elif samples == "1" and start in function[::STRIDE]:
            verdict = "missing"
        else:
            verdict = "split" if start in function else "wrong"
        yield verdict, int(samples), function, start


def compare(path: Path, keep_tables: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for verdict, samples, _, _ in verdicts(path, keep_tables, 1):
        counts[verdict] += samples
    return counts


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for tables in (True, False):
            result = compare(Path(name), tables)
            shares = (f"{100 * result[kind] / result.total():.2f}% {kind}" for kind in VERDICTS)
            print(name, "with tables" if tables else "without", result.total(), *shares, sep=", ")
