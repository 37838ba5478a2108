"""The board edition captures on a board, and the full one reads the result on this machine."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from shared import Job, SharedBoot, on_boards
from toolchain import ROOT, SCRATCH

SOURCE = "mangled_split.c"
SHARES = {"engine::Mixer<double>::stir": 60, "engine::pour": 30, "wipe": 10}
MANGLED = {"_ZN6engine5MixerIdE4stirEd", "_ZN6engine4pourEd", "_Z4wiped"}
BY_LINE = "-q -n --field-separator | --no-children --dsos app -s sym,srcline".split()
SAMPLE = "-g -F 200 -- ./app 170"
GLANCE = "-g -F 200 -- ./app 30"  # where no share is judged


def rows(report):
    """The samples of each function and line."""
    fields = [[field.strip() for field in line.split("|")] for line in report.splitlines() if line]
    return {(name.removeprefix("[.] "), line): int(count) for _, count, name, line in fields}


@on_boards("armv7", "mipsel", "armv7_on_aarch64")
class BoardEdition(SharedBoot):
    @classmethod
    def program(cls):
        return cls.board.tools.compile(SOURCE, "-O2", "-g", "-static", f"-I{ROOT}", name="app")

    @classmethod
    def job(cls):
        steps = {
            "text": f"./small run {GLANCE}",
            "serial": f"./small run --serial {SAMPLE}",
            "pprof": f"./small run --format pprof -o app.pb.gz {SAMPLE}",
            "record": f"./small record {SAMPLE}",
            "full reads": "prof report " + " ".join(f"'{word}'" for word in BY_LINE),
            "full runs": "prof run " + " ".join(f"'{word}'" for word in BY_LINE) + f" {GLANCE}",
        }
        files = {"small": cls.board.tools.prof("board"), "app": cls.program()}
        return Job(steps, files, fetch=["app.pb.gz", "perf.data"])

    def on_host(self, step, *words, symfs=True):
        root = Path(tempfile.mkdtemp(dir=SCRATCH))
        copy = root / self.folder()[1:] / "app"
        copy.parent.mkdir(parents=True)
        if symfs:
            copy.write_bytes(self.program().read_bytes())
        log = self.output_of(step).encode()
        files = {"pprof": "app.pb.gz", "record": "perf.data"}
        (root / "in").write_bytes(self.result.files[files[step]] if step in files else log)
        command = [os.environ["PROF"], "report", "-i", root / "in", "--symfs", root, *words]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_its_own_report_has_the_mangled_names(self):
        self.assertLessEqual(MANGLED, set(re.findall(r"_Z\w+", self.output_of("text"))))

    def test_the_host_finds_the_split_with_the_full_editions_names_and_lines(self):
        def hottest_lines(found):
            return {max((row for row in found if row[0] == name), key=found.get) for name in SHARES}

        for step in ("serial", "pprof", "record"):
            with self.subTest(step):
                found, samples = rows(self.on_host(step, *BY_LINE)), Counter()
                for (name, _), count in found.items():
                    samples[name] += count
                total = sum(samples[name] for name in SHARES)
                for name, share in SHARES.items():
                    self.assertAlmostEqual(100 * samples[name] / total, share, None, found, 5)
                expected = hottest_lines(rows(self.output_of("full runs")))
                self.assertEqual(hottest_lines(found), expected)

    def test_the_same_samples_give_the_same_report_as_the_full_edition_on_the_board(self):
        self.assertIn("engine::pour", self.output_of("full reads"))
        self.assertEqual(self.on_host("record", *BY_LINE), self.output_of("full reads"))

    def test_its_stacks_reach_main(self):
        for step in ("serial", "pprof", "record"):
            stacks = self.on_host(step, "--format", "folded")
            for name in SHARES:
                callers = re.findall(rf"([^;\n]*);{re.escape(name)}[; ]", stacks)
                self.assertEqual(set(callers), {"main"}, stacks)

    def test_the_host_demangles_without_the_boards_files(self):
        report = self.on_host("serial", *BY_LINE, symfs=False)
        self.assertLessEqual(set(SHARES), {name for name, _ in rows(report)})
