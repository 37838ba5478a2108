"""What sampling costs a board of 125 MIPS and 64 MB. The peer is Debian's perf in the same guest.

The guest's clock counts instructions, so one run of a long command is enough.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median

from bench_board import TIMEOUT_SECONDS, output_of
from board import SLOW_BOARD
from debian_perf import perf_files
from guest import boot
from measure import PERF_RECORD, Bench, Failure, Row, header_figure

NS_PER_INSTRUCTION = 8
EXTRA_FRAMES = 30
RECORDINGS = 5
IDLE_SECONDS = 60
# Prints the nanoseconds that a command takes; its own output goes to the file `output`.
TIMED = """#!/bin/sh
now() { awk '/^now at/ { print $3; exit }' /proc/timer_list; }
began=$(now)
"$@" >output || exit
echo $(($(now) - began))
"""


def outputs(steps: Mapping[str, str]) -> dict[str, str]:
    tools = SLOW_BOARD.tools
    flags = "-O2", "-g", "-funwind-tables", "-static-libgcc", "-fno-optimize-sibling-calls"
    files: dict[str, Path | str] = {
        "/bin/prof": tools.prof(),
        "/bin/work": tools.compile("deep_work.c", *flags),
        "/bin/maze": tools.compile("maze.c", *flags),
        "/bin/timed": TIMED,
    }
    perf = perf_files(SLOW_BOARD)
    # A real board would have perf's files in flash, so their room comes on top of the 64 MB.
    result = boot(
        SLOW_BOARD,
        steps,
        files={**files, **perf},
        kernel_arguments="rootfstype=ramfs",
        memory_mib=SLOW_BOARD.memory_mib + (sum(f.stat().st_size for f in perf.values()) >> 20),
        timeout=TIMEOUT_SECONDS,
    )
    return {name: output_of(result, name) for name in steps}


def bench_frames(bench: Bench) -> Iterator[Row]:
    """Both tools report from prof's raw copies of deep stacks, and from those of shallow ones.

    perf has a figure only if its stacks reach main. Where the few samples of a program's start
    fall differs between recordings, so each figure is a median.
    """
    loads = {
        "one stack": ("work 10", "work 10 shallow"),
        "ever new stacks": (f"maze 0.8 {EXTRA_FRAMES + 1}", "maze 0.8 1"),
    }
    # With -g none, perf would not unwind.
    reports = {"prof": "prof report -g none", "perf": "perf report --stdio --no-inline"}
    steps = {}
    for command in sum(loads.values(), ()):
        steps[command] = (
            f"prof record -e cpu-clock:u -F 999 --call-graph dwarf,4096 -o data -- {command} >&2"
            " && prof script -i data | grep -c cpu-clock"
        )
        for tool, report in reports.items():
            steps[f"{tool} {command}"] = f"timed {report} -s comm --children -i data"
        steps[f"perf's roots {command}"] = "rm data; grep -c '[- ]main$' output || true"
    turns = range(RECORDINGS)
    texts = outputs({f"{turn} {name}": step for turn in turns for name, step in steps.items()})
    found = {name: median(int(texts[f"{turn} {name}"] or 0) for turn in turns) for name in steps}
    for label, (deep, shallow) in loads.items():
        frames = found[deep] * EXTRA_FRAMES
        ours, peer = (
            (found[f"{tool} {deep}"] - found[f"{tool} {shallow}"]) / NS_PER_INSTRUCTION / frames
            for tool in reports
        )
        unwound = found[f"perf's roots {deep}"]
        target = 300 if deep.startswith("work") else None
        yield Row(f"instructions a frame, {label}", "", ours, peer if unwound else None, target)


def bench_slowdown(bench: Bench) -> Iterator[Row]:
    """perf only copies the stacks, to /dev/null, and would unwind them later."""
    cases = {"-a -g -F 999": 20, "-a -g": 5, "-a": 5}
    steps = {"alone": "work 40"}
    for options in cases:
        steps[options] = f"prof run {options} -- work 40"
        peers = options.replace("-g", "--call-graph dwarf")
        steps[f"perf {options}"] = f"{PERF_RECORD} -e cpu-clock {peers} -o /dev/null -- work 40"
    found = outputs(steps)
    took = {name: int(text.split()[0]) for name, text in found.items()}
    for options, target in cases.items():
        report = found[options]
        if "-g" in options and "level_6" not in report:
            raise Failure(f"the stacks were cut:\n{report}")
        ours, peer = (100 * (took[tool + options] / took["alone"] - 1) for tool in ("", "perf "))
        yield Row(f"run {options}: slowdown", "%", ours, peer, target)
        yield Row(f"run {options}: lost samples", "", header_figure(report, "Total Lost Samples"))


def cpu_share(times: str) -> float:
    """From what `time -p` prints."""
    real, user, system = (float(seconds) for seconds in re.findall(r"^\w+ ([\d.]+)$", times, re.M))
    if real < IDLE_SECONDS:
        raise Failure(f"it ended after {real} s")
    return 100 * (user + system) / real


def bench_idle(bench: Bench) -> Iterator[Row]:
    """The share of the CPU that each takes on an idle board, from its start to its end."""
    commands = {
        "top": f"timeout -s INT {IDLE_SECONDS} prof top",
        "run -a --interval 2": f"prof run -a --interval 2 -- sleep {IDLE_SECONDS}",
        "perf": f"timeout -s INT {IDLE_SECONDS} perf top --stdio -e cpu-clock",
    }
    # perf top reads keys, and spins if its input has ended.
    steps = {
        name: f"time -p -o times {command} <>keys >/dev/null; cat times"
        for name, command in commands.items()
    }
    found = outputs({"keys": "mkfifo keys", **steps})
    for name in ("top", "run -a --interval 2"):
        label = f"{name}, idle for a minute"
        yield Row(label, "%", cpu_share(found[name]), cpu_share(found["perf"]), 3)
