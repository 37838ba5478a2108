"""prof stat, and what else prof says of events."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import CPUS, PARANOID, PROF, Case, counters_of, let_run, needs_root, perf, prof
from support import TIMEOUT, recording, run, spinner, wait_until

EXITS = ("sh", "-c", "/bin/true; /bin/true; /bin/true; :")


def table(text):
    return [line.split(",") for line in text.splitlines() if line.count(",") > 4]


def stat(*words, **options):
    return table(prof("stat", "-x,", *words, **options).stderr)


def shape(text):
    """The words and the columns that they end in, without the numbers."""
    text = re.sub(r"[ \d.]*\d\.?\d*", lambda number: "0" * len(number[0]), text)
    return [re.sub(r" *(#.*)?$", "", line) for line in text.strip().splitlines() if line]


def blanked(row):
    return [re.sub(r"[\d.]+", "0", field) for field in row]


def is_counting(process):
    """It has a counter, and has gone to sleep since."""
    return counters_of(process) and "State:\tS" in Path(f"/proc/{process.pid}/status").read_text()


class Layout(Case):
    def test_the_default_table_is_that_of_perf(self):
        words = ("stat", "-e", "task-clock,cs,faults", "true")
        self.assertEqual(shape(prof(*words).stderr)[-7:], shape(perf(*words).stderr)[-7:])
        theirs = {row[2]: row[0] for row in table(perf("stat", "-x,", "true").stderr)}
        for count, _, name, *_ in stat("true"):
            if name in theirs:
                self.assertEqual(count == "<not supported>", theirs[name] == "<not supported>")

    def test_separated_fields_are_those_of_perf(self):
        for words in ([], ["-r", 2]):
            words = ("-e", "task-clock", *words, "true")
            theirs = table(perf("stat", "-x,", *words).stderr)
            self.assertEqual(blanked(stat(*words)[0]), blanked(theirs[0]))

    def test_user_and_sys_leave_out_what_ran_before_the_shell_became_prof(self):
        text = run("sh", "-c", '"$0" 0.3; exec "$1" stat true', spinner("hot"), PROF).stderr
        user, system = map(float, re.findall(r"([\d.]+) seconds (?:user|sys)", text))
        self.assertLess(user + system, 0.25, text)

    def test_an_intervals_fields_are_those_of_perf(self):
        # perf prints no interval for a command that it finds ended, so this one waits for a row.
        rows = []
        for tool in (PROF, "perf"):
            words = (tool, "stat", "-x,", "-e", "task-clock", "-I", 50, "cat")
            process = self.start(*words, stdin=subprocess.PIPE)
            rows += table(next(line for line in process.stderr if "CPUs utilized" in line))
            process.communicate()
        self.assertEqual(blanked(rows[0]), blanked(rows[1]))

    def test_a_command_shorter_than_the_interval_is_counted(self):
        (row,) = stat("-e", "task-clock", "-I", 60_000, "true")
        self.assertGreater(float(row[1]), 0)

    def test_repeats_give_a_spread_and_leave_the_commands_output_alone(self):
        result = prof("stat", "-r", 10, "--", "echo", "word")
        self.assertEqual(result.stdout, "word\n" * 10)
        self.assertRegex(result.stderr, r"(?s)\(10 runs\).*task-clock.*\+- .* seconds time elapsed")

    def test_a_run_that_ctrl_c_cuts_short_is_not_in_the_mean(self):
        script = 'if [ -e 2 ]; then echo; exec cat; fi; [ -e 1 ] && : >2; : >1; "$0" 0.1 >/dev/null'
        words = (PROF, "stat", "-r", 5, "-e", "task-clock", "sh", "-c", script, spinner("spin"))
        tool = self.start(*words, stdin=subprocess.PIPE, start_new_session=True)
        tool.stdout.readline()
        os.killpg(tool.pid, signal.SIGINT)
        text = tool.stderr.read()
        self.assertIn("(2 runs)", text)
        self.assertGreater(float(re.search(r"([\d.]+) msec", text)[1]), 95, text)

    def test_intervals_add_up_to_the_commands_time(self):
        words = (PROF, "stat", "-x,", "-I", 50, "-e", "task-clock", spinner("spin"), 0.3, "cat")
        process = self.start(*words, stdin=subprocess.PIPE)
        rows = []
        for line in process.stderr:
            rows += table(line)
            if len(rows) == 2:
                process.stdin.close()
        self.assertEqual(process.wait(), 0)
        self.assertGreater(len(rows), 2)
        self.assertGreater(sum(float(row[1]) for row in rows if row[1][0] != "<"), 290)

    def test_a_file_takes_the_table(self):
        self.assertEqual(stat("-o", "counts", "-e", "faults", "true"), [])
        self.assertGreater(int(table(Path("counts").read_text())[0][0]), 0)


class Targets(Case):
    def test_counts_agree_with_perfs_on_the_same_run(self):
        work = f"{spinner('spin')} 0.3 >/dev/null; for i in $(seq 50); do /bin/true; done"
        shell = self.start("sh", "-c", f"echo; read x; {work}; echo; read x", stdin=subprocess.PIPE)
        shell.stdout.readline()
        began = time.monotonic()
        words = ("stat", "-x,", "-e", "task-clock,page-faults", "-p", shell.pid)
        tools = [self.start(tool, *words, "-I", 100) for tool in (PROF, "perf")]
        for tool in tools:
            while "page-faults" not in tool.stderr.readline():
                self.assertIsNone(tool.poll())
        print(file=shell.stdin, flush=True)
        shell.stdout.readline()
        # perf drops what a process does between its last row and finding the process gone.
        done = time.monotonic() - began
        ours, theirs = found = [], []
        for tool, rows in zip(tools, found):
            while not (rows and float(rows[-1][0]) > done and "page-faults" in rows[-1][3]):
                self.assertIsNone(tool.poll())
                rows += table(tool.stderr.readline())
        shell.communicate()
        for tool in tools:
            tool.communicate(timeout=TIMEOUT)
        for event in ("task-clock", "page-faults"):
            a, b = (
                sum(float(row[1]) for row in rows if event in row[3] and row[1][0] != "<")
                for rows in (ours, theirs)
            )
            self.assertAlmostEqual(a / b, 1, delta=0.02)

    def test_a_process_or_thread_is_counted_and_left_running(self):
        process = self.start(spinner("spin"), 100)
        for target in (["-p", process.pid], ["-t", process.pid]):
            (row,) = stat("-e", "task-clock", *target, "--duration", 0.55)
            self.assertGreater(float(row[0]), 0)
        self.assertIsNone(process.poll())

    @needs_root
    def test_whole_cpus_count_all_their_time(self):
        for target, cpus in ((["-a"], os.cpu_count()), (["-C", CPUS[0]], 1)):
            row = stat(*target, "sleep", 0.5)[0]
            self.assertEqual(row[2], "cpu-clock")
            self.assertAlmostEqual(float(row[5]), cpus, delta=0.25 * cpus)

    @needs_root
    def test_children_are_counted_exactly(self):
        self.assertEqual(stat("-e", "sched:sched_process_exec", *EXITS)[0][0], "4")

    def test_a_delay_leaves_out_the_start(self):
        self.assertEqual(stat("-D", 60_000, "-e", "faults", *EXITS)[0][0], "<not counted>")
        (row,) = stat("-D", 50, "--duration", 0.5, "-e", "task-clock", spinner("spin"), 100)
        self.assertGreater(float(row[0]), 0)

    @needs_root
    def test_another_user_counts_user_code(self):
        shutil.copy(PROF, "prof")
        result = run("./prof", "stat", "-x,", "-e", "faults", "true", user=65534, status=None)
        if result.returncode:
            self.assert_error(result, "perf_event_paranoid")
        else:
            self.assertGreater(int(table(result.stderr)[0][0]), 0)

    @needs_root
    def test_another_users_process_is_not_blamed_on_the_sysctl(self):
        shutil.copy(PROF, "prof")
        for verb in ("stat", "run"):
            result = run("./prof", verb, "-p", os.getpid(), "--duration", 0.1, user=65534, status=1)
            # Past 2, some kernels allow nothing at all.
            self.assert_error(result, "run as root" if PARANOID > 2 else "not this user's to trace")


class Endings(Case):
    def test_the_commands_status_is_passed_on_with_the_counts(self):
        for script, status in (("exit 3", 3), ("kill -9 $$", 137)):
            self.assertEqual(len(stat("-e", "faults", "sh", "-c", script, status=status)), 1)
        self.assert_error(prof("stat", "./nothing", status=127), "nothing")
        self.assert_error(prof("stat", "-e", "nothing", "true", status=125), "nothing")
        self.assert_error(prof("stat", "-r", 2, "-I", 10, "true", status=2), "-r")

    def test_a_signal_ends_the_count_and_prints_it(self):
        target = self.start(spinner("spin"), 100)
        for number in (signal.SIGINT, signal.SIGTERM):
            tool = self.start(PROF, "stat", "-x,", "-e", "task-clock", "-p", target.pid)
            wait_until(lambda: is_counting(tool))
            let_run(target.pid, 0.1)
            tool.send_signal(number)
            self.assertGreater(float(table(tool.communicate()[1])[0][0]), 0)
            self.assertEqual(tool.returncode, 0)


@needs_root
class Events(Case):
    def test_every_listed_counter_can_be_counted(self):
        lines = prof("check", "--events").stdout.splitlines()
        names = [line.split()[0] for line in lines if "Tracepoint" not in line]
        self.assertIn("task-clock", names)
        self.assertIn(["sched:sched_switch", "[Tracepoint", "event]"], map(str.split, lines))
        self.assertNotIn("<not supported>", [row[0] for row in stat("-e", ",".join(names), "true")])

    def test_a_tracepoint_may_be_named_like_modifiers(self):
        Path("events/probe/up").mkdir(parents=True)
        Path("events/probe/up/format").write_text("name: up\nID: 65000\n")
        script = 'mount --bind . /sys/kernel/tracing && exec "$@"'
        words = (PROF, "stat", "-x,", "-e", "probe:up,probe:up:k", "true")
        rows = table(run("unshare", "--mount", "sh", "-c", script, "sh", *words).stderr)
        self.assertEqual([row[2] for row in rows], 2 * ["probe:up"])
        self.assert_error(prof("stat", "-e", "cylces:u", "true", status=125), "unknown event")

    def test_too_many_events_are_not_called_a_lack_of_memory(self):
        result = prof("stat", "-e", ",".join(4097 * ["cs"]), "true", status=125)
        self.assert_error(result, "more than 4096 events")

    def test_tracepoint_fields_are_those_of_perf(self):
        events = "sched:sched_process_exec,sched:sched_process_fork,raw_syscalls:*"
        words = ("script", "-i", recording("-e", events, *EXITS), "-F", "event,trace")
        ours, theirs = prof(*words).stdout, perf(*words).stdout
        self.assertIn("filename=/bin/true", ours)
        self.assertEqual(ours.split(), theirs.split())
