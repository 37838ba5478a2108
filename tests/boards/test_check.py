"""prof check on each board, beside the configuration that its kernel was built with."""

import re

from shared import Job, SharedBoot, on_boards

OPTIONS = {
    "sampling": "PERF_EVENTS",
    "perf_event": "PERF_EVENTS",
    "polling": "PROC_FS",
    "kernel names": "KALLSYMS",
    "999 samples a second": "HIGH_RES_TIMERS",
    "user stack copies": "HAVE_PERF_USER_STACK_DUMP",
    "tracepoints": "EVENT_TRACING",
    "kprobes": "KPROBE_EVENTS",
    "uprobes": "UPROBE_EVENTS",
}


@on_boards()
class Check(SharedBoot):
    @classmethod
    def job(cls):
        return Job({"check": "prof check"})

    def test_abilities_agree_with_the_kernels_configuration(self):
        config = next(self.board.kernel().parent.glob("config-*")).read_text()
        found = dict(re.findall(r"^(.*?) +(yes|no)\b", self.output_of("check"), re.M))
        expected = {name: f"\nCONFIG_{option}=y" in config for name, option in OPTIONS.items()}
        # An arm64 kernel cannot probe 32-bit code.
        expected["uprobes"] &= self.board_name != "armv7_on_aarch64"
        self.assertEqual({name: found[name] == "yes" for name in OPTIONS}, expected)
