"""The tree keeps to the layout that docs/architecture.md describes."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BELOW_REPORT = {"unwind", "event", "elf", "dwarf", "arch", "base"}
# What each place may include besides its own headers.
ALLOWED = {
    "prof.c": {"cmd", "base"},
    "cmd": {"report", "report/format"} | BELOW_REPORT,
    "report": {"report/format"} | BELOW_REPORT,
    "report/format": {"report/profile.h", "base"},
    "unwind": {"elf", "dwarf", "arch", "base"},
    "event": {"arch", "base"},
    "elf": {"dwarf", "arch", "base"},
    "dwarf": {"base"},
    "arch": {"base"},
    "base": set(),
}


def place_of(path):
    return "report/format" if path.startswith("report/format/") else path.partition("/")[0]


def sources():
    folders = {place.partition("/")[0] for place in ALLOWED} - {"prof.c"}
    paths = [ROOT / "prof.c", *(p for folder in folders for p in (ROOT / folder).rglob("*.[ch]"))]
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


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
        wrong = [
            (path, header)
            for path, header in includes
            if not {header, place_of(header)} & {place_of(path), *ALLOWED[place_of(path)]}
        ]
        self.assertEqual(wrong, [])

    def test_only_elf_uses_libelf(self):
        self.assertEqual(places_using(r"<(gelf|libelf)\.h>|\bg?elf_(get|end|memory)\w*\("), {"elf"})

    def test_only_event_opens_perf_events(self):
        self.assertEqual(places_using(r"SYS_perf_event_open"), {"event"})

    def test_dwarf_opens_no_file(self):
        self.assertNotIn("dwarf", places_using(r'"base/file\.h"|<fcntl\.h>|<stdio\.h>'))

    def test_only_commands_decide_to_exit(self):
        self.assertLessEqual(places_using(r"(?<![\w.>])exit\("), {"cmd", "prof.c"})

    def test_no_other_dwarf_or_unwind_library_is_used(self):
        self.assertEqual(places_using(r"<(elfutils/|libdw|dwarf\.h|bfd\.h|libunwind)"), set())
