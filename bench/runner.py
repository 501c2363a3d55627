"""Runs commands and times them. A run that fails or replays wrongly yields no figure."""

import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional, Protocol

from footprint import Footprint, Sampler

Command = list[str]


class RunFailed(Exception):
    pass


@dataclass
class Run:
    """Filled in when the process has ended."""

    pid: int
    seconds: float = 0
    output: bytes = b""
    footprint: Footprint = Footprint()


class Job(Protocol):
    def run(self, runner: "Runner", tool: Command) -> Run:
        """Does the work with the tool's words in front of its command."""


@dataclass(frozen=True)
class Program:
    command: Command
    # Undoes a run, outside the timing.
    clean: Optional[Command] = None

    def run(self, runner: "Runner", tool: Command) -> Run:
        if self.clean:
            runner.run(self.clean)
        return runner.run(tool + self.command)


class Runner:
    """Works in a scratch directory, which also holds the latest trace."""

    def __init__(self, reprise: Path, directory: Path) -> None:
        self.directory = directory
        self.reprise = str(reprise)
        self.trace = directory / "trace"
        # Sampling takes time, so no run is both timed and sampled.
        self.samples_memory = False
        # Nothing is inherited: an outer make's flags, for one, would change the make being measured.
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C",
            "HOME": str(directory),
            "PYTHONHASHSEED": "0",
            "_RR_TRACE_DIR": str(directory / "traces"),
        }

    @contextmanager
    def start(self, command: Command) -> Iterator[Run]:
        """Runs a command until it ends by itself, or kills it if the body fails."""
        output, errors = self.directory / "output", self.directory / "errors"
        with output.open("w+b") as stdout, errors.open("w+") as stderr:
            started = time.perf_counter()
            try:
                process = subprocess.Popen(command, cwd=self.directory, env=self.environment,
                                           stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
            except OSError as error:
                raise RunFailed(error) from error
            run = Run(process.pid)
            sampler = Sampler(process.pid) if self.samples_memory else None
            try:
                yield run
            except BaseException:
                process.terminate()
                raise
            finally:
                status = process.wait()
                run.seconds = time.perf_counter() - started
                run.footprint = sampler.finish() if sampler else Footprint()
            stdout.seek(0)
            stderr.seek(0)
            run.output = stdout.read()
            # No workload writes to stderr, so anything there is a warning of Reprise's.
            complaint = stderr.read()
            if status != 0 or (complaint and command[0] == self.reprise):
                raise RunFailed(f"{shlex.join(command)} ended with status {status}\n{complaint}")

    def run(self, command: Command) -> Run:
        with self.start(command) as run:
            return run

    def recorder(self, *flags: str, program: Optional[str] = None) -> Command:
        """The words that record a command into a new trace."""
        shutil.rmtree(self.trace, ignore_errors=True)
        return [program or self.reprise, "record", *flags, "-o", str(self.trace)]

    def replay(self, recording: Run, program: Optional[str] = None) -> Run:
        replay = self.run([program or self.reprise, "replay", "-a", str(self.trace)])
        if replay.output != recording.output:
            raise RunFailed("the replay printed something else")
        return replay

    def replay_end(self, recording: Run) -> None:
        """Checks a trace that has kept only its last stretch."""
        output = self.run([self.reprise, "replay", "-a", str(self.trace)]).output
        if not output or not recording.output.endswith(output):
            raise RunFailed("the replay printed something else")

    def trace_bytes(self) -> int:
        """Leaves out the copies of mapped files."""
        total = 0
        for file in self.trace.iterdir():
            with suppress(FileNotFoundError):  # the flight recorder has just dropped it
                total += 0 if file.name.startswith("file-") else file.stat().st_size
        return total
