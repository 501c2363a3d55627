"""Looking at the program, calling its functions, and failing to change it."""

import shutil
import signal
from pathlib import Path

from harness import PROGRAMS, READS_XML, DebuggerTest


class State(DebuggerTest):
    def test_registers(self) -> None:
        output = self.record("vectors", status=-signal.SIGTRAP)
        has_avx = "avx" in Path("/proc/cpuinfo").read_text().split()
        self.assertEqual("with AVX" in output, has_avx)
        upper = r"= \{1, 2, 3, 4, 5, 6, 7, 8\}" if has_avx and READS_XML else "error: Attempt to extract"
        self.replay(rf"""
            (gdb) continue
            SIGTRAP
            (gdb) print/x $r13
            = 0x1234$
            (gdb) print $xmm3.v4_int32
            = \{{1, 2, 3, 4\}}
            (gdb) print $ymm9.v8_int32
            {upper}
            (gdb) info float
            =>R7: Valid +0x3fff8000000000000000 \+1
            R6: Empty
            (gdb) print $mxcsr
            = \[ IM DM ZM OM UM PM \]
            (gdb) print *(long *)$fs_base == $fs_base
            = 1$
            (gdb) info all-registers
            not: unavailable
        """)

    def test_process(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            not: warning: (?!File transfers)
            (gdb) tbreak square
            (gdb) continue
            not: warning: (?!File transfers)
            (gdb) info sharedlibrary
            Yes .*ld-linux
            Yes .*libc\.so
            (gdb) info auxv
            AT_ENTRY
            (gdb) info proc mappings
            /basics ?$
            \[stack\]
            (gdb) info symbol __vdso_clock_gettime
            system-supplied DSO
            (gdb) print *(int *)8
            error: Cannot access memory at address 0x8
        """)

    def test_disassembly_shows_no_patches(self) -> None:
        """The program itself does see them, which shows that there is one to hide."""
        self.record("basics", status=3)
        outputs = self.replay(r"""
            (gdb) tbreak main
            (gdb) continue
            (gdb) print checksum((void *)write, 64)
            (gdb) tbreak exit
            (gdb) continue
            (gdb) print checksum((void *)write, 64) != $1
            = 1$
            (gdb) disassemble /r write
            syscall
            (gdb) set trust-readonly-sections on
            (gdb) maintenance flush dcache
            (gdb) disassemble /r write
        """)
        self.assertEqual(outputs[-1], outputs[-4])

    def test_calls_leave_no_mark(self) -> None:
        self.record("basics", status=3)
        outputs = self.replay(r"""
            (gdb) break square if number == 3
            (gdb) continue
            (gdb) when-ticks
            (gdb) print square(12) + bump() + bump()
            = 157$
            (gdb) print total
            = 5$
            (gdb) print shout("aloud")
            shouting aloud
            = 15$
            (gdb) print crash(0)
            (?=[\s\S]*SIGSEGV)
            error: The program being debugged
            (gdb) backtrace
            ^#0  square \(number=3\)
            (gdb) when-ticks
            (gdb) next
            (gdb) print result
            = 9$
            (gdb) print square(3)
            error: .* stopped while in a function called from GDB
            (gdb) checkpoint
            error: reprise: a function that you called is still running
            (gdb) next
            return result
            (gdb) continue
            (gdb) continue
            lap 10 total 385
            SIGKILL
        """)
        self.assertEqual(outputs[3], outputs[9])

    def test_a_call_in_a_condition(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            (gdb) break square if bump() == 31
            (gdb) continue
            square \(number=5\)
            (gdb) print total
            = 30$
        """)

    def test_writes_are_refused(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            (gdb) tbreak square if number == 3
            (gdb) continue
            (gdb) set variable total = 5
            not: Cannot
            (gdb) set variable total = 6
            reprise: cannot change memory: a replay is read-only
            error: Cannot access memory
            (gdb) print $_siginfo.si_signo
            (gdb) set variable $rbx = $rbx + 1
            reprise: cannot change a register
            error: Could not write register
            (gdb) print bump()
            (gdb) print total = 9
            reprise: cannot change memory
            error: Cannot access memory
            (gdb) continue
            lap 10 total 385
        """)

    def test_libraries_come_and_go(self) -> None:
        self.record("loader", PROGRAMS / "plugin.so")
        self.replay(r"""
            (gdb) set breakpoint pending on
            (gdb) break plugin_work if amount == 22
            (gdb) break finish
            (gdb) continue
            plugin_work \(amount=22\)
            (gdb) print plugin_sum
            = 20$
            (gdb) continue
            finish \(\)
            (gdb) info sharedlibrary
            not: plugin
            (gdb) reverse-continue
            plugin_work \(amount=22\)
        """)

    def record_and_rebuild(self) -> None:
        for name in ("loader", "plugin.so"):
            shutil.copy(PROGRAMS / name, self.work)
        self.record(self.work / "loader", "./plugin.so" if READS_XML else self.work / "plugin.so")
        for name in ("loader", "plugin.so"):
            shutil.copy(PROGRAMS / "basics", self.work / name)

    REBUILT = r"""
        (gdb) set breakpoint pending on
        (gdb) break plugin_work
        (gdb) continue
        plugin_work \(amount=20\)
        (gdb) backtrace
        main .*loader\.c
    """

    def test_rebuilt_files(self) -> None:
        self.record_and_rebuild()
        self.replay(self.REBUILT)

    def test_served_files(self) -> None:
        self.record_and_rebuild()
        self.replay(self.REBUILT + "    (gdb) info shared\n        target:.*/plugin.so", "--serve-files")

    def test_rebuilding_during_a_session(self) -> None:
        shutil.copy(PROGRAMS / "basics", self.work / "program")
        self.record(self.work / "program", status=3)
        self.replay(rf"""
            (gdb) break square
            (gdb) shell rm program; cp {PROGRAMS / "spin"} program; touch -d tomorrow program
            (gdb) run
            (gdb) continue
            square \(number=1\)
        """)

    def test_pretty_printers_are_found_by_path(self) -> None:
        shutil.copy(PROGRAMS / "basics", self.work)
        (self.work / "basics-gdb.py").write_text(
            "import gdb\n"
            "class Printer:\n"
            "    def to_string(self): return 'pretty'\n"
            "gdb.current_objfile().pretty_printers.append(\n"
            "    lambda value: Printer() if str(value.type) == 'const int' else None)\n")
        self.record(self.work / "basics", status=3)
        self.replay("(gdb) print constant\n= pretty$", "-o", f"-iex=add-auto-load-safe-path {self.work}")
