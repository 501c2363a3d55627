"""Processes, threads and libraries; and an editor that is impatient or makes mistakes."""

import shutil

from editing import PROGRAMS, EditingTest


class SessionsTest(EditingTest):
    def record_host(self) -> None:
        self.source = PROGRAMS / "host.c"
        plugin = self.compile(self.source, "-DPLUGIN", "-shared", "-fPIC", name="plugin.so")
        self.record(self.compile(self.source), plugin)

    def test_opens_in_the_child_that_failed(self) -> None:
        self.record_host()
        self.connect(self.trace)
        [early] = self.break_at("child")
        self.request("configurationDone")
        self.request("launch")
        self.assertEqual(self.event("breakpoint")["breakpoint"]["id"], early["id"])
        self.assertEqual(self.stopped()["text"], "SIGABRT")
        self.assertEqual(self.value("total"), "5")
        self.assertEqual(self.move("reverseContinue")["hitBreakpointIds"], [early["id"]])

    def test_libraries_threads_and_jumps(self) -> None:
        self.record_host()
        self.assertIn("exits with status 0", self.launch(process="host")["description"])
        self.assertEqual(self.walk("stepBack", 2), ["}", "return 0;"])
        self.go_to("plugged", "reverseContinue")
        self.move("reverseContinue")
        self.go_to("plugged")
        main = self.thread
        self.assertEqual(self.walk("stepBack", 2)[1:] + self.walk("stepIn", 1), ["call", "plugged"])
        self.go_to("working")
        self.assertEqual([each["id"] for each in self.request("threads")["threads"]], [main, self.thread])
        self.assertEqual(self.walk("next", 1) + self.walk("stepBack", 1), ["worked", "working"])
        self.go_to("leap")
        self.assertEqual(self.walk("next", 3), ["set", "landed", "add"])
        self.assertEqual(self.walk("stepIn", 1) + self.walk("stepOut", 1), ["inlined", "fork"])
        self.assertEqual(self.walk("stepBack", 4), ["add", "landed", "set", "leap"])

    def test_sources_that_have_moved(self) -> None:
        (self.work / "old").mkdir()
        self.record(self.compile(shutil.copy(PROGRAMS / "ledger.c", self.work / "old")), status=None)
        self.source = (self.work / "old").rename(self.work / "new") / "ledger.c"
        self.launch(sourceMap={str(self.work / "old"): str(self.work / "new")})
        self.go_to("link", "reverseContinue")
        namesake = self.request("setBreakpoints", source={"path": str(PROGRAMS / "ledger.c")},
                                breakpoints=[{"line": self.line("link")}])
        self.assertFalse(namesake["breakpoints"][0]["verified"])

    def test_requests_while_it_runs(self) -> None:
        self.open_program("ledger.c", at="start")
        self.go_to("spin")
        # Testing a condition at each of its changes would take minutes.
        found = self.request("dataBreakpointInfo", name="spins")
        self.request("setDataBreakpoints", breakpoints=[{"dataId": found["dataId"], "condition": "0"}])
        self.request("continue", threadId=self.thread)
        self.assertEqual(len(self.request("threads")["threads"]), 1)
        self.assertEqual(self.move("pause")["reason"], "pause")
        self.request("continue", threadId=self.thread)
        self.break_at("clear")
        self.request("setDataBreakpoints", breakpoints=[])
        self.stopped()
        self.assertEqual(self.where(), "clear")

    def test_mistakes_get_errors(self) -> None:
        self.record_host()
        self.connect()
        huge = 5 << 20
        for data, complaint in ((b"Content-Length: 3\r\n\r\n{]}", "not JSON"),
                                (b"Content-Length: 2\r\n\r\n[]", "needs"),
                                (b"Content-Length: %d\r\n\r\n" % huge + b" " * huge, "over the limit"),
                                (b"Content-Length: -1\r\n\r\n{}", "must begin")):
            self.write(data)
            self.assertIn(complaint, self.response()["message"])
        self.assertIn("launch", self.refusal("next", threadId=1))
        self.assertIn("does not support", self.refusal("dance"))
        self.assertIn("nowhere", self.refusal("launch", trace="/nowhere"))
        self.assertIn("array of strings", self.refusal("launch", program="true", args=[1]))
        self.assertIn("no-such-program", self.refusal("launch", program="no-such-program"))
        self.assertIn("no process", self.refusal("launch", trace=str(self.trace), process=1))
        self.assertIn("moment", self.refusal("launch", trace=str(self.trace), at="soon"))
        self.request("launch", trace=str(self.trace))
        self.move("configurationDone")
        self.assertIn("no thread", self.refusal("stackTrace", threadId=1))
        self.assertIn("no frame", self.refusal("scopes", frameId=-5))
        self.assertIn("no such", self.refusal("variables", variablesReference=1 << 40))
        self.assertIn("count", self.refusal("readMemory", memoryReference="0x0", count=1 << 40))
        self.assertIn("address", self.refusal("disassemble", memoryReference="main", instructionCount=1))
        odd = self.request("setDataBreakpoints", breakpoints=[{"dataId": "0xffffffffffffffff/9/0"}, 7])
        self.assertEqual([each["verified"] for each in odd["breakpoints"]], [False, False])
        self.assertEqual(self.value("total"), "5")
