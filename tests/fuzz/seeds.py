"""The first inputs of each harness. All are made anew in the current folder, where it then runs."""

from __future__ import annotations

import base64
import gzip
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import elf_seeds
from elf_seeds import PROGRAMS, Elf, build, run, seed

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from decoded import Symbols
from perf_data import ATTR, COMPRESSED, COMPRESSED2, KERNEL, SAMPLE, USER, PerfData, Schedule

VIEWS = 14  # the ways in which captures.c shows a capture
KERNEL_TEXT = 0xFFFFFFFF81000000
KALLSYMS = b"""0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000000 T _stext
ffffffff81000040 t do_work
ffffffff81000080 W weak_work\r
ffffffff81000090 t $x
ffffffff81000100 T _etext
ffffffff81000140 D data
ffffffff81000180 t module_work\t[module]
ffffffff810001c0 t bpf_prog_1\t[bpf]
"""
PERF_MAP = b"1000 40 LazyCompile:*work app.js:1\n0x1040 0x80 other\n1020 10 later\r\n"
FORMAT = b"""name: example
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:char comm[8];\toffset:8;\tsize:8;\tsigned:0;
\tfield:int pid;\toffset:16;\tsize:4;\tsigned:1;
\tfield:void * at;\toffset:24;\tsize:8;\tsigned:0;
\tfield:__data_loc char[] path;\toffset:20;\tsize:4;\tsigned:0;
\tfield:__rel_loc u8[] raw;\toffset:20;\tsize:4;\tsigned:0;

print fmt: "%8s \\"%03d\\" %#lx %pS %s%%", \
REC->comm, REC->pid, (long)REC->at, REC->at, __get_str(path)
"""
RAW = struct.pack("<Q8siHHQ4s", 7, b"init", -1, 32, 4, KERNEL_TEXT, b"/bin")
LOGS = (
    "[    0.000000] Linux version 6.1.0-test (who@where) (cc) #7\r\nRIP: 0010:{name}\r\n",
    "Not tainted 6.1.0-test #7\nWARNING: at a.c:1 {name}\nCall Trace:\n ? {name} (P)\n {start}\n",
    "Tainted: G 6.1 #7 {id}\n[<{pc:08x}>] (f) from [<{pc:08x}>] ({name} [module])\r",
    "\x1b[0m{name} [module {id}]\n---[ end ]---\nmain+0x1/0x99\nKernel command line: nokaslr\n",
    "pc : {pc:016x} lr : ffffffff81000048\nCall trace:\n 0x{pc:08x}\nKernel Offset: 0x0 from\n",
    "a[1]: segfault ip {pc:x} in vmlinux[401000+1000]\nCode: 00 <c3> 00\nra = {pc:08x}\n",
    "a[1]: segfault ip 401010 in vmlinux[1010,401000+1000]\n",
)
TRACING_DATA = 66
DEFERRED, DEFERRED_MARK = 22, 2**64 - 640
SPECS = """typed typed:3 typed:2-5 typed@main.c:1+4 main.c:30 net/util.c:1-9 typed+0x10 *send !_*
typed%return tiny.isra.0 typed@probed/main.c"""
DEFINITIONS = (
    "group:name=typed packet->length mode:u8 text=words[1]:string number->whole",
    "typed%return $retval:x32",
    "main.c:30 $vars $params %ax +8(%sp):s64 @sink \\1",
    "main packet.length argv[0][1] &number",
)


