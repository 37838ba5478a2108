"""Whole call stacks without frame pointers, unwound on the board. See tests/programs/chain."""

from __future__ import annotations

import platform
import re
import shutil
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from board import BOARDS, Unavailable
from guest import boot
from shared import Job, SharedBoot, on_boards, with_enough_samples
from toolchain import GAPLESS, SCRATCH, Toolchain, output_of

from tests.cli.chains import ENTRIES, MUSL_SORT, Verdict, judge

OPTIMIZED = ("-O2", "-fomit-frame-pointer")
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-exceptions")
MODES = {
    "armv7": {"arm": ["-marm"], "thumb": ["-mthumb"]},
    "mipsel": {"mips32": [], "mips16": ["-Os", "-mips16", "-minterlink-mips16"]},
}
PROFILE = with_enough_samples(
    "prof run -g --format folded",
    "./chain",
    seconds=1,
    least=500,
    count="/^touring;/ { sum += $NF } END { print sum + 0 }",
)


def library_object(tools: Toolchain, *flags: str) -> Path:
    """Clang compiles C++ for every target."""
    made = Path(tempfile.mkdtemp(dir=SCRATCH), "library.o")
    triple = "armv7-linux-gnueabihf" if tools.target == "armv7" else f"{tools.target}-linux-gnu"
    source = "tests/programs/chain/library.cc"
    output_of("clang++", f"--target={triple}", "-fPIC", *flags, "-c", source, "-o", made)
    return made


def with_tables(tools: Toolchain, *flags: str) -> tuple[dict[str, Path], str]:
    """The program and its stripped library, for glibc, and the symbols that the library had."""
    flags = (*OPTIMIZED, "-funwind-tables", *flags)
    link = ("-static-libgcc", "-Wl,-z,now")
    library = tools.compile(library_object(tools, *flags), "-shared", *link, name="libchain.so")
    symbols = tools.run("nm", "-SC", library) + tools.run("readelf", "-lW", library)
    tools.run("strip", library)
    link += (f"-L{library.parent}", "-lchain", "-Wl,-rpath,.")
    program = tools.compile("chain/main.c", *flags, *link, name="chain")
    return {"chain": program, "libchain.so": library}, symbols


def without_tables(tools: Toolchain, *flags: str) -> Path:
    flags = (*OPTIMIZED, *NO_TABLES, *flags)
    # The library stays MIPS32, like musl, so calls go both ways.
    usual = [flag for flag in flags if "mips16" not in flag]
    library = library_object(tools, *usual, *["-msoft-float"] * (tools.target == "mipsel"))
    return tools.compile("chain/main.c", *flags, str(library), "-Wl,-S", name="chain", musl=True)


class Judged(unittest.TestCase):
    def assert_true_chains(self, verdict: Verdict, percent: float) -> None:
        self.assertGreater(verdict.samples, 300, verdict)
        self.assertGreaterEqual(verdict.percent(verdict.exact), percent, verdict)
        self.assertLess(verdict.percent(verdict.false), 0.1, verdict)
        self.assertEqual(verdict.entries(), set(ENTRIES), verdict)


@on_boards("x86_64", "aarch64", "armv7", "armv7_on_aarch64")
class WithTables(SharedBoot, Judged):
    symbols: dict[str, str]

    @classmethod
    def job(cls) -> Job:
        tools = cls.board.tools
        files, cls.symbols = tools.runtime(), {}
        for mode, flags in MODES.get(tools.target, {"usual": []}).items():
            built, cls.symbols[mode] = with_tables(tools, *flags)
            files.update({f"{mode}/{name}": path for name, path in built.items()})
        return Job({mode: f"cd {mode} && {PROFILE}" for mode in cls.symbols}, files)

    def test_99_percent_of_samples_have_the_true_chain(self):
        for mode, symbols in self.symbols.items():
            with self.subTest(mode):
                verdict = judge(self.output_of(mode), symbols, cpu=self.board.target)
                self.assert_true_chains(verdict, 99)


@on_boards("aarch64", "armv7", "mipsel")
class WithoutTables(SharedBoot, Judged):
    @classmethod
    def job(cls) -> Job:
        modes = MODES.get(cls.board.target, {"usual": []})
        files = {f"{mode}/chain": without_tables(cls.board.tools, *modes[mode]) for mode in modes}
        return Job({mode: f"cd {mode} && {PROFILE}" for mode in modes}, files)

    def test_95_percent_of_samples_against_musl_have_the_true_chain(self):
        for mode in self.result.steps:
            with self.subTest(mode):
                verdict = judge(self.output_of(mode), sort=MUSL_SORT, cpu=self.board.target)
                self.assert_true_chains(verdict, 95)


