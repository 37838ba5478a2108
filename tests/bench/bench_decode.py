"""An oops in Debian's vmlinux. The peer is the kernel's own decode_stacktrace.sh."""

from __future__ import annotations

import random
import re
import shlex
import sys
from collections.abc import Iterator

from measure import ROOT, Bench, Failure, Row
from tests.boards.board import host_board

sys.path.append(str(ROOT / "tests/cli"))
import decoded  # noqa: E402
import frames  # noqa: E402

FRAMES = 40


def bench_oops(bench: Bench) -> Iterator[Row]:
    board = host_board()
    vmlinux = board.vmlinux()
    series = re.findall(r"vmlinux-(\d+\.\d+)", vmlinux.name)[0]
    peer = next(board.package(f"linux-kbuild-{series}").glob("**/decode_stacktrace.sh"))
    symbols = decoded.Symbols(next(vmlinux.parent.glob("System.map*")).read_text())
    (bench.folder / "vmlinux").symlink_to(vmlinux)
    text = frames.text_range(bench.run("readelf -SW vmlinux"))
    starts = [at for at, *others in symbols.starts.values() if at in text and not others]
    chosen = random.Random(1).sample(starts, FRAMES)
    trace = (f"[   12.345678]  {symbols.text(at + symbols.size(at) // 4 + 1)}\n" for at in chosen)
    (bench.folder / "log").write_text("[   12.345678] Call Trace:\n" + "".join(trace))
    theirs = f"bash {shlex.quote(str(peer))} vmlinux <log"
    yield from bench.compare(f"{FRAMES} frames", "prof decode -k vmlinux log", theirs, 3, 50)
    for name in "output", "peer":
        if len(re.findall(r"\.[chS]:[1-9]", bench.read(name))) < FRAMES * 3 // 4:
            raise Failure(f"too few frames got a line:\n{bench.read(name)}")
