"""pprof files and serial frames: against perf.data, and against Google's pprof."""

import gzip
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from perf_data import KERNEL, PerfData
from support import FLAT, SCRATCH, Case, build, commands, counts, folded, header
from support import prof, recording, report, run, spinner, symbols

CAPTURES = Path(__file__).resolve().parent / "captures"
BY_LINE = ("-s", "sym,srcline", "--inline")
# What perf said of the recording that the stored files were made from.
STORED = {
    ("[.] sixty", "split.c:22"): 57,
    ("[.] thirty", "split.c:23"): 30,
    ("[.] ten", "split.c:24"): 10,
}


def mixed():
    copy = "dd if=/dev/zero of=/dev/null bs=64k count=10000"
    script = f"{build('family.c', '-g')} 0.05 fork & {spinner('hot')} 0.1; {copy}; wait"
    return recording("-g", "--", "sh", "-c", script)


def convert(source, *words, to="profile"):
    return prof("report", "-i", source, "--format", "pprof", "-o", to, *words)


def google(*words, symbolize="none", **options):
    environment = {**os.environ, "HOME": str(SCRATCH)}
    command = ("go", "tool", "pprof", f"-symbolize={symbolize}")
    return run(*command, *words, env=environment, **options).stdout


def google_top(*words, **options):
    """Self samples by row."""
    everything = ("-top", "-sample_index=samples", "-nodefraction=0", "-nodecount=99999")
    row = re.compile(r"^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(.*)", re.M)
    found = Counter()
    for samples, name in row.findall(google(*everything, *words, **options)):
        found[name.removesuffix(" (inline)")] += int(samples)
    return found


class RoundTrip(Case):
    def assert_same(self, *reports):
        """Places with equal shares may come in either order."""
        self.assertEqual(*(Counter(re.findall(r"\S.*", r.replace("|", " "))) for r in reports))

    def test_every_view_is_that_of_perf_data(self):
        convert(mixed(), "-s", "tid,cpu")
        views = (
            "", "--no-children", "-n -g fractal,callee", "-g flat,address", "-g graph,srcline",
            "--inline", "-s pid", "-s tid,dso", "-s cpu", "-s srcline", "-s srcfile --inline",
            "-s sym,srcline --full-source-path", "--comms hot,dd", "--dsos family", "-S hot",
            "--format folded", "--format folded --inline", "-t , --percent-limit 5",
        )
        for view in map(str.split, views):
            with self.subTest(view):
                self.assert_same(*(prof("report", f, *view).stdout for f in ("profile", mixed())))

    def test_names_stay_when_the_files_are_gone(self):
        convert(mixed())
        for view in (("-s", "sym"), ("-s", "srcline"), BY_LINE):
            self.assert_same(report("profile", *view, "--symfs", "."), report(mixed(), *view))

    def test_each_event_keeps_its_samples(self):
        data = recording("-e", "cpu-clock,page-faults", "--", spinner("hot"), 0.1)
        convert(data)
        self.assertEqual(report("profile"), report(data))

    def test_a_plain_file_and_a_pipe_are_read(self):
        convert(mixed())
        packed = Path("profile").read_bytes()
        for contents in (packed, gzip.decompress(packed)):
            self.assertEqual(report("-", input=contents), report(mixed()))

    def test_a_cut_file_is_refused(self):
        convert(mixed())
        Path("cut").write_bytes(Path("profile").read_bytes()[:-20])
        self.assert_error(prof("report", "cut", status=1), "cut: ")

    def test_keys_that_a_file_lacks_are_refused_with_the_way_out(self):
        convert(mixed())
        for view in (("-s", "tid"), ("-s", "cpu"), ("--cpu", "0"), ("--tid", "1")):
            self.assert_error(prof("report", "profile", *view, status=1), "-s tid,cpu")

    def test_stored_files_of_the_first_version_open_whole(self):
        for name in ("profile.pb.gz", "console.log"):
            text = report(CAPTURES / name, *BY_LINE)
            self.assertEqual(header(text, "Samples"), 97)
            self.assertEqual(counts(text), STORED)
            self.assertEqual(commands(report(CAPTURES / name)), {"split": 97})


