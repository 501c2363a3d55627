"""Runs the corpus in data_races/ under `reprise races`, ThreadSanitizer and Helgrind, and compares them.

Reprise has found a race if a report has both its stacks on lines that are marked for the case. The others
have if they report anything. It exits 1 if Reprise reports a race in a correct case.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence, Union

CORPUS = Path(__file__).resolve().parent / "data_races"
COMPILERS = {".c": ["gcc", "clang"], ".cpp": ["g++", "clang++"], ".rs": ["rustc"]}
LEVELS = ["0", "2"]
PATIENCE = 120
FOUND = 66

# By tool, by whether the case is racy, and by verdict.
Counts = Counter[tuple[str, bool, bool]]


class Build(NamedTuple):
    source: Path
    compiler: str
    level: str

    def __str__(self) -> str:
        return f"{self.source.name} {self.compiler} -O{self.level}"


def run(work: Path, *command: Union[str, Path]) -> "subprocess.CompletedProcess[str]":
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "_RR_TRACE_DIR": str(work / "traces"),
                   "REPRISE_STATES_MIB": "0",
                   "TSAN_OPTIONS": f"ignore_noninstrumented_modules={int('openmp' in str(command))}"}
    return subprocess.run(command, cwd=work, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", timeout=PATIENCE)


def cases_of(source: Path) -> list[str]:
    pattern = r'"(\w+)" =>' if source.suffix == ".rs" else r"^CASE\((\w+)\)"
    return re.findall(pattern, source.read_text(), re.M)


def compile_program(work: Path, build: Build, *extra: str) -> Optional[Path]:
    program = work / f"{build.source.stem}-{build.compiler}-{build.level}{''.join(extra)}"
    flags = ["--edition=2021", f"-Copt-level={build.level}"] if build.compiler == "rustc" else [
        f"-O{build.level}", "-pthread", *(["-std=c++20"] if build.source.suffix == ".cpp" else []),
        *(["-fopenmp"] if build.source.stem == "openmp" else [])]
    done = run(work, build.compiler, "-g", *flags, *extra, build.source, "-o", program)
    return program if done.returncode == 0 else None


def ask_reprise(work: Path, reprise: Path, build: Build, program: Path, case: str) -> bool:
    """For a racy case, whether the race was found; for a correct one, whether any was."""
    shutil.rmtree(work / "trace", ignore_errors=True)
    run(work, reprise, "record", "-o", "trace", program, case).check_returncode()
    done = run(work, reprise, "races", "--json", "trace")
    if done.returncode not in (0, 1):
        sys.exit(f"{build} {case}: {done.stderr}")
    rows = json.loads(done.stdout)
    lines = build.source.read_text().splitlines()
    marked = {(str(build.source), number) for number, line in enumerate(lines, 1)
              if re.search(rf"/\*( racy_\w+)* {case} ", line)}
    return any(not marked or all(any((frame["file"], frame["line"]) in marked for frame in access["stack"])
                                 for access in row["accesses"]) for row in rows)


def ask_others(work: Path, program: Path, sanitized: Optional[Path], case: str) -> Iterator[tuple[str, bool]]:
    if sanitized is not None:
        done = run(work, "setarch", "-R", sanitized, case)
        if done.returncode in (0, FOUND) and "DEADLYSIGNAL" not in done.stderr:
            yield "ThreadSanitizer", "data race" in done.stderr
    if shutil.which("valgrind"):
        done = run(work, "valgrind", "--tool=helgrind", "--fair-sched=yes", program, case)
        if "ERROR SUMMARY" in done.stderr:
            yield "Helgrind", "Possible data race" in done.stderr


def builds(pattern: str) -> Iterator[Build]:
    for source in sorted(CORPUS.iterdir()):
        for compiler in filter(shutil.which, COMPILERS.get(source.suffix, [])):
            yield from (build for build in (Build(source, compiler, level) for level in LEVELS)
                        if re.search(pattern, str(build)))


def measure(work: Path, options: argparse.Namespace, build: Build, counts: Counts) -> None:
    program = compile_program(work, build, *options.flag)
    if program is None:
        print(f"{build}: does not compile here, and is left out")
        return
    # Only clang's OpenMP runtime tells ThreadSanitizer what it does, and stable Rust has no sanitizers.
    can_sanitize = not options.alone and not re.search("rustc|openmp.c gcc", str(build))
    sanitized = compile_program(work, build, "-fsanitize=thread") if can_sanitize else None
    for case in cases_of(build.source):
        is_racy = case.startswith("racy_")
        verdicts = {"Reprise": ask_reprise(work, options.reprise.resolve(), build, program, case)}
        verdicts.update([] if options.alone else ask_others(work, program, sanitized, case))
        if is_racy and verdicts.get("ThreadSanitizer"):
            verdicts["Reprise, of ThreadSanitizer's"] = verdicts["Reprise"]
        counts.update((tool, is_racy, verdict) for tool, verdict in verdicts.items())
        if verdicts["Reprise"] != is_racy:
            print(f"{build} {case}: {'missed' if is_racy else 'FALSE REPORT'} {verdicts}", flush=True)


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", type=Path)
    parser.add_argument("--only", default="", help="a pattern for builds, such as 'locks.c gcc -O2'")
    parser.add_argument("--alone", action="store_true", help="leave out the other tools")
    parser.add_argument("--flag", action="append", default=[], help="for the compiler: --flag=-static")
    options = parser.parse_args(words)
    counts: Counts = Counter()
    with tempfile.TemporaryDirectory(dir=options.reprise.resolve().parent) as work:
        for build in builds(options.only):
            measure(Path(work), options, build, counts)
    print("| Tool | Races found | Correct runs with a report |\n|---|---|---|")
    for tool in sorted({tool for tool, _, _ in counts}):
        verdicts = [(counts[tool, is_racy, True], counts[tool, is_racy, False]) for is_racy in (True, False)]
        print(f"| {tool} |", *(f"{yes} of {yes + no} |" for yes, no in verdicts))
    return int(counts["Reprise", False, True] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
