"""--latency on the board of 125 MIPS. The peer is Debian's `perf sched` in the same guest."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from posixpath import join

from bench_board import TIMEOUT_SECONDS, output_of
from board import SLOW_BOARD
from cyclictest import cyclictest_files, perf_latencies
from debian_perf import perf_files
from guest import boot
from measure import Bench, Row

PERF_SCHED = "perf sched record --no-bpf-event -N"


def cpu_ms(times: str) -> float:
    """From what `time -p` prints."""
    return 1000 * sum(map(float, re.findall(r"^(?:user|sys) ([\d.]+)$", times, re.M)))


def bench_sched(bench: Bench) -> Iterator[Row]:
    """Each tool has a run of its own. CPU time includes cyclictest's, and not perf's report."""
    timed = "./with-hog time -p -o times"
    steps = {
        "mount": "mount -t tracefs tracefs /sys/kernel/tracing",
        "prof": f"{timed} prof run --latency --format json",
        "prof's time": "cat times",
        "cyclictest": "cat cyclictest.txt",
        "record's time": f"{timed} prof record --latency -o ours.data && cat times",
        "perf's time": f"{timed} {PERF_SCHED} && cat times",
        # perf 6.1 records sched_waking, but takes wake-ups only from sched_wakeup.
        "perf": f"./with-hog {PERF_SCHED} -e sched:sched_wakeup && perf sched latency -p",
    }
    files = {join("/tmp", name): content for name, content in cyclictest_files(SLOW_BOARD).items()}
    result = boot(
        SLOW_BOARD,
        steps,
        files={**files, **perf_files(SLOW_BOARD), "/bin/prof": SLOW_BOARD.tools.prof()},
        kernel_arguments="rootfstype=ramfs",
        memory_mib=2 * SLOW_BOARD.memory_mib,
        timeout=TIMEOUT_SECONDS,
    )
    found = {name: output_of(result, name) for name in steps}
    ours = max(json.loads(found["prof"])["delay_threads"], key=lambda row: row["count"])
    threads = perf_latencies("\n".join(re.findall(r".*cyclictest:.*", found["perf"])))
    count, longest = max(threads.values())
    measured = int(re.findall(r"Max: *(\d+)", found["cyclictest"])[0])
    peers_time = cpu_ms(found["perf's time"])
    yield Row("worst wait, beside cyclictest's", "us", ours["max_ns"] / 1000, measured)
    yield Row("worst wait", "us", ours["max_ns"] / 1000, longest * 1000)
    yield Row("waits", "", ours["count"], count)
    yield Row("run: CPU time", "ms", cpu_ms(found["prof's time"]), peers_time, peers_time)
    yield Row("record: CPU time", "ms", cpu_ms(found["record's time"]), peers_time, peers_time)
