"""The fixed cost of a profile. The peer is perf."""

from collections.abc import Iterator

from measure import PERF_RECORD, Bench, Row


def bench_true(bench: Bench) -> Iterator[Row]:
    peer = f"{PERF_RECORD} -e cpu-clock -F 999 -- true && perf report --stdio"
    yield from bench.compare("run -- true", "prof run -- true", peer, runs=21)
