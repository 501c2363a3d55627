"""Draws the chart in docs/performance.md: a bar for each median, and a line for its spread."""

import math
import statistics
from typing import Iterator

CHARTED = ["xz", "python3", "sqlite3", "cp", "make", "node", "redis", "getppid"]
SERIES = {"record": "#1f5fa8", "strace -f": "#a9c4e4", "replay": "#c2571a", "valgrind --tool=none": "#ecbf9f"}

WIDTH = 760
LEFT = 80
RIGHT = 50
TOP = 50
BAR = 12
GROUP = BAR * (len(SERIES) + 1)
BOTTOM = TOP + GROUP * len(CHARTED)
TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]


def place(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + min(max(share, 0), 1) * (WIDTH - LEFT - RIGHT), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'


def draw_frame() -> Iterator[str]:
    yield '<rect width="100%" height="100%" fill="white"/>'
    for index, (label, colour) in enumerate(SERIES.items()):
        yield f'<rect x="{LEFT + 110 * index}" y="16" width="{BAR}" height="{BAR}" fill="{colour}"/>'
        yield text(LEFT + 110 * index + BAR + 5, 26, label)
    for tick in TICKS:
        yield f'<path d="M{place(tick)} {TOP - 8}V{BOTTOM}" stroke="{"#333" if tick == 1 else "#ddd"}"/>'
        yield text(place(tick), BOTTOM + 14, f"{tick:g}", "middle")
    yield text(WIDTH / 2, BOTTOM + 32, "time, as a multiple of native time (less is better)", "middle")


def draw_bar(y: int, colour: str, values: list[float]) -> Iterator[str]:
    median = statistics.median(values)
    start, end = sorted([place(1), place(median)])
    yield f'<rect x="{start}" y="{y}" width="{max(end - start, 1):g}" height="{BAR - 1}" fill="{colour}"/>'
    yield f'<path d="M{place(min(values))} {y + BAR // 2}H{place(max(values))}" stroke="#333"/>'
    yield text(place(max(*values, 1)) + 4, y + BAR - 2, f"{median:.2f}" if median < 10 else f"{median:.0f}")


def draw_chart(results: dict[str, dict[str, list[float]]]) -> str:
    parts = list(draw_frame())
    for row, name in enumerate(CHARTED):
        top = TOP + row * GROUP
        parts.append(text(LEFT - 8, top + 2 * BAR + 3, name, "end"))
        for index, (label, colour) in enumerate(SERIES.items()):
            if label in results[name]:
                parts += draw_bar(top + index * BAR, colour, results[name][label])
    head = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{BOTTOM + 42}" '
            'font-family="sans-serif" font-size="11">')
    return "\n".join([head, *parts, "</svg>\n"])
