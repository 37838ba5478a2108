"""Every instruction of a target's files gets the name that binutils gives it, or none."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from layout import Layout
from per_target import TargetCase, on_targets

from tests.boards.toolchain import output_of

LIBRARY = ("plugin.c", "-O2", "-shared", "-fPIC")
PROGRAM = ("places.c", "-O2", "-fno-builtin")
FIXED = (*PROGRAM, "-fno-pie", "-no-pie")


class Names(TargetCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def layout(self, *words):
        return Layout(self.tools, self.tools.compile(*words))

    def names(self, layout, file=None, page=4096, mode_bit=0):
        """prof's name for each instruction; None where it has none."""
        addresses = [address | mode_bit for address in layout.instructions]
        capture = layout.capture(file or layout.path, addresses, page).save(self.folder / "in")
        script = output_of(os.environ["PROF"], "script", "-G", "-F", "ip,sym", "-i", capture)
        names = [line.split()[1] for line in script.splitlines() if line]
        names = [None if re.search(r"\+0x|^\[unknown", name) else name for name in names]
        return dict(zip(layout.instructions, names, strict=True))

    def assert_right(self, layout, table=".symtab", **options):
        """Outside the table's functions, only objdump's label will do, or no name."""
        functions, labels = layout.functions(table), layout.labels()
        self.assertTrue(functions)
        names = self.names(layout, **options)
        for address, name in names.items():
            right = {function for function, span in functions if address in span}
            # objdump has no names for lld's ARM stubs.
            if labels[address] == ".plt" and name and name.endswith("@plt"):
                continue
            self.assertIn(name, right or {None, labels[address]}, hex(address))
        return names

    def assert_stubs_named(self, layout, **options):
        stubs = {at: label for at, label in layout.labels().items() if re.match(r"\w+@.*plt$", label)}
        names = self.names(layout, **options)
        self.assertTrue(stubs)
        for address, label in stubs.items():
            self.assertEqual(names[address], re.sub("@.*", "@plt", label), hex(address))

    def without_sections(self, layout):
        output_of("llvm-objcopy", "--strip-sections", layout.path, self.folder / "bare")
        return self.folder / "bare"


@on_targets()
class Files(Names):
    def test_programs_and_libraries_are_named_with_no_mapping_symbol_or_label(self):
        for words in (PROGRAM, FIXED, LIBRARY, (*LIBRARY, "-Wa,--keep-locals")):
            with self.subTest(words):
                self.assert_right(self.layout(*words))

    def test_without_section_headers_the_dynamic_segment_gives_the_names(self):
        for style in ("sysv", "gnu"):
            with self.subTest(style):
                layout = self.layout(*LIBRARY, f"-Wl,--hash-style={style}")
                names = self.assert_right(layout, ".dynsym", file=self.without_sections(layout))
                self.assertIn("exported", names.values())

    def test_pages_of_16_and_64_kib_do_not_shift_names(self):
        (self.folder / "ld.lld").symlink_to(shutil.which("ld.lld"))
        for page in (16384, 65536):
            for words in (LIBRARY, FIXED):
                with self.subTest(page=page, words=words):
                    # lld starts code in the middle of a page, at an offset that is not its address.
                    linker = ["-fuse-ld=lld", f"-B{self.folder}"] if words is LIBRARY else []
                    layout = self.layout(*words, *linker, f"-Wl,-z,max-page-size={page}")
                    self.assert_right(layout, page=page)


@on_targets("armv7")
class Arm(Names):
    def test_arm_and_thumb_functions_keep_their_first_and_last_instructions(self):
        for mode in ("-marm", "-mthumb"):
            with self.subTest(mode):
                self.assert_right(self.layout(*PROGRAM, mode))

    def test_stubs_are_named_with_and_without_section_headers(self):
        layout = self.layout(*PROGRAM)
        self.assert_stubs_named(layout)
        self.assert_stubs_named(layout, file=self.without_sections(layout))


@on_targets("mips", "mipsel")
class Mips(Names):
    MODES = ("-mno-mips16", "-mips16", "-mmicromips")

    def test_compressed_code_is_named_with_and_without_the_mode_bit(self):
        for mode in self.MODES:
            for bit in (0, 1):
                with self.subTest(mode=mode, bit=bit):
                    self.assert_right(self.layout(*PROGRAM, mode), mode_bit=bit)

    def test_compressed_code_is_named_without_section_headers(self):
        for mode in self.MODES:
            with self.subTest(mode):
                layout = self.layout(*LIBRARY, mode)
                self.assert_right(layout, ".dynsym", file=self.without_sections(layout), mode_bit=1)

    def test_a_mips16_function_keeps_its_name_beside_its_floating_point_stub(self):
        flags = ("-O2", "-mips16", "-shared", "-fPIC", "-nostdlib")
        layout = self.layout("frames.c", *flags)
        body = dict(layout.functions(".symtab"))[".mips16.floating"]
        names = self.names(layout, mode_bit=1)
        self.assertEqual({name for at, name in names.items() if at in body}, {"floating"})

    def test_mips16_lines_are_the_same_with_and_without_the_mode_bit(self):
        layout = self.layout(*FIXED, "-g", "-mips16")
        odd = [hex(at | 1) for at in layout.instructions]
        known = self.tools.run("addr2line", "-e", layout.path, *odd).splitlines()
        lines = {at: re.search(r"places\.c:\d+", line) for at, line in zip(odd, known)}
        lines = {int(at, 16): line[0] for at, line in lines.items() if line}
        self.assertGreater(len(set(lines.values())), 3)
        for bit in (0, 1):
            addresses = [at - 1 + bit for at in lines]
            capture = layout.capture(layout.path, addresses).save(self.folder / "in")
            words = ("script", "-G", "-F", "ip,srcline", "-i", capture)
            ours = re.findall(r"places\.c:\d+", output_of(os.environ["PROF"], *words))
            self.assertEqual(ours, list(lines.values()))

    def test_stubs_of_each_instruction_set_are_named(self):
        for mode in self.MODES:
            with self.subTest(mode):
                self.assert_stubs_named(self.layout(*FIXED, "-mplt", mode))
