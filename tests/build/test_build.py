"""The ways to build prof, each tried on an unpacked source tarball outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / os.environ.get("PROF_CACHE", ".cache")
TARBALLS = ROOT / (os.environ.get("TARBALLS") or CACHE / "tarballs")


def run(*command, status=0, **options):
    process = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if process.returncode != status:
        raise AssertionError(f"{command} exited with {process.returncode}:\n{process.stdout}")
    return process.stdout


def make(folder, *arguments, **options):
    return run(shutil.which("make"), f"-j{os.cpu_count()}", *arguments, cwd=folder, **options)


def unpack_dist(folder):
    make(ROOT, "dist", f"BUILD={folder}")
    run("tar", "-xf", next(folder.glob("prof-*.tar.gz")), "-C", folder)
    return next(folder.glob("prof-*/Makefile")).parent


def path_without(folder, hidden):
    """An environment whose PATH has every command but the hidden ones."""
    folder.mkdir()
    for directory in os.get_exec_path():
        for command in Path(directory).glob("*"):
            if command.name not in hidden and not os.path.lexists(folder / command.name):
                (folder / command.name).symlink_to(command.absolute())
    return {**os.environ, "PATH": str(folder)}


class Unbuilt(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.source = unpack_dist(self.folder)

    def test_plain_make_names_a_missing_tool(self):
        output = make(self.source, status=2, env=path_without(self.folder / "bin", {"m4"}))
        self.assertRegex(output, r"apt-get install m4\n")
        self.assertFalse((self.source / ".cache").exists())

    def test_a_missing_tarball_is_named(self):
        output = make(self.source, f"TARBALLS={self.folder}", status=2)
        self.assertIn("no musl-VERSION.tar", output)

    def test_system_libs_does_not_pass_off_the_hosts_build_as_a_targets(self):
        environment = {name: value for name, value in os.environ.items() if name != "CC"}
        output = make(self.source, "SYSTEM_LIBS=1", "TARGET=mips", status=2, env=environment)
        self.assertIn("CC=", output)

    def test_an_unknown_edition_is_refused(self):
        self.assertIn("choose full or board", make(self.source, "EDITION=tiny", status=2))

    def test_only_builds_no_more_than_it_picks(self):
        output = make(self.source, "test", "ONLY=unit/reader_test.leb128", "CFLAGS=-O0")
        self.assertIn("1 passed, 0 failed, 0 skipped", output)
        built = [path.name for path in self.source.glob("build/**/*") if path.is_file()]
        self.assertEqual([name for name in built if "." not in name], ["reader_test"])
        self.assertFalse((self.source / ".cache").exists())

    def test_the_quick_tests_ask_for_no_qemu_or_cross_compiler(self):
        goals = run("python3", self.source / "tests/run.py", "--quick", "--needs").splitlines()[0]
        self.assertEqual(goals.split(), ["python", "test-build", "test-cli", "test-unit"])

    def test_system_libs_needs_no_sysroot(self):
        make(self.source, "SYSTEM_LIBS=1", "CC=gcc", "CFLAGS=-O0")
        self.assertIn("libelf.so", run("readelf", "-d", self.source / "build/prof"))
        self.assertIn("prof", run(self.source / "build/prof", "--version"))
        self.assertFalse((self.source / ".cache").exists())


class BuiltOffline(unittest.TestCase):
    """One build from nothing but tarballs, in a folder that is then moved."""

    @classmethod
    def setUpClass(cls):
        if not TARBALLS.is_dir():
            raise unittest.SkipTest(f"{TARBALLS} does not exist; name a folder with TARBALLS=")
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        source = unpack_dist(cls.folder)
        without_apt = path_without(cls.folder / "bin", {"apt-get", "git"})
        make(source, f"TARBALLS={TARBALLS}", env=without_apt)
        cls.source = source.rename(cls.folder / "moved away")
        cls.prof = cls.source / "build/prof"

    def test_the_executable_is_static_and_stripped(self):
        self.assertIn("prof", run(self.prof, "--version"))
        headers = run("readelf", "-hlSW", self.prof)
        self.assertRegex(headers, r"Type:\s+EXEC")
        self.assertNotRegex(headers, r"INTERP|DYNAMIC|\.symtab")

    def test_nothing_built_for_glibc_is_linked(self):
        link_map = (self.source / "build/prof.map").read_text()
        for path in re.findall(r"^LOAD (/.*)", link_map, re.M):
            self.assertRegex(Path(path).name, r"^(crtbegin|crtend|libgcc)")

    def test_a_second_make_does_nothing(self):
        self.assertEqual(make(self.source), "")

    def test_a_changed_header_rebuilds_its_users_but_no_library(self):
        dependencies = (self.source / "build/obj/prof.d").read_text().split()
        (self.source / next(name for name in dependencies if name.endswith(".h"))).touch()
        output = make(self.source)
        self.assertIn("build/obj/prof.o", output)
        self.assertNotIn("BUILD", output)

    def test_changed_flags_rebuild(self):
        goal = ("BUILD=other", "other/obj/prof.o")
        make(self.source, *goal)
        self.assertIn("CC", make(self.source, *goal, "CFLAGS=-DCHANGED"))

    def test_the_board_edition_is_smaller_and_commands_narrows_it(self):
        board = self.source / f"build/{os.uname().machine}-board/prof"
        make(self.source, "EDITION=board")
        size = board.stat().st_size
        self.assertLess(size, 0.7 * self.prof.stat().st_size)
        self.assertEqual(make(self.source), "")
        make(self.source, "EDITION=board", "COMMANDS=check")
        self.assertLess(board.stat().st_size, size / 2)
        self.assertIn("no command 'run' in this build", run(board, "--", "true", status=2))

    def test_install_and_uninstall_honour_destdir_and_prefix(self):
        where = (f"DESTDIR={self.folder}/stage", "PREFIX=/opt/tools")
        installed = self.folder / "stage/opt/tools/bin/prof"
        make(self.source, "install", *where)
        self.assertIn("prof", run(installed, "--version"))
        self.assertTrue((self.folder / "stage/opt/tools/share/man/man1/prof.1").is_file())
        make(self.source, "uninstall", *where)
        self.assertFalse(installed.exists())

    def test_a_tilde_that_the_shell_left_is_the_home_folder(self):
        home = self.folder / "home"
        make(self.source, "install", "PREFIX=~/.local", env={**os.environ, "HOME": str(home)})
        self.assertTrue((home / ".local/bin/prof").is_file())
        self.assertFalse((self.source / "~").exists())

    def test_size_adds_up_and_enforces_the_budget(self):
        rows = re.findall(r"^ *(\S+) KiB  ([^,\n]+)", make(self.source, "size"), re.M)
        sizes = {name: float(kib) for kib, name in rows}
        self.assertAlmostEqual(sizes["total"], self.prof.stat().st_size / 1024, delta=0.1)
        self.assertLessEqual({"prof.c", "base/", "libc", "libelf"}, set(sizes))
        self.assertTrue(0 <= sizes["headers and padding"] < sizes["total"] / 4, sizes)
        output = make(self.source, "size", f"BUDGET_KIB_{os.uname().machine}=1", status=2)
        self.assertIn("over its budget", output)
