"""prof addr2line stands in for binutils' tool."""

import os
import re
import select
import shutil
import signal
from pathlib import Path

from dwarf_support import LinesCase, address_in, compiled, listing, llvm_frames, text_of
from support import FLAT, PROF, TIMEOUT, perf, prof, recording, run, spinner

# binutils 2.40 names the wrong file for some rows of version 5.
C, CXX = "gcc -O2 -gdwarf-4", "g++ -O2 -gdwarf-4"


class Addr2line(LinesCase):
    def setUp(self):
        super().setUp()
        self.program = compiled(C)
        self.address = address_in(self.program, "inner", "middle", "main")

    def assert_like_binutils(self, *words, **options):
        result = prof("addr2line", *words, **options)
        self.assertEqual(result.stdout, run("addr2line", *words, **options).stdout)
        self.assertEqual(result.stderr, "")

    def test_every_combination_of_flags_prints_what_binutils_does(self):
        asked = (hex(self.address), hex(address_in(self.program, "main")), "0", "ffffff")
        for bits in range(32):
            cluster = "".join(flag for i, flag in enumerate("afips") if bits >> i & 1)
            with self.subTest(cluster):
                self.assert_like_binutils(f"-{cluster}e", self.program, *asked)

    def test_long_flags_and_flags_after_addresses(self):
        flags = ("--addresses", "--functions", "--inlines", "--pretty-print", "--basenames")
        self.assert_like_binutils(hex(self.address), f"--exe={self.program}", *flags, "--demangle")

    def test_names_are_demangled_with_their_parameters(self):
        address = address_in(compiled(CXX), "_ZN5space7counter3addEi")
        for flag in ("-f", "-fC"):
            self.assert_like_binutils(flag, "-e", compiled(CXX), hex(address))

    def test_demangling_has_its_time_limit_even_if_sigvtalrm_was_blocked(self):
        endless = "_RC1aIC1bFGzzzzzzzzzz_EuE"
        run("strip", "-g", self.program, "-o", "bare")
        for name, shown in ((endless, endless), ("_Z1fi", "f(int)")):
            run("objcopy", f"--redefine-sym=main={name}", "bare", "renamed")
            for pending in (False, True):

                def block():
                    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGVTALRM})
                    if pending:
                        os.kill(os.getpid(), signal.SIGVTALRM)

                result = prof("addr2line", "-fCe", "renamed", hex(self.address), preexec_fn=block)
                self.assertEqual(result.stdout.splitlines()[0], shown)

    def test_offsets_in_a_section(self):
        text = text_of(self.program)
        offsets = (hex(self.address - text.start), hex(len(text)))
        self.assert_like_binutils("-afi", "-j", ".text", "-e", self.program, *offsets)
        self.assert_error(prof("addr2line", "-j", ".no", "-e", self.program, 0, status=1), ".no")

    def test_an_error_names_the_file_given_with_k(self):
        result = prof("addr2line", "-j", ".no", "-k", self.program, 0, status=1)
        self.assert_error(result, f"{self.program}: has no section")

    def test_the_file_is_a_out_by_default(self):
        self.assert_error(prof("addr2line", 0, status=1), "a.out", "No such file")
        shutil.copy(self.program, "a.out")
        self.assert_like_binutils("-fi", hex(self.address))

    def test_a_file_without_dwarf_gives_its_symbols(self):
        run("strip", "-g", self.program, "-o", "bare")
        for flags in ("-f", "-fp", "-afi"):
            self.assert_like_binutils(flags, "-e", "bare", hex(self.address))

    def test_a_32_bit_file_has_short_addresses(self):
        program = compiled("clang --target=i686-linux-gnu -fuse-ld=lld -static -O2 -gdwarf-4")
        output = prof("addr2line", "-a", "-e", program, hex(text_of(program).start)).stdout
        self.assertRegex(output, r"^0x[0-9a-f]{8}\n.*first\.c:")

    def test_each_spelling_of_an_address_gives_the_same_answer(self):
        start = int(run("sh", "-c", f"nm {self.program} | grep ' main'").stdout.split()[0], 16)
        at, offset = self.address, self.address - start
        expected = run("addr2line", "-afi", "-e", self.program, hex(at)).stdout
        spellings = [f"{at:x}", f"{at:#X}", f"{at:016x}", f" \t{at:#x} ", f"{at:#x}\r", f"{at:x}:"]
        spellings += [f"[<{at:016x}>]", f"{at:#x},", f"\ufeff{at:#x}", f"main+{offset}"]
        spellings += [f"main+{offset:#x}", f"main+{offset:#x}/0x200"]
        for text in spellings:
            with self.subTest(text):
                result = prof("addr2line", "-afi", "-e", self.program, input=text.encode())
                self.assertEqual((result.stdout, result.stderr), (expected, ""))

    def test_a_line_that_is_no_address_keeps_its_place_and_is_reported_once(self):
        asked = f"Call trace:\nfaded+1x\n{self.address:x}\n".encode()
        result = prof("addr2line", "-se", self.program, input=asked)
        self.assertRegex(result.stdout, r"^\?\?:0\n\?\?:0\nshared\.h:\d+.*\n$")
        self.assert_error(result, "'Call trace:' is no address")

    def test_answers_keep_the_order_of_the_questions_across_batches(self):
        once = list(reversed(text_of(self.program)))
        ask = ("addr2line", "-afi", "-e", self.program)
        expected = prof(*ask, input=listing(once)).stdout * 100
        self.assertTrue(prof(*ask, input=listing(once * 100)).stdout == expected)

    def test_a_co_process_gets_each_answer_before_it_asks_again(self):
        program = compiled("clang -O2")
        process = self.start(PROF, "addr2line", "-e", program, stdin=-1)
        known = [(at, stack[0]) for at, stack in llvm_frames(program).items() if stack[0].line]
        for address, frame in known[::-7]:
            print(hex(address), file=process.stdin, flush=True)
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0])
            self.assertEqual(process.stdout.readline().split()[0], f"{frame.file}:{frame.line}")
        process.stdin.close()
        self.assertEqual(process.wait(TIMEOUT), 0)

    def test_perf_can_use_it_through_a_link(self):
        data = recording(spinner("spin", "-gdwarf-4"), 0.1)
        words = ("report", "-i", data, *FLAT, "--dsos", "spin", "-s", "srcline")
        hot = re.compile(r"(\d+) *\t(burn\.h:\d+)")
        expected = hot.findall(perf(*words).stdout)
        self.assertTrue(expected)
        Path("addr2line").symlink_to(PROF)
        Path("perf").symlink_to(shutil.which("perf"))
        alone = {**os.environ, "PATH": str(self.folder), "HOME": str(self.folder)}
        self.assertEqual(hot.findall(run("perf", *words, env=alone).stdout), expected)
