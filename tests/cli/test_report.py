"""The report's rows, trees and formats."""

import functools
import os
import pty
import random
import re
import struct
from collections import Counter
from pathlib import Path

from perf_data import LOST, PerfData
from pinning import one_cpu
from support import FLAT, PROF, SANITIZED, Case, build, counts, folded, header, new_folder
from support import perf, prof, recording, report, rows, run, samples_under, spinner, symbols

ROOMS = "north,east,south,west"


@functools.cache
@one_cpu()
def for_both(*words):
    """A recording that tells of no lost samples, which only prof would count in the whole."""
    data, path = bytearray(recording(*words).read_bytes()), new_folder() / "perf.data"
    at, length = struct.unpack_from("=QQ", data, 40)
    end = at + length
    while at < end:
        kind, _, size = struct.unpack_from("=IHH", data, at)
        if kind == LOST:
            struct.pack_into("=Q", data, at + 16, 0)
        at += size
    path.write_bytes(data)
    return path


def maze():
    return for_both("-g", "-e", "cpu-clock:u", "-F", 4000, build("maze.c"), 0.2, 3)


def family():
    return recording("--call-graph", "fp", "-e", "cpu-clock:u", build("family.c"), 0.06, "fork")


def sections(text):
    """For each row of ROOMS its shares, and the lines of its tree in any order."""
    found = {}
    for row in re.split(r"(?m)^(?= +[\d.]+% .*\[\.\])", text)[1:]:
        first, *tree = row.splitlines()
        words = first.split()
        if words[-1] in ROOMS.split(","):
            names = [line.strip(" |-") for line in tree]
            found[words[-1]] = words, sorted(n for n in names if n.endswith((*ROOMS.split(","),)))
    return found


class Table(Case):
    def test_sort_keys_give_perfs_counts(self):
        for keys in ("comm", "dso", "cpu", "dso,comm", "comm,cpu"):
            with self.subTest(keys):
                words = ("report", "-i", family(), *FLAT, "-g", "none", "-s", keys)
                self.assertEqual(counts(prof(*words).stdout), counts(perf(*words).stdout))

    def test_pid_sums_a_processes_threads_and_tid_keeps_them_apart(self):
        lines = perf("script", "-i", family(), "-F", "pid,tid").stdout.split()
        for column, key in enumerate(("pid", "tid")):
            found = Counter()
            for task, samples in counts(report(family(), "-s", key), 0).items():
                found[task.partition(":")[0]] += samples
            self.assertEqual(found, Counter(line.split("/")[column] for line in lines))
            self.assertEqual(len(found), 2 + column)

    def test_filters_keep_their_rows_and_shares_of_the_whole(self):
        whole = rows(report(family()))
        for option, column, value in (
            ("--comms", 0, "worker"),
            ("--dsos", 1, "family"),
            ("--symbols", 2, "in_child,in_parent"),
        ):
            kept = [row for row in whole if row.keys[column].split()[-1] in value.split(",")]
            self.assertTrue(kept)
            self.assertEqual(rows(report(family(), option, value)), kept)

    def test_a_full_path_picks_one_of_two_objects_with_the_same_name(self):
        first, other = spinner("first", name="app"), spinner("other", name="app")
        path = recording(first, 0.03, other, 0.03)
        self.assertLessEqual({"first", "other"}, set(symbols(report(path, "--dsos", "app"))))
        for verb in ("report", "script"):
            text = prof(verb, path, "--dsos", first).stdout
            self.assertIn("first", text)
            self.assertNotIn("other", text)

    def test_filters_by_number(self):
        for key in ("pid", "tid", "cpu"):
            top = rows(report(family(), "-s", key))[0]
            number = top.keys[0].partition(":")[0]
            self.assertEqual(counts(report(family(), f"--{key}", number)).total(), top.samples)

    def test_a_filter_that_lets_nothing_through_says_so(self):
        for option in ("--comms", "--dsos", "--symbols"):
            for form in ("text", "folded"):
                with self.subTest(option=option, form=form):
                    result = prof("report", family(), option, "absent", "--format", form)
                    self.assertIn(option, result.stderr)

    def test_a_percent_limit_drops_lighter_rows(self):
        whole = rows(report(family()))
        kept = rows(report(family(), "--percent-limit", 15))
        self.assertEqual(kept, [row for row in whole if row.percent >= 15])

    def test_the_columns_are_perfs(self):
        for options in ([], ["--no-children"], ["-n"], ["-s", "sym,dso"]):
            with self.subTest(options):
                words = ("report", "-i", maze(), "--stdio", "-g", "none", *options)
                pattern = r"(?m)^(?:# (?:Children|Overhead).*|.*\[\.\] north.*)$"
                ours, theirs = (re.findall(pattern, tool(*words).stdout) for tool in (prof, perf))
                self.assertEqual(len(ours), 2)
                self.assertEqual([s.split() for s in ours], [s.split() for s in theirs])

    def test_a_report_fits_80_columns(self):
        text = prof("report", maze(), "--symbols", ROOMS).stdout
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_an_empty_capture_says_what_to_do(self):
        self.assertIn("no samples", prof("run", "-F", 1, "true").stderr)

    def test_the_output_file_gets_what_stdout_would(self):
        Path("out").write_text("longer than the report\n" * 10000)
        self.assertEqual(prof("report", family(), "-o", "out").stdout, "")
        self.assertEqual(Path("out").read_text(), prof("report", family()).stdout)


