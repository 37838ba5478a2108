"""The board edition shows stripped programs' hangs and crashes, which the host then names."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from shared import Job, SharedBoot, on_boards
from toolchain import SCRATCH

CRASHES = {
    "null": ("SIGSEGV", "null_call main"),
    "abort": ("SIGABRT", "give_up main"),
    "bus": ("SIGBUS", "bus main"),
    "divide": ("SIGFPE", "divide main"),
    "exec": ("SIGSEGV", "store work"),
    "handler": ("SIGABRT", "give_up on_fault null_call handler main"),
    "overflow": ("SIGSEGV", "overflow main"),
}


def while_hung(command, then):
    wait = "until [ -s pid ]; do sleep 1; done; sleep 1"
    return f"rm -f pid; {command} >pid &\n{wait}; {then}; kill $!"


@on_boards("armv7", "mipsel", "aarch64")
class Hangs(SharedBoot):
    @classmethod
    def programs(cls):
        tools = cls.board.tools
        return {
            "glibc": tools.compile("hangs.c", "-O2", "-g", "-static", "-pthread"),
            "musl": tools.compile("hangs.c", "-O2", "-g", musl=True),
            "crashes": tools.compile("crashes.c", "-O1", "-g", "-static", "-pthread"),
        }

    @classmethod
    def job(cls):
        files = {"small": cls.board.tools.prof("board")}
        for name, program in cls.programs().items():
            files[name] = program.with_name("stripped")
            cls.board.tools.run("strip", program, "-o", files[name])
        show = "./small stacks --serial"
        sleeps = "grep -h ^voluntary $(grep -l Name:.realtime /proc/$!/task/*/status) >&2"
        steps = {
            "glibc": while_hung("./glibc deadlock", f"{show} -p $!"),
            "musl": while_hung("./musl deadlock errorcheck", f"{show} -p $!"),
            "all": while_hung("./glibc epoll", f"{show} -a; sleep 1"),
            "outranked": while_hung("./glibc realtime", f"{sleeps}; {show} -p $!; {sleeps}"),
            "outranking": while_hung("./glibc realtime", f"{show} -r 6 -p $!"),
            "ignored": "./small stacks ./crashes ignored",
            **{way: f"ulimit -s 512; {show} ./crashes {way}; [ $? -gt 128 ]" for way in CRASHES},
        }
        return Job(steps, files)

    def on_host(self, step):
        root = Path(tempfile.mkdtemp(dir=SCRATCH))
        (root / self.folder()[1:]).mkdir(parents=True)
        for name, program in self.programs().items():
            (root / self.folder()[1:] / name).write_bytes(program.read_bytes())
        (root / "log").write_text(self.output_of(step))
        options = ["-i", root / "log", "--symfs", root, "--inline", "--format", "json"]
        result = subprocess.run([os.environ["PROF"], "report", *options], capture_output=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn(b"it is stripped", result.stderr)
        return json.loads(result.stdout)

    def chain(self, thread):
        """The workload's own functions, each once."""
        frames = [frame for frame in thread["frames"] if "tests/programs" in (frame["file"] or "")]
        return " ".join(dict.fromkeys(frame["symbol"] for frame in frames))

    def test_a_deadlock_under_either_libc(self):
        for libc in ("glibc", "musl"):
            with self.subTest(libc):
                document = self.on_host(libc)
                found = {thread["comm"]: thread for thread in document["threads"]}
                cycle = [found["cfg"]["tid"], found["log"]["tid"]]
                self.assertEqual(document["deadlocks"], [cycle])
                self.assertEqual(
                    {name: self.chain(thread) for name, thread in found.items()},
                    {
                        libc: "main",
                        "cfg": "save_config play",
                        "log": "flush_log play",
                        "pool": "wait_job play",
                        "rx": "read_byte read_pipe play",
                    },
                )
                self.assertEqual(found["rx"]["syscall"], "read")

    def test_each_crash(self):
        for way, expected in CRASHES.items():
            with self.subTest(way):
                thread = self.on_host(way)["threads"][0]
                found = (thread["signal"], self.chain(thread))
                self.assertEqual(found, expected, thread["frames"][:9])

    def test_the_whole_system_is_shown_and_a_wait_survives_it(self):
        found = {thread["comm"]: thread for thread in self.on_host("all")["threads"]}
        self.assertEqual(self.chain(found["epoll"]), "wait_events play")
        self.assertEqual(found["kthreadd"]["frames"], [])
        self.assertIn("kthreadd", found["kthreadd"]["kernel_stack"])

    def test_a_real_time_thread_is_stopped_only_if_prof_outranks_it(self):
        before, after = re.findall(r"switches:\s*(\d+)", self.errors_of("outranked"))
        self.assertEqual(before, after)
        thread = self.on_host("outranked")["threads"][1]
        self.assertEqual("--realtime" in str(thread), "[cut]" in str(thread))
        self.assertEqual(self.chain(self.on_host("outranking")["threads"][1]), "wait_events play")

    def test_ignored_signals_wake_nothing_or_prof_says_so(self):
        if self.board_name == "aarch64":
            return self.assertIn("with EINTR", self.errors_of("ignored"))
        waits = re.findall(r"^(\S+ \d+) (\d+)", self.output_of("ignored"), re.M)
        self.assertEqual([result for result, _ in waits], ["0 0", "-1 11", "-1 11"])
        self.assertGreaterEqual(min(int(length) for _, length in waits), 399)
