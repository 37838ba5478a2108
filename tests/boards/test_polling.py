"""The polling sampler at its defaults, on a router whose kernel has no perf_event."""

import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from guest import at_console
from router import ROUTER, shipped
from shared import TIMEOUT_SECONDS, Job, SharedBoot, on_boards
from test_stacks import NO_TABLES, library_object
from toolchain import SCRATCH, Unavailable

from tests.cli.chains import ENTRIES, MUSL_SORT, judge
from tests.cli.split import source_line

SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
# prof polls less often on a slower board. Of so many samples, 5 points are 4.5 deviations.
SAMPLES = 2000
CAPTURES = {"run": "", "board edition records": "perf.data"}
TABLE = ("-q", "--no-children", "-g", "none", "--field-separator", "|")
ROOT_FRAMES = r"(\w*start\w*;)*libc_start_main_stage2"
# A stop is a voluntary switch, and a program that only computes makes no others.
STOPS = "awk '/^voluntary/ { print $2 }' /proc/$!/status"


def host_prof(*words):
    command = [os.environ["PROF"], *words]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stderr
    return result.stdout


def shares(table):
    """By the keys of each row."""
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines() if line]
    return Counter({tuple(keys): float(share.rstrip("%")) for share, *keys in rows})


def time_in(folded, pattern):
    """The seconds of the stacks that match."""
    stacks = (line.rpartition(" ") for line in folded.splitlines())
    return sum(int(count) for stack, _, count in stacks if re.search(pattern, stack)) / 999


class OnRouter(SharedBoot):
    @classmethod
    def programs(cls):
        return {"chores": ROUTER.compile("chores.c")}

    @classmethod
    def job_of(cls, steps, fetch=(), **files):
        files |= {name: shipped(program) for name, program in cls.programs().items()}
        return Job(steps, files, fetch=fetch)

    def on_host(self, step, *words, file=""):
        """Reports the serial frame that a step printed, or a file that it wrote."""
        log = self.output_of(step).encode()
        path = Path(tempfile.mkdtemp(dir=SCRATCH), "input")
        path.write_bytes(self.result.files[file] if file else log)
        kept = {f"{self.folder()}/{name}": program for name, program in self.programs().items()}
        return host_prof("report", "-i", path, "--symfs", ROUTER.symfs(kept), *words)

    def folded(self, step):
        return self.on_host(step, "--format", "folded")


@on_boards("router")
class Split(OnRouter):
    @classmethod
    def programs(cls):
        return {"split": ROUTER.compile("split.c")}

    @classmethod
    def job(cls):
        steps = {
            "board": "./split 1 & sleep 0.5; cat /proc/meminfo /proc/mounts /proc/$!/maps; wait",
            "run": f"prof run -g --serial -- ./split 1 {SAMPLES}",
            "board edition records": f"./small record -g -- ./split 1 {SAMPLES}",
            "top": "./split 5 & prof top -p $! -d 1 --duration 3 -s dso; wait",
            "events": "prof run -e page-faults -- ./split 1",
        }
        return cls.job_of(steps, ["perf.data"], small=ROUTER.tools.prof("board"))

    def test_the_board_is_built_like_a_router(self):
        facts = self.output_of("board")
        self.assertLess(int(re.search(r"MemTotal: +(\d+)", facts)[1]), 32 * 1024)
        for fact in ("/rom squashfs", "/ overlay", "/lib/libc.so"):
            self.assertIn(fact, facts)
        program = self.programs()["split"]
        self.assertRegex(ROUTER.tools.run("readelf", "-sW", program), r"\[MIPS16\].* sixty")
        self.assertNotRegex(ROUTER.tools.run("readelf", "-wf", shipped(program)), "FDE")
        self.assertIn("no sections", ROUTER.tools.run("readelf", "-S", shipped(program)))

    def test_a_known_split_is_found_with_its_source_lines(self):
        for step, file in CAPTURES.items():
            with self.subTest(step):
                found = shares(self.on_host(step, *TABLE, "-s", "sym,srcline", file=file))
                # An emulated kernel takes a part that depends on the host's load.
                user = sum(share for keys, share in found.items() if keys[0].startswith("[.]"))
                for name, share in SHARES.items():
                    place = (f"[.] {name}", source_line(name))
                    self.assertAlmostEqual(100 * found[place] / user, share, None, found, 5)

    def test_its_stacks_reach_main(self):
        for step, file in CAPTURES.items():
            with self.subTest(step):
                stacks = self.on_host(step, "--format", "folded", file=file)
                callers = re.findall(r"([^;\n]*);(?:sixty|thirty|ten)[; ]", stacks)
                self.assertEqual(set(callers), {"main"}, stacks)

    def test_one_line_says_that_it_polls_and_names_the_tick(self):
        notices = [line for line in self.errors_of("run").splitlines() if "polling" in line]
        self.assertEqual(len(notices), 1, notices)
        self.assertRegex(notices[0], "perf_event.* 100 Hz tick")

    def test_top_shows_the_program_in_each_interval(self):
        tables = self.output_of("top")
        found = [float(share) for share in re.findall(r"([\d.]+)% +split$", tables, re.M)]
        self.assertGreaterEqual(len(found), 3, tables)
        # An emulated kernel takes a part that depends on the host's load.
        user = [float(share) for share in re.findall(r"([\d.]+)% user", tables)]
        self.assertGreater(sum(found) / sum(user), 0.9, tables)
        self.assertGreater(sum(found) / len(user), 50, tables)

    def test_another_event_is_refused_with_the_reason(self):
        self.assertNotEqual(self.result.steps["events"].status, 0)
        self.assertIn("polling sees only CPU time", self.errors_of("events"))


