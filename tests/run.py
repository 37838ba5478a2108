#!/usr/bin/env python3
"""Runs prof's tests and sums them up in one line. `make test` builds what they need first.

A test's full name is SUITE/FILE.TEST, such as cli-asan/test_run.Run.test_exit_status.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import time
import unittest
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TextIO

ROOT = Path(__file__).resolve().parent.parent
UNIT_TIMEOUT_SECONDS = 300
# Two lanes run at a time, taken in this order.
LANES = (("unit", "cli", "cli-asan"), ("boards",), ("targets",), ("build",))
# What `make test-quick` runs. With the build, it is to take under three minutes on two cores.
QUICK_CLI = "addr2line debug_files definitions diff formats help imports lines probe records report"
QUICK = ("unit/", "build/test_layout.", *(f"cli/test_{name}." for name in QUICK_CLI.split()))
# These run no prof, or measure only what other tests take the sanitiser through.
NOT_SANITIZED = (
    "cli-asan/test_analysis.",
    "cli-asan/test_browser.",
    "cli-asan/test_polling.Shares.",
)
# Outside the suites for other targets, only these tests need a cross compiler.
NEEDS_CROSS_COMPILER = (
    "/test_analysis.",
    "/test_starts.Accuracy.",
    "test_a_32_bit_task_is_unwound_by_its_own_registers",
)

# A sanitiser's default status is 1, which a test could take for an error that it expects.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}


class Outcome(NamedTuple):
    name: str
    status: str  # "passed", "failed" or "skipped"; "chosen" where tests are only listed
    detail: str = ""  # why it failed or was skipped


class Choice(NamedTuple):
    """Which tests are wanted."""

    words: list[str]
    quick: bool

    def has(self, name: str) -> bool:
        if name.startswith(NOT_SANITIZED) or (self.quick and not name.startswith(QUICK)):
            return False
        return not self.words or any(word in name for word in self.words)

    def arguments(self) -> list[str]:
        return [*(["--quick"] if self.quick else []), *self.words]


def parse_cmocka(prefix: str, output: str) -> Iterator[Outcome]:
    """Yields each test that a cmocka program started. One that has no verdict crashed."""
    statuses = {"OK": "passed", "SKIPPED": "skipped"}
    for section in output.split("[ RUN      ] ")[1:]:
        test, _, text = section.partition("\n")
        verdict = re.search(rf"\[ +(OK|SKIPPED|FAILED) +\] {re.escape(test)}$", text, re.M)
        if verdict:
            status = statuses.get(verdict[1], "failed")
            yield Outcome(f"{prefix}.{test}", status, text[: verdict.start()].strip())
        else:
            yield Outcome(f"{prefix}.{test}", "failed", text.strip())


def unit_programs(sanitized: Path, choice: Choice) -> list[Path]:
    """The programs that hold a chosen test. Their sources tell, so none need be built yet."""
    return [
        sanitized / "unit" / source.stem
        for source in sorted(ROOT.glob("tests/unit/*_test.c"))
        if any(
            choice.has(f"unit/{source.stem}.{test}")
            for test in ["", *re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", source.read_text())]
        )
    ]


def run_cmocka(program: Path, choice: Choice) -> list[Outcome]:
    name = f"unit/{program.name}"
    process = subprocess.run(
        ["timeout", "--verbose", "--foreground", str(UNIT_TIMEOUT_SECONDS), program],
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    outcomes = list(parse_cmocka(name, process.stdout))
    explained = any(outcome.status == "failed" for outcome in outcomes)
    if not outcomes or (process.returncode and not explained):
        # A leak found at exit, or a failure before the first test.
        detail = f"{process.stdout}exit status {process.returncode} after {len(outcomes)} tests"
        outcomes.append(Outcome(name, "failed", detail))
    return [o for o in outcomes if o.name == name or choice.has(o.name)]


class PipedResult(unittest.TestResult):
    """Writes each outcome to a pipe, as a line of JSON."""

    def __init__(self, suite: str, pipe: TextIO) -> None:
        super().__init__()
        self.suite = suite
        self.pipe = pipe

    def send(self, test: unittest.TestCase, status: str, detail: str = "") -> None:
        outcome = Outcome(f"{self.suite}/{test.id()}", status, detail)
        print(json.dumps(outcome), file=self.pipe, flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.send(test, "passed")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.send(test, "skipped", reason)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.send(test, "failed", self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.send(test, "skipped", "marked as an expected failure")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.send(test, "failed", "passed, but is marked as an expected failure")


def flatten(tests: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in tests:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def run_in_child(suite: str, folder: Path, choice: Choice, pipe: TextIO, lists: bool) -> None:
    loader = unittest.TestLoader()
    result = PipedResult(suite, pipe)
    tests = list(flatten(loader.discover(str(folder), top_level_dir=str(folder))))
    # A module that cannot be imported hides its tests' names, so no filter may hide the module.
    chosen = [
        test
        for test in tests
        if choice.has(f"{suite}/{test.id()}") or type(test).__name__ == "_FailedTest"
    ]
    if lists:
        for test in chosen:
            result.send(test, "chosen")
        return
    # Tests that share work, such as a boot, learn here which of them will run.
    for test in chosen:
        if hasattr(test, "enlist"):
            test.enlist()
    unittest.TestSuite(chosen).run(result)


def run_unittest(
    suite: str, folder: Path, environment: dict[str, str], words: list[str]
) -> Iterator[Outcome]:
    """Runs a folder's modules in a child, so that each suite imports them afresh."""
    if not folder.is_dir():
        yield Outcome(suite, "failed", f"{folder} does not exist")
        return
    read_end, write_end = os.pipe()
    command = [sys.executable, ROOT / "tests/run.py", "--pipe", str(write_end), "--suite", suite, *words]
    child = subprocess.Popen(command, env={**os.environ, **environment}, pass_fds=[write_end])
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        for line in pipe:
            yield Outcome(*json.loads(line))
    if child.wait():
        yield Outcome(suite, "failed", f"the suite ended early, with status {child.returncode}")


