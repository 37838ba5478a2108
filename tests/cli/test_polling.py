"""The sampler for kernels without perf_event, on workloads whose split is known."""

import errno
import json
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from split import source_line
from support import (
    CPUS,
    FLAT,
    PROF,
    TIMEOUT,
    Case,
    Result,
    build,
    cpu_seconds,
    folded,
    let_run,
    needs_root,
    perf,
    plugin,
    prof,
    rows,
    run,
    samples_under,
    spinner,
    wait_until,
)

POLL = ("--sampler", "poll")
BRIEF = "[too brief to catch]"
IN_KERNEL = "[in kernel]_[k]"


def refusing(call, cause, *words):
    # The leak checker needs ptrace itself.
    leaks = "ptrace" not in (call, *words)
    env = ("env", f"ASAN_OPTIONS=exitcode=99:detect_leaks={leaks:d}")
    return (*env, build("refuse.c"), call, cause, *words)


def without(call, cause, *words, **options):
    return run(*refusing(call, cause, *words), **options)


def polled(*words, **options):
    """The folded stacks, and the numbers that the workload printed."""
    result = prof("run", *POLL, "-g", "--format", "folded", "-o", "stacks", *words, **options)
    return folded(Path("stacks").read_text()), [int(word) for word in result.stdout.split()]


def share(stacks, *frames):
    return 100 * samples_under(stacks, *frames) / sum(stacks.values())


