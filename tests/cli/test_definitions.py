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


class Names(Case):
    def lines(self, spec):
        return define(build("namesakes.cc", "-g"), spec).stdout.splitlines()

    def arguments(self, spec):
        return [word.partition("=")[::2] for word in self.lines(spec)[0].split()[2:]]

    def test_arguments_of_one_name_are_numbered(self):
        theirs = perf_probe(build("namesakes.cc", "-g"), "-D", "both len=a->len len_2=b->len")
        self.assertEqual(self.lines("both a->len b->len"), theirs.splitlines())
        names = [name for name, _ in self.arguments("both arg2 %ax a->common_pid")]
        self.assertEqual(names, ["arg2", "arg2_2", "common_pid_2"])

    def test_a_hidden_parameter_is_in_params_and_not_in_vars(self):
        outer = dict(self.arguments("both arg2"))["arg2"]
        inner = dict(self.arguments("both:8 arg2"))["arg2"]
        self.assertNotEqual(outer, inner)
        for word, fetch in (("$params", outer), ("$vars", inner)):
            found = [pair for pair in self.arguments(f"both:8 {word}") if "arg2" in pair[0]]
            self.assertEqual(found, [("arg2", fetch)])

    def test_destructors_and_operators_get_events_of_their_own(self):
        for spec, names in {
            "~Foo": ["dtor_Foo"],
            "~F*": ["dtor_Foo"],
            "operator*": ["operator", "operator_1"],
        }.items():
            self.assertEqual([re.search(r"/(\w*) ", line)[1] for line in self.lines(spec)], names)

    def test_no_fetch_is_longer_than_the_kernels_63_bytes(self):
        lengths = []
        for depth in range(8, 13):
            result = define(calls("-O2"), "take thing" + "->next" * depth, status=None)
            if result.returncode:
                self.assert_error(result, "63 bytes")
            else:
                lengths.append(len(result.stdout.strip().partition("=")[2]))
        self.assertIn(max(lengths), range(59, 64))

    def test_a_modules_variable_goes_by_its_symbol(self):
        Path("own.c").write_text("int count(void) { static int calls; return ++calls; }")
        run("gcc", "-g", "-c", "own.c", "-o", "own.ko")
        symbol = re.search(r"calls\S+", run("nm", "own.ko").stdout)[0]
        line = prof("probe", "-m", "./own.ko", "-D", "count calls").stdout
        self.assertIn(f" calls=@{symbol}+0:s32", line)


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
