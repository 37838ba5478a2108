"""prof probe: functions by name, their lines and their variables."""

import functools
import os
import re
import shutil
import struct
import sys
from pathlib import Path

from support import IS_ROOT, PROGRAMS, SCRATCH, Case, new_folder, prof, run

TREE = PROGRAMS / "probed"
SOURCES = [TREE / "main.c", TREE / "net/util.c", TREE / "subnet/util.c"]
FUNCTIONS = ("typed", "twin", "everywhere", "tiny", "net_send")
INDEXES = (".debug_pubnames", ".debug_gnu_pubnames", ".debug_names")


@functools.cache
def probed(command="gcc -O2"):
    folder = new_folder()
    compiler, *flags = command.split()
    objects = [f"{i}.o" for i in range(len(SOURCES))]
    for source, made in zip(SOURCES, objects):
        run(compiler, "-g", *flags, "-c", source, "-o", made, cwd=folder)
    run(compiler, "-g", *flags, "-fuse-ld=" + ("lld" if compiler == "clang" else "bfd"), *objects,
        "-o", "probed", cwd=folder)
    return folder / "probed"


@functools.cache
def many_units(command):
    program = new_folder() / "many"
    run(sys.executable, PROGRAMS / "many_units.py", program, *command.split())
    return program


def without_index(program):
    copy = new_folder() / program.name
    run("objcopy", *(f"--remove-section={name}" for name in INDEXES), program, copy)
    return copy


