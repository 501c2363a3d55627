"""Measures Reprise against its speed targets.

Every figure is a ratio of two runs from the same round, so that a machine whose speed drifts affects
both alike. The table gives the median over the rounds, and the lowest and highest.
"""

import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
from pathlib import Path

from catalog import all_benchmarks
from measure import Benchmark, Ratio, RunFailed, Runner, Timings

ROW = "{:<22}{:<22}{:>10}{:>9}  {:<16}{}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--rounds", type=int, default=5, help="how many rounds to count")
    parser.add_argument("--only", default=".", help="a pattern that picks benchmarks")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'Unknown CPU'}, {cores} cores, Linux {platform.release()}"


def format_row(name: str, ratio: Ratio, rounds: list[Timings]) -> str:
    values = [timings[ratio.measured] / timings[ratio.baseline] for timings in rounds]
    median = statistics.median(values)
    baseline = statistics.median(timings[ratio.baseline] for timings in rounds)
    verdict = ""
    if ratio.target is not None:
        verdict = f"{ratio.target:g}x {'met' if median <= ratio.target else 'MISSED'}"
    spread = f"{min(values):.2f} - {max(values):.2f}"
    return ROW.format(name, ratio.label, f"{baseline * 1000:.1f} ms", f"{median:.2f}x", spread, verdict)


def run_benchmark(benchmark: Benchmark, build: Path, count: int) -> list[Timings]:
    # Not in /tmp, which may be in memory and would flatter the cost of writing a trace.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as directory:
        runner = Runner(build / "reprise", Path(directory))
        benchmark.prepare(runner)
        return [benchmark.run_round(runner, baseline_first=index % 2 == 0) for index in range(count)]


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    benchmarks = [each for each in all_benchmarks(build) if re.search(arguments.only, each.name)]
    if not benchmarks:
        print(f"No benchmark matches '{arguments.only}'.", file=sys.stderr)
        return 2

    print(f"{describe_machine()}; rounds: {arguments.rounds}\n")
    print(ROW.format("benchmark", "ratio", "baseline", "median", "spread", "target"), flush=True)
    status = 0
    for benchmark in benchmarks:
        try:
            rounds = run_benchmark(benchmark, build, arguments.rounds)
        except RunFailed as failure:
            print(f"{benchmark.name}: {failure}", file=sys.stderr)
            status = 1
            continue
        for ratio in benchmark.ratios():
            print(format_row(benchmark.name, ratio, rounds).rstrip(), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
