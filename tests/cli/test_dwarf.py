"""One program, built in many ways, has llvm-symbolizer's frames at every byte of its code."""

import re
import shutil
from itertools import product
from pathlib import Path

import frames
from dwarf_support import LINK, SOURCES, LinesCase, compile_here, compiled
from dwarf_support import llvm_frames, names, our_frames
from support import new_folder, run


class Builds(LinesCase):
    def check(self, *choices):
        """Tries each command that takes one string from each of CHOICES."""
        for command in map(" ".join, product(*choices)):
            with self.subTest(command):
                self.assert_agrees(compiled(command))

    def test_each_version_from_gcc_and_clang(self):
        self.check(["gcc", "clang"], ["-O0", "-O2"], [f"-gdwarf-{n}" for n in (2, 3, 4, 5)])

    def test_methods_lambdas_and_type_units(self):
        self.check(["g++", "clang++"], ["-O0", "-O2 -gdwarf-4", "-O2 -fdebug-types-section"])

    def test_64_bit_dwarf(self):
        self.check(["gcc", "clang"], ["-O2 -gdwarf64"], ["-gdwarf-4", "-gdwarf-5"])

    def test_line_tables_alone(self):
        self.check(["gcc -O2 -g1", "clang -O2 -gline-tables-only"])

    def test_calls_inlined_across_units_keep_their_names(self):
        for compiler in ("gcc", "g++", "clang -fuse-ld=lld", "clang++ -fuse-ld=lld"):
            with self.subTest(compiler):
                found = self.assert_agrees(compiled(f"{compiler} -O2 -flto"))
                wanted = "_ZN5space7counter3addEi" if "++" in compiler else "across"
                self.assertIn([wanted, "main"], [names(stack)[-2:] for stack in found.values()])

    def test_other_byte_orders_and_word_sizes(self):
        targets = ("powerpc", "powerpc64", "mips", "armv7a", "aarch64_be", "i686")
        compilers = [f"clang --target={cpu}-linux-gnu -fuse-ld=lld -static -O2" for cpu in targets]
        self.check(compilers, ["-gdwarf-4", "-gdwarf-5 -gz -ffunction-sections"])

    def test_both_spellings_of_compression(self):
        for spelling, mark in (("zlib-gnu", r"\.zdebug_info"), ("zlib-gabi", r"\.debug_info.* C ")):
            with self.subTest(spelling):
                run("objcopy", f"--compress-debug-sections={spelling}", compiled(), "packed")
                self.assertRegex(run("readelf", "-SW", "packed").stdout, mark)
                self.assert_agrees("packed", like=compiled())

    def test_zstd_gives_the_same_lines(self):
        run("objcopy", "--compress-debug-sections=zstd", compiled(), "packed")
        self.assertIn("ZSTD", run("readelf", "-tW", "packed").stdout)
        self.assert_agrees("packed", like=compiled())

    def test_an_unknown_compression_leaves_symbols_and_says_so(self):
        run("objcopy", "--compress-debug-sections=zstd", compiled(), "packed")
        data = Path("packed").read_bytes()
        Path("packed").write_bytes(re.sub(rb"(?s)\x02(\0{7}.{16}\x28\xb5)", b"\x09\\1", data))
        found, warning = our_frames("packed")
        self.assertIn(["main"], map(names, found.values()))
        self.assertIn("neither zlib nor zstd", warning)

    def test_units_that_the_address_table_leaves_out_are_found(self):
        for compilers in (("gcc", "clang"), ("clang", "gcc")):
            with self.subTest(compilers):
                for compiler, source in zip(compilers, SOURCES):
                    run(compiler, "-g", "-O2", "-c", source)
                run("gcc", *LINK, "first.o", "second.o", "-o", "mixed")
                self.assertEqual(run("readelf", "-wr", "mixed").stdout.count("Length:"), 1)
                run("objcopy", "-R", ".debug_aranges", "mixed", "plain")
                self.assert_agrees("mixed", like="plain")

    def test_discarded_code_claims_no_address(self):
        """llvm-symbolizer falls for it, so it is asked about a build that never had that code."""
        for compiler, version in product(("gcc", "clang"), (4, 5)):
            flags = (f"-gdwarf-{version}", "-O1", "-fPIE", "-ffunction-sections", "-c")
            run(compiler, *flags, *SOURCES)
            run(compiler, *flags, "-DWITH_UNUSED", SOURCES[0], "-o", "large.o")
            for linker in ("bfd", "gold", "lld"):
                with self.subTest(compiler=compiler, version=version, linker=linker):
                    link = ("gcc", *LINK, "-pie", f"-fuse-ld={linker}", "-Wl,--gc-sections")
                    run(*link, "first.o", "second.o", "-o", "never")
                    run(*link, "large.o", "second.o", "-o", "discarded")
                    self.assert_agrees("discarded", like="never")

    def test_folded_functions_have_one_name_and_its_lines(self):
        for compiler, linker in product(("gcc", "clang"), ("gold", "lld")):
            with self.subTest(compiler=compiler, linker=linker):
                flags = f"-fPIC -ffunction-sections -fuse-ld={linker} -Wl,--icf=all"
                found, _ = our_frames(compiled(f"{compiler} -O2 -DSECOND_ADDEND=7 {flags}"))
                outermost = [stack[-1] for stack in found.values() if stack[-1].line]
                twins = {(f.function, Path(f.file).name) for f in outermost if "twin" in f.function}
                self.assertEqual(twins, {("first_twin", "first.c")})


