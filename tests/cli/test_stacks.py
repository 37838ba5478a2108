"""Whole call stacks without frame pointers. tests/programs/chain has the true ones."""

from __future__ import annotations

import contextlib
import functools
import platform
import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

from chains import ENTRIES, Verdict, judge
from pinning import one_cpu
from support import (
    LAYOUTS,
    PROGRAMS,
    Case,
    build,
    folded,
    header,
    let_run,
    needs_root,
    new_folder,
    perf,
    prof,
    recording,
    run,
)

OPTIMIZED = ("-O2", "-fomit-frame-pointer")
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-exceptions")
SAMPLING = ("-e", "cpu-clock:u", "-F", 4000)
SECONDS = 0.24
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs x86_64")


@functools.cache
def chain(*flags: str) -> tuple[Path, str]:
    """The program, and the symbols of the library beside it."""
    folder, source = new_folder(), PROGRAMS / "chain"
    library = folder / "libchain.so"
    run("g++", *OPTIMIZED, *flags, "-shared", "-fPIC", source / "library.cc", "-o", library)
    link = (library.name, "-Wl,-z,now,-rpath,$ORIGIN", "-o", "chain")
    run("gcc", *OPTIMIZED, *flags, source / "main.c", *link, cwd=folder)
    symbols = run("nm", "-SC", library).stdout + run("readelf", "-lW", library).stdout
    return folder / "chain", symbols


def stacks_of(*words: object) -> str:
    return prof("run", "-g", *SAMPLING, "--format", "folded", *words).stdout


def from_script(text: str) -> str:
    """Folded stacks from `script -F comm,ip,sym`."""
    stacks: Counter[str] = Counter()
    for sample in text.strip().split("\n\n"):
        command, *lines = sample.splitlines()
        names = [line.split(maxsplit=1)[1] for line in reversed(lines)]
        stacks[";".join([command.strip(), *names])] += 1
    return "".join(f"{stack} {count}\n" for stack, count in stacks.items())


class Stacks(Case):
    def setUp(self) -> None:
        super().setUp()
        pinned = contextlib.ExitStack()
        self.addCleanup(pinned.close)
        pinned.enter_context(one_cpu())

    def copy(self, *flags: str) -> str:
        """Puts the program and its library here, and gives the library's symbols."""
        program, symbols = chain(*flags)
        shutil.copytree(program.parent, ".", dirs_exist_ok=True)
        return symbols

    def assert_true_chains(self, verdict: Verdict, percent: float = 100) -> None:
        self.assertGreater(verdict.samples, 200, verdict)
        self.assertGreaterEqual(verdict.percent(verdict.exact), percent, verdict)
        self.assertFalse(verdict.false, verdict)
        self.assertEqual(verdict.entries(), set(ENTRIES), verdict)


