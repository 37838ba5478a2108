"""What binutils says of a file's code, and a capture with a sample at each address of it."""

from __future__ import annotations

import re
from pathlib import Path

from tests.boards.toolchain import Toolchain
from tests.cli.perf_data import PerfData

LIBRARY_BASE = 0xB6F00000
PID = 7


class Layout:
    def __init__(self, tools: Toolchain, path: Path) -> None:
        self.path = path
        self.listing = tools.run("objdump", "-dz", path)
        self.symbols = tools.run("readelf", "-sW", path)
        self.instructions = [int(at, 16) for at in re.findall(r"^ *(\w+):\t", self.listing, re.M)]
        segments = tools.run("readelf", "-lW", path)
        code = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", segments)[0]
        self.offset, self.address, self.size = (int(field, 16) for field in code)
        self.bias = LIBRARY_BASE if "type is DYN" in segments else 0

    def functions(self, table: str) -> list[tuple[str, range]]:
        """Those of .symtab or .dynsym that have a size. Bit 0 of an address is never code's."""
        text = self.symbols.partition(f"'{table}'")[2].partition("Symbol table")[0]
        found = re.findall(r": (\w+) +([1-9]\d*) FUNC .* \d+ ([^@\s]+)", text)
        mask = -1 if re.search("elf..-(i386|x86)", self.listing) else ~1
        starts = [(int(value, 16) & mask, int(size), name) for value, size, name in found]
        return [(name, range(start, start + size)) for start, size, name in starts]

    def labels(self) -> dict[int, str]:
        """The heading that objdump lists each instruction under, less .L labels and versions."""
        found = {}
        listing = re.sub(r"\n\w+ <\.L.*>:\n", "", self.listing)
        for label, body in re.findall(r"^\w+ <(.*?)(?:@@.*)?>:\n((?:.+\n)*)", listing, re.M):
            found.update({int(at, 16): label for at in re.findall(r"^ *(\w+):\t", body, re.M)})
        return found

    def capture(self, file: Path, addresses: list[int], page: int = 4096) -> PerfData:
        """FILE, which has this layout, is mapped as a kernel with such pages maps it."""
        before = self.offset % page
        size = -(-(before + self.size) // page) * page
        data = PerfData()
        data.exec(PID, file.name)
        data.map(PID, self.bias + self.address - before, size, str(file), self.offset - before)
        for address in addresses:
            data.sample(PID, self.bias + address)
        return data
