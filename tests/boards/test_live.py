"""A live view on the slow board: what it costs when idle, and what it names as modules change."""

import re

from shared import Job, SharedBoot, on_boards

SECONDS = 60
# Blocks that were never written take no memory. These give brd_do_bvec some 40 samples.
LOAD_AND_READ = """
insmod /lib/modules/brd.ko rd_nr=1 rd_size=393216
grep ^brd /proc/modules >&2
dd if=/dev/ram0 of=/dev/null bs=1M iflag=direct 2>/dev/null
sleep 2
rmmod brd
"""
# The second time, another module has taken the first one's place.
MODULES = f"""{LOAD_AND_READ}
insmod /lib/modules/nls_utf8.ko
echo moved
{LOAD_AND_READ}
rmmod nls_utf8
"""


@on_boards("slow")
class LiveView(SharedBoot):
    @classmethod
    def job(cls):
        steps = {
            "top": f"time -f '%U %S' prof top -a -- sleep {SECONDS}",
            "interval": "prof run -a --interval 2 --duration 8",
            "modules": "prof top -a -d 1 -F 999 --dsos '[brd]' --percent-limit 0 -- sh modules",
        }
        return Job(steps, {"modules": MODULES}, modules=["brd", "nls_utf8"])

    def test_an_idle_top_takes_three_percent_of_the_cpu(self):
        self.assertGreaterEqual(self.output_of("top").count("[k] arch_cpu_idle"), SECONDS // 2)
        spent = sum(map(float, self.errors_of("top").splitlines()[-1].split()))
        self.assertLessEqual(spent, 0.03 * SECONDS)

    def test_prof_makes_no_window_busy(self):
        shares = re.findall(r"# Window: .* ([\d.]+)% of a CPU", self.output_of("interval"))
        self.assertEqual(len(shares), 4)
        self.assertLessEqual(max(map(float, shares)), 5)

    def test_no_window_waits_for_its_names(self):
        for step in ("top", "interval"):
            with self.subTest(step):
                self.assertNotRegex(self.output_of(step), r"\[k\] \S*0x")

    def test_a_module_is_named_when_it_comes_and_when_it_has_moved(self):
        places = re.findall(r"^brd .* (0x\w+)", self.errors_of("modules"), re.M)
        self.assertEqual(len(set(places)), 2)
        for tables in self.output_of("modules").split("moved"):
            names = re.findall(r"\[k\] (\S+)", tables)
            self.assertIn("brd_do_bvec", names)
            own = r"\w*brd|(init|cleanup)_module"
            self.assertEqual([name for name in names if not re.match(own, name)], [])
