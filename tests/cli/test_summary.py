"""What a terminal gets: one screen, names that fit, and how long the capture took."""

from __future__ import annotations

import json
import re
from pathlib import Path

from console import port_of_board
from perf_data import KERNEL, PerfData
from pinning import one_cpu
from pprof_data import PprofData, field, message, varint
from support import IS_ROOT, PARANOID, Case, build, header, perf, prof, recording
from support import let_run
from terminal import on_terminal

FILES = {"c": "/lib/libc.so.6", "k": "[kernel.kallsyms]", "": "/bin/app"}
START = "main c|__libc_start_call_main c|__libc_start_main _start"
THREAD = "c|start_thread c|clone3"
SYSCALL = "k|do_syscall_64 k|entry_SYSCALL_64"
VECTOR = "std::vector<std::pair<std::string,std::map<int,long>>,std::allocator<Entry>>"
MS = 10**6


class Stacks(PprofData):
    """A stack is words, innermost first. "c|" and "k|" put one in libc and the kernel."""

    def __init__(self) -> None:
        super().__init__()
        self.known: dict[str, int] = {}
        self.files = {key: self.mapping(path) for key, path in FILES.items()}

    def locations(self, stack: str) -> list[int]:
        for word in stack.split():
            if word not in self.known:
                file, _, name = word.rpartition("|")
                functions = [] if name == "?" else [self.function(name)]
                address = 16 * len(self.parts)
                self.known[word] = self.location(address, *functions, mapping=self.files[file])
        return [self.known[word] for word in stack.split()]

    def count(self, samples: int, stack: str, comm: str = "app") -> None:
        self.sample(self.locations(stack), samples, comm=comm)