class Trees(Case):
    def test_trees_have_perfs_branches_and_shares(self):
        for options in (
            [],
            ["--no-children"],
            ["--no-children", "-g", "graph,0,caller"],
            ["--no-children", "-g", "graph,3,callee"],
            ["--no-children", "-g", "flat,0,callee"],
        ):
            with self.subTest(options):
                words = ("report", "-i", maze(), "--stdio", *options)
                ours, theirs = sections(prof(*words).stdout), sections(perf(*words).stdout)
                self.assertEqual(len(ours), 4)
                self.assertEqual(ours, theirs)

    def test_a_tree_is_drawn_as_perf_draws_it(self):
        path = for_both("-g", "-e", "cpu-clock:u", build("split.c"), 0.3)
        words = ("report", "-i", path, "--stdio", "-g", "graph,3,caller")
        ours, theirs = (
            re.search(r"(?s)\] main\n(.*?)\n\n", re.sub(" +\n", "\n", tool(*words).stdout))[1]
            for tool in (prof, perf)
        )
        self.assertIn("--sixty", ours)
        self.assertEqual(ours, theirs)

    def test_folded_stacks_are_those_of_perf_script(self):
        expected = Counter()
        for sample in perf("script", "-i", maze(), "-F", "comm,ip,sym").stdout.split("\n\n")[:-1]:
            command, *frames = (line.split()[-1] for line in sample.splitlines())
            if frames[0] in ROOMS.split(",") and "main" in frames:
                expected[command, *reversed(frames[: frames.index("main") + 1])] += 1
        stacks = folded(prof("report", maze(), "--format", "folded").stdout)
        inside = [stack for stack in stacks if stack[-1] in ROOMS.split(",") and "main" in stack]
        found = {stack[:1] + stack[stack.index("main") :]: stacks[stack] for stack in inside}
        self.assertEqual(found, dict(expected))
        self.assertEqual(sum(stacks.values()), header(report(maze()), "Samples"))

    def test_a_stack_deeper_than_the_kernel_walks_is_marked_as_cut(self):
        stacks = folded(prof("-g", "--format", "folded", build("maze.c"), 0.05, 2000).stdout)
        self.assertEqual(max(stacks, key=len)[1], "[cut]")


def scattered(addresses):
    data = PerfData()
    data.exec(1, "app")
    data.map(1, 0x10000, 0x10000, "/absent/app")
    for address in addresses:
        data.sample(1, 0x10000 + address, [0x18000 + address % 3])
    return data.save()


class Terminal(Case):
    def on_terminal(self, *words):
        ours, theirs = pty.openpty()
        process = self.start(PROF, *words, stdout=theirs)
        os.close(theirs)
        text = b""
        try:
            while part := os.read(ours, 4096):
                text += part
        except OSError:  # how a terminal says that its other end was closed
            pass
        os.close(ours)
        return process.wait(), text.decode()

    def test_a_terminal_gets_the_top_rows_and_a_way_to_see_all(self):
        words = ("report", scattered(range(100)), "--no-children", "-g", "none")
        text = self.on_terminal(*words)[1]
        self.assertEqual(text.count("[.]"), 25)
        self.assertRegex(text, "75 more rows.*--percent-limit 0")
        self.assertEqual(self.on_terminal(*words, "--percent-limit", 0)[1].count("[.]"), 100)
        self.assertEqual(prof(*words).stdout.count("[.]"), 100)

    def test_binary_data_is_not_written_to_a_terminal(self):
        self.assertEqual(self.on_terminal("record", "-o", "-", "true"), (2, ""))


