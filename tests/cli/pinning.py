"""For captures whose samples must all arrive, on a machine that is busy with other work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from support import CPUS


@contextlib.contextmanager
def one_cpu() -> Iterator[None]:
    """Keeps what starts meanwhile on one CPU, so that whatever holds up prof holds up its command.

    A ring of copies of the stack is full within a tenth of a second.
    """
    os.sched_setaffinity(0, CPUS[-1:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CPUS)
