"""Times `reverse-next` over a line that makes many calls."""

import re
from dataclasses import dataclass

from debugging import STAMP
from measure import Figure, Readings
from runner import RunFailed, Runner

SOURCE = """\
long total;
void add(int lap) { total += lap; }
int main(void) {
    for (int lap = 0; lap < 4000; lap++) add(lap);
    return 0;
}
"""


@dataclass(frozen=True)
class Stepping:
    name: str

    def figures(self) -> list[Figure]:
        return [Figure("over 4,000 calls", "seconds", None, 1, "s")]

    def prepare(self, runner: Runner) -> None:
        (runner.directory / "loop.c").write_text(SOURCE)
        runner.run(["gcc", "-g", "loop.c", "-o", "loop"])
        runner.run([*runner.recorder(), "./loop"])

    def run_round(self, runner: Runner, index: int) -> Readings:
        commands = ["tbreak loop.c:5", "continue", STAMP, "reverse-next", STAMP, "print total"]
        output = runner.run([runner.reprise, "replay", str(runner.trace), "--", "-nx", "-batch",
                             *(word for command in commands for word in ("-ex", command))]).output.decode()
        match = re.search(r"^@ (\S+)\n.*^@ (\S+)\n\$1 = 0$", output, re.MULTILINE | re.DOTALL)
        if not match:
            raise RunFailed(f"gdb did not go back over the loop:\n{output}")
        return {"seconds": float(match[2]) - float(match[1])}
