"""A program that is stopped in and around its waits must not notice. `make bench` stops it more."""

from disturbance import counts, programs
from shared import Job, SharedBoot, on_boards

STOPS = 500


@on_boards("x86_64", "aarch64", "armv7", "mipsel")
class Disturbance(SharedBoot):
    @classmethod
    def job(cls):
        files = programs(cls.board)
        steps = {name: f"./stopper {STOPS} always ./{name}" for name in files}
        steps["careless"] = f"./stopper {STOPS} careless ./musl"
        steps["prof"] = "prof run --sampler poll -g -F 2000 -o report -- ./musl 2"
        return Job(steps, {**files, "stopper": cls.board.tools.driver("stopper")})

    def found(self, step):
        return counts(self.output_of(step))

    def test_without_the_undoing_the_program_sees_eintr(self):
        self.assertGreater(self.found("careless")["disturbed"], 0)

    def test_every_signal_arrives_once_and_in_order(self):
        for step in self.result.steps:
            with self.subTest(step):
                self.assertGreater(self.found(step)["signals"], 0)
                self.assertEqual(self.found(step)["wrong_signals"], 0)

    def test_no_wait_fails_where_the_kernel_lets_us_undo_that(self):
        """AArch64's does so only for a 32-bit task that was seen asleep in its wait."""
        needs_proof = self.board_name == "aarch64"
        for step in {"32-bit"} if needs_proof else set(self.result.steps) - {"careless"}:
            with self.subTest(step):
                found = self.found(step)
                left = found["unproven"] if needs_proof else 0
                self.assertGreater(found["waits" if step == "prof" else "in_waits"], left, found)
                self.assertLessEqual(found["disturbed"], left, found)
