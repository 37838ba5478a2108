"""What gets sampled, and for how long."""

import os
import re
import shutil
import signal
import time
import unittest
from pathlib import Path

from support import CPUS, FLAT, PROF, Case, build, commands, counts, header, needs_root
from support import let_run, perf, plugin, prof, profile, report, rows, run, spinner, symbols
from support import TIMEOUT, counters_of, wait_until


class Commands(Case):
    def test_a_known_split_is_reported_within_three_points(self):
        found = symbols(profile("-F", 4000, build("split.c", "-O2"), 1))
        total = found["sixty"] + found["thirty"] + found["ten"]
        self.assertGreater(total, 0.9 * found.total())
        for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            self.assertAlmostEqual(100 * found[name] / total, share, delta=3)

    def test_the_default_is_cpu_clock_at_999_hz(self):
        text = profile(spinner("spin"), 0.2)
        self.assertIn("of event 'cpu-clock", text)
        period = header(text, "Event count (approx.)") / header(text, "Samples")
        self.assertEqual(period, 10**9 // 999)

    def test_run_and_the_two_dashes_are_optional(self):
        for words in (["--"], ["run"], ["run", "--"], ["-n"], ["-n", "--"]):
            with self.subTest(words):
                self.assertIn("[.] spin\n", prof(*words, spinner("spin"), 0.03).stdout)

    def test_options_after_the_command_are_its_own(self):
        text = prof("run", "echo", "-g", "--help", "--", "-o").stdout
        self.assertEqual(text.splitlines()[0], "-g --help -- -o")

    def test_the_command_gets_our_input_and_no_other_descriptor(self):
        words = ("sh", "-c", "cat; ls /proc/$$/fd")
        text = prof("run", "-o", "report", *words, input=b"typed\n").stdout
        self.assertEqual(text, run(*words, input=b"typed\n").stdout)

    def test_the_command_keeps_its_signal_settings_and_limits(self):
        files = ("/proc/self/status", "/proc/self/limits")
        words = ("grep", "-hE", "^Sig(Blk|Ign)|open files", *files)
        self.assertEqual(prof("run", "-o", "report", *words).stdout, run(*words).stdout)

    def test_sampling_starts_at_the_exec(self):
        text = profile("-e", "page-faults", "-c", 1, spinner("spin"), 0)
        self.assertEqual(set(commands(text)), {"spin"})

    def test_children_and_threads_are_followed(self):
        text = profile(build("family.c"), 0.1, "fork")
        self.assert_hot(text, "in_parent", "in_thread", "in_child")
        self.assertIn(("worker", "family", "[.] in_thread"), counts(text))
        self.assertIn(("family", "family", "[.] in_child"), counts(text))

    def test_exec_replaces_the_maps_even_at_the_same_addresses(self):
        first, second = spinner("first", "-no-pie"), spinner("second", "-no-pie")
        text = profile("-F", 4000, "sh", "-c", f"{first} 0.05 {second} 0.05; {first} 0.05")
        self.assert_hot(text, "first", "second")
        for command, dso, symbol in counts(text):
            if symbol[4:] in ("first", "second"):
                self.assertEqual((command, dso), (symbol[4:], symbol[4:]))

    def test_short_lived_processes_are_named(self):
        text = profile("sh", "-c", f"for i in $(seq 20); do {spinner('spin')} 0.01; done")
        self.assert_hot(text, "spin")
        self.assertEqual([name for name in commands(text) if name.startswith(":")], [])

    def test_a_library_loaded_where_another_was_has_its_own_names(self):
        text = profile("-F", 4000, build("loader.c"), 0.15, plugin("early"), plugin("later"))
        self.assert_hot(text, "early", "later", "internal")

    def test_a_delay_leaves_out_the_start(self):
        script = f"sleep 1.3 & {spinner('first', '-no-pie')} 0.02; wait; {spinner('spin')} 0.2"
        text = profile("-D", 1000, "sh", "-c", script)
        self.assert_hot(text, "spin")
        self.assertNotIn("first", symbols(text))

    def test_a_delay_keeps_the_maps_made_before_it(self):
        self.assert_hot(profile("-D", 50, spinner("spin"), 0.5), "spin")

    def test_a_duration_ends_the_command_with_status_0(self):
        start = time.monotonic()
        result = prof("run", *FLAT, "--duration", 0.7, spinner("spin"), 100)
        self.assertTrue(0.7 <= time.monotonic() - start < 30)
        self.assert_hot(result.stdout, "spin")
        self.assertFalse(Path("/proc", result.stderr.split()[-1]).exists())

    def test_a_command_that_ends_first_cuts_the_duration_short(self):
        prof("run", "--duration", 1000, "sh", "-c", "exit 4", status=4)


class Attaching(Case):
    # On one CPU, workloads get equal shares whatever else runs.
    TOGETHER = ("taskset", "-c", CPUS[0])

    def test_a_pid_covers_all_its_threads_and_is_left_running(self):
        process, tid = self.start_workload(*self.TOGETHER, build("family.c"), 100)
        threads = [f"{process.pid}/task/{thread}" for thread in (process.pid, tid)]
        self.assert_hot(self.profile_work(threads, "-p", process.pid), "in_parent", "in_thread")
        self.assertIsNone(process.poll())

    def test_several_pids_can_be_given(self):
        programs = (spinner("spin"), spinner("other"))
        pids = [self.start_workload(*self.TOGETHER, program, 100)[1] for program in programs]
        for words in (["-p", f"{pids[0]},{pids[1]}"], ["-p", pids[0], "-p", pids[1]]):
            self.assert_hot(self.profile_work(pids, *words), "spin", "other")

    def test_a_process_is_found_by_a_name_longer_than_the_kernel_keeps(self):
        name = f"{os.getpid()}-with-a-long-name"
        _, pid = self.start_workload(shutil.copy(spinner("spin"), self.folder / name), 100)
        self.assert_hot(self.profile_work([pid], "-p", name), "spin")

    def test_a_tid_leaves_out_the_other_threads(self):
        process, tid = self.start_workload(build("family.c"), 100)
        threads = [f"{process.pid}/task/{thread}" for thread in (process.pid, tid)]
        text = self.profile_work(threads, "-t", tid)
        self.assert_hot(text, "in_thread")
        self.assertEqual(set(commands(text)), {"worker"})

    def test_the_capture_ends_when_the_process_does(self):
        process, pid = self.start_workload(spinner("spin"), 100)
        profiler = self.start(PROF, "run", *FLAT, "-p", pid)
        status = Path(f"/proc/{profiler.pid}/status")
        wait_until(lambda: counters_of(profiler) and "State:\tS" in status.read_text())
        let_run(pid, 0.2)
        process.send_signal(signal.SIGUSR1)
        self.assert_hot(profiler.communicate(timeout=TIMEOUT)[0], "spin")
        self.assertEqual((profiler.returncode, process.wait()), (0, -signal.SIGUSR1))

    def test_a_command_beside_a_pid_only_sets_the_length(self):
        _, pid = self.start_workload(*self.TOGETHER, spinner("spin"), 100)
        text = profile("-p", pid, *self.TOGETHER, spinner("other"), 0.15)
        self.assertEqual(set(commands(text)), {"spin"})

    def test_a_target_that_is_not_there_is_named(self):
        for words in (["-p", 2**30], ["-t", 2**30], ["-p", "no-such-program"], ["-C", 4000]):
            with self.subTest(words):
                self.assert_error(prof("run", *words, status=1), str(words[1]))

    def test_all_cpus_covers_what_already_runs(self):
        _, pid = self.start_workload(spinner("spin"), 100)
        text = self.profile_work([pid], "-a", "-s", "pid,sym")
        self.assertGreater(counts(text)[f"{pid}:spin", "[.] spin"], 5)

    def test_a_cpu_list_leaves_out_the_other_cpus(self):
        _, pid = self.start_workload("taskset", "-c", CPUS[-1], spinner("spin"), 100)
        _, other = self.start_workload("taskset", "-c", CPUS[0], spinner("other"), 100)
        text = self.profile_work([pid, other], "-C", CPUS[-1], "-s", "cpu,sym")
        self.assertEqual(set(counts(text, 0)), {f"{CPUS[-1]:03}"})
        self.assertGreater(symbols(text)["spin"], 5)


class Events(Case):
    def test_a_period_is_the_weight_of_each_sample(self):
        text = profile("-e", "page-faults", "-c", 3, spinner("spin"), 0)
        self.assertGreater(header(text, "Samples"), 5)
        self.assertEqual(header(text, "Event count (approx.)"), 3 * header(text, "Samples"))

    def test_a_rate_sets_the_period(self):
        text = profile("-e", "task-clock", "-F", 250, spinner("spin"), 0.1)
        self.assertEqual(header(text, "Event count (approx.)"), 4e6 * header(text, "Samples"))

    def test_a_rate_past_the_kernels_limit_is_lowered_with_a_warning(self):
        self.assertIn("perf_event_max_sample_rate", prof("run", "-F", 10**8, "true").stderr)

    def test_each_event_has_its_own_table(self):
        text = profile("-e", "cpu-clock:u,faults:u", "-e", "task-clock:u", spinner("spin"), 0.05)
        names = re.findall("of event '(.*)'", text)
        self.assertEqual(names, ["cpu-clock:u", "faults:u", "task-clock:u"])

    def test_groups_and_an_events_own_pace_are_read_as_perf_reads_them(self):
        events = "{cpu-clock/period=3000000/,task-clock/freq=500/}:u,faults/period=7/u"
        found = []
        for tool in (prof, perf):
            tool("record", "-o", "perf.data", "-e", events, spinner("spin"), 0.05)
            lines = perf("script", "-i", "perf.data", "-F", "event,period").stdout.splitlines()
            found.append({(line.split()[1].split("/")[0], int(line.split()[0])) for line in lines})
        expected = {("cpu-clock", 3000000), ("task-clock", 2000000), ("faults", 7)}
        self.assertEqual(found, [expected, expected])

    def test_an_events_own_rate_is_lowered_to_the_kernels_limit(self):
        result = prof("record", "-q", "-e", "cpu-clock/freq=99999999/", "true")
        self.assertIn("perf_event_max_sample_rate", result.stderr)

    def test_a_quiet_recording_says_nothing(self):
        self.assertEqual(prof("record", "-q", "-e", "cpu-clock:u", "true").stderr, "")

    def test_hardware_cache_and_raw_events_open_or_point_to_cpu_clock(self):
        for name in ("cycles:u", "instructions:u", "L1-dcache-load-misses:u", "r11:u"):
            with self.subTest(name):
                result = prof("run", "-e", name, "true", status=None)
                if result.returncode:
                    self.assertEqual(result.returncode, 125)
                    self.assert_error(result, f"cannot open {name}", "-e cpu-clock")
                else:
                    self.assertIn(f"of event '{name}'", result.stdout)

    def test_an_unknown_event_is_named_and_the_command_never_runs(self):
        result = prof("run", "-e", "cylces", "touch", "ran", status=125)
        self.assert_error(result, "cylces")
        self.assertFalse(Path("ran").exists())

    def test_a_small_ring_loses_samples_and_says_how_many(self):
        script = f"kill -STOP $PPID; {spinner('spin')} 0.3; kill -CONT $PPID; sleep 0.2"
        words = ("-m", 1, "-F", 10000, "taskset", "-c", CPUS[0], "sh", "-c", script)
        self.assertGreater(header(profile(*words), "Total Lost Samples"), 500)
        lost = re.search(r"(\d+) samples were lost", prof("record", *words).stderr)
        self.assertEqual(header(prof("report").stdout, "Total Lost Samples"), int(lost[1]))

    def test_an_exec_among_lost_records_does_not_leave_the_old_names(self):
        old, new = (spinner(name, "-no-pie") for name in ("before", "after"))
        for command, output in (("run", "report"), ("record", "perf.data")):
            profiler = self.start(
                PROF, command, *(FLAT if command == "run" else ()), "-m", 4, "-F", 4000,
                "-o", output, "sh", "-c", f"kill -STOP $PPID; exec {old} 0.5 {new} 1000",
            )  # fmt: skip
            pid = int(profiler.stdout.readline())
            profiler.stdout.readline()
            profiler.send_signal(signal.SIGCONT)
            let_run(pid, 0.8)
            profiler.terminate()
            self.assertEqual(profiler.wait(), 0)
            text = Path(output).read_text() if command == "run" else report(output)
            self.assertGreater(header(text, "Total Lost Samples"), 0)
            self.assertGreater(counts(text)["after", "after", "[.] after"], 400, text)
            self.assertLess(symbols(text)["before"], 500 * len(CPUS), text)

    def test_samples_lost_at_the_very_end_are_not_passed_over_in_silence(self):
        profiler = self.start(
            PROF, "run", "-m", 1, "-F", 10000, "-o", "report",
            "sh", "-c", f"kill -STOP $PPID; {spinner('spin')} 0.3; exec kill -CONT $PPID",
        )  # fmt: skip
        self.assertEqual(profiler.wait(), 0)
        self.assertGreater(header(Path("report").read_text(), "Total Lost Samples"), 500)


@needs_root
class Kernel(Case):
    COPY = ("dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=40000")

    def test_the_running_kernels_list_names_what_a_whole_copy_of_it_does(self):
        Path("copy").write_text(Path("/proc/kallsyms").read_text())
        script = ("script", "-F", "ip,sym")
        for events in (["-g"], ["-e", "page-faults:k", "-c", 1]):
            prof("record", *events, *self.COPY)
            self.assertEqual(prof(*script).stdout, prof(*script, "--kallsyms", "copy").stdout)

    def test_dd_shows_kernel_functions(self):
        known = set(re.findall(r" [tTwW] (\S+)", Path("/proc/kallsyms").read_text()))
        found = [row.keys[2] for row in rows(profile(*self.COPY)) if row.keys[2][:3] == "[k]"]
        self.assertTrue(found)
        self.assertIn(found[0][4:], known)

    def test_modifiers_choose_user_or_kernel_code(self):
        for modifier, mark in (("u", "[.]"), ("k", "[k]")):
            text = profile("-F", 5000, "-e", f"cpu-clock:{modifier}", *self.COPY)
            self.assertEqual({symbol[:3] for symbol in counts(text, -1)}, {mark})

    def test_a_stack_runs_from_user_code_into_the_kernel(self):
        text = prof("run", "-g", "--format", "folded", *self.COPY).stdout
        self.assertRegex(text, r"(?m)^dd;(.*;)?\w*read;(\S+_\[k\];)+vfs_read_\[k\];")

    def test_a_tracepoint_is_sampled_every_time(self):
        script = "/bin/true; /bin/true; /bin/true; :"
        text = profile("-e", "sched:sched_process_exit", "sh", "-c", script)
        self.assertEqual(commands(text), {"true": 3, "sh": 1})

    def test_tracepoints_can_be_chosen_by_a_pattern(self):
        text = profile("-e", "sched:sched_process_ex*", "true")
        self.assertIn("'sched:sched_process_exec'", text)
        self.assertIn("'sched:sched_process_exit'", text)

    def test_an_unknown_tracepoint_is_named(self):
        self.assert_error(prof("run", "-e", "sched:nothing", "true", status=125), "sched:nothing")
