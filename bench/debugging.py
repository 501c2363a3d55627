"""Times commands in a real gdb, at the end of a long recording.

The targets here are amounts of time, so each row's baseline is the time allowed, and its target is 1.
"""

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from measure import Ratio, RunFailed, Runner, Timings

STEPS = 21
STEP_ALLOWANCE = 0.02
HIT_ALLOWANCE = 1e-6
SEARCH_SLACK = 0.2
STAMP = 'python import time; print("@", time.perf_counter())'


@dataclass(frozen=True)
class Action:
    """One timed command, which must stop in the function `landmark`, if that is given."""

    key: str
    command: str
    landmark: str = ""
    before: tuple[str, ...] = ()


def go_to(key: str, command: str, landmark: str, *before: str) -> Action:
    return Action(key, command, landmark, (*before, f"tbreak {landmark}"))


ACTIONS = [
    go_to("start", "continue", "far"),
    go_to("forward far", "continue", "middle"),
    go_to("forward middle", "continue", "near"),
    go_to("forward near", "continue", "worked"),
    *[Action("step", "reverse-stepi")] * STEPS,
    go_to("conditions", "continue", "called", "break hot if number == -1"),
    go_to("forward hot", "continue", "looped", "delete"),
    *[Action("step after loop", "reverse-stepi")] * STEPS,
    go_to("reverse hot", "reverse-continue", "hot"),
    go_to("return", "reverse-continue", "worked"),
    go_to("reverse near", "reverse-continue", "near"),
    go_to("reverse middle", "reverse-continue", "middle"),
    go_to("reverse far", "reverse-continue", "far"),
]
SEARCHES = ["hot", "near", "middle", "far"]


@dataclass(frozen=True)
class Debugging:
    name: str
    reprise: Path
    program: Path
    seconds: int = 30
    calls: int = 10**7
    laps: int = 10**9

    def ratios(self) -> list[Ratio]:
        return [
            Ratio("reverse-stepi", "step", "step allowance", 1),
            Ratio("the same after a loop", "step after loop", "step allowance", 1),
            Ratio("the first of those", "first step after loop", "step allowance", 1),
            *(Ratio(f"back to {each}", f"reverse {each}", f"{each} allowance", 1) for each in SEARCHES),
            Ratio("false conditions", "conditions", "conditions allowance", 1),
        ]

    def prepare(self, runner: Runner) -> None:
        runner.record([str(self.program), str(self.seconds), str(self.calls), str(self.laps)])

    def run_round(self, runner: Runner, baseline_first: bool) -> Timings:
        samples = self._time_actions(runner)
        timings = {key: statistics.median(values) for key, values in samples.items()}
        timings["first step after loop"] = samples["step after loop"][0]
        timings["step allowance"] = STEP_ALLOWANCE
        timings["conditions allowance"] = self.calls * HIT_ALLOWANCE
        for each in SEARCHES:
            timings[f"{each} allowance"] = 2 * timings[f"forward {each}"] + SEARCH_SLACK
        return timings

    def _time_actions(self, runner: Runner) -> dict[str, list[float]]:
        script = runner.directory / "commands"
        lines = [line for each in ACTIONS for line in (*each.before, STAMP, each.command, STAMP)]
        script.write_text("\n".join(lines) + "\n")
        trace = runner.directory / "trace"
        run = runner.run([str(self.reprise), "replay", "-x", str(script), str(trace), "--", "-nx", "-batch"])
        spans = re.findall(r"^@ (\S+)\n(.*?)^@ (\S+)\n", run.output.decode(), re.MULTILINE | re.DOTALL)
        if len(spans) != len(ACTIONS):
            raise RunFailed(f"gdb ran {len(spans)} of {len(ACTIONS)} commands")
        samples: dict[str, list[float]] = {}
        for action, (started, output, ended) in zip(ACTIONS, spans):
            if action.landmark and not re.search(rf"breakpoint \d+, {action.landmark} ", output):
                raise RunFailed(f"{action.command} did not stop in {action.landmark}:\n{output}")
            samples.setdefault(action.key, []).append(float(ended) - float(started))
        return samples
