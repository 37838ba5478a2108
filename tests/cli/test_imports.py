"""Reading pprof files and logs that are large, or that another program wrote."""

import random
import resource
from collections import Counter
from pathlib import Path

from perf_data import PerfData
from pprof_data import PprofData, message, varint
from support import FLAT, SANITIZED, Case, counts, folded, header, prof, report, symbols

LOG = Path(__file__).resolve().parent / "captures" / "console.log"


def data_limit(megabytes):
    """Options for a run. The sanitiser's shadow memory would count as data."""
    limit = (resource.RLIMIT_DATA, (megabytes << 20,) * 2)
    return {} if SANITIZED else {"preexec_fn": lambda: resource.setrlimit(*limit)}


class Foreign(Case):
    def test_functions_that_had_one_address_in_turn_keep_their_own_samples(self):
        data = PprofData()
        expected = {"first": 5, "second": 3, "third": 2}
        for name, samples in expected.items():
            data.sample([data.location(0x1000, data.function(name))], samples)
        prof("report", data.save(), "--format", "pprof", "-o", "again")
        for path in ("profile", "again"):
            self.assertEqual(symbols(report(path)), expected)

    def test_folded_counts_are_of_the_value_that_is_shown_unless_there_are_samples(self):
        values = {"often": (90, 10), "long": (10, 990)}
        for types, columns, shown in (
            (("samples/count", "cpu/nanoseconds"), (0, 1), 0),
            (("contentions/count", "delay/nanoseconds"), (0, 1), 1),
            (("wall/nanoseconds",), (1,), 1),
        ):
            data = PprofData()
            data.parts.clear()
            for each in types:
                data.add(1, message(*map(data.text, each.split("/"))))
            for name, pair in values.items():
                stack = varint(data.location(0, data.function(name)))
                data.add(2, message(stack, b"".join(varint(pair[i]) for i in columns)))
            prof("report", data.save(), "--format", "pprof", "-o", "again")
            for path in ("profile", "again"):
                stacks = folded(prof("report", path, "--format", "folded").stdout)
                self.assertEqual(stacks, {("?", name): values[name][shown] for name in values})

    def test_an_address_is_not_shown_as_an_offset_in_a_function_whose_start_is_unknown(self):
        data = PprofData()
        app, caller = data.mapping("/absent/app"), data.function("caller")
        leaf = data.location(0x1010, data.function("leaf"), mapping=app)
        data.sample([leaf, data.location(0x2020, caller, mapping=app)])
        text = prof("report", data.save(), "--no-children", "-g", "address").stdout
        self.assertRegex(text, r"caller 0x2020\n")

    def test_a_file_that_cannot_be_checked_is_not_said_to_be_unmapped(self):
        data = PprofData()
        data.sample([data.location(0x1000, mapping=data.mapping("/bin/sh"))])
        result = prof("report", data.save(), *FLAT)
        self.assertEqual(symbols(result.stdout), {"sh+0x1000": 1})
        self.assert_error(result, "/bin/sh", "no build ID")

    def test_shrinking_gives_up_however_large_the_counts(self):
        data = PprofData()
        name = random.Random(1).randbytes(4000).hex()
        data.sample([data.location(0x1000, data.function(name))], 2**62)
        words = ("--format", "pprof", "--max-bytes", "2K", "-o", "small")
        self.assert_error(prof("report", data.save(), *words, status=1), "--max-bytes")


class Memory(Case):
    def maze(self):
        """Gives the samples in each of its 20 functions. Nearly every stack is a new one."""
        data, chance, leaves = PprofData(), random.Random(1), Counter()
        places = {data.location(i + 1, data.function(f"f{i}")): f"f{i}" for i in range(20)}
        for _ in range(12_000):
            stack = chance.choices(list(places), k=50)
            data.sample(stack)
            leaves[places[stack[0]]] += 1
        data.save()
        return leaves

    def test_the_stacks_of_a_pprof_file_are_thinned_to_the_budget(self):
        leaves = self.maze()
        self.assertNotIn("Pruned", report("profile", "-g", 50, "--max-memory", "1G"))
        small = report("profile", "-g", 50, "--max-memory", "1M", **data_limit(4))
        self.assertEqual(symbols(small), leaves)
        text = prof("report", "profile", "--format", "folded", "--max-memory", "1M").stdout
        whole = folded(prof("report", "profile", "--format", "folded", "--max-memory", "1G").stdout)
        self.assertLess(set(folded(text)), set(whole))
        self.assertEqual(sum(folded(text).values()), leaves.total())
        self.assertGreater(header(small, "Pruned"), 0)

    def test_self_counts_stay_exact_though_they_alone_exceed_the_budget(self):
        data = PprofData()
        caller = data.location(1)
        for i in range(40_000):
            data.sample([data.location(0x1000 + i), caller], comm=f"c{i % 20_000}")
        text = report(data.save(), "-g", 50, "--max-memory", "1M")
        self.assertEqual(symbols(text), {hex(0x1000 + i): 1 for i in range(40_000)})

    def test_a_piped_log_that_outgrows_memory_gives_no_earlier_frame(self):
        data = PerfData()
        data.exec(1, "last")
        data.sample(1, 0x1000)
        frame = prof("report", data.save(), "--serial").stdout.encode()
        log = LOG.read_bytes() + b"[   12.345678] eth0: link is up\n" * (1 << 18) + frame
        self.assertEqual(counts(report("-", input=log), 0), {"last": 1})
        if SANITIZED:
            return
        result = prof("report", "-i-", input=log, status=1, **data_limit(4))
        self.assert_error(result, "stdin", "save it as a file")
        Path("log").write_bytes(log)
        self.assertEqual(counts(report("log", **data_limit(4)), 0), {"last": 1})
