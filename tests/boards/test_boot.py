"""prof as the kernel's first process, and on a system that lacks things."""

import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from board import ROOT, Unavailable, host_board, steady
from guest import FINISHED, SHELL, boot

TABLE = "--no-children --tree none --field-separator '|'"
AWAIT_PROF = "while ps -o stat,comm | grep -q '^[^Z].* prof$'; do sleep 0.5; done\n"

FIRST_INIT = f"""{SHELL}
echo "first init: pid $$, arguments $*, in /proc and /sys: $(find /proc /sys -mindepth 1 | wc -l)"
mkdir /new && mount -t tmpfs root /new && mkdir /new/bin /new/proc /new/dev
cp /bin/busybox /bin/hang_up /bin/late /new/bin && cp /second /new
mount -t devtmpfs dev /new/dev
kill -TERM -1; kill -HUP -1
early 0.4
exec switch_root /new /second
"""
SECOND_INIT = f"""{SHELL}
mount -t proc proc /proc
echo "second init: pid $$, early is $(ls /bin/early 2>/dev/null || echo gone)"
stty echo
hang_up /dev/$console; status=$?
exec >/dev/console
echo "hung up: $status"
late 0.4; rm /bin/late
{AWAIT_PROF}
echo {FINISHED}; stty -F /dev/console echo; reboot -f
"""
# PID 1 stays PID 1 through exec, so one boot can start prof many times.
STAGES = f"""{SHELL}
mount -t devtmpfs dev /dev; mount -t proc proc /proc
exec </dev/console >/dev/console 2>&1
[ $1 = closed ] || [ $1 = file ] && early 0.3
[ $1 = waits ] && sh -c "sleep 1; early 0.1"
{AWAIT_PROF}
echo "reached $1 as pid $$"
umount /proc; umount -l /dev
case $1 in
usage) exec /prof run -e nonsense /stage event;;
event) exec /prof run -a --bogus -k /bin/early /stage vmlinux;;
vmlinux) exec /prof run -a --duration 2 --format folded /stage closed <&- >&- 2>&-;;
closed) exec /prof run --duration 2 -o /absent/report /stage file;;
file) exec /prof run -a --off-cpu -F 100 --duration 4 --format folded /stage waits;;
waits) exec /prof run -a -g --duration 1 /stage screen;;
screen) exec /prof run -a --duration 0.1 /absent;;
esac
"""
BARE = "mkdir -p /bare && cp /bin/prof /bin/early /bare && "
STEPS = {
    "check": "prof check && mount -t tracefs none /sys/kernel/tracing && "
    "cat /sys/kernel/tracing/?probe_events >&2",
    "check, refused": "su user -c 'prof check'",
    "check, user": "sysctl -qw kernel.perf_event_paranoid=2 && su user -c 'prof check'",
    "bare": f"{BARE} chroot /bare /prof run -a {TABLE} /early 0.3 && ls /bare >&2",
    "unmounted, old": "unshare -m sh -c \"umount -l /proc /sys && "
    f"old_calls prof run -a {TABLE} sh -c 'early 0.3; find /proc /sys >&2'\"",
    "mlock": "sysctl -qw kernel.perf_event_mlock_kb=20 && "
    f"su user -c \"ulimit -l 0; prof run {TABLE} early 0.3\"",
    "no mlock": "sysctl -qw kernel.perf_event_mlock_kb=0 && "
    "su user -c 'ulimit -l 0; prof check; prof run early 0.1'",
    # prof is stopped meanwhile, so that it never sees the CPU missing.
    "bounce": f"prof run -a -s cpu,comm {TABLE} sh -c 'sleep 0.3; kill -STOP $PPID; "
    "for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done; "
    "kill -CONT $PPID; sleep 1; taskset 2 early 0.3'",
    "slow": "sysctl -qw kernel.perf_event_max_sample_rate=200 && "
    f"prof run {TABLE} early 0.3 && prof check",
}


