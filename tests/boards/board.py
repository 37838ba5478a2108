"""The emulated boards, and the distribution's kernel and busybox for each.

Packages are downloaded once, without root, and unpacked under .cache/boards.
"""

from __future__ import annotations

import fcntl
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from toolchain import ROOT, Toolchain, Unavailable

CACHE = ROOT / os.environ.get("PROF_CACHE", ".cache")

UBUNTU_KERNEL = "linux-image-virtual"
# The versioned packages that a kernel's meta-package leads to.
KERNEL_PART = re.compile(r"linux-(image|binary|modules)-\d[^\s,]*")
MODULE_READERS = {".ko": "cat", ".xz": "xzcat", ".gz": "zcat", ".zst": "zstdcat"}


@dataclass(frozen=True)
class Board:
    target: str  # of prof and the workloads, as `make TARGET=` names it
    debian_architecture: str
    debian_kernel: str
    qemu: str
    console: str
    max_cpus: int = 8
    accelerator: str = "tcg"
    memory_mib: int = 256
    kernel_arguments: str = ""

    @property
    def tools(self) -> Toolchain:
        """Builds prof and workloads for this board."""
        return Toolchain(self.target)

    def kernel(self) -> Path:
        """The kernel image."""
        return next(self._kernel_tree().glob("**/vmlinu[xz]*"))

    def module(self, name: str) -> bytes:
        """The kernel's module NAME.ko, decompressed."""
        for path in self._kernel_tree().glob(f"**/{name}.ko*"):
            return subprocess.check_output([MODULE_READERS[path.suffix], path])
        raise FileNotFoundError(f"{self.kernel().name} has no module {name}.ko")

    def vmlinux(self) -> Path:
        """A kernel with debug information. Only Debian has it among its packages."""
        return next(self._unpacked(f"{self.debian_kernel}-dbg").glob("usr/lib/debug/boot/vmlinux*"))

    def debug_module(self, name: str) -> Path:
        """That kernel's module NAME.ko, with debug information."""
        return next(self._unpacked(f"{self.debian_kernel}-dbg").glob(f"**/{name}.ko"))

    def busybox(self) -> Path:
        """A static busybox."""
        return next(self._unpacked("busybox-static").glob("**/bin/busybox"))

    def package(self, name: str) -> Path:
        """The files of any other of the distribution's packages."""
        return self._unpacked(name)

    def pack(self, root: Path, image: Path) -> None:
        """Makes the folder ROOT into an image that the board boots from."""
        if not shutil.which("cpio"):
            raise Unavailable("cpio is not installed")
        paths = sorted(root.rglob("*"))
        with image.open("wb") as output:
            subprocess.run(
                ["cpio", "--create", "--quiet", "--null", "--format=newc", "--owner=0:0"],
                input=b"".join(bytes(path.relative_to(root)) + b"\0" for path in paths),
                cwd=root,
                stdout=output,
                check=True,
            )

    def root_options(self, image: Path) -> list[str]:
        """How QEMU is given that image."""
        return ["-initrd", str(image)]

    def _kernel_tree(self) -> Path:
        is_ubuntu = re.search(r"^ID(_LIKE)?=.*ubuntu", Path("/etc/os-release").read_text(), re.M)
        return self._unpacked(UBUNTU_KERNEL if is_ubuntu else self.debian_kernel)

    def _unpacked(self, package: str) -> Path:
        tree = CACHE / "boards" / self.debian_architecture / package
        tree.parent.mkdir(parents=True, exist_ok=True)
        with open(tree.parent / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not tree.exists():
                download(self.debian_architecture, package, tree)
        return tree


BOARDS = {
    "x86_64": Board(
        target="x86_64",
        debian_architecture="amd64",
        debian_kernel="linux-image-cloud-amd64",
        qemu="qemu-system-x86_64",
        console="ttyS0",
        # With a thread for each CPU, QEMU 7.2 can hang a kernel that patches its own text.
        accelerator="tcg,thread=single",
        # The kernel panics if a busy host keeps the timer's first ticks from it.
        kernel_arguments="no_timer_check",
    ),
    "aarch64": Board(
        target="aarch64",
        debian_architecture="arm64",
        debian_kernel="linux-image-cloud-arm64",
        qemu="qemu-system-aarch64 -M virt -cpu cortex-a53",
        console="ttyAMA0",
    ),
    "armv7": Board(
        target="armv7",
        debian_architecture="armhf",
        debian_kernel="linux-image-armmp",
        qemu="qemu-system-arm -M virt -cpu cortex-a15",
        console="ttyAMA0",
    ),
    # The 24Kc has no FPU, like most routers; the kernel emulates one for Debian's programs.
    "mipsel": Board(
        target="mipsel",
        debian_architecture="mipsel",
        debian_kernel="linux-image-4kc-malta",
        qemu="qemu-system-mipsel -M malta -cpu 24Kc",
        console="ttyS0",
        max_cpus=1,
    ),
}
BOARDS["armv7_on_aarch64"] = replace(BOARDS["aarch64"], target="armv7")

# One core of 125 MIPS. Its clock counts instructions, so times repeat however busy the host is.
SLOW_BOARD = replace(
    BOARDS["armv7"],
    qemu="qemu-system-arm -M virt,highmem=off -cpu cortex-a15 -icount shift=3,sleep=off",
    max_cpus=1,
    memory_mib=64,
    kernel_arguments="cma=0 cryptomgr.notests",
)


def host_board() -> Board:
    """The board that runs this machine's own executables."""
    if platform.machine() not in BOARDS:
        raise Unavailable(f"no board is described for {platform.machine()}")
    return BOARDS[platform.machine()]


def steady(board: Board) -> Board:
    """One core of 250 MIPS, whose clock counts instructions and so ignores the host's load."""
    return replace(board, qemu=f"{board.qemu} -icount shift=2,sleep=off", max_cpus=1)


def apt(architecture: str, folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    """Runs apt-get or apt-cache in a folder, on private package lists for an architecture."""
    state = CACHE / "apt" / architecture
    return subprocess.run(
        [ROOT / "arch/sysroot/private-apt.sh", state, architecture, *command],
        cwd=folder,
        capture_output=True,
        text=True,
    )


def unpack_with_kernel_parts(architecture: str, package: str, work: Path) -> None:
    """Unpacks a package, and the kernel packages that it depends on, into WORK/tree."""
    fetched = apt(architecture, work, "apt-get", "download", package)
    if fetched.returncode:
        raise Unavailable(f"cannot download {package} for {architecture}: {fetched.stderr}")
    archive = next(work.glob("*.deb"))
    subprocess.run(["dpkg-deb", "--extract", archive, work / "tree"], check=True)
    depends = subprocess.check_output(["dpkg-deb", "--field", archive, "Depends"], text=True)
    archive.unlink()
    for part in KERNEL_PART.finditer(depends):
        unpack_with_kernel_parts(architecture, part[0], work)


def download(architecture: str, package: str, tree: Path) -> None:
    """Creates TREE, whole or not at all, from the newest version that can be downloaded."""
    if not shutil.which("apt-get"):
        raise Unavailable(f"cannot download {package} without apt")
    # One unreachable repository fails the update, though the others may have what is needed.
    update = apt(architecture, tree.parent, "apt-get", "update")
    listing = apt(architecture, tree.parent, "apt-cache", "madison", package).stdout
    error = Unavailable(f"no repository has {package} for {architecture}\n{update.stderr}")

    work = tree.parent / "download"
    for version in dict.fromkeys(line.split()[2] for line in listing.splitlines()):
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        try:
            unpack_with_kernel_parts(architecture, f"{package}={version}", work)
        except Unavailable as failure:
            error = failure
            continue
        (work / "tree").rename(tree)
        work.rmdir()
        return
    raise error
