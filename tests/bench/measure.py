"""What a benchmark measures with, and the rows that it yields."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
# Without these, perf waits a second for its BPF thread and copies files to ~/.debug.
PERF_RECORD = "perf record --no-bpf-event -N"


class Failure(Exception):
    """A command failed or gave a wrong result, so its cost means nothing."""


class Row(NamedTuple):
    label: str
    unit: str
    ours: float
    peer: float | None = None
    at_most: float | None = None  # the target for `ours`

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.ours > self.at_most


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float  # user and system, with children
    peak_mib: float  # RSS of the largest process
    faults: float


@dataclass(frozen=True)
class Bench:
    """Runs shell commands in a scratch folder, with `prof` on their PATH."""

    prof: Path
    folder: Path

    def start(self, command: str, output: str = "output") -> subprocess.Popen[bytes]:
        """Starts a command, whose stdout and stderr go to the files OUTPUT and OUTPUT.err."""
        with open(self.folder / output, "w") as out, open(self.folder / f"{output}.err", "w") as err:
            return subprocess.Popen(
                command,
                shell=True,
                cwd=self.folder,
                env={**os.environ, "PATH": f"{self.prof.parent}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    def finish(self, process: subprocess.Popen[bytes], output: str = "output") -> None:
        if process.wait():
            errors = self.read(f"{output}.err")
            raise Failure(f"`{process.args!s}` exited with {process.returncode}:\n{errors}")

    def read(self, name: str = "output") -> str:
        return (self.folder / name).read_text(errors="replace")

    def run(self, command: str) -> str:
        self.finish(self.start(command))
        return self.read()

    def cost(self, command: str, output: str = "output") -> Cost:
        # A direct child of Python would start out with Python's peak RSS.
        timed = f"exec /usr/bin/time -f %M -o {output}.rss sh -c {shlex.quote(command)}"
        began = time.monotonic()
        process = self.start(timed, output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        self.finish(process, output)
        peak = int(self.read(f"{output}.rss")) / 1024
        return Cost(1000 * wall, 1000 * (usage.ru_utime + usage.ru_stime), peak, usage.ru_minflt)

    def own_cpu_ms(self, command: str) -> float:
        """The CPU time of one program, without that of the children that it starts."""
        process = self.start(f"exec {command}")
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        spent = time.clock_gettime(~process.pid << 3 | 2)  # as clock_getcpuclockid() numbers it
        self.finish(process)
        return 1000 * spent

    def compare(
        self, label: str, ours: str, peer: str, runs: int = 5, speedup: float | None = None
    ) -> Iterator[Row]:
        """Runs two commands in turn, and yields the medians of their costs."""
        pairs = [(self.cost(ours), self.cost(peer, "peer")) for _ in range(runs)]
        mine, theirs = (median_cost(costs) for costs in zip(*pairs))
        wall, *rest = cost_rows(label, mine, theirs)
        yield wall._replace(at_most=theirs.wall_ms / speedup if speedup else None)
        yield from rest


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs)))


def cost_rows(label: str, ours: Cost, peer: Cost) -> Iterator[Row]:
    yield Row(f"{label}: wall time", "ms", ours.wall_ms, peer.wall_ms)
    yield Row(f"{label}: CPU time", "ms", ours.cpu_ms, peer.cpu_ms)
    yield Row(f"{label}: peak RSS", "MiB", ours.peak_mib, peer.peak_mib)


def header_figure(report: str, title: str) -> float:
    """The number in a header line of a text report; 0 if the line is not there."""
    found = re.search(rf"^# {title}: ([\d.]+)", report, re.M)
    return float(found[1]) if found else 0
