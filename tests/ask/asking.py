"""Compiles and records programs, and asks about their traces."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Optional, Sequence, Union

BUILD = Path(os.environ["REPRISE_BUILD"]).resolve()
REPRISE = str(BUILD / "reprise")
SOURCES = Path(__file__).resolve().parent / "programs"
COMPILERS = {".c": "gcc", ".cpp": "g++", ".rs": "rustc"}

# Ends a hang, and is far above what anything needs.
PATIENCE = 120

Word = Union[str, Path]


def line_of(source: str, mark: str) -> int:
    """The number of the one line that ends with the comment `/* mark */`."""
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return number


def functions(stack: Sequence[dict[str, Any]]) -> list[str]:
    return [frame["function"] for frame in stack]


class AskingTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="work-", dir=BUILD / "tests")
        self.addCleanup(scratch.cleanup)
        self.work = Path(scratch.name)
        self.trace = self.work / "trace"
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "HOME": str(self.work),
            "_RR_TRACE_DIR": str(BUILD / "tests" / "traces"),
            "REPRISE_STATES_MIB": "0",
        }

    def run_command(self, *command: Word, status: Optional[int] = 0) -> "subprocess.CompletedProcess[str]":
        """A status of None allows any."""
        done = subprocess.run(command, cwd=self.work, env=self.environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", timeout=PATIENCE)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{command}\n{done.stdout[-2000:]}\n{done.stderr}")
        return done

    def need(self, program: str) -> None:
        if shutil.which(program, path=self.environment["PATH"]) is None:
            self.skipTest(f"{program} is not installed")

    def compile(self, source: Word, *flags: str, compiler: Optional[str] = None, name: str = "") -> Path:
        """`source` is a name in programs/, or a path."""
        path = SOURCES / source
        compiler = compiler or COMPILERS[path.suffix]
        self.need(compiler)
        program = self.work / (name or path.stem)
        usual = [] if compiler == "rustc" else ["-D_GNU_SOURCE", "-pthread"]
        self.run_command(compiler, "-g", *usual, path, *flags, "-o", program)
        return program

    def record(self, *command: Word, status: Optional[int] = 0) -> str:
        """Replaces the trace, and returns what the program printed. Flags of `record` may come first."""
        shutil.rmtree(self.trace, ignore_errors=True)
        return self.run_command(REPRISE, "record", "-o", self.trace, *command, status=status).stdout

    def ask_text(self, *words: Word, status: int = 0) -> "subprocess.CompletedProcess[str]":
        return self.run_command(REPRISE, "ask", *words, self.trace, status=status)

    def ask(self, *words: Word) -> Any:
        return json.loads(self.ask_text(*words, "--json").stdout)

    def in_gdb(self, *commands: str, flags: Sequence[str] = ()) -> str:
        """What gdb prints for those commands, in a replay with those flags."""
        return self.run_command(REPRISE, "replay", "-q", *flags, self.trace, "--", "-nx", "-batch",
                                "-iex", "set debuginfod enabled off",
                                *(word for command in commands for word in ("-ex", command))).stdout
