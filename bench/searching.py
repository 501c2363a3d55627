"""The cost of finding fingerprints."""

from dataclasses import dataclass

from measure import Figure, Readings
from runner import Command, RunFailed, Runner


@dataclass(frozen=True)
class Search:
    """The replay of a fixed amount of work under a timer, against the replay of the same work with none. The
    command takes the timer's period, in microseconds, last."""

    name: str
    command: Command
    target: float
    period: int = 10_000

    def figures(self) -> list[Figure]:
        return [Figure("replay, timer / none", "timer", "none", self.target)]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder(), *self.command, "0"])

    def run_round(self, runner: Runner, index: int) -> Readings:
        periods = [("none", 0), ("timer", self.period)]
        readings = {}
        for key, period in periods[::-1] if index % 2 else periods:
            replay = runner.replay(runner.run([*runner.recorder(), *self.command, str(period)]))
            # The last word of output counts the signals handled.
            if period != 0 and int(replay.output.split()[-1]) == 0:
                raise RunFailed("the timer never struck, so there was no fingerprint to find")
            readings[key] = replay.seconds
        return readings
