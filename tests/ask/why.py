"""What the tests of `reprise why` share."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from asking import PATIENCE, REPRISE, AskingTest, Word, line_of

# Far more than any of the programs needs before it hangs.
SPINNING_TICKS = 15
NAPS = 300


def threads_below(pid: int) -> list[Path]:
    tasks = list(Path(f"/proc/{pid}/task").glob("*"))
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return [task for child in children
            for task in [*Path(f"/proc/{child}/task").glob("*"), *threads_below(child)]]


def look_at(task: Path) -> tuple[bool, int, int]:
    """Whether it sleeps, how often it has gone to sleep, and its time on the processor."""
    fields = (task / "stat").read_text().rpartition(")")[2].split()
    sleeps = (task / "status").read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0]
    return fields[0] == "S", int(sleeps), int(fields[11])


class WhyTest(AskingTest):
    def why_text(self, *words: Word, status: int = 0) -> "subprocess.CompletedProcess[str]":
        return self.run_command(REPRISE, "why", *words, self.trace, status=status)

    def why(self, *words: Word) -> Any:
        return json.loads(self.why_text("--json", *words).stdout)

    def record_hang(self, *command: Word, stop: int = signal.SIGTERM) -> None:
        """Stops the run once nothing moves, not even its recorder; or once it has long been going round."""
        shutil.rmtree(self.trace, ignore_errors=True)
        with subprocess.Popen([REPRISE, "record", "-o", self.trace, *command], cwd=self.work,
                              env=self.environment,
                              stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              start_new_session=True) as run:
            deadline = time.monotonic() + PATIENCE
            looks: list[list[tuple[bool, int, int]]] = []
            while run.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
                try:
                    look = [look_at(task) for task in threads_below(run.pid)]
                    is_calm = all(look_at(task)[0] for task in Path(f"/proc/{run.pid}/task").glob("*"))
                except OSError:
                    continue
                looks = [*looks[-3:], look] if is_calm else []
                if any(sleeps > NAPS or ticks > SPINNING_TICKS for _, sleeps, ticks in look) or \
                        (look and looks == [look] * 4 and all(is_asleep for is_asleep, _, _ in look)):
                    break
            self.assertIsNone(run.poll(), f"{command} did not hang")
            os.killpg(run.pid, stop)
            try:
                run.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(run.pid, signal.SIGKILL)
                raise

    def assert_at(self, step: Any, source: str, mark: str) -> None:
        self.assertEqual((Path(step["frame"]["file"]).name, step["frame"]["line"]),
                         (source, line_of(source, mark)),
                         step["what"])

    def assert_steps(self, answer: Any, source: str, *expected: tuple[str, str]) -> None:
        """Each is what a step says, and the mark of its line. They may come in any order, among others."""
        steps = [(step["what"], step["frame"]["line"]) for step in answer["steps"]]
        for what, mark in expected:
            self.assertIn((what, line_of(source, mark)), steps)
