"""Lines and inlined calls in reports, scripts and annotations. llvm-symbolizer knows the truth."""

import ctypes
import os
import re
import select
import shutil
from collections import Counter
from pathlib import Path

from dwarf_support import LINK, SOURCES, LinesCase, address_in, capture, compiled
from dwarf_support import llvm_frames, names, place
from support import build, counts, folded, prof, profile, recording, report, run, spinner


class Sampled(LinesCase):
    def setUp(self):
        super().setUp()
        self.program = compiled()
        self.frames = llvm_frames(self.program)
        self.deep = address_in(self.program, "inner", "middle", "main")
        self.leaf = address_in(self.program, "inner", "middle", "across")

    def within(self, function):
        """The addresses that have a line and FUNCTION among their frames."""
        stacks = self.frames.items()
        return [at for at, stack in stacks if function in names(stack) and stack[0].line]

    def stack(self, *addresses):
        """Each frame from the innermost out, and the mark that follows its line."""
        return [
            (frame, " (inlined)" * (depth + 1 < len(self.frames[address])))
            for address in addresses
            for depth, frame in enumerate(self.frames[address])
        ]


class Views(Sampled):
    def test_rows_by_line_and_by_file_count_the_innermost_frame(self):
        sampled = self.within("main") + self.within("across")
        data = capture(self.program, *([at] for at in sampled))
        innermost = [self.frames[at][0] for at in sampled]
        for flags, key in (
            (["srcline"], place),
            (["srcfile"], lambda frame: Path(frame.file).name),
            (["srcline", "--full-source-path"], lambda frame: f"{frame.file}:{frame.line}"),
        ):
            with self.subTest(flags):
                found = counts(report(data, "-s", *flags), 0)
                self.assertEqual(found, Counter(map(key, innermost)))

    def test_each_frame_of_a_tree_has_its_own_line(self):
        data = capture(self.program, [self.leaf, self.deep])
        text = prof("report", "-i", data, "--no-children", "--inline", "-g", "srcline").stdout
        stack = self.stack(self.leaf, self.deep)
        expected = [f"{frame.function} {place(frame)}{mark}" for frame, mark in stack]
        self.assertEqual(re.findall(r"^[ -]+(\w+ \S+:\d+.*)", text, re.M), expected)

    def test_a_return_address_has_the_line_of_its_call(self):
        call = next(at for at in self.within("main") if self.frames[at] != self.frames[at + 1])
        data = capture(self.program, [self.leaf, call])
        text = prof("script", "-i", data, "-F", "ip,sym,srcline")
        lines = [place(self.frames[at][0]) for at in (self.leaf, call)]
        self.assertEqual(text.stdout.split()[2::3], lines)

    def test_script_and_folded_stacks_mark_inlined_frames(self):
        data = capture(self.program, [self.leaf, self.deep])
        stack = self.stack(self.leaf, self.deep)
        text = prof("script", "-i", data, "--inline", "-F", "ip,sym,srcline").stdout
        expected = [(frame.function, place(frame) + mark) for frame, mark in stack]
        self.assertEqual(re.findall(r" (\w+)\n  (.+)", text), expected)
        text = prof("report", "-i", data, "--inline", "--format", "folded").stdout
        self.assertEqual(text, "app;main;middle_[i];inner_[i];across;middle_[i];inner_[i] 1\n")
        text = prof("report", "-i", data, "--format", "folded").stdout
        self.assertEqual(text, "app;main;across 1\n")

    def test_an_inlined_function_has_one_row_and_recursion_counts_once(self):
        own = address_in(self.program, "main")
        stacks = [self.leaf, self.leaf, self.deep], [self.deep], [own], [own, self.deep]
        words = ("-i", capture(self.program, *stacks), "--inline", "-s", "sym", "-t", "\t")
        rows = re.findall(r"([\d.]+)%\t *([\d.]+)%\t\[.\] (.*)", prof("report", *words).stdout)
        expected = [(100, 50, "main"), (75, 0, "middle (inlined)"), (75, 50, "inner (inlined)")]
        expected += [(25, 0, "across")]
        self.assertEqual([(float(a), float(b), name) for a, b, name in rows], expected)

    def test_frames_without_lines_merge_by_symbol(self):
        run("strip", "-g", self.program, "-o", "bare")
        data = capture(self.folder / "bare", *([at, self.deep] for at in self.within("across")))
        text = prof("report", "-i", data, "--no-children", "--inline", "-g", "srcline").stdout
        self.assertEqual(re.findall(r"^[ |-]+(\w.*)", text, re.M)[1:], ["across", "main"])
        self.assertEqual(list(counts(report(data, "-s", "srcline"), 0)), ["across"])

    def test_line_zero_counts_as_no_line(self):
        program = compiled("clang -O2")
        stacks = llvm_frames(program).items()
        zero = [[at] for at, s in stacks if names(s)[-1] == "main" and not s[0].line]
        found = counts(report(capture(program, *zero), "-s", "srcline"), 0)
        self.assertEqual(found, {"main": len(zero)})

    def test_a_line_lookup_reads_no_symbol_table(self):
        """The symbols are in a file of their own, which is opened only when they are shown."""
        run("objcopy", "--strip-all", "--keep-section=.debug_*", self.program, "app")
        run("objcopy", "--strip-debug", self.program, "app.debug")
        data = capture(self.folder / "app", [self.deep])
        libc, in_open = ctypes.CDLL(None), 0x20
        watcher = libc.inotify_init()
        self.addCleanup(os.close, watcher)
        libc.inotify_add_watch(watcher, b"app.debug", in_open)
        for key, expected in (("srcline", place(self.frames[self.deep][0])), ("sym", "[.] main")):
            self.assertEqual(counts(report(data, "-s", key), 0), {expected: 1})
            self.assertEqual(bool(select.select([watcher], [], [], 0)[0]), key == "sym")

    def test_a_live_run_has_lines(self):
        found = counts(profile("-s", "srcfile", "--dsos", "spin", spinner("spin"), 0.1), 0)
        self.assertEqual(found.most_common(1)[0][0], "burn.h")

    def test_a_cxx_loop_shows_the_inlined_chain_from_main_down(self):
        program = build("complex.cc", "-O2", "-g")
        data = recording("-g", program, 5_000_000)
        text = prof("script", "-i", data, "--inline", "-F", "ip,sym,srcline", "--dsos", "complex")
        known, chains = llvm_frames(program), set()
        for sample in text.stdout.split("\n\n"):
            found = re.findall(r"\t *(\w+) .*\n  (\S+)", sample)
            if found and (address := int(found[0][0], 16)) in known and known[address][0].line:
                lines = [line for at, line in found if at == found[0][0]]
                self.assertEqual(lines, [place(frame) for frame in known[address]])
                chains.add(len(lines))
        self.assertGreaterEqual(max(chains), 5)
        tree = prof("report", "-i", data, "--stdio", "--inline", "-g", "srcline").stdout
        chain = r"main complex\.cc:13\n[ |\n\d.%-]+std::uniform_real.* random\.h:\d+ \(inlined\)"
        self.assertRegex(tree, chain)
        stacks = folded(prof("run", "--inline", "--format", "folded", program, 5_000_000).stdout)
        self.assertTrue(any(s[1] == "main" and "generate_canonical" in s[-1] for s in stacks))


