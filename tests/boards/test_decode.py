"""What real kernels print when they, a module or a program crash, against llvm-symbolizer."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from board import BOARDS, ROOT, Unavailable, host_board
from guest import GuestError, boot
from kernel_module import build_module
from shared import ALL_BOARDS

sys.path.append(str(ROOT / "tests/cli"))
import decoded  # noqa: E402
from frames import places  # noqa: E402

SYMBOL = r"([\w.]+)\+0x(\w+)/0x(\w+)"
FAULTS = "echo 1 >/proc/sys/debug/exception-trace; /oops; insmod /my-test.ko; dmesg -r"
PANIC = "dmesg -n 8; echo t >/proc/sysrq-trigger; echo c >/proc/sysrq-trigger"
STALL = "echo 1 >/proc/sys/kernel/hung_task_timeout_secs; insmod /my-test.ko; dmesg -r"
QUICK = "cryptomgr.notests"


def line_of(remark, program="oops.c"):
    source = (ROOT / "tests/programs" / program).read_text().splitlines()
    return next(i for i, line in enumerate(source, 1) if f"/* {remark} */" in line)


def decode(log, *options):
    command = [os.environ["PROF"], "decode", *options]
    result = subprocess.run(command, input=log, text=True, capture_output=True, check=True)
    return decoded.parse(result.stdout), result.stderr


class Faults(unittest.TestCase):
    """A module's oops and a program's segfault, which need no debug package."""

    board_name = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        try:
            cls.board = BOARDS[cls.board_name] if cls.board_name else host_board()
            module = build_module(cls.board, cls.folder, "oops.c", "crash_start")
            program = cls.board.tools.compile("oops.c", "-O2", "-g", "-static")
            shutil.copy(program, cls.folder)
            files = {"/my-test.ko": module, "/oops": program}
            result = boot(cls.board, {"log": FAULTS}, files=files, cpus=1, kernel_arguments=QUICK)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))
        cls.lines = decode(result.steps["log"].stdout, "--debug-dir", cls.folder)[0]

    def frames_of(self, pattern):
        return next(frames for line, frames in self.lines if re.search(pattern, line))

    def assert_is_fault(self, frames):
        found = [(frame.function, frame.line) for frame in frames]
        if self.board.target == "mipsel":
            # The store is in a delay slot, and the kernel gives the address of the jump.
            self.assertEqual(found, [("crash_inner", line_of("the inlined call") + 1)])
        else:
            inlined = [("store", line_of("the fault"))]
            self.assertEqual(found, [*inlined, ("crash_inner", line_of("the inlined call"))])

    def test_a_modules_oops(self):
        self.assert_is_fault(self.frames_of(r"(RIP|PC|pc)\b.*crash_inner\+"))
        for name, remark in ("crash_outer", "the inner call"), ("crash_start", "the outer call"):
            [frame] = self.frames_of(rf"{name}\+")
            self.assertEqual((frame.function, frame.line), (name, line_of(remark)))

    def test_a_programs_segfault(self):
        if self.board.target == "armv7":
            # Its kernel says nothing of one.
            self.assertEqual([line for line, _ in self.lines if "oops[" in line], [])
        else:
            self.assert_is_fault(self.frames_of(r"segfault at|epc = |pc : 0000"))


class Stall(unittest.TestCase):
    def test_a_warning_and_a_hung_task_get_the_modules_lines(self):
        board = BOARDS[self.board_name]
        with tempfile.TemporaryDirectory() as folder:
            try:
                module = build_module(board, Path(folder), "stall.c", "stall_start", like="dm-mod")
                files = {"/my-test.ko": module}
                result = boot(board, {"log": STALL}, files=files, cpus=1, kernel_arguments=QUICK)
            except Unavailable as reason:
                raise unittest.SkipTest(str(reason))
            reports = result.steps["log"].stdout.split("INFO: task insmod", 1)
            for report, remark in zip(reports, ("the warning", "the hang"), strict=True):
                lines = decode(report, "--debug-dir", folder)[0]
                found = {(frame.function, frame.line) for _, frames in lines for frame in frames}
                self.assertEqual(found, {("stall_start", line_of(remark, "stall.c"))}, report)


class Panic(unittest.TestCase):
    """Every task's trace, and then a panic, with KASLR where the kernel has it."""

    @classmethod
    def setUpClass(cls):
        board = BOARDS[cls.board_name]
        try:
            cls.vmlinux = board.vmlinux()
            boot(board, {"panic": PANIC}, cpus=1, kernel_arguments=QUICK)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))
        except GuestError as panic:
            cls.log = str(panic)
        listing = next(cls.vmlinux.parent.glob("System.map*")).read_text()
        if cls.board_name == "mipsel":
            listing = re.sub(r"^ffffffff", "", listing, flags=re.M)
        cls.symbols = decoded.Symbols(listing)

    def address_of(self, line):
        name, offset, size = re.findall(SYMBOL, line)[-1]
        [start] = (at for at in self.symbols.starts[name] if self.symbols.size(at) == int(size, 16))
        return start + int(offset, 16)

    def test_each_frame_has_llvms_lines(self):
        lines, warnings = decode(self.log, "-k", self.vmlinux)
        self.assertEqual(warnings, "")
        self.assertIn("sysrq triggered crash", self.log)
        # Debian's MIPS kernel prints no trace of a panic.
        caller = "write_sysrq_trigger" if self.board_name == "mipsel" else "sysrq_handle_crash"
        self.assertIn(caller, {frame.function for _, frames in lines for frame in frames})
        # Whether a function's start is a return address has a test of its own.
        named = [pair for pair in lines if re.search(r"\+0x([1-9a-f]\w*)/0x(?!\1\b)", pair[0])]
        self.assertGreater(len(named), 100)
        wanted = decoded.symbolize(self.vmlinux, [self.address_of(line) - 1 for line, _ in named])
        for line, frames in named:
            expected = places(wanted[self.address_of(line) - 1])
            self.assertEqual(places(frames or [("", "", 0)]), expected, line)


for name in ("x86_64", "aarch64", "armv7", "mipsel") if ALL_BOARDS else ():
    for case in Faults, Stall, Panic:
        title = f"{case.__name__}_{name}"
        globals()[title] = type(title, (case,), {"board_name": name, "__module__": __name__})
    del case
del Stall, Panic
if ALL_BOARDS:
    del Faults
