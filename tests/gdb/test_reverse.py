"""Moving in both directions, with breakpoints and watchpoints."""

import signal

from harness import DebuggerTest


class Reverse(DebuggerTest):
    def test_stepping(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            (gdb) break square if number == 4
            (gdb) continue
            lap 3 total 14
            Breakpoint 1, square \(number=4\)
            (gdb) delete
            (gdb) finish
            Value returned is \$1 = 16
            (gdb) next
            printf
            (gdb) next
            lap 4 total 30
            for \(int lap
            (gdb) reverse-next
            printf
            not: lap 4
            (gdb) reverse-step
            square \(number=4\)
            (gdb) reverse-next
            return result
            (gdb) reverse-finish
            total \+= square\(lap\)
            (gdb) x/i $pc
            call .*<square>
            (gdb) stepi
            square \(number=
            (gdb) reverse-stepi
            (gdb) x/i $pc
            call .*<square>
            (gdb) print total
            = 14$
        """)

    def test_next_back_over_a_loop(self) -> None:
        self.record("laps")
        self.replay(r"""
            (gdb) break laps.c:22
            (gdb) continue
            (gdb) reverse-next
            lap < 3000000
            (gdb) print total
            = 1$
            (gdb) continue
            total = 7
            (gdb) watch rare
            (gdb) reverse-next
            New value = 0
            add \(lap=100\)
            (gdb) delete 2
            (gdb) continue
            total = 7
            (gdb) break add if lap == 5000
            (gdb) reverse-next
            add \(lap=5000\)
            (gdb) delete
            (gdb) tbreak laps.c:16 if depth == 2
            (gdb) continue
            (gdb) reverse-next
            lap < 30;
            (gdb) print depth * 100 + total
            = 207$
        """)

    def test_both_ends(self) -> None:
        self.record("basics", status=3)
        self.replay(r"""
            (gdb) reverse-stepi
            (No more reverse-execution|Reached end of recorded) history
            (gdb) continue
            lap 10 total 385
            Program received signal SIGKILL
            (gdb) reverse-continue
            (No more reverse-execution|Reached end of recorded) history
            in _start
            (gdb) continue
            Program received signal SIGKILL
            (gdb) continue
            exited with code 03
            (gdb) run
            in _start
            (gdb) start
            Temporary breakpoint 1, main
        """)

    def test_first_move_after_a_crash(self) -> None:
        self.record("basics", "crash", status=-signal.SIGSEGV)
        self.replay(r"""
            (gdb) continue
            Program received signal SIGSEGV
            crash \(pointer=0x10\)
            (gdb) print $_siginfo._sifields._sigfault.si_addr
            = \(void \*\) 0x10$
            (gdb) set $fault = $pc
            (gdb) reverse-stepi
            not: SIGSEGV
            (gdb) print $pc < $fault
            = 1$
            (gdb) continue
            Program received signal SIGSEGV
            (gdb) continue
            Program received signal SIGKILL
            (gdb) break square
            (gdb) reverse-continue
            Breakpoint 1, square \(number=10\)
        """)

    def test_conditions(self) -> None:
        self.record("spin", "3000000")
        self.replay(r"""
            (gdb) break lap if number % 1000000 == 5 && laps != 4
            (gdb) continue
            lap \(number=1000005\)
            (gdb) info breakpoints
            \(target evals\)
            (gdb) continue
            lap \(number=2000005\)
            (gdb) reverse-continue
            lap \(number=1000005\)
            (gdb) condition 1 number * 0.5 == 500000
            (gdb) reverse-continue
            lap \(number=1000000\)
            (gdb) delete
            (gdb) tbreak finish
            (gdb) continue
            (gdb) hbreak lap
            (gdb) reverse-continue
            lap \(number=3000000\)
        """)

    def test_more_than_four_watchpoints(self) -> None:
        self.record("watches")
        watches = "".join(f"(gdb) watch cells[{index}]\n" for index in range(6))
        forwards = "".join(f"(gdb) continue\nNew value = {value}$\n" for value in range(1, 7))
        backwards = "".join(f"(gdb) reverse-continue\nOld value = {value}$\n" for value in range(6, 0, -1))
        self.replay("(gdb) tbreak main\n(gdb) continue\n" + watches + forwards + backwards)

    def test_kinds_of_watchpoint(self) -> None:
        self.record("watches")
        self.replay(r"""
            (gdb) tbreak main
            (gdb) continue
            (gdb) watch block
            Hardware watchpoint
            (gdb) watch received
            (gdb) continue
            New value = .*repeats 9000 times
            (gdb) continue
            New value = "piped
            read
            (gdb) reverse-continue
            Old value = "piped
            (gdb) x/i $pc
            syscall
            (gdb) delete
            (gdb) rwatch setting
            (gdb) continue
            Value = 5
            (gdb) delete
            (gdb) awatch setting
            (gdb) continue
            Value = 5
            bits.high = 9
            (gdb) reverse-continue
            setting = copy
            (gdb) reverse-continue
            int copy = setting
            (gdb) delete
            (gdb) watch block[5000] if block[5000] == 'y'
            (gdb) continue
            New value = 121
            memset
        """)

    def test_last(self) -> None:
        self.record("watches")
        self.replay(r"""
            (gdb) break finish
            (gdb) continue
            (gdb) break memset
            (gdb) last bits.high
            bits.high = 9
            from 0 to 9
            (gdb) last received
            received is about to change from .* to "piped
            (gdb) last cells
            cells\[index\] = index \+ 1
            from \{1, 2, 3, 4, 5, 0\} to \{1, 2, 3, 4, 5, 6\}
            (gdb) last setting
            reprise: that value has not changed
            not: about to change
            (gdb) print index
            = 5$
            (gdb) last $rax
            error: .* is not in memory
            (gdb) last *(int *)8
            error: reprise: .* no memory is there
            (gdb) watch cells[2]
            (gdb) last cells[1]
            from 0 to 2
            (gdb) continue
            Old value = 0
            New value = 3
        """)

    def test_last_refuses_a_bit_field_of_nine_bytes(self) -> None:
        self.record("watches")
        self.replay(r"""
            (gdb) last straddling.wide
            error: The bit-field `wide` spans 9 bytes, and `last` can follow 8; use `watch -l`
        """)

    def test_signal_handlers(self) -> None:
        self.record("signals", status=-signal.SIGABRT)
        self.replay(r"""
            (gdb) continue
            Program received signal SIGUSR1
            (gdb) print $_siginfo._sifields._rt.si_sigval.sival_int
            = 42$
            (gdb) stepi
            ^handle \(
            (gdb) backtrace
            <signal handler called>
            main
            (gdb) reverse-stepi
            (gdb) x/i $pc
            syscall
            (gdb) continue
            Program received signal SIGUSR1
            (gdb) continue
            Program received signal SIGABRT
            (gdb) watch handled
            (gdb) reverse-continue
            Old value = 14
            handle \(number=14\)
            (gdb) delete
            (gdb) reverse-finish
            (gdb) backtrace
            not: handle \(
            main
            (gdb) reverse-continue
            Program received signal SIGUSR1
        """)
