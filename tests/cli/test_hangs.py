"""`prof stacks`, beside gdb."""

import errno
import json
import os
import re
import resource
import signal
from pathlib import Path

from console import port_of_board
from support import PROF, TIMEOUT, Case, build, folded, new_folder, prof, run, wait_until

CRASHES = {
    "null": signal.SIGSEGV,
    "store": signal.SIGSEGV,
    "abort": signal.SIGABRT,
    "bus": signal.SIGBUS,
    "divide": signal.SIGFPE,
    "thread": signal.SIGSEGV,
    "exec": signal.SIGSEGV,
    "handler": signal.SIGABRT,
    "overflow": signal.SIGSEGV,
}


def hangs(level="-O2"):
    return build("hangs.c", "-g", level)


def crashes():
    return build("crashes.c", "-g", "-O1")


def stacks(*words, **options):
    return json.loads(prof("stacks", "--format", "json", "--inline", *words, **options).stdout)


def by_name(document):
    return {thread["comm"]: thread for thread in document["threads"]}


def own_frames(thread):
    """Those in the workload's source; libc's functions have several names each."""
    frames = [frame for frame in thread["frames"] if "tests/programs" in (frame["file"] or "")]
    return [(frame["symbol"], frame["line"]) for frame in frames]


def gdb(*words):
    return run("gdb", "-nx", "-batch", *words, env={**os.environ, "DEBUGINFOD_URLS": ""}).stdout


def gdb_frames(text):
    found = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+) .* at \S*tests/programs/\S+:(\d+)$", text, re.M)
    return [(name, int(line)) for name, line in found]


def status_of(task, key):
    return re.search(rf"^{key}:\s*(\S+)", Path(f"/proc/{task}/status").read_text(), re.M)[1]


