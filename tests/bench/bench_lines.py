"""Source lines and inlined calls. The peers are llvm-symbolizer, eu-addr2line and perf."""

from __future__ import annotations

import random
import re
import shlex
from collections.abc import Iterator
from statistics import median

from measure import PERF_RECORD, ROOT, Bench, Failure, Row
from tests.boards.board import host_board
from tests.cli import frames

ADDRESSES = 10_000
LLVM = " ".join(frames.LLVM)
TEMPLATES = shlex.quote(str(ROOT / "tests/programs/templates.cc"))
COMPLEX = shlex.quote(str(ROOT / "tests/programs/complex.cc"))
RUST = shlex.quote(str(ROOT / "tests/programs/mangled.rs"))


def choose_addresses(bench: Bench, file: str) -> list[int]:
    """Also writes them to the file `addresses`."""
    text, chance = frames.text_range(bench.run(f"readelf -SW {file}")), random.Random(1)
    chosen = chance.sample(text, ADDRESSES)
    (bench.folder / "addresses").write_text("".join(f"{address:#x}\n" for address in chosen))
    return chosen


def differences(bench: Bench, label: str) -> Row:
    """Compares the last outputs of prof and its peer: names, whole paths and lines."""
    # Folder 0 of DWARF 5 is the unit's own. If it is relative, the peer writes it twice.
    peer = re.sub(r"^(\./.+/)\1", r"\1", bench.read("peer"), flags=re.M)
    ours, theirs = frames.parse(bench.read()), frames.parse(peer)
    if len(ours) != ADDRESSES or sum(len(stack) > 1 for stack in theirs.values()) < 10:
        raise Failure(f"{label}: {len(ours)} answers, or hardly any inlined call")
    count = sum(frames.places(ours[at]) != frames.places(theirs[at]) for at in ours)
    return Row(f"{label}: addresses that differ", "", count, at_most=ADDRESSES // 1000)


def race(bench: Bench, label: str, ours: str, peer: str, factor: int, runs: int) -> Iterator[Row]:
    """prof must take no more than the peer's wall time divided by FACTOR."""
    wall, *others = bench.compare(label, ours, peer, runs)
    yield wall._replace(at_most=(wall.peer or 0) / factor)
    yield from others


def agreement(bench: Bench, file: str) -> Row:
    choose_addresses(bench, file)
    bench.cost(f"prof addr2line -afi -e {file} <addresses")
    bench.cost(f"{LLVM} -afi -e {file} <addresses", "peer")
    return differences(bench, file.rpartition("/")[2])


def bench_agreement(bench: Bench) -> Iterator[Row]:
    bench.run(f"g++ -O2 -g {TEMPLATES} -o c++ && rustc -O -g {RUST} -o rust")
    libc = bench.run("realpath $(cc -print-file-name=libc.so.6)").strip()
    python = bench.run("realpath /usr/bin/python3-dbg").strip()
    for file in (libc, python, "c++", "rust"):
        yield agreement(bench, file)


def bench_module(bench: Bench) -> Iterator[Row]:
    (bench.folder / "xfs.ko").symlink_to(host_board().debug_module("xfs"))
    yield agreement(bench, "xfs.ko")


def bench_vmlinux(bench: Bench) -> Iterator[Row]:
    (bench.folder / "vmlinux").symlink_to(host_board().vmlinux())
    chosen = choose_addresses(bench, "vmlinux")
    ours, flags = "ulimit -d 32768; prof addr2line", "-afi -e vmlinux"
    many = f"{flags} <addresses"
    yield from race(bench, f"{ADDRESSES:,} addresses", f"{ours} {many}", f"{LLVM} {many}", 8, 5)
    yield differences(bench, "vmlinux")
    times = [
        [bench.cost(f"{tool} {flags} {address:#x}").wall_ms for tool in (ours, "eu-addr2line")]
        for address in chosen[:21]
    ]
    own, peer = map(median, zip(*times))
    yield Row("one address: wall time", "ms", own, peer, at_most=peer)


def race_perf(bench: Bench, workload: str) -> Iterator[Row]:
    bench.run(f"{PERF_RECORD} -e cpu-clock:u -F 4000 -- {workload}")
    for command in ("report --stdio -s srcline", "script -F ip,sym,srcline"):
        yield from race(bench, command.split()[0], f"prof {command}", f"perf {command}", 15, 3)
        if not all(re.search(r"\.[ch]+:[1-9]", bench.read(name)) for name in ("output", "peer")):
            raise Failure(f"`{command}` of prof or perf printed no source line")


def bench_python(bench: Bench) -> Iterator[Row]:
    """A large program with its DWARF in it, and a C library whose DWARF is compressed."""
    work = "import ast, inspect, _pydecimal as m; ast.unparse(ast.parse(inspect.getsource(m)))"
    yield from race_perf(bench, f"python3-dbg -c '{work}'")


def bench_complex(bench: Bench) -> Iterator[Row]:
    """A small program, whose time goes to few addresses of its own and of libm."""
    bench.run(f"g++ -O2 -g {COMPLEX} -o complex")
    yield from race_perf(bench, "./complex 50000000")
