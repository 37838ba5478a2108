"""--latency, on schedules whose every wait is known. tests/boards has it beside cyclictest."""

import json
import math
import random
import re
from collections import Counter
from pathlib import Path

from perf_data import KERNEL, SWITCH_CPU_WIDE, SWITCH_OUT, Schedule
from support import CPUS, Case, folded, needs_root, perf, prof
from terminal import on_terminal

MS = 10**6
APP, HOG, OTHER = 10, 20, 30
TEXT = 0xFFFFFFFF81000000
FUNCTIONS = ("_text", "crunch", "flush", "worker", "receive", "__do_softirq", "_etext")
CRUNCH, FLUSH, WORKER, RECEIVE, SOFTIRQ = (TEXT + 0x100 * i + 8 for i in range(1, 6))
NAMES = ("--kallsyms", "kallsyms")


def schedule(*words):
    symbols = (f"{TEXT + 0x100 * i:x} T {name}\n" for i, name in enumerate(FUNCTIONS))
    Path("kallsyms").write_text("".join(symbols))
    data = Schedule(*words)
    data.kernel(TEXT)
    for pid, name in (APP, "app"), (HOG, "hog"), (OTHER, "other"):
        data.exec(pid, name)
    data.mark(APP, "app")
    return data


def wait(data, milliseconds, pid=APP):
    """PID is woken while the hog runs, gets the CPU, and sleeps again."""
    data.wake(pid)
    data.pass_time(milliseconds)
    data.switch(HOG, pid, data.PREEMPTED)
    data.pass_time(0.01)
    data.switch(pid, HOG)


def mixed():
    """One wait of 20 ms, at 1.005 s."""
    data = schedule()
    data.run(HOG, 5, FLUSH, WORKER, mode=KERNEL)
    data.wake(APP)
    data.run(HOG, 12, CRUNCH, WORKER, mode=KERNEL)
    data.run(HOG, 5, RECEIVE, SOFTIRQ, CRUNCH, WORKER, mode=KERNEL)
    data.switch(HOG, OTHER)
    data.run(OTHER, 3, FLUSH, WORKER, mode=KERNEL)
    data.switch(OTHER, APP)
    return data


def result(data, *words):
    path = data.save() if isinstance(data, Schedule) else data
    return json.loads(prof("report", "-i", path, "--format", "json", *NAMES, *words).stdout)


def lengths(found):
    return [delay["delay_ns"] / MS for delay in found["delays"]]


def ran(delay):
    return [(r["ns"] / MS, r["comm"], r["context"], r["sym"], *r["callers"]) for r in delay["ran"]]


