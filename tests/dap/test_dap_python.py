"""Python's frames, steps and breakpoints, against sys.settrace. REPRISE_PYTHON names the interpreter."""

import json
import os

from editing import PROGRAMS, EditingTest

PYTHON = os.environ.get("REPRISE_PYTHON", "/usr/bin/python3")
CAFE = PROGRAMS / "cafe.py"


class CafeTest(EditingTest):
    def setUp(self) -> None:
        super().setUp()
        self.source = CAFE
        self.environment |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(PROGRAMS)}

    def lines(self) -> list[int]:
        return [frame["line"] for frame in self.frames() if frame.get("source", {}).get("path") == str(CAFE)]

    def command(self, text: str) -> None:
        self.value(text, "repl")
        self.stopped()

    def test_lines_are_those_of_settrace(self) -> None:
        events = json.loads(self.run_command(PYTHON, PROGRAMS / "line_events.py", CAFE).stdout)
        self.launch(program=PYTHON, args=[str(CAFE)], at="start")
        end = events.index([self.line("fibonacci"), events[-1][-1]])
        for expected in events[:end]:
            self.assertEqual([frame["line"] for frame in self.frames()], expected)
            self.move("stepIn")
        for expected in events[:end][::-1][:16]:
            self.command("reverse-step")
            self.assertEqual(self.lines(), expected)

        self.go_to("recur")
        self.assertEqual((self.walk("next", 1), self.values()), (["summed"], {"n": "12", "total": "144"}))
        self.assertEqual((self.walk("stepBack", 2), self.value("n")), (["recur", "test"], "12"))
        self.assertEqual(self.walk("stepOut", 1) + self.walk("next", 1), ["fibonacci", "thread"])
        self.go_to("wait")
        self.assertEqual((self.walk("next", 1), self.value("name")), (["brewed"], "'one'"))
        self.assertEqual((self.walk("stepBack", 1), self.value("name")), (["wait"], "'one'"))
        self.command("reverse-finish")
        self.assertEqual(len(self.lines()), 2)
        self.assertEqual(self.move("continue")["reason"], "end")
        self.assertEqual(self.walk("stepBack", 1), ["last"])

    def test_a_failed_test_opens_at_its_assertion(self) -> None:
        script = self.work / "checks.py"
        script.write_text("import unittest\nclass T(unittest.TestCase):\n"
                          " def test(self): self.assertEqual(1, 2)\nunittest.main()\n")
        stop = self.launch(program=PYTHON, args=["-S", str(script)])
        self.assertEqual((stop["reason"], stop["text"]), ("exception", "AssertionError"))
        self.assertEqual((self.frames()[0]["name"].split(".")[-1], self.frames()[0]["line"]), ("test", 3))

    def test_breakpoints_and_values_at_an_uncaught_exception(self) -> None:
        stop = self.launch(program=PYTHON, args=[str(CAFE), "pie"])
        main = self.thread
        self.assertEqual((stop["reason"], stop["text"], self.where()), ("exception", "KeyError", "price"))
        self.assertEqual(self.request("exceptionInfo", threadId=main),
                         {"exceptionId": "KeyError", "description": "'pie'", "breakMode": "unhandled"})
        self.assertEqual([frame["name"].split(".")[-1] for frame in self.frames()],
                         ["ring", "main", "<module>"])
        sold = self.children(self.children()["self"])["sold"]
        self.assertEqual((sold["evaluateName"], sold["indexedVariables"]), ("self.sold", 13))
        self.assertEqual(self.values(sold, start=11, count=5), {"[11]": "'cake'", "[12]": "'tea'"})
        scopes = self.request("scopes", frameId=self.frames()[0]["id"])["scopes"]
        self.assertEqual(self.values(self.children(scopes[1])["PRICES"]), {"['tea']": "3", "['cake']": "5"})
        self.assertIn("nothing", self.refusal("evaluate", expression="self.nothing", context="hover"))

        watch = self.request("dataBreakpointInfo", name="self.total")
        self.request("setDataBreakpoints", breakpoints=[{"dataId": watch["dataId"]}])
        self.assertEqual((self.move("reverseContinue")["reason"], self.where()), ("data breakpoint", "add"))
        self.assertEqual((self.value("self.total"), self.value("item")), ("330", "'tea'"))
        self.request("setDataBreakpoints", breakpoints=[])

        self.request("setExceptionBreakpoints", filters=["raise"])
        self.assertEqual((self.move("continue")["text"], self.value("item")), ("KeyError", "'soup'"))
        self.request("setExceptionBreakpoints", filters=[])

        self.assertFalse(self.break_at("cost", condition="count +")[0]["verified"])
        self.break_at("second half", condition="count > 8", hitCondition="== 2")
        self.assertEqual((self.walk("reverseContinue", 1), self.value("count")), (["second half"], "10"))
        self.break_at("paid", "second half", logMessage="{count}")
        self.request("setFunctionBreakpoints", breakpoints=[{"name": "fibonacci"}])
        self.output("console")
        self.assertEqual((self.walk("continue", 1), self.output("console").split()),
                         (["test"], ["11", "11", "1", "1"]))
        self.request("setFunctionBreakpoints", breakpoints=[])
        self.break_at()

        self.source = PROGRAMS / "receipt.py"
        self.break_at("no code")
        self.assertEqual(self.walk("continue", 1), ["format"])
        self.assertEqual(self.event("breakpoint")["breakpoint"]["line"], self.line("format"))
        self.assertNotEqual(self.thread, main)
        self.assertEqual(self.walk("stepOut", 1), ["print"])
        self.assertEqual(self.move("continue")["reason"], "end")
        self.break_at()
        self.break_at("format")
        self.assertEqual((self.walk("reverseContinue", 1), self.value("total")), (["format"], "333"))

    def test_into_native_code_and_back(self) -> None:
        library = self.compile(PROGRAMS / "doubling.c", "-shared", "-fPIC")
        self.source = self.work / "calling.py"
        self.source.write_text(f"""import ctypes
library = ctypes.CDLL({str(library)!r})
@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)
def double(number):
    return 2 * number  # double
result = library.apply_twice(double, 5)  # apply
print(result)  # print
""")
        self.launch(program=PYTHON, args=[str(self.source)], at="start")
        self.go_to("apply")
        self.assertEqual((self.walk("stepIn", 1), self.value("number")), (["once"], "5"))
        self.assertEqual(self.walk("stepBack", 2)[1:] + self.walk("stepIn", 1), ["apply", "once"])
        self.go_to("double")
        self.assertEqual([frame["name"] for frame in self.frames() if frame["presentationHint"] == "normal"],
                         ["double", "apply_twice", "<module>"])
        self.assertEqual(self.walk("next", 4), ["once", "twice", "applied", "print"])
        self.assertEqual(self.value("result"), "20")
