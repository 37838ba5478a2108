"""prof lets go of files without losing their names, and writes through no stranger's link."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

from pacing import NEXT_ROUND
from support import (
    PROF,
    SANITIZED,
    Case,
    build,
    counts,
    folded,
    needs_root,
    plugin,
    prof,
    profile,
    recording,
    run,
    samples_under,
    spinner,
    symbols,
)

STRANGER = 4321
# Fails if prof, the shell's parent, still has anything of the folder `gone`. Of the two
# seconds that it may take, none is spent waiting for a CPU.
IS_LET_GO = f"""{NEXT_ROUND}; sleep 1.5; {NEXT_ROUND}
if (cat /proc/$PPID/maps; ls -l /proc/$PPID/fd) | grep /gone/ >&2; then exit 9; fi"""


class LettingGo(Case):
    def setUp(self):
        super().setUp()
        os.mkdir("gone")
        shutil.copy(spinner("first"), "gone/program")

    def once(self):
        return ("sh", "-ec", f"gone/program 0.3 >/dev/null; {IS_LET_GO}; rm gone/program")

    def assert_most_under(self, stacks, command, *frames):
        found = samples_under(stacks, command, *frames)
        self.assertGreater(found, 0.8 * samples_under(stacks, command), stacks)

    def test_names_and_stacks_stay(self):
        result = prof("run", "-g", "--format", "folded", "--", *self.once())
        self.assert_most_under(folded(result.stdout), "program", "main", "first")
        self.assertNotIn("program", result.stderr)

    def test_lines_and_inlined_calls_stay(self):
        stacks = folded(prof("run", "-g", "--inline", "--format", "folded", *self.once()).stdout)
        self.assert_most_under(stacks, "program", "first", "burn_[i]")
        shutil.copy(spinner("first"), "gone/program")
        lines = counts(profile("-s", "srcline", "--", *self.once()), 0)
        self.assertRegex(lines.most_common(1)[0][0], r"^burn\.h:\d+$")

    def test_a_pprof_file_has_the_build_id(self):
        notes = run("readelf", "-n", "gone/program").stdout
        prof("run", "--format", "pprof", "-o", "out.pb.gz", "--", *self.once())
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        self.assertIn(build_id.encode(), gzip.decompress(Path("out.pb.gz").read_bytes()))

    def test_a_file_is_taken_up_again_and_another_in_its_place_is_told_apart(self):
        runs = {"once": "first", "again": "first", "changed": "other"}
        for command in runs:
            os.symlink("gone/program", command)
        script = f"""
            ./once 0.2; {IS_LET_GO}; ./again 0.2; {IS_LET_GO}
            cp -p gone/program stamp; cat {spinner('other')} >gone/program
            touch -r stamp gone/program; ./changed 0.2; {NEXT_ROUND}; rm gone/program
        """
        stacks = folded(prof("run", "-g", "--format", "folded", "sh", "-ec", script).stdout)
        for command, function in runs.items():
            self.assert_most_under(stacks, command, "main", function)

    def test_an_unloaded_library_is_let_go_while_its_process_runs_on(self):
        shutil.copy(plugin("early"), "gone/plugin.so")
        later = f"{plugin('later')} " * 100
        loader = f"{build('loader.c', '-ldl')} 0.4 gone/plugin.so {later}"
        unloading = f"until grep -q {plugin('later')} /proc/$!/maps; do sleep 0.03; done"
        script = f"{loader} & {unloading}; {IS_LET_GO}; kill $!; rm gone/plugin.so"
        self.assertGreater(symbols(profile("sh", "-ec", script))["early"], 100)

    def test_a_sleeping_program_is_still_held(self):
        shutil.copy(shutil.which("sh"), "gone/sleeper")
        work = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
        check = 'sh -c "sleep 2.5; grep -c /gone/sleeper /proc/$PPID/maps" || exit 9'
        prof("run", "-o", "report", "gone/sleeper", "-c", f"{work}; {check}")

    def test_files_past_the_budget_are_one_row(self):
        script = "for i in $(seq 400); do cp gone/program gone/$i; gone/$i 0.004; done >/dev/null"
        words = ("--max-memory", "1M", "-s", "dso,sym", "--percent-limit", "0")
        result = prof("run", *words, "sh", "-ec", script)
        self.assertIn("[other files]", result.stdout)
        self.assertRegex(result.stderr, r"\[other files\].*raise --max-memory")


class Trees(Case):
    def test_trees_are_the_same_when_built_a_few_rows_at_a_time(self):
        data = recording("-g", "--", build("ladder.c", "-O1"), 0.1)
        for shape in ("flat", "graph,callee"):
            with self.subTest(shape):
                words = ("report", "-i", data, "-g", shape, "--max-memory")
                small, large = prof(*words, "4M").stdout, prof(*words, "1G").stdout
                self.assertGreater(small.count("rung500"), 300)
                self.assertTrue(small == large)

    def test_flat_trees_of_a_deep_chain_keep_to_the_budget(self):
        data = recording("-g", "--", build("ladder.c", "-O1"), 0.1)
        words = (PROF, "report", "-i", data, "-g", "flat", "--max-memory", "4M")
        limited = ("sh", "-c", '[ -n "$1" ] || ulimit -d 4096; shift; exec "$@"', "sh")
        result = run(*limited, "y" * SANITIZED, *words, stdout=subprocess.DEVNULL)
        self.assertNotIn("memory", result.stderr)


class Links(Case):
    def writers(self, path):
        data = recording("--", spinner("first"), 0.05)
        return {
            "record": ("record", "-o", path, "true"),
            "run": ("run", "-o", path, "true"),
            "stat": ("stat", "-o", path, "true"),
            "report": ("report", "-i", data, "-o", path),
            "script": ("script", "-i", data, "-o", path),
        }

    def test_our_own_links_are_followed(self):
        os.mkdir("folder")
        os.symlink("folder", "way")
        os.symlink("../second", "folder/first")
        os.symlink(self.folder / "folder/target", "second")
        for name, words in self.writers("way/first").items():
            for before in (None, "old"):
                with self.subTest(name, before=before):
                    target = Path("folder/target")
                    target.write_text(before) if before else target.unlink(missing_ok=True)
                    prof(*words)
                    self.assertNotEqual(target.read_bytes(), b"old")
                    self.assertTrue(os.path.islink("folder/first") and os.path.islink("second"))
        self.assertEqual(Path("folder/target.old").read_text(), "old")

    def test_the_links_of_proc_lead_to_open_files(self):
        for path in ("/dev/stdout", "/proc/self/fd/1"):
            self.assertIn("# Samples", prof(*self.writers(path)["report"]).stdout)

    def test_a_loop_is_an_error(self):
        os.symlink("loop", "loop")
        self.assert_error(prof(*self.writers("loop")["report"], status=1), "loop")

    @needs_root
    def test_a_link_of_another_user_is_refused_anywhere_in_the_path(self):
        Path("victim").write_text("precious")
        for link, target in {"theirs": "victim", "dangling": "absent", "way": "."}.items():
            os.symlink(target, link)
            os.lchown(link, STRANGER, STRANGER)
        os.symlink("theirs", "ours")
        before = sorted(os.listdir())
        for path in ("theirs", "ours", "dangling", "way/victim"):
            for name, words in self.writers(path).items():
                with self.subTest(name, path=path):
                    result = prof(*words, status=None)
                    self.assertNotEqual(result.returncode, 0)
                    self.assert_error(result, path, "belongs to another user")
        self.assertEqual(Path("victim").read_text(), "precious")
        self.assertEqual(sorted(os.listdir()), before)
