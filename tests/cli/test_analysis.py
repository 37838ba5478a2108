"""Unwinding by instructions alone finds the rules that compilers write down."""

import functools
import re
import unittest
from collections import Counter
from pathlib import Path

import analysis
from support import PROGRAMS, new_folder, run

GCC = {
    "arm": "arm-linux-gnueabihf-gcc -marm",
    "thumb": "arm-linux-gnueabihf-gcc -mthumb",
    "mipsel": "mipsel-linux-gnu-gcc",
    "mips": "mips-linux-gnu-gcc",
    "mips16": "mips-linux-gnu-gcc -mips16 -minterlink-mips16",
    "mips16 little-endian": "mipsel-linux-gnu-gcc -mips16 -minterlink-mips16",
    "aarch64": "aarch64-linux-gnu-gcc",
    "riscv64": "riscv64-linux-gnu-gcc",
    "x86_64": "x86_64-linux-gnu-gcc",
}
CLANG = [
    "armv7-linux-gnueabihf", "thumbv7-linux-gnueabihf", "thumbv6m-linux-gnueabi",
    "mipsel-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu -mno-relax",
    "x86_64-linux-gnu", "i686-linux-gnu",
]  # fmt: skip
MIPS16_WITHOUT_SAVE = "mipsel-linux-gnu-gcc -mips16 -march=mips2 -mfp32"
SHAPES = PROGRAMS / "frames.c"
REAL_CODE = [analysis.ROOT / name for name in ("dwarf/line.c", "dwarf/cfi.c", "arch/analyse/thumb.c")]


@functools.cache
def driver() -> Path:
    return analysis.build_driver(new_folder())


@functools.cache
def library(compiler: str, *sources: Path) -> Path:
    path = new_folder() / "library.so"
    flags = "-g1 -fomit-frame-pointer -fPIC -shared -nostdlib -D_GNU_SOURCE".split()
    run(*compiler.split(), *flags, "-I", analysis.ROOT, *sources, "-o", path)
    return path


def glibc(cpu: str) -> Path:
    return Path(run(f"{cpu}-linux-gnu-gcc", "-print-file-name=libc.so.6").stdout.strip())


class Analysis(unittest.TestCase):
    def test_every_call_in_every_shape_of_frame_is_right(self):
        compilers = [*GCC.values(), *(f"clang -fuse-ld=lld --target={name}" for name in CLANG)]
        for compiler in (*compilers, MIPS16_WITHOUT_SAVE, "i686-linux-gnu-gcc"):
            with self.subTest(compiler):
                _, returns = analysis.compare(driver(), library(f"{compiler} -O2", SHAPES))
                self.assertGreater(returns["right"], 10)
                self.assertEqual(returns["refused"] + returns["wrong"], 0, returns)

    def test_nearly_every_instruction_of_real_code_is_right(self):
        for name, compiler in GCC.items():
            with self.subTest(name):
                path = library(f"{compiler} -Os -fstack-protector-strong", SHAPES, *REAL_CODE)
                exact, returns = analysis.compare(driver(), path)
                self.assertGreater(exact["right"], 0.98 * exact.total(), exact)
                self.assertLess(exact["wrong"], 0.003 * exact.total(), exact)
                self.assertEqual(returns["refused"] + returns["wrong"], 0, returns)

    def test_a_stub_has_no_frame(self):
        for name, compiler in GCC.items():
            with self.subTest(name):
                path = library(f"{compiler} -O2", SHAPES)
                sections = run("readelf", "-SW", path).stdout
                found = re.findall(r" \.(?:plt|MIPS\.stubs) +\w+ +(\w+) \w+ (\w+)", sections)[0]
                end = sum(int(number, 16) for number in found)
                # The last stub; on MIPS, up to its delay slot and the zeros after it.
                end -= 20 * ("mips" in name)
                addresses = [end - 16] if "86" in name else range(end - 12, end, 4)
                for answer in analysis.answers(driver(), path, [(at, False) for at in addresses]):
                    self.assertRegex(answer, r"^\d ((2|13|29|31) 0( 31=r15)?|[47] ([48]) \d+=c-\4)$")

    def test_return_addresses_in_glibc_for_x86_64_agree_with_its_tables(self):
        self.assert_like_tables(glibc("x86_64"), [])

    def test_so_do_those_for_i686_where_its_tables_can_be_true(self):
        libc = glibc("i686")
        left_out = analysis.miscounted(libc, analysis.family_of(libc))
        self.assertLess(len(left_out), 40)
        self.assert_like_tables(libc, left_out)

    def assert_like_tables(self, libc: Path, left_out: list[range]) -> None:
        family = analysis.family_of(libc)
        points = [point for point in analysis.points(libc, family) if point.is_return]
        points = [point for point in points if not any(point.address in each for each in left_out)]
        answers = analysis.answers(driver(), libc, points)
        found = Counter(analysis.judge(*pair, family) for pair in zip(points, answers))
        self.assertGreater(found["right"] + found["other base"], 0.99 * found.total(), found)
        self.assertLessEqual(found["wrong"], 0.0005 * found.total(), found)
