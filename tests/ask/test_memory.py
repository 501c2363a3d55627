"""`ask writes`, `stack`, `print` and `heap`."""

import re

from asking import AskingTest, functions, line_of


class WritesTest(AskingTest):
    def test_a_masked_store_touches_only_its_lanes(self) -> None:
        program = self.compile("masked.c", "-O1")
        if self.run_command(program, status=None).returncode != 0:
            self.skipTest("the processor lacks AVX2")
        self.record(program)
        printed = self.in_gdb("break main", "continue", "awatch numbers[1]", "continue")
        self.assertIn("Old value = 0\nNew value = 7", printed)

    def setUp(self) -> None:
        super().setUp()
        self.record(self.compile("changing.c"))

    def changes(self, *words: str) -> list[tuple[str, str, str]]:
        return [(row["old"], row["new"], row["by"]) for row in self.ask("writes", *words)]

    def test_instructions_syscalls_and_threads(self) -> None:
        rows = self.ask("writes", "counter", "-p", "changing")
        self.assertEqual([(row["old"], row["new"], row["by"]) for row in rows],
                         [("0", "1", "instruction"), ("1", "2", "instruction"), ("2", "77", "syscall"),
                          ("77", "9", "instruction")])
        self.assertEqual([functions(row["stack"]) for row in rows[:2]], [["set", "main"]] * 2)
        self.assertEqual(rows[1]["stack"][0]["line"], line_of("changing.c", "set"))
        self.assertIn("in_thread", functions(rows[3]["stack"]))
        output = self.in_gdb("print counter", "stepi", "print counter", flags=["--at", rows[1]["moment"]])
        self.assertEqual(re.findall(r"^\$\d = (.*)$", output, re.M), ["1", "2"])
        self.assertEqual(self.changes("counter", "-p", "changing", "--if", "counter > 50"),
                         [("2", "77", "syscall")])
        self.assertEqual(self.changes("bits.high", "-p", "changing"), [("0", "3", "instruction")])

    def test_a_condition_reaches_the_value_through_the_same_pointer(self) -> None:
        self.assertEqual(self.changes("*shared", "--if", "*shared == 2"), [("1", "2", "instruction")])
        inside_set = self.ask("writes", "counter", "-p", "changing")[0]["moment"]
        self.assertEqual(self.changes("*place", "--at", inside_set, "--if", "*place > 50"),
                         [("2", "77", "syscall")])

    def test_shared_memory(self) -> None:
        rows = self.ask("writes", "*shared")
        self.assertEqual([row["new"] for row in rows], ["1", "2", "3"])
        self.assertEqual([row["pid"] == rows[0]["pid"] for row in rows], [True, False, True])

    def test_the_default_moment_is_the_crash_of_the_child(self) -> None:
        stack = self.ask("stack")
        [thread] = stack["threads"]
        self.assertEqual(functions(thread["frames"]), ["crash", "main"])
        self.assertEqual(thread["frames"][0]["line"], line_of("changing.c", "crash"))
        self.assertEqual(thread["frames"][0]["variables"], {"pointer": "0x0", "depth": "42"})
        self.assertEqual([self.ask("print", "depth + 1")[key] for key in ("value", "type")], ["43", "int"])
        self.assertRegex(self.ask("print", "ends", "--frame", "1")["value"], r"^\{\d+, \d+\}$")
        self.assertIn("no frame 7", self.ask_text("print", "1", "--frame", "7", status=2).stderr)
        output = self.in_gdb(f"seek {stack['moment']}", "backtrace", "when-moment")
        self.assertRegex(output, rf"#0 .*crash \(pointer=0x0, depth=42\)(.*\n)+{stack['moment']}\n")
        late = self.ask_text("stack", "--at", stack["moment"] + "000", status=2)
        self.assertIn("there is no moment", late.stderr)


class HeapTest(AskingTest):
    def lost(self) -> list[tuple[str, int, int]]:
        return [(row["stack"][0]["function"], row["bytes"], row["blocks"])
                for row in self.ask("heap", "--leaks")]

    def test_blocks(self) -> None:
        self.record(self.compile("leaking.c"))
        block = self.ask("heap", "stale")
        self.assertEqual((block["address"], block["size"]),
                         (self.ask("print", "(void *)stale")["value"], 200))
        self.assertEqual([(functions(block[key]["stack"]), block[key]["stack"][0]["line"])
                          for key in ("allocated", "freed")],
                         [([name, "main"], line_of("leaking.c", name)) for name in ("make", "drop")])
        self.assertIsNone(self.ask("heap", "stale", "--at", block["freed"]["moment"])["freed"])
        self.assertEqual([self.ask("heap", name)["size"] for name in ("inside", "grown", "&kept")],
                         [50, 5000, None])

    def test_leaks_are_those_that_valgrind_finds(self) -> None:
        expected = [("lose_large", 1 << 20, 1), ("lose_last", 1000, 1), ("lose_in_thread", 100, 1),
                    ("lose_list", 72, 3)]
        for linking in ("-static", "-pie"):
            program = self.compile("leaking.c", linking)
            self.record(program)
            self.assertEqual(self.lost(), expected)
        self.need("valgrind")
        report = self.run_command("valgrind", program).stderr.replace(",", "")
        counts = re.findall(r"(?:definitely|indirectly) lost: (\d+) bytes in (\d+) blocks", report)
        self.assertEqual([sum(int(count[index]) for count in counts) for index in (0, 1)],
                         [sum(int(row[index]) for row in expected) for index in (1, 2)])
