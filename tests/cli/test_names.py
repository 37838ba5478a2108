"""Addresses in user code get the right name, or none."""

import itertools
import os
import re
import shutil
import sys
from pathlib import Path

from pacing import NEXT_ROUND
from support import FLAT, LAYOUTS, PROF, TIMEOUT, Case, build, counts, folded, let_run
from support import needs_root, perf, plugin, prof, profile, report, run, spinner, symbols

PLACES = ("places.c", "-fno-builtin")


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


class Layouts(Case):
    def test_every_linker_with_and_without_pie(self):
        for layout in LAYOUTS:
            for kind in ("-pie", "-no-pie"):
                with self.subTest(layout=layout, kind=kind):
                    self.assert_hot(profile(spinner("spin", layout, kind), 0.03), "spin")

    def test_static_programs_large_pages_and_no_build_id(self):
        for flag in ("-static", "-Wl,-z,max-page-size=65536", "-Wl,--build-id=none"):
            with self.subTest(flag):
                self.assert_hot(profile(spinner("spin", flag), 0.03), "spin")
                prof("record", spinner("spin", flag), 0.03)
                self.assert_hot(report("perf.data"), "spin")

    def test_a_stripped_program_is_named_from_its_debug_link(self):
        for flags in itertools.product(LAYOUTS, ("-Wl,--build-id", "-Wl,--build-id=none")):
            with self.subTest(flags):
                program = spinner("spin", *flags)
                run("objcopy", "--only-keep-debug", program, "names.dbg")
                run("objcopy", "--strip-all", "--add-gnu-debuglink=names.dbg", program, "bare")
                self.assert_hot(profile("./bare", 0.03), "spin")

    def test_a_stripped_program_shows_offsets_and_says_how_to_get_names(self):
        run("strip", spinner("spin"), "-o", "bare")
        result = prof("run", *FLAT, "./bare", 0.05)
        self.assertRegex(symbols(result.stdout).most_common(1)[0][0], r"^bare\+0x[0-9a-f]+$")
        self.assertRegex(result.stderr, f"bare: .*stripped.*--debug-dir.*{build_id('bare')}")
        self.assert_hot(profile("--debug-dir", self.store(spinner("spin")), "./bare", 0.05), "spin")

    def test_a_long_build_id_finds_its_debug_file_and_no_other(self):
        ours, other = (
            spinner(name, f"-Wl,--build-id=0x{'5a' * 31}{end}")
            for name, end in (("spin", "01"), ("other", "02"))
        )
        run("strip", ours, "-o", "bare")
        prof("record", "./bare", 0.05)
        self.assertNotIn("other", symbols(report("perf.data", "--debug-dir", self.store(other))))
        self.assert_hot(report("perf.data", "--debug-dir", self.store(ours)), "spin")

    def test_the_recorded_part_of_a_long_build_id_finds_a_file_only_if_it_is_unique(self):
        programs = [spinner("spin", f"-Wl,--build-id=0x{'5a' * 31}0{end}") for end in (1, 2)]
        prof("record", shutil.copy(programs[0], "./app"), 0.05)
        os.unlink("app")
        Path("store/.build-id/5a").mkdir(parents=True)
        for program, is_named in zip(programs, (True, False)):
            shutil.copy(program, f"store/.build-id/5a/{build_id(program)[2:]}")
            found = symbols(report("perf.data", "--debug-dir", "store"))
            self.assertEqual("spin" in found, is_named)

    def store(self, program):
        digits = build_id(program)
        path = Path("store/.build-id", digits[:2], f"{digits[2:]}.debug")
        path.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", program, path)
        return "store"

    def test_a_stripped_static_function_does_not_take_its_neighbours_name(self):
        for layout, option in itertools.product(LAYOUTS, ("--strip-all", "--strip-sections")):
            with self.subTest(layout=layout, option=option):
                run("llvm-objcopy", option, plugin("exported", layout), "bare.so")
                found = symbols(profile(build("loader.c"), 0.2, "./bare.so"))
                unnamed = sum(n for name, n in found.items() if name.startswith("bare.so+0x"))
                self.assertAlmostEqual(found["exported"] / found.total(), 0.5, delta=0.25)
                self.assertAlmostEqual(unnamed / found.total(), 0.5, delta=0.25)


