"""A board with a getty, at the end of a line that has a speed and a reset button."""

from __future__ import annotations

import os
import pty
import select
import socket
import subprocess
import tempfile
import threading
import time
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from board import Board
from guest import MOUNTS, SHELL, Console, qemu_command, write_root

TICK = 0.004
KERNEL_BANNER = b"Booting Linux"


class Direction:
    """Carries bytes no faster than a UART does, with its ten bits for each."""

    def __init__(self, source: int, sink: int, baud: int) -> None:
        self.source, self.sink, self.rate = source, sink, baud / 10
        self.carried = bytearray()
        self._free_at = time.monotonic()

    def carry(self) -> None:
        now = time.monotonic()
        if not select.select([self.source], [], [], 0)[0]:
            self._free_at = now
        elif room := int((now - self._free_at) * self.rate):
            data = os.read(self.source, room)
            self._free_at = self._free_at + room / self.rate if len(data) == room else now
            self.carried += data
            os.write(self.sink, data)

    def drop(self) -> None:
        while select.select([self.source], [], [], 0)[0] and os.read(self.source, 4096):
            pass


class Line:
    """`port` is the host's end. `typed` and `shown` hold all that has passed."""

    def __init__(self, qemu: subprocess.Popen[bytes], monitor: Path, baud: int) -> None:
        assert qemu.stdin and qemu.stdout
        self._cable, self._port_fd = pty.openpty()
        tty.setraw(self._port_fd)
        self.port = os.ttyname(self._port_fd)
        self._to_board = Direction(self._cable, qemu.stdin.fileno(), baud)
        self._to_host = Direction(qemu.stdout.fileno(), self._cable, baud)
        self.typed, self.shown = self._to_board.carried, self._to_host.carried
        self.booted_at = 0.0  # when the kernel's first line passed after the last reset
        self.typed_by_then = 0
        self._monitor, self._closing = monitor, False
        self._condition: Callable[[], bool] | None = None
        self._reset_at: int | None = None
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self) -> None:
        while not self._closing:
            time.sleep(TICK)
            self._to_board.carry()
            self._to_host.carry()
            if self._condition and self._condition():
                self._condition = None
                self._reset()
            if self._reset_at is not None and KERNEL_BANNER in self.shown[self._reset_at:]:
                self._reset_at = None
                self.booted_at, self.typed_by_then = time.monotonic(), len(self.typed)

    def _reset(self) -> None:
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self._monitor))
            monitor.sendall(b"system_reset\n")
            answer = b""
            while answer.count(b"(qemu)") < 2:
                answer += monitor.recv(4096)
        self._to_host.drop()
        self._reset_at = len(self.shown)

    def reset_when(self, condition: Callable[[], bool]) -> None:
        self._condition = condition

    def wait_for(self, text: bytes) -> None:
        Console(self.port, self._port_fd).wait_for(text)

    def type(self, text: bytes) -> None:
        os.write(self._port_fd, text)

    def log_in(self) -> None:
        self.type(b"root\r")
        self.wait_for(b"# ")

    def close(self) -> None:
        self._closing = True
        while self._thread.is_alive():
            if select.select([self._port_fd], [], [], TICK)[0]:
                os.read(self._port_fd, 4096)
        os.close(self._port_fd)
        os.close(self._cable)


@contextmanager
def at_getty(board: Board, files: Mapping[str, Path], baud: int = 115200) -> Iterator[Line]:
    """Boots one CPU as far as its login prompt, which has been read. root has no password."""
    getty = f"setsid getty -L 115200 {board.console}"
    root: dict[str, Path | bytes | str] = {
        "/init": f"{SHELL}{MOUNTS}hostname board\nwhile :; do {getty}; done\n",
        "/bin/busybox": board.busybox(),
        "/etc/passwd": "root::0:0::/:/bin/sh\n",
        "/etc/group": "root:x:0:\n",
        "/etc/issue": "A board\n",
        **files,
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_root(board, folder / "root", root)
        command = qemu_command(board, folder / "root", "stdio", "loglevel=7", cpus=1)
        command.remove("-no-reboot")
        command += ["-monitor", f"unix:{folder}/monitor,server=on,wait=off"]
        qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.callback(qemu.communicate)
        stack.callback(qemu.kill)
        line = Line(qemu, folder / "monitor", baud)
        stack.callback(line.close)
        line.wait_for(b"board login: ")
        yield line
