"""Builds prof and workloads for a target, each once in a run.

    tools = BOARDS["armv7"].tools                     # or Toolchain("armv7")
    tools.prof()                                      # or tools.prof("board")
    tools.compile("split.c", "-O2", "-g", "-static")  # Debian's glibc
    tools.compile("split.c", "-O2", musl=True)        # prof's own musl; always static
    tools.runtime()                                   # what a dynamic glibc program needs
    tools.run("strip", program, "-o", stripped)       # the target's binutils
"""

from __future__ import annotations

import atexit
import functools
import os
import platform
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRATCH = Path(tempfile.mkdtemp(prefix="prof-boards-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
# Compile this with a brief workload that goes by clock(), so that a busy host cannot cut it short.
GAPLESS = str(ROOT / "tests/programs/gapless.c")


class Unavailable(Exception):
    """This machine cannot provide the board or its tools. The message says what is missing."""


def output_of(*command: str | Path) -> str:
    """Runs a command in the project's root. Its failure is the test's."""
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if process.returncode and "apt-get install" in process.stderr:
        raise Unavailable(process.stderr)
    if process.returncode:
        raise AssertionError(f"{command} gave {process.returncode}:\n{process.stderr}")
    return process.stdout


@dataclass(frozen=True)
class Toolchain:
    target: str

    def make(self, *words: str) -> str:
        cache = os.environ.get("PROF_CACHE", ".cache")
        settings = (f"TARGET={self.target}", f"CACHE={cache}", f"-j{os.cpu_count()}")
        # Two suites may want the same target at once.
        lock = ROOT / "build" / f"{self.target}.lock"
        lock.parent.mkdir(exist_ok=True)
        return output_of("flock", lock, "make", "-s", *settings, *words)

    @functools.cache
    def prof(self, edition: str = "full") -> Path:
        """The release build, brought up to date."""
        if edition != "full":
            self.make(f"EDITION={edition}")
            return ROOT / "build" / f"{self.target}-{edition}" / "prof"
        if self.target == platform.machine() and "PROF" in os.environ:
            return Path(os.environ["PROF"])
        self.make()
        return ROOT / "build" / self.target / "prof"

    @functools.cache
    def compile(
        self, source: str | Path, *flags: str, name: str = "", musl: bool = False
    ) -> Path:
        """Compiles a file, by default one of tests/programs. Do not change the result."""
        compiler, _, musl_flags = self._settings()
        if musl:
            self.make("sysroot")
        path = ROOT / "tests/programs" / source
        program = Path(tempfile.mkdtemp(dir=SCRATCH), name or path.stem)
        output_of(compiler, *(musl_flags.split() if musl else ()), path, *flags, "-o", program)
        return program

    def musl_compiler(self) -> str:
        """A command that compiles against prof's own musl, in any folder."""
        cache = (ROOT / os.environ.get("PROF_CACHE", ".cache")).resolve()
        compiler, _, flags = self.make(f"CACHE={cache}", "sysroot", "toolchain").splitlines()[-3:]
        return f"{compiler} {flags}"

    @functools.cache
    def driver(self, name: str) -> Path:
        """tests/boards/NAME.c, linked with prof's own objects."""
        if self.target == platform.machine():
            cache = os.environ.get("PROF_CACHE", ".cache")
            output_of("make", "-s", f"CACHE={cache}", f"build/boards/{name}")
            return ROOT / "build/boards" / name
        self.make(f"build/{self.target}/boards/{name}")
        return ROOT / "build" / self.target / "boards" / name

    def runtime(self, *libraries: str) -> dict[str, Path]:
        """glibc's loader, libc and further libraries such as "libm.so.6", by path on a board."""
        headers = self.run("readelf", "-lW", self.compile("split.c"))
        loader = re.findall(r"program interpreter: (.*)\]", headers)[0]
        paths = [loader, *(f"/lib/{name}" for name in ("libc.so.6", *libraries))]
        return {path: self._library(Path(path).name) for path in paths}

    def run(self, tool: str, *words: str | Path) -> str:
        """The output of the target's objdump, strip, nm or the like."""
        return output_of(self._settings()[1] + tool, *words)

    def _library(self, name: str) -> Path:
        return Path(output_of(self._settings()[0], f"-print-file-name={name}").strip()).resolve()

    @functools.cache
    def _settings(self) -> list[str]:
        return self.make("toolchain").splitlines()[-3:]
