"""`prof remote` against a shell on a pty."""

import fcntl
import random
import signal
import termios
from pathlib import Path

from console import Console
from support import FLAT, PROF, TIMEOUT, Case, new_folder, prof, report, spinner, wait_until

# Stands in for prof on the board, and has every value of a byte after its end.
SCRIPT = b'#!/bin/sh\nprintf "<%s>\\n" "$@"\nexit\n'


def binary(size):
    return SCRIPT + bytes(range(256)) + random.Random(size).randbytes(size)


class Remote(Case):
    def connect(self, **options):
        self.board = new_folder()
        self.console = Console(self.board, **options)
        self.addCleanup(self.console.close)
        (self.board / "bin/prof").symlink_to(PROF)

    def remote(self, *words, **options):
        return prof("remote", self.console.port, *words, **options)

    def send(self, size, *words, path="./sent", **options):
        Path("binary").write_bytes(binary(size))
        return self.remote("--send", "binary", "--prof", path, "--", "check", *words, **options)

    def assert_sent(self, size, name="sent"):
        self.assertEqual((self.board / name).read_bytes(), binary(size))
        self.assertEqual([path.name for path in self.board.glob("sent*")], [name])

    def test_a_capture_is_reported_through_kernel_messages(self):
        self.connect()
        self.console.noise = 0.01
        result = self.remote(*FLAT, "--", "-g", "--", spinner("hot"), 0.2)
        self.assert_hot(result.stdout, "hot")
        self.assertNotRegex(result.stderr, "fox|P1:|frame")

    def test_a_saved_profile_is_the_one_in_the_frame(self):
        self.connect()
        self.remote("-o", "saved", "--", "run", spinner("hot"), 0.1)
        Path("log").write_bytes(self.console.shown)
        self.assertEqual(Path("saved").read_bytes()[:2], b"\x1f\x8b")
        self.assertEqual(report("saved"), report("log"))

    def test_a_binary_is_sent_once(self):
        self.connect()
        self.assertEqual(self.send(100_000).stderr, "<check>\n")
        self.assert_sent(100_000)
        self.console.typed = b""
        self.send(100_000)
        self.assertLess(len(self.console.typed), 1000)

    def test_a_board_without_base64_gets_it_through_printf(self):
        self.connect(without="base64")
        self.send(20_000)
        self.assert_sent(20_000)
        self.assertIn(b"printf", self.console.typed)

    def test_lost_characters_and_kernel_messages_do_not_harm_the_copy(self):
        self.connect()
        self.console.loss, self.console.noise = 0.0004, 0.02
        self.send(5000)
        self.assert_sent(5000)
        self.assertGreater(self.console.dropped, 1)

    def test_a_place_that_cannot_be_written_is_named(self):
        self.connect()
        self.assert_error(self.send(1, path="absent/prof", status=125), "absent/prof", "--prof")

    def test_words_reach_the_board_as_they_are(self):
        self.connect()
        words = ["a  b", "'", "$(rm rc)", "`rm rc`", '"; rm rc; "', "*", "\\", "", "!!", "é", "#"]
        result = self.send(1, *words, path="./sent '$x")
        self.assertEqual(result.stderr.splitlines(), [f"<{word}>" for word in ["check", *words]])
        self.assert_sent(1, "sent '$x")

    def test_no_command_of_ours_is_taken_for_a_program_to_profile(self):
        self.connect()
        self.assertIn("give two files", self.remote("--", "diff", "one", status=2).stderr)
        self.assertIn("terminal", self.remote("--", "top", status=2).stderr)
        self.assertNotIn(b"--serial", self.console.typed)

    def test_what_cannot_be_typed_is_refused_before_anything_is(self):
        self.connect()
        for word in ("a\nrm rc", "\003", "x" * 1000):
            self.assertIn("script", self.remote("--", "run", word, status=2).stderr)
        self.assertEqual(self.console.typed, b"")

    def test_errors_and_statuses_are_passed_on(self):
        self.connect()
        self.console.noise = 0.02
        self.assertIn("--no-such", self.remote("--", "run", "--no-such", status=2).stderr)
        self.assertIn("--send", self.remote("--prof", "absent", "--", "-a", status=127).stderr)
        result = self.remote("--", "sh", "-c", "echo it has gone wrong; exit 7", status=7)
        self.assertIn("it has gone wrong\n", result.stderr)
        self.assertIn("# Samples", result.stdout)

    def test_the_port_and_the_shell_stay_as_they_were(self):
        self.connect()
        state = "stty -g; pwd; trap; echo $$ $f $l $i; type a"
        before = self.console.ask(f"f=1 l=2 i=3; {state}"), termios.tcgetattr(self.console.port_fd)
        Path("binary").write_bytes(binary(100))
        self.remote("--baud", 9600, "--send", "binary", "--prof", "./sent", "--", "check")
        self.assertEqual((self.console.ask(state), termios.tcgetattr(self.console.port_fd)), before)

    def test_a_login_prompt_is_named_and_gets_no_command(self):
        self.connect(command="while printf 'board login: '; do read -r name; done")
        self.assert_error(self.remote("--", "-a", status=125), "asks for a login")
        self.assertEqual(self.console.typed.strip(b"\025\n"), b"")

    def test_a_port_that_is_silent_or_taken_or_none_is_named(self):
        self.connect()
        self.console.loss = 1
        self.assert_error(self.remote("--", "-a", status=125), "no shell answers")
        self.assert_error(self.remote("--baud", 1234, "--", "-a", status=125), "1234 baud")
        fcntl.flock(self.console.port_fd, fcntl.LOCK_EX)
        self.assert_error(self.remote("--", "-a", status=125), "is in use")
        Path("file").touch()
        self.assert_error(prof("remote", "file", "--", "-a", status=125), "name a serial port")

    def test_a_timeout_gives_the_prompt_back(self):
        self.connect()
        result = self.remote("--timeout", 0.5, "--", "sleep", 1000, status=125)
        self.assertIn("--timeout", result.stderr)
        self.assertEqual(self.console.ask("echo here"), "here")

    def test_ctrl_c_ends_the_capture_and_gives_its_profile(self):
        self.connect()
        script = f"{spinner('hot')} 0.2; true >ready; sleep 1000"
        process = self.start(PROF, "remote", self.console.port, *FLAT, "--", "sh", "-c", script)
        wait_until((self.board / "ready").exists)
        process.send_signal(signal.SIGINT)
        self.assert_hot(process.communicate(timeout=TIMEOUT)[0], "hot")
        self.assertEqual(self.console.ask("echo here"), "here")
