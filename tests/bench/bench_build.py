"""The whole system, with stacks, while this project is built over and over. The peer is perf."""

from __future__ import annotations

import os
import re
import shlex
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

from measure import PERF_RECORD, ROOT, Bench, Failure, Row, header_figure

CPUS = os.cpu_count() or 1
SECONDS = 60
DATA_LIMIT_KIB = 8192
SAMPLES = 100_000


@contextmanager
def building(bench: Bench) -> Iterator[None]:
    """Keeps every CPU compiling, in processes that are no children of the profiler."""
    output = shlex.quote(str(bench.folder / "build"))
    make = f"MAKEFLAGS= make -s -j{CPUS} -C {shlex.quote(str(ROOT))} BUILD={output}"
    done = threading.Event()

    def loop() -> None:
        while not done.is_set():
            bench.finish(bench.start(f"rm -rf {output} && {make}", "make"), "make")

    with ThreadPoolExecutor() as pool:
        builds = pool.submit(loop)
        try:
            yield
        finally:
            done.set()
        builds.result()


def samples_in_rows(report: str) -> int:
    """Sums the Samples column of a report with Children and Self."""
    rows = (line.split() for line in report.splitlines())
    return sum(int(row[2]) for row in rows if len(row) > 2 and row[0][-1] == row[1][-1] == "%")


def bench_memory(bench: Bench) -> Iterator[Row]:
    """The three captures run at once, so they see the same work."""
    limited = f"ulimit -d {DATA_LIMIT_KIB} && prof run -a -g --duration {SECONDS}"
    commands = {
        "text": f"{limited} -n",
        "folded": f"{limited} --format folded",
        "peer": f"{PERF_RECORD} -a -g -e cpu-clock -F 999 -- sleep {SECONDS} && "
        "perf report --stdio",
    }
    with building(bench), ThreadPoolExecutor(len(commands)) as pool:
        text, folded, peer = pool.map(bench.cost, commands.values(), commands)

    report = bench.read("text")
    taken = header_figure(report, "Samples") + header_figure(report, "Total Lost Samples")
    yield Row(f"{SECONDS} s, text: samples", "", taken)
    yield Row("text: samples lost or in no row", "", taken - samples_in_rows(report), at_most=0)
    yield Row("text: pruned stacks", "%", header_figure(report, "Pruned"))
    yield Row("text: peak RSS", "MiB", text.peak_mib, peer.peak_mib)
    yield Row("text: CPU time", "ms", text.cpu_ms, peer.cpu_ms)

    lines = [line.rpartition(" ") for line in bench.read("folded").splitlines()]
    total = sum(int(count) for _, _, count in lines)
    if not total or any(word in bench.read("folded.err") for word in ("were lost", "left out")):
        raise Failure(f"the folded profile lacks samples:\n{bench.read('folded.err')}")
    yield Row(f"{SECONDS} s, folded: samples", "", total)
    yield Row("folded: peak RSS", "MiB", folded.peak_mib)


def bench_report(bench: Bench) -> Iterator[Row]:
    """The large file is taken at five times the rate, for twice as long and a little more."""
    seconds = SAMPLES / 4000 / CPUS
    with building(bench):
        bench.run(f"{PERF_RECORD} -a -g -e cpu-clock -F 20000 -o large -- sleep {2.1 * seconds}")
        bench.run(f"{PERF_RECORD} -a -g -e cpu-clock -F 4000 -- sleep {seconds}")
    limited = "ulimit -d 16384 && prof report"
    small, large = (header_figure(bench.run(f"{limited} {name}"), "Samples") for name in ("", "large"))
    yield Row("samples in perf's file", "", small)
    yield from bench.compare("report", limited, "perf report --stdio", runs=5, speedup=10)
    yield Row("samples in the large file", "", large, small)
    rounds = [[bench.cost(f"{limited} {name}").cpu_ms for name in ("large", "")] for _ in range(3)]
    slow, quick = (median(times) for times in zip(*rounds))
    yield Row("report of the large file: CPU time", "ms", slow, quick, 1.1 * quick * large / small)


def bench_archive(bench: Bench) -> Iterator[Row]:
    """Few distinct stacks, so that much of prof's time is the kernel's printing of kallsyms."""
    work = f"timeout {SAMPLES / 10_000 / CPUS} sh -c 'tar cf - /usr 2>/dev/null | gzip >/dev/null'"
    bench.run(f"{PERF_RECORD} -a -g -e cpu-clock -F 10000 -- {work} || [ $? = 124 ]")
    yield Row("samples in perf's file", "", header_figure(bench.run("prof report"), "Samples"))
    yield from bench.compare("report", "prof report", "perf report --stdio", runs=5, speedup=10)
    floor = median(bench.cost("cat /proc/kallsyms >/dev/null").wall_ms for _ in range(5))
    yield Row("cat /proc/kallsyms: wall time", "ms", floor)


def samples_by_function(bench: Bench, path: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for row in bench.run(f"prof report {path} -q -n -t '\t' --no-children -s dso,sym").splitlines():
        _, samples, function = row.split("\t", 2)
        found[function] += int(samples)
    return found


def bench_frame(bench: Bench) -> Iterator[Row]:
    """The default frame and the whole profile are made from the same samples."""
    with building(bench):
        bench.run("prof record -a -g --duration 10")
    bench.run("prof report --format pprof -o whole && prof report --serial -o frame")
    folded = re.findall(r"([\d.]+)% of stacks thinned", bench.read("output.err"))
    whole, framed = (samples_by_function(bench, path) for path in ("perf.data", "frame"))
    sent = len(bench.read("frame").replace("\n", "\r\n"))
    worst = max(abs(framed[name] - samples) for name, samples in whole.most_common(20))
    yield Row("samples", "", whole.total())
    yield Row("whole pprof file", "bytes", (bench.folder / "whole").stat().st_size)
    yield Row("default frame, on a terminal", "bytes", sent, at_most=56_000)
    yield Row("samples not in the frame", "", abs(whole.total() - framed.total()), at_most=0)
    yield Row("top 20 functions: largest error", "%", 100 * worst / whole.total(), at_most=0)
    yield Row("thinned stacks", "%", float(folded[0]) if folded else 0)
