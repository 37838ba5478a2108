"""prof, alone with busybox, on a real kernel."""

import gzip
import os
import re
import subprocess
import tempfile
import unittest
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path

from board import ROOT, Unavailable, host_board
from guest import boot
from toolchain import GAPLESS

DD = "dd if=/dev/zero of=/dev/null bs=64k"
BRIEF_DD = f"{DD} count=2000"
TABLE = "--no-children --tree none --field-separator '|'"
FRAMES = "-F ip,sym,dso"
KERNEL = "[kernel.kallsyms]"

# brd is there from the start; overlay comes during the capture. Both then work at once.
USE_MODULES = """
mkdir a b merged && dd if=/dev/zero of=a/file bs=1M count=4
insmod /lib/modules/overlay.ko
mount -t overlay -o lowerdir=a:b overlay merged
for turn in 1 2 3; do
	dd if=/dev/zero of=/dev/ram0 bs=4k count=1000 oflag=direct &
	dd if=merged/file of=/dev/null bs=1k
	wait
done
"""
# With at most 9 free pids, each runs both programs. They have the same addresses.
REUSE_PIDS = """
for program in alpha omega alpha; do for turn in $(seq 9); do $program 0.03; done; done
"""
# A FIFO in the place of the list of CPUs holds prof up after it has emptied its rings. Meanwhile
# the exec of taskset goes into a ring, and that of alpha happens on a CPU that has none yet.
EXEC_UNSEEN = """
cpus=/sys/devices/system/cpu
mkfifo list && mount --bind list $cpus/online
exec 3>list
umount -l $cpus/online
echo 1 >$cpus/cpu1/online
taskset 1 taskset 2 alpha 1.5 3>&- &
until grep -q alpha /proc/$!/comm; do :; done
echo 0-2 >&3
wait
"""


def as_user(paranoid, command):
    return f"sysctl -qw kernel.perf_event_paranoid={paranoid} && su user -c \"{command}\""


STEPS = {
    "harness": "echo out; echo err >&2; printf '\\0\\377\\r\\n' >bytes; exit 3",
    "dd": f"prof run -a -g --duration 2 -- {DD}",
    "split": f"prof run {TABLE} -- alpha 2",
    # On one CPU, as QEMU runs the CPUs in turns of 0.1 s and would keep prof from its ring.
    "modules": "insmod /lib/modules/brd.ko rd_nr=1 && "
    "taskset 1 prof record -g -F 499 -o modules.data -- sh -e /use_modules && "
    f"prof script -i modules.data {FRAMES} -o frames && sort -u frames && "
    "gzip -1 </proc/kallsyms >kallsyms.gz",
    "module, live": "umount merged && rmmod overlay && rm -r a b merged && "
    "taskset 1 prof run -g --format folded -- sh -e /use_modules",
    "kallsyms": f"prof record -o dd.data -- {BRIEF_DD} && "
    f"prof script -i dd.data {FRAMES}",
    # The distribution's own setting: 3 on Debian, 4 on Ubuntu.
    "paranoid 3": "sysctl -n kernel.perf_event_paranoid; su user -c 'prof run -- alpha 1'",
    "paranoid 2": as_user(2, f"prof run -g {TABLE} -- alpha 1"),
    "paranoid 2, -a": as_user(2, f"prof run -a {TABLE} -- alpha 0.3"),
    "paranoid 1": as_user(1, f"prof run {TABLE} -- {BRIEF_DD}"),
    "hidden": "sed 's/^ffff/fffe/' /proc/kallsyms | head -n 20000 >moved.map && "
    f"sysctl -qw kernel.kptr_restrict=2 && prof run {TABLE} -- {BRIEF_DD}",
    "hidden, with a map": f"prof run {TABLE} --kallsyms moved.map -- {BRIEF_DD}",
    "hidden, recorded": f"prof record -o hidden.data -- {BRIEF_DD} && "
    f"sysctl -qw kernel.kptr_restrict=0 && prof report -i hidden.data {TABLE}",
    "offline, -a": "echo 0 >/sys/devices/system/cpu/cpu1/online && "
    f"prof run -a -s cpu,comm {TABLE} -- sh -c 'taskset 1 alpha 0.3; taskset 4 omega 0.3'",
    "offline, command": f"prof run -s cpu,sym {TABLE} -- taskset 4 omega 0.3",
    "offline, -C": "prof run -C 1 --duration 0.1",
    "back online": f"prof run -a -s cpu,comm {TABLE} -- "
    "sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online; taskset 2 alpha 1'",
    "exec unseen": "echo 0 >/sys/devices/system/cpu/cpu1/online && "
    f"prof run -a -s cpu,comm,sym {TABLE} -- sh -e /exec_unseen",
    "pid reuse": "sysctl -qw kernel.ns_last_pid=299 kernel.pid_max=309 && "
    f"prof run -s pid,comm,dso,sym {TABLE} -- sh /reuse_pids",
}