class Times(Stacks):
    """One second of a clock, with the fields that prof adds to a pprof file."""

    def __init__(self) -> None:
        super().__init__()
        self.add(1, message(self.text("cpu"), self.text("nanoseconds")))
        self.add(100, message(1, 0, 0, 0, 0, 1))
        self.total = self.idle = self.off_cpu = 0

    def spend(self, ms: int, comm: str, tid: int, context: str, stack: str) -> None:
        labels = [message(self.text("comm"), self.text(comm))]
        labels += [message(self.text("context"), self.text(context))]
        labels += [message(self.text("tid"), 0, tid)] * (tid > 0)
        body = message(b"".join(map(varint, self.locations(stack))), varint(ms) + varint(ms * MS))
        self.add(2, body + b"".join(field(3, label) for label in labels))
        self.total += ms * MS
        self.idle += ms * MS * (comm == "swapper")
        self.off_cpu += ms * MS * (context != "on-cpu")

    def finish(self) -> Path:
        totals = (self.total // MS, self.total, 0, self.idle, 0, 0, 0, self.off_cpu)
        self.add(101, message(self.text("cpu-clock"), 1, *totals))
        self.parts.append(field(10, 1000 * MS))
        return self.save()


def squeezed(lines: list[str]) -> list[str]:
    return [" ".join(line.split()) for line in lines if line and not line.startswith("prof: ")]


def many_functions() -> Path:
    data = Stacks()
    for number in range(40):
        data.count(100 - number, f"{VECTOR}::größe_{number} " + f"{VECTOR}::run serve " * 9 + START)
    data.count(500, f"? {START}")
    return data.save()


class Functions(Case):
    def test_each_hot_function_has_its_main_callers_and_their_true_share(self):
        data = Stacks()
        data.count(30, f"crc parse parse serve {START}")
        data.count(10, f"crc parse replay {START}")
        data.count(10, f"crc store {START}")
        data.count(25, f"k|copy_user k|vfs_write {SYSCALL} c|write c|fflush log {THREAD}")
        for samples, caller in ((8, "a"), (7, "b"), (6, "c")):
            data.count(samples, f"c|memcpy {caller} {START}")
        data.count(4, START)
        self.assertEqual(
            squeezed(on_terminal("report", data.save()))[2:-1],
            [
                "50.0% crc",
                "30.0% under parse < serve < main",
                "25.0% copy_user [kernel]",
                "25.0% under fflush < log",
                "21.0% memcpy [libc.so.6]",
                "8.0% under a",
                "4.0% main",
            ],
        )

    def test_a_chain_that_is_too_long_has_the_share_of_what_is_shown(self):
        data = Stacks()
        inner = "leaf " + " ".join(letter * 24 for letter in "ab")
        data.count(70, f"{inner} {'c' * 24} {START}")
        data.count(30, f"{inner} other {START}")
        lines = squeezed(on_terminal("report", data.save()))
        self.assertEqual(lines[3], f"100.0% under {'a' * 24} < {'b' * 24}")

    def test_idle_time_is_one_line_but_interrupts_of_it_are_work(self):
        data = Times()
        data.spend(700, "swapper", 0, "on-cpu", "k|halt k|do_idle")
        data.spend(200, "swapper", 0, "on-cpu", "k|route k|net_rx k|__do_softirq k|halt k|do_idle")
        data.spend(100, "dnsd", 0, "on-cpu", f"lookup {START}")
        path = data.finish()
        self.assertIn("# Duration: 1.000 s, 10.0% of a CPU\n", prof("report", path).stdout)
        self.assertEqual(
            squeezed(on_terminal("report", path))[:-1],
            [
                "1000 samples of cpu-clock in 1.00 s, 10.0% of a CPU, 30.0% with interrupts",
                "Self Function, and the callers that explain most of it",
                "20.0% route [kernel]",
                "20.0% in swapper, under net_rx < __do_softirq",
                "10.0% lookup [app]",
                "10.0% in dnsd, under main",
                "70.0% idle",
            ],
        )

    def test_what_a_filter_kept_out_of_a_file_is_not_called_idle(self):
        data = Times()
        data.spend(200, "swapper", 0, "on-cpu", "k|halt k|do_idle")
        data.spend(700, "httpd", 0, "on-cpu", f"parse {START}")
        data.spend(100, "dnsd", 0, "on-cpu", f"lookup {START}")
        prof("report", data.finish(), "--comms", "dnsd", "--format", "pprof", "-o", "part")
        lines = squeezed(on_terminal("report", "part"))
        self.assertEqual(lines[0], "1000 samples of cpu-clock in 1.00 s, 80.0% of a CPU")
        self.assertEqual(lines[-3:-1], ["70.0% in other functions, or filtered out", "20.0% idle"])

    def test_it_fills_the_terminal_with_its_warnings_and_leaves_room_for_the_shell(self):
        path = many_functions()
        for rows, columns in ((0, 0), (24, 80), (50, 132), (22, 50)):
            lines = on_terminal("report", path, rows=rows, columns=columns)
            rows, columns = rows or 24, columns or 80
            self.assertIn("have no symbol", lines[0])
            self.assertLessEqual(max(map(len, lines[1:])), columns)
            self.assertIn(rows - len(lines) - (len(lines[0]) - 1) // columns, (2, 3))
            self.assertRegex("\n".join(lines), r"größe_0\b")

    def test_names_stay_text(self):
        data = Stacks()
        data.count(1, f"a\033[2J b\a {START}", comm="c\r")
        text = "\n".join(on_terminal("report", data.save()))
        self.assertRegex(text, r"(?s)c\\x0d.*a\\x1b\[2J.*b\\x07")

    def test_the_last_line_leads_to_the_table_as_any_option_does(self):
        path = many_functions()
        hint = re.findall(r"--[a-z-]+", on_terminal("report", path)[-1])
        self.assertIn("# Overhead", "\n".join(on_terminal("report", path, *hint)))
        for option in ("--stdio", "-n", "--children", "-sdso", "--format=text", "--comms=app"):
            self.assertIn("# Children", "\n".join(on_terminal("report", path, option)))
        self.assertIn("# Children", prof("report", path).stdout)

    def test_only_a_terminals_table_has_short_names(self):
        words = ("report", many_functions(), "--no-children")
        lines = [line for line in on_terminal(*words) if not line.startswith("prof: ")]
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertRegex("\n".join(lines), r"\[\.\] std::vector<.*>::größe_0\n")
        self.assertIn(f"[.] {VECTOR}::größe_0", prof(*words).stdout)
        self.assertIn(VECTOR, "\n".join(on_terminal(*words, "-t", "|")))

    def test_only_a_terminals_diff_has_short_names(self):
        words = ("diff", many_functions(), "profile")
        lines = [line for line in on_terminal(*words) if not line.startswith("prof: ")]
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertRegex("\n".join(lines), r"\[\.\] \.\.größe_0\n")
        self.assertIn(f"[.] {VECTOR}::größe_0\n", prof(*words).stdout)

    @one_cpu()
    def test_a_live_run_and_its_serial_frame_get_it(self):
        words = ("run", "-g", build("split.c"), 0.3)
        Path("log").write_text(prof(words[0], "--serial", *words[1:]).stdout)
        for lines in (on_terminal(*words), on_terminal("report", "log")):
            self.assertRegex("\n".join(lines), r"(?s)s, [\d.]+% of a CPU.*%  sixty\n.*under main")

    @one_cpu()
    def test_a_capture_over_a_serial_line_gets_it(self):
        lines = on_terminal("remote", port_of_board(self), "--", "-g", "--", build("split.c"), 0.2)
        self.assertRegex("\n".join(lines), r"(?s)s, [\d.]+% of a CPU.*%  sixty\n.*under main")


class Threads(Case):
    def contended(self, has_tids: bool) -> list[str]:
        data, futex = Times(), f"k|futex_wait {SYSCALL}"
        for tid in range(1, 51):
            stack = f"{futex} c|pthread_cond_wait next_job pool {THREAD}"
            data.spend(1000, "app", tid * has_tids, "off-cpu", stack)
        for tid in (51, 52):
            for ms, context, stack in (
                (600, "off-cpu", f"k|do_nanosleep {SYSCALL} c|clock_nanosleep c|usleep rest"),
                (300, "off-cpu", f"{futex} c|__lll_lock_wait c|pthread_mutex_lock book"),
                (60, "on-cpu", "sum book"),
                (40, "preempted", "sum book"),
            ):
                data.spend(ms, f"io-{tid}", tid * has_tids, context, f"{stack} serve {THREAD}")
        return squeezed(on_terminal("report", data.finish()))

    def test_a_lock_wait_is_on_top_and_idle_threads_are_last(self):
        self.assertEqual(
            self.contended(True)[:-1],
            [
                "1.00 s, 12.0% of a CPU",
                "Threads Seconds Running Preempted Waiting",
                "io-*, 2 threads 2.00 6.0% 4.0% 90.0%",
                "30.0% waits in pthread_mutex_lock < book < serve",
                "60.0% waits in usleep < rest < serve",
                "6.0% runs in sum < book < serve",
                "app, 50 threads, idle 50.00 0.0% 0.0% 100.0%",
                "100.0% waits in pthread_cond_wait < next_job < pool",
            ],
        )

    def test_a_file_without_thread_numbers_lacks_only_their_count(self):
        expected = [re.sub(r", \d+ threads", "", line) for line in self.contended(True)]
        self.assertEqual(self.contended(False), expected)

    def test_groups_that_do_not_fit_are_counted(self):
        data = Times()
        for tid in range(1, 31):
            data.spend(1000, f"{tid}d", tid, "off-cpu", f"c|poll {START}")
        lines = on_terminal("report", data.finish())
        self.assertLessEqual(len(lines), 22)
        shown = sum("waits in poll < main" in line for line in lines)
        self.assertEqual(lines[-2], f"{30 - shown} more groups of threads, idle or brief")

    @one_cpu()
    def test_unnamed_threads_of_a_live_run_are_told_apart(self):
        if not IS_ROOT and PARANOID > 1:
            self.skipTest("needs root")
        groups = r"(?s), 4 threads [^\n]*\n[^\n]*lock\w* < update_books.*await_job"
        for command in ("run",), ("remote", port_of_board(self), "--"):
            with self.subTest(command[0]):
                lines = on_terminal(*command, "--off-cpu", build("contended.c"), 20)
                self.assertRegex("\n".join(lines), groups)


class Duration(Case):
    def duration(self, path: Path) -> int | None:
        return json.loads(prof("report", path, "--format", "json").stdout).get("duration_ns")

    def test_a_sleeping_targets_capture_lasts_as_long_in_every_form(self):
        sleeper = self.start("sleep", 100)
        words = ("-p", sleeper.pid, "--duration", 0.3)
        prof("record", "-o", "file", *words)
        Path("pipe").write_bytes(prof("record", "-o", "-", *words, text=False).stdout)
        prof("report", "file", "--format", "pprof", "-o", "pprof")
        prof("report", "file", "--serial", "-o", "frame")
        self.assertEqual(len({self.duration(Path(name)) for name in ("file", "pprof", "frame")}), 1)
        for text in (prof("run", *words), prof("report", "file"), prof("report", "pipe")):
            self.assertGreaterEqual(header(text.stdout, "Duration"), 0.299)

    def test_perf_reads_the_file_that_holds_it_without_a_word(self):
        path = recording(build("split.c"), 0.1)
        self.assertNotRegex(perf("script", "-i", path).stderr, r"(?i)order|invalid|fail|unknown")
        self.assertGreater(self.duration(path), 90 * MS)

    def test_perfs_file_has_it_for_a_command_but_not_for_a_process(self):
        perf("record", "-e", "cpu-clock", "-o", "command", "sleep", 0.2)
        self.assertGreaterEqual(self.duration(Path("command")), 200 * MS)
        spinner = self.start(build("split.c"), 100)
        let_run(spinner.pid, 0.02)
        perf("record", "-e", "cpu-clock", "-o", "process", "-p", spinner.pid, "sleep", 0.1)
        self.assertIsNone(self.duration(Path("process")))
        self.assertNotIn("of a CPU", prof("report", "process").stdout)

    def test_the_share_of_a_cpu_leaves_out_the_idle_task(self):
        data = PerfData()
        data.sample(0, 0x1000, mode=KERNEL, period=750 * MS)
        data.time += 1000 * MS - 1000
        data.sample(1, 0x1000, period=250 * MS)
        self.assertIn("# Duration: 1.000 s, 25.0% of a CPU\n", prof("report", data.save()).stdout)
        event = json.loads(prof("report", "--format", "json").stdout)["events"][0]
        self.assertEqual(event["cpu_percent"], 25)