class Methods(Stacks):
    def test_every_sample_has_the_true_chain_through_a_stripped_library(self):
        for layout in LAYOUTS:
            with self.subTest(layout):
                symbols = self.copy(layout)
                run("strip", "libchain.so")
                self.assert_true_chains(judge(stacks_of("./chain", SECONDS), symbols))

    def test_eh_frame_needs_no_search_table(self):
        program, _ = chain("-Wl,--no-eh-frame-hdr")
        self.assertNotIn("GNU_EH_FRAME", run("readelf", "-l", program).stdout)
        self.assert_true_chains(judge(stacks_of(program, SECONDS)))

    def test_eh_frame_needs_no_section_headers(self):
        symbols = self.copy()
        run("llvm-objcopy", "--strip-sections", "libchain.so")
        self.assert_true_chains(judge(stacks_of("./chain", SECONDS), symbols))

    def test_debug_frame_serves_where_there_is_no_eh_frame(self):
        program, _ = chain("-g", *NO_TABLES)
        self.assert_true_chains(judge(stacks_of(program, SECONDS)))

    def test_debug_frame_is_found_in_a_compressed_debug_file(self):
        self.copy("-g", *NO_TABLES)
        for name in ("chain", "libchain.so"):
            run("objcopy", "--only-keep-debug", "--compress-debug-sections", name, f"{name}.debug")
            run("objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug", name)
        self.assert_true_chains(judge(stacks_of("./chain", SECONDS)))

    def test_frame_pointers_serve_where_there_are_no_tables(self):
        # Without optimisation, even a leaf keeps one.
        program, _ = chain("-O0", "-fno-omit-frame-pointer", *NO_TABLES)
        self.assert_true_chains(judge(stacks_of(program, SECONDS)), 99)

    def test_a_stub_that_has_no_tables_keeps_its_caller(self):
        for layout in LAYOUTS:
            with self.subTest(layout):
                flags = ("-O0", "-fno-builtin", layout, "-Wl,-z,now")
                stacks = folded(stacks_of(build("places.c", *flags), "plt", 0.1))
                stubs = [stack for stack in stacks if stack[-1] == "labs@plt"]
                self.assertEqual({(s[1], *s[-3:-1]) for s in stubs}, {("_start", "main", "in_plt")})

    def test_the_vdso_leads_to_its_caller(self):
        path = recording("-g", *SAMPLING, build("places.c", "-O1"), "vdso", 0.1)
        samples = prof("script", "-i", path, "-F", "ip,sym,dso").stdout.split("\n\n")
        inside = [sample for sample in samples if "[vdso]" in sample]
        self.assertGreater(len(inside), 50)
        for sample in inside:
            self.assertRegex(sample, r"(?s) in_vdso .* main .* _start ")

    @on_x86
    def test_a_32_bit_task_is_unwound_by_its_own_registers(self):
        source = PROGRAMS / "chain"
        flags = (*OPTIMIZED, "-fno-exceptions", "-fno-pie")
        run("g++", "-m32", *flags, "-c", source / "library.cc")
        run("i686-linux-gnu-gcc", *flags, "-static", source / "main.c", "library.o", "-o", "chain")
        verdict = judge(stacks_of("./chain", SECONDS))
        del verdict.cut["[cut];memcpy;"]  # glibc's tables leave out one of its pushes
        self.assert_true_chains(verdict, 99)

    @needs_root
    def test_kernel_frames_are_joined_to_the_user_frames_below(self):
        words = ("-g", "-e", "page-faults:k", "-c", 1, "--format", "folded")
        stacks = folded(prof("run", *words, build("reader.c", *OPTIMIZED)).stdout)
        reads = [";".join(stack) for stack in stacks if "fill" in stack]
        self.assertTrue(reads, stacks)
        for stack in reads:
            self.assertRegex(stack, r"^reader;_start;.*;main;fill;\w*read(;[^;]+_\[k\])+$")


class Cuts(Stacks):
    @on_x86  # elsewhere, analysis of the code stands in for tables
    def test_a_file_without_unwind_data_cuts_the_stack_and_is_named_and_the_advice_helps(self):
        program = build("opaque.c", *OPTIMIZED, *NO_TABLES)
        result = prof("run", "-g", *SAMPLING, program)
        self.assertGreater(header(result.stdout, "Cut"), 90)
        self.assertRegex(result.stderr, r"/opaque: \d+% of stacks are cut here; .*no unwind data")
        self.assertIn("no unwind data", prof("record", "-g", *SAMPLING, program).stderr)
        self.assertIn(("opaque", "[cut]", "spin"), folded(prof("report", "--format=folded").stdout))
        advised = build("opaque.c", *OPTIMIZED, "-fasynchronous-unwind-tables")
        self.assertNotIn("cut here", prof("run", "-g", *SAMPLING, advised).stderr)

    def test_a_small_copy_cuts_the_stack_and_is_named(self):
        path = recording("--call-graph", "dwarf,1024", *SAMPLING, chain()[0], SECONDS)
        result = prof("report", "-i", path, "-g", "none")
        self.assertGreater(header(result.stdout, "Copy too small"), 50)
        self.assertNotIn("cut here", result.stderr)
        verdict = judge(prof("report", "-i", path, "--format", "folded").stdout)
        self.assertGreater(verdict.percent(verdict.cut), 50)
        self.assertFalse(verdict.false, verdict)

    def assert_all_20_frames(self, text: str) -> None:
        stacks = [line.rpartition(" ")[0] for line in text.splitlines() if ";spin " in line]
        self.assertTrue(stacks)
        for stack in stacks:
            self.assertRegex(stack, r";main(;descend){20};spin$")

    @on_x86
    def test_frame_pointers_lead_on_beyond_the_copy(self):
        for compiler in "gcc", "i686-linux-gnu-gcc":
            with self.subTest(compiler):
                flags = "-O1", "-fno-omit-frame-pointer", "-static"
                run(compiler, *flags, PROGRAMS / "deep_frames.c", "-o", "deep")
                self.assert_all_20_frames(stacks_of("./deep"))
                prof("record", "-g", *SAMPLING, "./deep")
                self.assert_all_20_frames(prof("report", "--format=folded").stdout)
                self.assertGreater(header(prof("report").stdout, "Copy too small"), 50)
        self.assert_all_20_frames(from_script(perf("script", "-F", "comm,ip,sym").stdout))

    def test_without_frame_pointers_nothing_is_added_beyond_the_copy(self):
        text = stacks_of(build("deep_frames.c", "-O1", "-fomit-frame-pointer"))
        stacks = {stack[1:] for stack in folded(text) if stack[-1] == "spin"}
        self.assertEqual(stacks, {("[cut]", *["descend"] * 4, "spin")})

    def test_the_reason_for_a_cut_is_kept_in_the_file(self):
        # A ring of 32 KiB gets copies of 1 KiB.
        path = recording("-g", "-e", "cpu-clock:u", "-m", "32K", chain()[0], SECONDS)
        self.assertGreater(header(prof("report", "-i", path).stdout, "Copy too small"), 50)

    def test_a_handler_on_its_own_stack_ends_at_the_interrupted_function(self):
        result = prof("run", "-g", *SAMPLING, "--format", "folded", chain()[0], SECONDS, "alternate")
        verdict = judge(result.stdout)
        self.assertFalse(verdict.false, verdict)
        self.assertEqual(verdict.entries(), {"main", "in_thread"})
        self.assertEqual({stack.split(";")[1] for stack in verdict.cut}, {"fault"})
        self.assertNotIn("cut here", result.stderr)


