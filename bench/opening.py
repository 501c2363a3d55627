"""A long trace of redis-server: what its snapshots cost, and how soon gdb gets about in it."""

import json
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from debugging import STAMP
from measure import MIB, Figure, Readings, mebibytes
from redis_server import RedisJob, serve
from runner import RunFailed, Runner

TARGET_SECONDS = 2
REQUESTS_AT_A_TIME = 50_000
PLACE = ["when-moment", "info registers"]


def debug(runner: Runner, flags: list[str], commands: list[str]) -> tuple[list[float], list[str]]:
    """Returns the seconds to the prompt and then between one STAMP and the next, and what followed each."""
    shutil.rmtree(Path(runner.environment["_RR_TRACE_DIR"]) / ".states", ignore_errors=True)
    started = time.perf_counter()
    # gdb is to print no source, or it would complain that libc's is missing.
    run = runner.run([runner.reprise, "replay", "-q", *flags, str(runner.trace), "--", "-nx", "-batch",
                      "-iex", "set print frame-info location",
                      *(word for command in [STAMP, *commands] for word in ("-ex", command))])
    parts = re.split(r"^@ (\S+)\n", run.output.decode(), flags=re.MULTILINE)
    stamps = [started, *map(float, parts[1::2])]
    return [later - earlier for earlier, later in zip(stamps, stamps[1:])], parts[2::2]


def describe(runner: Runner) -> Readings:
    info = json.loads(runner.run([runner.reprise, "traceinfo", str(runner.trace)]).output)
    return {"events": info["events"], "snapshots": info["late_starts"],
            "snapshot bytes": info["bytes"]["snapshots"], "trace bytes": runner.trace_bytes()}


@dataclass(frozen=True)
class Opening:
    name: str
    seconds: int = 60

    def figures(self) -> list[Figure]:
        return [
            Figure("the first replay -e", "end", None, TARGET_SECONDS, "s"),
            Figure("its first reverse-stepi", "step", unit="s"),
            Figure("the first replay -g", "middle", None, TARGET_SECONDS, "s"),
            Figure("replay -a", "forward", unit="s"),
            Figure("reverse-continue, to -a", "reverse", "forward", 0.5),
            mebibytes("checkpoints after it", "checkpoints", 1024),
        ]

    def prepare(self, runner: Runner) -> None:
        with serve(runner, runner.recorder()) as server:
            loaded = 0.0
            while loaded < self.seconds:
                loaded += server.load(REQUESTS_AT_A_TIME)

    def run_round(self, runner: Runner, index: int) -> Readings:
        stepping = ["reverse-stepi", STAMP, *PLACE]
        (end, step), outputs = debug(runner, ["-e"], stepping)
        if index == 0 and outputs != debug(runner, ["-e", "--no-saved-states"], stepping)[1]:
            raise RunFailed(f"a full replay stops in another place than:\n{outputs}")
        middle = int(describe(runner)["events"]) * (index % 3 + 1) // 4
        forward = runner.run([runner.reprise, "replay", "-aq", "--no-saved-states", str(runner.trace)])
        return {"end": end, "step": step, "middle": debug(runner, ["-g", str(middle)], [])[0][0],
                "forward": forward.seconds, **self._go_back(runner)}

    def _go_back(self, runner: Runner) -> Readings:
        """From the end to a function that runs only as the server starts."""
        commands = ["break initServer", STAMP, "reverse-continue", STAMP, "info timeline"]
        seconds, outputs = debug(runner, ["-e"], commands)
        held = re.search(r"hold (\d+) MiB", outputs[2])
        if "Breakpoint 1" not in outputs[1] or not held:
            raise RunFailed(f"gdb did not go back to the start:\n{outputs}")
        return {"reverse": seconds[2], "checkpoints": int(held[1]) * MIB}


@dataclass(frozen=True)
class SnapshotCost:
    name: str
    job: RedisJob

    def figures(self) -> list[Figure]:
        return [Figure("against --no-snapshots", "with", "without", 1.02),
                Figure("snapshots", "snapshots", unit=""),
                Figure("their share of the trace", "snapshot bytes", "trace bytes", unit="%", scale=100)]

    def prepare(self, runner: Runner) -> None:
        RedisJob(100).run(runner, runner.recorder())

    def run_round(self, runner: Runner, index: int) -> Readings:
        readings = {}
        for key in ("with", "without") if index % 2 else ("without", "with"):
            flags = ["--no-snapshots"] if key == "without" else []
            readings[key] = self.job.run(runner, runner.recorder(*flags)).seconds
            if key == "with":
                readings.update(describe(runner))
        return readings
