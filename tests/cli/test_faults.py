"""Shortages, files that change or are no files, and loads that are too much. See docs/faults.md."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import shortage
from dwarf_support import SOURCES, address_in, capture, compiled
from pacing import while_working
from perf_data import PerfData
from support import FLAT, PROF, SANITIZED, TIMEOUT, Case, build, counts, folded, header
from support import let_run, needs_root, plugin, prof, recording, report, run, spinner
from support import symbols, wait_until

EVER = 1 << 60


class Shortages(Case):
    """Each command is tried at a few points. With PROF_ALL_FAULTS=1, at every one."""

    def assert_sound(self, name, whole, short, cause, point):
        with self.subTest(name, at=point):
            faults = list(shortage.faults_in(shortage.trials()[name], whole, short, cause))
            self.assertEqual(faults, [], short.stderr)

    def sweep_limit(self, option, values, count, cause):
        noticed = 0
        for turn, (name, trial) in enumerate(shortage.trials().items()):
            whole = shortage.attempt(PROF, *trial.words)
            for value in shortage.spread(values, count, turn):
                short = shortage.with_limit(trial, option, value)
                self.assert_sound(name, whole, short, cause, value)
                noticed += bool(re.search(cause, short.stderr))
        self.assertGreater(noticed, 3)

    # A static program takes no preloaded library, and a sanitised one does not start under limits.
    if SANITIZED:

        def test_any_allocation_may_fail_once_or_from_then_on(self):
            for turn, (name, trial) in enumerate(shortage.trials().items()):
                whole = shortage.with_failures(trial, 0, 0)
                self.assertEqual(whole.returncode, 0, whole.stderr)
                asked = int(Path("tally").read_text())
                self.assertGreater(asked, 0)
                for first in shortage.spread(range(1, asked + 1), 4, turn):
                    for last in (first, EVER):
                        short = shortage.with_failures(trial, first, last)
                        self.assert_sound(name, whole, short, "memory", (first, last))

        def test_no_failed_allocation_makes_two_files_of_one(self):
            trial = shortage.trials()["probe-lines"]
            shortage.with_failures(trial, 0, 0)
            for at in range(1, int(Path("tally").read_text()) + 1):
                listing = shortage.with_failures(trial, at, at).stdout
                self.assertLessEqual(listing.count("first.c:0>"), 1, f"{at}: {listing}")

        def test_no_probe_is_defined_and_no_gate_passes_on_partial_knowledge(self):
            data = recording("-e", "cpu-clock:u", spinner("spin"), 0.2)
            gate = shortage.Trial(("diff", "--fail-above", 5, data, data))
            for trial in (shortage.trials()["probe-definition"], gate):
                whole = shortage.with_failures(trial, 0, 0)
                self.assertEqual(whole.returncode, 0, whole.stderr)
                for at in shortage.spread(range(1, int(Path("tally").read_text()) + 1), 12, 0):
                    short = shortage.with_failures(trial, at, at)
                    self.assertIn(short.stdout if not short.returncode else "", ("", whole.stdout))
                    self.assertFalse("incomplete" in short.stderr and not short.returncode, at)

    else:

        def test_any_data_limit_gives_a_true_result_or_names_the_limit(self):
            self.sweep_limit("--data", range(48 << 10, 700 << 10, 4 << 10), 6, "`ulimit -d`")

        def test_any_descriptor_limit_gives_a_true_result_or_names_the_limit(self):
            self.sweep_limit("--nofile", range(3, 12), 4, "descriptors")


class NoFiles(Case):
    """Something else lies where a file is expected. Opening or reading it could block for ever."""

    def each_impostor(self, path):
        for kind, make in {
            "FIFO": lambda: os.mkfifo(path),
            "endless device": lambda: os.symlink("/dev/zero", path),
            "link to itself": lambda: os.symlink(Path(path).name, path),
            "link to a folder": lambda: os.symlink(self.folder, path),
        }.items():
            make()
            with self.subTest(kind):
                yield
            os.unlink(path)

    def test_in_place_of_a_program(self):
        data = capture(self.folder / "app", [address_in(compiled(), "main")])
        for _ in self.each_impostor("app"):
            result = prof("report", data, *FLAT, "--inline")
            self.assertRegex(*symbols(result.stdout), r"^app\+0x")
            self.assert_error(result, "app: 100% of samples have no symbol")
            self.assert_error(prof("addr2line", "-e", "app", 0, status=1), "app: ")
            self.assert_error(prof("probe", "-x", "app", "--funcs", status=1), "app: ")

    def test_in_place_of_a_debug_file_it_does_not_hide_the_real_one(self):
        os.mkdir(".debug")
        run("objcopy", "--only-keep-debug", compiled(), ".debug/names")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=.debug/names", compiled(), "app")
        data = capture(self.folder / "app", [address_in(compiled(), "inner", "middle", "main")])
        for _ in self.each_impostor("names"):
            self.assertEqual(symbols(report(data)), {"main": 1})
            self.assertIn("inner", report(data, "--inline"))

    def test_in_place_of_a_source(self):
        for source in SOURCES[0].parent.iterdir():
            shutil.copy(source, ".")
        run("gcc", "-g", "-O2", "first.c", "second.c", "-o", "app")
        os.unlink("first.c")
        data = capture(self.folder / "app", [address_in("app", "first_twin")])
        for _ in self.each_impostor("first.c"):
            self.assertIn("--source-dir", prof("annotate", "-i", data, "first_twin").stderr)
            self.assertIn("cannot read", prof("probe", "-x", "app", "-L", "first_twin").stderr)

    def test_in_place_of_the_kernels_symbols(self):
        PerfData().save()
        for _ in self.each_impostor("kernel"):
            for option in ("--kallsyms", "-k"):
                self.assert_error(prof("report", option, "kernel", status=1), "kernel: ")

    def test_in_place_of_a_perf_map_and_no_link_to_one_is_followed(self):
        data = PerfData()
        data.map(10, 0x50000, 0x1000, "//anon")
        data.sample(10, 0x50000)
        words = ("report", data.save(), *FLAT, "--symfs", ".")
        os.mkdir("tmp")
        for _ in self.each_impostor("tmp/perf-10.map"):
            self.assert_error(prof(*words), "perf-10.map: 100% of samples have no symbol")
        Path("private").write_text("50000 20 secret\n")
        os.symlink("../private", "tmp/perf-10.map")
        self.assertNotIn("secret", prof(*words).stdout)
        os.replace("private", "tmp/perf-10.map")
        self.assertIn("secret", prof(*words).stdout)


class ChangingFiles(Case):
    def stacks_after(self, change):
        """prof holds a library, and has stacks through it still in its ring when CHANGE comes."""
        shutil.copy(plugin("first"), "plugin.so")
        # It stays mapped, and its two functions take turns for as long as the test needs.
        loader = f"LD_PRELOAD=./plugin.so exec {build('loader.c')} 0.1" + " ./plugin.so" * 1000
        profiler = self.start(
            PROF, "run", "-g", "-e", "cpu-clock:u", "-F", 500, "-m", "32M", "--format", "folded",
            "sh", "-c", f"echo $$; {loader}",
        )  # fmt: skip
        pid = int(profiler.stderr.readline())
        maps = Path(f"/proc/{profiler.pid}/maps")
        wait_until(lambda: "plugin.so" in maps.read_text() or profiler.poll() is not None)
        let_run(pid, 0.1)
        profiler.send_signal(signal.SIGSTOP)
        let_run(pid, 0.6)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{pid}/maps").read_text())
        run("sh", "-c", change)
        profiler.send_signal(signal.SIGCONT)
        text, warnings = profiler.communicate(timeout=TIMEOUT)
        self.assertEqual(profiler.returncode, 128 + signal.SIGKILL, warnings)
        self.assertGreater(sum(folded(text).values()), 200)
        return text, warnings

    def test_a_library_that_is_cut_or_overwritten_while_it_is_unwound_loses_its_names(self):
        for change in ("truncate -s 0", "truncate -s 5000", f"cp {plugin('other')}"):
            with self.subTest(change):
                text, warnings = self.stacks_after(f"{change} plugin.so")
                self.assertNotRegex(text, r"\b(first|other|internal|plugin_run)\b")
                self.assertRegex(warnings, "plugin.so: .* no symbol; .*(overwritten|copy)")

    def test_a_library_that_is_replaced_while_it_is_unwound_keeps_its_stacks(self):
        text, _ = self.stacks_after(f"cp {plugin('other')} new; mv new plugin.so")
        for name in ("first", "internal"):
            self.assertIn(f";main;plugin_run;{name} ", text)
        self.assertNotRegex(text, r"\bother\b")

    def test_a_file_that_changes_between_two_questions_gives_no_false_answer(self):
        program = compiled()
        first, second = (hex(address_in(program, name)) for name in ("main", "second_twin"))
        for change in ("truncate -s 0", f"cp {compiled('gcc -O0')}"):
            with self.subTest(change):
                shutil.copy(program, "app")
                asked = self.start(PROF, "addr2line", "-fpe", "app", stdin=subprocess.PIPE)
                print(first, file=asked.stdin, flush=True)
                self.assertRegex(asked.stdout.readline(), "^main at ")
                run("sh", "-c", f"{change} app")
                answer, warning = asked.communicate(f"{second}\n", timeout=TIMEOUT)
                self.assertEqual((answer, asked.returncode), ("", 1))
                self.assertRegex(warning, r"\Aprof: app: was overwritten.*\n\Z")

    def test_a_recording_that_is_cut_while_it_is_read_gives_its_first_samples(self):
        data = PerfData()
        for address in range(1, 60001):
            data.sample(1, address)
        script = self.start(PROF, "script", data.save(), "-G", "-F", "ip")
        found = [script.stdout.readline()]
        os.truncate("perf.data", 1 << 20)
        found += script.stdout.readlines()
        self.assertEqual([int(line, 16) for line in found], list(range(1, len(found) + 1)))
        self.assertTrue(1000 < len(found) < 60000, len(found))
        self.assertIn("cut short", script.stderr.read())
        self.assertEqual(script.wait(), 0)


class Unharmed(Case):
    def test_an_attached_process_outlives_a_full_disk_and_a_closed_pipe(self):
        process, pid = self.start_workload(spinner("spin"), 100)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assert_error(prof("record", "-p", pid, "-o", "/dev/full", status=1), "No space")
        prof("record", "-p", pid, "-o", "-", stdout=writer)
        let_run(pid, 0.02)
        self.assertIsNone(process.poll())

    @needs_root
    def test_kill_9_leaves_the_command_running_and_nothing_mounted(self):
        mounts = Path("/proc/self/mountinfo").read_text()
        script = f"{spinner('spin')} 0.3; cat; echo done"
        words = ("record", "-g", "-e", "cpu-clock,sched:sched_switch", "sh", "-c", script)
        recorder = self.start(PROF, *words, stdin=subprocess.PIPE)
        recorder.stdout.readline()
        self.assertEqual(Path(f"/proc/{recorder.pid}/mountinfo").read_text(), mounts)
        recorder.kill()
        recorder.wait(TIMEOUT)
        recorder.stdin.close()
        self.assertEqual(recorder.stdout.read(), "done\n")
        self.assertEqual(Path("/proc/self/mountinfo").read_text(), mounts)


class Loads(Case):
    def test_a_fork_storm_is_named_within_a_small_budget(self):
        words = ("-e", "cpu-clock:u", "-g", "--max-memory", "8M", build("crowd.c"))
        text = prof("run", *FLAT, *words, "processes", 1000, 0.001).stdout
        sampled = {command for command, dso, _ in counts(text) if dso != "[lost samples]"}
        self.assertEqual(sampled, {"crowd"})
        self.assert_hot(text, "in_member")

    def test_2000_threads_are_followed_from_the_start(self):
        words = ("-e", "cpu-clock:u", "-F", 4000, "-s", "tid,sym", build("crowd.c"))
        text = prof("run", *FLAT, *words, "threads", 2000, 0.0005).stdout
        self.assertGreater(len(counts(text, 0)), 1000)
        self.assert_hot(text, "in_member")

    def test_2000_threads_are_attached_to_or_the_descriptor_limit_is_named(self):
        crowd = self.start(build("crowd.c"), "threads", 2000, 0.0005, stdin=subprocess.PIPE)
        words = ("record", "-e", "cpu-clock:u", "-F", 4000, "-p", crowd.pid)
        crowd.stdout.readline()
        self.assert_error(run("prlimit", "--nofile=1024", PROF, *words, status=1), "`ulimit -n`")
        # The command starts once all threads are attached to, and lasts as long as they do.
        watch = f"echo started; while grep -q . /proc/{crowd.pid}/maps; do sleep 0.05; done"
        recorder = self.start("prlimit", "--nofile=1024:", PROF, *words, "sh", "-c", watch)
        self.assertEqual(recorder.stdout.readline(), "started\n")
        crowd.stdin.close()
        self.assertEqual((crowd.wait(TIMEOUT), recorder.wait(TIMEOUT)), (0, 0))
        text = report("perf.data", "-s", "tid,sym")
        self.assertGreater(len(counts(text, 0)), 1000)
        self.assert_hot(text, "in_member")

    def test_a_one_page_ring_at_the_highest_rate_counts_what_it_loses(self):
        rate = Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text().strip()
        # Already in its loop, as the first samples may be all that the ring takes.
        _, pid = self.start_workload(spinner("spin"), 100)
        for stacks in ([], ["-g"], ["--call-graph", "fp"]):
            with self.subTest(stacks):
                words = ("-e", "cpu-clock:u", "-m", 1, "-F", rate, *stacks, "-p", pid)
                text = prof("run", *FLAT, *words, "sh", "-c", while_working(pid, 0.2)).stdout
                taken = header(text, "Samples") + header(text, "Total Lost Samples")
                self.assertGreater(taken, 200)
                ours = {symbol for (_, dso, symbol) in counts(text) if dso == "spin"}
                self.assertIn("[.] spin", ours)
        result = prof("run", "-m", 1, "--call-graph", "dwarf,8192", "true", status=125)
        self.assert_error(result, "too small", "raise -m")
