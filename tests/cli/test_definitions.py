"""prof probe --definition. Probes are added only on the boards."""

import re
from pathlib import Path

from support import PROGRAMS, Case, build, prof, run
from test_probe import perf_probe, probe, probed


def calls(*flags):
    return build("calls.c", "-g", *flags)


def define(program, spec, **options):
    return probe(program, "--definition", spec, **options)


class Programs(Case):
    def test_lines_are_those_of_perf(self):
        specs = (
            "take",
            "take $params",
            "take%return $retval",
            "mine=take n=number:u32 w=word:string thing->next->whole thing->name:string",
            "group:mine=take n=number:x thing->spots[2].y",
        )
        for flags in (["-O0"], ["-O2"], ["-O2", "-no-pie", "-gdwarf-4"]):
            for spec in specs:
                with self.subTest(flags=flags, spec=spec):
                    ours = define(calls(*flags), spec).stdout.splitlines()
                    theirs = perf_probe(calls(*flags), "-D", spec).splitlines()
                    self.assertEqual(set(ours), set(theirs))

    def test_the_prologue_ends_where_gdb_stops(self):
        for program in (probed("gcc -O0"), probed("clang -O0")):
            stop = run("gdb", "-nx", "-batch", "-ex", "break typed", program).stdout
            line = define(program, "typed mode").stdout
            ours, theirs = (int(re.search(r"[ :](0x\w+)", s)[1], 16) for s in (line, stop))
            # lld puts code a page further on than in the file.
            self.assertEqual(ours % 4096, theirs % 4096)

    def test_a_function_without_a_frame_base_has_no_variables_on_the_stack(self):
        text = run("gcc", "-g", "-S", "-dA", PROGRAMS / "calls.c", "-o", "-").stdout
        # The attribute becomes DW_AT_lo_user, which means nothing.
        Path("calls.s").write_text(re.sub(r"0x40(\s+# \(DW_AT_frame_base)", r"0x2000\1", text))
        run("gcc", "calls.s", "-o", "calls")
        self.assertIn("[without DW_AT_frame_base]", run("readelf", "-wi", "calls").stdout)
        self.assertIn("number", define("calls", "take number", status=1).stderr)

    def test_a_missing_split_file_is_named_as_the_cause(self):
        run("gcc", "-g", "-gsplit-dwarf", PROGRAMS / "calls.c", "-o", "calls")
        for path in Path().glob("*.dwo"):
            path.unlink()
        self.assertIn(".dwo", define("calls", "take number", status=1).stderr)

    def test_a_variable_of_an_inlined_call_does_not_hide_the_functions_own(self):
        program = calls("-O2")
        own = define(program, "take number").stdout.split()[2]
        self.assertEqual(define(program, "shadowed number").stdout.split()[2], own)

    def test_a_line_of_several_statements_gets_one_probe_at_the_first(self):
        theirs = perf_probe(calls("-O0"), "-D", "halved:4 turn half").splitlines()
        self.assertEqual(define(calls("-O0"), "halved:4 turn half").stdout.splitlines(), theirs[:1])

    def test_a_variable_that_became_a_constant_is_fetched_as_one(self):
        self.assertIn(" step=\\-300:s32\n", define(calls("-O2"), "constants:4 step").stdout)

    def test_every_inlined_copy_gets_a_line(self):
        points = probe(probed(), "--vars", "everywhere").stdout.count("@<")
        lines = define(probed(), "everywhere").stdout.splitlines()
        self.assertGreater(points, 1)
        names = [line.split()[0] for line in lines]
        self.assertEqual(names, ["p:probe_probed/everywhere"] * points)

    def test_symbols_alone_do_for_raw_arguments(self):
        run("objcopy", "--strip-debug", "-R", ".note.gnu.build-id", calls("-O2"), "calls")
        for spec in ("take a=+8($stack):u8", "take+4", "take%return $retval"):
            expected = define(calls("-O2"), spec).stdout
            expected = expected.replace(str(calls("-O2")), str(self.folder / "calls"))
            self.assertEqual(define("calls", spec).stdout, expected)
        self.assert_error(define("calls", "take number", status=1), "debug information")

    def test_what_cannot_be_fetched_is_named_with_the_cause(self):
        for spec, cause in {
            "halved half": "half is optimised out",
            "take nothing": "nothing is no variable",
            "take thing->nothing": "member",
            "take thing->grid": "more than one number",
            "take number:string": "not a string",
            "take number[1]": "no array",
            "take thing->grid[i]": "index",
            "take $retval": "%return",
            "take%return number": "gone at the return",
            "shadow%return": "inlined",
            "take+99999": "no code",
            "taek": "no function",
            "a-b=take": "is not like",
            "take thing" + "->next" * 40: "too deeply",
            " ": "empty",
        }.items():
            with self.subTest(spec):
                result = define(calls("-O2"), spec, status=1)
                self.assert_error(result, cause)
                self.assertEqual(result.stdout, "")


class Kernels(Case):
    def test_a_list_of_symbols_does_for_a_plain_function(self):
        Path("map").write_text("10 T one\r\n20 t two\r\n30 t two\r\n40 t part.isra.0\t[mod]\r\n")

        def line(spec, **options):
            return prof("probe", "--kallsyms", "map", "-D", *spec.split(), **options)

        self.assertEqual(line("one+8 %r0").stdout, "p:probe/one one+8 %r0\n")
        self.assertEqual(line("one%return $retval").stdout, "r:probe/one__return one+0 $retval\n")
        self.assertEqual(line("part.isra.0").stdout, "p:probe/part part.isra.0+0\n")
        self.assert_error(line("two", status=1), "several")
        self.assert_error(line("one:3", status=1), "-k VMLINUX")

    def test_a_module_goes_by_its_name_and_has_its_frames(self):
        module = build("calls.c", "-g", "-O2", "-c", "-fno-asynchronous-unwind-tables",
                       "-fno-unwind-tables", name="my-calls.ko")
        words = prof("probe", "-m", module, "-D", "take ninth first.whole").stdout.split()
        ninth = define(calls("-O2"), "take ninth").stdout.split()[2]
        self.assertEqual(words, ["p:probe/take", "my_calls:take+0", ninth, "whole=@first+12:s32"])

    def test_functions_of_one_name_are_reached_from_a_unique_symbol(self):
        program = probed("gcc -O0")
        table = [line.split() for line in run("nm", "--defined-only", program).stdout.splitlines()]
        addresses = {name: int(address, 16) for address, kind, name in table if kind == "T"}
        lines = prof("probe", "-k", program, "-D", "twin").stdout
        found = [addresses[name] + int(at) for name, at in re.findall(r" (\w+)\+(\d+)", lines)]
        self.assertCountEqual(found, [int(row[0], 16) for row in table if row[2] == "twin"])
