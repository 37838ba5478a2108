"""prof, alone with busybox, on a real kernel."""

import os
import unittest
from pathlib import Path

from board import Unavailable, host_board
from guest import boot

STEPS = {
    "harness": "echo out; echo err >&2; printf '\\0\\377\\r\\n' >bytes; exit 3",
    "module": "insmod /lib/modules/dummy.ko && cat /proc/modules",
    "dd": "prof run -a -g --duration 3 -- dd if=/dev/zero of=/dev/null bs=64k",
}


class Guest(unittest.TestCase):
    """One boot serves every test, as it takes longer than all the steps."""

    @classmethod
    def setUpClass(cls):
        try:
            cls.result = boot(
                host_board(),
                STEPS,
                files={"/bin/prof": Path(os.environ["PROF"])},
                modules=["dummy"],
                fetch=["/tmp/bytes", "/tmp/absent"],
            )
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason))

    def output_of(self, name):
        step = self.result.steps[name]
        self.assertEqual(step.status, 0, step.stderr)
        return step.stdout

    def test_status_output_and_files_come_back_intact(self):
        step = self.result.steps["harness"]
        self.assertEqual((step.status, step.stdout, step.stderr), (3, "out\n", "err\n"))
        self.assertEqual(self.result.files["/tmp/bytes"], b"\0\xff\r\n")
        self.assertNotIn("/tmp/absent", self.result.files)

    def test_the_kernel_takes_its_modules(self):
        self.assertIn("dummy", self.output_of("module"))

    def test_dd_shows_kernel_functions(self):
        self.assertRegex(self.output_of("dd"), r"\bdd\b.*\[k\] +(read_zero|vfs_read)\b")