class WithPerf(Stacks):
    def by_perf(self, path: Path) -> Verdict:
        words = ("script", "-i", path, "--no-inline", "-F", "comm,ip,sym")
        # perf takes a stub for part of the function before it.
        return judge(from_script(perf(*words).stdout).replace(";_init ", ";stub@plt "))

    def test_perf_reads_the_chains_of_record_g(self):
        self.assert_true_chains(self.by_perf(recording("-g", *SAMPLING, chain()[0], SECONDS)))

    def test_record_g_stores_frames_and_no_stacks(self):
        path = recording("-g", *SAMPLING, chain()[0], SECONDS)
        stacks = folded(prof("report", "-i", path, "--format", "folded").stdout)
        allowed = sum(count * (80 + 8 * (len(stack) - 1)) for stack, count in stacks.items())
        self.assertLess(path.stat().st_size, allowed + 32768)

    def test_both_tools_unwind_the_raw_stacks_that_we_record(self):
        path = recording("--call-graph", "dwarf", *SAMPLING, chain()[0], SECONDS)
        self.assert_true_chains(judge(prof("report", "-i", path, "--format", "folded").stdout))
        script = prof("script", "-i", path, "-F", "comm,ip,sym").stdout
        self.assert_true_chains(judge(from_script(script)))
        theirs = self.by_perf(path)
        self.assertGreater(theirs.percent(theirs.exact), 50, theirs)

    def test_a_command_is_recorded_without_the_maps_that_it_had_before_its_exec(self):
        # perf keeps maps across exec, and unwinds a library by the lowest copy that it knows.
        path = recording("--call-graph", "dwarf", *SAMPLING, chain()[0], 0.01)
        events = perf("script", "-i", path, "--show-mmap-events", "-F", "comm").stdout
        self.assertEqual(len(re.findall(r"r-xp \S*/libc\.so", events)), 1, events)
        self.assertNotRegex(events, r"(?m)/prof$")

    def test_perf_unwinds_our_raw_stacks_of_a_process_that_was_running(self):
        process = self.start(build("split.c", *OPTIMIZED), 100)
        let_run(process.pid, 0.02)
        words = ("--call-graph", "dwarf", "-p", process.pid, "--duration", 0.5)
        script = perf("script", "-i", recording(*words), "--no-inline", "-F", "ip,sym").stdout
        self.assertRegex(script, r" sixty\n.* main\n")

    def test_the_raw_stacks_that_perf_records_are_unwound(self):
        perf("record", "-o", "perf.data", "--call-graph", "dwarf,16384", *SAMPLING, chain()[0], SECONDS)
        self.assert_true_chains(judge(prof("report", "--format", "folded").stdout))
