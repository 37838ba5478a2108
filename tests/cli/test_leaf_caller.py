"""perf's frame-pointer chains on AArch64 come with the link register, for a leaf's caller."""

import re
import struct
from pathlib import Path

from perf_data import ATTR, CHAIN_MARKS, SAMPLE, SAMPLE_ID_ALL, SAMPLE_TYPE, USER, PerfData
from support import Case, folded, prof, run

SOURCE = """
.macro function name
.type \\name, %function
\\name: .cfi_startproc
.endm
.macro end name
.cfi_endproc
.size \\name, . - \\name
.endm
function leaf
    nop
    ret
end leaf
function middle
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 29, -16
    .cfi_offset 30, -8
    bl leaf
    ret
end middle
function outer
    bl middle
    ret
end outer
"""
REGS_USER, LINK_REGISTER = 0x1000, 1 << 30


class LeafCaller(Case):
    def setUp(self):
        super().setUp()
        Path("app.s").write_text(SOURCE)
        link = ("-nostdlib", "-shared", "-fuse-ld=lld", "-Wl,-z,separate-code")
        run("clang", "--target=aarch64-linux-gnu", *link, "app.s", "-o", "app")
        table = re.findall(r"(\w+) t (\w+)", run("llvm-nm", "app").stdout)
        self.at = {name: int(address, 16) for address, name in table}

    def stack(self, chain, link):
        data = PerfData()
        del data.parts[1:]
        fields = (1, 96, 0, 1000, SAMPLE_TYPE | REGS_USER, 0, SAMPLE_ID_ALL)
        attr = struct.pack("=IIQQQQQ", *fields).ljust(80, b"\0")
        data.record(ATTR, 0, attr + struct.pack("=QQQ", LINK_REGISTER, 0, 1))
        data.machine("aarch64")
        data.map(1, 0, 1 << 20, str(self.folder / "app"))
        words = (0, 1000, len(chain) + 1, CHAIN_MARKS[USER], *chain, 2, link)
        body = struct.pack(f"=QiiQ{len(words)}Q", chain[0], 1, 1, data.time, *words)
        data.record(SAMPLE, USER, body)
        (stack,) = folded(prof("report", data.save(), "--format", "folded").stdout)
        return stack[1:]

    def test_it_is_put_in_where_the_tables_say_that_the_register_holds_it(self):
        leaf, in_middle, in_outer = self.at["leaf"], self.at["middle"] + 8, self.at["outer"] + 4
        self.assertEqual(self.stack([leaf, in_outer], in_middle), ("outer", "middle", "leaf"))
        self.assertEqual(self.stack([leaf, in_middle], in_middle), ("middle", "leaf"))
        self.assertEqual(self.stack([in_middle, in_outer], in_middle), ("outer", "middle"))
