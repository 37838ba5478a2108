"""Flame graphs and JSON, and names that try to break out of each format."""

import json
import random
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter
from typing import NamedTuple

from perf_data import KERNEL, PerfData
from pprof_data import PprofData
from split import source_line
from support import FLAT, PROGRAMS, Case, build, counts, folded, needs_root
from support import perf, prof, recording, report, run, spinner

SVG = "{http://www.w3.org/2000/svg}"
XHTML = "http://www.w3.org/1999/xhtml"
NARROW = "[too narrow]"


class Frame(NamedTuple):
    stack: tuple[str, ...]
    left: float
    width: float
    colour: str
    text: str
    tooltip: list[str]


def flame(*words):
    """The frames, each with the stack that its place in the picture gives it."""
    page = ElementTree.fromstring(prof("report", "--format", "flame", *words).stdout)
    frames, rows = [], {}
    for element in page.find(SVG + "g"):
        left, y, width = (float(element.get(key).rstrip("%")) for key in ("x", "y", "width"))
        assert 0 < y < int(page.get("height"))
        tooltip = element.findtext(SVG + "title").split("\n")
        below = [f for f in rows.get(y + 16, []) if f.left < left + width / 2 < f.left + f.width]
        stack = (*below[0].stack, tooltip[0]) if frames else ()
        text = element.findtext(SVG + "text")
        frames.append(Frame(stack, left, width, element.get("fill"), text, tooltip))
        rows.setdefault(y, []).append(frames[-1])
    return frames


def document(*words):
    line, rest = prof("report", "--format", "json", *words).stdout.split("\n")
    assert not rest
    return json.loads(line)


def words_program():
    return recording("-g", "-e", "cpu-clock:u", build("words.cc", "-g"), 3)


def split_program():
    """All its samples fit in the ring, as perf would leave lost ones out of its shares."""
    return recording("--call-graph", "fp", "-e", "cpu-clock:u", build("split.c", "-g"), 0.3)


def with_losses():
    data = PerfData()
    data.exec(1, "app")
    data.map(1, 0x1000, 0x1000, "/app")
    data.kernel(0xFFFF0000)
    data.sample(1, 0x1010, period=5000)
    data.sample(1, 0x1020, callers=[0x9999], period=3000)
    data.sample(1, 0xFFFF0010, mode=KERNEL, period=2000)
    data.lost(7)
    data.throttle()
    return data.save()


