"""--latency beside cyclictest and `perf sched latency`, on the board whose times repeat."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from cyclictest import cyclictest_files, perf_latencies
from shared import Job, SharedBoot, on_boards
from toolchain import SCRATCH

RUN = "prof run --latency --format json"
# The target outranks the rally, which keeps prof from its rings until they overflow.
FLOOD = f"""./cyclictest -q -p 80 -i 5000 >/dev/null &
usleep 300000
{RUN} -p $! -- sh -c 'usleep 100000; ./rally 9000; usleep 400000'
status=$?; kill $!; wait; exit $status"""
BUSY = "(./hog; touch over) & until [ -e over ]; do :; done"
AS_USER = """mkdir -p /etc; touch /etc/passwd; cp /etc/passwd passwd
echo late:x:1000:1000::/:/bin/sh >>/etc/passwd
su late -c 'prof run --latency true'; status=$?; cp passwd /etc; exit $status"""


def busiest(result):
    return max(result["delay_threads"], key=lambda row: row["count"])


@on_boards("slow")
class Latency(SharedBoot):
    @classmethod
    def job(cls):
        steps = {
            "run": f"./with-hog {RUN}",
            "cyclictest": "cat cyclictest.txt",
            "record": "./with-hog prof record --latency && prof report --format json",
            "flood": FLOOD,
            "container": f"unshare -pfm --mount-proc {RUN} -- sh -c '{BUSY}'",
            "user": AS_USER,
            "small": "./small run --latency true",
        }
        tools = cls.board.tools
        files = {"small": tools.prof("board"), "rally": tools.compile("rally.c", "-O2")}
        return Job(steps, {**files, **cyclictest_files(cls.board)}, fetch=["perf.data"])

    def worst_of_cyclictest(self, step):
        result = json.loads(self.output_of(step))
        self.assertEqual((result["preemption_only"], result["delay_gaps"]), (False, 0))
        return next(delay for delay in result["delays"] if delay["tid"] == busiest(result)["tid"])

    def test_the_worst_wait_is_cyclictests_maximum_within_10_percent(self):
        expected = int(re.findall(r"Max: *(\d+)", self.output_of("cyclictest"))[0]) * 1000
        self.assertAlmostEqual(expected, 20e6, delta=2e6)
        found = self.worst_of_cyclictest("run")["delay_ns"]
        self.assertAlmostEqual(found, expected, delta=expected / 10)

    def test_the_hog_and_its_function_are_named(self):
        for step in "run", "record":
            delay = self.worst_of_cyclictest(step)
            parts = [part for part in delay["ran"] if part["comm"] == "hog"]
            names = {name for part in parts for name in (part["sym"], *part["callers"])}
            self.assertGreater(sum(part["ns"] for part in parts), 0.9 * delay["delay_ns"], delay)
            self.assertIn("hog_the_cpu", names, delay)

    def test_perf_sched_finds_the_same_count_and_maximum_in_the_recording(self):
        ours = busiest(json.loads(self.output_of("record")))
        path = Path(tempfile.mkdtemp(dir=SCRATCH), "perf.data")
        path.write_bytes(self.result.files["perf.data"])
        table = subprocess.check_output(["perf", "sched", "-i", path, "latency", "-p"], text=True)
        count, longest = perf_latencies(table)[ours["tid"]]
        self.assertAlmostEqual(ours["count"], count, delta=5)
        self.assertAlmostEqual(ours["max_ns"] / 1e6, longest, delta=0.001)

    def test_a_full_ring_is_told_of_and_gives_no_false_wait(self):
        result = json.loads(self.output_of("flood"))
        self.assertGreater(result["delay_gaps"], 0)
        self.assertGreater(busiest(result)["count"], 40)
        self.assertLess(busiest(result)["max_ns"], 2.5e6)

    def test_in_a_container_preemption_is_covered_with_a_notice(self):
        result = json.loads(self.output_of("container"))
        self.assertIn("covers preemption only", self.errors_of("container"))
        self.assertTrue(result["preemption_only"])
        waits = [delay["ran"] for delay in result["delays"] if delay["comm"] == "sh"]
        hogged = max(sum(part["ns"] for part in ran if part["comm"] == "hog") for ran in waits)
        self.assertGreater(hogged, 19e6, waits)

    def test_a_refusal_gives_the_way_out(self):
        for step, way_out in ("user", "run as root"), ("small", "use the full edition"):
            self.assertNotEqual(self.result.steps[step].status, 0)
            self.assertRegex(self.errors_of(step), rf"\Aprof: .*--latency.*{way_out}.*\n\Z")
