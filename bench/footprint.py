"""Samples the memory of a process and its descendants.

Shared pages are divided among those who share them. Pages of files are left out, as the kernel can drop them.
"""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

INTERVAL = 0.005


@dataclass(frozen=True)
class Footprint:
    """Peaks, in bytes."""

    tree: int = 0
    root: int = 0
    processes: int = 0


def read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""  # the process has ended


def tree_of(pid: int) -> list[int]:
    try:
        lists = [read(task / "children") for task in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return []
    return [pid] + [each for text in lists for child in text.split() for each in tree_of(int(child))]


def memory_of(pid: int) -> int:
    sizes = re.findall(r"^Pss_(?:Anon|Shmem): +(\d+) kB", read(Path(f"/proc/{pid}/smaps_rollup")),
                       re.MULTILINE)
    return 1024 * sum(map(int, sizes))


class Sampler:
    def __init__(self, pid: int) -> None:
        self._peak = Footprint()
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._sample, args=[pid])
        self._thread.start()

    def _sample(self, pid: int) -> None:
        while True:
            sizes = [memory_of(each) for each in tree_of(pid)] or [0]
            self._peak = Footprint(max(self._peak.tree, sum(sizes)), max(self._peak.root, sizes[0]),
                                   max(self._peak.processes, len(sizes)))
            if self._is_over.wait(INTERVAL):
                return

    def finish(self) -> Footprint:
        self._is_over.set()
        self._thread.join()
        return self._peak
