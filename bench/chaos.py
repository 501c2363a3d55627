"""Measures how soon each bug in bench/races shows itself: in plain reruns, under chaos alone and in an aimed
hunt; and whether ThreadSanitizer and Helgrind report anything in one run.

Prints a Markdown table. Exits with 1 if a bug escapes, a correct program fails, or a caught trace does not
replay. The defaults take about half an hour on two cores.
"""

import argparse
import json
import math
import os
import re
import select
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable, Optional

from run import describe_machine
from runner import Command, RunFailed

SOURCES = Path(__file__).resolve().parent / "races"
C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-pthread"]
GTEST_FLAGS = ["-g", "-pthread", "-lgtest_main", "-lgtest"]
LEVELS = ["-O0", "-O2"]
HANGING = {"crowd_inversion", "lock_order", "lock_ring", "lost_wakeup", "signal_before_pause"}
HANG_SECONDS = 0.5
PATIENCE_SECONDS = 20
REPORT_STATUS = 66
COLUMNS = ["Bug", "Reruns: failures", "ThreadSanitizer", "Helgrind", "Chaos alone", "Aimed", "Aimed, worst",
           "Fixed: failures"]


@dataclass
class Search:
    """How far it was to the first failure, or how far the search went without one."""

    runs: int
    seconds: float
    is_found: bool

    def __str__(self) -> str:
        return f"{'' if self.is_found else '> '}{self.runs:,} ({self.seconds:.2f} s)"


@dataclass
class Case:
    """One bug, in each of the ways that it is built."""

    name: str
    commands: list[Command]
    fixed: list[Command]
    sanitized: Optional[Command] = None  # these two are for a single program
    plain: Optional[Command] = None

    def command(self, turn: int) -> Command:
        return self.commands[turn % len(self.commands)]

    def timeout(self) -> float:
        return HANG_SECONDS if self.name in HANGING else PATIENCE_SECONDS


