"""Times native runs, recordings and replays. A run that fails or replays wrongly yields no figure."""

import os
import shlex
import shutil
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Protocol

Command = list[str]
Timings = dict[str, float]


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes


@dataclass(frozen=True)
class Ratio:
    """One row of the report. `measured` and `baseline` are keys of a round's timings."""

    label: str
    measured: str
    baseline: str
    target: Optional[float]


class Runner:
    """Runs commands in a scratch directory, which also holds the latest trace."""

    def __init__(self, reprise: Path, directory: Path) -> None:
        self.directory = directory
        self._reprise = str(reprise)
        self._trace = directory / "trace"
        # Nothing is inherited: an outer make's flags, for one, would change the make being measured.
        self._environment = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C",
            "HOME": str(directory),
            "PYTHONHASHSEED": "0",
            "_RR_TRACE_DIR": str(directory / "traces"),
        }

    def run(self, command: Command) -> Run:
        output = self.directory / "output"
        with output.open("wb") as stdout:
            started = time.perf_counter()
            try:
                result = subprocess.run(command, cwd=self.directory, env=self._environment,
                                        stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE)
            except OSError as error:
                raise RunFailed(error) from error
            seconds = time.perf_counter() - started
        # No workload writes to stderr, so anything there is a warning, such as that of an inexact match.
        if result.returncode != 0 or result.stderr:
            complaint = result.stderr.decode(errors="replace")
            raise RunFailed(f"{shlex.join(command)} ended with status {result.returncode}\n{complaint}")
        return Run(seconds, output.read_bytes())

    def record(self, command: Command) -> Run:
        shutil.rmtree(self._trace, ignore_errors=True)
        return self.run([self._reprise, "record", "-o", str(self._trace), *command])

    def record_and_replay(self, command: Command) -> tuple[Run, Run]:
        """The trace is new, so the replay has no index of fingerprints to help it."""
        recording = self.record(command)
        replay = self.run([self._reprise, "replay", "-a", str(self._trace)])
        if replay.output != recording.output:
            raise RunFailed(f"the replay of {shlex.join(command)} printed something else")
        return recording, replay


class Benchmark(Protocol):
    @property
    def name(self) -> str: ...

    def ratios(self) -> list[Ratio]: ...

    def prepare(self, runner: Runner) -> None:
        """Makes the inputs, and warms the page cache and the store of mapped files."""

    def run_round(self, runner: Runner, baseline_first: bool) -> Timings: ...


@dataclass(frozen=True)
class Overhead:
    """Recording and replay, each against a native run."""

    name: str
    command: Command
    record_target: Optional[float] = None
    replay_target: Optional[float] = None
    make_inputs: Optional[Callable[[Path], None]] = None
    # Undoes a run, outside the timing.
    clean: Optional[Command] = None
    # Holds the native run to one core, as recording holds threads to one at a time.
    one_core: bool = False
    # The program's first word of output is the seconds that its main phase took. Recording is judged by
    # that, because a long setup would dilute the ratio.
    times_itself: bool = False
    # For a command too short to time once.
    repeats: int = 1

    def ratios(self) -> list[Ratio]:
        native = "one core" if self.one_core else "native"
        return [
            Ratio(f"record / {native}", "record phase", "native phase", self.record_target),
            Ratio(f"replay / {native}", "replay", "native", self.replay_target),
        ]

    def prepare(self, runner: Runner) -> None:
        if self.make_inputs:
            self.make_inputs(runner.directory)
        runner.record(self.command)

    def run_round(self, runner: Runner, baseline_first: bool) -> Timings:
        steps = [self._time_native, self._time_reprise]
        means: Timings = defaultdict(float)
        for _ in range(self.repeats):
            for step in steps if baseline_first else steps[::-1]:
                if self.clean:
                    runner.run(self.clean)
                for key, seconds in step(runner).items():
                    means[key] += seconds / self.repeats
        return means

    def _phase(self, run: Run) -> float:
        return float(run.output.split()[0]) if self.times_itself else run.seconds

    def _time_native(self, runner: Runner) -> Timings:
        prefix = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if self.one_core else []
        run = runner.run(prefix + self.command)
        return {"native": run.seconds, "native phase": self._phase(run)}

    def _time_reprise(self, runner: Runner) -> Timings:
        recording, replay = runner.record_and_replay(self.command)
        return {"record phase": self._phase(recording), "replay": replay.seconds}


@dataclass(frozen=True)
class Search:
    """The cost of finding fingerprints: the replay of a fixed amount of work under a timer, against the
    replay of the same work with none. The command takes the timer's period, in microseconds, last."""

    name: str
    command: Command
    target: float
    period: int = 10_000

    def ratios(self) -> list[Ratio]:
        return [Ratio("replay, timer / none", "timer", "none", self.target)]

    def prepare(self, runner: Runner) -> None:
        runner.record([*self.command, "0"])

    def run_round(self, runner: Runner, baseline_first: bool) -> Timings:
        periods = [("none", 0), ("timer", self.period)]
        timings = {}
        for key, period in periods if baseline_first else periods[::-1]:
            _, replay = runner.record_and_replay([*self.command, str(period)])
            # The last word of output counts the signals handled.
            if period != 0 and int(replay.output.split()[-1]) == 0:
                raise RunFailed("the timer never struck, so there was no fingerprint to find")
            timings[key] = replay.seconds
        return timings
