"""Writes perf.data in pipe form, for what a real kernel cannot be made to record on demand."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path

KERNEL, USER = 1, 2
MMAP, LOST, COMM, EXIT, THROTTLE, FORK, SAMPLE, ATTR, ROUND = 1, 2, 3, 4, 5, 7, 9, 64, 68
FEATURE, FEATURE_ARCH = 80, 6
COMPRESSED, COMPRESSED2 = 81, 83
SWITCH, SWITCH_CPU_WIDE, CONTEXT_SWITCH = 14, 15, 1 << 26
TRACING_DATA = 66
COMM_EXEC = SWITCH_OUT = 1 << 13
SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x20 | 0x80 | 0x100  # IP, TID, TIME, CALLCHAIN, CPU, PERIOD
SAMPLE_ID_ALL = 1 << 18
CHAIN_MARKS = {KERNEL: 2**64 - 128, USER: 2**64 - 512}


def padded(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def zstd_block(data: bytes) -> bytes:
    """The next block of a zstd frame, which holds DATA as it is."""
    return (len(data) << 3).to_bytes(3, "little") + data


class PerfData:
    """Each record comes a microsecond after the last; set `time` to put one out of order."""

    def __init__(self) -> None:
        self.time = 10**9
        self.parts = [b"PERFILE2" + struct.pack("=Q", 16)]
        attr = struct.pack("=IIQQQQQ", 1, 64, 0, 1000, SAMPLE_TYPE, 0, SAMPLE_ID_ALL)
        self.record(ATTR, 0, attr.ljust(64, b"\0") + struct.pack("=Q", 1))

    def record(self, kind: int, misc: int, body: bytes) -> None:
        self.parts.append(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)
        self.time += 1000

    def event(self, kind: int, misc: int, pid: int, body: bytes) -> None:
        self.record(kind, misc, body + struct.pack("=iiQQ", pid, pid, self.time, 0))

    def machine(self, name: str) -> None:
        text = padded(name)
        self.record(FEATURE, 0, struct.pack("=QI", FEATURE_ARCH, len(text)) + text + bytes(4))

    def exec(self, pid: int, name: str | bytes) -> None:
        self.event(COMM, COMM_EXEC, pid, struct.pack("=ii", pid, pid) + padded(name))

    def fork(self, pid: int, parent: int) -> None:
        self.event(FORK, 0, parent, struct.pack("=iiiiQ", pid, parent, pid, parent, self.time))

    def exit(self, pid: int) -> None:
        self.event(EXIT, 0, pid, struct.pack("=iiiiQ", pid, 1, pid, 1, self.time))

    def map(self, pid: int, start: int, size: int, path: str | bytes, offset: int = 0) -> None:
        body = struct.pack("=iiQQQ", pid, pid, start, size, offset) + padded(path)
        self.event(MMAP, KERNEL if pid == -1 else USER, pid, body)

    def kernel(self, text: int) -> None:
        self.map(-1, text, 1 << 24, "[kernel.kallsyms]_text", text)

    def lost(self, samples: int) -> None:
        self.event(LOST, 0, 0, struct.pack("=QQ", 1, samples))

    def throttle(self) -> None:
        self.event(THROTTLE, 0, 0, struct.pack("=QQQ", self.time, 1, 1))

    def sample(
        self,
        pid: int,
        address: int,
        callers: Sequence[int] = (),
        mode: int = USER,
        cpu: int = 0,
        period: int = 1000,
    ) -> None:
        chain = [CHAIN_MARKS[mode], address, *callers]
        fields = (address, pid, pid, self.time, cpu, period, len(chain), *chain)
        self.record(SAMPLE, mode, struct.pack(f"=QiiQQQQ{len(chain)}Q", *fields))

    def pass_time(self, milliseconds: float) -> None:
        self.time += int(milliseconds * 10**6)

    def end_round(self) -> None:
        self.record(ROUND, 0, b"")

    def piece(self, kind: int, data: bytes) -> None:
        """A piece of the zstd stream of `perf record -z`."""
        if kind == COMPRESSED2:
            data = struct.pack("=Q", len(data)) + data + bytes(-len(data) % 8)
        self.record(kind, 0, data)

    def compress(self, kind: int, size: int) -> None:
        """Moves the kernel's records into one frame without an end, in pieces of SIZE bytes."""
        parts, self.parts = self.parts[1:], self.parts[:1]
        stream = b"\x28\xb5\x2f\xfd\0\x38"
        for part in (*parts, b""):
            if part and struct.unpack_from("=I", part)[0] < ATTR:
                stream += zstd_block(part)
                continue
            for at in range(0, len(stream), size):
                self.piece(kind, stream[at : at + size])
            stream = b""
            self.parts.append(part)

    def save(self, path: Path = Path("perf.data")) -> Path:
        path.write_bytes(b"".join(self.parts))
        return path