def boot_with(board, files, steps, arguments):
    programs = {
        "early": ["spin.c", "-DNAME=early_work"],
        "late": ["spin.c", "-DNAME=late_work"],
        "hang_up": ["hang_up.c"],
        "old_calls": ["old_calls.c"],
    }
    prof = Path(os.environ["PROF"])
    with tempfile.TemporaryDirectory() as folder:
        files = {"/prof": prof, "/bin/prof": prof, **files}
        for name, words in programs.items():
            files[f"/bin/{name}"] = program = Path(folder, name)
            command = ["cc", "-static", "-pthread", *words, "-o", program]
            subprocess.run(command, cwd=ROOT / "tests/programs", check=True)
        try:
            return boot(board, steps, files=files, kernel_arguments=arguments)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))


class SwitchRoot(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        files = {
            "/init": FIRST_INIT,
            "/second": SECOND_INIT.replace("$console", host_board().console),
        }
        arguments = "rdinit=/prof splash -- run -a -g --no-children --duration 10 /init own"
        cls.console = boot_with(steady(host_board()), files, {}, arguments).console
        pattern = r"^# +([\d.]+) +([\d.]+|-) +[\d.]+ +([\d.]+) +(\d+) +\d+  (\S*)"
        rows = re.findall(pattern, cls.console, re.M)
        cls.lives = [(comm, int(pid), start, end) for start, end, _, pid, comm in rows]
        cls.cpu_times = {comm: float(cpu) for _, _, cpu, _, comm in rows}

    def test_init_is_pid_1_and_gets_the_words_that_the_kernel_did_not_know(self):
        self.assertIn("first init: pid 1, arguments own splash,", self.console)

    def test_init_sees_no_mount_of_ours(self):
        self.assertIn("in /proc and /sys: 0\n", self.console)

    def test_the_boot_goes_through_switch_root_and_outlasts_the_capture(self):
        self.assertIn("second init: pid 1, early is gone", self.console)
        self.assertRegex(self.console, rf"(?s)hung up: 0.*# Processes.*{FINISHED}")

    def test_deleted_programs_of_both_roots_are_named(self):
        self.assertRegex(self.console, r"%  early +early +\[\.\] early_work")
        self.assertRegex(self.console, r"%  late +late +\[\.\] late_work")

    def test_kernel_functions_are_named(self):
        self.assertRegex(self.console, r"\[k\] \w*(idle|halt)")

    def test_each_process_has_its_cpu_time_and_one_is_the_longest(self):
        self.assertGreater(self.cpu_times["early"], 0)
        self.assertGreater(self.cpu_times["late"], 0)
        self.assertIn(" *longest\n", self.console)

    def test_each_process_is_listed_with_its_start_and_end(self):
        early, late = (
            next((float(start), float(end)) for comm, _, start, end in self.lives if comm == name)
            for name in ("early", "late")
        )
        self.assertLessEqual(early[0] + 0.35, early[1])
        self.assertLess(early[1], late[0])
        self.assertLessEqual(late[0] + 0.35, late[1])

    def test_each_program_of_pid_1_has_a_row(self):
        own = [(comm, end == "-") for comm, pid, _, end in self.lives if pid == 1]
        self.assertEqual([running for _, running in own], [False] * (len(own) - 1) + [True])
        self.assertEqual((own[0][0], own[-1][0]), ("init", "second"))


class Mishaps(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        files = {
            "/stage": STAGES,
            "/dev/console/hidden": "so that the kernel gives no descriptors",
        }
        arguments = "rdinit=/prof -- run -F fast /stage usage"
        steps = {"let the last stage's report pass": AWAIT_PROF}
        cls.result = boot_with(steady(host_board()), files, steps, arguments)

    def assert_before(self, pattern, stage):
        self.assertRegex(self.result.console, rf"{pattern}(.*\n)+?reached {stage} as pid 1")

    def test_wrong_usage_is_told_without_a_console_node_and_the_boot_goes_on(self):
        self.assert_before("prof: -F takes a whole number", "usage")

    def test_a_capture_that_fails_does_not_stop_the_boot(self):
        self.assert_before("prof: unknown event 'nonsense'", "event")

    def test_an_options_file_is_not_taken_for_init(self):
        self.assert_before("prof: run has no option --bogus", "vmlinux")

    def test_the_report_reaches_the_console_without_descriptors(self):
        self.assert_before(r"\nearly;.*early_work \d+", "closed")

    def test_a_report_that_cannot_be_saved_goes_to_the_console(self):
        self.assert_before(r"cannot write /absent/report(.*\n)+.*\[\.\] early_work", "file")

    def test_waits_at_boot_are_those_of_inits_descendants_not_of_kernel_threads(self):
        waits = Counter()
        pattern = r"^(.*);\[(?:off-cpu|preempted)\];.* (\d+)$"
        for command, samples in re.findall(pattern, self.result.console, re.M):
            waits[command] += int(samples)
        self.assertGreater(waits["stage"], 300, waits)
        self.assertGreater(waits["sleep"] + waits["sh"], 95, waits)
        ours = {"prof", "stage", "exe", "busybox", "mount", "sh", "sleep", "early", "ps", "grep"}
        self.assertLessEqual(set(waits), ours)

    def test_with_stacks_the_summary_and_the_processes_share_one_screen(self):
        pattern = r"^.* samples of .* of a CPU(?:, .* interrupts)?\n(?s:.*?)#    Start.*\n(#.*\n)+"
        screen = re.search(pattern, self.result.console, re.M)[0].splitlines()
        self.assertLessEqual(len(screen), 22, screen)
        self.assertLessEqual(max(map(len, screen)), 80, screen)

    def test_a_missing_init_gives_way_to_the_usual_one(self):
        self.assertRegex(self.result.console, r"(?s)cannot run /absent: No such file.*step 0")


class Lacks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        files = {"/etc/passwd": "user:x:1000:1000::/tmp:/bin/sh\n", "/etc/group": "user:x:1000:\n"}
        cls.result = boot_with(host_board(), files, STEPS, "")

    def step(self, name, status=0):
        step = self.result.steps[name]
        self.assertEqual(step.status, status, step.stderr)
        return step

    def test_check_finds_all_but_the_pmu_and_leaves_no_probe(self):
        step = self.step("check")
        missing = re.findall(r"^(.*?) +no: ", step.stdout, re.M)
        self.assertEqual([name for name in missing if not name.startswith("hardware")], [])
        self.assertRegex(step.stdout, r"kprobes +yes\nuprobes +yes")
        self.assertEqual(step.stderr, "")

    def test_check_names_the_sysctl_and_turns_to_polling_if_perf_event_is_refused(self):
        text = self.step("check, refused").stdout
        self.assertRegex(text, r"(?s)perf_event +no: [^\n]*paranoid is [34].*uses polling +yes")

    def test_check_tells_a_user_what_is_out_of_reach(self):
        self.assertRegex(
            self.step("check, user").stdout,
            r"(?s)names +no: hidden.*CPUs +no: [^\n]*paranoid to 0.*samples +no: [^\n]*to 1\n"
            r".*user call chains +yes.*kprobes +no: run as root",
        )

    def test_two_files_are_a_whole_system(self):
        step = self.step("bare")
        self.assertRegex(step.stdout, r"(?s)early_work.*\[k\] [a-z_]+\s")
        self.assertEqual(step.stderr.split()[-2:], ["early", "prof"])

    def test_private_mounts_need_no_call_newer_than_linux_3_2(self):
        step = self.step("unmounted, old")
        self.assertRegex(step.stdout, r"\[\.\] early_work")
        self.assertRegex(step.stdout, r"\[k\] \w*(idle|halt)")
        self.assertIn("/proc\n/sys\n", step.stderr)

    def test_rings_shrink_to_a_small_mlock_allowance(self):
        step = self.step("mlock")
        self.assertIn("early_work", step.stdout)
        self.assertRegex(step.stderr, r"perf_event_mlock_kb.*using 8 KiB")

    def test_no_allowance_at_all_names_the_sysctl(self):
        step = self.step("no mlock", 125)
        self.assertRegex(step.stdout, r"perf_event +no: .*perf_event_mlock_kb")
        self.assertRegex(step.stderr, r"cannot map a ring.*perf_event_mlock_kb")

    def test_a_cpu_that_was_briefly_offline_is_sampled_again(self):
        self.assertRegex(self.step("bounce").stdout, r"001\|early")

    def test_a_lowered_maximum_rate_is_used_and_told(self):
        step = self.step("slow")
        self.assertIn("early_work", step.stdout)
        self.assertIn("perf_event_max_sample_rate is 200", step.stderr)
        self.assertIn("no: raise kernel.perf_event_max_sample_rate", step.stdout)
