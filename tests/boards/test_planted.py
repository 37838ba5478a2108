"""ARM's system calls return to a label that no call precedes."""

from shared import Job, SharedBoot, on_boards


@on_boards("armv7")
class PlantedReturn(SharedBoot):
    @classmethod
    def job(cls):
        work = "dd if=/dev/zero of=/dev/null bs=1M count=1000"
        return Job({"calls": f"prof run -g --format folded -- {work}"})

    def test_the_caller_of_a_system_call_is_ret_fast_syscall(self):
        stacks = [line.split(";") for line in self.output_of("calls").splitlines()]
        first = {
            next(frame for frame in stack if frame.endswith("_[k]"))
            for stack in stacks
            # The kernel's unwinder goes astray at some instructions, and then misses a caller.
            if {"ksys_read_[k]", "vfs_read_[k]"} <= set(stack)
        }
        self.assertEqual(first, {"ret_fast_syscall_[k]"})
