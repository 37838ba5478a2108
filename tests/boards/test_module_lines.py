"""A module that a real kernel has laid out, named on the board and on a host."""

import lzma
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from board import ROOT, Unavailable, host_board
from guest import boot
from kernel_module import build_module

SOURCE = ROOT / "tests/programs/module.c"
TURNS = "-DTURNS=40000000"
STEPS = {
    "record": "mkdir -p /lib/modules/$(uname -r) && cp /my-test.ko.xz /lib/modules/$(uname -r) && "
    "xzcat /my-test.ko.xz >my-test.ko && prof record -F 499 -- insmod my-test.ko",
    "names": "prof script -F ip,sym,dso",
    "lines": "prof report --stdio -s dso,srcline",
    "sections": "cd /sys/module/my_test/sections && cat .text .text.rare",
}


def output(folder, *command):
    return subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.PIPE)


class ModuleLines(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        try:
            module = build_module(host_board(), cls.folder, SOURCE.name, "first_work", TURNS)
            files = {
                "/bin/prof": Path(os.environ["PROF"]),
                "/my-test.ko.xz": lzma.compress(module, check=lzma.CHECK_CRC32),
            }
            cls.result = boot(host_board(), STEPS, files=files, fetch=["/tmp/perf.data"], cpus=1)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def output_of(self, name):
        for step in (self.result.steps["record"], self.result.steps[name]):
            self.assertEqual(step.status, 0, step.stderr)
        return self.result.steps[name].stdout

    def on_host(self, fields):
        self.output_of("record")
        (self.folder / "perf.data").write_bytes(self.result.files["/tmp/perf.data"])
        return output(self.folder, os.environ["PROF"], "script", "-F", fields, "--debug-dir", ".")

    def test_module_lines_resolve_without_a_prior_symbol_lookup(self):
        lines = SOURCE.read_text().splitlines()
        hot = next(i for i, line in enumerate(lines, 1) if "the hot line" in line)
        self.assertRegex(self.output_of("lines"), rf"\[my_test\] +module\.c:{hot}\b")

    def test_a_host_gives_the_names_that_kallsyms_gave(self):
        pattern = r"(\w+) (\S+) \(\[my_test\]\)"
        expected = re.findall(pattern, self.output_of("names"))
        self.assertEqual({name for _, name in expected}, {"first_work", "first_rare"})
        self.assertEqual(re.findall(pattern, self.on_host("ip,sym,dso")), expected)

    def test_lines_follow_the_sections_as_the_kernel_placed_them(self):
        text, rare = (int(word, 16) for word in self.output_of("sections").split())
        found = set(re.findall(r"(\w+) first_\w+\s+(\S+)", self.on_host("ip,sym,srcline")))
        self.assertEqual({int(address, 16) >= rare for address, _ in found}, {False, True})
        for address, line in found:
            start, name = (rare, ".text.rare") if int(address, 16) >= rare else (text, ".text")
            offset = hex(int(address, 16) - start)
            expected = output(self.folder, "addr2line", "-sj", name, "-e", "my-test.ko", offset)
            self.assertEqual(line, expected.split()[0])