class Google(Case):
    def test_pprof_has_our_totals_functions_inlines_and_lines(self):
        convert(mixed())
        ours = report(mixed(), "--dsos", "hot", *BY_LINE)
        self.assertEqual(google_top("profile").total(), header(report(mixed()), "Samples"))
        functions = google_top("-noinlines", "profile")
        self.assertEqual(functions["hot"], symbols(report(mixed()))["hot"])
        theirs = Counter()
        for row, samples in google_top("-lines", "-tagfocus=comm=^hot$", "profile").items():
            theirs[re.sub(r" .*/", " ", row)] += samples
        inlined = {line: n for (name, line), n in counts(ours).items() if "burn" in name}
        self.assertTrue(inlined)
        self.assertEqual({line: theirs[f"burn {line}"] for line in inlined}, inlined)

    def test_pprof_has_our_labels_and_build_ids(self):
        convert(mixed(), "-s", "cpu")
        tags = google("-tags", "-sample_index=samples", "profile")
        for key in ("comm", "pid", "cpu"):
            section = re.search(rf"{key}: Total.*\n((?:.+\n)+)", tags)[1]
            theirs = {name: int(n) for n, name in re.findall(r"(\d+)\.0 \(.*%\): (.*)", section)}
            ours = Counter()
            for name, samples in counts(report(mixed(), "-s", key), 0).items():
                ours[name if key == "comm" else str(int(name.partition(":")[0]))] += samples
            del ours["-1"]  # lost samples are no process's
            self.assertEqual({name.removesuffix(key): n for name, n in theirs.items()}, ours)
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", spinner("hot")).stdout)[1]
        self.assertIn(f"{spinner('hot')} {build_id}", google("-raw", "profile"))

    def test_pprof_names_a_stripped_program_from_its_unstripped_copy(self):
        # The hot function lies some pages into the code.
        Path("pad.s").write_text('.section .text.unlikely,"ax"\n.skip 20000\n')
        for flags in ("-pie", "-no-pie", "-Wl,-z,noseparate-code"):
            with self.subTest(flags):
                program = spinner("hot", flags, "-Wl,-z,noexecstack", str(self.folder / "pad.s"))
                run("strip", program, "-o", "app")
                prof("run", "--format", "pprof", "-o", "profile", "./app", 0.1)
                shutil.copy(program, "app")
                ours = symbols(report("profile"))["hot"]
                self.assertGreater(ours, 10)
                theirs = google_top("-noinlines", "profile", symbolize="local")
                self.assertEqual(theirs["hot"], ours)
                mapping = re.search(r"(0x\w+)/0x\w+/(0x\w+) \S*/app ", google("-raw", "profile"))
                self.assertNotEqual(mapping[1], mapping[2])

    def test_names_that_are_not_utf_8_are_text_to_pprof_and_the_same_to_us(self):
        data = PerfData()
        for pid, name in enumerate((b"caf\xe9", rb"caf\xe9", "caf\u00e9".encode()), 1):
            data.exec(pid, name)
            data.map(pid, 0x1000, 0x1000, b"/no/" + name)
            for _ in range(pid):
                data.sample(pid, 0x1010)
        convert(data.save())
        tags = google("-tags", "-sample_index=samples", "profile")
        self.assertRegex(tags, r"3\.0 .*: caf\\xe9\n")
        self.assertRegex(tags, r"3\.0 .*: caf\u00e9\n")
        self.assertIn(r"/no/caf\xe9", google("-raw", "profile"))
        self.assertEqual(report("profile"), report("perf.data"))
        self.assertEqual(counts(report("profile", "--comms", "caf\udce9")).total(), 1)

    def test_a_file_that_pprof_wrote_is_read(self):
        convert(mixed())
        google("-proto", "-output=theirs", "profile")
        ours, theirs = (counts(report(path)) for path in (mixed(), "theirs"))
        self.assertEqual(theirs.total(), ours.total())
        # pprof drops our own fields, which alone say that code is a module's.
        kernel = Counter({row: n for row, n in ours.items() if row[1] == "[kernel.kallsyms]"})
        self.assertLessEqual(kernel, theirs)
        user = ("--dsos", ",".join({dso for _, dso, name in ours if name.startswith("[.]")}))
        for view in (user, (*user, *BY_LINE)):
            self.assertEqual(counts(report("theirs", *view)), counts(report(mixed(), *view)))


