#!/usr/bin/env python3
"""Measures prof beside a peer and prints both figures and their ratio.

Each tests/bench/bench_*.py is a group. Each function in it named bench_* takes a Bench and yields
Rows; its full name is GROUP.FUNCTION without the prefixes, such as dsos.scaling.
"""

from __future__ import annotations

import argparse
import importlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[2]))
sys.path.append(str(Path(__file__).resolve().parents[1] / "boards"))

from measure import ROOT, Bench, Failure, Row
from tests.boards.board import Unavailable
from tests.run import Choice, find_working_perf

Benchmark = Callable[[Bench], Iterator[Row]]
LAYOUT = "{:<46} {:>11} {:>11} {:>7}  {}"


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            if name.startswith("bench_"):
                yield f"{path.stem}.{name}".replace("bench_", ""), function


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    return f"{value:,.{0 if value >= 100 or value == int(value) else 1}f} {unit}".rstrip()


def show(row: Row) -> None:
    ratio = f"{row.ours / row.peer:.3f}" if row.peer else "-"
    target = ""
    if row.at_most is not None:
        target = f"at most {figure(row.at_most, row.unit)}: {'MISSED' if row.missed else 'met'}"
    cells = f"  {row.label}", figure(row.ours, row.unit), figure(row.peer, row.unit), ratio, target
    print(LAYOUT.format(*cells).rstrip(), flush=True)


def run(name: str, benchmark: Benchmark, prof: Path) -> bool:
    """False if the benchmark failed or missed a target."""
    print(name, flush=True)
    met = True
    with tempfile.TemporaryDirectory(prefix="prof-bench-") as folder:
        try:
            for row in benchmark(Bench(prof, Path(folder))):
                show(row)
                met &= not row.missed
        except Failure as failure:
            print(f"  FAILED: {failure}", flush=True)
            return False
        except Unavailable as reason:
            print(f"  SKIPPED: {reason}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only those whose full name has one of these")
    parser.add_argument("--prof", type=Path, default=ROOT / "build/prof", help="the executable")
    options = parser.parse_args()
    known = dict(benchmarks())
    chosen = [name for name in known if Choice(options.words, quick=False).has(name)]
    if not chosen:
        parser.error(f"no such benchmark; there are {', '.join(known)}")

    find_working_perf()
    print(LAYOUT.format("", "prof", "peer", "ratio", "target"))
    results = [run(name, known[name], options.prof.resolve()) for name in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
