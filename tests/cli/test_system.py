"""prof check, and prof as the first process of a container."""

import os
import re
import shutil

from pinning import one_cpu
from support import FLAT, PROF, Case, needs_root, perf, prof, run, spinner

# LeakSanitizer needs a /proc that shows its process.
CONTAINER = ("env", f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0")
CONTAINER += ("unshare", "--pid", "--fork")


class Check(Case):
    def test_each_line_says_yes_or_what_is_missing(self):
        lines = prof("check").stdout.splitlines()
        self.assertEqual([x for x in lines if not re.fullmatch(r".{20} (yes|no: .{9,})", x)], [])
        self.assertIn(["sampling", "yes"], [line.split() for line in lines])

    def test_hardware_counters_are_found_where_perf_finds_them(self):
        counted = perf("stat", "-x,", "-e", "cycles:u", "true", status=None).stderr
        self.assertEqual(
            bool(re.search(r"hardware counters +yes", prof("check").stdout)),
            bool(re.search(r"^[1-9]\d*,", counted, re.M)),
        )

    def test_a_blank_in_our_own_path_changes_nothing(self):
        copy = shutil.copy(PROF, self.folder / "my prof")
        found = [re.findall("uprobes.*", run(tool, "check").stdout) for tool in (PROF, copy)]
        self.assertEqual(len(found[0]), 1)
        self.assertEqual(*found)

    def test_an_argument_is_wrong_usage(self):
        self.assert_error(prof("check", "all", status=2), "no arguments")


@needs_root
class Container(Case):
    def test_pid_1_gives_a_report_and_the_commands_status(self):
        script = f"{spinner('inside')} 0.2; exit 7"
        result = run(*CONTAINER, "--mount-proc", PROF, "run", *FLAT, "sh", "-c", script, status=7)
        self.assert_hot(result.stdout, "inside")

    def test_pid_1_exits_on_wrong_usage(self):
        self.assert_error(run(*CONTAINER, PROF, "run", "--bogus", "true", status=2), "--bogus")

    def test_pid_1_reaps_orphans(self):
        script = "pid=$(true & echo $!); while [ -e /proc/$pid ]; do sleep 0.05; done; echo reaped"
        result = run(*CONTAINER, "--mount-proc", PROF, "--duration", 30, "sh", "-c", script)
        self.assertIn("reaped", result.stdout)

    def test_the_proc_of_another_pid_namespace_is_not_believed(self):
        # On one CPU, it gets as much time as the command that sets the length.
        script = f'{spinner("inside")} 60 >/dev/null & exec "$@" -p $! {spinner("other")} 0.2'
        with one_cpu():
            result = run(*CONTAINER, "sh", "-c", script, "sh", PROF, "run", *FLAT)
        self.assert_hot(result.stdout, "inside")
