"""`prof remote` against a shell on a pty."""

import fcntl
import gzip
import math
import os
import random
import re
import shutil
import signal
import termios
from pathlib import Path

from console import Console
from support import FLAT, PROF, TIMEOUT, Case, new_folder, prof, report, run, spinner, wait_until

# Stands in for prof on the board, and has every value of a byte after its end.
SCRIPT = b'#!/bin/sh\nprintf "<%s>\\n" "$@"\nexit\n'
PROGRESS = r"prof: sending: \d+% of \d+ KiB"


def binary(size):
    return SCRIPT + bytes(range(256)) + random.Random(size).randbytes(size)


def told(result):
    """The lines of stderr, without those that only a slow run has."""
    return [line for line in result.stderr.splitlines() if not re.match(PROGRESS, line)]


class Connected(Case):
    def connect(self, **options):
        self.board = new_folder()
        self.console = Console(self.board, **options)
        self.addCleanup(self.console.close)
        (self.board / "bin/prof").symlink_to(PROF)

    def remote(self, *words, **options):
        result = prof("remote", self.console.port, *words, **options)
        # A prompt spares the next run its wait for a boot loader's countdown.
        if not self.console.is_reset:
            self.console.show(b"# ")
        return result

    def send(self, size, *words, path="./sent", **options):
        Path("binary").write_bytes(binary(size))
        return self.remote("--send", "binary", "--prof", path, "--", "check", *words, **options)

    def assert_sent(self, size, name="sent"):
        self.assertEqual((self.board / name).read_bytes(), binary(size))
        self.assertEqual([path.name for path in self.board.glob("sent*")], [name])


class Remote(Connected):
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
        self.assertEqual(told(self.send(100_000)), ["<check>"])
        self.assert_sent(100_000)
        self.console.typed = b""
        self.send(100_000)
        self.assertLess(len(self.console.typed), 1000)

    def test_what_was_sent_is_run_and_not_a_namesake_in_the_path(self):
        self.connect()
        self.assertEqual(told(self.send(1, path="prof")), ["<check>"])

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
        self.assertEqual(told(result), [f"<{word}>" for word in ["check", *words]])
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
        self.assertEqual(self.console.typed, b"")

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
        result = self.remote("--timeout", 1.5, "--", "sleep", 1000, status=125)
        self.assertIn("--timeout", result.stderr)
        self.assertIn("# Samples", result.stdout)
        self.assertEqual(self.console.ask("echo here"), "here")

    def test_ctrl_c_ends_the_capture_and_gives_its_profile(self):
        self.connect()
        script = f"{spinner('hot')} 0.2; true >ready; sleep 1000"
        process = self.start(PROF, "remote", self.console.port, *FLAT, "--", "sh", "-c", script)
        wait_until((self.board / "ready").exists)
        process.send_signal(signal.SIGINT)
        self.assert_hot(process.communicate(timeout=TIMEOUT)[0], "hot")
        self.assertEqual(self.console.ask("echo here"), "here")


class Send(Connected):
    TEXT = SCRIPT + random.Random(3).randbytes(60_000).hex().encode()

    def send_text(self, **options):
        Path("text").write_bytes(self.TEXT)
        return self.remote("--send", "text", "--prof", "./sent", "--", "check", **options)

    def assert_only_text(self):
        self.assertEqual([path.read_bytes() for path in self.board.glob("sent*")], [self.TEXT])

    def test_it_is_compressed_if_any_tool_there_unpacks(self):
        for without, packed in ("", True), ("gunzip sed", True), ("gunzip zcat gzip", False):
            self.connect(without=without)
            self.send_text()
            self.assert_only_text()
            size = len(gzip.compress(self.TEXT) if packed else self.TEXT)
            self.assertAlmostEqual(len(self.console.typed) / (size * 4 / 3), 1.1, delta=0.1)

    def test_it_goes_as_it_is_if_unpacking_fails(self):
        self.connect()
        self.console.ask("gunzip() { head -c 1000; }")
        self.assertIn("could not unpack", self.send_text().stderr)
        self.assert_only_text()

    def test_it_goes_on_from_what_fits_and_shows_progress_off_a_terminal(self):
        self.connect()
        Path("binary").write_bytes(binary(200_000))
        (self.board / "sent.n").write_bytes(b"of some other file")
        words = PROF, "remote", self.console.port, "--send", "binary", "--prof", "./sent"
        # The line slows to a crawl in the second piece, and the host is killed there.
        self.console.crawl_from = 80_000
        process = self.start(*words, "--", "check")
        self.assertRegex(process.stderr.readline(), PROGRESS)
        wait_until(lambda: len(self.console.typed) >= self.console.crawl_from)
        process.kill()
        process.wait()
        self.console.crawl_from, self.console.typed = math.inf, b""
        self.assertIn("is there from an earlier run", self.send(200_000).stderr)
        self.assert_sent(200_000)
        self.assertLess(len(self.console.typed), 200_000 * 4 / 3 - 40_000)


