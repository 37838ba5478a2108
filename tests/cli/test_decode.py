"""`prof decode` on logs in each kernel's format, against llvm-symbolizer."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import decoded
from support import LAYOUTS, PROF, PROGRAMS, Case, build, new_folder, prof, run

TARGETS = {
    "x86_64": ("x86_64-linux-gnu", 0xFFFFFFFF81000000),
    "i386": ("i386-linux-gnu", 0xC1000000),
    "arm": ("armv7-linux-gnueabihf", 0xC0008000),
    "arm64": ("aarch64-linux-gnu", 0xFFFF800008000000),
    "mips": ("mips-linux-gnu", 0x80100000),
    "riscv": ("riscv64-linux-gnu -mcmodel=medany -mno-relax", 0xFFFFFFFF80000000),
    "powerpc": ("powerpc-linux-gnu", 0xC0000000),
}

# After a line's "|" come the addresses whose lines it gets. P is an exact pc and R a return
# address; {P} is the address, and {p} its symbol.
FORMATS = {
    "x86_64": """
        RIP: 0010:{p}|P
        Call Trace:
         <TASK>
         ? {p}|P
         {r}|R
        RIP: 0033:0x47fbe9
        IP: [<{P}>] {p}|P
        RIP: 0010:[<{P}>]  [<{P}>] {p}|P
         <EOI>  [<{R}>] ? {r}|R
        [<0>] {r}|R""",
    "i386": """
        EIP: {p}|P
        EIP is at {p}|P
         [<{R}>] {r}|R
        EIP: [<{P}>] {p} SS:ESP 0068:c03dfda8|P""",
    "arm": """
        PC is at {p}|P
        LR is at {r}|R
        pc : [<{P}>]    lr : [<{R}>]    psr: 60020013
        sp : d0959e90  ip : {P}  fp : 00e291e0
         crash_inner from {r}|R
        [<{P}>] (crash_inner) from [<{R}>] ({r})|R
        [<{P}>] ({p}) from [<{R}>] ({r})|R""",
    "arm64": """
        pc : {p}|P
        lr : {r}|R
        Call trace:
         {p}|P
         {r}|R
         {p} (P)|P
         {r} (L)|R
        [<{R}>] {r}|R""",
    "mips": """
        epc   : {P} {p}|P
        ra    : {R} {r}|R
        Call Trace:
        [<{P}>] {p}|P
        [<{R}>] {r}|R""",
    "riscv": """
        epc : {p}|P
         ra : {r}|R
        epc : {P} ra : {R} sp : ff20000010a97e80
        [<{P}>] {p}|P
        [<{R}>] {r}|R""",
    "powerpc": """
        NIP [{P}] {p}|P
        LR [{R}] {r}|R
        Call Trace:
        [cf831dc0] [{R}] {r} (unreliable)|R
        --- interrupt: 700 at {p}|P
        --- Exception: 501 at {p}|P
            LR = {r}|R""",
}
WITHOUT_KALLSYMS = {
    "x86_64": "RIP: 0010:0x{P}|P\nCall Trace:\n ? 0x{R}|R\n 0x{R}|R\nCR2: 0x{R}",
    "arm": """
        PC is at 0x{P}|P
        LR is at 0x{R}|R
        pc : [<{P}>]    lr : [<{R}>]    psr: 60020013
        Function entered at [<{P}>] from [<{R}>]|R""",
    "arm64": "pc : {P}|P\nlr : {R}|R\nCall trace:\n 0x{P}|P\n 0x{R}|R",
    "mips": """
        epc   : {P} 0x{P}|P
        Stack : {R} {R}
        Call Trace:
        [<{P}>] 0x{P}|P
        [<{R}>] [<00000000>] [<{R}>]|RR""",
    "riscv": "epc : {P} ra : {R} sp : ff20000010a97e80|PR\n[<{R}>] 0x{R}|R",
    "powerpc": "NIP [{P}] 0x{P}|P\nCall Trace:\n[{P}] [{R}] 0x{R} (unreliable)|R",
}
SEGFAULTS = (
    "oops[85]: segfault at 0 ip {P} sp 00007ffc8ff07e38 error 6 in oops[{map}] likely on CPU 0|P",
    "oops[85]: segfault at 0 ip {P} sp 00007ffc8ff07e38 error 6 in oops[{offset},{map}]|P",
    "traps: oops[85] general protection fault ip:{short} sp:7ffc8ff07e38 error:0 in oops[{map}]|P",
    "epc = {P} in oops[{map}]|P\nra  = {R} in oops[{map}]|R",
    "oops[85]: segfault (11) at 0 nip {short} lr {R} code 1 in oops[{map}]|PR",
    "oops[85]: unhandled exception: level 2 fault in oops[{map}]\n-\npc : {P}|P\nlr : {R}|R",
    "oops[85]: unhandled signal 11 code 0x1 at 0x0 in oops[{map}]\nepc : {P} ra : {R} sp : 0|PR",
)


class Code:
    """A file with two addresses, each of which has another line than the byte before it."""

    def __init__(self, path):
        self.path = path
        self.listing = run("nm", "-n", path).stdout
        self.symbols = decoded.Symbols(self.listing)
        starts = [self.symbols.starts[name][0] for name in ("crash_inner", "crash_outer")]
        functions = [range(start, start + self.symbols.size(start)) for start in starts]
        self.lines = decoded.symbolize(path, [at for function in functions for at in function])
        self.pc, self.link = (next(filter(self.is_edge, function[1:])) for function in functions)

    def is_edge(self, address):
        before, here = self.lines[address - 1], self.lines[address]
        return before != here and before[0].line and here[0].line

    def log(self, template, shift=0, **more):
        """The text, and the frames that each of its lines should get."""
        digits = 16 if self.path.read_bytes()[4] == 2 else 8
        values = {"p": self.symbols.text(self.pc), "r": self.symbols.text(self.link), **more}
        values |= {"P": f"{self.pc + shift:0{digits}x}", "R": f"{self.link + shift:0{digits}x}"}
        wanted = {"P": self.lines[self.pc], "R": self.lines[self.link - 1]}
        lines = re.sub(r"\n {8}", "\n", template).strip("\n").format(**values).split("\n")
        return [
            (f"[    1.000000] {text}", [frame for mark in marks for frame in wanted[mark]])
            for text, _, marks in (line.partition("|") for line in lines)
        ]


@functools.cache
def kernel(target="x86_64", *flags):
    triplet, start = TARGETS[target]
    folder = new_folder()
    for part in 1, 2:
        (folder / f"{part}.c").write_text(f'#define PART {part}\n#include "kernel_parts.c"\n')
    words = ["clang", *f"--target={triplet} -Os -g -fno-pic -nostdlib -static".split(), *flags]
    words += ["-fuse-ld=lld", f"-Wl,-Ttext={start:#x},-e,main,--build-id=sha1", f"-I{PROGRAMS}"]
    words += {"x86_64": ["-mcmodel=kernel"], "mips": ["-mno-abicalls"]}.get(target, [])
    run(*words, PROGRAMS / "oops.c", "1.c", "2.c", "-o", "vmlinux", cwd=folder)
    return Code(folder / "vmlinux")


def text_of(log):
    return "".join(f"{line}\n" for line, _ in log)


def bare(log):
    return [(line, []) for line, _ in log]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


class Decoding(Case):
    def assert_decodes(self, log, *options, warning=None):
        result = prof("decode", *options, input=text_of(log).encode())
        self.assertEqual(decoded.parse(result.stdout), log)
        if warning:
            self.assert_error(result, warning)
        else:
            self.assertEqual(result.stderr, "")


class Kernels(Decoding):
    def test_each_targets_formats(self):
        for target, template in FORMATS.items():
            with self.subTest(target):
                self.assert_decodes(kernel(target).log(template), "-k", kernel(target).path)

    def test_bare_addresses_of_a_kernel_without_kallsyms(self):
        for target, template in WITHOUT_KALLSYMS.items():
            with self.subTest(target):
                self.assert_decodes(kernel(target).log(template), "-k", kernel(target).path)

    def test_a_system_map_names_bare_addresses(self):
        code = kernel("mips")
        log, name = text_of(code.log("[<{R}>]")), code.symbols.text(code.link).partition("/")[0]
        for prefix in "", "ffffffff":
            Path("System.map").write_text(re.sub(r"(?m)^(?=8)", prefix, code.listing))
            result = prof("decode", "--kallsyms", "System.map", input=log.encode())
            self.assertEqual(result.stdout, f"{log}    => {name}\n")

    def test_a_kernel_that_can_move_needs_its_offset(self):
        code, trace = kernel("arm64", "-DKASLR"), "Call trace:\n 0x{R}|R\n"
        offset = "Kernel Offset: 0x2600000 from 0xffff800008000000\n"
        for template in trace + offset, offset + trace, "[<{R}>] {r}|R\n" + trace:
            self.assert_decodes(code.log(template, 0x2600000), "-k", code.path)
        for template in trace + "Kernel Offset: disabled", "Kernel command line: nokaslr\n" + trace:
            self.assert_decodes(code.log(template), "-k", code.path)
        self.assert_decodes(bare(code.log(trace)), "-k", code.path, warning="Kernel Offset")

    def test_an_offset_holds_for_its_own_boot_only(self):
        code, trace = kernel("arm64", "-DKASLR"), "Call trace:\n 0x{R}|R\n"
        panic = code.log(trace + "Kernel Offset: disabled")
        earlier = [(line.replace("  1.", "999."), []) for line, _ in code.log(trace)]
        log = earlier + panic + bare(code.log(trace))
        self.assert_decodes(log, "-k", code.path, warning="Kernel Offset")

    def test_a_call_that_ends_a_function_is_not_taken_for_the_next(self):
        code = kernel("arm64")
        after, planted = (code.symbols.starts[name][0] for name in ("follows_call", "namesake"))
        lines = decoded.symbolize(code.path, [after - 1, planted])
        self.assertEqual(lines[after - 1][-1].function, "ends_in_call")
        log = code.log("Call trace:\n {r}|R")
        log += [(code.symbols.text(after), lines[after - 1])]
        log += [(code.symbols.text(planted), lines[planted])]
        self.assert_decodes(log, "-k", code.path)

    def test_a_pointer_on_the_stack_is_not_taken_for_the_function_before_it(self):
        code = kernel("x86_64", "-falign-functions=1")
        for name, back in ("follows_call", 1), ("el1h_64_irq", 0):
            start = code.symbols.starts[name][0]
            before, size = re.findall(r"(.*)\+.*/(.*)", code.symbols.text(start - 1))[0]
            lines = decoded.symbolize(code.path, [start - back])[start - back]
            self.assert_decodes([(f" ? {before}+{size}/{size}", lines)], "-k", code.path)

    def test_an_interrupted_frame_is_exact(self):
        code = kernel("arm64")
        entry = code.symbols.starts["el1h_64_irq"][0] + 4
        log = [(code.symbols.text(entry), decoded.symbolize(code.path, [entry - 1])[entry - 1])]
        self.assert_decodes(log + code.log(" {p}|P\n {r}|R"), "-k", code.path)

    def test_static_functions_of_one_name_never_get_the_others_line(self):
        code = kernel("arm64")
        for name, form in ("namesake", "{1}"), ("twin", "[<{0:x}>] {1}"):
            addresses = [start + 4 for start in code.symbols.starts[name]]
            lines = decoded.symbolize(code.path, [at - 1 for at in addresses])
            self.assertNotEqual(*lines.values())
            texts = [form.format(at + 0x200000, code.symbols.text(at)) for at in addresses]
            self.assert_decodes(list(zip(texts, lines.values())), "-k", code.path)
        log = [(code.symbols.text(at), []) for at in addresses]
        self.assert_decodes(log, "-k", code.path, warning="twin: several functions")

    def test_one_wrong_size_refutes_the_whole_boot(self):
        code = kernel()
        log = bare(code.log("RIP: {p}\n---[ end trace ]---\n crash_outer+0x4/0x999"))
        log += code.log("Linux version 6.1.0-test (who@where) (cc) #7 SMP Monday\n {r}|R")
        self.assert_decodes(log, "-k", code.path, warning="another build")

    def test_a_cut_line_refutes_nothing(self):
        code = kernel()
        cut = code.symbols.text(code.pc)[:-1]
        self.assert_decodes(code.log(f" {cut}\n outer+0x4/0x999\n {{r}}|R"), "-k", code.path)

    def test_a_version_or_a_build_id_tells_too(self):
        code, report = kernel(), "CPU: 0 PID: 1 Comm: sh Not tainted"
        for line, fits in (
            (f"{report} 6.1.0-test #7", True),
            (f"{report} 6.1.0-test #70", False),
            (f"{report} 6.1.0 #7", False),
            ("      Tainted: G        W  (6.1.0-test #8)", False),
            (f"{report} 6.1.0-test #7 PREEMPT(full) {build_id(code.path)}", True),
            (f"{report} 6.1.0-test #7 {'5a' * 20}", False),
            ("Linux version 6.1.0-test (who@where) (cc) #7 SMP Friday", False),
        ):
            with self.subTest(line):
                log, warning = code.log(line + "\n {r}|R"), None if fits else "another build"
                self.assert_decodes(log if fits else bare(log), "-k", code.path, warning=warning)

    def test_vmlinux_is_found_by_its_release(self):
        os.mkdir("boot")
        shutil.copy(kernel().path, "boot/vmlinux-6.1.0-test")
        self.assert_decodes(kernel().log("Not tainted 6.1.0-test #7\n {r}|R"), "--symfs", ".")
        self.assert_decodes(bare(kernel().log(" {r}\n {r}")), warning="-k VMLINUX")


class Modules(Decoding):
    def setUp(self):
        super().setUp()
        # With one section of code, LLVM's addresses are offsets in it.
        flags = "-Os -g -c -Dsection(name)= -fno-reorder-functions"
        run("gcc", *flags.split(), PROGRAMS / "oops.c")
        run("ld", "-r", "--build-id", "oops.o", "-o", "my-test.ko")
        run("objcopy", "-N", "sink", "-N", "nowhere", "my-test.ko")
        self.code = Code(Path("my-test.ko"))

    def test_frames_in_a_module(self):
        template = "RIP: 0010:{p} [my_test]|P\n {r} [my_test {id}]|R"
        self.assert_decodes(self.code.log(template, id=build_id("my-test.ko")), "--debug-dir", ".")

    def test_another_build_costs_only_its_own_report(self):
        good = self.code.log(" {r} [my_test]|R\n---[ end trace ]---")
        log = good + bare(self.code.log(" {r} [my_test]\n crash_inner+0x1/0x999 [my_test]"))
        log += self.code.log("---[ end trace ]---") + good
        self.assert_decodes(log, "--debug-dir", ".", warning="my_test: the file at hand")
        log = bare(self.code.log(f" {{r}} [my_test {'5a' * 20}]"))
        self.assert_decodes(log, "--debug-dir", ".", warning="another build")


class Programs(Decoding):
    def segfault(self, template, *flags, page=4096):
        """As the kernel reports the program, whose file is put below the current folder."""
        code = Code(build("oops.c", "-Os", "-g", *flags))
        os.makedirs("opt/bin", exist_ok=True)
        shutil.copy(code.path, "opt/bin")
        headers = run("readelf", "-lW", code.path).stdout
        fields = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) .*R E", headers).groups()
        offset, address, size = (int(field, 16) for field in fields)
        base = 0x55D0C0000000 if "DYN (" in headers else 0
        start, end = address & -page, (address + size + page - 1) & -page
        self.pc_offset = code.pc - address + offset
        more = {"map": f"{base + start:x}+{end - start:x}", "short": f"{base + code.pc:x}"}
        return code.log(template, base, offset=f"{self.pc_offset:x}", **more)

    def test_each_targets_lines(self):
        self.assert_decodes(self.segfault("\n".join(SEGFAULTS)), "--symfs", ".")

    def test_each_layout_and_page_size(self):
        template = "\n".join(SEGFAULTS[:2])
        for flag in (*LAYOUTS, "-no-pie"):
            with self.subTest(flag):
                self.assert_decodes(self.segfault(template, flag), "--symfs", ".")
        log = self.segfault(template, "-Wl,-z,max-page-size=65536", page=65536)
        self.assert_decodes(log, "--symfs", ".")

    def test_the_mappings_size_and_the_code_tell_another_build(self):
        log = self.segfault(SEGFAULTS[0])
        code = Path("opt/bin/oops").read_bytes()[self.pc_offset - 8:].hex(" ").split()
        right = f"Code: {' '.join(code[:8])} <{code[8]}> {' '.join(code[9:16])}"
        self.assert_decodes(log + [(right, [])], "--symfs", ".")
        larger = [(log[0][0].replace("+1000]", "+2000]"), [])]
        for wrong in bare(log) + [(right.replace("> ", "> 0f 0b "), [])], larger:
            self.assert_decodes(wrong, "--symfs", ".", warning="another build")

    def test_two_builds_of_one_name_are_not_chosen_between(self):
        log = self.segfault(SEGFAULTS[0])
        shutil.copy(build("oops.c", "-g"), ".")
        self.assert_decodes(bare(log), "--symfs", ".", warning="there are several")


class Copying(Case):
    def decode(self, log):
        return prof("decode", "-k", kernel().path, input=log, text=False).stdout

    def test_other_text_is_left_alone(self):
        start = kernel().symbols.text(kernel().symbols.starts["crash_inner"][0])
        log = f"initcall {start} returned 0\nat {kernel().pc:#x}\n".encode()
        log += bytes(range(256)) + b"x" * 70000 + b" \t\r\r\n\x1b[0m\n\nno end"
        self.assertEqual(self.decode(log), log)

    def test_logs_as_terminals_and_loggers_save_them(self):
        line = text_of(kernel().log(" {r}"))
        whole = self.decode(line.encode()).decode()
        self.assertIn("=> crash_outer", whole)
        for name, change in {
            "CR LF": lambda text: text.replace("\n", "\r\n").encode(),
            "CR": lambda text: text.replace("\n", "\r").encode(),
            "no end": lambda text: text.rstrip().encode(),
            "colour": lambda text: text.replace("]  crash_", "] \x1b[31mcrash\x1b[0m_").encode(),
            "syslog": lambda text: f"Oct 16 15:02:13 box kernel: {text}".encode(),
            "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
            "UTF-16BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.decode(change(line)), change(whole))

    def test_no_break_spaces_are_spaces(self):
        [(line, frames)] = kernel().log("pc : {p}|P")
        line = line.replace(" ", "\xa0")
        self.assertEqual(decoded.parse(self.decode(line.encode()).decode()), [(line, frames)])

    def test_a_pipe_is_answered_while_it_is_open(self):
        process = self.start(PROF, "decode", "-k", kernel().path, stdin=subprocess.PIPE)
        process.stdin.write("login: ")
        process.stdin.flush()
        self.assertEqual(process.stdout.read(7), "login: ")
        process.stdin.write(text_of(kernel().log(" {r}")))
        process.stdin.flush()
        process.stdout.readline()
        self.assertIn("=> crash_outer", process.stdout.readline())

    def test_a_log_that_cannot_be_read(self):
        self.assert_error(prof("decode", "absent", status=1), "absent: No such file")
        self.assert_error(prof("decode", ".", status=1), "directory")
        self.assert_error(prof("decode", "a", "b", status=2), "one log")
