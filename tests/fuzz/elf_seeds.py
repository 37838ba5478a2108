"""Seeds that compilers make: whole ELF files, and their sections for the readers of those."""

from __future__ import annotations

import functools
import shutil
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
INLINES = sorted((PROGRAMS / "inlines").glob("*.c"))
PROBED = sorted((PROGRAMS / "probed").rglob("*.c"))
PART_MARK = b"\xf5\xa7\xc3"
SECTIONS = """info abbrev line str line_str str_offsets addr ranges rnglists loc loclists aranges
    pubnames gnu_pubnames names cu_index""".split()
CPUS = """x86_64-linux-gnu i686-linux-gnu aarch64-linux-gnu armv7-linux-gnueabihf
    thumbv7-linux-gnueabihf mips-linux-gnu riscv64-linux-gnu powerpc-linux-gnu""".split()
STACK = struct.pack("<Q", 0x7020) * 16


def seed(head: bytes, parts: dict[int, bytes]) -> bytes:
    """An input in the form that fuzz.h describes."""
    return head + b"".join(PART_MARK + bytes([n]) + data for n, data in parts.items() if data)


def run(*words: str | Path) -> bytes:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout


class Section(NamedTuple):
    address: int = 0
    offset: int = 0
    data: bytes = b""


class Elf:
    def __init__(self, path: Path) -> None:
        self.data = data = path.read_bytes()
        self.big_endian = data[5] == 2
        order, word = "<>"[self.big_endian], " IQ"[data[4]]
        header = struct.unpack_from(f"{order}HHI3{word}I6H", data, 16)
        self.machine, table, (size, count, names) = header[1], header[5], header[-3:]
        rows = [
            struct.unpack_from(f"{order}II4{word}", data, table + i * size) for i in range(count)
        ]
        self.sections = {
            data[rows[names][4] + name :].partition(b"\0")[0].decode(): Section(
                address, offset, data[offset : offset + length]
            )
            for name, _, _, address, offset, length in rows
        }

    def __getitem__(self, name: str) -> Section:
        return self.sections.get(name, Section())


@functools.cache
def build(command: str, probed: bool = False) -> Path:
    """Links a small program with no library, in a new folder below the current one."""
    compiler, *flags = command.split()
    folder = Path("built", command.replace(" ", "") + "-probed" * probed).resolve()
    folder.mkdir(parents=True)
    if compiler.endswith("++"):
        flags += ["-x", "c++"]
    flags += ["-w", "-nostdlib", f"-fdebug-prefix-map={PROGRAMS}=.", "-o", "program"]
    if "-r" not in flags:
        flags += ["-Wl,-e,main,--build-id,-z,norelro,-z,max-page-size=16,-z,noseparate-code"]
    words = [compiler, "-O2", *flags, *(PROBED if probed else INLINES)]
    subprocess.run(words, check=True, cwd=folder)
    return folder / "program"


def cross(cpu: str, flags: str = "") -> Path:
    flags += " -mno-relax" * cpu.startswith("riscv")
    linking = "-fuse-ld=lld -Wl,--unresolved-symbols=ignore-all"
    return build(f"clang --target={cpu} {linking} -fPIC -funwind-tables {flags}")


def dwarf_files() -> Iterator[tuple[Path, Path | None, Path | None]]:
    """Programs, each with any split file and any supplement."""
    for command in (
        "gcc -g -gpubnames",
        "gcc -gdwarf-2 -gstrict-dwarf -O0",
        "gcc -g -flto",
        "g++ -gdwarf-4 -gdwarf64 -ggnu-pubnames",
        "clang++ -gdwarf-5 -gpubnames -ffunction-sections -fdebug-types-section",
    ):
        yield build(command), None, None
    for command in ("gcc -g", "gcc -g -O0", "clang -gdwarf-4", "clang -gdwarf-5 -gpubnames"):
        yield build(command, probed=True), None, None
    yield cross("mips-linux-gnu", "-gdwarf-4"), None, None
    for command in ("gcc -gdwarf-4 -gsplit-dwarf", "clang -gdwarf-5 -gsplit-dwarf"):
        program = build(command)
        halves = sorted(program.parent.glob("*.dwo"))
        run("llvm-dwp", *halves, "-o", program.with_suffix(".dwp"))
        yield program, halves[0], None
        yield program, program.with_suffix(".dwp"), None
    for flags in ([], ["--dwarf-5"]):
        one, two, common = (Path(f"built/{name}{len(flags)}") for name in ("one", "two", "common"))
        for copy in one, two:
            shutil.copy(build("gcc -g", probed=True), copy)
        run("dwz", *flags, "-m", common, one, two)
        yield one, None, common


def dwarf() -> Iterator[bytes]:
    for paths in dwarf_files():
        files = [Elf(path) if path else None for path in paths]
        parts = {
            24 * i + j: file[f".debug_{name}"].data or file[f".debug_{name}.dwo"].data
            for i, file in enumerate(files)
            for j, name in enumerate(SECTIONS)
            if file
        }
        text, is_probed = files[0][".text"], b"typed" in files[0].data
        for choices, function in (
            (0, b""),
            (4 | 16, b""),
            (2, b"typed" if is_probed else b"middle"),
            (2 | 4 | 8, b"*e*"),
            (2, b""),
        ):
            head = struct.pack("<BQI", choices | files[0].big_endian, text.address, len(text.data))
            yield seed(head, {**parts, 72: function, 73: b"main.c" if is_probed else b"first.c"})


