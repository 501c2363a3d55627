"""Measures how soon each bug in bench/races shows itself: natively, under plain recording and under chaos.

Prints a Markdown table. Exits with 1 if a bug escapes, a fixed version fails, a caught trace does not replay,
or a program fails natively so often that it proves nothing. The defaults take about seven minutes on two
cores.
"""

import argparse
import json
import os
import re
import select
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from run import describe_machine
from runner import Command, RunFailed

SOURCES = Path(__file__).resolve().parent / "races"
COMPILE = ["cc", "-std=gnu11", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-pthread"]
HANGING = {"lock_order", "lost_wakeup", "signal_before_pause"}
HANG_SECONDS = 0.5
PATIENCE_SECONDS = 20
MOST_NATIVE_FAILURES = 0.01
COLUMNS = ["Program", "Native failures", "Native", "Plain recording", "Chaos, median", "Chaos, worst",
           "Fixed: failures", "Fixed: runs/s"]


@dataclass
class Search:
    """How far it was to the first failure, or how far the search went without one."""

    runs: int
    seconds: float
    is_found: bool

    def __str__(self) -> str:
        return f"{'' if self.is_found else '> '}{self.runs:,} ({self.seconds:.2f} s)"


@dataclass
class Bench:
    reprise: str
    directory: Path
    runs: int
    hunts: int
    jobs: int

    def environment(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "_RR_TRACE_DIR": str(self.directory / "traces")}

    def build(self, source: Path, *flags: str) -> str:
        program = str(self.directory / (source.stem + "".join(flags)))
        subprocess.run([*COMPILE, *flags, "-o", program, str(source)], check=True)
        return program

    def fails(self, command: Command, timeout: float) -> bool:
        with subprocess.Popen(command, cwd=self.directory, env=self.environment(), stdin=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, start_new_session=True) as process:
            ended = os.pidfd_open(process.pid)
            if not select.select([ended], [], [], timeout)[0]:
                os.killpg(process.pid, signal.SIGKILL)
            os.close(ended)
            return process.wait() != 0

    def repeat(self, command: Command, timeout: float, jobs: int) -> tuple[Search, int]:
        """Makes every run, and returns the way to the first failure and how many there were."""
        started = time.perf_counter()

        def attempt(index: int) -> Optional[Search]:
            has_failed = self.fails(command, timeout)
            return Search(index + 1, time.perf_counter() - started, True) if has_failed else None

        with ThreadPoolExecutor(jobs) as pool:
            failures = [failure for failure in pool.map(attempt, range(self.runs)) if failure]
        whole = Search(self.runs, time.perf_counter() - started, False)
        return failures[0] if failures else whole, len(failures)

    def hunt(self, program: str, timeout: float, first_seed: int) -> Any:
        trace = self.directory / "caught"
        shutil.rmtree(trace, ignore_errors=True)
        hunt = subprocess.run(
            [self.reprise, "hunt", "--json", f"--jobs={self.jobs}", f"--timeout={timeout}",
             f"--seeds={first_seed}..{first_seed + self.runs - 1}", "-o", str(trace), program],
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

    def catch(self, program: str, timeout: float, first_seed: int) -> Search:
        result = self.hunt(program, timeout, first_seed)
        failure = result["failure"]
        if failure is None:
            return Search(self.runs, result["seconds"], False)
        if (failure["reason"] == "timeout") != (timeout == HANG_SECONDS):
            raise RunFailed(f"seed {failure['seed']} failed in the wrong way: {failure['reason']}")
        self.check_replay(failure)
        return Search(failure["seed"] - first_seed + 1, result["seconds"], True)


@dataclass
class Row:
    cells: list[str]
    median_runs: int
    is_sound: bool


def measure(bench: Bench, source: Path) -> Row:
    program = bench.build(source)
    timeout = HANG_SECONDS if source.stem in HANGING else PATIENCE_SECONDS
    native, native_failures = bench.repeat([program], timeout, 1)
    plain, _ = bench.repeat([bench.reprise, "record", "--keep-on-failure", program], timeout, bench.jobs)
    # Seeds of its own, or one lucky seed would flatter every row.
    seed = zlib.crc32(source.stem.encode())
    hunts = sorted((bench.catch(program, timeout, seed + index * bench.runs) for index in range(bench.hunts)),
                   key=lambda search: (not search.is_found, search.runs))
    median = hunts[len(hunts) // 2]
    fixed = bench.hunt(bench.build(source, "-DFIXED"), PATIENCE_SECONDS, seed)
    cells = [f"`{source.stem}`", f"{native_failures} in {bench.runs:,}", str(native), str(plain), str(median),
             str(hunts[-1]), f"{int(bool(fixed['failure']))} in {fixed['runs']:,}",
             f"{fixed['runs_per_second']:.0f}"]
    is_rare = native_failures < MOST_NATIVE_FAILURES * bench.runs
    return Row(cells, median.runs, is_rare and hunts[-1].is_found and not fixed["failure"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--only", default=".", help="a pattern that picks programs")
    parser.add_argument("--runs", type=int, default=1000, help="the most runs of one program in one way")
    parser.add_argument("--hunts", type=int, default=9, help="how many times to catch each bug")
    parser.add_argument("--jobs", type=int, default=2, help="how many recordings to run at once")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.hunts, arguments.jobs) < 1:
        parser.error("--runs, --hunts and --jobs must be at least 1")
    return arguments


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    sources = [source for source in sorted(SOURCES.glob("*.c")) if re.search(arguments.only, source.stem)]
    if not sources:
        print(f"No program matches '{arguments.only}'.", file=sys.stderr)
        return 2

    print(f"{describe_machine()}; jobs: {arguments.jobs}; hunts: {arguments.hunts}\n")
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    rows = []
    for source in sources:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as directory:
            bench = Bench(str(build / "reprise"), Path(directory), arguments.runs, arguments.hunts,
                          arguments.jobs)
            try:
                rows.append(measure(bench, source))
                print_row(rows[-1].cells)
            except RunFailed as failure:
                print(f"{source.stem}: {failure}", file=sys.stderr)
    if rows:
        print(f"\nThe median bug takes {statistics.median(row.median_runs for row in rows):g} runs.")
    return 0 if len(rows) == len(sources) and all(row.is_sound for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
