"""Names and stacks on a 32-bit board, whichever linker laid the files out."""

import re
import shutil
import tempfile
from pathlib import Path

from shared import Job, SharedBoot, on_boards, with_enough_samples
from test_stacks import PROFILE, Judged, with_tables
from toolchain import SCRATCH, Unavailable

from tests.cli.chains import judge

STUBS = with_enough_samples(
    "prof run -g --format folded",
    "./places plt",
    seconds=1,
    least=20,
    count="/;in_plt;[^;]* [0-9]+$/ { sum += $NF } END { print sum + 0 }",
)


def linking_with(linker):
    """A cross compiler looks for a linker that serves every target only under its own prefix."""
    if not shutil.which(linker):
        raise Unavailable(f"needs {linker}")
    folder = tempfile.mkdtemp(dir=SCRATCH)
    Path(folder, "ld").symlink_to(shutil.which(linker))
    return f"-B{folder}"


@on_boards("armv7")
class Linkers(SharedBoot, Judged):
    @classmethod
    def job(cls):
        # The other tests have GNU ld's default here, which is -z noseparate-code.
        layouts = {
            "separate": "-Wl,-z,separate-code",
            "gold": "-fuse-ld=gold",
            "lld": linking_with("ld.lld"),
            "mold": linking_with("mold"),
        }
        tools, steps, cls.symbols = cls.board.tools, {}, {}
        files = tools.runtime()
        for name, flag in layouts.items():
            built, cls.symbols[name] = with_tables(tools, flag)
            flags = ("-g", "-fno-builtin", "-Wl,-z,now", flag)
            places = built["places"] = tools.compile("places.c", *flags)
            debug = built["places.debug"] = places.with_suffix(".debug")
            tools.run("objcopy", "--only-keep-debug", places, debug)
            tools.run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", places)
            files.update({f"{name}/{file}": path for file, path in built.items()})
            steps[name] = f"cd {name} && {PROFILE}"
            steps[f"{name} stubs"] = f"cd {name} && {STUBS}"
        return Job(steps, files)

    def test_99_percent_of_samples_have_the_true_chain(self):
        for name, symbols in self.symbols.items():
            with self.subTest(name):
                self.assert_true_chains(judge(self.output_of(name), symbols), 99)

    def test_a_stub_has_its_name_and_callers_from_a_debug_link(self):
        for name in self.symbols:
            with self.subTest(name):
                text = self.output_of(f"{name} stubs")
                stubs = re.findall(r"^(.*);labs@plt \d+$", text, re.M)
                self.assertTrue(stubs, text)
                for callers in stubs:
                    self.assertRegex(callers, r"^places;_start;.*;main;in_plt$")
