"""What gdb does with a live process, it does with a replay: catchpoints, children, execs, /proc and cores."""

import re
import resource
import signal
import subprocess
import time

from harness import GDB, PATIENCE, PROGRAMS, QUICK, QUIET_GDB, REPRISE, DebuggerTest


class Lineage(DebuggerTest):
    def setUp(self) -> None:
        super().setUp()
        self.record("lineage", PROGRAMS / "basics", status=3)

    def test_syscalls(self) -> None:
        self.replay(r"""
            (gdb) catch syscall 1
            (gdb) continue
            call to syscall
            (gdb) print $rdx
            = 5$
            (gdb) continue
            returned from syscall
            (gdb) continue
            call to syscall
            (gdb) delete
            (gdb) catch syscall 61
            (gdb) continue
            call to syscall
            (gdb) continue
            returned from syscall
            (gdb) reverse-continue
            call to syscall
            (gdb) catch syscall 1
            (gdb) reverse-continue
            returned from syscall
            (gdb) print $rax
            = 3$
            (gdb) reverse-continue
            call to syscall
            (gdb) continue
            returned from syscall
        """, *QUICK)

    def test_catching_forks_and_crossing_an_exec(self) -> None:
        self.replay(r"""
            (gdb) catch fork
            (gdb) catch vfork
            (gdb) break plus_own
            (gdb) continue
            Catchpoint 1 \(forked process
            (gdb) continue
            Catchpoint 2 \(vforked process
            (gdb) continue
            plus_own \(number=3\)
            (gdb) tcatch exec
            (gdb) continue
            exec'd .*basics
            (gdb) tbreak square
            (gdb) continue
            square \(number=1\)
            (gdb) reverse-continue
            new program: .*lineage
            plus_own \(number=3\)
            (gdb) reverse-continue
            Catchpoint 2 \(vforked process
            (gdb) reverse-continue
            Catchpoint 1 \(forked process
        """, *QUICK)

    def test_stepping_back_over_an_exec(self) -> None:
        self.replay(r"""
            (gdb) reverse-continue
            history
            (gdb) reverse-stepi
            new program: .*lineage
            (gdb) x/i $pc
            syscall
        """, "-e", *QUICK)

    def test_following_children(self) -> None:
        self.replay(r"""
            (gdb) set follow-fork-mode child
            (gdb) break plus_own
            (gdb) continue
            plus_own \(number=1\)
            (gdb) set detach-on-fork off
            (gdb) run
            Program stopped
            (gdb) continue
            plus_own \(number=1\)
            (gdb) inferior 2
            (gdb) continue
            plus_own \(number=2\)
            (gdb) inferior 3
            plus_own \(number=1\)
            (gdb) print *shared
            = 666$
        """, *QUICK)

    def test_the_events_and_writes_of_another_process(self) -> None:
        events = self.run_command(REPRISE, "dump", self.trace)
        (_, parent), (birth, child) = re.findall(r"(?m)^(\d+) pid (\d+) tid \d+ start", events)[:2]
        self.replay(rf"""
            (gdb) seek-writer
            error: reprise: .*not another process's
            (gdb) run {birth}
            (gdb) when-tid
            : {child}$
            (gdb) run 1
            (gdb) when-tid
            : {parent}$
            (gdb) tbreak plus_own
            (gdb) continue
            (gdb) last *shared
            reprise: process {child} wrote this
            from 0 to 666
            (gdb) seek-writer
            culprit
            \*shared = 666;
            (gdb) when-end
            : {events.splitlines()[-1].split()[0]}$
        """, *QUICK)


