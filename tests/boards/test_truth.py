"""Shares stay true on a small, slow board: when prof is starved, and when tasks are brief."""

import json
import re
from collections import Counter

from shared import Job, SharedBoot, on_boards

JSON = "--format json --no-children"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
MAX_STACK = "/proc/sys/kernel/perf_event_max_stack"
COPY = "dd if=/dev/zero of=/dev/null bs=64k count=1000"
STEPS = {
    "hog": f"prof run -a -g -F 999 {JSON} -- ./hog 2 80000",
    "hog, recorded": f"prof record -g -F 999 -- ./hog 2 80000 && prof report {JSON}",
    "hog, ended": "prof run -a -g -F 999 -- sh -c './hog 0.6; true'",
    "hog, long ago": f"prof run -a -F 999 -m 64K {JSON} -- "
    "sh -c './hog 0.4; sleep 3; kill -STOP $PPID; ./spin 3; kill -CONT $PPID; sleep 0.3'",
    "outranked": f"prof run -a -g -F 999 --realtime 51 {JSON} -- ./hog 2",
    "spike": f"prof run -a -g -F 999 --interval 0.5 --above 80 {JSON} -- "
    "sh -c 'sleep 2; ./hog 2; sleep 2'",
    "own": "prof run -a -g -F 999 --no-children -- ./spin 1",
    "brief": f"prof run -F 999 {JSON} -- ./brief 1000",
    "brief, user": f"""
        usual=$(cat {PARANOID}); echo 1 >{PARANOID}
        mkdir -p /etc; echo user:x:1:1::/:/bin/sh >>/etc/passwd
        su user -c "/bin/prof run -F 999 {JSON} -- $PWD/brief 1000"; status=$?
        echo $usual >{PARANOID}; sed -i /^user:/d /etc/passwd; exit $status""",
    "short chains": f"""
        echo 3 >{MAX_STACK} && prof record -e cpu-clock:k --call-graph fp -- {COPY} &&
        prof run -g --format folded -- {COPY}; status=$?
        echo 127 >{MAX_STACK}; prof report --format folded >recorded; exit $status""",
    "short chains, recorded": "cat recorded",
}


def weights(event):
    found = Counter()
    for row in event["rows"]:
        found[row["sym"]] += row["self"]
    return found


@on_boards("slow")
class Truth(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        names = ("hog", "spin", "brief")
        return Job(STEPS, {n: tools.compile(f"{n}.c", "-O2", "-static", "-pthread") for n in names})

    def event_of(self, step):
        return json.loads(self.output_of(step))["events"][0]

    def test_the_time_that_a_real_time_task_kept_from_prof_is_a_row_and_part_of_the_whole(self):
        for step in ("hog", "hog, recorded"):
            with self.subTest(step):
                event = self.event_of(step)
                found = weights(event)
                self.assertGreater(found["[lost samples]"], 1e9)
                self.assertEqual(event["unsampled"], found["[lost samples]"])
                self.assertEqual(event["total"], found.total())
                self.assertAlmostEqual(event["total"], 2.15e9, delta=0.2e9)
                # The hog's sleep, and up to 0.1 s until prof sees that it has ended.
                self.assertLess(event["idle"], 0.08e9 + 0.1e9)
                self.assertGreater(found["hog_the_cpu"], 0)

    def test_the_warning_names_a_priority_above_the_hogs_and_no_other_way_out(self):
        for step in ("hog", "hog, recorded"):
            self.assertRegex(self.errors_of(step), "real-time task .* --realtime 51\n")
        self.assertNotIn("-m", self.errors_of("hog"))

    def test_a_hog_that_has_ended_before_prof_runs_again_is_still_told_of(self):
        self.assertIn("--realtime", self.errors_of("hog, ended"))

    def test_a_wait_that_cost_nothing_is_not_blamed_for_a_later_loss(self):
        self.assertGreater(json.loads(self.output_of("hog, long ago"))["lost"], 0)
        self.assertNotIn("--realtime", self.errors_of("hog, long ago"))
        self.assertIn("raise -m", self.errors_of("hog, long ago"))

    def test_losing_samples_costs_no_name(self):
        text = self.output_of("hog, ended")
        self.assertIn("[lost samples]", text)
        self.assertIn("hog_the_cpu", text)
        self.assertNotIn("[lost]", text)

    def test_at_that_priority_nothing_is_lost(self):
        self.assertEqual(json.loads(self.output_of("outranked"))["lost"], 0)
        event = self.event_of("outranked")
        self.assertGreater(weights(event)["hog_the_cpu"], max(1.95e9, 0.8 * event["total"]))
        self.assertNotIn("--realtime", self.errors_of("outranked"))

    def test_lost_time_is_busy_in_the_window_that_it_belongs_to(self):
        windows = [json.loads(line) for line in self.output_of("spike").splitlines()]
        hogged = [window for window in windows if window["lost"]]
        self.assertGreater(sum(window["to_ns"] - window["from_ns"] for window in hogged), 1.4e9)
        for window in hogged:
            length = window["to_ns"] - window["from_ns"]
            self.assertAlmostEqual(window["events"][0]["total"] / length, 1, delta=0.1)

    def test_profs_own_samples_are_one_row_and_cause_no_cut_and_no_advice(self):
        text = self.output_of("own")
        self.assertEqual(re.findall(r"^ +[\d.]+% +prof +(\S+)", text, re.M), ["[prof]"], text)
        self.assertNotIn("Copy too small", text)
        self.assertLess(float((re.findall(r"# Cut: ([\d.]+)", text) or [0])[0]), 2, text)
        self.assertNotIn("/bin/prof", self.errors_of("own"))

    def took(self, step):
        return [1000 * int(n) for n in re.findall(r"took (\d+) (\d+)", self.errors_of(step))[0]]

    def test_threads_that_live_less_than_a_period_get_their_share(self):
        found = weights(self.event_of("brief"))
        requests, housekeeping = self.took("brief")
        share = found["request"] / (found["request"] + found["housekeeping"])
        self.assertAlmostEqual(share, requests / (requests + housekeeping), delta=0.04)

    def test_without_the_right_to_whole_cpus_their_time_is_a_row(self):
        event = self.event_of("brief, user")
        requests, housekeeping = self.took("brief, user")
        self.assertEqual(event["unsampled"], weights(event)["[too brief to catch]"])
        self.assertGreater(event["total"], requests + housekeeping)
        self.assertAlmostEqual(event["total"] / self.event_of("brief")["total"], 1, delta=0.15)

    def test_chains_that_a_lowered_limit_has_truncated_are_marked(self):
        for step in ("short chains", "short chains, recorded"):
            stacks = [line for line in self.output_of(step).splitlines() if line.count("_[k]") == 3]
            self.assertTrue(stacks)
            self.assertEqual([line for line in stacks if ";[cut];" not in line], [])
