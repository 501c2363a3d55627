"""`ask coverage` and `ask profile`."""

import json
import re
from collections import Counter

from asking import AskingTest, line_of

LAPS = 200_000


class CountsTest(AskingTest):
    def lines(self, *flags: str) -> dict[int, int]:
        text = self.ask_text("coverage", *flags).stdout
        self.assertRegex(text, r"^TN:\nSF:/.*/counting.c\n(.*\n)*end_of_record\n$")
        return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)$", text, re.M)}

    def folded(self, *flags: str) -> dict[str, int]:
        stacks: Counter[str] = Counter()
        for line in self.ask_text("profile", *flags).stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
        return stacks

    def test_lines_ran_as_often_as_gcov_says(self) -> None:
        self.run_command(self.compile("counting.c", "--coverage"), str(LAPS), "timer")
        report = self.run_command("gcov", "--json-format", "--stdout", "counting.gcda").stdout
        [described] = json.loads(report)["files"]
        expected = {line["line_number"]: line["count"] for line in described["lines"]
                    if line["function_name"] != "on_tick"}
        self.record(self.compile("counting.c"), str(LAPS), "timer")
        lines = self.lines()
        self.assertEqual({line: lines[line] for line in expected}, expected)
        self.assertEqual(lines[line_of("counting.c", "lap")], LAPS)
        calls = self.ask("calls", "leaf", "--if", "lap == 10 || lap == 20")
        ranged = self.lines("--from", calls[0]["return_moment"], "--to", calls[1]["return_moment"])
        self.assertEqual(ranged[line_of("counting.c", "lap") + 1], 10)
        steps = [int(call["moment"].split(".")[1]) for call in calls]
        self.assertEqual(sum(self.folded("--from", calls[0]["moment"], "--to", calls[1]["moment"]).values()),
                         steps[1] - steps[0])

    def test_the_profile_counts_every_instruction_once(self) -> None:
        program = self.compile("counting.c")
        self.record(program, str(LAPS))
        calm = self.folded()
        self.record(program, str(LAPS), "timer")
        stacks = self.folded()
        for stack in ("main;work", "main;work;leaf"):
            self.assertEqual(stacks[stack], calm[stack])
        self.assertTrue(any(re.fullmatch("main;.*;on_tick", stack) for stack in stacks))
        ticks = re.search(r"Current tick: (\d+)", self.in_gdb("when-ticks", flags=["-e"]))
        self.assertEqual(str(sum(stacks.values())), ticks and ticks[1])

    def test_viewers(self) -> None:
        self.record(self.compile("counting.c", "-O2"), "1000")
        stacks = self.folded()
        self.assertIn("main;work;leaf", stacks)
        slices = json.loads(self.ask_text("profile", "--perfetto").stdout)
        self.assertEqual(sum(each["args"].get("own", 0) for each in slices), sum(stacks.values()))
        self.need("callgrind_annotate")
        (self.work / "profile").write_text(self.ask_text("profile", "--callgrind").stdout)
        report = self.run_command("callgrind_annotate", "--auto=no", "--threshold=100", "profile").stdout
        self.assertRegex(report.replace(",", ""), rf"\n *{stacks['main;work;leaf']} .*counting.c:leaf")
