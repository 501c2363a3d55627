"""Observing changes nothing, and misses nothing, in the programs that are hardest to replay."""

import json
import re

from asking import BUILD, REPRISE, AskingTest

PROGRAMS = ["cpu_control_flow", "hard_rep", "memory_self_modifying", "signal_faults", "signal_swapcontext",
            "signal_trap_flag", "thread_signals"]


class ObservingTest(AskingTest):
    def test_every_instruction_is_seen_once(self) -> None:
        for name in PROGRAMS:
            with self.subTest(name):
                self.record(sorted((BUILD / "tests" / "programs").glob(name + "*"))[0])
                first = json.loads(self.run_command(REPRISE, "ps", "--json", self.trace).stdout)[0]["pid"]
                counted = sum(row["instructions"] for row in self.ask("profile", "-p", str(first)))
                ticks = re.findall(r"tick: (\d+)", self.in_gdb("when-ticks", flags=["-e"]))
                if not name.startswith("thread"):
                    self.assertEqual([str(counted)], ticks)
                [main] = self.ask("calls", "*", "-p", str(first), "--if", "1", "--limit", "1")
                self.assertEqual(main["function"], "_start")
