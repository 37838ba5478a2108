"""The fixed cost of a profile, and that of reading the kernel's symbols."""

from collections.abc import Iterator

from measure import PERF_RECORD, Bench, Failure, Row, median_cost

RUNS = 21


def bench_true(bench: Bench) -> Iterator[Row]:
    """So short a run reads kallsyms only if a sample happens to fall in the kernel."""
    for label, rate in (("run -- true", 999), ("the same, always with kernel samples", 20000)):
        peer = f"{PERF_RECORD} -e cpu-clock -F {rate} -- true && perf report --stdio"
        yield from bench.compare(label, f"prof run -F {rate} -- true", peer, RUNS, speedup=5)


def bench_kallsyms(bench: Bench) -> Iterator[Row]:
    program = bench.prof.parent / "bench/kallsyms"
    span = " ".join(bench.run(r"sed -n 's/ . _[se]text$//p' /proc/kallsyms").split())
    commands = f"{program} text {span}", f"{program} all {span}", "cat /proc/kallsyms >/dev/null"
    if int(bench.run(commands[0])) < 500:
        raise Failure("too few kernel addresses were named")
    rounds = [[bench.cost(command) for command in commands] for _ in range(RUNS)]
    text, every, cat = (median_cost(costs) for costs in zip(*rounds))
    yield Row("beside keeping every symbol: CPU time", "ms", text.cpu_ms, every.cpu_ms, every.cpu_ms)
    yield Row("beside keeping every symbol: page faults", "", text.faults, every.faults, every.faults)
    yield Row("beside cat: CPU time", "ms", text.cpu_ms, cat.cpu_ms, 1.3 * cat.cpu_ms)
