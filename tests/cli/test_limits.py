"""
Small files that ask for hours of work or gigabytes of memory, mostly by naming one large thing many
times. docs/limits.md has the limits that stop them.
"""

import os
import resource
import struct
from pathlib import Path

import crafted
from crafted import CODE, CODE_SIZE, Section, debug, line_table, unit, with_length, write_elf
from perf_data import ATTR, SAMPLE, USER, PerfData
from pprof_data import PprofData
from support import Case, prof

MB = 1 << 20
MANY = 60_000
SANITIZED = bool(os.environ.get("PROF_SANITIZED"))
EXTENT = struct.pack("<QI", CODE, CODE_SIZE)
# 1: a unit with low_pc, high_pc and stmt_list; 2: a function with low_pc and high_pc;
# 3: a function with ranges; 4: an inlined call with low_pc, high_pc and a name in .debug_str
ABBREVS = b"\1\x11\1\x11\1\x12\6\x10\x17\0\0\2\x2e\1\x11\1\x12\6\0\0\3\x2e\0\x55\x17\0\0"
ABBREVS += b"\4\x1d\0\x11\1\x12\6\3\x0e\0\0\0"
ROOT = b"\1" + EXTENT + bytes(4)
START, END = b"\0\x09\2" + struct.pack("<Q", CODE), b"\2\x10\0\1\1"  # of a sequence of lines


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 15,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MB,) * 2)


def limited(*words, **options):
    return prof(*words, preexec_fn=limit, **options)


def sampled(path, *flags, addresses=(CODE,)):
    data = PerfData()
    data.exec(1, "app")
    data.map(1, 0, MB, str(path))
    for address in addresses:
        data.sample(1, address)
    return limited("report", "-i", data.save(), "--symfs", ".", *flags)


class Dwarf(Case):
    def write(self, **sections):
        write_elf([*crafted.symbols(b"kept"), *map(crafted.compressed, debug(**sections))])

    def search_refused(self, *places, **sections):
        self.write(**sections)
        for place in places:
            result = limited("probe", "-x", "./crafted", "--line", place, status=None)
            self.assertIn("its debug information takes too long to read", result.stderr)

    def refused(self, **sections):
        self.write(**sections)
        result = sampled("/crafted", "--inline", "-s", "sym,srcline")
        self.assertIn("its debug information takes too long to read", result.stderr)
        self.assertIn("kept", result.stdout)

    def test_units_that_share_a_large_line_table(self):
        self.refused(abbrev=ABBREVS, info=unit(ROOT) * 20_000, line=line_table(b"\6" * 2 * MB))

    def test_units_that_take_turns_with_large_abbreviation_tables(self):
        padding = (b"\x7f\x24\0" + b"\3\x0b" * 100 + b"\0\0") * 4000
        units = b"".join(unit(ROOT, abbrevs=205 * (i % 99)) for i in range(20_000))
        self.refused(abbrev=padding + ABBREVS, info=units, line=line_table(b""))

    def test_functions_that_share_a_long_list_of_ranges(self):
        ranges = struct.pack("<QQ", 8, 9) * MANY + bytes(16)
        info = unit(ROOT + b"\3\0\0\0\0" * MANY)
        self.refused(abbrev=ABBREVS, info=info, ranges=ranges, line=line_table(b""))

    def test_inlined_calls_that_share_a_long_name(self):
        info = unit(ROOT + b"\2" + EXTENT + (b"\4" + EXTENT + bytes(4)) * MANY)
        self.refused(abbrev=ABBREVS, info=info, str=b"x" * 65536 + b"\0", line=line_table(b""))

    def test_units_that_jump_about_in_a_compressed_section(self):
        table = bytes(MB - 64) + line_table(b"").ljust(64, b"\0")
        places = (MB * (i * 7 % 24) + MB - 64 for i in range(MANY))
        info = b"".join(unit(b"\1" + EXTENT + struct.pack("<I", place)) for place in places)
        self.refused(abbrev=ABBREVS, info=info, line=table * 24)

    def test_a_line_table_with_millions_of_folders(self):
        table = line_table(START + b"\1" + END, b"f\0\0\0\0", folders=b"a\0" * 12 * MB)
        self.refused(abbrev=ABBREVS, info=unit(ROOT + b"\0"), line=table)

    def test_a_search_through_functions_that_share_a_long_name(self):
        named = ABBREVS[:-1] + b"\5\x2e\0\3\x0e\0\0\0"
        info = unit(ROOT + b"\5\0\0\0\0" * MANY + b"\0")
        self.search_refused("f", "*f", abbrev=named, info=info, str=b"x" * 4 * MB + b"\0")

    def test_a_search_through_rows_that_share_a_long_path(self):
        table = line_table(START + b"\1" * 4 * MB + END, b"a" * 4000 + b"/f.c\0\0\0\0")
        info = unit(ROOT + b"\2" + EXTENT + b"\0\0")
        self.search_refused("f.c", abbrev=ABBREVS, info=info, line=table)


