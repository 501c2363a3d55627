"""The cost of recording and replaying a workload, beside that of other tools."""

import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from measure import MB, MIB, Figure, Readings, mebibytes, milliseconds
from runner import Command, Job, Runner

BASE_ALLOWANCE = 64 * MIB
PROCESS_ALLOWANCE = 2 * MIB

TOOLS = {
    "strace -f": ["strace", "-f", "-o", "/dev/null"],
    "valgrind --tool=none": ["valgrind", "-q", "--tool=none", "--trace-children=yes"],
}


@dataclass(frozen=True)
class Rivals:
    """They can be very slow, and so run in the first rounds only."""

    rounds: int = 0
    recorder: Optional[str] = None  # a program with rr's command line


def one_core() -> Command:
    return ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]


@dataclass(frozen=True)
class Overhead:
    name: str
    job: Job
    record_target: Optional[float] = None
    replay_target: Optional[float] = None
    # In MB for each native second.
    trace_target: Optional[float] = None
    make_inputs: Optional[Callable[[Path], None]] = None
    # "one core" for a program whose threads recording will hold to one at a time.
    baseline: str = "native"
    # A command too short to time once is repeated, and its targets are in milliseconds.
    repeats: int = 1
    rivals: Rivals = Rivals()
    # Adds the runs on one core and with no sites patched, and the weighing of memory.
    is_thorough: bool = False

    def _time(self, key: str, target: Optional[float] = None) -> Figure:
        if self.repeats > 1:
            return milliseconds(key, key, target)
        return Figure(key, key, "native" if key == "one core" else self.baseline, target)

    def figures(self) -> list[Figure]:
        return [
            milliseconds("native", "native"),
            self._time("one core"),
            self._time("record", self.record_target),
            self._time("record -n"),
            self._time("replay", self.replay_target),
            *(self._time(key) for key in [*TOOLS, "other record", "other replay"]),
            Figure("trace", "trace", None, None, "MB", 1 / MB),
            Figure("trace rate", "trace", "native", self.trace_target, "MB/s", 1 / MB),
            mebibytes("native memory", "native memory"),
            mebibytes("recording adds", "added memory"),
            Figure("of the allowance", "added memory", "allowance", 1),
            mebibytes("replay memory", "replay memory"),
        ]

    def prepare(self, runner: Runner) -> None:
        if self.make_inputs:
            self.make_inputs(runner.directory)
        self.job.run(runner, runner.recorder())

    def run_round(self, runner: Runner, index: int) -> Readings:
        steps = [self._time_one_core] if self.is_thorough or self.baseline == "one core" else []
        steps += [self._time_native, self._time_reprise] + [self._time_unpatched] * self.is_thorough
        means: Readings = defaultdict(float)
        for _ in range(self.repeats):
            for step in steps[::-1] if index % 2 else steps:
                for key, value in step(runner).items():
                    means[key] += value / self.repeats
        if index < self.rivals.rounds:
            means.update(self._time_rivals(runner))
        if index == 0 and self.is_thorough:
            means.update(self._weigh(runner))
        return means

    def _time_native(self, runner: Runner) -> Readings:
        return {"native": self.job.run(runner, []).seconds}

    def _time_one_core(self, runner: Runner) -> Readings:
        return {"one core": self.job.run(runner, one_core()).seconds}

    def _time_reprise(self, runner: Runner) -> Readings:
        recording = self.job.run(runner, runner.recorder())
        return {"record": recording.seconds, "trace": runner.trace_bytes(),
                "replay": runner.replay(recording).seconds}

    def _time_unpatched(self, runner: Runner) -> Readings:
        return {"record -n": self.job.run(runner, runner.recorder("-n")).seconds}

    def _time_rivals(self, runner: Runner) -> Readings:
        readings = {name: self.job.run(runner, tool).seconds for name, tool in TOOLS.items()
                    if shutil.which(tool[0], path=runner.environment["PATH"])}
        if self.rivals.recorder:
            recording = self.job.run(runner, runner.recorder(program=self.rivals.recorder))
            readings["other record"] = recording.seconds
            readings["other replay"] = runner.replay(recording, self.rivals.recorder).seconds
        return readings

    def _weigh(self, runner: Runner) -> Readings:
        runner.samples_memory = True
        native = self.job.run(runner, []).footprint
        recording = self.job.run(runner, runner.recorder())
        replay = runner.replay(recording).footprint
        runner.samples_memory = False
        return {"native memory": native.tree, "added memory": recording.footprint.tree - native.tree,
                "allowance": BASE_ALLOWANCE + PROCESS_ALLOWANCE * native.processes,
                "replay memory": replay.tree}
