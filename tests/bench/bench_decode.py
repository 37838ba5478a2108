"""An oops in Debian's vmlinux. The peer is the kernel's own decode_stacktrace.sh."""

from __future__ import annotations

import random
import re
import shlex
import sys
from collections.abc import Iterator

from measure import ROOT, Bench, Failure, Row, cost_rows, median_cost
from tests.boards.board import CACHE, host_board

sys.path.append(str(ROOT / "tests/cli"))
import decoded  # noqa: E402
import frames  # noqa: E402

FRAMES = 40


def bench_oops(bench: Bench) -> Iterator[Row]:
    vmlinux = host_board().vmlinux()
    fetch = f"cd {shlex.quote(str(ROOT))} && CACHE={shlex.quote(str(CACHE))} arch/sysroot/fetch.sh"
    bench.run(f'tar -xOf "$({fetch} linux)" --wildcards "*/decode_stacktrace.sh" >script')
    symbols = decoded.Symbols(next(vmlinux.parent.glob("System.map*")).read_text())
    (bench.folder / "vmlinux").symlink_to(vmlinux)
    text = frames.text_range(bench.run("readelf -SW vmlinux"))
    starts = [at for at, *others in symbols.starts.values() if at in text and not others]
    chosen = random.Random(1).sample(starts, FRAMES)
    trace = (f"[   12.345678]  {symbols.text(at + symbols.size(at) // 4 + 1)}\n" for at in chosen)
    (bench.folder / "log").write_text("[   12.345678] Call Trace:\n" + "".join(trace))
    theirs = bench.cost("bash script vmlinux <log", "peer")
    ours = median_cost([bench.cost("prof decode -k vmlinux log") for _ in range(5)])
    wall, *others = cost_rows(f"{FRAMES} frames", ours, theirs)
    yield wall._replace(at_most=theirs.wall_ms / 50)
    yield from others
    for name in "output", "peer":
        if len(re.findall(r"\.[chS]:[1-9]", bench.read(name))) < FRAMES * 3 // 4:
            raise Failure(f"too few frames got a line:\n{bench.read(name)}")
