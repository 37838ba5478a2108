"""Debian's perf for a board, as a peer in the same guest."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

from board import CACHE, Board, apt
from toolchain import Unavailable


def download(architecture: str, tree: Path) -> None:
    """Unpacks linux-perf and the libraries that it depends on into TREE, whole or not at all."""
    work = tree.with_suffix(".download")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    apt(architecture, work, "apt-get", "update")
    plan = apt(architecture, work, "apt-get", "-s", "--no-install-recommends", "install", tree.name)
    libraries = re.findall(r"^Inst (z?lib\S+)", plan.stdout, re.M)
    fetched = apt(architecture, work, "apt-get", "download", tree.name, *libraries)
    if plan.returncode or fetched.returncode:
        raise Unavailable(f"cannot download perf for {architecture}: {plan.stderr}{fetched.stderr}")
    for archive in work.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, work / "tree"], check=True)
    (work / "tree").rename(tree)
    shutil.rmtree(work)


def perf_files(board: Board) -> dict[str, Path]:
    """/bin/perf and every library that it loads, by their paths on the board."""
    tree = CACHE / "boards" / board.debian_architecture / "linux-perf"
    if not tree.exists():
        download(board.debian_architecture, tree)
    libraries = {path.name: path for path in tree.glob("**/lib/*-linux-*/*.so*")}
    files = {"/bin/perf": tree / "usr/bin/perf"}
    unread = list(files.values())
    while unread:
        for name in re.findall(r"NEEDED.*\[(.*)\]", board.tools.run("readelf", "-d", unread.pop())):
            if f"/lib/{name}" not in files:
                files[f"/lib/{name}"] = libraries[name]
                unread.append(libraries[name])
    return files
