"""A board that is built like an OpenWrt router, from Debian's sources and the recipes in router/.

    program = ROUTER.compile("split.c")                 # MIPS16, against the shared musl
    files = {"split": shipped(program)}                 # without symbols or section headers
    symfs = ROUTER.symfs({"/tmp/split": program})       # what its maker has kept

What a recipe makes is kept under .cache/boards/router, by a checksum of all that went into it.
"""

from __future__ import annotations

import fcntl
import functools
import os
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from board import BOARDS, CACHE, Board
from toolchain import ROOT, SCRATCH, Unavailable, output_of

RECIPES = ROOT / "tests/boards/router"
CROSS = "mipsel-linux-gnu-"
CC = f"{CROSS}gcc -march=24kc -msoft-float"
SMALL = "-Os -g -fno-asynchronous-unwind-tables -fno-unwind-tables"
LOADER = "/lib/ld-musl-mipsel-sf.so.1"

PREINIT = """\
#!/bin/busybox sh
set -e
busybox mount -t tmpfs tmpfs /overlay
busybox mkdir /overlay/upper /overlay/work /overlay/root
busybox mount -t overlay -o lowerdir=/,upperdir=/overlay/upper,workdir=/overlay/work \\
\toverlay /overlay/root
cd /overlay/root
busybox pivot_root . rom
exec /init
"""


def built(recipe: Path, *inputs: Path, **variables: str) -> Path:
    """Runs a recipe in the Debian sources of its name, once. Gives the $PREFIX that it filled."""
    output_of(ROOT / "arch/sysroot/packages.sh", "check", "router")
    compiler = output_of(f"{CROSS}gcc", "--version")
    key = [compiler, repr(variables), *(path.read_text() for path in (recipe, *inputs))]
    checksum = zlib.crc32("".join(key).replace(str(CACHE.resolve()), "").encode())
    result = CACHE.resolve() / "boards/router" / f"{recipe.stem}-{checksum}"
    result.parent.mkdir(parents=True, exist_ok=True)
    with open(result.parent / f"{recipe.stem}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            with tempfile.TemporaryDirectory(dir=result.parent) as work:
                run_recipe(recipe, Path(work), variables).rename(result)
    return result


def run_recipe(recipe: Path, work: Path, variables: Mapping[str, str]) -> Path:
    sources, prefix = work / "sources", work / "prefix"
    sources.mkdir()
    (prefix / "lib").mkdir(parents=True)
    environment = {**os.environ, "CACHE": str(CACHE), "MAKEFLAGS": f"-j{os.cpu_count()}"}
    environment |= {"PREFIX": str(prefix), "HERE": str(recipe.parent), **variables}
    fetch = [ROOT / "arch/sysroot/fetch.sh", recipe.stem]
    tarball = subprocess.run(fetch, env=environment, capture_output=True, text=True)
    if tarball.returncode:
        raise Unavailable(tarball.stderr)
    output_of("tar", "-xf", tarball.stdout.strip(), "-C", sources, "--strip-components=1")
    build = ["sh", "-eu", str(recipe)]
    made = subprocess.run(build, cwd=sources, env=environment, capture_output=True, text=True)
    if made.returncode:
        raise AssertionError(f"{recipe.stem} did not build:\n{made.stderr[-4000:]}")
    return prefix


def shipped(program: Path) -> Path:
    """A copy with nothing but its segments, as OpenWrt's sstrip leaves it."""
    copy = Path(tempfile.mkdtemp(dir=SCRATCH), program.name)
    output_of("llvm-objcopy", "--strip-sections", program, copy)
    return copy


@dataclass(frozen=True)
class Router(Board):
    def kernel(self) -> Path:
        return built(RECIPES / "linux.recipe", RECIPES / "linux.config", CROSS=CROSS) / "vmlinux"

    def pack(self, root: Path, image: Path) -> None:
        for folder in ("lib", "overlay", "rom"):
            (root / folder).mkdir(exist_ok=True)
        shutil.copy(shipped(self.libc()), root / "lib/libc.so")
        (root / LOADER[1:]).symlink_to("libc.so")
        (root / "preinit").write_text(PREINIT)
        (root / "preinit").chmod(0o755)
        root.chmod(0o755)
        output_of("mksquashfs", root, image, "-all-root", "-noappend", "-Xcompression-level", "1")

    def root_options(self, image: Path) -> list[str]:
        return ["-drive", f"file={image},format=raw,if=virtio,readonly=on"]

    def libc(self) -> Path:
        """musl's shared library, in MIPS32 and with its debug information."""
        return self._musl() / "lib/libc.so"

    @functools.cache
    def compile(self, source: str, *flags: str, name: str = "") -> Path:
        """Compiles a file of tests/programs as OpenWrt compiles a package."""
        program = Path(tempfile.mkdtemp(dir=SCRATCH), name or Path(source).stem)
        compiler = f"{CC} {self._flags()}".split()
        output_of(*compiler, ROOT / "tests/programs" / source, *flags, "-o", program)
        return program

    def package(self, name: str) -> Path:
        """The folder with what router/NAME.recipe makes."""
        return built(RECIPES / f"{name}.recipe", CC=CC, CFLAGS=self._flags())

    def symfs(self, programs: Mapping[str, Path]) -> Path:
        """A folder for --symfs, with libc and the programs at their paths on the board."""
        root = Path(tempfile.mkdtemp(dir=SCRATCH))
        for path, program in {"/lib/libc.so": self.libc(), **programs}.items():
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(program, root / path[1:])
        return root

    @functools.cache
    def _libgcc(self) -> Path:
        """That of prof's own sysroot, but fit for a shared library."""
        static = self.tools.musl_compiler()
        variables = {"CC": CC, "MUSL_CC": static, "AR": f"{CROSS}ar", "CFLAGS": f"{SMALL} -fPIC"}
        return built(ROOT / "arch/sysroot/glibc.recipe", **variables) / "lib"

    @functools.cache
    def _musl(self) -> Path:
        variables = {"CC": CC, "AR": f"{CROSS}ar", "LIBGCC": f"{self._libgcc()}/libgcc.a"}
        return built(RECIPES / "musl.recipe", CFLAGS=SMALL, **variables)

    def _flags(self) -> str:
        musl = self._musl()
        own = output_of(f"{CROSS}gcc", "-print-file-name=include").strip()
        return (
            f"{SMALL} -mips16 -minterlink-mips16 -nostdinc -isystem {musl}/include -isystem {own} "
            f"-idirafter /usr/{CROSS[:-1]}/include -B{musl}/lib -L{musl}/lib -L{self._libgcc()} "
            f"-Wl,--dynamic-linker={LOADER},-z,now,--build-id=none"
        )


# Not with -icount, under which QEMU 7.2 soon spins for ever in the MIPS timer.
ROUTER = Router(
    **vars(replace(BOARDS["mipsel"], memory_mib=32, kernel_arguments="root=/dev/vda init=/preinit"))
)
