"""What polling does to a program on emulated boards."""

from __future__ import annotations

import re
from collections.abc import Iterator

from board import BOARDS, SLOW_BOARD
from disturbance import counts, programs
from guest import Result, boot
from measure import Bench, Failure, Row

STOPS = 100_000
TIMEOUT_SECONDS = 3600


def output_of(result: Result, name: str) -> str:
    step = result.steps[name]
    if step.status:
        raise Failure(f"{name} exited with {step.status}:\n{step.stderr}")
    return step.stdout


def bench_slowdown(bench: Bench) -> Iterator[Row]:
    """At 125 MIPS, under 30 frames. The peer is prof with perf_event, at 100 samples a second."""
    tools = SLOW_BOARD.tools
    work = tools.compile("deep_work.c", "-O2", "-funwind-tables", "-static-libgcc")
    options = {"default": "--sampler poll", "100": "--sampler poll -F 100", "peer": "-F 100"}
    steps = {name: f"prof run -g {words} -- work" for name, words in options.items()}
    files = {"/bin/prof": tools.prof(), "/bin/work": work, **tools.runtime()}
    result = boot(SLOW_BOARD, {"alone": "work", **steps}, files=files, timeout=TIMEOUT_SECONDS)
    alone = int(output_of(result, "alone"))
    slowdown, rate = {}, {}
    for name in steps:
        output = output_of(result, name)
        took = int(output.split()[0])
        if "level_6" not in output:
            raise Failure(f"the stacks were cut:\n{output}")
        slowdown[name] = 100 * (took / alone - 1)
        rate[name] = int(re.findall(r"# Samples: (\d+)", output)[0]) / took * 1e6
    yield Row("run -g --sampler poll: slowdown", "%", slowdown["default"], slowdown["peer"], 5)
    yield Row("the rate that it settled on", "Hz", rate["default"], rate["peer"])
    yield Row("with -F 100: slowdown", "%", slowdown["100"], slowdown["peer"])


def disturbances(name: str) -> Iterator[Row]:
    """The peer is a stop without the undoing. Where none is possible, a tenth as many are made."""
    # One CPU stays quick on a busy host, and the slow board's waits take no time at all.
    board = SLOW_BOARD if name == "armv7" else BOARDS[name]
    patients = {kind: path for kind, path in programs(board).items() if kind != "glibc"}
    steps = {kind: f"{STOPS} always {kind}" for kind in patients}
    steps |= {f"{kind} careless": f"{STOPS // 10} careless {kind}" for kind in patients}
    if name == "aarch64":
        steps |= {kind: f"{STOPS // 10} always {kind}" for kind in patients}
        steps["running"] = f"{STOPS // 10} running musl"
    result = boot(
        board,
        {step: f"stopper {words}" for step, words in steps.items()},
        files={"/bin/stopper": board.tools.driver("stopper")}
        | {f"/tmp/{kind}": path for kind, path in patients.items()},
        cpus=1,
        timeout=TIMEOUT_SECONDS,
    )
    found = {step: counts(output_of(result, step)) for step in steps}
    if any(each["wrong_signals"] for each in found.values()):
        raise Failure(f"signals were lost or repeated: {found}")
    rate = {step: each["disturbed"] * STOPS / each["stops"] for step, each in found.items()}
    for kind in patients:
        task = name if kind == "musl" else f"{kind} task"
        target = None if name == "aarch64" else 0
        peer = rate[f"{kind} careless"]
        yield Row(f"{task}: EINTR in {STOPS:,} stops", "", rate[kind], peer, target)
    if "running" in rate:
        yield Row("aarch64, stopped only in state R", "", rate["running"])


def bench_stops_x86_64(bench: Bench) -> Iterator[Row]:
    return disturbances("x86_64")


def bench_stops_aarch64(bench: Bench) -> Iterator[Row]:
    return disturbances("aarch64")


def bench_stops_armv7(bench: Bench) -> Iterator[Row]:
    return disturbances("armv7")


def bench_stops_mipsel(bench: Bench) -> Iterator[Row]:
    return disturbances("mipsel")
