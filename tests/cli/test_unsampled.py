"""Time that gave no sample: lost in a full ring, or spent in tasks too brief for their clock."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

from perf_data import PerfData
from support import CPUS, FLAT, IS_ROOT, PROF, Case, build, commands, counts, folded, header
from support import let_run, needs_root, perf, prof, profile, report, run, spinner, symbols

LOST = "[lost samples]"
# More programs than a ring for forks and maps holds.
FLOOD = "i=0; while [ $i -lt 400 ]; do /bin/true; i=$((i + 1)); done"
# Slow enough for the ring of samples to outlast a flood, and out of step with the kernel's tick.
SLOWLY = ("-F", 405, "-e", "cpu-clock:u")


class LostRow(Case):
    def capture(self, lost):
        data = PerfData()
        data.exec(10, "app")
        data.map(10, 0x1000, 0x1000, "/absent")
        for _ in range(100):
            data.sample(10, 0x1001)
        data.lost(lost)
        return Path(data.save()).rename(f"lost{lost}.data")

    def test_every_format_has_it_as_a_part_of_the_whole(self):
        path = self.capture(300)
        prof("report", path, "--format", "pprof", "-o", "pprof")
        prof("report", path, "--serial", "-o", "frame")
        for source in (path, "pprof", "frame"):
            with self.subTest(source):
                text = report(source)
                self.assertEqual((symbols(text)[LOST], header(text, "Samples")), (300, 400))
                self.assertIn("25.0% user, 0.0% kernel, 0.0% idle, 75.0% unsampled", text)
                event = json.loads(prof("report", source, "--format", "json").stdout)["events"][0]
                self.assertEqual(event["unsampled"] / event["total"], 0.75)
                self.assertEqual([row["percent"] for row in event["rows"]], [75, 25])
                stacks = folded(prof("report", source, "--format", "folded").stdout)
                self.assertEqual(stacks["[unknown]", LOST], 300)
                flame = prof("report", source, "--format", "flame").stdout
                self.assertRegex(flame, re.escape(LOST) + "[^<]*75")

    def test_a_filter_leaves_the_other_shares_as_they_are(self):
        self.assertRegex(report(self.capture(300), "--comms", "app"), r"\n *25.00%")

    def test_diff_shows_it(self):
        self.assertIn(LOST, prof("diff", self.capture(0), self.capture(300), status=None).stdout)

    def test_what_other_tasks_lose_is_not_the_commands(self):
        self.start(spinner("other"), 1000)
        script = f"kill -STOP $PPID; {spinner('spin')} 0.2; sleep 1; kill -CONT $PPID"
        text = profile("-m", 1, "sh", "-c", script)
        self.assertGreater(symbols(text)[LOST], 0, text)
        self.assertLess(header(text, "Samples"), 600, text)
        self.assertEqual(commands(text)["other"], 0)


class Names(Case):
    def stopped(self, script, *words, first=":"):
        """Runs SCRIPT while prof is stopped; it goes on after the script's first line of output."""
        return self.start(
            PROF, "run", *FLAT, "-s", "comm,dso", *words, "-o", "report",
            "sh", "-c", f"{first}; kill -STOP $PPID; {script}",
        )  # fmt: skip

    def finish(self, profiler, seconds):
        pid = int(profiler.stdout.readline())
        profiler.send_signal(signal.SIGCONT)
        let_run(pid, seconds)
        profiler.terminate()
        self.assertEqual(profiler.wait(), 0)
        return Path("report").read_text()

    def test_a_flood_of_samples_costs_no_name(self):
        old, new = (spinner(name, "-no-pie") for name in ("before", "after"))
        script = f"{old} 0.4 >/dev/null; exec {new} 1000"
        # Once prof is stopped, other tasks can fill the ring before ours gets a CPU.
        first = f"{old} 0.05 >/dev/null"
        text = self.finish(self.stopped(script, "-m", 16, "-F", 10000, first=first), 0.4)
        self.assertGreater(header(text, "Total Lost Samples"), 0)
        self.assertGreater(counts(text)["before", "before"], 0, text)
        self.assertGreater(counts(text)["after", "after"], 100, text)
        self.assertNotIn("[lost]", text)

    def after_flood(self, ending):
        """Unseen by prof, ENDING runs one program, and then in its place another that goes on."""
        old, new = (spinner(name, "-no-pie") for name in ("before", "after"))
        Path("later").write_text(f"exec {old} 0.45 sh -c 'exec {new} 1000 >&3' 3>&1 >/dev/null")
        Path("flood").write_text(f"{FLOOD}; {ending}")
        script = f"exec taskset -c {CPUS[0]} sh flood"
        text = self.finish(self.stopped(script, *SLOWLY), 0.8)
        self.assertGreater(counts(text)["after", "after"], 162, text)
        self.assertEqual(counts(text, 1)["before"], 0, text)
        self.assertNotIn(("after", Path("/bin/sh").resolve().name), counts(text), text)
        return text

    def test_a_child_whose_fork_was_lost_is_found(self):
        self.after_flood("sh later & trap 'kill $!' TERM; wait")

    def test_a_process_whose_exec_was_lost_shows_as_lost_until_it_is_read_again(self):
        text = self.after_flood(". ./later")
        self.assertGreater(counts(text)["sh", "[lost]"], 96, text)

    def test_a_process_that_has_ended_by_then_gets_no_stale_names(self):
        script = f"{FLOOD}; exec {spinner('after', '-no-pie')} 0.45 sh -c 'kill -CONT $PPID'"
        Path("flood").write_text(script)
        self.assertEqual(self.stopped(f"exec taskset -c {CPUS[0]} sh flood", *SLOWLY).wait(), 0)
        text = Path("report").read_text()
        self.assertGreater(counts(text, 1)["[lost]"], 96, text)


