"""`prof remote` on an emulated armv7 board, over a line that is held to 115200 baud."""

import time
from collections.abc import Iterator

from board import BOARDS
from getty import at_getty
from measure import Bench, Failure, Row

BYTES_PER_SECOND = 115200 / 10


def bench_line(bench: Bench) -> Iterator[Row]:
    """The peer of --send is the line itself: the time that it needs for so many bytes."""
    board = BOARDS["armv7"]
    binary = board.tools.prof()
    with at_getty(board, {}) as line:
        line.log_in()
        began, before = time.monotonic(), len(line.typed)
        bench.run(f"prof remote {line.port} --send {binary} -- --version")
        taken, typed = time.monotonic() - began, len(line.typed) - before
        for label, size in ("what it types", typed), ("the file", binary.stat().st_size):
            least = size / BYTES_PER_SECOND
            yield Row(f"--send, beside {label}, {size // 1024} KiB", "s", taken, least, 1.3 * least)

        shown = len(line.shown)
        line.reset_when(lambda: b":999:" in line.shown[shown:])
        bench.start(f"prof remote {line.port} --prof /tmp/prof -- -a").wait()
        if "rebooted" not in bench.read("output.err"):
            raise Failure(f"the reboot was not noticed:\n{bench.read('output.err')}")
        yield Row("from a reboot's first line to the exit", "s", time.monotonic() - line.booted_at,
                  at_most=2)
