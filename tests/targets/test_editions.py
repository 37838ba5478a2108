"""What the board edition of each target holds, and what it says of the rest."""

import re
import subprocess

from per_target import TargetCase, on_targets

# Each kernel's own table, and that of the narrower or wider programs beside it.
FAMILIES = {
    "x86_64|i686": {"x86_64", "i386"},
    "aarch64|armv.": {"arm", "arm64"},
    "mips.*": {"mips"},
    "riscv64": {"riscv64"},
    "powerpc": {"powerpc"},
}


@on_targets()
class BoardEdition(TargetCase):
    def prof(self, *words):
        command = [*self.emulator(), self.tools.prof("board"), *words]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def refusal(self, *words):
        result = self.prof(*words)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        return result.stderr

    def test_help_lists_its_commands(self):
        listed = re.findall(r"^  (?!prof)(\w+)  ", self.prof("--help").stdout, re.M)
        self.assertEqual(listed, ["run", "record", "top", "stacks", "check"])

    def test_a_command_that_reads_files_is_sent_to_the_host(self):
        for name in ("report", "script", "annotate", "diff", "addr2line", "remote"):
            self.assertRegex(self.refusal(name), f"'{name}' in this build; .* on a host.*--serial")

    def test_a_command_that_needs_the_board_is_not_sent_to_the_host(self):
        for name in ("stat", "probe"):
            self.assertRegex(self.refusal(name), f"'{name}' in this build; .*full edition here")

    def test_a_mistyped_command_is_not_called_left_out(self):
        self.assertRegex(self.refusal("recrod"), r"no command 'recrod' \(.*record")

    def test_formats_and_lines_that_it_lacks_are_sent_to_the_host(self):
        for options in ("--format json", "--format flame", "-s srcline", "--inline"):
            with self.subTest(options):
                self.assertIn("host", self.refusal("run", *options.split(), "--", "true"))

    def test_a_vmlinux_is_sent_to_the_host(self):
        self.assertRegex(self.prof("run", "-k", "vmlinux", "--", "true").stderr, "-k .* on a host")

    def test_it_links_no_demangler_decompressor_or_reader_of_lines(self):
        def symbols(edition):
            listing = self.tools.run("nm", self.tools.prof(edition).with_suffix(".debug"))
            return set(re.findall(r"\S+$", listing, re.M))

        parts = {"rust_demangle_callback", "lzma_block_buffer_decode", "inflate", "dwarf_lookup"}
        parts.add("ZSTD_decompressStream")
        self.assertEqual(parts & symbols("board"), set())
        self.assertLessEqual(parts, symbols("full"))

    def test_it_unwinds_its_own_family_and_no_other(self):
        listing = self.tools.run("nm", self.tools.prof("board").with_suffix(".debug"))
        own = [names for key, names in FAMILIES.items() if re.fullmatch(key, self.tools.target)]
        self.assertEqual([set(re.findall(r" [RD] frames_(\w+)", listing))], own)