class Hangs(Case):
    def hang(self, *words, level="-O2"):
        process, pid = self.start_workload(hangs(level), *words)
        wait_until(lambda: Path(f"/proc/{pid}/wchan").read_text().count("futex"))
        return process, pid

    def test_a_deadlock_has_gdbs_frames(self):
        for level in ("-O0", "-O2"):
            _, pid = self.hang("deadlock", level=level)
            threads = stacks("-p", pid)["threads"]
            text = gdb("-p", pid, "-ex", "thread apply all bt")
            parts = re.split(r"(?m)^Thread .*LWP (\d+)", text)
            expected = {int(tid): gdb_frames(text) for tid, text in zip(parts[1::2], parts[2::2])}
            self.assertEqual([bool(frames) for frames in expected.values()], [True] * 7)
            self.assertEqual({thread["tid"]: own_frames(thread) for thread in threads}, expected)
            self.assertNotIn("[cut]", str(threads))

    def test_the_cycle_is_found_for_each_kind_of_mutex(self):
        for kind in ("plain", "recursive", "errorcheck", "robust"):
            document = stacks("-p", self.hang("deadlock", kind)[1])
            found = by_name(document)
            cfg, log = found["cfg"]["tid"], found["log"]["tid"]
            owners = {name: thread["owner"] for name, thread in found.items() if thread["mutex"]}
            self.assertEqual(owners, {"cfg": log, "log": cfg}, kind)
            self.assertEqual(document["deadlocks"], [[cfg, log]])
            self.assertEqual((found["rx"]["syscall"], found["pool"]["syscall"]), ("read", "futex"))

    def test_an_owner_is_named_without_a_cycle(self):
        for kind in ("plain", "inherit"):
            _, pid = self.hang("held", kind)
            document = stacks("-p", pid)
            self.assertEqual(by_name(document)["waiter"]["owner"], pid)
            self.assertEqual(document["deadlocks"], [])
        self.assertIn("which has exited", prof("stacks", "-p", self.hang("abandoned")[1]).stdout)

    def test_like_threads_are_shown_once(self):
        _, pid = self.hang("deadlock")
        text = prof("stacks", "-p", pid).stdout
        self.assertEqual((text.count("(pool)"), text.count("wait_job")), (3, 1))
        lines = folded(prof("stacks", "-p", pid, "--format", "folded").stdout)
        self.assertEqual([count for stack, count in lines.items() if "wait_job" in stack], [3])

    def test_a_sleeper_that_proc_shows_whole_is_not_woken(self):
        _, pid = self.hang("deadlock")
        tid = by_name(stacks("-p", pid))["rx"]["tid"]
        before = status_of(tid, "voluntary_ctxt_switches")
        (thread,) = stacks("-t", tid)["threads"]
        self.assertEqual(list(dict(own_frames(thread))), ["read_byte", "read_pipe", "play"])
        if os.uname().machine == "x86_64":
            self.assertEqual(status_of(tid, "voluntary_ctxt_switches"), before)

    def test_stopped_threads_go_on_as_they_were(self):
        for way, function in (("epoll", "wait_events"), ("spin", "spin")):
            process, pid = self.hang(way, level="-O0")
            for _ in range(5):
                thread = by_name(stacks("-p", pid))[way]
                self.assertEqual([name for name, _ in own_frames(thread)], [function, "play"])
            self.assertEqual(status_of(thread["tid"], "TracerPid"), "0")
            self.assertIsNone(process.poll())

    def test_threads_in_states_d_and_t_are_shown_and_stay_so(self):
        process = self.start(hangs(), "vfork", stdin=-1)
        pid = int(process.stdout.readline())
        thread = by_name(stacks("-p", pid))["vfork"]
        self.assertEqual(thread["thread_state"], "D")
        self.assertIn("vfork", thread["frames"][0]["symbol"])
        process, pid = self.hang("spin")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(pid, os.WUNTRACED)
        thread = by_name(stacks("-p", pid))["spin"]
        self.assertEqual((thread["thread_state"], own_frames(thread)[0][0]), ("T", "spin"))
        self.assertEqual(status_of(thread["tid"], "State"), "T")

    def test_a_process_whose_first_thread_has_exited(self):
        _, pid = self.start_workload(hangs(), "deadlock", "leaderless")
        wait_until(lambda: status_of(pid, "State") == "Z")
        self.assertEqual(own_frames(by_name(stacks("-p", pid))["cfg"])[0][0], "save_config")

    def test_a_stripped_program_gets_its_names_on_the_host(self):
        run("strip", hangs(), "-o", "app")
        _, pid = self.start_workload("./app", "deadlock")
        wait_until(lambda: "futex" in Path(f"/proc/{pid}/wchan").read_text())
        self.assertIn("it is stripped", prof("stacks", "-p", pid).stderr)
        root = new_folder()
        (root / self.folder.relative_to("/")).mkdir(parents=True)
        (root / self.folder.relative_to("/") / "app").write_bytes(hangs().read_bytes())
        options = ("--symfs", root, "--format", "json")
        expected = prof("stacks", "-p", pid, *options).stdout
        self.assertIn("save_config", expected)
        Path("log").write_text(prof("stacks", "-p", pid, "--serial").stdout)
        self.assertEqual(prof("report", "-i", "log", *options).stdout, expected)
        remote = ("remote", port_of_board(self), *options, "--", "stacks")
        self.assertEqual(prof(*remote, "-p", pid).stdout, expected)
        self.assertIn("null_call", prof(*remote, crashes(), "null", status=139).stdout)

    def test_wrong_usage(self):
        for words in ("", "-p 1 true", "--crash -t 1", "-p 1 --format flame", "-p 1 -s dso"):
            self.assert_error(prof("stacks", *words.split(), status=2))
        self.assert_error(prof("stacks", "./missing", status=127), "cannot run")


