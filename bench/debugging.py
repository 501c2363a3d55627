"""Times commands in a real gdb, at the end of a long recording."""

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from measure import Figure, Readings, milliseconds
from runner import RunFailed, Runner

STEPS = 21
STEP_TARGET_MILLISECONDS = 10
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
    program: Path
    seconds: int = 30
    calls: int = 10**7
    laps: int = 10**9

    def figures(self) -> list[Figure]:
        return [
            milliseconds("reverse-stepi", "step", STEP_TARGET_MILLISECONDS),
            milliseconds("the same after a loop", "step after loop", STEP_TARGET_MILLISECONDS),
            milliseconds("the first of those", "first step after loop", STEP_TARGET_MILLISECONDS),
            *(Figure(f"back to {each} / allowed", f"reverse {each}", f"{each} allowance", 1)
              for each in SEARCHES),
            Figure("a false condition", "conditions", None, 1, "µs", 1e6 / self.calls),
        ]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder(), str(self.program), str(self.seconds),
                    str(self.calls), str(self.laps)])

    def run_round(self, runner: Runner, index: int) -> Readings:
        samples = self._time_actions(runner)
        readings = {key: statistics.median(values) for key, values in samples.items()}
        readings["first step after loop"] = samples["step after loop"][0]
        for each in SEARCHES:
            readings[f"{each} allowance"] = 2 * readings[f"forward {each}"] + SEARCH_SLACK
        return readings

    def _time_actions(self, runner: Runner) -> dict[str, list[float]]:
        script = runner.directory / "commands"
        lines = [line for each in ACTIONS for line in (*each.before, STAMP, each.command, STAMP)]
        script.write_text("\n".join(lines) + "\n")
        run = runner.run([runner.reprise, "replay", "-x", str(script), str(runner.trace),
                          "--", "-nx", "-batch"])
        spans = re.findall(r"^@ (\S+)\n(.*?)^@ (\S+)\n", run.output.decode(), re.MULTILINE | re.DOTALL)
        if len(spans) != len(ACTIONS):
            raise RunFailed(f"gdb ran {len(spans)} of {len(ACTIONS)} commands")
        samples: dict[str, list[float]] = {}
        for action, (started, output, ended) in zip(ACTIONS, spans):
            if action.landmark and not re.search(rf"breakpoint \d+, {action.landmark} ", output):
                raise RunFailed(f"{action.command} did not stop in {action.landmark}:\n{output}")
            samples.setdefault(action.key, []).append(float(ended) - float(started))
        return samples
