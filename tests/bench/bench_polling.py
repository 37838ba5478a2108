"""What the polling sampler costs and disturbs, and how well it agrees with perf_event."""

import json
from collections.abc import Iterator
from statistics import median

from measure import ROOT, Bench, Row

RUNS = 11
PROGRAMS = ROOT / "tests/programs"
PYTHON_WORK = """
import json, re
data = [{"id": i, "name": f"item{i}", "tags": list(map(str, range(i % 20)))} for i in range(2000)]
for _ in range(700):
    words = re.findall(r"\\w+", json.dumps(data[:600]))
    total = sum(len(word) * index % 7 for index, word in enumerate(sorted(words)))
"""


def bench_slowdown(bench: Bench) -> Iterator[Row]:
    """The peer is perf_event at its default rate. On one CPU, prof's own work counts too."""
    bench.run(f"gcc -O2 -pthread {PROGRAMS}/fixed_work.c -o work")
    for label, pin, threads in (
        ("one thread", "", 0),
        ("200 idle threads", "", 200),
        ("200 idle threads, on one CPU", "taskset -c 0", 200),
    ):
        prefixes = "", "prof run -g -o out --sampler poll", "prof run -g -o out --sampler perf"
        rounds = [
            [float(bench.run(f"{pin} {prefix} ./work {threads}")) for prefix in prefixes]
            for _ in range(RUNS)
        ]
        alone, polled, peer = map(median, zip(*rounds))
        yield Row(label, "%", 100 * (polled / alone - 1), 100 * (peer / alone - 1), 2)


def user_shares(report: str) -> dict[str, float]:
    event = json.loads(report)["events"][0]
    rows = [row for row in event["rows"] if row["comm"] != "prof"]
    whole = sum(row["self"] for row in rows)
    return {
        row["sym"]: 100 * row["self"] / whole
        for row in rows
        if row["sym"] and not row["kernel"] and not row["sym"].startswith("[")
    }


def bench_agreement(bench: Bench) -> Iterator[Row]:
    """Both samplers watch the same run. The figure is the worst of the top ten user functions."""
    (bench.folder / "work.py").write_text(PYTHON_WORK)
    bench.run(f"gcc -O2 {PROGRAMS}/spin.c -o spin")
    compile_ = "sh -c 'for i in 1 2; do g++ -O2 -g -std=c++20 -c long.cc; done'"
    (bench.folder / "long.cc").write_text(
        "#include <bits/stdc++.h>\n"
        'bool f(std::string s) { return std::regex_search(s, std::regex("a+")); }\n'
        'bool f(std::wstring s) { return std::regex_search(s, std::wregex(L"a+")); }\n'
    )
    for spinners in (0, 8):
        rivals = [bench.start("exec ./spin 600", "rival") for _ in range(spinners)]
        try:
            for label, command in (("python3", "python3-dbg work.py"), ("compile", compile_)):
                run = "prof run --format json -s comm,sym --percent-limit 0"
                bench.run(f"{run} -o perf {run} -o poll --sampler poll {command}")
                polled, peer = (user_shares(bench.read(name)) for name in ("poll", "perf"))
                top = {
                    name
                    for shares in (polled, peer)
                    for name in sorted(shares, key=shares.__getitem__)[-10:]
                }
                worst = max(abs(polled.get(name, 0) - peer.get(name, 0)) for name in top)
                yield Row(f"{label}, {spinners} spinners", "points", worst, at_most=3)
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()


def bench_transfers(bench: Bench) -> Iterator[Row]:
    """Writes of 1 MiB to a pipe that end early. The peer stops the writer 100 times a second."""
    bench.run(f"gcc -O2 -pthread {PROGRAMS}/polled.c -o polled")
    bench.run(f"gcc -O2 {PROGRAMS}/every_tick.c -o every_tick")
    ours, peer = (
        sum(int(bench.run(f"{prefix} ./polled copier 4").split()[-1]) for _ in range(5)) / 20
        for prefix in ("prof run -g -o out --sampler poll", "./every_tick")
    )
    yield Row("short writes a second", "", ours, peer)