def suites(
    prof: Path, sanitized: Path, choice: Choice, lists: bool
) -> dict[str, Iterator[Outcome]]:
    """Each suite's outcomes. A suite runs as they are read, unless this only LISTS its tests."""
    tests = ROOT / "tests"
    programs = unit_programs(sanitized, choice)
    words = [*(["--needs"] if lists else []), *choice.arguments()]
    release = {"PROF": str(prof)}
    asan = {"PROF": str(sanitized / "prof"), "PROF_SANITIZED": "1"}
    return {
        "unit": (
            (Outcome(f"unit/{program.name}", "chosen") for program in programs)
            if lists
            else (outcome for program in programs for outcome in run_cmocka(program, choice))
        ),
        "cli": run_unittest("cli", tests / "cli", release, words),
        "cli-asan": run_unittest("cli-asan", tests / "cli", asan, words),
        "boards": run_unittest("boards", tests / "boards", release, words),
        "targets": run_unittest("targets", tests / "targets", release, words),
        "build": run_unittest("build", tests / "build", release, words),
    }


def print_needs(planned: dict[str, Iterator[Outcome]], sanitized: Path) -> None:
    packages, goals = {"python"}, set()
    for suite, tests in planned.items():
        for name, _, _ in tests:
            packages.add(f"test-{suite}")
            if any(word in name for word in NEEDS_CROSS_COMPILER):
                packages.add("cross")
            if suite == "unit":
                goals.add(str(sanitized / name))
            else:
                goals.add(str(sanitized / "prof") if suite == "cli-asan" else "all")
    print(*sorted(packages))
    print(*sorted(goals))


def find_working_perf() -> None:
    """Ubuntu's perf command is a wrapper that refuses any kernel but its package's own."""
    for perf in sorted(Path("/usr/lib/linux-tools").glob("*/perf"))[-1:]:
        os.environ["PATH"] = f"{perf.parent}:{os.environ['PATH']}"


def prepare_environment() -> None:
    # Tests that run make must not join the make that started them.
    for variable in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "PROF_SANITIZED"):
        os.environ.pop(variable, None)
    for variable, options in SANITIZER_OPTIONS.items():
        os.environ.setdefault(variable, options)
    find_working_perf()
    os.chdir(ROOT)


def show(outcome: Outcome, verbose: bool) -> str:
    """Prints an outcome if it needs attention, and returns the status that it counts as."""
    name, status, detail = outcome
    if status == "skipped" and os.environ.get("CI") == "true":
        status, detail = "failed", f"skipped, which CI does not allow: {detail}"
    if status == "failed":
        print(f"FAIL {name}\n{detail.rstrip()}\n", flush=True)
    elif status == "skipped":
        print(f"SKIP {name}: {detail or 'no reason given'}", flush=True)
    elif verbose:
        print(f"ok   {name}", flush=True)
    return status


def summary(counts: Counter[str]) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only tests whose full name has one of these")
    parser.add_argument("-v", "--verbose", action="store_true", help="name passing tests too")
    parser.add_argument("--prof", type=Path, default=ROOT / "build/prof", help="the release build")
    parser.add_argument(
        "--sanitized", type=Path, default=ROOT / "build/asan", help="the sanitised build's folder"
    )
    parser.add_argument("--suite", help="run only this suite")
    parser.add_argument("--quick", action="store_true", help="only what `make test-quick` runs")
    parser.add_argument(
        "--needs",
        action="store_true",
        help="run nothing; print a line of goals for packages.sh, then one of goals for make",
    )
    parser.add_argument("--pipe", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    choice = Choice(options.words, options.quick)
    if options.pipe:
        sys.path.insert(0, str(ROOT))
        sys.dont_write_bytecode = True
        os.set_inheritable(options.pipe, False)
        folder = ROOT / "tests" / options.suite.removesuffix("-asan")
        run_in_child(options.suite, folder, choice, os.fdopen(options.pipe, "w"), options.needs)
        return 0
    planned = suites(options.prof.resolve(), options.sanitized.resolve(), choice, options.needs)
    if options.quick:
        planned = {suite: planned[suite] for suite in {name.split("/")[0] for name in QUICK}}
    if options.suite:
        planned = {options.suite: planned[options.suite]}
    prepare_environment()
    if options.needs:
        print_needs(planned, options.sanitized)
        return 0

    def run_lane(lane: tuple[str, ...]) -> Counter[str]:
        ran: Counter[str] = Counter()
        for suite in filter(planned.__contains__, lane):
            start = time.monotonic()
            counts = Counter(show(outcome, options.verbose) for outcome in planned[suite])
            if counts:
                print(f"{suite}: ran {counts.total()} in {time.monotonic() - start:.1f} s", flush=True)
            ran += counts
        return ran

    with ThreadPoolExecutor(2) as pool:
        total: Counter[str] = sum(pool.map(run_lane, LANES), Counter())

    if not total:
        print(f"no test's name contains {' or '.join(options.words)}")
    print(summary(total))
    return 1 if total["failed"] or not total else 0


if __name__ == "__main__":
    sys.exit(main())
