"""Compares the rules that code analysis finds with the compiler's own, as readelf prints them.

Run it on ELF files that have .eh_frame or .debug_frame, and on ARM their symbols, for a table.
"""

from __future__ import annotations

import bisect
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Family(NamedTuple):
    name: str
    objdump: str
    link: int
    frame_pointers: tuple[int, ...]
    call: str  # patterns of instructions
    moves_link: str  # to or from the stack
    names: dict[str, int] = {}  # of registers, where they are not a letter and the number


FAMILIES = {
    "ARM": Family("arm", "arm-linux-gnueabihf", 14, (7, 11), r"blx?\s",
                  r"(push|pop|ldm|stm|ldr|str).*\blr\b", {"sp": 13}),
    "AArch64": Family("aarch64", "aarch64-linux-gnu", 30, (29,), r"blr?\s",
                      r"(ld|st)[pr].*x30.*sp", {"sp": 31}),
    "MIPS": Family("mips", "mipsel-linux-gnu", 31, (17, 30), r"(jal(r|rc|x)?|bal)\s",
                   r"[ls]w\sra,|(save|restore)\s.*\bra\b"),
    "RISC-V": Family("riscv64", "riscv64-linux-gnu", 1, (8,), r"jalr?\s", r"[ls]d\sra,",
                     {"sp": 2, "s0": 8, "s1": 9, "t0": 5, "t1": 6}),
    "Advanced": Family("x86_64", "x86_64-linux-gnu", 16, (6,), r"(bnd |notrack )?call\s", "$^",
                       {"rsp": 7, "rbp": 6}),
    "Intel": Family("i386", "i686-linux-gnu", 8, (5,), r"(bnd |notrack )?call\s", "$^",
                    {"esp": 4, "ebp": 5}),
}  # fmt: skip


PADDING = r"\.|(data16 |cs )*nop|unimp|udf|xchg +%ax,%ax|lea +0x0\((%e.i)(,%eiz,1)?\),\2"


class Point(NamedTuple):
    address: int  # as the unwinder would have it
    is_return: bool
    link_is_live: bool  # the caller's address is both on the stack and in its register
    truth: Rule


class Rule(NamedTuple):
    base: int
    offset: int
    saved: dict[int, str]


def output(*words: object, stdin: str = "") -> str:
    command = [str(word) for word in words]
    return subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout


def build_driver(folder: Path) -> Path:
    names = "tests/programs/rules arch/analyse/* base/reader base/frame_rule"
    paths = [path for name in names.split() for path in ROOT.glob(f"{name}.c")]
    output("gcc", "-O1", "-D_GNU_SOURCE", "-I", ROOT, *paths, "-o", folder / "rules")
    return folder / "rules"


def table_rows(path: Path, family: Family) -> list[tuple[int, int, Rule]]:
    """(start, end, rule), in order, for all code that has a caller and a plain rule."""

    def number(name: str) -> int:
        if name == "ra":
            return family.link
        return family.names.get(name, int(name[1:]) if re.fullmatch(r"[rx]\d+", name) else -1)

    found = []
    text = output("readelf", "--debug-dump=frames-interp,no-follow-links", path)
    text = re.sub(r" \(\w+\)", "", text)
    sp = {"arm": 13, "aarch64": 31, "mips": 29, "riscv64": 2, "x86_64": 7, "i386": 4}[family.name]
    word = {"x86_64": 8, "i386": 4}.get(family.name)
    unchanged = [["", "", "ra"], ["", f"r{sp}+{word}", f"c-{word}"]] if word else [[], ["", ""]]
    for entry in re.finditer(r"FDE .*pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", text):
        title, *rows = [line.split() for line in entry[3].splitlines()] or unchanged
        rows = [[row[0] or entry[1], *row[1:]] for row in rows]
        for row, end in zip(rows, [*(row[0] for row in rows[1:]), entry[2]]):
            base, _, offset = row[1].partition("+")
            saved = {number(name): place for name, place in zip(title[2:], row[2:])}
            if offset or not base:
                rule = Rule(number(base) if base else sp, int(offset or 0), saved)
                found.append((int(row[0], 16), int(end, 16), rule))
    return sorted(found, key=lambda row: row[:2])


