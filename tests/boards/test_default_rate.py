"""The rate that prof picks on a slow board. Its clock counts instructions, so times repeat."""

import re

from shared import Job, SharedBoot, on_boards

RUN = "prof run --format folded"


@on_boards("slow")
class DefaultRate(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        work = tools.compile("deep_work.c", "-O2", "-funwind-tables", "-static-libgcc")
        steps = {
            "alone": "./work 10 >&2",
            "run": f"{RUN} -g -- ./work 10",
            "off-cpu": f"{RUN} --off-cpu -- ./work 10",
            "record": "prof record -g -- ./work 10 >&2 && prof report --format folded",
            "samples": "prof report",
            "chosen": f"{RUN} -g -F 200 -- ./work 10",
            "busy": "yes >/dev/null & prof run -g -s comm -- ./work 1; kill $!",
        }
        return Job(steps, {"work": work, **tools.runtime()})

    def rate_of(self, step):
        (rate,) = re.findall(r"^prof: .*slow, so sampling at (\d+) Hz", self.errors_of(step), re.M)
        return int(rate)

    def seconds_of(self, step):
        """As the workload measured them."""
        return int(re.findall(r"^\d+$", self.errors_of(step), re.M)[0]) / 1e6

    def count_of(self, step):
        return sum(map(int, re.findall(r"level_0.* (\d+)$", self.output_of(step), re.M)))

    def assert_near(self, found, expected):
        self.assertAlmostEqual(found, expected, delta=0.05 * expected)

    def test_the_rate_is_lowered_and_said_once(self):
        self.assertIn(self.rate_of("run"), range(99, 300))

    def test_other_work_does_not_change_the_rate(self):
        self.assertEqual(self.rate_of("busy"), self.rate_of("run"))

    def test_folded_counts_stay_in_units_of_999_hz(self):
        for step in ("run", "off-cpu", "record"):
            with self.subTest(step):
                self.assertLess(self.rate_of(step), 999)
                # Only --off-cpu counts the time in which prof had the CPU.
                seconds = self.seconds_of(step if step == "off-cpu" else "alone")
                self.assert_near(self.count_of(step), 999 * seconds)

    def test_the_number_of_samples_is_the_real_one(self):
        samples = int(re.findall(r"# Samples: (\d+)", self.output_of("samples"))[0])
        self.assert_near(samples, self.rate_of("record") * self.seconds_of("alone"))

    def test_a_chosen_rate_is_kept_and_counts_its_samples(self):
        self.assertNotIn("is slow", self.errors_of("chosen"))
        # The kernel's work for the samples is sampled too; prof's own time is not.
        self.assertGreater(self.count_of("chosen"), 0.95 * 200 * self.seconds_of("alone"))
        self.assertLess(self.count_of("chosen"), 200 * self.seconds_of("chosen") + 2)