class Brief(Case):
    def assert_three_to_one(self, text):
        found = symbols(text)
        share = found["request"] / (found["request"] + found["housekeeping"])
        self.assertAlmostEqual(share, 0.75, None, text, 0.08)

    @needs_root
    def test_threads_that_live_less_than_a_period_get_their_share(self):
        self.assert_three_to_one(profile(build("brief.c"), 1000))

    @needs_root
    def test_so_they_do_in_a_recording_which_perf_reads_alike(self):
        prof("record", build("brief.c"), 1000)
        ours, theirs = report("perf.data"), perf("report", *FLAT).stdout
        self.assert_three_to_one(ours)
        self.assertEqual(symbols(ours)["request"], symbols(theirs)["request"])
        self.assertEqual(set(commands(theirs)), {"brief"})

    @needs_root
    def test_so_they_do_below_a_running_process_whose_older_children_stay_out(self):
        script = f"{spinner('older')} 1000 & read go; {build('brief.c')} 1000; kill $!"
        shell = self.start("sh", "-c", script, stdin=subprocess.PIPE)
        shell.stdout.readline()
        words = ("-p", shell.pid, "sh", "-c", "echo; exec sleep 100")
        profiler = self.start(PROF, "run", *FLAT, *words)
        profiler.stderr.readline()
        shell.stdin.close()
        shell.wait()
        text = profiler.stdout.read()
        self.assert_three_to_one(text)
        self.assertEqual(commands(text)["older"], 0)

    def test_a_user_is_told_how_much_time_they_took(self):
        user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()
        shutil.copy(PROF, "prof")
        self.folder.chmod(0o777)
        errors = run(*user, "./prof", "record", build("brief.c"), 1000).stderr
        took = sum(map(int, re.findall(r"took (\d+) (\d+)", errors)[0])) / 1000
        text = report("perf.data")
        self.assertGreater(header(text, "Samples"), 0.85 * took, text)
        brief = symbols(text)["[too brief to catch]"]
        self.assertEqual(brief > 0, "% unsampled" in text)
        theirs = perf("report", "-f", *FLAT).stdout
        self.assertEqual(commands(theirs), commands(text))

    @needs_root
    def test_with_time_off_the_cpu_their_time_is_in_the_whole_too(self):
        result = prof("run", "--off-cpu", "--format", "json", build("brief.c"), 1000)
        took = sum(map(int, re.findall(r"took (\d+) (\d+)", result.stderr)[0])) * 1000
        event = json.loads(result.stdout)["events"][0]
        self.assertGreater(event["total"] - event["off_cpu"], 0.85 * took)


class Views(Case):
    def test_the_share_of_cut_stacks_is_the_same_in_every_view(self):
        data = PerfData()
        data.exec(10, "app")
        data.map(10, 0x1000, 0x1000, "/absent")
        data.sample(10, 0x1001, [0x1011, 0x999999])
        for _ in range(3):
            data.sample(10, 0x1001, [0x1011])
        prof("report", data.save(), "--format", "pprof", "-o", "pprof")
        for source in (data.save(), "pprof"):
            for view in ([], ["--no-children"], ["--no-children", "-g", "none"]):
                self.assertEqual(header(prof("report", source, *view).stdout, "Cut"), 25)

    @needs_root
    def test_profs_own_samples_are_one_row(self):
        prof("record", "-a", "-g", "-F", 4000, spinner("spin"), 0.3)
        own = {keys for keys in counts(report("perf.data")) if keys[1] == "[prof]"}
        self.assertEqual(len(own), 1, own)
        self.assertIn("spin", symbols(perf("report", *FLAT, "-g", "none").stdout))
