"""prof top, on a terminal and off it, and what it shares with run --interval."""

import os
import re
import signal
import subprocess
import termios
from pathlib import Path

from support import FLAT, PROF, SANITIZED, TIMEOUT, Case, build, counts, needs_root, prof, run
from support import spinner
from terminal import Terminal, take_terminal

ROW = r" +\d+\.\d\d%  \S.*"


class Screen(Case):
    def top(self, *words, program=None, size=None):
        """Starts top on a workload, and waits for its first table."""
        workload = self.start(program or build("split.c"), 1000)
        self.terminal = terminal = Terminal()
        self.addCleanup(terminal.close)
        self.settings = termios.tcgetattr(terminal.slave)
        if size:
            terminal.resize(*size)
        ends = dict(stdin=terminal.slave, stdout=terminal.slave)
        session = dict(start_new_session=True, preexec_fn=take_terminal)
        command = ("env", "--default-signal", PROF, "top", "-d", 0.2, "-p", workload.pid, *words)
        process = self.start(*command, **ends, **session)
        terminal.wait_for(lambda text: re.search(ROW, text))
        return process

    def assert_ends_cleanly(self, process):
        self.terminal.wait_for(lambda _: process.poll() is not None)
        self.terminal.read()
        self.assertEqual(process.returncode, 0, process.stderr.read())
        self.assertEqual(termios.tcgetattr(self.terminal.slave), self.settings)
        self.assertTrue(self.terminal.wraps)
        self.assertEqual((self.terminal.row, self.terminal.column), (len(self.terminal.lines()), 0))

    def test_the_table_is_whole_after_many_refreshes_and_q_quits(self):
        process = self.top()
        for _ in range(5):
            before = self.terminal.received
            self.terminal.wait_for(lambda _: self.terminal.received != before)
        self.terminal.wait_for(lambda text: re.search(r"sixty\n.*thirty\n.*ten", text))
        os.write(self.terminal.master, b"q")
        self.assert_ends_cleanly(process)
        summary, titles, *rows = self.terminal.lines()
        self.assertRegex(summary, r"^# \d+ samples in \d\.\d s, 0 lost; .* idle; q quits$")
        self.assertRegex(titles, r"^# Overhead  Command +Shared Object +Symbol$")
        for row in rows:
            self.assertRegex(row, r"^ +\d+\.\d\d%  split +\S+ +\[[.k]\] \S+$")
        if rows:  # the last window may be short
            self.assertAlmostEqual(sum(float(row.split("%")[0]) for row in rows), 100, delta=2)

    def test_a_signal_leaves_the_terminal_as_it_was(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            with self.subTest(number.name):
                process = self.top()
                self.assertNotEqual(termios.tcgetattr(self.terminal.slave), self.settings)
                process.send_signal(number)
                self.assert_ends_cleanly(process)

    def test_ctrl_z_does_nothing_and_ctrl_c_quits(self):
        process = self.top()
        os.write(self.terminal.master, b"\x1a\x03")
        self.assert_ends_cleanly(process)

    def test_an_unknown_size_is_80_by_24_and_a_new_size_is_followed(self):
        name = "long_" * 12
        self.top("-s", "comm,dso,sym,srcline", program=spinner(name, name="spin"))
        self.terminal.wait_for(lambda text: re.search(r"^(?=.*long_).{80}$", text, re.M))
        self.terminal.resize(30, 120)
        self.terminal.wait_for(lambda text: name in text)
        self.terminal.resize(2, 20)
        self.terminal.wait_for(re.compile(r"# \d.{15,17}\n# Overhead  Command").fullmatch)

    def test_a_steady_workload_takes_under_1_kb_a_refresh(self):
        process = self.top("--duration", 2)
        self.assert_ends_cleanly(process)
        # Each refresh goes down the screen, so the next begins where the row number falls.
        sizes, last = [0], 0
        pattern = rb"\x1b\[(\d+);((?:[^\x1b]|\x1b\[K)*)"
        for row, text in re.findall(pattern, self.terminal.received):
            sizes += [0] * (int(row) <= last)
            sizes[-1] += len(row + text) + 3
            last = int(row)
        self.assertGreater(len(sizes), 3)
        self.assertLess(sorted(sizes)[len(sizes) // 2], 1000, sizes)

    def test_names_stay_text(self):
        program = self.folder / "\x1b[2J\n;\u00e9\x9b"
        run("objcopy", "--redefine-sym", 'spin=</script>&"\x1b]0;\a', spinner("spin"), program)
        self.top(program=program, size=(24, 132))
        self.terminal.wait_for(lambda text: r'</script>&"\x1b]0;\x07' in text)
        self.assertIn("\\x1b[2J\\x0a;\u00e9\\xc2\\x9b", "".join(self.terminal.lines()))


class Log(Case):
    def test_without_a_terminal_each_interval_has_a_table(self):
        output = prof("top", "-d", 0.2, "--", build("split.c"), 0.7).stdout
        tables = output.rstrip().split("\n\n")
        self.assertGreaterEqual(len(tables), 3)
        self.assertNotIn("\x1b", output)
        for table in tables:
            self.assertRegex(table, rf"^# \d+ samples in .*idle\n# Overhead.*(\n{ROW})*$")
        samples = sum(map(int, re.findall(r"# (\d+) samples", output)))
        self.assertAlmostEqual(samples, 700, delta=150)

    def test_a_closed_pipe_ends_it(self):
        process = self.start(PROF, "top", "-d", 0.1, "--", "sleep", 1000)
        process.stdout.close()
        self.assertEqual(process.wait(TIMEOUT), 0)

    def test_other_formats_are_refused(self):
        self.assert_error(prof("top", "--format", "json", status=2), "run --interval")


class Churn(Case):
    """Short processes map files of their own, with long paths, so that prof must forget often."""

    def setUp(self):
        super().setUp()
        folder = self.folder.joinpath(*["f" * 250] * 12)
        folder.mkdir(parents=True)
        self.churn = build("churn.c"), folder

    def watch(self, words, beside, turns, ready=":"):
        """What prof printed, and its anonymous memory in KiB after each thousand files."""
        with open("output", "w") as output:
            command = f'{beside} >/dev/null & until {ready}; do :; done; "$0" "$1" {turns} >&2; kill $!'
            process = self.start(PROF, *words, "--", "sh", "-c", command, *self.churn,
                                 stdin=subprocess.PIPE, stdout=output, start_new_session=True)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        sizes = []
        for line in process.stderr:
            if line.strip().isdigit():
                status = Path(f"/proc/{process.pid}/status").read_text()
                sizes.append(int(re.search(r"RssAnon:\s*(\d+)", status)[1]))
                print(file=process.stdin, flush=True)
        self.assertEqual((process.wait(), len(sizes)), (0, turns))
        return Path("output").read_text(), sizes

    def test_memory_stays_level_and_names_stay_right(self):
        for words in (("top", "-d", 0.1), ("run", "--interval", 0.1)):
            with self.subTest(words[0]):
                output, sizes = self.watch(words, f"{spinner('steady')} 1000", 8)
                # The files would take 3 MB a turn. A sanitiser holds on to freed memory.
                if not SANITIZED:
                    self.assertLess(min(sizes[-3:]), sizes[0] + 5000, sizes)
                rows = re.findall(r"%  (\S+) +(\S+) +\[\.\] (\S+)", output)
                tables = [text for text in output.split("# Overhead") if "steady" in text]
                self.assertRegex("".join(tables[-2:]), r"%  steady +steady +\[\.\] steady\n")
                self.assertLessEqual({comm for comm, _, _ in rows}, {"steady", "churn", "sh"})
                self.assertNotIn("[unknown]", {dso for _, dso, _ in rows})

    @needs_root
    def test_a_process_that_has_ended_keeps_its_names_while_prof_catches_up(self):
        # It has samples before the files can fill a ring. The ring of samples lasts for 16 s.
        os.mkfifo("said")
        steady = f"{spinner('steady')} 0.1 {spinner('steady')} 1000 >said & head -n2 said >&2"
        command = f'kill -STOP $PPID; {steady}; "$0" "$1" 4 >&2; kill $!; wait; kill -CONT $PPID'
        words = ("run", "--interval", 0.1, "-F", 333, "-e", "cpu-clock:u", "-s", "comm,dso")
        output = prof(*words, "sh", "-c", command, *self.churn).stdout
        self.assertRegex(output, "%  steady +steady")
        self.assertNotRegex(output, r"%  :\d|\[unknown\]")

    @needs_root
    def test_a_sleeper_is_counted_in_full_in_every_window(self):
        words = ("run", "--interval", 0.2, "--off-cpu", "--call-graph", "fp")
        ready = "grep -q '(sleep) S' /proc/$!/stat"
        output, _ = self.watch((*words, *FLAT, "-s", "comm"), "sleep 1000", 4, ready)
        windows = re.findall(r"# Window: (\S+) to (\S+) s((?:.+\n)+)", output)
        asleep = [
            counts(text)["off-cpu", "sleep"] / (float(end) - float(start))
            for start, end, text in windows
        ]
        # It sleeps from before the churn until after it.
        churning = [i for i, (_, _, text) in enumerate(windows) if "churn" in text]
        inner = asleep[churning[0] + 1 : min(churning[-1], len(asleep) - 2)]
        self.assertTrue(inner)
        for rate in inner:
            self.assertAlmostEqual(rate, 999, None, asleep, 30)
