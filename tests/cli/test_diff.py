"""prof diff and its gate. Most captures are made up, so that their true times are known."""

import gzip
import json
import random
import re
from pathlib import Path

from perf_data import KERNEL, SAMPLE, PerfData, Switches
from pprof_data import field
from support import Case, build, needs_root, prof, recording, run

MS = 10**6
BASE = 0x100000
USUAL = {"sixty": 1200, "thirty": 600, "ten": 200}
ROW = re.compile(r"^ *(\S+)% ([-+~]) +\S+% +(\S+) +(\S+) +\S+% +\S+%  (?:\[\.\] )?(.*?) ?$", re.M)


def capture(name, times, *flags, period=MS, program=None, extra=lambda data: None):
    """Has so many milliseconds in each function of split.c, as built with FLAGS."""
    built = build("split.c", *flags)
    symbols = re.findall(r"(\w+) t (\S+)", run("nm", built).stdout)
    addresses = {symbol: int(address, 16) for address, symbol in symbols}
    data = PerfData()
    data.exec(1, "split")
    data.map(1, BASE, BASE, str(program or built))
    for function, time in times.items():
        for _ in range(round(time * MS / period)):
            data.sample(1, BASE + addresses[function], period=period)
    extra(data)
    return data.save(Path(name))


def timed(name, times, seconds):
    """A pprof file of such a capture, which says that it took so long."""
    words = ("report", capture(name, times), "--format", "pprof")
    profile = gzip.decompress(prof(*words, text=False).stdout)
    Path(name).write_bytes(profile + field(10, round(seconds * 1000 * MS)))
    return name


def waiter(name, running, waiting):
    """As --off-cpu records a thread that runs, then waits, for so many milliseconds."""
    data = Switches()
    data.exec(1, "app")
    data.map(1, 0x1000, 0x1000, "/absent/app")
    for _ in range(running):
        data.time += MS - 1000
        data.tick(1)
    data.leave(1)
    data.pass_time(waiting)
    data.arrive(1)
    return data.save(Path(name))


def document(*words, **options):
    line, rest = prof("diff", "--format", "json", *words, **options).stdout.split("\n")
    assert not rest
    return json.loads(line)


def scaled(factor):
    return {function: time * factor for function, time in USUAL.items()}


def diff(*words, **options):
    """For each row in order: its change, mark, old time and new time."""
    found = ROW.findall(prof("diff", *words, **options).stdout)
    return {name: (float(by), mark, float(old), float(new)) for by, mark, old, new, name in found}


def gate(*words, status):
    return prof("diff", "--fail-above", 5, *words, status=status).stderr


