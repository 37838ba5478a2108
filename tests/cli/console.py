"""A stand-in for a board on a serial port: busybox's shell on a pty, behind a faulty cable."""

from __future__ import annotations

import math
import os
import pty
import random
import select
import shutil
import subprocess
import threading
import time
import tty
from collections.abc import Callable
from pathlib import Path

from support import PROF, Case, new_folder, wait_until

TOOLS = "sh cat chmod md5sum mv rm sleep stty base64 wc gunzip sed".split()


class Console:
    """`port` is the host's end. Set `loss` and `noise`, the chances per character, at any time."""

    def __init__(self, folder: Path, command: str = "exec sh -i", without: str = "") -> None:
        self.loss = self.noise = 0.0
        self.typed = self.shown = b""
        self.message = b"[   12.345678] the quick brown fox jumps over a lazy dog: ($'\";)\r\n"
        self.crawl_from = math.inf  # so many typed characters
        self.dropped = 0
        self._reset: tuple[Callable[[], bool], bytes] | None = None
        self.is_reset = False
        # One for each direction, so that the same characters are hit whatever the timing.
        self._losses, self._noises = random.Random(1), random.Random(2)
        self._cable, self.port_fd = pty.openpty()
        self.port = os.ttyname(self.port_fd)
        tty.setraw(self.port_fd)
        os.set_blocking(self._cable, False)
        self._board, terminal = pty.openpty()
        self._shell = self._start(folder, command, without, terminal)
        self._closing = False
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()
        wait_until(lambda: select.select([self.port_fd], [], [], 0)[0])

    @staticmethod
    def _start(folder: Path, command: str, without: str, terminal: int) -> subprocess.Popen:
        busybox = shutil.which("busybox")
        (folder / "bin").mkdir()
        for tool in TOOLS:
            (folder / "bin" / tool).symlink_to(busybox)
        # A static busybox runs its own tools whatever the PATH, so one is hidden by an alias.
        (folder / "rc").write_text("".join(f"alias {x}=no-{x}\n" for x in without.split()))
        environment = {"PATH": f"{folder}/bin", "PS1": "\033[1mboard\033[m# ", "ENV": "rc"}
        shell = subprocess.Popen(
            [shutil.which("setsid"), "--ctty", busybox, "sh", "-c", command],
            cwd=folder,
            env=environment,
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        )
        os.close(terminal)
        return shell

    def _to_board(self, data: bytes) -> None:
        kept = bytes(byte for byte in data if self._losses.random() >= self.loss)
        self.dropped += len(data) - len(kept)
        self.typed += kept
        os.write(self._board, kept)

    def _to_host(self, data: bytes) -> bytes:
        self.shown += data
        return b"".join(
            self.message * (self._noises.random() < self.noise) + bytes([byte]) for byte in data
        )

    def _carry(self) -> None:
        pending = b""
        while not self._closing and not self.is_reset:
            outputs = [self._cable] if pending else []
            ready, room, _ = select.select([self._cable, self._board], outputs, [], 0.05)
            if self._cable in ready and len(self.typed) >= self.crawl_from:
                time.sleep(0.01)
                self._to_board(os.read(self._cable, 1))
            elif self._cable in ready:
                self._to_board(os.read(self._cable, 4096))
            if self._board in ready:
                pending += self._to_host(os.read(self._board, 64 if self._reset else 4096))
            if room:
                pending = pending[os.write(self._cable, pending) :]
            if self._reset and self._reset[0]():
                self._boot(pending + self._reset[1])

    def _boot(self, text: bytes) -> None:
        """What the host typed before it could read TEXT does not count against it."""
        self.is_reset = True
        os.set_blocking(self._cable, True)
        os.write(self._cable, text)
        while not self._closing and select.select([self.port_fd], [], [], 0)[0]:
            time.sleep(0.005)
        self._drain()

    def _drain(self) -> bytes:
        data = b""
        while select.select([self._cable], [], [], 0)[0]:
            data += os.read(self._cable, 4096)
        return data

    def reset_when(self, condition: Callable[[], bool], text: bytes) -> None:
        """Once CONDITION holds, the shell is cut off, and the board prints TEXT."""
        self._reset = condition, text

    def typed_since_reset(self) -> bytes:
        self._thread.join()
        return self._drain()

    def show(self, text: bytes) -> None:
        """Prints TEXT past the terminal, as the kernel does."""
        os.write(self._cable, text)

    def ask(self, command: str) -> str:
        """What a command prints when it is typed at the board itself."""
        start = len(self.shown)
        os.write(self._board, f"echo '<''<'; {command}; echo '>''>'\n".encode())
        wait_until(lambda: b">>" in self.shown[start:])
        return self.shown[start:].decode().partition("<<")[2].partition(">>")[0].strip()

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        for fd in (self._board, self._cable, self.port_fd):
            os.close(fd)
        self._shell.kill()
        self._shell.wait()


def port_of_board(case: Case) -> str:
    """A line to a shell that has prof, for as long as CASE runs."""
    board = new_folder()
    console = Console(board)
    case.addCleanup(console.close)
    (board / "bin/prof").symlink_to(PROF)
    return console.port
