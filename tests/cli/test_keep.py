"""--keep: what the file holds, what becomes of an earlier one, and writes that fail or wait."""

import fcntl
import json
import os
import re
import resource
from pathlib import Path

from support import PROF, TIMEOUT, Case, commands, needs_root, prof, report, spinner, wait_until

KEEP = ("run", "--interval", 0.1, "--keep", 3, "-o", "last")
JSON = (*KEEP, "--format", "json")
EDGES = r"# Window: (\S+) to (\S+) s"


def windows(path="last"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


class Keep(Case):
    def start_until(self, warning, *words):
        process = self.start(PROF, *words, 60)
        self.assertTrue(any(warning in line for line in process.stderr))
        return process

    def finish(self, process):
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT), 0)

    def test_every_version_is_whole_and_has_the_last_windows(self):
        process = self.start(PROF, *JSON, spinner("spin"), 60)
        wait_until(Path("last").exists)
        starts = set()

        def has_moved_on():
            found = windows()
            self.assertIn(len(found), (1, 2, 3))
            for before, after in zip(found, found[1:]):
                self.assertLessEqual(before["to_ns"], after["from_ns"])
            starts.add(found[0]["from_ns"])
            return len(starts) > 3

        wait_until(has_moved_on)
        process.terminate()
        self.assertRegex(process.communicate(timeout=TIMEOUT)[1], r"last takes [\d.]+ MB an hour")
        self.assertEqual((process.returncode, len(windows()), os.listdir()), (0, 3, ["last"]))

    def test_report_reads_each_frame(self):
        self.finish(self.start_until("an hour", *KEEP, "--serial", spinner("spin")))
        self.assertIn("has 3 frames", prof("report", "last", "--frame", 4, status=1).stderr)
        self.assertIn("spin", commands(report("last", "--frame", 2)))
        self.assertEqual(report("last"), report("last", "--frame", 3))
        texts = [report("last", "--frame", number) for number in (1, 2, 3)]
        edges = [float(edge) for text in texts for edge in re.findall(EDGES, text)[0]]
        self.assertEqual(edges, sorted(edges))
        self.assertGreater(edges[-1] - edges[0], 0.1)

    def test_two_earlier_files_are_kept_and_nothing_piles_up(self):
        texts = []
        for _ in range(4):
            Path("last.new").write_text("cut short by a reset")
            prof(*JSON, spinner("spin"), 0.15)
            texts.insert(0, Path("last").read_text())
        self.assertEqual([path.read_text() for path in sorted(Path().iterdir())], texts[:3])
        self.assertEqual(sorted(os.listdir()), ["last", "last.old", "last.older"])

    def test_a_run_without_a_window_moves_nothing(self):
        Path("last").write_text("evidence")
        prof(*KEEP, "./missing", status=127)
        prof(*KEEP, "--above", 300, "sleep", 0.2)
        self.assertEqual((os.listdir(), Path("last").read_text()), (["last"], "evidence"))

    def test_writes_that_fail_lose_nothing_and_are_told(self):
        def leave_no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

        Path("last").write_text("evidence")
        Path("last.old").write_text("before")
        result = prof(*KEEP, spinner("spin"), 0.4, preexec_fn=leave_no_room, status=125)
        self.assertEqual(result.stderr.count("it stays as it was"), 1)
        found = {path.name: path.read_text() for path in Path().iterdir()}
        self.assertEqual(found, {"last": "evidence", "last.old": "before"})

    def test_sampling_goes_on_while_a_write_waits(self):
        folder = os.open(".", os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        # It tells of the wear once it has three windows.
        process = self.start_until("an hour", *JSON, spinner("spin"))
        self.assertFalse(Path("last").exists())
        fcntl.flock(folder, fcntl.LOCK_UN)
        self.finish(process)
        self.assertEqual(len(windows()), 3)

    def test_the_windows_keep_to_a_quarter_of_the_memory(self):
        words = (*JSON, "--keep", 1000, "--max-memory", "1M", spinner("f" * 100000, name="wordy"))
        self.finish(self.start_until("gets fewer windows", *words))
        self.assertLessEqual(Path("last").stat().st_size, 1 << 18)
        self.assertTrue(windows())

    def test_our_link_is_followed_the_mode_stays_and_a_planted_link_is_not_written_to(self):
        for name in ("real", "victim"):
            Path(name).write_text(name)
        Path("real").chmod(0o600)
        os.symlink("real", "last")
        os.symlink("victim", "real.new")
        prof(*JSON, spinner("spin"), 0.15)
        self.assertTrue(Path("last").is_symlink() and windows("real"))
        self.assertEqual(Path("real").stat().st_mode & 0o777, 0o600)
        self.assertEqual(Path("victim").read_text(), "victim")

    @needs_root
    def test_the_link_of_another_user_is_refused(self):
        os.symlink("victim", "last")
        os.lchown("last", 1, 1)
        self.assert_error(prof(*KEEP, "true", status=125), "another user")

    def test_what_cannot_be_done_is_refused_before_the_start(self):
        for words in ("-o last", "--interval 1", "--interval 1 -o -"):
            result = prof("run", "--keep", 2, *words.split(), "true", status=2)
            self.assert_error(result, "give --interval and -o FILE")
        os.mkfifo("fifo")
        for path, cause in (("fifo", "regular"), ("no/last", "No such"), ("x" * 252, "too long")):
            self.assert_error(prof(*KEEP, "-o", path, "touch", "ran", status=125), cause)
        self.assertEqual(os.listdir(), ["fifo"])

    def test_record_points_to_run(self):
        for option in ("--keep", "--interval"):
            self.assert_error(prof("record", option, 2, "true", status=2), "prof run --interval")
