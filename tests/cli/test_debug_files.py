"""Debug information is found where build systems put it, and only if it is of the same build."""

import os
import re
import shutil
import struct
import zlib
from pathlib import Path

from dwarf_support import LinesCase, address_in, capture, compiled, llvm_frames, our_frames, place
from support import FLAT, PROF, SANITIZED, counts, prof, report, run

NO_ID = "gcc -O2 -Wl,--build-id=none"


def install(program, path, *flags):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", *flags, program, path)


class DebugFiles(LinesCase):
    def assert_found(self, program, *flags):
        """The board ran /usr/bin/app, a stripped copy of which is in the tree `root`."""
        address = address_in(program, "inner", "middle", "main")
        text = report(capture("/usr/bin/app", [address]), "-s", "srcline", *flags)
        self.assertEqual(counts(text, 0), {place(llvm_frames(program)[address][0]): 1})
        self.assert_agrees("root/usr/bin/app", *flags, like=program)

    def test_debians_layout_by_build_id_with_dwz_and_compression(self):
        shared = "/usr/lib/debug/.dwz/x86_64-linux-gnu/app.debug"
        for name in ("one", "two"):
            shutil.copy(compiled(), name)
        run("dwz", "-m", "common", "-M", shared, "one", "two")
        digits = re.search(r"Build ID: (\w+)", run("readelf", "-n", "one").stdout)[1]
        debug = f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
        install("common", f"root{shared}", "--compress-debug-sections")
        install("one", debug, "--only-keep-debug", "--compress-debug-sections")
        install("one", "root/usr/bin/app", "--strip-all")
        self.assert_found(compiled(), "--symfs", "root")

    def test_yoctos_layouts_in_the_image_and_beside_it(self):
        for debug, flags in (
            ("root/usr/bin/.debug/app", ()),
            ("root/usr/lib/debug/usr/bin/app.debug", ()),
            ("dbg/usr/bin/.debug/app", ("--debug-dir", "dbg")),
        ):
            with self.subTest(debug):
                install(compiled(NO_ID), debug, "--only-keep-debug")
                install(compiled(NO_ID), "root/usr/bin/app", "-S", f"--add-gnu-debuglink={debug}")
                self.assert_found(compiled(NO_ID), "--symfs", "root", *flags)
                Path(debug).unlink()

    def test_buildroots_staging_tree_without_build_id_or_link(self):
        install(compiled(NO_ID), "staging/usr/bin/app")
        install(compiled(NO_ID), "root/usr/bin/app", "--strip-all")
        self.assert_found(compiled(NO_ID), "--symfs", "root", "--debug-dir", "staging")

    def test_a_debug_link_with_the_wrong_checksum_is_not_followed(self):
        install(compiled(NO_ID), "app.dbg", "--only-keep-debug")
        install(compiled(NO_ID), "app", "--strip-all", "--add-gnu-debuglink=app.dbg")
        self.assert_agrees("app", like=compiled(NO_ID))
        with open("app.dbg", "ab") as file:
            file.write(b"\0")
        answers = {tuple(stack) for stack in our_frames("app")[0].values()}
        self.assertEqual(answers, {(("??", "??", 0),)})

    def test_a_debug_file_of_another_build_is_not_used_and_the_report_says_so(self):
        install(compiled("gcc -O0"), "app.debug", "--only-keep-debug")
        install(compiled(), "app", "--strip-debug")
        data = capture(self.folder / "app", [address_in(compiled(), "main")])
        result = prof("report", "-i", data, *FLAT, "-s", "srcline")
        self.assertEqual(counts(result.stdout, 0), {"main": 1})
        self.assert_error(result, "app: 100% of samples have no debug information", "-g")

    def test_a_file_that_cannot_be_mapped_is_not_said_to_be_of_another_kind(self):
        os.truncate(shutil.copy(compiled(), "app"), 200 << 20)
        data = capture(self.folder / "app", [address_in(compiled(), "main")])
        # The sanitisers cannot start in a small address space.
        limit = () if SANITIZED else ("prlimit", f"--as={100 << 20}")
        result = run(*limit, PROF, "report", "-i", data, *FLAT)
        self.assertRegex(result.stderr, "^$" if SANITIZED else "app: .*no symbol; out of memory")

    def test_what_is_no_elf_file_gets_the_same_cause_from_every_option(self):
        data = capture("/app", [0])
        causes = {b"": "not an ELF file", b"\x7fELF": "not an ELF", b"\x28\xb5\x2f\xfd": "zstd -d"}
        for content, cause in causes.items():
            Path("file").write_bytes(content)
            for words in (("addr2line", "0", "-e"), ("report", "-i", data, "-k")):
                self.assert_error(prof(*words, "file", status=1), "file: ", cause)

    def test_a_file_that_does_not_fit_in_memory_gives_its_symbols_and_says_so(self):
        run("objcopy", "--compress-debug-sections=zlib-gnu", compiled(), "packed")
        size = 64 << 20
        unit = struct.pack("=I", size - 4).ljust(size, b"\0")
        Path("info").write_bytes(b"ZLIB" + struct.pack(">Q", size) + zlib.compress(unit, 1))
        run("objcopy", "--update-section", ".zdebug_info=info", "packed", "app")
        data = capture(self.folder / "app", [address_in(compiled(), "inner", "middle", "main")])
        limit = "ulimit -d 16384"
        if SANITIZED:
            limit = "export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32"
        command = ("sh", "-c", f'{limit}; exec "$@"', "-", PROF, "report", "-i", data, *FLAT)
        result = run(*command, "--inline", "-s", "sym")
        self.assertEqual(counts(result.stdout, 0), {"[.] main": 1})
        self.assertIn("does not fit in memory", result.stderr)
