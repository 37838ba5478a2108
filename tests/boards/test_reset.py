"""--keep on ext4, across a watchdog's reset and power cuts. e2fsprogs reads what is left."""

from __future__ import annotations

import json
import random
import re
import subprocess
import tempfile
import time
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from board import BOARDS, SLOW_BOARD, Board, Unavailable
from guest import MOUNTS, SHELL, Console, qemu_command, with_disk, write_root
from shared import ALL_BOARDS

MODULES = "virtio_mmio virtio_blk crc16 mbcache jbd2 crc32c_generic ext4 softdog".split()
SETUP = f"""{SHELL}{MOUNTS}
for module in {" ".join(MODULES)}; do insmod /lib/modules/$module.ko; done
mkdir /data && mount -t ext4 /dev/vda /data || reboot -f
"""
# Without the kernel's throttle, nothing below the hog runs at all. The first hog ends in time.
STARVE = """
echo -1 >/proc/sys/kernel/sched_rt_runtime_us
policies() { cat /proc/[0-9]*/stat | awk '$4 == 2 && $41 { print $1, $40, $41 }'; }
usual=$(policies)
echo evidence >/data/last
prof run -a -F 99 --realtime 51 --interval 0.5 --keep 3 -o /data/last &
until [ -e /data/last.old ]; do sleep 0.2; done
hog 1.5
for _ in $(seq 100); do [ "$(policies)" = "$usual" ] && echo "priorities are back" && break; done
cp /bin/hog /bin/culprit
watchdog -T 4 -t 1 /dev/watchdog
sleep 0.5  # for the daemon to open the device
culprit 30
echo survived
reboot -f
"""
WATCH = """
earlier=$(md5sum /data/last)
prof run -F 99 --interval 0.1 --keep 5 --format json -o /data/last -- spin 1000 &
echo started
while [ "$(md5sum /data/last 2>/dev/null)" = "$earlier" ]; do sleep 0.1; done
echo written
wait
"""


def e2fsprogs(tool: str, *words: str | Path) -> str:
    if not Path("/sbin", tool).exists():
        raise Unavailable("e2fsprogs is not installed")
    return subprocess.run(
        [f"/sbin/{tool}", *words], capture_output=True, text=True, check=True
    ).stdout


class OnExt4(unittest.TestCase):
    def prepare(self, board: Board, script: str, program: str, edition: str) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.disk, root = Path(folder.name, "disk"), Path(folder.name, "root")
        try:
            e2fsprogs("mke2fs", "-q", "-t", "ext4", "-b", "4096", self.disk, "32M")
            files = {
                "/init": SETUP + script,
                "/bin/busybox": board.busybox(),
                "/bin/prof": board.tools.prof(edition),
                f"/bin/{program}": board.tools.compile(f"{program}.c", "-O2", "-static"),
                **{f"/lib/modules/{name}.ko": board.module(name) for name in MODULES},
            }
            write_root(board, root, files)
            qemu = qemu_command(board, root, "stdio", "cryptomgr.notests", cpus=1)
        except Unavailable as reason:
            self.skipTest(str(reason))
        self.qemu = with_disk(qemu, self.disk)

    @contextmanager
    def powered(self) -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen(self.qemu, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as qemu:
            try:
                yield qemu
            finally:
                qemu.kill()

    def files_left(self) -> dict[str, str]:
        """What the next boot would find. The disk itself is left for that boot to recover."""
        copy = self.disk.with_name("copy")
        copy.write_bytes(self.disk.read_bytes())
        e2fsprogs("e2fsck", "-y", "-E", "journal_only", copy)
        names = re.findall(r"/(last[^/]*)/", e2fsprogs("debugfs", "-R", "ls -p", copy))
        return {name: e2fsprogs("debugfs", "-R", f"cat {name}", copy) for name in names}


class Watchdog(OnExt4):
    def test_the_last_window_names_the_task_that_starved_the_watchdog(self):
        # A clock that skips idle time would run far ahead while the host serves the disk.
        board = replace(SLOW_BOARD, qemu=SLOW_BOARD.qemu.replace("sleep=off", "sleep=on"))
        self.prepare(board, STARVE, "hog", "board")
        with self.powered() as qemu:
            console = qemu.communicate(timeout=600)[0].decode(errors="replace")
        self.assertIn("softdog: Initiating system reboot", console)
        self.assertNotIn("lost", console)
        self.assertNotIn("/bin/prof", console)
        self.assertIn("priorities are back", console)
        files = self.files_left()
        self.assertEqual(files["last.old"], "evidence\n")
        windows = files["last"].split("# Window: ")[1:]
        self.assertEqual(len(windows), 3, files)
        self.assertRegex(windows[-1], r"(?m)^ +(100|[6-9]\d)\.\d+% +culprit .* hog_the_cpu")


class PowerCuts(OnExt4):
    def test_the_file_is_whole_after_each_of_20_cuts(self):
        self.prepare(BOARDS["armv7"], WATCH, "spin", "full")
        moments = random.Random(17)
        before: dict[str, str] = {}
        changes = 0
        for cut in range(20):
            with self.powered() as qemu:
                # Some cuts come about when the last boot's file is set aside.
                cue = b"started" if cut % 4 == 3 else b"written"
                Console("", qemu.stdout.fileno()).wait_for(cue)
                time.sleep(moments.uniform(0, 2))
            files = self.files_left()
            self.assertLessEqual(set(files), {"last", "last.new", "last.old", "last.older"})
            files.pop("last.new", None)
            for text in files.values():
                self.assert_whole(text)
            if "last" in before:
                self.assertIn(before["last"], (files["last"], files.get("last.old")), cut)
            changes += files != before
            before = files
        self.assertGreater(changes, 5)

    def assert_whole(self, text: str) -> None:
        windows = [json.loads(line) for line in text.splitlines()]
        self.assertIn(len(windows), range(1, 6))
        self.assertTrue(text.endswith("\n"))
        for earlier, later in zip(windows, windows[1:]):
            self.assertLessEqual(earlier["to_ns"], later["from_ns"])


if not ALL_BOARDS:
    del PowerCuts
