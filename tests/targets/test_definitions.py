"""A host defines probes for each target's files. The expected places are those of its ABI."""

import os
import subprocess

from per_target import TargetCase, on_targets

# The first and third argument, and the ninth.
PLACES = {
    "x86_64": ("%di", "%dx", "+24(%sp)"),
    "i686": ("+4($stack)", "+12($stack)", "+36($stack)"),
    "aarch64": ("%x0", "%x2", "+0(%sp)"),
    "armv7": ("%r0", "%r2", "+16(%sp)"),
    "armv5": ("%r0", "%r2", "+16(%sp)"),
    "riscv64": ("%a0", "%a2", "+0(%sp)"),
    "mips": ("%r4", "%r6", "+32(%r29)"),
    "mipsel": ("%r4", "%r6", "+32(%r29)"),
    "powerpc": ("%gpr3", "%gpr5", "+8(%gpr1)"),
}


class Definitions(TargetCase):
    def define(self, spec, *flags):
        program = self.tools.compile("calls.c", "-O2", "-g", *flags)
        words = [os.environ["PROF"], "probe", "-x", program, "-D", spec]
        return subprocess.run(words, capture_output=True, text=True)


@on_targets()
class Arguments(Definitions):
    def test_registers_and_bit_fields_follow_the_files_architecture(self):
        target = self.tools.target
        first, third, ninth = PLACES[target]
        shift = 32 - 3 - 9 if target in ("mips", "powerpc") else 3
        for version in ("-gdwarf-2", "-gdwarf-5"):
            flags = [version, "-marm"] if target.startswith("arm") else [version]
            result = self.define("take number thing->middle ninth", *flags)
            self.assertEqual(
                result.stdout.split()[2:],
                [f"number={first}:s32", f"middle=+8({third}):b9@{shift}/32", f"ninth={ninth}:s32"],
                result.stderr,
            )


@on_targets("aarch64")
class Padding(Definitions):
    def test_a_return_probe_goes_on_the_symbol_whatever_padding_follows(self):
        padding = "-fpatchable-function-entry=2"
        symbols = self.tools.run("nm", self.tools.compile("calls.c", "-O2", "-g", padding))
        address = int(symbols.partition(" T take\n")[0].split()[-1], 16)
        self.assertIn(f":{address:#x}\n", self.define("take%return", padding).stdout)


@on_targets("armv7")
class Thumb(Definitions):
    def test_thumb_code_is_refused_as_a_uprobe_would_wreck_it(self):
        result = self.define("take", "-mthumb")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("-marm", result.stderr)
