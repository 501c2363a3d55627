"""`reprise why` finds the cause and the guilty line, in one case of each kind from bench/causes."""

import re
import unittest
from pathlib import Path
from typing import Any

from asking import line_of
from why import WhyTest

CASES = Path(__file__).resolve().parents[2] / "bench" / "causes"


class CausesTest(WhyTest):
    def lines(self, answer: Any, name: str) -> list[int]:
        return [step["frame"]["line"] for step in answer["steps"]
                if Path(step["frame"]["file"] or "").name == name]

    def check(self, name: str, level: str, cause: str) -> Any:
        self.record(self.compile(CASES / name, level, "-w"), status=None)
        answer = self.why()
        self.assertEqual(answer["cause"], cause, answer["summary"])
        guilty = {number for number, line in enumerate((CASES / name).read_text().splitlines(), 1)
                  if re.search(r"\bguilty\b", line)}
        self.assertTrue(guilty & set(self.lines(answer, name)), answer["steps"])
        return answer

    def test_use_after_free_names_who_allocated_freed_reused_and_used(self) -> None:
        steps = self.check("stale_connection.c", "-O2", "use-after-free")["steps"]
        told = "; ".join(step["what"] for step in steps)
        self.assertRegex(told, "allocated a block of 40 bytes.*freed it.*reused its memory.*read .*->peer")
        [free] = [step for step in steps if step["guilty"]]
        self.assertEqual(free["what"], "freed it")
        there = self.ask("stack", "--at", free["moment"])
        self.assertIn("free", there["threads"][0]["frames"][0]["function"])

    def test_free_by_a_tail_call_is_put_on_its_own_line(self) -> None:
        self.check("garbage_index.c", "-O2", "use-after-free")

    def test_double_free_that_glibc_misses(self) -> None:
        self.check("late_double_free.c", "-O0", "double-free")

    def test_overflow_that_breaks_the_allocator(self) -> None:
        self.check("one_too_many.c", "-O2", "heap-overflow")

    def test_overflow_by_the_kernel(self) -> None:
        self.check("read_into_small.c", "-O0", "heap-overflow")

    def test_smashed_return_address(self) -> None:
        self.check("smashed_return.c", "-O2", "stack-overflow")

    def test_recursion_names_its_cycle(self) -> None:
        answer = self.check("endless_descent.c", "-O0", "stack-overflow")
        self.assertIn("sum_even > sum_odd", answer["summary"])

    def test_memory_that_realloc_added(self) -> None:
        self.check("grown_unset.c", "-O0", "uninitialised")

    def test_null_behind_a_crash_handler(self) -> None:
        self.check("handled_crash.c", "-O2", "null-pointer")

    def test_write_between_check_and_use(self) -> None:
        self.check("checked_then_cleared.c", "-O2", "data-race")

    def test_locked_updates_are_no_race(self) -> None:
        self.check("locked_miscount.c", "-O0", "unknown")

    def test_value_from_another_process(self) -> None:
        steps = self.check("through_a_pipe.c", "-O0", "bad-value")["steps"]
        self.assertEqual(len({step["pid"] for step in steps}), 2)

    def test_signal_from_another_process(self) -> None:
        self.check("killed_by_parent.c", "-O0", "signal-from-outside")

    def test_expression_is_followed_through_memcpy_and_realloc(self) -> None:
        wanted = [line_of("why_values.c", mark) for mark in ("made", "stored", "copied")]
        self.record(self.compile("why_values.c", "-O1"), status=None)
        answer = self.why("archive[2].quantity")
        self.assertEqual([line for line in self.lines(answer, "why_values.c") if line in wanted], wanted)
        self.assertEqual(self.why()["cause"], "bad-value")


if __name__ == "__main__":
    unittest.main()