class Symbols(Case):
    def test_plt_stubs_are_named_after_their_function(self):
        variants = [[layout] for layout in LAYOUTS]
        if os.uname().machine == "x86_64":
            variants.append(["-fcf-protection", "-Wl,-z,ibtplt"])
        for flags in variants:
            with self.subTest(flags):
                found = counts(profile("-F", 10000, build(*PLACES, *flags), "plt", 0.15))
                own = {key[2]: n for key, n in found.items() if key[1] == "places" and n > 3}
                self.assertEqual(set(own), {"[.] in_plt", "[.] labs@plt"})

    def test_the_vdso_has_names(self):
        words = ("-g", "-F", 10000, build(*PLACES), "vdso", 0.15)
        prof("record", *words)
        for result in (prof("run", *FLAT, *words), prof("report", *FLAT)):
            found = [key[2] for key in counts(result.stdout) if key[1] == "[vdso]"]
            self.assertTrue(any("clock_get" in name for name in found), found)
            # In many kernels, clock_gettime is only a jump to a function that has no symbol.
            self.assertNotRegex(result.stderr, r"\[vdso\](?!.*it is stripped)")

    def test_a_signal_handler_is_named(self):
        stacks = folded(prof("-g", "--format", "folded", build(*PLACES), "signal", 0.05).stdout)
        self.assertEqual(max(stacks, key=stacks.get)[-1], "in_handler")

    def test_of_several_aliases_the_plain_global_one_is_shown(self):
        self.assert_hot(profile(build(*PLACES), "alias", 0.05), "public_name")

    def test_cxx_names_are_demangled(self):
        self.assert_hot(profile(build("mangled.cc")), "engine::Mixer<double>::stir")

    def test_rust_names_are_demangled_in_both_schemes(self):
        for flags in ([], ["-Csymbol-mangling-version=v0"]):
            with self.subTest(flags):
                self.assert_hot(profile(build("mangled.rs", *flags)), "mangled::engine::stir")

    def test_jit_code_is_named_from_its_perf_map(self):
        script = f"echo $$ >pid; exec {build(*PLACES)} jit 0.1 >/tmp/perf-$$.map"
        text = profile("sh", "-c", script)
        Path(f"/tmp/perf-{int(Path('pid').read_text())}.map").unlink()
        self.assert_hot(text, "LazyCompile:*hot app.js:7")

    def test_jit_code_without_a_map_says_which_file_is_missing(self):
        self.assertRegex(prof("run", build(*PLACES), "jit", 0.05).stderr, r"/tmp/perf-\d+\.map: ")

    @needs_root
    def test_another_users_perf_map_is_not_read_and_the_report_says_why(self):
        script = f"echo $$ >pid; exec {build(*PLACES)} jit 0.1 >/tmp/perf-$$.map"
        prof("record", "sh", "-c", script)
        path = Path(f"/tmp/perf-{int(Path('pid').read_text())}.map")
        self.addCleanup(path.unlink)
        os.chown(path, 54321, -1)
        result = prof("report", *FLAT)
        self.assertNotIn("app.js", result.stdout)
        self.assertRegex(result.stderr, f"{path}: .*another user's")
        os.chown(path, 0, -1)
        self.assertIn("app.js", report("perf.data"))


