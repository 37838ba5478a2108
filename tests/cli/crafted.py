"""Writes x86_64 ELF files and DWARF 4 byte by byte, for what no linker can be made to produce."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

CODE, CODE_SIZE = 0x1000, 0x1000  # its address is its offset too
PROGBITS, SYMTAB, STRTAB, RELA, NOTE, DYNSYM = 1, 2, 3, 4, 7, 11
ALLOC, EXECUTABLE, COMPRESSED = 2, 4, 0x800
FIRST_SECTION = 3  # the number of the first that the caller gives


class Section(NamedTuple):
    name: str
    data: bytes  # sections with the same data lie over the same bytes
    kind: int = PROGBITS
    flags: int = 0
    link: int = 0
    address: int = 0
    size: int = 0  # if not that of the data; the file then ends with a hole


def write_elf(sections: Sequence[Section], code: bytes = b"\xc3", segments: int = 1) -> Path:
    """Its code comes first. Any further segments claim the whole file as code."""
    names = list(dict.fromkeys(["", ".shstrtab", ".text", *(each.name for each in sections)]))
    table = "".join(name + "\0" for name in names).encode()
    name_at = {name: table.index(f"\0{name}\0".encode()) + 1 for name in names[1:]}
    text = Section(".text", code.ljust(CODE_SIZE, b"\xcc"), flags=ALLOC | EXECUTABLE, address=CODE)
    body, places, headers, end = bytearray(CODE), {}, [bytes(64)], 0
    for each in (text, Section(".shstrtab", table, STRTAB), *sections):
        if each.data not in places:
            places[each.data] = len(body)
            body += each.data + bytes(-len(each.data) % 8)
        place = (each.address, places[each.data], each.size or len(each.data))
        fields = (name_at[each.name], each.kind, each.flags, *place, each.link, 0, 1, 0)
        headers.append(struct.pack("<IIQQQQIIQQ", *fields))
        end = max(end, place[1] + place[2])
    loads = [(CODE, CODE, CODE, CODE_SIZE, CODE_SIZE), *[(0, 2**40, 0, end, end)] * (segments - 1)]
    program = b"".join(struct.pack("<II6Q", 1, 5, *load, 1) for load in loads)
    tables = (len(body), len(body) + len(program))
    counts = (64, 56, segments, 64, len(headers), 2)
    body[:64] = struct.pack("<16sHHI3QI6H", b"\x7fELF\2\1\1", 3, 62, 1, 0, *tables, 0, *counts)
    with open("crafted", "wb") as file:
        file.write(body + program + b"".join(headers))
        file.truncate(max(end, file.tell()))
    return Path("crafted").resolve()


def symbols(name: bytes, count: int = 1, kind: int = SYMTAB) -> list[Section]:
    """COUNT functions of one name, that each cover the code. These must be the first sections."""
    entry = struct.pack("<IBBHQQ", 1, 0x12, 0, 1, CODE, CODE_SIZE)
    table = Section(".symtab", bytes(24) + entry * count, kind, link=FIRST_SECTION + 1)
    return [table, Section(".strtab", b"\0" + name + b"\0", STRTAB)]


def with_length(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def unit(entries: bytes, abbrevs: int = 0) -> bytes:
    return with_length(struct.pack("<HIB", 4, abbrevs, 8) + entries)


def line_table(program: bytes, files: bytes = b"", folders: bytes = b"") -> bytes:
    header = b"\1\1\1\0\1\x0a\0\1\1\1\1\0\0\0\1" + folders + b"\0" + files + b"\0"
    return with_length(b"\4\0" + with_length(header) + program)


def debug(**sections: bytes) -> list[Section]:
    return [Section(f".debug_{name}", data) for name, data in sections.items()]


def compressed(section: Section) -> Section:
    header = struct.pack("<IIQQ", 1, 0, len(section.data), 1)
    return section._replace(data=header + zlib.compress(section.data), flags=COMPRESSED)
