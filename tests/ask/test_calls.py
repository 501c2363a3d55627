"""`ask calls` and `ask log`."""

import re

from asking import AskingTest, line_of


class CallsTest(AskingTest):
    def record_calling(self, *flags: str) -> None:
        library = self.compile("plugged.c", "-shared", "-fPIC", *flags)
        self.record(self.compile("calling.c", "-ldl", *flags), library)

    def summary(self, function: str, *flags: str) -> list[tuple[object, ...]]:
        return [(*row["arguments"].values(), row["result"], row["return_moment"] is not None)
                for row in self.ask("calls", function, *flags)]

    def test_every_kind_of_call(self) -> None:
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                self.record_calling(level)
                self.assertEqual(self.summary("factorial"),
                                 [("4", "24", True), ("3", "6", True), ("2", "2", True), ("1", "1", True)])
                [(point, factor, label, result, _)] = self.summary("scale")
                self.assertEqual((point, factor, result), ("{x = 2, y = 2}", "1.5", "6"))
                self.assertRegex(str(label), '^0x[0-9a-f]+ "label"$')
                self.assertEqual([row[1:] for row in self.summary("twice")], [(None, True)] * 3)
                self.assertEqual(self.summary("jumper"), [("2", "21", True)])
                self.assertEqual(self.summary("callee"),
                                 [("20", "21", True), ("10", "11", True), ("500", "501", True)])
                self.assertEqual(len(self.summary("drain")), 1)
                self.assertEqual(self.summary("escape"),
                                 [("0", "0", True), ("1", None, False), ("2", "2", True), ("3", None, False)])
                self.assertEqual(self.summary("plugged"), [("0", "70", True), ("1", "71", True)])

    def test_gdb_finds_the_same_calls_at_the_same_moments(self) -> None:
        self.record_calling("-O0")
        rows = self.ask("calls", "callee")
        output = self.in_gdb("handle SIGUSR1 nostop", "break callee",
                             *["continue", "when-moment", "backtrace 2"] * len(rows))
        seen = re.findall(r"^(\d+:[\d.]+)\n#0  callee \(value=(\d+)\).*\n#1 .* in (\w+) .*:(\d+)$",
                          output, re.M)
        self.assertEqual(seen, [(row["moment"], row["arguments"]["value"], row["caller"]["function"],
                                 str(row["caller"]["line"])) for row in rows])
        self.assertNotEqual(rows[0]["tid"], rows[2]["tid"])
        output = self.in_gdb("print $eax", f"seek {rows[0]['moment']}", "print value",
                             flags=["--at", rows[2]["return_moment"]])
        self.assertEqual(re.findall(r"^\$\d = (.*)$", output, re.M), ["501", "20"])

    def test_rows_can_be_narrowed(self) -> None:
        self.record_calling("-O2")
        rows = self.ask("calls", "factorial")
        self.assertEqual(self.ask("calls", "factorial", "--if", "n % 2 == 1"), rows[1::2])
        self.assertEqual(self.ask("calls", "factorial", "--limit", "2"), rows[:2])
        self.assertEqual(self.ask("calls", "fact*", "--from", rows[1]["moment"], "--to", rows[2]["moment"]),
                         rows[1:3])
        self.assertEqual(self.ask("calls", "factorial", "--if", "n > 9"), [])
        self.assertEqual([row["function"] for row in self.ask("calls", "[jc][ua][ml][pl]e?", "--limit", "2")],
                         ["jumper", "callee"])

    def test_exceptions(self) -> None:
        for level in ("-O0", "-O2"):
            self.record(self.compile("throwing.cpp", level))
            rows = self.ask("calls", "Till::add")
            self.assertEqual({row["function"] for row in rows}, {"shop::Till::add"})
            self.assertEqual([(row["arguments"]["price"], row["result"]) for row in rows],
                             [("1", None), ("2", "2"), ("3", None), ("4", "6")])

    def test_log(self) -> None:
        self.record_calling("-O0")
        location = f"calling.c:{line_of('calling.c', 'in loop')}"
        rows = self.ask("log", location, "-e", "lap", "-e", "lap * count", "--if", "lap != 1")
        self.assertEqual([row["values"] for row in rows],
                         [{"lap": "0", "lap * count": "0"}, {"lap": "2", "lap * count": "4"}])
        self.assertEqual(self.ask("print", "lap", "--at", rows[1]["moment"])["value"], "2")
        self.assertRegex(self.ask_text("log", "scale", "-e", "point.x").stdout,
                         r"^\d+:\d+\.\d+ +thread \d+ +point.x = 2\n$")

    def test_without_debug_information(self) -> None:
        self.record(self.compile("counting.c", "-g0"), "2")
        done = self.ask_text("calls", "leaf")
        self.assertRegex(done.stdout, r"leaf\(\) from work in counting = 0x0\n.* = 0x1\n$")
        self.assertIn("has no debug information", done.stderr)

    def test_bad_questions(self) -> None:
        self.record(self.compile("counting.c"), "2")
        for words, complaint in [
            (["calls", "leef"], "did you mean 'leaf'"),
            (["log", "countin.c:3"], "did you mean 'counting.c'"),
            (["log", "counting.c:999"], "no code at or after line 999"),
            (["log", "leaf", "-e", "lap +"], "column"),
            (["log", "leaf", "-e", "lapp"], "lap"),
            (["cals", "leaf"], "did you mean `calls`"),
            (["calls", "leaf", "--leaks"], "no use for --leaks"),
            (["calls", "leaf", "-p", "1"], "no process 1"),
            (["calls", "leaf", "--from", "soon"], "not a moment"),
            (["calls", "leaf", "more", "words"], "unexpected argument"),
        ]:
            done = self.ask_text(*words, "--json", status=2)
            self.assertIn(complaint, done.stderr)
            self.assertEqual(done.stdout, "")
