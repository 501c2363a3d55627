"""Launching, stepping and breakpoints."""

import base64

from editing import EditingTest


class LedgerTest(EditingTest):
    def test_opens_at_the_crash_and_stops_at_both_ends(self) -> None:
        stop = self.open_program("ledger.c", args=["a b"], env={"LEDGER": "é"})
        self.assertEqual((stop["reason"], stop["text"], self.where()), ("exception", "SIGSEGV", "crash"))
        self.assertEqual(self.output("stdout"), "a b é\n")
        self.assertEqual(self.request("exceptionInfo", threadId=self.thread)["description"],
                         "Segmentation fault at address 0x0")
        self.assertEqual([thread["id"] for thread in self.request("threads")["threads"]], [self.thread])
        self.assertEqual(self.move("reverseContinue")["reason"], "entry")
        self.assertEqual(self.move("stepBack")["reason"], "entry")
        self.assertIn("Start of the recording", self.output("console"))
        self.assertEqual(self.move("continue")["text"], "SIGSEGV")
        self.assertEqual(self.output("stdout"), "a b é\n")
        for _ in range(2):
            self.assertIn("End of the recording", self.move("continue")["description"])
        self.assertEqual(self.walk("stepBack", 1), ["warn"])

    def test_steps_by_line_both_ways(self) -> None:
        self.open_program("ledger.c")
        tail = ["prepare", "spin", "fibonacci", "arm", "raise", "freeze", "open", "clear", "warn"]
        self.assertEqual(self.walk("stepBack", len(tail) + 3), tail[::-1] + ["loop", "add", "loop"])
        self.assertEqual(self.value("index"), "8")
        self.assertEqual(self.walk("stepIn", 3), ["add", "multiply", "squared"])
        self.assertEqual(self.walk("stepBack", 1), ["multiply"])
        self.assertEqual(self.walk("stepOut", 1) + self.walk("next", 1), ["add", "loop"])
        self.value("reverse-step", "repl")
        self.stopped()
        self.assertEqual(self.where(), "square ends")
        self.value("reverse-finish", "repl")
        self.stopped()
        self.assertEqual(self.where(), "add")
        self.assertEqual(self.walk("next", len(tail) + 2), ["loop", *tail, "crash"])
        self.go_to("greet", "reverseContinue")
        self.assertEqual(self.walk("stepIn", 1), ["flush"])

    def test_steps_stay_in_their_frame_of_a_recursion(self) -> None:
        self.open_program("ledger.c", at="start")
        self.assertEqual(self.where(), "link")
        self.go_to("recur")
        self.assertEqual((self.walk("next", 1), self.values()), (["summed"], {"depth": "22", "sum": "17711"}))
        self.assertEqual((self.walk("stepBack", 2), self.value("depth")), (["recur", "test depth"], "22"))

    def test_conditions_counts_and_logs(self) -> None:
        self.open_program("ledger.c", at="start")
        [breakpoint] = self.break_at("multiply", condition="number % 2 == 1", hitCondition="== 3")
        self.assertEqual(self.move("continue")["hitBreakpointIds"], [breakpoint["id"]])
        self.assertEqual(self.value("number"), "5")
        self.break_at("squared", logMessage="{number} gives {result}")
        self.output("console")
        self.go_to_function("reverseContinue", "square", "number == 2")
        self.assertEqual(self.output("console"), "4 gives 16\n3 gives 9\n2 gives 4\n")
        self.assertIn("did you mean `number`", self.break_at("squared", condition="numbr")[0]["message"])
        self.assertFalse(self.break_at("squared", hitCondition="often")[0]["verified"])

    def go_to_function(self, command: str, name: str, condition: str) -> None:
        self.request("setFunctionBreakpoints", breakpoints=[{"name": name, "condition": condition}])
        self.assertEqual(self.move(command)["reason"], "function breakpoint")
        self.assertEqual(self.value(condition), "1")

    def test_data_breakpoints(self) -> None:
        self.open_program("ledger.c")
        for name, mark in ("next", "clear"), ("is_frozen", "freeze"), ("balance", "add"):
            parent = self.request("evaluate", expression="first")["variablesReference"]
            found = self.request("dataBreakpointInfo", variablesReference=parent, name=name)
            self.request("setDataBreakpoints", breakpoints=[{"dataId": found["dataId"]}])
            self.assertEqual(self.move("reverseContinue")["reason"], "data breakpoint")
            self.assertEqual(self.where(), mark)
        self.assertIsNone(self.request("dataBreakpointInfo", name="1 + 1")["dataId"])

    def test_instructions_and_memory(self) -> None:
        self.open_program("ledger.c")
        self.go_to("open", "reverseContinue")
        pc = self.frames()[0]["instructionPointerReference"]
        code = self.request("disassemble", memoryReference=pc, instructionOffset=-3,
                            instructionCount=6)["instructions"]
        self.assertEqual((len(code), code[3]["address"], code[3]["line"]), (6, pc, self.line("open")))
        self.request("setInstructionBreakpoints", breakpoints=[{"instructionReference": code[1]["address"]}])
        for command, index in ("next", 4), ("stepBack", 3), ("reverseContinue", 1), ("stepIn", 2):
            self.move(command, granularity="instruction")
            self.assertEqual(self.frames()[0]["instructionPointerReference"], code[index]["address"])
        address = self.request("evaluate", expression="first")["memoryReference"]
        for count in 3, 4, 2:
            data = self.request("readMemory", memoryReference=address, count=count)["data"]
            self.assertEqual(base64.b64decode(data), (285).to_bytes(count, "little"))
        self.assertEqual(self.request("readMemory", memoryReference="0x0", count=8)["unreadableBytes"], 8)
        nothing = self.request("disassemble", memoryReference="0x8", instructionOffset=-20,
                               instructionCount=30)
        self.assertEqual([each["instruction"] for each in nothing["instructions"]], ["??"] * 30)

    def test_console(self) -> None:
        self.open_program("ledger.c")
        self.assertIn(f"ledger.c:{self.line('clear')}", self.value("why", "repl"))
        calls = self.value("ask calls square --if 'number > 7'", "repl").splitlines()
        self.assertEqual([call.split()[-1] for call in calls], ["64", "81"])
        self.value("last first.next", "repl")
        self.stopped()
        self.assertEqual(self.where(), "clear")
        moment = calls[0].split()[0]
        self.value(f"seek {moment}", "repl")
        self.stopped()
        self.assertEqual((self.value("when", "repl"), self.value("ask print number", "repl")), (moment, "8"))
        self.assertIn("no function", self.refusal("evaluate", expression="calls nothing", context="repl"))
        self.refusal("evaluate", expression=f"seek {moment.split(':')[0]}:99999", context="repl")
        self.stopped()
        self.assertEqual(self.value("when", "repl"), moment)
        self.assertIn("no variable", self.refusal("evaluate", expression="why", context="hover"))
