"""A stand-in for a board on a serial port: busybox's shell on a pty, behind a faulty cable."""

from __future__ import annotations

import os
import pty
import random
import select
import shutil
import subprocess
import threading
import tty
from pathlib import Path

from support import wait_until

TOOLS = ("sh", "cat", "chmod", "md5sum", "mv", "rm", "sleep", "stty", "base64")


class Console:
    """`port` is the host's end. Set `loss` and `noise`, the chances per character, at any time."""

    def __init__(self, folder: Path, command: str = "exec sh -i", without: str = "") -> None:
        self.loss = self.noise = 0.0
        self.typed = self.shown = b""
        self.dropped = 0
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
        wait_until(lambda: self.shown)

    @staticmethod
    def _start(folder: Path, command: str, without: str, terminal: int) -> subprocess.Popen:
        busybox = shutil.which("busybox")
        (folder / "bin").mkdir()
        for tool in TOOLS:
            (folder / "bin" / tool).symlink_to(busybox)
        # A static busybox runs its own tools whatever the PATH, so one is hidden by an alias.
        (folder / "rc").write_text(f"alias {without}=no-{without}\n" if without else "")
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
        message = b"[   12.345678] the quick brown fox jumps over a lazy dog: ($'\";)\r\n"
        return b"".join(
            message * (self._noises.random() < self.noise) + bytes([byte]) for byte in data
        )

    def _carry(self) -> None:
        pending = b""
        while not self._closing:
            outputs = [self._cable] if pending else []
            ready, room, _ = select.select([self._cable, self._board], outputs, [], 0.05)
            if self._cable in ready:
                self._to_board(os.read(self._cable, 4096))
            if self._board in ready:
                pending += self._to_host(os.read(self._board, 4096))
            if room:
                pending = pending[os.write(self._cable, pending) :]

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
