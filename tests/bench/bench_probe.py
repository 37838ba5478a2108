"""Finding a function by name. The peer is perf, or prof itself on a file without its index."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from statistics import median

from measure import ROOT, Bench, Failure, Row
from tests.boards.board import host_board

RUNS = 9
GENERATOR = shlex.join([sys.executable, str(ROOT / "tests/programs/many_units.py")])
INDEXES = {
    ".debug_pubnames": "gcc -gpubnames",
    ".debug_gnu_pubnames": "gcc -ggnu-pubnames",
    ".debug_names": "clang -gdwarf-5 -gpubnames",
}


def times(bench: Bench, ours: str, peer: str) -> tuple[float, float]:
    """The median CPU times of two commands, which must print the same."""
    if bench.run(ours) != bench.run(peer):
        raise Failure(f"`{ours}` and `{peer}` give different answers")
    pairs = [(bench.own_cpu_ms(ours), bench.own_cpu_ms(peer)) for _ in range(RUNS)]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def bench_vmlinux(bench: Bench) -> Iterator[Row]:
    (bench.folder / "vmlinux").symlink_to(host_board().vmlinux())
    words = "probe -k vmlinux --vars tcp_sendmsg"
    # perf would mount tracefs and leave it there.
    ours, peer = f"sh -c 'ulimit -d 32768; exec prof {words}'", f"unshare -m perf {words}"
    our_time, peer_time = times(bench, ours, peer)
    yield Row("--vars tcp_sendmsg: CPU time", "ms", our_time, peer_time, at_most=peer_time / 5)
    yield Row("peak RSS", "MiB", bench.cost(ours).peak_mib, bench.cost(peer).peak_mib)


def bench_indexes(bench: Bench) -> Iterator[Row]:
    for section, compiler in INDEXES.items():
        bench.run(f"{GENERATOR} indexed {compiler} && objcopy -R {section} indexed plain")
        command = "prof probe --vars inlined_needle -x"
        indexed, plain = times(bench, f"{command} indexed", f"{command} plain")
        yield Row(f"{section}, beside none: CPU time", "ms", indexed, plain)