class Flame(Case):
    def test_frames_stand_on_their_callers_and_are_as_wide_as_their_samples(self):
        words = ("-i", words_program())
        expected = Counter()
        for stack, samples in folded(prof("report", "--format", "folded", *words).stdout).items():
            for depth in range(len(stack) + 1):
                expected[stack[:depth]] += samples
        found = Counter()
        for frame in flame(*words, "--percent-limit", 0):
            found[frame.stack] += round(frame.width * expected[()] / 100)
        self.assertEqual(found, expected)
        self.assertTrue(any("<" in stack[-1] for stack in found if stack))

    def test_a_tooltip_has_perfs_share_and_the_line_and_the_name_needs_no_script(self):
        samples = counts(perf("report", "-i", split_program(), *FLAT, "-g", "none").stdout, -1)
        share = 100 * samples["[.] sixty"] / samples.total()
        frames = [frame for frame in flame("-i", split_program()) if frame.text == "sixty"]
        frame = max(frames, key=lambda frame: frame.width)
        self.assertAlmostEqual(float(frame.tooltip[1].partition("%")[0]), share, delta=1)
        self.assertEqual(frame.tooltip[2:], ["user, split", source_line("sixty")])

    def test_user_kernel_and_inlined_frames_differ_in_colour(self):
        frames = flame("-i", with_losses()) + flame("-i", split_program(), "--inline")
        frames += flame("-i", recording("-g", "-e", "cpu-clock:u", spinner("hot")), "--inline")
        kinds = {(f.tooltip[2].split(",")[0], f.colour) for f in frames if len(f.tooltip) > 2}
        self.assertEqual(sorted(kind for kind, _ in kinds), ["inlined", "kernel", "user"])
        self.assertEqual(len({colour for _, colour in kinds}), 3)

    @needs_root
    def test_waiting_has_its_own_frame_and_colour(self):
        path = recording("--off-cpu", "sleep", 0.5)
        waits = [frame for frame in flame("-i", path) if frame.stack[:2] == ("sleep", "[off-cpu]")]
        self.assertGreater(waits[0].width, 50)
        self.assertEqual({f.colour for f in waits if len(f.tooltip) > 2}, {"#88bbee"})
        (event, *_) = document("-i", path)["events"]
        asleep = sum(row["self"] for row in event["rows"] if row["context"] == "off-cpu")
        self.assertTrue(0.45e9 < asleep <= event["off_cpu"])

    def test_rare_frames_become_one_and_are_not_their_callers_own_time(self):
        data = PerfData()
        data.exec(1, "app")
        data.map(1, 0x10000, 0x10000, "/app")
        for i in range(5000):
            data.sample(1, 0x11000 + i, callers=[0x10011])
        data.sample(1, 0x10010, period=5000 * 3000)
        found = [(frame.text, frame.width) for frame in flame("-i", data.save())]
        self.assertEqual(found, [("all", 100), ("app", 100), ("app+0x10", 100), (NARROW, 25)])

    def test_the_page_stays_small_however_many_frames_and_names_are_not_drawn(self):
        for stacks, padding in ((30000, 0), (3000, 1000)):
            data = PprofData()
            calls = [data.location(i, data.function(f"f{i}" + "x" * padding)) for i in range(3000)]
            chance = random.Random(1)
            for i in range(stacks):
                data.sample([*chance.sample(calls, 5), calls[i % 3000]])
            page = prof("report", data.save(), "--format", "flame").stdout
            self.assertTrue(200_000 < len(page) < 1 << 20, len(page))

    def test_every_colour_is_in_the_legend(self):
        words = ("-i", with_losses(), "--percent-limit", 25)
        page = ElementTree.fromstring(prof("report", "--format", "flame", *words).stdout)
        legend = {key.get("fill"): key.findtext(SVG + "text") for key in page.findall(SVG + "svg")}
        found = {legend[frame.colour] for frame in flame(*words)}
        self.assertEqual(found, {"user", "not code", "too narrow"})

    def test_nothing_is_fetched(self):
        page = prof("report", "-i", split_program(), "--format", "flame").stdout
        found = re.findall(r"\w+://[^']*|href|src=|url\(|@import", page)
        self.assertEqual(found, [SVG[1:-1], XHTML])

    def test_windows_cannot_share_a_page(self):
        result = prof("run", "--interval", 1, "--format", "flame", "true", status=2)
        self.assert_error(result, "format")

    def test_an_empty_profile_is_a_valid_page(self):
        self.assertEqual(flame("-i", PerfData().save()), [])


class Json(Case):
    def test_rows_have_perfs_counts(self):
        expected = counts(perf("report", "-i", split_program(), *FLAT, "-g", "none").stdout)
        (event,) = document("-i", split_program())["events"]
        found = {(row["comm"], row["dso"], "[.] " + row["sym"]): row for row in event["rows"]}
        for name in ("sixty", "thirty", "ten"):
            key = ("split", "split", "[.] " + name)
            self.assertEqual(found[key]["samples"], expected[key])
        self.assertEqual(event["samples"], expected.total())
        self.assertEqual(sum(row["self"] for row in event["rows"]), event["total"])
        self.assertGreater(found["split", "split", "[.] main"]["children"], 0.9 * event["total"])

    def test_totals_losses_and_cut_stacks(self):
        self.assertEqual(
            document("-i", with_losses(), "-s", "pid,cpu", "--no-children"),
            {
                "version": 1, "lost": 7, "throttled": 1,
                "events": [{
                    "name": "cpu-clock", "unit": "ns", "samples": 10, "total": 17000,
                    "kernel": 2000, "idle": 0, "off_cpu": 0, "cut": 3000,
                    "pruned": 0, "left_out": 0, "unsampled": 7000,
                    "rows": [{
                        "percent": 58.82, "samples": 3, "self": 10000,
                        "comm": "app", "pid": 1, "cpu": 0,
                    }, {
                        "percent": 41.18, "samples": 7, "self": 7000,
                        "comm": "[unknown]", "pid": None, "cpu": 0,
                    }],
                }],
            },
        )  # fmt: skip

    def test_lines_are_numbers_and_missing_ones_are_null(self):
        (event,) = document("-i", split_program(), "-s", "srcline", "--no-children")["events"]
        top = event["rows"][0]
        lines = (PROGRAMS / top["file"]).read_text().splitlines()
        self.assertEqual(lines[top["line"] - 1], "BURNER(sixty)")
        top = document("-i", with_losses(), "-s", "srcline")["events"][0]["rows"][1]
        self.assertEqual((top["sym"], top["file"], top["line"]), ("app+0x10", None, None))

    def test_a_commands_own_output_stays_out_of_the_document(self):
        result = prof("run", "--format", "json", "--", "echo", "hello")
        self.assertEqual(json.loads(result.stdout)["version"], 1)
        self.assertIn("hello", result.stderr)