class Annotate(Sampled):
    def expected(self, function):
        """Samples each of its addresses once, and gives the count for each of its own lines."""
        capture(self.program, *([at] for at in self.within(function)))
        stacks = (self.frames[at] for at in self.within(function))
        return Counter(stack[names(stack).index(function)].line for stack in stacks)

    def assert_source(self, text, source, expected):
        rows = re.findall(r"^ *([\d.]+)% +(\d+) +(\d+)\t(.*)", text, re.M)
        self.assertEqual({int(line): int(samples) for _, samples, line, _ in rows}, expected)
        for share, samples, line, code in rows:
            self.assertEqual(code, source.read_text().splitlines()[int(line) - 1])
            self.assertAlmostEqual(float(share), 100 * int(samples) / sum(expected.values()), 1)

    def test_lines_include_what_was_inlined_at_them(self):
        for function, source in (("main", "first.c"), ("middle", "shared.h")):
            with self.subTest(function):
                expected = self.expected(function)
                text = prof("annotate", function).stdout
                self.assert_source(text, SOURCES[0].with_name(source), expected)

    def test_a_tree_that_moved_gives_rows_until_its_place_is_given(self):
        shutil.copytree(SOURCES[0].parent, "old/src")
        run("gcc", "-O2", "-g", *LINK, "src/first.c", "src/second.c", "-o", "../app", cwd="old")
        shutil.move("old", "new")
        self.program = self.folder / "app"
        expected = self.expected("main")
        result = prof("annotate", "main")
        rows = re.findall(r"% +(\d+)  /.*/old/src/first\.c:(\d+)", result.stdout)
        self.assertEqual({int(line): int(samples) for samples, line in rows}, expected)
        self.assert_error(result, "first.c", "--source-dir")
        moved = Path("new/src/first.c")
        moved.write_bytes(b"\xef\xbb\xbf" + moved.read_bytes().replace(b"\n", b"\r\n"))
        for folder in ("new", "new/src"):
            text = prof("annotate", "--source-dir", folder, "main").stdout
            self.assert_source(text, SOURCES[0], expected)

    def test_a_method_is_found_without_its_class(self):
        program = compiled("g++ -O2")
        capture(program, [address_in(program, "_ZN5space7counter3addEi")])
        for name in ("add", "counter::add", "space::counter::add"):
            self.assertRegex(prof("annotate", name).stdout, r"100.00% +1 +\d+\t")

    def test_a_class_or_a_template_argument_is_not_taken_for_a_function(self):
        data = recording("-g", build("complex.cc", "-O2", "-g"), 5_000_000)
        self.assertIn("random.tcc", prof("annotate", "-i", data, "generate_canonical").stdout)
        for name in ("uniform_real_distribution", "linear_congruential_engine"):
            self.assertIn("no samples", prof("annotate", "-i", data, name, status=1).stderr)

    def test_a_function_without_samples_is_an_error(self):
        self.expected("main")
        self.assert_error(prof("annotate", "mai", status=1), "'mai'", "prof report --inline")
