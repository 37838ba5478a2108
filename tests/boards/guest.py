"""Boots a board under QEMU, runs shell steps on it, and brings back what they produced.

    result = boot(host_board(), {"profile": "prof record -a -o /tmp/perf.data -- sleep 1"},
                  files={"/bin/prof": Path("build/prof")}, fetch=["/tmp/perf.data"])
    result.steps["profile"].status, result.files["/tmp/perf.data"]

The guest has busybox, the given files and nothing else. All results come back over its console.
"""

from __future__ import annotations

import base64
import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from board import Board, Unavailable

SHELL = "#!/bin/busybox sh\n/bin/busybox --install -s /bin\nexport PATH=/bin\n"
MOUNTS = "mount -t proc proc /proc\nmount -t sysfs sysfs /sys\nmount -t devtmpfs devtmpfs /dev\n"

# Kernel messages are held back so that they cannot land inside a result; a panic still shows.
INIT = SHELL + MOUNTS + """\
dmesg -n 1
cd /tmp

send() {
	[ -f "$2" ] && echo "<<$1" && base64 <"$2" && echo ">>"
}

step() {
	echo "step $1"
	sh "/steps/$1" </dev/null >"/steps/$1.stdout" 2>"/steps/$1.stderr"
	echo $? >"/steps/$1.status"
	dmesg -n 1  # an oops has undone that
	for part in status stdout stderr; do
		send "$1.$part" "/steps/$1.$part"
	done
}
"""
SENT = re.compile(r"^<<(\S+)\n([A-Za-z0-9+/=\n]*)>>$", re.M)
FINISHED = "all steps finished"


class GuestError(Exception):
    """The guest hung or crashed. The message ends with its console."""


@dataclass(frozen=True)
class Step:
    status: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Result:
    steps: dict[str, Step]
    files: dict[str, bytes]  # those asked for that exist
    console: str  # without the transfers


