"""Parts of a capture: --time, --interval and --above; and the key `context`."""

import fcntl
import json
import os
import re
from pathlib import Path

from perf_data import KERNEL, PerfData
from support import FLAT, PROF, TIMEOUT, Case, commands, counts, perf, prof, recording, report, rows
from support import spinner, wait_until

# On a shared CPU, a count of n samples varies by up to the root of n.
FINE = ("-F", 4000)


class Time(Case):
    def setUp(self):
        """From 100 s on, a sample every 10 ms for 10 s: of "a" in the first second, "b" next..."""
        super().setUp()
        data = PerfData()
        for second, name in enumerate("abcdefghij"):
            data.exec(second + 1, name)
        for tick in range(1000):
            data.time = 100 * 10**9 + tick * 10**7
            data.sample(tick // 100 + 1, 0x1000, period=10**7)
        data.save()

    def test_stamps_seconds_and_percent_choose_the_same_samples(self):
        expected = {"c": 50, "d": 100}
        for span in ("102.5,104", "2.5,4", "+2.5,+4", "2.5s,4s", "25%,40%", "25%-40%"):
            with self.subTest(span):
                self.assertEqual(commands(report("perf.data", "--time", span)), expected)
                lines = prof("script", "--time", span, "-G", "-F", "comm").stdout.split()
                self.assertEqual(lines, ["c"] * 50 + ["d"] * 100)

    def test_a_bound_may_be_left_out(self):
        spans = {",1": "a", ",101": "a", "9,": "j", "109,": "j", "90%,100%": "j"}
        for span, name in spans.items():
            with self.subTest(span):
                self.assertEqual(commands(report("perf.data", "--time", span)), {name: 100})

    def test_the_header_gives_the_window_and_shares_are_of_it(self):
        text = report("perf.data", "--time", "3,4")
        self.assertIn("# Window: 3.000 to 4.000 s, 100.0% of a CPU\n", text)
        self.assertEqual(rows(text)[0].percent, 100)

    def test_an_empty_window_is_explained(self):
        for command in ("report", "script"):
            self.assert_error(prof(command, "--time", "50,60"), "--time")

    def test_what_cannot_be_done_is_refused(self):
        for span in ("4,2", "3", "50%,101%", "a,b"):
            self.assert_error(prof("report", "--time", span, status=2), "FROM,TO")
        data = Path("perf.data").read_bytes()
        piped = prof("report", "-i-", "--time", "1%,2%", input=data, status=1)
        self.assert_error(piped, "in seconds")
        prof("report", "--format", "pprof", "-o", "counted")
        self.assert_error(prof("report", "counted", "--time", "1,2", status=1), "perf.data")


class Spike(Case):
    def test_a_spike_of_5_percent_comes_first_in_its_window(self):
        steady = spinner("steady")
        path = recording(steady, 0.55, spinner("spike"), 0.05, steady, 0.4)
        whole = commands(report(path))
        self.assertLess(whole["spike"], whole.total() / 10)
        times = prof("script", "-i", path, "-F", "time", "--comms", "spike").stdout.split()
        span = f"{times[0].rstrip(':')},{float(times[-1].rstrip(':')) + 0.0100005:.6f}"
        text = report(path, "--time", span)
        self.assertEqual(rows(text)[0].keys, ("spike", "spike", "[.] spike"))
        theirs = commands(perf("report", "-i", path, *FLAT, "--time", span).stdout)
        self.assertEqual(commands(text), theirs)

    def test_only_busy_windows_are_reported(self):
        command = ("sh", "-c", f"sleep 1; {spinner('spike')} 0.5 >/dev/null; sleep 1")
        output = prof("run", "--interval", 0.5, "--above", 2, *FINE, *FLAT, *command).stdout
        windows = re.findall(r"# Window: (\S+) to (\S+) s, (\S+)%.*((?:\n.+)+)", output)
        self.assertGreater(sum(commands(text)["spike"] for *_, text in windows), 1500)
        for start, end, load, text in windows:
            self.assertGreaterEqual(float(load), 2)
            self.assertTrue(float(start) >= 0.5 or "spike" not in commands(text), text)
            if float(end) - float(start) == 0.5:
                self.assertGreaterEqual(commands(text).total(), 40)
        busiest = max(windows, key=lambda window: float(window[2]))
        self.assertEqual(rows(busiest[3])[0].keys[-1], "[.] spike")

    def test_json_windows_follow_on_from_each_other_and_lose_nothing(self):
        words = ("run", "--interval", 0.1, *FINE, "--format", "json", spinner("spin"), 0.75)
        windows = [json.loads(line) for line in prof(*words).stdout.splitlines()]
        for before, after in zip(windows, windows[1:]):
            self.assertLessEqual(before["to_ns"], after["from_ns"])
        self.assertAlmostEqual(sum(w["events"][0]["samples"] for w in windows), 3000, delta=450)

    def test_a_stalled_output_makes_no_false_spike_and_loses_nothing(self):
        reader, writer = os.pipe()
        os.write(writer, b" " * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
        command = (spinner("spin"), 1, "touch", "done")
        # The first window ends between two readings of the rings, so prof stalls amid one.
        words = ("run", "--interval", 0.15, "--format", "json", *command)
        process = self.start(PROF, *words, stdout=writer)
        os.close(writer)
        with open(reader) as output:
            wait_until(Path("done").exists)
            windows = [json.loads(line) for line in output]
        self.assertEqual(process.wait(TIMEOUT), 0)
        for window in windows:
            milliseconds = (window["to_ns"] - window["from_ns"]) / 10**6
            self.assertLess(window["events"][0]["samples"], 1.5 * milliseconds)
        self.assertGreater(sum(window["events"][0]["samples"] for window in windows), 500)

    def test_an_interval_of_centuries_gives_one_report(self):
        result = prof("run", "--interval", 18446744072, "--format", "json", spinner("spin"), 0.3)
        self.assertEqual(len(result.stdout.splitlines()), 1)

    def test_a_watch_without_a_spike_says_so(self):
        result = prof("run", "--interval", 0.1, "--above", 300, "sleep", 0.3)
        self.assertEqual(result.stdout, "")
        self.assert_error(result, "lower --above")

    def test_a_watch_without_samples_does_not_blame_an_option_that_was_not_given(self):
        result = prof("run", "--interval", 0.1, "-e", "faults", "-c", 10**9, "true")
        self.assert_error(result, "no samples were taken")


class Context(Case):
    TEXT = 0xFFFFFFFF81000000
    FUNCTIONS = ("_text", "work", "__do_softirq", "handle_irq_event", "_etext")

    def setUp(self):
        super().setUp()
        at = {name: self.TEXT + 0x100 * i for i, name in enumerate(self.FUNCTIONS)}
        Path("map").write_text("".join(f"{at[name]:x} T {name}\n" for name in at))
        work, soft, hard = (at[name] + 8 for name in self.FUNCTIONS[1:4])
        data = PerfData()
        data.kernel(self.TEXT)
        data.exec(7, "app")
        data.sample(7, 0x1000)
        for pid in (0, 7):
            data.sample(pid, work, mode=KERNEL)
            data.sample(pid, work, [soft, hard], KERNEL, cpu=1)
            data.sample(pid, work, [hard, soft], KERNEL)
        data.save()
        self.expected = {("user", "000"): 1, ("kernel", "000"): 1, ("idle", "000"): 1,
                         ("softirq", "001"): 2, ("irq", "000"): 2}

    def test_the_innermost_interrupt_counts_whichever_task_it_hit(self):
        text = report("perf.data", "--kallsyms", "map", "-s", "context,cpu")
        self.assertEqual(counts(text), self.expected)

    def test_a_pprof_file_keeps_the_context_if_asked_to(self):
        prof("report", "--kallsyms", "map", "-s", "context,cpu", "--format", "pprof", "-o", "kept")
        result = prof("report", "kept", *FLAT, "-s", "context,cpu")
        self.assertEqual(counts(result.stdout), self.expected)
        self.assertNotIn("-s context", result.stderr)

    def test_a_pprof_file_that_lacks_it_says_so(self):
        prof("report", "--kallsyms", "map", "--format", "pprof", "-o", "plain")
        result = prof("report", "plain", *FLAT, "-s", "context")
        self.assertEqual(counts(result.stdout, 0), {"on-cpu": 7})
        self.assertRegex(result.stderr, "plain: .*capture with -s context")

    def test_missing_kernel_symbols_are_told(self):
        self.assertIn("cannot tell interrupts", prof("report", "-s", "context").stderr)
