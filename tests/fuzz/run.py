"""Runs the fuzzers: each for a share of CPU time, or without --seconds for a fixed set of runs."""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import seeds

ROOT = Path(__file__).resolve().parents[2]
# A hang is caught by CPU time in fuzz.c; -timeout is for one that waits.
LIMITS = ["-timeout=120", "-rss_limit_mb=1024", "-malloc_limit_mb=256", "-close_fd_mask=3"]
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=8:handle_abort=1"}


class Parser(NamedTuple):
    short_runs: int
    least_edges: int  # a harness that reaches fewer is broken, and would pass whatever happens
    longest: int  # input, in bytes
    sources: str  # a pattern for the files whose lines count


PARSERS = {
    "dwarf": Parser(6000, 1000, 32768, r"dwarf/(?!cfi|evaluate)"),
    "elf": Parser(4000, 2500, 32768, r"elf/(image|sym|plt|reloc|layout|debug\.|dem)|unwind/tables"),
    "perf_data": Parser(1500, 2500, 32768, r"event/(file/(?!data_writer)|record_decode)"),
    "pprof": Parser(1500, 2000, 4096, r"report/(import|format/pprof/(read|proto))"),
    "cfi": Parser(40000, 250, 2048, r"dwarf/(cfi|evaluate)"),
    "prologue": Parser(10000, 550, 1024, r"arch/(analyse/|landmarks)"),
    "go": Parser(10000, 300, 8192, r"elf/go/|unwind/goroutine"),
    "probe": Parser(3000, 1200, 256, r"cmd/probe/"),
    "serial": Parser(1000, 120, 4096, r"report/format/serial/(read|parity)"),
    "decode": Parser(1500, 900, 2048, r"cmd/decode/"),
    "kallsyms": Parser(10000, 250, 20000, r"elf/(kernel/kallsyms|perf_map|nearest)|base/lines"),
    "tracepoint": Parser(20000, 150, 2048, r"event/trace/print_fmt"),
    "exidx": Parser(20000, 90, 512, r"arch/exidx"),
}


def write_seeds(names: list[str], prof: Path, with_recordings: bool) -> None:
    seeds.prepare(prof)
    for name in names:
        inputs = seeds.MAKERS[name]()
        if name == "perf_data" and with_recordings:
            inputs = itertools.chain(inputs, seeds.in_every_view(*seeds.recordings(prof)))
        Path("seeds", name).mkdir(parents=True)
        for number, data in enumerate(inputs):
            Path("seeds", name, str(number)).write_bytes(data)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(name: str, build: Path, seconds: int | None) -> bool:
    """Prints a line on how it went. The corpus of a timed run is kept, and grows with the next."""
    corpus = build / "corpus" / name if seconds else Path("corpus", name)
    corpus.mkdir(parents=True, exist_ok=True)
    log, parser, used = build / f"{name}.log", PARSERS[name], 0.0
    words = [build / "find/fuzz", *LIMITS, f"-max_len={parser.longest}", "-print_final_stats=1"]
    words += [f"-artifact_prefix={build}/{name}-", corpus, f"seeds/{name}"]
    words += [] if seconds else ["-seed=1", f"-runs={parser.short_runs}", "-reload=0"]
    with log.open("w") as errors:
        environment = {**os.environ, **SANITIZERS, "PROF_FUZZ": name}
        process = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stderr=errors)
    while process.poll() is None and (used := cpu_seconds(process.pid)) < (seconds or 300):
        time.sleep(0.1)
    stopped = process.poll() is None
    process.send_signal(signal.SIGINT)
    process.wait()
    return judge(name, log, used, stopped or not process.returncode)


def judge(name: str, log: Path, used: float, ended_well: bool) -> bool:
    text = log.read_text(errors="replace")
    runs = (re.findall(r"executed_units: (\d+)", text) or ["0"])[-1]
    edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=0)
    verdict = "ok"
    if re.search("ERROR|runtime error", text) or not ended_well:
        verdict = "\n".join(["FAULT", *text.splitlines()[-80:], f"The whole log is {log}"])
    elif edges < PARSERS[name].least_edges:
        verdict = f"SHALLOW: {edges} edges; the seeds no longer get into the parser"
    sys.stdout.write(f"{name:<11} {used:4.0f} s {runs:>9} runs  {verdict}\n")
    sys.stdout.flush()
    return verdict == "ok"


def count_lines(name: str, build: Path) -> dict[str, tuple[int, int]]:
    """For each source file, how many lines the corpus reaches, and how many it has."""
    program, raw, merged = build / "count/fuzz", build / f"{name}.profraw", build / f"{name}.counts"
    subprocess.run(
        [program, "-runs=0", build / "corpus" / name, f"seeds/{name}"],
        env={**os.environ, "PROF_FUZZ": name, "LLVM_PROFILE_FILE": str(raw)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    seeds.run("llvm-profdata", "merge", raw, "-o", merged)
    summary = seeds.run("llvm-cov", "export", "-summary-only", program, f"-instr-profile={merged}")
    return {
        os.path.relpath(file["filename"], ROOT): (lines["covered"], lines["count"])
        for file in json.loads(summary)["data"][0]["files"]
        if (lines := file["summary"]["lines"]) and file["filename"].endswith(".c")
    }


def print_coverage(name: str, build: Path) -> None:
    files = count_lines(name, build)
    own = [lines for path, lines in files.items() if re.match(PARSERS[name].sources, path)]
    reached, total = map(sum, zip(*own))
    print(f"{name:<11} {100 * reached / total:5.1f}% of {total} lines", flush=True)


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--prof", type=Path, required=True)
    options.add_argument("--build", type=Path, required=True)
    options.add_argument("--seconds", type=int)
    options.add_argument("words", nargs="*", help="run only the harnesses with one in their name")
    given = options.parse_args()
    build, prof = given.build.resolve(), given.prof.resolve()
    names = [name for name in PARSERS if any(word in name for word in given.words or [""])]
    if not names:
        options.error(f"the harnesses are {' '.join(PARSERS)}")
    shutil.rmtree(build / "files", ignore_errors=True)
    (build / "files").mkdir()
    os.chdir(build / "files")
    write_seeds(names, prof, bool(given.seconds))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if not all(list(pool.map(lambda name: fuzz(name, build, given.seconds), names))):
            return 1
    for name in names if given.seconds else ():
        print_coverage(name, build)
    return 0


if __name__ == "__main__":
    sys.exit(main())