class Crashes(Case):
    def watch(self, way, **options):
        process = self.start(crashes(), way, "wait", stdin=-1, **options)
        pid = int(process.stdout.readline())
        watcher = self.start(PROF, "stacks", "--crash", "-p", pid)
        wait_until(lambda: status_of(pid, "TracerPid") != "0")
        return process, watcher

    def test_each_crash_has_gdbs_frames(self):
        for way, number in CRASHES.items():
            with self.subTest(way):
                thread = stacks(crashes(), way, status=128 + number)["threads"][0]
                self.assertEqual(thread["signal"], number.name)
                self.assertNotIn("[cut]", str(thread))
                passing = ("-ex", "handle SIGSEGV nostop") if way == "handler" else ()
                # gdb can lose a thread that execs, so it starts with what that thread runs.
                last = "thread" if way == "exec" else way
                text = gdb(*passing, "-ex", "run", "-ex", "bt 20", "--args", crashes(), last)
                ours, theirs = own_frames(thread), gdb_frames(text)
                self.assertTrue(theirs, text)
                if way == "overflow":  # which instruction faults depends on where the stack starts
                    self.assertEqual((ours[1:20], ours[-1][0]), (theirs[1:], "main"))
                else:
                    self.assertEqual(ours, theirs)
                if way in ("null", "store"):
                    self.assertEqual(thread["fault_address"], "0x0" if way == "null" else "0x10")

    def test_the_process_dies_as_it_would_have(self):
        def allow_core():
            most = resource.getrlimit(resource.RLIMIT_CORE)[1]
            resource.setrlimit(resource.RLIMIT_CORE, (most, most))

        for way in ("thread", "abort", "exec"):
            alone = self.start(crashes(), way, preexec_fn=allow_core)
            expected = os.waitpid(alone.pid, 0)[1]  # first, as both dump to the same file
            process, watcher = self.watch(way, preexec_fn=allow_core)
            process.stdin.close()
            self.assertEqual(os.waitpid(process.pid, 0)[1], expected)
            self.assertIn(CRASHES[way].name, watcher.communicate(timeout=TIMEOUT)[0])

    def test_a_handled_fault_is_no_crash(self):
        self.assertEqual(prof("stacks", crashes(), "handled", status=7).stdout, "")

    def test_ignored_signals_neither_end_a_wait_nor_make_it_endless(self):
        result = prof("stacks", crashes(), "ignored")
        waits = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
        if os.uname().machine == "aarch64":
            return self.assertIn("EINTR", result.stderr)
        self.assertEqual([wait[:2] for wait in waits], [(0, 0), *[(-1, errno.EAGAIN)] * 2])
        self.assertGreaterEqual(min(wait[2] for wait in waits), 399)

    def test_a_job_stays_stopped_until_it_is_continued(self):
        process, watcher = self.watch("store")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.stdin.close()
        self.assertIn(stacks("-p", process.pid)["threads"][0]["thread_state"], "tT")
        process.send_signal(signal.SIGCONT)
        self.assertIn("store at crashes.c", watcher.communicate(timeout=TIMEOUT)[0])

    def test_ctrl_z_suspends_the_command_and_prof(self):
        command = (PROF, "stacks", crashes(), "handled", "wait")
        watcher = self.start(*command, stdin=-1, process_group=0)
        pid = int(watcher.stdout.readline())
        os.killpg(watcher.pid, signal.SIGTSTP)
        wait_until(lambda: status_of(watcher.pid, "State") == "T")
        self.assertIn(status_of(pid, "State"), "tT")
        os.killpg(watcher.pid, signal.SIGCONT)
        watcher.communicate(timeout=TIMEOUT)
        self.assertEqual(watcher.returncode, 7)

    def test_the_process_outlives_prof(self):
        for number in (signal.SIGKILL, signal.SIGINT):
            process, watcher = self.watch("handled")
            watcher.send_signal(number)
            watcher.wait(TIMEOUT)
            process.communicate(timeout=TIMEOUT)
            self.assertEqual(process.returncode, 7)
