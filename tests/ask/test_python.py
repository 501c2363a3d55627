"""Questions about Python, against repr() and sys.settrace. REPRISE_PYTHON names the interpreter."""

import json
import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from asking import REPRISE, AskingTest, functions

PYTHON = os.environ.get("REPRISE_PYTHON", "/usr/bin/python3")
PROGRAMS = Path(__file__).resolve().parent / "python"
FLOW = PROGRAMS / "flow.py"
TOP = Path(__file__).resolve().parents[2]


def line_of(mark: str, path: Path = FLOW) -> int:
    [number] = [number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(mark)]
    return number


def short_names(stack: list[dict[str, Any]]) -> list[str]:
    return [name.rpartition(".")[2] for name in functions(stack)]


def comparable(value: object) -> str:
    """Without what differs between runs, or between a plain object's repr and Reprise's."""
    return re.sub(r"<[\w.<>_]*?(\w+) object at 0x.*", r"<\1>", str(value))


class MomentTest(AskingTest):
    def test_stack_and_print(self) -> None:
        expected = json.loads(self.record(PYTHON, PROGRAMS / "values.py", status=-signal.SIGSEGV))
        dying, sleeping = self.ask("stack")["threads"]
        python = [frame for frame in dying["frames"] if (frame["file"] or "").endswith(".py")]
        self.assertEqual(short_names(python), ["string_at", "hold", "<lambda>", "outer", "<module>"])
        self.assertEqual(dying["frames"][-len(python):], python)
        self.assertIn("ffi_call", functions(dying["frames"]))
        self.assertIn("sleeper", functions(sleeping["frames"]))
        variables = python[1]["variables"]
        self.assertEqual({name: variables[name] for name in expected}, expected)
        self.assertRegex(variables["with_dict"],
                         r"^<__main__.Plain object at 0x\w+: name='plain', table={.*}, extra=5>$")
        self.assertRegex(variables["slotted"], r"^<__main__.Slotted object at 0x\w+: left=1>$")

        everything = functions(self.ask("stack", "--system")["threads"][0]["frames"])
        self.assertLess(everything.index("ffi_call"), everything.index("hold"))
        self.assertLess(everything.index("<module>"), everything.index("PyEval_EvalCode"))
        self.assertNotIn("hold", functions(self.ask("stack", "--native")["threads"][0]["frames"]))

        for expression, value in [("plain.table['key'][-1]", "2"), ("made[2].y", "2.0"), ("Order.made", "3"),
                                  ("(-7) // 2 == -4 and 3 not in holes and 0 < len(texts) < 10", "True"),
                                  ("plain.table[7] is None or missing", "True"), ("number", "5")]:
            self.assertEqual(self.ask("print", expression)["value"], value, expression)
        for expression, error in [("plain.nothing", "no attribute nothing"), ("hold(1)", "cannot be run"),
                                  ("made[9]", "out of range"), ("(" * 200, "limit")]:
            frame = str(dying["frames"].index(python[1]))
            self.assertIn(error, self.ask_text("print", expression, "--frame", frame, status=2).stderr)

    def test_corrupt_objects(self) -> None:
        self.record(PYTHON, "-c", """if True:
            import ctypes
            def spoil(made, offset, word):
                ctypes.c_uint64.from_address(id(made) + offset).value = word
                return made
            long_list, wild = spoil([1], 16, 2 ** 62), spoil([2], 8, 24)
            long_text = spoil("a" * 7, 16, 2 ** 63)
            keys = spoil({1: 2}, 32, id(spoil))
            ctypes.string_at(0)""", status=-signal.SIGSEGV)
        variables = self.ask("stack")["threads"][0]["frames"][-1]["variables"]
        self.assertRegex(variables["long_list"], r"^\[1, .*\.\.\.\]$")
        self.assertRegex(variables["wild"], "^<unreadable object")
        self.assertIn("unreadable", variables["long_text"])

    def test_unknown_version(self) -> None:
        source = self.work / "future.c"
        source.write_text("const unsigned long Py_Version = 0x036300f0; int PyCode_Type;\n"
                          "void PyEval_EvalCode(void) { __builtin_trap(); }\n"
                          "int main(void) { PyEval_EvalCode(); }\n")
        self.record(self.compile(source), status=-signal.SIGILL)
        for question in (["stack"], ["calls", "PyEval_EvalCode"]):
            done = self.ask_text(*question)
            self.assertIn("is Python 3.99", done.stderr)
            self.assertIn("PyEval_EvalCode", done.stdout)

    def test_layout_matches_headers(self) -> None:
        done = subprocess.run([sys.executable, TOP / "scripts" / "python_layouts.py", PYTHON], text=True,
                              capture_output=True)
        if "Python.h" in done.stderr:
            self.skipTest("the interpreter's headers are not installed")
        layout = re.search(r"^    \{\n.*^    \},\n", done.stdout, re.DOTALL | re.MULTILINE)
        assert layout is not None, done.stderr
        self.assertIn(layout[0], (TOP / "src/host/languages/python_layouts.c").read_text())