def frame_seed(file: Elf, choices: int, table: Section, index: Section, step: int) -> bytes:
    addresses = (table.address, index.address, file[".text"].address + 4)
    head = struct.pack("<BB3QH", file.machine, choices | file.big_endian, *addresses, step)
    return seed(head, {0: table.data, 1: index.data, 2: STACK})


def cfi() -> Iterator[bytes]:
    file = Elf(build("gcc"))
    # The frame's address is rsp + 8 after one more operation, for each that there is.
    for operation in range(0x03, 0x31):
        common = struct.pack("<II", 9, 0) + b"\1\0\1\x78\x10"
        own = struct.pack("<IQQ", 17, 1, 2**40) + b"\x0f\7\x77\x08\x31\x31" + bytes([operation])
        table = common + struct.pack("<I", len(own) + 4) + own + b"\x96\x22\x90\1"
        yield frame_seed(file, 0, Section(data=table), Section(), 1)
    plain = "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"
    programs = [build("gcc -shared -fPIC"), cross("i686-linux-gnu", "-O0 -mstackrealign")]
    for file in map(Elf, (*programs, build(f"gcc {plain}"), *map(cross, CPUS))):
        step = len(file[".text"].data) // 6
        yield frame_seed(file, 0, file[".eh_frame"], file[".eh_frame_hdr"], step)
        yield frame_seed(file, 2, file[".eh_frame"], Section(), step)
        yield frame_seed(file, 4, file[".debug_frame"], Section(), step)


def exidx() -> Iterator[bytes]:
    for cpu in ("armv7-linux-gnueabihf", "thumbv7-linux-gnueabihf"):
        for file in Elf(cross(cpu)), Elf(cross(cpu, "-O0")):
            step = len(file[".text"].data) // 6
            yield frame_seed(file, 2, file[".ARM.extab"], file[".ARM.exidx"], step)


def prologue() -> Iterator[bytes]:
    arm = Elf(cross("armv7-linux-gnueabihf"))
    sigreturn = struct.pack("<II", 0xE3A07077, 0xEF000000)
    yield frame_seed(arm, 2, Section(data=sigreturn), Section(), 0)
    mips16 = Path("built/mips16.o")
    run("mips-linux-gnu-gcc", "-Os", "-mips16", "-c", PROGRAMS / "frames.c", "-o", mips16)
    for file in (Elf(mips16), *(Elf(cross(cpu, flags)) for cpu in CPUS for flags in ("", "-O0"))):
        text = file[".text"]
        for start in range(0, len(text.data), 96):
            code = text._replace(data=text.data[start : start + 192])
            for choices, step in (0, 64), (2, 96), (2, 97):
                yield frame_seed(file, choices, code, Section(), step)


def elf_files() -> Iterator[Path]:
    yield from (cross(cpu, "-shared") for cpu in CPUS)
    yield from (cross(cpu, "-g -r") for cpu in CPUS)
    yield from map(build, ("g++ -shared -fPIC -s", "gcc -g -gz", "gcc -g -gz=zlib-gnu -r"))
    yield from map(build, ("gcc -gdwarf-4 -gsplit-dwarf", "gcc -g -fno-asynchronous-unwind-tables"))
    yield build("gcc -g", probed=True)
    yield build("gcc -g -Wl,--compress-debug-sections=zstd")
    small, symbols = Path("built/small"), Path("built/symbols.xz")
    symbols.write_bytes(run("xz", "-0c", build("gcc")))
    links = ("--add-section", f".gnu_debugdata={symbols}", f"--add-gnu-debuglink={symbols}")
    run("llvm-objcopy", "-S", *links, build("gcc"), small)
    yield small
    symbols.write_bytes(run("zstd", "-c", build("gcc")))
    run("llvm-objcopy", "-S", *links, build("gcc"), small)
    yield small


def elf() -> Iterator[bytes]:
    for file in map(Elf, elf_files()):
        text = file[".text"]
        for use in range(12):
            yield seed(struct.pack("<BQH", use, text.offset, len(text.data) // 12), {0: file.data})
        yield seed(struct.pack("<BQH", 0, file[".plt"].offset, 8), {0: file.data})


def go() -> Iterator[bytes]:
    """Tables of both kinds, with and without section headers, and for the runtime's functions."""
    linking = "-ffreestanding -fuse-ld=lld -nostdlib -fPIC -pie -s -Wl,-e,main,-z,max-page-size=16"
    own, thread, waiting = 8, 160, 80
    memory = struct.pack(
        "<22Q", 0, waiting, 32, *[0] * 4, thread, 0, 0, 8, 64, *[0] * 4, thread, 32, 1, waiting,
        own, waiting,
    )
    names = "main.main", "runtime.systemstack", "runtime.asmcgocall", "runtime.sigpanic"
    for number, cpu in enumerate(CPUS):
        for name in names:
            flags = f"-DMAGIC={0xFFFFFFF0 + number % 2}", f'-DNAME="{name}"', *linking.split()
            run("clang", f"--target={cpu}", "-O2", *flags, PROGRAMS / "go_table.c", "-o", "go")
            if name == names[-1]:
                run("llvm-objcopy", "--strip-sections", "go")
            yield seed(b"\0", {0: Path("go").read_bytes(), 1: memory})