@on_boards("router")
class Chains(OnRouter):
    library = None

    @classmethod
    def programs(cls):
        """Its C++ part stays MIPS32, so calls go both ways."""
        cls.library = cls.library or library_object(ROUTER.tools, "-O2", "-msoft-float", *NO_TABLES)
        return {"chain": ROUTER.compile("chain/main.c", str(cls.library), name="chain")}

    @classmethod
    def job(cls):
        return cls.job_of({"run": "prof run -g --serial --max-bytes 0 -- ./chain 10"})

    def test_95_percent_of_stacks_are_the_true_chain_and_none_is_false(self):
        # Time that no stop saw has a row of its own, which claims no callers.
        folded = re.sub(r"(?m)^touring;\[[^;]* (?=\d+$)", "touring;[cut] ", self.folded("run"))
        verdict = judge(folded, sort=MUSL_SORT)
        self.assertGreaterEqual(verdict.percent(verdict.exact), 95, verdict)
        self.assertFalse(verdict.false, verdict)
        self.assertEqual(verdict.entries(), set(ENTRIES), verdict)


@on_boards("router")
class WholeSystem(OnRouter):
    @classmethod
    def job(cls):
        accounts = "cat /proc/stat /proc/[0-9]*/stat"
        chores = "./chores compute 2 rest 2 packets 5 typing 3 forking 2"
        day = f"sh -c '{accounts} >before; {chores} >children; {accounts} >after'"
        watch = f"./chores compute 999 & sleep 1; {STOPS} >&2; prof run -a --duration 6"
        steps = {
            "prepare": "ifconfig lo up && mkdir -p /dev/pts && mount -t devpts devpts /dev/pts",
            "day": f"prof run -a --format folded -o day -- {day} && cat day",
            "counting": f"{watch} --format folded; {STOPS} >&2; kill $!",
            "stopping": f"{watch} --sampler poll -g --serial; {STOPS} >&2; kill $!",
        }
        return cls.job_of(steps, ["before", "after", "children"])

    def accounts(self, file):
        """Seconds by the kernel's own count."""
        text, found = self.result.files[file].decode(), Counter()
        columns = "user nice system idle iowait irq softirq".split()
        found.update(dict(zip(columns, map(int, text.split()[1:]))))
        found["all"] = found.total()
        for name, rest in re.findall(r"^\d+ \((.*)\) (.*)", text, re.M):
            if name.startswith("kworker"):
                found["kworker"] += sum(map(int, rest.split()[11:13]))
        return Counter({name: ticks / 100 for name, ticks in found.items()})

    def stops_in(self, step):
        before, after = map(int, re.findall(r"^\d+$", self.errors_of(step), re.M))
        return after - before

    def test_time_that_polling_cannot_see_keeps_its_share(self):
        folded, true = self.output_of("day"), self.accounts("after") - self.accounts("before")
        expected = {
            r"\[idle\]": true["idle"],
            r"\[softirq\]": true["softirq"],
            "^kworker": true["kworker"],
            "brief": int(self.result.files["children"]) / 1000,
        }
        for pattern, seconds in expected.items():
            with self.subTest(pattern):
                share = 100 * time_in(folded, pattern) / time_in(folded, "")
                self.assertGreater(seconds / true["all"], 0.025, true)
                self.assertAlmostEqual(share, 100 * seconds / true["all"], None, (folded, true), 2)

    def test_by_default_nothing_is_stopped_and_it_says_how_to_get_functions(self):
        folded = self.output_of("counting")
        self.assertEqual(self.stops_in("counting"), 0)
        # What the kernel and prof take depends on the host's load.
        user = time_in(folded, r"^chores;\[user code\]")
        self.assertGreater(user / time_in(folded, r"^(?!prof;|chores;\[in kernel\])"), 0.9, folded)
        self.assertGreater(user / time_in(folded, ""), 0.5, folded)
        self.assertIn("--sampler poll", self.errors_of("counting"))

    def test_with_sampler_poll_any_process_gets_its_stacks(self):
        folded = self.folded("stopping")
        self.assertGreater(self.stops_in("stopping"), 0)
        seen = time_in(folded, "^chores;.*;main;compute")
        self.assertGreater(seen / time_in(folded, r"^chores;(?!\[in kernel\])"), 0.95, folded)
        self.assertGreater(seen / time_in(folded, "^chores"), 0.5, folded)


