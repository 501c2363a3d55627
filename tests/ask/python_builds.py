"""What each_python.sh checks beyond test_python.py, as it needs more time or other interpreters."""

import collections
import json
import linecache
import os
import re
import signal
import unittest
from typing import Any, Optional

from asking import REPRISE, AskingTest, Word, functions
from test_python import PROGRAMS, PYTHON

# These draw random numbers, hash addresses, or start other processes.
UNSTEADY = "not random_sample and not EqualityHashKey and not test_fold"


def simple(value: Optional[str]) -> Optional[str]:
    """As in suite.py."""
    return value if value is None or re.fullmatch(r"None|True|False|-?\d{1,6}", value) else "*"


def call_of(name: str, arguments: dict[str, str], result: Optional[str]) -> object:
    known = [(each, value) for each, value in arguments.items() if simple(value) != "*"]
    return name.rpartition(".")[2], known, simple(result)


class SuiteTest(AskingTest):
    """The tests of the package toolz, under pytest, against sys.settrace."""

    def setUp(self) -> None:
        super().setUp()
        self.environment["PYTHONHASHSEED"] = "0"
        self.package = self.run_command(PYTHON, "-c", "import toolz; print(toolz.__path__[0])").stdout.strip()
        self.findings = self.work / "findings.json"

    def command(self, findings: str) -> list[str]:
        return [PYTHON, str(PROGRAMS / "suite.py"), self.package, findings, "-q", "-p", "no:cacheprovider",
                "-k", UNSTEADY, self.package]

    def compare(self, ignored_exceptions: str) -> None:
        oracle: dict[str, Any] = json.loads(self.findings.read_text())
        self.assertGreater(len(oracle["calls"]), 10000)
        lines = {(f"{row['file']}:{row['line']}", row["count"]) for row in self.ask("coverage", "--system")
                 if row["file"].startswith(self.package) and row["count"]}
        self.assertEqual(lines, set(oracle["lines"].items()))
        self.assertEqual([call_of(row["function"], row["arguments"], row["result"])
                          for row in self.ask("calls", f"{self.package}/*.py:*")],
                         [call_of(name, arguments, result) for name, arguments, [result] in oracle["calls"]])

        # A bare `raise` has a row but no event. A failed import begins in frames that its traceback loses.
        def counted(exceptions: list[list[Any]]) -> collections.Counter[object]:
            return collections.Counter(
                (name, file, line) for name, file, line in exceptions
                if file.startswith(self.package) and not re.fullmatch(ignored_exceptions, name)
                and not re.match(r"\s*(raise$|import )", linecache.getline(file, line)))

        raised = [[row["type"].rpartition(".")[2], row["stack"][0]["file"], row["stack"][0]["line"]]
                  for row in self.ask("exceptions")]
        self.assertEqual(counted(raised), counted(oracle["exceptions"]))

    def test_untraced_run(self) -> None:
        self.run_command(*self.command(str(self.findings)), status=None)
        self.record(*self.command("-"), status=None)
        self.compare("GeneratorExit")  # An interpreter that is not traced may close a generator without one.

    def test_traced_run(self) -> None:
        self.record(*self.command(str(self.findings)), status=None)
        self.compare("")


class SelfTracingTest(AskingTest):
    def test_answers_are_the_same(self) -> None:
        """From 3.12 a tracer replaces opcodes. The child of a fork is met with that already done."""
        def answers(*command: Word) -> list[object]:
            self.record(PYTHON, *command)
            return [[(row["line"], row["count"]) for row in self.ask("coverage", "--path", "traced.py")],
                    [(row["function"], row["result"]) for row in self.ask("calls", "traced.py:[!<]*")],
                    [(row["type"], row["stack"][0]["line"], row["caught_by"], row["caught"]["line"])
                     for row in self.ask("exceptions") if row["stack"][0]["file"] == str(program)]]

        program = self.work / "traced.py"
        program.write_text("""if True:
            import os, sys
            def work(n):
                try:
                    if n % 2:
                        raise KeyError
                except KeyError:
                    return 7
                return n
            def trace(frame, event, argument):
                frame.f_trace_opcodes = sys.argv[1] == "opcodes"
                return trace
            trace.__code__ = trace.__code__.replace(co_filename="elsewhere.py")
            sys.settrace(None if sys.argv[1] == "none" else trace)
            work(0), work(1)
            child = os.fork()
            if child:
                os.wait()
            work(2), work(3)""")
        plain = answers(program, "none")
        self.assertEqual(plain[1], [("work", result) for result in "072727"])
        self.assertEqual(plain[2], [("KeyError", 6, "python", 7)] * 3)
        self.assertEqual(answers(program, "lines"), plain)
        self.assertEqual(answers(program, "opcodes"), plain)


class CompilerTest(AskingTest):
    def test_is_noted(self) -> None:
        program = "def work(n): return n\nfor n in range(20000): work(n)"
        for is_on in (False, True):
            self.environment["PYTHON_JIT"] = str(int(is_on))
            self.record(PYTHON, "-c", program)
            done = self.ask_text("calls", "work")
            self.assertEqual("JIT" in done.stderr, is_on)
            self.assertTrue(is_on or len(done.stdout.splitlines()) == 20000)


class UnknownBuildTest(AskingTest):
    def test_is_shown_as_c(self) -> None:
        self.record(PYTHON, "-c", "import os\ndef work(): os.abort()\nwork()", status=-signal.SIGABRT)
        for question in (["stack"], ["calls", "PyEval_EvalCode"]):
            done = self.ask_text(*question)
            self.assertIn(os.environ["REPRISE_COMPLAINT"], done.stderr)
            self.assertIn("PyEval_EvalCode", done.stdout)
        self.assertNotIn("work", functions(self.ask("stack")["threads"][0]["frames"]))
        for question in (["calls", "work"], ["log", "work.py:2"], ["exceptions"]):
            done = self.run_command(REPRISE, "ask", *question, self.trace, status=None)
            self.assertIn(os.environ["REPRISE_COMPLAINT"], done.stderr)
            self.assertEqual(done.stdout, "")


if __name__ == "__main__":
    unittest.main()
