"""Questions about every kind of trace, on several cores, and asked again."""

import json
import os
import signal
import subprocess
from typing import Any

from asking import PATIENCE, REPRISE, AskingTest, Word, line_of


class TracesTest(AskingTest):
    def laps(self, *flags: str) -> list[int]:
        return [int(row["arguments"]["lap"]) for row in self.ask("calls", "leaf", *flags)]

    def check_any_number_of_cores(self, *words: str) -> Any:
        alone = self.ask(*words, "--jobs", "1")
        self.assertEqual(self.ask(*words, "--jobs", "3"), alone)
        return alone

    def serve(self, *launcher: Word) -> "subprocess.Popen[str]":
        return subprocess.Popen([*launcher, self.compile("serving.c")], env=self.environment, text=True,
                                bufsize=1, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(self, server: "subprocess.Popen[str]", line: str) -> None:
        assert server.stdin and server.stdout
        server.stdin.write(line)
        self.assertEqual(server.stdout.readline(), line)

    def test_stretches_between_snapshots_give_what_one_replay_does(self) -> None:
        count = 0
        with self.serve(REPRISE, "record", "-o", self.trace, "--snapshot-interval", "1ms") as server:
            while len(list(self.trace.glob("events*"))) < 7:
                count += 1
                self.request(server, f"{count}\n")
        rows = self.check_any_number_of_cores("calls", "serve")
        self.assertEqual([int(row["result"]) for row in rows], list(range(1, count + 1)))
        self.assertEqual(self.ask("calls", "serve", "--from", rows[-2]["moment"], "--limit", "1"),
                         rows[-2:-1])
        self.assertEqual(self.ask("print", "served", "--at", rows[-1]["moment"])["value"], str(count - 1))
        self.assertEqual([row["result"] for row in self.check_any_number_of_cores("calls", "main")], ["0"])
        self.assertEqual(len(self.check_any_number_of_cores("writes", "served")), count)
        lines = self.check_any_number_of_cores("coverage")
        self.assertIn((line_of("serving.c", "count"), count), [(row["line"], row["count"]) for row in lines])
        self.check_any_number_of_cores("profile")

    def test_flight_recorded(self) -> None:
        count = 0
        with self.serve(REPRISE, "record", "-o", self.trace, "--keep-last", "100ms") as server:
            while count == 0 or (self.trace / "events-1").exists():
                count += 1
                self.request(server, f"{count}\n")
        results = [int(row["result"]) for row in self.check_any_number_of_cores("calls", "serve")]
        self.assertGreater(results[0], 1)
        self.assertEqual(results, list(range(results[0], count + 1)))

    def test_many_programs(self) -> None:
        program = self.compile("counting.c")
        self.record("sh", "-c", "for n in 1 2 3 4 5 6 7 8; do $0 $n; $0 1; done; exec $0 2", program)
        rows = self.check_any_number_of_cores("calls", "work")
        self.assertEqual([row["arguments"]["laps"] for row in rows], list("1121314151617181" "2"))
        self.assertEqual(self.laps("-p", str(rows[4]["pid"])), [0, 1, 2])
        self.assertEqual(self.laps("-p", "sh"), [0, 1])

    def test_packed_and_cut_short(self) -> None:
        program = self.compile("counting.c")
        self.record(program, "3")
        self.run_command(REPRISE, "pack", "-o", "packed.tar.zst", self.trace)
        program.unlink()
        packed = self.run_command(REPRISE, "ask", "calls", "leaf", "--json", "packed.tar.zst")
        self.assertEqual([row["result"] for row in json.loads(packed.stdout)], ["0", "1", "2"])
        events = self.trace / "events"
        os.truncate(events, events.stat().st_size - 1)
        self.assertIn("cut short", self.ask_text("calls", "leaf").stderr)
        events.write_bytes(b"not a chunk of events" * 9)
        self.assertIn("damaged", self.ask_text("calls", "leaf", status=65).stderr)

    def test_attached(self) -> None:
        with self.serve() as server:
            self.request(server, "before\n")
            with subprocess.Popen([REPRISE, "record", "-o", self.trace, "--attach", str(server.pid)],
                                  env=self.environment, stderr=subprocess.PIPE, text=True) as recorder:
                assert recorder.stderr
                self.assertTrue(any("recording" in line for line in iter(recorder.stderr.readline, "")))
                for line in ("one\n", "\x1b[2J\n", "last\n"):
                    self.request(server, line)
                recorder.send_signal(signal.SIGINT)
                recorder.stderr.read()
        rows = self.ask("calls", "serve")
        self.assertEqual([(row["arguments"]["line"].split(" ", 1)[1], row["result"]) for row in rows[:2]],
                         [('"one\\n"', "2"), ('"\\033[2J\\n"', "3")])

    def test_a_closed_pipe_ends_the_work(self) -> None:
        self.record(self.compile("counting.c"), "20000000")
        with subprocess.Popen([REPRISE, "ask", "calls", "leaf", self.trace], env=self.environment,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as asker:
            assert asker.stdout and asker.stderr
            self.assertIn(b"leaf(lap=0)", asker.stdout.readline())
            asker.stdout.close()
            self.assertEqual((asker.stderr.read(), asker.wait(PATIENCE)), (b"", 0))

    def test_an_answer_is_kept_and_checked(self) -> None:
        self.environment |= {"REPRISE_STATES_MIB": "64", "_RR_TRACE_DIR": str(self.work / "home")}
        self.record(self.compile("counting.c"), "20000000")
        question = ["calls", "leaf", "--if", "lap == 19999998"]
        first = self.ask_text(*question).stdout
        self.assertIn("= 6666666\n", first)
        [kept] = (self.work / "home" / ".states").glob("*/answer-*")
        self.assertEqual(self.ask_text(*question).stdout, first)
        self.assertEqual(list((self.work / "home" / ".states").glob("*/answer-*")), [kept])
        kept.write_bytes(kept.read_bytes().replace(b"6666666", b"7777777"))
        self.assertEqual(self.ask_text(*question).stdout, first)
