"""Writes profile.proto as another program might, with one value for each sample."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values: int | bytes) -> bytes:
    """Its fields are numbered from 1."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class PprofData:
    """A mapping, function or location has the ID that the call which adds it gives."""

    def __init__(self) -> None:
        self.strings = {"": 0}
        self.parts: list[bytes] = []
        self.add(1, message(self.text("samples"), self.text("count")))

    def add(self, number: int, body: bytes) -> int:
        self.parts.append(field(number, body))
        return len(self.parts) - 1

    def text(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def mapping(self, path: str) -> int:
        return self.add(3, message(len(self.parts), 0, 1 << 32, 0, self.text(path)))

    def function(self, name: str) -> int:
        return self.add(5, message(len(self.parts), self.text(name)))

    def location(self, address: int, *functions: int, mapping: int = 0) -> int:
        lines = b"".join(field(4, message(function)) for function in functions)
        return self.add(4, message(len(self.parts), mapping, address) + lines)

    def sample(self, stack: Sequence[int], value: int = 1, **labels: str) -> None:
        pairs = (field(3, message(self.text(key), self.text(labels[key]))) for key in labels)
        self.add(2, message(b"".join(map(varint, stack)), value) + b"".join(pairs))

    def save(self, path: Path = Path("profile")) -> Path:
        path.write_bytes(b"".join(self.parts + [field(6, text.encode()) for text in self.strings]))
        return path
