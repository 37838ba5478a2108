"""Stacks through x86-64 code that has no unwind tables, and those that start on a fiber."""

import platform
import unittest

from pacing import lost_in
from support import Case, build, folded, prof, samples_under

BARE = ("-O2", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables")
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 machine")


class Detours(Case):
    def stacks_of(self, function, *command):
        text = prof("run", "-g", "--format", "folded", *command).stdout
        stacks = {stack: count for stack, count in folded(text).items() if stack[-1] == function}
        self.assertTrue(stacks, text)
        self.assertGreater(sum(stacks.values()) + lost_in(folded(text)), 100)
        return stacks

    def test_a_fibers_first_frame_is_a_root(self):
        stacks = self.stacks_of("in_hot_loop", build("detours.c", "-O2"), "fiber", 0.3)
        self.assertEqual(len(stacks), 1)
        for _, root, *frames in stacks:
            self.assertRegex(root, r"^__start_?context$")
            self.assertEqual(frames, ["on_fiber", "in_hot_loop"])

    @on_x86
    def test_a_trampoline_without_a_frame_pointer_has_callers(self):
        stacks = self.stacks_of("in_hot_loop", build("detours.c", "-O2"), "trampoline", 0.5)
        whole = samples_under(stacks, "_start", "main", "call_trampoline")
        self.assertEqual(whole, sum(stacks.values()))

    @on_x86
    def test_where_an_analysis_leads_nowhere_the_frame_pointer_leads_on(self):
        for filler in ("zeros", "ones"):
            with self.subTest(filler):
                (stack,) = self.stacks_of("in_hot_loop", build("detours.c", "-O2"), filler, 0.3)
                callers = ("mislead", "call_with_arguments", "drop_arguments")
                self.assertEqual((stack[1], stack[-4:-1]), ("_start", callers))

    def test_code_without_tables_or_frame_pointers_has_the_callers_that_tables_give(self):
        with_tables = self.stacks_of("sixty", build("split.c", "-O2"), 0.4)
        without = self.stacks_of("sixty", build("split.c", *BARE), 0.4)
        self.assertEqual(set(without), set(with_tables))


class Advice(Case):
    def test_a_copy_that_is_too_small_is_named_in_every_format_and_a_larger_one_helps(self):
        command = (build("detours.c", "-O2"), "large", 0.2)
        for name in ("folded", "flame", "json", "pprof"):
            result = prof("run", "-g", "--format", name, "-o", "result", *command)
            self.assertRegex(result.stderr, r"deeper than their copy.*--call-graph dwarf,BYTES")
        result = prof("run", "--call-graph", "dwarf,65528", "--format", "folded", *command)
        self.assertNotIn("deeper", result.stderr)
        stacks = folded(result.stdout)
        whole = samples_under(stacks, "_start", "in_hot_loop")
        self.assertGreater(whole, samples_under(stacks, "detours") / 2, stacks)

    def test_of_many_windows_only_one_names_the_small_copy(self):
        command = (build("detours.c", "-O2"), "large", 0.4)
        result = prof("run", "-g", "--interval", 0.1, *command)
        self.assertEqual(result.stderr.count("deeper than their copy"), 1, result.stderr)

    def test_a_file_that_has_tables_is_not_told_to_get_them(self):
        command = (build("detours.c", "-O2"), "deep", 0.2)
        result = prof("run", "--call-graph", "dwarf,65528", "-o", "result", *command)
        self.assertRegex(result.stderr, r"of stacks are cut here; they are too deep \(build ID")