class RunTest(AskingTest):
    def setUp(self) -> None:
        super().setUp()
        self.maxDiff = None
        self.record(PYTHON, FLOW, "fail", status=1)

    def test_against_settrace(self) -> None:
        oracle = json.loads(self.run_command(PYTHON, PROGRAMS / "oracle.py", FLOW).stdout)
        lines = {int(line): count for line, count in oracle["lines"].items()}
        lines[line_of('"the end", 2)')] = 1
        coverage = {row["line"]: row["count"] for row in self.ask("coverage")}
        self.assertEqual({line: count for line, count in coverage.items() if count}, lines)
        self.assertEqual(coverage[line_of("    return 1")], 0)

        failing = ("main", "<module>")
        calls = [row for row in self.ask("calls", "flow.py:*") if row["function"] not in failing]
        self.assertEqual(
            [(short_names([row])[0], {name: comparable(value) for name, value in row["arguments"].items()},
              comparable(row["result"])) for row in calls],
            [(call["name"], {name: comparable(value) for name, value in call["arguments"].items()},
              comparable(call["result"])) for call in oracle["calls"] if call["name"] not in failing])

        *raised, last = [row for row in self.ask("exceptions")
                         if row["stack"][0]["file"] == str(FLOW) and "Stop" not in row["type"]]
        first = [[row["type"], row["message"], row["stack"][0]["line"]] for row in raised]
        again = line_of("            raise")
        self.assertEqual([each for each in first if each[2] != again], oracle["exceptions"])
        text = FLOW.read_text().splitlines()
        self.assertEqual(len(raised), 20 * 6)
        for row in raised:
            self.assertTrue(text[row["caught"]["line"] - 1].endswith(f"catches {row['type']}"), row)
            self.assertEqual(row["caught_by"], "native" if row["type"] == "AttributeError" else "python")
        self.assertEqual((last["message"], last["caught"], functions(last["stack"])),
                         ("('the end', 2)", None, ["main", "<module>"]))

    def test_log_and_profile(self) -> None:
        rows = self.ask("log", f"flow.py:{line_of('# stored')}", "-e", "total", "-e", "more['tip']",
                        "-e", "nothing", "--if", "amount % 2 == 1 and not self.balance < 0")
        self.assertEqual([row["values"]["total"] for row in rows],
                         [str(1000 - turn * (turn + 1) // 2 - turn) for turn in range(1, 20, 2)])
        self.assertEqual(rows[0]["values"]["more['tip']"], "2")
        self.assertIn("not defined", rows[0]["values"]["nothing"])
        frame = self.ask("stack", "--at", rows[-1]["moment"])["threads"][0]["frames"][0]
        self.assertEqual((frame["line"], frame["variables"]["amount"]), (line_of("# stored"), "19"))

        later = self.ask("calls", "Account.withdraw", "--from", rows[-2]["moment"], "--limit", "2")
        self.assertEqual([(row["arguments"]["amount"], row["caller"]["function"]) for row in later],
                         [("1000000", "failures"), ("18", "main")])

        profile = {tuple(reversed(row["functions"])): row for row in self.ask("profile")}
        self.assertEqual(sum(row["calls"] for stack, row in profile.items() if stack[-1] == "fibonacci"), 67)
        self.assertEqual({stack for stack in profile if stack[-1] == "closure"},
                         {("<module>", "main", "failures", "closure")})

    def test_names(self) -> None:
        self.assertEqual(self.ask("calls", "never_called"), [])
        self.assertIn("did you mean fibonacci?", self.ask_text("calls", "fibonaci", status=2).stderr)
        self.assertIn("the next that has is 8", self.ask_text("log", "flow.py:6", status=2).stderr)
        self.assertIn("should come last", self.ask_text("log", "flow.py:8", "-e", "a[", status=2).stderr)
        self.assertEqual(len(self.ask("calls", "Py_RunMain")), 1)


class CollectingTest(AskingTest):
    def test_against_live_hits(self) -> None:
        """The replay collects what rows need by itself, unless an expression looks within what is no name."""
        reals = json.loads(self.record(PYTHON, PROGRAMS / "hot.py"))
        self.assertEqual([row["arguments"]["value"] for row in self.ask("calls", "hot.py:real")], reals)
        line = f"hot.py:{line_of('# even', PROGRAMS / 'hot.py')}"
        for subject, expressions in [
                (["calls", "same"], ["value.item == 'key'", "value.table['key'][-1]", "value.table[LIMIT]",
                                     "value.count + LIMIT"]),
                (["log", line], ["value[turn]", "value[turn - 1]", "turn in value", "len(value)"])]:
            words = [*subject, *(word for expression in expressions for word in ("-e", expression))]
            collected = self.ask(*words)
            self.assertGreater(len(collected), 150)
            self.assertEqual(collected, self.ask(*words, "--if", "True or (1).real"), words)


class AttachedTest(AskingTest):
    def test_running_functions_of_every_thread(self) -> None:
        """The twin runs until the loop has been learnt, so nothing stops the replay in the other thread."""
        program = self.work / "served.py"
        program.write_text("""if True:
            import queue, sys, threading
            def serve(requests, replies):
                while True:
                    request = requests.get()
                    replies.put(request)
            twin = type(serve)(serve.__code__.replace(co_filename="twin.py"), globals())
            requests, replies, practice = queue.SimpleQueue(), queue.SimpleQueue(), queue.SimpleQueue()
            threading.Thread(target=serve, args=[requests, replies], daemon=True).start()
            for number in range(100):
                requests.put(number), replies.get()
            print(flush=True), sys.stdin.readline()
            threading.Thread(target=twin, args=[practice, replies], daemon=True).start()
            for number in range(500):
                practice.put(number), replies.get()
            for number in range(3):
                requests.put(number), replies.get()""")
        with subprocess.Popen([PYTHON, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdin and server.stdout
            server.stdout.readline()
            with subprocess.Popen([REPRISE, "record", "-o", self.trace, "--attach", str(server.pid)],
                                  env=self.environment, stderr=subprocess.PIPE, text=True) as recorder:
                assert recorder.stderr
                said = next(filter(re.compile("recording|ptrace_scope").search, recorder.stderr), "")
                server.stdin.close()
                recorder.stderr.read()
        if "ptrace_scope" in said:
            self.skipTest("this user may not attach")
        rows = self.ask("log", "served.py:6", "-e", "request")
        self.assertEqual([row["values"]["request"] for row in rows], ["0", "1", "2"])


class ForkTest(AskingTest):
    def test_children_are_followed(self) -> None:
        program = self.work / "forks.py"
        program.write_text("import os\ndef work(n):\n    return n * 2\nwork(1)\nchild = os.fork()\n"
                           "if child:\n    os.wait()\nwork(3 if child else 2)\n")
        self.record(PYTHON, program)
        calls = self.ask("calls", "work")
        self.assertEqual([row["result"] for row in calls], ["2", "4", "6"])
        self.assertEqual([row["count"] for row in self.ask("coverage")], [1, 1, 3, 1, 1, 2, 1, 2])
        self.assertEqual(self.ask("calls", "work", "-p", str(calls[1]["pid"])), calls[1:2])
        self.assertEqual(sum(row["instructions"] for row in self.ask("profile")),
                         sum(row["instructions"] for row in self.ask("profile", "--native")))


if __name__ == "__main__":
    unittest.main()
