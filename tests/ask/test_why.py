"""`reprise why` finds the failure of a run, and `hunt` and `record` lead on to it."""

import json
import os
import pty
import re
import subprocess

from asking import PATIENCE, REPRISE, line_of
from why import WhyTest


class Failures(WhyTest):
    def setUp(self) -> None:
        super().setUp()
        self.compile("failures.c", "-O2")

    def failure_of(self, script: str) -> tuple[str, str]:
        self.record("sh", "-c", script, status=None)
        failure = self.why()["failure"]
        return failure["program"], failure["what"]

    def test_text_and_json(self) -> None:
        self.record("./failures", "crash", status=-11)
        answer = self.why()
        failure = answer["failure"]
        self.assertEqual((failure["kind"], failure["signal"], failure["tid"]),
                         ("signal", "SIGSEGV", failure["pid"]))
        self.assertEqual(failure["stack"][0]["function"], "crash")
        self.assertEqual(answer["cause"], "null-pointer")
        line = line_of("failures.c", "crashes")
        lines = self.why_text().stdout.splitlines()
        headline = f"process {failure['pid']} (./failures) died of SIGSEGV in crash, failures.c:{line}"
        self.assertEqual(lines[:3], [headline, f"{line:6} |     return *nowhere; /* crashes */", ""])
        self.assertRegex(lines[-1], r"^To debug at .*:  reprise replay --at \d+:[\d.]+$")
        self.assertIn("crash () at", self.in_gdb("backtrace", flags=["--at", failure["moment"]]))

    def test_handlers_only_pass_a_fault_on(self) -> None:
        for how, what in [("raise", "died of SIGSEGV"), ("raise_at_once", "died of SIGSEGV"),
                          ("abort", "died of SIGABRT after SIGSEGV"),
                          ("exit", "exited with status 11 after SIGSEGV")]:
            with self.subTest(how):
                self.record("./failures", how, status=None)
                answer = self.why()
                failure = answer["failure"]
                self.assertEqual((failure["kind"], failure["signal"], failure["what"]),
                                 ("signal", "SIGSEGV", what))
                self.assertEqual((failure["stack"][0]["function"], answer["cause"]),
                                 ("crash", "null-pointer"))

    def test_assertion(self) -> None:
        self.record("./failures", "assert", status=-6)
        failure = self.why()["failure"]
        self.assertEqual((failure["signal"], failure["frame"]["function"]), ("SIGABRT", "main"))
        self.assertRegex(failure["message"], r"Assertion `text == NULL && .*' failed\.$")

    def test_exit(self) -> None:
        self.record("sh", "-c", "./failures complain 'a\033[2J' 2>log; exit 1", status=1)
        answer = self.why()
        self.assertEqual((answer["failure"]["kind"], answer["failure"]["exit_code"]), ("exit", 3))
        self.assert_at(answer["failure"], "failures.c", "exits")
        self.assert_steps(answer, "failures.c",
                          ('its last call to fail: openat "a\033[2J" failed with ENOENT', "opens"),
                          ('last printed "no a\033[2J"', "complains"))
        self.assertNotIn("\033", self.why_text().stdout)

    def test_process_trees(self) -> None:
        crash = ("./failures", "died of SIGSEGV")
        complaint = ("./failures", "exited with status 3")
        for script, expected in [
                ("sh -c './failures crash; exit 2'; ./failures pass; exit 1", crash),
                ("./failures crash | grep -q never", crash),
                ("./failures crash >out; test -s out && true || cmp out failures", crash),
                ("./failures crash; true", crash),
                ("./failures crash; ./failures complain missing; exit", complaint),
                ("./failures complain missing; ./failures assert; exit", ("./failures", "died of SIGABRT")),
                ("sleep 100 & ./failures complain missing; kill $!; wait; exit 1", complaint),
                ("grep -q never /dev/null; ./failures pass; exit 1", ("sh", "exited with status 1"))]:
            with self.subTest(script):
                self.assertEqual(self.failure_of(script), expected)

    def test_under_make(self) -> None:
        self.need("make")
        (self.work / "Makefile").write_text("all:\n\t-./failures complain x\n\t./failures crash && true\n")
        self.assertEqual(self.failure_of("make"), ("./failures", "died of SIGSEGV"))

    def test_other_crashes_are_noted(self) -> None:
        self.record("sh", "-c", "./failures crash; ./failures complain missing; exit", status=3)
        [pid] = re.findall(r"died of SIGSEGV too; `reprise why -p (\d+)`", self.why_text().stderr)
        self.assert_at(self.why("-p", pid)["failure"], "failures.c", "crashes")

    def test_no_failure(self) -> None:
        self.record("sh", "-c", "./failures complain missing; yes | head -1; sleep 100 & kill $!; wait")
        self.assertEqual(self.why_text().stdout, "the run did not fail\n")
        self.assertEqual(self.why(), {"failure": None, "cause": "unknown", "summary": None, "steps": []})

    def test_bad_questions(self) -> None:
        self.record("./failures", "crash", status=-11)
        self.assertIn("nowhere", self.why_text("nowhre", status=2).stderr)
        self.assertIn("reprise ps", self.why_text("-p", "absent", status=2).stderr)
        self.assertIn("expression", self.why_text("--frame", "1", status=2).stderr)
        self.assertIn("--html", self.why_text("--html", "absent/page.html", status=74).stderr)

    def test_hunt_explains(self) -> None:
        def hunt(*flags: str) -> str:
            return self.run_command(REPRISE, "hunt", "-j1", "-o", "".join(["kept", *flags]), *flags,
                                    "./failures", "crash", status=1).stdout

        text = hunt()
        self.assertRegex(text, r"(?s)^Run 1, .*died of SIGSEGV in crash, .*\nnull-pointer: ")
        self.assertEqual(text.splitlines()[-1], "    reprise replay -e kept")
        self.assertEqual(text.count("reprise replay"), 1)
        self.assertNotIn("null-pointer", hunt("--no-why"))
        self.assertEqual(json.loads(hunt("--json"))["failure"]["why"]["cause"], "null-pointer")

    def test_record_names_the_command_on_a_terminal(self) -> None:
        command = [REPRISE, "record", "-o", "a trace", "sh", "-c", "./failures crash; exit 1"]
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        subprocess.run(command, cwd=self.work, env=self.environment, stderr=terminal, timeout=PATIENCE)
        os.close(terminal)
        self.assertIn("./failures died of SIGSEGV. To find the cause:  reprise why 'a trace'",
                      os.read(screen, 4096).decode())
        unseen = self.run_command(REPRISE, "record", "-o", self.trace, "./failures", "crash", status=-11)
        self.assertEqual(unseen.stderr, "")


