"""What sampling at 999 Hz costs a program that only computes. The peer is perf."""

from collections.abc import Iterator
from statistics import median

from measure import PERF_RECORD, ROOT, Bench, Row

RUNS = 21
# Our option and perf's for each way to take stacks.
METHODS = {
    "no stacks": ("", ""),
    "frame pointers": ("--call-graph fp", "--call-graph fp"),
    "unwound": ("-g", "--call-graph dwarf,16384"),
}


def bench_slowdown(bench: Bench) -> Iterator[Row]:
    """The workload times a fixed amount of work itself, which leaves the tools' start-up out."""
    bench.run(f"gcc -O2 -fno-omit-frame-pointer {ROOT}/tests/programs/fixed_work.c -o work")
    for label, (ours, theirs) in METHODS.items():
        prefixes = "", f"prof record {ours} --", f"{PERF_RECORD} -e cpu-clock -F 999 {theirs} --"
        rounds = [
            [(bench.own_cpu_ms(f"{prefix} ./work"), float(bench.read())) for prefix in prefixes]
            for _ in range(RUNS)
        ]
        _, prof, perf = (median(cost for cost, _ in runs) for runs in zip(*rounds))
        alone, with_prof, with_perf = (median(time for _, time in runs) for runs in zip(*rounds))
        slower = [100 * (time / alone - 1) for time in (with_prof, with_perf)]
        yield Row(f"{label}: slowdown", "%", slower[0], slower[1], slower[1])
        yield Row(f"{label}: the tool's own CPU time", "ms", prof, perf, perf / 2)
