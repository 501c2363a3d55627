"""Measures how often `reprise why` finds the guilty line and the cause of each failure in bench/causes.

A case is a source file, or a patch that plants a fault in a program that Debian installs. Its opening comment
has lines of the form `Key: value`:

    Expect     the causes that are true of it, the best first; `unknown` is never wrong
    Original   for a patch, the file to apply it to
    Driver     for a patch of a header, a program in drivers/ that uses it
    Flags      more for the compiler
    Arguments  for the program
    Hangs      the seconds after which to stop it

A comment with the word `guilty` ends the line to blame; of several, any will do. It is found if it is the
innermost line of the case's own source in some step's stack.

Prints a Markdown table. Exits with 1 if a cause is wrong, or under 90% of the guilty lines are found.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence, Union

CASES = Path(__file__).resolve().parent / "causes"
COMPILERS = {".c": ["gcc", "-D_GNU_SOURCE", "-pthread", "-w"],
             ".cpp": ["g++", "-std=c++17", "-pthread", "-w"],
             ".rs": ["rustc", "--edition=2021", "-Awarnings", "-Zcrate-attr=feature(bench_black_box)"]}
GUILTY = re.compile(r"(/\* guilty \*/|// guilty)( \\)?$")
PATIENCE_SECONDS = 120
LEAST_SHARE_FOUND = 0.9
# The last gives black_box to the rustc of Debian 12.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "REPRISE_STATES_MIB": "0", "ASAN_OPTIONS": "detect_leaks=0",
               "RUSTC_BOOTSTRAP": "1"}


@dataclass
class Result:
    name: str
    expected: list[str]
    cause: str
    is_found: bool
    steps: int
    seconds: float
    replay_seconds: float
    others: list[Optional[tuple[str, bool]]]

    @property
    def is_wrong(self) -> bool:
        return self.cause != "unknown" and self.cause not in self.expected

    @property
    def is_in_time(self) -> bool:
        return self.seconds <= 3 * self.replay_seconds + 2


def run(command: Sequence[Union[str, Path]], directory: Path) -> "subprocess.CompletedProcess[str]":
    environment = {**ENVIRONMENT, "_RR_TRACE_DIR": str(directory / "traces")}
    return subprocess.run(command, cwd=directory, env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace", timeout=PATIENCE_SECONDS)


class Case:
    """One file of bench/causes at one level of optimisation. What it builds and records is kept in `work`."""

    def __init__(self, path: Path, level: int, work: Path, reprise: Path, compilers: dict[str, str]):
        self.path, self.level, self.reprise, self.compilers = path, level, reprise, compilers
        self.name = f"{path.stem} -O{level}"
        self.keys = dict(re.findall(r"^[/* ]*([A-Z][a-z]+): (.*?)(?: \*/)?$", path.read_text(), re.MULTILINE))
        self.work = work / f"{path.stem}-O{level}{'-'.join(['', *compilers])}"
        self.trace = self.work / "trace"
        self.marked = self.work / Path(self.keys["Original"]).name if "Original" in self.keys else path
        self.source = CASES / "drivers" / self.keys["Driver"] if "Driver" in self.keys else self.marked

    def command(self, program: str) -> list[str]:
        return [f"./{program}", *shlex.split(self.keys.get("Arguments", ""))]

    def compile(self, program: str, *flags: str) -> None:
        name, *usual = COMPILERS[self.source.suffix]
        usual += [f"-Copt-level={self.level}"] if name == "rustc" else [f"-O{self.level}", "-I."]
        done = run([self.compilers.get(name, name), *usual, "-g", *flags, self.source, "-o", program,
                    *self.keys.get("Flags", "").split()], self.work)
        if done.returncode != 0:
            raise RuntimeError(f"{self.name} does not compile:\n{done.stderr}")

    def prepare(self) -> None:
        stamp = self.work / "recorded"
        if stamp.exists() and stamp.stat().st_mtime > self.path.stat().st_mtime:
            return
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir(parents=True)
        if "Original" in self.keys:
            run(["patch", "-o", self.marked, self.keys["Original"], self.path], self.work).check_returncode()
        self.compile("program")
        limit = ["timeout", self.keys["Hangs"]] if "Hangs" in self.keys else []
        done = run([*limit, self.reprise, "record", "-o", self.trace, *self.command("program")], self.work)
        if done.returncode == 0:
            raise RuntimeError(f"{self.name} did not fail")
        stamp.touch()

    def guilty_lines(self) -> set[int]:
        lines = self.marked.read_text(errors="replace").split("\n")
        return {number for number, line in enumerate(lines, 1) if GUILTY.search(line)}

    def blames(self, step: dict[str, Any]) -> bool:
        own = [frame for frame in step["stack"] if Path(frame["file"] or "").name == self.marked.name]
        return bool(own) and own[0]["line"] in self.guilty_lines()

    def read_report(self, report: str, heading: str) -> tuple[str, bool]:
        """What another tool calls the first fault, and whether it names the guilty line anywhere."""
        kind = re.search(heading, report)
        lines = {int(line) for line in re.findall(re.escape(self.marked.name) + r":(\d+)", report)}
        return kind[1] if kind else "nothing", bool(lines & self.guilty_lines())

    def ask_others(self) -> list[Optional[tuple[str, bool]]]:
        if "Hangs" in self.keys:
            return [None, None]
        report = run(["valgrind", "-q", "--track-origins=yes", *self.command("program")], self.work).stderr
        valgrind = self.read_report("\n".join(re.findall(r"^==\d+==.*", report, re.MULTILINE)),
                                    r"== (?!Thread)((?:[A-Za-z]+ ){0,2}[A-Za-z]+)")
        if self.source.suffix == ".rs":
            return [valgrind, None]
        self.compile("sanitized", "-fsanitize=address")
        report = run(self.command("sanitized"), self.work).stderr.partition("ERROR: ")[2]
        return [valgrind, self.read_report(report, r"AddressSanitizer: (?:attempting )?([\w-]+)")]

    def recall_others(self) -> list[Optional[tuple[str, bool]]]:
        kept = self.work / "others.json"
        if not kept.exists():
            kept.write_text(json.dumps(self.ask_others()))
        return [other and (other[0], other[1]) for other in json.loads(kept.read_text())]

    def time(self, *words: str) -> tuple[str, float]:
        start = time.monotonic()
        done = run([self.reprise, *words, self.trace], self.work)
        if words[0] == "why" and done.returncode != 0:
            raise RuntimeError(f"why failed on {self.name} with status {done.returncode}:\n{done.stderr}")
        return done.stdout, time.monotonic() - start

    def measure(self, with_others: bool = False) -> Result:
        self.prepare()
        text, seconds = self.time("why", "--json")
        answer = json.loads(text)
        return Result(self.name, self.keys["Expect"].split(", "), answer["cause"],
                      any(map(self.blames, answer["steps"])), len(answer["steps"]), seconds,
                      self.time("replay", "-a")[1], self.recall_others() if with_others else [None, None])


def print_row(result: Result) -> None:
    others = ["-" if other is None else other[0] + (", with the line" if other[1] else "")
              for other in result.others]
    cause = f"**{result.cause}, not {result.expected[0]}**" if result.is_wrong else result.cause
    cells = [result.name, cause, "yes" if result.is_found else "**no**", str(result.steps),
             f"{result.seconds:.2f} s", f"{result.replay_seconds:.2f} s", *others]
    print("|", " | ".join(cells), "|", flush=True)


def print_totals(results: list[Result]) -> None:
    count = len(results)
    print(f"\nOf {count} failures, the guilty line was a step in {sum(r.is_found for r in results)}.")
    print(f"The cause was wrong in {sum(r.is_wrong for r in results)}, "
          f"and unknown in {sum(r.cause == 'unknown' for r in results)}.")
    print(f"{sum(r.is_in_time for r in results)} answers took at most three replays' time plus 2 s. "
          f"The slowest took {max(r.seconds for r in results):.2f} s.")
    for index, tool in enumerate(["valgrind", "AddressSanitizer"]):
        reports = [other for result in results if (other := result.others[index]) is not None]
        if reports:
            print(f"{tool} named the guilty line in {sum(found for _, found in reports)} of {len(reports)}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", default="", help="a regular expression for names such as 'stale_cache -O2'")
    parser.add_argument("--alone", action="store_true", help="leave out valgrind and AddressSanitizer")
    parser.add_argument("--use", action="append", default=[], help="another compiler, as in gcc=clang")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    compilers = dict(use.split("=") for use in arguments.use)
    paths = [path for path in sorted(CASES.glob("*.*")) if path.suffix in [*COMPILERS, ".patch"]]
    cases = [Case(path, level, build / "causes", build / "reprise", compilers)
             for path in paths for level in (0, 2)]
    print("| Failure | Cause | Guilty line | Steps | why | Replay | valgrind | AddressSanitizer |")
    print("|---" * 8 + "|")
    results = []
    has_failed = False
    for case in cases:
        if re.search(arguments.only, case.name):
            try:
                results.append(case.measure(not arguments.alone))
                print_row(results[-1])
            except RuntimeError as error:
                print(error, file=sys.stderr)
                has_failed = True
    if not results:
        parser.error(f"no case's name matches '{arguments.only}'")
    print_totals(results)
    return int(has_failed or any(result.is_wrong for result in results) or
               sum(result.is_found for result in results) < LEAST_SHARE_FOUND * len(results))


if __name__ == "__main__":
    sys.exit(main())