def prepare(prof: Path) -> None:
    """Writes the files that inputs refer to."""
    shutil.copy(build("gcc -g", probed=True), "probed")
    shutil.copy(build("gcc -g -gpubnames"), "program")
    Path("kallsyms").write_bytes(KALLSYMS)
    Path("tmp").mkdir()
    Path("tmp/perf-2.map").write_bytes(PERF_MAP)
    text, data = Elf(Path("program"))[".text"], PerfData()
    data.machine("x86_64")
    data.kernel(KERNEL_TEXT)
    data.map(-1, KERNEL_TEXT + 0x180, 0x40, "/lib/modules/6.1/module.ko")
    data.exec(1, "first")
    data.map(1, 0x400000, 0x4000, "/program")
    data.fork(2, 1)
    data.map(2, 0x1000, 0x1000, "//anon")
    for i in range(6):
        code = 0x400000 + text.offset + i * len(text.data) // 6
        data.sample(1 + i % 2, code, [code + 9, 0x1010], cpu=i % 2)
        data.sample(1, KERNEL_TEXT + 0x50 * i, [KERNEL_TEXT + 0x48], mode=KERNEL)
        data.end_round()
    data.lost(3)
    data.throttle()
    data.exit(2)
    data.save()
    data.compress(COMPRESSED2, 200)
    data.save(Path("packed.data"))
    common = (prof, "report", "-q", "--symfs", ".", "--kallsyms", "kallsyms", "--inline")
    quietly(*common, "--serial", "-o", "console.log")
    quietly(*common, "--format", "pprof", "-s", "pid,cpu,srcline", "-o", "profile.pb.gz")
    Path("profile.pb").write_bytes(gzip.decompress(Path("profile.pb.gz").read_bytes()))
    waits = schedule().save(Path("waits.data"))
    quietly(*common, "-i", waits, "--format", "pprof", "-o", "waits.gz")
    Path("profile.pb.waits").write_bytes(gzip.decompress(Path("waits.gz").read_bytes()))


def schedule() -> Schedule:
    """Waits for a CPU, as --latency records them."""
    data = Schedule()
    data.kernel(KERNEL_TEXT)
    data.mark(1, "first")
    data.fork(2, 1)
    data.wake(2, id=4)
    data.switch(1, 3, data.PREEMPTED)
    data.run(3, 3, KERNEL_TEXT + 0x50, KERNEL_TEXT + 0x88, mode=KERNEL)
    data.lost(1)
    data.switch(3, 2)
    data.exit(2)
    data.gap()
    data.wake(1)
    data.run(0, 2, KERNEL_TEXT + 0x50, mode=KERNEL)
    return data


def quietly(*words: str | Path) -> bool:
    return not subprocess.run(words, capture_output=True, check=False).returncode


def recordings(prof: Path) -> Iterator[bytes]:
    """Real ones, by prof and by perf. They differ from run to run, so CI goes without."""
    workload = Path("workload").resolve()
    run("gcc", "-O2", "-g", PROGRAMS / "split.c", "-o", workload)
    copy = Path(workload.parent.relative_to("/"))
    copy.mkdir(parents=True)
    shutil.copy(workload, copy)
    command = ("--", "timeout", "0.1", workload)
    for tool in (prof, "record"), ("perf", "record", "--no-bpf-event", "-N"):
        for flags in "-gF99", "-F99 --call-graph dwarf,256", "-e sched:sched_switch", "--off-cpu":
            for output in "recorded", "-":
                Path("recorded").unlink(missing_ok=True)
                words = ("unshare", "-m", *tool, *flags.split(), "-o", output)
                piped = subprocess.run((*words, *command), capture_output=True, check=False).stdout
                yield Path("recorded").read_bytes() if Path("recorded").exists() else piped


def rich_recording() -> bytes:
    """One sample of a tracepoint, with its format, its fields, registers and a stack."""
    data, code = PerfData(), 0x400000 + Elf(Path("program"))[".text"].offset
    del data.parts[1:]
    attr = struct.pack("=IIQQQQQ32xQI4xQ", 2, 96, 7, 1, 0x35A7, 0, 1 << 18, 0x1C0, 32, 1)
    data.record(ATTR, 0, attr)
    formats = b"\x17\x08Dtracing0.6\0" + bytes(6 + 18 + 4) + struct.pack("=I2sI", 1, b"s", 1)
    formats += struct.pack("=Q", len(FORMAT)) + FORMAT
    data.record(TRACING_DATA, 0, struct.pack("=II", len(formats), 0))
    data.parts.append(formats)
    data.machine("x86_64")
    data.map(1, 0x400000, 0x4000, "/program")
    fields = struct.pack("=QiiQQQQI36s", code, 1, 1, data.time, 0, 1, 0, 36, RAW)
    state = struct.pack("=10Q", 2, 0x7010, 0x7000, code, 32, *[code + 40] * 4, 32)
    data.record(SAMPLE, USER, fields + state)
    return b"".join(data.parts)