@on_boards("mipsel")
class FloatingPointStubs(SharedBoot):
    @classmethod
    def job(cls) -> Job:
        flags = ("-Os", "-mips16", "-minterlink-mips16", "-static", "-Wl,-S", *NO_TABLES)
        tools, files = cls.board.tools, {}
        for name in ("tables", "bare"):
            files[name] = tools.compile("floating.c", GAPLESS, *flags, name=name)
        # libgcc has tables for its stubs.
        tools.run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", files["bare"])
        steps = {
            f"{name}_{sampler}": f"prof run -g --sampler {sampler} --format folded -- ./{name}"
            for name in files
            for sampler in ("perf", "poll")
        }
        return Job(steps, files)

    def test_a_stub_without_a_frame_leads_to_its_mips16_caller(self):
        for step in self.result.steps:
            with self.subTest(step):
                stacks = re.findall(r"^(.*;inner) \d+$", self.output_of(step), re.M)
                self.assertTrue(stacks)
                for stack in stacks:
                    self.assertRegex(stack, r"^\w+;__start;.*;main;outer;\w*call_stub\w+;inner$")


@on_boards("aarch64", "armv7_on_aarch64", "armv7", "mipsel")
class RawStacks(SharedBoot):
    @classmethod
    def job(cls) -> Job:
        flags = (*OPTIMIZED, "-funwind-tables", "-g", "-static")
        cls.program = cls.board.tools.compile("split.c", *flags)
        record = "prof record -e cpu-clock:u -F 99 --call-graph dwarf,2048 -- ./split 1"
        stripped = cls.program.with_name("stripped")
        cls.board.tools.run("strip", cls.program, "-o", stripped)
        return Job({"record": record}, {"split": stripped}, fetch=["perf.data"])

    def test_a_host_unwinds_them_by_the_files_in_symfs(self):
        self.output_of("record")
        root = Path(tempfile.mkdtemp(dir=SCRATCH))
        (root / self.folder()[1:]).mkdir(parents=True)
        shutil.copy(self.program, root / self.folder()[1:])
        (root / "perf.data").write_bytes(self.result.files["perf.data"])
        report = ("report", "-i", root / "perf.data", "--symfs", root, "--format", "folded")
        lines = output_of(Toolchain(platform.machine()).prof(), *report).splitlines()
        hot = [line for line in lines if re.search(r";(sixty|thirty|ten) \d+$", line)]
        self.assertTrue(hot, lines)
        for line in hot:
            self.assertRegex(line, r"^split;_+start;(__libc_start\w+;){1,2}main;\w+ \d+$")


class PointerAuthentication(Judged):
    def test_signed_return_addresses_are_followed(self):
        qemu = "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on"
        board = replace(BOARDS["aarch64"], qemu=qemu)
        try:
            files, symbols = with_tables(board.tools, "-mbranch-protection=standard")
            files = {f"/tmp/{name}": path for name, path in files.items()}
            files.update({"/bin/prof": board.tools.prof(), **board.tools.runtime()})
            steps = boot(board, {"cpu": "cat /proc/cpuinfo", "run": PROFILE}, files=files).steps
        except Unavailable as reason:
            self.skipTest(str(reason))
        self.assertIn(" paca ", steps["cpu"].stdout)
        self.assert_true_chains(judge(steps["run"].stdout, symbols, cpu=board.target), 99)


@on_boards("aarch64")
class BeyondTheCopy(SharedBoot):
    @classmethod
    def job(cls) -> Job:
        flags = "-O1", "-fno-omit-frame-pointer", "-static"
        program = cls.board.tools.compile("deep_frames.c", GAPLESS, *flags, name="deep")
        limit = "/proc/sys/kernel/perf_event_max_stack"
        deeper = "prof run --call-graph fp -e cpu-clock:u --format folded ./deep 200"
        record = "prof record --call-graph fp"
        steps = {
            "deep": "prof run -g -e cpu-clock:u --format folded ./deep",
            "limited": deeper,
            "raised": f"echo 255 >{limit} && {deeper}; status=$?; echo 127 >{limit}; exit $status",
            "recorded": f"{record} -e cpu-clock:u ./deep && prof report --format folded",
            "asleep": f"""
                sleep 600 &
                until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.1; done
                {record} --off-cpu -p $! -- sleep 0.2
                kill $! && prof report -s comm
            """,
        }
        return Job(steps, {"deep": program})

    def assert_depth(self, step: str, depth: int) -> None:
        stacks = re.findall(r"^(.*;spin) \d+$", self.output_of(step), re.M)
        self.assertTrue(stacks)
        for stack in stacks:
            self.assertRegex(stack, rf";main(;descend){{{depth}}};spin$")

    def test_frame_pointers_lead_on_to_main(self):
        self.assert_depth("deep", 20)

    def test_raising_the_kernels_limit_as_advised_gives_whole_chains(self):
        self.assertIn("[cut]", self.output_of("limited"))
        self.assertIn("raise kernel.perf_event_max_stack", self.errors_of("limited"))
        self.assertNotIn("perf_event_max_stack", self.errors_of("raised"))
        self.assert_depth("raised", 200)

    def test_a_recorded_chain_has_the_caller_of_a_leaf(self):
        self.assert_depth("recorded", 20)

    def test_a_sleepers_sample_is_recorded_without_the_link_register(self):
        self.assertRegex(self.output_of("asleep"), r"100\.00% .*sleep\n")
