"""The names of threads, in `ps`, `ask stack` and gdb."""

import json
import subprocess
from typing import Any

from asking import REPRISE, AskingTest

DECODER = '<de"coder\033>'
ALL_NAMED = [DECODER, "first", "first", "uploader"]
LAST = "the last of all"


def names(threads: list[dict[str, Any]]) -> list[str]:
    return sorted(thread["name"] for thread in threads)


class Names(AskingTest):
    def processes(self) -> Any:
        return json.loads(self.run_command(REPRISE, "ps", "--json", self.trace).stdout)

    def test_names_are_inherited_set_and_reset(self) -> None:
        self.record(self.compile("naming.c"))
        processes = self.processes()
        self.assertEqual([process["name"] for process in processes], [LAST, "first", "true"])
        self.assertEqual(names(processes[0]["threads"]), [DECODER, "first", LAST, "uploader"])
        lines = self.run_command(REPRISE, "ps", self.trace).stdout.splitlines()
        self.assertEqual([line.count("\t") for line in lines], [3] * 4)
        self.assertTrue(lines[1].endswith(f"naming [name: {LAST}]"), lines)
        self.assertIn(' <de"coder?>\n', self.run_command(REPRISE, "ps", "--threads", self.trace).stdout)

        for function, expected in ("main", ["naming"]), ("all_named", ALL_NAMED):
            [call] = self.ask("calls", function)
            self.assertEqual(names(self.ask("stack", "--at", call["moment"])["threads"]), expected)
        self.need("gdb")
        shown = self.in_gdb("break all_named", "continue", "info threads")
        for name in '<de"coder?>', "first", "uploader":
            self.assertIn(f' "{name}" ', shown)

    def test_endless_renaming_keeps_the_last_name(self) -> None:
        self.record(self.compile("naming.c"), "20000")
        first = self.processes()[0]
        self.assertEqual(first["name"], LAST)
        self.assertIn("thread-names", [gap["kind"] for gap in first["gaps"]])

    def test_flight_recorder_keeps_names_from_before_its_window(self) -> None:
        self.record("--keep-last", "100ms", self.compile("naming.c"), "-1200")
        [first] = self.processes()
        self.assertEqual(names(first["threads"]), [DECODER, "first", LAST, "uploader"])

    def test_attaching_finds_names(self) -> None:
        with subprocess.Popen([self.compile("naming.c"), "-100000"], stdout=subprocess.PIPE) as running:
            try:
                assert running.stdout is not None
                running.stdout.readline()
                done = self.run_command(REPRISE, "record", "-o", self.trace, "--attach", str(running.pid),
                                        "--duration", "0.1", status=None)
            finally:
                running.kill()
        if "ptrace_scope" in done.stderr:
            self.skipTest("this user may not attach")
        self.assertEqual(names(self.processes()[0]["threads"]), ALL_NAMED)
