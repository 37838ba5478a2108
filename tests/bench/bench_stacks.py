"""Unwinding: how often it reaches the root, what it stores and what it costs. The peer is perf."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from bench_build import building
from measure import PERF_RECORD, ROOT, Bench, Failure, Row, header_figure

SOURCE = shlex.quote(str(ROOT))
PYTHON = (
    "import json, re, zlib\n"
    "for i in range(150):\n"
    "    text = json.dumps([{str(n): [n, n / 7]} for n in range(2000)], indent=1)\n"
    "    zlib.compress(re.sub('[0-4]+', lambda m: m[0][::-1], text).encode())"
)
WORKLOADS = {
    "python3": f"/usr/bin/python3 -c {shlex.quote(PYTHON)}",
    "gcc": f"gcc -O2 -w -D_GNU_SOURCE -I{SOURCE} -c {SOURCE}/dwarf/*.c",
    "git": "sh -c 'rm -rf git && git init -q git && cd git && "
    "git --work-tree=/usr/include/linux add . && git -c user.name=a -c user.email=a@b commit -qm a "
    "&& git gc -q --aggressive && for i in 1 2 3 4; do git log -p --color-words; done'",
}
PERF_DWARF = f"{PERF_RECORD} -e cpu-clock --call-graph dwarf,16384 -m 8M"
KERNEL_START = 1 << 63
# perf often stops a frame or two short of the very first, so these count as the root too.
ROOT_FUNCTION = re.compile(r"_start|__libc_start\w+|start_thread|_*clone3?|_dl_start\w*")
COMPLEX = shlex.quote(str(ROOT / "tests/programs/complex.cc"))
SECONDS = 20


class Frame(NamedTuple):
    address: int
    function: str
    file: str


def whole_stacks(script: str) -> dict[str, list[Frame]]:
    """The user frames of the samples that reach their root, by thread and time."""
    stacks = {}
    for sample in script.strip().split("\n\n"):
        title, _, text = sample.partition("\n")
        found = re.findall(r"^\s+(\w+) (.*) \((.*)\)$", text, re.M)
        frames = [Frame(int(at, 16), *rest) for at, *rest in found if int(at, 16) < KERNEL_START]
        if any(ROOT_FUNCTION.fullmatch(frame.function.partition("@")[0]) for frame in frames[-2:]):
            stacks[" ".join(title.split())] = frames
    return stacks


def extra_frames(ours: list[Frame], theirs: list[Frame]) -> int | None:
    """How many frames we have between perf's. None if one of perf's is not among ours."""
    matched = 0
    for index, frame in enumerate(ours):
        # perf gives the byte before a return address.
        if frame.file == theirs[matched].file and abs(frame.address - theirs[matched].address) <= 1:
            matched += 1
        if matched == len(theirs):
            return index + 1 - matched
    return None


def bench_roots(bench: Bench) -> Iterator[Row]:
    """Both tools unwind one file of perf's."""
    fields = "--ns -F tid,time,ip,sym,dso"
    for name, command in WORKLOADS.items():
        bench.run(f"{PERF_DWARF} -F 999 -- {command}")
        samples = header_figure(bench.run("prof report -g none"), "Samples")
        ours = whole_stacks(bench.run(f"prof script {fields}"))
        theirs = whole_stacks(bench.run(f"perf script --no-inline --max-stack 1024 {fields}"))
        both = ours.keys() & theirs.keys()
        if not both:
            raise Failure(f"no stack of {name} is whole in both tools")
        ours_cut, theirs_cut = (100 - 100 * len(stacks) / samples for stacks in (ours, theirs))
        extra = [extra_frames(ours[sample], theirs[sample]) for sample in both]
        yield Row(f"{name}: short of the root", "%", ours_cut, theirs_cut, at_most=theirs_cut)
        yield Row(f"{name}: whole in both", "", len(both))
        yield Row(f"{name}: perf skips frames", "", sum(map(bool, extra)))
        yield Row(f"{name}: perf has another frame", "", extra.count(None), at_most=0)


def bench_file(bench: Bench) -> Iterator[Row]:
    def bytes_a_sample(command: str) -> tuple[float, float]:
        bench.run(f"{command} -- {WORKLOADS['python3']}")
        script = bench.run("prof script -F tid,ip")
        samples = header_figure(bench.run("prof report -g none"), "Samples")
        size = (bench.folder / "perf.data").stat().st_size
        return size / samples, len(re.findall(r"^\t", script, re.M)) / samples

    size, frames = bytes_a_sample("prof record -g")
    peer, _ = bytes_a_sample(f"{PERF_RECORD} -e cpu-clock -F 999 --call-graph dwarf")
    yield Row("bytes a sample", "", size, peer)
    yield Row("bytes a sample, less 8 a frame", "", size - 8 * frames, at_most=80)


def bench_inline(bench: Bench) -> Iterator[Row]:
    """perf does not wait for its addr2line processes, so their CPU time is missing from its own."""
    report = "report --stdio --inline -g srcline"
    bench.run(f"g++ -O2 -g {COMPLEX} -o complex")
    python = f"python3-dbg -c {shlex.quote(PYTHON.replace('150', '20'))}"
    for name, command, runs in ("C++", "./complex 70000000", 5), ("python3-dbg", python, 1):
        bench.run(f"{PERF_DWARF} -F 4000 {command}")
        wall, cpu, memory = bench.compare(name, f"prof {report}", f"perf {report}", runs=runs)
        yield from (wall._replace(at_most=(wall.peer or 0) / 3), cpu, memory)


def share_of_a_core(spent_ms: float, report: str) -> float:
    """In percent, for each busy core. A sample that is not idle stands for 1/999 s of a core."""
    idle = float(re.findall(r"([\d.]+)% idle", report)[0]) / 100
    return 100 * spent_ms / (header_figure(report, "Samples") / 0.999 * (1 - idle))


def bench_cost(bench: Bench) -> Iterator[Row]:
    """The whole system during a build. `record` unwinds too, but neither counts nor reports."""
    options = f"-a -g -F 999 -m 512K --duration {SECONDS}"
    with building(bench):
        record_ms = bench.own_cpu_ms(f"prof record {options}")
        run_ms = bench.own_cpu_ms(f"prof run {options}")
    report = bench.read()
    samples, lost = header_figure(report, "Samples"), header_figure(report, "Total Lost Samples")
    recorded = share_of_a_core(record_ms, bench.run("prof report -g none"))
    yield Row("record: CPU time for each busy core", "%", recorded, at_most=2)
    yield Row("run: CPU time for each busy core", "%", share_of_a_core(run_ms, report), at_most=2)
    yield Row("run: lost samples", "%", 100 * lost / (samples + lost), at_most=0.1)
    yield Row("run: cut stacks", "%", header_figure(report, "Cut"))