class HostileNames(Case):
    # Each as it is, and as it must be shown. A command has 15 bytes.
    NAMES = {
        b'</script>&"': '</script>&"',
        b"]]><a b='\\": "]]><a b='\\",
        b"\x1b[2J;a\nb %s": r"\x1b[2J;a\x0ab %s",
        b"\xff\xc2\x9b\xef\xbf\xbe\xc3\xa9\xe2": r"\xff\xc2\x9b\xef\xbf\xbeé\xe2",
    }

    def capture(self, name):
        """NAME is the command, the function, and but for slashes the file."""
        program = self.folder / name.replace(b"/", b"").decode(errors="surrogateescape")
        plain = spinner("x" * len(name), "-g0")
        program.write_bytes(plain.read_bytes().replace(b"x" * len(name) + b"\0", name + b"\0"))
        symbol = re.search(r"(\w+) t x+\n", run("nm", plain).stdout)[1]
        data = PerfData()
        data.exec(1, name)
        data.map(1, 0x100000, 0x10000, bytes(program))
        data.sample(1, 0x100000 + int(symbol, 16))
        return data.save()

    def test_they_stay_text_in_every_format_and_through_pprof(self):
        for name, shown in self.NAMES.items():
            prof("report", "-i", self.capture(name), "--format", "pprof", "-o", "profile")
            for path in ("perf.data", "profile"):
                with self.subTest(shown, path=path):
                    self.check(path, shown)

    def check(self, path, shown):
        (row,) = document("-i", path)["events"][0]["rows"]
        self.assertEqual([row[key] for key in ("comm", "sym")], [shown, shown])
        self.assertEqual(row["dso"], shown.replace("/", ""))
        self.assertEqual([frame.text for frame in flame("-i", path)], ["all", shown, shown])
        stacks = folded(prof("report", "-i", path, "--format", "folded").stdout)
        self.assertEqual(stacks, {(shown.replace(";", r"\x3b"),) * 2: 1})
        self.assertEqual(counts(report(path), 0), {shown.replace('"', r"\x22"): 1})
        for words in (("report", path), ("script", "-i", "perf.data"), ("diff", path, path)):
            result = prof(*words)
            self.assertIn(shown, result.stdout)
            self.assertTrue(re.sub("[\n\t]", "", result.stdout + result.stderr).isprintable())

    def test_no_separated_field_starts_a_formula(self):
        self.capture(b"=cmd")
        data = PerfData()
        data.exec(1, "@app")
        data.map(1, 0x1000, 0x1000, "/absent/-lib")
        data.sample(1, 0x1010)
        for path, expected in (
            ("perf.data", (r"\x3dcmd",) * 3),
            (data.save(self.folder / "unnamed"), (r"\x40app", r"\x2dlib", r"\x2dlib+0x10")),
        ):
            self.assertEqual(counts(report(path, "-s", "comm,dso,srcline")), {expected: 1})
