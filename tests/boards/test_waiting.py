"""Time off the CPU and time in softirqs, on kernels other than the host's."""

import re
from collections import Counter

from shared import Job, SharedBoot, on_boards

PHASES = ("compute", "doze", "contend")


@on_boards("slow")
class Waiting(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        files = {"waiter": tools.compile("waiter.c", "-O2", "-g", "-pthread"), **tools.runtime()}
        run = "prof run --off-cpu -F 250 --format folded -- ./waiter 2 4000"
        return Job({"run": run}, files)

    def test_computing_sleeping_and_waiting_for_a_lock_are_within_3_points(self):
        report = self.output_of("run")
        self.assertNotIn("were lost", self.errors_of("run"))
        times = [int(line) for line in re.findall(r"^\d+$", self.errors_of("run"), re.M)[1:]]
        found, asleep = Counter(), Counter()
        for stack, count in re.findall(r"^waiter;(.*) (\d+)$", report, re.M):
            for phase in set(PHASES) & set(stack.split(";")):
                found[phase] += int(count)
                asleep[phase] += int(count) * stack.startswith("[off-cpu]")
        for phase, time in zip(PHASES, times, strict=True):
            self.assertAlmostEqual(found[phase] * 1e6 / 250, time, None, report, 0.03 * sum(times))
            self.assertEqual(asleep[phase] > found[phase] / 2, phase != "compute", report)


@on_boards("armv7", "aarch64", "x86_64")
class Softirq(SharedBoot):
    @classmethod
    def job(cls):
        tools = cls.board.tools
        count = 30000 if cls.board_name == "x86_64" else 15000
        run = f"prof run -a -s context,cpu,sym --field-separator '|' taskset 1 ./packets {count}"
        steps = {"run": f"ip link set lo up && {run} && ip link set lo down"}
        return Job(steps, {"packets": tools.compile("packets.c", "-O2"), **tools.runtime()})

    def test_receiving_is_softirq_time_on_the_senders_cpu_and_sending_is_not(self):
        report = self.output_of("run")
        shares, places = Counter(), {}
        rows = re.findall(r"^(.*)%\|(.*)\|(.*)\|.{4}(.*)", report, re.M)
        for share, context, cpu, symbol in rows:
            shares[context, cpu] += float(share)
            places.setdefault(symbol, set()).add((context, cpu))

        def places_of(pattern):
            return {at for name in places if re.fullmatch(pattern, name) for at in places[name]}

        self.assertGreater(shares["softirq", "000"], shares["kernel", "000"] / 10, report)
        receiving = places_of(r"net_rx_action|process_backlog|\w*udp\w*_rcv")
        self.assertEqual(receiving, {("softirq", "000")}, report)
        sending = places_of(r"udp_(send|recv)msg|__sys_(sendto|recvfrom)")
        self.assertEqual(sending, {("kernel", "000")}, report)
