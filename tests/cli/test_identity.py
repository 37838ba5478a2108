"""Code gets the names of a file with its build ID or its bytes, wherever that is, and no others."""

import itertools
import os
import shutil
import unittest
from pathlib import Path

from pacing import lost_in, while_working
from support import IS_ROOT, LAYOUTS, PARANOID, PROF, Case, build, folded, needs_root
from support import new_folder, plugin, prof, profile, report, run, samples_under, wait_until

CODE_FIRST = "-Wl,-z,noseparate-code"
WITH_ID, NO_ID = "-Wl,--build-id", "-Wl,--build-id=none"
USER = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()
STACKS = ("run", "-g", "--format", "folded", "-o", "stacks")

as_user = unittest.skipIf(PARANOID > 2, "kernel.perf_event_paranoid forbids users to sample")


class Plugins(Case):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o777)
        shutil.copy(PROF, "prof")

    def swap(self, first, command, *words, user=()):
        Path("lib.so").unlink(missing_ok=True)
        shutil.copy(first, "lib.so")
        workload = build("swapper.c"), 0.6, "./lib.so", command
        return self.stacks(*words, *workload, user=user)

    def stacks(self, *words, user=()):
        result = run(*user, "./prof", *STACKS, *words)
        result.stdout = Path("stacks").read_text()
        return result

    def assert_named(self, result):
        stacks = folded(result.stdout)
        for name in ("first", "internal"):
            found = samples_under(stacks, "main", "plugin_run", name)
            least = max(sum(stacks.values()) / 4 - lost_in(stacks), 0)
            self.assertGreater(found, least, result.stdout + result.stderr)


class GoneLibraries(Plugins):
    @needs_root
    def test_one_that_is_replaced_keeps_its_names_in_every_layout(self):
        for layout in LAYOUTS:
            with self.subTest(layout):
                upgrade = f"cp {plugin('other', layout)} new; mv new lib.so"
                self.assert_named(self.swap(plugin("first", layout), upgrade))

    @needs_root
    def test_so_does_one_that_is_deleted_or_in_memory(self):
        for command, flag in itertools.product(("rm lib.so", "memory"), (WITH_ID, NO_ID)):
            with self.subTest(command=command, flag=flag):
                self.assert_named(self.swap(plugin("first", CODE_FIRST, flag), command))

    @needs_root
    def test_a_report_finds_it_in_the_process_that_still_runs(self):
        for flag in (WITH_ID, NO_ID):
            with self.subTest(flag):
                shutil.copy(plugin("first", CODE_FIRST, flag), "lib.so")
                _, pid = self.start_workload(build("swapper.c"), 100, "./lib.so", "rm lib.so")
                prof("record", "-p", pid, "sh", "-c", while_working(pid, 0.1))
                self.assert_hot(report("perf.data"), "first")

    @as_user
    def test_a_user_reaches_a_memory_file_that_is_still_open(self):
        self.assert_named(self.swap(plugin("first", CODE_FIRST), "memory", user=USER))

    @as_user
    def test_a_copy_with_the_build_id_or_the_code_stands_in(self):
        for layout, flag in itertools.product(LAYOUTS[:2], (WITH_ID, NO_ID)):
            with self.subTest(layout=layout, flag=flag):
                first = plugin("first", layout, flag)
                self.assert_named(self.swap(first, "cp lib.so new; mv new lib.so", user=USER))

    @as_user
    def test_another_build_does_not(self):
        for flag in (WITH_ID, NO_ID):
            with self.subTest(flag):
                upgrade = f"cp {plugin('other', CODE_FIRST, flag, '-O1')} new; mv new lib.so"
                # A sample in code that runs on loading would lead prof to the file in time.
                first = plugin("first", CODE_FIRST, flag, "-nostartfiles")
                result = self.swap(first, upgrade, user=USER)
                self.assertNotRegex(result.stdout, r"\b(other|internal)\b")
                advice = "--debug-dir DIR" if flag == WITH_ID else "as root"
                self.assertRegex(result.stderr, f"another build; .*{advice}")

    @as_user
    def test_the_build_id_in_memory_leads_to_a_copy_elsewhere(self):
        first = plugin("first", CODE_FIRST)
        Path("store").mkdir()
        shutil.copy(first, "store/lib.so")
        self.assert_named(self.swap(first, "rm lib.so", "--debug-dir", "store", user=USER))


