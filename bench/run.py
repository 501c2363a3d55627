"""Measures Reprise against its speed targets.

Every ratio is of two runs from the same round, so that a machine whose speed drifts affects both alike. The
table gives the median over the rounds, and the lowest and highest.
"""

import argparse
import os
import platform
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from catalog import all_benchmarks
from chart import CHARTS, Results
from measure import Benchmark, Figure, Readings
from overhead import Rivals
from runner import RunFailed, Runner

ROW = "{:<22}{:<26}{:>9} {:<6}{:<20}{}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--rounds", type=int, default=5, help="how many rounds to count")
    parser.add_argument("--only", default=".", help="a pattern that picks benchmarks")
    parser.add_argument("--rival-rounds", type=int, default=1, help="in how many of them other tools run")
    parser.add_argument("--recorder", help="a program with rr's command line, to compare with")
    arguments = parser.parse_args()
    if arguments.recorder:
        arguments.recorder = os.path.abspath(shutil.which(arguments.recorder) or parser.error(
            f"--recorder names no program that can be run: {arguments.recorder}"))
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'Unknown CPU'}, {cores} cores, Linux {platform.release()}"


def format_number(value: float) -> str:
    return f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2 if abs(value) >= 0.1 else 3}f}"


def format_row(name: str, figure: Figure, values: list[float]) -> str:
    median = statistics.median(values)
    verdict = ""
    if figure.target is not None:
        verdict = f"{figure.target:g} {'met' if median <= figure.target else 'MISSED'}"
    spread = f"{format_number(min(values))} - {format_number(max(values))}" if len(values) > 1 else ""
    return ROW.format(name, figure.label, format_number(median), figure.unit, spread, verdict).rstrip()


def run_benchmark(benchmark: Benchmark, build: Path, count: int) -> list[Readings]:
    # Not in /tmp, which may be in memory and would flatter the cost of writing a trace.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as directory:
        runner = Runner(build / "reprise", Path(directory))
        benchmark.prepare(runner)
        return [benchmark.run_round(runner, index) for index in range(count)]


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    benchmarks = [each for each in all_benchmarks(build, Rivals(arguments.rival_rounds, arguments.recorder))
                  if re.search(arguments.only, each.name)]
    if not benchmarks:
        print(f"No benchmark matches '{arguments.only}'.", file=sys.stderr)
        return 2

    print(f"{describe_machine()}; rounds: {arguments.rounds}\n")
    print(ROW.format("benchmark", "figure", "median", "", "spread", "target"), flush=True)
    results: Results = {}
    for benchmark in benchmarks:
        try:
            rounds = run_benchmark(benchmark, build, arguments.rounds)
        except RunFailed as failure:
            print(f"{benchmark.name}: {failure}", file=sys.stderr)
            continue
        results[benchmark.name] = {}
        for figure in benchmark.figures():
            if values := figure.values(rounds):
                results[benchmark.name][figure.label] = values
                print(format_row(benchmark.name, figure, values), flush=True)
    for chart in CHARTS:
        if all(name in results for name in chart.rows):
            (build / chart.file).write_text(chart.draw(results))
            print(f"\nThere is a chart in {build / chart.file}")
    return 0 if len(results) == len(benchmarks) else 1


if __name__ == "__main__":
    sys.exit(main())
