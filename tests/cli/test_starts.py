"""In the aligned table, stripped code has a row for each function that its symbols would show."""

import re
import shutil
from pathlib import Path

import starts
from support import Case, build, new_folder, prof, report, run, spinner, symbols
from test_analysis import GCC, REAL_CODE, SHAPES, library

# The least share of right starts and the greatest of wrong ones, in percent, with glibc's tables
# and without. Most of what goes wrong is assembly that runs on into the next function.
GLIBC = {
    "x86_64-linux-gnu": ((99.9, 0.1), (78, 3)),
    "i686-linux-gnu": ((99.8, 0.2), (95, 3)),
    "aarch64-linux-gnu": ((99.9, 0.1), (95, 1.5)),
    "arm-linux-gnueabihf": ((97, 0.3), (97, 0.5)),
    "mipsel-linux-gnu": ((99, 0.2), (98, 0.3)),
    "riscv64-linux-gnu": ((99, 0.1), (98, 0.3)),
}


def place_of(name: str, program: Path) -> range:
    """In a position-independent program from GNU ld, an address is an offset too."""
    start, size = re.findall(rf"^(\w+) (\w+) . {name}$", run("nm", "-S", program).stdout, re.M)[0]
    return range(int(start, 16), int(start, 16) + int(size, 16))


def empty_program(triplet: str) -> Path:
    path = new_folder() / "program"
    run(f"{triplet}-gcc", "-static", "-xc", "-", "-o", path, input=b"int main() {}")
    return path


def offsets(text: str) -> list[int]:
    return [int(offset, 16) for offset in re.findall(r"bare\+0x(\w+)", text)]


class Accuracy(Case):
    def assert_shares(self, path: Path, keep_tables: bool, right: float, wrong: float) -> None:
        found = starts.compare(path, keep_tables)
        samples = sum(len(function[:: starts.STRIDE]) for function in starts.functions(path))
        self.assertEqual(found.total(), samples)
        self.assertGreaterEqual(100 * found["right"], right * samples, found)
        self.assertLessEqual(100 * found["wrong"], wrong * samples, found)

    def test_the_functions_of_glibc_are_found_with_its_tables_and_without(self):
        for triplet, bounds in GLIBC.items():
            path = empty_program(triplet)
            for keep_tables, shares in zip((True, False), bounds):
                with self.subTest(triplet, keep_tables=keep_tables):
                    self.assert_shares(path, keep_tables, *shares)

    def test_functions_that_lie_far_apart_are_found_as_well(self):
        path = empty_program("arm-linux-gnueabihf")
        dense, sparse = (set(starts.verdicts(path, False, every)) for every in (1, 15))
        self.assertGreater(len(sparse), 50)
        # strcpy has no start of its own, as stpcpy jumps into it.
        self.assertLessEqual(len(sparse - dense), 1, sparse - dense)

    def test_compiled_code_of_every_instruction_set_needs_no_tables(self):
        for name, compiler in GCC.items():
            with self.subTest(name):
                path = library(f"{compiler} -Os -fstack-protector-strong", SHAPES, *REAL_CODE)
                self.assert_shares(path, False, 95, 0.5)

    def test_functions_that_share_an_entry_of_arm_exidx_stay_apart(self):
        source = "".join(f"int g{i}(int x) {{ return x * x * {i}; }}" for i in "357")
        flags = "-O2 -funwind-tables -shared -fPIC -nostdlib -xc - -o lib.so".split()
        run("arm-linux-gnueabihf-gcc", *flags, input=source.encode())
        self.assertEqual(run("readelf", "-u", "lib.so").stdout.count("Compact model"), 1)
        self.assert_shares(Path("lib.so"), True, 100, 0)


class Views(Case):
    def setUp(self):
        super().setUp()
        program = build("split.c", "-pie", "-fPIE")
        self.places = [place_of(name, program) for name in ("sixty", "thirty")]
        self.starts = {place.start for place in self.places}
        self.addresses = {at for place in self.places for at in place[:: starts.STRIDE]}
        copy = starts.stripped(program, True)
        self.words = ("-i", starts.capture(copy, self.places), "--symfs", copy.parent)

    def test_the_table_and_its_trees_have_functions_and_the_advice_stays(self):
        result = prof("report", *self.words)
        self.assertEqual(set(offsets(result.stdout)), self.starts)
        self.assertEqual(len(re.findall(r"\[\.\] bare", result.stdout)), 2)
        self.assertIn("100% of samples have no symbol; it is stripped", result.stderr)

    def test_all_that_programs_read_keeps_each_address(self):
        self.assertGreater(len(self.addresses), 4)
        for options in ("--field-separator ,", "--format json", "--format folded", "-s srcline"):
            with self.subTest(options):
                text = prof("report", *self.words, *options.split()).stdout
                self.assertEqual(set(offsets(text)), self.addresses)

    def test_a_pprof_file_keeps_each_address_and_is_grouped_when_read(self):
        prof("report", *self.words, "--format", "pprof", "-o", "saved")
        self.assertEqual(set(offsets(" ".join(symbols(report("saved"))))), self.addresses)
        text = prof("report", "-i", "saved", *self.words[2:]).stdout
        self.assertEqual(set(offsets(text)), self.starts)


class Live(Case):
    def test_a_program_that_is_deleted_during_the_capture_has_its_one_row(self):
        program = spinner("spin", "-pie", "-fPIE")
        run("strip", program, "-o", "bare")
        found = offsets(prof("run", "sh", "-c", "./bare 0.6; rm bare; sleep 1").stdout)
        place = place_of("spin", program)
        self.assertEqual([offset for offset in found if offset in place], [place.start])

    def test_the_recipe_of_the_manual_names_a_start(self):
        manual = (Path(__file__).parents[2] / "docs/names.md").read_text()
        recipe = re.findall(r"```sh\n(set -- .*?)```", manual, re.S)[0]
        shutil.copy(spinner("spin", "-no-pie"), "daemon")
        run("strip", "daemon", "-o", "bare")
        start = offsets(prof("run", "./bare", 0.1).stdout)[0]
        script = recipe.replace("0x1a40", hex(start)).replace("prof ", '"$PROF" ')
        self.assertEqual(run("sh", "-ec", script).stdout.split()[0], "spin")