class Switches(PerfData):
    """As --off-cpu records at 1000 Hz: event 1 is the clock, and 2 the switches."""

    def __init__(self, callers: Sequence[int] = ()) -> None:
        super().__init__()
        del self.parts[1:]
        fields = 0x1 | 0x2 | 0x4 | 0x80 | 0x10000  # IP, TID, TIME, CPU, IDENTIFIER
        self.cpu = 0
        self.chain = b""
        if callers:
            fields |= 0x20  # CALLCHAIN
            chain = [CHAIN_MARKS[USER], 0x1000, *callers]
            self.chain = struct.pack(f"=Q{len(chain)}Q", len(chain), *chain)
        for number, config, period, flags in ((1, 0, 10**6, 0), (2, 3, 1, CONTEXT_SWITCH)):
            attr = struct.pack("=IIQQQQQ", 1, 64, config, period, fields, 0, SAMPLE_ID_ALL | flags)
            self.record(ATTR, 0, attr.ljust(64, b"\0") + struct.pack("=Q", number))

    def event(self, kind: int, misc: int, pid: int, body: bytes) -> None:
        self.record(kind, misc, body + struct.pack("=iiQQQ", pid, pid, self.time, self.cpu, 2))

    def tick(self, pid: int, event: int = 1) -> None:
        body = struct.pack("=QQiiQQ", event, 0x1000, pid, pid, self.time, self.cpu)
        self.record(SAMPLE, USER, body + self.chain)

    def leave(self, pid: int) -> None:
        self.tick(pid, 2)
        self.event(SWITCH, SWITCH_OUT, pid, b"")

    def arrive(self, pid: int) -> None:
        self.event(SWITCH, 0, pid, b"")


class Schedule(PerfData):
    """As --latency records at 1000 Hz. IDs 1 to 4 are the clock, switches and two wake-ups.

    Time stands still unless it is passed, and `cpu` says where records come from.
    """

    THREADS, FAMILIES, ALL = 1, 2, 3
    ASLEEP, PREEMPTED = 1, 0x100
    FIELDS = {
        "sched_switch": (("prev_pid", 0, 4), ("next_pid", 4, 4), ("prev_state", 8, 8)),
        "sched_wakeup": (("pid", 0, 4), ("target_cpu", 4, 4)),
        "sched_wakeup_new": (("pid", 0, 4), ("target_cpu", 4, 4)),
    }

    def __init__(self, target: int = FAMILIES, tracepoints: bool = True, fmt: str = "") -> None:
        super().__init__()
        del self.parts[1:]
        self.time, self.cpu = 10**9, 0
        fields = 0x1 | 0x2 | 0x4 | 0x40 | 0x80  # IP, TID, TIME, ID, CPU
        notes = int.from_bytes(b"prof\0\0\0\0", "big") | target << 1
        events = [(1, 0, 10**6, fields | 0x20, notes)]
        events += [(2, id, 1, fields | 0x400, 0) for id in (2, 3, 4) if tracepoints]
        events += [] if tracepoints else [(1, 9, 1, fields, 0)]
        for id, (kind, config, period, contents, config2) in enumerate(events, 1):
            attr = (kind, 72, config, period, contents, SAMPLE_ID_ALL, config2, id)
            self.record(ATTR, 0, struct.pack("=IIQQQ8xQ16xQQ", *attr))
        data = b"\x17\x08Dtracing0.6\0" + bytes(6 + 18 + 4) + struct.pack("=I6sI", 1, b"sched", 3)
        for id, (name, members) in enumerate(self.FIELDS.items(), 2):
            text = f"name: {name}\nID: {id}\nformat:\n"
            text += "".join("\tfield:int %s;\toffset:%d;\tsize:%d;\n" % each for each in members)
            text += fmt
            data += struct.pack("=Q", len(text)) + text.encode()
        self.record(TRACING_DATA, 0, struct.pack("=II", len(data), 0))
        self.parts.append(data)

    def record(self, kind: int, misc: int, body: bytes) -> None:
        self.parts.append(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)

    def event(self, kind: int, misc: int, pid: int, body: bytes, id: int = 1) -> None:
        self.record(kind, misc, body + struct.pack("=iiQQQ", pid, pid, self.time, id, self.cpu))

    def mark(self, pid: int, name: str) -> None:
        self.event(COMM, 0, pid, struct.pack("=ii", pid, pid) + padded(name), 2)

    def gap(self) -> None:
        self.event(LOST, 0, 0, struct.pack("=QQ", 2, 0), 2)

    def _sample(self, id: int, pid: int, address: int, mode: int, rest: bytes) -> None:
        start = struct.pack("=QiiQQQ", address, pid, pid, self.time, id, self.cpu)
        self.record(SAMPLE, mode, start + rest)

    def run(self, pid: int, milliseconds: int, *stack: int, mode: int = USER) -> None:
        chain = struct.pack(f"={len(stack) + 2}Q", len(stack) + 1, CHAIN_MARKS[mode], *stack)
        for _ in range(milliseconds):
            self.pass_time(1)
            self._sample(1, pid, stack[0], mode, chain)

    def switch(self, old: int, new: int, state: int = ASLEEP) -> None:
        self._sample(2, old, 0, KERNEL, struct.pack("=IiiQ4x", 20, old, new, state))

    def wake(self, pid: int, cpu: int = 0, id: int = 3) -> None:
        self._sample(id, 0, 0, KERNEL, struct.pack("=Iii4x", 12, pid, cpu))
