"""`why` and `writes` in Python's terms. REPRISE_PYTHON names the interpreter, and asks for every case."""

import json
import os
import re
import signal
import unittest
from pathlib import Path
from typing import Any

from asking import REPRISE, AskingTest, line_of

PYTHON = os.environ.get("REPRISE_PYTHON", "/usr/bin/python3")
PROGRAMS = Path(__file__).resolve().parent / "python"

# For each case of failures.py: its cause, and whether the guilty line runs in another thread.
FAILURES = {"attribute": ("bad-value", True), "returned": ("bad-value", False),
            "generated": ("bad-value", False), "removed": ("bad-value", True),
            "checked": ("data-race", True), "lost": ("data-race", False)}
if "REPRISE_PYTHON" in os.environ:
    FAILURES |= {"queued": ("bad-value", True), "awaited_change": ("bad-value", True),
                 "twice": ("data-race", False)}
    FAILURES |= dict.fromkeys(["moved", "closure", "shortened", "differing", "chained", "awaited", "exited",
                               "deleted", "iterated", "indexed", "parsed"], ("bad-value", False))


def marked(name: str, mark: str) -> tuple[str, int]:
    lines = (PROGRAMS / name).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}")]
    return str(PROGRAMS / name), number


def place(frame: dict[str, Any]) -> tuple[str, int]:
    return frame["file"], frame["line"]


class PythonTest(AskingTest):
    def why(self, *words: str) -> Any:
        return json.loads(self.run_command(REPRISE, "why", "--json", *words, self.trace).stdout)

    def guilty(self, answer: Any) -> Any:
        [step] = [step for step in answer["steps"] if step["guilty"]]
        return step


class WhyTest(PythonTest):
    def test_exceptions(self) -> None:
        for case, (cause, is_elsewhere) in FAILURES.items():
            with self.subTest(case):
                self.record(PYTHON, "-S", PROGRAMS / "failures.py", case, status=1)
                answer = self.why()
                self.assertEqual(answer["failure"]["kind"], "exit" if case == "exited" else "exception")
                self.assertEqual(answer["cause"], cause)
                self.assertEqual(place(self.guilty(answer)["frame"]), marked("failures.py", case))
                self.assertEqual(self.guilty(answer)["tid"] != answer["failure"]["tid"], is_elsewhere)

    def test_pytest(self) -> None:
        printed = self.record(PYTHON, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
                              "--rootdir", PROGRAMS, PROGRAMS / "shop.py", status=1)
        self.assertIn("2 failed, 1 passed, 1 skipped, 1 xfailed", printed)
        done = self.run_command(REPRISE, "why", "--json", self.trace)
        answer = json.loads(done.stdout)
        self.assertEqual(answer["failure"]["frame"]["function"], "test_half")
        self.assertIn("assert 95 == 50", answer["failure"]["message"])
        self.assertIn((marked("shop.py", "shop"), "set self.discount to 5"),
                      [(place(step["frame"]), step["what"]) for step in answer["steps"]])
        if "REPRISE_PYTHON" in os.environ:
            [other] = re.findall(r"TypeError at .* `reprise why --at (\S+)`", done.stderr)
            self.assertEqual(place(self.guilty(self.why("--at", other))["frame"]), marked("shop.py", "other"))

    def test_deadlock(self) -> None:
        for kind in ("Lock", "RLock") if "REPRISE_PYTHON" in os.environ else ("RLock",):
            self.record(PYTHON, "-S", PROGRAMS / "locks.py", kind, status=-signal.SIGALRM)
            answer = self.why()
            self.assertEqual((answer["failure"]["kind"], answer["cause"]), ("hang", "deadlock"))
            self.assertCountEqual([(place(step["frame"]), step["what"]) for step in answer["steps"]],
                                  [(marked("locks.py", "holds"), "locked source.lock (payee.lock)"),
                                   (marked("locks.py", "holds too"), "locked payer.lock (target.lock)"),
                                   (marked("locks.py", "wants"), "waits for target.lock"),
                                   (marked("locks.py", "wants too"), "waits for payee.lock")])

    def test_hunt(self) -> None:
        runner = ["-m", "pytest", "-p", "no:cacheprovider"] if "REPRISE_PYTHON" in os.environ else ["-S"]
        done = self.run_command(REPRISE, "hunt", "--json", "-o", self.trace, "--",
                                PYTHON, "-B", *runner, PROGRAMS / "tally.py", status=1)
        answer = json.loads(done.stdout)["failure"]["why"]
        self.assertEqual(answer["cause"], "data-race")
        self.assertEqual(place(self.guilty(answer)["frame"]), marked("tally.py", "overwrites"))

    def test_crash_in_an_extension(self) -> None:
        library = self.compile("dangling.c", "-shared", "-fPIC")
        script = self.work / "use.py"
        script.write_text(f"import ctypes\nlibrary = ctypes.CDLL({str(library)!r})\n"
                          "library.hold()\nlibrary.drop()\nlibrary.look()\n")
        self.record(PYTHON, "-S", script, status=-signal.SIGSEGV)
        answer = self.why()
        self.assertEqual(answer["cause"], "use-after-free")
        self.assertEqual(place(answer["failure"]["stack"][-1]), (str(script), 5))
        freeing = self.guilty(answer)
        self.assertEqual(freeing["frame"]["line"], line_of("dangling.c", "frees"))
        self.assertEqual(place(freeing["stack"][-1]), (str(script), 4))


class WritesTest(PythonTest):
    def test_every_kind_of_place(self) -> None:
        expected = json.loads(self.record(PYTHON, "-S", PROGRAMS / "changes.py"))
        [row] = self.ask("log", "changes.py:%d" % marked("changes.py", "the moment")[1], "-e", "count")
        at = row["moment"]
        for name, values in expected.items():
            with self.subTest(name):
                rows = self.ask("writes", name, "--at", at)
                as_stored = [value and value.partition(" then ")[0] for value in values[1:]]
                as_replaced = [value and value.rpartition(" then ")[2] for value in values[:-1]]
                self.assertEqual([(row["old"], row["new"]) for row in rows], [*zip(as_replaced, as_stored)])

        [row] = self.ask("writes", "box.size", "--at", at, "--if", "box.size == 3")
        self.assertEqual((row["stack"][0]["function"], row["by"]), ("grow", "instruction"))
        self.assertNotEqual(row["tid"], row["pid"])
        self.assertEqual(self.ask("print", "box.size", "--at", row["moment"])["value"], "[1, 2]")
        self.assertEqual(place(self.guilty(self.why("box.size", "--at", at))["frame"]),
                         place(row["stack"][0]))
        self.assertIn("not kept anywhere", self.ask_text("writes", "count + 1", "--at", at, status=2).stderr)

        # With no moment, a question is about the program's last line.
        self.assertEqual(self.ask("print", "total")["value"], expected["total"][-1])


if __name__ == "__main__":
    unittest.main()
