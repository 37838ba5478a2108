"""Builds a module for a board's kernel without that kernel's headers."""

from __future__ import annotations

import re
from pathlib import Path

from board import ROOT, Board

THIS_MODULE = ".gnu.linkonce.this_module"
FLAGS = "-O2 -g -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables"
KERNEL_CODE = {
    "x86_64": "-mgeneral-regs-only -mcmodel=kernel -mno-red-zone -fno-omit-frame-pointer",
    "aarch64": "-mgeneral-regs-only",
    "armv7": "-mgeneral-regs-only -marm -funwind-tables",
    "mipsel": "-msoft-float -mno-abicalls -mlong-calls -G0",
}

# What a kernel's build adds to a module. The loader wants the last three on ARM.
WRAPPING = """
    .section {this_module}, "aw"
    .balign 64
    .incbin "{folder}/this_module", 0, {init}
1:  .dc.a {start}
    .incbin "{folder}/this_module", {init} + (. - 1b)
    .section .modinfo, "a"
    .asciz "license=Dual MIT/GPL", "name=my_test", "{vermagic}"
    .section __versions, "a"
    .balign 8
    .incbin "{folder}/versions"
    .section .note.GNU-stack, ""
    .irp name, .plt, .init.plt, .text.ftrace_trampoline
    .section \\name, "ax"
    .byte 0
    .endr
"""


def build_module(
    board: Board, folder: Path, source: str, start: str, *flags: str, like: str = "brd"
) -> bytes:
    """Makes FOLDER/my-test.ko, which calls START.

    What the loader checks is taken from the module LIKE, so it may call only what that one calls.
    """
    run, model, this_module = board.tools.run, folder / "model.ko", folder / "this_module"
    model.write_bytes(board.module(like))
    dumps = (f"{THIS_MODULE}={this_module}", f"__versions={folder}/versions")
    run("objcopy", *(f"--dump-section={dump}" for dump in dumps), model, folder / "unused.ko")
    name = like.replace("-", "_").encode().ljust(len("my_test"), b"\0")
    this_module.write_bytes(this_module.read_bytes().replace(name, b"my_test"))
    relocations = run("readelf", "-rW", model).partition(THIS_MODULE)[2]
    wrapping = WRAPPING.format(
        this_module=THIS_MODULE,
        folder=folder,
        start=start,
        init=int(re.findall(r"^(\w+) .* init_module\b", relocations, re.M)[0], 16),
        vermagic=re.findall(rb"vermagic=[^\0]*", model.read_bytes())[0].decode(),
    )
    (folder / "wrapping.s").write_text(wrapping)
    words = ("-c", *FLAGS.split(), *KERNEL_CODE[board.target].split(), *flags)
    sources = (ROOT / "tests/programs" / source, folder / "wrapping.s")
    objects = [board.tools.compile(path, *words) for path in sources]
    # Like the kernel's script, this one leaves code in the order of the objects.
    (folder / "script").write_text("SECTIONS { /DISCARD/ : { *(.note.gnu.property) } }")
    run("ld", "-r", "-T", folder / "script", "--build-id", *objects, "-o", folder / "my-test.ko")
    return (folder / "my-test.ko").read_bytes()