def status_of(pid, key):
    return re.search(rf"^{key}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def times_in(path):
    """The seconds of a shell and its children, from what bash's `times` wrote."""
    return sum(map(float, re.findall(r"0m([\d.]+)s", Path(path).read_text())))


def stop(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


class Gated(Case):
    def begin(self, *words):
        """Starts a capture, which is under way on return and lasts until end()."""
        words += ("--format", "folded", "-o", "stacks", "sh", "-c", "echo; exec cat")
        self.profiler = self.start(*words, stdin=subprocess.PIPE)
        self.profiler.stdout.readline()

    def end(self):
        errors = self.profiler.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(self.profiler.returncode, 0, errors)
        return Result((), 0, Path("stacks").read_text(), errors)


class Choice(Gated):
    def test_polling_stands_in_where_perf_event_is_missing_or_refused(self):
        for cause, why in ((errno.ENOSYS, "no perf_event"), (errno.EPERM, "refuses perf_event")):
            result = without("perf", cause, PROF, "run", *FLAT, build("split.c"), 1)
            self.assert_error(result, why, "polling", "read or write short")
            hottest = [row.keys for row in rows(result.stdout)[:3]]
            self.assertIn(("split", "split", "[.] sixty"), hottest)

    def test_what_polling_cannot_do_says_why(self):
        for words, part in (
            (("run", "-e", "cycles"), "leave -e out"),
            (("run", "--sampler", "perf"), "CONFIG_PERF_EVENTS"),
            (("stat",), "CONFIG_PERF_EVENTS"),
        ):
            result = without("perf", errno.ENOSYS, PROF, *words, "touch", "ran", status=125)
            self.assert_error(result, "no perf_event", part)
        self.assertFalse(Path("ran").exists())

    def test_check_names_the_sampler_and_needs_only_one(self):
        text = prof("check").stdout
        self.assertRegex(text, r"polling +yes\nsampling +yes\nuses perf_event +yes")
        text = without("perf", errno.ENOSYS, PROF, "check").stdout
        self.assertRegex(text, r"event +no: .*\npolling +yes\nsampling +yes\nuses polling +yes")
        both = (build("refuse.c"), "ptrace", errno.EPERM, PROF, "check")
        text = without("perf", errno.ENOSYS, *both, status=1).stdout
        self.assertRegex(text, r"polling +no: ptrace is refused.*\nsampling +no")

    def test_the_whole_system_is_counted_and_nothing_is_stopped(self):
        name = f"spin{os.getpid()}"
        process, pid = self.start_workload(spinner("spin", name=name), 60)
        # It runs only during the capture, so all that it uses must be counted.
        stop(process)
        before = cpu_seconds(pid)
        self.begin(*refusing("perf", errno.ENOSYS, PROF, "run", "-a"))
        switches = status_of(pid, "voluntary_ctxt_switches")
        process.send_signal(signal.SIGCONT)
        let_run(pid, 0.7)
        self.assertEqual(status_of(pid, "voluntary_ctxt_switches"), switches)
        stop(process)
        used = cpu_seconds(pid) - before
        result = self.end()
        self.assert_error(result, "counting each thread's CPU time", "-p", "--sampler poll")
        stacks = folded(result.stdout)
        self.assertAlmostEqual(samples_under(stacks, name) / 999, used, delta=0.1)
        self.assertGreater(stacks[name, "[user code]"], 0.8 * samples_under(stacks, name))

    @needs_root
    def test_realtime_raises_prof_and_not_its_command(self):
        script = "sleep 0.1; cut -d' ' -f40,41 /proc/$PPID/stat /proc/$$/stat"
        result = prof("run", "-r", 3, "-o", "report", "sh", "-c", script)
        self.assertEqual(result.stdout.splitlines(), [f"3 {os.SCHED_FIFO}", "0 0"])
        self.assert_error(prof("run", "-r", 100, "true", status=2), "from 1 to 99")


class Shares(Gated):
    def test_a_known_split_comes_out_in_units_of_a_999th_of_a_second(self):
        stacks, _ = polled("-F", 500, build("split.c"), 3)
        self.assertAlmostEqual(sum(stacks.values()), 3 * 999, delta=60)
        split = {"sixty": 60, "thirty": 30, "ten": 10}
        found = {name: share(stacks, "_start", "main", name) for name in split}
        # The rest is the kernel's time for the stops, which grows on a crowded CPU.
        self.assertGreater(sum(found.values()), 82)
        for name, percent in split.items():
            self.assertAlmostEqual(100 * found[name] / sum(found.values()), percent, delta=6)

    def test_work_with_the_period_of_polling_is_not_in_step_with_it(self):
        stacks, _ = polled(build("polled.c"), "periodic", 3)
        self.assertAlmostEqual(share(stacks, "first_part"), share(stacks, "second_part"), delta=25)

    def test_waiting_for_a_cpu_earns_no_share(self):
        command = ("taskset", "-c", CPUS[0], build("polled.c"), "crowded", 2)
        stacks, _ = polled(*command)
        for part in ("first_part", "second_part"):
            self.assertAlmostEqual(samples_under(stacks, part), 999, delta=150)

    def test_time_in_the_kernel_lies_on_top_of_the_user_stack(self):
        stacks, (_, user, system) = polled(build("polled.c"), "mixed", 3)
        self.assertAlmostEqual(share(stacks, IN_KERNEL), 100 * system / (user + system), delta=3)
        self.assertGreater(share(stacks, "ask_kernel", IN_KERNEL), share(stacks, IN_KERNEL) / 2)

    def test_threads_and_children_are_followed(self):
        stacks, _ = polled(build("family.c"), 1, "fork")
        for frames in (("family", "in_parent"), ("worker", "in_thread"), ("family", "in_child")):
            self.assertAlmostEqual(samples_under(stacks, *frames), 999, delta=150)

    def test_a_thread_that_starts_to_work_among_many_idle_ones_is_found(self):
        stacks, _ = polled(build("polled.c"), "latecomer", 1)
        self.assertAlmostEqual(samples_under(stacks, "work_late", "second_part"), 999, delta=150)

    def test_processes_too_brief_to_catch_keep_their_share(self):
        script = f"{build('crowd.c')} processes 500 0.002; times >brief; {spinner('spin')} 1"
        stacks, _ = polled("bash", "-c", f"{script}; times >all")
        total, spun = times_in("all"), times_in("all") - times_in("brief")
        self.assertAlmostEqual(sum(stacks.values()) / 999, total, delta=0.1)
        self.assertAlmostEqual(samples_under(stacks, "spin"), 999 * spun, delta=60)
        self.assertGreater(samples_under(stacks, BRIEF), 800)

    def test_an_older_child_of_a_process_is_no_brief_one(self):
        script = f"{spinner('older')} 60; exec {spinner('spin')} 0.6"
        process, pid = self.start_workload("sh", "-c", script)
        let_run(pid, 0.3)
        self.begin(PROF, "run", *POLL, "-g", "-p", process.pid)
        let_run(pid, 0.2)
        os.kill(pid, signal.SIGKILL)
        self.profiler.wait(TIMEOUT)
        stacks = folded(self.end().stdout)
        self.assertEqual(samples_under(stacks, "older"), 0)
        self.assertLess(samples_under(stacks, BRIEF), 150)
        self.assertGreater(samples_under(stacks, "spin", "main"), 400)

    def test_one_thread_can_be_picked(self):
        process, tid = self.start_workload(build("family.c"), 60)
        self.begin(PROF, "run", *POLL, "-g", "-t", tid)
        let_run(f"{process.pid}/task/{tid}", 0.8)
        stacks = folded(self.end().stdout)
        self.assertEqual({stack[0] for stack in stacks}, {"worker"})
        self.assertGreater(share(stacks, "in_thread"), 80)

    def test_a_delay_leaves_the_start_out(self):
        early = f"sleep 1.6 & {spinner('early')} 0.05; times >early; wait"
        script = f"{early}; {spinner('late')} 0.3; times >all"
        stacks, _ = polled("-D", 1000, "bash", "-c", script)
        late = times_in("all") - times_in("early")
        self.assertEqual(samples_under(stacks, "early"), 0)
        self.assertAlmostEqual(sum(stacks.values()), 999 * late, delta=40)

    def test_off_cpu_splits_the_wall_clock(self):
        # Each change of phase is seen up to a look late, so a phase lasts for several looks.
        stacks, (_, *spent) = polled("--off-cpu", build("waiter.c"), 12, 330)
        own = {stack: count for stack, count in stacks.items() if stack[0] == "waiter"}
        self.assertAlmostEqual(sum(own.values()) / 999, sum(spent) / 10**6, delta=0.4)
        self.assertAlmostEqual(share(own, "[off-cpu]"), 100 * sum(spent[1:]) / sum(spent), delta=8)
        self.assertAlmostEqual(share(own, "doze"), 100 * spent[1] / sum(spent), delta=8)


class Names(Case):
    def test_a_program_after_exec_at_the_same_addresses_has_its_own_names(self):
        first, second = (spinner(name, "-no-pie") for name in ("before", "after"))
        stacks, _ = polled("setarch", "-R", first, 0.4, second, 0.4)
        self.assertGreater(samples_under(stacks, "before", "main"), 300)
        self.assertGreater(samples_under(stacks, "after", "main"), 300)
        self.assertEqual(samples_under(stacks, "before", "after"), 0)

    def test_a_library_in_the_place_of_another_has_its_own_names(self):
        stacks, _ = polled(build("loader.c"), 1, plugin("one"), plugin("other"))
        for name in ("one", "other"):
            self.assertAlmostEqual(samples_under(stacks, "main", name), 500, delta=100)

    def test_lines_are_found(self):
        text = prof("run", *POLL, *FLAT, "-s", "srcline", build("split.c", "-g"), 0.5).stdout
        self.assertEqual(rows(text)[0].keys[0], source_line("sixty"))


class Files(Case):
    def test_perf_reads_the_same_shares_from_a_recording(self):
        for stacks in ((), ("-g",), ("--call-graph", "dwarf"), ("--off-cpu",)):
            prof("record", *POLL, *stacks, build("polled.c"), "mixed", 0.6)
            words = ("report", *FLAT, "-s", "sym", "-g", "none")
            theirs = perf(*words)
            self.assertNotIn("Warning", theirs.stderr)
            shares = {row.keys[0]: row.percent for row in reversed(rows(theirs.stdout))}
            ours = json.loads(prof("report", "--format", "json", "-s", "sym").stdout)["events"][0]
            total = ours["total"] - ours["off_cpu"]
            if not ours["off_cpu"]:
                own = {row["sym"]: 100 * row["self"] / total for row in ours["rows"]}
                self.assertAlmostEqual(shares["[.] compute"], own["compute"], delta=0.01)
            self.assertIn("[k] [in kernel]", shares)

    def test_a_file_and_a_frame_keep_the_unit_and_the_rows_of_unseen_time(self):
        printed = prof("record", *POLL, "-g", build("polled.c"), "brood", 0.5).stdout
        used = sum(map(int, printed.split()[1:]))
        direct = prof("report", "--format", "folded")
        self.assertEqual(direct.stderr, "")
        self.assertAlmostEqual(sum(folded(direct.stdout).values()), used, delta=40)
        self.assertIn(BRIEF, direct.stdout)
        for words in (("--format", "pprof"), ("--serial",)):
            prof("report", *words, "-o", "saved")
            again = prof("report", "-i", "saved", "--format", "folded")
            self.assertEqual((again.stdout, again.stderr), (direct.stdout, ""))

    def test_windows_add_up(self):
        words = ("run", *POLL, "--interval", 0.15, "--format", "json", build("split.c"), 1)
        windows = [json.loads(line) for line in prof(*words).stdout.splitlines()]
        self.assertGreater(len(windows), 3)
        self.assertAlmostEqual(sum(w["events"][0]["total"] for w in windows) / 10**9, 1, delta=0.1)


class Disturbance(Gated):
    def test_every_signal_arrives_once(self):
        _, (_, sent, received) = polled("-F", 2000, build("polled.c"), "signalled", 2)
        self.assertGreater(sent, 500)
        self.assertEqual(received, sent)

    def test_a_thread_that_copies_through_a_pipe_is_left_alone(self):
        stacks, (_, cut) = polled(build("polled.c"), "long_copier", 0.8)
        self.assertLessEqual(cut, 1)
        self.assertGreater(share(stacks, IN_KERNEL), 85)

    def test_exit_statuses_come_through_also_after_an_exec_in_a_second_thread(self):
        for _ in range(10):
            polled("-F", 2000, build("polled.c"), "usurper", 0.03, status=7)
            script = f"{build('polled.c')} usurper 0.03; exit $?"
            polled("-F", 2000, "sh", "-c", script, status=7)
        polled("sh", "-c", f"{spinner('spin')} 0.1; kill -TERM $$", status=128 + signal.SIGTERM)

    def test_job_control_works_as_without_prof(self):
        process, pid = self.start_workload(spinner("spin"), 60)
        self.start(PROF, "run", *POLL, "-F", 2000, "-p", pid)
        for _ in range(20):
            let_run(pid, 0.01)
            process.send_signal(signal.SIGSTOP)
            self.assertTrue(os.WIFSTOPPED(os.waitpid(pid, os.WUNTRACED)[1]))
            wait_until(lambda: status_of(pid, "State") == "T")
            used = cpu_seconds(pid)
            time.sleep(0.03)
            self.assertEqual(cpu_seconds(pid), used)
            process.send_signal(signal.SIGCONT)

    def test_nothing_stays_stopped_when_prof_is_killed_or_suspended(self):
        _, pid = self.start_workload(spinner("spin"), 600)
        moments = random.Random(1)
        for number in (signal.SIGKILL, signal.SIGTSTP) * 15:
            profiler = self.start(PROF, "run", *POLL, "-g", "-F", 2000, "-p", pid, process_group=0)
            time.sleep(0.03 + moments.random() / 50)
            profiler.send_signal(number)
            os.waitid(os.P_PID, profiler.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
            self.assertEqual(status_of(pid, "TracerPid"), "0")
            let_run(pid, 0.01)
            profiler.kill()

    def test_a_process_that_cannot_be_traced_is_counted_and_named(self):
        words = (PROF, "run", *POLL, "--format", "folded", build("split.c"), 0.5)
        refused = without("ptrace", errno.EPERM, *words)
        self.assert_error(refused, "split (pid", "may not trace")
        self.assertAlmostEqual(folded(refused.stdout)["split", "[user code]"], 500, delta=60)

        gdb = self.start("gdb", "-q", "-nx", "-batch", "-ex", "run", "--args", spinner("spin"), 60)
        pid = next(int(line) for line in gdb.stdout if line.strip().isdigit())
        self.begin(PROF, "run", *POLL, "-p", pid)
        let_run(pid, 0.4)
        traced = self.end()
        os.kill(pid, signal.SIGKILL)
        gdb.wait(TIMEOUT)
        self.assert_error(traced, f"spin (pid {pid})", "already traced")
        self.assertGreater(share(folded(traced.stdout), "[user code]"), 80)
