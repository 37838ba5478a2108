"""Each hint about names and stacks gives the true cause, and following it helps."""

import os
import re
import shutil
import struct
from pathlib import Path

from perf_data import KERNEL, USER, PerfData, Switches, padded
from support import FLAT, Case, build, folded, needs_root, prof, report, run
from support import samples_under, spinner, symbols

FORMATS = ("text", "folded", "flame", "json")
TEXT = 0xFFFFFFFF81000000
CODE = 0x400000
MMAP2, HAS_BUILD_ID = 10, 1 << 14


def address_of(program, name):
    return int(re.search(rf"(\w+) . {name}$", run("nm", program).stdout, re.M)[1], 16)


def sampled(program, path="", callers=()):
    """A recording of one sample in the function spin."""
    data = PerfData()
    data.map(1, CODE, 1 << 20, str(path or Path(program).resolve()))
    data.sample(1, CODE + address_of(spinner("spin"), "spin") + 4, callers)
    return data.save()


class Hints(Case):
    def assert_everywhere(self, pattern, *words):
        """Each way to show perf.data gives the hint."""
        for view in (*(("report", "--format", name) for name in FORMATS), ("script",)):
            with self.subTest(view):
                self.assertRegex(prof(*view, *words).stderr, pattern)

    def assert_named(self, name, *words):
        result = prof("report", *FLAT, *words)
        self.assertEqual((list(symbols(result.stdout)), result.stderr), ([name], ""))


class Files(Hints):
    def test_a_stripped_file_is_named_by_an_unstripped_copy(self):
        run("strip", spinner("spin"), "-o", "app")
        sampled("app")
        self.assert_everywhere("app: 100% .* it is stripped; .*--symfs DIR or --debug-dir DIR")
        for option, folder in (("--symfs", f"root{self.folder}"), ("--debug-dir", "root")):
            os.makedirs(folder, exist_ok=True)
            shutil.copy(spinner("spin"), f"{folder}/app")
            self.assert_named("spin", option, "root")

    def test_a_file_with_symbols_is_not_called_stripped(self):
        run("strip", "--discard-all", spinner("spin"), "-o", "app")
        sampled("app")
        self.assert_everywhere("app: 100% .* its symbol table leaves that code out")

    def test_symfs_is_not_asked_for_once_it_is_given(self):
        sampled("app", "/absent/app")
        self.assert_everywhere("not there; give a copy of its tree with --symfs DIR")
        os.makedirs("root/absent")
        self.assert_everywhere("not there; put .* at that path under --symfs", "--symfs", "root")
        shutil.copy(spinner("spin"), "root/absent/app")
        self.assert_named("spin", "--symfs", "root")

    def test_another_kernels_vdso_is_named_by_a_copy_under_its_build_id(self):
        vdso, data = spinner("spin"), PerfData()
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", vdso).stdout)[1]
        body = struct.pack("=iiQQQB3x20sII", 1, 1, CODE, CODE, 0, 20, bytes.fromhex(build_id), 5, 2)
        data.event(MMAP2, USER | HAS_BUILD_ID, 1, body + padded("[vdso]"))
        data.sample(1, CODE + address_of(vdso, "spin") + 4)
        data.save()
        self.assert_everywhere("another vdso; give it in .build-id under --debug-dir DIR")
        os.makedirs(f"copies/.build-id/{build_id[:2]}")
        shutil.copy(vdso, f"copies/.build-id/{build_id[:2]}/{build_id[2:]}")
        self.assert_named("spin", "--debug-dir", "copies")

    def test_of_many_files_the_three_with_most_samples_are_named(self):
        data = PerfData()
        for number, samples in enumerate((2, 3, 3, 92), 1):
            data.map(1, CODE * number, 1 << 20, f"/absent/lib{number}")
            for _ in range(samples):
                data.sample(1, CODE * number, [0x10])
        data.save()
        for verb in ("report", "script"):
            for what in ("no symbol", "are cut here"):
                named = re.findall(rf"/absent/(\w+): .*{what}", prof(verb).stderr)
                self.assertEqual(named, ["lib4", "lib2", "lib3"], (verb, what))

    def test_lines_come_of_building_with_g(self):
        run("strip", "--strip-debug", spinner("spin"), "-o", "app")
        result = prof("report", sampled("app"), "-s", "srcline")
        self.assertRegex(result.stderr, "no debug information; build it with -g")
        result = prof("report", sampled(spinner("spin")), "-s", "srcline")
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"spin\.c:\d+")


