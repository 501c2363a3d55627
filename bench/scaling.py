"""What happens at ten times the size."""

from dataclasses import dataclass

from measure import Figure, Readings, mebibytes
from runner import Command, Runner

FACTOR = 10


@dataclass(frozen=True)
class Scaling:
    """The command takes the size last."""

    name: str
    command: Command
    size: int
    # Only the trace gets longer, so Reprise's own memory should stay as it is.
    is_weighed: bool = False

    def figures(self) -> list[Figure]:
        return [
            *(Figure(f"{step}, 10x / 1x", f"large {step}", f"small {step}", target)
              for step, target in [("native", None), ("record", FACTOR), ("replay", FACTOR)]),
            *(mebibytes(key, key) for step in ("record", "replay")
              for key in (f"small {step} memory", f"large {step} memory")),
        ]

    def prepare(self, runner: Runner) -> None:
        runner.run([*runner.recorder(), *self.command, "1"])

    def run_round(self, runner: Runner, index: int) -> Readings:
        sizes = [("small", self.size), ("large", FACTOR * self.size)]
        readings = {}
        for key, size in sizes[::-1] if index % 2 else sizes:
            command = [*self.command, str(size)]
            readings[f"{key} native"] = runner.run(command).seconds
            recording = runner.run(runner.recorder() + command)
            readings[f"{key} record"] = recording.seconds
            readings[f"{key} replay"] = runner.replay(recording).seconds
            if self.is_weighed and index == 0:
                runner.samples_memory = True
                recording = runner.run(runner.recorder() + command)
                readings[f"{key} record memory"] = recording.footprint.root
                readings[f"{key} replay memory"] = runner.replay(recording).footprint.root
                runner.samples_memory = False
        return readings