def workload(name, folder):
    """split.c, static, with NAME_ before the names of its three functions."""
    renames = [f"-D{function}={name}_{function}" for function in ("sixty", "thirty", "ten")]
    sources = ROOT / "tests/programs/split.c", GAPLESS
    subprocess.run(["cc", "-O2", "-static", *renames, *sources, "-o", folder / name], check=True)
    return folder / name


def rows_of(report):
    """Each row's share, then its keys."""
    lines = [line.split("|") for line in report.splitlines() if not line.startswith("#")]
    return [(float(share.rstrip("%")), *keys) for share, *keys in lines]


def kernel_frames(script):
    """(address, symbol, object) of each frame in the upper half of the address space."""
    frames = re.findall(r"^\s*(ffff[0-9a-f]{12}) (\S+) \((.*)\)$", script, re.M)
    return [(int(address, 16), symbol, dso) for address, symbol, dso in frames]


class Kallsyms:
    """The guest's own list, as the judge of names."""

    def __init__(self, text):
        self.lines = [line.split() for line in text.splitlines()]
        self.at = defaultdict(set)
        for address, kind, name, *module in self.lines:
            if kind in "TtWw":
                self.at[int(address, 16)].add((name, module[0] if module else KERNEL))
        self.starts = sorted(self.at)

    def names(self, address):
        return self.at[self.starts[bisect_right(self.starts, address) - 1]]

    def is_past_an_object(self, address):
        """True after the last symbol of the kernel or a module, whose size is not listed."""
        following = self.starts[bisect_right(self.starts, address) :][:1]
        objects = [{dso for _, dso in self.names(at)} for at in (address, *following)]
        return not following or objects[0] != objects[1]

    def system_map(self, slide):
        """The kernel's own symbols, as if it had been linked SLIDE bytes lower."""
        own = [line for line in self.lines if len(line) == 3 and line[0].startswith("ffff")]
        return "".join(f"{int(at, 16) - slide:016x} {kind} {name}\n" for at, kind, name in own)