U_BOOT = b"\xff\0\r\n\r\nU-Boot 2023.01 (Jan 09 2023)\r\n\r\nHit any key to stop autoboot:  3 "
LINUX = b"[    0.000000][    T0] Linux version 6.1.0 (gcc 12) #1 SMP\r\n"
PANIC = b"[  812.000001] Kernel panic - not syncing: Fatal exception\r\n"
GETTY = b"\033[H\033[J\r\nBuildroot\r\nboard login: [    9.100000] eth0: link up\r\n"
LOOKALIKES = (
    b"[   20.000000] usb 1-1: Product: U-Boot 2023.01\r\n"
    b"[   20.100000] audit: comm=getty board login: \r\n"
    b"[   20.200000] wdt: the last reboot: Restarting system\r\n"
    b"[    0.500000] a driver built for Linux version 6.1\r\n"
)


def has_started(console):
    return len(re.findall(rb":999:\r?\n", console.shown)) == 3


class Reboot(Connected):
    def reset(self, condition, text, *words):
        self.connect()
        self.console.reset_when(lambda: condition(self.console), text)
        result = self.remote(*words, status=125)
        self.assertEqual(self.console.typed_since_reset(), b"")
        return result

    def test_not_one_key_is_pressed_at_what_has_shown_itself(self):
        loader, login = "is in its boot loader", "asks for a login"
        for text, said in (
            (U_BOOT, loader),
            (b"\b\b\b 2 ", loader),
            (b"\r\n=> ", loader),
            (U_BOOT + b"\r\nMT7621 # ", loader),
            (LINUX, "is booting"),
            (U_BOOT + b"\r\n" + LINUX + GETTY, login),
            (b"\r\nPassword: ", login),
        ):
            self.connect(command="echo; exec sleep 1000")
            self.console.show(text)
            self.assert_error(self.remote("--", "-a", status=125), said)
            self.assertEqual(self.console.typed, b"")

    def test_a_prompt_that_shows_only_at_a_key_gets_no_more(self):
        for text, said in (b"\r\n=> ", "boot loader"), (GETTY, "asks for a login"):
            result = self.reset(lambda console: bool(console.typed), text, "--", "-a")
            self.assert_error(result, said)

    def test_an_old_boot_before_a_shell_is_no_obstacle(self):
        self.connect()
        self.console.show(U_BOOT + b"\r\n" + LINUX + GETTY + b"root\r\nPassword: \r\n~ # ")
        self.remote("--", "--version")

    def test_typing_stops_in_a_command_and_in_a_transfer(self):
        Path("binary").write_bytes(binary(20_000))
        words = "--send", "binary", "--prof", "./sent", "--", "-a"
        for count, text, said in (
            (40, U_BOOT, 'in its boot loader ("U-Boot'),
            (5000, U_BOOT, "during --send, the board rebooted into its boot loader"),
            (5000, b"A" * 600 + LINUX, "during --send, the board rebooted"),
            (5000, GETTY, "asks for a login"),
        ):
            result = self.reset(lambda console: len(console.typed) > count, text, *words)
            self.assertIn(said, told(result)[0])

    def test_a_capture_ends_at_a_reboot(self):
        for text, said, *words in (
            (PANIC, "kernel panicked", "--", "sleep", 1000),
            (GETTY, "asks for a login", "--", "sleep", 1000),
            (b"\r\n/ # ", "a prompt came", "--", "-p", os.getpid()),
        ):
            result = self.reset(has_started, text, *words)
            self.assertRegex(told(result)[-1], f"during the capture, .*{said}")

    def test_a_frame_that_has_arrived_is_reported(self):
        program = spinner("hot")
        (self.folder / "slow").write_text(f'#!/bin/sh\n{PROF} "$@"; sleep 1000\n')
        (self.folder / "slow").chmod(0o755)
        words = *FLAT, "--prof", self.folder / "slow", "--", program, 0.2
        result = self.reset(lambda console: b"frame ends" in console.shown, LINUX, *words)
        self.assert_hot(result.stdout, "hot")
        self.assertIn("during the capture, the board rebooted", result.stderr)

    def test_half_a_frame_is_counted(self):
        words = "--", "-g", spinner("hot"), 0.1
        result = self.reset(lambda console: console.shown.count(b"P1:") > 1, U_BOOT, *words)
        self.assertRegex(result.stderr, r"rebooted into its boot loader(.|\n)*lines of frame 1")

    def test_a_commands_own_output_is_no_reboot(self):
        self.connect()
        log = U_BOOT + b"\n" + LINUX + PANIC + GETTY
        (self.board / "log").write_bytes(log.replace(b"\r", b""))
        script = "cat log; printf 'board login: '; sleep 1.5; : to stop autoboot now"
        self.assertIn("U-Boot 2023.01", self.remote("--", "sh", "-c", script).stderr)
        self.assertIn(" onlcr", self.console.ask("stty -a"))

    def test_dmesg_is_no_reboot_on_a_board_without_stty(self):
        self.connect(without="stty")
        (self.board / "log").write_bytes(LINUX + PANIC)
        self.remote("--", "sh", "-c", "cat log; sleep 1.5")

    def test_messages_that_only_mention_a_boot_are_none(self):
        self.connect()
        self.console.noise, self.console.message = 0.002, LOOKALIKES
        self.send(5000)
        self.assert_sent(5000)