class Elf(Case):
    def test_symbols_that_share_a_long_name(self):
        write_elf(crafted.symbols(b"x" * 8 * MB, 4 * MANY))
        self.assertIn("x" * 20, sampled("/crafted").stdout)

    def test_a_table_of_names_without_an_end(self):
        table, names = crafted.symbols(b"x" * 16 * MB, 4 * MANY)
        write_elf([table, names._replace(data=names.data[:-1])])
        self.assertIn("crafted+0x1000", sampled("/crafted").stdout)

    def test_sections_of_notes_over_the_same_bytes(self):
        write_elf([*crafted.symbols(b"kept"), *[Section(".note", bytes(MB), crafted.NOTE)] * MANY])
        self.assertIn("kept", sampled("/crafted").stdout)

    def test_tables_of_relocations_over_the_same_bytes(self):
        stubs = Section(".plt", b"", address=CODE, size=16)
        table = Section(".rela.dyn", bytes(MB), crafted.RELA, crafted.ALLOC)
        write_elf([stubs, *[table] * MANY], code=b"\xff\x25\0\1\0\0\x66\x90")
        self.assertIn("crafted+0x1000", sampled("/crafted").stdout)

    def test_a_symbol_table_that_is_a_hole(self):
        table, names = crafted.symbols(b"lost")
        write_elf([table._replace(size=40 << 30), names])
        self.assertIn("crafted+0x1000", sampled("/crafted").stdout)

    def test_debug_information_that_is_a_hole(self):
        hole = Section(".debug_info", b"", size=40 << 30)
        write_elf([*crafted.symbols(b"lost"), *debug(abbrev=ABBREVS), hole])
        self.assert_error(sampled("/crafted", "-s", "srcline"), "crafted", "too sparse")
        self.assert_error(limited("addr2line", "-e", "crafted", "0", status=1), "too sparse")

    def test_a_debug_link_to_a_file_that_is_a_hole(self):
        os.truncate(write_elf(crafted.symbols(b"lost")).rename("linked"), 500 << 30)
        write_elf([Section(".gnu_debuglink", b"linked\0\0crc.")], code=b"\x90")
        self.assertIn("crafted+0x1000", sampled("/crafted").stdout)

    def test_holes_count_by_their_sum_and_not_by_the_size_of_the_file(self):
        with open(write_elf(crafted.symbols(b"kept")), "r+b", buffering=0) as file:
            for end, expected in ((260 * MB, "kept"), (390 * MB, "crafted+0x1000")):
                file.seek(end - 8 * MB)
                file.write(b"x" * 8 * MB)
                self.assertIn(expected, sampled("/crafted").stdout)

    def test_millions_of_sections_in_a_hole(self):
        data = bytearray(write_elf([]).read_bytes())
        struct.pack_into("<H", data, 60, 0)
        struct.pack_into("<Q", data, struct.unpack_from("<Q", data, 40)[0] + 32, 1 << 20)
        Path("crafted").write_bytes(data)
        os.truncate("crafted", 65 * MB)
        self.assertIn("not an ELF file", sampled("/crafted").stderr)

    def test_a_hash_of_segments_over_the_same_bytes(self):
        write_elf([*crafted.symbols(b"kept"), Section(".hole", b"", size=250 * MB)], segments=500)
        sampled("/crafted", "--format", "pprof", "-o", "out.pb.gz")
        self.assertIn("kept", limited("report", "-i", "out.pb.gz", "--symfs", ".").stdout)

    def test_a_perf_map_that_is_a_hole(self):
        Path("tmp").mkdir()
        Path("tmp/perf-1.map").write_text("1000 10 name\n")
        os.truncate("tmp/perf-1.map", 500 << 30)
        self.assertIn("the map is too large", sampled("//anon").stderr)

    def test_frame_entries_that_share_a_long_common_part(self):
        common = with_length(bytes(4) + b"\1z" + b"B" * MB + b"\0\1\x78\x10\0")
        entries = b"".join(
            with_length(struct.pack("<IQQB", len(common) + 25 * i + 4, CODE, CODE_SIZE, 0))
            for i in range(MANY)
        )
        write_elf([*crafted.symbols(b"kept"), Section(".eh_frame", common + entries)])
        data = PerfData()
        # IP, TID, TIME, CALLCHAIN, CPU, PERIOD, and the user's sp, ip and stack
        attr = struct.pack("=IIQQQQQ32xQI", 1, 96, 0, 1000, 0x31A7, 0, 1 << 18, 0x180, 8)
        del data.parts[1:]
        data.record(ATTR, 0, attr.ljust(96, b"\0") + struct.pack("=Q", 1))
        data.machine("x86_64")
        data.map(1, 0, MB, "/crafted")
        fields = (CODE, 1, 1, data.time, 0, 1000, 0, 2, 0x7000, CODE, 8, 0, 8)
        data.record(SAMPLE, USER, struct.pack("=Qii10Q", *fields))
        result = limited("report", "-i", data.save(), "--symfs", ".", "--format", "folded")
        self.assertRegex(result.stdout, r"\[.*\];kept 1")


