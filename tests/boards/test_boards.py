"""The first thing that someone does on each board: find where the time goes, in little memory."""

from shared import Job, SharedBoot, on_boards, with_enough_samples

from tests.cli.split import source_line

RUN = "ulimit -d 8192 && prof run --field-separator '|'"
SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
SPLIT = with_enough_samples(
    f"{RUN} -s sym,srcline", "./split", seconds=3, least=2000, count="/^# Samples:/ { print $3 }"
)
MODULES = ["af_alg", "algif_hash", "md4"]
LOAD = "".join(f"insmod /lib/modules/{name}.ko && " for name in MODULES)


def rows_of(report):
    """Each row's share, then its keys."""
    lines = [line.split("|") for line in report.splitlines() if not line.startswith("#")]
    return [(float(share.rstrip("%")), *keys) for share, *keys in lines]


@on_boards()
class Profile(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        files = {
            "split": tools.compile("split.c", "-O2", "-g"),
            "hash": tools.compile("kernel_hash.c", "-O2"),
            **tools.runtime(),
        }
        # MD5 is built into these kernels.
        steps = {
            "split": SPLIT,
            "kernel": f"{LOAD}{RUN} -s dso,sym -- ./hash md5-generic 2",
            "module": f"{RUN} -s dso,sym -- ./hash md4-generic 2",
            "unload": f"rmmod {' '.join(reversed(MODULES))}",
        }
        return Job(steps, files, modules=MODULES)

    def test_a_known_split_is_found_with_its_source_lines(self):
        report = self.output_of("split")
        shares = {row[1:]: row[0] for row in rows_of(report)}
        # An emulated kernel takes a part that depends on the host's load.
        user = sum(share for (symbol, _), share in shares.items() if symbol.startswith("[.]"))
        for name, expected in SHARES.items():
            place = (f"[.] {name}", source_line(name))
            self.assertAlmostEqual(100 * shares.get(place, 0) / user, expected, None, report, 5)

    def assert_hottest(self, step, dso, algorithm):
        """QEMU takes an interrupt after a straight run of code, so a caller may get its time."""
        report = self.output_of(step)
        places = [(dso, f"[k] {algorithm}_{part}") for part in ("transform", "update")]
        self.assertIn(rows_of(report)[0][1:], places, report)

    def test_a_hot_kernel_function_is_named(self):
        self.assert_hottest("kernel", "[kernel.kallsyms]", "md5")

    def test_a_hot_function_in_a_module_is_named(self):
        self.assert_hottest("module", "[md4]", "md4")