class Split(LinesCase):
    def test_dwo_files_and_packages(self):
        for compiler, version in product(("gcc", "g++", "clang", "clang++"), (4, 5)):
            with self.subTest(compiler=compiler, version=version):
                command, folder = f"{compiler} -O2 -gdwarf-{version}", new_folder()
                program = compile_here(f"{command} -gsplit-dwarf", folder)
                parts = sorted(folder.glob("*.dwo"))
                self.assertEqual(len(parts), 2)
                self.assert_agrees(program, like=compiled(command))
                if version == 5 and "clang" not in compiler:
                    continue  # binutils' dwp knows only version 4, and LLVM 14's hangs on these
                run("dwp" if version == 4 else "llvm-dwp", *parts, "-o", f"{program}.dwp")
                for part in parts:
                    part.unlink()
                self.assert_agrees(program, like=compiled(command))

    def test_split_units_beside_type_units_compressed_or_64_bit(self):
        for command, flag in (
            ("g++ -O2 -gdwarf-5", "-fdebug-types-section"),
            ("gcc -O2", "-gz"),
            ("gcc -O2", "-gdwarf64"),
        ):
            with self.subTest(flag):
                program = compiled(f"{command} {flag} -gsplit-dwarf")
                self.assert_agrees(program, like=compiled(command))

    def test_dwo_files_that_moved_are_found_in_a_debug_folder(self):
        program, store = compile_here("gcc -O2 -gsplit-dwarf"), new_folder()
        for part in Path().glob("*.dwo"):
            shutil.move(part, store)
        self.assertIn("a .dwo file is missing", our_frames(program)[1])
        self.assert_agrees(program, "--debug-dir", store, like=compiled())

    def test_a_dwo_of_another_build_leaves_lines_and_symbols(self):
        shutil.move(compile_here("gcc -O2 -gsplit-dwarf"), "old")
        compile_here("gcc -O1 -gsplit-dwarf")
        found, warning = our_frames("old")
        self.assertIn("of another build", warning)
        for address, stack in llvm_frames(compiled()).items():
            if stack[0].line:
                self.assertEqual(found[address], [(stack[-1].function, *stack[0][1:])])


class Dwz(LinesCase):
    def share(self, command, *flags):
        for name in ("one", "two"):
            shutil.copy(compiled(command), name)
        run("dwz", *flags, "-m", "common", "one", "two")

    def test_partial_units(self):
        for command in ("gcc -O2", "g++ -O2 -gdwarf-4"):
            with self.subTest(command):
                run("dwz", compiled(command), "-o", "small")
                self.assert_agrees("small", like=compiled(command))

    def test_a_shared_file_in_either_form(self):
        for command, flags in product(("gcc -O2", "g++ -O2 -gdwarf-4"), ([], ["--dwarf-5"])):
            with self.subTest(command=command, flags=flags):
                self.share(command, *flags)
                self.assert_agrees("one", like=compiled(command))

    def test_without_the_shared_file_lines_stay_and_no_name_is_wrong(self):
        self.share("gcc -O2")
        store = new_folder()
        shutil.move("common", store)
        found, warning = our_frames("one")
        self.assertIn("the shared debug file that dwz made is missing", warning)
        for address, stack in llvm_frames(compiled()).items():
            self.assertEqual([f.line for f in found[address]], [f.line for f in stack])
            for ours, theirs in zip(frames.places(found[address]), stack):
                self.assertIn(ours.function, ("", "??", theirs.function))
        self.assert_agrees("one", "--debug-dir", store, like=compiled())
