"""Relocatable files and compressed ones: in addr2line, and as kernel modules in a report."""

import functools
import gzip
import lzma
import re
import struct
import zlib
from pathlib import Path

from perf_data import KERNEL, MMAP, PerfData, padded
from support import PROF, PROGRAMS, SANITIZED, Case, new_folder, prof, report, run, spinner, symbols

TARGETS = "x86_64 i386 armv7 thumbv7 aarch64 aarch64_be riscv64 mips mipsel powerpc".split()
SECTIONS = (".text", ".init.text", ".exit.text", ".text.rare")
START = 0xFFFFFFFFC0400000
MODULES = "lib/modules/6.1.0/kernel/drivers"
BUILD_ID, MMAP2, HAS_BUILD_ID = "ab" * 20, 10, 1 << 14

# One function, whose second line starts after a distance that only relocations give.
RISCV_ULEB = """
	.text
start:	.zero 300
middle:	.zero 100
	.section .debug_abbrev
	.byte 1, 0x11, 0, 0x10, 0x17, 0x11, 1, 0x12, 6, 0, 0, 0
	.section .debug_info
	.4byte 24; .2byte 4; .4byte 0; .byte 8, 1; .4byte 0; .8byte start; .4byte 400
	.section .debug_line
	.4byte 58; .2byte 4; .4byte 27
	.byte 1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0
	.asciz "a.c"; .byte 0, 0, 0, 0
	.byte 0, 9, 2; .8byte start; .byte 1, 2
	.reloc ., R_RISCV_SET8, middle
	.reloc ., R_RISCV_SUB8, start
	.byte 0x80, 0x80, 0, 3, 6, 1, 2, 100, 0, 1, 1, 1
"""


@functools.cache
def module(target="x86_64", *flags, build_id=BUILD_ID):
    """Two units, joined as the kernel's build joins them."""
    folder = new_folder()
    triple = f"{target}-linux-gnu{'eabi' if 'v7' in target else ''}"
    for name in ("first", "second"):
        run(
            *("clang", f"--target={triple}", "-O2", "-g", "-fno-pic", f"-DNAME={name}", *flags),
            *("-c", PROGRAMS / "module.c", "-o", folder / f"{name}.o"),
        )
    words = (f"--build-id=0x{build_id}", "first.o", "second.o", "-o", "my-driver.ko")
    run("ld.lld", "-r", *words, cwd=folder)
    return folder / "my-driver.ko"


def sections_of(path):
    """Each section's address, offset and size."""
    pattern = r"\] (\S+) +\S+ +([0-9a-f]{8,}) ([0-9a-f]+) ([0-9a-f]+)"
    found = re.findall(pattern, run("llvm-readelf", "-SW", path).stdout)
    return {name: [int(number, 16) for number in numbers] for name, *numbers in found}


def frames(command, addresses):
    """The functions and lines of each address."""
    text = run(*command, "-afi", input="".join(f"{a:#x}\n" for a in addresses).encode()).stdout
    text = re.sub(r" \(discriminator \d+\)|\S*/", "", text).replace(":?", ":0")
    return [answer.split() for answer in re.split(r"(?m)^0x\w+$", text)[1:]]


def ours(path, addresses, *words):
    return frames((PROF, "addr2line", "-e", path, *words), addresses)


def llvm(path, addresses):
    return frames(("llvm-symbolizer", "--output-style=GNU", "-e", path), addresses)


def linked(path, *flags):
    """The same code with real addresses, which a linker has relocated."""
    places = " ".join(f"{name} : {{ *({name}) }}" for name in SECTIONS)
    Path("script").write_text(f"SECTIONS {{ . = 0x100000; {places} }}")
    run("ld.lld", "-T", "script", "--unresolved-symbols=ignore-all", *flags, path, "-o", "linked")
    return Path("linked")


def zstd(data, *options):
    return run("zstd", *options, input=data, text=False).stdout


