"""Signals, exit statuses, wrong usage, and use without privilege."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from pacing import while_working
from support import FLAT, IS_ROOT, PARANOID, PROF, TIMEOUT, Case, counters_of, let_run, prof
from support import recording, report, run, spinner, wait_until


class Signals(Case):
    SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(self, number, *words):
        profiler, pid = self.start_workload(
            "env", "--default-signal", PROF, *words, spinner("spin"), 100
        )
        let_run(pid, 0.05)
        profiler.send_signal(number)
        self.assertEqual(profiler.wait(TIMEOUT), 0)
        self.assertFalse(Path(f"/proc/{pid}").exists())

    def test_run_still_reports(self):
        for number in self.SIGNALS:
            with self.subTest(number):
                self.interrupt(number, "run", *FLAT, "-o", number.name)
                self.assert_hot(Path(number.name).read_text(), "spin")

    def test_record_leaves_a_whole_file(self):
        for number in self.SIGNALS:
            with self.subTest(number):
                self.interrupt(number, "record")
                result = prof("report", *FLAT)
                self.assert_hot(result.stdout, "spin")
                self.assertNotIn("cut short", result.stderr)

    def test_an_attached_process_is_left_running(self):
        process, pid = self.start_workload(spinner("spin"), 100)
        profiler = self.start(PROF, "record", "-p", pid)
        wait_until(lambda: Path("perf.data").exists() and Path("perf.data").stat().st_size > 4000)
        profiler.send_signal(signal.SIGINT)
        self.assertEqual(profiler.wait(TIMEOUT), 0)
        self.assert_hot(report("perf.data"), "spin")
        self.assertIsNone(process.poll())

    def test_ctrl_c_at_a_terminal_passes_on_the_commands_status(self):
        words = ("env", "--default-signal", PROF, "run", spinner("spin"), 100)
        profiler = self.start(*words, start_new_session=True)
        let_run(int(profiler.stdout.readline()), 0.05)
        os.killpg(profiler.pid, signal.SIGINT)
        self.assertIn("[.] spin", profiler.stdout.read())
        self.assertEqual(profiler.wait(TIMEOUT), 128 + signal.SIGINT)

    def test_a_later_signal_ends_a_wait_for_a_reader_that_never_comes(self):
        os.mkfifo("fifo")
        profiler = self.start(PROF, "record", "-o", "fifo", "-p", os.getpid())
        wait_until(lambda: counters_of(profiler))
        start = time.monotonic()
        wait_until(lambda: profiler.terminate() or profiler.poll())
        self.assertEqual(profiler.returncode, -signal.SIGTERM)
        self.assertGreater(time.monotonic() - start, 4)

    def test_under_nohup_a_hangup_changes_nothing(self):
        run("nohup", PROF, "run", "sh", "-c", "kill -HUP $PPID; sleep 0.2; exit 7", status=7)


class Statuses(Case):
    def test_the_commands_status_is_passed_on_after_the_result(self):
        for script, status in (("exit 0", 0), ("exit 42", 42), ("kill -KILL $$", 137)):
            with self.subTest(script):
                self.assertIn("# Samples", prof("run", "sh", "-c", script, status=status).stdout)
                self.assertIn("wrote", prof("record", "sh", "-c", script, status=status).stderr)

    def test_a_command_that_cannot_start_gives_126_or_127_and_leaves_no_file(self):
        Path("plain").write_text("text")
        for verb in ("run", "record"):
            for command, status in (("./absent", 127), ("./plain", 126)):
                with self.subTest(verb=verb, command=command):
                    self.assert_error(prof(verb, "-o", "out", command, status=status), command)
                    self.assertEqual(os.listdir(), ["plain"])

    def test_our_own_failure_is_125_with_a_command_and_1_without(self):
        for verb in ("run", "record"):
            result = prof(verb, "-o", "absent/out", "touch", "ran", status=125)
            self.assert_error(result, "absent/out")
            self.assert_error(prof(verb, "-o", "absent/out", "-p", os.getpid(), status=1), "absent")
        self.assertEqual(os.listdir(), [])

    def test_a_closed_pipe_ends_the_program_quietly(self):
        data = recording("-e", "cpu-clock:u", spinner("spin"), 0.1)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in (
            ["report", data],
            ["script", data],
            ["check"],
            ["--help"],
            ["run", "-e", "cpu-clock:u", "true"],
            ["record", "-e", "cpu-clock:u", "-o", "-", "sleep", 100],
        ):
            with self.subTest(words):
                self.assertEqual(prof(*words, stdout=writer).stderr, "")

    def test_a_full_disk_is_an_error(self):
        data = recording("-e", "cpu-clock:u", spinner("spin"), 0.1)
        for verb, last, status in (
            ("report", data, 1),
            ("script", data, 1),
            ("run", "true", 125),
            ("record", "true", 125),
        ):
            with self.subTest(verb):
                self.assert_error(prof(verb, "-o", "/dev/full", last, status=status), "No space")

    def test_a_full_disk_behind_stdout_is_an_error(self):
        for words, status in (
            (["--help"], 1),
            (["run", "--help"], 1),
            (["check"], 1),
            (["top", "-e", "cpu-clock:u", "true"], 125),
        ):
            with self.subTest(words), open("/dev/full", "w") as full:
                self.assert_error(prof(*words, stdout=full, status=status), "No space")

    def test_the_commands_output_goes_to_stderr_when_stdout_is_for_a_program(self):
        for words in (
            ["run", "--format", "folded"],
            ["run", *FLAT],
            ["record", "-o", "-"],
            ["stat", "-x,", "-o", "-"],
        ):
            result = prof(*words, "sh", "-c", "echo from the command", text=False)
            self.assertNotIn(b"from the command", result.stdout)
            self.assertIn("from the command", result.stderr)


class Usage(Case):
    def test_wrong_usage_gives_status_2_and_one_line_that_names_it(self):
        for line, part in {
            "reprot": "reprot",
            "run": "nothing to measure",
            "record -g": "nothing to measure",
            "run --bogus true": "--bogus",
            "run -Z true": "-Z",
            "run -F": "-F needs a value",
            "run -F 0 true": "'0'",
            "run -F fast true": "'fast'",
            "run -F 99 -c 5 true": "-F and -c",
            "run -a -p 1": "give one",
            "run -t 1-5": "single numbers",
            "run -C 3-1": "'3-1'",
            "run -m 0 true": "-m",
            "run -D soon true": "'soon'",
            "run --duration -1 true": "'-1'",
            "run --max-memory 1K true": "at least 1M",
            "run --call-graph lbr true": "'lbr'",
            "report -s size": "'size'",
            "report -g sideways": "'sideways'",
            "report --percent-limit 101": "'101'",
            "report --format xml": "'xml'",
            "report --format folded -s dso": "--format text",
            "report --stdio=yes": "--stdio",
            "report one two": "'two'",
            "script -F colour": "'colour'",
        }.items():
            with self.subTest(line):
                result = prof(*line.split(), status=2)
                self.assert_error(result, part, "--help")
                self.assertEqual(result.stdout, "")

    def test_help_goes_to_stdout_and_fits_80_columns(self):
        for verb in ([], ["run"], ["record"], ["report"], ["script"]):
            text = prof(*verb, "--help").stdout
            self.assertTrue(text.startswith(" ".join(["usage: prof", *verb])))
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            self.assertEqual(prof("help", *verb).stdout, text)

    def test_no_arguments_give_the_help_as_an_error(self):
        self.assertEqual(prof(status=2).stderr, prof("--help").stdout)

    def test_the_version_is_printed(self):
        self.assertRegex(prof("--version").stdout, r"^prof \d+\.\d+\.\d+\n$")


class Unprivileged(Case):
    """What is allowed depends on kernel.perf_event_paranoid; past 2, some kernels allow nothing."""

    USER = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()

    def as_user(self, *words) -> subprocess.CompletedProcess:
        shutil.copy(PROF, "prof")
        return run(*self.USER, "./prof", "run", *FLAT, *words, status=None)

    def assert_sampled_or_refused(self, result, *names):
        if PARANOID > 2 and result.returncode:
            self.assert_error(result, f"perf_event_paranoid is {PARANOID}")
        else:
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assert_hot(result.stdout, *names)

    def test_user_code_is_sampled_and_the_kernel_said_to_be_left_out(self):
        result = self.as_user(spinner("spin"), 0.1)
        self.assert_sampled_or_refused(result, "spin")
        self.assertEqual(f"perf_event_paranoid is {PARANOID}" in result.stderr, PARANOID >= 2)

    def test_call_stacks_need_no_privilege(self):
        for event in ("cpu-clock", "cpu-clock:u"):
            result = self.as_user("-g", "-e", event, "--tree", "graph", spinner("spin"), 0.05)
            self.assert_sampled_or_refused(result, "spin")
            self.assertEqual("main" in result.stdout, result.returncode == 0)

    def test_all_cpus_narrows_to_the_users_own_processes(self):
        _, pid = self.start_workload(*self.USER, spinner("spin"), 100)
        result = self.as_user("-a", "--comms", "spin", "sh", "-c", while_working(pid, 0.1))
        self.assert_sampled_or_refused(result, "spin")
        self.assertEqual("perf_event_paranoid" in result.stderr, PARANOID >= 1)

    def test_asking_for_the_kernel_alone_is_refused_if_it_is_not_allowed(self):
        result = self.as_user("-e", "cpu-clock:k", "true")
        self.assertEqual(result.returncode, 125 if PARANOID >= 2 else 0)
        self.assertEqual("run as root or set it to 1" in result.stderr, PARANOID >= 2)

    def test_a_ring_that_cannot_be_locked_is_made_smaller(self):
        result = self.as_user("-m", "512M", spinner("spin"), 0.05)
        self.assert_sampled_or_refused(result, "spin")
