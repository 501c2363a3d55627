"""Reprise's own commands and flags."""

import json
import re
import signal

from harness import GDB, PROGRAMS, REPRISE, DebuggerTest


class Commands(DebuggerTest):
    def event_of(self, text: str) -> tuple[str, str]:
        """The process and the event that wrote the text."""
        output = self.run_command(REPRISE, "-M", "replay", "-a", self.trace)
        match = re.search(rf"\[rr (\d+) (\d+)\]{text}", output)
        assert match is not None
        return match[1], match[2]

    def test_checkpoints(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            (gdb) info checkpoints
            ^No checkpoints\.$
            (gdb) break square if number % 3 == 0
            (gdb) continue
            (gdb) checkpoint
            ^Checkpoint 1 at .*basics\.c:9$
            (gdb) continue
            (gdb) checkpoint
            (gdb) restart 1
            square \(number=3\)
            (gdb) continue
            square \(number=6\)
            (gdb) continue
            (gdb) restart 2
            square \(number=6\)
            (gdb) delete checkpoint 1
            ^Deleted checkpoint 1\.$
            (gdb) info checkpoints
            ^ID\tWhen\tWhere\n2\t\d+\t.*basics\.c:9$
            (gdb) delete checkpoint 1
            error: reprise: there is no checkpoint 1; `info checkpoints` lists them
            (gdb) restart 1
            reprise: there is no checkpoint 1
            square \(number=6\)
            (gdb) run
            in _start
        """)

    def test_events_and_ticks(self) -> None:
        self.record("basics", status=3)
        pid, event = self.event_of("lap 4")
        self.replay(rf"""
            lap 4 total 30
            not: lap 5
            (gdb) when
            ^Completed event: {event}$
            (gdb) when-tid
            ^Current tid: {pid}$
            (gdb) seek-ticks 1000
            (gdb) stepi 3
            (gdb) reverse-stepi
            (gdb) when-ticks
            ^Current tick: 1002$
            (gdb) run {event}
            (gdb) print total
            = 30$
            (gdb) run 999999
            reprise: there is no event 999999
            (gdb) seek-ticks 999999999
            reprise: thread {pid} ends before tick 999999999; `when-ticks` gives
            (gdb) run soon
            reprise: 'soon' is not a number
            (gdb) monitor when
            ^Completed event: {event}$
            (gdb) seek-ticks 0
            in _start
        """, "-g", event)

    def test_elapsed_time(self) -> None:
        """The times of events are coarse, so a short program's may all be 0."""
        self.record("/bin/sh", "-c", "sleep 0.5; /bin/true; echo awake")
        event = self.event_of("awake")[1]
        nanoseconds = json.loads(self.run_command(REPRISE, "dump", "--json", self.trace, event))[0]["time_ns"]
        self.assertGreater(nanoseconds, 0)
        seconds, microseconds = divmod(nanoseconds // 1000, 1_000_000)
        self.replay(rf"""
            (gdb) elapsed-time
            ^Elapsed Time \(s\): {seconds}\.{microseconds:06}$
        """, "-g", event)

    def test_a_long_seek(self) -> None:
        self.record("spin", "200000000")
        self.replay(r"""
            (gdb) tbreak lap
            (gdb) continue
            (gdb) watch laps
            (gdb) seek-ticks 1500000000
            Program stopped
            (gdb) when-ticks
            ^Current tick: 1500000000$
            (gdb) continue
            Old value = \d{8,9}$
        """)

    def test_a_seek_that_outlasts_its_packet(self) -> None:
        """No processor makes this many calls in the 0.3 s that a seek may take before it has to answer."""
        self.record("spin", "1000000000")
        goal = 12_000_000_000
        server = self.serve("-q")
        client = self.connect(server)
        self.assertRegex(client.ask("vRun;;" + f"t{goal}".encode().hex()), "^T05")
        self.assertLess(int(client.command("when-ticks").split()[-1]), goal)
        self.assertRegex(client.ask("c"), "^T00")
        self.assertEqual(client.command("when-ticks"), f"Current tick: {goal}")
        client.ask("k")
        server.finish()

    def test_starting_at_the_end(self) -> None:
        self.record("basics", "crash", status=-signal.SIGSEGV)
        self.replay(r"""
            not: lap 1
            crash \(pointer=0x10\)
            (gdb) reverse-finish
            not: SIGSEGV
            main
        """, "-e", "-q")

    def test_a_wrapper_script(self) -> None:
        (self.work / "wrapper").write_text(f"#!/bin/sh\nexec {PROGRAMS / 'basics'}\n")
        (self.work / "wrapper").chmod(0o755)
        self.record(self.work / "wrapper", status=3)
        self.replay(r"""
            (gdb) set breakpoint pending on
            (gdb) break square if number == 2
            (gdb) continue
            executing new program: .*/basics
            square \(number=2\)
            (gdb) checkpoint
            (gdb) reverse-continue
            (No more reverse-execution|Reached end of recorded) history
            (gdb) run
            executing new program: .*sh$
            in _start
            (gdb) restart 1
            executing new program: .*/basics
            square \(number=2\)
            (gdb) backtrace
            main
            (gdb) info sharedlibrary
            libc\.so
        """)
        self.replay("(gdb) break square\n(gdb) continue\nnot: executing\nnumber=1", "-p", "basics")

    def test_one_process_of_a_tree(self) -> None:
        self.record("family", PROGRAMS / "basics")
        listing = self.run_command(REPRISE, "ps", self.trace).splitlines()
        _, forked, executed = (line.split("\t")[0] for line in listing[1:])
        at_announce = "(gdb) break announce\n(gdb) continue\n{}\n(gdb) print role\n= {}$"
        self.replay(at_announce.format("role 1 is here", 0))
        self.replay(at_announce.format("not: lap", 1), "-f", forked)
        for name in (executed, "basics"):
            self.replay("(gdb) break square\n(gdb) continue\nnot: role\nnumber=1", "-p", name)
        self.replay("(gdb) backtrace\nfork\n(gdb) continue\nexecuting new program\nlap 10", "-f", executed)
        self.replay("(gdb) print total\n= 55$", "--at-output", "lap 5")
        self.replay("(gdb) backtrace\nannounce\n(gdb) print role\n= 1$", "--at-output", "role 1")
        self.replay("(gdb) print total\n= 91$", "-g", self.event_of("lap 6")[1])

    def test_the_memory_budget(self) -> None:
        self.record("heap")
        passes = "(gdb) continue\n(gdb) checkpoint\n" * 20
        outputs = self.replay(f"(gdb) break rewritten\n{passes}(gdb) info timeline\n"
                              "(gdb) restart 3\n(gdb) print (int)heap[1000000]\n= 3$",
                              "--checkpoint-memory=80")
        match = re.search(r"hold (\d+) MiB of a budget of 80 MiB", outputs[-3])
        assert match is not None
        self.assertIn(int(match[1]), range(16, 81))

    def test_debugger_flags(self) -> None:
        self.record("basics", status=3)
        (self.work / "commands").write_text("break square\ncontinue\n")
        self.replay("\x1a\x1a.*basics.c:9:\n(gdb) print number\n= 1$", "-x", "commands", "--fullname")
        self.run_command(REPRISE, "replay", "-d", GDB, self.trace, "--", "-nx", "-batch", "-ex", "quit 5",
                         status=5)

    def test_bad_flags(self) -> None:
        self.record("basics", status=3)
        for flags, status, complaint in [
            (["-p", "99999999"], 2, "no process 99999999"),
            (["-p", "absent"], 2, "no process of the trace ran 'absent'"),
            (["-f", "basics"], 2, "takes a number"),
            (["-g", "99999999"], 2, "no event 99999999"),
            (["-g", "5", "-e"], 2, "give only one"),
            (["--at-output", "never printed"], 2, "never printed"),
            (["-s", "65536"], 2, "takes a number"),
            (["--checkpoint-memory=0"], 2, "takes a number"),
            (["another"], 2, "unexpected argument"),
            (["-d", "./absent"], 69, "install gdb"),
        ]:
            output = self.run_command(REPRISE, "replay", *flags, self.trace, status=status)
            self.assertRegex(output, rf"\Areprise: .*{complaint}.*\n\Z")
        self.environment["PATH"] = str(self.work)
        self.assertIn("cannot find gdb", self.run_command(REPRISE, "replay", self.trace, status=69))