@on_boards("router")
class Threads(OnRouter):
    @classmethod
    def job(cls):
        realtime = "./chores realtime 999 & sleep 1\n"
        realtime += "prof run -g --serial --duration 3 -p $! {} && kill $!"
        steps = {
            "off-cpu": "prof run -g --off-cpu --serial -- ./chores compute 1 rest 3",
            "outranked": realtime.format(""),
            "equal": realtime.format("--realtime 10"),
            "outranking": realtime.format("--realtime 11"),
            "stacks": "./chores rest 99 & sleep 1; prof stacks --serial -p $! && kill $!",
            "stuck": "./chores stuck 12 & sleep 1\n"
            "prof run -g --off-cpu --serial --duration 4 -p $! && grep State /proc/$!/status; wait",
        }
        return cls.job_of(steps)

    def test_off_cpu_divides_the_time_between_work_and_sleep(self):
        folded = self.folded("off-cpu")
        self.assertAlmostEqual(time_in(folded, ";compute"), 1, None, folded, 0.2)
        slept = 3 + int(re.findall(r"overslept (\d+) ms", self.errors_of("off-cpu"))[0]) / 1000
        self.assertAlmostEqual(time_in(folded, r"__cp_end|;rest"), slept, None, folded, 0.2)

    def test_stacks_shows_a_sleeper_up_to_its_root(self):
        self.assertRegex(self.folded("stacks"), rf"^chores;{ROOT_FRAMES};main;rest;usleep;")

    def test_a_real_time_thread_is_stopped_only_if_prof_outranks_it(self):
        for step in ("outranked", "equal"):
            folded = self.folded(step)
            self.assertIn("--realtime", self.errors_of(step))
            self.assertNotIn("count_to", folded)
            self.assertGreater(time_in(folded, r"\[user code\]"), 0.5, folded)
        self.assertNotIn("--realtime", self.errors_of("outranking"))
        self.assertGreater(time_in(self.folded("outranking"), ";realtime;count_to"), 0.5)

    def test_a_thread_in_state_d_does_not_hold_prof_up(self):
        self.assertRegex(self.output_of("stuck"), r"State:\s+D")
        folded = self.folded("stuck")
        self.assertAlmostEqual(time_in(folded, ";keep_computing"), 4, None, folded, 0.4)
        self.assertAlmostEqual(time_in(folded, "off-cpu.*clone"), 4, None, folded, 0.4)


SERVE = """\
ifconfig lo up
for i in $(seq 6000); do echo txt-record=router.lan$i,text; done >/tmp/dnsmasq.conf
dnsmasq -C /tmp/dnsmasq.conf --txt-record=router.lan,text -R -h -u root -g root -x /tmp/pid
chores queries 1
chores queries 100000 &
while sleep 1; do echo serving; done &
"""


class Daemon(unittest.TestCase):
    """dnsmasq compares each query with all of its text records, one after the other."""

    def test_dnsmasq_under_load_is_profiled_over_the_console_down_to_its_line(self):
        running = ExitStack()
        self.addCleanup(running.close)
        try:
            package = ROUTER.package("dnsmasq")
            files = {
                "/bin/prof": ROUTER.tools.prof("board"),
                "/bin/dnsmasq": shipped(package / "dnsmasq"),
                "/bin/chores": shipped(ROUTER.compile("chores.c")),
                "/etc/passwd": "root:x:0:0::/:/bin/sh\n",
                "/etc/group": "root:x:0:\n",
            }
            console = running.enter_context(at_console(ROUTER, SERVE, files))
        except Unavailable as reason:
            self.skipTest(str(reason))
        console.wait_for(b"serving")
        saved = Path(tempfile.mkdtemp(dir=SCRATCH), "profile.pb.gz")
        capture = "run -g -p dnsmasq --duration 10".split()
        host_prof("remote", console.port, "-o", saved, "--", *capture)

        symfs = ROUTER.symfs({"/bin/dnsmasq": package / "dnsmasq"})
        report = ("report", "-i", saved, "--symfs", symfs)
        folded = host_prof(*report, "--format", "folded")
        # Rows of time that no stop saw have no callers, and are not stacks.
        stacks = time_in(folded, r"^dnsmasq;.*;")
        whole = time_in(folded, f"^dnsmasq;{ROOT_FRAMES};main;")
        self.assertGreaterEqual(whole / stacks, 0.95, folded)
        answering = time_in(folded, ";answer_request")
        self.assertEqual(time_in(folded, ";main;receive_query;answer_request"), answering, folded)
        self.assertGreater(answering / time_in(folded, r";main.*(?<!\[k\])$"), 0.7, folded)
        found = shares(host_prof(*report, *TABLE, "-s", "sym,srcline"))
        symbol, place = max((keys for keys in found if ".c:" in keys[1]), key=found.get)
        file, line = place.split(":")
        above = (package / file).read_text().splitlines()[: int(line)]
        self.assertRegex(symbol, "hostname_|answer_request")
        self.assertIn(f" {symbol[4:]}(", [text for text in above if re.match(r"\w", text)][-1])
