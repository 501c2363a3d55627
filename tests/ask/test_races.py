"""`reprise races`, on a part of the corpus that `make bench-races` runs whole."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from asking import REPRISE, AskingTest, Word, functions

CORPUS = Path(__file__).resolve().parents[2] / "bench" / "data_races"


def marked_lines(source: str, case: str) -> set[int]:
    lines = (CORPUS / source).read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if re.search(rf"/\*( racy_\w+)* {case} ", line)}


def first_line_in(source: str, stack: list[dict[str, Any]]) -> int:
    return next(int(frame["line"]) for frame in stack if frame["file"] == str(CORPUS / source))


class RacesTest(AskingTest):
    def races(self, *flags: Word) -> Any:
        done = self.run_command(REPRISE, "races", "--json", *flags, self.trace, status=None)
        rows = json.loads(done.stdout)
        self.assertEqual(done.returncode, int(len(rows) > 0), done.stderr)
        return rows

    def check(self, source: str, flags: list[str], *cases: str) -> None:
        program = self.compile(CORPUS / source, *flags)
        self.environment["OMP_NUM_THREADS"] = "2"
        for case in cases:
            with self.subTest(case):
                self.record(program, case)
                lines = {first_line_in(source, access["stack"])
                         for row in self.races() for access in row["accesses"]}
                self.assertEqual(lines, marked_lines(source, case))

    def test_locks(self) -> None:
        self.check("locks.c", ["-O2"], "racy_beside_stdio", "racy_read_lock", "racy_missing_barrier",
                   "barriers", "condition_variable", "cancelled_wait", "run_once", "blocks_used_again",
                   "stacks_used_again", "neighbouring_bytes", "past_end_of_string")

    def test_kernel(self) -> None:
        self.check("kernel.c", [], "racy_processes", "racy_syscall_buffer", "processes_with_pipe", "events",
                   "signals")

    def test_atomics(self) -> None:
        self.check("lock_free.c", ["-O2"], "racy_relaxed", "racy_half_atomic", "builtins_in_macros",
                   "ring_buffer", "stack_of_nodes")
        self.check("fences.c", ["-O2"], "fences", "unchosen_load", "hoisted_load")

    def test_openmp(self) -> None:
        self.check("openmp.c", ["-fopenmp"], "racy_after_barrier", "phases", "tasks")

    def test_moments_and_stacks_are_those_of_the_accesses(self) -> None:
        self.record(self.compile(CORPUS / "locks.c"), "racy_free")
        [row] = self.races()
        self.assertEqual([access["kind"] for access in row["accesses"]], ["write", "write"])
        self.assertEqual(int(row["address"], 16) - int(row["block"]["address"], 16), 8 + 38 * 8)
        self.assertIn("racy_free", functions(row["block"]["allocated"]["stack"]))
        self.assertEqual(row["variable"], "target->history[38]")
        for access in row["accesses"]:
            thread = self.ask("stack", "--at", access["moment"])["threads"][0]
            self.assertEqual(thread["tid"], access["tid"])
            self.assertEqual([frame["address"] for frame in thread["frames"]],
                             [frame["address"] for frame in access["stack"]])

    def test_text_and_suppressions(self) -> None:
        self.record(self.compile(CORPUS / "locks.c"), "racy_stack")
        text = self.run_command(REPRISE, "races", self.trace, status=1).stdout
        self.assertRegex(text, r"^data race on local at 0x\w+, on a stack\n")
        self.assertRegex(text, r"\n  write by thread \d+ at \S+\n +set_local locks.c:")
        rules = self.work / "rules"
        for contents, count in [("\ufeff# known\r\nmutex:x\r\n  race: ^set_*al$ \r\n", 0),
                                ("race_top:^main$", 1)]:
            rules.write_text(contents)
            self.assertEqual(len(self.races("--suppressions", rules)), count)
        rules.write_text("race:x\nraces:y\n")
        refusal = self.run_command(REPRISE, "races", "--suppressions", rules, status=2)
        self.assertIn("rules:2:", refusal.stderr)

    def test_without_source_atomics_are_presumed(self) -> None:
        copy = Path(shutil.copytree(CORPUS, self.work / "gone"))
        program = self.compile(copy / "lock_free.c", "-O2")
        shutil.rmtree(copy)
        self.record(program, "builtins_in_macros")
        self.assertIn("is not at hand", self.run_command(REPRISE, "races", self.trace).stderr)