def points(path: Path, family: Family) -> Iterator[Point]:
    rows = table_rows(path, family)
    starts = [row[0] for row in rows]
    width = ["--insn-width=16"] if "86" in family.name else []
    listing = output(f"{family.objdump}-objdump", "-d", *width, path)
    lines = re.findall(r"^ *(\w+):\t([\w ]+?) *\t(.*)", listing, re.M)
    # A branch may take the load of the link register from its target into its delay slot.
    loaded_early = {
        target
        for (_, _, branch), (_, _, slot) in zip(lines, lines[1:])
        if slot.startswith("lw\tra,")
        for target in re.findall(r"^b.*\b(\w+) <", branch)
    }
    link_is_live = in_delay_slot = False
    for place, raw, text in lines:
        address, size = int(place, 16), len(raw.replace(" ", "")) // 2
        link_is_live |= place in loaded_early
        start, end, truth = rows[bisect.bisect(starts, address) - 1]
        is_mips16 = family.name == "mips" and len(raw) != 8
        slot_size = 0
        delayed = r"j(?!\w*c\s)" if is_mips16 else r"j|b(?!reak)"
        if family.name == "mips" and re.match(delayed, text):
            slot_size = 2 if is_mips16 else 4
        # Padding and data are never run.
        if start <= address < end and not re.match(PADDING, text):
            if not in_delay_slot:
                yield Point(address + is_mips16, False, link_is_live, truth)
            if re.match(family.call, text) and raw != "e8 00 00 00 00":
                is_thumb = family.name == "arm" and len(raw) != 8
                after = address + size + slot_size + (is_thumb or is_mips16)
                yield Point(after, True, False, truth)
        if re.match(family.call, text) or re.match(family.moves_link, text):
            link_is_live = not re.match(family.call, text)
        in_delay_slot = slot_size > 0


def miscounted(path: Path, family: Family) -> list[range]:
    """The x86 functions whose tables cannot be true: at a `ret`, they have more on the stack."""
    rows = table_rows(path, family)
    starts = [row[0] for row in rows]
    listing = output(f"{family.objdump}-objdump", "-d", "--no-show-raw-insn", path)
    word = 4 if family.name == "i386" else 8
    wrong = []
    for place in re.findall(r"^ *(\w+):\tret", listing, re.M):
        _, end, rule = rows[bisect.bisect(starts, int(place, 16)) - 1]
        if int(place, 16) < end and rule.base not in family.frame_pointers and rule.offset != word:
            wrong.append(int(place, 16))
    entries = re.findall(r"FDE .*pc=(\w+)\.\.(\w+)", output("readelf", "-wf", "-wN", path))
    functions = (range(int(start, 16), int(end, 16)) for start, end in entries)
    return [function for function in functions if any(place in function for place in wrong)]


def judge(point: Point, answer: str, family: Family) -> str:
    follows_call, *words = answer.split()
    if point.is_return and point.truth.saved.get(family.link, "u") == "u":
        return "wrong" if words else "right"  # the function never returns, and forgot its caller
    if not words or (point.is_return and follows_call == "0"):
        return "refused"
    saved = {int(word.split("=")[0]): word.split("=")[1] for word in words[2:]}
    truth = point.truth
    for register in (family.link, *family.frame_pointers):
        ours, theirs = saved.get(register, "u"), truth.saved.get(register, "u")
        # Tables tell of a save or a restore a little late, while both places are good.
        may_lag = not point.is_return and (register != family.link or point.link_is_live)
        if ours != theirs and (ours[0] == theirs[0] or not may_lag):
            return "wrong"
    if int(words[0]) != truth.base:  # one is the frame pointer, so the sizes cannot be compared
        return "other base"
    return "right" if int(words[1]) == truth.offset else "wrong"


def family_of(path: Path) -> Family:
    return FAMILIES[re.findall(r"Machine: +(\S+)", output("readelf", "-h", path))[0]]


def answers(driver: Path, path: Path, asked: Sequence[tuple]) -> list[str]:
    """The driver's line for each (address, is_return, ...)."""
    headers = output("readelf", "-hlW", path)
    segment = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)[0]
    words = (family_of(path).name, path, *segment, int("big endian" in headers))
    return output(driver, *words, stdin="".join(f"{p[0]} {p[1]:d}\n" for p in asked)).splitlines()


def verdicts(driver: Path, path: Path) -> Iterator[tuple[Point, str, str]]:
    """Each point, our answer, and what became of it."""
    family = family_of(path)
    asked = list(points(path, family))
    for point, answer in zip(asked, answers(driver, path, asked), strict=True):
        yield point, answer, judge(point, answer, family)


def compare(driver: Path, path: Path) -> tuple[Counter[str], Counter[str]]:
    """The verdicts at all instructions, and at all return addresses."""
    counts: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
    for point, _, verdict in verdicts(driver, path):
        counts[point.is_return][verdict] += 1
    return counts


def shares(counts: Counter[str]) -> str:
    kinds = ("right", "other base", "refused", "wrong")
    parts = (f"{100 * counts[kind] / max(counts.total(), 1):.2f}% {kind}" for kind in kinds)
    return f"{counts.total()}: {', '.join(parts)}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        program = build_driver(Path(scratch))
        for name in sys.argv[1:]:
            exact, returns = compare(program, Path(name))
            print(f"{name}\n  instructions {shares(exact)}\n  returns {shares(returns)}")