class Determinism(Case):
    def test_the_order_of_samples_does_not_change_the_report(self):
        addresses = 2 * list(range(50))
        for options in ([], ["--no-children"], ["--format", "folded"]):
            texts = set()
            for seed in range(3):
                random.Random(seed).shuffle(addresses)
                texts.add(prof("report", scattered(addresses), *options).stdout)
            self.assertEqual(len(texts), 1)


def one_caller():
    """As a recording of that program, but the same each time. Gives it and the way to its names."""
    program, data, dice = build("one_caller.c", "-no-pie"), PerfData(), random.Random(1)
    table = re.findall(r"(\w+) [tT] (\w+)", run("nm", program).stdout)
    at = {name: int(address, 16) + 8 for address, name in table}
    ways = [at[f"way_{number}"] for number in range(8)]
    data.exec(1, program.name)
    data.map(1, 0x400000, 0x10000, f"/{program.name}")
    for _ in range(20000):
        stack = [*dice.choices(ways, [255] * 7 + [7], k=31), at["main"]]
        if dice.random() < 0.9:
            stack = [at["copy_text"], at["log_line"], *stack]
        else:
            del stack[: dice.randrange(31)]
        data.sample(1, stack[0], stack[1:])
    return data.save(), ("--symfs", program.parent)


class Pruning(Case):
    def test_a_small_budget_keeps_totals_and_self_counts_exact(self):
        path = recording("-g", "-e", "cpu-clock:u", "-c", 100000, build("maze.c"), 0.6, 40)
        whole, small = (report(path, "-g", "graph,50", "--max-memory", m) for m in ("1G", "1M"))
        self.assertNotIn("Pruned", whole)
        self.assertEqual(rows(small), rows(whole))
        text = prof("report", path, "--format", "folded", "--max-memory", "1M").stdout
        stacks = folded(text)
        self.assertEqual(sum(stacks.values()), header(whole, "Samples"))
        self.assertGreater(header(small, "Pruned"), 0)

    def test_thinned_stacks_are_whole_and_keep_each_callers_share(self):
        path, names = one_caller()

        def stacks(*words):
            return folded(prof("report", *words, *names, "--format", "folded").stdout)

        whole = stacks(path, "--max-memory", "1G")
        total = sum(whole.values())
        prof("report", path, *names, "--serial", "-o", "frame")
        for words in (("frame",), (path, "--max-memory", "2M")):
            thinned = stacks(*words)
            self.assertEqual(thinned, stacks(*words))
            self.assertLess(len(thinned), len(whole) / 2)
            self.assertEqual([s for s in thinned if s not in whole and "log_line" in s], [])
            for name in ("log_line", "copy_text", "way_0", "way_7"):
                self.assertGreater(samples_under(whole, name), total / 20)
                self.assertAlmostEqual(
                    samples_under(thinned, name), samples_under(whole, name), delta=total / 50
                )

    def test_a_live_capture_under_a_data_limit_counts_every_sample(self):
        # The sanitiser's shadow memory would count as data.
        limit = [PROF, "--max-memory", "1M"] if SANITIZED else ["prlimit", "--data=4194304", PROF]
        text = run(*limit, *FLAT, "-g", "--tree", 50, "-F", 10000, build("maze.c"), 0.8, 100).stdout
        self.assertGreater(header(text, "Pruned"), 0)
        self.assertEqual(counts(text).total(), header(text, "Samples"))

    def test_more_addresses_than_fit_are_merged_by_object(self):
        text = report(scattered([*range(60000), *[7] * 500]), "--max-memory", "1M")
        self.assertEqual(counts(text).total(), 60500)
        self.assertIn("app+[pruned]", symbols(text))
        self.assertGreaterEqual(symbols(text)["app+0x7"], 500)