class Generated(Hints):
    def test_a_map_is_asked_for_only_while_there_is_none(self):
        sampled("app", "//anon")
        symfs, path = ("--symfs", "."), Path("tmp/perf-1.map")
        self.assert_everywhere("perf-1.map: .*have the JIT compiler write this file", *symfs)
        path.parent.mkdir()
        path.write_text("1000 10 elsewhere\n")
        self.assert_everywhere("perf-1.map: .*has left that code out", *symfs)
        path.write_text(f"{CODE:x} 100000 hot\n")
        self.assert_named("hot", *symfs)
        self.assertRegex(prof("report", "-s", "srcline", *symfs).stderr, "map holds no lines\n")

    def test_a_saved_profile_blames_the_map_as_it_was_and_reads_no_other(self):
        data, path = PerfData(), Path("tmp/perf-1.map")
        data.map(1, CODE, 1 << 20, "//anon")
        data.sample(1, CODE)
        data.sample(1, CODE + 0x100)
        save = ("report", data.save(), "--symfs", ".", "--format", "pprof", "-o")
        prof(*save, "without")
        path.parent.mkdir()
        path.write_text(f"{CODE:x} 10 hot\n")
        prof(*save, "partial")
        path.write_text(f"{CODE:x} 1000 later\n")
        for name, hint in (("without", "have the JIT compiler"), ("partial", "left that code out")):
            result = prof("report", name, "--symfs", ".")
            self.assertRegex(result.stderr, f"perf-1.map: .*{hint}")
            self.assertEqual("hot" in result.stdout, name == "partial")
            self.assertNotIn("later", result.stdout)


class Kernel(Hints):
    def setUp(self):
        super().setUp()
        data = PerfData()
        data.kernel(TEXT)
        data.sample(1, TEXT + 0x110, mode=KERNEL)
        data.save()

    def given(self, start, end):
        lines = (f"{start:x} T _text", f"{start + 0x100:x} T hot", f"{start + end:x} T _etext")
        Path("list").write_text("\n".join(lines) + "\n")
        return "--kallsyms", "list"

    def test_no_symbols_are_not_those_of_another_build(self):
        self.assert_everywhere("symbols?; give the kernel's symbols with --kallsyms FILE")
        self.assert_everywhere("of another build", *self.given(TEXT + 8, 0x200))
        self.assert_named("hot", *self.given(TEXT, 0x200))

    def test_symbols_that_were_given_are_not_asked_for(self):
        self.assert_everywhere("outside the kernel's symbols", *self.given(TEXT, 0x108))


