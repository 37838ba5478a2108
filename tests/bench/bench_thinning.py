"""How far thinning moves the shares. The truth is the same recording, read with all its stacks."""

import json
import shlex
from collections.abc import Iterator

from bench_stacks import PYTHON
from measure import ROOT, Bench, Failure, Row

SOURCE = shlex.quote(str(ROOT))
WORKLOADS = {
    "compile": f"gcc -O2 -g -w -D_GNU_SOURCE -I{SOURCE} -c {SOURCE}/dwarf/*.c {SOURCE}/elf/*.c",
    "python3": f"/usr/bin/python3 -c {shlex.quote(PYTHON)}",
    "one caller": "./one_caller 5 30",
}
LIMITS = {
    "default frame": "frame",
    **{f"{size} MiB": f"perf.data --max-memory {size}M" for size in (2, 4, 8)},
}


def children(bench: Bench, words: str) -> dict[tuple[str, str], float]:
    """The share of each named function, with all that it calls."""
    text = bench.run(f"prof report {words} --children -s dso,sym --format json --percent-limit 0")
    event = json.loads(text)["events"][0]
    if sum(row["self"] for row in event["rows"]) != event["total"]:
        raise Failure(f"the self counts of {words} do not add up")
    return {
        (row["dso"], row["sym"]): 100 * row["children"] / event["total"]
        for row in event["rows"]
        if row["sym"]
    }


def bench_children(bench: Bench) -> Iterator[Row]:
    """Of the functions above 2%: the largest error, and the most that one loses of its share."""
    bench.run(f"gcc -O2 {SOURCE}/tests/programs/one_caller.c -o one_caller")
    for workload, command in WORKLOADS.items():
        bench.run(f"prof record -g -F 10000 -- {command} && prof report --serial -o frame")
        truth = {
            name: share
            for name, share in children(bench, "perf.data --max-memory 1G").items()
            if share > 2
        }
        for limit, words in LIMITS.items():
            found = children(bench, words)
            error = max(abs(found.get(name, 0) - share) for name, share in truth.items())
            loss = max(100 - 100 * found.get(name, 0) / share for name, share in truth.items())
            yield Row(f"{workload}, {limit}: error", "points", error, at_most=2)
            yield Row(f"{workload}, {limit}: loss", "%", loss, at_most=50)
