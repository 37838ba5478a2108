"""Each target's build, under qemu-user: it suits its boards, and answers as the host's does."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from layout import Layout
from per_target import TargetCase, on_targets

from tests.boards.toolchain import ROOT, Toolchain
from tests.run import parse_cmocka

REPORTS = [
    ["report", "-n"],
    ["report", "--no-children", "-s", "comm,dso,sym,srcline", "--inline"],
    ["report", "--format", "folded"],
    ["script"],
]


def run(*command):
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    return process.returncode, process.stdout.decode("latin-1"), process.stderr.decode("latin-1")


@on_targets()
class Units(TargetCase):
    def test_every_unit_test_passes(self):
        self.tools.make("unit-programs")
        for source in sorted(ROOT.glob("tests/unit/*_test.c")):
            with self.subTest(source.stem):
                program = ROOT / "build" / self.tools.target / "unit" / source.stem
                status, output, errors = run(*self.emulator(), program)
                verdicts = {outcome.status for outcome in parse_cmocka("", output)}
                self.assertEqual((status, verdicts), (0, {"passed"}), errors)


@on_targets()
class FileCommands(TargetCase):
    def assert_as_on_the_host(self, *words, emulation=()):
        expected = run(os.environ["PROF"], *words)
        self.assertEqual(expected[0], 0, expected[2])
        self.assertTrue(expected[1])
        found = run(*self.emulator(), *emulation, self.tools.prof(), *words)
        for ours, hosts in zip(reversed(found), reversed(expected)):
            self.assertEqual(ours, hosts, words)

    def layouts(self):
        """A file of the target's own, and two of other word sizes and byte orders."""
        for target in sorted({self.tools.target, "aarch64", "mips"}):
            tools = Toolchain(target)
            yield Layout(tools, tools.compile("places.c", "-O2", "-g", "-gz"))

    def test_stored_captures_read_as_on_the_host(self):
        for capture in ROOT.glob("tests/cli/captures/*.data"):
            for words in REPORTS:
                self.assert_as_on_the_host(*words, "-i", capture)

    def test_names_and_lines_are_the_hosts_whatever_the_page_size(self):
        for layout in self.layouts():
            with tempfile.TemporaryDirectory() as folder:
                capture = layout.capture(layout.path, layout.instructions).save(Path(folder, "in"))
                for words in REPORTS:
                    self.assert_as_on_the_host(*words, "-i", capture)
                for page in ("16384", "65536") if self.tools.target == "aarch64" else ():
                    self.assert_as_on_the_host(*REPORTS[1], "-i", capture, emulation=("-p", page))

    def test_addr2line_answers_as_on_the_host(self):
        for layout in self.layouts():
            addresses = map(hex, layout.instructions)
            self.assert_as_on_the_host("addr2line", "-afi", "-e", layout.path, *addresses)


@on_targets()
class Linking(TargetCase):
    def test_the_executable_is_static_and_has_no_executable_stack(self):
        headers = self.tools.run("readelf", "-lW", self.tools.prof())
        self.assertNotRegex(headers, "INTERP|DYNAMIC")
        # Before 4.8, a MIPS kernel puts emulated delay slots on the stack, so GCC asks for one.
        if not self.tools.target.startswith("mips"):
            self.assertRegex(headers, r"GNU_STACK.* RW ")


def mnemonics(tools):
    listing = tools.run("objdump", "-d", tools.prof().with_suffix(".debug"))
    # musl's setjmp and longjmp touch an FPU only if the kernel says that there is one.
    listing = re.sub(r"<_*(set|long)jmp>:\n(.+\n)*", "", listing)
    return set(re.findall(r"^ *\w+:\t[\w ]+\t(\S+)", listing, re.M))


@on_targets("mips", "mipsel")
class SoftFloat(TargetCase):
    def test_no_instruction_needs_an_fpu(self):
        self.assertIn("Soft float", self.tools.run("readelf", "-A", self.tools.prof()))
        listing = self.tools.run("objdump", "-d", self.tools.prof())
        opcodes = {int(word, 16) >> 26 for word in re.findall(r":\t(\w{8}) \t", listing)}
        cop1, cop1x, lwc1, ldc1, swc1, sdc1 = 0x11, 0x13, 0x31, 0x35, 0x39, 0x3D
        self.assertGreater(len(opcodes), 20)
        self.assertFalse(opcodes & {cop1, cop1x, lwc1, ldc1, swc1, sdc1})


@on_targets("armv5")
class OldArm(TargetCase):
    def test_nothing_is_newer_than_armv5te_or_needs_an_fpu(self):
        attributes = self.tools.run("readelf", "-A", self.tools.prof())
        self.assertRegex(attributes, r"Tag_CPU_arch: v5TE\n")
        self.assertNotIn("Tag_FP_arch", attributes)
        used = mnemonics(self.tools)
        self.assertIn("ldr", used)
        newer = r"v|f[a-z]{3}|mov[wt]|[su]xt|[su]div|[su]bfx|bf[ci]|rev|rbit|mls|cbn?z|it[te]*$"
        self.assertEqual({name for name in used if re.match(newer, name)}, set())


@on_targets("armv7")
class Small(TargetCase):
    def test_the_code_is_thumb_2_and_within_its_budget(self):
        self.assertLessEqual({"cbz", "ldr.w"}, mnemonics(self.tools))
        self.assertIn("of a budget of 504 KiB", self.tools.make("size"))
        self.assertIn("of a budget of 280 KiB", self.tools.make("size", "EDITION=board"))

    def test_commands_can_be_left_out(self):
        whole = self.tools.prof()
        with tempfile.TemporaryDirectory() as folder:
            # With its objects copied, only the tables are compiled again.
            run("cp", "-a", whole.parent, folder)
            self.tools.make(f"BUILD={folder}", "COMMANDS=run check")
            prof = Path(folder, "armv7/prof")
            self.assertLess(prof.stat().st_size, whole.stat().st_size - 10000)
            listed = re.findall(r"^  (?!prof)(\w+)  ", run(*self.emulator(), prof, "-h")[1], re.M)
            status, _, message = run(*self.emulator(), prof, "report")
        self.assertEqual(listed, ["run", "check"])
        self.assertEqual(status, 2)
        self.assertIn("no command 'report' in this build", message)
