"""Times `replay -e` to gdb's prompt on a long trace of redis-server, without and then with saved states."""

import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from debugging import STAMP
from measure import Figure, Readings, mebibytes
from redis_server import serve
from runner import RunFailed, Runner

TARGET_SECONDS = 2
REQUESTS_AT_A_TIME = 50_000


@dataclass(frozen=True)
class Opening:
    name: str
    seconds: int = 60

    def figures(self) -> list[Figure]:
        return [
            Figure("the first replay -e", "first", unit="s"),
            Figure("the second", "second", None, TARGET_SECONDS, "s"),
            Figure("its first reverse-stepi", "second step", unit="s"),
            mebibytes("saved states", "disk"),
        ]

    def prepare(self, runner: Runner) -> None:
        with serve(runner, runner.recorder()) as server:
            loaded = 0.0
            while loaded < self.seconds:
                loaded += server.load(REQUESTS_AT_A_TIME)

    def run_round(self, runner: Runner, index: int) -> Readings:
        states = Path(runner.environment["_RR_TRACE_DIR"]) / ".states"
        shutil.rmtree(states, ignore_errors=True)
        readings: Readings = {}
        places = []
        for key in ("first", "second"):
            readings[key], readings[f"{key} step"], place = self._open(runner)
            places.append(place)
        if places[0] != places[1]:
            raise RunFailed(f"the two sessions stopped in different places:\n{places}")
        readings["disk"] = sum(file.lstat().st_size for file in states.glob("*/*"))
        return readings

    def _open(self, runner: Runner) -> tuple[float, float, str]:
        """Returns the seconds to the prompt, those of a step back, and where that led."""
        commands = [STAMP, "reverse-stepi", STAMP, "when", "when-ticks", "info registers"]
        started = time.perf_counter()
        # gdb is to print no source, or it would complain that libc's is missing.
        run = runner.run([runner.reprise, "replay", "-e", "-q", str(runner.trace), "--", "-nx", "-batch",
                          "-iex", "set print frame-info location",
                          *(word for command in commands for word in ("-ex", command))])
        output = run.output.decode()
        match = re.search(r"^@ (\S+)\n.*^@ (\S+)\n(.*\brip .*)", output, re.MULTILINE | re.DOTALL)
        if not match:
            raise RunFailed(f"gdb did not step back:\n{output}")
        return float(match[1]) - started, float(match[2]) - float(match[1]), match[3]
