"""Help, suggestions, the man page, and progress on a terminal."""

import os
import re
import subprocess
import time
import unittest

from support import PROF, PROGRAMS, new_folder, prof, wait_until

ROOT = PROGRAMS.parent.parent


def commands():
    return re.findall(r"^  ([a-z0-9]+)  ", prof("--help").stdout, re.M)


def stderr_on_a_terminal(*words):
    ours, theirs = os.openpty()
    with subprocess.Popen([PROF, *map(str, words)], stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        text = b""
        try:
            while piece := os.read(ours, 4096):
                text += piece
        except OSError:
            pass
    os.close(ours)
    return text.decode()


class Help(unittest.TestCase):
    def test_each_help_fits_a_small_screen_and_has_an_example(self):
        self.assertGreaterEqual(len(commands()), 12)
        for command in commands():
            with self.subTest(command):
                lines = prof(command, "--help").stdout.splitlines()
                self.assertLessEqual(len(lines), 23)
                self.assertLessEqual(max(map(len, lines)), 80)
                self.assertRegex("\n".join(lines[1:]), rf"(?m)^  .*prof {command}\b")

    def test_a_mistyped_command_gets_a_suggestion(self):
        for typed, meant in (("rnu", "run"), ("reprot", "report"), ("Stat", "stat")):
            self.assertIn(f"did you mean {meant}", prof(typed, status=2).stderr)

    def test_a_program_is_not_taken_for_a_mistyped_command(self):
        self.assertIn("prof -- ./server", prof("./server", status=2).stderr)

    def test_a_mistyped_option_gets_a_suggestion(self):
        self.assertIn("did you mean --duration", prof("run", "--durration=3", status=2).stderr)
        self.assertIn("did you mean --symfs", prof("report", "--sysfs", "x", status=2).stderr)
        self.assertNotIn("did you mean", prof("report", "--zzzzzz", status=2).stderr)

    def test_the_option_at_fault_is_the_one_named(self):
        for words, part in (
            ("--inline -Zn", "no option -Z;"),
            ("-n -n\u00e9", "no option -n\u00e9;"),
            ("--no", "--no is ambiguous"),
            ("--stdio=yes", "--stdio takes no value"),
            ("--inline -ns", "-s needs a value"),
            ("file --sort", "--sort needs a value"),
        ):
            self.assertIn(part, prof("report", *words.split(), status=2).stderr)

    def test_a_delay_is_offered_only_where_it_is_taken(self):
        for command in ("run", "record", "stat", "top"):
            result = prof(command, "-D", 1, "true", cwd=new_folder(), status=None)
            self.assertEqual("-D MS" in prof(command, "--help").stdout, result.returncode != 2)

    def test_the_man_page_has_every_command_and_long_option(self):
        page = (ROOT / "docs/prof.1").read_text().replace("\\-", "-")
        # addr2line's options are binutils', and the page says so.
        sources = [path for path in ROOT.glob("cmd/**/*.c") if path.stem != "addr2line"]
        text = "".join(path.read_text() for path in sources)
        options = set(re.findall(r'(?:FLAG\([^,]+,\s+|^\t\{ (?=\S+ flag))"([a-z-]+)",', text, re.M))
        self.assertGreater(len(options), 50)
        self.assertEqual({name for name in options if not re.search(rf"--{name}(?![a-z-])", page)}, set())
        self.assertEqual([name for name in commands() if f"\n.B {name}\n" not in page], [])


class Progress(unittest.TestCase):
    def capture(self, seconds):
        return "record", "-q", "-p", os.getpid(), "--duration", seconds, "-o", new_folder() / "data"

    def test_a_long_capture_shows_progress_on_a_terminal_and_wipes_it(self):
        self.assertRegex(stderr_on_a_terminal(*self.capture(2)), r"prof: sampling.*: \d s\r +\r")

    def test_a_short_capture_shows_none(self):
        texts = []

        def is_short():  # on a busy machine, it may not be
            start = time.monotonic()
            texts.append(stderr_on_a_terminal(*self.capture(0.2)))
            return time.monotonic() - start < 1

        wait_until(is_short)
        self.assertNotIn("prof: sampling", texts[-1])

    def test_a_pipe_gets_none(self):
        self.assertNotIn("\r", prof(*self.capture(1.5)).stderr)