class Captures(Case):
    def test_forks_of_a_process_with_many_maps(self):
        data = PerfData()
        write_elf(crafted.symbols(b"kept"))
        data.exec(1, "app")
        for i in range(10_000):
            data.map(1, i * MB, MB, "/crafted")
        for child in range(2, MANY):
            data.fork(child, 1)
        data.sample(1, CODE)
        self.assertIn("kept", limited("report", "-i", data.save(), "--symfs", ".").stdout)

    def test_a_pipe_without_times_or_rounds_is_not_held_whole(self):
        data = PerfData()
        start = data.save().read_bytes()
        data.record(74, 0, bytes(65520))  # a map of CPUs, which is of no use to us
        Path("start").write_bytes(start)
        Path("part").write_bytes(data.parts[-1] * 128)
        writer = self.start("cat", "start", *["part"] * 60)
        result = limited("script", "-i", "-", stdin=writer.stdout)
        self.assert_error(result, "no samples were taken")

    def test_pprof_mappings_that_share_a_long_path(self):
        strings = b"\x32\0" + b"\x32\x80\x80\x40" + b"/" * MB
        Path("profile.pb").write_bytes(strings + b"\x0a\0" + b"\x1a\2\x28\1" * MANY)
        self.assert_error(limited("report", "-i", "profile.pb", status=1), "damaged pprof file")

    def test_pprof_stacks_that_repeat_a_location_of_many_inlined_calls(self):
        data = PprofData()
        deep = data.location(1, *[data.function("f")] * 1024)
        for i in range(3000):
            data.sample([data.location(2 + i)] + [deep] * 1023)
        result = limited("report", data.save(), "--inline", "-s", "dso", "-g", "none")
        self.assertIn("Samples: 3000", result.stdout)
