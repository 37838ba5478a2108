"""Stacks through x86-64 code that has no unwind tables, and those that start on a fiber."""

import platform
import unittest

from support import Case, build, folded, prof, samples_under

BARE = ("-O2", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables")
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 machine")


class Detours(Case):
    def stacks_of(self, function, *command):
        text = prof("run", "-g", "--format", "folded", *command).stdout
        stacks = {stack: count for stack, count in folded(text).items() if stack[-1] == function}
        self.assertGreater(sum(stacks.values()), 100)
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

    def test_code_without_tables_or_frame_pointers_has_the_callers_that_tables_give(self):
        with_tables = self.stacks_of("sixty", build("split.c", "-O2"), 0.4)
        without = self.stacks_of("sixty", build("split.c", *BARE), 0.4)
        self.assertEqual(set(without), set(with_tables))
