"""What a benchmark is: rounds of readings, and the figures that are worked out from each round."""

from dataclasses import dataclass
from typing import Optional, Protocol

from runner import Runner

Readings = dict[str, float]

MB = 1e6
MIB = 2**20


@dataclass(frozen=True)
class Figure:
    """One row of the report: a reading, divided by another if `baseline` is given."""

    label: str
    measured: str
    baseline: Optional[str] = None
    target: Optional[float] = None
    unit: str = "x"
    scale: float = 1

    def values(self, rounds: list[Readings]) -> list[float]:
        """Some readings are not taken in every round."""
        return [self.scale * readings[self.measured] / (readings[self.baseline] if self.baseline else 1)
                for readings in rounds if self.measured in readings]


def milliseconds(label: str, measured: str, target: Optional[float] = None) -> Figure:
    return Figure(label, measured, None, target, "ms", 1000)


def mebibytes(label: str, measured: str, target: Optional[float] = None) -> Figure:
    return Figure(label, measured, None, target, "MiB", 1 / MIB)


class Benchmark(Protocol):
    @property
    def name(self) -> str: ...

    def figures(self) -> list[Figure]: ...

    def prepare(self, runner: Runner) -> None:
        """Makes the inputs, and warms the page cache and the store of mapped files."""

    def run_round(self, runner: Runner, index: int) -> Readings:
        """Odd rounds run things in the opposite order."""
