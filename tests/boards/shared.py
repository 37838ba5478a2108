"""One boot of each board serves every test class that asks for it, two boards at a time.

    @on_boards("armv7", "mipsel")       # with no names: all of BOARDS, but not "router" or "slow"
    class Split(SharedBoot):
        @classmethod
        def job(cls):
            split = cls.board.tools.compile("split.c", "-O2", "-static")
            steps = {"record": "prof record -- ./split 1"}
            return Job(steps, files={"split": split}, fetch=["perf.data"])

        def test_something(self):
            self.output_of("record"), self.result.files["perf.data"]

This defines the classes Split_armv7 and Split_mipsel, so ONLY=Split or ONLY=mipsel picks among
them. A job runs in a folder of its own, /tmp/CLASS, which relative paths refer to; /bin/prof is
there already. It must leave the guest as it found it. One that cannot calls guest.boot() instead.
"""

from __future__ import annotations

import os
import sys
import unittest
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import join

from board import BOARDS, SLOW_BOARD, Board, Unavailable
from guest import Result, boot
from router import ROUTER

NAMED_BOARDS = {**BOARDS, "router": ROUTER, "slow": SLOW_BOARD}
BOARDS_AT_ONCE = 2
TIMEOUT_SECONDS = 900
# `make test-boards` sets this. `make test` does without the two slowest boots.
ALL_BOARDS = "PROF_ALL_BOARDS" in os.environ


@dataclass(frozen=True)
class Job:
    """The arguments of guest.boot() that can be shared."""

    steps: Mapping[str, str]
    files: Mapping[str, Path | bytes | str] = field(default_factory=dict)
    modules: Sequence[str] = ()
    fetch: Sequence[str] = ()


def with_enough_samples(run: str, workload: str, *, seconds: int, least: int, count: str) -> str:
    """A step that prints RUN's report of WORKLOAD, whose argument is its time in seconds.

    A guest on a busy host misses most of its timer's ticks. If the awk program COUNT finds fewer
    than LEAST samples in the report, a run ten times as long replaces it.
    """
    return f"""
for seconds in {seconds} {10 * seconds}; do
	{run} -o report -- {workload} $seconds || exit
	[ "$(awk '{count}' report)" -lt {least} ] || break
done
cat report
"""


def boot_with(board: Board, prof: Path, jobs: Mapping[str, Job]) -> dict[str, Result]:
    """Runs jobs, given by their folders, in one boot."""
    steps: dict[str, str] = {}
    files: dict[str, Path | bytes | str] = {"/bin/prof": prof}
    for folder, job in jobs.items():
        for name, script in job.steps.items():
            steps[f"{folder} {name}"] = f"mkdir -p {folder} && cd {folder} || exit\n{script}"
        for path, content in job.files.items():
            if files.setdefault(join(folder, path), content) != content:
                raise ValueError(f"two jobs want different files at {path}")
    whole = boot(
        board,
        steps,
        files=files,
        modules=[module for job in jobs.values() for module in job.modules],
        fetch=[join(folder, path) for folder, job in jobs.items() for path in job.fetch],
        timeout=TIMEOUT_SECONDS,
    )

    def part(folder: str, job: Job) -> Result:
        paths = {path: join(folder, path) for path in job.fetch}
        return Result(
            steps={name: whole.steps[f"{folder} {name}"] for name in job.steps},
            files={path: whole.files[at] for path, at in paths.items() if at in whole.files},
            console=whole.console,
        )

    return {folder: part(folder, job) for folder, job in jobs.items()}


class SharedBoot(unittest.TestCase):
    board: Board
    board_name: str
    result: Result

    _waiting: dict[type[SharedBoot], None] = {}
    # For each class, its board's boot, or why its job could not be made.
    _boots: dict[type[SharedBoot], Future[dict[str, Result]] | Exception] = {}

    @classmethod
    def job(cls) -> Job:
        """What this class wants done on cls.board."""
        raise NotImplementedError

    @classmethod
    def folder(cls) -> str:
        """The job's folder in the guest."""
        return f"/tmp/{cls.__name__}"

    @classmethod
    def enlist(cls) -> None:
        """The runner calls this for each chosen test before it runs the first."""
        if cls not in cls._boots:
            cls._waiting[cls] = None

    @classmethod
    def _boot_all(cls) -> None:
        """Builds everything first and waits for every boot, so that nothing else competes."""
        jobs: dict[Board, dict[type[SharedBoot], Job]] = defaultdict(dict)
        for case in cls._waiting:
            try:
                case.board.tools.prof()
                job = case.job()
                jobs[case.board][case] = job
            except Exception as error:
                cls._boots[case] = error
        cls._waiting.clear()
        with ThreadPoolExecutor(BOARDS_AT_ONCE) as pool:
            for board, cases in jobs.items():
                by_folder = {case.folder(): job for case, job in cases.items()}
                booted = pool.submit(boot_with, board, board.tools.prof(), by_folder)
                cls._boots.update(dict.fromkeys(cases, booted))

    @classmethod
    def setUpClass(cls) -> None:
        cls.enlist()
        cls._boot_all()
        booted = cls._boots[cls]
        try:
            if isinstance(booted, Exception):
                raise booted
            cls.result = booted.result()[cls.folder()]
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def output_of(self, name: str) -> str:
        """What a step printed. It must have succeeded."""
        step = self.result.steps[name]
        self.assertEqual(step.status, 0, step.stderr)
        return step.stdout

    def errors_of(self, name: str) -> str:
        return self.result.steps[name].stderr


def on_boards(*names: str) -> Callable[[type[SharedBoot]], None]:
    """Replaces a class with one subclass a board."""

    def define(case: type[SharedBoot]) -> None:
        for name in names or BOARDS:
            if name == "armv7_on_aarch64" and not ALL_BOARDS:
                continue
            members = {"board": NAMED_BOARDS[name], "board_name": name}
            members["__module__"] = case.__module__
            subclass = type(f"{case.__name__}_{name}", (case,), members)
            setattr(sys.modules[case.__module__], subclass.__name__, subclass)

    return define
