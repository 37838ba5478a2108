"""--off-cpu, against a workload that times its own phases."""

import functools
import json
import os
import signal
import time
from pathlib import Path

from perf_data import Switches
from support import FLAT, Case, build, counts, folded, header, needs_root
from support import new_folder, perf, prof, report, samples_under, spinner, wait_until

PHASES = ("compute", "doze", "contend")
OFF, PREEMPTED = "[off-cpu]", "[preempted]"
FOLDED = ("--format", "folded")


def phase_times(output):
    """In samples of the default rate."""
    return dict(zip(PHASES, (int(word) * 999e-6 for word in output.split()[1:4])))


@functools.cache
def recorded():
    path = new_folder() / "perf.data"
    result = prof("record", "--off-cpu", "-o", path, build("waiter.c"), 15)
    return path, phase_times(result.stdout)


def stacks_of(path, *words):
    return folded(prof("report", "-i", path, *FOLDED, *words).stdout)


def wait_until_asleep(pid, name):
    wait_until(lambda: f"({name}) S" in Path(f"/proc/{pid}/stat").read_text())


@needs_root
class OffCpu(Case):
    def assert_phases(self, stacks, times):
        """Each is within 3 points. Under load, part of the computing is waiting for a CPU."""
        whole = sum(times.values())
        for phase, expected in times.items():
            found = samples_under(stacks, "waiter", phase)
            asleep = samples_under(stacks, "waiter", phase, OFF)
            if phase == "compute":  # its time starts before it wakes a thread, which may preempt it
                found += sum(n for s, n in stacks.items() if "main" in s and "sem_post" in str(s))
            self.assertAlmostEqual(found, expected, None, stacks, 0.03 * whole)
            if phase == "compute":
                self.assertLess(asleep, 0.03 * whole, stacks)
            else:
                asleep += samples_under(stacks, "waiter", phase, PREEMPTED)
                self.assertAlmostEqual(asleep, expected, None, stacks, 0.03 * whole)

    def test_computing_sleeping_and_waiting_for_a_lock_get_their_time(self):
        result = prof("run", "--off-cpu", *FOLDED, build("waiter.c"), 15)
        stacks = folded(result.stdout)
        self.assert_phases(stacks, phase_times(result.stderr))
        self.assertTrue(any(OFF in s and "contend" in s and "futex" in s[-1] for s in stacks))

    def test_a_recording_gives_the_same(self):
        path, times = recorded()
        self.assert_phases(stacks_of(path), times)

    def test_on_and_off_add_up_to_each_threads_wall_time(self):
        _, pid = self.start_workload(build("waiter.c"), 1000)
        names = Path(f"/proc/{pid}/task").glob
        wait_until(lambda: "holder\n" in map(Path.read_text, names("*/comm")))
        # A thread that waits for a CPU at the start is seen only once it has one.
        os.kill(pid, signal.SIGSTOP)
        os.waitpid(pid, os.WUNTRACED)
        start, wake = time.monotonic(), f"kill -CONT {pid}; sleep 2"
        text = prof("run", "--off-cpu", "-p", pid, *FLAT, "-s", "comm", "sh", "-c", wake).stdout
        # On a busy machine, the capture may end late.
        most = max(2200, 1000 * (time.monotonic() - start))
        threads = counts(text, 1)
        self.assertEqual(set(threads), {"waiter", "holder"})
        self.assertAlmostEqual(threads["waiter"], threads["holder"], None, text, 200)
        self.assertTrue(all(1800 <= samples <= most for samples in threads.values()), text)

    def test_waiting_for_a_cpu_is_told_from_sleeping(self):
        spin = spinner("spin")
        command = f"{spin} 0.3 & {spin} 0.3; wait"
        one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
        stacks = folded(prof("run", "--off-cpu", *FOLDED, *one_cpu, "sh", "-c", command).stdout)
        self.assertGreater(samples_under(stacks, "spin", PREEMPTED), 300, stacks)
        self.assertLess(samples_under(stacks, "spin", "main", OFF), 30, stacks)

    def test_a_process_that_never_wakes_is_counted_with_its_stack(self):
        process = self.start("sleep", 1000)
        wait_until_asleep(process.pid, "sleep")
        target = ("--off-cpu", "-p", process.pid, "--duration", 0.5)
        prof("record", *target)
        whole = stacks_of("perf.data")
        for stacks in (whole, folded(prof("run", *FOLDED, *target).stdout)):
            ((stack, samples),) = stacks.items()
            self.assertEqual(stack[:2], ("sleep", OFF))
            self.assertIn("__libc_start_main", stack)
            self.assertIn("nanosleep", stack[-1])
            self.assertTrue(495 <= samples < 1500, samples)
        quarter = stacks_of("perf.data", "--time", "50%,75%")
        self.assertAlmostEqual(sum(quarter.values()), sum(whole.values()) / 4, delta=2)
        self.assertIn("nanosleep", perf("script", "-F", "ip,sym").stdout)

    def test_perf_reads_the_time_on_the_cpu(self):
        path, _ = recorded()
        events = perf("script", "-i", path, "-G", "-F", "event").stdout.split()
        on_cpu = counts(report(path, "-s", "comm"), 0)["on-cpu"]
        ours = prof("script", "-i", path, "-G", "-F", "event").stdout.split()
        self.assertEqual(events, ours)
        self.assertTrue(0 < events.count("cpu-clock:") <= on_cpu)
        self.assertGreater(events.count("context-switches:"), 15)

    def test_every_format_tells_on_from_off(self):
        path, _ = recorded()
        expected = counts(report(path, "-s", "comm"))
        self.assertLessEqual({("on-cpu", "waiter"), ("off-cpu", "waiter")}, set(expected))
        asleep = expected["off-cpu", "waiter"]
        self.assertEqual(samples_under(stacks_of(path), "waiter", OFF), asleep)
        table = json.loads(prof("report", "-i", path, "--format", "json", "-s", "comm").stdout)
        rows = table["events"][0]["rows"]
        self.assertEqual({(r["context"], r["comm"]): r["samples"] for r in rows}, expected)
        prof("report", "-i", path, "--format", "pprof", "-o", "whole")
        shrunk = prof("report", "-i", path, "--serial", "--max-bytes", "2K", "-o", "shrunk")
        self.assertIn("--max-bytes", shrunk.stderr)
        self.assertEqual(counts(report("whole", "-s", "comm")), expected)
        self.assertEqual(counts(report("shrunk"), 0), counts(report(path), 0))
        self.assertIn("% off-cpu", report("shrunk"))

    def test_another_event_or_chosen_cpus_are_refused(self):
        self.assert_error(prof("run", "--off-cpu", "-e", "faults", "true", status=125), "-e")
        self.assert_error(prof("run", "--off-cpu", "-C", 0, status=2), "-C")


