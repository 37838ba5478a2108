"""Runs each command short of memory or descriptors, and judges what it then says."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dwarf_support import address_in, compiled
from perf_data import COMPRESSED, KERNEL, PerfData
from support import FLAT, IS_ROOT, PROF, Result, Word, build, new_folder, prof, recording, run
from support import spinner

IN_FULL = "PROF_ALL_FAULTS" in os.environ
BASE, TEXT = 0x10000000, 0xFFFFFFFF81000000

# Functions that lie beside the sampled ones. No sample falls in them.
DECOYS = re.compile(r"second_twin|from_header|complain|decoy")


class Trial(NamedTuple):
    words: tuple[Word, ...]
    is_repeatable: bool = True
    by_line: bool = False  # each line that has a name stands alone, and is true or false


def synthetic_capture(folder: Path) -> Path:
    """A process execs a stripped program with compressed debug data over another, and forks."""
    program, data = compiled(), PerfData()
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, folder / "app.debug")
    run("objcopy", "--strip-all", program, folder / "app")
    names = ("_text", "decoy_before", "kernel_work", "decoy_after", "_etext")
    (folder / "map").write_text("".join(f"{TEXT + 256 * i:x} T {n}\n" for i, n in enumerate(names)))
    inlined = address_in(program, "inner", "middle", "main")
    twin = address_in(program, "first_twin")
    data.kernel(TEXT)
    data.exec(7, "old")
    data.map(7, BASE, 1 << 24, str(spinner("decoy")))
    data.exec(7, "app")
    data.map(7, BASE, 1 << 24, str(folder / "app"))
    data.fork(8, 7)
    for pid in (7, 8):
        data.sample(pid, BASE + inlined)
        data.sample(pid, BASE + twin, [BASE + address_in(program, "main") + 1])
        data.sample(pid, TEXT + 512 + pid, mode=KERNEL)
    plain = data.save(folder / "perf.data")
    data.compress(COMPRESSED, 100)
    data.save(folder / "z.data")
    return plain


@functools.cache
def trials() -> dict[str, Trial]:
    folder, program, spin = new_folder(), compiled(), spinner("spin")
    data = (synthetic_capture(folder), "--kallsyms", folder / "map")
    prof("report", *data, "--format", "pprof", "-o", folder / "pb.gz")
    prof("report", *data, "--serial", "-o", folder / "log")
    run("xz", "-k", folder / "app.debug")
    run("objcopy", "--compress-debug-sections=zstd", program, folder / "zstd")
    run("zstd", folder / "zstd")
    raw = recording("-e", "cpu-clock:u", "--call-graph", "dwarf", spin, 0.01)
    address = hex(address_in(program, "inner", "middle", "main"))
    live = ("-e", "cpu-clock:u", spin, 0.005)
    found = {
        "report": Trial(("report", *data, *FLAT), by_line=True),
        "compressed": Trial(("report", folder / "z.data", *data[1:], *FLAT), by_line=True),
        "tree": Trial(("report", *data, "--inline", "-s", "context,srcline", "--children")),
        "serial": Trial(("report", *data, "--serial")),
        "from-pprof": Trial(("report", folder / "pb.gz", *FLAT), by_line=True),
        "from-serial": Trial(("report", folder / "log", *FLAT), by_line=True),
        "unwind": Trial(("report", raw, "--format", "folded")),
        "script": Trial(("script", *data, "-F", "ip,sym"), by_line=True),
        "annotate": Trial(("annotate", "-i", *data, "first_twin")),
        "diff": Trial(("diff", *data[1:], data[0], folder / "pb.gz")),
        "addr2line": Trial(("addr2line", "-afip", "-e", folder / "app.debug.xz", address, "main")),
        "zstd": Trial(("addr2line", "-afip", "-e", folder / "zstd.zst", address, "main")),
        "probe-lines": Trial(("probe", "-x", program, "--line", "first_twin")),
        "probe-vars": Trial(("probe", "-x", program, "--vars", "inner")),
        "probe-definition": Trial(("probe", "-x", program, "--definition", "inner value")),
        "run": Trial(("run", "-g", *live), False),
        "record": Trial(("record", "-g", "-o", "-", *live), False),
        "top": Trial(("top", *live), False),
        "stat": Trial(("stat", "-r", 2, "-e", "task-clock:u", spin, 0), False),
        "check": Trial(("check",), False),
    }
    for name in ("folded", "flame", "json", "pprof"):
        found[name] = Trial(("report", *data, "--format", name))
    if IS_ROOT:
        found["off-cpu"] = Trial(("run", "--off-cpu", spin, 0.005), False)
        found["traced"] = Trial(("record", "-o", "-", "-e", "sched:sched_switch", "true"), False)
    return found


def attempt(*words: Word, **options: Word) -> Result:
    result = run(*words, status=None, text=False, **options)
    result.stdout = result.stdout.decode(errors="replace")
    return result


def with_failures(trial: Trial, first: int, last: int) -> Result:
    """The sanitised build, with the allocations from number FIRST to LAST refused."""
    settings = {
        "LD_PRELOAD": str(build("scarce.c", "-shared", "-fPIC")),
        "SCARCE": f"{first} {last} tally",
        "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0:detect_leaks=0",
    }
    return attempt(PROF, *trial.words, env={**os.environ, **settings})


def with_limit(trial: Trial, option: str, value: int) -> Result:
    return attempt("prlimit", f"{option}={value}", PROF, *trial.words)


def spread(values: range, count: int, turn: int) -> range:
    """About COUNT of VALUES, evenly apart, and others at each TURN. All, in a full sweep."""
    step = 1 if IN_FULL else max(len(values) // count, 1)
    return values[turn % step :: step]


def faults_in(trial: Trial, whole: Result, short: Result, cause: str) -> Iterator[str]:
    """What is wrong with the result SHORT. A change from WHOLE must be put down to CAUSE."""
    # The profiled command inherits the limits, and its own failure is passed on.
    status = 0 if short.returncode > 125 and not trial.is_repeatable else short.returncode
    if status not in (0, 1, 125) or "Sanitizer" in short.stderr:
        yield f"status {short.returncode}"
    changed = trial.is_repeatable and short.stdout != whole.stdout
    if (changed or status) and not re.search(cause, short.stderr + short.stdout):
        yield "the cause is not given"
    if changed and set(DECOYS.findall(short.stdout)) - set(DECOYS.findall(whole.stdout)):
        yield "a wrong name"
    if trial.by_line and not named_lines(short.stdout) <= named_lines(whole.stdout):
        yield "a name in the wrong place"


def named_lines(text: str) -> set[tuple[str, ...]]:
    """Each function with the word before it: its address, or its mode."""
    return set(re.findall(r"(\S+) (main|first_twin|kernel_work)\b", text))
