"""Made-up recordings, where every sample's right name is known."""

import re
from pathlib import Path

from perf_data import KERNEL, PerfData
from support import FLAT, Case, build, commands, counts, folded, header, prof, report, rows, run
from support import symbols

TEXT = 0xFFFFFFFF81000000
MODULES = 0xFFFFFFFFC0000000
SYSTEM_MAP = f"""\
0000000000000000 A fixed_percpu_data
{TEXT:x} T _text
{TEXT + 0x100:x} T global_code
{TEXT + 0x200:x} t local_code
{TEXT + 0x300:x} W weak_code
{TEXT + 0x400:x} w local_weak_code
{TEXT + 0x500:x} T _etext
{TEXT + 0x600:x} D some_data
"""
MODULE_LINES = f"""\
{MODULES + 0x2000:x} t second_work\t[second]
{MODULES + 0x2100:x} t second_exit\t[second]
{MODULES + 0x1000:x} t first_work\t[first]
{MODULES + 0x3000:x} t bpf_prog_0123_filter\t[bpf]
"""


class Tasks(Case):
    def setUp(self):
        super().setUp()
        self.data = PerfData()
        self.data.exec(10, "parent")
        self.data.map(10, 0x10000, 0x4000, "/absent/one")

    def assert_places(self, *expected):
        found = counts(report(self.data.save(), "-s", "comm,sym"))
        self.assertEqual(sorted(f"{c} {s[4:]}" for c, s in found.elements()), sorted(expected))

    def test_a_map_in_the_middle_of_another_splits_it(self):
        self.data.map(10, 0x11000, 0x1000, "/absent/two")
        for address in (0x10FFF, 0x11000, 0x12000, 0x14000):
            self.data.sample(10, address)
        self.assert_places(
            "parent one+0xfff", "parent two+0x0", "parent one+0x2000", "parent 0x14000"
        )

    def test_a_child_starts_with_a_copy_of_the_maps_and_loses_it_at_exec(self):
        self.data.fork(11, 10)
        self.data.map(10, 0x10000, 0x4000, "/absent/two")
        self.data.sample(10, 0x10001)
        self.data.sample(11, 0x10002)
        self.data.exec(11, "child")
        self.data.sample(11, 0x10003)
        self.assert_places("parent two+0x1", "parent one+0x2", "child 0x10003")

    def test_a_reused_pid_inherits_nothing_from_its_last_owner(self):
        self.data.exec(20, "shell")
        self.data.sample(10, 0x10001)
        self.data.exit(10)
        self.data.fork(10, 20)
        self.data.sample(10, 0x10002)
        self.assert_places("parent one+0x1", "shell 0x10002")

    def test_records_are_put_in_order_of_time_across_rounds(self):
        start = self.data.time
        self.data.time = start + 10**6
        self.data.sample(10, 0x10002, cpu=1)
        self.data.end_round()
        self.data.time = start
        self.data.sample(10, 0x10001)
        self.data.map(10, 0x10000, 0x4000, "/absent/two")
        self.assert_places("parent one+0x1", "parent two+0x2")

    def test_a_stack_ends_at_its_first_unmapped_address_and_is_marked(self):
        self.data.sample(10, 0x10001, [0x10011, 0x99999, 0x10021])
        stacks = folded(prof("report", self.data.save(), "--format", "folded").stdout)
        self.assertEqual(stacks, {("parent", "[cut]", "one+0x10", "one+0x1"): 1})

    def test_shares_are_weighted_by_period(self):
        for address, period in ((0x10001, 1), (0x10001, 9), (0x10002, 90)):
            self.data.sample(10, address, period=period)
        found = [(row.percent, row.samples) for row in rows(report(self.data.save()))]
        self.assertEqual(found, [(90, 1), (10, 2)])

    def test_the_header_splits_the_time_into_user_kernel_and_idle(self):
        self.data.sample(10, 0x10001, period=500)
        self.data.sample(10, TEXT, mode=KERNEL, period=300)
        self.data.sample(0, TEXT, mode=KERNEL, period=200)
        self.assertIn("# Split: 50.0% user, 30.0% kernel, 20.0% idle\n", report(self.data.save()))

    def test_lost_and_throttled_samples_are_shown_in_every_format(self):
        self.data.sample(10, 0x10001)
        self.data.lost(5)
        self.data.lost(7)
        self.data.throttle()
        text = report(self.data.save())
        self.assertEqual((header(text, "Total Lost Samples"), header(text, "Throttled")), (12, 1))
        for words in (["report", "--format", "folded"], ["script"]):
            self.assertIn("12 samples were lost", prof(*words).stderr)

    def test_script_drops_the_whole_place_with_its_address(self):
        self.data.sample(10, 0x10001)
        text = prof("script", self.data.save(), "-F", "-ip").stdout
        self.assertRegex(text, r"^ *parent +10 .* cpu-clock: *\n$")
        self.assertIn("takes ip", prof("script", "-F", "comm,sym", status=2).stderr)

    def test_script_says_why_it_prints_nothing(self):
        self.assert_error(prof("script", self.data.save()), "no samples were taken")
        self.data.sample(10, 0x10001)
        for words in (["--comms", "paren"], ["--dsos", "two"], ["--pid", 11]):
            result = prof("script", self.data.save(), "-F", "comm", *words)
            self.assertEqual(result.stdout, "")
            self.assertIn("the filters let no sample through", result.stderr)
        self.assertNotIn("filters", prof("script", "--comms", "parent").stderr)

    def test_quiet_leaves_only_the_rows_and_moves_losses_to_stderr(self):
        self.data.sample(10, 0x10001)
        self.data.lost(5)
        result = prof("report", self.data.save(), *FLAT, "-q", "-s", "overhead,comm")
        self.assertEqual(result.stdout, "83.33%\t5\t[unknown]\n16.67%\t1\tparent\n")
        self.assertIn("5 samples were lost", result.stderr)

    def test_a_fractal_tree_has_shares_of_the_parent(self):
        self.data.sample(10, 0x10001, [0x10011], period=3)
        self.data.sample(10, 0x10001, [0x10021], period=1)
        self.data.sample(10, 0x10002, period=4)
        for shape, expected in (("graph", ["37.50", "12.50"]), ("fractal", ["75.00", "25.00"])):
            text = prof("report", self.data.save(), "--no-children", "-g", shape).stdout
            self.assertEqual(re.findall(r"--([\d.]+)%--", text), expected)

    def test_hostile_names_stay_text(self):
        self.data.exec(10, b'=a\x1b[2J;,"\n\xff')
        self.data.map(10, 0x10000, 0x4000, b"/absent/@\x1b]0;x\x07,\r\n\xc2\x9b\xe2\x80\xae")
        self.data.sample(10, 0x10001, [0x10011])
        self.data.save()
        for words in (["report"], ["script"], ["report", "-s", "pid,dso"]):
            result = prof(*words)
            self.assertRegex(result.stdout + result.stderr, r"\A[ -~\t\n]*\Z")
            self.assertIn(r"a\x1b[2J", result.stdout)
        fields = prof("report", "--no-children", "-t", ",").stdout.splitlines()[-1].split(",")
        self.assertEqual(len(fields), 4)
        self.assertEqual([field for field in fields if field[0] in "=@" or '"' in field], [])
        (stack,) = folded(prof("report", "--format", "folded").stdout)
        self.assertEqual(len(stack), 3)

    def test_names_in_other_scripts_are_kept(self):
        self.data.exec(10, "größe 速")
        self.data.sample(10, 0x10001)
        self.assertEqual(commands(report(self.data.save())), {"größe 速": 1})

    def test_a_perf_map_is_read_however_it_was_saved(self):
        self.data.map(10, 0x50000, 0x1000, "//anon")
        for address in (0x50000, 0x5001F, 0x50020, 0x500A0):
            self.data.sample(10, address)
        self.data.save()
        Path("tmp").mkdir()
        clean = "50000 20 replaced\n500a0 10 with two spaces\n50000 20 hot\n"
        endings = [clean.replace("\n", ending) for ending in ("\n", "\r\n", "\r")]
        for text in (*endings, f"$ cat map\n\n{clean}".rstrip()):
            Path("tmp/perf-10.map").write_text(text)
            found = symbols(report("perf.data", "--symfs", "."))
            self.assertEqual(found, {"hot": 2, "with two spaces": 1, "[JIT] tid 10+0x50020": 1})


