"""Runs a test class once for each target of PROF_TARGETS."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Callable

from tests.boards.toolchain import Toolchain, Unavailable

# Two of the boards' CPUs, and a big-endian one. `make test-targets` names them all.
TARGETS = os.environ.get("PROF_TARGETS", "armv7 mipsel mips").split()
QEMU_NAMES = {"armv7": "arm", "armv5": "arm", "i686": "i386", "powerpc": "ppc"}
# The oldest that each executable is meant for. The 24Kc has no FPU.
CPUS = {
    "i686": "pentium2",
    "aarch64": "cortex-a53",
    "armv7": "cortex-a8",
    "armv5": "arm926",
    "mips": "24Kc",
    "mipsel": "24Kc",
    "powerpc": "603e",
}


class TargetCase(unittest.TestCase):
    maxDiff = 4000
    tools: Toolchain

    @classmethod
    def setUpClass(cls) -> None:
        try:
            cls.tools.prof()
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def emulator(self) -> list[str]:
        target = self.tools.target
        cpu = ["-cpu", CPUS[target]] if target in CPUS else []
        return [f"qemu-{QEMU_NAMES.get(target, target)}-static", *cpu]


def on_targets(*names: str) -> Callable[[type[TargetCase]], None]:
    """Replaces a class with one subclass a target, of all or of those named."""

    def define(case: type[TargetCase]) -> None:
        for name in TARGETS:
            if name in names or not names:
                members = {"tools": Toolchain(name), "__module__": case.__module__}
                subclass = type(f"{case.__name__}_{name}", (case,), members)
                setattr(sys.modules[case.__module__], subclass.__name__, subclass)

    return define
