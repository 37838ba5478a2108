"""perf.data, both ways with perf; and files that are old, cut short or of another kind."""

import os
import re
import resource
import stat
import struct
from collections import Counter
from pathlib import Path

from support import FLAT, PROF, Case, build, commands, counts, folded, header, needs_root
from support import perf, prof, recording, report, spinner, wait_until

CAPTURES = Path(__file__).resolve().parent / "captures"
FIELDS = "comm,pid,tid,time,period,event,ip,sym,symoff,dso"


def workload():
    copy = "dd if=/dev/zero of=/dev/null bs=64k count=10000"
    return "sh", "-c", f"{build('family.c')} 0.05 fork >/dev/null & {copy}; wait"


class Peer(Case):
    """Functions with aliases, or with no name, are only compared by their object."""

    def comparable(self, text):
        found = Counter()
        for (command, dso, symbol), samples in counts(text).items():
            own = dso == "family" and re.match(r"\[.\] (in_\w+|main)$", symbol)
            found[command, dso, symbol if own else symbol[:3]] += samples
        return found

    def assert_agree(self, path, **options):
        ours = report(path, **options)
        theirs = perf("report", "-i", path, *FLAT, "-g", "none", **options).stdout
        found, expected = self.comparable(ours), self.comparable(theirs)
        # perf has no row for what a recorder lost while it waited for a CPU, and no weight.
        lost = found.pop(("[unknown]", "[lost samples]", "[.]"), 0)
        self.assertEqual(found, expected)
        self.assertGreater(counts(ours)["worker", "family", "[.] in_thread"] + lost, 10)
        weight, kept = (header(text, "Event count (approx.)") for text in (ours, theirs))
        self.assertEqual(weight, kept + lost * (kept // expected.total()))

    def test_perf_reads_our_file(self):
        self.assert_agree(recording(*workload()))
        self.assert_agree(recording("-g", *workload()))

    def test_we_read_perfs_file(self):
        for options in ([], ["-g", "--buildid-mmap"]):
            perf("record", "-e", "cpu-clock", "-o", "perf.data", *options, *workload())
            self.assert_agree("perf.data")

    def test_the_pipe_form_goes_both_ways(self):
        for recorder in (prof, perf):
            with self.subTest(recorder.__name__):
                words = ("record", "-e", "cpu-clock", "-g", "-o", "-", *workload())
                self.assert_agree("-", input=recorder(*words, text=False).stdout)

    def test_perf_tells_our_events_apart_and_counts_our_cpus_in_both_forms(self):
        words = ("-e", "cpu-clock,faults", spinner("spin"), 0.1)
        piped = prof("record", "-o", "-", *words, text=False).stdout
        # perf 6.3 needs 136 bytes, but the perf at hand may not.
        self.assertEqual(struct.unpack_from("=I8xI", piped, 16), (64, 136))
        for path, options in ((recording(*words), {}), ("-", {"input": piped})):
            script = ("script", "-i", path, "-F", "tid,time,event")
            theirs = perf(*script, **options)
            self.assertEqual((theirs.stdout, theirs.stderr), (prof(*script, **options).stdout, ""))
            text = perf("report", "-i", path, "--header-only", **options).stdout
            self.assertIn(f"nrcpus online : {os.sysconf('SC_NPROCESSORS_ONLN')}\n", text)

    def test_perf_reads_a_file_of_two_events_that_ends_with_a_loss(self):
        script = f"kill -STOP $PPID; {spinner('spin')} 0.1; exec kill -CONT $PPID"
        path = recording("-e", "cpu-clock,faults", "-F", 10000, "-m", 1, "sh", "-c", script)
        self.assertGreater(header(report(path), "Total Lost Samples"), 100)
        words = ("script", "-i", path, "-F", "tid,time,event")
        self.assertEqual(prof(*words).stdout, perf(*words).stdout)

    def test_perf_finds_our_build_ids(self):
        expected = perf("buildid-list", "-i", build("family.c")).stdout.strip()
        listed = perf("buildid-list", "-i", recording(*workload())).stdout
        self.assertIn(f"{expected} {build('family.c')}\n", listed)

    def test_script_has_perfs_layout(self):
        program = spinner("spin")
        for stacks in ([], ["-g"]):
            path = recording("-e", "cpu-clock:u", *stacks, program, 0.05)
            for options in ([], ["-F", FIELDS, "--ns"], ["-F", "tid,cpu,ip"], ["-G", "-F", "+pid"]):
                with self.subTest(stacks=stacks, options=options):
                    words = ("script", "-i", path, *options)
                    if "tid,cpu,ip" not in options:
                        words += ("--symbols", "spin")
                    ours, theirs = prof(*words).stdout, perf(*words).stdout
                    self.assertGreater(ours.count("\n"), 10)
                    self.assertEqual(*(re.sub(r" _*libc_\S+", "", t) for t in (ours, theirs)))

    @needs_root
    def test_kernel_addresses_get_the_function_that_perf_gives(self):
        words = ("script", "-i", recording(*workload()), "-F", "ip,sym,symoff")
        kernel = r"(?m)^ *(ffff\w{12}) \S+\+(0x\w+)$"
        ours, theirs = (re.findall(kernel, tool(*words).stdout) for tool in (prof, perf))
        self.assertGreater(len(ours), 3)
        self.assertEqual(ours, theirs)

    @needs_root
    def test_whole_system_files_go_both_ways(self):
        for recorder in (prof, perf):
            with self.subTest(recorder.__name__):
                recorder("record", "-e", "cpu-clock", "-a", "-g", "-o", "perf.data", *workload())
                words = ("script", "-i", "perf.data", "-F", "tid,cpu,time,period")
                self.assertEqual(prof(*words).stdout, perf(*words).stdout)

    @needs_root
    def test_perf_decodes_our_tracepoints_in_both_forms(self):
        words = ("-e", "sched:sched_process_exec,cpu-clock", spinner("spin"), 0.02)
        stream = prof("record", "-o", "-", *words, text=False).stdout
        for source, options in ((recording(*words), {}), ("-", {"input": stream})):
            text = perf("script", "-i", source, **options).stdout
            self.assertIn(f"sched:sched_process_exec: filename={spinner('spin')}", text)
            self.assertIn("'sched:sched_process_exec'", report(source, **options))


class Keeping(Case):
    def test_the_last_file_is_kept_as_old(self):
        prof("record", "true")
        first = Path("perf.data").read_bytes()
        prof("record", "true")
        self.assertEqual(sorted(os.listdir()), ["perf.data", "perf.data.old"])
        self.assertEqual(Path("perf.data.old").read_bytes(), first)
        self.assertEqual(stat.S_IMODE(os.stat("perf.data").st_mode), 0o600)

    def test_a_capture_that_cannot_start_touches_no_file(self):
        before = {"perf.data": "newer", "perf.data.old": "older"}
        for name, text in before.items():
            Path(name).write_text(text)
        prof("record", "./absent", status=127)
        prof("record", "-e", "nothing", "true", status=125)
        prof("run", "-o", "perf.data", "./absent", status=127)
        prof("script", "perf.data", "-o", "perf.data.old", status=1)
        prof("report", "perf.data", "-o", "perf.data.old", status=1)
        self.assertEqual({name: Path(name).read_text() for name in os.listdir()}, before)

    def test_an_old_file_that_cannot_be_set_aside_stays_and_the_obstacle_is_named(self):
        Path("perf.data").write_text("kept")
        os.mkdir("perf.data.old")
        self.assert_error(prof("record", "true", status=125), "perf.data.old: Is a directory")
        self.assertEqual(Path("perf.data").read_text(), "kept")

    def test_the_input_is_never_overwritten(self):
        prof("record", "true")
        for verb in ("report", "script"):
            self.assert_error(prof(verb, "-o", "./perf.data", status=1), "is the input")

    def test_a_file_in_pipe_form_or_on_stdin_reads_the_same(self):
        path = recording("-g", *workload())
        expected = report(path)
        self.assertEqual(report("-", input=path.read_bytes()), expected)
        self.assertEqual(prof("report", *FLAT, input=path.read_bytes()).stdout, expected)
        with path.open() as file:
            self.assertEqual(report("-", stdin=file), expected)


class Damage(Case):
    def assert_read_up_to_the_cut(self):
        result = prof("report", *FLAT)
        self.assertIn("cut short", result.stderr)
        self.assert_hot(result.stdout, "spin")

    def test_a_killed_recording_is_read_up_to_the_cut(self):
        _, pid = self.start_workload(spinner("spin"), 100)
        recorder = self.start(PROF, "record", "-p", pid)
        wait_until(lambda: Path("perf.data").exists() and Path("perf.data").stat().st_size > 4000)
        recorder.kill()
        recorder.wait()
        self.assert_read_up_to_the_cut()

    def test_a_file_size_limit_ends_the_capture_and_keeps_what_fits(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

        result = prof("record", spinner("spin"), 100, preexec_fn=limit, status=125)
        self.assert_error(result, "perf.data", "too large")
        self.assert_read_up_to_the_cut()

    @needs_root
    def test_a_full_disk_ends_the_capture_and_keeps_what_fits(self):
        os.mkdir("disk")
        script = f"""mount -t tmpfs -o size=8k none disk
            {PROF} record -F 5000 -o disk/perf.data {spinner("spin")} 100
            echo $? >status; cp disk/perf.data ."""
        process = self.start("unshare", "--mount", "sh", "-c", script)
        self.assertIn("No space left", process.communicate()[1])
        self.assertEqual(Path("status").read_text(), "125\n")
        self.assert_read_up_to_the_cut()

    def test_a_longer_part_of_a_file_never_has_fewer_samples(self):
        whole = (CAPTURES / "file.data").read_bytes()
        found = []
        for size in range(1, len(whole), len(whole) // 25):
            Path("perf.data").write_bytes(whole[:size])
            result = prof("report", *FLAT, status=None)
            self.assertRegex(result.stderr, "cut short|not a perf.data")
            self.assertIn(result.returncode, (0, 1))
            found.append(counts(result.stdout).total())
        self.assertEqual(found, sorted(found))
        self.assertGreater(len(set(found)), 5)

    def test_a_finished_file_without_records_is_empty_and_not_cut_short(self):
        whole = recording("true").read_bytes()
        start, size = struct.unpack_from("=QQ", whole, 40)
        empty = bytearray(whole[:start] + whole[start + size :])
        struct.pack_into("=Q", empty, 48, 0)
        for entry in range(start, start + 16 * int.from_bytes(whole[72:104]).bit_count(), 16):
            struct.pack_into("=Q", empty, entry, struct.unpack_from("=Q", empty, entry)[0] - size)
        Path("perf.data").write_bytes(empty)
        self.assert_error(prof("report"), "no samples were taken")

    def test_what_is_no_recording_is_named_as_such(self):
        Path("empty").touch()
        Path("text").write_text("# Overhead  Command\n")
        os.mkdir("folder")
        causes = {"empty": "is empty", "text": "not a perf.data", "absent": "No such", "folder": ""}
        for name, cause in causes.items():
            for verb in ("report", "script"):
                self.assert_error(prof(verb, "-i", name, status=1), name, cause)


class Stored(Case):
    """Files that release 0.1 wrote must open in every later one. The counts are perf's."""

    def test_stored_files_open_whole(self):
        for name, samples in (("file.data", 38), ("pipe.data", 40)):
            with self.subTest(name):
                result = prof("report", CAPTURES / name, *FLAT)
                self.assertNotRegex(result.stderr, "cut short|damaged")
                self.assertIn("build ID e94003d44f4b", result.stderr)
                self.assertIn(f"# Samples: {samples} of event 'cpu-clock:u'", result.stdout)
                self.assertEqual(counts(result.stdout, 1), {"split": samples})
                self.assertEqual(commands(result.stdout), {"split": samples})
                stacks = folded(prof("report", CAPTURES / name, "--format", "folded").stdout)
                self.assertEqual(sum(stacks.values()), samples)
                self.assertGreater(min(map(len, stacks)), 3)