def sections(program):
    rows = re.findall(r"(\.debug\w+) +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}


def probe(program, *words, **options):
    return prof("probe", "-x", program, *words, **options)


def perf_probe(program, *words):
    """As root, perf would mount tracefs and leave it there."""
    private = ["unshare", "-m"] if IS_ROOT else []
    home = {**os.environ, "HOME": str(SCRATCH), "DEBUGINFOD_URLS": ""}
    return run(*private, "perf", "probe", "-x", program, *words, env=home).stdout


def points(text):
    """The lines of --vars, by point. Points that have the same name as earlier ones get a '."""
    parts = re.split(r"\t@<(.*)>\n", text)[1:]
    found = {}
    for at, rest in zip(parts[::2], parts[1::2]):
        while at in found:
            at += "'"
        found[at] = rest.replace("\t\t", "").splitlines()
    return found


def variables(program, place):
    result = probe(program, "--vars", place)
    assert not result.stderr, result.stderr
    return points(result.stdout)


def gdb_points(program, place):
    text = run("gdb", "-nx", "-batch", "-ex", f"break {place}", "-ex", "info break", program).stdout
    return re.findall(r" (0x[0-9a-f]{8,}) +in ", text)


def line_of(text):
    return next(i for i, line in enumerate(SOURCES[0].read_text().splitlines(), 1) if text in line)


class Variables(Case):
    def test_variables_are_those_that_perf_lists(self):
        inner = f"main.c:{line_of('words[mode]')}"
        for command in ("gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4", "gcc -O2 -gdwarf-2"):
            for place in ("typed", "everywhere", "net_send", "tiny+0", "tiny%return", inner):
                with self.subTest(command=command, place=place):
                    theirs = points(perf_probe(probed(command), "--vars", place))
                    # perf has no name for void.
                    expected = {
                        at: sorted(v.replace("(unknown_type)", "void*") for v in names)
                        for at, names in theirs.items()
                    }
                    self.assertTrue(expected)
                    self.assertEqual(variables(probed(command), place), expected)

    def test_a_variable_is_listed_only_inside_its_block(self):
        def names(text):
            found = variables(probed("gcc -O0"), f"main.c:{line_of(text)}")
            return {line.split("\t")[1] for lines in found.values() for line in lines}

        self.assertEqual(names("words[mode]") - names("++calls"), {"i", "part"})

    def test_the_way_debug_information_is_stored_changes_nothing(self):
        shrunk = self.folder / "one"
        for name in ("one", "two"):
            shutil.copy(probed(), name)
        run("dwz", "-m", self.folder / "shared.debug", "one", "two")
        ways = ("-gdwarf-4", "-gdwarf64", "-gz", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4")
        pairs = [(probed(), probed(f"gcc -O2 {way}")) for way in (*ways, "-gpubnames")]
        pairs += [(probed("clang -O2"), probed(f"clang -O2 {way}")) for way in ways]
        places = (*FUNCTIONS, "twin@net/util.c", f"main.c:{line_of('words[mode]')}")
        for plain, other in (*pairs, (probed(), shrunk)):
            for place in places:
                with self.subTest(program=other, place=place):
                    self.assertEqual(variables(other, place), variables(plain, place))

    def test_a_module_answers_like_a_program(self):
        objects = sorted(probed().parent.glob("*.o"))
        run("ld", "-r", *objects, "-o", "probed.ko")
        for place in FUNCTIONS:
            found = points(prof("probe", "-m", "probed.ko", "-V", place).stdout)
            self.assertEqual(found, variables(probed(), place))


class Search(Case):
    def test_every_copy_that_gdb_breaks_at_is_found(self):
        for command in ("gcc -O2", "clang -O2", "gcc -O2 -flto", "clang -O2 -flto"):
            for function in ("everywhere", "twin", "tiny"):
                with self.subTest(command=command, function=function):
                    expected = gdb_points(probed(command), function)
                    self.assertTrue(expected)
                    self.assertEqual(len(variables(probed(command), function)), len(expected))

    def test_a_clone_goes_by_its_symbol_and_is_found_by_it(self):
        clone = re.search(r"twin\.\S+", run("nm", probed()).stdout)[0]
        self.assertEqual(set(variables(probed(), "twin")), {"twin+0", f"{clone}+0"})
        self.assertEqual(variables(probed(), clone), variables(probed(), "twin"))

    def test_a_file_picks_by_whole_components_of_its_tail(self):
        def names(place):
            return re.findall(r"in_\w+", probe(probed("gcc -O0"), "-V", place).stdout)

        self.assertEqual(names("twin@net/util.c"), ["in_net"])
        self.assertEqual(names("twin@./subnet/util.c"), ["in_subnet"])
        self.assertEqual(names("twin@util.c"), ["in_net", "in_subnet"])
        self.assert_error(probe(probed(), "-V", "twin@til.c", status=1), "not defined in til.c")

    def test_an_alias_leads_to_its_function(self):
        self.assertEqual(variables(probed(), "net_alias"), variables(probed(), "net_send"))

    def test_a_glob_finds_each_function_that_matches(self):
        self.assertEqual(set(variables(probed(), "*net_s?nd")), {"net_send+0", "subnet_send+0"})

    def test_methods_are_found_by_either_name(self):
        Path("a.cc").write_text(
            "namespace space { struct Shape { int area(int &side) { return side * side; } }; }\n"
            "int main(int count, char **) { return space::Shape().area(count); }\n"
        )
        for compiler in ("g++", "clang++"):
            run(compiler, "-g", "-gpubnames", "a.cc")
            for name in ("area", "_ZN5space5Shape4areaERi"):
                self.assertIn("int&\tside", variables("a.out", name)["area+0"])

    def test_a_miss_suggests_near_names(self):
        for typo, meant in (("evrywhere", "everywhere"), ("Net_Send", "net_send")):
            self.assert_error(probe(probed(), "-V", typo, status=1), f"did you mean {meant}")

    def test_each_failure_names_its_cause(self):
        run("objcopy", "--strip-debug", probed(), "bare")
        for program, place, cause in (
            (probed(), "zzz", "--funcs"),
            (probed(), "_start", "no function with debug information"),
            (probed(), "typed:900", "has no code at typed:900"),
            (probed(), "typed+9000", "has no code at"),
            (probed(), "absent.c:3", "absent.c"),
            ("bare", "typed", "build it with -g"),
        ):
            self.assert_error(probe(program, "-V", place, status=1), cause)
        for words in (["-V", "a:1-2"], ["-L", "a:5-2"], ["-V", "a.c"], ["-L", "a", "-F"], []):
            self.assert_error(probe(probed(), *words, status=2))


class Lines(Case):
    def test_listings_are_those_of_perf(self):
        span = f"main.c:{line_of('int total')}"
        for command in ("gcc -O0", "gcc -O2"):
            for place in ("typed", "typed:4-9", "typed:8+3", "twin@subnet/util.c", f"{span}+8"):
                with self.subTest(command=command, place=place):
                    expected = perf_probe(probed(command), "--line", place)
                    self.assertEqual(probe(probed(command), "--line", place).stdout, expected)

    def test_a_moved_tree_is_found_and_its_line_ends_do_not_matter(self):
        program = probed(f"gcc -O2 -ffile-prefix-map={TREE}=/gone")
        Path("main.c").write_bytes(SOURCES[0].read_bytes().replace(b"\n", b"\r\n"))
        expected = probe(probed(), "-L", "typed").stdout.splitlines()[1:]
        self.assertEqual(probe(program, "-s", ".", "-L", "typed").stdout.splitlines()[1:], expected)
        bare = probe(program, "-L", "typed")
        self.assert_error(bare, "/gone/main.c", "-s DIR")
        numbers = [line[:7].strip() for line in expected if line[:7].strip()]
        self.assertEqual(bare.stdout.split()[1:], numbers)


class Functions(Case):
    def test_functions_are_the_code_symbols_that_nm_lists(self):
        names = sorted(set(re.findall(r" [tT] (\S+)", run("nm", probed()).stdout)))
        for words, pattern in (([], "[^_]"), (["*net_*"], ".*net_"), (["t[a-w]*"], "t[a-w]")):
            expected = [name for name in names if re.match(pattern, name)]
            self.assertEqual(probe(probed(), "--funcs", *words).stdout.split(), expected)


class Indexes(Case):
    KINDS = {
        "gcc -gpubnames": ".debug_pubnames",
        "gcc -ggnu-pubnames": ".debug_gnu_pubnames",
        "clang -gdwarf-5 -gpubnames": ".debug_names",
    }
    COPIES = {"needle": 1, "static_needle": 2, "inlined_needle": 3}

    def test_each_kind_of_index_gives_the_same_answers_as_none(self):
        for command, section in self.KINDS.items():
            program = many_units(command)
            plain = without_index(program)
            self.assertIn(section, sections(program))
            for function, copies in self.COPIES.items():
                with self.subTest(command=command, function=function):
                    self.assertEqual(len(variables(plain, function)), copies)
                    self.assertEqual(variables(program, function), variables(plain, function))

    def test_an_index_spares_the_units_that_cannot_hold_the_function(self):
        for command in self.KINDS:
            program = many_units(command)
            data = bytearray(program.read_bytes())
            at, spoilt = sections(program)[".debug_info"][0], self.folder / "spoilt"
            # Whoever reads one of these units finds it damaged, and says so.
            for number in range(2000):
                if number > 3 and number not in (700, 1400, 1999):
                    data[at + 12] = 0x7F
                at += 4 + struct.unpack_from("=I", data, at)[0]
            spoilt.write_bytes(data)
            for function in self.COPIES:
                with self.subTest(command=command, function=function):
                    self.assertEqual(variables(spoilt, function), variables(program, function))
            self.assert_error(probe(without_index(spoilt), "-V", "needle"), "damaged")

    def test_units_that_an_index_does_not_cover_are_searched(self):
        for command in self.KINDS:
            covered, others = probed(f"{command} -O2").parent, probed().parent
            run("gcc", covered / "0.o", covered / "1.o", others / "2.o", "-o", "mixed")
            plain = without_index(self.folder / "mixed")
            for function in FUNCTIONS:
                self.assertEqual(variables("mixed", function), variables(plain, function))

    def test_an_index_of_external_functions_hides_no_static_one(self):
        Path("a.c").write_text("int twin(int a) { return a; }\n")
        run("gcc", "-g", "-gpubnames", "a.c", *SOURCES, "-o", "whole")
        data = bytearray(Path("whole").read_bytes())
        start, size = sections("whole")[".debug_pubnames"]
        start, end = data.index(b"twin\0", start) + 5, start + size
        data[start:end] = data[start:end].replace(b"twin", b"____").replace(b"every", b"_____")
        Path("partial").write_bytes(data)
        self.assertEqual(len(variables("partial", "twin")), 3)
        for function in ("twin", "everywhere"):
            expected = probe(without_index(self.folder / "whole"), "-V", function).stdout
            self.assertEqual(probe("partial", "-V", function).stdout, expected)

    def test_an_index_hides_no_copy_that_was_inlined_across_units(self):
        for command in (*self.KINDS, "clang -gdwarf-4 -gpubnames"):
            program = probed(f"{command} -O2 -flto")
            for function in ("tiny", "net_send", "everywhere"):
                expected = variables(without_index(program), function)
                self.assertEqual(variables(program, function), expected)
