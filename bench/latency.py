"""How late a thread wakes, or a signal comes, beside four busy threads and a large heap."""

import os
from dataclasses import dataclass
from pathlib import Path

from measure import Figure, Readings
from runner import Runner

THROUGHPUT_TARGET = 1.2


@dataclass(frozen=True)
class Latency:
    """workloads/latency.c explains the words."""

    name: str
    program: Path
    words: tuple[str, str, str]
    target: float
    flags: tuple[str, ...] = ()
    seconds: int = 5

    def figures(self) -> list[Figure]:
        is_profile = self.words[0] == "profile"
        return [
            Figure("ticks lost", "lost", None, self.target, "%") if is_profile
            else Figure("99th percentile", "lateness", None, self.target, "ms"),
            Figure("slowdown, to one core", "native rate", "recorded rate", THROUGHPUT_TARGET),
        ]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder(), str(self.program), "wake", "1", "little", "0.1"])

    def run_round(self, runner: Runner, index: int) -> Readings:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if int(self.words[1]) << 20 > memory // 2:
            return {}
        command = [str(self.program), *self.words, str(self.seconds)]
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        tools = [("native", one_core), ("recorded", runner.recorder(*self.flags))]
        readings = {}
        for key, tool in tools[::-1] if index % 2 else tools:
            figure, readings[f"{key} rate"] = map(float, runner.run(tool + command).output.split())
            if key == "recorded":
                readings["lateness"], readings["lost"] = figure, 100 - figure
        return readings
