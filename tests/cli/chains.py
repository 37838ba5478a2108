"""Judges folded stacks of tests/programs/chain by its source. The boards' tests use this too."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

ENTRIES = ("main", "in_thread", "on_signal", "on_signal_with_info")
OWN = "|".join(ENTRIES) + "|provoke|fault|tour|descend|sort_some|compare|leaf"
OWN += "|library_enter|library_leaf|outer|inner"
# One frame of the C library or the vdso, or a stub. Their names differ from build to build.
OTHER = rf"(?:(?!(?:{OWN});)[^;]+;)"
WITH_FRAME_RECORDS = ("x86_64", "aarch64")
GLIBC_SORT = f"{OTHER}{{1,5}}"
MUSL_SORT = "(?:qsort;)?(?:(?:__)?qsort_r;)(?:trinkle[^;]*;)?(?:sift;)?(?:wrapper_cmp;)?"


def paths(sort: str) -> list[list[str]]:
    """Every true stack starts one of these lists of patterns."""
    main = [f"{OTHER}{{1,3}}", "main;"]
    signal = [*main, "provoke;", "fault;", OTHER]
    starts = [main, [f"{OTHER}{{2}}", "in_thread;"]]
    starts += [[*signal, "on_signal;"], [*signal, "on_signal_with_info;"]]
    down = ["tour;", *["descend;"] * 4, "library_enter;", "outer;", "inner;", "sort_some;"]
    stub = r"(?:[^;]+@plt|\.pic\.\w+|(?:chain|libchain\.so)\+0x\w+);"
    ends = [
        ["tour;", f"{OTHER}+"],
        [*down[:5], stub],
        [*down[:8], r"__a\w+;"],  # floating point in software
        [*down, f"leaf;|{OTHER}+"],
        [*down, sort, "compare;", f"leaf;|library_leaf;|{stub}"],
    ]
    return [start + end for start in starts for end in ends]


def starts(path: list[str], stack: str) -> bool:
    nested = "".join(f"(?:(?:{step})" for step in path) + ")?" * len(path)
    return bool(re.fullmatch(nested, stack))


def lies_on(path: list[str], stack: str) -> bool:
    return bool(re.fullmatch("".join(f"(?:{step})?" for step in path), stack))


class Verdict(NamedTuple):
    exact: Counter[str]
    cut: Counter[str]  # marked so, and true as far as they go
    false: Counter[str]

    @property
    def samples(self) -> int:
        return sum(kind.total() for kind in self)

    def percent(self, kind: Counter[str]) -> float:
        return 100 * kind.total() / self.samples

    def entries(self) -> set[str]:
        """The ways into the tour that have been followed to their root."""
        return {name for name in ENTRIES for stack in self.exact if f";{name};tour;" in stack}

    def __str__(self) -> str:
        worst = (self.cut + self.false).most_common(8)
        totals = ", ".join(f"{kind.total()} {name}" for name, kind in self._asdict().items())
        return "\n".join([totals, *(f"{stack} {count}" for stack, count in worst)])


def judge(folded: str, library_symbols: str = "", sort: str = GLIBC_SORT, cpu: str = "") -> Verdict:
    """LIBRARY_SYMBOLS is what `nm -SC` and `readelf -lW` say of the unstripped library.

    On some CPUs, a cut stack goes on along frame pointers, which pass over callers without one.
    """
    code = re.search(r"^ +LOAD +(\w+) (\w+) .* R E ", library_symbols, re.M)
    shift = int(code[2], 16) - int(code[1], 16) if code else 0
    hidden = re.findall(r"^(\w+) (\w+) t .*::(outer|inner)\(", library_symbols, re.M)

    def name_of(frame: str) -> str:
        offset = int(frame.partition("+")[2], 16) if frame.startswith("libchain.so+") else -1
        for start, size, name in hidden:
            if 0 <= offset + shift - (int(start, 16) & ~1) < int(size, 16):
                return name
        return re.sub(r"^\(anonymous namespace\)::(\w+).*", r"\1", frame)

    verdict = Verdict(Counter(), Counter(), Counter())
    true = paths(sort)
    # A cut may leave any part of the C library's frames.
    parts = [[f"{OTHER}*", *path[i:]] for path in true for i in range(len(path))]
    for line in folded.splitlines():
        text, _, count = line.rpartition(" ")
        command, *frames = text.split(";")
        stack = "".join(f"{name_of(frame)};" for frame in frames if not frame.endswith("_[k]"))
        if command != "touring":
            continue
        if stack.startswith("[cut];"):
            is_true = any(starts(part, stack.removeprefix("[cut];")) for part in parts)
            is_true |= cpu in WITH_FRAME_RECORDS and any(lies_on(path, stack[6:]) for path in true)
            (verdict.cut if is_true else verdict.false)[stack] += int(count)
        else:
            is_true = ";tour;" in stack and any(starts(path, stack) for path in true)
            (verdict.exact if is_true else verdict.false)[stack] += int(count)
    return verdict
