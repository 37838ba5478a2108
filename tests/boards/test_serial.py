"""Profiles that leave an armv7 board over its console, and get their names on this machine."""

import os
import re
import subprocess
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

from board import BOARDS, Unavailable
from getty import at_getty
from guest import at_console
from shared import ALL_BOARDS, TIMEOUT_SECONDS, Job, SharedBoot, on_boards
from toolchain import SCRATCH

BY_LINE = "-q -n -t , --no-children --dsos split -s sym,srcline"
SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
IDS = ("sha1", "none")


def workload(board, build_id, level="-O2"):
    return board.tools.compile("split.c", level, "-g", "-static", f"-Wl,--build-id={build_id}")


def stripped(board, program):
    board.tools.run("strip", program, "-o", program.with_suffix(".stripped"))
    return program.with_suffix(".stripped")


def sysroot(path, program):
    root = Path(tempfile.mkdtemp(dir=SCRATCH))
    (root / path[1:]).parent.mkdir(parents=True)
    (root / path[1:]).write_bytes(program.read_bytes())
    return root


def host_prof(*words, **options):
    command = [os.environ["PROF"], *words]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


def burners(report):
    """The samples of the workload's three functions, by function and line."""
    found = re.findall(r"^[^,]*, *(\d+) *,\[\.\] (sixty|thirty|ten) *,(split\.c:\d+)", report, re.M)
    return {(function, line): int(samples) for samples, function, line in found}


def assert_split(case, report):
    found = burners(report)
    case.assertEqual({function for function, _ in found}, set(SHARES), report)
    for (function, _), samples in found.items():
        case.assertAlmostEqual(100 * samples / sum(found.values()), SHARES[function], delta=5)


@on_boards("armv7")
class Stripped(SharedBoot):
    @classmethod
    def job(cls):
        steps, files = {}, {}
        for kind in IDS:
            program = workload(cls.board, kind)
            files |= {f"{kind}/split": program, f"{kind}/bare": stripped(cls.board, program)}
            steps[f"{kind} unstripped"] = (
                f"cd {kind} && prof record -g -F 200 ./split 2 && prof report {BY_LINE}"
            )
            steps[f"{kind} same samples"] = (
                f"cd {kind} && mv bare split && prof report --serial --max-bytes 0"
            )
            steps[f"{kind} live"] = f"prof run -F 500 --serial --max-bytes 0 {kind}/split 1.5"
        return Job(steps, files)

    def on_host(self, kind, step, level="-O2"):
        root = sysroot(f"{self.folder()}/{kind}/split", workload(self.board, kind, level))
        log = self.output_of(f"{kind} {step}")
        return host_prof("report", "-i", "-", "--symfs", root, *BY_LINE.split(), input=log)

    def test_the_same_samples_get_the_rows_of_the_unstripped_board(self):
        for kind in IDS:
            self.assertIn("stripped", self.errors_of(f"{kind} same samples"))
            expected = self.output_of(f"{kind} unstripped")
            self.assertEqual(len(burners(expected)), 3, expected)
            self.assertEqual(self.on_host(kind, "same samples").stdout, expected)

    def test_a_live_capture_gets_the_same_functions_and_lines(self):
        for kind in IDS:
            report = self.on_host(kind, "live").stdout
            expected = self.output_of(f"{kind} unstripped")
            self.assertEqual(set(burners(report)), set(burners(expected)))

    def test_a_wrong_sysroot_is_refused(self):
        for kind in IDS:
            result = self.on_host(kind, "live", "-O1")
            self.assertIn("another build", result.stderr)
            self.assertNotRegex(result.stdout, r"\[\.\] (?!split\+0x)|split\.c")


NOISE = 'while sleep 0.1; do echo "<2>noise from a driver" >/dev/kmsg; done &'


class Remote(unittest.TestCase):
    """The console is the test's own here, so the boot cannot be shared."""

    board = BOARDS["armv7"]

    def test_prof_is_sent_and_run_while_the_kernel_keeps_printing(self):
        running = ExitStack()
        self.addCleanup(running.close)
        try:
            program, binary = workload(self.board, "sha1"), self.board.tools.prof()
            files = {"/bin/split": stripped(self.board, program)}
            console = running.enter_context(at_console(self.board, NOISE, files, "printk.devkmsg=on"))
        except Unavailable as reason:
            self.skipTest(str(reason))
        console.wait_for(b"noise from a driver", 5)
        options = ["--send", binary, "--symfs", sysroot("/bin/split", program), *BY_LINE.split()]
        capture = ["run", "-g", "split", "2"]
        remote = ["remote", console.port, *options, "--", *capture]
        result = host_prof(*remote, timeout=TIMEOUT_SECONDS)
        assert_split(self, result.stdout)
        self.assertNotIn("noise", result.stderr)
        console.wait_for(b"noise from a driver")


class Reboots(unittest.TestCase):
    board = BOARDS["armv7"]

    def setUp(self):
        running = ExitStack()
        self.addCleanup(running.close)
        try:
            self.binary = self.board.tools.prof()
            files = {"/bin/prof": self.binary, "/bin/split": workload(self.board, "sha1")}
            self.line = running.enter_context(at_getty(self.board, files, 921600))
        except Unavailable as reason:
            self.skipTest(str(reason))

    def remote(self, *words):
        command = [os.environ["PROF"], "remote", self.line.port, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    def reset_at(self, stage, has_come, said, *words):
        """HAS_COME is given what has been typed and shown since the login."""
        line = self.line
        line.log_in()
        typed, shown = len(line.typed), len(line.shown)
        line.reset_when(lambda: has_come(line.typed[typed:], line.shown[shown:]))
        result = self.remote(*words)
        line.wait_for(b"board login: ")
        with self.subTest(stage):
            self.assertEqual(result.returncode, 125, result.stderr)
            self.assertRegex(result.stderr, said)
            self.assertEqual(line.typed[line.typed_by_then:], b"")
        return result

    def test_a_reboot_is_noticed_at_each_stage(self):
        self.assertIn("asks for a login", self.remote("--", "-a").stderr)
        self.assertEqual(self.line.typed, b"\025\n")

        # No boot loader speaks here, and on a busy host the kernel may outlast prof's patience.
        said = "is booting|no shell answers"
        self.reset_at("command", lambda typed, _: len(typed) > 20, said, "--", "-a")
        send = "--send", self.binary, "--", "-a"
        said = "during --send, the (board rebooted|shell stopped answering)"
        self.reset_at("send", lambda typed, _: len(typed) > 9000, said, *send)
        said = "during the capture, the board rebooted"
        self.reset_at("capture", lambda _, shown: b":999:" in shown, said, "--", "-a")
        split = "-g", "-F", 500, "split", 2
        half = said + r"(.|\n)*lines of frame 1 are missing"
        self.reset_at("frame", lambda _, shown: b"P1:" in shown, half, "--", *split)
        windows = *BY_LINE.split(), "--", "--interval", 2, "-F", 500, "split", 100
        result = self.reset_at("after", lambda _, shown: b"frame ends" in shown, said, *windows)
        self.assertEqual({function for function, _ in burners(result.stdout)}, set(SHARES))

        self.line.log_in()
        self.assertEqual(self.remote("--", "sh", "-c", "dmesg -r | cut -c4-; sleep 3").returncode, 0)


if not ALL_BOARDS:
    del Remote, Reboots
