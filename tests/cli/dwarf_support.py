"""What the tests of source lines share."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

import frames
from frames import Frame
from perf_data import PerfData
from support import PROGRAMS, Case, Word, new_folder, prof, run

SOURCES = [PROGRAMS / "inlines/first.c", PROGRAMS / "inlines/second.c"]
LINK = ("-nostdlib", "-Wl,-e,main", "-Wl,--build-id")
Answers = dict[int, list[Frame]]


def compile_here(command: str, folder: Path = Path()) -> Path:
    """Builds tests/programs/inlines with a compiler and its flags."""
    compiler, *flags = command.split()
    if compiler.endswith("++"):
        flags += ["-fno-exceptions", "-x", "c++"]
    run(compiler, "-g", *LINK, *flags, *SOURCES, "-o", "program", cwd=folder)
    return folder / "program"


@functools.cache
def compiled(command: str = "gcc -O2") -> Path:
    """The same, once for all tests. Do not change the result."""
    return compile_here(command, new_folder())


def text_of(program: Word) -> range:
    return frames.text_range(run("readelf", "-SW", program).stdout)


def listing(addresses: Iterable[int]) -> bytes:
    return "".join(f"{address:#x}\n" for address in addresses).encode()


def llvm_frames(program: Word, addresses: Iterable[int] | None = None) -> Answers:
    asked = listing(addresses or text_of(program))
    return frames.parse(run(*frames.LLVM, "-afi", "-e", program, input=asked).stdout)


def our_frames(program: Word, *flags: Word) -> tuple[Answers, str]:
    """The frames of every byte of code, and the warnings."""
    result = prof("addr2line", "-afi", "-e", program, *flags, input=listing(text_of(program)))
    return frames.parse(result.stdout), result.stderr


def names(stack: list[Frame]) -> list[str]:
    return [frame.function for frame in stack]


def address_in(program: Word, *functions: str) -> int:
    """An address whose frames have these functions, from the innermost out, and all have lines."""
    return next(
        address
        for address, stack in llvm_frames(program).items()
        if names(stack) == list(functions) and all(frame.line for frame in stack)
    )


class LinesCase(Case):
    def assert_agrees(self, program: Word, *flags: Word, like: Word = None) -> Answers:
        """At every byte of code, prof says what llvm-symbolizer does of PROGRAM, or of LIKE."""
        ours, warnings = our_frames(program, *flags)
        theirs = llvm_frames(like or program)
        self.assertEqual(warnings, "")
        self.assertEqual(list(ours), list(theirs))
        self.assertGreaterEqual(max(map(len, theirs.values())), 3, "too little was inlined")
        for address, stack in theirs.items():
            self.assertEqual(frames.places(ours[address]), frames.places(stack), hex(address))
            if stack[-1].line and ours[address][-1].function != "??":
                self.assertEqual(*(s[-1].function.split(".")[0] for s in (ours[address], stack)))
            else:
                self.assertFalse(len(stack) > 1, hex(address))
        return ours


def capture(path: Word, *stacks: Sequence[int]) -> Path:
    """Writes perf.data with a sample for each stack: an address, then those of its calls.

    They are addresses in a position-independent file, whose code lies at the same offsets.
    """
    data, base = PerfData(), 0x10000000
    data.exec(7, "app")
    data.map(7, base, 1 << 24, str(path))
    for address, *calls in stacks:
        data.sample(7, base + address, [base + call + 1 for call in calls])
    return data.save()


def place(frame: Frame) -> str:
    return f"{Path(frame.file).name}:{frame.line}"