class Crash(DebuggerTest):
    def setUp(self) -> None:
        super().setUp()
        self.record("lineage", status=-signal.SIGSEGV)

    def test_from_the_end(self) -> None:
        self.replay(r"""
            Program received signal SIGSEGV
            (gdb) info program
            SIGSEGV
            (gdb) generate-core-file core
            (gdb) thread apply all print plus_own(1)
            = 101$
            = 1$
            (gdb) info proc all
            cwd = '
            0x21000 .*\[stack\]
            Name:\tlineage
            Threads:\t2
            Exec file: lineage
            not: warning
            (gdb) last *page
            from 1 .* to unmapped memory
            (gdb) backtrace
            in release
            (gdb) starti
            (gdb) tbreak release
            (gdb) continue
            (gdb) watch -l *page
            (gdb) continue
            New value = <unreadable>
            (gdb) continue
            received signal SIGSEGV
            (gdb) continue
            received signal SIGKILL
            (gdb) continue
            terminated with signal SIGSEGV
        """, "-e", *QUICK)
        self.assertLess((self.work / "core").stat().st_size, (2 << 20) + self.thread_stack_bytes())
        frames = self.run_command(GDB, *QUIET_GDB, *QUICK[1::2], "-batch", "-ex", "backtrace",
                                  PROGRAMS / "lineage", "core")
        self.assertRegex(frames, r"(?s)SIGSEGV.*in crash .*in main \(count=1")

    def thread_stack_bytes(self) -> int:
        limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
        return 32 << 20 if limit == resource.RLIM_INFINITY else limit

    def test_output_under_mi(self) -> None:
        process = self.start(REPRISE, "replay", "-d", GDB, *QUICK, "-i", "mi", self.trace,
                             stdin=subprocess.PIPE)
        lines = process.communicate("-exec-continue\n-gdb-exit\n", timeout=PATIENCE)[0].splitlines()
        self.assertEqual([line for line in lines if line[0] == "@"], [r'@"say \""', r'@"it\""'])
        self.assertEqual([line for line in lines if line[0] not in "@~&=*^("], [])


class Starting(DebuggerTest):
    def test_a_gdbinit_for_live_programs(self) -> None:
        self.record("basics", status=3)
        (self.work / ".gdbinit").write_text("set non-stop on\nset displaced-stepping on\nset args --fast\n")
        commands = ["break square", "continue", "continue", "reverse-continue", "run", "continue"]
        output = self.run_command(REPRISE, "replay", "-d", GDB, *QUICK, self.trace, "--", "-batch",
                                  *(word for each in commands for word in ("-ex", each)))
        self.assertEqual(re.findall(r"square \(number=(\d)", output), ["1", "2", "1", "1"], output)
        self.assertNotIn("reprise: ", output)

    def test_through_the_dynamic_linker(self) -> None:
        self.record("/lib64/ld-linux-x86-64.so.2", PROGRAMS / "basics", status=3)
        self.replay(r"""
            (gdb) set breakpoint pending on
            (gdb) break square
            (gdb) continue
            square \(number=1\)
            (gdb) info sharedlibrary
            basics$
            libc\.so\.6$
        """, *QUICK)

    def test_flags_that_have_no_effect(self) -> None:
        output = self.run_command(REPRISE, "record", "-c", "5000", "--syscall-buffer-size=64", "-o",
                                  self.trace, "true")
        self.assertRegex(output, "-c has no effect.*\n.*--syscall-buffer-size has no effect")


class LongLines(DebuggerTest):
    def test_next_over_millions_of_calls(self) -> None:
        self.record("laps")
        outputs = self.replay(r"""
            (gdb) tbreak laps.c:21
            (gdb) continue
            (gdb) watch rare
            (gdb) next
            add \(lap=100\)
            (gdb) delete
            (gdb) finish
            (gdb) tbreak add if lap == 1500000
            (gdb) next
            add \(lap=1500000\)
            (gdb) finish
            (gdb) next
            total = 7
            (gdb) tbreak laps.c:15
            (gdb) continue
            (gdb) next
            total -= mark
            (gdb) print depth * 100000 + total
            = 200007$
            (gdb) absolute-time
            Absolute Time \(s\): \d{10}\.\d{6}$
        """, *QUICK)
        self.assertAlmostEqual(float(outputs[-1].split()[-1]), time.time(), delta=3600)

    def test_time_passes_between_events(self) -> None:
        (self.work / "busy.c").write_text("""
            volatile long laps;
            void late(void) { *(volatile int *)8 = 1; }
            int main(void) { while (laps < 50000000) laps++; late(); }""")
        self.run_command("cc", "-g", "-o", "busy", "busy.c")
        self.record(self.work / "busy", status=-signal.SIGSEGV)
        outputs = self.replay(r"""
            (gdb) tbreak main
            (gdb) continue
            (gdb) elapsed-time
            (gdb) when
            (gdb) break late
            (gdb) continue
            (gdb) elapsed-time
            (gdb) when
            (gdb) continue
            SIGSEGV
        """, *QUICK)
        self.assertEqual(outputs[4], outputs[8])
        self.assertGreater(float(outputs[7].split()[-1]), float(outputs[3].split()[-1]))