class View(Connected):
    def test_the_board_captures_what_the_host_sorts_or_filters_by(self):
        self.connect()
        program = spinner("hot")
        result = self.remote(*FLAT, "-s", "context,tid,sym", "--", "-gs", "comm", program, 0.2)
        self.assertRegex(result.stdout, r"user *\t *\d+:hot *\t\[\.\] hot")
        self.assertNotIn("capture with", result.stderr)
        self.assertNotIn("Children", self.remote("-s", "context", "--", program, 0.1).stdout)
        result = self.remote(*FLAT, "--cpu", "0-9999", "--", "-F", 999, "--", program, 0.2)
        self.assert_hot(result.stdout, "hot")

    def test_the_hosts_keys_join_the_boards_after_any_option_of_run(self):
        self.connect()
        script = self.board / "script"
        script.write_bytes(SCRIPT)
        script.chmod(0o755)
        words = ("--latency", "--keep", 1, "-s", "comm")
        result = self.remote("--prof", script, "-s", "tid", "--", *words, status=125)
        self.assertIn("<comm>\n<-s>\n<comm,tid>\n", result.stderr)

    def test_a_warning_comes_once_and_only_if_it_holds_here(self):
        self.connect()
        program, bare = spinner("hot"), self.board / "hot"
        run("strip", program, "-o", bare)
        copy = self.folder / "root" / bare.relative_to("/")
        copy.parent.mkdir(parents=True)
        for source, words, count, asks in (
            (bare, (), 1, True),
            (bare, ("--symfs", "root"), 1, False),
            (program, ("--symfs", "root"), 0, False),
        ):
            shutil.copy(source, copy)
            errors = self.remote(*words, "--", bare, 0.1).stderr
            self.assertEqual(len(re.findall("/hot: .* have no symbol", errors)), count, errors)
            self.assertEqual(bool(re.search("/hot: .*--symfs", errors)), asks, errors)
        errors = self.remote("--format", "folded", "--", "-c", 10**10, "sleep", 0).stderr
        self.assertEqual(errors.count("no samples were taken"), 1, errors)