class Gaps(Case):
    def setUp(self):
        super().setUp()
        self.data = Switches()
        self.data.exec(7, "app")
        self.data.map(7, 0x1000, 0x1000, "/absent")

    def assert_spent(self, context, milliseconds):
        text = report(self.data.save(), "-s", "comm")
        self.assertAlmostEqual(counts(text)[context, "app"], milliseconds, None, text, 1)
        return text

    def test_a_wait_whose_end_was_lost_is_not_counted(self):
        self.data.leave(7)
        self.data.pass_time(500)
        self.data.leave(7)
        self.data.pass_time(30)
        self.data.arrive(7)
        self.assert_spent("off-cpu", 30)

    def test_a_wait_whose_start_was_lost_is_not_counted(self):
        self.data.leave(7)
        self.data.pass_time(30)
        self.data.arrive(7)
        self.data.pass_time(500)
        self.data.arrive(7)
        self.assert_spent("off-cpu", 30)

    def test_the_time_in_which_the_ring_was_full_is_not_taken_for_sleep(self):
        self.data.leave(7)
        self.data.pass_time(30)
        self.data.arrive(8)
        self.data.pass_time(500)
        self.data.lost(40)
        self.data.pass_time(10)
        self.data.arrive(7)
        self.assertEqual(header(self.assert_spent("off-cpu", 40), "Total Lost Samples"), 40)

    def test_a_wait_loses_only_its_own_part_of_another_cpus_gap(self):
        self.data.leave(8)
        self.data.pass_time(400)
        self.data.cpu = 1
        self.data.leave(7)
        self.data.pass_time(100)
        self.data.cpu = 0
        self.data.lost(40)
        self.data.pass_time(10)
        self.data.arrive(7)
        text = self.assert_spent("off-cpu", 10)
        self.assertAlmostEqual(counts(text)["off-cpu", "[unknown]"], 100, None, text, 1)

    def test_ticks_that_the_clock_missed_count_if_the_thread_was_running(self):
        self.data.arrive(7)
        for milliseconds in (1, 10.5, 9.5, 1):
            self.data.pass_time(milliseconds)
            self.data.tick(7)
        self.data.pass_time(500)
        self.data.lost(40)
        self.data.tick(7)
        found = counts(report(self.data.save(), "-s", "comm"), 0)
        self.assertEqual(found, {"app": 23, "[unknown]": 500})

    def run_in_slices(self, count, before_tick, after_tick):
        for _ in range(count):
            self.data.arrive(7)
            self.data.pass_time(before_tick)
            self.data.tick(7)
            self.data.pass_time(after_tick)
            self.data.leave(7)
            self.data.pass_time(5)

    def test_what_late_ticks_leave_of_a_period_counts_after_the_switch(self):
        self.run_in_slices(100, before_tick=2.6, after_tick=0.1)
        self.assert_spent("on-cpu", 270)

    def test_a_tick_that_came_early_makes_up_for_a_late_one(self):
        for _ in range(50):
            self.run_in_slices(1, before_tick=0.1, after_tick=0.1)
            self.run_in_slices(1, before_tick=2.1, after_tick=0.1)
        self.assert_spent("on-cpu", 120)
