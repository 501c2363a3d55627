"""Times `reprise races` against the program by itself, and against Helgrind."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from measure import Figure, Readings, mebibytes
from runner import Command, Runner

NATIVE_TARGET = 20
HELGRIND_TARGET = 1 / 3


@dataclass(frozen=True)
class Detection:
    """The program has no race, so the search is one replay."""

    name: str
    command: Command
    make_inputs: Optional[Callable[[Path], None]] = None

    def figures(self) -> list[Figure]:
        return [Figure("races to native", "races", "native", NATIVE_TARGET),
                Figure("races to Helgrind", "races", "helgrind", HELGRIND_TARGET),
                mebibytes("memory, native", "memory native"),
                mebibytes("memory, races", "memory races")]

    def prepare(self, runner: Runner) -> None:
        if self.make_inputs:
            self.make_inputs(runner.directory)
        runner.run([*runner.recorder(), *self.command])

    def run_round(self, runner: Runner, index: int) -> Readings:
        commands = {"native": self.command,
                    "races": [runner.reprise, "races", "--no-saved-states", str(runner.trace)]}
        order = sorted(commands, reverse=index % 2 == 1)
        readings = {key: runner.run(commands[key]).seconds for key in order}
        if index == 0:
            runner.samples_memory = True
            readings |= {f"memory {key}": runner.run(commands[key]).footprint.tree for key in order}
            runner.samples_memory = False
        if index == 0 and shutil.which("valgrind"):
            readings["helgrind"] = runner.run(["valgrind", "-q", "--tool=helgrind", *self.command]).seconds
        return readings