class Stacks(Hints):
    def test_a_chain_that_fills_the_kernels_limit_is_not_blamed_on_frame_pointers(self):
        sampled(spinner("spin"), callers=[CODE + address_of(spinner("spin"), "main") + 4] * 126)
        self.assert_everywhere("cut here; they are too deep; raise kernel.perf_event_max_stack")

    def test_a_broken_chain_is_not_blamed_on_a_missing_file(self):
        sampled("app", "/absent/app", callers=[0x10])
        self.assert_everywhere("cut here; it has no frame pointers; use --call-graph dwarf")

    def test_waits_far_shorter_than_a_period_do_not_swell_the_share_of_cut_stacks(self):
        data = Switches(callers=[0x10])
        data.map(1, 0x1000, 0x1000, "/absent/app")
        for _ in range(40):
            data.leave(1)
            data.pass_time(0.1)
            data.arrive(1)
        self.assertIn("app: 100% of stacks are cut here", prof("report", data.save()).stderr)

    def test_a_small_copy_is_named_by_record_and_in_every_view(self):
        result = prof("record", "-g", build("detours.c", "-O2"), "large", 0.1)
        self.assertIn("deeper than their copy", result.stderr)
        self.assert_everywhere("deeper than their copy; raise it with --call-graph dwarf,BYTES")

    def test_a_missing_file_is_blamed_for_cuts_only_where_it_mends_them(self):
        for method, is_blamed in ((("--call-graph", "dwarf,65528"), True), (("-g",), False)):
            with self.subTest(method):
                shutil.copy(build("detours.c", "-O2"), "app")
                prof("record", *method, "-F", 200, "./app", "deep", 0.1)
                os.renames("app", "copies/app")
                self.assertEqual("cut here; the file is not" in prof("report").stderr, is_blamed)
                text = prof("report", "--debug-dir", "copies", "--format", "folded").stdout
                self.assertTrue(samples_under(folded(text), "descend", "in_hot_loop"))


class Usage(Case):
    def test_threads_are_not_asked_for_as_a_range_that_is_then_refused(self):
        for verb in ("run", "record", "stat", "top", "stacks"):
            for value in ("2-5", "main"):
                warning = prof(verb, "-t", value, status=2).stderr
                self.assertIn(f"-t takes single numbers such as 412,415, not '{value}'", warning)


class NoSamples(Case):
    def test_a_sleeper_is_not_told_to_run_longer(self):
        _, pid = self.start_workload("sh", "-c", "echo $$; kill -STOP $$")
        target = ("-p", pid, "--duration", 0.1)
        os.waitpid(pid, os.WUNTRACED)
        for verb in ("run", "record"):
            self.assertRegex(prof(verb, *target).stderr, "no samples.*hardly ran.*`prof stacks`")
        self.assertIn("kill", prof("stacks", "-p", pid).stdout)

    @needs_root
    def test_a_sleeper_shows_its_wait_with_off_cpu(self):
        _, pid = self.start_workload("sh", "-c", "echo $$; kill -STOP $$")
        target = ("-p", pid, "--duration", 0.1)
        os.waitpid(pid, os.WUNTRACED)
        self.assertIn("hardly ran; --off-cpu or", prof("run", *target).stderr)
        result = prof("run", "--off-cpu", "--format", "folded", *target)
        self.assertRegex(result.stdout, r"^sh;\[off-cpu\];.*kill")
        self.assertNotIn("no samples", result.stderr)

    def test_a_brief_target_is(self):
        self.assertIn("run longer, or raise the rate", prof("run", "-F", 1, "true").stderr)
        self.assertNotIn("no samples", prof("run", "-F", 1000, spinner("spin"), 0.05).stderr)

    def test_a_rare_event_is_told_of_its_period(self):
        self.assertIn("lower -c", prof("run", "-e", "faults", "-c", 10**9, "true").stderr)
        self.assertNotIn("no samples", prof("run", "-e", "faults", "-c", 1, "true").stderr)

    def test_a_file_gets_no_advice_on_how_to_run(self):
        self.assertEqual(prof("report", PerfData().save()).stderr, "prof: no samples were taken\n")

    @needs_root
    def test_a_program_that_the_kernel_shields_is_named(self):
        # To the kernel, one that its user cannot read is like a set-user-ID one, on any mount.
        Path(shutil.copy(spinner("spin"), "app")).chmod(0o711)
        user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        command = (*user, "sh", "-c", "./app 0.1; true")
        for verb in ("run", "record"):
            warnings = prof(verb, *command).stderr
            self.assertRegex(warnings, "prof: app: .*set-user-ID.*as root, with -a")
            self.assertNotIn("run longer", warnings)
        prof("record", "-a", *command)
        self.assertIn("spin", symbols(report("perf.data", "--comms", "app")))