class ChangingFiles(Case):
    """Two programs of the same layout, so that a name from the wrong one would look plausible."""

    def setUp(self):
        super().setUp()
        self.first, self.other = spinner("first", name="app"), spinner("other", name="app")

    def profile_while_it_runs(self, *command):
        """prof reads its last samples before it ends the command, so it can look at that."""
        profiler, pid = self.start_workload(PROF, "run", *FLAT, "-o", "report", *command, 100)
        let_run(pid, 0.2)
        profiler.terminate()
        self.assertEqual(profiler.wait(TIMEOUT), 0)
        return Path("report").read_text()

    def test_two_files_at_one_path_stay_apart(self):
        for flags in ([], ["-Wl,--build-id=none"]):
            with self.subTest(flags):
                steps = [
                    f"cp {spinner(name, *flags, name='app')} new; mv new app; ./app 0.2"
                    for name in ("first", "other")
                ]
                script = f"; {NEXT_ROUND}; ".join(steps)
                self.assert_hot(profile("sh", "-c", script), "first", "other")

    def test_a_program_run_from_a_memory_file_is_not_taken_for_jit_code(self):
        launch = (
            "import os, sys; fd = os.memfd_create('app'); "
            "os.write(fd, open(sys.argv[1], 'rb').read()); os.execve(fd, ['app', '0.1'], {})"
        )
        command = sys.executable, "-c", launch, self.first
        perf("record", "-e", "cpu-clock", "-o", "perf.data", *command)
        objects = counts(report("perf.data", "-s", "dso"), 0)
        self.assertIn("memfd:app", objects)
        self.assertEqual([name for name in objects if name.endswith(".map")], [])

    def test_two_files_with_one_short_name_stay_apart(self):
        self.assert_hot(profile(self.first, 0.1, self.other, 0.1), "first", "other")

    def test_a_file_overwritten_in_place_never_lends_its_names(self):
        script = f"cp {self.first} app; ./app 0.4; cp {self.other} app"
        self.assertNotIn("other", symbols(profile("sh", "-c", script)))

    def test_a_program_that_is_deleted_during_the_capture_keeps_its_names(self):
        script = f"cp {self.first} app; ./app 0.2; {NEXT_ROUND}; rm app"
        self.assert_hot(profile("sh", "-c", script), "first")

    @needs_root
    def test_a_program_deleted_or_replaced_before_the_capture_keeps_its_names(self):
        _, pid = self.start_workload(shutil.copy(self.first, self.folder), 100)
        os.unlink("app")
        self.assert_hot(self.profile_work([pid], "-p", pid), "first")
        shutil.copy(self.other, "app")
        self.assert_hot(self.profile_work([pid], "-p", pid), "first")

    def test_another_build_at_the_recorded_path_is_not_used(self):
        for recorder in (prof, perf):
            with self.subTest(recorder.__name__):
                shutil.copy(self.first, "app")
                recorder("record", "-e", "cpu-clock", "-o", "perf.data", "./app", 0.3)
                shutil.copy(self.other, "app")
                result = prof("report", *FLAT)
                self.assertFalse({"first", "other"} & set(symbols(result.stdout)))
                self.assertRegex(result.stderr, f"another build.*{build_id(self.first)}")

    def test_symfs_supplies_a_file_that_is_gone(self):
        prof("record", shutil.copy(self.first, self.folder), 0.3)
        copy = Path(f"root{self.folder}")
        copy.mkdir(parents=True)
        shutil.move("app", copy)
        self.assertIn("--symfs", prof("report").stderr)
        self.assert_hot(report("perf.data", "--symfs", "root"), "first")

    @needs_root
    def test_a_path_is_looked_up_in_the_targets_mount_namespace(self):
        script = f"mount --bind {self.first} {self.other} && exec {self.other} $0"
        words = ("unshare", "--mount", "sh", "-c", script)
        self.assert_hot(self.profile_while_it_runs(*words), "first")
        _, pid = self.start_workload(*words, 100)
        self.assert_hot(self.profile_work([pid], "-p", pid), "first")

    @needs_root
    def test_a_path_is_looked_up_in_the_targets_root(self):
        inside = Path(f"jail{self.other}")
        inside.parent.mkdir(parents=True)
        shutil.copy(spinner("first", "-static"), inside)
        self.assert_hot(self.profile_while_it_runs("chroot", "jail", self.other), "first")
        self.assertNotIn("other", symbols(profile("chroot", "jail", self.other, 0.01)))
        _, pid = self.start_workload("chroot", "jail", self.other, 100)
        self.assert_hot(self.profile_work([pid], "-p", pid), "first")