class Exceptions(WhyTest):
    def test_uncaught(self) -> None:
        self.compile("giving_up.cpp", "-O2")
        for how, message, mark in [("uncaught", "std::invalid_argument: level 2", "throws"),
                                   ("custom", "spoilt: its own words", "throws custom"),
                                   ("noexcept", "std::invalid_argument: level 3", "throws"),
                                   ("future", "std::invalid_argument: level 4", "throws")]:
            with self.subTest(how):
                self.record("./giving_up", how, status=-6)
                failure = self.why()["failure"]
                self.assertEqual((failure["kind"], failure["message"]), ("exception", message))
                self.assert_at(failure, "giving_up.cpp", mark)
                self.assertEqual(failure["tid"] != failure["pid"], how == "future")
        self.record("./giving_up", "terminate", status=-6)
        failure = self.why()["failure"]
        self.assertEqual(failure["kind"], "signal")
        self.assert_at(failure, "giving_up.cpp", "terminates")

    def test_panics(self) -> None:
        self.compile("giving_up.rs")
        self.record("./giving_up", "thread", status=101)
        failure = self.why()["failure"]
        self.assertEqual((failure["kind"], failure["message"]),
                         ("exception", "index out of bounds: the len is 3 but the index is 6"))
        self.assert_at(failure, "giving_up.rs", "indexes")

    def test_expected_panics(self) -> None:
        self.record(self.compile("giving_up.rs", "--test"), "--test-threads=1", status=101)
        failure = self.why()["failure"]
        self.assertEqual(failure["message"], "index out of bounds: the len is 3 but the index is 7")
        self.assert_at(failure, "giving_up.rs", "indexes")