class Budget(Case):
    def test_max_bytes_is_kept_with_exact_totals_and_a_stated_share(self):
        data = recording("-g", "-F", 4000, "--", build("maze.c", "-g"), 0.7, 40)
        whole = report(data, "-s", "sym")
        for words, limit in ((["--format", "pprof"], 2048), (["--serial"], 6000)):
            result = prof("report", data, *words, "--max-bytes", limit, "-o", "small")
            contents = Path("small").read_bytes()
            self.assertLessEqual(len(contents) + contents.count(b"\nP1:"), limit)
            small = report("small", "-s", "sym")
            self.assertEqual(counts(small).total(), counts(whole).total())
            for name in ("north", "east", "south", "west"):
                self.assertEqual(symbols(small)[name], symbols(whole)[name])
            stacks = folded(prof("report", "small", "--format", "folded").stdout)
            self.assertEqual(sum(stacks.values()), counts(whole).total())
            stated = float(re.search(r"([\d.]+)% of stacks", result.stderr)[1])
            self.assertAlmostEqual(stated, header(prof("report", "small").stdout, "Pruned"), delta=0.2)

    def test_a_hot_function_keeps_the_samples_of_its_rare_lines(self):
        text = 0xFFFFFFFF81000000
        names = (f"{text + 0x100 * i:x} t f{i * 2654435761:x}\n" for i in range(1, 1000))
        Path("map").write_text(f"{text:x} T _text\n" + "".join(names))
        data = PerfData()
        data.kernel(text)
        for offset in [0x110] * 500 + [0x120] + 3 * list(range(0x210, 0x100 * 999, 0x100)):
            data.sample(1, text + offset, mode=KERNEL)
        convert(data.save(), "--kallsyms", "map", "--max-bytes", "2K")
        self.assertEqual(symbols(report("profile"))[f"f{2654435761:x}"], 501)


class NamesFromTheHost(Case):
    def capture_stripped(self, program):
        run("strip", program, "-o", "app")
        prof("run", "--serial", "-o", "log", "./app", 0.1)
        prof("record", "./app", 0.1)
        os.remove("app")
        self.assertNotIn("hot", symbols(report("log")))

    def sysroot(self, name, program):
        Path(f"{name}{self.folder}").mkdir(parents=True)
        shutil.copy(program, f"{name}{self.folder}/app")
        return name

    def check(self, *flags):
        self.capture_stripped(spinner("hot", *flags))
        right = self.sysroot("right", spinner("hot", *flags))
        wrong = self.sysroot("wrong", spinner("other", "-O1", *flags))
        for path in ("log", "perf.data"):
            for where in (("--symfs", right), ("--debug-dir", f"{right}{self.folder}")):
                self.assert_hot(report(path, *where), "hot")
                self.assertRegex(report(path, *where, *BY_LINE), r"burn.*\tburn\.h:\d+")
            result = prof("report", path, *FLAT, "--dsos", "app", "--symfs", wrong)
            self.assertIn("another build", result.stderr)
            self.assertEqual({name[:6] for name in symbols(result.stdout)}, {"app+0x"})

    def test_only_the_right_build_names_a_file_with_a_build_id(self):
        self.check()

    def test_only_the_right_build_names_a_file_without_a_build_id(self):
        self.check("-Wl,--build-id=none")

    def test_a_vmlinux_names_the_lines_of_a_kernel_that_was_moved(self):
        image = spinner("hot", "-no-pie", "-Wl,--defsym=_text=_start")
        table = {n: int(a, 16) for a, n in re.findall(r"(\w+) . (\w+)", run("nm", image).stdout)}
        data = PerfData()
        data.kernel(table["_text"] + 0x1E00000)
        data.sample(1, table["hot"] + 0x1E00004, mode=KERNEL)
        convert(data.save())
        line = run("addr2line", "-se", image, f"{table['hot'] + 4:x}").stdout.strip()
        self.assertNotIn("hot", symbols(report("profile")))
        self.assertEqual(counts(report("profile", "-k", image, *BY_LINE)), {("[k] hot", line): 1})


class Logs(Case):
    def test_the_last_frame_is_the_default_and_others_can_be_chosen(self):
        frames = [prof("run", "--serial", spinner(name), 0.1).stdout for name in ("hot", "other")]
        Path("log").write_text("# prof run --serial\n".join(frames), "utf-16", newline="\r\n")
        self.assert_hot(report("log"), "other")
        self.assert_hot(report("log", "--frame", 1), "hot")
        self.assert_error(prof("report", "log", "--frame", 3, status=1), "has 2 frames")

    def test_a_log_that_ends_early_says_how_many_lines_are_missing(self):
        lines = (CAPTURES / "console.log").read_text().splitlines(keepends=True)
        Path("log").write_text("".join(lines[:-9]))
        self.assert_error(prof("report", "log", status=1), "log: 8 of the ")
