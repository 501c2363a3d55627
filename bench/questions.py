"""Times `reprise ask` against a plain replay of the same trace, callgrind and Python's own tracers."""

import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Figure, Readings, mebibytes, milliseconds
from runner import RunFailed, Runner

FEW_HITS_TARGET = 1.15
HIT_TARGET_MICROSECONDS = 2
COUNTING_TARGET = 2
AGAIN_TARGET_MILLISECONDS = 200
ROUNDS = 150
CALLS = 1_500_000

FEW = {
    "calls": ["calls", "rare"],
    "log": ["log", "rare", "-e", "round"],
    "writes": ["writes", "rounds_done"],
    "heap": ["heap", "--leaks"],
    "syscalls": ["syscalls", "--name", "write"],
}
MANY = {
    "calls": ["calls", "hot"],
    "calls --json": ["calls", "hot", "--json"],
    "log": ["log", "hot", "-e", "index", "-e", "label"],
    "false --if": ["log", "hot", "-e", "index", "--if", "index == 123456789"],
}


@dataclass(frozen=True)
class Questions:
    """workloads/asked.c, in a trace without snapshots, so that one replay does all the work."""

    name: str
    program: Path

    def figures(self) -> list[Figure]:
        return [
            *(Figure(f"{key}, few hits", f"few {key}", "replay", FEW_HITS_TARGET) for key in FEW),
            *(Figure(f"{key}, each hit", f"many {key}", None, HIT_TARGET_MICROSECONDS, "µs", 1e6 / CALLS)
              for key in MANY),
            *(Figure(key, key, "replay", COUNTING_TARGET) for key in ("coverage", "profile")),
            Figure("callgrind", "callgrind", "replay"),
            milliseconds("the first row", "first"),
            milliseconds("the same question again", "again", AGAIN_TARGET_MILLISECONDS),
            mebibytes("memory, few rows", "memory few"),
            mebibytes("memory, many rows", "memory many"),
        ]

    def command(self) -> list[str]:
        return [str(self.program), str(ROUNDS), str(CALLS)]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder("--no-snapshots"), *self.command()])

    def run_round(self, runner: Runner, index: int) -> Readings:
        readings = {"replay": runner.run([runner.reprise, "replay", "-a", "--no-saved-states",
                                          str(runner.trace)]).seconds}
        readings |= {f"few {key}": ask(runner, words) for key, words in FEW.items()}
        readings |= {f"many {key}": ask(runner, words) - readings["few calls"] for key, words in MANY.items()}
        readings |= {key: ask(runner, [key]) for key in ("coverage", "profile")}
        readings["first"] = ask(runner, ["calls", "rare", "--limit", "1"])
        readings["again"] = [ask(runner, FEW["calls"], keeps=True) for _ in range(2)][1]
        if index == 0:
            runner.samples_memory = True
            for key, words in [("few", FEW["calls"]), ("many", MANY["calls"])]:
                run = runner.run([runner.reprise, "ask", *words, "--no-saved-states", str(runner.trace)])
                readings[f"memory {key}"] = run.footprint.tree
            runner.samples_memory = False
        if index == 0 and shutil.which("valgrind"):
            callgrind = runner.run(["valgrind", "-q", "--tool=callgrind", *self.command()])
            readings["callgrind"] = callgrind.seconds
        return readings


PYTHON = "/usr/bin/python3"
PYTHON_TARGET = 2
ONE_FUNCTION = {
    "calls": ["calls", "shortest_paths"],
    "log": ["log", "shortest_paths", "-e", "len(graph)"],
    "exceptions": ["exceptions"],
    "calls, hot function": ["calls", "randrange"],
    "calls --json, hot function": ["calls", "randrange", "--json"],
    "log, hot function": ["log", "randrange", "-e", "start", "-e", "self.gauss_next"],
    "false --if, hot function": ["calls", "randrange", "--if", "start == 123456789"],
}
HOT_CALLS = 300_000
TRACERS = {"cProfile": ["cProfile", "-o", "profile"], "coverage.py": ["coverage", "run"]}


@dataclass(frozen=True)
class PythonQuestions:
    """workloads/interpreter.py. Python's own tracers are compared with a run that is not traced."""

    name: str
    script: Path

    def figures(self) -> list[Figure]:
        return [
            *(Figure(key, key, "replay", PYTHON_TARGET) for key in ONE_FUNCTION),
            Figure("calls, each hit", "hot", None, None, "µs", 1e6 / HOT_CALLS),
            *(Figure(key, key, "replay") for key in ("coverage", "profile")),
            *(Figure(key, key, "native") for key in TRACERS),
        ]

    def arguments(self) -> list[str]:
        return [str(self.script), "mixed", "0"]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder("--no-snapshots"), PYTHON, *self.arguments()])

    def run_round(self, runner: Runner, index: int) -> Readings:
        replay = [runner.reprise, "replay", "-a", "--no-saved-states", str(runner.trace)]
        readings = {"replay": runner.run(replay).seconds,
                    "native": runner.run([PYTHON, *self.arguments()]).seconds}
        readings |= {key: ask(runner, words) for key, words in ONE_FUNCTION.items()}
        readings["hot"] = readings["calls, hot function"] - readings["calls"]
        readings |= {key: ask(runner, [key]) for key in ("coverage", "profile")}
        return readings | {key: runner.run([PYTHON, "-m", *words, *self.arguments()]).seconds
                           for key, words in TRACERS.items()}


@dataclass(frozen=True)
class Splitting:
    """The same program for longer, with the snapshots that a long recording takes."""

    name: str
    program: Path

    def figures(self) -> list[Figure]:
        return [Figure("calls, every core to one", "all", "one"), Figure("on one core", "one", unit="s")]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder(), str(self.program), str(10 * ROUNDS), "0"])

    def run_round(self, runner: Runner, index: int) -> Readings:
        return {"one": ask(runner, [*FEW["calls"], "--jobs", "1"]), "all": ask(runner, FEW["calls"])}


def ask(runner: Runner, words: list[str], keeps: bool = False) -> float:
    """The rows are thrown away, as writing them to a disk would be most of the cost."""
    command = [runner.reprise, "ask", *words, *([] if keeps else ["--no-saved-states"]), str(runner.trace)]
    started = time.perf_counter()
    done = subprocess.run(command, env=runner.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        raise RunFailed(f"ask {' '.join(words)}: {done.stderr.decode()}")
    return time.perf_counter() - started
