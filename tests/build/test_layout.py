"""The tree keeps to the layout that docs/architecture.md describes."""

import graphlib
import os
import re
import subprocess
import unittest
from pathlib import Path, PurePath

ROOT = Path(__file__).resolve().parents[2]
BELOW_REPORT = {"unwind", "event", "elf", "dwarf", "arch", "base"}
SOURCE = {"event/*.h", "arch", "base"}
# What each place may include besides its own headers. A folder stands for all that is in it.
ALLOWED = {
    "prof.c": {"cmd", "base"},
    "cmd": {"report"} | BELOW_REPORT,
    "cmd/common": {"report"} | BELOW_REPORT,
    "report": BELOW_REPORT,
    "report/format": {"report/profile.h", "report/view", "base"},
    "unwind": {"elf", "dwarf", "arch", "base"},
    "event": {"arch", "base"},
    "event/perf": {"event/process", "event/trace"} | SOURCE,
    "event/poll": {"event/process"} | SOURCE,
    "event/file": {"event/trace"} | SOURCE,
    "event/trace": {"event/process"} | SOURCE,
    "event/process": SOURCE,
    "elf": {"dwarf", "arch", "base"},
    "elf/go": {"elf", "dwarf", "arch", "base"},
    "elf/kernel": {"elf", "arch", "base"},
    "dwarf": {"base"},
    "arch": {"base"},
    "base": set(),
}


def place_of(path):
    return max((place for place in ALLOWED if f"{path}/".startswith(f"{place}/")), key=len)


def may_include(place, header):
    path = PurePath("/", header)
    return any(
        path.is_relative_to(f"/{allowed}") or path.match(f"/{allowed}")
        for allowed in {place, *ALLOWED[place]}
    )


def sources():
    folders = {place.partition("/")[0] for place in ALLOWED} - {"prof.c"}
    paths = [ROOT / "prof.c", *(p for folder in folders for p in (ROOT / folder).rglob("*.[ch]"))]
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


def calls():
    """For each module, the modules whose functions it uses, by the objects of the build."""
    objects = Path(os.environ["PROF"]).parent / "obj"
    modules = [path[:-2] for path in sources() if re.search(r"(?<!_stand_in)\.c$", path)]
    listing = subprocess.check_output(
        ["nm", "-APg", *(f"{module}.o" for module in modules)], cwd=objects, text=True
    )
    symbols = re.findall(r"^(.*)\.o: (\S+) (\w)", listing, re.M)
    owners = {name: module for module, name, kind in symbols if kind == "T"}
    graph = {module: set() for module in modules}
    for module, name, kind in symbols:
        if kind == "U" and name in owners:
            graph[module].add(owners[name])
    return graph


def places_using(pattern):
    return {place_of(path) for path, text in sources().items() if re.search(pattern, text)}


class Layout(unittest.TestCase):
    def test_each_folder_includes_only_what_lies_below_it(self):
        includes = [
            (path, header)
            for path, text in sources().items()
            for header in re.findall(r'^#include "(.*)"', text, re.M)
        ]
        self.assertGreater(len(includes), 500)
        wrong = [pair for pair in includes if not may_include(place_of(pair[0]), pair[1])]
        self.assertEqual(wrong, [])

    def test_no_modules_call_each_other_in_a_circle(self):
        graph = calls()
        self.assertGreater(sum(map(len, graph.values())), 500)
        graphlib.TopologicalSorter(graph).prepare()

    def test_commands_read_no_fields_of_a_source(self):
        self.assertFalse(places_using(r"live(\.|->)(source|sampler)") & {"cmd", "cmd/common"})

    def test_only_elf_uses_libelf(self):
        self.assertEqual(places_using(r"<(gelf|libelf)\.h>|\bg?elf_(get|end|memory)\w*\("), {"elf"})

    def test_only_event_opens_perf_events(self):
        self.assertEqual(places_using(r"SYS_perf_event_open"), {"event/perf"})

    def test_only_the_polling_source_calls_ptrace(self):
        self.assertEqual(places_using(r"<sys/ptrace\.h>"), {"event/poll"})

    def test_dwarf_opens_no_file(self):
        self.assertNotIn("dwarf", places_using(r'"base/file\.h"|<fcntl\.h>|<stdio\.h>'))

    def test_only_commands_decide_to_exit(self):
        self.assertLessEqual(places_using(r"(?<![\w.>])exit\("), {"cmd", "cmd/common", "prof.c"})

    def test_no_other_dwarf_or_unwind_library_is_used(self):
        self.assertEqual(places_using(r"<(elfutils/|libdw|dwarf\.h|bfd\.h|libunwind)"), set())
