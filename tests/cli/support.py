"""What the command-line tests share: running prof and perf, building workloads, reading reports."""

from __future__ import annotations

import atexit
import functools
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
PROF = os.environ["PROF"]
SANITIZED = "PROF_SANITIZED" in os.environ
TIMEOUT = 120
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
CPUS = sorted(os.sched_getaffinity(0))

# Options that make a report easy to read back; perf takes them too.
FLAT = ("--stdio", "--no-children", "-n", "--field-separator", "\t")

# Each linker lays a file out in its own way. Off x86, GNU ld's default is the second.
LAYOUTS = (
    "-Wl,-z,separate-code",
    "-Wl,-z,noseparate-code",
    "-fuse-ld=gold",
    "-fuse-ld=lld",
    "-fuse-ld=mold",
)

# Paths show in what the tests search, where random letters would now and then match a pattern.
SCRATCH = Path(tempfile.gettempdir(), f"prof-cli-{int(time.time())}-{os.getpid()}").resolve()
FOLDER_NUMBERS = itertools.count()
SCRATCH.mkdir()
SCRATCH.chmod(0o755)
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

needs_root = unittest.skipUnless(IS_ROOT, "needs root")
Result = subprocess.CompletedProcess
Word = Any  # whatever str() makes a command's argument of


def run(*words: Word, status: int | None = 0, text: bool = True, **options: Any) -> Result:
    """Runs a command and checks its exit status, unless STATUS is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    command = [str(word) for word in words]
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=TIMEOUT, **options)
    result.stderr = result.stderr.decode(errors="replace")
    if text and result.stdout is not None:
        result.stdout = result.stdout.decode()
    if status is not None and result.returncode != status:
        raise AssertionError(f"{command} gave {result.returncode}, not {status}:\n{result.stderr}")
    return result


def prof(*words: Word, **options: Any) -> Result:
    return run(PROF, *words, **options)


def perf(*words: Word, **options: Any) -> Result:
    """Runs perf without the user's settings, cache of binaries or symbol servers."""
    home = {"HOME": str(SCRATCH), "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}
    if words[0] == "record" and not IS_ROOT:
        words = ("record", "--user-callchains", *words[1:])
    return run("perf", *words, env={**os.environ, **home}, **options)


def new_folder() -> Path:
    folder = SCRATCH / str(next(FOLDER_NUMBERS))
    folder.mkdir()
    folder.chmod(0o755)
    return folder


@functools.cache
def build(source: str, *flags: str, name: str = "") -> Path:
    """Compiles a file of tests/programs, once for each set of flags. Do not change the result."""
    path = PROGRAMS / source
    program = new_folder() / (name or path.stem)
    # Without optimisation, every function has a frame and keeps its name and its place.
    compiler = {".c": ["gcc", "-O0", "-pthread"], ".cc": ["g++", "-O0"], ".rs": ["rustc", "-O"]}
    run(*compiler[path.suffix], path, *flags, "-o", program)
    return program


def spinner(function: str, *flags: str, name: str = "") -> Path:
    """A program whose time goes to FUNCTION; it has that name too, unless given another."""
    # The build ID covers debug data, but not the symbol table.
    return build("spin.c", "-g", f"-DNAME={function}", *flags, name=name or function)


def plugin(function: str, *flags: str) -> Path:
    flags = ("-g", "-shared", "-fPIC", f"-DNAME={function}", *flags)
    return build("plugin.c", *flags, name="plugin.so")


@functools.cache
def recording(*words: Word) -> Path:
    """The file that `prof record WORDS` makes, once for all tests. Do not change it."""
    path = new_folder() / "perf.data"
    prof("record", "-o", path, *words)
    return path


class Row(NamedTuple):
    percent: float
    samples: int
    keys: tuple[str, ...]


def rows(report: str) -> list[Row]:
    """The rows of a report made with FLAT."""
    lines = (line.split("\t") for line in report.splitlines() if re.match(r" *[\d.]+% *\t", line))
    return [
        Row(float(share.strip(" %")), int(samples), tuple(key.strip() for key in keys))
        for share, samples, *keys in lines
    ]


def counts(report: str, column: int | None = None) -> Counter:
    """Samples by all of a row's keys, or by the one in COLUMN."""
    found: Counter = Counter()
    for row in rows(report):
        found[row.keys if column is None else row.keys[column]] += row.samples
    return found


def commands(report: str) -> Counter[str]:
    return counts(report, 0)


def symbols(report: str) -> Counter[str]:
    """Samples by symbol, without the [.] or [k]."""
    found: Counter[str] = Counter()
    for symbol, samples in counts(report, -1).items():
        found[symbol[4:]] += samples
    return found


def header(report: str, title: str) -> float:
    """The first number after "# TITLE:"."""
    match = re.search(rf"^# {re.escape(title)}: ([\d.]+)", report, re.M)
    if not match:
        raise AssertionError(f"no '{title}' in the header of:\n{report[:1000]}")
    return float(match[1])


def folded(text: str) -> dict[tuple[str, ...], int]:
    lines = (line.rpartition(" ") for line in text.splitlines())
    return {tuple(stack.split(";")): int(count) for stack, _, count in lines}


def profile(*words: Word, **options: Any) -> str:
    """The FLAT report of `prof run WORDS`."""
    return prof("run", *FLAT, *words, **options).stdout


def report(path: Word, *words: Word, **options: Any) -> str:
    """The FLAT report of a file."""
    return prof("report", "-i", path, *FLAT, *words, **options).stdout


def wait_until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("timed out")
        time.sleep(0.005)


def samples_under(stacks: dict[tuple[str, ...], int], *frames: str) -> int:
    """The samples of the folded stacks that have all of FRAMES."""
    return sum(count for stack, count in stacks.items() if set(frames) <= set(stack))


def cpu_seconds(pid: int | str) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def counters_of(process: subprocess.Popen) -> int:
    descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
    return sum("perf_event" in os.path.realpath(fd) for fd in descriptors)


def let_run(pid: int | str, seconds: float) -> None:
    """Waits until a process, or the thread "PID/task/TID", has had so much more CPU time."""
    until = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) >= until)


