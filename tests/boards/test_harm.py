"""On a slow board with 64 MB, prof must leave the application its memory and its file systems."""

import re
import unittest

from board import SLOW_BOARD, Unavailable
from guest import boot

WATCHERS = {
    "run": "run -a -g --no-children",
    "top": "top",
    "record": "record -a -g -o /tmp/busy.data",
    "interval": "run -a --interval 2",
    "poll": "run -a -g --no-children --sampler poll",
}

FULL_TMPFS = """
mkdir small && mount -t tmpfs -o size=3m tmpfs small || exit
prof run -a -- sh -ec '
for round in $(seq 10); do cp /bin/shares small/copy; small/copy 0.3; rm small/copy; done'
status=$?
umount small
exit $status
"""

# A deleted file that is still open forbids the remount, and any open file the umount.
BUSY_TMPFS = """
mkdir -p busy && mount -t tmpfs tmpfs busy && cp /bin/shares busy/kept && cp busy/kept busy/gone
prof {} -- sh -ec '
busy/kept 0.6; busy/gone 0.6; rm busy/gone; sleep 2; mount -o remount,ro busy; umount busy'
"""

# When memory fragments, this kernel would demand 9 MB free for a while, and any fork would kill.
TIGHT = """
sysctl -qw vm.watermark_boost_factor=0
mkfifo ready
hoard 7680 >ready & application=$!
read available <ready
prof run -a -g -F 999 --no-children -- maze 6 60 && prof top -- sleep 3 >/dev/null
status=$?
kill $application && ! dmesg | grep 'Out of memory' && exit $status
"""

IN_CGROUP = """
mount -t {type} none /sys/fs/cgroup && cd /sys/fs/cgroup && {setup} || exit
mkdir -p outer/inner && echo 6M >outer/memory.{limit} || exit
sh -c 'echo $$ >outer/inner/cgroup.procs && exec ring_size'
"""
RING_SIZE = """#!/bin/sh
exec prof run -g -o /dev/null -- sh -c 'grep -A1 perf_event /proc/$PPID/smaps | grep Size:'
"""

# The command has the score that prof started with.
KILLER = """
echo 100 >/proc/self/oom_score_adj
for command in "run -o /dev/null" "record -o /dev/null" top stat; do
    prof $command -- sh -c 'cat /proc/$PPID/oom_score_adj /proc/$$/oom_score_adj >>scores'
done >/dev/null
cat scores
"""

NICENESS = """
for niceness in 0 19 -20; do
    renice -n $niceness -p $$
    prof run -o /dev/null -- sh -c 'cut -d" " -f19 /proc/$PPID/stat /proc/$$/stat' || exit
    renice 0 -p $$
done
"""

LINKS = """
echo precious >victim && ln -s victim theirs && chown -h 1000 theirs || exit
prof record -o own.data -- true
prof record -o theirs -- true; echo $?
prof report -i own.data -o theirs; echo $?
cat victim
"""


class Harm(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tools = SLOW_BOARD.tools
        version_2 = "echo +memory >cgroup.subtree_control"
        version_1 = "mkdir memory && mount -t cgroup -o memory none memory && cd memory"
        steps = {
            "tight": TIGHT,
            "full": FULL_TMPFS,
            **{name: BUSY_TMPFS.format(words) for name, words in WATCHERS.items()},
            "recorded": "prof report -i busy.data --no-children -g none",
            "mappings": "prof run -a -g --max-memory 4M --no-children -- mapper 4000",
            "flat": "prof record -g -F 20 -o deep.data -- ladder 1 && ulimit -d 4096 && "
            "prof report -i deep.data -g flat --max-memory 4M | grep -c rung999",
            "killer": KILLER,
            "niceness": NICENESS,
            "links": LINKS,
            "free": "ring_size",
            "v1": IN_CGROUP.format(type="tmpfs", setup=version_1, limit="limit_in_bytes"),
        }
        # A controller that one version of cgroups has used is not free for the other.
        alone = {"v2": IN_CGROUP.format(type="cgroup2", setup=version_2, limit="max")}
        try:
            files = {"/bin/prof": tools.prof(), "/bin/ring_size": RING_SIZE}
            files["/bin/shares"] = tools.compile("split.c", "-O2", "-static")
            for name in ("hoard", "ladder", "mapper", "maze"):
                files[f"/bin/{name}"] = tools.compile(f"{name}.c", "-O1", "-static", musl=True)
            cls.steps = boot(SLOW_BOARD, steps, files=files, timeout=900).steps
            cls.steps.update(boot(SLOW_BOARD, alone, files=files).steps)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def output_of(self, name):
        step = self.steps[name]
        self.assertEqual(step.status, 0, step.stdout + step.stderr)
        return step.stdout

    def share(self, report, command, symbol):
        found = re.findall(rf"([\d.]+)% +{command} .* {symbol}$", report, re.M)
        return sum(map(float, found))

    def test_the_application_outlives_a_profile_with_7_mb_available(self):
        report = self.output_of("tight")
        rooms = self.share(report, "maze", "(?:north|east|south|west)")
        self.assertGreater(rooms, 10, report)

    def test_the_limit_of_a_cgroup_above_ours_shrinks_the_budget(self):
        def ring_kib(step):
            return max(map(int, re.findall(r"Size: +(\d+)", self.output_of(step))))

        self.assertGreater(ring_kib("free"), 6144 / 3 / 4)
        for version in ("v1", "v2"):
            with self.subTest(version):
                self.assertLess(ring_kib(version), 6144 / 3 / 4)

    def test_deleted_programs_do_not_fill_a_tmpfs_and_keep_their_names(self):
        report = self.output_of("full")
        shares = [self.share(report, "copy", name) for name in ("sixty", "thirty", "ten")]
        for share, expected in zip(shares, (60, 30, 10)):
            self.assertAlmostEqual(100 * share / sum(shares), expected, delta=5, msg=report)
        self.assertNotIn("copy", self.steps["full"].stderr)

    def test_a_file_system_is_free_two_seconds_after_its_programs_end(self):
        for name in WATCHERS:
            with self.subTest(name):
                report = self.output_of(name)
                if name != "record":
                    self.assertRegex(report, r"kept .* sixty")
                    self.assertRegex(report, r"gone .* sixty")
        self.assertRegex(self.output_of("recorded"), r"kept +kept ")

    def test_mappings_that_are_gone_cost_no_memory(self):
        early, late, report = self.output_of("mappings").split("\n", 2)
        # Kept, the 3,000 between the two would take over 1 MB.
        self.assertLess(int(late) - int(early), 400)
        self.assertRegex(report, r"mapper .* afterwards")

    def test_flat_trees_of_a_deep_chain_keep_to_the_budget(self):
        self.assertGreater(int(self.output_of("flat")), 900)
        self.assertNotIn("memory", self.steps["flat"].stderr)

    def test_prof_is_the_first_to_be_killed_and_its_command_is_not(self):
        self.assertEqual(self.output_of("killer").split(), ["1000", "100"] * 4)

    def test_a_chosen_niceness_stays(self):
        self.assertEqual(self.output_of("niceness").split(), "-10 0 19 19 -20 -20".split())

    def test_a_link_of_another_user_is_refused(self):
        self.assertEqual(self.output_of("links").split(), ["125", "1", "precious"])
        self.assertEqual(self.steps["links"].stderr.count("belongs to another user"), 2)