@dataclass
class Bench:
    reprise: str
    directory: Path
    arguments: argparse.Namespace

    def environment(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "_RR_TRACE_DIR": str(self.directory / "traces"),
                "CARGO_HOME": str(self.directory / "cargo")}

    def prepare(self, command: Command) -> None:
        result = subprocess.run(command, cwd=self.directory, env=self.environment(), capture_output=True,
                                text=True)
        if result.returncode != 0:
            raise RunFailed(f"{command[0]} failed\n{result.stderr}")

    def compile(self, source: Path, *flags: str) -> Command:
        program = self.directory / re.sub(r"\W", "_", source.stem + "".join(flags))
        if not program.exists():
            compiler, libraries = (["cc", *C_FLAGS], []) if source.suffix == ".c" else (["c++"], GTEST_FLAGS)
            self.prepare([*compiler, *flags, "-o", str(program), str(source), *libraries])
        return [str(program)]

    def status_of(self, command: Command, timeout: float) -> int:
        with subprocess.Popen(command, cwd=self.directory, env=self.environment(), stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              start_new_session=True) as process:
            ended = os.pidfd_open(process.pid)
            if not select.select([ended], [], [], timeout)[0]:
                os.killpg(process.pid, signal.SIGKILL)
            os.close(ended)
            return process.wait()

    def reports(self, checker: Command, command: Optional[Command]) -> str:
        if command is None:
            return ""
        return "reports" if self.status_of(checker + command, PATIENCE_SECONDS) == REPORT_STATUS else "no"

    def hunt(self, command: Command, timeout: float, first_seed: int, runs: int, *flags: str) -> Any:
        trace = self.directory / "caught"
        shutil.rmtree(trace, ignore_errors=True)
        hunt = subprocess.run(
            [self.reprise, "hunt", "--json", "--no-why", f"--jobs={self.arguments.jobs}",
             f"--timeout={timeout}", f"--seeds={first_seed}..{first_seed + runs - 1}", "-o", str(trace),
             *flags, *command],
            cwd=self.directory, env=self.environment(), stdin=subprocess.DEVNULL,
            capture_output=True, text=True)
        if hunt.returncode not in (0, 1):
            raise RunFailed(f"the hunt ended with status {hunt.returncode}\n{hunt.stderr}")
        return json.loads(hunt.stdout)

    def check_replay(self, failure: Any) -> None:
        """A replay that does not diverge reaches the recorded exit, signal or hang."""
        replay = subprocess.run([self.reprise, "replay", "-a", failure["trace"]], env=self.environment(),
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if replay.returncode != 0 or replay.stdout != Path(failure["output"]).read_bytes():
            raise RunFailed(f"the trace of seed {failure['seed']} does not replay\n{replay.stdout.decode()}")

    def catch(self, case: Case, command: Command, seed: int, runs: int, *flags: str) -> Search:
        result = self.hunt(command, case.timeout(), seed, runs, *flags)
        failure = result["failure"]
        if failure is None:
            return Search(runs, result["seconds"], False)
        if failure["reason"] == "timeout" and not failure["deadlocked"] and case.name not in HANGING:
            raise RunFailed(f"seed {failure['seed']} failed in the wrong way: it timed out")
        self.check_replay(failure)
        return Search(failure["seed"] - seed + 1, result["seconds"], True)

    def catch_all(self, case: Case, hunts: int, runs: int, *flags: str) -> list[Search]:
        """The quickest first. Each hunt has seeds of its own, or one lucky seed would flatter every row."""
        seed = zlib.crc32(case.name.encode()) + self.arguments.seed
        return in_order([self.catch(case, case.command(index), seed + index * 10_000, runs, *flags)
                         for index in range(hunts)])

    def try_correct(self, commands: list[Command]) -> tuple[int, int]:
        """How many of the hunts found a failure, and how many runs they made."""
        results = [self.hunt(command, PATIENCE_SECONDS, self.arguments.seed, self.arguments.fixed_runs)
                   for command in commands]
        return sum(bool(result["failure"]) for result in results), sum(result["runs"] for result in results)


def in_order(searches: list[Search]) -> list[Search]:
    return sorted(searches, key=lambda search: (not search.is_found, search.runs))


def compiled_case(bench: Bench, name: str, source: Path, *flags: str) -> Case:
    case = Case(name, [bench.compile(source, level, *flags) for level in LEVELS],
                [bench.compile(source, level, "-DFIXED") for level in LEVELS])
    if bench.arguments.checkers:
        case.sanitized = bench.compile(source, "-O0", "-fsanitize=thread", *flags)
        case.plain = case.commands[0]
    return case


def ctest_case(bench: Bench, name: str, bug: str) -> Case:
    """ctest runs the suite in three parts."""
    def project(*flags: str) -> Command:
        program, = bench.compile(SOURCES / "large/suite.cc", *flags)
        directory = Path(program + "_tests")
        directory.mkdir(exist_ok=True)
        (directory / "CTestTestfile.cmake").write_text("".join(
            f'add_test({part} "{program}" "--gtest_filter=*/{part}.*")\n'
            for part in ("Sorting", "Queue", "Service")))
        return ["ctest", "--test-dir", str(directory), "--timeout", "10"]

    return Case(name, [project(level, f"-DBUG={bug}") for level in LEVELS], [project("-O2", "-DFIXED")])


def cargo_case(bench: Bench, name: str, feature: str) -> Case:
    crate = shutil.copytree(SOURCES / "large/crate", bench.directory / "crate", dirs_exist_ok=True)

    def tests(*flags: str) -> Command:
        command = ["cargo", "test", "--offline", "--quiet", f"--manifest-path={crate}/Cargo.toml", *flags]
        bench.prepare([*command, "--no-run"])
        return command

    bug = f"--features={feature}"
    return Case(name, [tests(bug), tests(bug, "--release")], [tests()])


def list_cases(bench: Bench) -> dict[str, Callable[[], Case]]:
    cases = {source.stem: partial(compiled_case, bench, source.stem, source)
             for source in sorted(SOURCES.glob("*.c"))}
    for bug in ("statistics", "transfer"):
        name = f"gtest_{bug}"
        cases[name] = partial(compiled_case, bench, name, SOURCES / "large/suite.cc", f"-DBUG={bug}")
    cases["ctest_registry"] = partial(ctest_case, bench, "ctest_registry", "registry")
    for feature in ("oversold", "serial"):
        cases[f"cargo_{feature}"] = partial(cargo_case, bench, f"cargo_{feature}", feature)
    return {name: case for name, case in cases.items() if re.search(bench.arguments.only, name)}


@dataclass
class Row:
    cells: list[str]
    unaimed: list[Search]
    aimed: list[Search]
    is_sound: bool


def measure(bench: Bench, case: Case) -> Row:
    arguments = bench.arguments
    failures = sum(bench.status_of(case.command(turn), case.timeout()) != 0
                   for turn in range(arguments.reruns))
    unaimed = bench.catch_all(case, arguments.unaimed_hunts, arguments.unaimed_runs, "--no-aim")
    aimed = bench.catch_all(case, arguments.hunts, arguments.runs)
    wrong, runs = bench.try_correct(case.fixed) if arguments.fixed_runs > 0 else (0, 0)
    # ThreadSanitizer cannot always place its shadow memory among randomised addresses.
    cells = [f"`{case.name}`", f"{failures} in {arguments.reruns:,}",
             bench.reports(["setarch", "-R", "env", "TSAN_OPTIONS=halt_on_error=1"], case.sanitized),
             bench.reports(["valgrind", "--tool=helgrind", f"--error-exitcode={REPORT_STATUS}"], case.plain),
             str(unaimed[len(unaimed) // 2]) if unaimed else "", str(aimed[len(aimed) // 2]), str(aimed[-1]),
             f"{wrong} in {runs:,}"]
    return Row(cells, unaimed, aimed, aimed[-1].is_found and wrong == 0)


def summarise(title: str, searches: list[Search]) -> None:
    if searches:
        ordered = in_order(searches)
        seconds = statistics.median(search.seconds if search.is_found else math.inf for search in searches)
        found = sum(search.is_found for search in searches)
        print(f"{title}: {found} of {len(searches)} hunts found their bug; "
              f"median {ordered[len(ordered) // 2].runs} runs and {seconds:.2f} s; worst {ordered[-1]}.")


def check_correct(bench: Bench) -> bool:
    is_sound = True
    for source in sorted(SOURCES.glob("correct/*.c")):
        if bench.arguments.fixed_runs > 0 and re.search(bench.arguments.only, f"correct_{source.stem}"):
            wrong, runs = bench.try_correct([bench.compile(source, level) for level in LEVELS])
            print(f"correct_{source.stem}: {wrong} failures in {runs:,} runs.")
            is_sound &= wrong == 0
    return is_sound


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--only", default=".", help="a pattern that picks programs")
    parser.add_argument("--hunts", type=int, default=6, help="aimed hunts of each bug, by turns -O0 and -O2")
    parser.add_argument("--runs", type=int, default=1000, help="the most runs in one of those")
    parser.add_argument("--unaimed-hunts", type=int, default=6, help="hunts of each bug with --no-aim")
    parser.add_argument("--unaimed-runs", type=int, default=200, help="the most runs in one of those")
    parser.add_argument("--reruns", type=int, default=1000, help="runs of each bug without Reprise")
    parser.add_argument("--fixed-runs", type=int, default=100, help="runs in a hunt of a correct program")
    parser.add_argument("--no-checkers", dest="checkers", action="store_false",
                        help="leave out ThreadSanitizer and Helgrind")
    parser.add_argument("--jobs", type=int, default=1, help="how many recordings to run at once")
    parser.add_argument("--seed", type=int, default=0, help="added to every seed")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.unaimed_runs, arguments.hunts, arguments.jobs) < 1:
        parser.error("--runs, --unaimed-runs, --hunts and --jobs must be at least 1")
    return arguments


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def measure_all(bench: Bench) -> bool:
    cases = list_cases(bench)
    print(f"{describe_machine()}; jobs: {bench.arguments.jobs}; hunts: {bench.arguments.hunts}\n")
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    rows = []
    for name, build in cases.items():
        try:
            rows.append(measure(bench, build()))
            print_row(rows[-1].cells)
        except RunFailed as failure:
            print(f"{name}: {failure}", file=sys.stderr)
    print()
    summarise("Chaos alone", [search for row in rows for search in row.unaimed])
    summarise("Aimed", [search for row in rows for search in row.aimed])
    return check_correct(bench) and len(rows) == len(cases) and all(row.is_sound for row in rows)


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as directory:
        bench = Bench(str(build / "reprise"), Path(directory), arguments)
        if not list_cases(bench) and "correct" not in arguments.only:
            print(f"No program matches '{arguments.only}'.", file=sys.stderr)
            return 2
        return 0 if measure_all(bench) else 1


if __name__ == "__main__":
    sys.exit(main())