class Waits(Case):
    def test_a_wait_is_split_by_command_stack_and_interrupt(self):
        (delay,) = result(mixed())["delays"]
        facts = [delay[key] for key in ("comm", "tid", "delay_ns", "at_ns", "preempted", "ended")]
        self.assertEqual(facts, ["app", APP, 20 * MS, 1005 * MS, False, True])
        expected = [
            (12, "hog", "on-cpu", "crunch", "worker"),
            (5, "hog", "softirq", "receive", "__do_softirq"),
            (3, "other", "on-cpu", "flush", "worker"),
        ]
        self.assertEqual(ran(delay), expected)

    def test_only_the_cpu_that_was_waited_for_counts(self):
        data = schedule()
        data.cpu = 1
        data.switch(0, OTHER)
        data.cpu = 0
        data.wake(APP, 1)
        data.run(HOG, 1, CRUNCH, mode=KERNEL)
        data.switch(HOG, APP)
        (delay,) = result(data)["delays"]
        self.assertEqual(ran(delay), [(1, "other", "on-cpu", "[too brief to catch]")])

    def test_sleep_is_no_wait_and_preemption_is(self):
        for state, expected in (0, [7]), (0x100, [7]), (0x1000, [7]), (1, [3]), (0x402, [3]):
            data = schedule()
            data.wake(APP)  # while it runs
            data.pass_time(50)
            data.switch(APP, HOG, state)
            data.pass_time(4)
            wait(data, 3)
            self.assertEqual(lengths(result(data)), expected, state)

    def test_state_512_is_preemption_only_where_the_format_says_so(self):
        # The bit of Linux 3.2 to 3.8, and the next, from when 512 meant parked.
        for bit, expected in (512, [7]), (1024, [3]):
            data = schedule(Schedule.FAMILIES, True, f'REC->prev_state & {bit} ? "+" : ""')
            data.switch(APP, HOG, 512)
            data.pass_time(4)
            wait(data, 3)
            self.assertEqual(lengths(result(data)), expected, bit)

    def test_percentiles_are_within_a_32nd_and_the_worst_ten_are_exact(self):
        data, generator = schedule(), random.Random(1)
        times = [generator.randrange(1, 1 << generator.randrange(6, 14)) for _ in range(2000)]
        for time in times:
            wait(data, time / 64)
        found, times = result(data), sorted(time / 64 for time in times)
        (row,) = found["delay_threads"]
        self.assertEqual((row["count"], row["max_ns"]), (2000, times[-1] * MS))
        for key, part in ("median_ns", 0.5), ("p99_ns", 0.99):
            expected = times[math.ceil(part * len(times)) - 1] * MS
            self.assertAlmostEqual(row[key], expected, delta=expected / 32)
        self.assertEqual(lengths(found), times[:-11:-1])

    def test_each_kind_of_target_has_its_own_threads(self):
        kinds = {Schedule.THREADS: {APP}, Schedule.FAMILIES: {APP, 11}, Schedule.ALL: {11, 31, HOG}}
        for target, expected in kinds.items():
            data = schedule(target)
            data.fork(11, APP)
            data.fork(31, OTHER)
            for pid in APP, 11, 31:
                wait(data, 1, pid)
            self.assertEqual({row["tid"] for row in result(data)["delay_threads"]}, expected)

    def test_of_many_threads_that_exit_the_worst_keep_their_rows(self):
        data = schedule()
        for pid in range(100, 600):
            data.fork(pid, APP)
            wait(data, 9 if pid == 100 else 1, pid)
            data.exit(pid)
        rows = result(data)["delay_threads"]
        self.assertEqual((rows[0]["tid"], len(rows)), (100, 65))
        self.assertEqual(sum(row["count"] for row in rows), 500)

    def test_a_wait_across_a_gap_is_left_out(self):
        data = schedule()
        data.switch(APP, HOG, data.PREEMPTED)
        data.gap()
        data.pass_time(500)
        data.switch(HOG, APP)
        data.switch(APP, HOG)
        wait(data, 2)
        found = result(data)
        self.assertEqual((lengths(found), found["delay_gaps"]), ([2], 1))
        self.assertIn("some waits are missing", prof("report", *NAMES).stdout)

    def test_a_thread_that_was_seen_running_or_woken_again_did_not_wait(self):
        data = schedule()
        data.wake(APP)
        data.pass_time(100)
        wait(data, 2)
        data.wake(APP)
        data.run(APP, 50, CRUNCH, mode=KERNEL)
        self.assertEqual(lengths(result(data)), [2])

    def test_lost_samples_cost_the_stack_but_not_the_wait_or_the_command(self):
        data = schedule()
        data.wake(APP)
        data.run(HOG, 10, CRUNCH, mode=KERNEL)
        data.pass_time(90)
        data.lost(90)
        data.run(HOG, 1, FLUSH, mode=KERNEL)
        data.switch(HOG, APP)
        (delay,) = result(data)["delays"]
        parts = [(90, "hog", "[lost samples]"), (10, "hog", "crunch"), (1, "hog", "flush")]
        self.assertEqual([(time, comm, sym) for time, comm, _, sym in ran(delay)], parts)

    def test_a_thread_that_execs_has_its_time_under_each_name(self):
        data = schedule()
        data.wake(APP)
        data.run(HOG, 40, CRUNCH, mode=KERNEL)
        data.switch(HOG, OTHER)
        data.run(OTHER, 1, FLUSH, mode=KERNEL)
        data.exec(OTHER, "next")
        data.run(OTHER, 2, FLUSH, mode=KERNEL)
        data.switch(OTHER, APP)
        (delay,) = result(data)["delays"]
        expected = [(40, "hog"), (2, "next"), (1, "other")]
        self.assertEqual([part[:2] for part in ran(delay)], expected)

    def test_a_thread_that_starves_to_the_end_is_listed(self):
        data = schedule()
        data.wake(APP)
        data.run(HOG, 3000, CRUNCH, mode=KERNEL)
        (delay,) = result(data, "--max-memory", "64M")["delays"]
        self.assertEqual((delay["delay_ns"], delay["ended"]), (3000 * MS, False))
        parts = [(2047, "hog", "crunch"), (953, "[unknown]", "[lost samples]")]
        self.assertEqual([(time, comm, sym) for time, comm, _, sym in ran(delay)], parts)

    def test_without_tracepoints_preemption_is_covered_and_that_is_said(self):
        data = schedule(Schedule.FAMILIES, False)
        for preempted, time in (1 << 14, 6), (0, 30):
            data.event(SWITCH_CPU_WIDE, SWITCH_OUT | preempted, APP, bytes(8), 2)
            data.event(SWITCH_CPU_WIDE, 0, HOG, bytes(8), 2)
            data.run(HOG, time, CRUNCH, mode=KERNEL)
            data.event(SWITCH_CPU_WIDE, SWITCH_OUT, HOG, bytes(8), 2)
            data.event(SWITCH_CPU_WIDE, 0, APP, bytes(8), 2)
        found = result(data)
        self.assertTrue(found["preemption_only"])
        self.assertEqual([ran(d) for d in found["delays"]], [[(6, "hog", "on-cpu", "crunch")]])
        self.assertIn("preemption only", prof("report", *NAMES).stdout)