@needs_root
class Overlays(Plugins):
    """tests/boards has more, on a kernel that shows an overlay's inodes in another way."""

    def load(self, flag):
        """Gives a process with a library from the lower layer, and a command that covers that."""
        top = new_folder()
        for folder in ("rom", "upper", "work"):
            (top / folder).mkdir()
        script = f"""set -e; cd {top}; mount -t tmpfs tmpfs upper; mkdir upper/u upper/w
            cp {plugin("first", flag)} rom/lib.so
            mount -t overlay -o lowerdir=rom,upperdir=upper/u,workdir=upper/w overlay work
            exec {build("swapper.c")} 100 work/lib.so true"""
        _, pid = self.start_workload("unshare", "--mount", "sh", "-c", script)
        return pid, f"cat {plugin('other', flag, '-O1')} >/proc/{pid}/cwd/work/lib.so"

    def test_a_build_that_covers_the_running_one_lends_it_no_names(self):
        for flag in (WITH_ID, NO_ID):
            with self.subTest(flag):
                pid, cover = self.load(flag)
                run("sh", "-c", cover)
                text = self.profile_work([pid], "-p", pid)
                self.assertNotRegex(text, r"\] (other|internal)")
                self.assertIn("lib.so+0x", text)

    def test_nor_does_it_once_another_process_has_led_to_it(self):
        pid, cover = self.load(WITH_ID)
        run("sh", "-c", f"kill -STOP {pid}; {cover}")
        enter = "nsenter", "--mount", "--wd", "--target", pid
        newer = self.start_workload(*enter, build("swapper.c"), 100, "work/lib.so", "true")[1]
        wake = f"{while_working(newer, 0.1)}; kill -CONT {pid}; {while_working(pid, 0.1)}"
        text = profile("-s", "pid,sym", "-p", f"{pid},{newer}", "sh", "-c", wake)
        self.assertRegex(text, rf"\b{newer}:.*\] other")
        self.assertRegex(text, rf"\b{pid}:.*lib.so\+0x")
        self.assertNotRegex(text, rf"\b{pid}:.*\] (other|internal)")


class MovedCode(Plugins):
    def move(self, layout, how):
        return self.stacks(build("mover.c"), 0.6, plugin("first", layout), how)

    def test_it_keeps_its_names_and_callers_in_every_layout(self):
        for layout in LAYOUTS:
            with self.subTest(layout):
                self.assert_named(self.move(layout, "copy"))

    def test_a_recording_has_it_as_its_file(self):
        prof("record", "-g", build("mover.c"), 0.6, plugin("first", CODE_FIRST), "copy")
        self.assert_named(prof("report", "--format", "folded"))

    def test_it_may_have_moved_before_the_capture(self):
        _, pid = self.start_workload(build("mover.c"), 100, plugin("first", CODE_FIRST), "copy")
        self.assert_hot(self.profile_work([pid], "-p", pid), "first")

    def test_other_bytes_in_its_place_get_no_names(self):
        self.assertNotRegex(self.move(LAYOUTS[0], "alter").stdout, r"\b(first|internal)\b")


class Containers(Case):
    @needs_root
    def test_a_report_finds_the_perf_map_of_one_that_still_runs(self):
        program = shutil.copy(build("places.c", "-fno-builtin"), "jit")
        script = f"mount -t tmpfs tmpfs /tmp && exec ./{program} jit 100 >/tmp/perf-$$.map"
        box = self.start("unshare", "-pfm", "--kill-child", "sh", "-c", script)
        children = Path(f"/proc/{box.pid}/task/{box.pid}/children")
        wait_until(children.read_text)
        pid = int(children.read_text())
        inside = Path(f"/proc/{pid}/root/tmp/perf-1.map")
        wait_until(lambda: inside.exists() and inside.read_text())
        prof("record", "-p", pid, "sh", "-c", while_working(pid, 0.1))
        self.assert_hot(report("perf.data"), "LazyCompile:*hot app.js:7")
        # A process that is younger than the recording only has the pid of the one in it.
        os.utime("perf.data", (1, 1))
        self.assertNotIn("app.js", report("perf.data"))