def place(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


class Relocatable(Case):
    def assert_as_linked(self, path, *words, original=None):
        program = linked(original or path)
        sections = sections_of(program)
        for name in SECTIONS:
            start, _, size = sections[name]
            offsets = range(0, size, 2)
            answers = ours(path, offsets, "-j", name, *words)
            pairs = zip(answers, llvm(program, [start + offset for offset in offsets]))
            # In padding, only llvm names the function before.
            pairs = [pair for pair in pairs if pair[1][-1] != "??:0"]
            self.assertEqual([a for a, _ in pairs], [b for _, b in pairs], name)
            self.assertIn("stir", {answer[0] for answer in answers})

    def test_every_cpu_family_agrees_with_llvm_on_the_linked_code(self):
        for target in TARGETS:
            for version in (4, 5):
                with self.subTest(target=target, version=version):
                    self.assert_as_linked(module(target, f"-gdwarf-{version}"))

    def test_without_a_section_an_address_is_in_the_first_that_holds_it(self):
        offsets = range(sections_of(module())[".text"][2])
        self.assertEqual(ours(module(), offsets), ours(module(), offsets, "-j", ".text"))
        self.assertEqual(ours(module(), [0x10000]), [["??", "??:0"]])

    def test_a_symbol_is_found_in_its_own_section(self):
        listing = run("llvm-nm", module()).stdout
        offset = int(re.search(r"(\w+) T second_rare", listing)[1], 16)
        answer = prof("addr2line", "-afi", "-e", module(), "second_rare+1").stdout.split()
        self.assertEqual((int(answer[0], 16), answer[-2]), (offset + 1, "second_rare"))

    def test_symbols_name_a_file_without_dwarf(self):
        run("llvm-strip", "-g", module(), "-o", "bare.ko")
        self.assertEqual(ours("bare.ko", [0], "-j", ".exit.text")[0][0], "first_leave")

    def test_compressed_sections_are_relocated(self):
        for target in ("x86_64", "mips"):
            run("llvm-objcopy", "--compress-debug-sections", module(target), "packed.ko")
            self.assert_as_linked("packed.ko", original=module(target))
        run("objcopy", "--compress-debug-sections=zstd", module(), "packed.ko")
        self.assert_as_linked("packed.ko", original=module())

    def test_a_compressed_module_finds_its_separate_debug_file(self):
        run("llvm-strip", "-g", module(), "-o", "bare.ko")
        Path("debug/deep").mkdir(parents=True)
        run("llvm-objcopy", "--only-keep-debug", module(), "debug/deep/my_driver.ko.debug")
        for ending, compress in ((".xz", lzma.compress), (".gz", gzip.compress)):
            place(f"my-driver.ko{ending}", compress(Path("bare.ko").read_bytes()))
            words = (f"my-driver.ko{ending}", "--debug-dir", "debug")
            self.assert_as_linked(*words, original=module())

    def test_relocations_may_come_in_any_order(self):
        data = bytearray(module().read_bytes())
        _, start, size = sections_of(module())[".rela.debug_addr"]
        entries = [data[at : at + 24] for at in range(start, start + size, 24)]
        data[start : start + size] = b"".join(reversed(entries))
        place("reversed.ko", data)
        self.assert_as_linked("reversed.ko", original=module())

    def test_an_unknown_relocation_gives_no_line(self):
        data = bytearray(module().read_bytes())
        data[sections_of(module())[".rela.debug_line"][1] + 8] = 200
        place("odd.ko", data)
        result = prof("addr2line", "-e", "odd.ko", "0")
        self.assertRegex(result.stdout, r"^\?\?:[0?]$")
        self.assert_error(result, "odd.ko", "unknown kind")

    def test_riscv_uleb128_pairs_are_applied(self):
        words = ("-triple=riscv64", "-filetype=obj", "-o", "a.o")
        run("llvm-mc", *words, input=RISCV_ULEB.encode())
        # Older assemblers do not know these two types.
        data = bytearray(Path("a.o").read_bytes())
        _, start, size = sections_of("a.o")[".rela.debug_line"]
        for at in range(start + 8, start + size, 24):
            data[at] = {54: 60, 37: 61}.get(data[at], data[at])
        place("a.o", data)
        self.assertEqual([line for _, line in ours("a.o", [299, 300])], ["a.c:1", "a.c:7"])

    def test_relocations_that_a_linker_kept_are_not_applied_again(self):
        program = linked(module("i386"), "--emit-relocs")
        self.assertIn(".rel.debug_info", sections_of(program))
        start = sections_of(program)[".text"][0]
        self.assertEqual(ours(program, [start, start + 20]), llvm(program, [start, start + 20]))


class Compressed(Case):
    def assert_refused(self, content, *parts):
        place("a.ko.z", content)
        self.assert_error(prof("addr2line", "-e", "a.ko.z", "0", status=1), "a.ko.z", *parts)

    def test_xz_is_read_with_any_check_and_in_blocks(self):
        for option in ("--check=crc32", "--check=sha256", "--check=none", "--block-size=1000"):
            place("a.ko.xz", run("xz", "-c", option, module(), text=False).stdout)
            self.assertEqual(ours("a.ko.xz", [0, 30]), ours(module(), [0, 30]), option)

    def test_a_large_dictionary_costs_a_small_file_nothing(self):
        place("a.ko.xz", lzma.compress(module().read_bytes(), preset=6))
        # The sanitisers need far more for themselves.
        limit = () if SANITIZED else ("prlimit", f"--data={8192 << 10}")
        answers = frames((*limit, PROF, "addr2line", "-e", "a.ko.xz"), [0])
        self.assertEqual(answers[0][-2], "first_work")

    def test_damage_is_reported(self):
        for compress in (lzma.compress, gzip.compress, zstd):
            data = compress(module().read_bytes())
            for bad in (data[:7], data[:500], data[:500] + bytes(9) + data[509:], data + data[:90]):
                self.assert_refused(bad, "xz -d")

    def test_a_file_past_the_limit_is_refused(self):
        size = struct.pack("<I", (256 << 20) + 1)
        self.assert_refused(gzip.compress(bytes(1 << 20), 0)[:-4] + size, "256 MiB")
        index = b"\0\1\x10\x81\x80\x80\x80\1"
        footer = struct.pack("<II", zlib.crc32(index), 0) + b"\2\0\0\0\0\1YZ"
        self.assert_refused(lzma.compress(b"")[:12] + index + footer, "256 MiB")
        self.assert_refused(b"\x28\xb5\x2f\xfd\xa0" + size + b"\1\0\0", "256 MiB")

    def test_zstd_is_read_with_or_without_its_size_and_in_frames(self):
        data = module().read_bytes()
        sized = run("zstd", "-c", module(), text=False).stdout
        for packed in (sized, zstd(data, "--long=30"), zstd(data[:999]) + zstd(data[999:])):
            place("a.ko.zst", packed)
            self.assertEqual(ours("a.ko.zst", [0, 30]), ours(module(), [0, 30]))

    def test_minidebuginfo_names_a_stripped_program(self):
        program = spinner("hidden_work", "-Wl,--build-id=none")
        run("objcopy", "--only-keep-debug", program, "mini")
        run("objcopy", "-S", "--keep-symbol=hidden_work", "mini")
        run("xz", "mini")
        run("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", program, "stripped")
        address = int(re.search(r"(\w+) . hidden_work", run("nm", program).stdout)[1], 16)
        self.assertEqual(ours("stripped", [address])[0][0], "hidden_work")
        data = PerfData()
        data.exec(5, "stripped")
        data.map(5, 0x400000, 1 << 20, str(self.folder / "stripped"))
        data.sample(5, 0x400000 + address)
        self.assertEqual(symbols(report(data.save(), "--symfs", "/")), {"hidden_work": 1})


class Reports(Case):
    """A board's capture, read where there is no kallsyms for it."""

    def script(self, *words, offset=0, build_id=BUILD_ID):
        data = PerfData()
        body = struct.pack("=iiQQQ", -1, -1, START, 1 << 16, 0)
        if build_id:
            body += struct.pack("=B3x20sII", 20, bytes.fromhex(build_id), 5, 0)
        kind, misc = (MMAP2, KERNEL | HAS_BUILD_ID) if build_id else (MMAP, KERNEL)
        data.event(kind, misc, -1, body + padded("[my_driver]"))
        data.sample(0, START + offset, mode=KERNEL)
        self.advice = prof("report", "-i", data.save(), "-s", "sym,srcline", *words).stderr
        return prof("script", "-F", "ip,sym,srcline", *words).stdout

    def assert_resolved(self, text):
        self.assertRegex(text, r"first_work\s+module\.c:\d+")

    def assert_unresolved(self, text):
        self.assertNotRegex(text, r"first_|second_|module\.c")

    def test_a_module_is_found_in_each_layout(self):
        run("llvm-strip", "-g", module(), "-o", "bare.ko")
        run("llvm-objcopy", "--only-keep-debug", module(), "debug.ko")
        whole, bare, debug = (Path(p).read_bytes() for p in (module(), "bare.ko", "debug.ko"))
        installed = {f"{MODULES}/my-driver.ko.xz": lzma.compress(bare)}
        layouts = {
            "debian": {**installed, f"usr/lib/debug/{MODULES}/my-driver.ko": whole},
            "yocto": {**installed, f"{MODULES}/.debug/my-driver.ko": debug},
            "merged": {f"usr/{MODULES}/my_driver.ko.gz": gzip.compress(whole)},
            "by-id": {f"usr/lib/debug/.build-id/ab/{BUILD_ID[2:]}.debug": debug},
        }
        for root, files in layouts.items():
            for path, content in files.items():
                place(f"{root}/{path}", content)
            with self.subTest(root):
                self.assert_resolved(self.script("--symfs", root))
        place("output/build/linux-6.1/drivers/my-driver.ko", whole)
        self.assert_resolved(self.script("--debug-dir", "output"))

    def test_a_system_map_leaves_modules_to_their_files(self):
        place("System.map", b"ffffffff81000000 T _text\nffffffff81000100 T _etext\n")
        text = self.script("--kallsyms", "System.map", "--debug-dir", module().parent)
        self.assert_resolved(text)

    def test_a_module_of_another_build_is_never_used(self):
        self.assert_unresolved(self.script("--debug-dir", module().parent, build_id="cd" * 20))
        self.assertIn("another build", self.advice)

    def test_without_a_build_id_a_name_must_be_unambiguous(self):
        place(f"root/{MODULES}/my-driver.ko", module().read_bytes())
        self.assert_resolved(self.script("--symfs", "root", build_id=None))
        place(f"root/{MODULES}/new/my-driver.ko", module(build_id="cd" * 20).read_bytes())
        self.assert_unresolved(self.script("--symfs", "root", build_id=None))
        self.assert_resolved(self.script("--symfs", "root"))

    def test_files_without_a_build_id_are_told_apart_by_their_code(self):
        Path("root").mkdir()
        no_id = ("llvm-objcopy", "--remove-section=.note.gnu.build-id")
        run(*no_id, module(), "root/my-driver.ko")
        run(*no_id, "--strip-debug", module(), "root/my_driver.ko")
        run(*no_id, "--only-keep-debug", module(), "root/my-driver.ko.debug")
        self.assert_resolved(self.script("--debug-dir", "root", build_id=None))
        run(*no_id, module("x86_64", "-O0"), "root/my_driver.ko")
        self.assert_unresolved(self.script("--debug-dir", "root", build_id=None))

    def test_a_zstd_module_is_read_or_its_damage_named(self):
        place(f"root/{MODULES}/my-driver.ko", module().read_bytes())
        expected = self.script("--symfs", "root")
        self.assertIn("first_work", str(expected))
        run("zstd", "--rm", f"root/{MODULES}/my-driver.ko")
        self.assertEqual(self.script("--symfs", "root"), expected)
        place(f"root/{MODULES}/my-driver.ko.zst", b"\x28\xb5\x2f\xfd" + bytes(20))
        self.assert_unresolved(self.script("--symfs", "root"))
        self.assertIn("zstd -d", self.advice)

    def test_code_whose_place_depends_on_the_kernel_gets_no_name(self):
        after_text = -(-sections_of(module())[".text"][2] // 32) * 32
        place("info", b"vermagic=6.1.0 SMP mod_unload \0")
        Path("root").mkdir()
        for changes, named in (
            ((), False),
            (("--add-section=.modinfo=info",), True),
            (("--add-section=.modinfo=info", "--rename-section=.init.text=.plt"), False),
        ):
            run("llvm-objcopy", *changes, module(), "root/my-driver.ko")
            text = self.script("--debug-dir", "root", offset=after_text)
            if named:
                self.assertRegex(text, r"first_leave\s+module\.c:\d+")
            else:
                self.assert_unresolved(text)

    def test_on_aarch64_only_the_first_section_has_a_known_place(self):
        place("info", b"vermagic=6.1.0 SMP mod_unload \0")
        Path("root").mkdir()
        run("llvm-objcopy", "--add-section=.modinfo=info", module("aarch64"), "root/my-driver.ko")
        size = sections_of(module("aarch64"))[".text"][2]
        self.assertIn("module.c:", self.script("--debug-dir", "root", offset=size - 4))
        self.assert_unresolved(self.script("--debug-dir", "root", offset=-(-size // 32) * 32))

    def test_probe_finds_a_module_by_name(self):
        place(f"root/{MODULES}/my-driver.ko.xz", lzma.compress(module().read_bytes()))
        words = ("probe", "--symfs", "root", "--funcs", "-m")
        self.assertIn("second_rare", prof(*words, "my_driver").stdout.split())
        self.assert_error(prof(*words, "absent", status=1), "absent", "path of its .ko")
