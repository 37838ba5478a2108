"""A pty, and a model of what a VT100 would show of the bytes that it is sent."""

from __future__ import annotations

import codecs
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from collections.abc import Callable

from support import PROF, Word, wait_until

TOKEN = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|([^\x1b])", re.S)


def take_terminal() -> None:
    """In a child with a new session, makes stdin the controlling terminal."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def on_terminal(*words: Word, rows: int = 0, columns: int = 0) -> list[str]:
    """All lines that `prof WORDS` writes to a terminal, which has no size unless given one."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    command, text = [PROF, *map(str, words)], b""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs) as prof:
        os.close(theirs)
        try:
            while part := os.read(ours, 4096):
                text += part
        except OSError:  # how a terminal says that its other end was closed
            os.close(ours)
    assert prof.returncode == 0, text
    # A line of progress is overwritten.
    return [line.rpartition("\r")[2] for line in text.decode().split("\r\n")[:-1]]


class Terminal:
    """Fails on any code that it does not know, and on a write outside the screen."""

    def __init__(self) -> None:
        self.master, self.slave = pty.openpty()
        self.rows, self.columns = 24, 80
        self.cells: dict[tuple[int, int], str] = {}
        self.row = self.column = 0
        self.wraps = True
        self.received = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._pending = ""

    def close(self) -> None:
        os.close(self.master)
        os.close(self.slave)

    def resize(self, rows: int, columns: int) -> None:
        """The model keeps the larger size, as bytes for the old one may be on their way."""
        self.rows, self.columns = max(rows, self.rows), max(columns, self.columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def lines(self) -> list[str]:
        """Down to the last that has text."""
        columns = range(self.columns)
        grid = ([self.cells.get((y, x), " ") for x in columns] for y in range(self.rows))
        return "\n".join("".join(row).rstrip() for row in grid).rstrip().splitlines()

    def read(self) -> None:
        while select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 1 << 16)
            self.received += data
            text, at = self._pending + self._decoder.decode(data), 0
            while token := TOKEN.match(text, at):
                self._put(token[3]) if token[3] else self._obey(token[1], token[2])
                at = token.end()
            self._pending = text[at:]
            assert len(self._pending) < 12, self._pending

    def wait_for(self, condition: Callable[[str], object]) -> None:
        """CONDITION gets the text of the screen."""
        wait_until(lambda: self.read() or condition("\n".join(self.lines())))

    def _put(self, character: str) -> None:
        if character == "\r":
            self.column = 0
        elif character == "\n" and self.row + 1 < self.rows:
            self.row += 1
        elif character == "\n":
            self.cells = {(y - 1, x): cell for (y, x), cell in self.cells.items() if y}
        else:
            assert character.isprintable(), repr(character)
            assert self.row < self.rows and self.column < self.columns, self.received[-200:]
            self.cells[self.row, self.column] = character
            self.column += 1

    def _obey(self, argument: str, letter: str) -> None:
        if letter == "H":
            self.row, self.column = (int(n) - 1 for n in (argument or "1;1").split(";"))
        elif argument == "?7" and letter in "hl":
            self.wraps = letter == "h"
        else:
            assert not argument and letter in "JK", argument + letter
            end = (self.rows if letter == "J" else self.row + 1, 0)
            start = (self.row, self.column)
            self.cells = {at: cell for at, cell in self.cells.items() if not start <= at < end}