def write_root(board: Board, image: Path, files: Mapping[str, Path | bytes | str]) -> None:
    """Packs the files, each of them executable, with the folders that INIT needs."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("dev", "proc", "sys", "tmp"):
            (root / name).mkdir()
        for name, content in files.items():
            path = root / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                content = content.read_bytes()
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        for path in root.rglob("*"):
            path.chmod(0o755)
        (root / "tmp").chmod(0o1777)
        board.pack(root, image)


def qemu_command(
    board: Board,
    image: Path,
    serial: str,
    kernel_arguments: str = "",
    cpus: int = 2,
    memory_mib: int = 0,
) -> list[str]:
    """SERIAL is where QEMU puts the console, such as stdio or pty."""
    qemu = board.qemu.split()
    if not shutil.which(qemu[0]):
        raise Unavailable(f"{qemu[0]} is not installed")
    qemu += ["-accel", board.accelerator, "-smp", str(min(cpus, board.max_cpus))]
    qemu += ["-m", str(memory_mib or board.memory_mib), "-no-reboot"]
    qemu += ["-nodefaults", "-nic", "none", "-display", "none", "-serial", serial]
    qemu += ["-kernel", str(board.kernel()), *board.root_options(image)]
    kernel_arguments = f"{board.kernel_arguments} {kernel_arguments}"
    return qemu + ["-append", f"console={board.console} quiet panic=-1 {kernel_arguments}"]


def with_disk(qemu: list[str], disk: Path) -> list[str]:
    """Adds the image DISK to a virt machine. It is /dev/vda, given virtio_mmio and virtio_blk."""
    drive = f"file={disk},format=raw,if=none,id=disk,cache=unsafe"
    return qemu + ["-drive", drive, "-device", "virtio-blk-device,drive=disk"]


def without_transfers(console: str) -> str:
    return SENT.sub(r"(sent \1)", console)


def run_qemu(command: list[str], timeout: float) -> str:
    """Returns the console of a guest that finished its steps."""
    try:
        output = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        ).stdout
        failure = "stopped before its last step"
    except subprocess.TimeoutExpired as expired:
        output = expired.stdout or b""
        failure = f"did not finish in {timeout} s"
    console = output.decode(errors="replace").replace("\r", "")
    if FINISHED not in console:
        raise GuestError(f"the guest {failure}:\n{without_transfers(console)}")
    return console


def read_result(console: str, steps: Sequence[str], fetch: Sequence[str]) -> Result:
    sent = {label: base64.b64decode(text) for label, text in SENT.findall(console)}

    def text(label: str) -> str:
        if label not in sent:
            raise GuestError(f"the guest did not send {label}:\n{without_transfers(console)}")
        return sent[label].decode(errors="replace")

    return Result(
        steps={
            name: Step(int(text(f"{i}.status")), text(f"{i}.stdout"), text(f"{i}.stderr"))
            for i, name in enumerate(steps)
        },
        files={path: sent[f"file{i}"] for i, path in enumerate(fetch) if f"file{i}" in sent},
        console=without_transfers(console),
    )


def boot(
    board: Board,
    steps: Mapping[str, str],
    *,
    files: Mapping[str, Path | bytes | str] | None = None,
    modules: Sequence[str] = (),
    fetch: Sequence[str] = (),
    kernel_arguments: str = "",
    cpus: int = 2,
    memory_mib: int = 0,
    timeout: float = 240,
) -> Result:
    """Runs each step in order, as root in /tmp, in a shell of its own.

    `files` maps a path in the guest to a host file or to its content. Each of `modules` is placed
    at /lib/modules/NAME.ko for a step to insmod. `fetch` names files to bring back at the end.
    """
    init = [INIT]
    init += [f"step {i}" for i in range(len(steps))]
    init += [f"send file{i} {shlex.quote(path)}" for i, path in enumerate(fetch)]
    # stty waits until the console has sent everything.
    init += [f"echo {FINISHED}", "stty echo", "reboot -f\n"]
    contents: dict[str, Path | bytes | str] = {
        "/init": "\n".join(init),
        "/bin/busybox": board.busybox(),
        **{f"/steps/{i}": script for i, script in enumerate(steps.values())},
        **{f"/lib/modules/{name}.ko": board.module(name) for name in modules},
        **(files or {}),
    }

    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "root")
        write_root(board, image, contents)
        qemu = qemu_command(board, image, "stdio", kernel_arguments, cpus, memory_mib)
        return read_result(run_qemu(qemu, timeout), list(steps), fetch)


@dataclass(frozen=True)
class Console:
    port: str  # as `prof remote` takes it
    fd: int

    def wait_for(self, text: bytes, count: int = 1, timeout: float = 900) -> None:
        shown, deadline = b"", time.monotonic() + timeout
        while shown.count(text) < count:
            ready = select.select([self.fd], [], [], max(deadline - time.monotonic(), 0))[0]
            more = os.read(self.fd, 4096) if ready else b""
            if not more:
                raise GuestError(f"the guest did not show {text!r}:\n{shown[-2000:]!r}")
            shown += more


@contextmanager
def at_console(
    board: Board, setup: str, files: Mapping[str, Path | bytes | str], kernel_arguments: str = ""
) -> Iterator[Console]:
    """Boots one CPU, runs the script SETUP, and leaves a shell on a terminal of this machine."""
    init = f"{SHELL}{MOUNTS}{setup}\nexec setsid cttyhack sh\n"
    with ExitStack() as stack:
        image = Path(stack.enter_context(tempfile.TemporaryDirectory()), "root")
        write_root(board, image, {"/init": init, "/bin/busybox": board.busybox(), **files})
        qemu = subprocess.Popen(
            qemu_command(board, image, "pty", kernel_arguments, cpus=1),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        stack.callback(qemu.communicate)
        stack.callback(qemu.kill)
        port = re.findall(r"/dev/pts/\d+", qemu.stdout.readline())[0]
        fd = os.open(port, os.O_RDWR | os.O_NOCTTY)
        stack.callback(os.close, fd)
        tty.setraw(fd)
        yield Console(port, fd)
