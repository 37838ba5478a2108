"""Stripped Go programs, named and unwound on the board."""

from __future__ import annotations

import re
from pathlib import Path

from shared import Job, SharedBoot, on_boards, with_enough_samples
from toolchain import SCRATCH

from tests.cli import golang

CPUS = {"aarch64": "arm64", "armv7": "arm", "mipsel": "mipsle"}
RUN = "prof run -g --inline --format folded"
# With its argument in hundreds of rounds.
WORKLOAD = """sh -c 'exec ./app {} "$0"00'"""


@on_boards(*CPUS)
class GoChains(SharedBoot):
    @classmethod
    def job(cls) -> Job:
        cpu = CPUS[cls.board.target]
        app = golang.build(Path(SCRATCH, f"go-{cpu}"), "-ldflags=-s -w", cpu=cpu)
        count = "/main.leaf/ { sum += $NF } END { print sum + 0 }"
        steps = {
            mode: with_enough_samples(RUN, WORKLOAD.format(mode), seconds=1, least=50, count=count)
            for mode in golang.CHAINS
        }
        return Job({**steps, "preempted": f"{RUN} ./app preempted 100"}, {"app": app})

    def test_calls_and_panics_have_their_true_chains(self):
        for mode, chain in golang.CHAINS.items():
            stacks = golang.in_leaf(self.output_of(mode))
            self.assertGreater(stacks.total(), 20)
            self.assertEqual([stack for stack in stacks if not re.fullmatch(chain, stack)], [])

    def test_the_runtime_s_stacks_start_at_a_root_or_are_marked(self):
        roots = r"$|\[cut\]|runtime\.(goexit|mstart|mcall|rt0_go|gcBgMarkWorker\.func2)|_rt0_"
        stacks = golang.user_stacks(self.output_of("preempted"))
        self.assertGreater(stacks.total(), 20)
        self.assertEqual([s for s in stacks if "runtime." in s and not re.match(roots, s)], [])


@on_boards("armv7")
class Gofmt(SharedBoot):
    @classmethod
    def job(cls) -> Job:
        root = Path(golang.go("env", "GOROOT").strip())
        version = re.search(r"go(1\.\d+)", golang.go("version"))[1]
        gofmt = next(cls.board.package(f"golang-{version}-go").glob("usr/lib/go-*/bin/gofmt"))
        files = {"gofmt": gofmt, "source.go": root / "src/net/http/server.go"}
        workload = """sh -c 'exec ./gofmt -l $(yes source.go | head -n $0)'"""
        count = "{ sum += $NF } END { print sum + 0 }"
        step = with_enough_samples(
            "prof run -g --format folded", workload, seconds=15, least=500, count=count
        )
        return Job({"gofmt": step}, files)

    def test_debian_s_gofmt_is_named_and_cut_only_where_it_changes_stacks(self):
        lines = self.output_of("gofmt").splitlines()
        found = golang.percentages("\n".join(line for line in lines if line.startswith("gofmt;")))
        self.assertGreaterEqual(found["named"], 99, found)
        self.assertGreaterEqual(found["whole"] + found["switched"], 95, found)

    def test_the_kernel_s_helpers_for_armv6_have_names_and_callers(self):
        caller = r"(kernelcas|runtime/internal/atomic\.\w+)"
        chain = rf"runtime\.goexit;.*;{caller};__kuser_(cmpxchg|memory_barrier)"
        self.assertRegex(self.output_of("gofmt"), chain)

    def test_the_page_that_a_handler_returns_to_has_a_name(self):
        self.assertIn(";sigreturn_codes", self.output_of("gofmt"))
        self.assertNotIn("[sigpage]", self.output_of("gofmt"))

    def test_the_write_barrier_s_pushes_do_not_cut_its_callers_off(self):
        cut = r"(?m)^gofmt;\[cut\];[^;\n]*;runtime\.gcWriteBarrier \d+$"
        self.assertEqual(re.findall(cut, self.output_of("gofmt")), [])