class Case(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    maxDiff = 4000

    def setUp(self) -> None:
        self.folder = new_folder()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def start(self, *words: Word, **options: Any) -> subprocess.Popen:
        """Starts a process, which is killed at the end of the test."""
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen([str(w) for w in words], text=True, **{**pipes, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_workload(self, *words: Word) -> tuple[subprocess.Popen, int]:
        """Also waits for the number that a workload prints once it runs."""
        process = self.start(*words)
        return process, int(process.stdout.readline())

    def profile_work(self, pids: Sequence[int | str], *words: Word) -> str:
        """The capture lasts until each of PIDS has had a tenth of a second of CPU time."""
        gate = ("sh", "-c", "echo; cat")
        command = (PROF, "run", *FLAT, "-o", "report", *words, *gate)
        profiler = self.start(*command, stdin=subprocess.PIPE)
        profiler.stdout.readline()
        for pid in pids:
            let_run(pid, 0.1)
        errors = profiler.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(profiler.returncode, 0, errors)
        return Path("report").read_text()

    def assert_hot(self, report: str, *names: str) -> None:
        """The named functions each have a fair part of the samples in user code."""
        found = symbols(report)
        total = sum(row.samples for row in rows(report) if row.keys[-1].startswith("[.]"))
        for name in names:
            self.assertGreater(found[name], total / len(names) / 3, f"{name} in:\n{report}")

    def assert_error(self, result: Result, *parts: str) -> None:
        """There is one line on stderr, which has all of PARTS."""
        lines = [line for line in result.stderr.splitlines() if "user code only" not in line]
        self.assertEqual(len(lines), 1, result.stderr)
        self.assertTrue(lines[0].startswith("prof: "), lines[0])
        for part in parts:
            self.assertIn(part, lines[0])