def mixed_recording() -> bytes:
    """What older and newer perf add: a group's counts, deferred frames and compressed records."""
    data, code = PerfData(), 0x400000 + Elf(Path("program"))[".text"].offset
    del data.parts[1:]
    fields, counts = 0x1 | 0x2 | 0x4 | 0x10 | 0x20 | 0x40, 0x4 | 0x8
    for number in 1, 2:
        attr = struct.pack("=IIQQQQQ16xQ", 1, 64, number, 1, fields, counts, 1 << 18, number)
        data.record(ATTR, 0, attr)
    start = len(data.parts)
    for i in range(1, 4):
        sample = (code, 1, 1, data.time, 1, 2, 10 * i, 1, 7 * i, 2, 2, DEFERRED_MARK, i)
        data.record(SAMPLE, USER, struct.pack("=Qii10Q", *sample))
        data.record(DEFERRED, USER, struct.pack("=4QiiQQ", i, 2, code, code + 9, 1, 1, data.time, 1))
    Path("records").write_bytes(b"".join(data.parts[start:]))
    data.piece(COMPRESSED, run("zstd", "-c", "--no-check", "records"))
    return b"".join(data.parts)


def perf_data() -> Iterator[bytes]:
    written = (Path(name).read_bytes() for name in ("perf.data", "packed.data", "waits.data"))
    return in_every_view(*written, rich_recording(), mixed_recording())


def in_every_view(*files: bytes) -> Iterator[bytes]:
    return (seed(bytes([view]), {0: file}) for file in files for view in range(VIEWS) if file)


def serial() -> Iterator[bytes]:
    log = Path("console.log").read_bytes()
    marked = re.sub(rb"(?<=P1:)\S+", lambda line: b"\xff" + base64.b64decode(line[0])[:-3], log)
    lines = log.splitlines(keepends=True)
    lines[3] = lines[3][:30] + b"[    1.234567] eth0: up\r\n\x1b[0m" + lines[3][30:]
    for text in marked, b"".join(lines), b"".join(lines[:4] + lines[6:]):
        yield seed(b"\0", {0: text})


def decode() -> Iterator[bytes]:
    Path("root").mkdir()
    sources = (PROGRAMS / "oops.c", PROGRAMS / "kernel_parts.c")
    run("gcc", "-Os", "-g", "-no-pie", "-DPART=1", *sources, "-o", "root/vmlinux")
    run("gcc", "-Os", "-g", "-c", sources[0], "-o", "root/module.ko")
    symbols = Symbols(run("nm", "-n", "root/vmlinux").decode())
    pc = symbols.starts["crash_outer"][0] + 5
    start = symbols.text(symbols.starts["follows_call"][0])
    for log in LOGS:
        text = log.format(pc=pc, name=symbols.text(pc), start=start, id="5a" * 20)
        yield from (seed(bytes([choice]), {0: text.encode()}) for choice in range(2))


def kallsyms() -> Iterator[bytes]:
    yield seed(struct.pack("<BQH", 0, KERNEL_TEXT, 0x20), {0: KALLSYMS})
    yield seed(struct.pack("<BQH", 1, 0x1000, 0x10), {0: PERF_MAP})


def probe() -> Iterator[bytes]:
    for spec in (*SPECS.split(), *DEFINITIONS):
        yield from (seed(bytes([action]), {0: spec.encode()}) for action in range(5))


def tracepoint() -> Iterator[bytes]:
    for text in FORMAT, FORMAT.partition(b"print")[0]:
        yield seed(b"\0", {0: text, 1: RAW})


MAKERS: dict[str, Callable[[], Iterator[bytes]]] = {
    "dwarf": elf_seeds.dwarf,
    "cfi": elf_seeds.cfi,
    "exidx": elf_seeds.exidx,
    "prologue": elf_seeds.prologue,
    "elf": elf_seeds.elf,
    "go": elf_seeds.go,
    "kallsyms": kallsyms,
    "perf_data": perf_data,
    "pprof": lambda: in_every_view(*(path.read_bytes() for path in Path().glob("profile.pb*"))),
    "serial": serial,
    "decode": decode,
    "probe": probe,
    "tracepoint": tracepoint,
}
