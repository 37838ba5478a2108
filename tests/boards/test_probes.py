"""Probes and counters on real kernels, beside what a workload is known to do."""

import re
import subprocess

from board import ROOT, host_board
from shared import Job, SharedBoot, on_boards
from toolchain import GAPLESS, Toolchain

TURNS = range(25)
SOURCE = (ROOT / "tests/programs/calls.c").read_text().splitlines()
LINE = next(i for i, line in enumerate(SOURCE, 1) if "the line" in line)
TAKE = (
    "take number word:string ninth thing->name:string thing->middle thing->whole "
    "thing->spots[2].y cell=thing->grid[1][2] other=thing->next->name:string last=last.whole"
)
REGISTERS = {"armv7": ("%r0", "%r1"), "aarch64": ("%x0", "%x1"), "x86_64": ("%di", "%si")}
THROTTLE = "/proc/sys/kernel/perf_cpu_time_max_percent"
STATE = (
    "mkdir -p t && mount -t tracefs none t && cat t/[ku]probe_events && ls t/events && umount t"
)


def watch(events, program):
    """Counts the events, then prints each."""
    return (
        f"prof stat -x, -o - -e '{events}' ./{program} && "
        f"prof record -e '{events}' ./{program} && prof script -F event,trace"
    )


@on_boards("armv7", "aarch64", "x86_64")
class Probes(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        flags = ("-g", "-marm") if cls.board_name == "armv7" else ("-g",)
        files = {
            "fast": tools.compile("calls.c", "-O2", *flags, musl=True, name="fast"),
            "plain": tools.compile("calls.c", "-O0", *flags, "-pie", "-fPIE", name="plain"),
            **tools.runtime(),
        }
        # The host prepares these lines, for the path that the program will have.
        files[f"/{files['plain'].name}"] = files["plain"]
        files["lines"] = subprocess.check_output(
            [host_board().tools.prof(), "probe", "--symfs", files["plain"].parent]
            + ["-x", files.pop("plain"), "-D", TAKE, "-D", f"at=calls.c:{LINE} turn half"]
        ).replace(b"\n", b"\r\n")
        first, second = REGISTERS[cls.board_name]
        steps = {
            "before": STATE,
            "add": f"prof probe do_filp_open fd={first}:s32 'name=+0(+0({second})):string' && "
            "prof probe -a 'do_filp_open%return $retval:s32' && "
            f"prof probe -x fast -a '{TAKE}' -a 'take%return $retval:s32' && "
            'prof probe --add "$(cat lines)"',
            "list": "prof probe --list",
            "kernel": watch("probe:*", "fast"),
            "fast": watch("probe_fast:*", "fast"),
            "plain": watch("probe_plain:*", "../../plain"),
            "callers": "prof run -e probe:do_filp_open -g --format folded ./fast",
            "twice": "prof probe do_filp_open",
            "refused": "prof probe -a vfs_write -a 'vfs_read %nothing'",
            "unknown": "prof probe do_filp_opem",
            "busy": "prof stat -e probe:do_filp_open prof probe --del do_filp_open",
            "list again": "prof probe --list",
            "del": "prof probe --del 'do_filp_open*' && prof probe -d 'probe_fast:*,probe_plain:*'",
            "after": STATE,
        }
        return Job(steps, files)

    def assert_hits(self, step, event, expected):
        self.output_of("add")
        text = self.output_of(step)
        self.assertRegex(text, rf"(?m)^{len(expected)},,{event},")
        self.assertEqual(re.findall(rf"{event}: +\(.*?\) (.*)", text), expected)

    def test_a_kprobe_counts_each_call_and_prints_its_arguments(self):
        calls = [f'fd={1000 + i} name="no-such"' for i in TURNS]
        self.assert_hits("kernel", "probe:do_filp_open", calls)
        self.assert_hits("kernel", "probe:do_filp_open__return", ["arg1=-9"] * len(TURNS))

    def assert_takes(self, program):
        calls = [
            f'number={i - 5} word="{"odd" if i % 2 else "even"}" ninth={100 + i} name="first" '
            'middle=300 whole=42 y=-3 cell=12 other="last" last=-7'
            for i in TURNS
        ]
        self.assert_hits(program, f"probe_{program}:take", calls)

    def test_a_uprobe_counts_each_call_and_prints_its_arguments(self):
        self.assert_takes("fast")
        self.assert_hits("fast", "probe_fast:take__return", [f"arg1={2 * i - 10}" for i in TURNS])

    def test_lines_from_a_host_work_on_unoptimised_code(self):
        self.assert_takes("plain")
        self.assert_hits("plain", "probe_plain:at", [f"turn={i} half={i // 2}" for i in TURNS])

    def test_a_probe_shows_its_callers(self):
        # At a function's first instruction, an arm64 kernel's walk misses the nearest caller.
        caller = "__arm64_sys_openat" if self.board_name == "aarch64" else "do_sys_openat2"
        self.assertIn(f"{caller}_[k];do_filp_open_[k] 25\n", self.output_of("callers"))

    def test_list_shows_what_was_added(self):
        names = [re.findall(r"(?m)^ +(\S+)", self.output_of(step)) for step in ("add", "list")]
        self.assertEqual(len(names[0]), 6)
        self.assertCountEqual(*names)

    def test_a_failure_is_explained_and_changes_nothing(self):
        reasons = {
            "twice": "exists already",
            "refused": "Invalid register name",
            "unknown": "did you mean do_filp_open",
            "busy": "stop what uses it",
        }
        for step, reason in reasons.items():
            self.assertEqual(self.result.steps[step].status, 1, step)
            self.assertIn(reason, self.errors_of(step))
        self.assertEqual(self.output_of("list again"), self.output_of("list"))

    def test_del_leaves_tracefs_as_it_was(self):
        self.output_of("del")
        self.assertEqual(self.output_of("after"), self.output_of("before"))


@on_boards("x86_64")
class RightOrRefused(SharedBoot):
    @classmethod
    def job(cls):
        files = {
            "narrow": Toolchain("i686").compile("calls.c", "-g", "-static", name="narrow"),
            "wide": cls.board.tools.compile("calls.c", "-g", "-O2", musl=True, name="wide"),
            "map": b"1 b twice\t[one]\n2 b twice\t[two]\n3 b once\t[one]\n4 D jiffies\n",
        }
        module = "prof probe 'p:probe/x {}:f+0 v=+0(@{}+4):u8' && prof probe -d x".format
        steps = {
            "member": "prof probe -x narrow 'take thing->whole'",
            "string": "prof probe -x narrow 'take word:string'",
            "through static": "prof probe -x narrow 'take first.next->whole'",
            "values": "prof probe -x narrow 'take number first.middle first.name:string' && "
            + watch("probe_narrow:*", "narrow"),
            "names": "prof probe -x wide 'take thing->whole thing->next->whole' && "
            + watch("probe_wide:*", "wide"),
            "symbols": "mount -o bind map /proc/kallsyms",
            "namesake": module("one", "twice"),
            "another's": module("two", "once"),
            "not loaded": module("three", "once"),
            "own": module("one", "once"),
            "global": module("one", "jiffies"),
            "tidy": "umount /proc/kallsyms && prof probe -d 'probe_narrow:*,probe_wide:*'",
        }
        return Job(steps, files)

    def hits(self, step):
        return re.findall(r":take: +\(.*?\) (.*)", self.output_of(step))

    def test_a_pointer_in_a_32_bit_programs_memory_is_refused(self):
        for step in ("member", "string", "through static"):
            self.assertEqual(self.result.steps[step].status, 1, step)
            self.assertIn("a 64-bit kernel cannot follow", self.errors_of(step))

    def test_its_other_values_are_right(self):
        expected = [f'number={i - 5} middle=300 name="first"' for i in TURNS]
        self.assertEqual(self.hits("values"), expected)

    def test_arguments_of_one_name_are_both_recorded(self):
        self.assertEqual(self.hits("names"), ["whole=42 whole_2=-7"] * len(TURNS))

    def test_a_modules_variable_is_refused_only_if_it_could_be_anothers(self):
        self.output_of("symbols")
        for step in ("namesake", "another's", "not loaded"):
            self.assertIn("another symbol of that name", self.errors_of(step))
        self.assertIn("load the module first", self.errors_of("not loaded"))
        for step in ("own", "global", "tidy"):
            self.output_of(step)


@on_boards("aarch64")
class Cycles(SharedBoot):
    @classmethod
    def job(cls):
        steps = {
            "count": "prof stat -x, -o - -e task-clock,cycles,branches ./split 2",
            "share": f"prof stat -x, -o - -e task-clock{',cycles' * 12} ./split 3",
            # A host's pause in the PMU's interrupt would lower the kernel's highest rate for good.
            "sample": f"usual=$(cat {THROTTLE}); echo 0 >{THROTTLE}; "
            "prof run -e cycles -F 200 -s sym ./split 1; "
            f"status=$?; echo $usual >{THROTTLE}; exit $status",
            "events": "prof check --events | grep -v Tracepoint",
        }
        return Job(steps, {"split": cls.board.tools.compile("split.c", GAPLESS, "-O2", "-static")})

    def rows(self, step):
        return [line.split(",") for line in self.output_of(step).splitlines() if "," in line]

    # QEMU's cycle counter runs at 1 GHz.
    def test_cycles_are_counted_and_a_missing_counter_is_not_zero(self):
        clock, cycles, branches = self.rows("count")
        self.assertAlmostEqual(int(cycles[0]) / float(clock[0]) / 1e6, 1, delta=0.1)
        self.assertIn(branches[0], ("<not supported>", "<not counted>"))

    def test_multiplexed_counts_are_scaled_and_marked(self):
        clock, *counters = self.rows("share")
        for row in counters:
            self.assertLess(float(row[4]), 95, row)
            self.assertAlmostEqual(int(row[0]) / float(clock[0]) / 1e6, 1, delta=0.25)

    def test_cycles_are_sampled(self):
        self.assertRegex(self.output_of("sample"), r"(?s)event 'cycles.*\[\.\] sixty.*\[\.\] ten")

    def test_check_lists_the_counters_that_there_are(self):
        self.assertRegex(self.output_of("events"), r"(?m)^cycles +\[Hardware event\]")