class Guest(unittest.TestCase):
    """One boot serves every test. A step finds the guest as the one before left it."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        files = {
            "/bin/prof": Path(os.environ["PROF"]),
            "/bin/alpha": workload("alpha", cls.folder),
            "/bin/omega": workload("omega", cls.folder),
            "/etc/passwd": "user:x:1000:1000::/tmp:/bin/sh\n",
            "/etc/group": "user:x:1000:\n",
            "/use_modules": USE_MODULES,
            "/reuse_pids": REUSE_PIDS,
            "/exec_unseen": EXEC_UNSEEN,
        }
        fetch = ["/tmp/bytes", "/tmp/absent", "/tmp/kallsyms.gz", "/tmp/dd.data"]
        try:
            cls.result = boot(
                host_board(), STEPS, files=files, modules=["brd", "overlay"], fetch=fetch, cpus=3
            )
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def output_of(self, name):
        step = self.result.steps[name]
        self.assertEqual(step.status, 0, step.stderr)
        return step.stdout

    def rows(self, name):
        return rows_of(self.output_of(name))

    def errors_of(self, name):
        return self.result.steps[name].stderr

    def kallsyms(self):
        self.output_of("modules")
        return Kallsyms(gzip.decompress(self.result.files["/tmp/kallsyms.gz"]).decode())

    def assert_named_as_in_kallsyms(self, frames):
        kallsyms = self.kallsyms()
        self.assertTrue(frames)
        for address, symbol, dso in frames:
            # A module's init code lay there, and has been freed.
            is_nameless = symbol == "[unknown]" and dso in (KERNEL, "[unknown]")
            if is_nameless and kallsyms.is_past_an_object(address):
                continue
            # A return address belongs to the call before it.
            names = kallsyms.names(address) | kallsyms.names(address - 1)
            self.assertIn((symbol, dso), names, hex(address))

    def assert_kernel_is_counted_but_unnamed(self, step):
        symbols = [row[3] for row in self.rows(step) if row[3].startswith("[k]")]
        self.assertTrue(symbols)
        self.assertEqual([symbol for symbol in symbols if "+0x" not in symbol], [])
        self.assertIn("kptr_restrict", self.errors_of(step))

    def test_status_output_and_files_come_back_intact(self):
        step = self.result.steps["harness"]
        self.assertEqual((step.status, step.stdout, step.stderr), (3, "out\n", "err\n"))
        self.assertEqual(self.result.files["/tmp/bytes"], b"\0\xff\r\n")
        self.assertNotIn("/tmp/absent", self.result.files)

    def test_dd_shows_kernel_functions(self):
        self.assertRegex(self.output_of("dd"), r"\bdd\b.*\[k\] +(read_zero|vfs_read)\b")

    def test_user_functions_rank_by_their_time(self):
        symbols = [row[3] for row in self.rows("split") if "alpha_" in row[3]]
        self.assertEqual(symbols, ["[.] alpha_sixty", "[.] alpha_thirty", "[.] alpha_ten"])

    def test_functions_of_a_module_are_named(self):
        frames = kernel_frames(self.output_of("modules"))
        self.assert_named_as_in_kallsyms([frame for frame in frames if frame[2] == "[brd]"])

    def test_a_module_loaded_during_the_capture_is_named(self):
        frames = kernel_frames(self.output_of("modules"))
        self.assert_named_as_in_kallsyms([frame for frame in frames if frame[2] == "[overlay]"])

    def test_two_modules_and_the_kernel_keep_their_own_names(self):
        self.assert_named_as_in_kallsyms(kernel_frames(self.output_of("modules")))

    def test_run_names_an_old_and_a_new_module_at_once(self):
        self.assertRegex(self.output_of("module, live"), r";brd_\w+_\[k\]")
        self.assertRegex(self.output_of("module, live"), r";ovl_read_iter_\[k\]")

    def test_a_system_map_names_a_kernel_that_kaslr_moved(self):
        (self.folder / "System.map").write_text(self.kallsyms().system_map(slide=0x1A600000))
        (self.folder / "perf.data").write_bytes(self.result.files["/tmp/dd.data"])
        script = subprocess.run(
            [os.environ["PROF"], "script", *FRAMES.split(), "--kallsyms", "System.map"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        self.assert_named_as_in_kallsyms(kernel_frames(script.stdout))
        self.assertEqual(kernel_frames(script.stdout), kernel_frames(self.output_of("kallsyms")))

    def test_hidden_addresses_are_explained_and_name_nothing(self):
        self.assert_kernel_is_counted_but_unnamed("hidden")

    def test_a_map_is_not_trusted_while_the_kernels_place_is_hidden(self):
        self.assert_kernel_is_counted_but_unnamed("hidden, with a map")

    def test_a_hidden_capture_gets_names_once_the_same_boot_shows_them(self):
        self.assertRegex(self.output_of("hidden, recorded"), r"\[k\] (read_zero|\w*clear_user)")

    def test_a_user_who_may_not_use_perf_event_is_told_the_setting_and_gets_polling(self):
        setting, _, report = self.output_of("paranoid 3").partition("\n")
        self.assertGreaterEqual(int(setting), 3)
        self.assertRegex(self.errors_of("paranoid 3"), r"perf_event_paranoid .*, so polling")
        self.assertIn("alpha_sixty", report)

    def test_paranoid_2_gives_user_code_and_says_that_the_kernel_is_left_out(self):
        self.assertEqual(self.rows("paranoid 2")[0][3], "[.] alpha_sixty")
        self.assertNotIn("[k]", self.output_of("paranoid 2"))
        self.assertIn("user code only", self.errors_of("paranoid 2"))

    def test_all_cpus_without_privilege_gives_the_users_own_processes(self):
        self.assertEqual(self.rows("paranoid 2, -a")[0][1], "alpha")
        self.assertIn("this user's processes only", self.errors_of("paranoid 2, -a"))

    def test_paranoid_1_gives_a_user_kernel_functions(self):
        self.assertRegex(self.output_of("paranoid 1"), r"\[k\] (read_zero|\w*clear_user)")
        self.assertNotIn("paranoid", self.errors_of("paranoid 1"))

    def test_cpus_on_both_sides_of_an_offline_one_are_sampled(self):
        places = {row[1:] for row in self.rows("offline, -a")}
        self.assertLessEqual({("000", "alpha"), ("002", "omega")}, places)
        self.assertEqual({cpu for cpu, _ in places}, {"000", "002"})

    def test_a_command_is_followed_past_an_offline_cpu(self):
        self.assertIn(("002", "[.] omega_sixty"), [row[1:] for row in self.rows("offline, command")])

    def test_asking_for_an_offline_cpu_lists_the_online_ones(self):
        self.assertEqual(self.result.steps["offline, -C"].status, 1)
        self.assertIn("CPU 1 is not online; choose among 0,2", self.errors_of("offline, -C"))

    def test_a_cpu_that_comes_online_is_sampled(self):
        self.assertIn(("001", "alpha"), [row[1:] for row in self.rows("back online")])

    def test_a_program_that_started_on_a_cpu_before_it_was_noticed_has_its_own_names(self):
        names = [row[2:] for row in self.rows("exec unseen") if row[1] == "001"]
        self.assertIn(("alpha", "[.] alpha_sixty"), names)
        self.assertNotIn("taskset", [comm for comm, _ in names])

    def test_a_reused_pid_has_the_names_of_its_new_program(self):
        programs = defaultdict(set)
        for _, pid, comm, dso, symbol in self.rows("pid reuse"):
            if found := re.fullmatch(r"\[\.\] (alpha|omega)_\w+", symbol):
                self.assertEqual((comm, dso), (found[1], found[1]))
                programs[pid.partition(":")[0]].add(comm)
        self.assertIn({"alpha", "omega"}, programs.values())
