"""How time grows with the number of distinct DSOs. The peer is perf."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from statistics import median

from measure import PERF_RECORD, ROOT, Bench, Failure, Row

FEW, MANY = 2_000, 20_000
GROWTH_LIMIT = 13
RUNS = 5
# The first call into a library faults its code in, so every one of them gets a sample.
SAMPLING = "-e page-faults:u -c 1 -m 1024"
MARK = b"@serial@"


def make_libraries(bench: Bench) -> None:
    """Writes lib/N.so: copies of one library, each with a build ID and a function of its own."""
    (bench.folder / "one.c").write_text(
        "static int work_00000000(void) { return 0; }\nint (*entry)(void) = work_00000000;\n"
    )
    bench.run(f"cc -shared -fPIC -nostdlib -Wl,--build-id=0x{MARK.hex():0<40} one.c -o one.so")
    bench.run(f"cc -O2 {shlex.quote(str(ROOT / 'tests/programs/many_dsos.c'))} -o many_dsos -ldl")
    model = (bench.folder / "one.so").read_bytes()
    (bench.folder / "lib").mkdir()
    for number in range(MANY):
        serial = b"%08d" % number
        copy = model.replace(MARK, serial).replace(b"work_00000000", b"work_" + serial)
        (bench.folder / f"lib/{number}.so").write_bytes(copy)


def naming_time(bench: Bench, command: str, count: int) -> float:
    """The CPU time of a command whose report must name each library's own function."""
    spent = bench.own_cpu_ms(command)
    rows = re.findall(r" (\d+)\.so +\[\.\] work_(\d+)", bench.read())
    named = {library for library, function in rows if int(library) == int(function)}
    if len(named) != count:
        raise Failure(f"`{command}` named the function of {len(named)} of {count} libraries")
    return spent


def times(bench: Bench, count: int) -> tuple[float, float, float, float]:
    """Of prof run, perf record, prof report and perf report."""
    workload = f"{SAMPLING} -- ./many_dsos lib {count}"
    return (
        naming_time(bench, f"prof run {workload}", count),
        bench.own_cpu_ms(f"{PERF_RECORD} {workload}"),
        naming_time(bench, "prof report", count),
        naming_time(bench, "perf report --stdio", count),
    )


def bench_scaling(bench: Bench) -> Iterator[Row]:
    make_libraries(bench)
    rounds = [{count: times(bench, count) for count in (FEW, MANY)} for _ in range(RUNS)]
    results: dict[str, dict[int, tuple[float, float]]] = {"run": {}, "report": {}}
    for count in (FEW, MANY):
        run, record, report, peer_report = map(median, zip(*(each[count] for each in rounds)))
        results["run"][count] = run, record + peer_report
        results["report"][count] = report, peer_report
    for command, by_count in results.items():
        for count, (ours, peer) in by_count.items():
            yield Row(f"{command}, {count:,} DSOs: CPU time", "ms", ours, peer)
        ours, peer = (many / few for many, few in zip(by_count[MANY], by_count[FEW]))
        yield Row(f"{command}: growth", "x", ours, peer, at_most=GROWTH_LIMIT)
