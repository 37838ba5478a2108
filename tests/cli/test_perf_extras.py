"""What perf can record and prof cannot: it is read, or named as left out."""

import re
import struct

from perf_data import CHAIN_MARKS, KERNEL, SAMPLE, USER, PerfData
from support import Case, folded, perf, prof, spinner

DEFERRED, DEFERRED_MARK = 22, 2**64 - 640
TEXT = 0xFFFFFFFF81000000


def record(*words: str) -> None:
    perf("record", "-N", "-o", "perf.data", *words, "--", spinner("hot"), 0.1)


class Groups(Case):
    def test_each_member_has_the_samples_and_periods_that_perf_gives_it(self) -> None:
        for events in ("{cpu-clock,task-clock,faults}:S", "cpu-clock:S"):
            with self.subTest(events):
                record("-e", events)
                words = ("script", "-i", "perf.data", "-F", "tid,time,period,event")
                self.assertEqual(prof(*words).stdout.split(), perf(*words).stdout.split())
                self.assertEqual(prof(*words).stderr, "")

    def test_each_member_has_a_table(self) -> None:
        record("-e", "{cpu-clock,task-clock}:S")
        texts = prof("report").stdout, perf("report", "--stdio", "--no-group").stdout
        ours, theirs = (re.findall(r"Event count \(approx.\): (\d+)", text) for text in texts)
        self.assertEqual(len(ours), 2)
        self.assertEqual(ours, theirs)


class Deferred(Case):
    def setUp(self) -> None:
        super().setUp()
        self.data = PerfData()
        self.data.kernel(TEXT)
        for pid in (1, 2):
            self.data.exec(pid, f"p{pid}")
            self.data.map(pid, 0x1000, 0x1000, "/no/app")

    def sample(self, pid: int, cookie: int, ip: int = TEXT) -> None:
        kernel = [CHAIN_MARKS[KERNEL], ip] if ip == TEXT else []
        chain = [*kernel, DEFERRED_MARK, cookie]
        fields = (ip, pid, pid, self.data.time, 0, 1000, len(chain), *chain)
        body = struct.pack(f"=QiiQQQQ{len(chain)}Q", *fields)
        self.data.record(SAMPLE, KERNEL if kernel else USER, body)

    def frames(self, pid: int, cookie: int, *chain: int) -> None:
        body = struct.pack(f"=QQ{len(chain)}Q", cookie, len(chain), *chain)
        self.data.event(DEFERRED, USER, pid, body)

    def test_user_frames_join_their_samples_however_late_they_come(self) -> None:
        self.sample(1, 7)
        self.sample(1, 7)
        for cookie in range(7, 3007):
            self.sample(2, cookie, 0x1030)
            self.frames(2, cookie, 0x1030, 0x1041)
            self.data.end_round()
        self.frames(1, 7, 0x1010, 0x1021)
        path = self.data.save()
        for source, options in ((path, {}), ("-", {"input": path.read_bytes()})):
            result = prof("report", "-i", source, "--format", "folded", **options)
            self.assertEqual(
                {stack[:3]: count for stack, count in folded(result.stdout).items()},
                {("p1", "app+0x20", "app+0x10"): 2, ("p2", "app+0x40", "app+0x30"): 3000},
            )
            self.assertNotIn("deferred", result.stderr)
        times = prof("script", "-F", "time").stdout.split()
        self.assertEqual(times, sorted(times))

    def test_a_sample_whose_frames_never_come_is_kept_and_said_to_be_cut(self) -> None:
        self.sample(1, 7, 0x1010)
        for _ in range(3):
            self.data.end_round()
        result = prof("report", self.data.save(), "--format", "folded")
        self.assertEqual(folded(result.stdout), {("p1", "[cut]", "app+0x10"): 1})
        self.assertIn("deferred user frames of 1 samples", result.stderr)


class LeftOut(Case):
    def test_what_perf_was_asked_to_add_is_named(self) -> None:
        for flag, name in {
            "--data": "data addresses",
            "--weight": "access costs",
            "--intr-regs": "registers",
            "--code-page-size": "page sizes",
        }.items():
            with self.subTest(flag):
                record("-e", "cpu-clock", flag)
                self.assertIn(f"only perf shows: {name}\n", prof("report").stderr)

    def test_call_stacks_bring_no_such_warning(self) -> None:
        for method in ("fp", "dwarf"):
            record("-e", "cpu-clock", "--call-graph", method)
            self.assertNotIn("left out", prof("report").stderr)

    def test_the_header_of_a_folder_is_not_taken_for_all_of_it(self) -> None:
        record("-e", "cpu-clock", "--threads")
        result = prof("report", "-i", "perf.data/data", status=None)
        self.assertIn("the folder's other files", result.stderr)
        self.assertNotIn("run longer", result.stderr)

    def test_hardware_trace_and_unknown_records_are_named(self) -> None:
        data = PerfData()
        data.sample(1, 0x1000)
        data.record(71, 0, bytes(40))
        data.event(50, 0, 1, b"")
        self.assertIn("hardware trace, data of an unknown kind", prof("report", data.save()).stderr)
