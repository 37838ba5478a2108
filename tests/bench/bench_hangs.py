"""The time that it takes to show the stacks of a deadlock."""

import subprocess
from collections.abc import Iterator

from measure import ROOT, Bench, Failure, Row


def bench_hangs(bench: Bench) -> Iterator[Row]:
    bench.run(f"gcc -O2 -g -pthread {ROOT}/tests/programs/hangs.c -o hangs")
    with subprocess.Popen([bench.folder / "hangs", "deadlock"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            pid = int(process.stdout.readline())
            ours = f"prof stacks -p {pid}"
            if "save_config at hangs.c" not in bench.run(ours):
                raise Failure("the deadlock's stacks are missing")
            for label, options, peer in (
                ("beside gdb", "--inline", f"gdb -nx -batch -ex 'thread apply all bt' -p {pid}"),
                ("beside eu-stack, with lines", "", f"eu-stack -s -p {pid}"),
                ("beside eu-stack, names only", "--format folded", f"eu-stack -p {pid}"),
            ):
                offline = f"DEBUGINFOD_URLS= {peer}"
                yield from bench.compare(label, f"{ours} {options}", offline, speedup=1)
        finally:
            process.kill()