class KernelNames(Case):
    def names(self, addresses, *options, text=TEXT):
        data = PerfData()
        data.kernel(text)
        for address in addresses:
            data.sample(1, address, mode=KERNEL)
        lines = prof("script", data.save(), "-G", "-F", "ip,sym", *options).stdout.splitlines()
        return [line.split()[1] for line in lines]

    def test_only_text_symbols_name_code_with_or_without_kaslr(self):
        Path("System.map").write_text(SYSTEM_MAP)
        expected = ["global_code", "local_code", "weak_code", "local_weak_code"] + 2 * ["[unknown]"]
        for text in (TEXT, TEXT + 0x1E00000):
            addresses = [text + offset for offset in range(0x110, 0x700, 0x100)]
            self.assertEqual(self.names(addresses, "--kallsyms", "System.map", text=text), expected)

    def test_modules_and_bpf_programs_need_not_be_sorted(self):
        Path("kallsyms").write_text(SYSTEM_MAP + MODULE_LINES)
        addresses = [MODULES + offset for offset in (0x1010, 0x2010, 0x3010)]
        found = self.names(addresses, "--kallsyms", "kallsyms")
        self.assertEqual(found, ["first_work", "second_work", "bpf_prog_0123_filter"])

    def test_a_list_copied_from_a_console_gives_the_same_names(self):
        for text in (
            SYSTEM_MAP.replace("\n", "\r\n"),
            SYSTEM_MAP.replace("\n", "\r"),
            SYSTEM_MAP.replace("f" * 8, "F" * 8).replace(" ", "\t"),
            f"root@board:~# cat /proc/kallsyms\n\n{SYSTEM_MAP}root@board:~# ",
            "\ufeff" + SYSTEM_MAP.partition("\n")[2],
        ):
            with self.subTest(text):
                Path("list").write_text(text)
                found = self.names([TEXT + 0x200110], "--kallsyms", "list", text=TEXT + 0x200000)
                self.assertEqual(found, ["global_code"])

    def test_a_list_that_cannot_be_used_is_explained(self):
        PerfData().save()
        Path("hidden").write_text(re.sub(r"(?m)^\w+", "0" * 16, SYSTEM_MAP))
        Path("wide").write_text(SYSTEM_MAP, encoding="utf-16")
        for name, cause in (("hidden", "kptr_restrict"), ("wide", "UTF-16"), ("absent", "No such")):
            self.assert_error(prof("report", "--kallsyms", name, status=1), name, cause)
        self.assert_error(prof("report", "-k", "hidden", status=1), "hidden", "not an ELF file")

    def test_a_vmlinux_names_a_kernel_that_was_moved(self):
        image = build("spin.c", "-no-pie", "-Wl,--defsym=_text=_start")
        table = {n: int(a, 16) for a, n in re.findall(r"(\w+) . (\w+)", run("nm", image).stdout)}
        shift = 0x1E00000
        addresses = [table[name] + shift + 4 for name in ("spin", "main")]
        found = self.names(addresses, "-k", image, text=table["_text"] + shift)
        self.assertEqual(found, ["spin", "main"])

    def test_a_kernel_whose_place_was_hidden_is_named_only_if_it_cannot_move(self):
        Path("System.map").write_text(SYSTEM_MAP)
        for machine in ("armv7l", "aarch64", "riscv64", "mips", "ppc", "i686", "x86_64"):
            data = PerfData()
            data.machine(machine)
            data.sample(1, TEXT + 0x110, mode=KERNEL)
            result = prof("report", data.save(), "--kallsyms", "System.map")
            self.assertEqual("global_code" in result.stdout, machine == "armv7l", machine)
            self.assertEqual("kptr_restrict" in result.stderr, machine != "armv7l", machine)

    def test_a_small_budget_costs_no_function_its_samples_while_addresses_can_merge(self):
        lines = (f"{TEXT + 0x100 * i:x} t f{i}\n" for i in range(1, 402))
        Path("System.map").write_text(f"{TEXT:x} T _text\n" + "".join(lines))
        data = PerfData()
        data.kernel(TEXT)
        data.map(1, 0x100000, 0x100000, "/absent/stripped")
        for i in range(400 * 64):
            data.sample(1, TEXT + 0x100 + 4 * i, mode=KERNEL)
            data.sample(1, (0x100000 if i % 2 else 0x900000) + i)
        found = symbols(report(data.save(), "--kallsyms", "System.map", "--max-memory", "1M"))
        self.assertEqual([found[f"f{i}"] for i in range(1, 401)], 400 * [64])
        self.assertIn("stripped+[pruned]", found)
        self.assertEqual(found.total(), 2 * 400 * 64)

    def test_another_machines_kernel_is_not_named_from_this_ones(self):
        self.assertEqual(self.names([TEXT + 0x200110]), ["[unknown]"])
        self.assertIn("--kallsyms", prof("report", *FLAT).stderr)