class Formats(Case):
    def test_a_pprof_file_and_a_serial_frame_give_the_same(self):
        data = mixed()
        data.fork(11, APP)
        data.exec(11, "child")
        data.switch(APP, HOG)
        wait(data, 30, 11)
        data.save()
        for form in ("--format", "pprof"), ("--serial", "--max-bytes", "2K"):
            prof("report", *NAMES, *form, "-o", "saved")
            for words in (), ("--comms", "app"):
                expected, found = result(data, *words), result("saved", *words)
                self.assertEqual(lengths(found), [20] if words else [30, 20])
                for key in "delays", "delay_threads":
                    self.assertEqual(found[key], expected[key])

    def test_rows_and_stacks_sum_what_ran_in_the_listed_waits(self):
        data = mixed()
        data.switch(APP, HOG, data.PREEMPTED)
        data.run(HOG, 4, CRUNCH, WORKER, mode=KERNEL)
        data.switch(HOG, APP)
        found = result(data, "-s", "comm")
        rows = [(row["comm"], row["self"] / MS) for row in found["events"][0]["rows"]]
        self.assertEqual(rows, [("hog", 21), ("other", 3)])
        self.assertEqual(found["delays"][1]["ran"][0]["sym"], "crunch")
        stacks = folded(prof("report", *NAMES, "--format", "folded").stdout)
        self.assertEqual(stacks["hog", "[kernel]", "worker_[k]", "crunch_[k]"], 16000)

    def test_a_terminal_gets_one_screen_with_the_worst_wait_on_it(self):
        data = mixed()
        data.switch(APP, HOG)
        for pid in range(100, 140):
            data.fork(pid, APP)
            data.exec(pid, "\x1b[2J")
            wait(data, 1, pid)
        data.save()
        lines = on_terminal("report", *NAMES, rows=24, columns=80)
        text = "\n".join(lines)
        self.assertLessEqual(len(lines), 22, text)
        self.assertLessEqual(max(map(len, lines)), 80, text)
        self.assertNotIn("\x1b[2J", text)
        self.assertRegex(text, r"app +10 +1 +20.000 +20.000 +20.000")
        self.assertIn("20.000 ms: app 10, woken at 1.005000 s on CPU 0", text)
        self.assertRegex(text, r"12.000 ms  hog +60.0% crunch < worker")
        self.assertRegex(text, r"5.000 ms  \[softirq\] +25.0% receive")


class Live(Case):
    def test_options_that_conflict_are_refused(self):
        for command in "run", "record":
            for words in "--sampler poll", "--off-cpu", "-C 0", "-e cycles":
                refused = prof(command, "--latency", *words.split(), "true", status=2)
                self.assert_error(refused, "--latency", words.split()[0])

    @needs_root
    def test_perf_reads_a_recording_and_only_the_command_has_waits(self):
        script = "for i in 1 2 3 4; do head -c 9000000 /dev/zero | md5sum & done; wait"
        prof("record", "--latency", "--", "taskset", "-c", min(CPUS), "sh", "-c", script)
        found = json.loads(prof("report", "--format", "json").stdout)
        counts = Counter()
        for row in found["delay_threads"]:
            counts[row["comm"]] += row["count"]
        self.assertLessEqual(set(counts), {"taskset", "sh", "head", "md5sum"})
        self.assertTrue(counts or found["delay_gaps"], counts)
        for delay in found["delays"]:
            self.assertEqual(sum(part["ns"] for part in delay["ran"]), delay["delay_ns"])
        self.assertTrue(re.search(r"Samples: .*cpu-clock", perf("report", "--stdio").stdout))
