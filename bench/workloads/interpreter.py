"""Usage: interpreter.py mixed|empty PERIOD

Does a fixed amount of work under a timer of PERIOD microseconds, or with none if that is 0, then prints
the result and the number of signals handled.
"""

import heapq
import json
import random
import re
import signal
import sys
from collections import Counter

ticks = 0


def count_tick(number: int, frame: object) -> None:
    global ticks
    ticks += 1


def shortest_paths(graph: dict[str, dict[str, int]], start: str) -> dict[str, int]:
    distances: dict[str, int] = {}
    queue = [(0, start)]
    while queue:
        distance, node = heapq.heappop(queue)
        if node not in distances:
            distances[node] = distance
            for neighbour, length in graph[node].items():
                heapq.heappush(queue, (distance + length, neighbour))
    return distances


def mixed() -> int:
    """Dictionaries, heaps, JSON and regular expressions."""
    generator = random.Random(1)
    nodes = [f"node{index}" for index in range(5000)]
    result = 0
    for start in nodes[:15]:
        graph = {node: {to: generator.randrange(100) for to in generator.sample(nodes, 4)} for node in nodes}
        text = json.dumps(graph)
        result += sum(shortest_paths(json.loads(text), start).values())
        result += Counter(re.findall(r"node\d+", text)).most_common(1)[0][1]
    return result


def empty() -> int:
    """Its registers and stack are the same on every lap."""
    for lap in range(20_000_000):
        pass
    return lap


def main() -> None:
    work = {"mixed": mixed, "empty": empty}[sys.argv[1]]
    period = int(sys.argv[2]) / 1e6
    signal.signal(signal.SIGALRM, count_tick)
    signal.setitimer(signal.ITIMER_REAL, period, period)
    result = work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(result, ticks)


if __name__ == "__main__":
    main()
