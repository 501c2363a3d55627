"""Draws the charts in docs/performance.md: a bar for each median, and a line for its spread."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Iterator

Results = dict[str, dict[str, list[float]]]

WIDTH = 760
RIGHT = 50
TOP = 50
BAR = 12


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'


@dataclass(frozen=True)
class Chart:
    """Its scale is logarithmic, and its bars grow from 1."""

    file: str
    caption: str
    rows: dict[str, str]  # a label for each benchmark
    series: dict[str, str]  # a colour for each figure
    ticks: list[float]
    left: int
    targets: dict[str, float] = field(default_factory=dict)

    def _place(self, value: float) -> float:
        share = math.log(max(value, self.ticks[0]) / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return round(self.left + min(share, 1) * (WIDTH - self.left - RIGHT), 1)

    def _draw_frame(self, bottom: int) -> Iterator[str]:
        yield '<rect width="100%" height="100%" fill="white"/>'
        for index, (label, colour) in enumerate(self.series.items()):
            yield f'<rect x="{self.left + 110 * index}" y="16" width="{BAR}" height="{BAR}" fill="{colour}"/>'
            yield text(self.left + 110 * index + BAR + 5, 26, label)
        for tick in self.ticks:
            colour = "#333" if tick == 1 else "#ddd"
            yield f'<path d="M{self._place(tick)} {TOP - 8}V{bottom}" stroke="{colour}"/>'
            yield text(self._place(tick), bottom + 14, f"{tick:g}", "middle")
        yield text(WIDTH / 2, bottom + 32, self.caption, "middle")

    def _draw_bar(self, y: int, colour: str, values: list[float]) -> Iterator[str]:
        median = statistics.median(values)
        start, end = sorted([self._place(1), self._place(median)])
        lowest, highest = self._place(min(values)), self._place(max(values))
        width = max(end - start, 1)
        yield f'<rect x="{start}" y="{y}" width="{width:g}" height="{BAR - 1}" fill="{colour}"/>'
        yield f'<path d="M{lowest} {y + BAR // 2}H{highest}" stroke="#333"/>'
        yield text(max(highest, self._place(1)) + 4, y + BAR - 2, f"{median:.{2 if median < 10 else 0}f}")

    def draw(self, results: Results) -> str:
        group = BAR * (len(self.series) + 1)
        bottom = TOP + group * len(self.rows)
        parts = list(self._draw_frame(bottom))
        for row, (name, title) in enumerate(self.rows.items()):
            top = TOP + row * group
            parts.append(text(self.left - 8, top + BAR * len(self.series) // 2 + 3, title, "end"))
            for index, (label, colour) in enumerate(self.series.items()):
                if label in results[name]:
                    parts += self._draw_bar(top + index * BAR, colour, results[name][label])
            if name in self.targets:
                parts.append(f'<path d="M{self._place(self.targets[name])} {top - 4}v{BAR + 7}" '
                             'stroke="#c2571a" stroke-width="2"/>')
        head = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 42}" '
                'font-family="sans-serif" font-size="11">')
        return "\n".join([head, *parts, "</svg>\n"])


CHARTS = [
    Chart("performance.svg", "time, as a multiple of native time (less is better)",
          {name: name for name in "xz python3 sqlite3 cp make node java redis getppid".split()},
          {"record": "#1f5fa8", "strace -f": "#a9c4e4", "replay": "#c2571a",
           "valgrind --tool=none": "#ecbf9f"},
          [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100], 80),
    Chart("latency.svg", "lateness beside four busy threads, in ms; the upright marks are the targets",
          {"latency-wake": "1 GiB, little changes", "latency-signal": "the same, for signals",
           "latency-10GiB": "10 GiB, little changes", "latency-all": "1 GiB, all changes",
           "latency-untracked": "1 GiB, no userfaultfd"},
          {"99th percentile": "#1f5fa8"}, [1, 3, 10, 30, 100, 300, 1000, 3000], 140,
          {"latency-wake": 25, "latency-signal": 25, "latency-10GiB": 25, "latency-all": 500,
           "latency-untracked": 25}),
]