class Table(Case):
    def test_a_regression_comes_first_and_noise_is_marked(self):
        new = capture("new", {"sixty": 1240, "thirty": 300, "ten": 400}, "-O1")
        self.assertEqual(
            list(diff(capture("old", USUAL), new).items()),
            [
                ("[total]", (-3, "~", 2000, 1940)),
                ("ten", (10, "+", 200, 400)),
                ("thirty", (-15, "-", 600, 300)),
                ("sixty", (2, "~", 1200, 1240)),
            ],
        )

    def test_time_is_compared_whatever_the_rate_and_the_kind_of_file(self):
        prof("report", capture("new", USUAL, period=MS // 4), "--format", "pprof", "-o", "profile")
        self.assertEqual(diff(capture("old", USUAL), "profile")["ten"], (0, "~", 200, 200))

    def test_a_compilers_copies_count_as_their_function(self):
        renames = ("--redefine-sym=ten=sixty.part.0", "--redefine-sym=thirty=thirty.cold")
        run("objcopy", *renames, build("split.c"), "copies")
        rows = diff(capture("old", USUAL), capture("new", USUAL, program=self.folder / "copies"))
        self.assertEqual((rows["sixty"][3], rows["thirty"][3]), (1400, 600))

    def test_unnamed_code_is_one_row_even_if_its_file_was_renamed(self):
        old = capture("old", USUAL, program="/absent/app")
        for name, row in (("app", "[unnamed] app"), ("app-2", "[unnamed]")):
            rows = diff(old, capture("new", USUAL, "-O1", program="/absent/" + name))
            self.assertEqual(rows, dict.fromkeys(("[total]", row), (0, "~", 2000, 2000)))

    def test_idle_time_is_not_cpu_time(self):
        def idle(data):
            for _ in range(500):
                data.sample(0, 0xFFFF0010, mode=KERNEL, period=MS)

        prof("report", capture("new", USUAL, extra=idle), "--format", "pprof", "-o", "profile")
        self.assertEqual(diff("new", "profile")["[total]"], (0, "~", 2000, 2000))

    def test_idle_time_stays_out_of_a_profile_that_was_shrunk(self):
        def crowd(data):
            for pid in (*[0] * 20, *range(2, 1000)):
                data.sample(pid, 0xFFFF0010 + pid * 2654435761 % 60000, mode=KERNEL, period=MS)

        words = ("--format", "pprof", "--max-bytes", "2K", "-o", "small")
        result = prof("report", capture("whole", USUAL, extra=crowd), *words)
        self.assertIn("--max-bytes", result.stderr)
        self.assertEqual(diff("whole", "small")["[total]"], (0, "~", 2998, 2998))

    @needs_root
    def test_waiting_is_not_cpu_time(self):
        old, new = (recording("--off-cpu", "sleep", time) for time in (0.01, 0.5))
        rows = diff(old, new)
        self.assertGreater(rows["[off-cpu]"][3], 450)
        self.assertLess(sum(row[3] for name, row in rows.items() if name != "[off-cpu]"), 200)

    def test_the_sides_must_be_clear(self):
        for words in ("", "a", "a b c", "a vs", "vs a", "a vs b vs c"):
            self.assert_error(prof("diff", *words.split(), status=2), "`vs`")
        self.assert_error(prof("diff", capture("old", USUAL), "absent", status=1), "absent")

    def test_different_events_are_refused(self):
        faults = recording("-e", "page-faults:u", "-c", 1, "true")
        self.assert_error(prof("diff", capture("old", USUAL), faults, status=1), "page-faults")


class Gate(Case):
    def test_a_uniform_slowdown_fails_and_a_speedup_passes(self):
        old, new = capture("old", USUAL), capture("new", scaled(1.2))
        self.assertIn("the total grew by 20.0%", gate(old, new, status=3))
        gate(new, old, status=0)
        prof("diff", "--fail-above", 25, old, new)

    def test_a_real_slowdown_fails(self):
        old, new = (recording("-e", "cpu-clock:u", build("split.c"), time) for time in (0.2, 0.5))
        gate(old, new, status=3)

    def test_one_function_fails_it_though_another_hides_it_in_the_total(self):
        new = capture("new", {**USUAL, "sixty": 1000, "ten": 400})
        self.assertIn("ten grew by 10.0%", gate(capture("old", USUAL), new, status=3))

    def test_a_renamed_function_passes(self):
        new = capture("new", {"most": 1200, "thirty": 600, "ten": 200}, "-Dsixty=most")
        gate(capture("old", USUAL), new, status=0)

    def test_sampling_noise_alone_passes_twenty_times(self):
        chance = random.Random(1)
        for _ in range(20):
            for name in ("old", "new"):
                capture(name, {key: chance.gauss(n, n**0.5) for key, n in scaled(0.2).items()})
            self.assertIn("noise can hide", gate("old", "new", status=0))

    def test_more_captures_show_a_smaller_change_unless_they_spread(self):
        def side(name, *factors):
            return [capture(f"{name}{i}", scaled(factor)) for i, factor in enumerate(factors)]

        gate(*side("old", 1), "vs", *side("new", 1.08), status=0)
        gate(*side("old", 1, 1, 1), "vs", *side("new", 1.08, 1.08, 1.08), status=3)
        gate(*side("old", 0.8, 1, 1.2), "vs", *side("new", 0.88, 1.08, 1.28), status=0)

    def test_an_empty_or_lossy_capture_never_passes(self):
        good = capture("good", USUAL)
        Path("cut").write_bytes(good.read_bytes()[:-100])
        for bad, cause in (
            (capture("empty", {}), "too few"),
            (capture("tiny", {"ten": 3}), "too few"),
            (capture("lossy", USUAL, extra=lambda data: data.lost(1)), "lost"),
            (capture("throttled", USUAL, extra=PerfData.throttle), "lost"),
            (capture("damaged", USUAL, extra=lambda data: data.record(SAMPLE, 0, b"")), "lost"),
            ("cut", "lost"),
        ):
            for words in ((good, bad), (bad, good), (good, "vs", bad, good)):
                self.assertRegex(gate(*words, status=1), f"{bad}: has {cause}")
            prof("diff", good, bad)
        self.assertIn("too few", gate(good, good, "--comms", "absent", status=1))

    def test_a_lower_rate_is_not_advised_for_a_file_that_was_cut(self):
        lossy = capture("lossy", USUAL, extra=lambda data: data.lost(1))
        Path("cut").write_bytes(capture("good", USUAL).read_bytes()[:-100])
        errors = gate(lossy, "cut", status=1)
        self.assertRegex(errors, "lossy: has lost samples; .* lower -F")
        self.assertRegex(errors, "cut: has lost samples; copy or capture it again\n")


class Wall(Case):
    def test_a_run_that_only_waits_longer_fails_and_without_the_option_gets_a_warning(self):
        old, new = waiter("old", 300, 1000), waiter("new", 300, 2800)
        self.assertIn("the total grew by 138.5%", gate("--wall", old, new, status=3))
        self.assertRegex(gate(old, new, status=0), "waiting grew by 138.5%.*add --wall")
        for words in (("--wall", new, old), (new, old), (old, old)):
            self.assertNotIn("waiting", gate(*words, status=0))

    def test_the_rows_add_up_to_running_plus_waiting(self):
        prof("report", waiter("new", 200, 1200), "--format", "pprof", "-o", "profile")
        self.assertEqual(
            list(diff("--wall", waiter("old", 400, 600), "profile").items()),
            [
                ("[total]", (40, "+", 1000, 1400)),
                ("[on-cpu]", (-20, "-", 400, 200)),
                ("[off-cpu]", (60, "+", 600, 1200)),
                ("[wait] app", (60, "+", 600, 1200)),
                ("[unnamed] app", (-20, "-", 400, 200)),
            ],
        )

    def test_waiting_needs_no_samples_on_the_cpu_and_has_no_noise_from_counting(self):
        gate("--wall", waiter("old", 2, 500), waiter("new", 2, 540), status=3)

    def test_a_daemon_that_got_faster_and_so_waits_longer_passes(self):
        gate("--wall", waiter("old", 500, 500), waiter("new", 100, 900), status=0)

    def test_a_capture_that_may_hide_waiting_is_refused(self):
        new = waiter("new", 2000, 2000)
        for old in (capture("untimed", USUAL), timed("idle", USUAL, 3), timed("two", USUAL, 1)):
            self.assertIn(f"{old}: has no time off the CPU", gate("--wall", old, new, status=1))
        gate("--wall", timed("busy", USUAL, 2), new, status=3)

    def test_without_recorded_waits_a_longer_run_gets_a_warning(self):
        old, new = timed("old", scaled(0.5), 1.3), timed("new", scaled(0.5), 3.1)
        self.assertRegex(gate(old, new, status=0), "3.10 s in place of 1.30 s.*--off-cpu.*--wall")
        self.assertIn("# Duration: 1.30 s old, 3.10 s new", prof("diff", old, new).stdout)
        for words in ((new, old), (old, old), ("--per-second", old, new)):
            self.assertNotIn("waiting", gate(*words, status=0))


class PerSecond(Case):
    def test_a_longer_capture_of_the_same_load_passes_and_a_heavier_load_fails(self):
        old, new = timed("old", USUAL, 10), timed("new", scaled(3), 30)
        gate(old, new, status=3)
        gate("--per-second", old, new, status=0)
        heavy = timed("heavy", scaled(0.75), 5)
        self.assertIn("the total grew by 50.0%", gate("--per-second", old, heavy, status=3))

    def test_each_capture_is_divided_by_its_own_duration(self):
        old = (timed("short", USUAL, 10), timed("long", scaled(2), 20))
        rows = diff("--per-second", *old, "vs", timed("new", {**USUAL, "ten": 500}, 10))
        self.assertEqual((rows["ten"], rows["sixty"]), ((15, "+", 20, 50), (0, "~", 120, 120)))

    def test_a_capture_of_unknown_length_is_refused(self):
        words = ("--per-second", timed("old", USUAL, 10), capture("new", USUAL))
        self.assertIn("new: does not say how long", gate(*words, status=1))


class Json(Case):
    def test_it_has_the_table_and_names_what_fails_the_gate(self):
        new = capture("new", {"sixty": 1240, "thirty": 300, "ten": 400})
        found = document("--fail-above", 5.5, timed("old", USUAL, 4), new, status=3)
        keys = ("kind", "name", "old", "new", "change_percent", "trend", "regression")
        self.assertEqual(
            [tuple(row[key] for key in keys) for row in found.pop("rows")],
            [
                ("user", "ten", 200 * MS, 400 * MS, 10, "grew", True),
                ("user", "thirty", 600 * MS, 300 * MS, -15, "shrank", False),
                ("user", "sixty", 1200 * MS, 1240 * MS, 2, "noise", False),
            ],
        )
        noise = round(100 * 3 * (2000 + 1940) ** 0.5 / 2000, 2)
        total = dict(old=2000 * MS, new=1940 * MS, change_percent=-3, noise_percent=noise)
        total.update(trend="noise", regression=False)
        self.assertEqual((found.pop("total"), found.pop("on_cpu")), (total, total))
        self.assertEqual(found.pop("off_cpu")["new"], 0)
        self.assertEqual(
            found.pop("captures"),
            [
                dict(path="old", side="old", samples=2000, duration_ns=4000 * MS, flaw=None),
                dict(path="new", side="new", samples=1940, duration_ns=None, flaw=None),
            ],
        )
        rest = dict(version=1, event="cpu-clock", unit="ns", wall=False, per_second=False)
        self.assertEqual(found, dict(rest, fail_above=5.5, verdict="regression"))

    def test_the_verdict_follows_the_status(self):
        good, empty = capture("good", USUAL), capture('em"pty', {})
        self.assertIsNone(document(good, good)["verdict"])
        self.assertEqual(document("--fail-above", 5, good, good)["verdict"], "pass")
        found = document("--fail-above", 5, empty, good, status=1)
        self.assertEqual(found["verdict"], "unfit")
        flaws = [(each["path"], each["flaw"]) for each in found["captures"]]
        self.assertEqual(flaws, [('em"pty', "few_samples"), ("good", None)])

    def test_waits_are_rows_of_their_own_kind(self):
        found = document("--wall", waiter("old", 100, 100), waiter("new", 100, 300))
        rows = [(row["kind"], row["name"], round(row["new"] / MS)) for row in found["rows"]]
        self.assertEqual(rows, [("wait", "app", 300), ("unnamed", "app", 100)])

    def test_other_formats_are_refused(self):
        self.assert_error(prof("diff", "--format", "flame", "a", "b", status=2), "text or json")
