"""Files of `perf record -z`: perf's own, and crafted ones with cuts and damage at chosen places."""

import re
import struct
from pathlib import Path

from perf_data import COMPRESSED, COMPRESSED2, ROUND, PerfData, zstd_block
from support import PROF, SANITIZED, Case, header, perf, prof, run, spinner

SCRIPT = ("script", "-F", "tid,time,period,ip")


def shuffled() -> PerfData:
    """Each round has two CPUs' samples, whose times alternate."""
    data = PerfData()
    data.exec(1, "app")
    data.map(1, 0x1000, 0x1000, "/no/app")
    for _ in range(5):
        start = data.time
        for cpu in (0, 1):
            data.time = start + 500 * cpu
            for i in range(20):
                data.sample(1, 0x1000 + i, [0x1800] * i, cpu=cpu, period=i + 1)
        data.end_round()
    return data


class Recorded(Case):
    def test_samples_are_those_that_perf_finds_in_both_forms(self):
        words = ("script", "-G", "-F", "tid,time,period,event")
        # A small ring wraps in the middle of records.
        for options in (["-z"], ["--compression-level=9", "--call-graph=dwarf,1024", "-m16"]):
            for output in ("perf.data", "-"):
                with self.subTest(options=options, output=output):
                    command = ("-Ne", "cpu-clock", "-o", output, spinner("hot"), 0.1)
                    piped = perf("record", *options, *command, text=False).stdout
                    ours = prof(*words, "-i", output, input=piped)
                    theirs = perf(*words, "-i", output, input=piped)
                    self.assertEqual(ours.stdout.split(), theirs.stdout.split())
                    self.assertGreater(ours.stdout.count("cpu-clock"), 10)
                    self.assertNotRegex(ours.stderr, "damaged|left out")
        self.assertIn(" hot\n", prof("report", "-s", "sym").stdout)


class Crafted(Case):
    def test_the_stream_may_be_cut_anywhere(self):
        expected = prof(*SCRIPT, "-i", shuffled().save()).stdout
        self.assertEqual(len(re.findall(r"\d:", expected)), 200)
        for kind in (COMPRESSED, COMPRESSED2):
            for piece in (1, 7, 100, 60000):
                data = shuffled()
                data.compress(kind, piece)
                path = data.save()
                for source, piped in ((path, b""), ("-", path.read_bytes())):
                    result = prof(*SCRIPT, "-i", source, input=piped)
                    self.assertEqual(result.stdout, expected, (kind, piece))
                    self.assertNotIn("damaged", result.stderr)

    def test_plain_records_may_stand_before_and_among_compressed_ones(self):
        data, plain = PerfData(), PerfData()
        for i in range(9):
            plain.sample(1, 0x1000 + i)
            if i % 2:
                data.piece(COMPRESSED, run("zstd", input=plain.parts[-1], text=False).stdout)
            else:
                data.parts.append(plain.parts[-1])
        ours, expected = (prof(*SCRIPT, "-i", each.save()).stdout for each in (data, plain))
        self.assertEqual(ours, expected)
        self.assertEqual(len(re.findall(r"\d:", ours)), 9)

    def test_damage_keeps_what_came_before_and_is_reported(self):
        whole = shuffled().parts[-2]
        for name, bad in {
            "reserved kind of block": b"\6\0\0",
            "half a record": zstd_block(whole[:20]),
            "record without a size": zstd_block(bytes(8)),
            "compressed twice": zstd_block(struct.pack("=IHH", COMPRESSED, 0, 8)),
            "window of 1 TiB": b"\1\0\0\x28\xb5\x2f\xfd\0\xf0" + zstd_block(whole),
            "size past its record": None,
        }.items():
            with self.subTest(name):
                data = shuffled()
                data.compress(COMPRESSED2, 500)
                if bad:
                    data.piece(COMPRESSED2, bad)
                else:
                    data.record(COMPRESSED2, 0, struct.pack("=QQ", 9, 0))
                result = prof(*SCRIPT, "-i", data.save())
                self.assertEqual(len(re.findall(r"\d:", result.stdout)), 200)
                self.assertIn("perf.data: cut short or damaged", result.stderr)

    def test_memory_does_not_follow_the_unpacked_size(self):
        data, packed = PerfData(), PerfData()
        for _ in range(40):
            del data.parts[:]
            for _ in range(200):
                data.sample(1, 0x1000)
                # A kind of record that the kernel has, and that says nothing about code.
                data.event(11, 0, 1, bytes(4000))
            frame = run("zstd", "-1", input=b"".join(data.parts), text=False).stdout
            packed.piece(COMPRESSED, frame)
            packed.record(ROUND, 0, b"")
        # The sanitisers need far more for themselves.
        limit = () if SANITIZED else ("prlimit", f"--data={12 << 20}")
        result = run(*limit, PROF, "report", "-i", packed.save(Path("z.data")))
        self.assertEqual(header(result.stdout, "Event count (approx.)"), 8000 * 1000)
